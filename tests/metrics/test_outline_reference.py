"""The outline and size-invariant metrics against their authors' programs, on 120 real pairs.

`objects-outlines.csv` has the values of xuebinqin/DIS b6764e2 (HCE), bowenc0221/boundary-iou-api
37d2558, hkchengrex/CascadePSP 481847c (mBA), davisvideochallenge/davis2017-evaluation ac7c43f and
Ferry-Li/SI-SOD 6c0d798, the last without its resizing.
"""

import csv

import cv2
import numpy as np
import pytest

from salbench.datasets.images import read_map, read_mask
from salbench.metrics import Mask, Scores, measure, stack

OUTLINES = ["hce", "boundary_iou", "mba", "davis_j", "davis_f"]
SIZE_INVARIANT = ["si_mae", "si_max_f", "si_mean_f"]
# The reference was made with OpenCV 5.1. In 4.12, `approxPolyDP` keeps other corners.
HCE_TOLERANCE = 0 if tuple(map(int, cv2.__version__.split(".")[:2])) >= (5, 1) else 3


@pytest.fixture(scope="module")
def pairs(data_dir, reference_dir):
    """By how the map is binarised: each row of the reference, with its map and its mask."""
    maps = reference_dir.parent / "maps"
    if not maps.is_dir():
        pytest.skip(f"needs other methods' maps in {maps}")
    found = {}
    with (reference_dir / "scorers" / "objects-outlines.csv").open() as file:
        for row in csv.DictReader(file):
            (path,) = (maps / row["method"] / row["dataset"]).glob(f"{row['image']}[._]*")
            mask = read_mask(data_dir / row["dataset"].lower() / "masks" / f"{row['image']}.png")
            found.setdefault(row["binarised"], []).append((row, read_map(path), mask))
    return found


def differences(pairs, protocol, metrics):
    """Return our value minus the authors', for each metric and pair."""
    assert len(pairs) == 120
    measured = [measure(saliency, Mask(mask), protocol, metrics) for _, saliency, mask in pairs]
    ours = Scores(protocol, stack(measured), metrics).own()
    return {name: ours[name] - [float(row[name]) for row, *_ in pairs] for name in metrics}


@pytest.mark.parametrize("binarised", ["minmax>0.5", "raw>128"])
def test_the_outline_metrics_are_their_authors(binarised, pairs):
    chosen = pairs[binarised]
    if binarised == "raw>128":
        chosen = [(row, saliency > 128, mask) for row, saliency, mask in chosen]
    found = differences(chosen, "zhai2021", OUTLINES)
    np.testing.assert_allclose(found.pop("hce"), 0, atol=HCE_TOLERANCE)
    for name, difference in found.items():
        np.testing.assert_allclose(difference, 0, atol=1e-9, err_msg=name)


def test_the_protocol_si_sod_is_the_authors_program(pairs):
    found = differences(pairs["minmax>0.5"], "si-sod", SIZE_INVARIANT)
    np.testing.assert_allclose(found["si_mae"], 0, atol=1e-7)
    for name in ("si_max_f", "si_mean_f"):
        np.testing.assert_allclose(found[name], 0, atol=1e-7, err_msg=name)
