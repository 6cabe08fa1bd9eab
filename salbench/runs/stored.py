"""The files of `results/`: writing them, and reading every format that has been released."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from salbench.cache.files import DAMAGED, PARTIAL, write_arrays
from salbench.errors import InputError
from salbench.metrics.protocols import PROTOCOLS
from salbench.runs.estimates import Arrays
from salbench.runs.record import RunRecord, add_units, check_format
from salbench.runs.result_texts import ResultTexts


class Cell(NamedTuple):
    """The scores of one method on one data set under one protocol."""

    dataset: str
    method: str
    protocol: str


Cells = dict[Cell, Arrays]


class Stored(NamedTuple):
    record: RunRecord
    per_image: Cells
    curves: Cells
    own: Cells
    attributes: dict[str, Arrays]


def write(
    folder: Path,
    stored: Stored,
    map_digests: Arrays,
    texts: Mapping[str, str],
    losses: Arrays | None = None,
) -> list[Path]:
    """Write the files of `results/`, and return them. `texts` are further files, by name.

    `run.json` is removed first and written last, because it makes the folder a finished run.
    """
    archives = {
        "scores.npz": _flattened(stored.per_image),
        "curves.npz": _flattened(stored.curves),
        "own.npz": _flattened(stored.own),
        "attributes.npz": _flattened({(name,): a for name, a in stored.attributes.items()}),
        "maps.npz": map_digests,
        "losses.npz": losses or {},
    }
    texts = {**texts, "run.json": stored.record.model_dump_json(indent=1)}
    # They are written aside first. The last results may be an input, which a full disk must spare.
    for name, arrays in archives.items():
        write_arrays(folder / (PARTIAL + name), arrays, compress=False)
    (folder / "run.json").unlink(missing_ok=True)
    for name in archives:
        (folder / (PARTIAL + name)).replace(folder / name)
    editable = ResultTexts(folder.parent)
    for name, text in texts.items():
        editable.write_text(f"{folder.name}/{name}", text)
    editable.tidy()
    return [folder / name for name in [*archives, *texts]]


@contextmanager
def saying_if_damaged(folder: Path, advice: str) -> Iterator[None]:
    """Turn what reading a damaged `results/` raises into an InputError."""
    try:
        yield
    except InputError:
        raise
    except (*DAMAGED, TypeError, AttributeError, RecursionError):
        raise InputError(f"{folder} is damaged; {advice}") from None


def read(folder: Path) -> Stored:
    fields = json.loads((folder / "run.json").read_bytes())
    check_format(fields["format"], folder.parent)
    add_units(fields["datasets"])
    record = RunRecord(**fields)
    scores, curves = (_read_cells(folder / name) for name in ("scores.npz", "curves.npz"))
    if record.format == 1:
        return Stored(record, scores, curves, {c: _own_in_format_1(c, scores) for c in scores}, {})
    attributes = {key[0]: arrays for key, arrays in _grouped(folder / "attributes.npz").items()}
    return Stored(record, scores, curves, _read_cells(folder / "own.npz"), attributes)


def _own_in_format_1(cell: Cell, scores: Cells) -> Arrays:
    """Return the images' own scores, as far as format 1 holds them.

    It kept only what the intervals resample. Those are the own scores if the score is their mean.
    """
    protocol = vars(PROTOCOLS[cell.protocol])
    if PROTOCOLS[cell.protocol].kind == "objects":
        weighted = {"auc"}
        linearised = {
            "max_f": protocol["curve_f"] == "F of means",
            "mean_f": protocol["curve_f"] == "F of means",
            "adaptive_f": protocol["adaptive_f"] == "F of means",
            "auc": protocol["auc"] != "per image",
        }
    else:
        weighted = set(scores[cell])
        linearised = dict.fromkeys(("auc", "sauc", "nss", "ig"), protocol["weigh_by_fixations"])

    def hides_an_undefined_score(values: np.ndarray) -> bool:
        # Such an image was given the mean, and the others were stretched to make up for it.
        return len(values) > 1 and bool((np.abs(values - values.mean()) < 1e-12).any())

    return {
        metric: values
        for metric, values in scores[cell].items()
        if not linearised.get(metric)
        and not (metric in weighted and hides_an_undefined_score(values))
    }


def _flattened(groups: Mapping) -> Arrays:
    """Name each array by its group and its own name, joined with slashes."""
    return {
        "/".join([*key, name]): array
        for key, arrays in groups.items()
        for name, array in arrays.items()
    }


def _grouped(path: Path) -> dict[tuple[str, ...], Arrays]:
    """Read an archive of `_flattened` arrays back into its groups."""
    groups: dict[tuple[str, ...], Arrays] = {}
    with np.load(path) as archive:
        for key in archive:
            *group, name = key.split("/", 3)
            groups.setdefault(tuple(group), {})[name] = archive[key]
    return groups


def _read_cells(path: Path) -> Cells:
    return {Cell(*key): arrays for key, arrays in _grouped(path).items()}
