"""Listing the files that a run would replace, and which of them are salbench's own.

`cache.outputs.check_replaceable` then decides, before any work is done.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from salbench.cache.files import DAMAGED, digest_as_number, digest_file, read_json, write_text
from salbench.cache.outputs import check_replaceable
from salbench.cache.store import Store
from salbench.datasets.images import read_map
from salbench.errors import InputError
from salbench.pipeline.config import file_holds_config
from salbench.pipeline.jobs.fit import pictures_of
from salbench.pipeline.jobs.train import trained_key
from salbench.pipeline.plan import Job, Plan, Schedule
from salbench.runs.record import FORMAT_VERSION, check_format
from salbench.runs.report_files import ReportFiles
from salbench.runs.result_texts import CONFIG, RECORD, ResultTexts, holds_our_record

Ownership = dict[Path, bool]  # each file that exists, and whether it is ours


def claim(store: Store, *, overwrite: bool) -> None:
    """Make a folder a run's output folder, unless it has other files in `results/` or `logs/`."""
    marker = store.home / "format.json"
    # The record is enough, as after copying an output folder without its hidden files.
    if not marker.exists() and not holds_our_record(store.out):
        found = [*store.results.rglob("*"), *(store.out / "logs").rglob("*")]
        check_replaceable({path: False for path in found if not path.is_dir()}, overwrite=overwrite)
    check_format((read_json(marker) or {}).get("format", 1), store.out)
    if holds_our_record(store.out):
        check_format(read_json(store.out / RECORD)["format"], store.out)
    ResultTexts(store.out).adopt_older_formats()
    write_text(marker, json.dumps({"format": FORMAT_VERSION}))


def check_outputs(store: Store, schedule: Schedule, pending: Iterable[Job]) -> None:
    """Raise InputError if the pending jobs would replace an input or a file of the user's."""
    plan = schedule.plan
    ownership: Ownership = {}
    images: dict[tuple[str, str], list[str]] = {}  # to be predicted, by data set and method
    for job in pending:
        if job.stage == "predict":
            names = plan.datasets[job.dataset].names_in(job.shard)
            images.setdefault((job.dataset, job.method), []).extend(names)
        elif job.training and (path := job.training.path(store)).exists():
            ownership[path] = trained_key(path) != ""
        elif job.stage == "fit":
            ownership |= _of_fitted_pictures(store, plan, job)
        elif job.stage == "collect":
            keeps_config = file_holds_config(store.out / CONFIG, plan.config)
            texts = [RECORD] if keeps_config else [RECORD, CONFIG]
            ownership |= ResultTexts(store.out).ownership(texts)
        elif job.stage == "report":
            report = ReportFiles(store.out)
            ownership |= report.ownership(report.foreseen(plan.datasets))
    for (dataset, method), names in images.items():
        ownership |= _of_maps(store, plan, dataset, method, names)
    check_replaceable(ownership, _input_files(schedule), overwrite=schedule.overwrite)


def _of_fitted_pictures(store: Store, plan: Plan, job: Job) -> Ownership:
    names = [f"{image}.png" for image in plan.datasets[job.dataset].names]
    in_ledger = pictures_of(store, job.dataset, job.method).ownership(names)
    in_results = _digests_in_results(store, job.dataset, job.method)
    return {
        path: is_ours
        or (not path.is_symlink() and digest_as_number(digest_file(path)) in in_results)
        for path, is_ours in in_ledger.items()
    }


def _of_maps(store: Store, plan: Plan, dataset: str, method: str, images: list[str]) -> Ownership:
    folder = store.maps(dataset, method)
    if not folder.exists():
        return {}
    in_journals = plan.journal(store, dataset, method).written_pictures()
    in_results = _digests_in_results(store, dataset, method)

    def is_ours(image: str, path: Path) -> bool:
        if path.is_symlink():
            return False
        digest = digest_file(path)
        if (image, digest) in in_journals or digest_as_number(digest) in in_results:
            return True
        return bool(in_journals) and _is_cut_short(path)

    paths = {image: folder / f"{image}.png" for image in images}
    return {path: is_ours(image, path) for image, path in paths.items() if os.path.lexists(path)}


def _digests_in_results(store: Store, dataset: str, method: str) -> set[int]:
    """Return the digests of the maps in the last results, which outlast the hidden journals."""
    try:
        with np.load(store.results / "maps.npz") as digests:
            return set(digests[f"{dataset}/{method}"].tolist())
    except DAMAGED:
        return set()


def _is_cut_short(path: Path) -> bool:
    """Return whether a file is a PNG that cannot be decoded, and so holds nothing of the user's."""
    try:
        read_map(path)
    except InputError as error:
        is_png = path.is_file() and b"\x89PNG".startswith(path.read_bytes()[:4])
        return is_png and str(error).startswith("cannot read")
    return False


def _input_files(schedule: Schedule) -> Iterator[str | Path]:
    plan = schedule.plan
    yield from plan.config.report.files
    for dataset in [*(each.files for each in plan.datasets.values()), *plan.training_data.values()]:
        yield from dataset.images.values()
        yield from dataset.truth_files.values()
    for planned in plan.datasets.values():
        for files in planned.given_maps.values():
            yield from (file.path for file in files.values())
        for pinned in planned.scanpath_files.values():
            yield from (file.path for file in pinned)
    for stamps in schedule.code_stamps.values():
        yield from stamps
