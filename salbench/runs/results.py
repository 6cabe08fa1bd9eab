"""The stored results of a finished run: all that reports and comparisons read."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from salbench.cache.files import DAMAGED, digest_as_number, digest_file, read_arrays
from salbench.datasets.activation import Reading
from salbench.errors import InputError, public_call
from salbench.runs import frames, stored
from salbench.runs.estimates import Arrays
from salbench.runs.originals import Originals, picture_of_map, read_originals
from salbench.runs.scores import RunScores
from salbench.runs.stored import Cell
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
            raise InputError(f"{folder} holds no finished run; make one with `salbench run`")
        try:
            return cls(
                folder,
                **stored.read(folder / "results")._asdict(),
                digests=read_arrays(folder / "results" / "maps.npz"),
                is_outdated=is_unfinished(folder),
            )
        except InputError:
            raise
        except (*DAMAGED, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{folder / 'results'} is damaged; `salbench run` restores it"
            ) from None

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

    def map_path(self, dataset: str, method: str, image: str) -> Path:
        """Return the file of a map: the run's own, or else the one that `evaluate` was given."""
        path = self.folder / "maps" / dataset / method / f"{image}.png"
        originals = self._originals.get(dataset)
        given = originals.given_map(method, image) if originals else None
        # An earlier request may have left a picture under the same name.
        if given and not self._is_the_scored_map(path, dataset, method, image):
            return given
        return path

    def map_picture(self, dataset: str, method: str, image: str) -> np.ndarray | None:
        """Return a map as 8-bit grey, or None if its file has gone or changed since the run."""
        path = self.map_path(dataset, method, image)
        if not self._is_the_scored_map(path, dataset, method, image):
            return None
        record = self.record.methods[method]
        return picture_of_map(path, Reading(record.activation, channel=record.map_channel))

    def map_digests(self, dataset: str, method: str) -> np.ndarray:
        """Return a 32-bit digest of each image's map."""
        return self.digests[f"{dataset}/{method}"]

    def photo(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the RGB input, or None if there is none, or it has changed since the run."""
        return self._originals[dataset].photo(image) if dataset in self._originals else None

    def truth_picture(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the mask or the fixation density as 8-bit grey, or None as for `photo`."""
        return self._originals[dataset].truth_picture(image) if dataset in self._originals else None

    def fixations(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the fixations as (n, 2) fractions of the sides, or None as for `photo`."""
        return self._originals[dataset].fixations(image) if dataset in self._originals else None

    def lost_bits(self, dataset: str, method: str) -> Arrays:
        """Return small signed pictures, by image, of where a method loses most against `human`."""
        path, prefix = self.folder / "results" / "losses.npz", f"{dataset}/{method}/"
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

    def _is_the_scored_map(self, path: Path, dataset: str, method: str, image: str) -> bool:
        if f"{dataset}/{method}" not in self.digests:
            return path.is_file()
        index = self.record.datasets[dataset].images.index(image)
        return digest_as_number(digest_file(path)) == int(self.map_digests(dataset, method)[index])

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
