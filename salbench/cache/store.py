"""The output folder: where things go, and the manifests that say which jobs are done.

A manifest is a small file that a job writes last. It holds the job's key, the stamps of the files
that it wrote, and its outcome.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salbench.cache.files import read_json, stamp_all, write_text


@dataclass(frozen=True)
class Store:
    out: Path

    @property
    def home(self) -> Path:
        """The hidden folder for bookkeeping. It is also Snakemake's working directory."""
        return self.out / ".salbench"

    @property
    def results(self) -> Path:
        return self.out / "results"

    def is_own_results(self, folder: Path) -> bool:
        """Return whether a folder of results is the one that a run here will replace."""
        return folder.resolve() == self.results.resolve()

    @property
    def saved_gaze(self) -> Path:
        return self.home / "gaze"

    def log(self, job: str) -> Path:
        return self.out / "logs" / f"{job}.log"

    def maps(self, dataset: str, method: str) -> Path:
        return self.out / "maps" / dataset / method

    def history(self, dataset: str, method: str) -> Path:
        return self.home / "history" / dataset / method

    def statistics(self, dataset: str, method: str, shard: int) -> Path:
        return self.home / "statistics" / dataset / method / f"{shard}.npz"

    def stateless_mark(self, method_key: str) -> Path:
        """Return the file that says that a method's maps do not depend on earlier images."""
        return self.home / "stateless" / method_key

    def manifest(self, job: str) -> Path:
        return self.home / "jobs" / job

    def finish(self, job: str, key: str, files: Iterable[str | Path], **outcome: Any) -> None:
        """Record a job as done, for as long as its key and its `files` stay the same."""
        paths = [str(file) for file in files]
        manifest = {"key": key, "out": str(self.out), "files": paths, "stamp": stamp_all(paths)}
        write_text(self.manifest(job), json.dumps(manifest | outcome))

    def outcome(self, job: str) -> dict[str, Any]:
        """Return a job's manifest, which is empty if the job has not finished."""
        return read_json(self.manifest(job)) or {}

    def failures(self, job: str) -> dict[str, str]:
        """Return what went wrong in a job, by the method that is left without a result."""
        return self.outcome(job).get("failures", {})

    def is_intact(self, manifest: dict[str, Any], key: str) -> bool:
        """Return whether a manifest has this key, and its files are as the job left them."""
        # The manifest of a copied folder names the files of the original.
        if manifest.get("key") != key or manifest.get("out") != str(self.out):
            return False
        return manifest["stamp"] == stamp_all(manifest["files"])
