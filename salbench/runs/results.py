"""The stored results of a finished run: all that reports and comparisons read."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from salbench.cache.files import read_arrays
from salbench.cache.store import Store
from salbench.datasets.activation import Reading
from salbench.datasets.clips import frames_by_sequence
from salbench.errors import InputError, public_call
from salbench.evaluation.request import has_points
from salbench.runs import frames, stored
from salbench.runs.estimates import Arrays
from salbench.runs.originals import Originals, picture_of_map, read_originals
from salbench.runs.repeats import with_rows_of_repeats
from salbench.runs.scored_pictures import ScoredMap, ScoredTruth
from salbench.runs.scores import RunScores
from salbench.runs.stand_ins import stand_in
from salbench.runs.stored import Cell
from salbench.runs.stored_map import StoredMap
from salbench.runs.unfinished import is_unfinished

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Cell", "Results"]
_METRICS_IN_A_NOTEBOOK = 8


@dataclass(frozen=True, repr=False)
class Results(RunScores):
    """A finished run. `Results.open(folder)` reads one, and `summary()` gives every score.

    It keeps its scores when a later run replaces those in the folder.
    """

    # "DATASET/METHOD" -> a 32-bit digest of each image's map
    digests: Arrays = field(default_factory=dict, kw_only=True)
    # Whether a later run had been started in the folder, and had not finished.
    is_outdated: bool = field(default=False, kw_only=True)

    @classmethod
    def open(cls, folder: str | Path) -> "Results":
        """Read the output folder of `salbench run` or `salbench evaluate --out`."""
        folder = Path(folder)
        if not (folder / "results" / "run.json").is_file():
            if (folder / "scores.npz").is_file():
                raise InputError(
                    f"{folder} is the `results` of an output folder; give it that name, and name "
                    "the folder that holds it"
                )
            raise InputError(f"{folder} holds no finished run; make one with `salbench run`")
        with stored.saying_if_damaged(folder / "results", "`salbench run` restores it"):
            digests = read_arrays(folder / "results" / "maps.npz")
            numbers = with_rows_of_repeats(stored.read(folder / "results"), digests)
            return cls(
                folder, **numbers._asdict(), digests=digests, is_outdated=is_unfinished(folder)
            )

    @public_call
    def summary(self) -> "pd.DataFrame":
        """Return every score with its interval, in the columns of `tables/summary.csv`."""
        import pandas as pd

        rows = frames.summary_rows(self, self.record.report.labels)
        return pd.DataFrame(rows, columns=frames.SUMMARY)

    @public_call
    def to_frame(self) -> "pd.DataFrame":
        """Return each image's own scores: dataset, method, protocol, image, and the metrics."""
        import pandas as pd

        parts = [
            pd.DataFrame({"dataset": name} | frames.per_image_columns(self, name))
            for name in self.record.datasets
            if self.cells(name)
        ]
        keys = ["dataset", "method", "protocol", "image"]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=keys)

    def pictured(self, method: str) -> str:
        """Return the method whose maps stand for this one: itself, or a row's first repeat."""
        return self.members(method)[0]

    def map_path(self, dataset: str, method: str, image: str) -> Path:
        """Return the file of a map: the run's own, or else the one that `evaluate` was given."""
        return self._stored_map(dataset, method, image).path

    def map_picture(self, dataset: str, method: str, image: str) -> np.ndarray | None:
        """Return the file of a map as 8-bit grey, or None if it has gone or changed since the run.

        It is neither resized nor scaled. To show a map, use `scored_map`.
        """
        if not (path := self.unchanged_map(dataset, method, image)):
            return None
        record = self.record.methods[self.pictured(method)]
        return picture_of_map(path, Reading(record.activation, channel=record.map_channel))

    def unchanged_map(self, dataset: str, method: str, image: str) -> Path | None:
        """Return the file of a map, or None if it has gone or changed since the run."""
        stored_map = self._stored_map(dataset, method, image)
        path = stored_map.path
        return path if stored_map.is_unchanged(path) else None

    def has_maps(self, dataset: str, method: str) -> bool:
        """Return whether a method's maps are still there, judging by some of them."""
        images = self.record.datasets[dataset].images
        tried = images[:: 1 + len(images) // 20]
        return all(self.unchanged_map(dataset, method, image) for image in tried)

    def map_digests(self, dataset: str, method: str) -> np.ndarray:
        """Return a 32-bit digest of each image's map."""
        return self.digests[f"{dataset}/{self.pictured(method)}"]

    def photo(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the RGB input, or None if there is none, or it has changed since the run.

        For a corrupted copy it is the corrupted photo, or None if a user's function made that.
        """
        photo = self._originals[dataset].photo(image) if dataset in self._originals else None
        if photo is None or not (corruption := self.record.datasets[dataset].corruption):
            return photo
        return corruption.as_seen(photo)

    def truth_picture(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the scored mask or fixation density as 8-bit grey, or None as for `photo`."""
        truth = self.scored_truth(dataset, image)
        return truth.grey if truth else None

    def scored_truth(
        self, dataset: str, image: str, protocol: str | None = None
    ) -> ScoredTruth | None:
        """Return the ground truth under a protocol (the main one), or None as for `photo`."""
        truth = self._originals[dataset].truth(image) if self._has_truth(dataset, image) else None
        if truth is None:
            return None
        return ScoredTruth(truth, self.record.datasets[dataset].protocol(protocol))

    def scored_map(
        self, dataset: str, method: str, image: str, truth: ScoredTruth | None
    ) -> ScoredMap | None:
        """Return a map as it was scored against `truth`, or None if that cannot be known now."""
        if truth is None:
            return None
        stored_map = self._stored_map(dataset, method, image)
        if scored := stored_map.scored_file():
            return ScoredMap(scored.read(image, truth.truth), truth)
        other = stored_map.other_file()
        if other is None:
            return None
        index = self.record.datasets[dataset].images.index(image)
        own = self.own.get(Cell(dataset, self.pictured(method), truth.protocol.name), {})
        return stand_in(other, image, truth, {metric: own[metric][index] for metric in own})

    def starts_a_sequence(self, dataset: str, image: str) -> bool:
        """Return whether no frame of its subfolder comes before an image, scored or not."""
        files = self._originals[dataset].files
        sequences = frames_by_sequence([*files.images, *files.skipped_photos])
        return any(image == first for first, *_ in sequences.values())

    def has_void(self, dataset: str) -> bool:
        """Return whether the data set's masks were read with a value for void pixels."""
        if originals := self._originals.get(dataset):  # formats 1 and 2 say it only there
            return originals.files.options.void is not None
        return self.record.datasets[dataset].has_void

    def has_points(self, dataset: str) -> bool:
        """Return whether the ground truth is fixated points, and not only masks or densities."""
        if originals := self._originals.get(dataset):
            return has_points(originals.files)
        decoded = self.record.datasets[dataset].decoded
        return bool(decoded and decoded.all_fixations)

    def fixations(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the fixations as (n, 2) fractions of the sides, or None as for `photo`."""
        return (
            self._originals[dataset].fixations(image) if self._has_truth(dataset, image) else None
        )

    def lost_bits(self, dataset: str, method: str) -> Arrays:
        """Return small signed pictures, by image, of where a method loses most against `human`."""
        path = self.folder / "results" / "losses.npz"
        prefix = f"{dataset}/{self.pictured(method)}/"
        if not path.is_file():
            return {}
        with np.load(path) as kept:
            return {key.removeprefix(prefix): kept[key] for key in kept if key.startswith(prefix)}

    def exhibit(self, name: str) -> Arrays | None:
        """Return named pictures of a method's inner workings, from its `stages` function."""
        if name not in self.record.methods:
            return None
        return read_arrays(self.folder / "results" / "stages" / f"{name}.npz") or None

    def portable_config(self) -> str:
        """Return the run's config as YAML for another machine, or "" if it was not kept."""
        from salbench.runs.portable import portable_config

        return portable_config(self.folder / "results" / "config.yaml")

    def __repr__(self) -> str:
        datasets = ", ".join(self.record.datasets)
        return f"<Results in {self.folder}: {len(self.record.methods)} methods on {datasets[:200]}>"

    def _repr_html_(self) -> str:
        import pandas as pd

        rows = {}
        for (dataset, method, protocol), metrics in self.per_image.items():
            labels = "".join(f" ({word})" for word in self.record.datasets[dataset].labels)
            shown = list(metrics)[:_METRICS_IN_A_NOTEBOOK]
            row: dict[str, object] = {metric: metrics[metric].mean() for metric in shown}
            if remarks := self.remarks(dataset, method):
                row["remarks"] = "; ".join(remarks)
            rows[dataset + labels, method, protocol] = row
        table = pd.DataFrame.from_dict(rows, orient="index")
        return table.to_html(na_rep="", float_format="{:.4f}".format, max_rows=60)

    def _has_truth(self, dataset: str, image: str) -> bool:
        """Return whether this release can read an image's ground truth as the run did."""
        if dataset not in self._originals:
            return False
        return self.record.format > 2 or not self._originals[dataset].was_read_otherwise(image)

    def _stored_map(self, dataset: str, method: str, image: str) -> StoredMap:
        method, originals = self.pictured(method), self._originals.get(dataset)
        given = originals.given_map(method, image) if originals else None
        digest = None
        if f"{dataset}/{method}" in self.digests:
            index = self.record.datasets[dataset].images.index(image)
            digest = int(self.map_digests(dataset, method)[index])
        return StoredMap(Store(self.folder), self.record, dataset, method, image, given, digest)

    @cached_property
    def _originals(self) -> dict[str, Originals]:
        """Where each data set's files are, unless a later run has stored other data sets."""
        found = read_originals(self.folder / "results" / "originals.json")
        datasets = self.record.datasets
        return {
            name: each
            for name, each in found.items()
            if name in datasets and each.belong_to(datasets[name])
        }
