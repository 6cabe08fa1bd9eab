"""A comparison of two runs as Markdown and JSON."""

import json
from dataclasses import asdict

from salbench.evaluation.units import count_subfolders
from salbench.metrics.catalogue import METRICS
from salbench.regression.comparison import Comparison, MethodChange, MetricChange
from salbench.regression.growth import Growth
from salbench.reports.captions import SINGLE_TRAININGS
from salbench.reports.costs import MEASURES
from salbench.reports.metric_columns import metric_heading, metric_label
from salbench.reports.tables.markdown import escape

COLUMNS = (
    "Metric",
    "Protocol",
    "Base",
    "New",
    "Change",
    "Interval",
    "Tolerance",
    "Detectable drop",
    "Verdict",
)
LEGEND = (
    "Intervals are paired bootstraps that hold together with 95 % confidence. The detectable drop "
    "is the smallest that these images would show four times in five."
)
_OF_REPEATS = (
    "Where there are repeats, the intervals are Student's, and cover both the images and the "
    "luck of training."
)


def legend(comparison: Comparison) -> str:
    """Say how to read the intervals, and what they do not cover."""
    changes, sentences = changed(comparison), [LEGEND]
    if any(change.repeats != (1, 1) for change in changes):
        sentences.append(_OF_REPEATS)
    if any(_is_of_single_trainings(change) for change in changes):
        sentences.append(SINGLE_TRAININGS)
    return " ".join(sentences)


def _is_of_single_trainings(change: MethodChange) -> bool:
    return change.repeats == (1, 1) and not change.is_built_in


def headline(comparison: Comparison) -> str:
    """Return the verdict in one line, with the most severe loss if there is any."""
    if comparison.regressed:
        first, *others = losses(comparison)
        return f"Regression: {first}" + (f", and {len(others)} more" if others else "")
    verdicts = [m.judgement.verdict for change in comparison.changes for m in change.metrics]
    unsettled = verdicts.count("inconclusive")
    return f"No regression shown; {unsettled} inconclusive" if unsettled else "No regression"


def losses(comparison: Comparison) -> list[str]:
    """Say what got worse, where and by how much. The most severe loss is first."""
    worse = [
        (change, metric)
        for change in comparison.changes
        for metric in change.metrics
        if metric.judgement.verdict == "worse"
    ]
    worse.sort(key=lambda pair: -severity(pair[1]))
    slower = [change for change in comparison.changes if change.too_slow]
    return [
        *(_loss(change, metric) for change, metric in worse),
        *(f"{title(change)} takes {change.time_ratio:.2f} times as long" for change in slower),
        *(
            f"{title(change)} has {_growth(growth)}"
            for change in comparison.changes
            for growth in change.growths
            if growth.is_too_large
        ),
    ]


def _growth(growth: Growth) -> str:
    amounts = f"{growth.base:,} to {growth.new:,}{' bytes' if 'memory' in growth.cost else ''}"
    text = f"{MEASURES[growth.cost].noun} ×{growth.ratio:.3f} ({amounts})"
    return f"{text}, above the limit of {growth.limit:g}" if growth.is_too_large else text


def severity(metric: MetricChange) -> float:
    """Return by how many tolerances a metric got worse, or 0 if that is not its verdict."""
    if metric.judgement.verdict != "worse":
        return 0
    return abs(metric.judgement.change) / (metric.tolerance or METRICS[metric.metric].tolerance)


def _loss(change: MethodChange, metric: MetricChange) -> str:
    has_several = len({each.protocol for each in change.metrics}) > 1
    label = metric_label(metric.metric)
    name = f"{label} ({metric.protocol})" if has_several else label
    size = metric.judgement.change
    return (
        f"{name} of {title(change)} {'rose' if size > 0 else 'fell'} by {abs(size):.4f} "
        f"({metric.base:.4f} to {metric.new:.4f})"
    )


def changed(comparison: Comparison) -> list[MethodChange]:
    """Return the methods that changed at all. Those that regressed come first."""
    found = [change for change in comparison.changes if not is_unchanged(change)]
    return sorted(found, key=lambda change: not change.regressed)


def title(change: MethodChange) -> str:
    names = " → ".join(dict.fromkeys([change.base_method, change.new_method]))
    return f"{names} on {change.dataset}" + (f" ({change.caveat})" if change.caveat else "")


def facts(change: MethodChange) -> str:
    """Return one line on a method's maps, time, costs and remarks."""
    count = len(change.images)
    are_scanpaths = any("scanpaths" in METRICS[each.metric].kinds for each in change.metrics)
    what = "images' scanpaths" if are_scanpaths else "maps"
    maps = f"{change.changed_maps} of {count} {what} differ"
    time = (
        "times are not comparable"
        if change.time_ratio is None
        else f"time ×{change.time_ratio:.2f}"
    )
    if change.too_slow:
        time += ", which is too slow"
    if not change.changed_maps:
        maps = f"all {count} {what} are identical"
    costs = [_growth(growth) for growth in change.growths if growth.is_news]
    units = []
    if change.units == "subfolders":
        subfolders = count_subfolders(change.images)
        units = [f"intervals are over {subfolders} subfolders"]
        if subfolders == 1:
            units = ["one subfolder gives no interval, so score more, or pass --units images"]
    if change.repeats != (1, 1):
        before, after = (f"{n} repeats" if n > 1 else "one training" for n in change.repeats)
        units.append(f"{before} against {after}")
    return "; ".join([maps, time, *costs, *units, *change.remarks])


def is_unchanged(change: MethodChange) -> bool:
    if any(growth.is_news for growth in change.growths):
        return False
    return not (
        change.changed_maps or change.too_slow or any(m.differences.any() for m in change.metrics)
    )


def row(change: MetricChange) -> list[str]:
    judged = change.judgement
    return [
        metric_heading(change.metric),
        change.protocol,
        f"{change.base:.4f}",
        f"{change.new:.4f}",
        f"{judged.change:+.4f}",
        "–" if judged.low is None else f"{judged.low:+.4f} to {judged.high:+.4f}",
        f"{change.tolerance:g}",
        "–" if judged.detectable_drop is None else f"{judged.detectable_drop:.4f}",
        judged.verdict,
    ]


def to_markdown(comparison: Comparison) -> str:
    parts = [f"## {escape(headline(comparison))}"]
    if len(lost := losses(comparison)) > 1:
        parts.append("\n".join(f"- {escape(loss)}" for loss in lost))
    unchanged = [change for change in comparison.changes if is_unchanged(change)]
    for change in changed(comparison):
        rows = [
            [*cells[:-1], cells[-1].replace("worse", "**worse**")]
            for cells in map(row, change.metrics)
        ]
        parts += [f"**{escape(title(change))}**: {escape(facts(change))}", _table(rows)]
    if unchanged:
        parts.append(
            "\n".join(f"- {escape(title(c))}: the same; {escape(facts(c))}" for c in unchanged)
        )
    return "\n\n".join([*parts, legend(comparison)] if changed(comparison) else parts)


def to_json(comparison: Comparison) -> str:
    changes = [
        {
            "dataset": change.dataset,
            "caveat": change.caveat,
            "remarks": change.remarks,
            "base_method": change.base_method,
            "new_method": change.new_method,
            "images": len(change.images),
            "units": change.units,
            "repeats": dict(zip(("base", "new"), change.repeats, strict=True)),
            "identical_maps": not change.changed_maps,
            "changed_maps": change.changed_maps,
            "time_ratio": change.time_ratio,
            "too_slow": change.too_slow,
            "costs": [each._asdict() | {"too_large": each.is_too_large} for each in change.growths],
            "metrics": [
                {key: getattr(m, key) for key in ("protocol", "metric", "base", "new", "tolerance")}
                | asdict(m.judgement)
                for m in change.metrics
            ],
        }
        for change in comparison.changes
    ]
    verdict = {"regression": comparison.regressed, "headline": headline(comparison)}
    return json.dumps(verdict | {"changes": changes}, indent=1)


def _table(rows: list[list[str]]) -> str:
    """Return a Markdown table, padded so that it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(COLUMNS, *rows, strict=True)]
    lines = [COLUMNS, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
