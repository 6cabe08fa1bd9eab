"""Every metric by its name."""

from salbench.metrics.definitions import Metric
from salbench.metrics.fixations.catalogue import FIXATION_METRICS
from salbench.metrics.objects.catalogue import OBJECT_METRICS
from salbench.metrics.scanpaths.catalogue import SCANPATH_METRICS

METRICS: dict[str, Metric] = OBJECT_METRICS | FIXATION_METRICS | SCANPATH_METRICS
