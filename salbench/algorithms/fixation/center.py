"""A Gaussian at the centre, which ignores the image. A useful method must beat it."""

import numpy as np
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.postprocessing import center_gaussian
from salbench.algorithms.parts.scaling import unit


class Parameters(MethodParameters):
    spread: float = Field(0.25, gt=0, description="σ as a share of each side")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    return unit(center_gaussian(image.shape[:2], parameters.spread))
