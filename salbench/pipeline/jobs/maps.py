"""Finding the maps that `predict` jobs stored, for the jobs that come after them."""

from dataclasses import dataclass

from salbench.cache.files import digest
from salbench.cache.journal import Entry, Journal
from salbench.cache.store import Store
from salbench.datasets.activation import Reading
from salbench.evaluation.scoring import MapFiles
from salbench.pipeline.job_inputs import MethodOnImages, ScoredMaps


@dataclass(frozen=True)
class OpenedMaps:
    maps: MapFiles
    digests: dict[str, str]  # by file


def journal_of(store: Store, use: MethodOnImages, name: str) -> Journal:
    return Journal(store, use.dataset, name, use.method.key)


def source_digests(use: MethodOnImages) -> dict[str, str]:
    """Return a digest of what each image's map is made from: its file, or its whole sequence."""
    digests = {name: file.digest for name, file in use.sources.items()}
    for frames in use.sequences:
        whole = digest([(name, frame.digest) for name, frame in frames.items()])
        digests |= {name: whole for name in frames if name in digests}
    return digests


def reading_of(entry: Entry) -> Reading:
    """Return how a map's values are read, as its method declared when it was loaded."""
    return Reading(entry["activation"], entry["returns"])


def open_maps(store: Store, scored: ScoredMaps) -> OpenedMaps:
    """Return the files that are scored for a method."""
    method = scored.method
    if scored.given:
        files = {image: file.path for image, file in scored.given.items()}
        return OpenedMaps(MapFiles(files, method.declarations.reading), dict(scored.given.values()))

    journal = Journal(store, scored.dataset, scored.name, method.key)
    entries = [entry for job in scored.predict_jobs for entry in store.outcome(job)["maps"]]
    if method.choice.is_code:
        reading = reading_of(entries[0])
        stored = {entry["name"]: journal.values_of(entry) for entry in entries}
    else:
        # A built-in method is scored on its 8-bit maps, as it was in the papers.
        reading = Reading()
        stored = {
            each["name"]: (str(journal.picture(each["name"])), each["map"]) for each in entries
        }
    files = {image: file for image, (file, _) in stored.items()}
    shapes = {} if method.choice.is_folder else {each["name"]: each["shape"] for each in entries}
    corrected = {each["name"] for each in entries if each.get("is_corrected")}
    return OpenedMaps(MapFiles(files, reading, shapes, corrected), dict(stored.values()))
