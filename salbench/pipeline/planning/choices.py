"""From a config to the list of methods to run, each under its own name."""

import glob
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salbench.algorithms.catalogue import FLOOR
from salbench.datasets.clips import natural_order
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED, FIT, HUMAN, is_reference
from salbench.evaluation.repeats import Repeats, find_repeats, matching, refuse_mixed_rows
from salbench.evaluation.run_folders import results_in
from salbench.evaluation.scanpaths.names import SACCADES
from salbench.evaluation.scanpaths.request import refuse_base, refuse_options
from salbench.pipeline.config import Checkpoints, Config, Sweep, listed_methods
from salbench.pipeline.planning.received import GivenResults, open_results
from salbench.prediction.choice import (
    KINDS,
    Choice,
    Kind,
    check_name,
    is_taken,
    named,
    with_settings,
)
from salbench.prediction.loading import declarations_of
from salbench.runs.record import SweepRecord


@dataclass(frozen=True)
class Chosen:
    """The methods that a config asks for."""

    choices: list[Choice]  # all but the fitted ones, in the order of the tables
    results: list[GivenResults]  # whose methods join the run
    sweeps: dict[str, SweepRecord]
    repeats: Repeats
    references: list[str]  # those of `center-fitted` and `human` that were named
    fittable: list[str]  # the methods of the main table, to which `--fit` applies
    ig_baseline: str  # as a method's name
    fit_sigma: bool  # the parameter of `human`
    saccades: dict[str, str]  # such as "bms+saccades" -> "bms"
    lenders: set[str]  # the methods that are only there for those
    of_scanpaths: list[str]  # all the methods that predict scanpaths
    has_maps: bool  # whether any maps are scored

    @property
    def has_scanpaths(self) -> bool:
        return bool(self.of_scanpaths) or any(each.received.of_scanpaths for each in self.results)


def choose_methods(config: Config) -> Chosen:
    declared = config.declared
    for name in declared:
        if is_taken(name) or declared.count(name) > 1:
            raise InputError(f"the method name {name!r} is taken; choose another")
    wanted = list(config.only or [*listed_methods(config), *_run_unasked(config)])
    chooser = _Chooser(config)
    with_saccades = [text for text in wanted if text.endswith(SACCADES) and text not in declared]
    with_saccades = [text for text in with_saccades if not Path(text).expanduser().exists()]
    references = []

    def add(text: str) -> None:
        if is_reference(text):
            references.append(text)
        elif text in config.checkpoints:
            chooser.add_checkpoints(text)
        elif text in config.sweeps:
            chooser.add_sweep(text)
        elif text in wanted and (folder := _results_named(text, config)):
            chooser.add_results(folder, _kinds(config, text))
        elif text in wanted or text in chooser.lenders or text not in chooser.labels:
            chooser.add(chooser.choose(text), _kinds(config, text))

    for text in dict.fromkeys(wanted):
        if text in with_saccades:
            chooser.add_saccades(text.removesuffix(SACCADES))
        else:
            add(text)
    has_maps = bool(config.ig_baseline) or CENTER_FITTED in references or chooser.has_maps
    # Every run of maps also scores `center`, a Gaussian that ignores the image. A useful method
    # beats it.
    joining = [FLOOR] if config.floor and has_maps else []
    refuse_options(config, chooser.of_scanpaths, has_maps=has_maps)
    if config.ig_baseline:
        joining.append(config.ig_baseline.removesuffix(FIT))
    for text in dict.fromkeys(joining):
        if text not in wanted:
            add(text)
    if HUMAN in references or chooser.of_scanpaths:
        chooser.unused.discard(HUMAN)
    if chooser.unused:
        raise InputError(f"parameters are set for {min(chooser.unused)}, which is not in this run")

    of_maps = chooser.chosen.keys() - {*chooser.lenders, *chooser.of_scanpaths}
    fittable = [name for name in _main_methods(chooser.chosen, chooser.sweeps) if name in of_maps]
    fitted = {*chooser.saccades, *(name + FIT for name in fittable if config.fit)}
    if taken := fitted & chooser.chosen.keys():
        raise InputError(f"two methods are called {min(taken)}; give yours another name")
    return Chosen(
        choices=list(chooser.chosen.values()),
        results=list(chooser.results.values()),
        sweeps=chooser.sweeps,
        repeats=_repeats(config, chooser),
        references=references if has_maps else [],
        fittable=fittable,
        ig_baseline=_name_of_baseline(config, chooser),
        fit_sigma=_fit_sigma(config),
        saccades=chooser.saccades,
        lenders=chooser.lenders,
        of_scanpaths=chooser.of_scanpaths,
        has_maps=has_maps,
    )


def choose_one(text: str, config: Config, given: Collection[str]) -> Choice:
    """Return one method by itself. `given` names those that the command set parameters for."""
    chooser = _Chooser(config)
    choice = chooser.choose(text)
    if others := chooser.unused & set(given):
        raise InputError(f"--set names {min(others)}, but the method is {text}")
    return choice


class _Chooser:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.unused = set(config.set)  # the methods under `set` that have not come up yet
        self.chosen: dict[str, Choice] = {}
        self.sweeps: dict[str, SweepRecord] = {}
        self.checkpoints: Repeats = {}
        self.results: dict[Path, GivenResults] = {}
        self.saccades: dict[str, str] = {}
        self.lenders: set[str] = set()

    @property
    def of_scanpaths(self) -> list[str]:
        """The methods so far that predict scanpaths."""
        given = [name for name, choice in self.chosen.items() if _predicts_scanpaths(choice)]
        return [*given, *self.saccades]

    @property
    def has_maps(self) -> bool:
        """Whether any maps are scored. Beside nothing but scanpaths, `human` means theirs."""
        of_scanpaths = self.of_scanpaths
        of_maps = self.chosen.keys() - {*self.lenders, *of_scanpaths}
        if of_maps or any(each.received.has_maps for each in self.results.values()):
            return True
        return not (of_scanpaths or self.results)

    @property
    def labels(self) -> dict[str, str]:
        """The label of each method so far, with the methods of the given results."""
        labels = [(name, choice.label) for name, choice in self.chosen.items()]
        for received, _, place in reversed(self.results.values()):
            labels[place:place] = ((n, each.label) for n, each in received.record.methods.items())
        return dict(labels)

    def choose(
        self, text: str, swept: Collection[str] = (), within: Collection[str] = ()
    ) -> Choice:
        """Return the method that a user's text names, with the parameters that `set` gives it.

        `swept` are parameters that a sweep will set. `within` are the variants that led here.
        """
        config = self.config
        if text in config.variants and text not in within:
            variant = config.variants[text]
            base = self.choose(variant.method, within=[text, *within])
            choice = with_settings(base, variant.parameters).model_copy(
                update={
                    "name": text,
                    "label": variant.label or text,
                    "seed": base.seed if variant.seed is None else variant.seed,
                    "group": variant.group,
                    "parent": base.parent or base.name,
                }
            )
        elif definition := config.own_methods.get(text):
            label, seed = definition.label or text, config.seed
            choice = Choice(name=text, label=label, base=text, definition=definition, seed=seed)
        else:
            choice = named(text, config.seed)
        self.unused -= {text, choice.name}
        settings = config.set.get(text) or config.set.get(choice.name, {})
        settings = {key: value for key, value in settings.items() if key not in swept}
        choice = self._with_default_channel(self._with_default_reading(choice))
        return with_settings(choice, settings)

    def add(self, choice: Choice, kinds: Collection[Kind]) -> None:
        """Add a method to the run, for these kinds of data set."""
        if earlier := self.chosen.get(choice.name):
            if earlier.definition != choice.definition:
                raise InputError(f"two methods are called {choice.name}; name them in own_methods")
            choice, kinds = earlier, {*kinds, *earlier.kinds}
        self.chosen[choice.name] = choice.model_copy(update={"kinds": sorted(kinds)})
        self.lenders.discard(choice.name)

    def add_saccades(self, text: str) -> None:
        """Add `NAME+saccades`, and NAME to make its maps. For checkpoints, add it for each."""
        config, scored = self.config, self.chosen.keys() - self.lenders
        refuse_base(text, is_map=text != HUMAN and text not in config.sweeps)
        if is_reference(text):
            self.saccades[text + SACCADES] = text
            return
        refuse_base(text, is_map=not _results_named(text, config))
        if text in config.checkpoints:
            self.add_checkpoints(text)
            names = self.checkpoints[text]
        else:
            self.add(choice := self.choose(text), ["fixations"])
            names = [choice.name]
        for name in names:
            refuse_base(name, is_map=not _predicts_scanpaths(self.chosen[name]))
            self.saccades[name + SACCADES] = name
        self.lenders |= set(names) - scored

    def add_results(self, folder: Path, kinds: list[Kind]) -> None:
        given = GivenResults(open_results(folder, self.config), kinds, len(self.chosen))
        self.results.setdefault(folder.resolve(), given)

    def add_sweep(self, name: str) -> None:
        """Add a sweep's points. Among several methods, the method is one more parameter."""
        sweep, points = self.config.sweeps[name], {}
        bases = [self.choose(method, swept=sweep.grid) for method in sweep.methods]
        for method, base in zip(sweep.methods, bases, strict=True):
            for choice, point in self._points(method, sweep):
                self.add(choice, _kinds(self.config, name, method))
                points[choice.name] = point | {"Method": base.label} if bases[1:] else point
        first, *others = (self.choose(method).name for method in sweep.methods)
        self.sweeps[name] = SweepRecord(base=first, other_bases=others, points=points)

    def add_checkpoints(self, row: str) -> None:
        """Add a row's repeats as ROW-1, ROW-2 and so on, which are the same on any machine."""
        checkpoints, self.checkpoints[row] = self.config.checkpoints[row], []
        for number, (choice, _) in enumerate(self._points(checkpoints.method, checkpoints), 1):
            name = check_name(f"{row}-{number}")
            if name in self.config.declared:
                raise InputError(f"the method name {name!r} is taken by a repeat of {row}")
            named_choice = choice.model_copy(update={"name": name, "label": name})
            self.add(named_choice, _kinds(self.config, row, checkpoints.method))
            self.checkpoints[row].append(name)

    def _points(self, method: str, sweep: Sweep) -> Iterator[tuple[Choice, dict[str, Any]]]:
        """Yield the method at each point of a grid, with the point."""
        base = self.choose(method, swept=sweep.grid)
        for values in itertools.product(*map(_values, sweep.grid.values())):
            point = dict(zip(sweep.grid, values, strict=True))
            yield with_settings(base, point), point

    def _with_default_channel(self, choice: Choice) -> Choice:
        """Give the run's `map_channel` to a folder of maps that has none of its own."""
        definition, channel = choice.definition, self.config.map_channel
        if not channel or not definition or not choice.is_folder or definition.map_channel:
            return choice
        definition = definition.model_copy(update={"map_channel": channel})
        return choice.model_copy(update={"definition": definition})

    def _with_default_reading(self, choice: Choice) -> Choice:
        """Give the run's `activation` and `returns` to a user's method that declares neither."""
        defaults = self.config.model_dump(include={"activation", "returns"}, exclude_none=True)
        definition = choice.definition
        if not defaults or not definition or choice.is_packaged:
            return choice
        declarations = declarations_of(definition)
        in_onnx = definition.onnx and definition.onnx.activation
        if declarations.activation or declarations.returns or in_onnx:
            return choice
        return choice.model_copy(update={"definition": definition.model_copy(update=defaults)})


def _predicts_scanpaths(choice: Choice) -> bool:
    return choice.is_table or declarations_of(choice.definition).returns_scanpaths


def _results_named(text: str, config: Config) -> Path | None:
    """Return the folder of stored results that a listed method stands for, if it does."""
    if definition := config.own_methods.get(text):
        return results_in(definition.maps) if isinstance(definition.maps, Path) else None
    return None if text in config.variants or is_taken(text) or not text else results_in(text)


def _run_unasked(config: Config) -> list[str]:
    """Return the declared methods that run without being listed.

    A method that only lends its code to checkpoints does not, since it may need their weights.
    """
    lenders: set[str] = set()
    for checkpoints in config.checkpoints.values():
        method = checkpoints.method
        while method not in lenders:
            lenders.add(method)
            method = config.variants[method].method if method in config.variants else method
    return [*(name for name in config.declared if name not in lenders), *config.checkpoints]


def _repeats(config: Config, chooser: _Chooser) -> Repeats:
    """Return each row's repeats. A row goes if `only` leaves out all its repeats."""
    labels = chooser.labels
    left_out = {name: name for name in [*listed_methods(config), *config.declared] if config.only}
    declared: dict[str, list[str]] = {}
    for row, patterns in config.repeats.items():
        if isinstance(patterns, Checkpoints):
            if row in chooser.checkpoints:
                declared[row] = [glob.escape(name) for name in chooser.checkpoints[row]]
        elif matching(patterns, labels) or not matching(patterns, left_out):
            declared[row] = patterns
    repeats = find_repeats(declared, labels)
    received = [name for each in chooser.results.values() for name in each.received.of_scanpaths]
    refuse_mixed_rows(repeats, [*chooser.of_scanpaths, *received])
    return repeats


def _main_methods(chosen: dict[str, Choice], sweeps: dict[str, SweepRecord]) -> list[str]:
    """Return the methods that are neither `center`, nor in an ablation, nor a sweep's points."""
    swept = {point for each in sweeps.values() for point in each.only_here}
    others = {FLOOR, *swept}
    return [name for name, choice in chosen.items() if not choice.group and name not in others]


def _name_of_baseline(config: Config, chooser: _Chooser) -> str:
    """Return the name that the baseline of information gain has in this run."""
    text = config.ig_baseline or ""
    plain = text.removesuffix(FIT)
    if not text or is_reference(text) or plain in chooser.labels:
        return text
    return chooser.choose(plain).name + text.removeprefix(plain)


def _fit_sigma(config: Config) -> bool:
    settings = dict(config.set.get(HUMAN, {}))
    fit_sigma = settings.pop("fit_sigma", False)
    if settings or not isinstance(fit_sigma, bool):
        raise InputError(f"{HUMAN} has one parameter, fit_sigma, which is true or false")
    return fit_sigma


def _values(given: list[Any] | str) -> list[Any]:
    """Return a sweep's values. A pattern stands for its files, with epoch 2 before epoch 10."""
    if isinstance(given, list):
        return given
    if not (files := glob.glob(str(Path(given).expanduser()))):  # noqa: PTH207 - may be absolute
        raise InputError(f"a sweep takes a list, or a pattern of files; none matches {given!r}")
    return sorted(files, key=natural_order)


def _kinds(config: Config, text: str, method: str = "") -> list[Kind]:
    """Return the kinds of data set that `text` is listed under, or else those of its method."""
    if config.only or isinstance(config.methods, list) or text == FLOOR:
        return KINDS
    if listed := [kind for kind, names in config.methods.items() if text in names]:
        return listed
    if not method and text in config.variants:
        method = config.variants[text].method
    return _kinds(config, method) if method else KINDS
