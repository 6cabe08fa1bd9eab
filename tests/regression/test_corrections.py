"""`compare` refuses the scores of 0.2.0 that a correction has changed, and only those."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import salbench
from salbench.errors import InputError
from salbench.regression.baseline import Baseline
from tests.datasets.files import folder, save, save_cat2000
from tests.metrics.scenes import mask, saliency

MAP, MASK = saliency(1), mask(1)
ONE_HOLE = np.full_like(MASK, 255)
ONE_HOLE[0, 0] = 0
MARGIN = np.pad(np.full((40, 56), 255, np.uint8), 4)


@pytest.fixture(autouse=True)
def _two_maps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder("maps", [MAP, saliency(2)])


def evaluated(out="out", **options):
    return salbench.evaluate("maps", out=out, report={"formats": []}, **options)


def as_in_format_2(results):
    """Return a baseline that describes the same files as 0.2.0 did, with the present scores."""
    baseline = Baseline.of(results).model_dump() | {"salbench_baseline": 2}
    for dataset in baseline["datasets"].values():
        dataset["scored_in_format"] = 2
        dataset["truth_digest"] = dataset.pop("former_truth_digest", "") or dataset["truth_digest"]
        for method in dataset["methods"].values():
            method["corrections"] = []
    return save("old.json", json.dumps(baseline))


def assert_refused(results, reason, **options):
    old = as_in_format_2(results)
    for sides in ((old, results), (results, old)):
        with pytest.raises(InputError, match=reason):
            salbench.compare(*sides, **options)
    assert salbench.compare(results, results, **options).changes


def assert_compares(results, **options):
    assert salbench.compare(as_in_format_2(results), results, **options).changes


def table(first):
    rows = [f"{image},p,{first + k},{20 + 9 * k},{20 + image}" for image in (0, 1) for k in (0, 1)]
    path = save("t.csv", "\n".join(["image,observer,order,x,y", *rows]))
    return {"fixations": path, "size": "64x48"}


def osie_file(x):
    viewings = np.array([([x, 30], [20, 25])], [("fix_x", object), ("fix_y", object)])
    images = [(f"{name}.jpg", viewings) for name in (0, 1)]
    savemat("osie.mat", {"fixations": np.array(images, [("img", object), ("subjects", object)])})
    return {"fixations": "osie.mat", "size": "64x48"}


def cat2000():
    save_cat2000("data")
    shutil.rmtree("maps")
    folder("maps/Art", [MAP, saliency(2)])
    return {"dataset": "cat2000"}


def test_a_map_that_is_now_read_as_grey():
    folder("masks", [MASK, MASK])
    save("maps/1.png", np.dstack([MAP, ONE_HOLE]))
    assert_refused(evaluated(masks="masks"), "a map's alpha channel")
    assert_compares(evaluated(masks="masks", map_channel="alpha"))
    assert_compares(evaluated(masks="masks", limit=1))


@pytest.mark.parametrize("planes", [[MAP, MAP], [MAP, MASK, MAP, MASK], [MAP, MAP * 0 + 255]])
def test_maps_that_are_read_as_before(planes):
    save("maps/1.png", np.dstack(planes))
    assert_compares(evaluated(masks=folder("masks", [MASK, MASK])))


def test_a_fit_and_a_blur_depend_on_their_folders_channel():
    save("maps/1.png", np.dstack([MAP, ONE_HOLE]))
    options = table(first=1)
    assert_refused(evaluated(fit=True, **options), "alpha channel", methods=["maps+fit"])
    config = save("blur.yaml", "own_methods: {maps: {maps: maps, parameters: {blur: 0.02}}}")
    assert_refused(evaluated(config=config, **options), "alpha channel")


def with_density(density):
    """Score a density against the fixations on two images of 64×48 pixels."""
    shutil.rmtree("maps")
    Path("maps").mkdir()
    for name in (0, 1):
        np.save(f"maps/{name}.npy", density)
    return evaluated(returns="density", metrics=["auc", "nss"], **table(first=1))


@pytest.mark.parametrize(
    ("shape", "peak", "floor", "is_changed"),
    [
        pytest.param((100, 130), np.s_[:50], 0.1, True, id="shrunk, with a flat part"),
        pytest.param((100, 130), np.s_[:50], 0, False, id="shrunk, with zeros"),
        pytest.param((100, 130), np.s_[:], 0.1, False, id="shrunk, without ties"),
        pytest.param((96, 128), np.s_[:50], 0.1, False, id="halved"),
        pytest.param((30, 150), np.s_[:], 0.1, True, id="enlarged and shrunk"),
        pytest.param((12, 16), np.s_[5, 5], 0, True, id="enlarged from a single 1"),
        pytest.param((12, 16), np.s_[:6], 0.1, False, id="enlarged"),
        pytest.param((48, 64), np.s_[:6], 0.1, False, id="not resized"),
    ],
)
def test_a_density_that_is_now_resized_otherwise(shape, peak, floor, is_changed):
    density = np.full(shape, floor, float)
    density[peak] += np.random.default_rng(0).random(density[peak].shape)
    results = with_density(density)
    if is_changed:
        assert_refused(results, "when it resized it")
    else:
        assert_compares(results)


def test_a_shrunk_density_that_is_nearly_flat_has_changed_too():
    nearly_flat = 1 + 1e-9 * np.random.default_rng(0).random((100, 130))
    assert_refused(with_density(nearly_flat), "when it resized it")


def test_ties_that_do_not_outlast_the_shrinking_change_nothing():
    stripes = np.random.default_rng(0).random((100, 1)) + np.ones(130)
    assert_compares(with_density(stripes))


def test_a_mask_that_is_now_read_as_grey():
    folder("masks", [MASK, np.dstack([MASK, ONE_HOLE])])
    assert_refused(evaluated(masks="masks"), "the ground truth's alpha channel")
    assert_compares(evaluated(masks="masks", limit=1))


def test_a_masks_channel_counts_only_where_it_changes_the_mask():
    folder("masks", [MASK, np.dstack([MASK, MARGIN])])
    grey = evaluated("grey", masks="masks", truth_channel="grey")
    alpha = evaluated("alpha", masks="masks", truth_channel="alpha")
    assert_compares(alpha)
    with pytest.raises(InputError, match="other ground truth"):
        salbench.compare(grey, alpha)

    save("masks/1.png", MASK)
    chosen = evaluated("grey", masks="masks", truth_channel="grey")
    assert salbench.compare(as_in_format_2(evaluated(masks="masks")), chosen).changes


def test_an_order_column_that_chooses_other_fixations_than_its_ranks():
    assert_refused(evaluated(order="2-", **table(first=2)), "a table's own numbers")
    assert_compares(evaluated(order="1-", **table(first=2)))
    assert_compares(evaluated(**table(first=2)))
    assert_compares(evaluated(order="2-", **table(first=0)))


def test_ground_truth_that_was_read_otherwise_is_not_drawn():
    folder("masks", [MASK, np.dstack([MASK, ONE_HOLE])])
    for options, drawn in [({"masks": "masks"}, ["0"]), ({"order": "2-", **table(first=2)}, [])]:
        results = evaluated(**options)
        older = replace(results, record=results.record.model_copy(update={"format": 2}))
        (name,) = results.record.datasets
        assert [each for each in "01" if older.truth_picture(name, each) is not None] == drawn
        assert results.truth_picture(name, "1") is not None


def test_a_gain_over_a_fit_depends_on_that_fits_channel():
    save("maps/1.png", np.dstack([MAP, ONE_HOLE]))
    results = evaluated(fit=True, ig_baseline="maps+fit", **table(first=1))
    assert_refused(results, "--ig-baseline", methods=["center-fitted"], metrics=["ig"])


def test_points_that_rounding_moves():
    assert_refused(evaluated(**osie_file(x=20.7)), "its authors round them")
    assert_compares(evaluated(**osie_file(x=20.2)))


def test_the_standard_osie_notes_its_rounding():
    folder("data/osie/data/stimuli", [MAP, MAP], "{}.jpg")
    Path("data/osie/data/eye").mkdir()
    Path(osie_file(x=20.7)["fixations"]).rename("data/osie/data/eye/fixations.mat")
    assert_refused(evaluated(dataset="osie"), "its authors round them")


def test_the_sigma_of_cat2000_concerns_only_the_scores_of_its_densities():
    options = cat2000()
    results = evaluated(**options)
    assert_refused(results, "cannot compare cc of .* sigma of 38 px")
    assert_compares(results, metrics=["auc", "nss"])
    assert_compares(evaluated(protocol="mit", **options))
    assert_compares(evaluated(sigma=3, **options))


def test_old_scores_at_the_new_sigma_compare():
    options = cat2000()
    old = as_in_format_2(evaluated(sigma=round(64 * 40 / 1920, 6), **options))
    assert salbench.compare(old, evaluated(**options)).changes


def test_a_correction_does_not_excuse_other_ground_truth():
    options = cat2000()
    old = as_in_format_2(evaluated(**options))
    savemat("data/cat2000/trainSet/FIXATIONLOCS/Art/0.mat", {"fixLocs": np.eye(48, 64)})
    with pytest.raises(InputError, match="other ground truth"):
        salbench.compare(old, evaluated(**options), metrics=["nss"])
