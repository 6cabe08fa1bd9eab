"""The data sets that a config needs: where they are, and how to open them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from salbench.cache.files import DigestCache, digest, digest_bytes
from salbench.datasets.catalogue import find_source, is_present
from salbench.datasets.dataset import Dataset
from salbench.datasets.opening import open_own, open_standard
from salbench.datasets.sources import SOURCES, Source, kept_archive
from salbench.errors import InputError
from salbench.evaluation.request import protocols_for
from salbench.metrics.protocols import PROTOCOLS
from salbench.pipeline.config import Config, DatasetOptions
from salbench.prediction.choice import Kind
from salbench.yaml_files import is_yaml_name


def check_inputs(config: Config) -> None:
    """Raise InputError at a data set or a protocol that the config names wrongly."""
    if not config.datasets:
        raise InputError("no data sets are named")
    # Without photographs a set cannot be mistaken for the one that the papers' methods ran on.
    with_photos = {name for name, own in config.own_datasets.items() if own.truth_options().images}
    if config.floor and (taken := with_photos & SOURCES.keys()):
        raise InputError(f"the data set name {min(taken)!r} is taken; choose another")
    for name in [*config.datasets, config.training_data]:
        kind_of(name, config)
    for name in config.sources:
        source_of(name, config)
    for name in config.dataset_options:
        find_source(name)
    for kind, names in config.protocols:
        known = [name for name, protocol in PROTOCOLS.items() if protocol.kind == kind]
        if unknown := {name for name in names if name not in known and not is_yaml_name(name)}:
            raise InputError(
                f"{min(unknown)!r} is no protocol for {kind}; choose from {', '.join(known)}"
            )
        protocols_for(kind, None, names)


def kind_of(name: str, config: Config) -> Kind:
    if name in config.own_datasets:
        return "objects" if config.own_datasets[name].truth_options().masks else "fixations"
    return find_source(name).kind


def source_of(name: str, config: Config) -> Source:
    """Return a standard data set, with the config's addresses and checksums."""
    source = find_source(name)
    if not (override := config.sources.get(name)):
        return source
    archives = {archive.file: archive for archive in source.archives}
    for file, changes in override.archives.items():
        if file not in archives:
            raise InputError(f"{name} has no archive {file}; choose from {', '.join(archives)}")
        archives[file] = replace(archives[file], **changes.model_dump(exclude_unset=True))
    return replace(source, archives=tuple(archives.values()), size=override.size or source.size)


def expected_size(name: str, config: Config) -> int | None:
    return None if name in config.own_datasets else source_of(name, config).size


def missing(names: list[str], config: Config) -> list[str]:
    """Return what has to be fetched for these data sets. A subset comes with its whole set."""
    sources = [find_source(name) for name in names if name not in config.own_datasets]
    absent = [source.folder for source in sources if not is_present(source, config.data_dir)]
    return list(dict.fromkeys(absent))


def download_notice(names: list[str], config: Config) -> str:
    """Return a line that says how much will be downloaded, or "" if nothing will."""
    sizes = {
        name: sum(
            archive.megabytes
            for archive in source_of(name, config).archives
            if not kept_archive(archive, config.data_dir).exists()
        )
        for name in names
    }
    if not any(sizes.values()):
        return ""
    parts = ", ".join(f"{name} {size}" for name, size in sizes.items() if size)
    return f"To download into {config.data_dir}: about {sum(sizes.values())} MB ({parts})"


def options_of(name: str, config: Config) -> DatasetOptions:
    return config.own_datasets.get(name) or config.dataset_options.get(name) or DatasetOptions()


def open_input(
    name: str,
    config: Config,
    map_folders: Sequence[Path] = (),
    *,
    has_other_files: bool = False,
    known_names: Sequence[str] = (),
) -> Dataset:
    options = options_of(name, config).truth_options()
    if name not in config.own_datasets:
        return open_standard(name, config.data_dir, options)
    # `center` is made from the photos, so they say which images there are.
    if options.images and config.floor:
        return open_own(name, options)
    return open_own(
        name, options, map_folders, truth_names_images=has_other_files, known_names=known_names
    )


def training_files(dataset: Dataset) -> list[str]:
    """Return every file that a trainer may read."""
    files = [*dataset.images.values(), *dataset.truth_files.values(), *dataset.further_tables]
    return list(dict.fromkeys(files))


def training_digest(dataset: Dataset, digest_of: DigestCache) -> str:
    """Return a digest of all that a trainer gets from a data set: its files, and how they are read.

    It holds no path, so a copy of the data in another place has the same digest.
    """
    tables = [digest_of(file) for file in dataset.further_tables]
    how_to_read = dataset.truth_format, dataset.departures, dataset.options.truth_channel
    return digest(content_digest(dataset, digest_of), tables, how_to_read, _table_points(dataset))


def _table_points(dataset: Dataset) -> list[str]:
    """Return a digest of each image's fixations as they are read, if they come from tables.

    The tables' content does not decide them alone. A file's name may be its observer or its
    image, and `accept` may keep a tracker's lost gaze.
    """
    if dataset.truth_format != "fixation-table":
        return []
    images = dataset.read_gaze().values()
    return [digest_bytes(gaze.points.astype(float).tobytes()) for gaze in images]


def content_digest(dataset: Dataset, digest_of: DigestCache) -> str:
    """Return a digest of a data set's names, photos and ground truth."""
    files = [*dataset.images.values(), *dict.fromkeys(dataset.truth_files.values())]
    return digest(dataset.names, [digest_of(file) for file in files], dataset.one_based)
