"""`explain`, from the user's folders and table to an explanation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from salbench.errors import InputError, public_call
from salbench.evaluation.densities.names import is_reference
from salbench.evaluation.explain.columns import Column, column_of_value, columns_of_table
from salbench.evaluation.explain.explanation import Candidate, Explanation, explanation_of
from salbench.evaluation.explain.measuring import scores_under
from salbench.evaluation.explain.options import READING_OPTIONS
from salbench.evaluation.explain.saving import check_can_save, save_protocol
from salbench.evaluation.explain.search import Search
from salbench.evaluation.folders import Folders, split_keywords
from salbench.evaluation.opened import OpenedDataset
from salbench.evaluation.published.matching import status
from salbench.evaluation.published.paper import read_paper
from salbench.evaluation.published.table import read_cell
from salbench.metrics import PROTOCOLS


@public_call
def explain(
    maps: str | Path | Sequence[str | Path],
    *,
    published: str | Path | None = None,
    metric: str | None = None,
    value: str | float | None = None,
    save: str | Path | None = None,
    overwrite: bool = False,
    cores: int = 1,
    **options: Any,
) -> Explanation:
    """Find the convention under which folders of maps give the scores in a paper's table.

    In place of the file `published`, give one `metric` and its `value` as printed, such as "0.840".
    `save` writes the convention as a protocol's file. The options are those of `salbench explain`.
    """
    folders = [maps] if isinstance(maps, str | Path) else maps
    if not isinstance(folders, list | tuple) or not all(isinstance(f, str | Path) for f in folders):
        raise InputError("explain takes a folder of maps, or a list of them")
    file = None if save is None else Path(save).expanduser()
    if file:
        check_can_save(file, overwrite=overwrite)
    if published is not None and metric is None and value is None:
        found = _explain_table(folders, Path(published).expanduser(), options, cores)
    elif published is None and metric is not None and value is not None:
        found = _explain_value(folders, metric, str(value), options, cores)
    else:
        raise InputError("give a table with --published, or else --metric and --value")
    if file:
        save_protocol(found.protocol, file)
    return found


def _explain_table(
    maps: Sequence[str | Path], table: Path, keywords: Mapping[str, Any], cores: int
) -> Explanation:
    """Find the convention behind the cells of a table that these maps can be scored for."""
    paper = read_paper(table)
    opened = open_maps(maps, keywords)
    columns, remarks = columns_of_table(paper, opened, table)
    search = Search(columns, opened, cores)
    found = explanation_of(columns, search)
    return replace(found, remarks=[*found.remarks, *remarks, *_on_the_data(search.datasets)])


def _explain_value(
    maps: Sequence[str | Path], label: str, value: str, keywords: Mapping[str, Any], cores: int
) -> Explanation:
    """Judge one value as a table of one cell, and add what the built-in protocols give."""
    cell = read_cell(value, label=label)
    opened = open_maps(maps, keywords)
    column = column_of_value(cell, opened)
    found = explanation_of([column], Search([column], opened, cores))
    candidates = _under_built_in_protocols(column, opened, found.protocol.kind, cores)
    return replace(found, remarks=_on_the_data(opened), candidates=candidates)


def open_maps(maps: Sequence[str | Path], keywords: Mapping[str, Any]) -> dict[str, OpenedDataset]:
    """Pair the folders of maps with the ground truth that `evaluate`'s keywords name."""
    if reference := next(filter(is_reference, maps), None):
        advice = f"score {reference} with `salbench evaluate`"
        raise InputError(f"explain takes a folder of maps; {advice}")
    options, truth = split_keywords(keywords)
    if unusable := options.model_fields_set - set(READING_OPTIONS):
        raise InputError(f"explain has no option {min(unusable)!r}")
    folders = Folders(maps, options, truth)
    if folders.scanpaths:
        raise InputError("explain takes folders of maps; score scanpaths with `salbench evaluate`")
    return folders.opened


def _under_built_in_protocols(
    column: Column, opened: Mapping[str, OpenedDataset], kind: str, cores: int
) -> list[Candidate]:
    protocols = [each for each in PROTOCOLS.values() if each.kind == kind]
    wanted = [(protocol, metric) for metric in column.readings for protocol in protocols]
    (scores,) = scores_under(wanted, opened, cores).values()
    candidates = []
    for (protocol, metric), score in zip(wanted, scores.tolist(), strict=True):
        (cell,) = column.readings[metric]
        if math.isfinite(score):
            matches = status(cell, score) == "match"
            candidates.append(Candidate(metric, protocol.name, score, score - cell.value, matches))
    return candidates


def _on_the_data(datasets: Mapping[str, OpenedDataset]) -> list[str]:
    """Return the remarks on how each data set was read, and on images that were not scored."""
    remarks = []
    for name, opened in datasets.items():
        facts = opened.facts
        remarks += [f"{name}: {note}" for note in facts.notes]
        remarks += [f"{name}: {what}: {count}" for what, count in facts.left_out.items() if count]
        if len(facts.names) < facts.available:
            remarks.append(f"{name}: a subset, {len(facts.names)} of {facts.available} images.")
    return remarks
