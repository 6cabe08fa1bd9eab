"""The context measure (Wang, Ji, Shao, Cheng and Fan, 2025), as in PySODMetrics.

Map and mask are each compared with the other's blur, by a Gaussian shaped like the object.
"""

import cv2
import numpy as np
from numba import njit

from salbench.metrics.objects.on_request.camouflage import camouflage
from salbench.metrics.objects.region import Region
from salbench.metrics.objects.tally import Tally

_SPREAD = 6  # the root of the trace of the Gaussian's covariance
_EPS = float(np.spacing(1))


def context(tally: Tally, region: Region) -> float:
    return _measure(tally, region, 1.0, None) if region.area else 0.0


def camouflage_context(tally: Tally, region: Region) -> float:
    degrees = region.derived(camouflage)
    return _measure(tally, region, 1.2, 1 + degrees) if region.area else 0.0


def _measure(
    tally: Tally, region: Region, beta_squared: float, weights: np.ndarray | None
) -> float:
    blur = region.derived(_Blur)
    values = tally.values_in(blur.window)
    total = (tally.moments.count * tally.moments.mean).sum()
    forward = np.einsum("ij,ij->", values, blur.of_mask) / (total + _EPS)
    covered = 1 - np.exp(-blur.on_object(values))
    reverse = np.average(covered, weights=weights) * np.e / (np.e - 1)
    return float((1 + beta_squared) * forward * reverse / (beta_squared * forward + reverse + _EPS))


class _Blur:
    """The Gaussian of one mask. It mirrors the image at its edges."""

    def __init__(self, region: Region) -> None:
        kernel = _gaussian(region)
        self._radii = kernel.shape[0] // 2, kernel.shape[1] // 2
        self._inside = region.inside[region.box]
        self.window = region.window(max(self._radii) + 1)
        self.of_mask = _blur_of_bits(self._padded(region.bits[self.window]), kernel)
        # The part of the padded window that the object's box sees.
        self._seen = tuple(
            slice(box.start - window.start, box.stop - window.start + 2 * radius)
            for box, window, radius in zip(region.box, self.window, self._radii, strict=True)
        )
        self._size = [cv2.getOptimalDFTSize(side.stop - side.start + 1) for side in self._seen]
        self._spectrum = self._transform(kernel)

    def on_object(self, window: np.ndarray) -> np.ndarray:
        spectrum = self._transform(self._padded(window)[self._seen])
        product = cv2.mulSpectrums(spectrum, self._spectrum, 0, conjB=True)
        height, width = self._inside.shape
        flags = cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
        return cv2.idft(product, product, flags, height)[:height, :width][self._inside]

    def _padded(self, plane: np.ndarray) -> np.ndarray:
        down, across = self._radii
        return cv2.copyMakeBorder(plane, down, down, across, across, cv2.BORDER_REFLECT_101)

    def _transform(self, plane: np.ndarray) -> np.ndarray:
        whole = np.zeros(self._size)
        whole[: plane.shape[0], : plane.shape[1]] = plane
        return cv2.dft(whole, whole, nonzeroRows=len(plane))


def _gaussian(region: Region) -> np.ndarray:
    covariance, radii = np.eye(2) / 4, [1, 1]
    if region.area > 1:
        moments = cv2.moments(region.bits[region.box])
        covariance = np.array([[moments[f"mu{i + j}{2 - i - j}"] for i in (0, 1)] for j in (0, 1)])
        covariance *= _SPREAD**2 / covariance.trace()
        covariance += 1e-10 * np.eye(2)  # an object may be a straight line
        radii = [round(3 * deviation) for deviation in np.sqrt(covariance.diagonal())]
    y, x = np.arange(-radii[0], radii[0] + 1)[:, None], np.arange(-radii[1], radii[1] + 1)
    (yy, xy), (_, xx) = np.linalg.inv(covariance)
    kernel = np.exp(-np.maximum(yy * y**2 + 2 * xy * x * y + xx * x**2, 0) / 2)
    return kernel / kernel.sum()


@njit(cache=True, nogil=True)
def _blur_of_bits(padded: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Blur a binary mask: blur only the few steps along each row, and then sum along the row."""
    rows, columns = kernel.shape
    steps = np.zeros((padded.shape[0] + rows, padded.shape[1] + columns))
    for y in range(padded.shape[0]):
        before = 0
        for x in range(padded.shape[1]):
            if padded[y, x] != before:
                before = padded[y, x]
                sign = 1.0 if before else -1.0
                for v in range(rows):
                    target, taps = steps[y + v, x:], kernel[v]  # a half turn leaves it the same
                    for u in range(columns):
                        target[u] += sign * taps[u]
    for row in steps:
        total = 0.0
        for x in range(len(row)):
            row[x] = total = total + row[x]
    return steps[rows - 1 : padded.shape[0], columns - 1 : padded.shape[1]]
