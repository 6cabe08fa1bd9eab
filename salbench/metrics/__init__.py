"""Arrays in, numbers out: metrics, protocols and statistics."""

from salbench.metrics import functions
from salbench.metrics.catalogue import METRICS
from salbench.metrics.definitions import Metric, Protocol
from salbench.metrics.fixations.model_density import ModelDensity
from salbench.metrics.fixations.truth import Density, FixationPool, Fixations
from salbench.metrics.functions import *  # noqa: F403
from salbench.metrics.objects.mask import Mask
from salbench.metrics.protocols import DEFAULT_PROTOCOLS, PROTOCOLS, find_protocol
from salbench.metrics.scores import Scores, measure, stack
from salbench.metrics.sequences import per_sequence
from salbench.metrics.statistics import bootstrap_means, interval

__all__ = [
    "DEFAULT_PROTOCOLS",
    "METRICS",
    "PROTOCOLS",
    "Density",
    "FixationPool",
    "Fixations",
    "Mask",
    "Metric",
    "ModelDensity",
    "Protocol",
    "Scores",
    "bootstrap_means",
    "find_protocol",
    "interval",
    "measure",
    "per_sequence",
    "stack",
]
__all__ += functions.__all__
