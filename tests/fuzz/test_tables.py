"""Tables of fixations, and the tables that a user adds to a report, damaged at random."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from salbench.datasets.gaze.reading import read_recording
from salbench.datasets.gaze.stimuli import files_of
from salbench.datasets.opening import open_own
from salbench.datasets.options import TruthOptions
from salbench.datasets.predicted import ScanpathFile
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scanpaths.scoring import GivenScanpaths
from salbench.evaluation.truth import open_truth
from salbench.reports import user_files
from salbench.runs.record import ReportSettings
from tests.datasets.recordings import Viewing, eyelink_text, smi_text
from tests.fuzz.mutations import (
    awkward_texts,
    fuzzing,
    result_or_one_line,
    with_changed_values,
    with_damaged_bytes,
    with_damaged_entry,
    written_by,
)

FIXATIONS = {
    "plain": """image,x,y,observer,group,order,start,duration
        a.jpg,3,4.5,ann,young,1,0,200
        a.jpg,10,2,ann,young,2,230,180
        b.jpg,7,7,bob,old,1,10,300
        c.jpg,,,,,,,""",
    "eyelink": """RECORDING_SESSION_LABEL,TRIAL_INDEX,image,CURRENT_FIX_X,CURRENT_FIX_Y
        s1,1,a.jpg,3.5,4.5
        s1,1,a.jpg,.,.
        s1,2,b.jpg,8.5,2.5""",
    "tobii": """Recording timestamp,MediaName,GazeEventType,FixationPointX (MCSpx),FixationPointY
        5000,a.jpg,Saccade,,
        5010,a.jpg,Fixation,3,4
        5020,a.jpg,Fixation,3,4
        5300,b.jpg,Fixation,9,1""",
    "gazepoint": """MEDIA_NAME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV
        a.jpg,0.25,0.5,0,0.016,1,1
        a.jpg,0.26,0.5,0,0.2,1,1
        a.jpg,0.9,0.9,0,0.2,1,0
        b.jpg,0.5,0.125,0.3,0.2,2,1""",
}
VIEWINGS = [Viewing(name, "ann", np.array([[3.5, 4.5]]), np.array([200])) for name in "ab"]
# Each has the file's name, its content and the options that read it.
OTHER_TEXTS = {
    "eyelink": ("gaze.asc", eyelink_text(VIEWINGS), {}),
    "smi": ("gaze.txt", smi_text(VIEWINGS), {}),
    "no header": ("gaze.txt", "a 3 4.5\nb 7 7\n", {"columns": "image=1,x=2,y=3"}),
}
REPORT_TABLES = {
    "quoted": "method,dataset,MAE,max_f,source\nDSS,ecssd,0.052,.916,Hou\nRC,sod,-,0.657,",
    "groups": "image,dataset,size\n0001.jpg,ecssd,small\n0002,,large",
}
TEXT_PIECES = [b",", b";", b"\t", b'"', b"\n", b"\r", b"\0", b"\xff", b".", b"-", b"e99", b"#"]


def rows_of(text):
    return [line.strip().split(",") for line in text.splitlines()]


def as_text(rows, delimiter=",", encoding="utf-8"):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue().encode(encoding)


def as_workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
    return written_by(book.save)


WORKBOOK = as_workbook(rows_of(FIXATIONS["plain"]))


@st.composite
def damaged_text_tables(draw, table):
    rows = rows_of(table)
    delimiter = draw(st.sampled_from(",\t;"))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    if draw(st.booleans()):
        return as_text(draw(with_changed_values(rows, awkward_texts)), delimiter, encoding)
    return draw(with_damaged_bytes(as_text(rows, delimiter, encoding), TEXT_PIECES))


@st.composite
def with_changed_xml(draw, xml):
    """Draw well-formed XML in which one attribute or text has another value."""
    values = list(re.finditer(rb'(?<==")[^"]*|(?<=>)[^<]+', xml))
    value = draw(st.sampled_from(values))
    new = draw(st.sampled_from(["s", "d", "b", "e", "n", "ZZZ1", "A0"]) | awkward_texts)
    return xml[: value.start()] + new.encode() + xml[value.end() :]


def read_fixations(path, **options):
    recording = result_or_one_line(
        lambda path: read_recording([path], TruthOptions(**options)), path
    )
    for gaze in recording.images.values() if recording else []:
        assert gaze.points.shape[1] == 2 and np.isfinite(gaze.points).all()
    return recording


def check_report_table(kind, path):
    """Return True if a report would accept the table."""
    settings = {"table": {"quoted": path}} if kind == "quoted" else {"groups": {"file": path}}
    user_files.check(ReportSettings.model_validate(settings))
    return True


def test_the_samples_are_valid(tmp_path):
    path = tmp_path / "table.csv"
    for table in FIXATIONS.values():
        path.write_bytes(as_text(rows_of(table)))
        assert {"a.jpg", "b.jpg"} <= read_fixations(path).images.keys()
    for kind, table in REPORT_TABLES.items():
        path.write_text(table)
        assert check_report_table(kind, path)
    (tmp_path / "table.xlsx").write_bytes(WORKBOOK)
    assert len(read_fixations(tmp_path / "table.xlsx").images) == 3


@pytest.mark.parametrize("tracker", FIXATIONS)
@fuzzing
@given(data=st.data())
def test_fixations_as_text(tracker, tmp_path, data):
    (tmp_path / "gaze.csv").write_bytes(data.draw(damaged_text_tables(FIXATIONS[tracker])))
    read_fixations(tmp_path / "gaze.csv")


@fuzzing
@given(data=st.data())
def test_predicted_scanpaths(tmp_path, data):
    (tmp_path / "gaze.csv").write_bytes(as_text(rows_of(FIXATIONS["plain"])))
    dataset = open_own("gaze", TruthOptions(fixations=tmp_path / "gaze.csv", size="12x9"))
    (tmp_path / "model.csv").write_bytes(data.draw(damaged_text_tables(FIXATIONS["plain"])))

    def read(path):
        observed = Observed(dataset, order=None)
        table = GivenScanpaths(observed, str(path), ScanpathFile(str(path)).read(dataset).images)
        truth_of = open_truth(dataset)
        return [table.predict(name, truth_of(name)) for name in dataset.names]

    result_or_one_line(read, tmp_path / "model.csv")


@pytest.mark.parametrize("kind", OTHER_TEXTS)
@fuzzing
@given(data=st.data())
def test_fixations_in_other_text(kind, tmp_path, data):
    name, text, options = OTHER_TEXTS[kind]
    words = re.split(r"([\s,])", text)
    changed = with_changed_values(words, awkward_texts).map(lambda words: "".join(words).encode())
    (tmp_path / name).write_bytes(
        data.draw(changed | with_damaged_bytes(text.encode(), TEXT_PIECES))
    )
    read_fixations(tmp_path / name, **options)


@fuzzing
@given(data=st.data())
def test_a_lookup_table(tmp_path, data):
    (tmp_path / "stimuli.csv").write_bytes(
        data.draw(damaged_text_tables("id,file\n1,a.jpg\n2,b.jpg"))
    )
    result_or_one_line(lambda path: files_of(["1", "2"], path, "id"), tmp_path / "stimuli.csv")


@pytest.mark.parametrize(
    "workbooks",
    [
        pytest.param(with_damaged_bytes(WORKBOOK), id="archive"),
        pytest.param(with_damaged_entry(WORKBOOK, with_damaged_bytes), id="entry"),
        pytest.param(with_damaged_entry(WORKBOOK, with_changed_xml), id="value"),
    ],
)
@fuzzing
@given(data=st.data())
def test_fixations_in_a_workbook(workbooks, tmp_path, data):
    (tmp_path / "gaze.xlsx").write_bytes(data.draw(workbooks))
    read_fixations(tmp_path / "gaze.xlsx")


@pytest.mark.parametrize("kind", REPORT_TABLES)
@fuzzing
@given(data=st.data())
def test_the_tables_of_a_report(kind, tmp_path, data):
    (tmp_path / "mine.csv").write_bytes(data.draw(damaged_text_tables(REPORT_TABLES[kind])))
    result_or_one_line(lambda path: check_report_table(kind, path), tmp_path / "mine.csv")
