"""Each feature through Python, the command and the workflow, at a usual size and at ten times it.

    python benchmarks/features.py --data-dir data [--only archives saccades] [--scales 1 10]

The maps are those of `is` and `sr`. The observers are OSIE's. Its photos are used again if there
are too few, so they need not be the ones that the observers saw. No figures are drawn, except by
`report` and `pack`.
"""

import argparse
import json
import shutil
import tempfile
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image
from processes import python, salbench
from scale import make_dataset
from scanpaths import SAMPLES, read_osie, write_table

USUAL_MASKS, USUAL_PHOTOS = 300, 70
TABLES_ONLY = {"report": {"formats": []}}


def write_gaze(data_dir, folder, size):
    """Write photos, their observers, maps, log-densities and scanpaths. Return the ground truth."""
    photos = sorted((data_dir / "osie/data/stimuli").glob("*.jpg"))
    photos, observed = islice(cycle(photos), size), read_osie(data_dir)[:size]
    (folder / "images").mkdir(parents=True)
    for number, photo in enumerate(photos):
        # A byte string after a JPEG's end makes it a file of its own.
        (folder / f"images/{number}.jpg").write_bytes(photo.read_bytes() + str(number).encode())
    write_table(folder / "gaze.csv", observed)
    write_table(folder / "model.csv", [paths[:SAMPLES] for paths in [*observed[1:], observed[0]]])
    return write_maps(folder)


def write_maps(folder):
    """Write maps and log-densities of the folder's photos, and return its ground truth."""
    salbench("predict", "is", folder / "images", "--out", folder / "plain")
    (folder / "densities").mkdir()
    for path in (folder / "plain").glob("*.png"):
        values = np.asarray(Image.open(path), np.float32)[::4, ::4]
        np.save(folder / "densities" / path.stem, np.log(values + 5))
    return {"fixations": f"{folder}/gaze.csv", "images": f"{folder}/images"}


def as_flags(options):
    return [
        word for key, value in options.items() for word in ("--" + key.replace("_", "-"), value)
    ]


def seconds_in_python(function, *arguments, **keywords):
    code = "import json, salbench, sys; first, named = json.loads(sys.argv[1]); "
    code += f"salbench.{function}(*first, **named)"
    return python("-c", code, json.dumps([arguments, keywords], default=str)).wall


class Bench:
    """The files of one size. Each row returns the number of images, and three times or None."""

    def __init__(self, data_dir, root, scale):
        self.data_dir, self.root = data_dir, root
        self.mask_count, self.photo_count = int(USUAL_MASKS * scale), int(USUAL_PHOTOS * scale)
        self.masks = {"masks": f"{root}/masks"}
        self._new_paths = (root / f"out{number}" for number in count())

    def new(self):
        return next(self._new_paths)

    @cached_property
    def maps(self):
        make_dataset(self.data_dir, self.root, self.mask_count)
        for method in ("is", "sr"):
            salbench("predict", method, self.root / "images", "--out", self.root / f"by-{method}")
        return [f"{self.root}/by-is", f"{self.root}/by-sr"]

    @cached_property
    def gaze(self):
        return write_gaze(self.data_dir, self.root / "gaze", self.photo_count)

    @cached_property
    def results(self):
        """An output folder with both methods' scores, and its figures."""
        out = self.new()
        salbench("evaluate", *self.maps, *as_flags(self.masks), "--out", out)
        return out

    @cached_property
    def table(self):
        """A made-up published table."""
        file = self.root / "table.csv"
        file.write_text(
            "method,MAE,maxF,Sm,Em\nby-is,.281,.452,.521,.603\nby-sr,.262,.391,.452,.501"
        )
        return file

    def on_masks(self, maps, **settings):
        return self.mask_count, *self._by_each_route(maps, self.masks, settings)

    def on_gaze(self, names, truth=None, **settings):
        truth = self.gaze | (truth or {})
        maps = [name.format(gaze=self.root / "gaze") for name in names]
        return self.photo_count, *self._by_each_route(maps, truth, settings)

    def _by_each_route(self, maps, truth, settings):
        out = self.new()
        keywords = TABLES_ONLY | truth | settings
        in_python = seconds_in_python("evaluate", maps, cores=2, out=out / "python", **keywords)
        config = out / "config.yaml"
        config.write_text(json.dumps(settings | {"floor": False}, default=str))
        flags = [*as_flags(truth), "--config", config, "--no-figures", "--cores", 2]
        command = salbench("evaluate", *maps, *flags, "--out", out / "command")
        workflow = salbench("run", "--methods", ",".join(maps), *flags, "--out", out / "run")
        shutil.rmtree(out)
        return in_python, command.wall, workflow.wall


def table(bench):
    """Two methods' table"""
    return bench.on_masks(bench.maps)


def boundaries(bench):
    """Boundary IoU, mBA, HCE, SI-MAE"""
    return bench.on_masks(bench.maps, metrics=["boundary_iou", "mba", "hce", "si_mae"])


def archives(bench):
    """Maps in zip files"""
    return bench.on_masks([shutil.make_archive(maps, "zip", maps) for maps in bench.maps])


def repeats(bench):
    """The two as repeats"""
    return bench.on_masks(bench.maps, repeats={"Ours": "by-*"})


def published(bench):
    """`--published`"""
    return bench.on_masks(bench.maps, published=bench.table)


def received(bench):
    """Their results, and one more method"""
    (bench.root / "third").symlink_to(bench.maps[0])
    return bench.on_masks([str(bench.results), f"{bench.root}/third"])


def corruptions(bench):
    """`sr`, clean and under two corruptions"""
    assert bench.maps
    own = {"own": bench.masks | {"images": f"{bench.root}/images"}}
    keys = {"own_datasets": own, "methods": ["sr"], "corruptions": {"noise": [0.1], "jpeg": [20]}}
    config = bench.root / "corruptions.yaml"
    config.write_text(json.dumps(keys | TABLES_ONLY | {"floor": False, "timing_images": 0}))
    in_python = seconds_in_python("run", config, cores=2, out=bench.new())
    workflow = salbench("run", "--config", config, "--cores", 2, "--out", bench.new())
    return bench.mask_count, in_python, None, workflow.wall


def explain(bench):
    """`explain`"""
    options = bench.masks | {"published": bench.table, "cores": 2}
    in_python = seconds_in_python("explain", bench.maps, **options)
    command = salbench("explain", *bench.maps, *as_flags(options))
    return bench.mask_count, in_python, command.wall, None


def report(bench):
    """`report`, with its figures"""
    return bench.mask_count, None, salbench("report", bench.results).wall, None


def pack(bench):
    """`pack --anonymous`"""
    in_python = seconds_in_python("pack", bench.results, f"{bench.new()}.zip", anonymous=True)
    command = salbench("pack", bench.results, "--anonymous", "--out", f"{bench.new()}.zip")
    return bench.mask_count, in_python, command.wall, None


def history(bench):
    """`history` of twenty such runs"""
    runs = [shutil.copytree(bench.results / "results", bench.new() / "results") for _ in range(20)]
    runs = [run.parent for run in runs]
    return (
        bench.mask_count,
        seconds_in_python("history", runs),
        salbench("history", *runs).wall,
        None,
    )


def inspect(bench):
    """`inspect`"""
    in_python = seconds_in_python("inspect", **bench.gaze)
    return bench.photo_count, in_python, salbench("inspect", *as_flags(bench.gaze)).wall, None


def densities(bench):
    """Log-densities"""
    return bench.on_gaze(["{gaze}/densities"], returns="log-density")


def human(bench):
    """`center-fitted` and `human`"""
    return bench.on_gaze(["center-fitted", "human"])


def fit(bench):
    """`--fit`"""
    return bench.on_gaze(["{gaze}/plain"], fit=True)


def groups(bench):
    """Two groups of observers"""
    lists = "first=0,1,2,3,4,5,6,second=7,8,9,10,11,12,13"
    return bench.on_gaze(["{gaze}/plain"], {"observer_groups": lists})


def scanpaths(bench):
    """A table of ten scanpaths an image"""
    return bench.on_gaze(["{gaze}/model.csv"])


def saccades(bench):
    """`NAME+saccades`"""
    return bench.on_gaze(["{gaze}/plain+saccades"])


ON_MASKS = (table, boundaries, archives, repeats, published, received, corruptions)
ON_RESULTS = (explain, report, pack, history)
ON_GAZE = (inspect, densities, human, fit, groups, scanpaths, saccades)
ROWS = {row.__name__: row for row in (*ON_MASKS, *ON_RESULTS, *ON_GAZE)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data-dir", type=Path, default="data")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    # The smallest size compiles Numba's code.
    parser.add_argument("--scales", nargs="+", type=float, default=[0.1, 1, 10])
    arguments = parser.parse_args()
    print("| Job | Images | Python, s | Command, s | Workflow, s |\n|---|--:|--:|--:|--:|")
    for scale in arguments.scales:
        with tempfile.TemporaryDirectory() as temporary:
            bench = Bench(arguments.data_dir, Path(temporary), scale)
            for row in map(ROWS.get, arguments.only):
                images, *times = row(bench)
                cells = " | ".join("" if each is None else f"{each:.1f}" for each in times)
                print(f"| {row.__doc__} | {images:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
