"""The terms under which a data set was scored. Scores go together only if theirs agree."""

from typing import Any

from pydantic import Field

from salbench.cache.files import digest
from salbench.datasets.pairing import some
from salbench.evaluation.decoded import UNKNOWN, DecodedTruth
from salbench.frozen import Frozen
from salbench.metrics.definitions import Kind
from salbench.runs.record import DatasetRecord

NO_PHOTOS = digest([])


class Terms(Frozen):
    kind: Kind
    scored_in_format: int = 2  # or earlier; it tells which corrections the scores can have
    images: list[str] = Field(min_length=1)
    images_digest: str  # of the photos' files
    truth_digest: str  # of the ground truth's files, and of the options that they were read with
    former_truth_digest: str = ""  # that 0.2.0 gave the same files and options, if it differs
    decoded: DecodedTruth | None = None  # formats 1 and 2 do not have it
    protocols: list[str]
    conventions: dict[str, dict[str, Any]] = {}  # of the protocols that came from files
    revisions: dict[str, int] = {}  # of the protocols, where not 1
    by_sequence: bool = False
    ig_baseline: str = ""
    corruption: str = ""  # its `identity`, if this is a corrupted copy


def terms_of(dataset: DatasetRecord, format_version: int) -> Terms:
    return Terms(
        kind=dataset.kind,
        scored_in_format=max(format_version, 2),
        images=dataset.images,
        images_digest=dataset.images_digest,
        truth_digest=dataset.truth_digest,
        former_truth_digest=dataset.former_truth_digest,
        decoded=dataset.decoded,
        protocols=dataset.protocols,
        conventions={name: dataset.protocol(name).conventions for name in dataset.protocol_files},
        revisions=dataset.revisions,
        by_sequence=dataset.by_sequence,
        ig_baseline=dataset.ig_baseline,
        corruption=dataset.corruption.identity if dataset.corruption else "",
    )


def what_differs(one: Terms, other: Terms, *, with_ig: bool) -> str:
    """Return words that follow "the runs have", or "" if their scores go together.

    `other` must have all the protocols of `one`, and may have more. The baselines of information
    gain count only `with_ig`. The order of the images may differ.
    """
    return (
        _other_images(one, other)
        or _other_protocols(one, other)
        or _other_truth(one, other)
        or _other_order(one, other)
        or _other_means(one, other, with_ig=with_ig)
    )


def _other_images(one: Terms, other: Terms) -> str:
    if one.kind != other.kind:
        return f"other ground truth ({one.kind} and {other.kind})"
    if unshared := sorted(set(one.images) ^ set(other.images)):
        counts = f"{len(one.images)} and {len(other.images)}"
        return f"other images ({counts}); only one of them has {some(unshared)}"
    photos = {one.images_digest, other.images_digest}
    if NO_PHOTOS not in photos and len(photos) > 1:
        if not (one.decoded and other.decoded):
            return "other images under the same names"
        if changed := _differing(one, one.decoded.photos, other, other.decoded.photos):
            return f"other images under the same names: {some(changed)}"
    if one.corruption != other.corruption:
        return "two corruptions of that name, which make other photographs"
    return ""


def _other_protocols(one: Terms, other: Terms) -> str:
    if not set(one.protocols) <= set(other.protocols):
        return f"other protocols ({', '.join(one.protocols)} and {', '.join(other.protocols)})"
    edited = [
        f"{field} in {protocol}"
        for protocol, conventions in one.conventions.items()
        for field, value in conventions.items()
        if other.conventions.get(protocol, {}).get(field) != value
    ]
    if edited:
        return f"other values of {', '.join(edited)}"
    for protocol in one.protocols:
        first, second = (each.revisions.get(protocol, 1) for each in (one, other))
        if first != second:
            return (
                f"revisions {first} and {second} of the protocol {protocol}, whose numbers "
                "differ; run the older one again with this release"
            )
    return ""


def have_same_files(one: Terms, other: Terms) -> bool:
    """Return whether the ground truth was read from the same files, with the same options."""
    older, newer = sorted((one, other), key=lambda run: run.scored_in_format)
    digests = [newer.truth_digest]
    # If only a correction has changed the digest, the caller can say which one.
    if older.scored_in_format < newer.scored_in_format:
        digests.append(newer.former_truth_digest)
    return one.images == other.images and older.truth_digest in digests


def _other_truth(one: Terms, other: Terms) -> str:
    if have_same_files(one, other) and not (one.decoded and other.decoded):
        return ""
    advice = ""
    if one.kind == "fixations":
        advice = "; to compare groups of observers, give one run --observer-groups"
    if not (one.decoded and other.decoded):
        return f"other ground truth, or another copy of it, which 0.2.0 could not tell{advice}"
    for protocol in one.protocols:
        sigmas = [each.sigmas.get(protocol) for each in (one.decoded, other.decoded)]
        if sigmas[0] != sigmas[1]:
            first, second = (f"{sigma:g} px" if sigma else "the default" for sigma in sigmas)
            return f"other ground truth: its blur has other sigmas ({first} and {second})"
    # The same bytes can give other fixations: `accept` may keep lost gaze, and a table's name may
    # be its observer.
    has_same_fixations = one.decoded.all_fixations in (other.decoded.all_fixations, UNKNOWN)
    if have_same_files(one, other) and has_same_fixations:
        return ""
    if changed := _differing(one, one.decoded.images, other, other.decoded.images):
        return f"other ground truth for {some(changed)}{advice}"
    if not has_same_fixations:
        return (
            "other ground truth: the fixations differ on images that are not scored, or by "
            "fractions of a pixel, and shuffled AUC depends on both"
        )
    return ""


def _other_order(one: Terms, other: Terms) -> str:
    orders = {each.decoded.order for each in (one, other) if each.decoded and each.decoded.order}
    if len(orders) > 1:
        return (
            "the same fixations in another order, on which --fit, center-fitted and human depend "
            "when there are so many; read them from the same files"
        )
    return ""


def _other_means(one: Terms, other: Terms, *, with_ig: bool) -> str:
    if with_ig and one.ig_baseline != other.ig_baseline:
        first, second = (each.ig_baseline or "the protocol's" for each in (one, other))
        return f"other baselines of information gain ({first} and {second})"
    if one.by_sequence != other.by_sequence:
        return "means over images and over sequences"
    return ""


def _differing(one: Terms, ones: str, other: Terms, others: str) -> list[str]:
    """Return the images whose digests differ, given each side's digests as text."""
    of_other = dict(zip(other.images, others.split(), strict=True))
    of_one = zip(one.images, ones.split(), strict=True)
    return [image for image, each in of_one if each not in (of_other[image], UNKNOWN)]
