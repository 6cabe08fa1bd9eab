"""The demo's data: coloured shapes on scikit-image's photographs, with simulated fixations."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

from salbench.datasets.sources import Source

HEIGHT, WIDTH = 240, 320
FIXATIONS_ON_OBJECT, FIXATIONS_ELSEWHERE = 50, 20
# Only photographs that ship in scikit-image's wheel: it would download the others.
BACKGROUNDS = (data.grass, data.gravel, data.brick, data.rocket, data.chelsea, data.coffee)


def generate(source: Source, folder: Path) -> None:
    """Write a synthetic data set into `folder`. It is the same every time."""
    rng = np.random.default_rng(list(source.folder.encode()))
    photos = [np.asarray(Image.fromarray(load()).convert("RGB")) for load in BACKGROUNDS]
    for subfolder in (source.images, source.truth):
        (folder / subfolder).mkdir(parents=True)
    for index in range(source.size):
        name = f"{index + 1:02}"
        mask = _blob(rng)
        colour = cv2.cvtColor(
            np.array([[[rng.integers(180), 220, 255]]], np.uint8), cv2.COLOR_HSV2RGB
        )
        texture = _crop(photos[rng.integers(len(photos))], rng)
        background = _crop(photos[index % len(photos)], rng)
        scene = np.where(mask[..., None], 0.65 * colour + 0.35 * texture, background)
        Image.fromarray(scene.astype(np.uint8)).save(
            folder / source.images / f"{name}.jpg", quality=92
        )
        if source.kind == "objects":
            Image.fromarray(mask).save(folder / source.truth / f"{name}.png")
        else:
            Image.fromarray(_fixations(mask, rng)).save(
                folder / source.truth / f"{name}_fixPts.png"
            )


def _crop(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top, left = rng.integers(np.subtract(photo.shape[:2], (HEIGHT, WIDTH)))
    return photo[top : top + HEIGHT, left : left + WIDTH]


def _blob(rng: np.random.Generator) -> np.ndarray:
    """Return the mask of a random round shape with a few lobes."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    y, x = y - rng.uniform(0.25, 0.75) * HEIGHT, x - rng.uniform(0.2, 0.8) * WIDTH
    lobes = np.cos(rng.integers(2, 6) * np.arctan2(y, x) + rng.uniform(0, 2 * np.pi))
    return np.hypot(y, x) < rng.uniform(22, 42) * (1 + 0.2 * lobes)


def _fixations(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a binary map of fixations, most of them on the object and the rest near the centre."""
    on_object = rng.choice(np.argwhere(mask), FIXATIONS_ON_OBJECT)
    elsewhere = rng.normal(0.5, 0.2, (FIXATIONS_ELSEWHERE, 2)) * mask.shape
    points = np.clip([*on_object, *elsewhere], 0, np.subtract(mask.shape, 1)).astype(int)
    fixated = np.zeros_like(mask)
    fixated[points[:, 0], points[:, 1]] = True
    return fixated
