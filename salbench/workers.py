"""The one pool of worker processes. It outlives a worker that crashes, and says how it died."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_WORTH_PRELOADING = (
    "salbench.evaluation",
    "salbench.metrics",
    "salbench.pipeline",
    "salbench.reports",
    "scipy.optimize",
)

_supervisor: Connection | None = None  # set in a worker
_is_warm = False  # whether the fork server has been started


class WorkerDied(Exception):
    """A worker ended in the middle of an item. `last_note` says what it was doing."""

    def __init__(self, cause: str, last_note: Any = None) -> None:
        super().__init__(cause)
        self.last_note = last_note


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def note(state: Any, time_limit: float | None = None) -> None:
    """Tell the supervisor, if there is one, how far the work is, and how long it may now take."""
    if _supervisor:
        _supervisor.send(("note", state, time_limit))


def in_order(
    work: Callable[[Item], Result], items: Sequence[Item], cores: int, preload: str = ""
) -> list[Result]:
    """`work` on every item: in workers, or in this process if one core is enough.

    If the workers are forked from here, the module `preload` is imported once for all of them.
    """
    if min(cores, len(items)) < 2:
        return list(map(work, items))
    if preload and _can_fork():
        importlib.import_module(preload)
    results = {}
    for index, result in supervise(work, items, cores):
        if isinstance(result, WorkerDied):
            raise result
        results[index] = result
    return [results[index] for index in range(len(items))]


def supervise(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    cores: int,
    on_note: Callable[[int, Any], None] = lambda index, state: None,
    fresh_with: Mapping[str, str] | None = None,
) -> Iterator[tuple[int, Result | WorkerDied]]:
    """Each item's index and result as it finishes, always in workers.

    A worker gets `work` once, so it can keep a model between items. What `work` raises is raised
    here. `on_note` hears every note, and the latest again each second that none comes. With
    `fresh_with`, a worker is a new interpreter that starts with these environment variables.
    """
    waiting = list(enumerate(items))[::-1]
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < cores:
                busy.append(_Worker(work, fresh_with))
                busy[-1].give(*waiting.pop())
            wait([worker.pipe for worker in busy], timeout=1)
            for worker in list(busy):
                outcome = worker.listen()
                if worker.last_note is not None:
                    on_note(worker.index, worker.last_note)
                if not outcome:
                    continue
                index = worker.index
                if waiting and not isinstance(outcome[0], WorkerDied):
                    worker.give(*waiting.pop())
                else:
                    busy.remove(worker)
                    worker.stop(grace=2)
                yield index, outcome[0]
    finally:
        for worker in busy:
            worker.stop(grace=0)


def warm_up(*modules: str) -> None:
    """Import these once, in the background, for every worker that cannot be forked from here."""
    from multiprocessing import forkserver

    global _is_warm
    if _is_warm:
        return
    _is_warm = True
    # With these, NumPy's temporaries reuse their pages.
    reuse = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
    with _starting_python(reuse):
        forkserver.set_forkserver_preload(["salbench.fork_server", *modules])
        forkserver.ensure_running()


def _worth_preloading() -> list[str]:
    """Return the modules that workers are likely to need, judging by those that are loaded here."""
    names = [name for name in list(sys.modules) if name.startswith(_WORTH_PRELOADING)]
    if "salbench.metrics" in names:  # or every new worker would set Numba up again
        names.append("salbench.metrics.preloading")
    return names


@contextmanager
def _starting_python(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the environment for a new interpreter, for the length of a block."""
    usual = dict(os.environ)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"), **variables)
    os.environ["PYTHONSAFEPATH"] = "1"  # a user's file must not stand in for a library
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(usual)


class _Worker:
    def __init__(self, work: Callable[[Any], Any], fresh_with: Mapping[str, str] | None) -> None:
        start = "spawn" if fresh_with else "fork" if _can_fork() else "forkserver"
        if start == "forkserver":
            warm_up(*_worth_preloading())
        context: Any = multiprocessing.get_context(start)
        self.pipe, theirs = context.Pipe()
        environment = {**os.environ, **(fresh_with or {})}
        self.process = context.Process(target=_serve, args=(work, theirs, environment))
        with _starting_python(fresh_with) if fresh_with else nullcontext():
            self.process.start()
        theirs.close()

    def give(self, index: int, item: Any) -> None:
        self.index, self.last_note = index, None
        self.time_limit: float | None = None
        with suppress(ConnectionError):  # `listen` will say how it died
            self.pipe.send((item,))

    def listen(self) -> tuple[Any] | None:
        """The item's result, once there is one."""
        alive = self.process.is_alive()  # its own children may keep the pipe open
        try:
            while self.pipe.poll():
                kind, content, extra = self.pipe.recv()
                if kind == "result":
                    return (content,)
                if kind == "error":
                    raise content from RuntimeError(f"in a worker:\n{extra}")
                self.last_note, self.time_limit, self.heard = content, extra, time.monotonic()
        except (EOFError, ConnectionResetError):
            alive = False
        if not alive:
            self.process.join(5)
            if self.process.exitcode == -signal.SIGINT:
                raise KeyboardInterrupt
            return (WorkerDied(_cause(self.process.exitcode or 0), self.last_note),)
        if self.time_limit and time.monotonic() - self.heard > self.time_limit:
            self.process.kill()
            cause = f"it ran past the time limit of {self.time_limit:g} s"
            return (WorkerDied(cause, self.last_note),)
        return None

    def stop(self, grace: float) -> None:
        with suppress(OSError):
            self.pipe.send(())
        self.process.join(grace)
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _can_fork() -> bool:
    """Forking is quickest, but a child can deadlock in the thread pools of OpenCV and OpenBLAS."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == (2 if _supervisor else 1)


def _cause(exit_code: int) -> str:
    if exit_code >= 0:
        return f"it ended its process, with exit code {exit_code}"
    hint = ", as when memory runs out" if -exit_code == signal.SIGKILL else ""
    return f"it was killed by {signal.Signals(-exit_code).name}{hint}"


def _serve(work: Callable[[Any], Any], supervisor: Connection, environment: dict[str, str]) -> None:
    global _supervisor
    _supervisor = supervisor
    os.environ.clear()  # a fork server has the one that it was started with
    os.environ.update(environment | dict.fromkeys(THREAD_VARIABLES, "1"))  # the pool has the cores
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # quietly: the supervisor reports Ctrl-C
    multiprocessing.set_start_method(None, force=True)  # a method's own pool keeps the default
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that asking for input fails at once
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.freeze()  # collections need not visit the imported modules again
    with suppress(EOFError, ConnectionError):
        while message := supervisor.recv():
            try:
                reply = "result", work(message[0]), None
            except Exception as error:
                reply = "error", error, traceback.format_exc()  # type: ignore[assignment]
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, ValueError):
                    stream.flush()
            supervisor.send(reply)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
