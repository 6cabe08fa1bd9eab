"""MATLAB and JSON files as public data sets release them, each with its own origin and axes."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from salbench.datasets.corrections import ROUNDED_POINTS
from salbench.datasets.formats.matlab import as_dense, read_variables
from salbench.datasets.formats.pixels import check_size
from salbench.datasets.gaze.point_maps import points_of
from salbench.datasets.gaze.recording import (
    LARGEST_NUMBER,
    Gaze,
    Recording,
    Shape,
    checked_label,
    checked_name,
    from_scanpaths,
)
from salbench.errors import InputError
from salbench.file_checks import reading

OSIE_MOUSE = "OSIE's mouse data"
# CAT2000's, MIT's, and that of the maps made from SALICON.
_MATRIX_NAMES = ("fixLocs", "fixations", "fixationPts")
_NARROWEST_IMAGE = 8  # anything narrower is a list of coordinates


class _LayoutError(Exception):
    """A value is not what the release has in its place. The message says so in a user's words."""


def read_matlab(path: Path) -> Recording:
    """Return each image's fixations. A file of one image is named for it."""
    variables = read_variables(path)
    with _laid_out_as("a file of fixations from MIT, CAT2000, Toronto, SALICON or OSIE", path):
        if "white" in variables:  # Toronto: cell k belongs to k.jpg
            cells = enumerate(variables["white"].ravel(), 1)
            named = ((str(number), _marked(cell, path)) for number, cell in cells)
            return Recording(_by_name(named, path), "Toronto's MATLAB file")
        if "gaze" in variables:
            return Recording({path.stem: _salicon_matlab(variables, path)}, "SALICON's MATLAB file")
        names = [name for name in _MATRIX_NAMES if name in variables] or list(variables)
        if len(names) != 1:
            listed = " ".join(", ".join(names[:20]).split())
            raise InputError(
                f"{path} holds {listed or 'nothing'}; "
                "save the binary matrix of fixations alone, or as fixLocs"
            )
        if variables[names[0]].dtype.kind in "OV":
            return _cells_or_structs(names[0], variables[names[0]], path)
        return Recording({path.stem: _marked(variables[names[0]], path)}, "MATLAB matrix")


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        try:
            return json.loads(path.read_bytes())
        except json.JSONDecodeError as error:
            problem = f"line {error.lineno}, column {error.colno} is not valid JSON"
        except RecursionError:
            problem = "it is nested too deeply"
    raise InputError(f"cannot read {path}: {problem}")


def salicon_json(content: Any, path: Path) -> Recording:
    """Return each image's fixations. An annotation is one observer's rows and columns, from 1."""
    with _laid_out_as("a list of scanpaths, nor SALICON's JSON with images and annotations", path):
        images = _field(content, "images")
        annotations: dict[Any, list[dict]] = {_field(image, "id"): [] for image in images}
        if len(annotations) < len(images):
            raise _LayoutError("two of its images have the same id")
        for annotation in _field(content, "annotations"):
            image_id = _field(annotation, "image_id")
            if image_id not in annotations:
                raise _LayoutError(f"an annotation is of the image {image_id!r}, which it lacks")
            annotations[image_id].append(annotation)
        named = (_salicon_json(image, annotations[image["id"]], path) for image in images)
        return Recording(_by_name(named, path), "SALICON's JSON")


def _cells_or_structs(name: str, array: np.ndarray, path: Path) -> Recording:
    """Read one of OSIE's two layouts, or say what the array is."""
    fields = array.dtype.names or (array.flat[0].dtype.names if array.size else None) or ()
    if "coord" in fields:
        return Recording({path.stem: _osie_mouse(_structs(array))}, OSIE_MOUSE)
    if "img" in fields or "subjects" in fields:
        return Recording(_by_name(map(_osie, _structs(array)), path), "OSIE's fixations")
    size = "×".join(map(str, array.shape))
    kind = f"struct array with {', '.join(map(repr, fields[:20]))}" if fields else "cell array"
    raise InputError(
        f"{path} holds {name!r}, a {size} {kind}, in a layout that salbench does not know; save "
        "it as a table with the columns image, observer, x and y"
    )


@contextmanager
def _laid_out_as(expected: str, path: Path) -> Iterator[None]:
    """Turn a failure to find the expected values in a file's content into an InputError."""
    try:
        yield
    except InputError:
        raise
    except _LayoutError as error:
        raise InputError(f"{path} is not {expected}: {error}") from None
    except MemoryError:
        raise InputError(f"cannot read {path}: it needs more memory than there is") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is not {expected}: its values are arranged otherwise") from None


def _field(record: Any, name: str) -> Any:
    """Return a member of a JSON object, or a field of a MATLAB struct."""
    try:
        return record[name]
    except (LookupError, TypeError, ValueError):
        raise _LayoutError(f"it lacks {name!r}") from None


def _by_name(images: Iterable[tuple[str, Gaze]], path: Path) -> dict[str, Gaze]:
    """Collect a file's images. There must be some, each with a name of its own."""
    by_name = {}
    for name, gaze in images:
        if name in by_name:
            raise InputError(f"{path} lists the image {name} twice")
        by_name[checked_name(name, str(path))] = gaze
    if not by_name:
        raise InputError(f"{path} lists no images")
    return by_name


def _marked(matrix: Any, path: Path) -> Gaze:
    """Return the fixations that a dense or sparse matrix marks."""
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or min(matrix.shape) < _NARROWEST_IMAGE:
        raise InputError(
            f"{path} holds values of shape {matrix.shape}, not a binary matrix of the image's "
            "size; save a list of coordinates as a table with the columns image, x and y"
        )
    check_size(matrix.shape[0], matrix.shape[1], path)
    return points_of(as_dense(matrix, path), path)


def _salicon_json(image: dict, annotations: list[dict], path: Path) -> tuple[str, Gaze]:
    """Return the name and the fixations of one image of SALICON's JSON."""
    shape = _stated_shape(_field(image, "height"), _field(image, "width"), path)
    scanpaths = [_pairs(_field(each, "fixations"))[:, ::-1] - 1 for each in annotations]
    observers = [
        checked_label(str(annotation.get("worker_id", number)), str(path))
        for number, annotation in enumerate(annotations, 1)
    ]
    gaze = from_scanpaths(scanpaths, shape, observers)
    is_anonymous = any("worker_id" not in annotation for annotation in annotations)
    return str(_field(image, "file_name")), replace(gaze, is_traced=True, is_anonymous=is_anonymous)


def _salicon_matlab(variables: dict[str, Any], path: Path) -> Gaze:
    """Return one image's fixations. x and y count from 1, and `resolution` has the height first."""
    height, width = _field(variables, "resolution").ravel()
    shape = _stated_shape(height, width, path)
    scanpaths = [_pairs(_field(each, "fixations")) - 1 for each in _structs(variables["gaze"])]
    return replace(from_scanpaths(scanpaths, shape), is_traced=True)


def _stated_shape(height: Any, width: Any, path: Path) -> Shape:
    """Return the size that a file states for an image, if an image can have it."""
    rows, columns = _numbers([height, width], "its images' sizes are not numbers")
    if min(rows, columns) < 1 or rows % 1 or columns % 1:
        raise _LayoutError(f"it states an image of {columns:g}×{rows:g} pixels")
    check_size(int(rows), int(columns), f"an image of {path}")
    return int(rows), int(columns)


def _osie(image: np.void) -> tuple[str, Gaze]:
    """Return the name and the fixations of one image of OSIE, which counts x and y from 1."""
    observers = _structs(_field(image, "subjects"))
    scanpaths = []
    for observer in observers:
        x, y = _field(observer, "fix_x"), _field(observer, "fix_y")
        scanpaths.append(_pairs(np.column_stack([x.ravel(), y.ravel()])) - 1)
    durations = None
    if all("fix_duration" in (observer.dtype.names or ()) for observer in observers):
        durations = []
        for observer, scanpath in zip(observers, scanpaths, strict=True):
            spans = observer["fix_duration"].astype(float, casting="same_kind")
            durations.append(spans.reshape(len(scanpath)))
    gaze = from_scanpaths(scanpaths, None, durations=durations)
    return str(_field(image, "img").item()), _rounded(gaze)


def _osie_mouse(parts: list[np.void]) -> Gaze:
    """Return one image's mouse positions. `coord` has x and y from 1, and `subj` the observer."""
    scanpaths: dict[str, list[np.ndarray]] = {}
    for part in parts:
        points = _pairs(_field(part, "coord")) - 1
        observers, order = (
            np.broadcast_to(
                _numbers(_field(part, name), f"{name} is no number").ravel(), len(points)
            )
            for name in ("subj", "order")
        )
        for observer in np.unique(observers):
            is_own = observers == observer
            in_order = np.argsort(order[is_own], kind="stable")
            scanpaths.setdefault(f"{observer:.15g}", []).append(points[is_own][in_order])
    gaze = from_scanpaths([np.concatenate(each) for each in scanpaths.values()], None, [*scanpaths])
    return replace(_rounded(gaze), is_traced=True, corrections=())


def _rounded(gaze: Gaze) -> Gaze:
    """Move each point to its nearest pixel, as `computeFixationMaps.m` of OSIE's authors does."""
    nearest = np.floor(gaze.points + 0.5)  # MATLAB rounds a half up, and NumPy to the even side
    is_moved = (nearest != np.floor(gaze.points)).any()
    corrections = (ROUNDED_POINTS,) if is_moved else ()
    return replace(gaze, points=nearest, unrounded=gaze.points, corrections=corrections)


def _structs(array: np.ndarray) -> list[np.void]:
    """Return the entries of a struct array, or of a cell array of structs."""
    return list(array.ravel()) if array.dtype.names else [cell.flat[0] for cell in array.ravel()]


def _pairs(values: Any) -> np.ndarray:
    """Return a list of fixations as an (n, 2) array."""
    problem = "its fixations are not pairs of numbers"
    pairs = _numbers(values, problem)
    if pairs.size and pairs.shape[-1:] != (2,):
        raise _LayoutError(problem)
    return pairs.reshape(-1, 2)


def _numbers(values: Any, problem: str) -> np.ndarray:
    """Return the values as floats, or report `problem` unless they are real and not absurd."""
    try:
        numbers = np.asarray(values)
        if np.iscomplexobj(numbers):
            raise _LayoutError(problem)
        numbers = numbers.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise _LayoutError(problem) from None
    if not (np.abs(numbers) < LARGEST_NUMBER).all():
        raise _LayoutError(problem)
    return numbers
