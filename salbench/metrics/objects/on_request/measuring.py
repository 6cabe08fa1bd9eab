"""Which function measures each of these metrics."""

from collections.abc import Callable, Collection

import numpy as np

from salbench.metrics.objects.catalogue import COUNTED
from salbench.metrics.objects.confusion import Confusion
from salbench.metrics.objects.on_request import boundaries, context, size_invariant
from salbench.metrics.objects.on_request.correction_effort import hce
from salbench.metrics.objects.on_request.multiscale import msiou, msiou_curve
from salbench.metrics.objects.region import Region
from salbench.metrics.objects.tally import Tally

_FUNCTIONS: dict[str, Callable[[Tally, Region], float]] = {
    "boundary_iou": boundaries.boundary_iou,
    "mba": boundaries.mba,
    "relaxed_f": boundaries.relaxed_f,
    "hce": hce,
    "msiou": lambda tally, region: msiou(tally, region, tally.half),
    "si_mae": size_invariant.si_mae,
    "context": context.context,
    "camouflage_context": context.camouflage_context,
}


def measure_on_request(
    tally: Tally, region: Region, metrics: Collection[str], adaptive: float
) -> dict[str, np.ndarray]:
    """Return each metric's value, or its curve if the data set chooses the threshold."""
    found: dict = {name: _FUNCTIONS[name](tally, region) for name in metrics if name in _FUNCTIONS}
    if "adaptive_msiou" in metrics:
        found["adaptive_msiou"] = msiou(tally, region, adaptive)
    if "max_msiou" in metrics or "mean_msiou" in metrics:
        curve = msiou_curve(tally, region)
        found |= {"max_msiou": curve, "mean_msiou": curve.mean()}
    if "davis_f" in metrics or "davis_jf" in metrics:
        totals = np.array([[region.size - region.area, region.area]])
        j = Confusion.of(tally.at_least(tally.half)[None, :, None], totals, tally.protocol).jaccard
        f = boundaries.davis_f(tally, region)
        found |= {"davis_f": f, "davis_jf": (j.item() + f) / 2}
    found = {name: value for name, value in found.items() if name in metrics}
    if per_object := [name for name in metrics if name in COUNTED and COUNTED[name].per_object]:
        found |= size_invariant.in_boxes(tally, region, per_object)
    return {name: np.asarray(value) for name, value in found.items()}
