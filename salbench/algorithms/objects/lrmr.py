"""LRMR: the background's features form a low-rank matrix, and the object is its sparse error.

X. Shen and Y. Wu, "A unified approach to salient object detection via low rank matrix recovery",
CVPR 2012.

Approximate: the authors' program was not available. The texture and priors are as in the SMD
program of Peng et al. (TPAMI 2017), which adopts them. The learned transform and colour prior are
reduced to their main entries, and there is no face prior. The mean-shift bandwidths, λ and the
width of the location prior are not known, and were set to give the published MAE on the tuning
images.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import RegionParameters
from salbench.algorithms.parts.coding.robust_pca import sparse_part
from salbench.algorithms.parts.colours.colour import grey
from salbench.algorithms.parts.filters.band_pass import spectrum
from salbench.algorithms.parts.filters.oriented_bands import gabor_means, steerable_means
from salbench.algorithms.parts.regions.mean_shift import mean_shift
from salbench.algorithms.parts.regions.superpixels import centroids, means, paint
from salbench.algorithms.parts.scaling import unit

# The learned transform: of RGB, hue, saturation, then the steerable and Gabor bands, finest first.
TRANSFORM = np.diag(
    np.repeat([9.6, 7.5, 7, 2.1, 1.45, 1.4, 0.9, 0.35], [3, 1, 1, 8, 4, 12, 12, 12])
)
TRANSFORM[:3, :3] -= 1.5

# The learned colour prior, over R/(R + G + B) and G/(R + G + B) in steps of 0.05.
COLOUR_PRIOR = np.ones((20, 20))
COLOUR_PRIOR[3:14, 4:11] = [
    [0.97, 1.02, 0.75, 0.87, 0.93, 0.97, 0.97],
    [1.04, 0.98, 0.53, 0.90, 0.90, 0.92, 0.91],
    [1.03, 0.95, 0.23, 0.72, 0.75, 0.78, 0.81],
    [1.09, 1.20, 0.78, 0.68, 0.56, 0.63, 0.79],
    [1.19, 1.29, 0.83, 0.65, 0.64, 0.74, 0.87],
    [1.20, 1.23, 1.41, 1.30, 1.24, 1.00, 0.95],
    [1.20, 1.12, 1.49, 1.51, 1.44, 1.25, 1.11],
    [1.14, 1.17, 1.29, 1.25, 1.57, 1.50, 0.96],
    [1.12, 1.21, 1.20, 1.30, 1.62, 1.00, 1.00],
    [1.05, 1.16, 1.23, 1.50, 1.00, 1.00, 1.00],
    [1.03, 1.09, 1.34, 1.00, 1.00, 1.00, 1.00],
]
COLOUR_PRIOR[17:] = [[1.2], [1.55], [1.9]]


class Parameters(RegionParameters):
    radius: int = Field(20, ge=4, le=100, description="spatial bandwidth of mean shift, in pixels")
    colour_radius: float = Field(10, ge=0.1, description="colour bandwidth of mean shift, in Lab")
    smallest: int = Field(200, ge=20, description="least area of a segment, in pixels")
    sparsity: float = Field(0.5, gt=0, description="λ, in units of 1/√(number of segments)")
    centre_sigma: float = Field(0.4, ge=0.01, description="σ of the location prior, over each side")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    labels = mean_shift(
        image,
        radius=parameters.radius,
        colour_radius=parameters.colour_radius,
        smallest=parameters.smallest,
    )
    weighted = TRANSFORM @ features(image, labels).T * prior(image, labels, parameters.centre_sigma)
    errors = sparse_part(weighted, parameters.sparsity / np.sqrt(max(weighted.shape)))
    return paint(labels, unit(np.abs(errors).sum(axis=0)))


def features(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each segment's colour and texture as (N, 53), on a scale of about 1."""
    rgb = image.astype(np.float32) / 255
    hue_and_saturation = means(labels, cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))[:, :2] / [360, 1]
    colours = np.hstack([means(labels, rgb), hue_and_saturation])
    frequencies = spectrum(grey(image))
    # The program takes the pyramid as drawn for display: ±3 deviations span 63 of 255 levels.
    steerable = (33 + 10.5 * steerable_means(frequencies, labels)) / 255
    centred = colours - np.median(colours, axis=0)
    return np.hstack([centred, steerable, gabor_means(frequencies, labels)])


def prior(image: np.ndarray, labels: np.ndarray, centre_sigma: float) -> np.ndarray:
    """Return a prior that is high for segments that are central and warm in colour."""
    offsets = (centroids(labels) + 0.5) / labels.shape - 0.5
    location = np.exp(-(offsets**2).sum(axis=1) / (2 * centre_sigma**2))
    rgb = means(labels, image) + 1e-6
    red, green, _ = (20 * rgb / rgb.sum(axis=1, keepdims=True)).astype(int).T
    return location * (COLOUR_PRIOR[red, green] + 0.5) / 1.5
