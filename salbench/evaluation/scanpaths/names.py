"""The names that scanpaths add: of their data sets, their reference rows and their models."""

from collections.abc import Sequence

from salbench.evaluation.densities.names import HUMAN, OTHER_IMAGE, STARE
from salbench.metrics import Protocol
from salbench.metrics.scanpaths.protocols import ScanpathProtocol

SACCADES = "+saccades"  # follows a method's name
BLUNT = "§"  # marks a measure that does not tell people from chance
DATASET_SUFFIX = "-scanpaths"
CHANCE = (OTHER_IMAGE, STARE)
# The rows that every table of scanpaths has, with their labels.
ROWS = {OTHER_IMAGE: "Human (other image)", STARE: "Center (staring)", HUMAN: "Human"}

_CAVEATS = {
    HUMAN: "each observer set against the others, whose density ignores the history",
    OTHER_IMAGE: "the observers of another image, as a measure of chance",
    STARE: "fixations that never leave the centre, as a measure of chance",
}


def caveat_of(method: str) -> str:
    """Return what must be said beside the scores of a reference row or of `NAME+saccades`."""
    return _CAVEATS.get(method, "density and kernel of saccades cross-validated on these images")


def caveat_of_samples(protocol: Protocol) -> str:
    """Return what must be said beside the scores of a next-fixation model's samples, or ""."""
    assert isinstance(protocol, ScanpathProtocol)
    if protocol.score_first_fixations:
        return ""
    return "each sample's first fixation is the image's centre"


def blunt_remarks(metrics: Sequence[str]) -> list[str]:
    """Return a sentence on the measures that do not tell people from chance, if there are any."""
    if not metrics:
        return []
    return [f"Observers do not clearly beat both rows of chance on {', '.join(metrics)}."]
