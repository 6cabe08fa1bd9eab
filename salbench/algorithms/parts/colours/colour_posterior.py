"""Bayes' rule on Lab histograms inside and outside a rough foreground, after Tong et al. (2014)."""

import cv2
import numpy as np

from salbench.compiling import kernel

BINS = 60
SIGMAS = (5, 6, 6)  # of the histograms' smoothing, in bins of L, a and b


def posterior(
    colours: np.ndarray, inside: np.ndarray, prior: np.ndarray, *, lightness_bins: bool
) -> np.ndarray:
    """Return each pixel's chance of being foreground, from its (3, H, W) Lab colour and prior.

    Each channel is binned over its own range; or, with `lightness_bins`, over the range of L on the
    pixel's side of the outline, as in the authors' program.
    """
    side = inside.view(np.uint8)
    lightness = np.array([cv2.minMaxLoc(colours[0], mask)[:2] for mask in (1 - side, side)])
    likelihoods, bins = np.ones((2, *side.shape), np.float32), np.empty(side.shape, np.uint8)
    for channel, sigma in zip(colours, SIGMAS, strict=True):
        ranges = lightness if lightness_bins else np.array([cv2.minMaxLoc(channel)[:2]] * 2)
        lows, highs = ranges.T.astype(np.float32, order="C")
        gains = BINS / np.maximum(highs - lows, 1e-3)
        _find_bins(channel.ravel(), side.ravel(), lows, gains, bins.ravel())
        counts = cv2.calcHist([bins], [0], None, [2 * BINS], [0, 2 * BINS]).reshape(BINS, 2)
        smooth = cv2.GaussianBlur(
            counts, (1, 4 * sigma + 1), sigma, borderType=cv2.BORDER_REPLICATE
        )
        shares = (smooth / np.maximum(smooth.sum(axis=0), 1e-9)).repeat(2, axis=0)
        _multiply(likelihoods.reshape(2, -1), shares, bins.ravel())
    background, foreground = likelihoods
    evidence = prior * foreground
    return evidence / (evidence + (1 - prior) * background + np.float32(1e-30))


@kernel()
def _find_bins(
    values: np.ndarray, side: np.ndarray, lows: np.ndarray, gains: np.ndarray, bins: np.ndarray
) -> None:
    """Fill `bins` with twice each pixel's bin, plus 1 if it lies inside."""
    low_outside, low_inside, gain_outside, gain_inside = lows[0], lows[1], gains[0], gains[1]
    for p in range(len(values)):
        low, gain = (low_inside, gain_inside) if side[p] else (low_outside, gain_outside)
        position = min(max((values[p] - low) * gain, np.float32(0)), np.float32(BINS - 1))
        bins[p] = 2 * np.int32(position) + side[p]


@kernel()
def _multiply(likelihoods: np.ndarray, shares: np.ndarray, bins: np.ndarray) -> None:
    for p in range(len(bins)):
        likelihoods[0, p] *= shares[bins[p], 0]
        likelihoods[1, p] *= shares[bins[p], 1]
