"""How `explain` does on published tables: its verdicts, its time, and how often it is fooled.

The time is set against one plain `evaluate` of the maps that a table has scores of. A made-up table
has the scores under a table's best convention, each moved by 0.001 to 0.005.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from processes import salbench

from salbench.cli.evaluate import add_common_options, keywords_given
from salbench.cli.options import add_flags
from salbench.cli.parser import Parser
from salbench.evaluation.explain.columns import Column, columns_of_table
from salbench.evaluation.explain.explaining import open_maps
from salbench.evaluation.explain.explanation import explanation_of
from salbench.evaluation.explain.search import Search
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.published.paper import read_paper

FEWEST_CELLS = 6  # of a made-up table


def made_up(columns, found, rng):
    """Return the columns with other values, printed to three decimals."""
    measured, moved = iter(found.cells), []
    for column in columns:
        values = [
            round(next(measured).measured, 3) + rng.choice([-1, 1]) * rng.integers(1, 6) / 1000
            for _ in column.rows
        ]
        readings = {
            metric: [
                cell._replace(value=round(value, 3), digits=3)
                for cell, value in zip(cells, values, strict=True)
            ]
            for metric, cells in column.readings.items()
        }
        moved.append(Column(column.label, column.rows, readings))
    return moved


def fits(columns, search):
    """The chance is the slow part, and is needed only if every cell is close."""
    fit, _ = search.fit(columns)
    return fit.is_all_close and explanation_of(columns, search).verdict == "fits"


def cpu_seconds(table, search, truth_flags):
    """Time both commands on the same maps, which are linked into a folder of their own."""
    with tempfile.TemporaryDirectory() as temporary:
        for name, opened in search.datasets.items():
            for method, maps in opened.maps.items():
                link = Path(temporary, method, name)
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(Path(next(iter(maps.files.values()))).parent.absolute())
        folders = sorted(Path(temporary).iterdir())
        plain = salbench("evaluate", *folders, *truth_flags, "--cores", 1)
        searching = salbench("explain", *folders, *truth_flags, "--published", table, "--cores", 1)
    return plain.cpu, searching.cpu


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as --masks, go to both commands."
    )
    parser.add_argument("--maps", nargs="+", required=True, help="one folder per method")
    parser.add_argument("--tables", nargs="+", required=True, type=Path)
    parser.add_argument("--made-up", type=int, default=1000, help="tables for each real one")
    arguments, truth_flags = parser.parse_known_args()
    truth_parser = Parser()
    add_common_options(truth_parser)
    add_flags(truth_parser, ScoringOptions, ["data_dir"])
    opened = open_maps(arguments.maps, keywords_given(truth_parser.parse_args(truth_flags)))

    print(
        "| Table | Cells | Match | Close | Verdict | Chance | Made-up that fit | Seconds | Ratio |"
    )
    print("|---|--:|--:|--:|---|--:|--:|--:|--:|")
    rng = np.random.default_rng(1)
    for table in arguments.tables:
        columns, _ = columns_of_table(read_paper(table), opened, table)
        search = Search(columns, opened)
        found = explanation_of(columns, search)
        tries = arguments.made_up if len(found.cells) >= FEWEST_CELLS else 0
        fooled = sum(fits(made_up(columns, found, rng), search) for _ in range(tries))
        plain, searching = cpu_seconds(table, search, truth_flags)
        counts = Counter(cell.status for cell in found.cells)
        row = [table.stem, len(found.cells), counts["match"], counts["close"], found.verdict]
        row += [f"{found.chance:.1%}", f"{fooled} of {tries}" if tries else ""]
        row += [f"{searching:.1f}", f"{searching / plain:.1f}"]
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
