"""The conventions on which the programs for scanpaths differ, and two programs' choices."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from salbench.metrics.definitions import Kind, Metric, Protocol, limited
from salbench.metrics.scanpaths.catalogue import SCANPATH_METRICS

_Count = Annotated[int, Field(ge=1, le=10_000)]
Grid = tuple[_Count, _Count]  # across and down


@dataclass(frozen=True, kw_only=True)
class ScanpathProtocol(Protocol):
    kind: ClassVar[Kind] = "scanpaths"
    known_metrics: ClassVar[dict[str, Metric]] = SCANPATH_METRICS
    common_fields: ClassVar[tuple[str, ...]] = ()
    # A sample is compared with every observer, or under each metric with the closest one.
    pairing: Literal["all", "best"] = "all"
    # Under three fixations, MultiMatch skips a scanpath. Or else it is filled up with fixations of
    # 1 ms at (1, 1) in `frame`, also for ScanMatch and the sequence score.
    short_scanpaths: Literal["skipped", "padded"] = "skipped"
    frame: Grid | None = None  # the pixels in which to pad and to cluster; None for the image's
    scanmatch_grid: Grid = (16, 12)
    scanmatch_threshold: float = limited(3.5, gt=0, le=10_000)  # cells apart that earn nothing
    scanmatch_milliseconds: float = limited(50, ge=1, le=10_000)  # for each repeat of a cell
    edit_grid: Grid = (5, 5)
    longest_sequence: int | None = limited(None, ge=1)  # the sequence score cuts off the rest
    # These are for next-fixation models.
    samples: int = limited(10, ge=1, le=1000)  # scanpaths to draw on each image
    score_first_fixations: bool = False  # otherwise they are only history
    weigh_by_fixations: bool = False  # otherwise every image weighs the same

    def measuring_fields(self, metric: str) -> set[str]:
        return self.fields_of(metric) - {"weigh_by_fixations"}


SCANPATH_PROTOCOLS = (
    ScanpathProtocol(
        name="chen2021",
        description="Chen et al. 2021: every sample against every observer, averaged by image",
        metrics=tuple(SCANPATH_METRICS),
    ),
    ScanpathProtocol(
        name="scandiff",
        description="ScanDiff, 2025: short scanpaths padded, and edit distance on 10×10 cells",
        metrics=tuple(SCANPATH_METRICS),
        short_scanpaths="padded",
        frame=(512, 384),
        edit_grid=(10, 10),
        longest_sequence=16,
    ),
)
