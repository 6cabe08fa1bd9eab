"""What a running job has besides its inputs. None of it can change the job's result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salbench.cache.files import digest_file, stamp
from salbench.cache.store import Store
from salbench.errors import InputError
from salbench.pipeline.plan import Job, Schedule, Stamps

# File systems and other machines' clocks may date an edit this much too early.
_CLOCK_ERROR = 2 * 10**9  # nanoseconds


@dataclass(frozen=True)
class Task:
    job: Job
    store: Store
    cores: int
    is_forced: bool  # it must compute anew, whatever is cached
    overwrite: bool
    planned_at: int
    code_stamps: Mapping[str, Stamps]

    @classmethod
    def of(cls, schedule: Schedule, name: str, store: Store, cores: int = 1) -> "Task":
        job = schedule.job(name)
        is_forced, overwrite = schedule.is_forced(job), schedule.overwrite
        return cls(
            job, store, cores, is_forced, overwrite, schedule.planned_at, schedule.code_stamps
        )

    def finish(self, files: Iterable[Path], **outcome: Any) -> None:
        """Write the job's manifest. With `failures`, by method, the next run tries it again."""
        needed = [self.store.manifest(job) for job in self.job.needs]
        self.store.finish(self.job.name, self.job.key, [*files, *needed], **outcome)

    def needed(self, *prefix: str) -> list[str]:
        """Return the needed jobs whose names start with these parts, such as "predict", "sod"."""
        return [job for job in self.job.needs if tuple(job.split("/")[: len(prefix)]) == prefix]

    def has_maps_of(self, dataset: str) -> bool:
        """Return whether all the needed predictions on a data set succeeded."""
        return not any(map(self.store.failures, self.needed("predict", dataset)))

    def check_needed_succeeded(self) -> None:
        """Raise InputError with the first failure among the needed jobs, if there is one."""
        for needed in self.job.needs:
            if failures := self.store.failures(needed):
                raise InputError(next(iter(failures.values())))

    def check_files_unchanged(self, digests: Mapping[str, str]) -> None:
        """Raise InputError if a file was edited after planning.

        Otherwise the result of the new file would be stored under the digest of the old one.
        """
        for file, planned in digests.items():
            changed_at = int(stamp(file).rpartition(" ")[2] or self.planned_at)
            if changed_at > self.planned_at - _CLOCK_ERROR and digest_file(file) != planned:
                raise InputError(f"{file} changed during the run; run again")

    def check_code_unchanged(self, key: str) -> None:
        """Raise InputError if the code behind a method's key, or the scoring code, was edited."""
        for file, planned in self.code_stamps[key].items():
            if stamp(file) != planned:
                raise InputError(f"{file} changed during the run; run again")
