"""The programs outside Python that some tests need. A test is skipped if one is missing."""

import shutil
import subprocess

import pytest


def need_program(*names):
    """Return the path of the first of these programs that is installed, or skip the test."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"needs the program {names[0]}")


def output_of(program, *arguments, folder=None):
    """Run a program and return what it printed. Skip the test if the program is missing."""
    command = [need_program(program), *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert done.returncode == 0, done.stdout[-1500:] + done.stderr[-1500:]
    return done.stdout


def compile_latex(folder, document_class, body, *, options="", packages="booktabs"):
    """Make `paper.pdf` in the folder, and check that nothing sticks out of its pages."""
    # A small TeX installation has pdflatex, but not the publishers' classes.
    for file in (f"{document_class}.cls", *(f"{name}.sty" for name in packages.split(","))):
        if subprocess.run([need_program("kpsewhich"), file], capture_output=True).returncode:
            pytest.skip(f"needs TeX's {file}")
    (folder / "paper.tex").write_text(
        rf"\documentclass[{options}]{{{document_class}}}\usepackage{{{packages}}}"
        rf"\begin{{document}}{body}\end{{document}}",
        encoding="utf-8",
    )
    flags = ("-interaction=nonstopmode", "-halt-on-error")
    log = output_of("pdflatex", *flags, "paper.tex", folder=folder)
    assert [line for line in log.splitlines() if "Overfull" in line or "too large" in line] == []
