"""Another run's results, opened so that its methods can join a new run without their maps."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from salbench.cache.files import read_arrays
from salbench.evaluation.corrections import CORRECTIONS, MEAN_DENSITY
from salbench.evaluation.densities.names import FIT
from salbench.evaluation.request import LIKELIHOOD
from salbench.metrics.scores import Statistics
from salbench.runs import stored
from salbench.runs.estimates import Arrays
from salbench.runs.originals import read_originals
from salbench.runs.record import RunRecord
from salbench.runs.stored import Cell, Stored
from salbench.runs.terms import Terms, terms_of

# All that is read of the folder. A run is done again when one of them changes.
FILES = (
    *("run.json", "scores.npz", "curves.npz", "own.npz", "attributes.npz"),
    *("maps.npz", "losses.npz", "originals.json"),
)


@dataclass(frozen=True)
class Received:
    folder: Path  # the one with `run.json`
    numbers: Stored
    map_digests: Arrays

    @classmethod
    def open(cls, folder: Path) -> "Received":
        with stored.saying_if_damaged(folder, "ask for another copy"):
            received = cls(folder, stored.read(folder), read_arrays(folder / "maps.npz"))
            received._check_lengths()
        return received

    @property
    def record(self) -> RunRecord:
        return self.numbers.record

    @property
    def out(self) -> Path:
        """The folder as the user knows it: the output folder, unless `results/` came alone."""
        return self.folder.parent if self.folder.name == "results" else self.folder

    def terms(self, dataset: str) -> Terms:
        return terms_of(self.record.datasets[dataset], self.record.format)

    def methods(self, dataset: str) -> list[str]:
        """Return the methods that have scores on one of its data sets."""
        scored = {cell.method for cell in self.numbers.per_image if cell.dataset == dataset}
        return [method for method in self.record.methods if method in scored]

    @property
    def of_scanpaths(self) -> list[str]:
        """The methods that have scores on its data sets of scanpaths."""
        datasets = [n for n, each in self.record.datasets.items() if each.kind == "scanpaths"]
        return [method for name in datasets for method in self.methods(name)]

    @property
    def has_maps(self) -> bool:
        return any(each.kind != "scanpaths" for each in self.record.datasets.values())

    def metrics(self, dataset: str, protocol: str) -> list[str]:
        """Return the metrics that any method has on one of its data sets."""
        cells = (Cell(dataset, method, protocol) for method in self.methods(dataset))
        stored_metrics = (name for cell in cells for name in self.numbers.per_image.get(cell, {}))
        return list(dict.fromkeys(stored_metrics))

    def outdated_metrics(self, dataset: str, method: str) -> tuple[str, ...]:
        """Return a method's metrics that an older release defined otherwise for a density.

        That release did not store whether a method is one, so any that may be counts.
        """
        correction = CORRECTIONS[MEAN_DENSITY]
        if self.record.format >= correction.first_format:
            return ()
        described = self.record.methods[method]
        cell = Cell(dataset, method, self.record.datasets[dataset].protocols[0])
        is_folder = method in self._given_maps.get(dataset, {})
        is_plain = described.built_in or (is_folder and not described.activation)
        may_be_density = LIKELIHOOD in self.numbers.per_image[cell] and not is_plain
        return (correction.metrics or ()) if may_be_density or method.endswith(FIT) else ()

    def places(self, dataset: str, images: list[str]) -> np.ndarray:
        """Return where each of these images is in the data set's arrays."""
        place_of = {name: place for place, name in enumerate(self.record.datasets[dataset].images)}
        return np.array([place_of[image] for image in images])

    def as_baseline(self, cell: Cell, images: list[str]) -> Statistics:
        """Return the statistics of a method that information gain is measured from."""
        own = self.numbers.own[cell]
        corrections = self.record.datasets[cell.dataset].corrections.get(cell.method, [])
        # An image without fixations has no likelihood, and no weight in any mean.
        likelihoods = np.nan_to_num(own[LIKELIHOOD])[self.places(cell.dataset, images)]
        return {LIKELIHOOD: likelihoods} | dict.fromkeys(corrections, np.array(True))

    def map_files(self, dataset: str, method: str, images: list[str]) -> list[str]:
        """Return the files of a method's maps, or none if they did not come along."""
        known = self._given_maps.get(dataset, {}).get(method)
        if known and Path(known[0]).is_file():
            return [known[place] for place in self.places(dataset, images)]
        folder = self.out / "maps" / dataset / method
        return [f"{folder}/{image}.png" for image in images] if folder.is_dir() else []

    @cached_property
    def losses(self) -> Arrays:
        with stored.saying_if_damaged(self.folder, "ask for another copy"):
            return read_arrays(self.folder / "losses.npz")

    @cached_property
    def _given_maps(self) -> dict[str, dict[str, list[str]]]:
        with stored.saying_if_damaged(self.folder, "ask for another copy"):
            originals = read_originals(self.folder / "originals.json")
        datasets = self.record.datasets
        return {
            name: each.given_maps
            for name, each in originals.items()
            if name in datasets and each.belong_to(datasets[name])
        }

    def _check_lengths(self) -> None:
        """Raise ValueError if the files are not those of one run."""
        for cell, metrics in self.numbers.per_image.items():
            arrays = [*metrics.values(), self.map_digests[f"{cell.dataset}/{cell.method}"]]
            if {len(array) for array in arrays} != {len(self.record.datasets[cell.dataset].images)}:
                raise ValueError("not one value per image")
