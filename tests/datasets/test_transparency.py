"""Files with transparency: which channel is read, and the options that choose one."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.cli.main import main
from salbench.datasets.images import read_map, read_mask, read_shape
from salbench.errors import InputError
from tests.datasets.files import folder, opened, save, scores, with_palette
from tests.metrics.scenes import mask, saliency

pytestmark = pytest.mark.usefixtures("here")
MASK, MAP = mask(1), saliency(1)
WHITE, BLACK = np.full_like(MASK, 255), np.zeros_like(MASK)
SOFT = cv2.GaussianBlur(MASK, (0, 0), 3)
PHOTO = np.dstack([MAP, MASK, MAP[::-1]])
TEXTURE = np.random.default_rng(0).integers(30, 256, MASK.shape, np.uint8)
GREYS = np.repeat(np.arange(256), 3).tolist()
NO_FIGURES = {"formats": []}


def without(block):
    """Return an alpha channel that hides one block."""
    alpha = WHITE.copy()
    alpha[block] = 0
    return alpha


ONE_HOLE, PATCH = without(np.s_[0, 0]), without(np.s_[:12, :12])
MARGIN = 255 - without(np.s_[4:-4, 6:-6])
UNCLEAR = np.dstack([MAP, MARGIN])

CLEAR_FILES = {
    "grey and alpha, one transparent pixel": ([MAP, ONE_HOLE], MAP),
    "RGBA, one transparent pixel": ([MAP, MAP, MAP, ONE_HOLE], MAP),
    "a mask with one transparent pixel": ([MASK, ONE_HOLE], MASK),
    "a map whose black is transparent": ([SOFT, np.where(SOFT, WHITE, BLACK)], SOFT),
    "a map whose alpha was left at 0": ([MAP, BLACK], MAP),
    "grey equal to alpha": ([MAP, MAP], MAP),
    "black with varying alpha": ([BLACK, MAP], MAP),
    "red with varying alpha": ([WHITE, BLACK, BLACK, SOFT], SOFT),
    "a white rectangle": ([WHITE, MARGIN], MARGIN),
    "an empty cut-out": ([WHITE, BLACK], BLACK),
    "a cut-out of a photograph": ([PHOTO, SOFT], SOFT),
    "a cut-out of nearly all of a photograph": ([PHOTO, PATCH], PATCH),
    "a black silhouette": ([BLACK, MASK], MASK),
}
UNCLEAR_FILES = {
    "a plot's transparent margin": [np.where(MARGIN, MAP, WHITE), MARGIN],
    "a heat map's transparent margin": [PHOTO, MARGIN],
    "a margin around an empty map": [BLACK, MARGIN],
    "an empty map with one transparent pixel": [BLACK, ONE_HOLE],
    "colours with one transparent pixel": [PHOTO, ONE_HOLE],
    "a cut-out of a grey photograph": [TEXTURE, SOFT],
    "the same, multiplied by its alpha": [np.uint8(TEXTURE * (SOFT / 255)), SOFT],
    "a graded mask on a transparent background": [np.where(MASK, TEXTURE, BLACK), MASK],
    "an empty map with a transparent patch": [BLACK, PATCH],
    "a large transparent patch": [MAP, without(np.s_[:30, :40])],
    "a transparent patch": [MAP, PATCH],
    "low values hidden": [MAP, np.where(MAP > 100, WHITE, BLACK)],
    "low values erased": [np.where(MAP > 100, MAP, WHITE), np.where(MAP > 100, WHITE, BLACK)],
    "low values fading": [SOFT, cv2.add(SOFT, SOFT)],
}


@pytest.mark.parametrize("case", CLEAR_FILES)
def test_the_channel_that_the_pixels_show_is_read(case):
    planes, expected = CLEAR_FILES[case]
    np.testing.assert_array_equal(read_map(save("a.png", np.dstack(planes))), expected)
    np.testing.assert_array_equal(read_mask("a.png"), expected)


@pytest.mark.parametrize("case", UNCLEAR_FILES)
def test_an_unclear_file_is_refused_until_a_channel_is_chosen(case):
    planes = UNCLEAR_FILES[case]
    path = save("a.png", np.dstack(planes))
    for read in (read_map, read_mask):
        with pytest.raises(InputError, match=r"a\.png.*--map-channel.*--truth-channel"):
            read(path)
    np.testing.assert_array_equal(read_map(path, channel="alpha"), planes[-1])


def test_a_figure_that_matplotlib_saved_as_transparent_is_refused():
    from matplotlib.figure import Figure

    figure = Figure()
    figure.colorbar(figure.subplots().imshow(MAP, cmap="gray"))
    figure.savefig("a.png", transparent=True)
    with pytest.raises(InputError, match="margins"):
        read_map("a.png")


def test_a_palette_with_a_rare_transparent_entry_is_grey():
    levels = np.where(ONE_HOLE, MAP, WHITE)
    path = save("a.png", with_palette(levels, GREYS), transparency=255)
    np.testing.assert_array_equal(read_map(path), levels)
    np.testing.assert_array_equal(read_map(path, channel="alpha"), ONE_HOLE)


def test_the_alpha_of_a_fading_palette_can_be_chosen():
    path = save("a.png", Image.fromarray(SOFT).convert("P"), transparency=0)
    np.testing.assert_array_equal(read_map(path, channel="alpha") > 0, SOFT > 0)


def test_16_bits_with_one_transparent_pixel_are_grey():
    path = save("a.png", np.dstack([MAP, MAP, MAP, ONE_HOLE]) * np.uint16(257))
    np.testing.assert_allclose(read_map(path), MAP / 255)


def test_an_unclear_array_has_a_shape():
    assert read_shape(save("a.npy", np.dstack([MAP, MAP, MAP, MARGIN]))) == MAP.shape


def test_densities_and_points_take_the_truths_channel():
    dataset = opened(densities=folder("densities", [UNCLEAR]), truth_channel="grey")
    np.testing.assert_array_equal(dataset.read_density("0"), MAP)
    points = folder("points", [np.dstack([255 - without(np.s_[9, 20]), MARGIN])])
    gaze = opened(fixations=points, truth_channel="grey").read_gaze()["0"]
    assert gaze.points.tolist() == [[20, 9]]


def test_every_route_takes_both_options_and_no_cache_hides_a_change(capsys):
    folder("maps", [UNCLEAR] * 2)
    folder("masks", [np.dstack([MASK, MARGIN])] * 2)
    clean = {"grey": (MAP, MASK), "alpha": (MARGIN, MARGIN)}
    for of_map, of_mask in [("grey", "grey"), ("alpha", "grey"), ("alpha", "alpha")]:
        clean_map, clean_mask = clean[of_map][0], clean[of_mask][1]
        mae = scores(folder("clean", [clean_map]), masks=folder("truth", [clean_mask]))["mae"]
        options = {"masks": "masks", "map_channel": of_map, "truth_channel": of_mask}
        assert scores(**options)["mae"] == pytest.approx(mae)

        results = salbench.evaluate("maps", out="out", report=NO_FIGURES, **options)
        (stored,) = results.per_image.values()
        assert stored["mae"] == pytest.approx([mae, mae])
        np.testing.assert_array_equal(results.map_picture("masks", "maps", "0"), clean_map)
        np.testing.assert_array_equal(results.truth_picture("masks", "0"), clean_mask)

        flags = f"--masks masks --map-channel {of_map} --truth-channel {of_mask} --cores 1"
        assert main(f"explain maps --metric mae --value 0.1 --json {flags}".split()) == 0
        assert json.loads(capsys.readouterr().out)["candidates"][0]["value"] == pytest.approx(mae)


def test_a_run_copies_the_chosen_channel_and_a_folder_may_have_its_own():
    folder("maps", [UNCLEAR] * 2)
    folder("masks", [np.dstack([MASK, MARGIN])] * 2)
    results = salbench.run(
        own_datasets={"mine": {"masks": "masks", "truth_channel": "grey"}},
        methods=[],
        own_methods={"a": {"maps": "maps"}, "b": {"maps": "maps", "map_channel": "alpha"}},
        map_channel="grey",
        report=NO_FIGURES,
        cores=1,
    )
    for method, clean in (("a", MAP), ("b", MARGIN)):
        mae = scores(folder("clean", [clean]), masks=folder("truth", [MASK]))["mae"]
        assert results.per_image["mine", method, "zhai2021"]["mae"] == pytest.approx([mae, mae])
        np.testing.assert_array_equal(read_map(f"out/maps/mine/{method}/0.png"), clean)
