"""`salbench.run` scores the method that its caller has, or stops and says why it cannot."""

import subprocess
import sys

import pytest

MODEL = """
import functools
import threading
import torch
import helper
import salbench

POWER, LOCK = 1, None

def load(power):
    global POWER
    POWER = power

def saliency(image):
    return (image[..., 0] / 255) ** POWER

def through_a_helper(image):
    return helper.channel(image) ** getattr(helper, "power", 1)

def importing_late(image):
    import helper
    return helper.channel(image) ** getattr(helper, "power", 1)

def locked(image):
    return saliency(image) * (LOCK is not False)

@salbench.method(check=False)
def unchecked(image):
    return locked(image)

@functools.cache
def weights():
    return {"power": 1}

def cached(image):
    return (image[..., 0] / 255) ** weights()["power"]

class Net(torch.nn.Module):
    def __init__(self, power):
        super().__init__()
        self.register_buffer("power", torch.tensor(power))

    def forward(self, image):
        return torch.from_numpy(image[..., 0] / 255) ** self.power
"""
START = """
import threading
import helper, model, salbench

def mae(method, out="out"):
    shapes = {"shapes": {"images": "photos", "masks": "masks"}}
    options = dict(own_datasets=shapes, timing_images=0, floor=False, report={"formats": []})
    return salbench.run(methods=[method], out=out, **options).summary()["value"][0]
"""


def run_script(project, code, with_torch=False):
    without_torch = MODEL.replace("import torch\n", "").partition("class Net")[0]
    project.write("model.py", MODEL if with_torch else without_torch)
    project.write("script.py", START + code)
    command = [sys.executable, "script.py"]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True)


def test_what_the_caller_loaded_into_a_module_is_scored(project):
    code = """
cubed = mae(lambda image: (image[..., 0] / 255) ** 3, "expected")
model.load(3)
assert mae(model.saliency) == cubed
model.load(1)
assert mae(model.saliency) != cubed
helper.power = 3
assert mae(model.through_a_helper) == cubed
"""
    done = run_script(project, code)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "code",
    [
        "helper.power = 3\nmae(model.importing_late)",
        "model.load(3)\nmodel.LOCK = threading.Lock()\nmae(model.locked)",
        "model.load(3)\nmodel.LOCK = threading.Lock()\nmae(model.unchecked)",
        "model.weights()['power'] = 1.03\nmae(model.cached)",
    ],
)
def test_state_that_cannot_be_sent_stops_the_run(code, project):
    assert "gives other maps in the jobs than it does here" in run_script(project, code).stderr
    assert (project.folder / "out/results/unfinished.txt").exists()


def test_the_same_network_keeps_its_maps_from_one_script_to_the_next(project):
    stamps = []
    for power in (2.0, 2.0, 3.0):
        done = run_script(project, f"mae(model.Net({power}))", with_torch=True)
        assert done.returncode == 0, done.stderr
        stamps.append((project.folder / "out/maps/shapes/Net/图 0.png").stat().st_mtime_ns)
    assert stamps[0] == stamps[1] != stamps[2]
