"""Planning the folders of results that are given among a run's methods."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from salbench.cache.files import DigestCache
from salbench.cache.store import Store
from salbench.datasets.catalogue import standard_name
from salbench.datasets.dataset import Dataset
from salbench.errors import InputError
from salbench.evaluation.decoded import UNKNOWN, digest_of_truth
from salbench.evaluation.densities.names import HUMAN
from salbench.evaluation.layout import same_name
from salbench.evaluation.request import EXPLAINED, LIKELIHOOD, protocols_for
from salbench.evaluation.scanpaths.names import DATASET_SUFFIX
from salbench.evaluation.truth import open_truth
from salbench.metrics import METRICS
from salbench.pipeline.config import Config
from salbench.pipeline.joinings import joining_of
from salbench.pipeline.plan import PinnedFile, PinnedResults, Plan, PlannedDataset
from salbench.prediction.choice import Kind, check_name
from salbench.runs import stored_pictures
from salbench.runs.combining import refuse_other_terms
from salbench.runs.received import FILES, Received
from salbench.runs.record import FORMAT_VERSION, DatasetRecord
from salbench.runs.terms import Terms, have_same_files, terms_of
from salbench.runs.unfinished import is_marked

_IMAGES_TO_TRY = 16  # before any work is done. The others are checked once they are decoded anyway.


class GivenResults(NamedTuple):
    """A folder of results, as the config lists it."""

    received: Received
    kinds: list[Kind]
    place: int  # the number of other methods that are listed before it


class Counterpart(NamedTuple):
    """A received data set that stands for one of the run's."""

    received: Received
    name: str

    @property
    def methods(self) -> list[str]:
        return self.received.methods(self.name)


def open_results(folder: Path, config: Config) -> Received:
    """Read a folder of results, or raise InputError if it cannot join this run."""
    received = Received.open(folder)
    for name in received.record.methods:  # they become the names of files here
        check_name(name)
    # This run has marked its own folder.
    if is_marked(folder) and not Store(config.out).is_own_results(folder):
        raise InputError(
            f"the latest run in {received.out} has not finished, so its scores are those of an "
            "earlier one; run it again, or remove its unfinished.txt to take them as they are"
        )
    return received


def received_images(name: str, given: Sequence[GivenResults]) -> list[str]:
    """Return the images of the received data sets of this name, or else of all of them."""
    datasets = [pair for each in given for pair in each.received.record.uncorrupted.items()]
    alike = [pair for pair in datasets if same_name(pair[0], name)] or datasets
    return [image for _, dataset in alike for image in dataset.images]


def find_counterparts(
    datasets: Mapping[str, Dataset], given: Sequence[GivenResults], *, of_scanpaths: bool = False
) -> dict[str, list[Counterpart]]:
    """Return the received data sets that stand for each of the run's, or for its scanpaths."""
    counterparts: dict[str, list[Counterpart]] = {name: [] for name in datasets}
    for received, kinds, _ in given:
        suited = {name: each for name, each in datasets.items() if each.kind in kinds}
        pairs = _pair_names(suited, received)
        if suited and not pairs:
            raise InputError(
                f"{received.out} has scores on {', '.join(received.record.uncorrupted)}, and none "
                f"on {', '.join(suited)}; if one is the same data set, name yours as NAME=DIR"
            )
        for name, their_name in pairs.items():
            wanted = their_name + DATASET_SUFFIX if of_scanpaths else their_name
            theirs = received.record.datasets.get(wanted)
            if theirs and (theirs.kind == "scanpaths") == of_scanpaths:
                counterparts[name].append(Counterpart(received, wanted))
    return counterparts


def _pair_names(datasets: Mapping[str, Dataset], received: Received) -> dict[str, str]:
    """Pair data sets by their names, or else by their images' names.

    A received data set and that of its scanpaths count as one, under the plain name.
    """
    unpaired: dict[str, DatasetRecord] = {}
    for name, theirs in received.record.uncorrupted.items():
        unpaired.setdefault(theirs.plain_name(name), theirs)
    is_one_each, pairs = len(datasets) == len(unpaired) == 1, {}
    for name in datasets:
        named = [name] if name in unpaired else [n for n in unpaired if same_name(n, name)]
        if named:
            pairs[name] = named[0]
    for their_name in pairs.values():
        unpaired.pop(their_name, None)
    for name in (each for each in datasets if each not in pairs):
        alike = [
            their_name
            for their_name, theirs in unpaired.items()
            if is_one_each or set(theirs.images) == set(datasets[name].names)
            if not (standard_name(name) and standard_name(their_name))
        ]
        if len(alike) == 1:
            pairs[name] = alike[0]
    return pairs


def shared_images(counterparts: Sequence[Counterpart]) -> set[str] | None:
    """Return the images that all of them have scores on, or None if there are no counterparts."""
    images = [set(each.received.record.datasets[each.name].images) for each in counterparts]
    return set.intersection(*images) if images else None


def with_received_metrics(
    config: Config, dataset: Dataset, counterparts: Sequence[Counterpart]
) -> Config:
    """Return a config that also scores the received metrics, unless it names its own."""
    wanted = []
    usual = getattr(config.protocols, dataset.kind)
    for protocol in protocols_for(dataset.kind, config.protocol, usual):
        for each in counterparts:
            stored = [] if config.metrics else each.received.metrics(each.name, protocol.name)
            wanted += [metric for metric in stored if metric not in protocol.metrics]
            # The share of the explainable information follows from three methods' likelihoods.
            wanted += [LIKELIHOOD] if HUMAN in each.methods else []
    possible = [
        metric
        for metric in wanted
        if metric in METRICS and metric != EXPLAINED
        if dataset.images or not METRICS[metric].needs_photo
    ]
    extra = list(dict.fromkeys([*config.extra_metrics, *possible]))
    return config.model_copy(update={"extra_metrics": extra})


def pin_results(given: Sequence[GivenResults], digest_of: DigestCache) -> list[PinnedResults]:
    def pin(file: Path) -> PinnedFile:
        return PinnedFile(str(file), digest_of(file))

    return [
        PinnedResults(
            folder=received.folder,
            place=place,
            files=[pin(received.folder / name) for name in FILES],
            pictures=pin(received.folder / stored_pictures.FILE),
        )
        for received, _, place in given
    ]


def check_terms(plan: Plan, given: Sequence[GivenResults]) -> None:
    """Raise InputError now if a folder was scored otherwise, as far as a few images can tell."""
    for each in given:
        joining = joining_of(plan, each.received)
        for name, their_name in joining.datasets.items():
            dataset = plan.datasets[name]
            if not dataset.corruption:  # whose identity is known only when it has been run
                ours = _terms_so_far(dataset, each.received.terms(their_name))
                units = dataset.request.units
                refuse_other_terms(name, ours, dataset.facts.corrections, units, joining)


def _terms_so_far(dataset: PlannedDataset, theirs: Terms) -> Terms:
    """Return a data set's terms, with the digests of a few images if other files were read."""
    if dataset.scanpaths:
        return terms_of(dataset.describe(dataset.decoded_scanpaths()), FORMAT_VERSION)
    digests = [UNKNOWN] * len(dataset.names)
    terms = terms_of(dataset.describe(dataset.decoded(digests, UNKNOWN)), FORMAT_VERSION)
    if have_same_files(terms, theirs) or not theirs.decoded:
        return terms
    truth_of = open_truth(dataset.files)
    for place in np.unique(np.linspace(0, len(digests) - 1, _IMAGES_TO_TRY).astype(int)):
        name = dataset.names[place]
        digests[place] = digest_of_truth(dataset.files, name, truth_of(name))
    return terms.model_copy(update={"decoded": dataset.decoded(digests, UNKNOWN)})
