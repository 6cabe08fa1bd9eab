"""A run for a Python caller. It has its own process, so Snakemake changes nothing in theirs."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from salbench.cache.store import Store
from salbench.errors import InputError
from salbench.pipeline.callers_methods import CallersMethods
from salbench.pipeline.config import (
    output_folder,
    read_settings,
    resolve,
    to_yaml,
)
from salbench.runs.result_texts import holds_our_record
from salbench.runs.results import Results
from salbench.runs.unfinished import is_unfinished, mark_unfinished

_ERROR_PREFIX = "salbench: "


def run_apart(
    file: Path | None, settings: Mapping[str, Any], cores: int | None, overwrite: bool
) -> Results:
    """Run `salbench run` with these settings, and return its results."""
    out = output_folder([file] if file else [], settings.get("out"))
    mark_unfinished(out)
    methods = CallersMethods(Store(out))
    config = resolve(read_settings(file), methods.replaced_in(settings))
    methods.save()
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as stored:
        print(to_yaml(config), file=stored, flush=True)
        options = ["--config", stored.name]
        if overwrite:
            options.append("--overwrite")
        if cores is not None:
            options += ["--cores", str(cores)]
        errors = _run_command("run", *options)
    if errors:
        errors += methods.advice_after_a_failure()
    # Another method's failure leaves this one's scores in the folder, so they are checked too.
    has_new_results = holds_our_record(out) and not is_unfinished(out)
    if has_new_results and (problems := methods.differences_from(Results.open(out), config)):
        mark_unfinished(out)
        errors += problems
    if errors:
        raise InputError("\n".join(errors))
    return Results.open(out)


def _run_command(*arguments: str) -> list[str]:
    """Run a command of salbench, pass on its progress, and return its error messages."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "salbench", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        encoding="utf-8",
    ) as process:
        errors = []
        try:
            for line in process.stderr or ():
                if line.startswith(_ERROR_PREFIX):
                    errors.append(line.removeprefix(_ERROR_PREFIX).strip())
                else:
                    sys.stderr.write(line)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            raise
    if process.returncode and not errors:
        return [f"the run ended with exit code {process.returncode}"]
    return errors
