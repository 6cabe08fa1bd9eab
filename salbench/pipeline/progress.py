"""How far a run has come, from the notes that its jobs leave."""

import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from salbench.cache.files import read_json
from salbench.pipeline.plan import Job
from salbench.pipeline.run import Run

# These are guesses. One for a map counts as much as GUESS_WEIGHT maps that were really timed.
SECONDS_PER_JOB = {
    "train": 60,
    "average": 1,
    "time": 1,
    "cost": 1,
    "fit": 12,
    "groups": 10,
    "simulate": 30,
    "scanpaths": 10,
    "bias": 2,
    "stages": 1,
    "collect": 1,
    "report": 5,
}
SECONDS_PER_MAP = {"predict": 0.04, "score": 0.002}
GUESS_WEIGHT = 10
STALLED = 10  # seconds on one image, after which it is named
SETTLING = 20  # seconds over which the time left moves to a new estimate
DOING = {
    "check": "checking",
    "train": "training",
    "average": "averaging",
    "score": "scoring",
    "fit": "fitting",
    "groups": "comparing the groups of observers of",
    "simulate": "running",
    "scanpaths": "scoring",
    "time": "timing",
    "cost": "measuring the cost of",
    "bias": "finding the centre bias of",
    "stages": "drawing the stages of",
    "collect": "collecting scores",
    "report": "drawing tables and figures",
}
Note = dict[str, Any]


class State(NamedTuple):
    doing: str
    share: float
    seconds_left: float | None


class Estimator:
    """Tells what a run is doing, the share that is done, and the time that is left."""

    def __init__(self, run: Run, cores: int) -> None:
        self.run, self.cores = run, cores
        self.share = 0.0  # it never goes back, even when an estimate grows
        self.finished: dict[str, Note] = {}  # the last note of each finished job
        self.shown: tuple[float, float] | None = None  # when, and the time left then

    def state(self) -> State:
        if not self.run.is_prepared:
            return self._before_the_jobs()
        jobs = list(self.run.pending.values())
        notes = {job.name: found for job in jobs if (found := self._note(job.name))}
        total, left = self._seconds_in_all_and_left(jobs, notes)
        self.share = max(self.share, 1 - left / (total or 1))
        active = [job for job in jobs if job.name in notes and job.name not in self.finished]
        active.sort(key=lambda job: notes[job.name]["stalled"] < STALLED)  # a stalled one first
        doing = dict.fromkeys(describe(job, notes[job.name]) for job in active[:2])
        seconds_left = self._steadied(left / self.cores)
        return State(", ".join(doing) or "starting jobs", self.share, seconds_left)

    def _seconds_in_all_and_left(
        self, jobs: list[Job], notes: dict[str, Note]
    ) -> tuple[float, float]:
        """Estimate the jobs' time, from each method's speed so far."""
        seconds_so_far: dict[tuple[str, str], float] = defaultdict(float)
        maps_so_far: dict[tuple[str, str], int] = defaultdict(int)
        for job in jobs:
            if job.stage in SECONDS_PER_MAP and (note := notes.get(job.name, {})).get("done"):
                seconds_so_far[job.stage, job.method] += note["seconds"]
                maps_so_far[job.stage, job.method] += note["done"] * self._maps_per_image(job)
        total = left = 0.0
        for job in jobs:
            note = notes.get(job.name, {"done": 0, "seconds": 0})
            if job.stage in SECONDS_PER_MAP:
                guessed = GUESS_WEIGHT * SECONDS_PER_MAP[job.stage]
                seconds = seconds_so_far[job.stage, job.method] + guessed
                per_map = seconds / (maps_so_far[job.stage, job.method] + GUESS_WEIGHT)
                per_image = per_map * self._maps_per_image(job)
                images = len(self.run.plan.datasets[job.dataset].names_in(job.shard))
                cost, spent = per_image * images, per_image * min(note["done"], images)
            else:
                spent = note["seconds"]
                cost = max(SECONDS_PER_JOB[job.stage], spent)
            total += cost
            if job.name not in self.finished:
                left += cost - spent
        return total, left

    def _steadied(self, estimate: float) -> float:
        """Count down, and drift towards the estimate rather than jump to it."""
        now = time.monotonic()
        then, shown = self.shown or (now, estimate)
        shown = max(shown - (now - then), 0)
        pull = min(1, (now - then) / min(SETTLING, max(estimate / 4, 1)))
        self.shown = now, shown + pull * (estimate - shown)
        return self.shown[1]

    def _maps_per_image(self, job: Job) -> int:
        return len(self.run.plan.methods[job.dataset]) if job.stage == "score" else 1

    def _note(self, name: str) -> Note | None:
        if name in self.finished:
            return self.finished[name]
        note = read_json(self.run.store.home / "progress" / name)
        if note and self.run.store.manifest(name).exists():
            self.finished[name] = note
        return note

    def _before_the_jobs(self) -> State:
        """Describe the checks or the downloads, which come before the jobs are known."""
        for name in self.run.checks or ():
            if (note := self._note(name)) and name not in self.finished:
                return State(describe(self.run.schedule().job(name), note), 0, None)
        for name in (f"fetch/{dataset}" for dataset in self.run.missing):
            note = self._note(name)
            if note and note.get("total") and note["done"] and name not in self.finished:
                share = note["done"] / note["total"]
                left = note["seconds"] * (1 / share - 1)
                return State(f"downloading {note['subject']}", share, left)
        return State("fetching data" if self.run.missing else "starting", 0, None)


def describe(job: Job, note: Note | None = None) -> str:
    """Return a few words on a job, with the image that it is stuck on, if any."""
    subject = job.training.name if job.training else job.method or job.dataset
    doing = f"{DOING.get(job.stage, '')} {subject}".strip()
    if job.stage == "predict":
        doing += f" on {job.dataset}"
    if note and note["stalled"] >= STALLED and "subject" in note:
        doing += f" ({Path(note['subject']).name} for {note['stalled']:.0f} s)"
    return doing
