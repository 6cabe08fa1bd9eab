"""Which fixations `--order` keeps, in a table that numbers them itself."""

import pytest

from salbench import InputError
from tests.datasets.files import opened, save

pytestmark = pytest.mark.usefixtures("here")
PLAIN = "image,observer,order,x,y"
TOBII = "MediaName,Participant name,FixationIndex,FixationPointX,FixationPointY"

# The viewings, as an image and an observer with their numbers, and what `--order 2-` keeps.
TABLES = {
    "from 1": ({"a,p": [1, 2, 3], "b,p": [1, 2]}, [2, 3, 2]),
    "from 2": ({"a,p": [2, 3], "b,p": [2, 3]}, [2, 3, 2, 3]),
    "from 2, in one viewing": ({"a,p": [2, 3]}, [2, 3]),
    "from 2, with one image": ({"a,p": [2, 3], "a,q": [2, 3]}, [2, 3, 2, 3]),
    "from 2, without observers": ({"a,": [2, 3, 2], "b,": [2, 3]}, [2, 3, 2, 2, 3]),
    "from 0": ({"a,p": [0, 1, 2], "b,p": [0, 1]}, [1, 2, 1]),
    "from 0, with a row lost": ({"a,p": [0, 1], "b,p": [1, 2]}, [1, 1, 2]),
    "with a viewing of one row": ({"a,p": [1, 2, 3], "b,p": [3]}, [2, 3, 3]),
    "running on": ({"a,p": [1, 2], "b,p": [3, 4], "b,q": [1, 2], "a,q": [3, 4]}, [2, 4, 2, 4]),
    "running on, with one image": ({"a,p": [57, 58], "a,q": [57, 58]}, [58, 58]),
    "running on, with a fixation on two images": ({"a,p": [1, 2, 3], "b,p": [3, 4]}, [2, 3, 4]),
    "numbers of rows": ({"a,p": [0, 2], "b,p": [1, 3]}, [2, 3]),
}


def kept(header, viewings, order):
    """Return the table's numbers of the fixations that are kept. Each x repeats the number."""
    rows = [(viewing, number) for viewing, numbers in viewings.items() for number in numbers]
    lines = [f"{viewing},{number},{number},{y}" for y, (viewing, number) in enumerate(rows)]
    table = save("t.csv", "\n".join([header, *lines]))
    images = opened(fixations=table, size="99x99", order=order).read_gaze().values()
    by_row = sorted((y, x) for gaze in images for x, y in gaze.points.tolist())
    return [x for _, x in by_row]


@pytest.mark.parametrize("case", TABLES)
def test_numbers_that_restart_are_used_and_others_are_ranked(case):
    viewings, expected = TABLES[case]
    assert kept(PLAIN, viewings, "2-") == expected


@pytest.mark.parametrize("cell", ["", "-1", "2.5"])
def test_one_cell_without_a_number_does_not_renumber_the_table(cell):
    rows = ["a,p,2,2,1", f"a,p,{cell},3,2", "a,p,4,4,3", "b,p,2,2,4", "b,p,3,3,5"]
    table = save("t.csv", "\n".join([PLAIN, *rows]))
    assert len(opened(fixations=table, size="99x99").read_gaze()["a"].points) == 3
    with pytest.raises(InputError, match="one on a has no whole number"):
        opened(fixations=table, size="99x99", order="2-")


def test_a_gap_in_the_numbers_stays_a_gap():
    assert kept(PLAIN, {"a,p": [1, 3, 4], "b,p": [1, 2, 3]}, "3") == [3, 3]


def test_tobiis_index_is_ranked_even_with_one_image():
    assert kept(TOBII, {"a,p": [2, 3], "a,q": [2, 3]}, "2-") == [3, 3]


def test_the_order_of_the_images_is_not_that_of_the_fixations():
    assert kept(PLAIN, {"a,p": [2, 2], "a,q": [2, 2]}, "2-") == [2, 2]
