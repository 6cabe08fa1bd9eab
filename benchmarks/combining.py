"""What 20 stored methods add to the time of scoring a new one, on 5,000 made-up images."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from salbench.datasets.images import write_map

IMAGES, STORED, REPEATS = 5000, 20, 3
SHAPE = HEIGHT, WIDTH = 300, 400


def write_files(folder):
    """Write the masks, and one set of maps. Every method is a link to that."""
    rng = np.random.default_rng(0)
    for name in ("masks", "maps"):
        (folder / name).mkdir()
    for image in range(IMAGES):
        field = cv2.resize(rng.random((4, 5)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
        write_map(folder / f"masks/{image}.png", np.uint8(field > 0.6) * 255)
        write_map(folder / f"maps/{image}.png", np.uint8(np.clip(2 * field - 0.7, 0, 1) * 255))
    for method in range(STORED):
        (folder / f"stored-{method}").symlink_to("maps")


def seconds(folder, *arguments):
    command = [sys.executable, "-m", "salbench", "evaluate", "--masks", "masks", *arguments]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_files(folder)
        stored = [f"stored-{method}" for method in range(STORED)]
        seconds(folder, *stored, "--out", "received", "--no-figures")
        for method in stored:
            (folder / method).unlink()
        routes = {"printed": [], "--out": ["--out", "out", "--no-figures"]}
        for route, flags in routes.items():
            times = {"alone": [], "combined": []}
            for _ in range(REPEATS):
                for name, methods in (("alone", ["maps"]), ("combined", ["received", "maps"])):
                    shutil.rmtree(folder / "out", ignore_errors=True)
                    times[name].append(seconds(folder, *methods, *flags))
            alone, combined = map(statistics.median, times.values())
            print(f"{route}: alone {alone:.1f} s, with {STORED} stored methods {combined:.1f} s")


if __name__ == "__main__":
    main()
