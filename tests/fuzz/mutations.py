"""Ways to damage a valid file, and the promise that every reader keeps.

The suite runs a few seeded examples. For a long run with new ones:

    SALBENCH_FUZZ_EXAMPLES=20000 pytest tests/fuzz
"""

import copy
import io
import os
import re
import warnings
import zipfile

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from salbench.errors import InputError

LONG_RUN = int(os.environ.get("SALBENCH_FUZZ_EXAMPLES", 0))
fuzzing = settings(
    max_examples=LONG_RUN or 100,
    derandomize=not LONG_RUN,
    deadline=10_000 if LONG_RUN else None,
    # Each example writes its file anew, so they can share one `tmp_path`.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

PYTHON_ERROR = re.compile(r"[a-z]Error\b|Traceback|object (is|has) no|<class |NoneType")
# Values that damage a length, an offset or a type in either byte order.
EXTREME_BYTES = [b"\0", b"\1", b"\x7f", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff" * 4]
AWKWARD_TEXTS = [
    *("", " ", "0", "-1", "0.5", "1,234", "1.234,5", "1e308", "-1e308", "1e-320", "1e29", "nan"),
    *("inf", "100000", "4294967296", "9" * 400, "²", "٣", "a\nb", "a\u2028b", "\0", '"', "#"),
    *(".", "..", "/", "a{b}", "é" * 300, "x", "image", "Fixation", "Saccade"),
]
awkward_texts = st.sampled_from(AWKWARD_TEXTS) | st.text(max_size=4)


def result_or_one_line(read, path):
    """Return what `read` returns, or None if it refuses the file in one line that names it."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", module="PIL")  # such as about a damaged EXIF block
        # NumPy parses the header of an .npy file as Python code.
        warnings.filterwarnings("ignore", message=".*created on Python 2")
        for category in (SyntaxWarning, DeprecationWarning, ResourceWarning):
            warnings.filterwarnings("ignore", category=category)
        try:
            result = read(path)
        except InputError as error:
            result = None
            message = str(error)
            assert len(message.splitlines()) == 1, message
            assert path.name in message
            assert not PYTHON_ERROR.search(message), message
    assert [str(warning.message) for warning in warned] == []
    return result


@st.composite
def with_damaged_bytes(draw, original, pieces=EXTREME_BYTES):
    """Draw a copy of some bytes in which a few are replaced, added, removed or cut off."""
    data = bytearray(original)
    # Hypothesis prefers small numbers, which would spare all but the first bytes.
    random = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        is_in_header = random.random() < 0.3
        place = random.randint(0, min(len(data), 200) if is_in_header else len(data))
        piece = draw(st.sampled_from(pieces) | st.binary(min_size=1, max_size=2))
        change = random.choices(["replace", "add", "remove", "cut off"], [10, 2, 2, 1])[0]
        if change == "replace":
            data[place : place + len(piece)] = piece
        elif change == "add":
            data[place:place] = piece
        elif change == "remove":
            del data[place : place + len(piece)]
        else:
            del data[place:]
    return bytes(data)


@st.composite
def with_damaged_entry(draw, archive, damage):
    """Draw a sound zip archive in which one entry is missing, or is changed by `damage`."""
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    # Sheets come first, since Hypothesis prefers the start of a list.
    name = draw(st.sampled_from(sorted(entries, key=lambda name: "sheets/" not in name)))
    if draw(st.integers(0, 9)) == 9:
        del entries[name]
    else:
        entries[name] = draw(damage(entries[name]))
    return zipped(entries)


@st.composite
def with_changed_values(draw, original, replacements):
    """Draw a copy of nested lists and dicts in which a few values are replaced or removed."""
    root = copy.deepcopy(original)
    for _ in range(draw(st.integers(1, 3))):
        if not (places := _places(root)):
            break
        container, key = draw(st.sampled_from(places))
        if draw(st.integers(0, 3)) == 3:
            del container[key]
        else:
            container[key] = copy.deepcopy(draw(replacements))
    return root


def _places(container):
    """Return a pair of a container and a key for every value at any depth."""
    if not isinstance(container, dict | list):
        return []
    keys = list(container) if isinstance(container, dict) else range(len(container))
    inner = [place for key in keys for place in _places(container[key])]
    return inner + [(container, key) for key in keys]


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def written_by(write):
    """Return the bytes that `write` puts into an open file."""
    file = io.BytesIO()
    write(file)
    return file.getvalue()
