import re
from pathlib import Path

import numpy as np
import pytest

from salbench import metrics
from salbench.errors import InputError
from salbench.metrics import METRICS, Fixations, Mask, Scores, measure, per_sequence, stack
from tests.metrics.scenes import mask, points, saliency

OBJECT_PROTOCOLS = ["zhai2021", "pysod", "cheng", "salmetric", "archer"]
NAMES = [name for name, metric in METRICS.items() if "objects" in metric.kinds]
NAMES.remove("camouflage_context")
SKIPPING = [name for name in NAMES if METRICS[name].skips_void]
STRIP = np.indices((48, 64))[1] >= 52


def scores(pairs, protocol="pysod", names=None, **options):
    measured = stack([measure(values, truth, protocol, names) for values, truth in pairs])
    return Scores(protocol, measured, names, **options)


@pytest.mark.parametrize("protocol", OBJECT_PROTOCOLS)
@pytest.mark.parametrize("depth", [1, 0.0031])
def test_a_void_strip_scores_as_if_it_were_cut_off(protocol, depth):
    whole = [(np.where(STRIP, 255 * (i % 2), saliency(i)) * depth, mask(i)) for i in range(3)]
    names = [name for name in SKIPPING if name not in ("davis_f", "davis_jf")]
    void = scores([(s, Mask(m, STRIP)) for s, m in whole], protocol, names)
    cut = scores([(s[:, :52], Mask(m[:, :52])) for s, m in whole], protocol, names)
    assert void.summary() == pytest.approx(cut.summary(), abs=1e-9)
    np.testing.assert_equal(void.attributes(), cut.attributes())


def test_void_pixels_do_not_set_the_mask_s_scale():
    labels = np.where(STRIP, 255, mask(0) // 255).astype(np.uint8)
    found = scores([(labels == 1, Mask(labels, labels == 255))]).summary()
    assert (found["max_f"], found["mae"]) == (1, 0)


def test_a_default_metric_that_cannot_skip_void_pixels_is_left_out():
    plain, holed = (saliency(0), Mask(mask(0), STRIP & False)), (saliency(1), Mask(mask(1), STRIP))
    assert "weighted_f" in scores([plain]).metrics and scores([plain]).left_out() == ()
    assert "weighted_f" not in scores([plain, holed]).metrics
    assert scores([plain, holed]).left_out() == ("weighted_f",)


@pytest.mark.parametrize("name", ["weighted_f", "hce", "boundary_iou", "si_max_f"])
def test_such_a_metric_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"{name} cannot leave out void pixels"):
        metrics.score(name, saliency(0), Mask(mask(0), STRIP))


@pytest.mark.parametrize(
    ("void", "message"), [(255, "mask == 255"), (STRIP.T, "shape"), (STRIP | True, "every pixel")]
)
def test_mistaken_void_pixels_are_refused(void, message):
    with pytest.raises(InputError, match=message):
        Mask(mask(0), void)


def test_a_stated_scale_keeps_a_dim_mask_dim():
    dim = mask(0) // 255 * 64
    assert metrics.mae(mask(0), Mask(dim)) == 0
    assert metrics.mae(0 * dim, Mask(dim, full_scale=255)) == 0


def test_attributes_count_objects_but_not_specks():
    grey = np.zeros((100, 100), bool)
    grey[:40, :40] = grey[60:65, 60:65] = grey[90, 90] = True
    small = grey & (np.arange(100) > 50)
    found = scores([(grey, Mask(each)) for each in (grey, small, grey & False)]).attributes()
    assert found["objects"].tolist() == [2, 2, 0]
    assert found["object_share"].tolist() == [0.1626, 0.0026, 0]
    assert scores([(saliency(0), Fixations(points(0), (48, 64)))], "mit").attributes() == {}


@pytest.mark.parametrize("protocol", ["zhai2021", "pysod", "cheng"])
def test_a_sequence_counts_once_however_long(protocol):
    a, b, c = ((saliency(i), Mask(mask(i))) for i in range(3))
    video = scores([a, b, a, c, a], protocol, NAMES, sequences=["x", "y", "x", "y", "x"])
    even = scores([a, a, b, c], protocol, NAMES, sequences=["x", "x", "y", "y"])
    assert video.summary() == pytest.approx(even.summary(), abs=1e-9)
    plain = scores([a, a, b, c], protocol, NAMES)
    for name, value in plain.summary().items():
        if "pooled" not in name:
            assert video.summary()[name] == pytest.approx(value, abs=1e-9), name
    for name, curve in plain.curves().items():
        np.testing.assert_allclose(video.curves()[name], curve, atol=1e-12)


def test_sequences_own_means_come_back_from_the_contributions():
    frames = [(saliency(i), Mask(mask(i) * (i != 1))) for i in range(4)]
    labels = ["b", "b", "b", "a"]
    video = scores(frames, "zhai2021", sequences=labels)
    for name in ("mae", "auc"):
        own = video.own()[name]
        expected = [own[3], np.nanmean(own[:3])]
        assert per_sequence(video.per_image()[name], labels) == pytest.approx(expected)
        assert video.summary()[name] == pytest.approx(np.mean(expected))
    with pytest.raises(InputError, match="one sequence for each of the 4 images"):
        scores(frames, sequences=labels[1:])


def test_fixations_are_averaged_by_sequence_too():
    frames = [(saliency(i), Fixations(points(i), (48, 64))) for i in range(3)]
    video = scores(frames, "qian2013", ["nss"], sequences=[0, 0, 1])
    assert video.summary()["nss"] == pytest.approx(video.own()["nss"] @ [0.25, 0.25, 0.5])


def test_the_examples_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    pairs = [(saliency(i), mask(i)) for i in range(3)]
    names = {"saliency": saliency(0), "mask": mask(0), "pairs": pairs, "labels": ["a", "a", "b"]}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["video"].metrics == ("davis_j", "mae")


def test_every_plain_function_is_public():
    functions = {"score", *METRICS} & vars(metrics.functions).keys()
    assert functions == set(metrics.functions.__all__) <= set(metrics.__all__)


def test_every_public_name_has_a_docstring():
    for name in metrics.__all__:
        if callable(public := getattr(metrics, name)):
            assert public.__doc__ and not public.__doc__.startswith(f"{name}("), name
