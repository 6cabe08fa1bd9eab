"""Timing a whole command, with everything that it starts."""

import contextlib
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak_megabytes: float  # of the largest single process


# A run's jobs are children of a fork server that ends after it. Adopting orphans counts them too.
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def python(*arguments, **environment):
    """Time Python. It gets an empty cache of learned data, unless `environment` names one."""
    command = [sys.executable, "-P", *map(str, arguments)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as cache:
        environment = {"SALBENCH_CACHE": cache} | environment
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | environment, process_group=0
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, usages = time.perf_counter() - start, [usage]
        with contextlib.suppress(ChildProcessError):
            while True:
                usages.append(os.wait4(-process.pid, 0)[2])
        output.seek(0)
        if status:
            sys.exit(output.read().decode())
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    return Usage(wall, cpu, max(each.ru_maxrss for each in usages) / 1024)


def salbench(*arguments, **environment):
    return python("-m", "salbench", *arguments, **environment)
