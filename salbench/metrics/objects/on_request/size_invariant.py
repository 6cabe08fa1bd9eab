"""Size-invariant metrics (Li et al., ICML 2024): every object counts once.

PySODMetrics and the authors' program differ. The protocol's `si_` fields choose between them.
"""

from collections.abc import Collection

import cv2
import numpy as np

from salbench.metrics.objects.catalogue import COUNTED, LOWER_IS_BETTER
from salbench.metrics.objects.confusion import Confusion, f_measure, reaching
from salbench.metrics.objects.kernels import count_levels
from salbench.metrics.objects.region import Block, Region
from salbench.metrics.objects.tally import Tally, adaptive_threshold

# A value that equals a threshold is selected, however the two were rounded.
_HUNDRED_THRESHOLDS = np.linspace(0, 1, 100) - 1e-12


def si_mae(tally: Tally, region: Region) -> float:
    """Return the MAE in which every object's box weighs the same.

    The background outside all the boxes weighs as its area does against theirs.
    """
    errors = tally.values - region.inside
    np.abs(errors, out=errors)
    boxes, outside = _boxes(tally, region), np.ones_like(region.inside)
    in_boxes = sum(errors[box].mean() for box in boxes)
    for box in boxes:
        errors[box], outside[box] = 0, False
    boxed = region.size - np.count_nonzero(outside)
    divisor = len(boxes) + region.size / boxed - 1
    # The authors' program weighs the background by alpha, and counts it as an object as well.
    if tally.protocol.si_mae_divisor == "K + 1 + alpha" and boxed < region.size:
        divisor += 1
    return float((in_boxes + errors.sum() / boxed) / divisor)


def in_boxes(tally: Tally, region: Region, metrics: Collection[str]) -> dict[str, np.ndarray]:
    """Return the statistics of the metrics that count pixels in each object's box.

    Outside the box, the map and the mask are taken as 0.
    """
    boxes = _boxes(tally, region)
    areas = np.array([np.count_nonzero(region.inside[box]) for box in boxes])
    totals = np.column_stack([region.size - areas, areas])
    statistics, counts = {"boxes": np.array(len(boxes), np.uint32)}, {}
    own_f = _f_as_its_authors(tally, region) if {"si_max_f", "si_mean_f"} & {*metrics} else {}
    for metric in metrics:
        if metric in own_f:
            statistics[metric] = own_f[metric]
            continue
        score, threshold, _, pooled = COUNTED[metric]
        where = "curve" if threshold in ("best", "mean") else threshold
        if where not in counts:
            counts[where] = np.array([_selected(tally, region, box, where) for box in boxes])
        values = getattr(Confusion.of(counts[where], totals, tally.protocol), score)
        if pooled and threshold == "half":
            statistics[metric] = np.array([counts[where].sum(axis=(0, 2)), totals.sum(axis=0)])
        elif pooled and threshold == "best":
            statistics[metric] = values.mean(axis=0)
        elif threshold == "best":
            best = values.min(axis=1) if score in LOWER_IS_BETTER else values.max(axis=1)
            statistics[metric] = best.mean()
        else:
            statistics[metric] = values.mean()
    return statistics


def _selected(tally: Tally, region: Region, box: Block, where: str) -> np.ndarray:
    """Count the background and object pixels that each threshold selects, as (2, thresholds)."""
    if where == "curve":
        return _reaching_each_level(tally, region, box)
    inside = region.inside[box]
    threshold = tally.half
    if where == "adaptive":
        mean = tally.values_in(box).sum() / region.size
        threshold = adaptive_threshold(mean, capped=tally.protocol.cap_adaptive)
    selected = tally.selected(threshold, box)
    hits = np.count_nonzero(selected & inside)
    false_alarms = np.count_nonzero(selected) - hits
    if threshold <= 0:  # it also selects the zeros outside the box
        false_alarms += region.size - inside.size
    return np.array([[false_alarms], [hits]])


def _f_as_its_authors(tally: Tally, region: Region) -> dict[str, np.ndarray]:
    """Return `si_max_f` and `si_mean_f`, if the protocol has a convention of SI-SOD for them."""
    protocol = tally.protocol
    if protocol.si_f_curve == "256 thresholds" and protocol.si_f_regions == "boxes":
        return {}
    boxes = _boxes(tally, region)
    places: list[Block] | list[np.ndarray] = boxes
    if protocol.si_f_regions == "bit codes":
        places = _coded_regions(boxes, region.inside.shape)
    curves = np.array([_f_curve(tally, region, place) for place in places])
    return {"si_max_f": curves.max(axis=1).mean(), "si_mean_f": curves.mean()}


def _coded_regions(boxes: list[Block], shape: tuple[int, ...]) -> list[np.ndarray]:
    """Return the regions in which the authors' program takes F, or else the whole image.

    It gives each pixel a code with a bit for every box that covers it. For K boxes it then scores
    the codes 1 to K: the first box alone, the second alone, their overlap, the third alone, and so
    on. So the third of three objects is never scored.
    """
    # A box whose bit is above K only has to lift the code past K.
    past_the_last = len(boxes) + 1
    codes = np.zeros(shape, np.int64)
    for index, box in enumerate(boxes):
        codes[box] += min(2**index, past_the_last)
    regions = [codes == code for code in np.unique(codes) if 0 < code < past_the_last]
    return regions or [np.ones(shape, bool)]


def _f_curve(tally: Tally, region: Region, place: Block | np.ndarray) -> np.ndarray:
    """Return F at each threshold, with the map and the mask taken as 0 outside `place`."""
    protocol, inside = tally.protocol, region.inside[place]
    area = np.count_nonzero(inside)
    if protocol.si_f_curve == "256 thresholds":
        counts = _reaching_each_level(tally, region, place)
        return Confusion.of(counts[None], np.array([[region.size - area, area]]), protocol).f[0]
    values = tally.values[place]
    hits = area - np.sort(values[inside]).searchsorted(_HUNDRED_THRESHOLDS)
    selected = values.size - np.sort(values, axis=None).searchsorted(_HUNDRED_THRESHOLDS)
    selected[0] = region.size  # the threshold 0 also selects the zeros outside
    return f_measure(hits / (selected + 1), hits / (area + 1), protocol.beta_squared)


def _reaching_each_level(tally: Tally, region: Region, place: Block | np.ndarray) -> np.ndarray:
    """Return (2, 256) counts of selected background and object pixels."""
    levels, bits = np.atleast_2d(tally.bins[place], region.bits[place])
    histograms = count_levels(levels, bits, 2)
    histograms[0, 0] += region.size - bits.size
    return reaching(histograms, tally.protocol)


def _boxes(tally: Tally, region: Region) -> list[Block]:
    """Return the boxes of the mask's 4-connected parts, without specks.

    If all are specks, the largest stays. An empty mask has one box, which is the whole image.
    """
    if not region.area:
        return [np.s_[:, :]]
    parts = region.derived(_parts)
    smallest = min(tally.protocol.si_smallest_object, parts[:, 4].max())
    kept = parts[parts[:, 4] >= smallest].tolist()
    return [np.s_[top : top + height, left : left + width] for left, top, width, height, _ in kept]


def _parts(region: Region) -> np.ndarray:
    """Return the left, top, width, height and area of each 4-connected part."""
    parts = cv2.connectedComponentsWithStats(region.bits[region.box], connectivity=4)[2][1:]
    parts[:, :2] += region.box[1].start, region.box[0].start
    return parts
