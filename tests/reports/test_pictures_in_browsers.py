"""The pictures of real runs, as Chromium and Firefox draw them."""

import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.regression.comparison import compare
from salbench.reports.comparison_page import to_html
from tests.reports.browser import LAPTOP, PHONE
from tests.reports.reader import reader_in

SHAPE = (400, 600)  # larger than any picture of a page
OBJECT = np.s_[100:300, 150:450]
VOID = 77
# The overlay's colours, which cover at most 90 % of the photograph.
ORANGE, BLUE, PURPLE = 0.9 * np.array([(255, 110, 20), (30, 140, 255), (150, 60, 160)])
MEAN_COLOUR = """((picture) => {
  const width = picture.naturalWidth ?? picture.width;
  const height = picture.naturalHeight ?? picture.height;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  context.drawImage(picture, 0, 0);
  const sums = [0, 0, 0, 0];
  context.getImageData(0, 0, width, height).data.forEach((value, at) => (sums[at % 4] += value));
  return sums.map((sum) => sum / (width * height));
})(arguments[0])"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def reader(request):
    with reader_in(request.param) as started:
        yield started


def plane(background, inside):
    values = np.full(SHAPE, background, np.uint8)
    values[OBJECT] = inside
    return values


def scored(folder, mask, saliency, **options):
    """Score one map. The photograph is black, so that every colour of an overlay is an error."""
    for name, pixels in {"masks": mask, "mine": saliency, "photos": plane(0, 0)}.items():
        (folder / name).mkdir(parents=True)
        Image.fromarray(pixels).save(folder / name / "a.png")
    return salbench.evaluate(
        folder / "mine",
        masks={"set": folder / "masks"},
        images={"set": folder / "photos"},
        out=folder / "out",
        report={"formats": []},
        **options,
    )


def open_viewer(reader, results, viewport=LAPTOP):
    reader.open(results.folder / "report.html", viewport)
    reader.click("#gallery-cards button")


def shares_of_colours(reader, overlay=0):
    """Return how much of an overlay is too high, too low and void."""
    canvas = reader.all("#viewer-main canvas")[overlay]
    reader.wait_for(f"{MEAN_COLOUR}[3] === 255", canvas)
    mean = reader.script(MEAN_COLOUR, canvas)[:3]
    return np.linalg.solve(np.column_stack([ORANGE, BLUE, PURPLE]), mean)


def test_a_dim_map_that_scores_perfectly_on_a_graded_mask_shows_no_error(reader, tmp_path):
    results = scored(tmp_path, plane(100, 200), plane(0, 60))
    assert results.score("set", "mine", "mae") == 0
    open_viewer(reader, results)
    assert list(shares_of_colours(reader)) == [0, 0, 0]
    for name in ("ground truth", "map"):
        picture = reader.all(f"#viewer-main img[alt='{name}']")[0]
        assert reader.script(MEAN_COLOUR, picture)[0] == pytest.approx(255 / 4, abs=1)


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE])
def test_a_square_map_has_the_shape_of_its_mask(reader, tmp_path, viewport):
    results = scored(tmp_path, plane(0, 255), np.pad(np.full((48, 48), 255, np.uint8), 24))
    open_viewer(reader, results, viewport)
    for place in ("#gallery-cards", ".samples", "#viewer-main", "#viewer-maps"):
        for picture in reader.all(f"{place} img"):
            reader.wait_for("arguments[0].naturalWidth", picture)
            width, height = map(picture.get_property, ("naturalWidth", "naturalHeight"))
            assert width / height == pytest.approx(1.5, abs=0.02)


def test_errors_finer_than_the_picture_do_not_cancel(reader, tmp_path):
    stripes = plane(0, 0)
    stripes[:, ::2] = 255
    open_viewer(reader, scored(tmp_path, stripes, 255 - stripes))
    assert shares_of_colours(reader) == pytest.approx([0.5, 0.5, 0], abs=0.02)


def test_void_pixels_are_shown_as_void_and_not_as_errors(reader, tmp_path):
    mask, saliency = plane(0, 255), plane(0, 100)
    mask[:80], saliency[:80] = VOID, 255
    open_viewer(reader, scored(tmp_path, mask, saliency, void=VOID))
    assert shares_of_colours(reader) == pytest.approx([0, 0, 0.2], abs=0.01)
    assert reader.texts("#viewer-main .key") == ["too high", "too low", "void"]


def test_a_comparison_shows_each_sides_errors(reader, tmp_path):
    worse = plane(0, 60)
    worse[:40] = 60
    base = scored(tmp_path / "base", plane(100, 200), plane(0, 60))
    new = scored(tmp_path / "new", plane(100, 200), worse)
    file = tmp_path / "comparison.html"
    file.write_text(to_html(compare(base.folder, new.folder, metrics=["mae"])), encoding="utf-8")
    reader.open(file)
    reader.click(".card button")
    assert list(shares_of_colours(reader, 0)) == [0, 0, 0]
    assert shares_of_colours(reader, 1) == pytest.approx([0.1, 0, 0], abs=0.01)
    assert reader.texts("#viewer-main .key") == ["too high", "too low"] * 2
