"""What a comparison needs of a run, small enough to commit as a file."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import FiniteFloat, model_validator

from salbench.cache.files import write_text
from salbench.errors import InputError
from salbench.evaluation.units import Units
from salbench.frozen import Frozen
from salbench.runs.code_version import CodeVersion
from salbench.runs.costs import Cost
from salbench.runs.record import FORMAT_VERSION, MethodRecord, add_units, check_format
from salbench.runs.results import Cell, Results
from salbench.runs.shared_images import ImageScores
from salbench.runs.terms import Terms, terms_of

DECIMALS = 6
_CONDITIONS = {"machine", "clock", "threads", "device", "disturbed"}


class MethodScores(Frozen):
    """One method's scores, times and costs on one data set."""

    base: str
    spelled_out: str = ""  # as in net@weights=runs/1.pt, if its name had to be shortened
    scores: dict[str, dict[str, list[FiniteFloat]]]  # protocol -> metric -> by image
    maps: list[int]  # a digest of each
    unscored: dict[str, dict[str, list[int]]] = {}  # protocol -> metric -> places of the images
    remarks: list[str] = []  # the counts of what was unusual, such as empty masks
    scored_in_format: int | None = None  # if it came with the results of another run
    corrections: list[str] = []  # see `evaluation/corrections.py`
    code: CodeVersion = CodeVersion()
    seconds: FiniteFloat | None = None
    seconds_by_image: list[FiniteFloat] = []  # of the timed images; `seconds` is their mean
    machine: str = ""
    clock: str = "wall"
    threads: int = 1
    device: str = "cpu"
    disturbed: bool = False
    cost: Cost | None = None

    @property
    def conditions(self) -> tuple[str, str, int, str]:
        return self.machine, self.clock, self.threads, self.device

    def image_scores(self, protocol: str, metric: str) -> ImageScores:
        unscored = self.unscored.get(protocol, {}).get(metric, [])
        return ImageScores(np.array(self.scores[protocol][metric]), unscored)

    def in_order(self, places: list[int]) -> "MethodScores":
        """Return the scores of the images at these places."""
        new_place = {old: new for new, old in enumerate(places)}
        scores = {
            protocol: {metric: [values[p] for p in places] for metric, values in each.items()}
            for protocol, each in self.scores.items()
        }
        unscored = {
            protocol: {metric: [new_place[p] for p in old] for metric, old in each.items()}
            for protocol, each in self.unscored.items()
        }
        maps = [self.maps[place] for place in places]
        return self.model_copy(update={"scores": scores, "unscored": unscored, "maps": maps})


class DatasetScores(Terms):
    """One data set's methods, with the terms under which they were scored."""

    caveat: str = ""
    units: Units | None
    methods: dict[str, MethodScores]
    repeats: dict[str, list[str]] = {}  # the name of a row -> its repeats' names
    failures: dict[str, str] = {}

    def in_order(self, images: list[str]) -> "DatasetScores":
        """Return it with its images, which are these, in this order."""
        if images == self.images:
            return self
        place_of = {image: place for place, image in enumerate(self.images)}
        places = [place_of[image] for image in images]
        methods = {name: method.in_order(places) for name, method in self.methods.items()}
        return self.model_copy(update={"images": images, "methods": methods, "decoded": None})

    @model_validator(mode="after")
    def one_value_per_image(self) -> Self:
        for method in self.methods.values():
            columns = [values for metrics in method.scores.values() for values in metrics.values()]
            if {len(method.maps), *map(len, columns)} != {len(self.images)}:
                raise ValueError("not one value per image")
            places = [p for each in method.unscored.values() for row in each.values() for p in row]
            if not all(0 <= place < len(self.images) for place in places):
                raise ValueError("an unscored image is not among the images")
            if set(method.scores) != set(self.protocols):
                raise ValueError("not one set of scores per protocol")
        if self.decoded:
            for digests in (self.decoded.images, self.decoded.photos):
                if digests and len(digests.split()) != len(self.images):
                    raise ValueError("not one digest per image")
        if not all(self.repeats.values()):
            raise ValueError("a row has no repeats")
        return self


class Baseline(Frozen):
    """All that `compare` reads of a run. It is also the content of a baseline file."""

    salbench_baseline: int = FORMAT_VERSION
    datasets: dict[str, DatasetScores]

    @classmethod
    def open(cls, source: "str | Path | Results | Baseline") -> "Baseline":
        """Read a baseline file, or take what is needed from results or their folder."""
        if isinstance(source, Baseline):
            return source
        if not isinstance(source, str | Path | Results):
            kind = type(source).__name__
            raise InputError(f"compare takes Results, a folder or a baseline file, not {kind}")
        if isinstance(source, Results) or Path(source).is_dir():
            results = source if isinstance(source, Results) else Results.open(source)
            refuse_outdated(results)
            return cls.of(results)
        path = Path(source)
        if not path.exists():
            raise InputError(f"there is no run or baseline at {path}")
        try:
            stored = json.loads(path.read_bytes())
            check_format(stored["salbench_baseline"], path)
            add_units(stored["datasets"])
            return cls(**stored | {"salbench_baseline": FORMAT_VERSION})
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path} is damaged, or was not made by `salbench baseline`") from None

    @classmethod
    def of(cls, results: Results, metrics: Collection[str] | None = None) -> "Baseline":
        """Take a baseline from results, with all their metrics or only these."""
        return cls(
            datasets={name: _scores(results, name, metrics) for name in results.record.datasets}
        )

    @classmethod
    def is_one(cls, path: Path) -> bool:
        """Return whether a path is a sound baseline file, and no link."""
        try:
            return path.is_file() and not path.is_symlink() and bool(cls.open(path))
        except InputError:
            return False

    def save(self, path: Path) -> None:
        text = json.dumps(self.model_dump(), indent=1)
        # Each list on one line. A string holds no raw line break, so these are JSON's own.
        lists = re.compile(r"\[\n.*?\n *\]", re.DOTALL)
        write_text(path, lists.sub(lambda match: re.sub(r"\n *", "", match[0]), text) + "\n")


def refuse_outdated(results: Results) -> None:
    """Raise InputError if these are the scores that a folder had before a run that stopped."""
    if results.is_outdated:
        raise InputError(
            f"the latest run in {results.folder} has not finished, so its scores are those of an "
            "earlier one; run it again"
        )


def _unscored(results: Results, kept: dict[Cell, list[str]]) -> dict[str, dict[str, list[int]]]:
    """Return the places of one method's unscored images, for the metrics that have any."""
    found: dict[str, dict[str, list[int]]] = {}
    for cell, metrics in kept.items():
        for metric in metrics:
            if places := results.unscored(cell, metric):
                found.setdefault(cell.protocol, {})[metric] = places
    return found


def _spelled_out(name: str, method: MethodRecord) -> str:
    """Return what a user would type for a name that has a digest in place of its parameters."""
    if "~" not in name or not method.changed:
        return ""
    pairs = (f"{key}={value}" for key, value in method.changed.items())
    return "@".join([name.partition("@")[0], *pairs])


def _scores(results: Results, name: str, metrics: Collection[str] | None) -> DatasetScores:
    """Return what a baseline keeps of one data set."""
    record, dataset = results.record, results.record.datasets[name]
    timings = {timing.method: timing for timing in record.timings if timing.dataset == name}
    costs = {cost.method: cost for cost in record.costs if cost.dataset == name}
    methods = {}
    scored = dict.fromkeys(cell.method for cell in results.per_image if cell.dataset == name)
    # `compare` makes the rows of repeats anew, since it may be asked for others.
    for method in (each for each in scored if each not in record.repeats):
        timing, source = timings.get(method), record.methods[method].source
        cells = [cell for cell in results.cells(name) if cell.method == method]
        kept = {
            cell: [each for each in results.per_image[cell] if metrics is None or each in metrics]
            for cell in cells
        }
        methods[method] = MethodScores(
            base=record.methods[method].base,
            spelled_out=_spelled_out(method, record.methods[method]),
            scores={
                cell.protocol: {
                    metric: results.per_image[cell][metric].round(DECIMALS).tolist()
                    for metric in kept[cell]
                }
                for cell in cells
            },
            unscored=_unscored(results, kept),
            maps=results.map_digests(name, method).tolist(),
            remarks=[str(count) for count in dataset.counts_of(method)],
            scored_in_format=source.format if source else None,
            corrections=dataset.corrections.get(method, []),
            code=record.methods[method].code,
            cost=costs.get(method),
            seconds=round(float(np.mean(timing.seconds)), DECIMALS) if timing else None,
            seconds_by_image=np.round(timing.seconds, DECIMALS).tolist() if timing else [],
            **(timing.model_dump(include=_CONDITIONS) if timing else {}),
        )
    return DatasetScores(
        **dict(terms_of(dataset, record.format)),
        caveat=", ".join(dataset.labels),
        units=dataset.units,
        methods=methods,
        repeats=record.repeats,
        failures={
            failure.method: failure.message
            for failure in record.failures
            if failure.dataset == name and failure.method not in record.repeats
        },
    )
