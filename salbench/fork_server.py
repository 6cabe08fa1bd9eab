"""The workers' fork server imports this first. Nothing else should, since it stops collections.

The server only imports libraries, which leaves little garbage. Looking for it, then and at the
exit, would add a quarter to the server's time. Each worker collects garbage as usual.
"""

import atexit
import gc
import os


def _collect_again() -> None:
    gc.freeze()  # or the first collection would visit all that the server has imported
    gc.enable()


gc.disable()
os.register_at_fork(after_in_child=_collect_again)
atexit.register(gc.freeze)
