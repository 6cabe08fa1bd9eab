"""Timing a call on both clocks, and telling when other work disturbed it."""

import resource
import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

_TIME_SLICE = 0.003  # about what a process loses each time that another takes its core
_MOST_LOST = 0.15  # of the wall time
TRIES = 3


class Time(NamedTuple):
    cpu: float  # with all threads, and the child processes that it waited for
    wall: float
    lost: float  # the part of the wall time that went to other processes


def measured(call: Callable[[], object]) -> Time:
    """Time a call. Return the first undisturbed one of a few tries, or else the quickest."""
    tries = [_once(call)]
    while is_disturbed(tries[-1:]) and len(tries) < TRIES:
        tries.append(_once(call))
    return min(tries, key=lambda each: (is_disturbed([each]), each.wall))


def is_disturbed(times: Sequence[Time]) -> bool:
    return sum(each.lost - _MOST_LOST * each.wall for each in times) > 0.001


def clock_for(times: Sequence[Time]) -> Literal["cpu", "wall"]:
    """Choose CPU time, unless the method waits for a device or a server, or has several threads."""
    cpu, wall, lost = (sum(column) for column in zip(*times, strict=True))
    return "cpu" if abs(wall - lost - cpu) <= 0.2 * wall + 0.001 else "wall"


class _Usage(NamedTuple):
    cpu: float
    wall: float
    waits: int  # times that the process gave up its core, as for a device
    interruptions: int  # times that its core was taken from it


def _once(call: Callable[[], object]) -> Time:
    before = _usage()
    call()
    used = _Usage(*(now - then for now, then in zip(_usage(), before, strict=True)))  # type: ignore[arg-type]
    idle = max(used.wall - used.cpu, 0)
    # A method that waits by itself is idle for its own reasons, so only interruptions count.
    lost = min(idle, used.interruptions * _TIME_SLICE) if used.waits else idle
    return Time(used.cpu, used.wall, lost)


def _usage() -> _Usage:
    itself, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cpu = time.process_time() + children.ru_utime + children.ru_stime
    return _Usage(cpu, time.perf_counter(), itself.ru_nvcsw, itself.ru_nivcsw + children.ru_nivcsw)
