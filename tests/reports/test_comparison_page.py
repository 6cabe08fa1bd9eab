import json
import re

from playwright.sync_api import expect

from salbench.regression.comparison import compare
from salbench.reports.comparison import headline, to_json, to_markdown
from salbench.reports.comparison_page import to_html
from tests.reports.browser import PHONE, chromium, cut_off, tab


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
        assert page.locator("#viewer-main img[alt=map]").count() == 2
