"""Finding the files of one map of a finished run, and telling whether they were scored."""

from dataclasses import dataclass
from pathlib import Path

from salbench.cache.files import digest_as_number, digest_file
from salbench.cache.journal import Journal
from salbench.cache.store import Store
from salbench.datasets.activation import Reading
from salbench.evaluation.scoring import MapFiles
from salbench.runs.record import MapSource, RunRecord


@dataclass(frozen=True)
class StoredMap:
    """One method's map of one image."""

    store: Store
    record: RunRecord
    dataset: str
    method: str
    image: str
    given: Path | None  # its file in the user's folder of maps
    digest: int | None  # of its picture in `maps/`, or of the given file if that was not copied

    @property
    def picture(self) -> Path:
        return self.store.maps(self.dataset, self.method) / f"{self.image}.png"

    @property
    def path(self) -> Path:
        """The run's own picture, or else the given file."""
        # An earlier request may have left a picture under the same name.
        if self.given and not self.is_unchanged(self.picture):
            return self.given
        return self.picture

    def is_unchanged(self, path: Path) -> bool:
        return path.is_file() if self.digest is None else _has_digest(path, self.digest)

    def scored_file(self) -> MapFiles | None:
        """Return the very content that was scored, or None if it has gone or is not known."""
        source = self._source()
        if source is None:
            return None
        if not source.digests:
            return self._if_unchanged(self.path, source.reading)
        files = [self.given, self.picture]
        if source.version:
            journal = Journal(self.store, self.dataset, self.method, source.version)
            files.insert(0, journal.exact(self.image))
        index = self.record.datasets[self.dataset].images.index(self.image)
        scored_digest = int(source.digests.split()[index], 16)
        for file in files:
            if file and _has_digest(file, scored_digest):
                return MapFiles({self.image: file}, source.reading)
        return None

    def other_file(self) -> MapFiles | None:
        """Return a file that holds this map, though perhaps not as it was scored."""
        path = self.path
        if path == self.picture:  # which has had its activation
            return self._if_unchanged(path, Reading())
        method = self.record.methods[self.method]
        return self._if_unchanged(path, Reading(method.activation, channel=method.map_channel))

    def _if_unchanged(self, path: Path, reading: Reading) -> MapFiles | None:
        return MapFiles({self.image: path}, reading) if self.is_unchanged(path) else None

    def _source(self) -> MapSource | None:
        """Return which files were scored, or None if a run of format 1 or 2 does not say."""
        if source := self.record.map_sources.get(self.dataset, {}).get(self.method):
            return source
        # A built-in method is scored on its pictures. Those of a fitted one were drawn from the
        # scored densities, which are not kept.
        method = self.record.methods[self.method]
        return MapSource() if method.built_in or self.dataset in method.fitted else None


def _has_digest(path: Path, digest: int) -> bool:
    return digest_as_number(digest_file(path)) == digest
