"""Giving a worker the threads and the graphics cards that its method declares."""

import fcntl
import os
import socket
import time
from pathlib import Path
from typing import IO

from salbench import workers
from salbench.errors import InputError
from salbench.prediction.declarations import Declarations

VISIBLE = "CUDA_VISIBLE_DEVICES"
_held: list[IO[str]] = []  # locks on cards, for as long as this process lives


def cards() -> list[str]:
    """Return the graphics cards that this process may use.

    If none is in sight there is one without a name, so that GPU jobs run one at a time.
    """
    if VISIBLE in os.environ:
        return os.environ[VISIBLE].split(",")
    return [str(index) for index, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))] or [""]


def reserve(declarations: Declarations, locks: Path) -> None:
    """Set this worker's threads and wait for its cards. Call it before importing the method."""
    for variable in workers.THREAD_VARIABLES:
        os.environ[variable] = str(declarations.threads or 1)
    if declarations.gpu and not _held:
        if declarations.gpu > len(cards()):
            raise InputError(f"it needs {declarations.gpu} GPUs, and {len(cards())} can be used")
        locks.mkdir(exist_ok=True)
        while not (taken := _take(declarations.gpu, locks)):
            workers.note({"done": 0, "subject": "waiting for a GPU"})
            time.sleep(0.2)
        if any(taken):
            os.environ[VISIBLE] = ",".join(taken)


def _take(count: int, locks: Path) -> list[str]:
    """Lock so many free cards and return them, or lock none if there are too few."""
    taken = []
    for card in cards():
        # Slurm numbers each job's own cards from 0.
        place = socket.gethostname(), os.environ.get("SLURM_JOB_ID", ""), card.replace("/", "-")
        lock = (locks / "-".join(place)).open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            continue
        _held.append(lock)
        taken.append(card)
        if len(taken) == count:
            return taken
    while _held:
        _held.pop().close()
    return []
