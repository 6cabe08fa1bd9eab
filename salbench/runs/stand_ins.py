"""Deciding whether another file of a map may be shown in place of the one that was scored."""

from collections.abc import Mapping

from salbench.errors import InputError
from salbench.evaluation.scoring import MapFiles
from salbench.metrics import measure
from salbench.metrics.catalogue import METRICS
from salbench.runs.scored_pictures import ScoredMap, ScoredTruth

# Scores that one image decides alone, and that change with a map's values and not only with their
# order. The first that the run has is used.
_CHECKED_METRICS = ("mae", "s_measure", "weighted_f", "nss", "cc")


def stand_in(
    maps: MapFiles, image: str, truth: ScoredTruth, stored_scores: Mapping[str, float]
) -> ScoredMap | None:
    """Return the map in `maps` if it gets the image's stored score again, and otherwise None.

    An 8-bit copy is usually as good as the scored values. But it may have been stretched, or have
    lost a faint map's detail, and then it would show errors that the method did not make.
    """
    metric = next((name for name in _CHECKED_METRICS if name in stored_scores), None)
    if metric is None:
        return None
    try:
        saliency = maps.read(image, truth.truth)
        score = measure(saliency, truth.truth, truth.protocol, [metric])[metric]
    except InputError:  # an older release may have accepted a file that this one refuses
        return None
    agrees = abs(score - stored_scores[metric]) <= METRICS[metric].tolerance
    return ScoredMap(saliency, truth) if agrees else None
