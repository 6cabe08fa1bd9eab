"""Files that are damaged, or that state more than memory holds, get one line and exit code 2."""

import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import sparse

from salbench.cli.main import main
from salbench.pipeline.yaml_files import parse_value, read_yaml
from tests.datasets.files import save
from tests.fuzz.mutations import PYTHON_ERROR, written_by, zipped
from tests.fuzz.test_images import SAMPLES
from tests.fuzz.test_releases import POINTS, XY, as_matlab
from tests.fuzz.test_tables import WORKBOOK

pytestmark = pytest.mark.usefixtures("here")
SHEET = "xl/worksheets/sheet1.xml"
# The command in a process of its own, so that a crash or a full memory costs only one test.
CAPPED_COMMAND = """
import resource, sys
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
from salbench.cli.main import command
command()
"""


def assert_refused(arguments, *parts):
    save("maps/a.png", POINTS * 255)
    command = [sys.executable, "-c", CAPPED_COMMAND, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2, done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(part in done.stderr for part in parts), done.stderr
    assert not PYTHON_ERROR.search(done.stderr)


def workbook_with(name, old, new):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()}
    assert old in entries[name]
    return zipped(entries | {name: entries[name].replace(old, new, 1)})


def workbook_with_rows(rows):
    return workbook_with(SHEET, b"</sheetData>", rows + b"</sheetData>")


def workbook_with_nested_entities():
    levels = [f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10)]
    start = f'<!DOCTYPE a [<!ENTITY e0 "text">{"".join(levels)}]><worksheet a="&e10;"'
    return workbook_with(SHEET, b"<worksheet", start.encode())


def salicon_json(height=8, width=9, name="a.jpg", observer=1):
    image = {"id": 1, "file_name": name, "height": height, "width": width}
    annotation = {"image_id": 1, "worker_id": observer, "fixations": [[2, 3]]}
    return json.dumps({"images": [image], "annotations": [annotation]}).encode()


def matlab_with(variables, old, new):
    """Return a MATLAB file in which one run of 32-bit integers is replaced."""
    content = as_matlab(variables)
    old, new = (np.array(integers, np.int32).tobytes() for integers in (old, new))
    assert content.count(old) == 1
    return content.replace(old, new)


def matlab_with_nested_cells(depth):
    one_cell = struct.pack("=10I", 6, 8, 1, 0, 5, 8, 1, 1, 1, 0)  # flags, shape and an empty name
    lengths = [48 * inner for inner in range(depth, 0, -1)]
    arrays = b"".join(struct.pack("=II", 14, length) + one_cell for length in lengths)
    return as_matlab({}) + arrays + struct.pack("=II", 14, 0)


def matlab_that_unpacks_to(length):
    packed = zlib.compress(struct.pack("=II", 14, length) + bytes(1000))
    return as_matlab({}) + struct.pack("=II", 15, len(packed)) + packed


def npy_that_states(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return written_by(lambda file: np.lib.format.write_array_header_1_0(file, header)) + bytes(80)


def tiff_that_states(**tags):
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((16, 16), np.float32), tile=(16, 16), compression="zlib")
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def nested_aliases(level):
    """Return YAML of a few hundred bytes that stands for a billion values."""
    levels = [f"a{n + 1}: &a{n + 1} {level.format(', '.join([f'*a{n}'] * 10))}" for n in range(9)]
    return "{" + ", ".join(["a0: &a0 {x: 1}", *levels]) + "}"


FIXATION_FILES = {
    "cut.xlsx": (lambda: WORKBOOK[:-30], "damaged or not an Excel workbook"),
    "value.xlsx": (lambda: workbook_with(SHEET, b"<v>3</v>", b"<v>x</v>"), "damaged"),
    "styles.xlsx": (lambda: workbook_with("xl/styles.xml", b'"11"', b'"x"'), "damaged"),
    "entities.xlsx": (workbook_with_nested_entities, "damaged"),
    "bomb.xlsx": (lambda: workbook_with_rows(b"<row/>" * 5_000_000), "unpacks to 30,0"),
    "tall.xlsx": (lambda: workbook_with_rows(b'<row r="2000000000"/>'), "1,048,576 rows"),
    "quote.csv": (lambda: b'image,x,y\n"a,1,2\n' + b"a,1,2\n" * 30_000, "line 2 has a cell"),
    "title.csv": (lambda: b"a," + b"(" * 130_000, "no header row"),
    "label.csv": (lambda: b"image,x,y,observer\na,1,2," + b"a" * 256, "255 characters"),
    "huge.json": (lambda: salicon_json(100_000, 100_000), "100000×100000, past the limit"),
    "negative.json": (lambda: salicon_json(-8, -9), "an image of -9×-8 pixels"),
    "name.json": (lambda: salicon_json(name="a\nb"), "control character"),
    "label.json": (lambda: salicon_json(observer="a" * 256), "255 characters"),
    "deep.json": (lambda: b"[" * 100_000, "nested too deeply"),
    "huge.mat": (
        lambda: as_matlab({"resolution": np.full(2, 100_000), "gaze": [{"fixations": XY}]}),
        "100000×100000, past the limit",
    ),
    "type.mat": (lambda: matlab_with({"a": POINTS}, [2, 72], [30_000, 72]), "damaged"),
    "length.mat": (lambda: matlab_with({"a": POINTS}, [14, 120], [14, 0]), "damaged"),
    "cells.mat": (lambda: matlab_with({"white": [POINTS] * 3}, [1, 3], [20_000] * 2), "arrays"),
    "index.mat": (
        lambda: matlab_with({"a": sparse.csc_matrix(POINTS)}, [5, 32, 0], [5, 32, 2**30]),
        "damaged",
    ),
    "columns.mat": (
        lambda: matlab_with({"a": sparse.csc_matrix(POINTS)}, [7, 8, 8], [7, 2**30, 0]),
        "damaged",
    ),
    "deep.mat": (lambda: matlab_with_nested_cells(100_000), "50 levels of nesting"),
    "bomb.mat": (lambda: matlab_that_unpacks_to(4 * 10**9), "1,000,000,000 unpacked bytes"),
    "empty.mat": (lambda: as_matlab({"white": []}), "lists no images"),
}
MASK_FILES = {
    "archive.npy": (lambda: written_by(lambda file: np.savez(file, POINTS)), "an .npz archive"),
    "huge.npy": (lambda: npy_that_states((100_000, 100_000)), "damaged"),
    "absurd.npy": (lambda: npy_that_states((2**62, 2**62)), "damaged"),
    "header.npy": (lambda: npy_that_states((2, 5)).replace(b"}", b"("), "damaged"),
    "deep.png": (lambda: SAMPLES["deep.png"].replace(b"IEND", b"IEN?"), "damaged"),
    "huge.tif": (lambda: tiff_that_states(ImageWidth=10**5, ImageLength=10**5), "past the limit"),
    "channels.tif": (
        lambda: tiff_that_states(ImageWidth=4000, ImageLength=4000, SamplesPerPixel=60_000),
        "past the limit",
    ),
}
LEARNED_FILES = {
    "cut.npz": (lambda: zipped({"atoms.npy": npy_that_states((2, 5))})[:-30], "damaged"),
    "huge.npz": (lambda: zipped({"atoms.npy": npy_that_states((10**5, 10**5))}), "cannot read"),
    "bomb.npz": (lambda: zipped({"atoms.npy": bytes(30_000_000)}), "unpacks to"),
    "recipe.npz": (lambda: written_by(lambda file: np.savez(file, recipe="[1]")), "damaged"),
}
CONFIGS = {
    "aliases.yaml": ("preset: " + nested_aliases("[{}]"), "100,000 values"),
    "merges.yaml": ("set: " + nested_aliases("{{<<: [{}]}}"), "100,000 values"),
    "texts.yaml": (f"only: [&a {'a' * 100_000}{', *a' * 50_000}]", "1,000,000 characters"),
    "itself.yaml": ("set: &a {sr: *a}", "50 levels"),
    "deep.yaml": ("set: " + "[" * 5000, "50 levels"),
    "long.yaml": ("#" * 1_000_001, "1,000,000 bytes"),
    "tag.yaml": ("limit: !!int ''", "line 1, column 8"),
}


@pytest.mark.parametrize("name", FIXATION_FILES)
def test_a_file_of_fixations(name):
    content, cause = FIXATION_FILES[name]
    Path(name).write_bytes(content())
    save(Path("maps", name).with_suffix(".png"), POINTS * 255)  # a .mat is named for its image
    assert_refused(["evaluate", "maps", "--fixations", name], name, cause)


@pytest.mark.parametrize("name", MASK_FILES)
def test_a_mask(name):
    content, cause = MASK_FILES[name]
    save(Path("made", name).with_suffix(".png"), POINTS * 255)
    save(Path("truth", name), "").write_bytes(content())
    assert_refused(["evaluate", "made", "--masks", "truth"], name, cause)


def test_a_map_of_points_that_is_white_all_over():
    save("points/a.png", np.ones((8000, 8000), bool))
    assert_refused(["evaluate", "maps", "--fixations", "points"], "a.png", "4,000,000 points")


@pytest.mark.parametrize("name", LEARNED_FILES)
def test_learned_data(name):
    content, cause = LEARNED_FILES[name]
    Path(name).write_bytes(content())
    arguments = ["predict", "qian2013", "maps", "--out", "made", "--set", f"dictionary={name}"]
    assert_refused(arguments, name, cause)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config(name):
    text, cause = CONFIGS[name]
    save(name, text)
    assert_refused(["run", "--config", name], name, cause)


@pytest.mark.parametrize("value", [nested_aliases("[{}]"), "[" * 5000], ids=["aliases", "deep"])
def test_a_value_of_set(value):
    save("mine.py", "def saliency(image, power=1):\n    return image[..., 0]")
    arguments = ["run", "--methods", "mine.py:saliency", "--datasets", "synthetic-fixations"]
    assert_refused([*arguments, "--set", f"saliency.power={value}"], "--set", "past the limit")


def test_a_workbook_of_cells_far_to_the_right(monkeypatch, capsys):
    monkeypatch.setattr("salbench.datasets.formats.cells.MAX_CELLS", 100_000)
    Path("wide.xlsx").write_bytes(workbook_with_rows(b'<row><c r="XFD1"/></row>' * 10))
    save("maps/a.png", POINTS * 255)
    assert main(["evaluate", "maps", "--fixations", "wide.xlsx"]) == 2
    assert "wide.xlsx is past the limit of 100,000 cells" in capsys.readouterr().err


def test_anchors_and_merge_keys_work():
    text = """
    base: &base {blur: 0.1, max_side: 100}
    soft: {<<: &soft {<<: *base, blur: 0.2}, center_prior: 1}
    same: *soft
    both: {<<: [*soft, *base]}
    """
    soft = {"blur": 0.2, "max_side": 100}
    assert read_yaml(save("config.yaml", text)) == {
        "base": {"blur": 0.1, "max_side": 100},
        "soft": soft | {"center_prior": 1},
        "same": soft,
        "both": soft,
    }
    assert parse_value("[&a [1, 2], *a]") == [[1, 2], [1, 2]]
    assert parse_value("*.png") == "*.png"
