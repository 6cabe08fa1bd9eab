"""A method with its parameters chosen, and what is done around every call to it."""

import hashlib
import importlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from salbench.algorithms.catalogue import METHODS
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.postprocessing import postprocess
from salbench.algorithms.parts.resizing import resize
from salbench.errors import InputError

# glibc keeps freed memory for reuse only up to the size of the largest block yet freed, to 32 MB.
# Without this, methods spend up to a sixth of their time having the same pages mapped again.
np.empty(30 << 20, np.uint8)


@dataclass(frozen=True)
class Method:
    saliency: Callable[..., np.ndarray]
    parameters: MethodParameters

    @property
    def is_random(self) -> bool:
        return "rng" in inspect.signature(self.saliency).parameters

    def __call__(self, image: np.ndarray, seed: int = 0) -> np.ndarray:
        """Return the map of an (H, W, 3) uint8 image, as (H, W) float32 in [0, 1]."""
        saliency = self.apply(self.saliency, image, seed)
        if not np.isfinite(saliency.sum()):
            raise InputError("it returned NaN or infinity")
        saliency = resize(saliency.astype(np.float32, copy=False), image.shape[:2])
        saliency = postprocess(saliency, self.parameters.blur, self.parameters.center_prior)
        return np.clip(saliency, 0, 1)

    def apply(self, function: Callable[..., Any], image: np.ndarray, seed: int) -> Any:
        """Call `saliency`, or a function with the same arguments, at the working size."""
        working = resize(image, working_shape(image.shape[:2], self.parameters))
        if not self.is_random:
            return function(working, self.parameters)
        return function(working, self.parameters, generator_for(working, seed))


def generator_for(image: np.ndarray, seed: int) -> np.random.Generator:
    """Return a random generator that is seeded by `seed` and by the image's pixels."""
    # The pixels are the image's identity: neither its name nor its place in a run matters.
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(image.data).digest()[:8])])


def working_shape(shape: tuple[int, ...], parameters: MethodParameters) -> tuple[int, int]:
    """Return the height and width at which a method sees an image of this shape."""
    scale = min(1, (parameters.max_side or max(shape)) / max(shape))
    height, width = (max(parameters.min_side, round(side * scale)) for side in shape)
    return height, width


def built_in(name: str, settings: Mapping[str, Any]) -> Method:
    """Return a built-in method by its name, with these values for its parameters."""
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    module = importlib.import_module(METHODS[name].module(name))
    return Method(module.saliency, parse_parameters(name, module.Parameters, settings))


def parse_parameters(
    name: str, model: type[MethodParameters], settings: Mapping[str, Any]
) -> MethodParameters:
    """Check a method's settings, and raise InputError for the first that is wrong."""
    try:
        return model(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join([name, *map(str, problem["loc"])])
        if problem["type"] == "extra_forbidden":
            known = ", ".join(model.model_fields)
            raise InputError(f"unknown parameter {where}; choose from {known}") from None
        raise InputError(f"{where}: {problem['msg']}") from None
