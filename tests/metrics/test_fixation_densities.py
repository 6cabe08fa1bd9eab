"""Models that are densities, weighted fixations, and the centre bias."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import gaussian_filter

from salbench import metrics
from salbench.errors import InputError
from salbench.evaluation.densities.human import center_density
from salbench.metrics import (
    PROTOCOLS,
    FixationPool,
    Fixations,
    ModelDensity,
    Scores,
    measure,
    stack,
)
from salbench.metrics.fixations.blur import Blur
from salbench.metrics.fixations.scores import on_scale, over_baseline
from tests.metrics.gaze import SHAPE, blobs, recording
from tests.metrics.scenes import points, saliency


def test_a_density_and_its_logarithm_score_exactly():
    density = blobs(0)
    truth = recording([density] * 3)[0]
    plain = measure(ModelDensity(density * 7), truth)
    logarithmic = measure(ModelDensity(np.log(density) - 900, log=True), truth)
    bits = np.log2(density.ravel()[truth.pixels] * density.size).mean()
    assert plain["log_likelihood"] == pytest.approx(bits, abs=1e-12)
    for name, value in plain.items():
        np.testing.assert_allclose(logarithmic[name], value, atol=1e-4)
    # MIT's code would subtract the minimum.
    assert metrics.log_likelihood(ModelDensity(density + 1), truth, protocol="mit") < 1e-2


def test_a_log_density_may_rule_pixels_out_and_have_any_size():
    logs = np.zeros((24, 32), np.float32)
    logs[:, 16:] = -np.inf
    found = metrics.log_likelihood(ModelDensity(logs, log=True), Fixations([[3, 3]], SHAPE))
    assert found == pytest.approx(1)


@pytest.mark.parametrize("shape", [(8, 60), (8, 400), (300, 6), (90, 120), (10, 12)])
def test_resizing_a_density_keeps_the_probability_of_every_pixel(shape):
    for place in range(30):
        peak = np.zeros((30, 40))
        peak[place, place] = 1
        alone = ModelDensity(peak).at_size(shape)
        assert alone.sum() == pytest.approx(1)
        # A single 1 is no 8-bit map, and must not be rounded as one.
        np.testing.assert_allclose(alone, ModelDensity(peak + 1e-15).at_size(shape), atol=1e-9)


@pytest.mark.parametrize(("down", "across"), [(2, 2), (3, 3), (1, 2)])
def test_shrinking_by_whole_factors_ranks_pixels_as_the_means_of_their_blocks(down, across):
    nearly_flat = 1 + 1e-8 * np.random.default_rng(0).random((12 * down, 16 * across))
    means = nearly_flat.reshape(12, down, 16, across).mean(axis=(1, 3))
    shrunk = ModelDensity(nearly_flat).at_size((12, 16))
    np.testing.assert_array_equal(shrunk.argsort(axis=None), means.argsort(axis=None))


@pytest.mark.parametrize(
    ("values", "cause"), [(-np.eye(3), "log-density"), (np.zeros((3, 3)), "sums to 0")]
)
def test_what_is_no_density_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        ModelDensity(values)


@pytest.mark.parametrize("protocol", ["qian2013", "mit"])
def test_each_metric_gets_a_better_map_than_the_density_itself(protocol):
    densities = [blobs(index) for index in range(40)]
    truths = recording(densities, observers=3, each=4, sigma=3)

    def summary(wrap):
        pairs = zip(map(wrap, densities), truths, strict=True)
        return Scores(protocol, stack([measure(*pair, protocol) for pair in pairs])).summary()

    best = summary(lambda density: ModelDensity(density, mean_density=np.mean(densities, axis=0)))
    plain = summary(np.asarray)
    blurred = summary(lambda density: gaussian_filter(density, 3, mode="constant"))
    assert [best[name] for name in ("auc", "nss")] == pytest.approx([plain["auc"], plain["nss"]])
    assert [best["cc"], best["kl"]] == pytest.approx([blurred["cc"], blurred["kl"]])
    assert best["kl"] < plain["kl"]
    assert best["sim"] > max(blurred["sim"], plain["sim"])
    assert all(best[name] > plain[name] for name in ("sauc", "cc", "auc_borji"))


@pytest.mark.parametrize("protocol", ["qian2013", "mit"])
def test_the_centre_bias_is_at_chance_in_shuffled_auc(protocol):
    truth = recording([blobs(index) for index in range(4)])[0]
    found = metrics.sauc(center_density(truth), truth, protocol=protocol)
    assert found == pytest.approx(0.5, abs=1e-9)


def test_the_centre_bias_is_the_likeliest_blur_of_the_other_images():
    truths = recording([blobs(index) for index in range(8)])
    bandwidth, share, bits = truths[0].others.pool.center_bias.smoothing
    counts = [np.bincount(each.pixels, minlength=48 * 64).reshape(SHAPE) for each in truths]

    def density(index, bandwidth):
        others = (sum(counts) - counts[index]) * 1.0
        blurred = gaussian_filter(others, np.multiply(SHAPE, bandwidth), truncate=7)
        return (1 - share) * blurred / blurred.sum() + share / blurred.size

    def likelihood(bandwidth):
        at = [density(i, bandwidth).ravel()[each.pixels] for i, each in enumerate(truths)]
        return np.log2(np.array(at) * 48 * 64).mean()

    np.testing.assert_allclose(truths[2].center_bias, density(2, bandwidth), atol=1e-9)
    assert bits == pytest.approx(likelihood(bandwidth), abs=1e-5)
    assert bits > max(likelihood(bandwidth * 1.2), likelihood(bandwidth / 1.2))


def test_the_centre_bias_serves_other_sizes_and_needs_other_images():
    pool = FixationPool([[[5, 5]], [[55, 55], [54, 54]], []], [(20, 20), (200, 200), (9, 9)])
    density = Fixations([], (40, 80), pool.others(2)).center_bias
    assert np.unravel_index(density.argmax(), density.shape) == pytest.approx((10.5, 21.5), abs=0.5)
    with pytest.raises(InputError, match="two images or more"):
        _ = Fixations([[1, 1]], (9, 9), FixationPool([[[1, 1]]], [(9, 9)]).others(0)).center_bias


def as_density(values):
    return ModelDensity(values, mean_density=blobs(1))


@pytest.mark.parametrize("wrap", [np.asarray, lambda values: values * np.pi, as_density])
@given(weights=arrays(int, (2, 9), elements=st.integers(0, 3)).filter(lambda w: w.any(1).all()))
def test_a_weight_counts_as_so_many_fixations(wrap, weights):
    xy = [points(0), points(0)[::-1] // 2]
    repeated = [each.repeat(times, axis=0) for each, times in zip(xy, weights, strict=True)]
    weighted_pool = FixationPool(xy, [SHAPE] * 2, weights * 0.25)
    truths = (
        Fixations(xy[0], SHAPE, weighted_pool.others(0), weights=weights[0] * 0.25),
        Fixations(repeated[0], SHAPE, FixationPool(repeated, [SHAPE] * 2).others(0)),
    )
    names = ["auc", "auc_borji", "sauc", "nss", "ig", "log_likelihood", "cc", "kl", "auc_judd"]
    protocol = replace(PROTOCOLS["qian2013"], judd_jitter=False)
    weighted, plain = (measure(wrap(saliency(0)), truth, protocol, names) for truth in truths)
    for name in [*names, "roc"]:
        np.testing.assert_allclose(weighted[name], plain[name], atol=1e-6, err_msg=name)


def test_a_mean_over_fixations_weighs_images_by_their_weights():
    truths = [Fixations([xy], SHAPE, weights=[w]) for xy, w in (([25, 20], 3), ([60, 40], 1))]
    measured = stack([measure(saliency(0), truth, "pysaliency", ["nss"]) for truth in truths])
    expected = np.average(measured["nss"], weights=[3, 1])
    assert Scores("pysaliency", measured).summary()["nss"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "extra", [{"weights": [1]}, {"weights": [1, -1]}, {"weights": [1, np.nan]}, {"observers": [1]}]
)
def test_weights_and_observers_must_fit_the_fixations(extra):
    with pytest.raises(InputError, match=r"weights|observers"):
        Fixations([[1, 1], [2, 2]], SHAPE, **extra)


@given(
    values=arrays(
        float, (6, 7), elements=st.floats(-1e6, 1e6) | st.sampled_from([0, -0.0, 1e-300])
    ),
    places=st.lists(st.integers(0, 41), min_size=1),
)
def test_the_auc_of_a_float_map_is_exact(values, places):
    values[0, 0] = -0.5  # so that it is not taken for an 8-bit map
    at = values.ravel()[places, None]
    expected = (at > values.ravel()).mean() + (at == values.ravel()).mean() / 2
    large = np.tile(values, (25, 25))  # a small one would simply be sorted
    truth = Fixations(np.transpose(np.divmod(places, 7)[::-1]), large.shape)
    assert metrics.auc(large, truth) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("border", "mode"), [("zero", "constant"), ("reflect", "reflect"), ("nearest", "nearest")]
)
@pytest.mark.parametrize("sigma", [0, 1.5, 40])
def test_the_blur_of_a_map_is_scipys(border, mode, sigma):
    values = saliency(0, (100, 70)) * 1.0
    expected = gaussian_filter(values, sigma, mode=mode)
    np.testing.assert_allclose(Blur(sigma, border).of_map(values), expected, atol=1e-10)


@pytest.mark.parametrize("shape", [(100, 150), (200, 256)], ids=["padded", "wraps round"])
def test_mit_blurs_with_a_fourier_low_pass_unless_given_a_sigma(shape):
    xy, binary = np.array([[0, 0], [70, 50], [shape[1] - 1, 60]]), np.zeros(shape)
    binary[xy[:, 1], xy[:, 0]] = 1
    gains = 0.5 ** ((np.fft.fftfreq(256, 1 / 256) / 8) ** 2)
    filtered = np.fft.ifft2(np.fft.fft2(binary, (256, 256)) * np.outer(gains, gains)).real
    expected, mit = filtered[: shape[0], : shape[1]], PROTOCOLS["mit"]
    found = Fixations(xy, shape, dataset_sigma=3).density_under(mit)
    np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-9)
    chosen = Fixations(xy, shape, sigma=3)
    assert chosen.density_under(mit).values == pytest.approx(chosen.density.values)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flaws", [[np.nan], [np.inf], [-np.inf], [np.inf, -np.inf]])
@pytest.mark.parametrize("start", [0, 1001])
@pytest.mark.parametrize("ground", [0.0, 0.37])
def test_a_value_that_is_not_finite_is_refused_wherever_it_is(flaws, start, ground):
    values = np.full(SHAPE, ground)
    values.flat[start + 13 * np.arange(len(flaws))] = flaws
    with pytest.raises(InputError, match="map contains NaN or infinite"):
        measure(values, Fixations(points(0), SHAPE))
    with pytest.raises(InputError, match="density contains NaN or infinite"):
        metrics.Density(values)


def test_contrast_is_the_grey_at_fixations_minus_the_grey_elsewhere():
    values = np.array([[255, 51, 0], [0, 102, 51]], np.uint8)
    found = metrics.contrast(values, Fixations([[0, 0], [1, 1]], (2, 3)))
    assert found == pytest.approx(0.7 - 0.1)


def test_gain_explained_is_a_ratio_of_means():
    def statistics(bits):
        return {"log_likelihood": np.array(bits), "fixations": np.array([5, 9, 0])} | {
            "constant_map": np.zeros(3, bool)
        }

    center, model, human = map(statistics, ([0.5, 1, 0], [1.5, 1, 0], [1.5, 4, 0]))
    protocol = PROTOCOLS["qian2013"]
    found = [
        Scores(protocol, on_scale(each, center, human, protocol)).per_image()["ig_explained"]
        for each in (center, model, human)
    ]
    assert found[1].mean() == pytest.approx(1 / 4)
    # The ends are certain, whichever images are drawn.
    np.testing.assert_allclose([found[0], found[2]], [[0, 0, 0], [1, 1, 1]], atol=1e-12)
    assert "ig_explained" not in on_scale(model, center, center, protocol)
    assert not over_baseline(model, model)["ig"].any()
