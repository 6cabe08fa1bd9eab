"""A data set on disk: its ground truth, and its photos if it has any."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from salbench.datasets.clips import are_shifted, end_frames, sequence_of
from salbench.datasets.corrections import TRUTH_CHANNEL
from salbench.datasets.formats.masks import Scale, folder_scale, read_stored_mask
from salbench.datasets.formats.pixels import is_corrected
from salbench.datasets.gaze.preparing import Prepared, prepare_gaze
from salbench.datasets.gaze.reading import read_one_image, read_recording
from salbench.datasets.gaze.recording import Gaze, Recording, Shape
from salbench.datasets.gaze.saving import read_saved_gaze
from salbench.datasets.images import read_map, read_photo, read_shape
from salbench.datasets.options import FOR_BLURRING, FOR_GROUPING, TruthOptions
from salbench.datasets.pairing import (
    MissingFilesError,
    check_found,
    count_images,
    listing,
    match_files,
    names_of,
)
from salbench.datasets.trees import advice_on_parts
from salbench.errors import InputError
from salbench.file_checks import IMAGE_SUFFIXES

Kind = Literal["objects", "fixations"]
# "fixation-maps" have a file per image. The last three have one for all: a table, any other
# MATLAB or JSON file, and Toronto's.
TruthFormat = Literal[
    "masks", "densities", "fixation-maps", "fixation-table", "fixation-file", "toronto"
]
# image name -> ((n, 2) x and y, (height, width))
FixationsByImage = dict[str, tuple[np.ndarray, Shape]]


@dataclass(frozen=True)
class Dataset:
    """What `salbench.datasets.opening` found. It holds no pixels, and is stored with results."""

    label: str
    images: dict[str, str]  # name -> photo; may be empty
    truth_files: dict[str, str]  # name -> file, in the order that `--limit` follows
    truth_format: TruthFormat
    full_size: int
    sigma: float | None = None  # of fixation densities, in pixels: the user's, or the data set's
    one_based: bool = False  # all that format 1 records of `options`
    synthetic: bool = False
    note: str = ""  # how our tuning touches it
    remarks: list[str] = field(default_factory=list)  # sentences for the user
    left_out: dict[str, int] = field(default_factory=dict)
    options: TruthOptions = field(default_factory=TruthOptions)
    mask_scale: Scale | None = None  # None until a mask needs it
    tables: list[str] = field(default_factory=list)  # if there are several
    spellings: dict[str, str] = field(default_factory=dict)  # name -> as the table writes it
    shapes: dict[str, Shape] = field(default_factory=dict)  # that the fixations' file lacks
    density_files: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # images that are left out on purpose
    skipped_photos: dict[str, str] = field(default_factory=dict)  # a video model still sees them
    former_sigma: float | None = None  # that 0.2.0 had in place of `sigma`, if it was another
    corrections: list[str] = field(default_factory=list)  # see `corrections.py`
    # How a file of many images was read.
    format_name: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # role -> title
    origin: str = ""  # of a table's coordinates
    observer_groups: dict[str, list[str]] = field(default_factory=dict)  # that are to be compared
    remarks_on_groups: list[str] = field(default_factory=list)
    # A run's copy of what `read_gaze` returns. Its name is the digest of its content.
    saved_gaze: str = ""

    @property
    def kind(self) -> Kind:
        return "objects" if self.truth_format == "masks" else "fixations"

    @property
    def names(self) -> list[str]:
        return list(self.truth_files)

    @property
    def shared_files(self) -> list[str]:
        """The files that every image's score depends on."""
        if self.truth_format == "densities" or self.mask_scale:
            return []
        files = [*self.further_tables, *self.truth_files.values(), *self.density_files.values()]
        return list(dict.fromkeys(files))

    @property
    def further_tables(self) -> list[str]:
        """The tables that `truth_files` may not name: those of a folder, and the lookup table."""
        return [*self.tables, str(self.options.stimuli)] if self.options.stimuli else self.tables

    @property
    def departures(self) -> dict[str, Any]:
        """The options that change what is scored, other than those that format 1 records."""
        given = self.options.given() | ({"densities": True} if self.density_files else {})
        # What the channel changes is told by `corrected_files`, and it may change nothing.
        apart = ("one_based", "truth_channel", "accept", *FOR_BLURRING, *FOR_GROUPING)
        return {name: given[name] for name in given if name not in apart}

    def corrected_files(self, names: Iterable[str]) -> list[str]:
        """Return the files behind these images' scores of which 0.2.0 took another channel."""
        if self.truth_format in ("masks", "densities"):
            files = [self.truth_files[name] for name in names]
        else:
            files = [self.density_files[name] for name in names if self.density_files]
        if self.truth_format == "fixation-maps":  # every score draws on the others' fixations
            files += [file for file in self.truth_files.values() if not file.endswith(".mat")]
        return [file for file in files if is_corrected(file, self.options.truth_channel)]

    def corrections_for(self, names: Iterable[str]) -> list[str]:
        """Return the corrections that these images' scores depend on."""
        if self.corrected_files(names):
            return [*self.corrections, TRUTH_CHANNEL]
        return self.corrections

    def subset(self, names: Iterable[str]) -> "Dataset":
        """Return a copy that has only these images."""
        truth_files = {name: self.truth_files[name] for name in names}
        images = {name: self.images[name] for name in truth_files if name in self.images}
        scale = self._mask_scale if self.kind == "objects" else None
        return replace(
            self, images=images, truth_files=truth_files, mask_scale=scale, saved_gaze=""
        )

    def without(self, names: Collection[str], reason: str) -> "Dataset":
        """Leave these images out of the scores, and count them under `reason`."""
        if not names:
            return self
        photos = {name: photo for name, photo in self.images.items() if name in names}
        return replace(
            self.subset(name for name in self.names if name not in names),
            full_size=self.full_size - len(names),
            left_out=self.left_out | {reason: len(names)},
            skipped=[*self.skipped, *(name for name in self.names if name in names)],
            skipped_photos=self.skipped_photos | photos,
        )

    def find_maps(
        self, folder: str | Path, names: Iterable[str] | None = None, allow_missing: bool = False
    ) -> dict[str, Path]:
        """Return the map of each of `names`, by default of every image, in a method's folder."""
        names = self.names if names is None else list(names)
        # All the names, so that no map is taken for a tagged one of another image.
        try:
            matched = match_files([*self.names, *self.skipped], folder, allow_missing=True)
        except MissingFilesError as error:
            raise MissingFilesError(f"{error}{self._advice_on_parts(folder)}") from None
        self._refuse_shifted_maps(folder, matched)
        found = {name: matched[name] for name in names if name in matched}
        try:
            if not (allow_missing and found):
                check_found(names, found, folder)
        except MissingFilesError as error:
            hint = "; --allow-missing scores the rest, marked as a subset" if found else ""
            if found and self._are_end_frames({*self.names} - matched.keys()):
                hint = "; --skip-end-frames leaves out each clip's first and last frames"
            raise MissingFilesError(f"{error}{hint}") from None
        return found

    def count_spare_maps(self, folder: str | Path) -> int:
        """Count the files in a method's folder that belong to no image."""
        matched = match_files([*self.names, *self.skipped], folder, allow_missing=True)
        return max(count_images(folder) - len(matched), 0)

    def photo_file(self, name: str) -> str:
        """Return an image's photo, even if the image is left out of the scores."""
        return self.images[name] if name in self.images else self.skipped_photos[name]

    def read_photo(self, name: str) -> np.ndarray:
        return read_photo(self.images[name])

    def read_mask(self, name: str) -> np.ndarray:
        """Return a mask as (H, W) uint8, with the object bright. A protocol binarises it later."""
        return self.read_mask_and_void(name)[0]

    def read_mask_and_void(self, name: str) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a mask as `read_mask` does, and its pixels to ignore, if it has any."""
        options = self.options
        stored = read_stored_mask(self.truth_files[name], options.void, options.truth_channel)
        return stored.scaled(self._mask_scale if stored.scale == "dim" else None), stored.void

    def read_density(self, name: str) -> np.ndarray:
        """Return the blurred fixation map that the user gave for an image."""
        file = self.density_files[name]
        values = read_map(file, channel=self.options.truth_channel)
        lit = values[values != 0]
        if not len(lit) or lit.min() < 0:
            raise InputError(f"{file} is no density: it needs positive values and no negative ones")
        if lit.min() == lit.max() and len(lit) < values.size / 100:
            raise InputError(f"{file} holds points, not a density; pass its folder as --fixations")
        return values

    def read_fixations(self) -> FixationsByImage:
        """Return each image's fixated points, with the image's height and width."""
        images = self.read_gaze().items()
        return {name: (gaze.points, gaze.frame) for name, gaze in images}

    def read_gaze(self) -> dict[str, Gaze]:
        """Return the chosen fixations of each image whose size is known."""
        return self._gaze

    @property
    def has_read_gaze(self) -> bool:
        """Whether `read_gaze` has its answer in memory."""
        return "_gaze" in vars(self)

    def keeping(self, gaze: dict[str, Gaze]) -> "Dataset":
        """Return a copy whose `read_gaze` returns this, so that no file is read twice."""
        copy = replace(self)
        vars(copy)["_gaze"] = gaze
        return copy

    def survey(self, recording: Recording | None = None, *, is_guarded: bool = False) -> Prepared:
        """Read and choose the fixations. Return them with counts of what was left out."""
        if self.truth_format in ("masks", "densities"):
            raise InputError(f"{self.label} has {self.truth_format}, and no fixated points")
        first = Path(next(iter(self.truth_files.values())))
        options = replace(self.options, one_based=True) if self.one_based else self.options
        if self.truth_format == "fixation-maps":
            images = {
                name: read_one_image(Path(file), options.truth_channel)
                for name, file in self.truth_files.items()
            }
            return prepare_gaze(images, options, str(first.parent), None, is_guarded=is_guarded)
        recording = recording or read_recording([*map(Path, self.tables)] or [first], options)
        spellings = self.spellings or {
            n: text for text, n in names_of(recording.images, []).items()
        }
        images = {}
        for name in self.truth_files:
            gaze = recording.images.get(spellings.get(name, ""))
            if gaze is None and self.truth_format != "fixation-table":
                raise InputError(f"{first} has no fixations for the image {name}")
            gaze = gaze or Gaze(np.empty((0, 2)))
            if shape := gaze.shape or self.shapes.get(name) or self._photo_shape(name):
                images[name] = replace(gaze, shape=shape)
        source = str(self.options.fixations or first)
        return prepare_gaze(images, options, source, recording.table, is_guarded=is_guarded)

    @cached_property
    def _gaze(self) -> dict[str, Gaze]:
        if self.saved_gaze and Path(self.saved_gaze).is_file():
            return read_saved_gaze(Path(self.saved_gaze))
        return self.survey().images

    def _refuse_shifted_maps(self, folder: str | Path, matched: dict[str, Path]) -> None:
        """Refuse maps that count frames from 1 where the images count from 0, or the reverse."""
        images = [*self.names, *self.skipped]
        if not (without_map := set(images) - matched.keys()):
            return
        used = set(matched.values())
        listed = listing(folder, IMAGE_SUFFIXES)
        spare = [name for name, file in listed if Path(folder, file) not in used]
        if len(spare) == len(without_map) and are_shifted(images, without_map, spare):
            raise InputError(
                f"{folder} has no map of {min(without_map)}, but has {spare[0]}, which is no "
                "image; its numbers seem to be off by one, so rename the maps"
            )

    def _are_end_frames(self, names: set[str]) -> bool:
        """Return whether these are one end of every clip, or both, and could be skipped."""
        clips = set(map(sequence_of, self.names))
        if self.options.skip_end_frames or "" in clips or set(map(sequence_of, names)) != clips:
            return False
        return names <= end_frames(self.names) < set(self.names)

    def _advice_on_parts(self, maps: str | Path) -> str:
        """Return advice for an error, if the ground truth's clips have several subfolders."""
        for content in ("masks", "fixations", "densities"):
            if place := getattr(self.options, content):
                is_per_image = self.truth_format in ("masks", "densities", "fixation-maps")
                return advice_on_parts(place, self.names, content, maps) if is_per_image else ""
        return ""

    @cached_property
    def _mask_scale(self) -> Scale | None:
        return self.mask_scale or folder_scale(list(self.truth_files.values()), self.options)

    def _photo_shape(self, name: str) -> Shape | None:
        return read_shape(self.images[name]) if name in self.images else None
