"""Scores that are only in memory, in the form of a run's results."""

from collections.abc import Mapping
from pathlib import Path

from salbench.evaluation.densities.names import FIT, REFERENCES
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.folders import Folders
from salbench.evaluation.repeats import with_fits
from salbench.metrics.protocol_files import as_settings
from salbench.runs.record import DatasetRecord, MethodRecord, RunRecord
from salbench.runs.repeats import with_rows_of_repeats
from salbench.runs.results import Cell, Results
from salbench.runs.stored import Stored


def as_results(folders: Folders, evaluations: Mapping[str, Mapping[str, Evaluation]]) -> Results:
    """Return plain `evaluate`'s scores, by data set and method, as `--out` would store them.

    They serve tables, but have no files, and so no pictures and no digests.
    """
    datasets, scores = {}, {}
    for name, by_method in evaluations.items():
        opened = folders.scored[name]
        for method, each in by_method.items():
            scores[Cell(name, method, each.protocol)] = each.details
            if each.fitted:
                scores[Cell(name, method + FIT, each.protocol)] = each.fitted.details
        if first := next(iter(by_method.values()), None):
            datasets[name] = DatasetRecord(
                label=opened.dataset.label,
                kind=first.details.protocol.kind,
                protocols=[first.protocol],
                protocol_files={first.protocol: as_settings(first.details.protocol)},
                images=first.names,
                full_size=opened.dataset.full_size,
                synthetic=opened.dataset.synthetic,
                images_digest="",
                truth_digest="",
                by_sequence=opened.request.by_sequence,
                units=opened.request.units,
                ig_baseline=opened.request.ig_baseline,
                observer_groups=folders.compared_groups.get(name),
                remarks=first.notes,
                blunt_metrics={first.protocol: first.blunt_metrics},
                counts=first.data_counts(),
                map_counts={method: each.map_counts() for method, each in by_method.items()},
            )
    methods = {
        name: MethodRecord(
            label=REFERENCES.get(name, name), base=name, built_in=name in REFERENCES, key=""
        )
        for name in dict.fromkeys([*folders.given.listed, *(cell.method for cell in scores)])
    }
    record = RunRecord(
        command="",
        seed=0,
        machine="",
        versions={},
        datasets=datasets,
        methods=methods,
        repeats=with_fits(folders.repeats, list(methods)),
        published=folders.paper,
    )
    numbers = Stored(
        record,
        per_image={cell: each.per_image() for cell, each in scores.items()},
        curves={cell: each.curves() for cell, each in scores.items()},
        own={cell: each.own() for cell, each in scores.items()},
        attributes={},
    )
    return Results(Path(), **with_rows_of_repeats(numbers, digests={})._asdict())
