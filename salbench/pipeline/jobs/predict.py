"""Write one method's maps for one shard of images."""

import time
from collections.abc import Mapping

import numpy as np

from salbench.cache.dependencies import Dependencies
from salbench.cache.files import digest_file
from salbench.cache.journal import Entry, Journal
from salbench.datasets.formats.pixels import is_corrected
from salbench.datasets.images import encode_map, read_map
from salbench.datasets.pairing import some
from salbench.pipeline.job_inputs import POSTPROCESSING, MethodOnImages, PredictInputs
from salbench.pipeline.jobs.loading import predictor_of
from salbench.pipeline.jobs.maps import journal_of, reading_of, source_digests
from salbench.pipeline.plan import PinnedFile, PlannedMethod, job_name
from salbench.pipeline.task import Task
from salbench.prediction.kinds.stored_maps import from_maps
from salbench.prediction.loop import Keep, Predictor
from salbench.prediction.maps import Map, as_npy
from salbench.prediction.watching import FileWatcher


def run(inputs: PredictInputs, task: Task) -> None:
    job, store, use, method = task.job, task.store, inputs.use, inputs.use.method
    for earlier in map(store.outcome, [*job.needs, job_name("check", job.method)]):
        if failures := earlier.get("failures"):
            cause = next(iter(failures.values()))
            return task.finish([], failures={job.method: cause}, died=earlier.get("died"))

    journal = journal_of(store, use, job.method)
    journal.make_current(method.key_parts)
    if inputs.origin:
        use, predictor = _derive(use, inputs.origin, task)
    else:
        predictor = predictor_of(task, method)
    digests = source_digests(use)
    # The method's key says only how its data is trained. On another processor, the same training
    # gives other arrays.
    trained = [digest_file(file) for file in method.trained_files(store).values()]
    entries = {} if task.is_forced else _cached_entries(journal, digests, trained, method)
    unmade = {name: file.path for name, file in use.sources.items() if name not in entries}

    watcher = None
    if unmade and method.runs_users_code:
        watcher = FileWatcher(already_known=task.code_stamps[method.key])
        predictor.watching = watcher.watching
    started = time.time()

    def keep(name: str, made: Map, picture: np.ndarray) -> None:
        task.check_files_unchanged(dict([use.sources[name]]))
        is_8_bit = made.values.dtype == np.uint8 and np.array_equal(made.values, picture)
        entry = {
            "name": name,
            "source": digests[name],
            "shape": made.shape,
            "is_8_bit": is_8_bit,
            "started": started,
            "activation": made.reading.activation,
            "returns": made.reading.returns,
        }
        if trained:
            entry["trained"] = trained
        if made.photo_digest:
            entry["photo_digest"] = made.photo_digest
        if method.choice.is_folder and not method.scores_given_files:
            # This picture is what is scored, and it no longer shows which channel it came from.
            entry["is_corrected"] = is_corrected(unmade[name], method.declarations.map_channel)
        exact = as_npy(made.values) if method.keeps_values and not is_8_bit else b""
        dependencies = watcher.dependencies if watcher else Dependencies()
        entries[name] = journal.add(job.shard, entry, encode_map(picture), exact, dependencies)

    if use.sequences:
        problems = _make_sequences(use, unmade, predictor, keep, task)
    else:
        problems = predictor.make_maps(unmade, keep)
    if problems:
        return task.finish([], failures={job.method: some(problems, limit=3)})
    files = [journal.picture(name) for name in use.sources]
    files += [journal.exact(name) for name in use.sources if entries[name]["exact"]]
    task.finish(files, maps=[_without_dependencies(entries[name]) for name in use.sources])


def _cached_entries(
    journal: Journal, digests: Mapping[str, str], trained: list[str], method: PlannedMethod
) -> dict[str, Entry]:
    """Return the entries of the maps that need not be made again.

    `trained` has the digest of each file that the run has trained for the method.
    """
    entries = {}
    for name, digest in digests.items():
        entry = journal.find(name, digest)
        if not entry or entry.get("trained", []) != trained:
            continue
        if entry["exact"] or entry["is_8_bit"] or not method.keeps_values:
            entries[name] = entry
    return entries


def _make_sequences(
    use: MethodOnImages, unmade: Mapping[str, str], predictor: Predictor, keep: Keep, task: Task
) -> list[str]:
    """Make every sequence that lacks any map from its start, and return what went wrong."""
    for frames in use.sequences:
        if unmade.keys().isdisjoint(frames):
            continue
        files = {name: frame.path for name, frame in frames.items()}
        wanted = [name for name in frames if name in use.sources]
        if problems := predictor.make_sequence(files, wanted, keep):
            return problems
        task.check_files_unchanged(dict(frames.values()))
    return []


def _derive(
    use: MethodOnImages, origin: PlannedMethod, task: Task
) -> tuple[MethodOnImages, Predictor]:
    """Take another method's stored maps as the sources, and only blur or weight them."""
    name, method = task.job.method, use.method
    journal = Journal(task.store, use.dataset, method.derived_from, origin.key)
    (origin_job,) = task.needed("predict")
    entries = task.store.outcome(origin_job)["maps"]
    sources = {entry["name"]: PinnedFile(*journal.values_of(entry)) for entry in entries}
    entry_by_file = {sources[entry["name"]].path: entry for entry in entries}

    def read(file: str) -> Map:
        entry, values = entry_by_file[file], read_map(file)
        if not method.choice.definition:
            return Map.finished(values)
        return Map(values, tuple(entry["shape"]), reading_of(entry))

    options = {option: method.parameters.get(option, 0) for option in POSTPROCESSING}
    predictor = Predictor(name, lambda: from_maps(name, read, options, method.kind))
    return MethodOnImages(use.dataset, method, sources, []), predictor


def _without_dependencies(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in ("reads", "searches")}
