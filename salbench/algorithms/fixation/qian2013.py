"""Self-information of long-term and short-term sparse features.

Qian, Guo, Han, Hu and Cheng, "Visual saliency detection: an information theoretic algorithm
combined long-term with short-term features", J. Electronics & Information Technology 35(7), 2013,
doi:10.3724/SP.J.1146.2012.01251. Equation numbers are the paper's.

No code by the authors is known. What the paper leaves open is a parameter, with its default
chosen on MIT1003. That includes the scale of the pixels, which decides how sparse λ = 0.15 makes
the codes. Deviations:

- Features are constant on cells of 4 × 4 pixels, so windows and radii are in whole cells.
- Eq. 11 is applied to the map of all features together, since eq. 16 has one R for them all.
- The paper mentions no smoothing; `smoothing=0` leaves it out.
- Eqs. 1 and 2 are solved for each image by our own solver; `solver="spams"` uses the paper's.
"""

from collections.abc import Iterable
from types import ModuleType
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms import learned
from salbench.algorithms.learned import Learned
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.coding import spams_coding, sparse_coding
from salbench.algorithms.parts.coding.colour_patches import (
    CELL,
    PATCH,
    as_pictures,
    cut_patches,
    working_image,
)
from salbench.algorithms.parts.coding.local_rarity import self_information
from salbench.algorithms.parts.coding.recipe import DictionaryRecipe
from salbench.algorithms.parts.resizing import resize
from salbench.algorithms.parts.scaling import to_8_bits, unit
from salbench.errors import InputError

EXHIBIT_SIDE = 400

Features = Literal["both", "long-term", "short-term"]
Radius = Annotated[float, Field(gt=0, le=1)]  # over the image's longer side


class Parameters(DictionaryRecipe, MethodParameters):
    # Eqs. 1 and 2.
    features: Features = Field("both", description="the dictionaries whose codes are used")
    dictionary: Learned = Field(Learned("dictionary"), description="the long-term dictionary")
    start: sparse_coding.Start = Field("mixtures", description="short-term atoms before learning")
    passes: int = Field(1, ge=0, le=1000, description="rounds of short-term dictionary learning")
    solver: Literal["active-set", "spams"] = Field("active-set", description="for eqs. 1 and 2")

    # Eqs. 9 to 11.
    bins: int = Field(256, ge=2, le=256, description="bins of each feature's histogram")
    radius: Literal["adaptive", "fixed", "global"] = Field(
        "adaptive", description="R by eq. 11, `fixed_radius`, or the whole image"
    )
    radii: tuple[Radius, ...] = Field(
        (0.25, 0.3, 0.35), min_length=1, description="candidates, over the longer side"
    )
    fixed_radius: Radius = Field(0.3, description="over the longer side")
    entropy_of: Literal["information", "probability"] = Field(
        "information", description="the map that eq. 11 measures: −Σ log PF, or PF's geometric mean"
    )

    smoothing: float = Field(0.04, ge=0, le=0.5, description="σ over the longer side")
    feature_border: Literal["zeros", "mean"] = Field(
        "zeros", description="whether patches beyond the border count, as zeros, in a pixel's mean"
    )
    window_border: Literal["clip", "blank"] = Field(
        "clip", description="a window that crosses the border is cut there, or gives no information"
    )
    smoothing_border: Literal["zeros", "mirror"] = Field(
        "zeros", description="what smoothing finds beyond the border"
    )

    def recipe(self, field: str) -> learned.Recipe | None:
        """Return what the long-term dictionary must be trained with, if it is used."""
        if self.features == "short-term":
            return None
        return self.model_dump(include=set(DictionaryRecipe.model_fields))


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    return resize(unit(smooth(rarity(image, parameters, rng), parameters)), image.shape[:2])


def rarity(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    """Run the paper's whole method, from the image to eq. 16."""
    patches = overlapping_patches(image, parameters)
    return information(patches, dictionaries(patches, parameters, rng).values(), parameters)


def overlapping_patches(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Return the image's patches, X of section 2, as (rows, columns, 192)."""
    corners = slice(None, None, CELL)
    return cut_patches(
        working_image(image, parameters.size),
        corners,
        corners,
        colour_space=parameters.colour_space,
        centring=parameters.centring,
        pixel_scale=parameters.pixel_scale,
    )


def dictionaries(
    patches: np.ndarray, parameters: Parameters, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return the dictionaries of eq. 1 by name.

    The long-term one, D_L, was learned beforehand from fixated patches. The short-term one, D_S, is
    learned now from `patches`.
    """
    chosen = {}
    if parameters.features != "short-term":
        chosen["long-term"] = long_term_atoms(parameters.dictionary)
    if parameters.features != "long-term":
        signals = patches.reshape(-1, patches.shape[-1])
        start = sparse_coding.initial_dictionary(
            signals, parameters.atoms, rng, start=parameters.start
        )
        chosen["short-term"] = _solver(parameters).learn_dictionary(
            signals, start, parameters.penalty, passes=parameters.passes
        )
    return chosen


def long_term_atoms(source: Learned) -> np.ndarray:
    """Load the long-term dictionary, or raise InputError if the file holds none."""
    atoms = learned.numbers(source, "atoms")
    if atoms.shape[1:] != (PATCH * PATCH * 3,) or not atoms.size or not np.isfinite(atoms).all():
        raise InputError(f"{source} is not a dictionary: it needs finite `atoms` of shape (n, 192)")
    return atoms.astype(np.float32, copy=False)


def information(
    patches: np.ndarray, dictionaries: Iterable[np.ndarray], parameters: Parameters
) -> np.ndarray:
    """Return each cell's self-information (eq. 16)."""
    signals = patches.reshape(-1, patches.shape[-1])
    lasso = _solver(parameters).lasso
    codes = [lasso(signals, atoms, parameters.penalty) for atoms in dictionaries]  # eq. 2
    features = cell_features(np.hstack(codes).reshape(*patches.shape[:2], -1), parameters)
    radii = candidate_radii(max(features.shape[:2]), parameters)
    maps = self_information(features, parameters.bins, radii).astype(np.float32)  # eqs. 9, 10, 16
    measured = np.exp(-maps / features.shape[2]) if parameters.entropy_of == "probability" else maps
    best = np.argmin([grey_level_entropy(candidate) for candidate in measured])  # eq. 11
    return maps[best] if parameters.window_border == "clip" else blank_rim(maps[best], radii[best])


def cell_features(codes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Return the mean code of the patches that cover each cell: four, or fewer at the border."""
    margins = ((1, 1), (1, 1), (0, 0))
    padded = np.pad(
        codes / 4, margins, "edge" if parameters.feature_border == "mean" else "constant"
    )
    pairs = padded[1:] + padded[:-1]
    return pairs[:, 1:] + pairs[:, :-1]


def candidate_radii(longer_side: int, parameters: Parameters) -> np.ndarray:
    """Return the values of r that eq. 11 chooses from, in cells."""
    shares = {"adaptive": parameters.radii, "fixed": (parameters.fixed_radius,), "global": (1,)}
    return np.unique([max(1, round(share * longer_side)) for share in shares[parameters.radius]])


def grey_level_entropy(values: np.ndarray) -> float:
    """Return the entropy in bits of a map with 256 grey levels, H of eq. 11."""
    counts = np.bincount(to_8_bits(unit(values)).ravel())
    shares = counts[counts > 0] / values.size
    return float(-shares @ np.log2(shares))


def blank_rim(cells: np.ndarray, radius: int) -> np.ndarray:
    """Set the cells to 0 where a window does not fit. The middle row and column always stay."""
    rows, columns = (min(radius, (side - 1) // 2) for side in cells.shape)
    inside = cells[rows : cells.shape[0] - rows, columns : cells.shape[1] - columns]
    return np.pad(inside, ((rows, rows), (columns, columns)))


def smooth(cells: np.ndarray, parameters: Parameters) -> np.ndarray:
    if not parameters.smoothing:
        return cells
    border = cv2.BORDER_CONSTANT if parameters.smoothing_border == "zeros" else cv2.BORDER_REFLECT
    sigma = parameters.smoothing * max(cells.shape)
    return cv2.GaussianBlur(cells, (0, 0), sigma, borderType=border)


def stages(
    image: np.ndarray, parameters: Parameters, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return the pictures of the paper's figure 1: the image and each dictionary.

    A dictionary is (atoms, 8, 8, 3). All are RGB in [0, 1].
    """
    chosen = dictionaries(overlapping_patches(image, parameters), parameters, rng)
    pictures = {
        f"{name} dictionary": as_pictures(atoms, parameters.colour_space)
        for name, atoms in chosen.items()
    }
    pictures["image"] = working_image(image, EXHIBIT_SIDE) / np.float32(255)
    order = ("long-term dictionary", "image", "short-term dictionary")
    return {name: pictures[name] for name in order if name in pictures}


def _solver(parameters: Parameters) -> ModuleType:
    return sparse_coding if parameters.solver == "active-set" else spams_coding
