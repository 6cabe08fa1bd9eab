"""Tables are compiled in the publishers' own classes."""

import numpy as np
import pytest

from salbench.reports.scorecard.card import Scorecard
from salbench.reports.tables.latex import to_latex
from salbench.reports.tables.main import main_tables
from salbench.reports.tables.scores import tables_by_section
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from tests.reports.programs import compile_latex, output_of

AWKWARD = ["a_b & 50%", r"\input{x} $y^2$ #~", "[1]*--<b>|", "=1+1", "λ = 0.5, é", "long name " * 9]
METHODS = ["SelfReformer", "CAGNet-R", *(f"MINet-{number}" for number in range(18))]
DATASETS = ["DUTS-TE", "DUT-OMRON", "HKU-IS", "ECSSD", "PASCAL-S"]


def compiled(folder, document_class, sources, packages="booktabs"):
    """The text of the PDF, after checking that nothing sticks out of the page."""
    compile_latex(folder, document_class, r"\clearpage ".join(sources), packages=packages)
    return output_of("pdftotext", folder / "paper.pdf", "-")


@pytest.fixture(scope="module")
def paper(make_results, tmp_path_factory):
    return make_results(
        tmp_path_factory.mktemp("run"), dict.fromkeys(DATASETS, METHODS), maps=False
    )


def main_table(results, **settings):
    view = View.of(results, ReportSettings(**settings))
    return to_latex(main_tables(view)[0], size=view.settings.size)


def test_twenty_methods_on_five_data_sets_fit_across_an_ieee_page(paper, tmp_path):
    cited = {method: rf"{method}~\cite{{x}}" for method in METHODS}
    everything = {
        "columns": {"Year": dict.fromkeys(METHODS, 2024), "Backbone": {METHODS[0]: "R-50"}},
        "rows": {"Transformers": METHODS[:3], "CNNs": METHODS[3:]},
        "leading_zero": False,
        "mean_rank": True,
    }
    sources = [
        main_table(paper),
        main_table(paper, latex=cited),
        main_table(paper, table=everything),
    ]
    for source in sources:
        assert source.count(r"\toprule") == 1 and r"\fontsize{7}" in source
        assert source.count(r"\multicolumn{4}") == 5
    assert "SelfReformer [?]" in compiled(tmp_path, "IEEEtran", sources)


def test_on_a_narrow_page_it_is_split_between_data_sets(paper, tmp_path):
    sources = [main_table(paper, size="lncs", table={"intervals": on}) for on in (False, True)]
    assert sources[0].count(r"\toprule") > 1 and sources[0].count(r"\multicolumn{4}") == 5
    compiled(tmp_path, "llncs", sources)


def test_only_colours_need_another_package(paper, tmp_path):
    source = main_table(paper, table={"marks": ["red", "green", "blue"]})
    assert "xcolor" in source.splitlines()[0] and source.count(r"\textcolor") == 60
    assert "Blue: third best" in compiled(tmp_path, "IEEEtran", [source], "booktabs,xcolor")


@pytest.mark.parametrize(
    ("size", "document_class"), [("single", "IEEEtran"), ("double", "IEEEtran"), ("lncs", "llncs")]
)
def test_every_table_fits_with_awkward_names(make_results, tmp_path, size, document_class):
    objects = ["zhai2021", "zhai2021-corrected", "mr", "wctr", "lrmr", *"abcdef"]
    runs = {"toronto": ["qian2013", "aim", "is"], "dut-omron": objects, "sod": objects}
    sizes = {"sod": {"object_share": np.linspace(0, 0.5, 12)}}
    results = make_results(tmp_path, runs, maps=False, attributes=sizes)
    labels = dict(zip("abcdef", AWKWARD, strict=True)) | {"sod": "R&D_1"}
    table = {"rows": {AWKWARD[1]: ["a"]}, "columns": {AWKWARD[0]: {"b": AWKWARD[2]}}}
    view = View.of(results, ReportSettings(labels=labels, table=table))
    tables = [table for section in tables_by_section(view).values() for table in section]
    sources = [to_latex(table, size=size) for table in [*tables, *Scorecard.of(view).tables]]
    text = compiled(tmp_path, document_class, sources)
    assert "b & 50%" in text and "input{x}" in text


def test_a_papers_own_scores_keep_their_columns(make_results, tmp_path):
    results = make_results(tmp_path, {"toronto": ["qian2013"]}, maps=False)
    (headline,) = Scorecard.of(View.of(results)).headlines
    source = to_latex(headline.table)
    assert "Score & Published & Measured & Verdict" in source
    assert "Toronto, AUC & 0.8449 & " in source
