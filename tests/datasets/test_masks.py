import numpy as np
import pytest

import salbench
from salbench.datasets import opening
from salbench.datasets.formats import masks
from salbench.errors import InputError
from tests.datasets.files import folder, opened, save, scores, with_palette
from tests.metrics.scenes import mask, saliency

pytestmark = pytest.mark.usefixtures("here")
BITS = mask(1) // 255
LABELS = BITS * np.where(np.arange(64) < np.median(np.nonzero(BITS)[1]), 1, 2).astype(np.uint8)
GRADED = np.array([0, 43, 106], np.uint8)[LABELS]
VOID = np.zeros_like(BITS, bool)
VOID[:4] = BITS[:4] == 0


def tops(contents, pattern="{}.png", **options):
    dataset = opened(masks=folder("masks", contents, pattern), **options)
    return [dataset.read_mask(name).max() for name in dataset.names]


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ([BITS * 64, BITS * 255], [64, 255]),
        ([GRADED, BITS * 255], [106, 255]),
        ([BITS * 128, BITS * 128, BITS * 0], [255, 255, 0]),
        ([BITS * 38, BITS * 75], [255, 255]),
        ([BITS, BITS * 255, LABELS], [255, 255, 255]),
        ([BITS, BITS * 64], [255, 255]),
        ([BITS * np.uint16(64 * 257), BITS * np.uint16(65535)], [64, 255]),
        ([BITS * np.uint16(4095)], [255]),
        ([with_palette(BITS * 7), with_palette(LABELS)], [255, 255]),
    ],
)
def test_the_scale_is_the_folders(contents, expected):
    assert tops(contents) == expected


def test_float_masks_have_the_folders_scale_too():
    assert tops([BITS * 0.25, BITS * 1.0], "{}.npy") == [64, 255]


def test_a_folder_of_only_dim_graded_masks_is_refused():
    with pytest.raises(InputError, match=r"0\.png has several levels"):
        tops([GRADED, BITS * 64])


def test_a_dim_mask_is_empty_to_the_protocol_even_in_a_subset():
    folder("masks", [BITS * 64, GRADED, BITS * 255])
    folder("maps", [BITS * 255] * 2)
    found = scores(masks="masks", protocol="pysod", allow_missing=True)
    assert found["mae"] == pytest.approx(BITS.mean())


@pytest.mark.parametrize(("last", "expected"), [(255, 64), (1, 255)])
def test_a_long_run_of_0_1_masks_leaves_the_scale_for_later(last, expected, monkeypatch):
    monkeypatch.setattr(opening, "SCALE_PATIENCE", 2)
    dataset = opened(masks=folder("masks", [BITS, BITS, BITS * 64, BITS * last]))
    assert len(dataset.shared_files) == 4
    assert dataset.subset(["2"]).read_mask("2").max() == expected


def test_opening_decodes_few_masks_and_survives_a_damaged_one(monkeypatch):
    folder("masks", [BITS * 255] * 40)
    save("masks/0.png", "damaged")
    read, decoded = masks.read_pixels, []
    monkeypatch.setattr(
        masks, "read_pixels", lambda path, **how: decoded.append(path) or read(path, **how)
    )
    dataset = opened(masks="masks")
    assert (len(decoded), dataset.shared_files, dataset.departures) == (10, [], {})
    with pytest.raises(InputError, match=r"0\.png"):
        dataset.read_mask("0")


@pytest.mark.parametrize(
    "content",
    [
        np.where(VOID, 255, BITS),
        np.where(VOID, 255, LABELS),
        np.where(VOID, 255, BITS * 15),
        with_palette(np.where(VOID, 255, LABELS)),
    ],
)
def test_void_must_be_named_and_is_then_left_out(content):
    folder("masks", [content])
    folder("maps", [(BITS | VOID) * 255])
    with pytest.raises(InputError, match=r"0\.png.*--void 255"):
        scores(masks="masks")
    found = scores(masks="masks", void=255, protocol="pysod", metrics=["mae", "max_f"])
    assert found == pytest.approx({"mae": 0, "max_f": 1})


def test_a_negative_void_is_recommended_and_read():
    folder("masks", [np.where(VOID, -1, BITS.astype(int))], "{}.npy")
    with pytest.raises(InputError, match="--void=-1"):
        opened(masks="masks").read_mask("0")
    grey, void = opened(masks="masks", void=-1).read_mask_and_void("0")
    assert (grey == BITS * 255).all() and (void == VOID).all()


def test_stray_ones_are_no_labels():
    noisy = BITS * 255
    noisy[0, ::3] = 1
    np.testing.assert_array_equal(opened(masks=folder("masks", [noisy])).read_mask("0"), noisy)


def test_empty_masks_can_be_skipped_and_are_counted():
    folder("maps", map(saliency, range(4)))
    folder("masks", [mask(0), mask(1), BITS * 0, BITS * 64])
    found = salbench.evaluate("maps", masks="masks", skip_empty=True).as_dict()
    assert found["scores"] == scores(masks=folder("objects", [mask(0), mask(1)]))
    assert (found["images"], found["counts"]["skipped_empty_masks"]) == (2, 2)
    assert opened(masks="masks", skip_empty=True).count_spare_maps("maps") == 0


def test_inverted_masks_are_remarked_on():
    assert "inverted" in opened(masks=folder("a", [~mask(n) for n in range(3)])).remarks[0]
    assert not opened(masks=folder("b", [mask(0), mask(1), ~mask(2)])).remarks
