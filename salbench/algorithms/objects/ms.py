"""MS: region priors at five scales, sharpened by Bayes' rule and fused by colour similarity.

N. Tong, H. Lu, L. Zhang and X. Ruan, "Saliency detection with multi-scale superpixels", IEEE Signal
Processing Letters 21(9), 2014, after the authors' program.

Deviations: the program's segmenter and region merger are binaries, taken here to be Felzenszwalb's
algorithm and connected components. Colours in the fusion are in [0, 1] also after a frame has been
cropped, where the program leaves them in 0..255. Two of its oddities change the scores and are kept
unless `as_released` is off: it bins a and b over the range of L, and it counts a region's contact
with the top and left borders only.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.colours.colour import lab_planes
from salbench.algorithms.parts.colours.colour_posterior import posterior
from salbench.algorithms.parts.filters.guided_filter import guided_filter
from salbench.algorithms.parts.priors.corner_hull import corner_hull
from salbench.algorithms.parts.priors.frames import inset, inside_plain_rim, outermost, uncrop
from salbench.algorithms.parts.propagation.graphs import adjacency, components
from salbench.algorithms.parts.regions.segmentation import felzenszwalb
from salbench.algorithms.parts.regions.superpixels import histograms, means, paint, renumbered
from salbench.algorithms.parts.scaling import unit
from salbench.compiling import kernel

# The segmentation's σ and k, then the border contacts at which a prior falls to 1/e and to 0.
SCALES = (
    (0.2, 150, (50, 80)),
    (0.4, 200, (50, 80)),
    (0.6, 250, (70, 100)),
    (0.9, 325, (70, 100)),
    (1.2, 400, (70, 100)),
)
CLEARED_BORDER = 15


class Parameters(MethodParameters):
    # The constants are in pixels, and were chosen for photos of about this size.
    max_side: int | None = Field(500, ge=16, description="larger images are reduced to this")
    min_size: int = Field(1200, ge=100, le=10**9, description="pixels in the smallest region")
    merge_below: float = Field(0.2, ge=0, le=1, description="χ² under which neighbours are merged")
    as_released: bool = Field(True, description="keep the program's binning and border test")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    box = inside_plain_rim(image, thinnest=2)
    photo = np.ascontiguousarray(image[box])
    rgb = photo / np.float32(255)
    colours = lab_planes(photo, "linear")
    cells = colour_cells(colours, rgb)
    hull = corner_hull(photo)

    votes = np.zeros((2, hull.size), np.float32)
    for sigma, k, contacts in SCALES:
        labels = felzenszwalb(photo, sigma=sigma, k=k, min_size=parameters.min_size)
        labels, counts = merge_similar(labels, cells, parameters.merge_below)
        prior = region_prior(labels, counts, contacts, two_borders=parameters.as_released)
        if not prior.any():
            continue
        inside = foreground(labels, prior, hull)
        chances = posterior(
            colours, inside, paint(labels, prior), lightness_bins=parameters.as_released
        )
        typical = (means(labels, photo) / 255).astype(np.float32)
        _vote(rgb.reshape(-1, 3), labels.ravel(), typical, unit(chances).ravel(), votes)
    total, weights = votes.reshape(2, *hull.shape)
    fused = uncrop(unit(total / np.maximum(weights, 1e-6)), box, image.shape)
    return unit(guided_filter(fused, radius=12, epsilon=0.1))


def colour_cells(colours: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Return each pixel's cell of a grid over Lab and hue. Occupied cells are numbered from 0."""
    lightness, a, b = colours
    hue = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 0]
    cells = np.minimum(lightness * 0.08, 7).astype(np.int32)
    for opponent in a, b:
        cells = 16 * cells + np.clip((opponent + 120) / 15, 0, 15).astype(np.int32)
    cells = 3 * cells + (np.minimum(hue, 360 - hue) / 90).astype(np.int32)
    return renumbered(cells)


def merge_similar(
    labels: np.ndarray, cells: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Join neighbours of like colour, and return the new labels and their colour histograms."""
    counts = histograms(labels, cells, cells.max() + 1)
    distances = neighbour_distances(adjacency(labels, diagonal=False), counts)
    groups = components((distances > 0) & (distances < limit))
    return groups.take(labels), np.eye(groups.max() + 1)[:, groups] @ counts


def neighbour_distances(links: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return χ² in [0, 1] between the histograms of linked regions, and 0 between the others."""
    shares = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    first, second = np.nonzero(np.triu(links))
    p, q = shares[first], shares[second]
    distances = np.zeros(links.shape)
    distances[first, second] = np.sum((p - q) ** 2 / (p + q + 1e-12), axis=1) / 2
    return distances + distances.T


def region_prior(
    labels: np.ndarray, counts: np.ndarray, contacts: tuple[int, int], *, two_borders: bool
) -> np.ndarray:
    """Return each region's prior.

    It is high for a region that differs from its neighbours, is central, is not huge, and is not
    cut off by the border.
    """
    areas = counts.sum(axis=1)
    links = adjacency(labels, diagonal=False)
    differences = -np.log(np.maximum(1 - neighbour_distances(links, counts), 1e-6))
    contrast = differences @ areas / np.maximum(links @ areas, 1)

    rows, columns = (np.linspace(-0.5, 0.5, side, dtype=np.float32) ** 2 for side in labels.shape)
    centre = np.exp(-9 * means(labels, rows[:, None] + columns))
    size = 1 / (1 + (areas / (0.52 * labels.size)) ** 11)

    fading, most = contacts
    line = np.append(labels[2], labels[:, 2]) if two_borders else outermost(labels[2:-2, 2:-2])
    contact = np.bincount(line, minlength=len(areas))
    integrity = np.exp(-contact / fading) * (contact <= most)
    return unit(contrast * centre * size * integrity)


def foreground(labels: np.ndarray, prior: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """Return the regions that lie mostly in the hull, or the hull if they are implausible."""
    outside, inside = histograms(labels, hull, 2).T
    areas = outside + inside
    chosen = inside > 0.6 * areas
    hull_area = inside.sum()
    plausible = (
        0.25 * hull_area <= areas[chosen].sum() <= 1.4 * hull_area
        and not chosen.all()
        and np.average(prior, weights=areas * chosen) >= np.average(prior, weights=inside) - 0.15
    )
    area = np.zeros_like(hull)
    inner = inset(hull.shape, CLEARED_BORDER)
    area[inner] = (chosen.take(labels) if plausible else hull)[inner]
    area = without_lesser_parts(area, labels, prior)
    return area if np.count_nonzero(area) >= 0.25 * hull_area else hull


def without_lesser_parts(area: np.ndarray, labels: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Drop a part that is much smaller or dimmer than the leading one, if there are 2 or 3."""
    count, parts = cv2.connectedComponents(area.view(np.uint8))
    if count - 1 not in (2, 3):
        return area
    overlaps = histograms(parts, labels, len(prior))
    sizes = overlaps.sum(axis=1)
    brightness = overlaps @ prior / sizes
    kept = np.arange(count) > 0
    leader, *others = sorted(range(1, count), key=lambda part: (parts == part).any(axis=0).argmax())
    for other in others:
        pair = np.array([leader, other])
        if sizes[pair].max() > 1.6 * sizes[pair].min():
            dropped, leader = pair[sizes[pair].argsort()]
        elif np.ptp(brightness[pair]) > 0.3:
            dropped, leader = pair[brightness[pair].argsort()]
        else:
            continue
        kept[dropped] = False
    return kept.take(parts)


@kernel()
def _vote(
    rgb: np.ndarray, labels: np.ndarray, typical: np.ndarray, chances: np.ndarray, votes: np.ndarray
) -> None:
    """Add each pixel's weighted chance, and its weight: high if it is typical of its region."""
    for p in range(len(labels)):
        own = typical[np.uint32(labels[p])]
        red, green, blue = rgb[p, 0] - own[0], rgb[p, 1] - own[1], rgb[p, 2] - own[2]
        distance = np.sqrt(red * red + green * green + blue * blue)
        weight = np.float32(1) / (distance + np.float32(0.1))
        votes[0, p] += weight * chances[p]
        votes[1, p] += weight
