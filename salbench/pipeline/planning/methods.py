"""Giving each method a key: a digest of all that its maps depend on, besides the images."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from salbench.algorithms import learned
from salbench.algorithms.catalogue import METHODS
from salbench.algorithms.method import built_in
from salbench.cache.files import DigestCache, digest, stamp
from salbench.cache.fingerprints import PACKAGE, Module, fingerprint, version
from salbench.errors import InputError
from salbench.neural import weights
from salbench.neural.catalogue import HEADS
from salbench.pipeline.config import Config
from salbench.pipeline.job_inputs import POSTPROCESSING
from salbench.pipeline.plan import PlannedMethod, Training, digest_of_trainer
from salbench.prediction.building import modules_that_run
from salbench.prediction.choice import Choice, Kind, with_settings
from salbench.prediction.loading import PICKLED, declarations_of, locate_function, outline
from salbench.prediction.pickling import Origin, origin_of
from salbench.runs.code_version import library_versions

# The declarations that cannot change a map. All the others are in the method's key.
_NOT_IN_THE_KEY = {"threads", "gpu", "time_limit", "check", "trained_on"}


class Piece(NamedTuple):
    """Learned data that this run trains."""

    name: str
    trainer: str
    recipe: dict[str, Any]
    dataset: str
    is_as_shipped: bool = True  # its recipe is that of the copy in the package


class MethodPlanner:
    """Reads one method's code and parameters, which needs no data."""

    def __init__(self, choice: Choice, kind: Kind, config: Config) -> None:
        self.choice, self.kind, self.config = choice.for_kind(kind), kind, config
        self.code = fingerprint(*modules_that_run(self.choice), *_code_of(self.choice))
        self.origin = _origin_of(self.choice)
        self.stamps = {file: stamp(file) for file in self.code.files}
        self.declarations = declarations_of(self.choice.definition)
        self.parameters, self.seed = self.choice.settings, choice.seed
        self.pieces: dict[str, Piece] = {}  # by parameter
        self.ready: dict[str, str] = {}  # parameter -> a file of learned data
        self.notices: list[str] = []
        if not choice.definition:
            self._read_built_in()
        elif choice.is_packaged:
            self._read_packaged()

    def plan(self, digest_of: DigestCache, content_of: Callable[[str], str]) -> PlannedMethod:
        """Return the method with its key. `content_of` gives a training set's digest."""
        choice, definition = self.choice, self.choice.definition
        trainings = {name: self._training(piece, content_of) for name, piece in self.pieces.items()}
        files = [*map(Path, self.ready.values()), *self._declared_files()]
        self.stamps |= {str(file): stamp(file) for file in files}
        function = definition.function if definition else None
        onnx = definition.onnx if definition else None
        key_parts = {
            "its code": digest(
                self.code.digest,
                function and function.rpartition(":")[2],
                *library_versions(self.origin.libraries).items(),
            ),
            "its parameters": digest(
                self.parameters,
                self.declarations.model_dump(exclude=_NOT_IN_THE_KEY),
                onnx and onnx.model_dump(exclude={"model"}),
            ),
            "the seed": str(self.seed),
            "its learned data": digest([training.key for training in trainings.values()]),
            "a file that it reads": digest([(file.name, digest_of(file)) for file in files]),
        }
        users_files = [f for f in map(Path, self.code.files) if not f.is_relative_to(PACKAGE)]
        return PlannedMethod(
            choice=choice.without_presentation(),
            kind=self.kind,
            key=digest(key_parts),
            key_parts=key_parts,
            parameters=self.parameters,
            declarations=self.declarations,
            learned={**self.ready, **trainings},
            directory=Path.cwd() if choice.is_code else None,
            time_limit=self.declarations.time_limit or self.config.time_limit,
            keeps_values=choice.is_code,
            caches_compiled_code=any(b"cache=True" in file.read_bytes() for file in users_files),
        )

    def without_postprocessing(self) -> Choice | None:
        """Return the method without its blur and centre prior, or None if that cannot be done."""
        choice, definition = self.choice, self.choice.definition
        is_of_scanpaths = choice.is_table or self.declarations.returns_scanpaths
        if choice.is_folder or is_of_scanpaths:
            return None
        if not any(self.parameters.get(name) for name in POSTPROCESSING):
            return None
        if definition and definition.function:
            arguments = outline(definition.function).arguments
            # The function may have a `blur` of its own, which means something else.
            if arguments is None or arguments & {*POSTPROCESSING, "parameters"}:
                return None
        settings = {
            key: value for key, value in choice.changed.items() if key not in POSTPROCESSING
        }
        for name in POSTPROCESSING:
            if not definition or name in definition.parameters:
                settings[name] = 0
        return with_settings(
            choice.model_copy(update={"name": choice.base, "changed": {}}), settings
        )

    def _read_built_in(self) -> None:
        method = built_in(self.choice.base, self.choice.settings)
        self.parameters = method.parameters.model_dump(mode="json")
        if not method.is_random:
            self.seed = 0
        for field, source in learned.sources(method.parameters).items():
            recipe = learned.recipe(method.parameters, field)
            shipped_suits = not learned.mismatch(source, recipe)
            is_trained = source in learned.TRAINERS and self._wants_to_train(source)
            if is_trained and shipped_suits and not learned.can_train(source):
                self.notices.append(f"SPAMS is not installed, so the shipped {source} is used.")
                is_trained = False
            if is_trained:
                trainer = f"salbench.algorithms.training.{learned.TRAINERS[source]}"
                dataset = self.config.training_data
                self.pieces[field] = Piece(source, trainer, recipe, dataset, shipped_suits)
                continue
            if not shipped_suits:
                learned.check(self.choice.base, method.parameters)
            self.ready[field] = str(learned.locate(source).absolute())

    def _wants_to_train(self, source: str) -> bool:
        train = self.config.train
        return train == "all" or (train == "dictionary" and source.startswith("dictionary"))

    def _read_packaged(self) -> None:
        name = self.parameters["head"]
        if name in HEADS and self.config.train == "all":
            self.pieces["head"] = Piece(name, HEADS[name].trainer, {}, HEADS[name].dataset)
        else:
            self.ready["head"] = str(weights.find_head(name).absolute())

    def _training(self, piece: Piece, content_of: Callable[[str], str]) -> Training:
        seed = self.choice.seed
        code = digest_of_trainer(piece.trainer)
        # A head also depends on the release of PyTorch, which is no part of that digest.
        libraries = [version(name) for name in ("torch", "transformers") if piece.name in HEADS]
        stem = f"{piece.name}-seed-{seed}" if seed else piece.name
        return Training(
            name=piece.name,
            stem=stem if piece.is_as_shipped else f"{stem}-{digest(piece.recipe)[:8]}",
            trainer=piece.trainer,
            recipe=piece.recipe,
            dataset=piece.dataset,
            seed=seed,
            code=code,
            key=digest(
                piece.trainer, piece.recipe, seed, code, libraries, content_of(piece.dataset)
            ),
        )

    def _declared_files(self) -> list[Path]:
        """Return the files under `depends`, and those of an ONNX model."""
        if not (definition := self.choice.definition):
            return []
        files = files_under(definition.depends, needed_by=self.choice.name)
        for path in definition.onnx.files() if definition.onnx else []:
            if not path.is_file():
                raise InputError(f"{self.choice.name} needs {path}, which is not a file")
            files.append(path)
        return files


def files_under(paths: list[Path], *, needed_by: str) -> list[Path]:
    """Return these files, and all those in these folders."""
    files = []
    for path in paths:
        if path.is_dir():
            files += sorted(each for each in path.rglob("*") if each.is_file())
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"{needed_by} needs {path}, which is not a file")
    return files


def _origin_of(choice: Choice) -> Origin:
    """Return the file of a method's function. A packed one also names what it refers to."""
    if not choice.definition or not choice.definition.function:
        return Origin([], [])
    file = locate_function(choice.definition.function)[0].file
    return origin_of(file) if file.suffix == PICKLED else Origin([str(file)], [])


def _code_of(choice: Choice) -> list[str | Module]:
    """Return the module that holds a method's own code, if it has any."""
    if not choice.definition:
        return [METHODS[choice.base].module(choice.base)]
    function = choice.definition.function
    return [locate_function(function)[0]] if function else []
