"""Against PySODMetrics where it has the metric, and otherwise against a slow twin."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize
from sklearn.metrics import cohen_kappa_score

from salbench import metrics
from salbench.errors import InputError
from salbench.metrics import METRICS, PROTOCOLS, Mask, Scores, measure, stack
from salbench.metrics.objects.distances import MAX_LIMIT, squared_distances
from salbench.metrics.objects.on_request.skeleton import skeleton
from tests.metrics.scenes import ragged

PYSOD = json.loads(Path(__file__).with_name("pysodmetrics.json").read_text())["scores"]
NAMES = [name for name, metric in METRICS.items() if "objects" in metric.kinds]
SCENES = [ragged(index) for index in range(3)]
SCENES.append((SCENES[0][0], 0 * SCENES[0][1], SCENES[0][2]))


def scores(scenes, names, protocol="pysod"):
    measured = [measure(s, Mask(m, photo=photo), protocol, names) for s, m, photo in scenes]
    return Scores(protocol, stack(measured), names)


@st.composite
def shapes(draw, count=2, longest=60):
    """Masks of one size: from dust to blobs, and from empty to full."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size, blur = rng.integers(1, longest, 2), rng.choice([0, 1, 4])
    fields = [ndimage.gaussian_filter(rng.random(size), blur) for _ in range(count)]
    cuts = rng.choice([0, 0.02, 0.3, 0.5, 0.7, 0.98, 1.1], count)
    return [
        field >= field.min() + cut * np.ptp(field) for field, cut in zip(fields, cuts, strict=True)
    ]


def matched_f(found, wanted, tolerance, beta_squared):
    if not found.any() or not wanted.any():
        return float(found.any() == wanted.any())
    near = cdist(np.argwhere(found), np.argwhere(wanted)) <= tolerance
    precision, recall = near.any(axis=1).mean(), near.any(axis=0).mean()
    return (1 + beta_squared) * precision * recall / max(beta_squared * precision + recall, 1e-99)


def test_the_values_of_pysodmetrics():
    assert scores(SCENES, list(PYSOD)).summary() == pytest.approx(PYSOD, abs=1e-7)


@given(shapes())
def test_boundary_iou_equals_its_definition(pair):
    width = max(round(0.02 * np.hypot(*pair[0].shape)), 1)
    depths = [ndimage.distance_transform_cdt(np.pad(each, 1))[1:-1, 1:-1] for each in pair]
    found, wanted = ((depth > 0) & (depth <= width) for depth in depths)
    assert metrics.boundary_iou(*pair) == (found & wanted).sum() / max((found | wanted).sum(), 1)


def test_mba_equals_its_definition():
    found, wanted = (cv2.resize(each, (700, 800)) > 128 for each in SCENES[1][:2])
    accuracies = []
    for radius in (1, 1, 2, 3, 4):  # from 1 towards (700 + 800) / 300, in fifths
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        band = ndimage.binary_dilation(wanted, disk) & ndimage.binary_dilation(~wanted, disk)
        accuracies.append((found == wanted)[band].mean())
    assert metrics.mba(found, wanted) == pytest.approx(np.mean(accuracies))


def test_a_mask_without_an_outline_is_left_out_of_mba():
    found = scores(SCENES, ["mba"])
    assert np.isnan(found.own()["mba"]).tolist() == [False, False, False, True]
    assert found.summary() == pytest.approx(scores(SCENES[:3], ["mba"]).summary())


@given(shapes())
def test_relaxed_f_equals_its_definition(pair):
    edges = [each ^ ndimage.binary_erosion(each, np.ones((3, 3)), border_value=1) for each in pair]
    assert metrics.relaxed_f(*pair) == pytest.approx(matched_f(*edges, 3, 0.3))


@given(shapes(3, longest=130))
def test_davis_j_and_f_equal_their_definitions(masks):
    void = masks[2] & (np.arange(masks[2].shape[1]) % 9 > 5)
    found, wanted = (each & ~void for each in masks[:2])
    edges = []
    for inside in (found, wanted):
        padded = np.pad(inside, (0, 1), mode="edge")
        after = [padded[1:, :-1], padded[:-1, 1:], padded[1:, 1:]]
        edges.append((inside != after).any(axis=0))
    j = (found & wanted).sum() / (found | wanted).sum() if (found | wanted).any() else 1
    f = matched_f(*edges, np.ceil(0.008 * np.hypot(*found.shape)), 1)
    mask = Mask(masks[1], void)
    assert metrics.davis_j(masks[0], mask) == pytest.approx(j)
    assert metrics.davis_f(masks[0], mask) == pytest.approx(f)
    assert metrics.davis_jf(masks[0], mask) == pytest.approx((j + f) / 2)


@given(shapes(1))
def test_the_skeleton_is_that_of_scikit_image(masks):
    np.testing.assert_array_equal(skeleton(masks[0]), skeletonize(masks[0]))


@given(shapes(1, longest=400), st.sampled_from([1, 4, 121, MAX_LIMIT]))
def test_distances_are_those_of_scipy(masks, limit):
    marked = masks[0]
    exact = ndimage.distance_transform_edt(~marked) if marked.any() else np.inf
    expected = np.rint(np.minimum(exact, limit) ** 2)
    np.testing.assert_array_equal(squared_distances(marked.view(np.uint8), limit), expected)


def test_kappa_is_cohen_s_except_under_pysod():
    found, wanted = (each > 128 for each in SCENES[0][:2])
    cohen = cohen_kappa_score(found.ravel(), wanted.ravel())
    assert metrics.score("kappa", found, Mask(wanted)) == pytest.approx(cohen)
    assert metrics.score("kappa", found, Mask(wanted), protocol="pysod") != pytest.approx(cohen)


@given(shapes(), st.sampled_from(["zhai2021", "pysod", "cheng", "salmetric", "archer", "si-sod"]))
def test_any_pair_gets_finite_scores(pair, protocol):
    photo = np.dstack([pair[0] * np.uint8(200)] * 3)
    assert np.isfinite(list(scores([(*pair, photo)], NAMES, protocol).summary().values())).all()


@pytest.mark.parametrize("line", [np.eye(30), np.eye(30)[::-1], np.indices((30, 30))[0] == 4])
def test_the_context_of_a_straight_line_lies_along_it(line):
    assert metrics.context(line, line) > 0.75
    assert metrics.context(np.roll(line, 2, axis=0), line) < 0.1


def test_a_perfect_map_gets_the_best_scores():
    mask = SCENES[0][1]
    for name in ("boundary_iou", "mba", "relaxed_f", "msiou", "si_max_f", "davis_jf"):
        assert getattr(metrics, name)(mask, mask) == pytest.approx(1), name
    assert metrics.hce(mask, mask) == metrics.si_mae(mask, mask) == 0


def test_deep_maps_score_as_8_bit_maps_do():
    full_range = [(np.uint8((s - 20.0) * 255 / 220), m, photo) for s, m, photo in SCENES[:2]]
    deep = [(np.minimum(s / 255 + 1e-6 * (s > 0), 1), m, photo) for s, m, photo in full_range]
    expected = scores(full_range, NAMES).summary()
    assert scores(deep, NAMES).summary() == pytest.approx(expected, abs=2e-3)


def test_shares_in_a_pooled_score_predict_the_effect_of_leaving_an_image_out():
    statistics = scores(SCENES, ["pooled_f"]).statistics
    many = {key: np.concatenate([values] * 100) for key, values in statistics.items()}
    shares = Scores("pysod", many, ["pooled_f"]).per_image()["pooled_f"]
    without = Scores("pysod", {key: values[1:] for key, values in many.items()}, ["pooled_f"])
    change = without.summary()["pooled_f"] - shares.mean()
    assert shares[1:].mean() - shares.mean() == pytest.approx(change, rel=0.02)


def test_they_are_measured_only_on_request():
    usual = Scores("pysod", stack([measure(SCENES[0][0], Mask(SCENES[0][1]), "pysod")]))
    assert usual.metrics == PROTOCOLS["pysod"].metrics
    with pytest.raises(InputError, match="hce was not measured"):
        Scores("pysod", usual.statistics, ["hce"])


def test_mistakes_are_refused():
    saliency, mask, photo = SCENES[0]
    with pytest.raises(InputError, match="needs the photos"):
        metrics.camouflage_context(saliency, mask)
    with pytest.raises(InputError, match="the photo is"):
        metrics.camouflage_context(saliency, Mask(mask, photo=lambda: photo[1:]))
    with pytest.raises(InputError, match="diagonal"):
        metrics.davis_f(np.zeros((1, 30000)), np.zeros((1, 30000)))
    with pytest.raises(InputError, match="si_mean_kappa"):
        metrics.score("si_mean_kapa", saliency, Mask(mask))
