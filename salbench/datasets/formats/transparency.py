"""Deciding whether an image with transparency holds its map in its grey or in its alpha.

A cut-out holds it in the alpha. But programs also leave stray transparent pixels or margins in a
grey map, and some make its background transparent.
"""

import cv2
import numpy as np

from salbench.datasets.options import Channel

# Resampling leaves an opaque image's alpha a little under its maximum.
_OPAQUE = 0.98
# Up to this share of the pixels, those that are not opaque are strays.
_STRAY_SHARE = 0.01


def choose_channel(colours: np.ndarray, alpha: np.ndarray) -> Channel | None:
    """Return the channel that holds the map, or None if the pixels do not show it.

    `colours` is (H, W) for a grey image, and otherwise (H, W, 3). "grey" stands for either.
    """
    if not _varies(alpha):
        # An empty cut-out is wholly transparent. So is a map whose writer left the alpha at 0.
        is_empty_cut_out = not alpha.any() and _is_flat(colours[alpha == 0])
        return "alpha" if is_empty_cut_out else "grey"
    if _is_white_or_equal(colours, alpha):
        return "alpha"

    is_grey, is_flat = colours.ndim == 2, _is_flat(colours[alpha > alpha.min()])
    see_through = alpha < _OPAQUE * alpha.max()
    if see_through.mean() <= _STRAY_SHARE:
        return "grey" if is_grey and not is_flat else None
    if is_flat:
        return None if _may_be_an_empty_map(colours, alpha) else "alpha"
    if _is_a_margin(alpha <= alpha.max() / 2):
        return None
    if not is_grey:
        return "alpha"
    # A cut-out of a grey photograph cannot be told from a grey map with transparent parts.
    return "grey" if not alpha[see_through].any() and fades_into(colours, see_through) else None


def former_channel(alpha: np.ndarray) -> Channel:
    """Return the channel that 0.2.0 took."""
    return "alpha" if _varies(alpha) else "grey"


def fades_into(grey: np.ndarray, hidden: np.ndarray) -> bool:
    """Return whether a picture is dark all along the edge of its transparent part.

    That is true of a map whose black was made transparent, and false of an object that was cut out.
    """
    rim = _rim(hidden)
    return bool(rim.any() and not grey[hidden].any() and grey[rim].mean() < grey.max() / 16)


def _varies(alpha: np.ndarray) -> bool:
    return bool(alpha.min() < _OPAQUE * alpha.max())


def _is_flat(pixels: np.ndarray) -> bool:
    return bool((pixels == pixels[0]).all())


def _is_white_or_equal(colours: np.ndarray, alpha: np.ndarray) -> bool:
    """Return whether the alpha says all that the visible pixels do."""
    if colours.ndim == 3:
        return False
    shown = alpha > 0
    return bool((colours[shown] == alpha.max()).all() or (colours[shown] == alpha[shown]).all())


def _is_a_margin(hidden: np.ndarray) -> bool:
    """Return whether what is left is a large rectangle, perhaps with a plot's ticks and labels."""
    shown = ~hidden
    widths, heights = shown.sum(axis=1), shown.sum(axis=0)
    block = shown[np.ix_(widths > widths.max() / 2, heights > heights.max() / 2)]
    is_large = block.size > shown.size / 4 and block.size > 0.8 * widths.sum()
    return bool(is_large and block.mean() > 0.98)


def _may_be_an_empty_map(colours: np.ndarray, alpha: np.ndarray) -> bool:
    """Return whether one flat colour could be a map with a transparent margin or patch."""
    is_black = not colours[alpha > alpha.min()].any()
    is_mostly_opaque = np.mean(alpha == alpha.max()) > 0.5
    return bool(is_black and is_mostly_opaque) or _is_a_margin(alpha == alpha.min())


def _rim(hidden: np.ndarray) -> np.ndarray:
    """Return the other pixels that touch the hidden ones."""
    return cv2.dilate(hidden.view(np.uint8), None).view(bool) & ~hidden
