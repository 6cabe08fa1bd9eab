"""The JSON that `salbench evaluate --json` prints."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from salbench.evaluation.evaluation import counts_as_dict
from salbench.runs.results import Cell, Results


def print_results(results: Results) -> None:
    """Print an object for each method on each data set, and the remarks on standard error."""
    rows: dict[tuple[str, str, str], dict[str, Any]] = {
        cell: _json_row(results, cell) for cell in results.per_image
    }
    add_verdicts(rows, results)
    print(json.dumps(list(rows.values()), indent=2))
    for name, dataset in results.record.datasets.items():
        remarks = [*dataset.remarks, *dataset.counts]
        for method, counts_of_maps in dataset.map_counts.items():
            remarks += [f"{method}: {count}" for count in counts_of_maps]
        for remark in remarks:
            print(f"{name}: {remark}", file=sys.stderr)


def rows_of_repeats(results: Results, dataset: str) -> dict[tuple[str, str, str], dict[str, Any]]:
    """Return the JSON rows of a data set's rows of repeats."""
    cells = [cell for cell in results.per_image if cell.dataset == dataset]
    repeats = results.record.repeats
    return {cell: _json_row(results, cell) for cell in cells if cell.method in repeats}


def _json_row(results: Results, cell: Cell) -> dict[str, Any]:
    """Return one method's scores on one data set, as `--json` prints them."""
    dataset, scores = results.record.datasets[cell.dataset], results.per_image[cell]
    row = cell._asdict() | {"images": len(dataset.images)}
    row["scores"] = {metric: float(values.mean()) for metric, values in scores.items()}
    if members := results.record.repeats.get(cell.method):
        row["repeats"] = members
        row["deviations"] = {metric: results.deviation(cell, metric) for metric in scores}
    if blunt := dataset.blunt_metrics.get(cell.protocol):
        row["blunt_metrics"] = blunt
    if dataset.partial:
        row["subset"] = True
    if counts := counts_as_dict(dataset.counts_of(cell.method)):
        row["counts"] = counts
    if dataset.observer_groups and cell.protocol == dataset.protocols[0]:
        row["observer_groups"] = dataset.observer_groups.of_methods([cell.method]).model_dump()
    return row


def add_verdicts(rows: Mapping[tuple[str, str, str], dict[str, Any]], results: Results) -> None:
    """Add the verdicts of `--published` to JSON rows, given by data set, method and protocol."""
    from salbench.reports.scorecard.card import judge_published
    from salbench.reports.scorecard.plain import as_data, remarks_on

    if judged := judge_published(results):
        for (dataset, method, protocol), row in rows.items():
            if protocol == judged.evidence.cell(dataset, method).protocol:
                row.update(as_data(judged, dataset, method))
        for remark in remarks_on(judged):
            print(remark, file=sys.stderr)
