"""A row of repeats is the mean of its repeats, by every route and in every table."""

import csv
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import salbench
from salbench.cli.main import main
from salbench.errors import InputError
from salbench.reports.captions import SINGLE_TRAININGS
from salbench.reports.comparison import to_markdown
from salbench.reports.view import View
from tests.promises.scenes import NAMES, SHAPE, make_maps, make_scene, save
from tests.promises.test_routes_agree import LOOKUP, NO_FIGURES, printed_by

SEEDS = ["ours-s1", "ours-s2", "ours-s3"]


def rows_of(file):
    with Path(file).open(encoding="utf-8") as text:
        return list(csv.DictReader(text))


@settings(max_examples=6)
@given(
    seed=st.integers(0, 2**32),
    truth=st.sampled_from(["binary", "skipped empty", "table with a gap"]),
    by_sequence=st.booleans(),
    fit=st.booleans(),
)
def test_a_row_is_the_mean_of_its_repeats(seed, truth, by_sequence, fit):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as temporary, pytest.MonkeyPatch.context() as patch:
        patch.chdir(temporary)
        scene = make_scene(Path(), truth, rng)
        for name in [*SEEDS, "rival"]:
            make_maps(Path(name), rng.choice(["8 bits", "float", "some constant"]), rng)
        fit = fit and scene.kind_of_data == "fixations"
        options = scene.paths | scene.options | {"by_sequence": by_sequence, "fit": fit}
        options["units"] = "images"
        alone = [salbench.evaluate(name, **options) for name in SEEDS]
        command = ["evaluate", *SEEDS, "rival", "--repeats", "Ours=ours-s*", "--json"]
        for name, value in options.items():
            if value is not False:
                command += ["--" + name.replace("_", "-"), *([] if value is True else [str(value)])]
        routes = [printed_by(command), printed_by([*command, "--out", "o", "--no-figures"])]

        summary = rows_of("o/tables/summary.csv")
        rows = {"Ours": alone} | ({"Ours+fit": [each.fitted for each in alone]} if fit else {})
        for row, repeats in rows.items():
            for metric in repeats[0].scores:
                scores = [each[metric] for each in repeats]
                expected = pytest.approx((np.mean(scores), np.std(scores, ddof=1)), abs=1e-9)
                for printed in routes:
                    (found,) = (each for each in printed if each.get("method") == row)
                    assert (found["scores"][metric], found["deviations"][metric]) == expected
                (line,) = (s for s in summary if (s["method"], s["metric"]) == (row, metric))
                assert (float(line["value"]), float(line["deviation"])) == expected
        shown = [row["method"] for row in rows_of("o/tables/main.csv")]
        assert [name for name in shown if "fitted" not in name] == ["Ours", "rival"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Trainings of one design, each of which is better or worse on every image by its luck."""
    folder, rng = tmp_path_factory.mktemp("trained"), np.random.default_rng(0)
    mask = np.pad(np.full((8, 8), 255, np.uint8), 8)
    errors = {"ours-s1": 20, "ours-s2": 26, "ours-s3": 32, "bad-s1": 90, "bad-s2": 96, "bad-s3": 99}
    errors |= {"again-s1": 24, "again-s2": 30, "again-s3": 37}
    for image in range(30):
        save(folder / "gt" / str(image), mask)
        for name, error in errors.items():
            values = np.abs(mask.astype(int) - error - rng.integers(0, 3, mask.shape)).astype(
                np.uint8
            )
            values[0, 0], values[12, 12] = 0, 255  # so that it is not stretched
            save(folder / name / str(image), values)

    def results(out, names, **options):
        options = {"masks": folder / "gt", "metrics": ["mae"], "report": NO_FIGURES} | options
        return salbench.evaluate([folder / name for name in names], out=folder / out, **options)

    return results


def three(design):
    return [f"{design}-s{seed}" for seed in (1, 2, 3)]


def test_another_seed_is_no_regression_but_a_worse_design_is(trained, tmp_path):
    base, again, bad = (
        trained(design + "-out", three(design), repeats={"Ours": f"{design}-s*"})
        for design in ("ours", "again", "bad")
    )
    assert main(["baseline", str(base.folder), "--out", str(tmp_path / "base.json")]) == 0
    for side in (base, tmp_path / "base.json"):
        (change,) = salbench.compare(side, again).changes
        assert (change.repeats, change.regressed) == ((3, 3), False)
        assert salbench.compare(side, bad).regressed
        (change,) = salbench.compare(side, again, methods=["Ours:again-s3"]).changes
        assert (change.repeats, change.regressed) == ((3, 1), False)

    singles = salbench.compare(base, again, methods=["ours-s1:again-s3"])
    assert singles.regressed
    assert SINGLE_TRAININGS in to_markdown(singles)
    assert SINGLE_TRAININGS not in to_markdown(salbench.compare(base, again))


def test_compare_makes_rows_that_a_run_lacks(trained):
    plain, other = trained("plain", SEEDS), trained("other", three("again"))
    with_row = trained("with-row", SEEDS, repeats={"Ours": SEEDS})
    for sides in ((plain, with_row), (with_row, plain)):
        assert [(c.new_method, c.repeats) for c in salbench.compare(*sides).changes] == [
            ("Ours", (3, 3))
        ]
    command = ["compare", str(plain.folder), str(other.folder), "--repeats"]
    assert main([*command, "Ours=ours-s*,again-s*"]) == 0
    assert main([*command, "Ours=uors-s*"]) == 2


def test_no_repeat_of_the_base_goes_unjudged(trained):
    with_row = trained("with-row", SEEDS, repeats={"Ours": SEEDS})
    with pytest.raises(InputError, match="ours-s2, a repeat of Ours, has no maps"):
        salbench.compare(with_row, trained("first", SEEDS[:1]))
    (change,) = salbench.compare(with_row.folder.parent / "first", with_row).changes
    assert change.repeats == (1, 3)


def test_a_repeat_with_other_parameters_stays_in_its_row(project):
    project.write("net.py", "def net(image, power=1):\n    return (image[..., 0] / 255) ** power")
    project.settings |= {"methods": [], "floor": False, "metrics": ["mae"]}
    project.settings["own_methods"] = {f"n{n}": {"function": "net.py:net"} for n in range(3)}
    changed = {"set": {"n0": {"power": 9}}}
    project.compute(out="base", repeats={"N": "n?"})
    project.compute(out="row", repeats={"N": "n?"}, **changed)
    project.compute(out="singles", **changed)
    for new in ("row", "singles"):
        (change,) = salbench.compare(project.folder / "base", project.folder / new).changes
        assert change.repeats == (3, 3) and change.changed_maps
        assert "n1 and n2 have identical maps" in " ".join(change.remarks)


def test_tables_mark_only_the_leads_that_luck_cannot_explain(trained):
    repeats = {"Ours": "ours-s*", "Again": "again-s*"}
    results = trained("close", [*SEEDS, *three("again")], repeats=repeats)
    assert not any(row["significant_leads"] for row in rows_of(results.folder / "tables/main.csv"))
    (change,) = View.of(results).differences("gt", ["Again"], "Ours", "mae")
    assert change.low < 0 < change.value
    table = (results.folder / "tables/main.md").read_text()
    assert "±0.023" in table
    assert "Ours, Again: 3 repeats each." in table

    results = trained("far", [*SEEDS, *three("bad")], repeats={"Ours": SEEDS, "Bad": "bad*"})
    assert rows_of(results.folder / "tables/main.csv")[0]["significant_leads"] == "gt/mae"
    results = trained("singles", ["ours-s1", "again-s1"])
    assert SINGLE_TRAININGS in (results.folder / "tables/main.md").read_text()


@pytest.mark.parametrize(
    ("repeats", "message"),
    [
        ({"Ours": "uors-*"}, "matches no method"),
        ({"Ours": "ours-s1"}, "two repeats or more"),
        ({"ours-s1": "ours-s*"}, "another name"),
        ({"A": "ours-s[12]", "B": "ours-s[23]"}, "a repeat of both"),
    ],
)
def test_mistaken_repeats_are_refused(trained, repeats, message):
    with pytest.raises(InputError, match=message):
        trained("mistaken", SEEDS, repeats=repeats)


def test_checkpoints_and_sweeps_in_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    scene = make_scene(tmp_path, "binary", rng)
    Path("lookup.py").write_text(LOOKUP)
    Path("weights").mkdir()
    for name in SEEDS:
        np.save(f"weights/{name}.npy", make_maps(Path(name), "float", rng))
    config = {
        "own_datasets": {"scene": scene.paths | {"units": "images"}},
        "own_methods": {"net": {"function": "lookup.py:stored", "check": False}},
        "repeats": {"Ours": {"method": "net", "grid": {"file": "weights/ours-s*.npy"}}},
        "sweeps": {"soft": {"method": ["sr", "is"], "grid": {"blur": [0.01, 0.05]}}},
        "methods": [],
        "report": NO_FIGURES | {"labels": {"sr": "Sparse"}},
        "timing_images": 0,
    }
    results = salbench.run(**config)
    alone = [salbench.evaluate(name, **scene.paths)["max_f"] for name in SEEDS]
    assert results.score("scene", "Ours", "max_f") == pytest.approx(np.mean(alone))
    assert results.members("Ours") == ["Ours-1", "Ours-2", "Ours-3"]
    points = [row["name"] for row in rows_of("out/tables/sweep-soft-scene.csv")]
    assert "Sparse, IS by blur" in Path("out/tables/sweep-soft-scene.md").read_text()
    assert sorted(points) == ["is@blur=0.01", "is@blur=0.05", "sr@blur=0.01", "sr@blur=0.05"]
    assert salbench.compare(results, results, methods=[":".join(points[:2])]).changes

    # A mean over the repeats that did not fail would flatter the row.
    np.save("weights/ours-s2.npy", np.zeros((1, *SHAPE)))
    with pytest.raises(InputError):
        salbench.run(**config)
    summary = salbench.Results.open("out").summary()
    assert "Ours" not in set(summary["method"])

    shutil.copy("weights/ours-s1.npy", "weights/ours-s2.npy")
    config["sweeps"] = {"each": config["repeats"]["Ours"] | {"method": "net"}}
    results = salbench.run(**config)
    assert "Ours-1 and Ours-2 have identical maps" in Path("out/tables/main.md").read_text()
    pair = "net@file=weights/ours-s1.npy:net@file=weights/ours-s3.npy"
    assert salbench.compare(results, results, methods=[pair]).changes[0].changed_maps == len(NAMES)
    assert json.loads(Path("out/results/run.json").read_text())["repeats"].keys() == {"Ours"}
