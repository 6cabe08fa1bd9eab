"""Each convention in which SI-SOD (Ferry-Li/SI-SOD, `metrics.py`) differs from PySODMetrics."""

from dataclasses import replace

import numpy as np
import pytest

import salbench
from salbench.metrics import PROTOCOLS, Mask, score
from tests.datasets.files import folder


def squares(*sides):
    """Return a mask of 20 × 60 pixels with a square in each third."""
    mask = np.zeros((20, 60), bool)
    for index, side in enumerate(sides):
        mask[:side, 20 * index : 20 * index + side] = True
    return mask


def scored(metric, saliency, mask, **fields):
    return score(metric, saliency, Mask(mask), protocol=replace(PROTOCOLS["pysod"], **fields))


def test_the_authors_count_the_background_as_an_object_too():
    # One of two boxes is all wrong, and the background is 5 times as large as both.
    pair = squares(10), squares(10, 10)
    assert scored("si_mae", *pair) == pytest.approx(1 / (2 + 5))
    assert scored("si_mae", *pair, si_mae_divisor="K + 1 + alpha") == pytest.approx(1 / (3 + 5))


def test_without_a_background_the_divisors_agree():
    full = np.ones((20, 60), bool)
    assert scored("si_mae", ~full, full, si_mae_divisor="K + 1 + alpha") == 1


def test_a_part_of_25_pixels_is_an_object_only_for_the_authors():
    mask = Mask(squares(10, 5))
    assert score("si_recall", squares(10), mask, protocol="pysod") == 1
    assert score("si_recall", squares(10), mask, protocol="si-sod") == 0.5


def test_the_authors_add_1_to_the_counts_at_100_thresholds():
    mask, curve = squares(10), "100 thresholds, counts + 1"
    precision, recall = 100 / 1201, 100 / 101  # the threshold 0 selects the whole image
    at_zero = 1.3 * precision * recall / (0.3 * precision + recall)
    assert scored("si_max_f", mask, mask, si_f_curve=curve) == pytest.approx(recall)
    mean = (at_zero + 99 * recall) / 100
    assert scored("si_mean_f", mask, mask, si_f_curve=curve) == pytest.approx(mean)


def test_the_authors_f_overlooks_the_third_object():
    pair = squares(10, 10), squares(10, 10, 10)
    assert scored("si_max_f", *pair) < 0.71
    assert scored("si_max_f", *pair, si_f_regions="bit codes") == 1


def test_more_objects_than_a_code_has_bits():
    mask = np.zeros((6, 700), bool)
    mask[:, np.arange(700) % 7 < 6] = True
    assert score("si_max_f", mask, Mask(mask), protocol="si-sod") == pytest.approx(36 / 37)


def test_the_tables_say_whose_metrics_they_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder("maps", [squares(10), squares(12)])
    options = {"masks": folder("masks", [squares(10, 10)] * 2), "extra_metrics": ["si_mae"]}
    ours = "Under zhai2021, the size-invariant metrics follow PySODMetrics"
    theirs = "Under si-sod, the size-invariant metrics follow their authors' program"
    assert salbench.evaluate("maps", masks="masks").notes == []
    assert salbench.evaluate("maps", **options).notes[0].startswith(ours)
    mine = replace(PROTOCOLS["pysod"], name="mine", si_smallest_object=9)
    assert "si_smallest_object=9" in salbench.evaluate("maps", protocol=mine, **options).notes[0]

    config = tmp_path / "both.yaml"
    config.write_text("protocols: {objects: [zhai2021, si-sod]}")
    salbench.evaluate("maps", out="out", config=config, report={"formats": []}, **options)
    tables = "".join(path.read_text() for path in tmp_path.glob("out/tables/**/*.md"))
    assert ours in tables and theirs in tables
