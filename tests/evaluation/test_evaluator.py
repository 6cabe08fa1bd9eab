import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from salbench import Evaluator, InputError
from salbench.metrics import Fixations, ModelDensity, nss
from tests.metrics.scenes import mask, points, saliency
from tests.test_docs import blocks

LOGITS = np.array([saliency(i) / 16 - 8 for i in range(5)], np.float32)
MAPS = expit(LOGITS, dtype=float)
MASKS = np.array([mask(i) for i in range(5)])


def one_by_one(maps=MAPS, masks=MASKS, protocol="pysod", **options):
    evaluator = Evaluator(protocol, **options)
    for pair in zip(maps, masks, strict=True):
        evaluator.add(*pair)
    return evaluator


@pytest.mark.parametrize(
    "convert",
    [
        lambda batch: batch,
        lambda batch: batch[..., None],
        lambda batch: torch.tensor(batch)[:, None],
        lambda batch: torch.tensor(batch, dtype=torch.float64, requires_grad=True),
        lambda batch: (torch.tensor(each)[None] for each in batch),
    ],
)
def test_a_batch_scores_as_its_images_do(convert):
    evaluator = Evaluator("pysod")
    evaluator.add_batch(convert(MAPS), convert(MASKS))
    assert evaluator.result() == one_by_one().result()


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
def test_half_precision_is_read_exactly(precision):
    maps, masks = torch.tensor(MAPS).to(precision), torch.tensor(MASKS > 0).to(precision)
    evaluator = Evaluator("pysod")
    evaluator.add_batch(maps, masks)
    assert evaluator.result() == one_by_one(maps.double().numpy()).result()


def test_a_list_may_hold_images_of_different_sizes():
    masks = [mask(i, (40 + i, 70 - i)) for i in range(5)]
    evaluator = Evaluator("pysod")
    evaluator.add_batch(MAPS, masks, torch.arange(10, 15))
    assert evaluator.result().scores == one_by_one(MAPS, masks).result().scores
    assert evaluator.result().names == ["10", "11", "12", "13", "14"]


@given(st.lists(st.integers(0, 5), max_size=3), st.sampled_from([None, "pysod"]))
def test_pickled_and_merged_parts_give_exactly_the_whole(cuts, protocol):
    splits = zip(np.split(MAPS, sorted(cuts)), np.split(MASKS, sorted(cuts)), strict=True)
    first, *rest = (pickle.loads(pickle.dumps(one_by_one(*part, protocol))) for part in splits)
    merged, whole = first.merge(*rest).result(), one_by_one(protocol=protocol).result()
    assert merged == whole
    np.testing.assert_equal(
        [merged.curves(), merged.per_image()], [whole.curves(), whole.per_image()]
    )


@pytest.mark.parametrize("other", [{"protocol": "cheng"}, {"metrics": "mae"}, {"void": 7}])
def test_evaluators_with_other_settings_do_not_merge(other):
    with pytest.raises(InputError, match="same protocol, metrics and options"):
        one_by_one().merge(one_by_one(**other))


def test_dropping_repeats_needs_names():
    with pytest.raises(InputError, match="needs the images' names"):
        one_by_one().merge(one_by_one(), drop_repeats=True)


def test_no_pixels_are_kept():
    names = ["s_measure", "weighted_f", "auc", "hce", "si_max_f"]
    large = one_by_one(MAPS, MASKS.repeat(9, axis=1).repeat(9, axis=2), metrics=names)
    assert len(pickle.dumps(large)) == len(pickle.dumps(one_by_one(metrics=names))) < 5 * 4000
    kept = [array for image in large._images for array in image.statistics.values()]
    assert all(array.base is None for array in kept)


def test_logits_need_their_activation():
    assert one_by_one(LOGITS, activation="sigmoid").result() == one_by_one().result()
    with pytest.raises(InputError, match=r'image 0: .* like logits; pass activation="sigmoid"'):
        one_by_one(LOGITS)


def test_log_densities_are_scored_as_densities():
    fixations = [Fixations(points(i), (48, 64)) for i in range(5)]
    evaluator = Evaluator(metrics="nss", activation="exp")
    evaluator.add_batch(torch.tensor(LOGITS), fixations)
    expected = [nss(ModelDensity(s, log=True), f) for s, f in zip(LOGITS, fixations, strict=True)]
    assert evaluator.result()["nss"] == pytest.approx(np.mean(expected))


def test_void_pixels_and_empty_masks_can_be_left_out():
    labels = MASKS // 255
    labels[:, 40:], labels[1] = 255, 0
    result = one_by_one(labels == 1, labels, void=255, skip_empty=True).result()
    assert (result["max_f"], result.names) == (1, ["0", "2", "3", "4"])
    assert result.ignored == {"skipped empty masks": 1}
    assert result.notes == ["weighted_f is absent: it cannot leave out void pixels."]


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((MAPS[0], MASKS[0]), "use add for one image"),
        ((MAPS, MASKS[1:]), "5 maps and 4 masks"),
        ((MAPS, MASKS, ["a"]), "5 maps and 1 names"),
        ((MAPS, MASKS, "abcde"), "names is a list"),
        ((np.stack([MAPS, MAPS], axis=1), MASKS), "one grey image"),
        (([*MAPS[:4], MAPS[4] * np.nan], MASKS), "image 9: the map contains NaN"),
    ],
)
def test_a_mistaken_batch_adds_nothing(batch, message):
    evaluator = one_by_one()
    with pytest.raises(InputError, match=message):
        evaluator.add_batch(*batch)
    assert evaluator.result() == one_by_one().result()


def test_the_recipes_alone_and_on_two_ranks(tmp_path):
    (tmp_path / "recipes.py").write_text("".join(blocks("api.md#In a training loop", "python")))
    np.savez(tmp_path / "data.npz", logits=LOGITS, masks=MASKS)
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [sys.executable, Path(__file__).with_name("two_ranks.py")],
        cwd=tmp_path,
        env=os.environ | loopback | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        check=True,
        timeout=300,
    )
    expected = one_by_one().result().scores
    for name in ("alone", "rank0", "rank1"):
        plain, metric = json.loads((tmp_path / f"{name}.json").read_text())
        assert plain == pytest.approx(expected, abs=1e-12)
        assert metric == pytest.approx(
            {key: expected[key] for key in ("mae", "s_measure", "max_f")}
        )
