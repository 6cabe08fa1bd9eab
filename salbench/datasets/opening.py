"""The one way to open ground truth: a standard data set, or the user's own files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from salbench.datasets.catalogue import open_dataset
from salbench.datasets.corrections import DATASET_SIGMA
from salbench.datasets.dataset import Dataset, TruthFormat
from salbench.datasets.formats.cells import TABLE_SUFFIXES
from salbench.datasets.formats.masks import (
    file_looks_inverted,
    folder_scale,
    inversion_remarks,
    is_empty,
)
from salbench.datasets.formats.pixels import check_size
from salbench.datasets.gaze.choosing import describe_choice
from salbench.datasets.gaze.reading import RELEASE_SUFFIXES, read_recording
from salbench.datasets.gaze.recording import Gaze, Recording, Shape
from salbench.datasets.images import read_shape
from salbench.datasets.options import (
    FOR_BLURRING,
    FOR_CHOOSING,
    FOR_MASKS,
    FOR_TABLES,
    TruthOptions,
)
from salbench.datasets.pairing import (
    IMAGE_SUFFIXES,
    Listing,
    by_name,
    listing,
    match_files,
    names_of,
    photos_and_truth,
    without_truth_tag,
)
from salbench.errors import InputError

# Masks of 0 and 1 never need their folder's scale, so opening looks at no more of them than this.
SCALE_PATIENCE = 256
_ONE_TRUTH = "give exactly one of --masks, --fixations and --dataset; or --densities"


def open_standard(name: str, data_dir: str | Path, options: TruthOptions | None = None) -> Dataset:
    """A data set of the catalogue that is on disk."""
    options = options or TruthOptions()
    if options.masks or options.fixations:
        raise InputError(_ONE_TRUTH)
    if options.images:
        raise InputError(f"{name} has its own photos; --images goes with your own ground truth")
    dataset = open_dataset(name, Path(data_dir))
    if (count := len(dataset.truth_files)) < dataset.full_size:
        dataset.remarks.append(
            f"This copy has {count} of the data set's {dataset.full_size} images."
        )
    _check_options(options, dataset.truth_format, has_sizes=True)
    return _completed(replace(dataset, options=options))


def open_own(label: str, options: TruthOptions, map_folders: Sequence[str | Path] = ()) -> Dataset:
    """The user's ground truth.

    Without `map_folders` the photos are to be predicted, so they say which images there are.
    Otherwise, and without photos, the ground truth does.
    """
    truth = options.masks or options.fixations or options.densities
    if truth is None or (options.masks and options.fixations):
        raise InputError(_ONE_TRUTH)
    photos = photos_and_truth(_listing(options.images))[0] if options.images else []
    if options.fixations and (tables := _files_of_many_images(truth)):
        return _open_recording(label, options, tables, photos, map_folders)

    truth_format: TruthFormat = (
        "masks" if options.masks else "fixation-maps" if options.fixations else "densities"
    )
    _check_options(options, truth_format, has_sizes=True)
    listed = _truth_listing(truth, truth_format)
    if options.images and not map_folders:
        images = by_name(photos, options.images)
        files = match_files(images, truth, files=listed)
    else:
        files = by_name(listed, truth)
        images = match_files(files, options.images, files=photos) if options.images else {}
    dataset = Dataset(
        label, _texts(images), _texts(files), truth_format, len(files), options=options
    )
    return _completed(dataset)


def _check_options(options: TruthOptions, truth_format: TruthFormat, has_sizes: bool) -> None:
    if truth_format != "fixation-table":
        options.refuse(FOR_TABLES, "goes with a table of fixations")
    if has_sizes:
        options.refuse(["size"], "goes with a table of fixations, which lacks the sizes")
    if truth_format != "masks":
        options.refuse(FOR_MASKS, "goes with masks")
    elif options.densities:
        raise InputError("--densities goes with fixations, not masks")
    if truth_format in ("masks", "densities"):
        unusable = [*FOR_CHOOSING, *FOR_BLURRING, "drop_outside"]
        options.refuse(unusable, f"goes with fixations, not {truth_format}")
    if options.densities:
        unusable = [*FOR_BLURRING, *FOR_CHOOSING]
        options.refuse(unusable, "cannot change the densities that --densities gives")


def _completed(dataset: Dataset, recording: Recording | None = None) -> Dataset:
    """What is the same for standard data sets and the user's own."""
    options = dataset.options
    if dataset.kind == "objects":
        return _with_masks_surveyed(dataset)
    if options.sigma_pixels:
        dataset = replace(dataset, sigma=options.sigma_pixels, former_sigma=None)
    if dataset.former_sigma and not options.densities:
        dataset = replace(dataset, corrections=[DATASET_SIGMA])
    if dataset.truth_format == "densities":
        return replace(dataset, density_files=dataset.truth_files)
    if options.densities:
        listed = _truth_listing(options.densities, "densities")
        files = match_files(dataset.names, options.densities, files=listed)
        dataset = replace(dataset, density_files=_texts(files))
    if recording or options.drop_outside or options.given().keys() & FOR_CHOOSING:
        images, left_out, remarks = dataset.survey(recording)
        if not any(len(gaze.points) for gaze in images.values()):
            raise InputError(
                f"{options.fixations or dataset.label} has no fixations inside the images"
            )
        left_out.update(+recording.left_out if recording else {})
        remarks = [*dataset.remarks, *remarks, *describe_choice(options)]
        dataset = replace(dataset, left_out=dict(left_out), remarks=remarks)
        return _with_corrections_of(images.values(), dataset)
    if dataset.truth_format == "fixation-file":
        return _with_corrections_of(dataset.read_gaze().values(), dataset)
    return dataset


def _with_corrections_of(images: Iterable[Gaze], dataset: Dataset) -> Dataset:
    """Note the corrections of any image, since every score draws on the others' fixations."""
    corrections = {name for gaze in images for name in gaze.corrections}
    return replace(dataset, corrections=sorted({*dataset.corrections, *corrections}))


def _with_masks_surveyed(dataset: Dataset) -> Dataset:
    files, options = list(dataset.truth_files.values()), dataset.options
    dataset = replace(dataset, mask_scale=folder_scale(files, options, SCALE_PATIENCE))
    remarks = inversion_remarks(files, lambda file: file_looks_inverted(file, options))
    dataset.remarks.extend(remarks)
    if not options.skip_empty:
        return dataset
    has_object = {name: not _is_empty(dataset, name) for name in dataset.truth_files}
    empty = [name for name in has_object if not has_object[name]]
    if len(empty) == len(files):
        raise InputError(f"every mask in {Path(files[0]).parent} is empty")
    return replace(
        dataset.subset(name for name in has_object if has_object[name]),
        full_size=dataset.full_size - len(empty),
        left_out={"skipped_empty_masks": len(empty)} if empty else {},
        skipped=empty,
        skipped_photos={name: dataset.images[name] for name in empty if name in dataset.images},
    )


def _is_empty(dataset: Dataset, name: str) -> bool:
    try:
        return is_empty(dataset.read_mask(name))
    except InputError:
        return False  # reported when it is scored


def _open_recording(
    label: str,
    options: TruthOptions,
    tables: list[Path],
    photos: Listing,
    map_folders: Sequence[str | Path],
) -> Dataset:
    source = options.fixations
    is_table = tables[0].suffix.lower() not in RELEASE_SUFFIXES
    truth_format: TruthFormat = "fixation-table" if is_table else "fixation-file"
    recording = read_recording(tables, options)
    has_sizes = all(gaze.shape for gaze in recording.images.values())
    _check_options(options, truth_format, has_sizes)
    like = photos or (listing(map_folders[0], IMAGE_SUFFIXES) if map_folders else [])
    spellings: dict[str, str] = {}
    for text, name in sorted(names_of(recording.images, like).items(), key=lambda each: each[1]):
        if (other := spellings.setdefault(name, text)) != text:
            raise InputError(f"{source} has two names for one image: {other} and {text}")

    names, images, remarks = list(spellings), {}, []
    if options.images:
        images = match_files(names, options.images, files=photos, allow_missing=True)
        if is_table and (unknown := [name for name in names if name not in images]):
            raise InputError(
                f"{source} names the image {spellings[unknown[0]]!r}, which is not in "
                f"{options.images}; if it is not to be scored, pass it to --skip-stimuli"
            )
        if len(images) < len(names):
            remarks = [f"There are photos for {len(images)} of the file's {len(names)} images."]
        if is_table and not map_folders:
            paired = set(images.values())
            spare = by_name(photos, options.images).items()
            images = dict(sorted([*images.items(), *(e for e in spare if e[1] not in paired)]))
        names = list(images)
    dataset = Dataset(
        label,
        _texts(images),
        dict.fromkeys(names, str(tables[0])),
        truth_format,
        max(len(names), len(spellings)),
        one_based=options.one_based,
        remarks=remarks,
        options=options,
        tables=[str(table) for table in tables] if tables != [source] else [],
        spellings=spellings,
        shapes={} if has_sizes else _shapes(names, images, options, map_folders),
    )
    return _completed(dataset, recording)


def _shapes(
    names: list[str],
    photos: dict[str, Path],
    options: TruthOptions,
    map_folders: Sequence[str | Path],
) -> dict[str, Shape]:
    if shape := options.stated_shape:
        check_size(*shape, "--size")
        return dict.fromkeys(names, shape)
    if photos and not options.size:
        return {name: read_shape(file) for name, file in photos.items()}
    if not (options.size and map_folders):
        raise InputError(
            f"{options.fixations} does not say how large the images are; pass the photos as "
            "--images, or --size WxH"
            + (", or --size maps if no map was resized" if map_folders else "")
        )
    sizes: dict[str, tuple[Shape, Path]] = {}
    for folder in map_folders:
        for name, path in match_files(names, folder, allow_missing=True).items():
            shape = read_shape(path)
            first_shape, first = sizes.setdefault(name, (shape, path))
            if shape != first_shape:
                raise InputError(f"{first} and {path} differ in size; pass the photos as --images")
    return {name: sizes[name][0] for name in names if name in sizes}


def _files_of_many_images(path: Path) -> list[Path]:
    """The file, or the tables in a folder that has no file per image."""
    if not path.is_dir():
        return [path]
    if listing(path, (*IMAGE_SUFFIXES, ".mat")):
        return []
    tables = [path / file for _, file in listing(path, TABLE_SUFFIXES)]
    return [table for table in tables if not table.stem.lower().startswith("readme")]


def _truth_listing(folder: Path, truth_format: TruthFormat) -> Listing:
    """The files of ground truth, without any photos among them, named for their images."""
    files = listing(folder, [".mat"]) if truth_format == "fixation-maps" else []
    files = files or _listing(folder)
    # MIT1003 keeps points and blurred maps, and one misnamed file, in one folder.
    tag = "_fixMap" if truth_format == "densities" else "_fixPts"
    files = [entry for entry in files if entry[0].endswith(tag)] or photos_and_truth(files)[1]
    return without_truth_tag(files)


def _listing(folder: Path) -> Listing:
    if not (files := listing(folder, IMAGE_SUFFIXES)):
        raise InputError(f"{folder} holds no images")
    return files


def _texts(files: dict[str, Path]) -> dict[str, str]:
    return {name: str(file) for name, file in files.items()}
