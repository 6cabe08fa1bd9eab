"""`salbench pack`: the same bytes each time, no photographs, and if asked nothing personal."""

import base64
import io
import re
import shlex
import shutil
import zipfile
import zlib
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import salbench
from salbench.cli.main import main
from salbench.reports.pack.anonymous import Anonymiser
from tests.git import commit, git, needs_git
from tests.promises.scenes import NAMES, make_maps, make_scene

pytestmark = needs_git
PERSONAL = ["zoltan", "lab-gpu7", "secret project", "secret_project", "secret-lab", "pytest-"]
METHOD = """
import numpy as np

def net(image, weights):
    return image.mean(axis=2) ** np.load(weights)

def broken(image):
    raise ValueError("cannot reach the secret-lab share")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A run with a path, a user's name or an address wherever one can be."""
    folder, rng = (
        tmp_path_factory.mktemp("pack") / "home/zoltan/secret project",
        np.random.default_rng(0),
    )
    scene = make_scene(folder, "void", rng)
    make_maps(folder / "zoltan-net", "8 bits", rng)
    comment = PngImagePlugin.PngInfo()
    comment.add_text("Comment", str(folder))
    Image.open(folder / "zoltan-net/a/1.png").save(folder / "zoltan-net/a/1.png", pnginfo=comment)
    for epoch in (1, 2):
        (folder / f"epoch{epoch}").mkdir()
        np.save(folder / f"epoch{epoch}/w.npy", epoch)
    (folder / "mine.py").write_text(METHOD)
    (folder / "q.csv").write_text("method,dataset,mae\nQuoted,shapes,0.123")
    commit(folder, "First")
    settings = {
        "own_datasets": {"shapes": scene.paths | scene.options},
        "own_methods": {
            "net": {"function": f"{folder}/mine.py:net", "check": False},
            "broken": {"function": "mine.py:broken", "check": False},
            "zoltan-net": {
                "maps": "zoltan-net",
                "label": "Ours (git@example.org:secret-lab/n.git)",
            },
        },
        "sweeps": {"epochs": {"method": "net", "grid": {"weights": f"{folder}/epoch*/w.npy"}}},
        "only": ["epochs", "broken", "zoltan-net"],
        "report": {
            "formats": ["pdf"],
            "size": "single",
            "table": {"quoted": "q.csv", "caption": f"Run on lab-gpu7, in {folder}"},
        },
    }
    with chdir(folder), pytest.raises(salbench.InputError, match="secret-lab"):
        salbench.run(out="out", units="images", floor=False, timing_images=0, cores=1, **settings)
    return folder


def contents(file):
    """Yield each file's name and bytes, and then what is packed or encoded in it."""
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            yield name, name.encode() + content
            if content.startswith(b"PK"):
                yield from contents(io.BytesIO(content))
            for encoded in re.findall(rb"base64,([\w+/=]+)", content):
                yield name, base64.b64decode(encoded)
            for stream in re.findall(rb"stream\n(.*?)endstream", content, re.DOTALL):
                with suppress(zlib.error):
                    yield name, zlib.decompress(stream)


def personal_words_in(file, words):
    # Without its pictures, since four letters occur by chance in a megabyte of base 64.
    texts = ((name, re.sub(rb"base64,[\w+/=]+", b"", each)) for name, each in contents(file))
    return {(name, word) for name, text in texts for word in words if word.encode() in text}


def test_an_anonymous_pack_names_no_one_and_is_whole(project, tmp_path, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "lab-gpu7.example.org")
    words = [*PERSONAL, git(project, "rev-parse", "HEAD").strip()[:7]]
    file = salbench.pack(project / "out", tmp_path / "blind.zip", anonymous=True, maps=True)
    assert not personal_words_in(file, words)

    shutil.unpack_archive(file, tmp_path / "blind")
    original, copy = (salbench.Results.open(out) for out in (project / "out", tmp_path / "blind"))
    assert copy.summary()["value"].equals(original.summary()["value"])
    assert "Quoted" in (tmp_path / "blind/tables/main.md").read_text()
    assert (tmp_path / "blind/figures/maps-shapes.pdf").is_file()
    truth = {"masks": {"shapes": project / "masks"}, "void": 255, "units": "images"}
    again = salbench.evaluate(tmp_path / "blind/maps/anonymous-net", **truth)
    assert again["mae"] == original.score("shapes", "zoltan-net", "mae")
    assert not personal_words_in(file, ["photos/"])


def test_the_same_results_give_the_same_bytes_anywhere(project, tmp_path):
    first = salbench.pack(project / "out", tmp_path / "first.zip", photos=True)
    assert personal_words_in(first, ["zoltan"])
    assert personal_words_in(first, ["photos/"])
    shutil.copytree(project / "out/results", tmp_path / "sent/results")
    for _ in range(2):  # the second replaces a pack of ours
        assert (
            main(["pack", str(tmp_path / "sent"), "--out", str(tmp_path / "b.zip"), "--photos"])
            == 0
        )
    assert (tmp_path / "b.zip").read_bytes() == first.read_bytes()
    with zipfile.ZipFile(first) as archive:
        for name in ("tables/main.tex", "figures/maps-shapes.pdf", "report.html"):
            assert archive.read(name) == (project / "out" / name).read_bytes()


def test_a_pack_replaces_no_file_of_the_users(project, tmp_path):
    (tmp_path / "mine.zip").write_text("mine")
    with pytest.raises(salbench.InputError, match="--overwrite"):
        salbench.pack(project / "out", tmp_path / "mine.zip")
    assert (tmp_path / "mine.zip").read_text() == "mine"


def test_an_unpacked_pack_takes_new_maps_as_its_readme_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    scene = make_scene(tmp_path, "binary", rng)
    for method in ("A", "New"):
        make_maps(tmp_path / method, "float", rng)
    Path("my own.yaml").write_text("based_on: pysod")
    options = {"protocol": "my own.yaml", "limit": 4, "by_sequence": True}
    results = salbench.evaluate("A", out="out", report={"formats": []}, **scene.paths, **options)
    salbench.pack(results, "pack.zip", anonymous=True, maps=True)
    assert main(["evaluate", "pack.zip", "--masks", "masks"]) == 2
    shutil.unpack_archive("pack.zip", "unpacked")
    monkeypatch.chdir("unpacked")
    assert sorted(Path("maps/A/masks").rglob("*.*")) == [
        Path(f"maps/A/masks/{n}.npy") for n in NAMES[:4]
    ]
    for command in re.findall(r"^salbench (.*)", Path("README.md").read_text(), re.MULTILINE):
        words = shlex.split(command.replace("YOUR_MAPS", "../New").replace("MASKS", "../masks"))
        assert main(words) == 0
    assert list(salbench.Results.open("with-yours").record.methods) == ["A", "New"]


FOLDERS = st.lists(
    st.sampled_from(["home", "max", "my runs", "a.b", "x_1"]), min_size=1, max_size=4
)


@given(FOLDERS, st.sampled_from(["/", "~/", "../", "", "C:/"]))
def test_a_path_that_the_user_gave_is_shortened_in_any_sentence(folders, start):
    path = start + "/".join([*folders, "w.pt"])
    anonymiser = Anonymiser([{"weights": path}], Path("/nowhere"))
    assert anonymiser.text(f"net (weights={path}, size=2)") == "net (weights=w.pt, size=2)"


@pytest.mark.parametrize(
    "text",
    [
        *("max_f", "max", "w/o attention", r"$\alpha\beta$", "a/b/1", "sod@noise=0.05"),
        *("FLOPs (G/s)", "mAP@0.5:0.95", "AP@50:95"),
    ],
)
def test_what_names_no_one_stays(text, monkeypatch):
    monkeypatch.setenv("LOGNAME", "max")
    anonymiser = Anonymiser([text], Path("/nowhere"))
    assert anonymiser.text(text) == text
    assert anonymiser.text("Max's net, max-net") == "anonymous's net, anonymous-net"


@pytest.mark.parametrize(
    ("text", "anonymous"),
    [
        ("s3://secret-lab/w.pt", "https://example.invalid"),
        ("HTTPS://example.org/secret-lab", "https://example.invalid"),
        ("git@192.0.2.1:secret-lab/net.git", "https://example.invalid"),
        ("Jane Doe's net", "anonymous's net"),
        ("in /home/Jane Doe/secret lab/a/1.png, and more", "in 1.png, and more"),
    ],
)
def test_what_names_someone_goes(text, anonymous):
    anonymiser = Anonymiser([{"masks": "/home/Jane Doe/secret lab"}], Path("/nowhere"))
    assert anonymiser.text(text) == anonymous
