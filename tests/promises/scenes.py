"""Generated data sets and maps of every kind, both as arrays and as files."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from salbench.metrics import Density, FixationPool, Fixations

SHAPE = HEIGHT, WIDTH = 24, 32
NAMES = ["a/1", "a/2", "a/3", "b/1", "b/2"]

MASK_KINDS = [
    *("binary", "one bit", "graded", "dim among bright", "all dim", "labels", "fractions"),
    *("void", "empty", "skipped empty", "inverted"),
]
GAZE_KINDS = ["table", "table with a gap", "point maps", "densities", "table and densities"]
# Each kind of map, with the options that say how to read it.
PLAIN_MAPS = {"8 bits": {}, "16 bits": {}, "float": {}, "small": {}, "some constant": {}}
OBJECT_MAPS = PLAIN_MAPS | {
    "boolean": {},
    "logits": {"activation": "sigmoid"},
    "logarithms": {"activation": "exp"},
}
GAZE_MAPS = PLAIN_MAPS | {
    "logits": {"activation": "sigmoid"},
    "log-density": {},
    "small log-density": {},
    "logarithms": {"activation": "exp"},
    "density": {"returns": "density"},
    "log-density with zeros": {"returns": "log-density"},
    "log-density as a map": {"returns": "map"},
}


@dataclass
class Scene:
    """A data set in a folder, and the same ground truth as `Evaluator` takes it."""

    folder: Path
    kind: str
    truths: list = field(default_factory=list)
    paths: dict = field(default_factory=dict)  # such as `masks`
    options: dict = field(default_factory=dict)  # that `Evaluator` takes too

    @property
    def kind_of_data(self):
        return "objects" if self.kind in MASK_KINDS else "fixations"

    @property
    def map_kinds(self):
        return OBJECT_MAPS if self.kind in MASK_KINDS else GAZE_MAPS


def save(path, array):
    """Write an array as a PNG if that can hold it, and else as .npy."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if array.dtype.kind in "bu":
        Image.fromarray(array).save(path.with_suffix(".png"))
    else:
        np.save(path.with_suffix(".npy"), array)


def make_scene(folder, kind, rng):
    scene = Scene(folder, kind, paths={"images": folder / "photos"})
    for index, name in enumerate(NAMES):
        photo = rng.integers(0, 256, (*SHAPE, 3), np.uint8)
        photo[0, 0] = index  # by which a method can tell the image
        save(folder / "photos" / name, photo)
    (_add_masks if kind in MASK_KINDS else _add_gaze)(scene, rng)
    return scene


def make_maps(folder, kind, rng):
    """Write a map of each image, and return the arrays."""
    maps = [_map(kind, index, rng) for index in range(len(NAMES))]
    for name, values in zip(NAMES, maps, strict=True):
        save(folder / name, values)
    return maps


def _blob(rng):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.exp(-((y - rng.uniform(8, 16)) ** 2 + (x - rng.uniform(10, 22)) ** 2) / 40)


def _map(kind, index, rng):
    chances = 0.02 + 0.8 * _blob(rng) + 0.1 * rng.random(SHAPE)
    if kind.startswith("small"):
        chances = chances[::2, ::2]
    density = chances / chances.sum()
    if kind == "some constant" and index % 2:
        return np.full(SHAPE, 7, np.uint8)
    if kind in ("8 bits", "some constant"):
        return np.uint8(chances * 255)
    if kind == "16 bits":
        return np.uint16(chances * 65535)
    if kind == "boolean":
        return chances > 0.4
    if kind == "logits":
        return np.float32(np.log(chances / (1 - chances)))
    if kind == "logarithms":
        return np.log(chances) - 3
    if kind == "density":
        return density
    if kind == "log-density with zeros":
        return np.where(chances > 0.05, np.log(density), -np.inf)
    return np.log(density) if "log-density" in kind else np.float32(chances)


def _mask(kind, index, rng):
    blob = _blob(rng)
    inside, core = blob > 0.4, blob > 0.7
    if kind == "one bit":
        return inside
    if kind == "graded":
        return np.uint8(blob * 255)
    if kind == "dim among bright" and index < 2:  # before any bright one
        return np.uint8(inside * 43 + core * 63 * index)
    if kind == "all dim":
        return np.uint8(inside * 64)
    if kind == "labels":
        return np.uint8(inside * 1 + core * 1)
    if kind == "fractions":
        return np.float32(blob * (0.4 if index == 1 else 1))
    if kind == "void":
        return np.uint8(np.where(inside & ~core & (index > 0), 255, core))
    if "empty" in kind and index in (1, 4):
        return np.zeros(SHAPE, np.uint8)
    return np.uint8((~inside if kind == "inverted" else inside) * 255)


def _add_masks(scene, rng):
    scene.truths = [_mask(scene.kind, index, rng) for index in range(len(NAMES))]
    for name, mask in zip(NAMES, scene.truths, strict=True):
        save(scene.folder / "masks" / name, mask)
    scene.paths["masks"] = scene.folder / "masks"
    scene.options = {"void": {"void": 255}, "skipped empty": {"skip_empty": True}}.get(
        scene.kind, {}
    )


def _add_gaze(scene, rng):
    folder, kind = scene.folder, scene.kind
    points, densities = [], [None] * len(NAMES)
    for index in range(len(NAMES)):
        count = 0 if kind == "table with a gap" and index == 2 else 12
        chances = _blob(rng).ravel()
        pixels = np.sort(rng.choice(len(chances), count, replace=False, p=chances / chances.sum()))
        points.append(np.column_stack([pixels % WIDTH, pixels // WIDTH]))
    if "densities" in kind:
        densities = [np.uint8(_blob(rng) * 255) for _ in NAMES]
        for name, density in zip(NAMES, densities, strict=True):
            save(folder / "densities" / name, density)
        scene.paths["densities"] = folder / "densities"
        densities = [Density(density) for density in densities]
    if kind == "densities":
        scene.truths = densities
        return

    rows = ["image,x,y,observer"]
    for name, xy in zip(NAMES, points, strict=True):
        rows += [f"{name},{x},{y},{x % 3}" for x, y in xy] or [f"{name},,,"]
        fixated = np.zeros(SHAPE, np.uint8)
        fixated[xy[:, 1], xy[:, 0]] = 255
        save(folder / "points" / name, fixated)
    (folder / "gaze.csv").write_text("\n".join(rows))
    scene.paths["fixations"] = folder / ("points" if kind == "point maps" else "gaze.csv")
    pool = FixationPool(points, [SHAPE] * len(NAMES))
    scene.truths = [
        Fixations(xy, SHAPE, pool.others(index), density=densities[index])
        for index, xy in enumerate(points)
    ]
