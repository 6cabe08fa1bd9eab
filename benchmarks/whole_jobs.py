"""Six whole jobs, each from the start of the command to its end.

    python benchmarks/whole_jobs.py --data-dir data --rows human fit

The row `tables` also needs --maps, --masks and the peers' environment, which
benchmarks/requirements.txt describes. The folders of maps are used in turn until there are ten, and
the images until there are 1,000.

Each job first runs on a few images, so that Numba's code is compiled. Jobs that take seconds then
run several times, each time into a new folder, and the best round counts.
"""

import argparse
import shutil
import tempfile
import zlib
from itertools import count, cycle, islice
from pathlib import Path

import processes
from features import write_maps
from scoring import HERE, beside_the_peer, write

from salbench.datasets.opening import open_standard

FEW = ("--limit", 8)


class Bench:
    def __init__(self, arguments, scratch):
        self.arguments, self.scratch = arguments, scratch
        self.data = ("--data-dir", arguments.data_dir)
        self._folders = (scratch / f"out{number}" for number in count())

    def salbench(self, *command, out=False):
        """Run a command. With `out` it gets a new output folder, which is then `self.out`."""
        if out:
            self.out = next(self._folders)
            command = (*command, "--out", self.out)
        cache = f"{self.scratch}/cache"  # a row's own, so that its first run trains
        return processes.salbench(*command, "--cores", self.arguments.cores, SALBENCH_CACHE=cache)

    def best(self, *command, out=False):
        self.salbench(*command, *FEW, out=out)
        rounds = [self.salbench(*command, out=out) for _ in range(self.arguments.rounds)]
        return min(rounds, key=lambda usage: usage.wall)


def tables(bench):
    arguments, folder = bench.arguments, bench.scratch / "tables"
    masks = islice(cycle(sorted(arguments.masks.glob("*.png"))), arguments.images)
    for number, mask in enumerate(masks):
        files = {"masks": mask}
        for index, maps in enumerate(islice(cycle(arguments.maps), 10)):
            files[f"maps/method{index}"] = maps / mask.name
        for place, file in files.items():
            content = titled(file.read_bytes(), f"{place}{number}")
            write(folder / place / f"{number:04}.png", content)
    methods = sorted(folder.glob("maps/*"))
    options = ("--masks", folder / "masks", "--protocol", "pysod", "--no-figures")
    ours = bench.best("evaluate", *methods, *options, out=True)

    theirs, difference = beside_the_peer(arguments.peers, arguments.cores, folder, bench.out)
    note = f"PySODMetrics: {theirs:.1f} s, {theirs / ours.wall:.1f}×; agree to {difference:.0e}"
    yield f"Ten methods on {arguments.images:,} images, to the tables", ours, note
    printed = bench.best("evaluate", *methods, *options[:-1])
    yield "The same, only printed", printed, f"{theirs / printed.wall:.1f}×"


def titled(png, title):
    """The same picture in other bytes, so that no cache takes two copies for one."""
    chunk, after_header = b"tEXtTitle\0" + title.encode(), 33
    whole = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return png[:after_header] + whole + png[after_header:]


def human(bench):
    usage = bench.best("evaluate", "human", "--dataset", "osie", *bench.data)
    yield "`evaluate human --dataset osie`", usage, ""


def fit(bench):
    maps = bench.scratch / "is"
    bench.salbench("predict", "is", bench.arguments.data_dir / "osie/data/stimuli", "--out", maps)
    usage = bench.best("evaluate", "human", maps, "--fit", "--dataset", "osie", *bench.data)
    yield "The same with one method and `--fit`", usage, ""


def densities(bench):
    folder, images = bench.scratch / "gaze", bench.arguments.images
    dataset = open_standard("mit1003", bench.arguments.data_dir)
    dataset, rows = dataset.subset(dataset.names[:images]), ["image,x,y"]
    (folder / "images").mkdir(parents=True)
    for name, (points, _) in dataset.read_fixations().items():
        shutil.copy(dataset.images[name], folder / "images")
        rows += [f"{name},{x},{y}" for x, y in points]
    (folder / "gaze.csv").write_text("\n".join(rows))
    truth = write_maps(folder)
    options = ("--fixations", truth["fixations"], "--images", truth["images"], "--no-figures")
    command = ("evaluate", folder / "densities", "--returns", "log-density", *options)
    yield f"Log-densities of {images:,} images, to the tables", bench.best(*command, out=True), ""


def quick(bench):
    command = ("run", "--preset", "quick", "--datasets", "toronto,sod", *bench.data)
    bench.salbench(*command, *FEW, "--train", "none", out=True)
    yield "`run --preset quick --datasets toronto,sod`", bench.salbench(*command, out=True), ""
    yield "The same into a second folder", bench.salbench(*command, out=True), ""


def objects(bench):
    command = ("run", "--datasets", "ecssd", "--train", "none", *bench.data)
    bench.salbench(*command, "--limit", 2, "--no-figures", out=True)
    yield "`run --datasets ecssd --train none`", bench.salbench(*command, out=True), ""


ROWS = {row.__name__: row for row in (tables, human, fit, densities, quick, objects)}


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data-dir", type=Path, default="data")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--maps", type=Path, nargs="+", help="folders of PNGs, named as the masks")
    parser.add_argument("--masks", type=Path)
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-benchmarks/bin/python")
    parser.add_argument("--images", type=int, default=1000, help="for tables and densities")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    has_inputs = arguments.maps and arguments.masks and arguments.peers.is_file()
    if "tables" in arguments.rows and not has_inputs:
        parser.error("the row tables needs --maps, --masks and --peers")
    return arguments


def main():
    arguments = parse_arguments()
    print("| Job | Seconds | CPU seconds | Largest process, MB | |\n|---|--:|--:|--:|---|")
    for name in arguments.rows:
        with tempfile.TemporaryDirectory() as scratch:
            for job, usage, note in ROWS[name](Bench(arguments, Path(scratch))):
                figures = f"{usage.wall:.1f} | {usage.cpu:.1f} | {usage.peak_megabytes:.0f}"
                print(f"| {job} | {figures} | {note} |", flush=True)


if __name__ == "__main__":
    main()
