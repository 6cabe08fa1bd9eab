"""The rarity of `qian2013` joined to surroundedness, corners, colour and a centre prior.

This is salbench's own method, not a published one. The map is exp(Σ weight × cue), a model of
the density of fixations, with each cue standardised within the image. The weights maximise the
likelihood of the fixations on 502 images of MIT1003. Surroundedness and corners carry most of
the weight. Rarity is that of the short-term features, which did best on images left out of the fit.

`center_prior=0` turns the centre prior off.
"""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms import learned
from salbench.algorithms.fixation import bms, qian2013
from salbench.algorithms.learned import Learned
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.coding.colour_patches import working_image
from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.resizing import resize
from salbench.algorithms.parts.scaling import unit

GRID_SIDE = 64  # cues are combined on a grid with this longer side
DETAIL_SIDE = 320  # corners and colour are measured at this one
CORNER_WINDOW = 5

# A cue that varies less than this within an image holds only rounding errors.
LEAST_DEVIATION = 0.01

Smoothing = Annotated[float, Field(gt=0, le=0.5)]
Weight = Annotated[float, Field(ge=-10, le=10)]


class Parameters(MethodParameters):
    center_prior: float = Field(1, ge=0, le=1, description="weight of a centre Gaussian")

    features: qian2013.Features = Field("short-term", description="those whose rarity is a cue")
    dictionary: Learned = Field(Learned("dictionary"), description="of long-term features")
    size: int = Field(80, ge=32, le=512, description="longer side at which patches are cut")
    power: float = Field(0.35, gt=0, le=4, description="evens out surroundedness and corners")
    coarse_smoothing: Smoothing = Field(0.035, description="σ of rarity and surroundedness")
    fine_smoothing: Smoothing = Field(0.02, description="σ of the rest, over the longer side")

    rarity_weight: Weight = Field(0.21, description="of the self-information of qian2013")
    surroundedness_weight: Weight = Field(0.63, description="of the map of BMS")
    corner_weight: Weight = Field(0.3, description="of lightness that varies in two directions")
    redness_weight: Weight = Field(0.13, description="of Lab's a above its mean")
    chroma_weight: Weight = Field(-0.11, description="of the distance from grey")
    sharpness: float = Field(0.85, gt=0, le=10, description="multiplies all the weights")

    def of_rarity(self) -> qian2013.Parameters:
        """Return the parameters with which `qian2013` gives the first cue."""
        return qian2013.Parameters(
            features=self.features, dictionary=self.dictionary, size=self.size, radius="fixed"
        )

    def recipe(self, field: str) -> learned.Recipe | None:
        """Return what the long-term dictionary must be trained with, if it is used."""
        return self.of_rarity().recipe(field)


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    weights = np.array(
        [
            parameters.rarity_weight,
            parameters.surroundedness_weight,
            parameters.corner_weight,
            parameters.redness_weight,
            parameters.chroma_weight,
        ],
        np.float32,
    )
    log_density = parameters.sharpness * cues(image, parameters, rng) @ weights
    return resize(np.exp(log_density - log_density.max()), image.shape[:2])


def cues(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    """Return rarity, surroundedness, corners, redness and chroma, each standardised.

    The result is (rows, columns, 5).
    """
    lightness, a, b = cv2.split(lab(working_image(image, DETAIL_SIDE)))
    grid = tuple(max(1, round(side * GRID_SIDE / DETAIL_SIDE)) for side in lightness.shape)
    rarity = qian2013.rarity(image, parameters.of_rarity(), rng)
    coarse = [rarity, surroundedness(image, grid) ** parameters.power]
    fine = [corners(lightness) ** parameters.power, np.maximum(a - a.mean(), 0), np.hypot(a, b)]
    return np.dstack(
        [standardise(resize(cue, grid), parameters.coarse_smoothing) for cue in coarse]
        + [standardise(resize(cue, grid), parameters.fine_smoothing) for cue in fine]
    )


def surroundedness(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the map of BMS (Zhang and Sclaroff 2016), with little of its blur."""
    return unit(resize(bms.saliency(image, bms.Parameters(sigma=2)), shape))


def corners(lightness: np.ndarray) -> np.ndarray:
    """Return each pixel's strength as a corner, which is 0 along a plain edge.

    It is the lesser eigenvalue of the structure tensor (Shi and Tomasi 1994).
    """
    return np.maximum(cv2.cornerMinEigenVal(lightness, CORNER_WINDOW), 0)


def standardise(values: np.ndarray, smoothing: float) -> np.ndarray:
    """Smooth with mirrored borders, which favour no place, then bring to mean 0 and deviation 1."""
    sigma = smoothing * max(values.shape)
    smooth = cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
    deviation = smooth.std()
    return (smooth - smooth.mean()) / deviation if deviation > LEAST_DEVIATION else 0 * smooth
