"""A small study with scanpaths: photographs, maps, observers and a model's table."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 48, 64
IMAGES = [f"{number:02}" for number in range(6)]
TRUTH = {"fixations": "gaze.csv", "images": "photos"}
FLAGS = ["--fixations", "gaze.csv", "--images", "photos"]


def make_study(seed=0):
    """Write the files into the working directory. Return the observers' and the model's paths."""
    rng = np.random.default_rng(seed)
    observed, predicted = {}, {}
    for folder in ("photos", "maps"):
        Path(folder).mkdir(exist_ok=True)
    for image in IMAGES:
        spots = rng.uniform(8, [WIDTH - 8, HEIGHT - 8], (6, 2))
        observed[image] = [_visit(spots, 1.5, rng) for _ in range(4)]
        predicted[image] = [_visit(spots, 3, rng) for _ in range(3)]
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        heat = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 40) for a, b in spots)
        grey = Image.fromarray((255 * heat / heat.max()).astype(np.uint8))
        grey.save(f"maps/{image}.png")
        grey.convert("RGB").save(f"photos/{image}.png")
    write_table("gaze.csv", observed)
    write_table("model.csv", predicted)
    return observed, predicted


def rows_of(paths):
    return [
        [image, observer, order, *fixation]
        for image, scanpaths in paths.items()
        for observer, scanpath in enumerate(scanpaths, 1)
        for order, fixation in enumerate(scanpath.tolist(), 1)
    ]


def write_table(file, paths, titles="image,observer,order,x,y,duration", rows=None):
    titles = titles.split(",")
    with Path(file).open("w", newline="") as text:
        csv.writer(text).writerows(
            [titles, *(row[: len(titles)] for row in rows or rows_of(paths))]
        )


def _visit(spots, scatter, rng):
    """Return x, y and milliseconds of fixations near the first few spots."""
    points = rng.normal(spots[: rng.integers(4, 7)], scatter).clip(0, [WIDTH - 1, HEIGHT - 1])
    return np.column_stack([points.round(3), rng.integers(100, 400, len(points))])
