"""A user's project in a folder: a small data set, a method of their own and a config."""

import contextlib
import csv
import subprocess
import sys

import numpy as np
import yaml
from PIL import Image

from salbench.pipeline.config import resolve
from salbench.pipeline.given_maps import run_here
from salbench.pipeline.run import Run

METHOD = """
import pathlib

import helper


def redness(image, gain=1.0):
    with open("calls.log", "a") as log:
        log.write(".")
    weight = float(pathlib.Path("weight.txt").read_text())
    return helper.channel(image) ** (gain * weight)
"""
# How often a new method is called to test it for hidden state, and to check its cached maps.
STATE_CALLS, CHECK_CALLS = 8, 3
HELPER = "def channel(image):\n    return image[..., 0] / 255\n"


class Project:
    def __init__(self, folder, images=6):
        self.folder, self.out = folder, folder / "out put"
        rng = np.random.default_rng(0)
        for name in ("photos", "masks"):
            (folder / name).mkdir(parents=True)
        for index in range(images):
            mask = np.zeros((48, 64), bool)
            top, left = rng.integers(5, 25, 2)
            mask[top : top + 16, left : left + 24] = True
            photo = rng.integers(0, 120, (48, 64, 3)) + mask[..., None] * [100, 0, 0]
            Image.fromarray(photo.astype(np.uint8)).save(folder / "photos" / f"图 {index}.png")
            Image.fromarray(mask).save(folder / "masks" / f"图 {index}.png")
        self.write("mine.py", METHOD)
        self.write("helper.py", HELPER)
        self.write("weight.txt", "1")
        self.settings = {
            "out": self.out.name,
            "own_datasets": {"shapes": {"images": "photos", "masks": "masks"}},
            "methods": ["sr"],
            "timing_images": 0,
            "report": {"formats": []},
        }

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def start(self, *arguments, **popen):
        self.write("config.yaml", yaml.safe_dump(self.settings))
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "salbench", "run", "--config", "config.yaml", *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )

    def run(self, *arguments, code=0, **popen):
        """Through the command, Snakemake and a process per job."""
        process = self.start(*arguments, **popen)
        stdout, stderr = process.communicate(timeout=300)
        assert process.returncode == code, stderr
        assert "Traceback" not in stderr
        return stdout + stderr

    def pending(self, **settings):
        """Return the jobs that a run would start."""
        with contextlib.chdir(self.folder):
            return list(Run(resolve(self.settings, settings)).find_pending().values())

    def compute(self, **settings):
        """Do a run with the driver of `evaluate --out`, which is quicker than Snakemake.

        Return the jobs that it did, without the report.
        """
        with contextlib.chdir(self.folder), Run(resolve(self.settings, settings)) as run:
            run_here(run, cores=1)
        return [job for job in run.pending.values() if job.stage != "report"]

    def calls(self):
        """How often the user's method has been called since this was last asked."""
        log = self.folder / "calls.log"
        count = len(log.read_text()) if log.exists() else 0
        log.unlink(missing_ok=True)
        return count

    def summary(self):
        with (self.out / "tables" / "summary.csv").open(encoding="utf-8-sig") as file:
            return {(row["method"], row["metric"]): row["value"] for row in csv.DictReader(file)}
