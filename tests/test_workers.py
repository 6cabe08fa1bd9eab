import gc
import os
import signal
import time

import pytest

from salbench import workers
from salbench.errors import InputError


def fragile(item):
    workers.note(f"at {item}", 2 if item == "slow" else None)
    if item == "crash":
        os.kill(os.getpid(), signal.SIGTERM)
    if item == "slow":
        time.sleep(60)
    if item == "bad":
        raise InputError("bad item")
    return item * 2


def test_a_death_costs_only_its_item_and_says_what_the_worker_was_doing():
    outcomes = dict(workers.supervise(fragile, ["a", "crash", "slow", "b"], 2))
    assert (outcomes[0], outcomes[3]) == ("aa", "bb")
    assert "SIGTERM" in str(outcomes[1]) and outcomes[1].last_note == "at crash"
    assert "time limit of 2 s" in str(outcomes[2])


def collects_garbage(_):
    return gc.isenabled()


def test_a_worker_from_the_fork_server_collects_garbage(monkeypatch):
    monkeypatch.setattr(workers, "_can_fork", lambda: False)
    assert workers.in_order(collects_garbage, [1, 2], 2) == [True, True]


def test_results_keep_their_order_and_errors_their_type():
    assert workers.in_order(fragile, range(30), 3) == list(range(0, 60, 2))
    with pytest.raises(InputError, match="bad item"):
        workers.in_order(fragile, ["a", "bad"], 2)
