"""The small pictures that results keep, so that their figures can be drawn without the inputs.

A picture's name is a digest of what it shows. So it is never stale, and the pictures of several
runs can be poured together.
"""

import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from salbench.cache.files import DAMAGED, digest, replacing
from salbench.runs.results import Results

FILE = "pictures.zip"  # in `results/`
MOST_BYTES = 30_000_000
PHOTOS = "photos/"  # starts the name of every photograph


class PictureNames:
    """Names the pictures of one data set. An ending such as `.png` tells each one's use."""

    def __init__(self, results: Results, dataset: str) -> None:
        self._results, self._name = results, dataset
        self._dataset = results.record.datasets[dataset]

    def photo(self, place: int) -> str:
        """Return the name of the photograph at this place among the images."""
        corruption = self._dataset.corruption
        return PHOTOS + digest(self._photos[place], corruption and corruption.model_dump())

    def truth(self, place: int) -> str:
        return f"{self._truths[place]}/truth"

    def map(self, place: int, method: str) -> str:
        results, method = self._results, self._results.pictured(method)
        described = results.record.methods[method]
        source = results.record.map_sources.get(self._name, {}).get(method)
        file = results.digests.get(f"{self._name}/{method}")
        # The digest of a function's file is that of its 8-bit copy, so its key is needed too.
        how_made = method, described.key, source and source.reading
        return f"{self._truths[place]}/{digest(how_made, file is None or int(file[place]))}"

    @cached_property
    def _photos(self) -> list[str]:
        dataset = self._dataset
        if dataset.decoded and dataset.decoded.photos:
            return dataset.decoded.photos.split()
        return [f"{dataset.images_digest} {image}" for image in dataset.images]

    @cached_property
    def _truths(self) -> list[str]:
        dataset, protocol = self._dataset, self._dataset.protocol()
        sigma = dataset.decoded.sigmas.get(protocol.name) if dataset.decoded else None
        under = digest(protocol.conventions, sigma)
        digests = dataset.decoded.images.split() if dataset.decoded else None
        return [
            digest(under, image, digests[place] if digests else dataset.truth_digest)
            for place, image in enumerate(dataset.images)
        ]


def read_pictures(files: Iterable[Path]) -> dict[str, bytes]:
    """Return the pictures in these files, by name. A missing or damaged file gives none."""
    pictures: dict[str, bytes] = {}
    for file in files:
        with suppress(*DAMAGED), zipfile.ZipFile(file) as archive:
            # The file may come from anyone, so it is not trusted to be small when it is unpacked.
            if sum(entry.file_size for entry in archive.infolist()) <= MOST_BYTES:
                pictures |= {name: archive.read(name) for name in archive.namelist()}
    return pictures


def write_pictures(file: Path, pictures: Mapping[str, bytes]) -> None:
    """Store the first pictures, as many as fit."""
    kept, room = [], MOST_BYTES
    for name, content in pictures.items():
        room -= len(content) + 2 * len(name) + 80  # which is what the archive adds
        if room < 0:
            break
        kept.append(name)
    with replacing(file) as opened, zipfile.ZipFile(opened, "w") as archive:
        for name in sorted(kept):
            archive.writestr(zipfile.ZipInfo(name), pictures[name])  # which has a fixed date
