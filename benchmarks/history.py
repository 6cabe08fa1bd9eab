"""How often `history` raises a false alarm, how often it finds a loss, and how long it takes.

The scores are synthetic. Every run adds its own noise to each image's four headline scores.
"""

import argparse
import time

import numpy as np

import salbench
from salbench.regression.baseline import Baseline, DatasetScores, MethodScores
from salbench.regression.comparison import HEADLINE_METRICS

METRICS = HEADLINE_METRICS["objects"]
SCATTER = 0.02  # of one image's score from run to run
# Each has a mean of 0 and a deviation of 1.
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3),
    "skewed": lambda rng, shape: rng.exponential(size=shape) - 1,
}


def as_run(scores):
    """Return a run of one method, given its scores by metric and image."""
    images = [str(number) for number in range(scores.shape[1])]
    by_metric = dict(zip(METRICS, scores.tolist(), strict=True))
    method = MethodScores(base="net", scores={"pysod": by_metric}, maps=[0] * len(images))
    dataset = DatasetScores(
        kind="objects",
        images=images,
        images_digest="",
        truth_digest="",
        protocols=["pysod"],
        units="images",
        methods={"net": method},
    )
    return Baseline(datasets={"set": dataset})


def simulate(rng, added_mae, images, noise="normal", *, accumulates=False):
    """Return a run for each value of `added_mae`. Noise that `accumulates` is a random walk."""
    scores = SCATTER * NOISES[noise](rng, (len(added_mae), len(METRICS), images))
    if accumulates:
        scores = scores.cumsum(axis=0)
    scores[:, METRICS.index("mae")] += np.array(added_mae)[:, None]
    return [as_run(0.5 + each) for each in scores]


def compare_fails(runs):
    """Return whether `compare` finds a regression between any run and the next."""
    return any(salbench.compare(runs[i], runs[i + 1]).regressed for i in range(len(runs) - 1))


def false_alarms(trials):
    print("| Noise | 10 runs, 20 images | 10 runs, 100 images | 30 runs, 20 images |")
    for noise, accumulates in [*((name, False) for name in NOISES), ("skewed", True)]:
        cells = []
        for count, images in ((10, 20), (10, 100), (30, 20)):
            rng, alarms = np.random.default_rng(0), []
            for _ in range(trials):
                runs = simulate(rng, np.zeros(count), images, noise, accumulates=accumulates)
                found = salbench.history(runs, tolerances=dict.fromkeys(METRICS, 0))
                alarms.append((bool(found.losses), compare_fails(runs)))
            cells.append("{:.1%} ({:.0%})".format(*np.mean(alarms, axis=0)))
        print(
            f"| {noise}{', adding up' if accumulates else ''} | {' | '.join(cells)} |", flush=True
        )


def power(trials):
    print("| MAE over 10 runs | Images | Found | At the sixth run | `compare`, step by step |")
    changes = {
        "a step of 0.01": 0.01 * (np.arange(10) >= 5),
        "a drift of 0.001": np.arange(10) / 1000,
    }
    for name, added_mae in changes.items():
        for images in (100, 300):
            rng, outcomes = np.random.default_rng(0), []
            for _ in range(trials):
                runs = simulate(rng, added_mae, images)
                found = salbench.history(runs)
                worse = [loss.run for loss in found.losses if loss.metric == "mae"]
                outcomes.append((bool(worse), worse[:1] == [found.runs[5]], compare_fails(runs)))
            cells = " | ".join(f"{share:.0%}" for share in np.mean(outcomes, axis=0))
            print(f"| {name} | {images} | {cells} |", flush=True)


def speed(_):
    runs = simulate(np.random.default_rng(0), np.zeros(50), 1000)
    started = time.process_time()
    salbench.history(runs)
    print(f"50 runs on 1000 images: {time.process_time() - started:.1f} s of CPU time")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (false_alarms, power, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=measures)
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else measures:
        measures[name](arguments.trials)
