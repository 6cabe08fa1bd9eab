"""The cache that all of a user's runs share, whatever their output folders.

It only saves time. An entry that is missing or damaged is made again, and a cache that cannot be
written is skipped. Each entry is written atomically, so runs may use it at the same time.
"""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from salbench.cache.files import write_bytes

FOLDER_VARIABLE = "SALBENCH_CACHE"
_CHECKSUM_BYTES = 32


def folder() -> Path:
    """Return $SALBENCH_CACHE, or else salbench's part of the user's cache folder."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_cache_path("salbench")


def read(name: str) -> bytes | None:
    """Return an entry's content, or None if it is missing, unreadable or damaged."""
    try:
        stored = (folder() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(name, content) else None


def write(name: str, content: bytes) -> None:
    """Make or replace an entry. If that fails, say so and go on."""
    try:
        write_bytes(folder() / name, _checksum(name, content) + content)
    except OSError as error:
        print(f"The cache in {folder()} is skipped: {error}")


def _checksum(name: str, content: bytes) -> bytes:
    # With the name in it, an entry that was renamed counts as damaged.
    return hashlib.sha256(name.encode() + content).digest()
