"""Opening files that hold the fixations of many images, such as an eye tracker's export."""

from collections.abc import Sequence
from pathlib import Path

from salbench.datasets.dataset import Dataset
from salbench.datasets.formats.cells import TABLE_SUFFIXES
from salbench.datasets.formats.pixels import check_size
from salbench.datasets.gaze.eyelink import EYELINK_SUFFIXES
from salbench.datasets.gaze.recording import Recording, Shape
from salbench.datasets.gaze.releases import OSIE_MOUSE, read_matlab
from salbench.datasets.images import read_shape
from salbench.datasets.options import TruthOptions
from salbench.datasets.pairing import (
    IMAGE_SUFFIXES,
    Listing,
    MissingFilesError,
    by_name,
    listing,
    match_files,
    names_of,
)
from salbench.datasets.trees import base_of, is_pattern, list_place
from salbench.errors import InputError


class UnknownSizesError(InputError):
    """The fixations were read, but nothing says how large their images are."""

    def __init__(self, recording: Recording, message: str) -> None:
        super().__init__(message)
        self.recording = recording

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)  # another process needs only the message


def files_of_recording(place: Path, options: TruthOptions) -> list[Path]:
    """Return the file, or a folder's files. There are none if it has a map for each image."""
    if not (place.is_dir() or is_pattern(place)):
        return [place]
    folder = base_of(place)
    if per_image := [folder / file for _, file in list_place(place, (*IMAGE_SUFFIXES, ".mat"))]:
        # OSIE's mouse data has a file for each image too, but lacks the sizes.
        are_matlab = all(file.suffix.lower() == ".mat" for file in per_image)
        if are_matlab and read_matlab(per_image[0]).format == OSIE_MOUSE:
            return per_image
        return []
    lookups = [file.resolve() for file in (options.stimuli, options.observer_table) if file]

    def may_have_fixations(file: Path) -> bool:
        return not file.stem.lower().startswith("readme") and file.resolve() not in lookups

    # Tables beside EyeLink's recordings list participants, and JSON beside tables has settings.
    for suffixes in (EYELINK_SUFFIXES, TABLE_SUFFIXES, (".json",)):
        endings = {"." + suffix.rpartition(".")[2] for suffix in suffixes}
        files = [folder / file for _, file in list_place(place, endings)]
        if files and not is_pattern(place) and not any(map(may_have_fixations, files)):
            # A folder's own files hide its subfolders, but a list of participants must not.
            subfolders = sorted(each for each in folder.glob("[!._]*") if each.is_dir())
            files = [each / file for each in subfolders for _, file in listing(each, endings)]
        files = [file for file in files if file.name.lower().endswith(suffixes)]
        if files := list(filter(may_have_fixations, files)):
            return files
    return []


def dataset_of(
    recording: Recording,
    files: list[Path],
    label: str,
    options: TruthOptions,
    photos: Listing,
    map_folders: Sequence[str | Path],
    *,
    with_unseen_photos: bool,
    known_names: Sequence[str],
) -> Dataset:
    """Pair the images that a recording names with their photos, and find their sizes."""
    source, table = options.fixations, recording.table
    like = photos or (listing(map_folders[0], IMAGE_SUFFIXES) if map_folders else [])
    like = like or [(name, f"{name}.png") for name in known_names]
    spellings: dict[str, str] = {}
    for text, name in sorted(names_of(recording.images, like).items(), key=lambda each: each[1]):
        if (other := spellings.setdefault(name, text)) != text:
            raise InputError(f"{source} has two names for one image: {other} and {text}")

    names, images, remarks = list(spellings), {}, []
    if options.images:
        images = _photos_of(spellings, photos, options, must_have_all=table is not None)
        if len(images) < len(names):
            remarks = [f"There are photos for {len(images)} of the file's {len(names)} images."]
        if table and with_unseen_photos:
            paired = set(images.values())
            all_photos = by_name(photos, base_of(options.images))
            unseen = [(name, photo) for name, photo in all_photos.items() if photo not in paired]
            images = dict(sorted([*images.items(), *unseen]))
        names = list(images)
    has_sizes = recording.has_sizes
    return Dataset(
        label,
        {name: str(photo) for name, photo in images.items()},
        dict.fromkeys(names, str(files[0])),
        recording.truth_format,
        max(len(names), len(spellings)),
        one_based=options.one_based,
        remarks=remarks,
        options=options,
        tables=[str(file) for file in files] if files != [source] else [],
        spellings=spellings,
        shapes={} if has_sizes else _shapes(recording, names, images, options, map_folders),
        format_name=recording.format,
        columns=recording.columns,
        origin=(options.origin or table.origin) if table else "",
    )


def _photos_of(
    spellings: dict[str, str], photos: Listing, options: TruthOptions, *, must_have_all: bool
) -> dict[str, Path]:
    """Return each named image's photo."""
    assert options.images
    try:
        found = match_files(spellings, base_of(options.images), files=photos, allow_missing=True)
    except MissingFilesError as error:
        if not must_have_all:
            raise
        advice = "if another column names the images, pass --columns image=TITLE"
        if options.titles.get("image") == "file" and "/" in photos[0][0]:
            advice = "if the tables lie in subfolders as the photos do, pass --columns image=path"
        elif not options.stimuli and all(map(str.isdecimal, spellings)):
            advice = "if a second table gives each number's file, pass it as --stimuli FILE"
        raise InputError(f"{error}; {advice}") from None
    if must_have_all and (unknown := [name for name in spellings if name not in found]):
        raise InputError(
            f"{options.fixations} names the image {spellings[unknown[0]]!r}, which is not in "
            f"{options.images}; if it is not to be scored, pass it to --skip-stimuli"
        )
    return found


def _shapes(
    recording: Recording,
    names: list[str],
    photos: dict[str, Path],
    options: TruthOptions,
    map_folders: Sequence[str | Path],
) -> dict[str, Shape]:
    """Return each image's height and width: from `--size`, its photo, or its maps."""
    if shape := options.stated_shape:
        check_size(*shape, "--size")
        return dict.fromkeys(names, shape)
    if photos and not options.size:
        return {name: read_shape(file) for name, file in photos.items()}
    if not (options.size and map_folders):
        raise UnknownSizesError(
            recording,
            f"{options.fixations} does not say how large the images are; pass the photos as "
            "--images, or --size WxH"
            + (", or --size maps if no map was resized" if map_folders else ""),
        )
    sizes: dict[str, tuple[Shape, Path]] = {}
    for folder in map_folders:
        for name, path in match_files(names, folder, allow_missing=True).items():
            shape = read_shape(path)
            first_shape, first = sizes.setdefault(name, (shape, path))
            if shape != first_shape:
                raise InputError(f"{first} and {path} differ in size; pass the photos as --images")
    return {name: sizes[name][0] for name in names if name in sizes}
