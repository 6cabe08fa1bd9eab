"""One map against one mask: the statistics from which every object metric follows."""

from collections.abc import Collection

import numpy as np

from salbench.errors import InputError
from salbench.metrics.objects.catalogue import FROM_COUNTS, OBJECT_METRICS
from salbench.metrics.objects.mask import Mask
from salbench.metrics.objects.protocols import ObjectProtocol
from salbench.metrics.objects.structure import s_measure
from salbench.metrics.objects.tally import adaptive_threshold, tally
from salbench.metrics.objects.weighted_errors import weighted_f

_USUAL = FROM_COUNTS | {"mae", "s_measure", "weighted_f", "auc"}


def measure_objects(
    saliency: np.ndarray, mask: Mask, protocol: ObjectProtocol, metrics: Collection[str]
) -> dict[str, np.ndarray]:
    """Return one image's statistics. Each count is a pair: of background and object pixels."""
    unable = [name for name in metrics if not OBJECT_METRICS[name].skips_void]
    if unable and mask.void is not None:
        raise InputError(f"{', '.join(unable)} cannot leave out void pixels; ask for other metrics")
    region = mask.region(protocol)
    counted = tally(saliency, region, protocol)
    on_background, on_object = (counted.moments.count * counted.moments.mean).sum(axis=0)
    if protocol.grey_mask_mae:
        errors = np.abs(counted.values - mask.grey / mask.white_under(protocol))
        mae = (errors if mask.void is None else errors[~mask.void]).mean()
    else:
        mae = (on_background + max(region.area - on_object, 0)) / region.size
    mean = (on_background + on_object) / region.size
    adaptive = adaptive_threshold(mean, capped=protocol.cap_adaptive)
    statistics = {
        "histograms": counted.histograms().astype(np.uint32),
        "adaptive_counts": counted.at_least(adaptive).astype(np.uint32),
        "adaptive_above_1": np.array(adaptive_threshold(mean, capped=False) > 1),
        "half_counts": counted.at_least(counted.half).astype(np.uint32),
        "empty_mask": np.array(mask.brightest <= protocol.foreground_above),
        "constant_map": np.array(counted.constant),
        "objects": np.array(region.objects, np.uint32),
        "void": np.array(mask.void is not None),
        "mae": np.array(mae),
    }
    if "s_measure" in metrics:
        statistics["s_measure"] = np.array(s_measure(counted, region))
    if "weighted_f" in metrics:
        statistics["weighted_f"] = np.array(weighted_f(counted, region))
    if "auc" in metrics:
        statistics["auc"] = np.array(counted.auc() if 0 < region.area < region.size else 0.5)
    if not _USUAL.issuperset(metrics):
        from salbench.metrics.objects.on_request.measuring import measure_on_request

        statistics |= measure_on_request(counted, region, metrics, adaptive)
    return statistics
