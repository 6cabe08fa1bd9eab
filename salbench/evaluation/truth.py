"""A data set's ground truth as the metrics take it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from salbench.datasets.dataset import Dataset
from salbench.errors import InputError
from salbench.metrics import Density, FixationPool, Fixations, Mask


def open_truth(dataset: Dataset) -> Callable[[str], Mask | Fixations | Density]:
    """Return a picklable function from an image's name to its ground truth."""
    if dataset.truth_format == "densities":
        return partial(_density, dataset)
    return partial(_mask, dataset) if dataset.kind == "objects" else _FixationSet(dataset)


def _mask(dataset: Dataset, name: str) -> Mask:
    grey, void = dataset.read_mask_and_void(name)
    if void is not None and void.all():
        raise InputError(f"{dataset.truth_files[name]} is all void; pass --skip-empty")
    photo = partial(dataset.read_photo, name) if name in dataset.images else None
    return Mask(grey, void, full_scale=255, photo=photo)


def _density(dataset: Dataset, name: str) -> Density:
    return Density(dataset.read_density(name))


class _FixationSet:
    """Gives one image's fixations with all the others', which shuffled AUC draws on."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._images = dataset.read_gaze()
        self._indices = {name: index for index, name in enumerate(self._images)}
        images = self._images.values()
        if not any(len(gaze.points) for gaze in images):
            raise InputError(f"{dataset.label} has no fixations inside the images")
        weights = [np.empty(0) if gaze.weights is None else gaze.weights for gaze in images]
        self._pool = FixationPool(
            [gaze.points for gaze in images],
            [gaze.frame for gaze in images],
            weights if dataset.options.weight else None,
        )

    def __call__(self, name: str) -> Fixations:
        dataset, gaze = self._dataset, self._images[name]
        density = _density(dataset, name) if dataset.density_files else None
        if density and density.shape != gaze.shape:
            raise InputError(
                f"{dataset.density_files[name]} is {density.shape[1]}×{density.shape[0]}, "
                f"but its image is {gaze.frame[1]}×{gaze.frame[0]}"
            )
        return Fixations(
            gaze.points,
            gaze.frame,
            self._pool.others(self._indices[name]),
            dataset.options.sigma_pixels,
            density=density,
            observers=gaze.observers,
            weights=gaze.weights,
            dataset_sigma=dataset.sigma,
        )
