"""Over-segmentation by mean shift in colour and position.

D. Comaniciu and P. Meer, "Mean shift: a robust approach toward feature space analysis", TPAMI 2002.
Modes are sought from a grid of seeds, not from every pixel, and a pixel joins the nearest mode.
"""

import numpy as np

from salbench.algorithms.parts.colours.colour import lab_planes
from salbench.algorithms.parts.regions.local_k_means import regions_around
from salbench.compiling import kernel

MOST_STEPS = 20
# A step this short, in bandwidths, ends the search.
SETTLED = 0.05


def mean_shift(
    image: np.ndarray, *, radius: int, colour_radius: float, smallest: int
) -> np.ndarray:
    """Segment an image, and return its label image. The radii are bandwidths in pixels and Lab."""
    colours = lab_planes(image)
    down, across = (-(-side // radius) for side in image.shape[:2])
    modes, support = np.empty((down * across, 5), np.float32), np.zeros(down * across, np.float32)
    _seek_modes(colours, down, across, radius, np.float32(colour_radius), modes, support)
    modes = modes[np.argsort(-support, kind="stable")]
    distinct = np.ones(len(modes), bool)
    _keep_distinct(modes / np.repeat([colour_radius, radius], [3, 2]), distinct)
    return regions_around(
        colours,
        modes[distinct],
        reach=2 * radius,
        colour_per_pixel=colour_radius / radius,
        rounds=1,
        fragment=smallest - 1,
    )


@kernel(fastmath=True)
def _seek_modes(
    planes: np.ndarray,
    down: int,
    across: int,
    radius: int,
    colour_radius: np.float32,
    modes: np.ndarray,
    support: np.ndarray,
) -> None:
    """Find the (L, a, b, row, column) where each seed comes to rest, and count its pixels."""
    _, height, width = planes.shape
    limit, zero, one = colour_radius * colour_radius, np.float32(0), np.float32(1)
    for seed in range(len(modes)):
        row = np.float32((seed // across + 0.5) * height / down)
        column = np.float32((seed % across + 0.5) * width / across)
        lightness, a, b = planes[:, int(row), int(column)]
        for _ in range(MOST_STEPS):
            top, bottom = max(0, round(row) - radius), min(height, round(row) + radius + 1)
            left, right = max(0, round(column) - radius), min(width, round(column) + radius + 1)
            count = sum_l = sum_a = sum_b = sum_y = sum_x = zero
            for y in range(top, bottom):
                ls, as_, bs = planes[0, y, left:], planes[1, y, left:], planes[2, y, left:]
                for x in range(right - left):
                    dl, da, db = ls[x] - lightness, as_[x] - a, bs[x] - b
                    inside = one if dl * dl + da * da + db * db <= limit else zero
                    count += inside
                    sum_l += inside * dl
                    sum_a += inside * da
                    sum_b += inside * db
                    sum_y += inside * np.float32(y)
                    sum_x += inside * np.float32(np.int32(x))
            if count == 0:
                break
            dl, da, db = sum_l / count, sum_a / count, sum_b / count
            dy, dx = sum_y / count - row, np.float32(left) + sum_x / count - column
            lightness, a, b, row, column = lightness + dl, a + da, b + db, row + dy, column + dx
            support[seed] = count
            step = (dl * dl + da * da + db * db) / limit + (dy * dy + dx * dx) / radius**2
            if step < SETTLED**2:
                break
        for axis, value in enumerate((lightness, a, b, row, column)):
            modes[seed, axis] = value


@kernel()
def _keep_distinct(points: np.ndarray, kept: np.ndarray) -> None:
    """Drop the points that are within 1 of an earlier one that is kept."""
    for i in range(len(points)):
        if kept[i]:
            for j in range(i + 1, len(points)):
                square = 0.0
                for axis in range(5):
                    square += (points[i, axis] - points[j, axis]) ** 2
                kept[j] &= square >= 1
