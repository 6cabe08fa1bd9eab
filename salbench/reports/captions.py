"""The sentences that go with tables and figures: on the data, the methods and what is missing."""

from collections.abc import Iterable, Sequence

import numpy as np

from salbench.evaluation.scanpaths.names import BLUNT, blunt_remarks
from salbench.evaluation.units import count_subfolders
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.objects.protocols import size_invariance_remarks
from salbench.reports.metric_columns import metric_label
from salbench.reports.view import APPROXIMATE, View
from salbench.runs.frames import tuning_note
from salbench.runs.record import DatasetRecord

SINGLE_TRAININGS = (
    "A comparison of single trainings covers the choice of images only, not the luck of training."
)


def dataset_caveats(view: View, dataset: str) -> list[str]:
    """Return short warnings, such as "synthetic data", that belong beside a data set's name."""
    record = view.record.datasets[dataset]
    caveats = []
    if record.synthetic:
        caveats.append("synthetic data")
    if record.partial:
        caveats.append(f"partial run, {len(record.images)} of {record.full_size} images")
    if note := tuning_note(view.results, dataset):
        caveats.append(note)
    return caveats


def describe_dataset(
    view: View,
    dataset: str,
    protocol: str | None = None,
    *,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
) -> str:
    """Return the sentences of `dataset_sentences` as one text."""
    return " ".join(dataset_sentences(view, dataset, protocol, methods=methods, metrics=metrics))


def describe_datasets(
    view: View,
    datasets: Sequence[str],
    *,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
) -> list[str]:
    """Return a text on each data set. A protocol that they all share is named only once."""
    texts = [describe_dataset(view, name, methods=methods, metrics=metrics) for name in datasets]
    protocols = {view.record.datasets[name].protocols[0] for name in datasets}
    if len(datasets) < 2 or len(protocols) > 1:
        return texts
    protocol = protocols.pop()
    shortened = [text.replace(f", protocol {protocol}", "", 1) for text in texts]
    return [f"Protocol {protocol}.", *shortened]


def dataset_sentences(
    view: View,
    dataset: str,
    protocol: str | None = None,
    *,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
) -> list[str]:
    """Return what a reader must know about the scores on a data set.

    The data set itself comes first, then remarks on the data, then the methods' caveats.
    """
    record = view.record.datasets[dataset]
    methods = view.methods(dataset) if methods is None else methods
    size, fewer = _image_counts(view, dataset, protocol, methods, metrics)
    facts = [f"{size}, protocol {protocol or record.protocols[0]}", *fewer]
    if record.synthetic:
        facts.append("synthetic data")
    if note := tuning_note(view.results, dataset):
        facts.append(note)
    sentences = [f"{view.dataset_label(dataset)}: {'; '.join(facts)}"]
    sentences += _describe_units(record)
    if "ig" in (metrics or []):
        sentences.append(f"IG is over {ig_baseline_label(view, dataset, protocol)}")
    if protocol and protocol != record.protocols[0]:  # the record has the remarks of the first
        sentences += size_invariance_remarks(record.protocol(protocol), metrics or [])
    blunt = [metric_label(m) for m in view.blunt_metrics(dataset, protocol) if m in (metrics or [])]
    sentences += [BLUNT + remark for remark in blunt_remarks(blunt)]
    labels_by_caveat: dict[str, list[str]] = {}
    for method in methods:
        if caveat := view.record.methods[method].caveats.get(dataset):
            labels_by_caveat.setdefault(caveat, []).append(view.label(method))
    sentences += data_remarks(view, dataset, methods)
    sentences += [f"{', '.join(labels)}: {caveat}" for caveat, labels in labels_by_caveat.items()]
    return [f"{sentence.removesuffix('.')}." for sentence in sentences]


def data_remarks(view: View, dataset: str, methods: Sequence[str] | None = None) -> list[str]:
    """Return sentences on how the data was read, and what is unusual in it or the maps."""
    record = view.record.datasets[dataset]
    sentences = list(record.remarks)
    if record.counts:
        sentences.append(f"In the data, {'; '.join(map(str, record.counts))}.")
    # Several methods often have the same spare maps.
    labels_by_counts: dict[str, list[str]] = {}
    for method in view.scored(dataset) if methods is None else methods:
        if counts := "; ".join(map(str, record.map_counts.get(method, []))):
            labels_by_counts.setdefault(counts, []).append(view.label(method))
    for counts, labels in labels_by_counts.items():
        sentences.append(f"For {', '.join(labels)}, {counts}.")
    return sentences


def ig_baseline_label(view: View, dataset: str, protocol: str | None = None) -> str:
    """Return the name of what information gain is measured from."""
    record = view.record.datasets[dataset]
    if not (method := record.ig_baseline):
        found = record.protocol(protocol)
        assert isinstance(found, FixationProtocol)
        return found.baseline_label
    return view.label(method) if method in view.record.methods else method


def method_footnotes(view: View, methods: Iterable[str]) -> list[str]:
    """Return sentences on the methods that are approximate, or are rows of repeats."""
    notes = []
    rows_by_count: dict[int, list[str]] = {}
    for method in dict.fromkeys(methods):
        label = view.label(method)
        if reason := view.record.methods[method].approximate:
            notes.append(f"{APPROXIMATE}{label.removesuffix(APPROXIMATE)}: {reason}.")
        if members := view.record.repeats.get(method):
            rows_by_count.setdefault(len(members), []).append(label)
    for count, rows in rows_by_count.items():
        notes.append(f"{', '.join(rows)}: {count} repeats{' each' if len(rows) > 1 else ''}.")
    return notes


def interval_note(view: View, methods: Iterable[str], drawn_as: str = "Whiskers") -> str:
    """Return a sentence on what a figure's whiskers or bands show for these methods."""
    if any(method in view.record.repeats for method in methods):
        return f"{drawn_as}: 95 % intervals over images and any repeats."
    return f"{drawn_as}: 95 % bootstrap intervals."


def pictured_note(view: View, methods: Iterable[str]) -> str:
    """Say which maps stand for the rows of repeats among these methods, if there are any."""
    rows = [method for method in methods if method in view.record.repeats]
    names = ", ".join(view.label(view.results.pictured(row)) for row in rows)
    return f"Of repeats, the first is pictured: {names}." if rows else ""


def single_training_notes(view: View, pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Return a sentence if any of these comparisons cannot cover the luck of training."""
    for pair in pairs:
        is_users = not all(view.record.methods[method].built_in for method in pair)
        if is_users and view.record.repeats.keys().isdisjoint(pair):
            return [SINGLE_TRAININGS]
    return []


def missing_method_notes(view: View, dataset: str) -> list[str]:
    """Return sentences that say why some methods have no scores on a data set."""
    methods_by_reason: dict[str, list[str]] = {}
    for method in view.absent(dataset):
        methods_by_reason.setdefault(_why_absent(view, dataset, method), []).append(method)
    if failed := view.failed(dataset):
        methods_by_reason[f"Failed on {view.dataset_label(dataset)}"] = failed
    return [
        f"{reason}: {', '.join(map(view.label, methods))}."
        for reason, methods in methods_by_reason.items()
    ]


def _why_absent(view: View, dataset: str, method: str) -> str:
    name = view.dataset_label(dataset)
    if view.needs_photos(method):
        return f"{name} has no photographs, which these methods need"
    if view.record.datasets[dataset].corruption:
        return "Folders of maps cannot be corrupted"
    return f"No maps for {name}"


def _describe_units(dataset: DatasetRecord) -> list[str]:
    """Return sentences on what means and intervals are taken over, if there are subfolders."""
    count = count_subfolders(dataset.images)
    if dataset.by_sequence and dataset.units == "subfolders":
        return [f"Means, intervals and tests are over its {count} sequences"]
    sentences = [f"Means are over its {count} sequences"] if dataset.by_sequence else []
    if dataset.units == "subfolders":
        subfolders = "subfolders" if count > 1 else "subfolder"
        sentences.append(f"Intervals and tests are over its {count} {subfolders}")
    elif dataset.units is None:
        sentences.append("Intervals and tests assume independent images, not frames of videos")
    elif count > 1:
        sentences.append("Intervals and tests are over images")
    return sentences


def _image_counts(
    view: View,
    dataset: str,
    protocol: str | None,
    methods: Sequence[str],
    metrics: Sequence[str] | None,
) -> tuple[str, list[str]]:
    """Return a phrase on how many images have a score, and phrases on metrics that have fewer."""
    record = view.record.datasets[dataset]
    total = len(record.images)
    count_by_metric: dict[str, int] = {}
    for method in methods:
        for metric, own in view.results.own.get(view.cell(dataset, method, protocol), {}).items():
            if metrics is None or metric in metrics:
                scored = int((~np.isnan(own)).sum())
                count_by_metric[metric] = max(count_by_metric.get(metric, 0), scored)
    count = max(count_by_metric.values(), default=0) or total
    size = "1 image" if count == 1 else f"{count} images"
    if record.partial:
        size = f"{count} of {record.full_size} images (partial run)"
    if count < total:
        size += f", besides {total - count} without a score"
    exceptions = []
    for fewer in sorted(set(count_by_metric.values()) - {0, count}):
        labels = [metric_label(m) for m, scored in count_by_metric.items() if scored == fewer]
        exceptions.append(f"{', '.join(labels)} on {fewer}")
    return size, exceptions
