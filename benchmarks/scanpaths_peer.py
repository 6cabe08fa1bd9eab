"""The peers' half of scanpaths.py, run in their own environment.

Takes a task's name and a JSON file of scanpaths, and prints the CPU seconds and the values. The
model whose next fixations are scored is here too, so that both halves get the same one.
"""

import contextlib
import json
import math
import sys
import time
import warnings
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

SHAPE = (600, 800)  # of OSIE's images
FACTORS = (0.2, 0.5, 0.8, 1.0, 1.2, 1.5, 1.8)


class NearTheLast:
    """A made-up model with a peak at the last fixation. It times itself.

    It avoids NumPy's sums and logarithms, so that the same pixels tie under any version of NumPy.
    """

    def __init__(self):
        self.seconds = 0.0

    def __call__(self, history, log):
        start = time.process_time()
        down, across = (
            1 / (1 + ((np.arange(side) - last) / (100 + 10 * len(history))) ** 2)
            for side, last in zip(SHAPE, history[-1][::-1], strict=True)
        )
        down, across = down / math.fsum(down), across / math.fsum(across)
        if log:
            values = np.add.outer([*map(math.log, down)], [*map(math.log, across)])
        else:
            values = np.outer(down, across)
        self.seconds += time.process_time() - start
        return values


def multimatch(images, _):
    from multimatch_gaze import docomparison

    def run():
        names = "start_x,start_y,duration"
        recorded = [[np.rec.fromarrays(path.T, names=names) for path in paths] for paths in images]
        pairs = (pair for paths in recorded for pair in combinations(paths, 2))
        return [docomparison(*pair, screensize=SHAPE[::-1]) for pair in pairs]

    return run


def clusters(images, _):
    from sklearn.cluster import MeanShift, estimate_bandwidth

    def labels_of(paths):
        points = np.concatenate(paths)[:, :2]
        owners = np.repeat(np.arange(len(paths)), [len(path) for path in paths])

        def merit(found):
            steps = pairwise(zip(owners, found.labels_, strict=True))
            changes = [1 if a != b else -1 for (one, a), (other, b) in steps if one == other]
            return sum(changes) / len(found.cluster_centers_)

        bandwidth = estimate_bandwidth(points)
        fits = (MeanShift(bandwidth=factor * bandwidth).fit(points) for factor in FACTORS)
        return max(fits, key=merit).labels_

    return lambda: np.concatenate([labels_of(paths) for paths in images])


def next_fixations(images, model, log=False):
    """Each of pysaliency's measures gets the form that it needs at no cost, if it can be had."""
    import pysaliency

    class Likelihoods(pysaliency.ScanpathModel):
        def conditional_log_density(self, stimulus, x_hist, y_hist, t_hist, **_):
            return model(np.column_stack([x_hist, y_hist]), log=True)

    class Ranks(pysaliency.ScanpathSaliencyMapModel):
        def conditional_saliency_map(self, stimulus, x_hist, y_hist, t_hist, **_):
            return model(np.column_stack([x_hist, y_hist]), log=log)

    class Densities(Ranks):
        def conditional_saliency_map(self, *arguments, **keywords):
            values = super().conditional_saliency_map(*arguments, **keywords)
            return np.exp(values) if log else values

    paths = [path for paths in images for path in paths]
    numbers = [number for number, paths in enumerate(images) for _ in paths]
    xs, ys, durations = zip(*(path.T for path in paths), strict=True)
    trains = pysaliency.FixationTrains.from_fixation_trains(
        xs, ys, [each.cumsum() for each in durations], numbers, [0] * len(paths)
    )
    data = pysaliency.Stimuli([np.zeros(SHAPE, np.uint8)] * len(images)), trains[trains.lengths > 0]

    def run():
        bits = Likelihoods().log_likelihoods(*data) / np.log(2) + np.log2(np.prod(SHAPE))
        gains = Likelihoods().information_gains(*data)
        return [bits, gains, Ranks().AUCs(*data), Densities().NSSs(*data)]

    pysaliency.numba_utils.auc_for_one_positive(0.0, np.zeros(2))  # compiles it
    return run


def timed(run, model, rounds):
    """Return the best round's CPU seconds, without the model's own, and the values."""
    seconds = []
    for _ in range(rounds):
        start = time.process_time() - model.seconds
        values = run()
        seconds.append(time.process_time() - model.seconds - start)
    return min(seconds), np.array(values, float)


TASKS = {
    "multimatch": multimatch,
    "clusters": clusters,
    "densities": next_fixations,
    "log-densities": lambda *data: next_fixations(*data, log=True),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    given = [
        [np.array(path) for path in each] for each in json.loads(Path(sys.argv[2]).read_text())
    ]
    near = NearTheLast()
    with contextlib.redirect_stdout(sys.stderr):
        cpu, found = timed(TASKS[sys.argv[1]](given, near), near, rounds=2)
    print(json.dumps([cpu, found.tolist()]))
