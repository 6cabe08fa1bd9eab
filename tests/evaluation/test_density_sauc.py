"""Shuffled AUC of a density, which is divided by the model's own mean density."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import salbench
from salbench import metrics
from salbench.datasets.images import read_photo
from salbench.datasets.opening import open_standard
from salbench.metrics import ModelDensity
from salbench.regression.baseline import Baseline
from tests.promises.scenes import NAMES, SHAPE, make_maps, make_scene, save

NO_FIGURES = {"formats": []}


def centre(shape):
    """Return a Gaussian with a sigma of a quarter of each side."""
    down, across = (np.exp(-8 * ((np.arange(side) + 0.5) / side - 0.5) ** 2) for side in shape)
    return np.outer(down, across)


@pytest.fixture
def scene(tmp_path):
    rng = np.random.default_rng(0)
    scene = make_scene(tmp_path, "table", rng)
    scene.densities = make_maps(tmp_path / "ours", "density", rng)
    scene.options = scene.paths | {"returns": "density", "units": "images"}
    return scene


def test_toronto_agrees_with_pysaliency(data_dir, reference_dir, tmp_path):
    """The values are those of pysaliency 0.2.22, used as the MIT/Tübingen benchmark uses it."""
    toronto = open_standard("toronto", data_dir)
    for name in toronto.names:
        signature = salbench.predict("is", read_photo(toronto.images[name]))
        shape = signature.shape
        plain = gaussian_filter(signature, 8, mode="nearest") + 0.05
        save(tmp_path / "plain" / name, np.float32(plain))
        save(tmp_path / "centred" / name, np.float32(plain * centre(shape)))
    for density, rows in pd.read_csv(reference_dir / "scorers/density-sauc.csv").groupby("density"):
        options = {"protocol": "pysaliency", "returns": "density", "metrics": ["sauc"]}
        found = salbench.evaluate(
            tmp_path / density, dataset="toronto", data_dir=data_dir, **options
        )
        assert found["sauc"] == pytest.approx(
            np.average(rows["sauc"], weights=rows["fixations"]), abs=1e-3
        )


def test_it_is_the_auc_of_the_density_over_the_mean_of_the_others(scene):
    expected = []
    for index, (density, truth) in enumerate(zip(scene.densities, scene.truths, strict=True)):
        others = np.delete(scene.densities, index, axis=0).mean(axis=0)
        expected.append(metrics.sauc(density / others, truth))
        assert metrics.sauc(density, truth, mean_density=others) == pytest.approx(expected[-1])
    found = salbench.evaluate(scene.folder / "ours", **scene.options)
    assert list(found.to_frame()["sauc"]) == pytest.approx(expected)


@settings(max_examples=10)
@given(
    shapes=st.lists(st.sampled_from([(120, 160), (160, 120), (150, 150)]), min_size=3, max_size=4)
)
def test_a_density_that_ignores_the_image_scores_chance_at_any_sizes(shapes, tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("sizes"), np.random.default_rng(0), ["image,x,y"]
    for index, shape in enumerate(shapes):
        save(folder / "centre" / str(index), centre(shape))
        points = rng.uniform(0.15, 0.85, (30, 2)) * shape[::-1]
        rows += [f"{index},{x:.1f},{y:.1f}" for x, y in points]
    (folder / "gaze.csv").write_text("\n".join(rows))
    truth = {"fixations": folder / "gaze.csv", "size": "maps"}
    assert salbench.evaluate(folder / "centre", returns="density", **truth)["sauc"] == 0.5


def test_shards_and_cores_change_nothing_and_one_edit_reaches_every_shard(scene, monkeypatch):
    monkeypatch.setattr("salbench.evaluation.averaging._IMAGES_PER_PART", 2)
    (scene.folder / "config.yaml").write_text("shard_size: 2")
    stored = {"out": scene.folder / "out", "config": scene.folder / "config.yaml", "fit": True}
    for _ in range(2):
        results = salbench.evaluate(
            scene.folder / "ours", report=NO_FIGURES, **stored, **scene.options
        )
        plain = salbench.evaluate(scene.folder / "ours", cores=2, fit=True, **scene.options)
        assert results.score("gaze", "ours", "sauc") == plain["sauc"]
        assert results.score("gaze", "ours+fit", "sauc") == plain.fitted["sauc"]
        assert results.score("gaze", "center-fitted", "sauc") == 0.5
        save(scene.folder / "ours" / NAMES[-1], centre(SHAPE) ** 9)


def test_a_fit_of_maps_that_say_nothing_scores_chance(scene):
    """Each fold learns its own centre bias, which must not show in the other folds' scores."""
    for name in NAMES:
        save(scene.folder / "flat" / name, np.full(SHAPE, 128, np.uint8))
    found = salbench.evaluate(scene.folder / "flat", fit=True, units="images", **scene.paths)
    assert list(found.fitted.to_frame()["sauc"]) == [0.5] * len(NAMES)


def test_a_gain_over_a_corrected_method_is_noted_as_corrected(scene):
    make_maps(scene.folder / "logs", "log-density", np.random.default_rng(1))
    folders = [scene.folder / "ours", scene.folder / "logs"]
    stored = {"out": scene.folder / "out", "report": NO_FIGURES}
    results = salbench.evaluate(folders, ig_baseline="logs", **stored, **scene.paths)
    assert "ig-baseline" in Baseline.open(results).datasets["gaze"].methods["ours"].corrections


def test_a_comparison_says_which_side_is_a_density(scene):
    for returns in ("density", "map"):
        options = scene.options | {"returns": returns, "out": scene.folder / returns}
        salbench.evaluate(scene.folder / "ours", report=NO_FIGURES, **options)
    (change,) = salbench.compare(scene.folder / "density", scene.folder / "map").changes
    assert change.remarks == ["in the base, maps scored as densities: 5"]


def test_a_limit_takes_the_mean_over_the_scored_images_and_says_so(scene):
    found = salbench.evaluate(scene.folder / "ours", limit=2, **scene.options)
    first = metrics.sauc(scene.densities[0], scene.truths[0], mean_density=scene.densities[1])
    assert found.to_frame()["sauc"][0] == pytest.approx(first)
    assert "its mean over only these 2 images" in " ".join(found.remarks)
    assert "sauc" not in salbench.evaluate(scene.folder / "ours", limit=1, **scene.options).scores


def test_arrays_need_their_mean(scene):
    evaluator = salbench.Evaluator(returns="density")
    evaluator.add_batch(scene.densities, scene.truths)
    assert "sauc" not in evaluator.result().scores and "auc" in evaluator.result().scores
    assert "no sauc" in " ".join(evaluator.result().remarks)
    density, truth = ModelDensity(scene.densities[0]), scene.truths[0]
    with pytest.raises(salbench.InputError, match="mean_density="):
        salbench.Evaluator(metrics=["sauc"]).add(density, truth)
    with pytest.raises(salbench.InputError, match="mean_density="):
        metrics.sauc(density, truth)


def test_only_its_shuffled_auc_is_not_compared_with_that_of_format_2(scene):
    results = salbench.evaluate(
        [scene.folder / "ours", "human"],
        out=scene.folder / "out",
        report=NO_FIGURES,
        **scene.options,
    )
    older = Baseline.of(results).model_dump()
    older["datasets"]["gaze"]["scored_in_format"] = 2
    for method in older["datasets"]["gaze"]["methods"].values():
        method["corrections"] = []
    Baseline(**older).save(scene.folder / "old.json")
    with pytest.raises(
        salbench.InputError, match=r"cannot compare sauc of ours .* by center-fitted"
    ):
        salbench.compare(scene.folder / "old.json", results)
    assert not salbench.compare(scene.folder / "old.json", results, metrics=["cc"]).regressed
    assert not salbench.compare(scene.folder / "old.json", results, methods=["human"]).regressed
