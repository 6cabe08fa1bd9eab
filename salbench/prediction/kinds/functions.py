"""A user's function, class or factory as a model."""

import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from salbench.algorithms.method import generator_for, parse_parameters, working_shape
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.resizing import resize
from salbench.errors import InputError
from salbench.prediction.declarations import ATTRIBUTE, Declarations, declared
from salbench.prediction.maps import Map, as_numbers, as_one_map
from salbench.prediction.model import Model

# These declarations may also be given as parameters, as `salbench.predict` takes them.
_DECLARED_AS_PARAMETERS = ("factory", "batch_size", "activation", "returns")


class CommonParameters(MethodParameters):
    """The parameters that every user's method has. It gets the image at its own size."""

    min_side: ClassVar[int] = 1
    max_side: int | None = None


def from_function(
    name: str,
    target: Callable[..., Any],
    settings: Mapping[str, Any],
    said: Mapping[str, Any] | None = None,
    kind: str | None = None,
) -> Model:
    """Wrap a function, or build a class or a factory now. `said` overrides its declarations."""
    said = getattr(target, ATTRIBUTE, {}) | dict(said or {})
    settings = dict(settings)
    must_be_built = inspect.isclass(target) or settings.get("factory", said.get("factory"))
    arguments = dict(inspect.signature(target).parameters)
    if arguments and not must_be_built:
        del arguments[next(iter(arguments))]  # the image
    for key in _DECLARED_AS_PARAMETERS:
        if key in settings and key not in arguments:
            said[key] = settings.pop(key)
    keywords, parameters = _split_settings(name, target, arguments, settings)
    declarations = declared(**said)
    _check_what_it_returns(name, declarations, parameters, kind)
    is_batched, reading = bool(declarations.batch_size), declarations.reading

    function = target
    if must_be_built:
        with seeded(0):
            function, keywords = target(**keywords), {}
    takes_rng = "rng" in inspect.signature(function).parameters

    def predict(images: Sequence[np.ndarray], seed: int) -> list[Map]:
        # These are copies, since the method may change what it is given.
        inputs = [resize(each, working_shape(each.shape[:2], parameters)).copy() for each in images]
        generators = [generator_for(each, seed) for each in inputs]
        extra = {"rng": generators if is_batched else generators[0]} if takes_rng else {}
        # The global generators are seeded by the image too, so that shards change no map.
        with seeded(int(generators[0].spawn(1)[0].integers(2**32))):
            result = function(inputs if is_batched else inputs[0], **keywords, **extra)
        if (device := str(getattr(result, "device", "cpu"))) != "cpu":
            model.device = device
        if declarations.returns_scanpaths:
            return [result]  # `prediction.scanpaths` reads it

        results = _split_batch(result, len(inputs)) if is_batched else [result]
        maps = []
        for one_result, given, image in zip(results, inputs, images, strict=True):
            values = as_one_map(one_result, given.shape[:2], is_log=reading.is_log)
            made = Map(values, (image.shape[0], image.shape[1]), reading)
            maps.append(made.postprocessed(parameters.blur, parameters.center_prior, kind))
        return maps

    model = Model(predict, declarations, function=function)
    model.device = str(getattr(function, "device", "gpu" if declarations.gpu else "cpu"))
    return model


def _check_what_it_returns(
    name: str, declarations: Declarations, parameters: MethodParameters, kind: str | None
) -> None:
    """Raise InputError unless it returns scanpaths just where they are wanted, and can."""
    if declarations.returns_scanpaths != (kind == "scanpaths"):
        raise InputError(
            f"{name} returns {declarations.returns or 'maps'}, which only `run` takes, and only if "
            "that is a constant in @salbench.method(...) in the named file, or under own_methods"
        )
    if not declarations.returns_scanpaths:
        return
    for_maps = {
        "batch_size": declarations.batch_size,
        "sequential": declarations.sequential,
        "activation: sigmoid": declarations.activation == "sigmoid",
        "max_side": parameters.max_side,
        "blur": parameters.blur,
        "center_prior": parameters.center_prior,
    }
    if given := [option for option, value in for_maps.items() if value]:
        raise InputError(f"{given[0]} goes with maps, and {name} predicts scanpaths")


def _split_settings(
    name: str, target: Any, arguments: Mapping[str, inspect.Parameter], settings: Mapping[str, Any]
) -> tuple[dict[str, Any], MethodParameters]:
    """Return the settings that are the target's keywords, and those that every method has."""
    model = getattr(inspect.getmodule(target), "Parameters", None)
    if model and "parameters" in arguments:  # it is written like a built-in method
        parameters = parse_parameters(name, model, settings)
        return {"parameters": parameters}, parameters
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    keywords, common = {}, {}
    for key, value in settings.items():
        if key in arguments or (takes_any and key not in CommonParameters.model_fields):
            keywords[key] = value
        elif key in CommonParameters.model_fields:
            common[key] = value
        else:
            known = ", ".join(dict.fromkeys([*arguments, *CommonParameters.model_fields]))
            raise InputError(f"unknown parameter {name}.{key}; choose from {known}")
    return keywords, parse_parameters(name, CommonParameters, common)


def _split_batch(result: Any, count: int) -> list[Any]:
    is_list = isinstance(result, list | tuple)
    results = list(result if is_list else np.atleast_1d(as_numbers(result)))
    if len(results) != count:
        raise InputError(f"it returned {len(results)} maps for a batch of {count} images")
    return results


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and PyTorch, and restore them afterwards."""
    torch_generator = getattr(sys.modules.get("torch"), "default_generator", None)
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    if torch_generator:
        torch_state = torch_generator.get_state()
        torch_generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if torch_generator:
            torch_generator.set_state(torch_state)
