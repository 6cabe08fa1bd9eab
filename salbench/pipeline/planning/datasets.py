"""Planning the data sets: their images, the given maps, and what is scored on each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from salbench.algorithms.catalogue import FLOOR
from salbench.cache.files import DigestCache, digest
from salbench.datasets.clips import sequence_of
from salbench.datasets.dataset import Dataset
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED
from salbench.evaluation.map_folders import (
    Selection,
    folder_for,
    maps_root,
    refuse_shared_maps,
    select_images,
)
from salbench.evaluation.request import (
    Request,
    make_request,
    protocols_for,
    refuse_unmet,
    refuse_without_baseline,
)
from salbench.metrics import PROTOCOLS, Protocol
from salbench.metrics.protocol_files import as_settings
from salbench.pipeline.config import Config
from salbench.pipeline.plan import PinnedFile, PlannedDataset, PlannedMethod
from salbench.pipeline.planning.choices import Chosen
from salbench.pipeline.planning.inputs import content_digest, open_input, options_of
from salbench.pipeline.planning.received import (
    Counterpart,
    find_counterparts,
    received_images,
    shared_images,
    with_received_metrics,
)

Methods = dict[str, PlannedMethod]  # by name


def plan_datasets(
    config: Config, chosen: Chosen, candidates: Mapping[str, Methods], digest_of: DigestCache
) -> tuple[dict[str, PlannedDataset], dict[str, Methods]]:
    """Return each data set's plan, and those of its candidate methods that can be scored on it."""
    datasets, folders, selections, methods, requests = {}, {}, {}, {}, {}
    for name in candidates:
        folders[name] = _folders_for(name, candidates[name], config.datasets)
        map_folders = list(folders[name].values())
        has_other_files = bool(chosen.results) or any(each.is_table for each in chosen.choices)
        datasets[name] = open_input(
            name,
            config,
            map_folders,
            has_other_files=has_other_files,
            known_names=received_images(name, chosen.results),
        )
        _check_paths(datasets[name], map_folders, config)
    received = find_counterparts(datasets, chosen.results)
    for name, dataset in datasets.items():
        selections[name] = select_images(
            dataset, folders[name], config, shared_images(received[name])
        )
        methods[name] = _possible(dataset, selections[name], candidates[name])
        requests[name] = _request(name, dataset, config, chosen, methods[name], received[name])
        if unknown := set(config.report.samples.get(name, [])) - set(dataset.names):
            raise InputError(f"report.samples names {min(unknown)!r}, which is not in {name}")

    refuse_unmet(config, chosen.references, datasets, requests)
    # A user who names a folder for each data set has said that it belongs there.
    with_one_folder = [
        choice.name
        for choice in chosen.choices
        if choice.definition and isinstance(choice.definition.maps, Path)
    ]
    refuse_shared_maps(datasets, selections, with_one_folder)
    has_work = any(
        methods[name] or requests[name].references or received[name] for name in datasets
    )
    if not has_work and not chosen.has_scanpaths:
        raise _nothing_to_score_error(candidates)

    planned = {}
    for name, dataset in datasets.items():
        is_sequential = any(method.is_sequential for method in methods[name].values())
        planned[name] = _pin(
            name, dataset, selections[name], requests[name], config, digest_of, is_sequential
        )
        their_names = {str(each.received.folder): each.name for each in received[name]}
        planned[name] = planned[name].model_copy(update={"received": their_names})
    return planned, methods


def _folders_for(dataset: str, methods: Methods, all_datasets: Collection[str]) -> dict[str, Path]:
    """Return the folder in which each method that is a folder may have maps for a data set."""
    folders = {}
    for name, method in methods.items():
        maps = method.choice.definition.maps if method.choice.definition else None
        if isinstance(maps, Path):
            folders[name] = folder_for(maps, dataset, all_datasets)
        elif maps and dataset in maps:
            folders[name] = maps_root(maps[dataset], dataset)
    return folders


def _possible(dataset: Dataset, selection: Selection, candidates: Methods) -> Methods:
    """Return the folders that have maps for a data set, and the other methods if it has photos."""
    return {
        method: planned
        for method, planned in candidates.items()
        if (method in selection.maps if planned.choice.is_folder else dataset.images)
    }


def _nothing_to_score_error(candidates: Mapping[str, Methods]) -> InputError:
    for name, methods in candidates.items():
        for method, planned in methods.items():
            if method != FLOOR and not planned.choice.is_folder:
                return InputError(
                    f"{method} needs photographs; give the data set {name} its `images`"
                )
    return InputError(f"no method has maps for {', '.join(candidates)}")


def _request(
    name: str,
    dataset: Dataset,
    config: Config,
    chosen: Chosen,
    methods: Methods,
    received: Sequence[Counterpart],
) -> Request:
    if not chosen.has_maps:
        return Request()
    # Fitted maps have a centre bias, so a run also shows what that gives by itself.
    references = [*chosen.references, CENTER_FITTED] if config.fit else chosen.references
    options = options_of(name, config)
    request = make_request(
        dataset,
        with_received_metrics(config, dataset, received),
        name=name,
        by_sequence=options.by_sequence,
        units=options.units,
        references=references,
        fittable=[method for method in methods if method in chosen.fittable],
        ig_baseline=chosen.ig_baseline,
    )
    received_methods = [method for each in received for method in each.methods]
    refuse_without_baseline(request, name, [*methods, *received_methods])
    return request


def _pin(
    name: str,
    dataset: Dataset,
    selection: Selection,
    request: Request,
    config: Config,
    digest_of: DigestCache,
    is_sequential: bool,
) -> PlannedDataset:
    """Take the digest of every file that the run reads, and cut the images into shards."""
    names = selection.names
    files = [*(dataset.truth_files[image] for image in names), *dataset.shared_files]
    if is_sequential:  # such a method also sees the frames that are not scored
        files += [*dataset.images.values(), *dataset.skipped_photos.values()]
    elif dataset.images:
        files += [dataset.images[image] for image in [*names, *config.report.samples.get(name, [])]]
    usual = getattr(config.protocols, dataset.kind)
    protocols = protocols_for(dataset.kind, config.protocol, usual)
    context = former_context = _context(dataset, dataset.sigma, protocols, digest_of)
    if dataset.former_sigma:
        former_context = _context(dataset, dataset.former_sigma, protocols, digest_of)
    if dataset.further_tables:
        context = digest(context, [digest_of(file) for file in dataset.further_tables])
    if corrected := dataset.corrected_files(names):
        context = digest(context, [digest_of(file) for file in corrected])
    return PlannedDataset(
        files=dataset,
        names=names,
        shard_starts=_shard_starts(names, config.shard_size, whole_sequences=is_sequential),
        digests={file: digest_of(file) for file in dict.fromkeys(files)},
        context=context,
        former_context=former_context,
        protocols=[each.name for each in protocols],
        protocol_files={p.name: as_settings(p) for p in protocols if p.name not in PROTOCOLS},
        request=request,
        given_maps={
            method: {image: PinnedFile(str(file), digest_of(file)) for image, file in maps.items()}
            for method, maps in selection.maps.items()
        },
        missing=selection.missing,
        spare_maps=selection.spare_maps,
    )


def _shard_starts(names: list[str], size: int, *, whole_sequences: bool) -> list[int]:
    """Return where each shard starts. A shard grows past `size` rather than cut a sequence."""
    starts = [0]
    for index in range(1, len(names)):
        starts_a_sequence = sequence_of(names[index]) != sequence_of(names[index - 1])
        if index - starts[-1] >= size and (starts_a_sequence or not whole_sequences):
            starts.append(index)
    return starts


def _context(
    dataset: Dataset, sigma: float | None, protocols: Collection[Protocol], digest_of: DigestCache
) -> str:
    """Return a digest of what makes the ground truth what it is, besides each image's own file.

    Stored baselines hold this digest, so it must stay the same for the same ground truth.
    """
    context = ""
    if dataset.kind == "fixations":
        context = digest(content_digest(dataset, digest_of), sigma)
        # A protocol's own blur gives way to the user's sigma, even the data set's usual one.
        conventions = [protocol.conventions for protocol in protocols]
        has_own_blur = any(each["sigma"] or each["density_cycles"] for each in conventions)
        if has_own_blur and dataset.options.sigma_pixels:
            context = digest(context, "a sigma of the user's")
    return digest(context, dataset.departures) if dataset.departures else context


def _check_paths(dataset: Dataset, map_folders: Iterable[Path], config: Config) -> None:
    """Refuse names that cannot be stored, and inputs in the folder that the run writes maps to."""
    files = [*dataset.images.values(), *dataset.truth_files.values()]
    for file in files:
        if not file.isascii() and file.encode(errors="replace").decode() != file:
            raise InputError(f"the name of {file!a} is not UTF-8; rename it")
    folders = {Path(folder) for folder in {file.rpartition("/")[0] for file in files}}
    if config.copy_maps:
        folders.update(map_folders)
    for folder in sorted(folders):
        if folder.resolve().is_relative_to((config.out / "maps").resolve()):
            raise InputError(f"{folder} is where this run writes its maps; choose another --out")
