import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from salbench.cache.files import digest_file
from salbench.regression.baseline import Baseline
from salbench.regression.comparison import compare
from salbench.reports.comparison import headline, to_json, to_markdown
from salbench.reports.comparison_page import to_html
from salbench.runs import stored
from salbench.runs.results import Cell, Results
from tests.reports.browser import PHONE, chromium, cut_off, tab

MINE = Cell("sod", "mine", "zhai2021")


@pytest.fixture
def sides(make_results, tmp_path, monkeypatch):
    """Max F falls by 0.05, and MAE rises by 0.02. Max F's terms are not the images' own scores."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for side, worse in (("base", 0), ("new", 1)):
        means = {("sod", "mine", "max_f"): 0.8 - 0.05 * worse}
        made = make_results(tmp_path / side, {"sod": ["mine", "gs"]}, means=means)
        made.own[MINE]["max_f"] = 0.9 - worse * np.arange(12) / 100
        for scores in (made.own, made.per_image):
            scores[MINE]["mae"] = 0.1 + worse * np.linspace(0.03, 0.01, 12)
        digests = {
            f"sod/{method}": np.array(
                [int(digest_file(p)[:8], 16) for p in sorted(made.folder.glob(f"*/*/{method}/*"))]
            )
            for method in ("mine", "gs")
        }
        parts = stored.Stored(made.record, made.per_image, made.curves, made.own, {})
        stored.write(made.folder / "results", parts, digests, {})
    Baseline.of(Results.open(tmp_path / "base")).save(tmp_path / "baseline.json")
    return tmp_path / "base", tmp_path / "new", tmp_path / "baseline.json"


def captions(*sides, metric):
    page = to_html(compare(*sides, metrics=[metric]))
    return re.findall(r"<figcaption><b>(\d+)</b>(?:: )?(.*)</figcaption>", page)


def test_the_headline_names_what_got_worse_where_and_by_how_much(sides):
    comparison = compare(*sides[:2])
    expected = "Regression: Max F of mine on sod fell by 0.0500 (0.8000 to 0.7500), and 1 more"
    assert headline(comparison) == json.loads(to_json(comparison))["headline"] == expected
    assert "- MAE of mine on sod rose by 0.0200 (0.1000 to 0.1200)" in to_markdown(comparison)
    assert "| Max F ↑ " in to_markdown(comparison)
    assert headline(compare(sides[1], sides[0])) == "No regression"
    assert str(sides[0].parent) not in to_html(comparison)


def test_captions_give_each_images_own_scores(sides):
    image, caption = captions(*sides[:2], metric="max_f")[0]
    assert image == "0011" and caption.endswith("0.9000 → 0.7900 (-0.1100)")


def test_a_baseline_file_gives_no_caption_that_it_cannot_know(sides):
    _, new, baseline = sides
    assert captions(baseline, new, metric="mae")[0] == ("0000", "MAE 0.1000 → 0.1300 (+0.0300)")
    assert captions(new, baseline, metric="mae")[0] == ("0000", "MAE 0.1300 → 0.1000 (-0.0300)")
    found = captions(baseline, new, metric="max_f")
    assert found and all(text.endswith(f"now {0.9 - int(n) / 100:.4f}") for n, text in found)


def test_on_a_phone_verdicts_show_and_images_enlarge(sides, tmp_path):
    file = tmp_path / "comparison.html"
    file.write_text(to_html(compare(*sides[:2])), encoding="utf-8")
    with chromium() as browser, tab(browser, file, tmp_path, viewport=PHONE) as page:
        assert page.locator(".verdict.worse").count() == 2 and cut_off(page, "td, h1, img") == []
        page.locator(".card button").first.click()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#viewer-name")).to_have_text("0010")
        assert page.locator("#viewer-maps img").count() == 2
