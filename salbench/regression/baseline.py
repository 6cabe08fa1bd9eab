"""What a comparison needs of a run, small enough to commit as a file."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from salbench.cache.files import write_text
from salbench.cache.store import Store
from salbench.errors import InputError
from salbench.frozen import Frozen
from salbench.runs.record import FORMAT_VERSION, check_format
from salbench.runs.results import Results

DECIMALS = 6
_CONDITIONS = {"machine", "clock", "threads", "device", "disturbed"}


class MethodScores(Frozen):
    base: str
    scores: dict[str, dict[str, list[float]]]  # protocol -> metric -> by image
    maps: list[int]  # a digest of each
    seconds: float | None = None
    machine: str = ""
    clock: str = "wall"
    threads: int = 1
    device: str = "cpu"
    disturbed: bool = False

    @property
    def conditions(self) -> tuple[str, str, int, str]:
        return self.machine, self.clock, self.threads, self.device


class DatasetScores(Frozen):
    kind: Literal["objects", "fixations"]
    caveat: str = ""
    images: list[str]
    images_digest: str
    truth_digest: str
    protocols: list[str]
    revisions: dict[str, int] = {}  # of the protocols, where not 1
    by_sequence: bool = False
    ig_baseline: str = ""
    methods: dict[str, MethodScores]
    failures: dict[str, str] = {}

    @model_validator(mode="after")
    def one_value_per_image(self) -> Self:
        for method in self.methods.values():
            columns = [values for metrics in method.scores.values() for values in metrics.values()]
            if {len(method.maps), *map(len, columns)} != {len(self.images)}:
                raise ValueError("not one value per image")
        return self


class Baseline(Frozen):
    salbench_baseline: int = FORMAT_VERSION
    datasets: dict[str, DatasetScores]

    @classmethod
    def open(cls, path: str | Path) -> "Baseline":
        """From a baseline file or from a run's output folder."""
        path = Path(path)
        if path.is_dir():
            return cls.of(open_current(path))
        if not path.exists():
            raise InputError(f"there is no run or baseline at {path}")
        try:
            stored = json.loads(path.read_bytes())
            check_format(stored["salbench_baseline"], path)
            return cls(**stored | {"salbench_baseline": FORMAT_VERSION})
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged, or was not made by `salbench baseline`") from None

    @classmethod
    def of(cls, results: Results, metrics: Collection[str] | None = None) -> "Baseline":
        return cls(
            datasets={name: _scores(results, name, metrics) for name in results.record.datasets}
        )

    @classmethod
    def is_one(cls, path: Path) -> bool:
        try:
            return not path.is_symlink() and bool(cls.open(path))
        except InputError:
            return False

    def save(self, path: Path) -> None:
        text = json.dumps(self.model_dump(), indent=1)
        # Each list on one line. A string holds no raw line break, so these are JSON's own.
        lists = re.compile(r"\[\n.*?\n *\]", re.DOTALL)
        write_text(path, lists.sub(lambda match: re.sub(r"\n *", "", match[0]), text) + "\n")


def open_current(folder: Path) -> Results:
    """A run keeps its last results until it has new ones, and those must not pass for its own."""
    results = Results.open(folder)
    if Store(folder).unfinished.exists():
        raise InputError(
            f"the latest run in {folder} has not finished, so its scores are those of an "
            "earlier one; run it again"
        )
    return results


def _scores(results: Results, name: str, metrics: Collection[str] | None) -> DatasetScores:
    record, dataset = results.record, results.record.datasets[name]
    timings = {timing.method: timing for timing in record.timings if timing.dataset == name}
    methods = {}
    for method in dict.fromkeys(cell.method for cell in results.per_image if cell.dataset == name):
        timing = timings.get(method)
        methods[method] = MethodScores(
            base=record.methods[method].base,
            scores={
                cell.protocol: {
                    metric: values.round(DECIMALS).tolist()
                    for metric, values in columns.items()
                    if metrics is None or metric in metrics
                }
                for cell, columns in results.per_image.items()
                if cell[:2] == (name, method)
            },
            maps=results.map_digests(name, method).tolist(),
            seconds=round(float(np.mean(timing.seconds)), DECIMALS) if timing else None,
            **(timing.model_dump(include=_CONDITIONS) if timing else {}),
        )
    return DatasetScores(
        kind=dataset.kind,
        caveat=", ".join(dataset.labels),
        images=dataset.images,
        images_digest=dataset.images_digest,
        truth_digest=dataset.truth_digest,
        protocols=dataset.protocols,
        revisions=dataset.revisions,
        by_sequence=dataset.by_sequence,
        ig_baseline=dataset.ig_baseline,
        methods=methods,
        failures={f.method: f.message for f in record.failures if f.dataset == name},
    )
