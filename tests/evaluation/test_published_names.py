import math
import random

import pytest

from salbench.evaluation.published.labels import candidates
from salbench.evaluation.published.matching import as_fractions, pair_datasets, pair_methods, status
from salbench.evaluation.published.table import read_cell
from salbench.metrics.catalogue import METRICS

ONE_MEANING = {
    "max_f": ["maxF", "Fβmax", "max F-measure", "max-F", "max F↑", "maxFβ", r"$F^{max}_\beta$"],
    "weighted_f": ["wF", "Fβω", "Fβw", r"$F_\beta^{w}\uparrow$", r"F^\omega_\beta", "Fᵦʷ", "wFm"],
    "s_measure": ["Sα", "Sm", "S↑", "S-measure", r"$S_{\alpha}$~\cite{fan}", "Sₘ (%)"],
    "mae": ["MAE", "M↓", r"$\mathcal{M}\downarrow$", "MAE [12]"],
    "adaptive_e": ["adpE", r"$E_\phi^{ad}$", "adpEm", r"$E^{a}_\xi$"],
    "max_e": ["maxE", "Eξmax", r"$E_{\phi}^{\max}$"],
    "relaxed_f": ["relaxFβb"],
    "mean_f": ["mean_f"],
    "auc_judd": ["AUC-J", "AUC_Judd ↑"],
    "sauc": ["s-AUC", "sAUC", "shuffled AUC"],
    "kl": ["KLD", "KL-Div↓"],
}


@pytest.mark.parametrize("metric", ONE_MEANING)
def test_a_label_with_one_meaning(metric):
    for label in ONE_MEANING[metric]:
        assert candidates(label, METRICS[metric].kinds[0]) == [metric], label


@pytest.mark.parametrize("label", ["mF", "Fβ", "Fm", "avgF", "Favg", "mean F-measure"])
def test_an_ambiguous_f_has_several_meanings(label):
    assert {"adaptive_f", "mean_f"} <= set(candidates(label, "objects"))


def test_a_letter_that_may_mean_several_things_settles_nothing():
    for label, score in ((r"$F_\beta^m$", "f"), (r"$F^m_\beta$", "f"), (r"$E_\phi^m$", "e")):
        assert {f"mean_{score}", f"max_{score}"} <= set(candidates(label, "objects"))
    assert candidates("maxF1", "objects") == ["max_dice", "max_f"]
    assert [candidates(label, "objects") for label in ("AP", "AR", "PA")] == [[]] * 3


def test_labels_of_another_kind_or_of_no_metric_are_unknown():
    for label in ("NSS", "FPS", "Params (M)", "Year", "", "↑"):
        assert candidates(label, "objects") == []
    assert candidates("maxF", "fixations") == []


def test_our_own_labels_are_understood():
    for name, metric in METRICS.items():
        if metric.kinds == ("scanpaths",):  # which --published does not take
            continue
        for label in filter(None, (metric.label, metric.symbol)):
            assert all(name in candidates(label, kind) for kind in metric.kinds), label


def test_methods_pair_only_where_it_is_certain_or_said():
    printed = ["U²-Net", "AFNet [12]", "DSS+", "CPD (VGG)", "CPD (ResNet)", "RAS†", "PiCANet-R"]
    pairing = pair_methods(
        [*printed, "Ours"], ["u2net", "afnet", "DSS", "CPD", "RAS", "PiCANet", "ours"]
    )
    assert pairing.pairs == {
        "U²-Net": "u2net",
        "AFNet [12]": "afnet",
        "RAS†": "RAS",
    }
    assert pairing.remarks == [
        "The table's RAS† is taken to be RAS.",
        "The table's Ours is the paper's own method, and is not taken to be ours. "
        "If they are one, give both the method's name.",
        "These methods of the table are not among those scored: "
        "DSS+, CPD (VGG), CPD (ResNet), PiCANet-R, Ours.",
    ]
    assert pair_methods(["DSS", "DSS*"], ["dss"]).pairs == {"DSS": "dss"}
    assert pair_methods(["Net"], ["net", "NET"]).pairs == {}
    assert pair_methods(["MB+"], {"mbplus": ["MB+"]}).pairs == {"MB+": "mbplus"}


def test_data_sets_pair_in_any_usual_spelling():
    pairing = pair_datasets(
        ["DUT-O", "Pascal-S [7]", "DUTS-TR"], ["dut-omron", "PASCALS", "duts-te"]
    )
    assert pairing.pairs == {"DUT-O": "dut-omron", "Pascal-S [7]": "PASCALS"}
    assert pair_datasets(["CAMO"], ["COD10K"]).pairs == {}
    for printed, ours in (("", "SOD"), ("SOD", "gt")):
        pairing = pair_datasets([printed], [ours])
        assert pairing.pairs == {printed: ours} and "is taken to be" in pairing.remarks[0]


@pytest.mark.parametrize(
    ("texts", "metric", "values"),
    [
        (["84.0", "0.9"], "mae", [0.84, 0.009]),
        ([".840", "1.000"], "max_f", [0.84, 1]),
        (["3.583"], "log_likelihood", [3.583]),
        (["2.41"], "nss", [2.41]),
        (["0.9%", "0.5"], "mae", [0.009, 0.5]),
        (["81.2"], "ig_explained", [0.812]),
        (["1.02"], "ig_explained", [1.02]),
    ],
)
def test_percentages(texts, metric, values):
    assert [cell.value for cell in as_fractions(list(map(read_cell, texts)), metric)] == values


def test_rounded_and_cut_digits_match_and_others_do_not():
    rng = random.Random(0)
    for _ in range(500):
        value, digits = rng.uniform(-3, 3), rng.randint(1, 4)
        cut = math.trunc(value * 10**digits) / 10**digits
        for printed in (value, math.copysign(cut, value)):
            cell = read_cell(f"{printed:.{digits}f}")
            assert status(cell, value) == "match"
            assert status(cell, value + 2 * 10**-digits) != "match"
    measured = (0.8394, 0.8395, 0.8409, 0.841, 0.842, 0.8421, math.nan)
    expected = ["close", "match", "match", "close", "close", "differs", "differs"]
    assert [status(read_cell(".840"), value) for value in measured] == expected
