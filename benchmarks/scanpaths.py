"""Speed and agreement of scoring scanpaths, beside multimatch-gaze, scikit-learn and pysaliency.

    python -m venv .venv-benchmarks
    .venv-benchmarks/bin/pip install -r benchmarks/requirements.txt
    .venv/bin/python benchmarks/scanpaths.py --data-dir data [peers] [table]

The scanpaths are OSIE's. Beside the peers, times are CPU seconds on one thread, and only the peers
get glibc's raised malloc thresholds.
"""

import argparse
import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from fixations import HERE, PEER_ENVIRONMENT, verdict
from processes import salbench
from scanpaths_peer import SHAPE, NearTheLast, timed
from scipy.io import loadmat

from salbench.cli.columns import aligned
from salbench.metrics.scanpaths.catalogue import SIMILARITIES
from salbench.metrics.scanpaths.clusters import cluster_centers, nearest
from salbench.metrics.scanpaths.next_fixation import score_fixations
from salbench.metrics.scanpaths.protocols import SCANPATH_PROTOCOLS
from salbench.metrics.scanpaths.similarities import Similarities
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.threads import one_thread

PROTOCOL = SCANPATH_PROTOCOLS[0]
MULTIMATCH = [metric for metric in SIMILARITIES if metric.startswith("multimatch")]
SAMPLES = 10


def read_osie(data_dir):
    """Return each image's scanpaths, as rows of x and y from 0, and milliseconds."""
    images = loadmat(data_dir / "osie/data/eye/fixations.mat", simplify_cells=True)["fixations"]

    def path_of(observer):
        path = np.column_stack([observer[key] for key in ("fix_x", "fix_y", "fix_duration")])
        return (path - [1, 1, 0]).clip(0, [SHAPE[1] - 1, SHAPE[0] - 1, np.inf])

    return [[path_of(observer) for observer in image["subjects"]] for image in images]


def as_scanpaths(paths):
    return Scanpaths([p[:, :2] for p in paths], SHAPE, durations=[p[:, 2] for p in paths])


def multimatch(images, _):
    """It scores each pair in both orders, and the peer only in one."""
    values = []
    for observed in map(as_scanpaths, images):
        similarities = Similarities(observed, observed, PROTOCOL)
        once = np.triu_indices(len(observed), 1)
        values.append(np.column_stack([similarities.of(metric)[once] for metric in MULTIMATCH]))
    return np.concatenate(values)


def clusters(images, _):
    labels = (
        nearest(each.points, cluster_centers(each, SHAPE)) for each in map(as_scanpaths, images)
    )
    return np.concatenate(list(labels))


def next_fixations(images, model, log=False):
    def model_of(_):
        return partial(model, log=log)

    scored = (score_fixations(model_of, as_scanpaths(each), PROTOCOL, log=log) for each in images)
    return np.hstack([list(each.values()) for each in scored])


def peer(options, task, images):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "scanpaths.json")
        file.write_text(json.dumps([[path.tolist() for path in paths] for paths in images]))
        command = [options.peers, HERE / "scanpaths_peer.py", task, file]
        done = subprocess.run(
            command, env=os.environ | PEER_ENVIRONMENT, stdout=subprocess.PIPE, check=True
        )
    return json.loads(done.stdout)


def peers(options, osie):
    # Clusters are cached for a few images, so a round must have more than those.
    cases = [
        ("multimatch", multimatch, 100, 50),
        ("clusters", clusters, 10, 10),
        ("densities", next_fixations, 10, 5),
        ("log-densities", partial(next_fixations, log=True), 10, 5),
    ]
    rows = [["work", "images", "peer s", "our s", "ratio", "target", "largest difference"]]
    for task, work, count, target in cases:
        images, model = osie[:count], NearTheLast()
        theirs, expected = peer(options, task, images)
        with one_thread():
            ours, values = timed(partial(work, images, model), model, rounds=2)
        assert np.array_equal(np.isnan(values), np.isnan(expected))
        ratio, difference = theirs / ours, np.nanmax(np.abs(values - expected))
        times = [f"{theirs:.2f}", f"{ours:.3f}", f"{ratio:.1f}×"]
        goals = [
            f"{target}× {verdict(ratio >= target)}",
            f"{difference:.0e} {verdict(difference <= 1e-6)}",
        ]
        rows.append([task, str(count), *times, *goals])
    print(aligned(rows))


def write_table(file, images):
    lines = ["image,observer,x,y,duration"]
    for image, paths in enumerate(images):
        for observer, path in enumerate(paths):
            lines += [f"{image}.jpg,{observer},{x:.1f},{y:.1f},{ms:.0f}" for x, y, ms in path]
    file.write_text("\n".join(lines))


def table(options, osie):
    """Time the whole command. The next image's first observers stand in for a model's samples."""
    with tempfile.TemporaryDirectory() as temporary:
        model, gaze, out = (Path(temporary, name) for name in ("model.csv", "gaze.csv", "out"))
        write_table(gaze, osie)
        write_table(model, [paths[:SAMPLES] for paths in [*osie[1:], osie[0]]])
        truth = ["--fixations", gaze, "--size", f"{SHAPE[1]}x{SHAPE[0]}"]
        usage = salbench("evaluate", model, *truth, "--out", out, "--no-figures", "--cores", 2)
    print(
        f"{SAMPLES} samples on {len(osie)} images, to the tables: {usage.wall:.1f} s on two cores "
        f"({usage.cpu:.1f} s of CPU); a minute is {verdict(usage.wall < 60)}"
    )


def main():
    parts = {part.__name__: part for part in (peers, table)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-benchmarks/bin/python")
    options = parser.parse_args()
    osie = read_osie(options.data_dir)
    for part in options.parts:
        parts[part](options, osie)


if __name__ == "__main__":
    main()
