"""Telling a network's logits and log-densities from plain maps."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from salbench.datasets.options import Channel
from salbench.errors import InputError

Activation = Literal["none", "sigmoid", "exp"]
Returns = Literal["map", "density", "log-density"]
# Half precision leaves the sum of a density about this far from 1.
_SUM_TOLERANCE = 0.01


@dataclass(frozen=True)
class ActivatedMap:
    """A map's values after their activation. A density is scored in its own way."""

    values: np.ndarray
    is_density: bool = False


@dataclass(frozen=True)
class Reading:
    """What a user has said about a method's values. A field that is None is inferred from them."""

    activation: Activation | None = None
    returns: Returns | None = None
    channel: Channel | None = None  # of files with transparency

    def __post_init__(self) -> None:
        if self.activation not in (None, *get_args(Activation)):
            raise InputError(
                f"unknown activation {self.activation!r}; choose from none, sigmoid, exp"
            )
        if self.returns not in (None, *get_args(Returns)):
            raise InputError(f"`returns` is map, density or log-density, not {self.returns!r}")

    @property
    def is_log(self) -> bool:
        """Whether the values are said to be logarithms, which may be -inf."""
        return self.returns == "log-density" or self.activation == "exp"

    @property
    def says_density(self) -> bool:
        return self.returns in ("density", "log-density")

    def apply(self, values: np.ndarray, kind: str | None) -> ActivatedMap:
        """Return the map that `values` stand for.

        `kind` is "objects", "fixations", or None if unknown. Values that look like logits are
        refused unless an activation is given. Errors start with "the map", for the caller to say
        which one.
        """
        activation = self.activation
        if self.returns == "log-density":
            activation = "exp"
        elif self.returns == "density":
            activation = activation or "none"
        activated = _activate(values, activation, kind)
        if self.returns is None:
            return activated
        return ActivatedMap(activated.values, self.says_density and kind != "objects")


def _activate(values: np.ndarray, activation: Activation | None, kind: str | None) -> ActivatedMap:
    """Apply an activation to a map. Without one, look at the values to see what they are."""
    is_unsigned = values.dtype.kind in "bu"
    if activation == "none" or (activation is None and is_unsigned):
        return ActivatedMap(values)
    if is_unsigned:
        raise InputError(
            f"the map holds {values.dtype} grey levels, to which --activation {activation} does "
            "not apply; leave it out"
        )
    if activation is None:
        return _recognise(values, kind)
    if activation == "sigmoid":
        from scipy.special import expit

        return ActivatedMap(expit(values, dtype=float))
    highest = float(values.max())
    if kind == "objects":
        return ActivatedMap(np.exp(np.subtract(values, max(highest, 0), dtype=float)))
    density = np.exp(np.subtract(values, highest, dtype=float))
    return ActivatedMap(density / density.sum(), is_density=True)


def _recognise(values: np.ndarray, kind: str | None) -> ActivatedMap:
    """Take values as they are, unless they are certainly a log-density or probably logits."""
    lowest, highest = float(values.min()), float(values.max())
    if kind == "objects" and lowest < -1:
        raise InputError(
            f"the map runs from {lowest:.3g} to {highest:.3g}, like logits; "
            "pass --activation sigmoid, or none to score it as it is"
        )
    if kind == "objects" or highest >= 0:
        return ActivatedMap(values)
    density = np.exp(np.subtract(values, highest, dtype=float))
    total = density.sum()
    if abs(highest + np.log(total)) < _SUM_TOLERANCE:
        return ActivatedMap(density / total, is_density=True)
    if kind == "fixations":
        raise InputError(
            f"the map is negative everywhere ({lowest:.3g} to {highest:.3g}), like a log-density; "
            "pass --activation exp, or sigmoid for logits, or none to score it as it is"
        )
    return ActivatedMap(values)
