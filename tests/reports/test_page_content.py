"""What the page holds, read without a browser."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salbench.metrics import PROTOCOLS, Mask
from salbench.reports.page import gallery, provenance
from salbench.reports.page.gallery import Gallery
from salbench.reports.page.templating import home_pattern
from salbench.reports.page.thumbnails import thumbnails
from salbench.reports.render import render
from salbench.reports.view import View
from salbench.runs.record import Failure, ReportSettings, SweepRecord
from salbench.runs.scored_pictures import ScoredMap, ScoredTruth


def rendered(results, **settings):
    render(results, ReportSettings(formats=[], **settings))
    return (results.folder / "report.html").read_text(encoding="utf-8")


def test_no_home_directory_is_on_the_page(make_results, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/cluster/people/alice")
    paths = "/cluster/people/alice/a.py, '/home/alice.b/x', /Users/alice and C:\\Users\\alice\\w"
    results = make_results(
        tmp_path,
        {"sod": ["mine", "gs"]},
        methods={"mine": {"label": paths, "parameters": {"weights": paths}}},
        datasets={"sod": {"remarks": [paths]}},
        failures=[Failure(dataset="sod", method="gs", message=paths)],
        unavailable={"ecssd": paths},
        command="salbench evaluate /cluster/people/alice/maps",
    )
    page = rendered(results)
    assert "alice" not in page and "~/a.py" in page
    (tmp_path / "results/config.yaml").write_text("data_dir: /home/alice/data")
    assert provenance.rerun(View.of(results)).config == "data_dir: ~/data\n"


@pytest.mark.parametrize("text", ["/data/home/x", "/rootfs/x", "kitchen/home/12", "~/root/a"])
def test_other_paths_stay_whole(text):
    assert home_pattern().search(text) is None


def test_without_a_config_the_command_means_the_same_to_a_shell(make_results, tmp_path):
    words = f"'{Path.home()}/my maps' --masks 'A-B={Path.home()}/it'\"'\"'s $x' ''"
    results = make_results(tmp_path, {"sod": ["gs"]}, command=f"printf '%s|' {words}", maps=False)
    command = provenance.rerun(View.of(results)).command
    printed = subprocess.check_output(["sh", "-c", command], env={"HOME": "/h o"}, text=True)
    assert printed == "/h o/my maps|--masks|A-B=/h o/it's $x||"


def test_the_counts_of_methods_agree(make_results, tmp_path):
    results = make_results(
        tmp_path,
        {"sod": ["zhai2021", "zhai2021-corrected", "wctr", "wctr+1", "gs", "mc"]},
        sweeps={"blur": SweepRecord(base="wctr", points={"wctr+1": {"blur": 0.1}})},
        failures=[Failure(dataset="sod", method="mc", message="")],
    )
    del results.per_image["sod", "mc", "zhai2021"]
    page = rendered(results, methods=["zhai2021", "wctr"])
    counts = "2 methods, 2 variants, 1 more not shown, 1 more without scores"
    assert page.count(counts) == 2
    listed = re.findall(r'<div class="methods">\s*<h3>(.*?)</h3>(.*?)</div>', page, re.DOTALL)
    assert ", ".join(title for title, _ in listed) == counts
    assert [block.count("<details") for _, block in listed] == [2, 2, 1, 1]
    assert len((tmp_path / "tables/main.csv").read_text(encoding="utf-8").splitlines()) == 1 + 2


def test_a_run_with_a_users_method_leads_with_its_table(make_results, tmp_path):
    page = rendered(make_results(tmp_path, {"sod": ["mine", "zhai2021"]}))
    assert page.index('id="table-main"') < page.index('id="headlines"')
    assert "Qian" not in page and not list(tmp_path.glob("tables/*qian*"))


def test_a_run_without_the_papers_methods_says_nothing_of_them(make_results, tmp_path):
    noted = {"ecssd": {"note": "includes 160 tuning images"}}
    rendered(make_results(tmp_path, {"ecssd": ["mine", "center"]}, datasets=noted))
    for path in [tmp_path / "report.html", *tmp_path.glob("tables/*")]:
        content = path.name.encode() + path.read_bytes()
        assert b"scorecard" not in content.lower() and b"tuning" not in content, path


@given(methods=st.integers(1, 12), room=st.integers(1, 400))
def test_the_gallery_keeps_to_its_room_but_always_has_the_worst(make_results, methods, room):
    names = [f"m{number}" for number in range(methods)]
    view = View.of(make_results(Path(), {"sod": names}, images=40, maps=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gallery, "MOST_PICTURES", room)
        chosen = Gallery.of(view)
    assert sum(2 + len(subject.methods) for subject in chosen.subjects) <= max(room, 3 * methods)
    held = {(subject.position, m) for subject in chosen.subjects for m in subject.methods}
    assert all((view.own("sod", name, "mae").argmax(), name) in held for name in names)
    json.dumps(chosen.index(view))


def test_pictures_that_compress_badly_shrink_to_their_share():
    photo, mask, *noise = np.random.default_rng(0).integers(0, 256, (4, 600, 800), np.uint8)
    truth = ScoredTruth(Mask(mask), PROTOCOLS["zhai2021"])
    maps = [*(ScoredMap(each, truth) for each in noise), None]
    free, tight = (thumbnails(photo, truth, maps, most_bytes=most) for most in (10**7, 30_000))

    def size(small):
        return sum(map(len, [small.photo, small.truth, *small.maps[:2], *small.errors[:2]]))

    assert size(tight) <= 30_000 < size(free)
    assert tight.maps[2] is None and tight.errors[2] is None


def test_a_home_directory_that_is_a_link_is_hidden_too(make_results, tmp_path, monkeypatch):
    real = tmp_path / "disk/alice"
    (real / "out/results").mkdir(parents=True)
    (tmp_path / "link").symlink_to(real)
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    (real / "out/results/config.yaml").write_text(f"data_dir: {real}/project/data")
    failure = Failure(dataset="sod", method="gs", message=f"{real}/project/model.py, line 3")
    results = make_results(real / "out", {"sod": ["mine", "gs"]}, failures=[failure])
    page = rendered(results)
    assert "alice" not in page
    assert "~/project/model.py" in page
    assert results.portable_config() == "data_dir: ~/project/data\n"
