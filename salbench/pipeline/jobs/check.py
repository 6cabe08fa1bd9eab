"""Test a user's method before its maps are used.

There are two tests. Its map of an image must not depend on the images before it. And it must still
make the maps that are cached: no list of the ways in which a method can reach its weights is
complete, so a few maps are made again and compared.
"""

import itertools
import random
from collections.abc import Sequence
from pathlib import Path

from salbench import workers
from salbench.cache.files import digest_file, write_text
from salbench.cache.journal import Entry, Journal
from salbench.datasets.clips import natural_order
from salbench.datasets.images import read_map
from salbench.pipeline.job_inputs import CheckInputs, MethodOnImages, SimulateInputs
from salbench.pipeline.jobs import simulate
from salbench.pipeline.jobs.loading import predictor_of
from salbench.pipeline.jobs.maps import journal_of, source_digests
from salbench.pipeline.task import Task
from salbench.prediction.hidden_state import find_hidden_state, may_keep_state, photos_to_try
from salbench.prediction.loop import MethodError
from salbench.prediction.trials import Maps, Trial, are_close, are_equal, run_trials

IMAGES = 3  # of each data set
_MOST_FRAMES = 32  # that a video model is given for this


def run(inputs: CheckInputs | list[SimulateInputs], task: Task) -> None:
    if isinstance(inputs, list):
        return simulate.check(inputs, task)
    name = task.job.method
    mark = task.store.stateless_mark(inputs.uses[0].method.key)
    try:
        reason = _why_distrusted(inputs.uses, task)
    except MethodError as error:
        # The maps stay, since the cause may pass, but they are not scored.
        has_died = isinstance(error.__cause__, workers.WorkerDied)
        return task.finish([], failures={name: str(error)}, died=has_died)
    if reason:
        mark.unlink(missing_ok=True)  # other weights may behave differently
        for use in inputs.uses:
            journal_of(task.store, use, name).distrust(reason)
    problem = "" if mark.exists() else _test_for_state(inputs, task, mark)
    task.finish([], failures={name: problem} if problem else {})


def _test_for_state(inputs: CheckInputs, task: Task, mark: Path) -> str:
    """Return a message if the method keeps state. If it passes, leave a mark for later runs."""
    method = inputs.uses[0].method
    if len(inputs.all_photos) < 2 or not may_keep_state(method.choice, method.declarations):
        return ""
    predictor = predictor_of(task, method)
    photos, have_one_shape = photos_to_try(inputs.all_photos)
    try:
        problem = find_hidden_state(predictor, photos, sequential=method.is_sequential)
    except MethodError:
        return ""  # making its maps will fail too, and say where
    if not problem and have_one_shape:  # otherwise a later data set may show more
        write_text(mark, "")
    return problem


def _why_distrusted(uses: Sequence[MethodOnImages], task: Task) -> str:
    """Make a few cached maps again, and return why they cannot be kept, or "" if they can."""
    cached: Maps = {}
    photo_digests = set()
    trials = []
    for use in uses:
        journal = journal_of(task.store, use, task.job.method)
        if not (entries := _pick_cached(use, journal)):
            continue
        # Data sets may share a photo, so a map is known by its data set too.
        files = [use.sources[entry["name"]].path for entry in entries]
        for file, entry in zip(files, entries, strict=True):
            cached[use.dataset, file] = read_map(journal.values_of(entry)[0])
            photo_digests.add(entry.get("photo_digest", ""))
        trials.append(_trial(use, entries[0]["name"], files, task))
    if not trials:
        return ""

    first = run_trials(trials)
    # Even if the maps are the same, the results must say which photos the method saw.
    if first.photo_digests != photo_digests:
        return "a corruption now makes other photographs"
    if are_equal(first.maps, cached):
        return ""
    second = run_trials(trials)
    if not are_close(first.maps, second.maps):
        return (
            "it differs from itself on the same image. Seed it, or declare `check: false` "
            "to keep its maps"
        )
    may_round_differently = first.takes_batches or not are_equal(first.maps, second.maps)
    if may_round_differently and are_close(first.maps, cached):
        return ""
    return "it now gives other maps, so its weights, a library or its environment changed"


def _pick_cached(use: MethodOnImages, journal: Journal) -> list[Entry]:
    """Pick three cached maps to make again.

    The choice is random, so repeated runs cover more images. One is from the earliest job, in case
    the weights were swapped while a run was going.
    """
    if journal.why_outdated(use.method.directory or Path(), digest_file):
        return []
    names = [name for name in use.sources if name in journal.entries]
    random.SystemRandom().shuffle(names)
    if not names:
        return []
    earliest = min(names, key=lambda name: journal.entries[name][0]["started"])
    if use.sequences:
        # A frame's map needs all the frames before it. A late one shows the most, as of a change
        # to the length of the model's memory.
        sequence = next(frames for frames in use.sequences if earliest in frames)
        frames = sorted((name for name in names if name in sequence), key=natural_order)
        *early, late = frames[:_MOST_FRAMES]
        names = [late, *(name for name in names if name in early)]
    else:
        names = [earliest, *(name for name in names if name != earliest)]
    digests = source_digests(use)
    found = (journal.find(name, digests[name]) for name in names)
    return list(itertools.islice(filter(None, found), IMAGES))


def _trial(use: MethodOnImages, first_image: str, files: list[str], task: Task) -> Trial:
    predictor = predictor_of(task, use.method)
    if not use.sequences:
        return Trial(predictor, files, group=use.dataset)
    sequence = next(frames for frames in use.sequences if first_image in frames)
    frames = [frame.path for frame in sequence.values()]
    return Trial(predictor, frames, in_batches=True, wanted=files, group=use.dataset)
