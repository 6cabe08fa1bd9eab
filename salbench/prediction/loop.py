"""The one prediction loop. Files are read and written while the model is at work."""

import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from salbench import workers
from salbench.algorithms.parts.scaling import to_8_bits
from salbench.errors import InputError, describe
from salbench.prediction.maps import Map
from salbench.prediction.model import Model
from salbench.threads import limited_to

FILE_THREAD = "salbench-files"
_FAILURES_TO_GIVE_UP = 5  # if they are also most of the images so far
_LOADING_ALLOWANCE = 60  # seconds beyond the time limit, for loading a model

# Stores one map. It takes the name, the map, and the map's 8-bit picture.
Keep = Callable[[str, Map, np.ndarray], None]


class MethodError(Exception):
    """What a method did wrong, and on which image."""


@dataclass
class Predictor:
    """Runs one method. It loads the model only when a map is really needed."""

    label: str
    load: Callable[[], Model]
    seed: int = 0
    kind: str | None = None  # of the data set
    time_limit: float | None = None  # for a method that declares none
    watching: Callable[[], AbstractContextManager[None]] = nullcontext  # around the method's code
    done: int = field(default=0, init=False)  # maps so far, for the progress display
    _model: Model | None = field(default=None, init=False)

    def model(self) -> Model:
        """Return the model, and load it first if that has not been done."""
        if self._model is None:
            limit = self.time_limit + _LOADING_ALLOWANCE if self.time_limit else None
            workers.note({"done": self.done, "subject": "loading"}, limit)
            with self.blaming("loading"), self.watching():
                self._model = self.load()
        return self._model

    def forget_model(self) -> None:
        """Drop the model, so that the next image gets a new instance."""
        self._model = None

    def predict(self, inputs: list[Any], subject: str) -> list[Map]:
        """Return the maps of one batch. `subject` names it in the progress display and errors."""
        model = self.model()
        limit = model.declarations.time_limit or self.time_limit
        batch_limit = limit * len(inputs) if limit else None
        workers.note({"done": self.done, "subject": subject}, batch_limit)
        self.done += len(inputs)
        with self.blaming(subject), self.watching():
            return model.predict(inputs, self.seed)

    def threads(self) -> AbstractContextManager[None]:
        """Limit the numerical libraries to the threads that the method declares."""
        return limited_to(self.model().declarations.threads or 1)

    def make_maps(self, sources: Mapping[str, str], keep: Keep) -> list[str]:
        """Pass the map of each file to `keep` under its name, and return what went wrong."""
        return self._loop(sources, sources, keep, stops_at_a_failure=False)

    def make_sequence(
        self, frames: Mapping[str, str], wanted: Collection[str], keep: Keep
    ) -> list[str]:
        """Give a new instance the frames in order, and pass the wanted ones' maps to `keep`.

        It stops at the first failure, because every later map would be wrong.
        """
        self.forget_model()
        return self._loop(frames, wanted, keep, stops_at_a_failure=True)

    def _loop(
        self,
        sources: Mapping[str, str],
        wanted: Collection[str],
        keep: Keep,
        *,
        stops_at_a_failure: bool,
    ) -> list[str]:
        failures: list[str] = []
        writing: deque[Future[None]] = deque()
        unmade = set(wanted)
        if not unmade:
            return failures

        def write(name: str, made: Map) -> None:
            with self.blaming(sources[name]):
                picture = to_8_bits(made.picture(self.kind))
            keep(name, made, picture)

        def finish_writing() -> None:
            while writing:
                with _noting(failures):
                    writing.popleft().result()

        with _noting(failures), self.threads(), ThreadPoolExecutor(1, FILE_THREAD) as files:
            for start, batch, unreadable in self._read_ahead(sources, files):
                failures += unreadable
                if failures and stops_at_a_failure:
                    break
                maps: list[Map] = []
                if batch:
                    with _noting(failures):
                        maps = self.predict(list(batch.values()), _describe(batch, sources))
                finish_writing()
                for name, made in zip(batch, maps, strict=False):
                    if name in unmade:
                        unmade.remove(name)
                        writing.append(files.submit(write, name, made))
                if not unmade or len(failures) >= max(_FAILURES_TO_GIVE_UP, start / 2):
                    break
            finish_writing()
        return failures

    def _read_ahead(
        self, sources: Mapping[str, str], files: ThreadPoolExecutor
    ) -> Iterator[tuple[int, dict[str, Any], list[str]]]:
        """Yield each batch's start, inputs and reading errors, while the next one is read."""
        model, names = self.model(), list(sources)
        size = model.declarations.batch_size or 1

        def read(start: int) -> tuple[int, dict[str, Any], list[str]]:
            batch, errors = {}, []
            for name in names[start : start + size]:
                try:
                    batch[name] = model.read(sources[name])
                except InputError as error:
                    errors.append(str(error))
            return start, batch, errors

        following = files.submit(read, 0)
        for start in range(0, len(names), size):
            current, following = following, files.submit(read, start + size)
            yield current.result()

    @contextmanager
    def blaming(self, subject: str) -> Iterator[None]:
        """Turn whatever the method raises into a MethodError that names the subject."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if not isinstance(error, InputError):
                traceback.print_exc()
            raise MethodError(f"{self.label} failed on {subject}: {describe(error)}") from error


def describe_death(label: str, death: workers.WorkerDied) -> str:
    subject = (death.last_note or {}).get("subject", "starting")
    return f"{label} failed on {subject}: {death}"


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    """Add a MethodError to the list, instead of raising it."""
    try:
        yield
    except MethodError as error:
        failures.append(str(error))


def _describe(batch: Mapping[str, Any], sources: Mapping[str, str]) -> str:
    first = sources[next(iter(batch))]
    return first if len(batch) == 1 else f"{first} or the next {len(batch) - 1} images"
