"""The structure measure (Fan, Cheng, Liu, Li and Borji, ICCV 2017), from a map's moments."""

import numpy as np

from salbench.metrics.objects.region import Block, Region
from salbench.metrics.objects.tally import Tally

_EPS = float(np.spacing(1))


def s_measure(tally: Tally, region: Region) -> float:
    """Return the mean of the object-aware and the region-aware similarity, and at least 0."""
    count, mean, scatter = tally.moments
    size = region.size
    totals = count.sum(axis=0)
    means = (count * mean).sum(axis=0) / np.maximum(totals, 1)
    if region.area in (0, size):
        return float(means[1] if region.area else 1 - means[0])

    scatters = (scatter + count * (mean - means) ** 2).sum(axis=0)
    deviations = np.sqrt(scatters / np.maximum(totals - 1, 1))
    agreement = np.array([1 - means[0], means[1]])
    object_score = (totals * 2 * agreement / (agreement**2 + 1 + deviations + _EPS)).sum()

    # A centroid in the last row or column leaves an empty block, which weighs nothing.
    region_score = sum(
        sum(counts) * _similarity(counts, block_means, sum(block_scatters), tally, region, block)
        for counts, block_means, block_scatters, block in zip(
            count.tolist(), mean.tolist(), scatter.tolist(), region.blocks, strict=True
        )
        if sum(counts)
    )
    return max(0.0, float(object_score + region_score) / (2 * size))


def _similarity(
    counts: list[float],
    means: list[float],
    scatter: float,
    tally: Tally,
    region: Region,
    block: Block,
) -> float:
    """Return the structural similarity of the map and the mask in one of the four blocks."""
    size = sum(counts)
    if 0 in counts:
        # The mask is flat here, and the block scores 1 only if the map has no variance at all.
        # The reference programs test that after rounding the mean, so the same test is made here.
        if scatter > 1e-12:
            return 0.0
        if not any(means):
            return 1.0
        values = tally.values[block]
        if region.void is not None:
            values = values[~region.void[block]]
        return float((values == values.mean()).all())
    map_mean = (counts[0] * means[0] + counts[1] * means[1]) / size
    mask_mean = counts[1] / size
    mask_scatter = counts[0] * mask_mean
    contrast = means[1] - means[0]
    covariance = mask_scatter * contrast / (size - 1)
    variances = (scatter + mask_scatter * contrast**2 + mask_scatter) / (size - 1)
    spread = (map_mean**2 + mask_mean**2) * variances
    return 4 * map_mean * mask_mean * covariance / (spread + _EPS)
