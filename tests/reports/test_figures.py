import io
import re
from itertools import combinations

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from salbench.algorithms.catalogue import METHODS
from salbench.errors import InputError
from salbench.reports import images
from salbench.reports.figures import gaze, layouts, limits, pictures, plots, variant_plots
from salbench.reports.figures.catalogue import finish, recipes
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import RC
from salbench.reports.groups import groupings
from salbench.reports.render import render
from salbench.reports.view import View
from salbench.runs.record import ReportSettings, SweepRecord
from salbench.runs.results import Cell
from tests.reports.programs import output_of

OBJECTS = [name for name, entry in METHODS.items() if entry.family == "objects"]
LONG = "_a_b & 50% $\\oops$ with a name that goes on and on"
POINTS = {f"gs+{n}+{m}": {"count": n, "mode": m} for n in (50, 100, 400, 1600) for m in "ab"}


@pytest.fixture(scope="module")
def results(make_results, tmp_path_factory):
    rng = np.random.default_rng(0)
    captions = ["Image", "Superpixels", "Background cues after screening", *"vwxyz"]
    return make_results(
        tmp_path_factory.mktemp("run"),
        {
            "toronto": ["qian2013", "gbvs", "mine", "center"],
            "ecssd": [*OBJECTS, "center", "zhai2021-printed", "zhai2021-corrected", *POINTS],
        },
        datasets={"ecssd": {"full_size": 1000, "note": "includes 160 tuning images"}},
        methods={"mine": {"label": LONG}},
        attributes={"ecssd": {"object_share": np.linspace(0.01, 0.5, 12)}},
        sweeps={"count": SweepRecord(base="gs", points=POINTS)},
        exhibits={
            "qian2013": {
                "long-term dictionary": rng.random((300, 8, 8, 3)),
                "image": rng.random((40, 30, 3)),
                "short-term dictionary": rng.random((300, 8, 8, 3)),
            },
            "zhai2021": {caption: rng.random((30, 40)) for caption in captions},
        },
    )


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn_texts(sheet, monkeypatch):
    """The texts that reach the page, each with its box."""
    found, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            found.append(text)
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        sheet.figure.draw_without_rendering()
    return [(text, text.get_window_extent()) for text in found]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", ["single", "double"])
def test_no_label_overlaps_another_or_is_cut_off(results, size, monkeypatch):
    view = View.of(results, ReportSettings(size=size))
    kinds = {recipe.name.split("-")[0] for recipe in recipes(view)}
    assert kinds == {
        *("roc", "pr", "f", "adaptive", "mae", "time", "maps", "extremes"),
        *("dictionaries", "stages", "ablation", "sweep", "groups", "heat"),
    }
    for recipe in recipes(view):
        assert_legible(view, recipe, monkeypatch)


def assert_legible(view, recipe, monkeypatch):
    with matplotlib.style.context(["default", RC]):
        sheet, rows = recipe.layout(view, *recipe.arguments)
        texts = drawn_texts(sheet, monkeypatch)
    width, height = sheet.figure.get_size_inches()
    assert rows and width == view.settings.inches and height < 9, recipe.name
    page = sheet.figure.bbox.padded(1)
    for text, box in texts:
        assert page.contains(*box.min) and page.contains(*box.max), (recipe.name, text)
    for (a, a_box), (b, b_box) in combinations(texts, 2):
        # The upright boxes of slanted labels overlap where the labels do not.
        slanted = a.get_rotation() % 90 and b.get_rotation() % 90
        assert slanted or not a_box.padded(-1).overlaps(b_box), (recipe.name, a, b)
    return sheet


def plan_of(view, name):
    return next(recipe for recipe in recipes(view) if name in (recipe.name, recipe.twin))


@pytest.fixture(scope="module")
def paper(make_results, tmp_path_factory):
    methods = [f"Method{number}" for number in range(12)]
    runs = dict.fromkeys(["duts-te", "dut-omron", "hku-is", "ecssd"], methods) | {"sod": ["late"]}
    return make_results(tmp_path_factory.mktemp("paper"), runs, maps=False, timings=[])


@pytest.mark.parametrize(("size", "kind", "down"), [("double", "f", 1), ("lncs", "pr", 2)])
def test_the_row_of_curves_has_a_panel_per_data_set(paper, monkeypatch, size, kind, down):
    view = View.of(paper, ReportSettings(size=size))
    figure = assert_legible(view, plan_of(view, kind), monkeypatch).figure
    assert [ax.get_title().lower() for ax in figure.axes] == list(paper.record.datasets)
    assert len({round(ax.get_position().y0, 3) for ax in figure.axes}) == down
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == list(paper.record.methods)


def test_users_set_limits_colours_order_size_and_caption(paper):
    ranges = {"pr": {"y": [0.7, 1]}, "pr-sod": {"x": [0.5, 0.9]}}
    figures = {"limits": ranges, "colors": {"late": "red"}, "height": 2, "footnote": "caption"}
    settings = ReportSettings(datasets=["sod", "ecssd"], width=6, figures=figures, formats=["svg"])
    view = View.of(paper, settings)
    recipe = plan_of(view, "pr")
    figure = recipe.layout(view, *recipe.arguments)[0].figure
    sod, ecssd = figure.axes
    assert (sod.get_xlim(), sod.get_ylim(), ecssd.get_ylim()) == ((0.5, 0.9), (0.7, 1), (0.7, 1))
    assert sod.lines[0].get_color() == "#ff0000" and figure.get_figwidth() == 6
    assert not figure.texts
    paths = finish(view, recipe).paths
    assert b"SOD: 12 images" in paths["figures/pr.tex"]
    assert b"12 images" not in paths["figures/pr.svg"]


def test_one_data_set_is_drawn_once_under_both_names(paper):
    view = View.of(paper, ReportSettings(datasets=["sod"], formats=["svg"]))
    paths = finish(view, plan_of(view, "pr")).paths
    assert paths["figures/pr.svg"] == paths["figures/pr-sod.svg"]


@pytest.mark.parametrize("kind", ["pr", "f"])
def test_limits_and_inset_hold_the_leaders(make_results, tmp_path, kind):
    results = make_results(tmp_path, {"sod": list("abcdefgh")}, maps=False)
    # A network's curve lies wholly at a high recall, and is best at a high threshold.
    recall, precision = np.linspace(0.97, 0.9, 256), np.linspace(0.85, 0.99, 256)
    f = 1.3 * precision * recall / (0.3 * precision + recall)
    results.curves[Cell("sod", "a", "zhai2021")] |= {
        "recall": recall,
        "precision": precision,
        "f": f,
    }
    view = View.of(results)
    for window in (limits.whole(view, "sod", kind), limits.detail(view, "sod", kind)):
        (left, right), (bottom, top) = window
        for method in "abc":
            x, y = limits.stored_curves(view, "sod", kind)[method].knee
            assert left <= x <= right and 0.3 < bottom < y < top


def test_the_grid_picks_where_a_method_gains_most_over_the_best_rival(make_results, tmp_path, ax):
    results = make_results(tmp_path, {"sod": ["a", "b", "c"]}, images=4)
    errors = {"a": [0.1, 0.1, 0.1, np.nan], "b": [0.9, 0.3, 0.4, 1], "c": [0.1, 0.3, 0.5, 1]}
    for method, values in errors.items():
        results.own[Cell("sod", method, "zhai2021")]["mae"][:] = values
    grid = {"gains": "a", "count": 2, "methods": ["c", "a", "b"]}
    rows = pictures.map_grid(ax, results, "sod", settings=ReportSettings(grid=grid))
    assert [(row["image"], row["method"]) for row in rows] == [
        (image, method) for image in ("0002", "0001") for method in "cab"
    ]


def test_a_grid_without_photographs_frames_its_black_masks(make_results, tmp_path, ax, monkeypatch):
    results = make_results(tmp_path, {"sod": ["a"]}, images=1)
    monkeypatch.setattr(type(results), "photo", lambda *_: None)
    pictures.map_grid(ax, results, "sod")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "Mask"]
    across = np.asarray(ax.images[0].get_array())[int(ax.get_yticks()[0]), :, 0]
    assert across[len(across) // 2] == 0 and 100 < across[0] == across[-1] < 200


@pytest.mark.parametrize("seed", range(3))
def test_a_report_is_drawn_whichever_metrics_some_methods_lack(make_results, tmp_path, seed):
    """The methods of received results may have been scored with any `--metrics`."""
    rng = np.random.default_rng(seed)
    points = {f"gs@size={size}": {"size": size} for size in (1, 2)}
    objects = ["zhai2021", "zhai2021-a", "zhai2021-b", *points]
    runs = {"sod": objects} if seed else {"toronto": ["qian2013", "is", "sr"]}
    sweeps = {"size": SweepRecord(base="gs", points=points)} if seed else {}
    results = make_results(tmp_path, runs, sweeps=sweeps, images=4)
    for cell in list(results.per_image)[seed % 2 :: 2]:
        kept = rng.choice(list(results.per_image[cell]), 2)
        for scores in (results.per_image, results.own):
            scores[cell] = {metric: scores[cell][metric] for metric in kept}
        results.curves[cell] = {}
    written = {path.name for path in render(results, ReportSettings(formats=["svg"]))}
    assert {"report.html", "main.md", f"maps-{next(iter(runs))}.svg"} <= written


def test_pictures_are_drawn_upright(results):
    figure = Figure()
    ax = figure.subplots()
    pictures.map_grid(ax, results, "toronto", count=1)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    x, y = ax.transData.transform((np.mean(ax.get_xlim()), ax.get_yticks()[0])).astype(int)
    assert list(np.asarray(canvas.buffer_rgba())[-y, x, :3]) == [200, 119, 40]


def test_fonts_are_embedded_and_not_type_3(results, tmp_path):
    view = View.of(results)
    with matplotlib.style.context({"pdf.fonttype": 3, "svg.fonttype": "none"}):
        files = finish(view, next(recipe for recipe in recipes(view) if recipe.name == "mae")).files
    (tmp_path / "mae.pdf").write_bytes(files["pdf"])
    fonts = output_of("pdffonts", tmp_path / "mae.pdf").splitlines()[2:]
    assert fonts and all("TrueType" in font and font.split()[-5] == "yes" for font in fonts)
    assert b"<text" not in files["svg"]


def test_a_png_has_the_width_of_the_page_at_300_dpi(results):
    view = View.of(results)
    files = finish(view, next(recipe for recipe in recipes(view) if recipe.name == "mae")).files
    picture = Image.open(io.BytesIO(files["png"]))
    assert picture.width == 2100
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_methods_differ_without_colour_and_keep_their_look(results, make_results, tmp_path):
    view = View.of(results)
    looks = [style_of(view, method) for method in [*METHODS, "mine"]]
    assert len({(look.marker, look.filled, look.dashes) for look in looks}) == len(looks)
    compared = [style_of(view, method) for method in view.methods("ecssd")]
    assert len({(look.marker, look.filled) for look in compared}) == len(compared)
    other = View.of(make_results(tmp_path, {"sod": ["lps", "new", "gs"]}, maps=False))
    assert style_of(other, "gs") == style_of(view, "gs")


def test_curves_follow_the_settings_and_return_what_they_drew(results, ax):
    settings = ReportSettings(methods=["mr", "gs"], labels={"gs": "Ours"}, highlight="gs")
    rows = plots.curves(ax, results, "ecssd", "f", settings=settings)
    mr, gs = ax.lines
    assert (mr.get_label(), gs.get_label()) == ("MR†", "Ours")
    assert gs.get_linewidth() > mr.get_linewidth()
    stored = results.curves[Cell("ecssd", "gs", "zhai2021")]["f"].tolist()
    assert list(gs.get_ydata()) == [row["f"] for row in rows if row["method"] == "gs"] == stored
    assert "partial" in ax.get_title()


def test_bars_are_as_long_as_the_scores(results, ax):
    plots.bars(ax, results, "ecssd", "mae")
    scores = [results.score("ecssd", method, "mae") for method in [*OBJECTS, "center"]]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(scores)


def test_a_sweep_has_a_line_for_each_setting_of_its_other_parameters(results, ax):
    variant_plots.sweep(ax, results, "ecssd", "count")
    assert [line.get_label() for line in ax.lines] == ["mode = a", "mode = b"]
    assert ax.get_xscale() == "log" and list(ax.lines[0].get_xdata()) == [50, 100, 400, 1600]
    assert ax.lines[1].get_ydata()[1] == results.score("ecssd", "gs+100+b", "mae")


def test_the_grid_puts_each_map_beside_its_label(make_results, tmp_path, ax):
    results = make_results(tmp_path, {"sod": ["mine", "gs", "mr", "center"]})
    settings = ReportSettings(methods=["center", "gs"], samples={"sod": ["0007"]})
    pictures.map_grid(ax, results, "sod", settings=settings)
    sheet = ax.images[0].get_array()
    middles = [sheet[int(y), sheet.shape[1] // 2, 0] for y in ax.get_yticks()]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    expected = [("Image", 200), ("Center", 37), ("GS", 17), ("Mask", 255)]
    assert list(zip(labels, middles, strict=True)) == expected


@pytest.mark.parametrize(("dataset", "method"), [("toronto", "gbvs"), ("ecssd", "gs")])
def test_best_and_worst_respect_the_metrics_direction(results, ax, dataset, method):
    best, worst = pictures.best_and_worst(ax, results, dataset, method, count=1)
    values = View.of(results).values(dataset, method, best["metric"])
    ends = (values.max(), values.min()) if dataset == "toronto" else (values.min(), values.max())
    assert (best["value"], worst["value"]) == ends


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax, results: plots.curves(ax, results, "toronto", "pr"),
        lambda ax, results: plots.bars(ax, results, "elsewhere"),
        lambda ax, results: plots.bars(ax, results, "toronto", "mae"),
        lambda ax, results: pictures.best_and_worst(ax, results, "toronto", "wctr"),
        lambda ax, results: variant_plots.ablation(ax, results, "toronto", "gbvs"),
        lambda ax, results: variant_plots.sweep(ax, results, "toronto", "count"),
    ],
)
def test_asking_for_what_the_run_lacks_is_an_input_error(results, ax, draw):
    with pytest.raises(InputError):
        draw(ax, results)


@pytest.mark.parametrize(
    ("wins", "said"),
    [
        (0, "ours gains on no image"),
        (2, "gains on only 2 of them"),
        (4, "so they are not typical.$"),
    ],
)
def test_a_grid_of_gains_says_on_how_many_images_there_are_any(make_results, tmp_path, wins, said):
    results = make_results(tmp_path, {"sod": ["theirs", "ours"]}, maps=False)
    results.own[Cell("sod", "ours", "zhai2021")]["mae"][:] = [0.01] * wins + [0.5] * (12 - wins)
    view = View.of(results, ReportSettings(grid={"gains": "ours"}))
    assert re.search(said, images.samples(view, "sod", 4)[1])


def test_a_group_that_is_too_small_to_plot_is_named_in_words(make_results, tmp_path):
    counts = {"sod": {"objects": np.array([0] + [1] * 6 + [2] * 5)}}
    view = View.of(make_results(tmp_path, {"sod": ["a"]}, maps=False, attributes=counts))
    paper, _ = layouts.groups(view, groupings(view, "sod")[0])
    assert "Groups with too few images to plot: no object." in paper.notes


@pytest.mark.parametrize("size", ["single", "double"])
def test_colour_bars_overlap_no_text(make_gaze_results, tmp_path, size, monkeypatch):
    view = View.of(make_gaze_results(tmp_path), ReportSettings(size=size))
    by_name = {recipe.name: recipe for recipe in recipes(view)}
    for name in ("heat-toronto", "losses-toronto"):
        assert_legible(view, by_name[name], monkeypatch)


def test_heat_maps_and_losses_name_their_images_and_have_colour_bars(make_gaze_results, tmp_path):
    results = make_gaze_results(tmp_path)
    heat, losses = Figure().subplots(2)
    drawn = gaze.heat_maps(heat, results, "toronto", count=2)
    assert [row["method"] for row in drawn] == ["mine", "mine+fit"] * 2
    assert [label.get_text() for label in heat.get_xticklabels()] == [
        r["image"] for r in drawn[::2]
    ]
    (worst,) = gaze.losses(losses, results, "toronto", "mine", count=1)
    assert losses.get_xticklabels()[0].get_text() == f"{worst['image']}\n1.6 bits"
    assert (len(heat.child_axes), len(losses.child_axes)) == (1, 2)
