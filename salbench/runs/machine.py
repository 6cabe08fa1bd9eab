"""What results were computed on."""

import platform
from pathlib import Path

from salbench import __version__
from salbench.cache.files import digest
from salbench.cache.fingerprints import LIBRARIES, version


def describe_machine() -> str:
    processor = platform.processor()
    if (details := Path("/proc/cpuinfo")).is_file():
        with details.open() as lines:
            models = (line.partition(":")[2] for line in lines if line.startswith("model name"))
            processor = next(models, processor).strip()
    return ", ".join(filter(None, [processor, f"{platform.system()} {platform.machine()}"]))


def digest_of_host() -> str:
    """Return what tells this machine from others of its kind, without giving its name away."""
    return digest(platform.node())


def versions() -> dict[str, str]:
    """Return the versions of salbench, Python and the installed libraries that compute."""
    known = {name: version(name) for name in ["snakemake", *LIBRARIES.values()]}
    installed = {name: number for name, number in known.items() if number != "unknown"}
    return {"salbench": __version__, "python": platform.python_version()} | installed
