"""What `salbench evaluate` prints when it stores nothing: tables, or JSON."""

import json
import sys
from typing import TYPE_CHECKING, Any

from salbench.cli.columns import aligned
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.folders import Folders
from salbench.evaluation.scanpaths.names import BLUNT, blunt_remarks

if TYPE_CHECKING:
    from salbench.runs.results import Results

Row = dict[str, Any]  # one method's scores on one data set, as JSON
Key = tuple[str, str, str]  # its data set, method and protocol


class PrintedScores:
    """Scores the folders, and prints the scores in either form.

    Stored results and reports are slow to import, so they are imported only where needed.
    """

    def __init__(self, folders: Folders, cores: int) -> None:
        self.folders = folders
        self.by_dataset = {name: folders.evaluate(name, cores) for name in folders.scored}
        self.has_several_datasets = len(folders.scored) > 1
        self.results: Results | None = None
        if folders.paper or folders.repeats or folders.compared_groups:
            from salbench.runs.unstored import as_results

            self.results = as_results(folders, self.by_dataset)

    def print_tables(self) -> None:
        """Print each data set's table and remarks, and then the groups and the scorecard."""
        for dataset, evaluations in self.by_dataset.items():
            repeats = list(self._rows_of_repeats(dataset).values())
            if evaluations:
                if self.has_several_datasets:
                    print(dataset)
                print(_table(evaluations, repeats))
            for remark in self._remarks_on(dataset, repeats):
                print(remark)
        if self.results:
            from salbench.reports import terminal

            if self.folders.compared_groups:
                print()
                terminal.print_tables(terminal.group_tables(self.results))
            if self.folders.paper:
                print()
                terminal.print_tables(terminal.scorecard_tables(self.results))

    def print_json(self, *, has_several_methods: bool) -> None:
        """Print one object, or a list of them. The remarks go to standard error."""
        is_list = self.has_several_datasets or has_several_methods
        path_of = self.folders.named.folders | self.folders.given.tables
        rows: dict[Key, Row] = {}
        for dataset, evaluations in self.by_dataset.items():
            for method, evaluation in evaluations.items():
                row: Row = {"dataset": dataset} if self.has_several_datasets else {}
                if is_list:
                    row["maps"] = str(path_of.get(method, method))
                rows[dataset, method, evaluation.protocol] = row | evaluation.as_dict()
            repeats = self._rows_of_repeats(dataset)
            rows |= repeats
            for remark in self._remarks_on(dataset, list(repeats.values())):
                print(remark, file=sys.stderr)
        if self.results and self.folders.paper:
            from salbench.cli.scores_as_json import add_verdicts

            add_verdicts(rows, self.results)
        listed = list(rows.values())
        print(json.dumps(listed if is_list else listed[0], indent=2))

    def _rows_of_repeats(self, dataset: str) -> dict[Key, Row]:
        if not self.results:
            return {}
        from salbench.cli.scores_as_json import rows_of_repeats

        return rows_of_repeats(self.results, dataset)

    def _remarks_on(self, dataset: str, repeats: list[Row]) -> list[str]:
        """Return the remarks on the scores, on methods without maps, and on rows of repeats."""
        folders, evaluations = self.folders, self.by_dataset[dataset]
        is_scanpaths = dataset in folders.scanpaths
        methods = folders.given.of_scanpaths if is_scanpaths else folders.named.listed
        remarks = _remarks(evaluations)
        remarks += [f"{each}: no maps for {dataset}" for each in methods if each not in evaluations]
        for row in repeats:
            remarks.append(f"{row['method']}: mean ± deviation of {', '.join(row['repeats'])}")
        return remarks


def _table(evaluations: dict[str, Evaluation], repeats: list[Row]) -> str:
    """Return a column for each method, and then for each of the JSON rows of repeats."""
    columns = _with_fits(evaluations)
    first = next(iter(columns.values()))
    size = (
        f"{first.images} of {first.available}" if first.images < first.available else first.images
    )
    names = [*columns, *(row["method"] for row in repeats)]
    rows = [[f"protocol {first.protocol}", *names], ["images", *[str(size)] * len(names)]]
    for metric in dict.fromkeys(name for each in columns.values() for name in each.scores):
        values = (each.scores.get(metric) for each in columns.values())
        texts = ["–" if value is None else f"{value:.4f}" for value in values]
        for row in repeats:
            mean, deviation = row["scores"].get(metric), row["deviations"].get(metric)
            texts.append("–" if mean is None else f"{mean:.4f} ± {deviation:.4f}")
        rows.append([metric + BLUNT if metric in first.blunt_metrics else metric, *texts])
    return aligned(rows)


def _remarks(evaluations: dict[str, Evaluation]) -> list[str]:
    """Return the remarks on the data once, and then those on each method."""
    if not evaluations:
        return []
    first = next(iter(evaluations.values()))
    remarks = [*first.notes, *map(str, first.data_counts())]
    remarks += [BLUNT + remark for remark in blunt_remarks(first.blunt_metrics)]
    if first.ig_baseline:
        remarks.append(f"IG is over {first.ig_baseline}.")
    for method, each in _with_fits(evaluations).items():
        if each.caveat:
            numbers = {name: v for name, v in each.learned.items() if isinstance(v, float)}
            learned = ", ".join(f"{name} {value:.3g}" for name, value in numbers.items())
            remarks.append(f"{method}: {each.caveat}" + (f" ({learned})" if learned else ""))
        remarks += [f"{method}: {count}" for count in each.map_counts()]
    return remarks


def _with_fits(evaluations: dict[str, Evaluation]) -> dict[str, Evaluation]:
    """Return the evaluations with each method's fit, `NAME+fit`, after the method."""
    columns = {}
    for method, evaluation in evaluations.items():
        columns[method] = evaluation
        if evaluation.fitted:
            columns[f"{method}+fit"] = evaluation.fitted
    return columns
