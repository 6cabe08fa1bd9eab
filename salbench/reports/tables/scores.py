"""The tables of a run: scores, the papers' own layouts, groups, ablations and sweeps."""

from dataclasses import replace

from salbench.evaluation.densities.names import FIT
from salbench.reports.captions import (
    describe_dataset,
    describe_datasets,
    method_footnotes,
    missing_method_notes,
    single_training_notes,
)
from salbench.reports.groups import (
    Grouping,
    group_metrics,
    group_note,
    group_scores,
    group_sizes,
    groupings,
)
from salbench.reports.metric_columns import CENTER_BIAS, higher_is_better, metric_label
from salbench.reports.robustness import robustness_of
from salbench.reports.tables.cells import (
    METHOD,
    columns_with_bias,
    marked,
    metric_notes,
    position,
    rival_entry,
    score_entry,
)
from salbench.reports.tables.components import component_tables
from salbench.reports.tables.costs import cost_table
from salbench.reports.tables.main import main_tables
from salbench.reports.tables.observers import observer_tables
from salbench.reports.tables.robustness import drop_table
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.tables.times import time_table
from salbench.reports.variants import Ablation, Sweep, ablations, base_label, sweeps
from salbench.reports.view import Section, View
from salbench.runs.estimates import Estimate

_FITTED_VALUES = {
    "blur_percent": "Blur, %",
    "center_over_edge": "Centre / edge",
    "aspect": "Aspect",
    "top_over_median": "Top / median",
}
_FITTED_NOTE = (
    "Medians over the folds. Blur: σ, as a share of the longer side. Centre / edge and aspect: the "
    "centre bias's strength, and its width over its height. Top / median: the weight of the "
    "brightest 1 % of pixels over that of the median one."
)


def tables_by_section(view: View) -> dict[Section, list[Table]]:
    sections: dict[Section, list[Table]] = {("main",): main_tables(view)}
    for dataset in view.datasets():
        record = view.record.datasets[dataset]
        tables = [scores_table(view, dataset, protocol) for protocol in record.protocols]
        if record.kind == "fixations" and "auc" in view.metrics(dataset):
            tables.append(auc_table(view, dataset))
        if (fitted := fitted_table(view, dataset)).rows:
            tables.append(fitted)
        tables += [groups_table(view, grouping) for grouping in groupings(view, dataset)]
        if (repeats := repeats_table(view, dataset)).rows:
            tables.append(repeats)
        tables += observer_tables(view, dataset)
        sections["dataset", dataset] = tables
    overview = [mae_table(view), time_table(view, "fixations"), time_table(view, "objects")]
    overview += [cost_table(view, dataset) for dataset in view.datasets()]
    sections["overview",] = [table for table in overview if table.rows]
    drop_tables = (drop_table(view, found) for found in robustness_of(view))
    sections["robustness",] = [table for table in drop_tables if table.rows]
    sections["variants",] = [
        *component_tables(view),
        *(ablation_table(view, ablation) for ablation in ablations(view)),
        *(sweep_table(view, sweep) for sweep in sweeps(view)),
    ]
    return {section: tables for section, tables in sections.items() if tables}


def scores_table(view: View, dataset: str, protocol: str) -> Table:
    metrics = columns_with_bias(view, dataset, view.metrics(dataset, protocol))
    name, title = view.stem("scores", dataset, protocol), f"Scores on {view.dataset_label(dataset)}"
    return _by_metric(view, name, title, dataset, protocol, metrics)


def auc_table(view: View, dataset: str) -> Table:
    """Return the table of the AUC's mean and deviation, which is Qian et al.'s table 1."""
    metrics = ["auc", "auc_sd", *(["sauc"] if "sauc" in view.metrics(dataset) else []), CENTER_BIAS]
    title = f"Mean and standard deviation of AUC on {view.dataset_label(dataset)}"
    return _by_metric(view, view.stem("auc", dataset), title, dataset, None, metrics, digits=4)


def _by_metric(
    view: View,
    name: str,
    title: str,
    dataset: str,
    protocol: str | None,
    metrics: list[str],
    digits: int | None = None,
) -> Table:
    methods = view.methods(dataset)
    return Table(
        name,
        title,
        [METHOD, *(marked(view, Column.of(m, digits), dataset, m, protocol) for m in metrics)],
        [
            [
                view.label(m),
                *(score_entry(view, dataset, m, metric, protocol) for metric in metrics),
            ]
            for m in methods
        ],
        [
            describe_dataset(view, dataset, protocol, metrics=metrics),
            *metric_notes(view, [dataset], metrics),
            *method_footnotes(view, methods),
            *missing_method_notes(view, dataset),
        ],
        position(view.highlight(dataset), methods),
    )


def repeats_table(view: View, dataset: str) -> Table:
    """Return the table of each repeat's own scores, below the name of its row."""
    metrics, scored = view.metrics(dataset), view.scored(dataset)
    rows: list[list[Entry]] = []
    sections: dict[int, str] = {}
    repeat_of: list[str] = []
    for row, members in view.record.repeats.items():
        if shown := [member for member in members if member in scored]:
            sections[len(rows)] = view.label(row)
        for member in shown:
            scores = (score_entry(view, dataset, member, m, interval=False) for m in metrics)
            rows.append([view.label(member), *scores])
            repeat_of.append(row)
    return Table(
        view.stem("repeats", dataset),
        f"Each repeat on {view.dataset_label(dataset)}",
        [Column("Repeat", "method"), *(marked(view, Column.of(m), dataset, m) for m in metrics)],
        rows,
        [describe_dataset(view, dataset, methods=list(dict.fromkeys(repeat_of)), metrics=metrics)],
        sections=sections,
        marks=(),
        extra={"repeat_of": repeat_of},
    )


def fitted_table(view: View, dataset: str) -> Table:
    """Return the table of what was fitted to each method, and its scores before and after."""
    fitted = {
        method: values
        for method in view.scored(dataset)
        if (values := view.record.methods[method].fitted.get(dataset))
    }
    shown = [member for row in view.methods(dataset) for member in view.results.members(row)]
    methods = [method for method in shown if method.endswith(FIT) and method in fitted]
    metrics = [m for m in ("auc", "nss", "log_likelihood") if m in view.metrics(dataset)]
    places = [(metric, state) for metric in metrics for state in ("raw", "fitted")]
    columns = [
        METHOD,
        *(
            Column(title, key, "significant", span="Fitted values")
            for key, title in _FITTED_VALUES.items()
        ),
    ]
    columns += [
        replace(
            Column.of(metric),
            title=state.title(),
            key=f"{metric}_{state}",
            span=metric_label(metric),
        )
        for metric, state in places
    ]
    rows: list[list[Entry]] = []
    for method in methods:
        names = {"raw": method.removesuffix(FIT), "fitted": method}
        values = fitted[method] | {"blur_percent": 100 * fitted[method]["blur"]}
        rows.append(
            [
                view.label(names["raw"] if names["raw"] in view.record.methods else method),
                *(Estimate(values[key]) for key in _FITTED_VALUES),
                *(
                    score_entry(view, dataset, names[state], metric, interval=False)
                    for metric, state in places
                ),
            ]
        )
    notes = [describe_dataset(view, dataset, methods=methods, metrics=metrics), _FITTED_NOTE]
    notes += [
        f"{view.label(method)}: {', '.join(f'{key} {v:.3g}' for key, v in values.items())}."
        for method, values in fitted.items()
        if not method.endswith(FIT)
    ]
    title = f"Raw and fitted scores on {view.dataset_label(dataset)}"
    return Table(
        view.stem("fitted", dataset),
        title,
        columns,
        rows,
        [*notes, *method_footnotes(view, [m.removesuffix(FIT) for m in methods])],
    )


def groups_table(view: View, grouping: Grouping) -> Table:
    dataset, attribute, title, groups = grouping
    methods, metrics = view.methods(dataset), group_metrics(view, dataset)
    scores = {metric: group_scores(view, grouping, metric) for metric in metrics}
    sizes = group_sizes(view, grouping, metrics[0])
    places = [(group, metric) for group in groups for metric in metrics]
    return Table(
        view.stem("groups", attribute, dataset),
        f"Scores on {view.dataset_label(dataset)} by {title}",
        [
            METHOD,
            *(
                replace(
                    marked(view, Column.of(metric), dataset, metric),
                    key=f"{group}/{metric}",
                    span=f"{group} ({sizes[group]})",
                )
                for group, metric in places
            ),
        ],
        [
            [view.label(m), *(rival_entry(m, scores[metric].get((m, g))) for g, metric in places)]
            for m in methods
        ],
        [
            describe_dataset(view, dataset, metrics=metrics),
            group_note(view, dataset),
            "Parentheses: the number of images.",
            *metric_notes(view, [dataset], metrics),
            *method_footnotes(view, methods),
        ],
        position(view.highlight(dataset), methods),
    )


def mae_table(view: View) -> Table:
    """Return the table of MAE on every data set, the numbers of Zhai et al.'s figure 2."""
    datasets = [name for name in view.datasets("objects") if "mae" in view.metrics(name)]
    methods = view.methods_on(datasets)
    return Table(
        "mae",
        "Mean absolute error",
        [METHOD, *(Column(view.dataset_label(name), name, ".3f", False) for name in datasets)],
        [[view.label(m), *(view.find(name, m, "mae") for name in datasets)] for m in methods],
        [
            *describe_datasets(view, datasets, metrics=["mae"]),
            *method_footnotes(view, methods),
            *(note for name in datasets for note in missing_method_notes(view, name)),
        ],
        position(view.highlight(*datasets), methods),
    )


def ablation_table(view: View, ablation: Ablation) -> Table:
    dataset, base, variants = ablation
    paired = base in view.scored(dataset)
    methods = [base, *variants] if paired else variants
    metrics = view.shared_metrics(dataset, methods)[:2]
    columns = [Column("Ablation", "group"), Column("Variant", "method")]
    rows: list[list[Entry]] = [
        [view.record.methods[method].group or "default", view.label(method)] for method in methods
    ]
    for metric in metrics:
        columns.append(marked(view, Column.of(metric, digits=4), dataset, metric))
        for row, method in zip(rows, methods, strict=True):
            row.append(score_entry(view, dataset, method, metric))
        if paired:
            columns.append(
                Column(
                    f"Δ {metric_label(metric)}",
                    f"{metric}_change",
                    "+.4f",
                    sorts_highest_first=higher_is_better(metric),
                )
            )
            changes = [None, *view.differences(dataset, variants, base, metric)]
            for row, change in zip(rows, changes, strict=True):
                row.append(change)
    change_note = []
    if paired:
        change_note.append("Δ: the mean paired difference from the default.")
        change_note += single_training_notes(view, [(variant, base) for variant in variants])
    return Table(
        view.stem("ablation", base, dataset),
        f"Ablations of {base_label(view, base)} on {view.dataset_label(dataset)}",
        columns,
        rows,
        [
            describe_dataset(view, dataset, methods=methods, metrics=metrics),
            *metric_notes(view, [dataset], metrics),
            *change_note,
            *method_footnotes(view, methods),
        ],
        position(base, methods),
        row_labels=2,
    )


def sweep_table(view: View, sweep: Sweep) -> Table:
    metrics, first = view.metrics(sweep.dataset)[:3], list(sweep.points)[:1]
    return Table(
        view.stem("sweep", sweep.name, sweep.dataset),
        f"{base_label(view, sweep.base)} by {' and '.join(sweep.parameters)} "
        f"on {view.dataset_label(sweep.dataset)}",
        [
            *(Column(p, p) for p in sweep.parameters),
            *(marked(view, Column.of(m, digits=4), sweep.dataset, m) for m in metrics),
        ],
        [
            [
                *(str(at[parameter]) for parameter in sweep.parameters),
                *(view.find(sweep.dataset, method, metric) for metric in metrics),
            ]
            for method, at in sweep.points.items()
        ],
        [
            describe_dataset(view, sweep.dataset, methods=first, metrics=metrics),
            *metric_notes(view, [sweep.dataset], metrics),
            *method_footnotes(view, first),
        ],
        row_labels=len(sweep.parameters),
        extra={"name": list(sweep.points)},
    )
