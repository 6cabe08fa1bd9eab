"""A run's scores and times in long form, for scripts."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from salbench.reports.tables.spreadsheets import csv_bytes
from salbench.reports.tables.times import images_per_second
from salbench.reports.view import View
from salbench.runs import frames

TIMINGS = [
    *("dataset", "method", "seconds", "fastest", "slowest", "images", "machine"),
    *("synthetic", "partial", "note", "approximate"),
    *("clock", "threads", "device", "disturbed", "cpu_seconds", "wall_seconds"),
    *("load_seconds", "images_per_second"),
]


def summary_csv(view: View) -> bytes:
    return csv_bytes([frames.SUMMARY, *frames.summary_rows(view.results, view.settings.labels)])


def timings_csv(view: View) -> bytes:
    return csv_bytes([TIMINGS, *_timing_rows(view)])


def per_image_csv(view: View, dataset: str) -> bytes:
    columns = frames.per_image_columns(view.results, dataset)
    return csv_bytes([list(columns), *zip(*columns.values(), strict=True)])


def _timing_rows(view: View) -> Iterator[list[Any]]:
    for dataset in view.record.datasets:
        for method, timing in (item for timed in view.timings(dataset) for item in timed.items()):
            seconds = np.array(timing.seconds)
            yield [
                *(dataset, method, seconds.mean(), seconds.min(), seconds.max(), len(seconds)),
                timing.machine,
                *frames.caveats(view.results, dataset, method),
                *(timing.clock, timing.threads, timing.device, timing.disturbed),
                *(np.mean(s) if s else None for s in (timing.cpu_seconds, timing.wall_seconds)),
                *(timing.load_seconds, images_per_second(timing)),
            ]
