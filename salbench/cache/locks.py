"""One writer at a time in an output folder.

These are the operating system's locks, so they end with their process however it dies. A job may
run on another machine, so it joins its run through a lock of its own and the run's token, which is
a random name.
"""

import fcntl
import os
import socket
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from salbench.errors import InputError

_tokens: set[str] = set()  # of the runs that this process is a part of


class _Holder(NamedTuple):
    token: str
    process: str  # described for a message


def new_token() -> str:
    return uuid.uuid4().hex


def _to_stderr(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def locked(home: Path, token: str = "", say: Callable[[str], None] = _to_stderr) -> Iterator[None]:
    """Hold the folder under this token, unless this process is a part of the run that holds it."""
    home.mkdir(parents=True, exist_ok=True)
    if _holder(home / "run.lock").token in _tokens:
        yield
        return
    with (home / "run.lock").open("a+") as lock:
        # The workers of a run that has just been killed need a moment to follow it.
        if not _acquired(lock, patience=1):
            raise InputError(
                f"another run is using {home.parent} ({_holder(home / 'run.lock').process}); "
                "wait, or choose another --out"
            )
        token = token or new_token()
        lock.truncate(0)
        print(token, _this_process(), file=lock, flush=True)
        _wait_for_jobs(home, say)
        _tokens.add(token)
        try:
            yield
        finally:
            _tokens.discard(token)


@contextmanager
def joined(home: Path, token: str) -> Iterator[None]:
    """Keep a newer run waiting until this job has left."""
    (home / "joined").mkdir(exist_ok=True)
    path = home / "joined" / uuid.uuid4().hex
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(token, _this_process(), file=lock, flush=True)
        _tokens.add(token)
        try:
            check_current(home, token)
            yield
        finally:
            path.unlink(missing_ok=True)


def check_current(home: Path, token: str) -> None:
    """Stop a job that has outlived its run, once a newer run asks for the folder."""
    if _holder(home / "run.lock").token != token:
        raise KeyboardInterrupt


def _wait_for_jobs(home: Path, say: Callable[[str], None]) -> None:
    for path in home.glob("joined/*"):
        with suppress(FileNotFoundError), path.open("r+") as lock:
            if not _acquired(lock, patience=1):
                say(f"Waiting for {_holder(path).process}, a job of an earlier run.")
                fcntl.flock(lock, fcntl.LOCK_EX)
            path.unlink(missing_ok=True)


def _acquired(lock: IO[str], patience: float) -> bool:
    """Try for so many seconds to take a lock, and return whether that worked."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return True
    return False


def _this_process() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def _holder(path: Path) -> _Holder:
    """Return the token and the process that a lock file names."""
    try:
        token, _, process = path.read_text(encoding="utf-8").strip().partition(" ")
    except FileNotFoundError:
        return _Holder("", "")
    return _Holder(token, process)
