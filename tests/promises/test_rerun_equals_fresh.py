"""After any series of edits and failed runs, a rerun gives what a fresh run gives.

Set SALBENCH_TEST_SERIES to a number, to try that many times as many series.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import salbench
from salbench.cli.main import main
from salbench.datasets.images import read_photo
from salbench.pipeline.config import read_settings, resolve
from salbench.pipeline.given_maps import run_here
from salbench.pipeline.run import Run
from tests.promises.scenes import SHAPE, save

SERIES = int(os.environ.get("SALBENCH_TEST_SERIES", 1))
ANY_IMAGE = st.integers(0, 7)
# It has weights, a side file for some images, and state from one frame to the next. With
# so few images the check would make every map again, and hide a file that is not tracked.
METHODS = """
import os
import numpy as np
import salbench

@salbench.method(check=False)
def still(image):
    power = float(open("weight.txt").read())
    depth = f"depth/{image.sum()}.npy"
    return (image[..., CHANNEL] / 255) ** power * (np.load(depth) if os.path.exists(depth) else 1)

@salbench.method(sequential=True)
class Video:
    before = 0

    def __call__(self, image):
        self.before = (self.before + image[..., 0] / 255) / 2
        return self.before
"""


class Edits(RuleBasedStateMachine):
    """A project with photos, masks and two folders of maps. Every step ends with a rerun."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.folder = self.root / "project"
        self.rng, self.numbers = np.random.default_rng(0), itertools.count(1)
        self.names = []
        self.dataset = {"images": "photos", "masks": "masks"}
        self.config = {"timing_images": 0, "units": "images", "report": {"formats": []}}
        for sequence in "aab":
            self.add_an_image(sequence)

    def teardown(self):
        shutil.rmtree(self.root)

    def run(self, out):
        """Run into this folder, and return the exit code."""
        raise NotImplementedError

    def run_afresh(self):
        assert self.run("fresh") == 0

    def write_config(self):
        config = self.config | {"datasets": ["set"], "own_datasets": {"set": self.dataset}}
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))

    def pick(self, index):
        return self.names[index % len(self.names)]

    def files_of(self, name):
        return [self.folder / part / f"{name}.png" for part in ("photos", "masks", "one", "two")]

    def draw(self, path):
        part = path.relative_to(self.folder).parts[0]
        pixels = self.rng.integers(0, 256, (*SHAPE, 3), np.uint8)
        if part == "masks":
            save(path, np.uint8(255 * (np.indices(SHAPE).sum(axis=0) < self.rng.integers(10, 25))))
        else:
            save(path, pixels if part == "photos" else pixels[..., 0])

    @rule(sequence=st.sampled_from("abc"))
    def add_an_image(self, sequence):
        self.names.append(f"{sequence}/{next(self.numbers)}")
        for path in self.files_of(self.names[-1]):
            self.draw(path)

    @precondition(lambda self: len(self.names) > 3)
    @rule(index=ANY_IMAGE)
    def remove_an_image(self, index):
        name = self.pick(index)
        self.names.remove(name)
        for path in self.files_of(name):
            path.unlink()

    @rule(index=ANY_IMAGE, which=st.integers(0, 3))
    def edit_a_file_and_keep_its_date(self, index, which):
        path = self.files_of(self.pick(index))[which]
        before = path.stat()
        self.draw(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    @rule(index=ANY_IMAGE)
    def empty_a_mask(self, index):
        if self.pick(index) != min(self.names):
            save(self.files_of(self.pick(index))[1], np.zeros(SHAPE, np.uint8))
            self.draw(self.files_of(min(self.names))[1])  # so that some mask has an object

    @rule(index=ANY_IMAGE, moves=st.booleans())
    def rename_an_image_and_keep_the_order(self, index, moves):
        """Moving the last image to a new subfolder changes only the scores by sequence."""
        old = max(self.names) if moves else self.pick(index)
        new = old.replace("/", "z/") if moves else old + "_"
        self.names[self.names.index(old)] = new
        for source, target in zip(self.files_of(old), self.files_of(new), strict=True):
            target.parent.mkdir(exist_ok=True)
            source.rename(target)

    @rule(first=ANY_IMAGE, second=ANY_IMAGE, which=st.integers(0, 3))
    def swap_two_files(self, first, second, which):
        one, other = (self.files_of(self.pick(index))[which] for index in (first, second))
        contents = one.read_bytes(), other.read_bytes()
        other.write_bytes(contents[0])
        one.write_bytes(contents[1])

    @rule()
    def add_a_spare_map(self):
        self.draw(self.folder / "one" / "a" / f"spare {next(self.numbers)}.png")

    @rule(option=st.sampled_from(["by_sequence", "skip_empty"]))
    def toggle_an_option_of_the_data(self, option):
        self.dataset[option] = not self.dataset.get(option)

    @rule(
        change=st.sampled_from(
            [
                *({"limit": limit} for limit in (2, None)),
                *({"shard_size": size} for size in (1, 2, 500)),
                *({"protocols": {"objects": names}} for names in (["pysod"], ["cheng", "pysod"])),
                *({"metrics": names} for names in (["mae", "iou"], None)),
                *({"units": units} for units in ("subfolders", "images")),
                *({"copy_maps": copies} for copies in (True, False)),
            ]
        )
    )
    def change_an_option(self, change):
        self.config |= change

    @rule(field=st.sampled_from(["scaling: none", "beta_squared: 1", "open: {beta_squared: [1]}"]))
    def edit_the_protocols_file(self, field):
        (self.folder / "theirs.yaml").write_text(f"based_on: pysod\n{field}")
        self.config["protocols"] = {"objects": ["theirs.yaml"]}

    @rule(keeps_hidden_files=st.booleans())
    def move_the_project(self, keeps_hidden_files):
        self.folder = self.folder.rename(self.root / f"moved {next(self.numbers)}")
        if not keeps_hidden_files:
            shutil.rmtree(self.folder / "out/.salbench/jobs")

    @rule(fault=st.sampled_from(["missing map", "damaged mask", "edited table", "wrong option"]))
    def let_a_run_fail(self, fault):
        first = min(self.names)
        path, content = {
            "missing map": (self.files_of(first)[3], None),
            "damaged mask": (self.files_of(first)[1], b"damaged"),
            "edited table": (self.folder / "out/tables/main.csv", b"edited"),
            "wrong option": (self.folder / "config.yaml", b"limits: 3"),
        }[fault]
        if fault != "missing map" or not self.dataset.get("skip_empty"):
            self.assert_stops(path, content)

    def assert_stops(self, path, content):
        """With this file spoilt, a run must fail, and its folder must not pass for a good one."""
        with chdir(self.folder):
            assert main(["baseline", "out"]) == 0
            with spoilt(path, content):
                assert self.run("out") == 2
            assert main(["compare", "baseline.json", "out"]) == 2
            assert main(["baseline", "out", "--out", "new.json"]) == 2

    @invariant()
    def a_rerun_equals_a_fresh_run(self):
        self.write_config()
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        with chdir(self.folder):
            assert self.run("out") == 0
            self.run_afresh()
            assert contents_of(Path("out")) == contents_of(Path("fresh"))
            assert main(["compare", "fresh", "out"]) == 0


@contextmanager
def spoilt(path, content):
    sound = path.read_bytes()
    path.unlink() if content is None else path.write_bytes(content)
    yield
    path.write_bytes(sound)


def contents_of(out):
    """Return all that a finished folder says: its tables, its record and the maps that it shows."""
    results = salbench.Results.open(out)
    contents = {path.name: path.read_bytes() for path in out.glob("tables/*.[cmt]*")}
    contents["datasets"] = results.record.datasets
    for dataset, method, _ in results.per_image:
        for image in results.record.datasets[dataset].images:
            contents[method, image] = results.map_path(dataset, method, image).read_bytes()
    return contents


class GivenMaps(Edits):
    def run(self, out):
        return main(f"evaluate one two --config config.yaml --cores 1 --out {out}".split())


class Workflow(Edits):
    """The same project with methods of the user's, through the command and Snakemake."""

    def __init__(self):
        super().__init__()
        self.config["methods"] = ["methods.py:still", "methods.py:Video", "two"]
        self.config["floor"] = False
        self.dataset["by_sequence"] = True
        self.add_an_image("b")
        (self.folder / "depth").mkdir()
        self.edit_the_code(0)
        self.change_the_weights()

    def run(self, out):
        command = [sys.executable, "-P", "-m", "salbench", "run", "--config", "config.yaml"]
        return subprocess.run([*command, "--out", out], stdout=subprocess.DEVNULL).returncode

    def run_afresh(self):
        """Do the jobs in turn, which spares the start of Python and of Snakemake."""
        with Run(resolve(read_settings(Path("config.yaml")), {"out": "fresh"})) as run:
            run_here(run, cores=1)
        assert not run.failures()

    def edit_the_code(self, channel):
        (self.folder / "methods.py").write_text(METHODS.replace("CHANNEL", str(channel)))

    def change_the_weights(self):
        (self.folder / "weight.txt").write_text(str(self.rng.uniform(1, 3)))

    def add_a_side_file(self, index):
        photo = read_photo(self.files_of(self.pick(index))[0])
        np.save(self.folder / "depth" / f"{photo.sum()}.npy", self.rng.random(SHAPE))

    def let_a_syntax_error_stop_a_run(self):
        self.assert_stops(self.folder / "methods.py", b"def still(:")

    def every_edit(self, rng):
        """Return one edit of each kind, to random images and mostly in a random order."""
        image = partial(rng.integers, 8)
        edits = [
            partial(self.add_an_image, rng.choice(list("abc"))),
            partial(self.remove_an_image, image()),
            partial(self.edit_a_file_and_keep_its_date, image(), which=0),
            partial(self.rename_an_image_and_keep_the_order, image(), moves=False),
            partial(self.change_an_option, {"shard_size": 2}),
            partial(self.move_the_project, keeps_hidden_files=rng.random() < 0.5),
            partial(self.let_a_run_fail, "missing map"),
            partial(self.let_a_syntax_error_stop_a_run),
            partial(self.edit_the_code, channel=1),
            partial(self.change_the_weights),
            partial(self.add_a_side_file, image()),
        ]
        # While any map is made, a rename reaches the scores through that job, whatever their key.
        with_given_maps_alone = [
            partial(self.change_an_option, {"methods": ["two"], "copy_maps": False}),
            partial(self.rename_an_image_and_keep_the_order, image(), moves=True),
        ]
        return [*rng.permutation(edits), *with_given_maps_alone]


@pytest.mark.parametrize("seed", range(SERIES))
def test_the_workflow_after_every_kind_of_edit(seed, request):
    """Runs take seconds, so there is time for too few steps to leave their choice to chance."""
    project = Workflow()
    request.addfinalizer(project.teardown)
    project.a_rerun_equals_a_fresh_run()
    for edit in project.every_edit(np.random.default_rng(seed)):
        print(edit.func.__name__, edit.args, edit.keywords)
        edit()
        project.a_rerun_equals_a_fresh_run()


# A failing series is printed as it was found, since shrinking it would take hours.
_AS_FOUND = settings(phases=[Phase.generate])
TestGivenMaps = GivenMaps.TestCase
TestGivenMaps.settings = settings(_AS_FOUND, max_examples=6 * SERIES, stateful_step_count=12)
