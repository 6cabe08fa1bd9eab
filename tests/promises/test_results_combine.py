"""Results that were sent elsewhere combine with new maps as if all had been scored together."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.cli.main import main
from salbench.datasets.opening import open_own
from salbench.datasets.options import TruthOptions
from salbench.evaluation.decoded import digest_of_order
from salbench.runs.received import Received
from tests.promises.scenes import GAZE_KINDS, MASK_KINDS, NAMES, make_maps, make_scene, save

NO_FIGURES = {"formats": []}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(methods, out, **options):
    usual = {"report": NO_FIGURES, "units": "images"}
    return salbench.evaluate(methods, out=out, **usual | options)


def prepare(kind="binary", seed=0, kinds_of_maps=("8 bits", "float", "small")):
    """Write a data set and the maps of A, B and New. Return the options that read the data."""
    rng = np.random.default_rng(seed)
    scene = make_scene(Path("data").absolute(), kind, rng)
    for method, kind_of_map in zip(["A", "B", "New"], kinds_of_maps, strict=True):
        make_maps(Path("maps", method), kind_of_map, rng)
    return scene.paths | scene.options


def send(methods, **options):
    """Score methods, copy the results to `received`, and delete the original and the maps."""
    evaluate(methods, "original", **options)
    shutil.copytree("original", "received", ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree("original")
    for method in methods:
        if method.startswith("maps/"):
            shutil.rmtree(method)


def assert_same_numbers(one, other):
    for part in ("per_image", "own", "curves"):
        ones, others = getattr(one, part), getattr(other, part)
        assert list(ones) == list(others) or part != "per_image"
        assert ones.keys() == others.keys()
        for cell in ones:
            assert ones[cell].keys() == others[cell].keys()
            for name, values in ones[cell].items():
                np.testing.assert_allclose(values, others[cell][name], atol=1e-12)


def tables_of(out):
    files = (path for path in Path(out, "tables").iterdir() if path.suffix != ".xlsx")
    return {path.name: path.read_text() for path in files}


@pytest.mark.parametrize(("seed", "kind"), list(enumerate([*MASK_KINDS[::2], *GAZE_KINDS])))
def test_combining_gives_what_scoring_all_together_gives(seed, kind):
    rng = np.random.default_rng(seed)
    has_points = kind in GAZE_KINDS and kind != "densities"
    maps = ["8 bits", "float", "small", "some constant", *(["log-density"] if has_points else [])]
    options = prepare(kind, seed, [*rng.choice(maps, 2), "8 bits"])
    options |= {"by_sequence": seed % 3 == 0}
    sent = ["maps/A", "maps/B"]
    if kind in MASK_KINDS:
        options["protocol"] = str(rng.choice(["pysod", "zhai2021"]))
    elif kind == "table":
        sent.append("human")
        options["fit"] = True
    elif has_points:
        sent += ["human"] if kind == "table with a gap" else []
        options["ig_baseline"] = "B"
    only_when_sent = {"repeats": {"Row": "A,B"}} if seed % 2 else {}
    only_when_sent["extra_metrics"] = ["max_iou" if kind in MASK_KINDS else "emd"]
    is_first = seed % 4 == 0
    listed = ["maps/New", *sent] if is_first else [*sent, "maps/New"]
    together = evaluate(listed, "together", **options, **only_when_sent)
    send(sent, **options, **only_when_sent)

    listed = ["maps/New", "received"] if is_first else ["received", "maps/New"]
    assert_same_numbers(evaluate(listed, "paper", **options), together)
    assert tables_of("paper") == tables_of("together")
    assert not salbench.compare("together", "paper").regressed


def test_every_route_takes_results(capsys):
    options = prepare()
    together = evaluate(["maps/A", "maps/B", "maps/New"], "together", **options)
    send(["maps/A", "maps/B"], **options)
    shutil.copytree("received/results", "alone")
    assert_same_numbers(evaluate(["alone", "maps/New"], "from-alone", **options), together)
    assert_same_numbers(evaluate(["from-alone/results"], "again", **options), together)

    assert main(["evaluate", "received", "maps/New", "--masks", "data/masks", "--json"]) == 0
    printed = {row["method"]: row["scores"]["mae"] for row in json.loads(capsys.readouterr().out)}
    assert printed == {method: together.score("masks", method, "mae") for method in printed}
    assert list(printed) == ["A", "B", "New"]

    data = {"mine": {key: str(path) for key, path in options.items()}}
    run = salbench.run(
        methods=["received", "maps/New"], own_datasets=data, out="run", report=NO_FIGURES
    )
    assert list(run.record.methods) == ["A", "B", "New", "center"]
    assert run.score("mine", "A", "max_f") == together.score("masks", "A", "max_f")


def test_another_copy_of_the_ground_truth_agrees_in_any_order():
    options = prepare()
    together = evaluate(["maps/A", "maps/New"], "together", **options)
    send(["maps/A"], **options)
    for name in NAMES:
        Path("copy", name).parent.mkdir(parents=True, exist_ok=True)
        Image.open(f"data/masks/{name}.png").convert("RGB").save(f"copy/{name}.bmp")
    reverse_the_images(Path("received/results"))
    paper = evaluate(["received", "maps/New"], "paper", masks={"masks": "copy"})
    assert_same_numbers(paper, together)
    assert np.array_equal(paper.map_digests("masks", "A"), together.map_digests("masks", "A"))
    (change,) = salbench.compare("received", "paper").changes
    assert not change.changed_maps
    assert not any(metric.differences.any() for metric in change.metrics)


def reverse_the_images(folder):
    record = json.loads((folder / "run.json").read_text())
    dataset = record["datasets"]["masks"]
    dataset["images"].reverse()
    for key in ("images", "photos"):
        dataset["decoded"][key] = " ".join(reversed(dataset["decoded"][key].split()))
    (folder / "run.json").write_text(json.dumps(record))
    for name in ("scores.npz", "own.npz", "maps.npz", "attributes.npz"):
        np.savez(folder / name, **{k: v[::-1] for k, v in np.load(folder / name).items()})


def test_a_table_agrees_with_sizes_or_photos_and_with_its_rows_in_any_order():
    options = prepare("table")
    together = evaluate(["maps/A", "maps/New"], "together", **options)
    send(["maps/A"], **options)
    header, *rows = Path("data/gaze.csv").read_text().splitlines()
    Path("gaze.csv").write_text("\n".join([header, *reversed(rows)]))
    paper = evaluate(["received", "maps/New"], "paper", fixations="gaze.csv", size="32x24")
    assert_same_numbers(paper, together)
    assert not salbench.compare("together", "paper").regressed


def test_two_folders_of_results_combine_without_any_maps_or_photos():
    prepare("table")
    options = {"fixations": "data/gaze.csv", "size": "32x24"}
    together = evaluate(["maps/A", "maps/B"], "together", **options)
    for method in "AB":
        evaluate(f"maps/{method}", method, **options)
    assert_same_numbers(evaluate(["A", "B"], "paper", **options), together)


def test_the_same_file_read_with_and_without_lost_gaze_is_other_ground_truth():
    prepare("table")
    move_a_fixation("a/3")
    table = Path("data/gaze.csv")
    header, rows = table.read_text().split("\n", 1)
    table.write_text(header.replace("x,y", "CURRENT_FIX_X,CURRENT_FIX_Y") + "\n" + rows)
    dropping = {"fixations": table, "size": "32x24"}
    keeping = dropping | {"accept": ["one-point"]}
    evaluate("maps/A", "dropped", **dropping)
    evaluate("maps/A", "kept", **keeping)
    with pytest.raises(salbench.InputError, match=r"cannot compare.* ground truth for .*a/3"):
        salbench.compare("dropped", "kept")
    with pytest.raises(salbench.InputError, match=r"cannot combine.* ground truth for .*a/3"):
        evaluate(["dropped", "maps/New"], "paper", **keeping)


def change_a_pixel(file):
    pixels = np.array(Image.open(file))
    pixels[1, 1] = 255 - pixels[1, 1]
    save(Path(file), pixels)


def move_a_fixation(image):
    table = Path("data/gaze.csv")
    table.write_text(f"{table.read_text()}\n{image},0,0,1")


@pytest.mark.parametrize(
    ("kind", "sent_with", "changes", "edit", "message"),
    [
        ("binary", {}, {}, lambda: change_a_pixel("data/masks/b/1.png"), "ground truth for b/1"),
        ("binary", {}, {}, lambda: change_a_pixel("data/photos/a/2.png"), "same names: a/2"),
        ("binary", {"limit": 4}, {}, None, "only one of them has b/2; --allow-missing"),
        ("binary", {}, {"protocol": "pysod"}, None, r"other protocols \(pysod and zhai2021\)"),
        ("binary", {}, {"by_sequence": True}, None, "over sequences"),
        ("labels", {}, {"void": 2}, None, "other ground truth"),
        ("table", {}, {}, lambda: move_a_fixation("a/3"), "ground truth for a/3"),
        ("table", {"limit": 3}, {"limit": 3}, lambda: move_a_fixation("b/2"), "not scored"),
        ("table", {}, {"sigma": 3}, None, r"sigmas \(3 px and the default\)"),
        ("table", {}, {"observers": ["0", "1"]}, None, "other ground truth"),
        ("table", {"ig_baseline": "A"}, {}, None, "baselines of information gain"),
    ],
)
def test_other_terms_stop_and_are_named(kind, sent_with, changes, edit, message):
    options = prepare(kind)
    send(["maps/A"], **options, **sent_with)
    if edit:
        edit()
    with pytest.raises(salbench.InputError, match=f"cannot combine .*{message}"):
        evaluate(["received", "maps/New"], "paper", **options | changes)
    assert not Path("paper/results/run.json").exists()


def test_fractions_of_a_pixel_count_where_shuffled_auc_depends_on_them():
    rng = np.random.default_rng(0)
    rows = {"exact": ["image,x,y"], "cut": ["image,x,y"]}
    for image, side in enumerate((20, 80)):
        for folder in ("photos", "A", "New"):
            save(Path(folder, str(image)), rng.integers(0, 256, (side, side), np.uint8))
        for x, y in rng.uniform(0, side, (20, 2)):
            rows["exact"].append(f"{image},{x},{y}")
            rows["cut"].append(f"{image},{int(x)},{int(y)}")
    for name, lines in rows.items():
        Path(f"{name}.csv").write_text("\n".join(lines))
    exact, cut = ({"fixations": f"{name}.csv", "images": "photos"} for name in rows)
    assert evaluate("A", "received", **exact).score("exact", "A", "sauc") != pytest.approx(
        salbench.evaluate("A", **cut)["sauc"]
    )
    with pytest.raises(salbench.InputError, match="fractions of a pixel"):
        evaluate(["received", "New"], "paper", **cut)


@pytest.mark.parametrize("limit", ["_ENOUGH_ON_AN_IMAGE", "_ENOUGH_FIXATIONS"])
def test_the_order_counts_only_for_fits_that_learn_from_a_part(limit, monkeypatch):
    dataset = open_own("gaze", TruthOptions(**prepare("table")))
    gaze = dataset.read_gaze()
    if limit == "_ENOUGH_FIXATIONS":
        other = dict(reversed(gaze.items()))
    else:
        other = {name: replace(each, points=each.points[::-1]) for name, each in gaze.items()}
    copies = [dataset.keeping(each) for each in (gaze, other)]
    assert len(set(map(digest_of_order, copies))) == 1
    monkeypatch.setattr(f"salbench.metrics.fixations.center_bias.{limit}", 8)
    assert len(set(map(digest_of_order, copies))) == 2


def test_fits_to_many_fixations_in_another_order_are_refused(monkeypatch):
    monkeypatch.setattr("salbench.metrics.fixations.center_bias._ENOUGH_ON_AN_IMAGE", 8)
    options = prepare("table") | {"metrics": ["nss"]}
    send(["maps/A", "human"], **options)
    header, *rows = Path("data/gaze.csv").read_text().splitlines()
    Path("data/gaze.csv").write_text("\n".join([header, *reversed(rows)]))
    evaluate(["received", "maps/New"], "paper", **options)
    with pytest.raises(salbench.InputError, match="in another order"):
        evaluate(["paper", "human"], "again", **options)


def test_the_shuffled_auc_that_an_older_release_gave_a_density_is_left_out():
    options = prepare("table", kinds_of_maps=("log-density", "8 bits", "8 bits"))
    send(["maps/A", "maps/B"], **options)
    record = json.loads(Path("received/results/run.json").read_text())
    record["methods"]["A"]["activation"] = "exp"
    Path("received/results/run.json").write_text(json.dumps(record | {"format": 2}))
    paper = evaluate(["received", "maps/New"], "paper", **options)
    assert [c.method for c in paper.per_image if "sauc" in paper.per_image[c]] == ["B", "New"]
    assert "The stored results of A have no sauc" in Path("paper/tables/main.md").read_text()

    old = Received.open(Path(__file__).parents[1] / "stored/format-2/results")
    outdated = [
        m for m in old.methods("synthetic-gaze") if old.outdated_metrics("synthetic-gaze", m)
    ]
    assert outdated == ["sr+fit", "log_density", "log_density+fit", "declared", "declared+fit"]


def test_fits_whose_folds_split_a_clip_do_not_join_a_run_over_clips():
    options = prepare("table") | {"metrics": ["nss"]}
    send(["maps/A"], fit=True, **options)
    with pytest.raises(salbench.InputError, match=r"A\+fit are of images.*--units images"):
        evaluate(["received", "maps/New"], "paper", **options, units="subfolders")


def test_a_method_of_the_same_name_does_not_replace_a_received_one_unasked():
    options = prepare()
    send(["maps/A"], **options)
    evaluate(["received", "maps/B"], "paper", **options)
    Path("maps/New").rename("maps/A")
    with pytest.raises(salbench.InputError, match=r"scores of A on masks.*--overwrite"):
        evaluate(["maps/A", "maps/B"], "paper", **options)


def test_a_mask_that_differs_is_found_wherever_it_is(monkeypatch):
    monkeypatch.setattr("salbench.pipeline.planning.received._IMAGES_TO_TRY", 1)
    options = prepare()
    send(["maps/A"], **options)
    change_a_pixel("data/masks/b/1.png")
    with pytest.raises(salbench.InputError, match="ground truth for b/1"):
        evaluate(["received", "maps/New"], "paper", **options)


def test_two_methods_of_one_name_stop_unless_their_scores_are_equal():
    options = prepare()
    shutil.copytree("maps", "copies")
    send(["maps/A", "maps/B"], **options)
    assert list(evaluate(["received", "copies/A"], "paper", **options).record.methods) == ["A", "B"]
    change_a_pixel("copies/A/a/1.png")
    for out in ("paper", "received"):
        with pytest.raises(salbench.InputError, match="two methods are called A"):
            evaluate(["received", "copies/A"], out, **options)


def test_a_metric_that_the_results_lack_is_a_dash_with_a_remark():
    options = prepare()
    send(["maps/A"], metrics=["mae"], **options)
    paper = evaluate(
        ["received", "maps/New"], "paper", **options | {"report": {"formats": ["svg"]}}
    )
    assert list(paper.per_image["masks", "A", "zhai2021"]) == ["mae"]
    table = Path("paper/tables/scores-masks-zhai2021.md").read_text()
    assert "The stored results of A have no max_f" in table
    assert "–" in next(line for line in table.splitlines() if line.startswith("| A"))


def test_allow_missing_scores_the_images_that_the_results_have():
    options = prepare()
    together = evaluate(["maps/A", "maps/New"], "together", limit=3, **options)
    send(["maps/A"], limit=3, **options)
    paper = evaluate(["received", "maps/New"], "paper", allow_missing=True, **options)
    assert_same_numbers(paper, together)
    assert paper.record.datasets["masks"].partial


def test_received_scores_are_never_dropped_unasked():
    options = prepare()
    together = evaluate(["maps/A", "maps/B", "maps/New"], "together", **options)
    send(["maps/A", "maps/B"], **options)
    for methods, narrower in ((["maps/New"], {}), (["received", "maps/New"], {"metrics": ["mae"]})):
        with pytest.raises(salbench.InputError, match=r"A, B on masks.*--overwrite"):
            evaluate(methods, "received", **options, **narrower)
        assert not salbench.Results.open("received").is_outdated

    assert_same_numbers(evaluate(["received", "maps/New"], "received", **options), together)
    make_maps(Path("maps/New"), "small", np.random.default_rng(9))
    changed = evaluate(["received", "maps/New"], "received", **options)
    assert changed.score("masks", "New", "mae") == salbench.evaluate("maps/New", **options)["mae"]
    assert changed.score("masks", "New", "mae") != together.score("masks", "New", "mae")
    with pytest.raises(salbench.InputError, match=r"A, B on masks.*--overwrite"):
        evaluate(["maps/New"], "received", **options)
    assert list(evaluate(["maps/New"], "received", overwrite=True, **options).record.methods) == [
        "New"
    ]


def test_removing_a_method_of_ones_own_never_stops():
    options = prepare()
    evaluate(["maps/A", "maps/B", "maps/New"], "project/out", **options)
    shutil.rmtree("maps/A")
    evaluate(["maps/B", "maps/New"], "project/out", **options)
    # Its maps are still there, so a method may go from a copy of the results too.
    shutil.copytree("project/out", "copy")
    assert list(evaluate(["maps/New"], "copy", **options).record.methods) == ["New"]


def test_a_rerun_sees_that_the_received_results_have_changed():
    options = prepare()
    evaluate(["maps/A"], "rivals", **options)
    evaluate(["rivals", "maps/New"], "paper", **options)
    evaluate(["maps/A", "maps/B"], "rivals", **options)
    paper = evaluate(["rivals", "maps/New"], "paper", **options)
    assert list(paper.record.methods) == ["A", "B", "New"]
    with pytest.raises(salbench.InputError):
        evaluate(["maps/none"], "rivals", **options)
    with pytest.raises(salbench.InputError, match="has not finished"):
        evaluate(["rivals", "maps/New"], "paper", **options)
