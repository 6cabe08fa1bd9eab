"""The scores of one set of maps, and the remarks that belong beside them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from salbench.datasets.pairing import some
from salbench.errors import public_call
from salbench.evaluation.observers.comparison import GroupComparison
from salbench.evaluation.scanpaths.names import blunt_remarks
from salbench.metrics import Scores

if TYPE_CHECKING:
    import pandas as pd

SPARE_MAPS = "maps without ground truth"
FLIPPED = "maps that fit better with y flipped"
_DENSITIES = "maps scored as densities"
_OPEN_FIELDS = "open fields that would change a printed score"
_NO_MAP = "images without a map"
# What is counted of one method's maps. The other counts are the same for every method.
_OF_THE_MAPS = ("constant maps", SPARE_MAPS, _DENSITIES, FLIPPED, _OPEN_FIELDS)


@dataclass(frozen=True)
class Count:
    """How often something unusual occurred. As text it reads "empty masks: 2 (002, 017)"."""

    what: str
    number: int
    examples: str = ""

    def __str__(self) -> str:
        text = f"{self.what}: {self.number}"
        return f"{text} ({self.examples})" if self.examples else text


def counts_as_dict(counts: Iterable[Count]) -> dict[str, int]:
    """Return counts as `--json` prints them, under keys such as `empty_masks`."""
    # The images without a map are listed under a key of their own.
    return {each.what.replace(" ", "_"): each.number for each in counts if each.what != _NO_MAP}


@dataclass(frozen=True)
class Evaluation:
    """The scores of one set of maps. `evaluation["mae"]` gives one of them."""

    protocol: str
    scores: dict[str, float]
    names: list[str] = field(repr=False)  # of the images, in the order of `per_image`
    details: Scores = field(repr=False, compare=False)
    available: int = field(default=0, repr=False)  # images with ground truth, scored or not
    missing: list[str] = field(default_factory=list, repr=False)  # images without a map
    ignored: dict[str, int] = field(default_factory=dict, repr=False)  # what was left out, counted
    densities: int = field(default=0, repr=False)  # how many of the user's maps were densities
    flipped: Count | None = field(default=None, repr=False)  # if y seems to run the wrong way
    open_changes: list[str] = field(default_factory=list, repr=False)  # see `open_fields.py`
    notes: list[str] = field(default_factory=list, repr=False)  # sentences on the data set
    ig_baseline: str = field(default="", repr=False)  # what `ig` is measured from
    corrections: list[str] = field(default_factory=list, repr=False)  # see `corrections.py`
    fitted: "Evaluation | None" = field(default=None, repr=False)  # with `fit=True`
    learned: dict[str, Any] = field(default_factory=dict, repr=False)  # from these fixations
    caveat: str = field(default="", repr=False)  # how it was learned
    # With `published=`: each of its scores in the paper, with the measured one and the verdict.
    published: list[dict[str, Any]] = field(default_factory=list, repr=False)
    observer_groups: GroupComparison | None = field(default=None, repr=False)  # if any were named
    # These three are for scanpaths: what is unusual in the method's own, the metrics that do not
    # tell people from chance, and the rows `human`, `human-other-image` and `center-stare`.
    own_counts: list[Count] = field(default_factory=list, repr=False)
    blunt_metrics: list[str] = field(default_factory=list, repr=False)
    references: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)

    def __getitem__(self, metric: str) -> float:
        return self.scores[metric]

    @property
    def images(self) -> int:
        return len(self.names)

    @property
    def remarks(self) -> list[str]:
        """All that a reader of these scores should know, as `Results.remarks` gives it."""
        counts = [*self.data_counts(), *self.map_counts()]
        return [*self.notes, *blunt_remarks(self.blunt_metrics), *map(str, counts)]

    def data_counts(self) -> list[Count]:
        """Count what is unusual in the data, such as empty masks."""
        return [count for count in self._counts() if count.what not in _OF_THE_MAPS]

    def map_counts(self) -> list[Count]:
        """Count what is unusual in this method's maps, such as constant ones."""
        counts = [count for count in self._counts() if count.what in _OF_THE_MAPS]
        return counts + self.own_counts

    def per_image(self) -> dict[str, np.ndarray]:
        """Return what the intervals resample: one value per image, whose mean is the score."""
        return self.details.per_image()

    @public_call
    def to_frame(self) -> "pd.DataFrame":
        """Return each image's own scores: the column `image`, and one per metric."""
        import pandas as pd

        return pd.DataFrame({"image": self.names} | self.details.own())

    def curves(self) -> dict[str, np.ndarray]:
        """Return the mean curves, by name."""
        return self.details.curves()

    def special_cases(self) -> dict[str, list[str]]:
        """Return the names of the images with an empty mask, a constant map and the like."""
        cases = self.details.special_cases()
        return {case: [self.names[i] for i in indices] for case, indices in cases.items()}

    def as_dict(self) -> dict[str, Any]:
        """Return what `salbench evaluate --json` prints."""
        result = {"protocol": self.protocol, "images": self.images, "scores": self.scores}
        extras = {"ig_baseline": self.ig_baseline, "caveat": self.caveat, "learned": self.learned}
        result |= {key: value for key, value in extras.items() if value}
        if self.published:
            result["published"] = self.published
        if self.observer_groups:
            result["observer_groups"] = self.observer_groups.model_dump()
        if self.fitted:
            result["fitted"] = self.fitted.as_dict()
        if self.blunt_metrics:
            result["blunt_metrics"] = self.blunt_metrics
        if self.references:
            result["references"] = {row: each.scores for row, each in self.references.items()}
        if self.images < self.available:
            result |= {"subset": True, "missing": self.missing}
        if counts := counts_as_dict([*self.data_counts(), *self.map_counts()]):
            result["counts"] = counts
        return result

    def _counts(self) -> list[Count]:
        named = {_NO_MAP: self.missing} | self.special_cases()
        counts = [Count(what, len(names), some(names, limit=3)) for what, names in named.items()]
        counts += [Count(what, number) for what, number in self.ignored.items()]
        counts.append(Count(_DENSITIES, self.densities))
        counts.append(Count(_OPEN_FIELDS, len(self.open_changes), "; ".join(self.open_changes)))
        if self.flipped:
            counts.append(self.flipped)
        return [count for count in counts if count.number]
