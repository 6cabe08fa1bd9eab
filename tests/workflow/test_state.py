"""Methods that keep state between images: by mistake, or as video models."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import salbench
import salbench.metrics
from salbench.cli.main import main
from salbench.datasets.images import read_photo, write_map

METHODS = """
import os
import random
import numpy as np
import salbench
import helper

class Smoothing:
    before = 0

    def __call__(self, image):
        open("calls.log", "a").write(".")
        self.before = (self.before + image[..., 0] / 255) / 2
        return self.before

@salbench.method(sequential=True)
class Video(Smoothing):
    pass

@salbench.method(sequential=True, batch_size=2)
class Clips(Smoothing):
    def __call__(self, images):
        return [Smoothing.__call__(self, image) for image in images]

class Calibrating:
    def __call__(self, image):
        self.first = getattr(self, "first", image[..., 0])
        return np.abs(image[..., 0] / 255 - self.first / 510)

def counting(image):
    helper.calls = getattr(helper, "calls", 0) + 1
    return (image[..., 0] / 255) ** helper.calls

@salbench.method(batch_size=4)
def pooling(images):
    return [image[..., 0] / 510 + np.mean(images, axis=0)[..., 0] / 510 for image in images]

@salbench.method(sequential=True)
class Leaking:
    def __call__(self, image):
        return counting(image)

class ThreeFrames:
    frames = ()

    def __call__(self, image):
        self.frames = (*self.frames, image[..., 0] / 255)
        return np.abs(self.frames[-1] - self.frames[-3]) if self.frames[2:] else self.frames[-1]

@salbench.method(sequential=True)
def leaking_motion(image):
    before, helper.frame = getattr(helper, "frame", image[..., 0] / 255), image[..., 0] / 255
    return np.abs(helper.frame - before)

@salbench.method(sequential=True)
class Window:
    frames = ()

    def __call__(self, image):
        self.frames = (*self.frames, image[..., 0] / 255)
        return np.mean(self.frames[-int(os.environ["WINDOW"]) :], axis=0)

def noisy(image):
    return (image[..., 0] / 255) ** random.SystemRandom().uniform(1, 9)
"""
# Sorted as text, frame 10 would come before frame 2.
FRAMES = ["a/1", "a/2", "a/10", "a/11", "b/1", "b/2"]


@pytest.fixture
def video(project):
    project.write("methods.py", METHODS)
    for folder in (project.folder / "photos", project.folder / "masks"):
        for index, name in enumerate(FRAMES):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / f"图 {index}.png").rename(folder / f"{name}.png")
    project.settings |= {"methods": ["methods.py:Video"], "floor": False}
    return project


def expected_errors(video):
    """Return each frame's MAE from a plain loop over the sequences."""
    errors, before = {}, {}
    for name in FRAMES:
        red = read_photo(video.folder / "photos" / f"{name}.png")[..., 0] / 255
        before[name[0]] = (before.get(name[0], 0) + red) / 2
        mask = read_photo(video.folder / "masks" / f"{name}.png")[..., 0]
        errors[name] = salbench.metrics.mae(before[name[0]], mask)
    return errors


def assert_as_expected(video, count=6):
    frame = salbench.Results.open(video.out).to_frame()
    expected = expected_errors(video)
    assert len(frame) == count
    assert list(frame["mae"]) == pytest.approx([expected[name] for name in frame["image"]])


@pytest.mark.parametrize(
    "name",
    ["Smoothing", "Calibrating", "counting", "pooling", "Leaking", "ThreeFrames", "leaking_motion"],
)
def test_hidden_state_stops_a_method(name, video):
    video.compute(methods=[f"methods.py:{name}", "sr"], limit=1)
    results = salbench.Results.open(video.out)
    (failure,) = results.record.failures
    assert failure.method == name and "`check: false`" in failure.message
    assert {cell.method for cell in results.per_image} == {"sr"}


def test_the_commands_stop_and_name_the_remedy(video, monkeypatch, capfd):
    assert "`sequential: true`" in video.run("--methods", "methods.py:Smoothing", code=2)
    monkeypatch.chdir(video.folder)
    assert main(["predict", "methods.py:Smoothing", "photos", "--out", "maps"]) == 2
    assert "`sequential: true`" in capfd.readouterr().err


def test_the_check_can_be_turned_off_and_on_again_and_lets_randomness_pass(video):
    for check, failures in ((False, 0), (None, 1)):
        own = {"mine": {"function": "methods.py:Smoothing", "check": check}}
        video.compute(methods=["methods.py:noisy"], own_methods=own)
        assert len(salbench.Results.open(video.out).record.failures) == failures


@pytest.mark.parametrize("name", ["Video", "Clips"])
@pytest.mark.parametrize(("settings", "count"), [({"shard_size": 1}, 6), ({"limit": 2}, 2)])
def test_a_new_instance_gets_each_sequence_in_natural_order(name, settings, count, video):
    video.compute(methods=[f"methods.py:{name}"], **settings)
    assert_as_expected(video, count)
    assert not video.compute(methods=[f"methods.py:{name}"], **settings)


def test_the_command_gives_the_same_on_two_cores_and_times_it(video):
    video.settings |= {"shard_size": 2, "timing_images": 2}
    video.run("--cores", "2")
    assert_as_expected(video)
    assert len(salbench.Results.open(video.out).record.timings) == 1


def test_a_sequence_is_cached_whole(video):
    video.settings["own_methods"] = {"mine": {"function": "methods.py:Video", "check": False}}
    video.settings["methods"] = []
    video.compute()
    video.calls()
    shutil.copy(video.folder / "photos/b/1.png", video.folder / "photos/a/2.png")
    video.compute()
    assert video.calls() == 4
    assert_as_expected(video)
    (video.out / "maps/shapes/mine/b/2.png").unlink()
    video.compute()
    assert video.calls() == 2
    assert_as_expected(video)


def test_a_change_that_shows_only_in_later_frames_is_noticed(video, monkeypatch):
    for folder in ("photos", "masks"):
        shutil.rmtree(video.folder / folder / "b")
    scores = []
    for window in ("3", "4"):
        monkeypatch.setenv("WINDOW", window)
        video.compute(methods=["methods.py:Window"])
        scores.append(salbench.Results.open(video.out).score("shapes", "Window", "mae"))
    assert scores[0] != scores[1]


def test_frames_that_are_not_scored_are_still_seen(video):
    write_map(video.folder / "masks/a/2.png", np.zeros((48, 64), np.uint8))
    video.settings["own_datasets"]["shapes"]["skip_empty"] = True
    video.compute()
    assert_as_expected(video, count=5)


def test_predict_gives_the_maps_of_a_run(video, monkeypatch):
    video.compute()
    monkeypatch.chdir(video.folder)
    assert main(["predict", "methods.py:Video", "photos", "--out", "maps"]) == 0
    for name in FRAMES:
        made = (
            folder / f"{name}.png" for folder in (video.out / "maps/shapes/Video", Path("maps"))
        )
        assert len({path.read_bytes() for path in made}) == 1
