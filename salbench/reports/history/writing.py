"""`history` as Python calls it, and the writing of its files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from salbench.cache.outputs import Outputs
from salbench.errors import InputError, public_call
from salbench.evaluation.units import Units
from salbench.regression.comparison import path_of
from salbench.regression.history.finding import History, find_history
from salbench.regression.history.order import Order, Source
from salbench.reports.history import tables


@public_call
def history(
    runs: Sequence[Source],
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    tolerances: Mapping[str, float] | None = None,
    max_slowdown: float | None = None,
    units: Units | None = None,
    repeats: Mapping[str, str | Sequence[str]] | None = None,
    order: Order | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> History:
    """Follow each score through some results, output folders or baseline files.

    The options mean what they do in `compare`. `order` is "commit", "number" or "given", and by
    default the first of these that the runs allow. `out` is a folder for the tables and figures.
    """
    if out is not None and Path(out).expanduser().is_file():
        raise InputError(f"{out} is a file; choose another --out")
    found = find_history(
        runs,
        datasets=datasets,
        methods=methods,
        metrics=metrics,
        tolerances=tolerances,
        max_slowdown=max_slowdown,
        units=units,
        repeats=repeats,
        order=order,
    )
    if out is not None:
        _write(found, Outputs(Path(out).expanduser(), overwrite=overwrite), runs)
    return found


def _write(found: History, outputs: Outputs, runs: Sequence[Source]) -> None:
    """Write the files in place of an earlier history's."""
    from salbench.reports.history.figure import figure_files

    files = {
        "history.md": f"{tables.to_markdown(found, links_figures=True)}\n".encode(),
        "history.csv": tables.to_csv(found),
        "history.json": f"{tables.to_json(found)}\n".encode(),
    }
    drawn = [part for part in tables.parts_of(found) if len(part.runs) > 1]
    figures = [f"{part.name}.{suffix}" for part in drawn for suffix in ("pdf", "png")]
    outputs.check([*files, *figures], inputs=map(path_of, runs))
    for part in drawn:
        files |= figure_files(found, part)
    for name in outputs.written.keys() - files.keys():
        # The ledger may come from someone else, so it is not trusted to stay inside the folder.
        if name.startswith("history-") and Path(name).name == name and outputs.is_ours(name):
            (outputs.folder / name).unlink()
    for name, content in files.items():
        outputs.write(name, content)
    outputs.tidy()
