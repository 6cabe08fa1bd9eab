"""The human model and the fit of plain maps, on fixations drawn from known densities."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from salbench import metrics
from salbench.errors import InputError
from salbench.evaluation.densities.conversion import Conversion
from salbench.evaluation.densities.fitting import cross_validate, learn
from salbench.evaluation.densities.human import HumanModel
from salbench.metrics import PROTOCOLS, Fixations, ModelDensity
from salbench.metrics.fixations.blur import Blur
from tests.metrics.gaze import SHAPE, blobs, recording

QIAN = PROTOCOLS["qian2013"]


@pytest.fixture(scope="module")
def truths():
    return recording([blobs(index) for index in range(8)], sigma=2)


def test_each_observer_is_scored_on_the_others_and_the_centre(truths):
    model, truth = HumanModel.fit(truths), truths[0]
    share, found = model.smoothing.share, []
    for observer in range(6):
        is_own = truth.observers == observer
        counts = np.bincount(truth.pixels[~is_own], minlength=48 * 64).reshape(SHAPE)
        density = (1 - share) * gaussian_filter(
            counts / counts.sum(), 2
        ) + share * truth.center_bias
        at = density.ravel()[truth.pixels[is_own]]
        z_scores = (at - density.mean()) / density.std()
        ranks = (at[:, None] > density.ravel()).mean(axis=1) + 0.5 / density.size
        found.append([np.log2(at * density.size), z_scores, ranks])
    measured = model.measure(truth, QIAN, ["log_likelihood", "nss", "auc", "auc_judd"])
    scores = [measured[name] for name in ("log_likelihood", "nss", "auc")]
    assert scores == pytest.approx(np.mean(found, axis=(0, 2)), abs=1e-6)
    assert measured["auc_judd"] == pytest.approx(measured["auc"], abs=0.012)
    assert measured["fixations"] == 48


def test_the_human_model_is_chosen_on_the_likelihood_that_it_scores(truths):
    fixed, fitted = HumanModel.fit(truths), HumanModel.fit(truths, fit_sigma=True)
    bits = [fitted.measure(truth, QIAN, ["log_likelihood"])["log_likelihood"] for truth in truths]
    assert np.mean(bits) == pytest.approx(fitted.smoothing.log_likelihood, abs=1e-4)
    assert fixed.smoothing.bandwidth == 1
    assert fitted.smoothing.log_likelihood >= fixed.smoothing.log_likelihood


def test_observers_who_share_nothing_do_no_better_than_the_centre():
    truths = recording([np.ones(SHAPE)] * 6, sigma=2)
    model = HumanModel.fit(truths)
    measured = [model.measure(truth, QIAN, QIAN.metrics) for truth in truths]
    assert model.smoothing.log_likelihood < 0.02
    assert np.mean([each["auc"] for each in measured]) == pytest.approx(0.5, abs=0.05)
    assert abs(np.mean([each["cc"] for each in measured])) < 0.15  # split-half, so far from 1


def test_a_lone_observer_is_scored_on_the_centre_bias(truths):
    alone = truths[0].part(truths[0].observers == 0)
    found = HumanModel.fit(truths).measure(alone, QIAN, ["nss"])
    assert found["nss"] == pytest.approx(metrics.nss(alone.center_bias, alone))
    with pytest.raises(InputError, match="two observers"):
        HumanModel.fit([alone])
    with pytest.raises(InputError, match="observer column"):
        HumanModel.fit([Fixations([[1, 1]], SHAPE)])


@pytest.fixture(scope="module")
def planted():
    """Noise maps whose fixations follow a known blur, curve and centre bias."""
    maps = list(np.random.default_rng(1).integers(0, 256, (20, *SHAPE), np.uint8))
    y, x = np.indices(SHAPE)
    center = np.exp(-(((y - 23.5) / 48) ** 2 + ((x - 31.5) / 64) ** 2) * 8)
    densities = [np.exp(gaussian_filter(m * 1.0, 2.2, mode="nearest") / 9) * center for m in maps]
    return maps, densities, recording(densities, each=40)


def test_a_fit_finds_the_planted_blur_curve_and_centre_bias(planted):
    maps, densities, truths = planted
    found = learn(maps[:14], truths[:14])
    assert found.blur * 64 == pytest.approx(2.2, rel=0.1)
    assert found.center_over_edge() == pytest.approx(np.exp(2), rel=0.3)
    assert (np.diff(found.gains) >= 0).all()
    lost = [
        metrics.log_likelihood(ModelDensity(density), truth)
        - metrics.log_likelihood(found.density(saliency, SHAPE), truth)
        for saliency, density, truth in list(zip(maps, densities, truths, strict=True))[14:]
    ]
    assert np.mean(lost) < 0.03


def test_an_images_fit_owes_nothing_to_its_own_fixations(planted):
    maps, truths = (dict(zip("abcd", each, strict=False)) for each in planted[::2])
    before = cross_validate("abcd", maps.get, truths.get)
    truths["a"] = Fixations([[0, 0]] * 9, SHAPE)
    after = cross_validate("dcba", maps.get, truths.get)
    assert after.folds == before.folds
    same = [a == b for a, b in zip(after.conversions, before.conversions, strict=True)]
    assert same == [fold == before.folds["a"] for fold in range(4)]


@pytest.mark.parametrize(
    "make",
    [
        lambda density: np.full((7, 9), 0.3),
        lambda density: density > 2 * density.mean(),
        lambda density: np.log(density) * 1e6,
        lambda density: density[::2, ::2] * 1e-30,
        ModelDensity,
    ],
    ids=["constant", "binary", "negative", "tiny and small", "density"],
)
def test_any_kind_of_map_can_be_fitted(make, truths):
    maps = [make(blobs(index)) for index in range(8)]
    found = learn(maps[:6], truths[:6])
    bits = [metrics.log_likelihood(found.density(maps[i], SHAPE), truths[i]) for i in (6, 7)]
    ideal = [metrics.log_likelihood(ModelDensity(blobs(i)), truths[i]) for i in (6, 7)]
    assert np.mean(bits) > (0 if np.shape(maps[0]) == (7, 9) else np.mean(ideal) - 0.3)


def test_a_fit_needs_two_images_with_fixations(truths):
    read_truth = {"a": truths[0], "b": Fixations([], SHAPE)}.get
    with pytest.raises(InputError, match="two images or more"):
        cross_validate("ab", lambda name: blobs(0), read_truth)


def test_blurring_the_observers_density_by_its_factors_equals_blurring_its_pixels():
    truths = recording([blobs(index) ** 0.3 for index in range(8)], observers=4, each=3, sigma=9)
    for seen in (truths[0], truths[0].part(truths[0].observers < 2)):
        density, blur = HumanModel.fit(truths).density(truths[0], seen), Blur(9.0)
        assert blur.is_quicker_on(density.factors), "the factors must be used"
        assert density.values.sum() == pytest.approx(1, abs=1e-14)
        np.testing.assert_allclose(density.blurred(blur), blur.of_map(density.values), rtol=1e-12)


def test_a_conversion_interpolates_as_numpy_does():
    rng = np.random.default_rng(0)
    for knots in (2, 3, 20):
        levels, gains = np.sort(rng.random((2, knots)))
        saliency = rng.uniform(-0.2, 1.2, SHAPE)
        saliency[0, :knots] = levels
        conversion = Conversion(False, 0.0, tuple(levels), tuple(gains), 1.0, (1.0, 1.0), 1.0)
        expected = np.interp(saliency, levels, gains)
        found = conversion.density(saliency, SHAPE).values
        np.testing.assert_allclose(found, expected / expected.sum(), rtol=1e-13)


@pytest.mark.parametrize("shape", [(96, 128), (97, 64), (211, 301)])
def test_an_enlarged_density_is_blurred_as_its_pixels_are(shape):
    density, blur = ModelDensity(blobs(0) ** 0.2).resized(shape), Blur(7.0)
    assert blur.is_quicker_on(density.factors)
    np.testing.assert_allclose(density.blurred(blur), blur.of_map(density.values), rtol=1e-12)


@pytest.mark.parametrize("sigma", [0, 1.5, 40])
def test_some_rows_of_a_blur_are_those_of_scipys_filter(sigma):
    rng = np.random.default_rng(0)
    plane, rows = rng.random((300, 20)), rng.integers(300, size=150)
    expected = gaussian_filter(plane, (sigma, 0), mode="nearest")[rows]
    np.testing.assert_allclose(Blur(sigma, "nearest").down_at(rows, plane), expected, rtol=1e-12)


@pytest.mark.parametrize("size", [(131, 177), (250, 301), (291, 399), (60, 300), (37, 53)])
def test_a_resized_density_stays_flat_where_it_was(size):
    values = np.ones(size)
    values[:5, :5] = 7
    assert np.ptp(ModelDensity(values).at_size((97, 133))[30:, 40:]) == 0
