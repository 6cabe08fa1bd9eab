import pytest
from hypothesis import given
from hypothesis import strategies as st

from salbench.errors import InputError
from salbench.pipeline.config import (
    WORKFLOW,
    Config,
    OwnMethod,
    check_name,
    preset_names,
    read_config,
    resolve,
    schema,
    to_yaml,
)
from salbench.pipeline.planning.choices import choose_methods
from salbench.pipeline.planning.planner import Planner
from salbench.prediction.choice import Choice, with_settings


def names(**settings):
    return [choice.name for choice in choose_methods(resolve(settings)).choices]


def test_the_published_schema_and_defaults_are_the_real_ones():
    assert (WORKFLOW / "config.schema.json").read_text(encoding="utf-8") == schema() + "\n"
    assert read_config(WORKFLOW / "config.yaml").model_dump() == Config().model_dump()


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_can_be_planned_and_stored(preset, tmp_path):
    config = resolve({"preset": preset, "out": tmp_path})
    assert Planner(config).methods
    (tmp_path / "stored.yaml").write_text(to_yaml(config), encoding="utf-8")
    assert read_config(tmp_path / "stored.yaml").model_dump() == config.model_dump()


def test_a_run_needs_only_its_own_data(tmp_path):
    def missing(**settings):
        return Planner(resolve({"data_dir": tmp_path}, settings)).missing_datasets()

    assert missing(datasets=["ecssd-tuning", "ecssd"], preset="quick") == ["ecssd"]
    assert missing(datasets=["toronto"], preset="quick") == ["toronto", "mit1003"]
    assert missing(datasets=["toronto"], preset="quick", train="none") == ["toronto"]


def test_declared_methods_join_and_only_narrows():
    variants = {"soft": {"method": "sr", "parameters": {"blur": 0.1}}}
    assert names(preset="quick") == ["qian2013", "zhai2021", "center"]
    assert names(methods=["is"], variants=variants) == ["is", "soft", "center"]
    assert names(methods=["is"], variants=variants, only=["soft"]) == ["soft", "center"]


def test_presets_combine_and_a_variant_follows_its_method():
    methods = Planner(resolve({"preset": "quick,qian-ablations,zhai-ablations"})).methods
    assert "qian2013-long-term" in methods["fixations"] and "zhai2021-printed" in methods["objects"]
    assert "zhai2021-printed" not in methods["fixations"]


def test_changed_parameters_change_the_name_and_defaults_do_not():
    assert names(methods=["sr"], set={"sr": {"blur": "0.10"}})[0] == "sr@blur=0.1"
    assert names(methods=["sr"], set={"sr": {"blur": 0}})[0] == "sr"
    sweeps = {"wide": {"method": "sr", "grid": {"blur": [0, 0.1]}}}
    assert names(methods=["sr"], sweeps=sweeps) == ["sr", "sr@blur=0.1", "center"]


@given(
    st.lists(
        st.text() | st.floats(allow_nan=False) | st.lists(st.integers()),
        min_size=2,
        max_size=2,
        unique_by=str,
    )
)
def test_any_two_values_get_two_folder_names(values):
    choice = Choice(name="m", label="m", base="m", definition=OwnMethod(function="m.py:m"))
    first, second = (check_name(with_settings(choice, {"p": value}).name) for value in values)
    assert first != second


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("limits: 3", "unknown key limits"),
        ("report: {colour: red}", "unknown key report.colour"),
        ("seed: 1\nseed: 2", "seed is given twice"),
        ("limit: [", "not valid YAML"),
        ("- a", "key: value"),
        ("own_datasets: {a: {images: x}}", "exactly one of masks, fixations"),
        ("variants: {../a: {method: sr}}", "cannot be the name of a folder"),
        ("seed: 1\nlimit: many", "line 2: limit"),
        ("seed: 1\nlimit: !!int x", "line 2, column 8"),
        ('out: "a\\0b"', "null character"),
        ("out: ~nobody-at-all/a", "no home directory"),
        ('"a\\nb": 1', "unknown key a b"),
        ("set: &a {x: *a}", "line 1"),
        ("? [a]\n: 1", "line 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, message, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml.*{message}"):
        read_config(tmp_path / "bad.yaml")


def test_leading_zeros_are_neither_octal_nor_lost(tmp_path):
    (tmp_path / "c.yaml").write_text("limit: 010\nreport: {samples: {ecssd: [0010, 2024-13-45]}}")
    config = read_config(tmp_path / "c.yaml")
    assert (config.limit, config.report.samples) == (10, {"ecssd": ["0010", "2024-13-45"]})


def test_set_reaches_variants_and_sweeps_unless_they_set_it_themselves():
    config = resolve(
        {
            "methods": ["sr"],
            "set": {"sr": {"blur": 0.1, "max_side": 100}},
            "variants": {"own": {"method": "sr", "parameters": {"blur": 0.2}}},
            "sweeps": {"wide": {"method": "sr", "grid": {"max_side": [50]}}},
        }
    )
    default, variant, point, _ = choose_methods(config).choices
    assert variant.changed == {"blur": 0.2, "max_side": 100} and variant.parent == default.name
    assert (point.name, point.changed) == ("sr@blur=0.1@max_side=50", {"blur": 0.1, "max_side": 50})


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "c.yaml").write_text(
            "set:\r\n  é: {x: 1e-3}\r\n", encoding=encoding, newline=""
        )
        assert read_config(tmp_path / "c.yaml").set == {"é": {"x": 0.001}}
