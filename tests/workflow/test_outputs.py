"""salbench replaces only what it can tell that it wrote."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from salbench.cli.main import main
from salbench.errors import InputError
from salbench.runs.report_files import ReportFiles


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return project


def refused(command, capfd):
    assert main(command.split()) == 2
    return capfd.readouterr().err


def test_predict_leaves_the_ground_truth_alone_unless_told(here, capfd):
    before = contents(Path("masks"))
    message = refused("predict center photos --out masks", capfd)
    assert "masks/图 0.png" in message and "--overwrite" in message
    assert contents(Path("masks")) == before
    assert main(["predict", "center", "photos", "--out", "masks", "--overwrite"]) == 0
    assert main(["predict", "sr", "photos", "--out", "masks"]) == 0  # its own output by now
    Image.new("L", (4, 4)).save("masks/图 3.png")
    assert "图 3.png" in refused("predict sr photos --out masks", capfd)


def test_no_link_leads_predict_into_an_original(here, capfd):
    before = contents(Path("photos")) | contents(Path("masks"))
    for name, target in (("linked", "photos"), ("maps", "masks")):
        Path(name).mkdir()
        for path in Path(target).iterdir():
            Path(name, path.name).symlink_to(path.absolute())
    assert "is an input" in refused("predict center linked --out photos --overwrite", capfd)
    assert "--overwrite" in refused("predict center photos --out maps", capfd)
    assert main(["predict", "center", "photos", "--out", "maps", "--overwrite"]) == 0
    assert contents(Path("photos")) | contents(Path("masks")) == before


def test_compare_and_baseline_replace_only_their_own_files(here, capfd):
    here.compute(out="run")
    Path("notes").mkdir()
    for file in ("notes/comparison.md", "baseline.json"):
        Path(file).write_text("mine, about a salbench_baseline")
    for command in ("compare run run --out notes", "baseline run"):
        assert "--overwrite" in refused(command, capfd)
        assert main([*command.split(), "--overwrite"]) == main(command.split()) == 0
    assert "is an input" in refused("baseline run --out run/results/run.json --overwrite", capfd)


@pytest.mark.parametrize(
    "name", ["tables/summary.csv", "report.html", "maps/shapes/sr/图 1.png", "results/scores.npz"]
)
def test_a_run_stops_before_any_work_at_a_users_file(name, here):
    (here.out / name).parent.mkdir(parents=True, exist_ok=True)
    (here.out / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} .*--overwrite"):
        here.compute()
    assert (here.out / name).read_text() == "mine"
    assert not (here.out / "maps/shapes/center").exists()


def test_a_report_keeps_edited_and_other_files_and_mends_cut_ones(here, capfd):
    command = "evaluate masks --masks shapes=masks --out paper --config quiet.yaml"
    Path("quiet.yaml").write_text("report: {formats: []}")
    assert main(command.split()) == 0
    table, page = Path("paper/tables/main.tex"), Path("paper/report.html")
    whole = page.read_bytes()
    Path("paper/tables/notes.tex").write_text("mine")
    page.write_bytes(whole[:100])
    assert main(command.split()) == 0 and page.read_bytes() == whole

    table.write_text("% edited\n" + table.read_text())
    for again in (command, "report paper"):
        assert "main.tex" in refused(again, capfd)
    assert main(["report", "paper", "--overwrite"]) == 0
    assert "edited" not in table.read_text() and Path("paper/tables/notes.tex").exists()


@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_table_that_lost_its_last_row_was_edited(ending, here):
    here.compute()
    table = here.out / "tables/main.csv"
    edited = b"\n".join(table.read_bytes().split(b"\n")[:-2]).removesuffix(b"" if ending else b"\r")
    table.write_bytes(edited + ending.encode())
    with pytest.raises(InputError, match=r"main\.csv .*--overwrite"):
        here.compute()


def test_another_tools_results_folder_is_left_alone(here):
    files = {"run.json": '{"versions": {"torch": "2"}}', "config.yaml": "epochs: 3"}
    (here.out / "results").mkdir(parents=True)
    for name, text in files.items():
        (here.out / "results" / name).write_text(text)
    with pytest.raises(InputError, match="--overwrite"):
        here.compute()
    assert {path.name: path.read_text() for path in (here.out / "results").iterdir()} == files


def test_edits_to_the_stored_config_are_kept(here):
    here.compute()
    config = here.out / "results/config.yaml"
    with_a_comment = "# For the rebuttal\n" + config.read_text()
    config.write_text(with_a_comment)
    here.compute()
    assert config.read_text() == with_a_comment
    with pytest.raises(InputError, match=r"config\.yaml .*--overwrite"):
        here.compute(limit=2)
    config.write_text(with_a_comment + "seed: 5\n")
    with pytest.raises(InputError, match=r"config\.yaml .*--overwrite"):
        here.compute()
    here.run("--overwrite")
    assert "seed" not in config.read_text()


def test_a_folder_without_its_hidden_files_is_still_known(here):
    here.compute()
    shutil.rmtree(here.out / ".salbench")
    assert here.compute()


def test_a_map_that_the_user_replaced_is_not_lost(here):
    here.compute()
    Image.new("L", (64, 48), 7).save(here.out / "maps/shapes/sr/图 1.png")
    with pytest.raises(InputError, match=r"图 1\.png .*--overwrite"):
        here.compute()


def test_every_file_of_a_report_is_foreseen(demo, tmp_path):
    shutil.copytree(demo, tmp_path / "copy", ignore=shutil.ignore_patterns("results", "maps", ".*"))
    foreseen = ReportFiles(tmp_path / "copy").foreseen(["synthetic-fixations", "synthetic-objects"])
    assert sorted(foreseen) == sorted(ReportFiles(demo).written)
