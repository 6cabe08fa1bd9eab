"""Speed and agreement of judging fixation models, side by side with pysaliency.

    python -m venv .venv-benchmarks
    .venv-benchmarks/bin/pip install -r benchmarks/requirements.txt
    .venv/bin/python benchmarks/fixations.py --data-dir data [metrics] [ends] [fit] [toronto]

Times are CPU seconds on one thread. Only the peer gets glibc's raised malloc thresholds. Its fits
are slow, so by default they get few images.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from salbench import evaluate
from salbench.algorithms.method import built_in
from salbench.cli.columns import aligned
from salbench.datasets.opening import open_standard
from salbench.evaluation.densities.fitting import learn
from salbench.evaluation.densities.human import HumanModel
from salbench.evaluation.truth import open_truth
from salbench.metrics import (
    PROTOCOLS,
    Density,
    FixationPool,
    Fixations,
    ModelDensity,
    Scores,
    log_likelihood,
    measure,
    stack,
)
from salbench.threads import one_thread

HERE = Path(__file__).resolve().parent
PEER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PEER_ENVIRONMENT |= {f"MALLOC_{name}_THRESHOLD_": str(2**30) for name in ("MMAP", "TRIM")}
SIX = ("auc_judd", "sauc", "nss", "cc", "sim", "kl")


class Images:
    """The first images of a data set, with fixations in whole pixels."""

    def __init__(self, options, name, count, shrink=1):
        self.dataset = open_standard(name, options.data_dir)
        self.options, self.names = options, self.dataset.names[:count]
        self.originals = list(map(open_truth(self.dataset), self.names))
        self.shape = tuple(-(-side // shrink) for side in self.originals[0].shape)
        self.points = [each.points.astype(int) // shrink for each in self.originals]

    def truths(self, densities=None):
        """New objects, which have computed nothing yet."""
        pool = FixationPool(self.points, [self.shape] * len(self.points))
        for i, original in enumerate(self.originals):
            extras = {
                "observers": original.observers,
                "density": densities and Density(densities[i]),
            }
            yield Fixations(self.points[i], self.shape, pool.others(i), original.sigma, **extras)

    def maps(self):
        maps = (float_map(self.options.data_dir, self.options.method, name) for name in self.names)
        return [cv2.resize(each, self.shape[::-1], interpolation=cv2.INTER_AREA) for each in maps]

    def peer(self, task, **arrays):
        rows = [
            (*xy, 0 if truth.observers is None else int(truth.observers[j]), i)
            for i, truth in enumerate(self.originals)
            for j, xy in enumerate(self.points[i])
        ]
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "arrays.npz")
            np.savez(archive, fixations=rows, shape=self.shape, **arrays)
            command = [self.options.peers, HERE / "fixations_peer.py", task, archive]
            done = subprocess.run(
                command, env=os.environ | PEER_ENVIRONMENT, capture_output=True, text=True
            )
        if done.returncode:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout)


@cache
def float_map(data_dir, method, name):
    return built_in(method, {})(open_standard("toronto", data_dir).read_photo(name)).astype(float)


def timed(work, rounds=2):
    """The best round: the first also loads the compiled code."""
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def row(work, images, target, theirs, ours, *, fitted=False):
    ratio = theirs[0] / ours[0]
    differences = [ours[1][name] - value for name, value in theirs[1].items()]
    if fitted:
        agreement = f"{min(differences):+.3f} bit {verdict(min(differences) >= -0.01)}"
    else:
        agreement = f"{np.abs(differences).max():.0e} {verdict(np.abs(differences).max() <= 1e-4)}"
    goal = f"{target}× {verdict(ratio >= target)}" if target else "none"
    return [
        work,
        str(images),
        f"{theirs[0]:.2f}",
        f"{ours[0]:.3f}",
        f"{ratio:.1f}×",
        goal,
        agreement,
    ]


def verdict(is_met):
    return "met" if is_met else "MISSED"


def metrics(options):
    images = Images(options, "toronto", options.images)
    floats, densities = images.maps(), [each.density.values for each in images.truths()]
    cases = [
        ("six metrics, float maps", floats, "six metrics", 8),
        ("  the peer's jitter off", floats, "six metrics without jitter", None),
        ("six metrics, 8-bit maps", [np.uint8(each * 255) for each in floats], "six metrics", 8),
    ]
    for work, maps, task, target in cases:

        def ours(maps=maps):
            pairs = zip(maps, images.truths(densities), strict=True)
            measured = [measure(*pair, "pysaliency", SIX) for pair in pairs]
            return Scores("pysaliency", stack(measured)).summary()

        theirs = images.peer(task, maps=maps, densities=densities, rounds=3)
        yield row(work, len(maps), target, theirs, timed(ours, 3))


def ends(options):
    images, shown = Images(options, "osie", options.end_images), 3
    protocol, names = PROTOCOLS["pysaliency"], ("log_likelihood", "auc", "nss")

    def learn_ends():
        truths = list(images.truths())
        human = HumanModel.fit(truths, fit_sigma=True)
        return truths, truths[0].others.pool.center_bias.smoothing, human

    def summary(truths, human, names):
        center = [measure(ModelDensity(each.center_bias), each, protocol, names) for each in truths]
        found = {
            "center": center,
            "human": [human.measure(each, protocol, names) for each in truths],
        }
        return {end: Scores(protocol, stack(measured)).summary() for end, measured in found.items()}

    seconds, (truths, center, human) = timed(learn_ends)
    bits = {end: each["log_likelihood"] for end, each in summary(truths, human, names[:1]).items()}
    theirs = images.peer("learn ends")
    yield row(
        "centre bias and human: fitting", len(truths), 10, theirs, (seconds, bits), fitted=True
    )

    def score_ends():
        found = summary(list(images.truths())[:shown], human, names)
        return {f"{end} {name}": found[end][name] for end in found for name in names}

    smoothing = [*center[:2], human.smoothing.bandwidth * truths[0].sigma, human.smoothing.share]
    theirs = images.peer("score ends", smoothing=smoothing, shown=shown)
    yield row("  scoring: likelihood, AUC, NSS", shown, 10, theirs, timed(score_ends))


def fit(options):
    training = options.fit_images
    images = Images(options, "toronto", training + 24, options.shrink)
    maps, truths = images.maps(), list(images.truths())
    seconds, conversion = timed(lambda: learn(maps[:training], truths[:training]))
    held_out = zip(maps[training:], truths[training:], strict=True)
    bits = [
        log_likelihood(conversion.density(each, images.shape), truth) for each, truth in held_out
    ]
    theirs = images.peer("fit", maps=maps, training=training)
    ours = seconds, {"held out": np.mean(bits)}
    yield row("fitting one method's maps", training, 10, theirs, ours, fitted=True)


def toronto(options):
    images = Images(options, "toronto", None)
    with tempfile.TemporaryDirectory() as folder:
        for name, saliency in zip(images.names, images.maps(), strict=True):
            np.save(Path(folder, f"{name}.npy"), saliency)
        truth = {"dataset": "toronto", "data_dir": options.data_dir}
        seconds, found = timed(lambda: evaluate(folder, fit=True, cores=1, **truth), 1)
    goal = f"60 s {verdict(seconds <= 60)}"
    yield [
        "  five folds, then ten metrics",
        str(len(found.names)),
        "",
        f"{seconds:.1f}",
        "",
        goal,
        "",
    ]


def main():
    parts = {part.__name__: part for part in (metrics, ends, fit, toronto)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-benchmarks/bin/python")
    parser.add_argument("--method", default="is", help="the built-in method that makes the maps")
    parser.add_argument("--images", type=int, default=40, help="for the six metrics")
    parser.add_argument("--end-images", type=int, default=10, help="of OSIE, for the two ends")
    parser.add_argument("--fit-images", type=int, default=32, help="24 more are held out")
    parser.add_argument("--shrink", type=int, default=4, help="fit on images so many times smaller")
    options = parser.parse_args()
    if not options.peers.is_file():
        parser.error(f"{options.peers} does not exist; --help shows how to make it")
    rows = [["work", "images", "peer s", "our s", "ratio", "target", "ours minus the peer's"]]
    with one_thread():
        rows += [line for part in options.parts for line in parts[part](options)]
    print(aligned(rows))


if __name__ == "__main__":
    main()
