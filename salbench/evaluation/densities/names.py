"""The names of the methods that are learned from a data set's own fixations."""

from pathlib import Path

from salbench.datasets.pairing import IMAGE_SUFFIXES, listing
from salbench.errors import InputError

CENTER_FITTED = "center-fitted"
HUMAN = "human"
# The two reference methods, with their labels. A useful method lies between them.
REFERENCES = {CENTER_FITTED: "Center (fitted)", HUMAN: "Human"}
FIT = "+fit"  # follows a method's name
# With `human`, these two are in every table of scanpaths. They show what chance scores.
OTHER_IMAGE = "human-other-image"
STARE = "center-stare"
RESERVED = (*REFERENCES, OTHER_IMAGE, STARE)

_CAVEATS = {
    CENTER_FITTED: "made of the other images' fixations",
    HUMAN: "each observer scored on the others, with CC, SIM and KL split-half",
}


def caveat_of(fitted_method: str) -> str:
    """Return what must be said beside the scores of a reference method or of `NAME+fit`."""
    of_a_fit = "blur, curve and centre bias cross-validated on these images"
    return _CAVEATS.get(fitted_method, of_a_fit)


def is_reference(method: str | Path) -> bool:
    """Return whether a user means `center-fitted` or `human`. A Path is always a folder."""
    if not isinstance(method, str) or method not in REFERENCES:
        return False
    if Path(method).is_dir() and listing(method, IMAGE_SUFFIXES):
        raise InputError(
            f"{method} is both a method and a folder here; write ./{method} for the folder's "
            "maps, or rename the folder to get the method"
        )
    return True


def free_of_references(name: str) -> str:
    """Return a name for a user's method that no table can take for a reference method."""
    return f"own-{name}" if name in RESERVED else name
