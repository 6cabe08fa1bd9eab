"""The colour space in which SCA and PMS compare regions."""

import numpy as np

from salbench.algorithms.parts.colours.colour import lab_planes

# A channel that spans less than this, as a and b do in a grey photo, holds only rounding error.
LEAST_SPAN = 0.01


def stretched_lab(image: np.ndarray) -> np.ndarray:
    """Return Lab without gamma, with each channel stretched to [0, 1] over the image."""
    channels = lab_planes(image, "linear")
    for channel in channels:
        channel -= channel.min()
        span = channel.max()
        channel *= 1 / span if span > LEAST_SPAN else 0
    return np.dstack(list(channels))
