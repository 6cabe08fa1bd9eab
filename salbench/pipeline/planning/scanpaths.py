"""Planning the scanpaths: a data set that has any gets a second one, to score them on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from salbench.cache.files import DigestCache
from salbench.datasets.predicted import ScanpathFile
from salbench.errors import InputError
from salbench.evaluation.request import protocols_for
from salbench.evaluation.scanpaths.request import (
    ScanpathMethods,
    name_beside,
    plan_scanpaths,
    refuse_several_datasets,
    refuse_unscored,
    suitable_datasets,
    why_unsuitable,
    with_maps,
)
from salbench.metrics import PROTOCOLS
from salbench.metrics.protocol_files import as_settings
from salbench.pipeline.config import Config
from salbench.pipeline.plan import PinnedFile, PlannedDataset
from salbench.pipeline.planning.choices import Chosen
from salbench.pipeline.planning.datasets import Methods
from salbench.pipeline.planning.inputs import options_of
from salbench.pipeline.planning.received import Counterpart, find_counterparts, shared_images


def with_scanpaths(
    config: Config,
    chosen: Chosen,
    datasets: Mapping[str, PlannedDataset],
    of_maps: Mapping[str, Methods],
    of_scanpaths: Methods,
    digest_of: DigestCache,
) -> tuple[dict[str, PlannedDataset], dict[str, Methods]]:
    """Return the data sets and their methods, with those of the scanpaths added."""
    all_datasets, methods = dict(datasets), dict(of_maps)
    if not chosen.has_scanpaths:
        return all_datasets, methods
    files = {name: dataset.files for name, dataset in datasets.items()}
    received = find_counterparts(files, chosen.results, of_scanpaths=True)
    suitable = []
    if chosen.of_scanpaths:
        first = chosen.of_scanpaths[0]
        if config.corruptions:
            raise InputError(f"corruptions go with maps, and {first} predicts scanpaths")
        suitable = suitable_datasets(files, first, has_maps=chosen.has_maps)
    for name, dataset in datasets.items():
        found = ScanpathMethods()
        if name in suitable:
            found = _methods_on(
                name, dataset, config, chosen, of_maps[name], of_scanpaths, suitable
            )
        methods[name] = _without_idle_lenders(of_maps[name], chosen, found)
        all_datasets[name] = dataset.model_copy(update={"is_scored": chosen.has_maps})
        if found.names or received[name]:
            beside = name_beside(name, datasets)
            all_datasets[beside] = _plan(name, dataset, found, received[name], config, digest_of)
            methods[beside] = {m: of_scanpaths[m] for m in found.names if m in of_scanpaths}
    requests = [each.scanpaths for each in all_datasets.values() if each.scanpaths]
    refuse_unscored(chosen.of_scanpaths, requests)
    return all_datasets, methods


def _methods_on(
    name: str,
    dataset: PlannedDataset,
    config: Config,
    chosen: Chosen,
    of_maps: Methods,
    of_scanpaths: Methods,
    suitable: list[str],
) -> ScanpathMethods:
    """Return the methods that have a file for a data set, or can be run on it."""
    tables, functions = {}, []
    for method, planned in of_scanpaths.items():
        assert planned.choice.definition
        given = planned.choice.definition
        if given.scanpaths is None:
            functions += [method] if dataset.files.images else []
            continue
        if planned.choice.settings:
            raise InputError(f"{planned.choice.base} is a file of scanpaths, and has no parameters")
        if isinstance(given.scanpaths, Path):
            refuse_several_datasets(method, suitable)
        place = given.scanpaths if isinstance(given.scanpaths, Path) else given.scanpaths.get(name)
        if place:
            size = given.scanpath_size or config.scanpath_size
            columns = given.scanpath_columns or config.scanpath_columns
            tables[method] = ScanpathFile(str(place), size, columns)
    saccades = with_maps(chosen.saccades, of_maps)
    returned = [of_scanpaths[method].declarations.returns for method in functions]
    has_next_fixations = bool(saccades) or "next-fixation" in returned
    return ScanpathMethods(tables, saccades, tuple(functions), has_next_fixations)


def _without_idle_lenders(methods: Methods, chosen: Chosen, found: ScanpathMethods) -> Methods:
    """Leave out the methods that only lend their maps, where nothing borrows them."""
    needed = {*found.saccades.values(), *(method.derived_from for method in methods.values())}
    return {name: each for name, each in methods.items() if name not in chosen.lenders - needed}


def _plan(
    name: str,
    of_maps: PlannedDataset,
    methods: ScanpathMethods,
    received: Sequence[Counterpart],
    config: Config,
    digest_of: DigestCache,
) -> PlannedDataset:
    if received and (problem := why_unsuitable(of_maps.files)):
        raise InputError(f"{received[0].received.out} has scores of scanpaths, and {problem}")
    options = options_of(name, config)
    planned = plan_scanpaths(
        name,
        of_maps.files,
        methods,
        config,
        images=of_maps.names,
        missing=of_maps.missing,
        by_sequence=options.by_sequence,
        units=options.units,
        received=shared_images(received),
    )
    protocols = protocols_for("scanpaths", config.protocol, config.protocols.scanpaths)
    return PlannedDataset(
        files=planned.dataset,
        names=planned.names,
        shard_starts=[0],
        digests=of_maps.digests,
        context=of_maps.context,
        former_context=of_maps.context,
        protocols=[each.name for each in protocols],
        protocol_files={p.name: as_settings(p) for p in protocols if p.name not in PROTOCOLS},
        request=planned.request,
        given_maps={},
        missing=planned.missing,
        spare_maps={},
        received={str(each.received.folder): each.name for each in received},
        scanpaths=planned.scanpaths,
        scanpath_files={
            method: [PinnedFile(str(file), digest_of(file)) for file in table.files]
            for method, table in methods.tables.items()
        },
        maps_from=name,
    )
