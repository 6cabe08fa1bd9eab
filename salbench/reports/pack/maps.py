"""The maps that go into a pack, as `maps/METHOD/DATASET/IMAGE.png`."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from salbench.archives.paths import open_file
from salbench.datasets.activation import Reading
from salbench.datasets.images import encode_map, read_map
from salbench.errors import InputError
from salbench.runs.results import Results


def methods_with_maps(results: Results) -> dict[tuple[str, str], bool]:
    """Return each data set and method that has made maps, and whether those are still there."""
    record = results.record
    return {
        (dataset, method): results.has_maps(dataset, method)
        for dataset, described in record.uncorrupted.items()
        if described.kind != "scanpaths"
        for method in dict.fromkeys(cell.method for cell in results.cells(dataset))
        if method not in record.repeats and not record.methods[method].fitted
    }


def map_files(
    results: Results, dataset: str, method: str, rename: Callable[[str], str], *, anonymous: bool
) -> Iterator[tuple[str, bytes]]:
    """Yield the name in the pack and the content of each of a method's maps."""
    for image in results.record.datasets[dataset].images:
        file = results.unchanged_map(dataset, method, image)
        if file is None:
            raise InputError(
                f"{results.map_path(dataset, method, image)} has gone or changed since the run; "
                "run it again, or leave out --maps"
            )
        if anonymous:
            suffix, content = _without_metadata(file, _reading_of(results, dataset, method, file))
        else:
            with open_file(file) as opened:
                suffix, content = file.suffix, opened.read()
        yield f"maps/{rename(method)}/{rename(dataset)}/{rename(image)}{suffix}", content


def _reading_of(results: Results, dataset: str, method: str, file: Path) -> Reading:
    """Return how a user's file was read. The run's own pictures need no options."""
    source = results.record.map_sources.get(dataset, {}).get(method)
    described = results.record.methods[method]
    if file.is_relative_to(results.folder / "maps" / dataset / method):
        return Reading()
    return (
        source.reading if source else Reading(described.activation, channel=described.map_channel)
    )


def _without_metadata(file: Path, reading: Reading) -> tuple[str, bytes]:
    """Return the suffix and the content of a file with a map's values, and nothing else."""
    values = read_map(file, is_log=reading.is_log, channel=reading.channel)
    if values.dtype == np.uint8:
        return ".png", encode_map(values)
    content = io.BytesIO()
    np.save(content, values)
    return ".npy", content.getvalue()
