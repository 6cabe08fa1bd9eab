"""The promise that a picture shows what was scored, held against generated maps and masks."""

import base64
import contextlib
import io
import json
import re
import shutil

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import rankdata

import salbench
from salbench.metrics import PROTOCOLS, Fixations, Mask, ModelDensity, measure
from salbench.reports import bitmaps, images
from salbench.reports.figures import pictures
from salbench.reports.page.thumbnails import thumbnails
from salbench.reports.render import render
from salbench.runs.results import Cell, Results
from salbench.runs.scored_pictures import ScoredMap, ScoredTruth
from tests.project import Project
from tests.promises import scenes

OBJECT_PROTOCOLS = [name for name in PROTOCOLS if PROTOCOLS[name].kind == "objects"]
FIXATION_PROTOCOLS = [name for name in PROTOCOLS if PROTOCOLS[name].kind == "fixations"]
EVERY_METHOD = {"sr", "folder", "folder-logits", "function", "function-logits"}
SHAPE = (48, 64)
VOID = 77
ONE_LEVEL = 1 / 255  # a picture is rounded to 8 bits when it is made, and when it is reduced

seeds = st.integers(0, 2**32 - 1)
map_shapes = st.sampled_from([SHAPE, (20, 20), (90, 101)])
map_styles = st.sampled_from(["8-bit", "dim 8-bit", "float", "dim float", "constant"])
mask_styles = st.sampled_from(["binary", "graded", "dim", "empty"])

# A user's methods, which return the array that was saved for the photograph's colour.
LOOK_UP = """
import numpy as np


def plain(image):
    return np.load(f"plain/{image[0, 0, 0]}.npy")


def logits(image):
    return np.load(f"logits/{image[0, 0, 0]}.npy")
"""


def field(rng, shape):
    """Return blobs with noise on them, in [0, 1]."""
    blobs = Image.fromarray(rng.random((4, 5), np.float32)).resize(shape[::-1])
    return (0.8 * np.asarray(blobs, float) + 0.2 * rng.random(shape)).clip(0, 1)


def a_map(rng, style, shape):
    values = field(rng, shape)
    return {
        "8-bit": (values * 255).astype(np.uint8),
        "dim 8-bit": (10 + values * 30).astype(np.uint8),
        "float": values,
        "dim float": 0.01 + values / 30,
        "constant": np.full(shape, 90, np.uint8),
    }[style]


def a_mask(rng, style, *, has_void):
    values = field(rng, SHAPE)
    mask = {
        "binary": np.where(values > 0.5, 255, 0),
        "graded": np.array([0, 20, 100, 200, 255])[np.digitize(values, [0.3, 0.4, 0.5, 0.6])],
        "dim": np.where(values > 0.5, 64, 0),
        "empty": np.zeros(SHAPE),
    }[style].astype(np.uint8)
    if has_void:
        mask[: rng.integers(1, 30)] = VOID
    return mask


def decoded(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))), float)


def mean_error(address):
    """Return the mean error of an overlay as a page holds it, over the pixels that are not void."""
    too_high, too_low, void = np.split(decoded(address), 3)
    return (too_high + too_low).sum() / (255 - void).sum()


def overlays(results):
    """Return the overlays on a run's page, by image and method, with None where there is none."""
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    scripts = dict(re.findall(r'<script type="application/json" id="(.*?)">(.*?)</script>', page))
    (dataset,) = json.loads(scripts["gallery-data"])
    by_label = {record.label: name for name, record in results.record.methods.items()}
    methods = [by_label[method["label"]] for method in dataset["methods"]]
    found = {}
    for image in dataset["images"].values():
        errors = json.loads(scripts[image["pictures"]])["errors"]
        found |= {(image["name"], m): each for m, each in zip(methods, errors, strict=True)}
    return found


def own_score(results, method, image, metric, protocol=None):
    record = results.record.datasets["shapes"]
    own = results.own[Cell("shapes", method, protocol or record.protocols[0])]
    return own[metric][record.images.index(image)]


def shown_truthfully(results):
    """Assert that every overlay agrees with its MAE, and return the methods that lack none."""
    lacking = set()
    for (image, method), address in overlays(results).items():
        if address is None:
            lacking.add(method)
        else:
            mae = own_score(results, method, image, "mae")
            assert mean_error(address) == pytest.approx(mae, abs=ONE_LEVEL), (image, method)
    return set(results.record.methods) - lacking


def project_with(folder, masks, maps):
    """Return a project with every kind of method. Each of the user's comes plain and as logits."""
    project = Project(folder, images=0)
    project.write("mine.py", LOOK_UP)
    for name in ("plain", "logits"):
        (folder / name).mkdir()
    for index, (mask, values) in enumerate(zip(masks, maps, strict=True)):
        photo = np.dstack([np.full(SHAPE, index, np.uint8), mask, mask[::-1]])
        Image.fromarray(photo).save(folder / "photos" / f"{index}.png")
        Image.fromarray(mask).save(folder / "masks" / f"{index}.png")
        np.save(folder / "plain" / f"{index}.npy", values)
        np.save(folder / "logits" / f"{index}.npy", 6 * (values / values.max()) - 7)
    project.settings["own_methods"] = {
        "folder": {"maps": "plain"},
        "folder-logits": {"maps": "logits", "activation": "sigmoid"},
        "function": {"function": "mine.py:plain", "check": False},
        "function-logits": {"function": "mine.py:logits", "activation": "sigmoid", "check": False},
    }
    project.settings["floor"] = False
    return project


@pytest.mark.parametrize("protocol", OBJECT_PROTOCOLS)
@given(seeds, map_styles, map_shapes, mask_styles, st.booleans(), st.sampled_from([1, 10**6]))
def test_an_overlays_mean_error_is_the_mae(protocol, seed, style, shape, mask, has_void, room):
    rng = np.random.default_rng(seed)
    grey = a_mask(rng, mask, has_void=has_void)
    truth, values = Mask(grey, grey == VOID, full_scale=255), a_map(rng, style, shape)
    scored = ScoredMap(values, ScoredTruth(truth, PROTOCOLS[protocol]))
    small = thumbnails(None, scored.against, [scored], most_bytes=room).addresses()
    mae = measure(values, truth, protocol, ["mae"])["mae"]
    assert mean_error(small.errors[0]) == pytest.approx(mae, abs=ONE_LEVEL)
    assert scored.grey.shape == SHAPE


@pytest.mark.parametrize("copy_maps", [False, True])
@settings(max_examples=2, phases=[Phase.generate])  # each example is a whole run
@given(seeds, st.permutations(OBJECT_PROTOCOLS), st.booleans())
def test_every_kind_of_method_is_drawn_as_it_was_scored(
    tmp_path_factory, copy_maps, seed, protocols, all_dim
):
    rng = np.random.default_rng(seed)
    styles = ["dim"] * 5 if all_dim else ["binary", "graded", "dim", "graded", "empty"]
    masks = [a_mask(rng, style, has_void=index % 2) for index, style in enumerate(styles)]
    maps = [
        a_map(rng, style, rng.choice([SHAPE, (20, 20), (90, 101)]))
        for style in ("8-bit", "dim 8-bit", "float", "dim float", "constant")
    ]
    project = project_with(tmp_path_factory.mktemp("kinds"), masks, maps)
    project.settings["own_datasets"]["shapes"]["void"] = VOID
    project.compute(protocols={"objects": protocols}, copy_maps=copy_maps)

    results = Results.open(project.out)
    assert shown_truthfully(results) == EVERY_METHOD
    for _, method, protocol in results.cells("shapes"):
        for image in results.record.datasets["shapes"].images:
            truth = results.scored_truth("shapes", image, protocol)
            too_high, too_low, void = results.scored_map("shapes", method, image, truth).errors()
            mae = own_score(results, method, image, "mae", protocol)
            assert (too_high + too_low)[void == 0].mean() / 255 == pytest.approx(mae, abs=ONE_LEVEL)


@pytest.mark.parametrize("protocol", FIXATION_PROTOCOLS)
@given(seeds, st.sampled_from(["8-bit", "dim 8-bit", "float", "dim float"]), map_shapes)
def test_fixation_pictures_give_the_scores_again(protocol, seed, style, shape):
    rng = np.random.default_rng(seed)
    values, points = a_map(rng, style, shape), rng.random((12, 2)) * SHAPE[::-1]
    truth = ScoredTruth(Fixations(points, SHAPE), PROTOCOLS[protocol])
    for saliency, metrics in ((values, ["nss", "cc"]), (ModelDensity(values), ["nss"])):
        scores = measure(saliency, truth.truth, protocol, metrics)
        scored = ScoredMap(saliency, truth)
        assert scored.grey.max() == 255
        nss = measure(scored.grey, truth.truth, protocol, ["nss"])["nss"]
        assert nss == pytest.approx(scores["nss"], abs=0.01)
        if "cc" in scores:
            cc = np.corrcoef(scored.grey.ravel(), truth.grey.ravel())[0, 1]
            assert cc == pytest.approx(scores["cc"], abs=0.003)


@given(seeds, map_styles, st.booleans())
def test_a_fixation_maps_errors_follow_from_its_ranks(seed, style, as_floats):
    rng = np.random.default_rng(seed)
    values = a_map(rng, style, SHAPE)
    fixations = Fixations(rng.random((12, 2)) * SHAPE[::-1], SHAPE, sigma=5)
    truth = ScoredTruth(fixations, PROTOCOLS["qian2013"])
    errors = ScoredMap(values * np.pi if as_floats else values, truth).errors()
    middle_ranks = np.ceil(rankdata(values) - 1.5).astype(int)
    matched = np.sort(truth.grey, axis=None)[middle_ranks].reshape(SHAPE)
    difference = errors.too_high.astype(int) - errors.too_low
    np.testing.assert_array_equal(difference, matched.astype(int) - truth.grey)


def test_a_folder_of_densities_is_drawn_as_densities(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "mine").mkdir()
    rows = ["image,x,y"]
    for image in "abc":
        # Noise that is finer than the image, which a density averages and a map does not.
        np.save(tmp_path / "mine" / f"{image}.npy", rng.random((192, 256)))
        rows += [f"{image},{rng.integers(64)},{rng.integers(48)}" for _ in range(9)]
    (tmp_path / "gaze.csv").write_text("\n".join(rows))
    results = salbench.evaluate(
        tmp_path / "mine",
        fixations={"shapes": tmp_path / "gaze.csv"},
        size="64x48",
        returns="density",
        out=tmp_path / "out",
        report={"formats": []},
    )
    for image in "abc":
        truth = results.scored_truth("shapes", image)
        shown = results.scored_map("shapes", "mine", image, truth).grey
        nss = measure(shown, truth.truth, metrics=["nss"])["nss"]
        assert nss == pytest.approx(own_score(results, "mine", image, "nss"), abs=0.01)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The plain maps are so dim that their 8-bit copies are stretched, which changes this MAE."""
    rng = np.random.default_rng(0)
    masks = [a_mask(rng, "graded", has_void=False) for _ in range(2)]
    maps = [a_map(rng, "dim float", SHAPE) for _ in masks]
    project = project_with(tmp_path_factory.mktemp("gone"), masks, maps)
    project.compute(protocols={"objects": ["salmetric"]})
    return project


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished.out, tmp_path / "moved")


def shown_when_redrawn(out, *, without=()):
    """Draw the report again while some folders are away, and return the methods that it shows.

    The stored pictures are removed first, so that it must make them from what is left.
    """
    for name in ("results/pictures.zip", "report.html"):
        (out / name).unlink()
    with contextlib.ExitStack() as stack:
        for folder in without:
            away = folder.rename(f"{folder}-away")
            stack.callback(away.rename, folder)
        results = Results.open(out)
        render(results, overwrite=True)
    return shown_truthfully(results)


def test_a_moved_output_folder_shows_everything(finished, out):
    assert shown_when_redrawn(out, without=[finished.out]) == EVERY_METHOD


def test_a_copy_stands_in_only_if_it_gets_the_same_score(finished, out):
    gone = [out / ".salbench/history", finished.folder / "plain", finished.folder / "logits"]
    assert shown_when_redrawn(out, without=gone) == EVERY_METHOD - {"folder", "function"}


def test_values_that_were_replaced_are_not_shown(out):
    for file in out.glob(".salbench/history/shapes/function/*/exact/*.npy"):
        np.save(file, np.load(file) / 2)
    assert shown_when_redrawn(out) == EVERY_METHOD - {"function"}


def test_older_formats_show_the_maps_that_get_their_scores_again(out):
    record = json.loads((out / "results/run.json").read_text(encoding="utf-8"))
    del record["map_sources"]
    (out / "results/run.json").write_text(json.dumps(record | {"format": 2}))
    assert shown_when_redrawn(out) == EVERY_METHOD - {"folder", "function"}


def test_without_the_masks_no_map_is_shown(finished, out):
    assert shown_when_redrawn(out, without=[finished.folder / "masks"]) == set()


def test_a_density_that_was_edited_after_the_run_is_not_shown(tmp_path):
    rng = np.random.default_rng(0)
    scene = scenes.make_scene(tmp_path, "table and densities", rng)
    scenes.make_maps(tmp_path / "ours", "8 bits", rng)
    stored = {"out": tmp_path / "out", "report": {"formats": []}}
    results = salbench.evaluate(tmp_path / "ours", **stored, **scene.paths)
    (dataset,) = results.record.datasets
    edited, other = sorted(scene.paths["densities"].glob("a/*"))[:2]
    shutil.copy(other, edited)
    reopened = Results.open(results.folder)
    assert reopened.truth_picture(dataset, "a/1") is None
    assert reopened.truth_picture(dataset, "a/2") is not None


def test_a_grid_shows_the_scored_map_and_mask_and_marks_void(tmp_path):
    mask, saliency = np.full(SHAPE, 100, np.uint8), np.zeros((20, 20), np.uint8)
    mask[:, 32:], mask[:12], saliency[:, 10:] = 200, VOID, 60
    for name, pixels in {"masks": mask, "mine": saliency}.items():
        (tmp_path / name).mkdir()
        Image.fromarray(pixels).save(tmp_path / name / "a.png")
    results = salbench.evaluate(
        tmp_path / "mine",
        masks={"shapes": tmp_path / "masks"},
        void=VOID,
        out=tmp_path / "out",
        report={"formats": ["svg"], "figures": {"footnote": "caption"}},
    )
    ax = Figure().subplots()
    pictures.map_grid(ax, results, "shapes")
    paper = np.asarray(ax.images[0].get_array())[..., :3]
    for tile in np.array_split(paper, 2):
        height, width = tile.shape[:2]
        assert width / height == pytest.approx(64 / 48, abs=0.05)
        assert tuple(tile[height // 8, width // 2]) == bitmaps.VOID_COLOUR
        assert list(tile[height // 2, [width // 4, -width // 4], 0]) == [0, 255]
    assert images.VOID_NOTE in (results.folder / "figures/maps-shapes.tex").read_text()
    assert set(np.unique(results.truth_picture("shapes", "a"))) == {0, 255}
