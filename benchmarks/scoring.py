"""Scoring speed and agreement for objects, side by side with PySODMetrics.

    python -m venv .venv-benchmarks
    .venv-benchmarks/bin/pip install -r benchmarks/requirements.txt
    .venv/bin/python benchmarks/scoring.py out/maps/ecssd/* \\
        --masks data/ecssd/ground_truth_mask --images data/ecssd/images

The methods' folders are used in turn where ten are needed.
The two sides take turns, and each keeps its best round. Rows in memory are CPU time on one thread;
whole processes are wall time, with the same cores. Only the peer gets glibc's raised malloc
thresholds, which make it faster.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import processes

from salbench import Evaluator
from salbench.cli.columns import aligned
from salbench.metrics import Mask, Scores, measure, stack
from salbench.threads import one_thread
from salbench.workers import all_cores

HERE = Path(__file__).resolve().parent
MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
PEER_ENVIRONMENT = os.environ | MALLOC | dict.fromkeys(THREADS, "1")
# Each with the number of images that it is timed on.
ON_REQUEST = {"hce": 20, "msiou": 20, "max_msiou": 1, "si_mae": 20, "si_max_f": 20, "context": 20}
ON_REQUEST |= {"camouflage_context": 8, "max_kappa": 40, "kappa": 40}


class Bench:
    def __init__(self, arguments, scratch):
        self.arguments, self.scratch = arguments, scratch
        self.masks = sorted(arguments.masks.glob("*.png"))
        self.peer = subprocess.Popen(
            [arguments.peers, HERE / "scoring_peers.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=PEER_ENVIRONMENT,
        )

    def map_file(self, mask, method):
        return self.arguments.maps[method % len(self.arguments.maps)] / mask.name

    def scenes(self, images, methods=1):
        """Each is a stack of maps, their mask, and the photo or None."""
        scenes = []
        for first, file in enumerate(self.masks[:images]):
            mask = grey(file)
            maps = [grey(self.map_file(file, first + k)) for k in range(methods)]
            fitted = np.array([cv2.resize(saliency, mask.shape[::-1]) for saliency in maps])
            scenes.append((fitted, mask, self.photo(file)))
        return scenes

    def photo(self, mask):
        if self.arguments.images:
            return cv2.imread(str(self.arguments.images / f"{mask.stem}.jpg"), cv2.IMREAD_COLOR_RGB)

    def race(self, work, target, scenes, names=None, ours=None):
        archive = self.scratch / "arrays.npz"
        arrays = {
            f"{key}{i}": array
            for i, scene in enumerate(scenes)
            for key, array in zip(("maps", "mask", "photo"), scene, strict=True)
            if array is not None
        }
        np.savez(archive, **arrays)

        def theirs():
            print(json.dumps([names, str(archive)]), file=self.peer.stdin, flush=True)
            return json.loads(self.peer.stdout.readline())

        def timed():
            start = time.process_time()
            scores = ours() if ours else in_memory(scenes, names)
            return time.process_time() - start, scores

        timed()  # loads the compiled code
        with one_thread():
            result = take_turns(theirs, timed, self.arguments.rounds)
        return row(work, sum(len(scene[0]) for scene in scenes), target, *result)

    def whole_process(self, work, target, folder):
        """From the files in `folder` to the scores, and for salbench to the finished tables."""
        cores, methods = self.arguments.cores, sorted(folder.glob("maps/*"))
        runs = []
        for turn in range(self.arguments.rounds):
            out = folder / f"out{turn}"
            options = ["--masks", folder / "masks", "--protocol", "pysod", "--cores", cores]
            runs.append(
                processes.salbench("evaluate", *methods, *options, "--out", out, "--no-figures")
            )
        theirs, difference = beside_the_peer(self.arguments.peers, cores, folder, out)
        work += f", {cores} cores, peak {max(run.peak_megabytes for run in runs):.0f} MB"
        count = len(list(folder.glob("maps/*/*")))
        return row(work, count, target, theirs, min(run.wall for run in runs), difference)


def beside_the_peer(peers, cores, folder, out):
    """Return the seconds of PySODMetrics on `folder`, and its largest difference from `out`."""
    script = [peers, HERE / "scoring_pysod_script.py", str(cores), folder / "masks"]
    start = time.perf_counter()
    printed = subprocess.check_output(
        [*script, *sorted(folder.glob("maps/*"))], env=PEER_ENVIRONMENT
    )
    seconds = time.perf_counter() - start
    with (out / "tables" / "summary.csv").open(encoding="utf-8-sig") as file:
        scores = {(r["method"], r["metric"]): float(r["value"]) for r in csv.DictReader(file)}
    difference = max(
        abs(value - scores[method, metric])
        for method, expected in json.loads(printed).items()
        for metric, value in expected.items()
    )
    return seconds, difference


def usual(bench):
    yield bench.race("MAE, F, E, S, weighted F", 4, bench.scenes(60))
    yield bench.race("  ten methods sharing masks", 10, bench.scenes(12, methods=10))


def batches(bench):
    """A network's outputs: float32, with more than 256 levels, at a common size for training."""
    rng, scenes = np.random.default_rng(0), []
    for (saliency,), mask, _ in bench.scenes(64):
        logits = cv2.resize(saliency, (352, 352)) / 16 - 8 + rng.normal(0, 0.05, (352, 352))
        mask = cv2.resize(mask, (352, 352), interpolation=cv2.INTER_NEAREST)
        scenes.append(((1 / (1 + np.exp(-logits[None]))).astype(np.float32), mask, None))
    maps = np.array([scene[0] for scene in scenes])
    masks = np.array([scene[1][None] > 128 for scene in scenes], np.float32)

    def ours():
        evaluator = Evaluator("pysod")
        for start in range(0, len(maps), 16):
            evaluator.add_batch(maps[start : start + 16], masks[start : start + 16])
        return evaluator.result().scores

    yield bench.race("add_batch, float32 at 352×352", 8, scenes, ours=ours)


def on_request(bench):
    for name, images in ON_REQUEST.items():
        if name != "camouflage_context" or bench.arguments.images:
            yield bench.race(name, 4, bench.scenes(images), [name])


def large(bench):
    """The same pairs, enlarged to 3840×2160."""
    folder, size = bench.scratch / "large", (3840, 2160)
    for number, ((saliency,), mask, _) in enumerate(bench.scenes(24)):
        planes = {"masks": (cv2.resize(mask, size) > 128) * np.uint8(255)}
        for k in range(2):
            planes[f"maps/method{k}"] = cv2.resize(np.roll(saliency, k, axis=1), size)
        for place, plane in planes.items():
            write(folder / place / f"{number:04}.png", cv2.imencode(".png", plane)[1].tobytes())
    yield bench.whole_process("4K, two methods, to the tables", 4, folder)


PARTS = {part.__name__: part for part in (usual, batches, on_request, large)}


def in_memory(scenes, names):
    measured = []
    for maps, levels, photo in scenes:
        mask = Mask(levels, full_scale=255, photo=photo)
        measured += [measure(saliency, mask, "pysod", names) for saliency in maps]
    return Scores("pysod", stack(measured), names).summary()


def take_turns(theirs, ours, rounds):
    """The best seconds of each side, and the largest difference between their scores."""
    their_runs, our_runs = zip(*[(theirs(), ours()) for _ in range(rounds)], strict=True)
    expected, scores = their_runs[0][1], our_runs[0][1]
    difference = max(abs(expected[name] - scores[name]) for name in expected)
    return min(run[0] for run in their_runs), min(run[0] for run in our_runs), difference


def grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def row(work, count, target, theirs, ours, difference):
    verdict = f"{target}× {'met' if theirs / ours >= target else 'MISSED'}"
    times = [f"{seconds / count * 1000:.2f}" for seconds in (theirs, ours)]
    agreement = f"{difference:.0e} {'met' if difference <= 1e-6 else 'MISSED'}"
    return [work, str(count), *times, f"{theirs / ours:.1f}×", verdict, agreement]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("maps", type=Path, nargs="+", help="folders of PNGs, named as the masks")
    parser.add_argument("--masks", type=Path, required=True)
    parser.add_argument("--images", type=Path, help="the photos, for camouflage_context")
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-benchmarks/bin/python")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cores", type=int, default=all_cores())
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if not arguments.peers.is_file():
        parser.error(f"{arguments.peers} does not exist; --help shows how to make it")

    rows = [["work", "maps", "peer ms/map", "ours ms/map", "ratio", "target", "agreement to 1e-6"]]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        with bench.peer:
            rows += [found for part in arguments.only for found in PARTS[part](bench)]
    print(aligned(rows, left=1))


if __name__ == "__main__":
    main()
