"""Putting a report into its results folder, in place of the last one and of nothing else."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from salbench.cache.files import append_line, digest_file, read_json, write_bytes, write_text
from salbench.cache.locks import locked
from salbench.cache.outputs import Outputs

HOME = ".salbench"
# A copy of the last report, with its captions, from which `snakemake --report` draws.
COPY = "report"
LEDGER = "results/rendered.jsonl"
# What a report's files can be called, so that a run can stop before its work rather than after.
_NAMES = (
    r"(?i)report\.html"
    r"|tables/(main(-fixations)?|summary|timings|tables|mae|scorecard|time-(objects|fixations)"
    r"|scorecard-(qian2013|zhai2021)-(claims|headline|scores|times)|scores-DATASET-[\w-]+"
    r"|(auc|per-image|fitted|(groups|ablation|sweep)-.*)-DATASET)\.(tex|md|csv|xlsx)"
    r"|figures/(pr|f|roc|mae|stages|dictionaries|(pr|f|roc|time|maps|extremes|heat|scale|losses"
    r"|adaptive|(groups|ablation|sweep)-.*)-DATASET)\.(pdf|svg|png|csv|tex)"
)


class ReportFiles(Outputs):
    def __init__(self, folder: Path, *, overwrite: bool = False) -> None:
        super().__init__(folder, overwrite=overwrite, ledger=LEDGER)
        self.copy = folder / HOME / COPY
        self._adopt_format_1()

    def earlier(self) -> list[str]:
        # A results folder may come from someone else, so its ledger is not trusted to stay inside.
        places = Path("tables"), Path("figures")
        return [n for n in self.written if n == "report.html" or Path(n).parent in places]

    def foreseen(self, datasets: Iterable[str]) -> list[str]:
        """The files already there that a report on these data sets may write."""
        subjects = "|".join(re.sub(r"[^a-z0-9_-]+", "_", name.lower()) for name in datasets)
        pattern = re.compile(_NAMES.replace("DATASET", f"({subjects})(-[0-9a-f]{{6}})?"))
        paths = [self.folder / "report.html", *self.folder.glob("tables/*")]
        names = [str(p.relative_to(self.folder)) for p in [*paths, *self.folder.glob("figures/*")]]
        found = [name for name in names if name in self.written or pattern.fullmatch(name)]
        return [name for name in found if os.path.lexists(self.folder / name)]

    def is_ours(self, name: str) -> bool:
        """Also if it was cut short, as by a full disk: then it holds nothing of the user's."""
        path, copy = self.folder / name, self.copy / name
        return super().is_ours(name) or (
            name in self.written
            and path.is_file()
            and not path.is_symlink()
            and (copy.read_bytes() if copy.is_file() else b"").startswith(path.read_bytes())
        )

    def _adopt_format_1(self) -> None:
        """Format 1 listed names alone, after writing them: a file changed since is the user's."""
        listing = self.folder / "results" / "rendered.json"
        for name in read_json(listing) or []:
            path = self.folder / name
            if path.is_file() and path.stat().st_mtime < listing.stat().st_mtime + 10:
                append_line(self.ledger, [name, digest_file(path)])
        listing.unlink(missing_ok=True)


def publish(
    folder: Path,
    files: Mapping[str, bytes],
    captions: Mapping[str, str],
    *,
    overwrite: bool = False,
    inputs: Iterable[str | Path] = (),
) -> list[Path]:
    """`files` is keyed like "tables/main.tex", and `captions` like "tables/main"."""
    with locked(folder / HOME):
        outputs = ReportFiles(folder, overwrite=overwrite)
        outputs.check(files, inputs)
        outdated = [n for n in outputs.earlier() if n not in files and outputs.is_ours(n)]
        # Written aside first, so that a full disk leaves the last report whole.
        staged = outputs.copy.with_name("next-report")
        shutil.rmtree(staged, ignore_errors=True)
        for name, content in files.items():
            write_bytes(staged / name, content)
        write_text(staged / "captions.json", json.dumps(captions))
        for name, content in files.items():
            outputs.write(name, content)
        for name in outdated:
            (folder / name).unlink()
        shutil.rmtree(outputs.copy, ignore_errors=True)
        staged.rename(outputs.copy)
        outputs.tidy()
    return [folder / name for name in sorted(files)]
