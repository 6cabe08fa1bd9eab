"""The one way to open ground truth: a standard data set, or the user's own files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from salbench.datasets.catalogue import open_dataset
from salbench.datasets.clips import end_frames, sequence_of
from salbench.datasets.corrections import DATASET_SIGMA
from salbench.datasets.dataset import Dataset, TruthFormat
from salbench.datasets.formats.masks import (
    file_looks_inverted,
    folder_scale,
    inversion_remarks,
    is_empty,
)
from salbench.datasets.gaze.choosing import describe_choice
from salbench.datasets.gaze.observer_groups import find_groups
from salbench.datasets.gaze.reading import read_recording
from salbench.datasets.gaze.recording import Recording
from salbench.datasets.options import (
    COMPARED,
    FOR_BLURRING,
    FOR_CHOOSING,
    FOR_GROUPING,
    FOR_MASKS,
    FOR_POINTS,
    FOR_TABLES,
    TruthOptions,
)
from salbench.datasets.pairing import (
    IMAGE_SUFFIXES,
    Listing,
    by_name,
    check_found,
    match_files,
    pairing_remarks,
    photos_and_truth,
    without_truth_tag,
)
from salbench.datasets.recorded import dataset_of, files_of_recording
from salbench.datasets.trees import base_of, find_files, is_pattern
from salbench.errors import InputError

# Masks of 0 and 1 never need their folder's scale, so opening looks at no more of them than this.
SCALE_PATIENCE = 256
MAPS_TO_GUARD = 16
_ONE_TRUTH = "give exactly one of --masks, --fixations and --dataset; or --densities"


def open_standard(name: str, data_dir: str | Path, options: TruthOptions | None = None) -> Dataset:
    """Open a standard data set that is on disk."""
    options = options or TruthOptions()
    if options.masks or options.fixations:
        raise InputError(_ONE_TRUTH)
    if options.images:
        raise InputError(f"{name} has its own photos; --images goes with your own ground truth")
    options.refuse(["skip_end_frames"], f"goes with video, and {name} holds still images")
    dataset = open_dataset(name, Path(data_dir))
    if (count := len(dataset.truth_files)) < dataset.full_size:
        dataset.remarks.append(
            f"This copy has {count} of the data set's {dataset.full_size} images."
        )
    _check_options(options, dataset.truth_format, has_sizes=True)
    return _completed(replace(dataset, options=options))


def open_own(
    label: str,
    options: TruthOptions,
    map_folders: Sequence[str | Path] = (),
    *,
    truth_names_images: bool = False,
    known_names: Sequence[str] = (),
) -> Dataset:
    """Open the user's own ground truth.

    Without `map_folders` the photos are to be predicted, so they say which images there are. The
    ground truth says it instead if there are maps, if there are no photos, or with
    `truth_names_images`. If there are neither photos nor maps, `known_names` show how much of a
    table's paths is an image's name.
    """
    truth_names_images = truth_names_images or bool(map_folders)
    truth = options.masks or options.fixations or options.densities
    if truth is None or (options.masks and options.fixations):
        raise InputError(_ONE_TRUTH)
    photos = photos_and_truth(_listing(options.images, "images"))[0] if options.images else []
    if options.fixations and (tables := files_of_recording(truth, options)):
        recording = read_recording(tables, options)
        _check_options(options, recording.truth_format, recording.has_sizes)
        dataset = dataset_of(
            recording,
            tables,
            label,
            options,
            photos,
            map_folders,
            with_unseen_photos=not truth_names_images,
            known_names=known_names,
        )
        return _completed(dataset, recording)

    truth_format: TruthFormat = "densities"
    if options.masks:
        truth_format = "masks"
    elif options.fixations:
        truth_format = "fixation-maps"
    _check_options(options, truth_format, has_sizes=True)
    listed = _truth_listing(truth, truth_format)
    photo_folder = base_of(options.images or truth)
    images, files = _paired(photos, photo_folder, listed, base_of(truth), truth_names_images)
    unscored = {name: images.pop(name) for name in list(images) if name not in files}
    dataset = Dataset(
        label,
        _texts(images),
        _texts(files),
        truth_format,
        len(files),
        remarks=pairing_remarks({images[name].stem: files[name] for name in images}),
        left_out={"photos_without_ground_truth": len(unscored)} if unscored else {},
        options=options,
        skipped=list(unscored),
        skipped_photos=_texts(unscored),
    )
    if truth_format == "fixation-maps":
        # A video has too many maps to read them all now, and the guards need only a few.
        step = 1 + len(dataset.names) // MAPS_TO_GUARD
        sample = replace(dataset.subset(dataset.names[::step]), options=_without_choice(options))
        sample.survey(is_guarded=True)
    return _completed(dataset)


def _without_choice(options: TruthOptions) -> TruthOptions:
    """Return the options for all fixations, since a sample may lack the chosen observers."""
    everything: dict[str, Any] = dict.fromkeys(FOR_CHOOSING)
    return replace(options, **everything)


def _paired(
    photos: Listing,
    photo_folder: Path,
    truth: Listing,
    truth_folder: Path,
    truth_names_images: bool,
) -> tuple[dict[str, Path], dict[str, Path]]:
    """Return the photos and the files of ground truth, both by image.

    In many videos only some frames have ground truth, but a model is shown all of them. So the
    photos of clips may be more, and then they name the images.
    """
    if not photos:
        return {}, by_name(truth, truth_folder)
    are_clips = all(sequence_of(name) for name, _ in photos)
    only_truth_has_clips = not are_clips and all(sequence_of(name) for name, _ in truth)
    if not (truth_names_images or only_truth_has_clips):
        images = by_name(photos, photo_folder)
        files = match_files(images, truth_folder, files=truth, allow_missing=are_clips)
        if len(files) < len(images):
            _refuse_truth_without_photos(truth, truth_folder, files.values())
        return images, files
    files = by_name(truth, truth_folder)
    images = match_files(files, photo_folder, files=photos)
    if not are_clips or len(images) == len(photos):
        return images, files
    truth_of_photo = {images[name]: file for name, file in files.items()}
    images = by_name(photos, photo_folder)
    return images, {n: truth_of_photo[each] for n, each in images.items() if each in truth_of_photo}


def _refuse_truth_without_photos(truth: Listing, folder: Path, paired: Collection[Path]) -> None:
    """Refuse clips in which both sides have frames that the other lacks. Their numbers differ."""
    used, clips = set(paired), {file.parent for file in paired}
    for file in (folder / file for _, file in truth):
        if file not in used and file.parent in clips:
            raise InputError(
                f"{file} has no photo, and some photos have no ground truth; give the frames "
                "the same numbers in both"
            )


def _check_options(options: TruthOptions, truth_format: TruthFormat, has_sizes: bool) -> None:
    """Raise InputError if an option does not go with this kind of ground truth."""
    if truth_format != "fixation-table":
        options.refuse(FOR_TABLES, "goes with a table of fixations")
        if options.stimuli:
            raise InputError("--stimuli goes with a table of fixations")
    if has_sizes:
        options.refuse(["size"], "goes with a table of fixations, which lacks the sizes")
    if truth_format != "masks":
        options.refuse(FOR_MASKS, "goes with masks")
    elif options.densities:
        raise InputError("--densities goes with fixations, not masks")
    if truth_format in ("masks", "densities"):
        unusable = [*FOR_CHOOSING, *FOR_GROUPING, *FOR_BLURRING, *FOR_POINTS]
        options.refuse(unusable, f"goes with fixations, not {truth_format}")
    if truth_format != "fixation-table" and COMPARED in options.titles:
        raise InputError("only a table has a column of groups; give lists, or --observer-table")
    if options.densities:
        unusable = [*FOR_BLURRING, *FOR_CHOOSING, *FOR_GROUPING]
        options.refuse(unusable, "cannot change the densities that --densities gives")


def _completed(dataset: Dataset, recording: Recording | None = None) -> Dataset:
    """Apply the options that work alike for standard data sets and the user's own."""
    options = dataset.options
    if options.skip_end_frames:
        # A table has no ground truth for the photos that it does not name.
        with_truth = list(dataset.spellings.keys() & dataset.names) or dataset.names
        if len(ends := end_frames(with_truth)) == len(with_truth):
            raise InputError(f"--skip-end-frames leaves no frame of {dataset.label}")
        dataset = dataset.without(ends, "skipped_end_frames")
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
        folder, names = base_of(options.densities), [*dataset.names, *dataset.skipped]
        files = match_files(names, folder, files=listed, allow_missing=True)
        check_found(dataset.names, files, folder)
        files = {name: files[name] for name in dataset.names}
        remarks = [*dataset.remarks, *pairing_remarks(files)]
        dataset = replace(dataset, density_files=_texts(files), remarks=remarks)
    options_on_points = {*FOR_CHOOSING, *FOR_GROUPING, "drop_outside", "lost_gaze"}
    is_changed = not options_on_points.isdisjoint(options.given())
    if recording or is_changed or dataset.truth_format == "fixation-file":
        return _with_fixations_surveyed(dataset, recording)
    return dataset


def _with_fixations_surveyed(dataset: Dataset, recording: Recording | None) -> Dataset:
    """Read and test the fixations, and note what was left out and who is in which group."""
    options = dataset.options
    images, left_out, remarks = dataset.survey(recording, is_guarded=True)
    if not any(len(gaze.points) for gaze in images.values()):
        raise InputError(f"{options.fixations or dataset.label} has no fixations inside the images")
    left_out.update(+recording.left_out if recording else {})
    # Every score draws on the other images' fixations, so it has the corrections of all.
    corrections = {name for gaze in images.values() for name in gaze.corrections}
    surveyed = replace(
        dataset,
        left_out=dataset.left_out | left_out,
        remarks=[*dataset.remarks, *remarks, *describe_choice(options)],
        corrections=sorted({*dataset.corrections, *corrections}),
    )
    if options.given().keys() & FOR_GROUPING:
        source = str(options.fixations or dataset.label)
        groups, remarks = find_groups(images, recording, options, source)
        surveyed = replace(surveyed, observer_groups=groups, remarks_on_groups=remarks)
    return surveyed.keeping(images)


def _with_masks_surveyed(dataset: Dataset) -> Dataset:
    """Find the masks' scale, remark on inverted masks, and skip empty ones if asked to."""
    files, options = list(dataset.truth_files.values()), dataset.options
    dataset = replace(dataset, mask_scale=folder_scale(files, options, SCALE_PATIENCE))
    remarks = inversion_remarks(files, lambda file: file_looks_inverted(file, options))
    dataset.remarks.extend(remarks)
    if not options.skip_empty:
        return dataset
    empty = {name for name in dataset.names if _is_empty(dataset, name)}
    if len(empty) == len(files):
        raise InputError(f"every mask in {Path(files[0]).parent} is empty")
    return dataset.without(empty, "skipped_empty_masks")


def _is_empty(dataset: Dataset, name: str) -> bool:
    try:
        return is_empty(dataset.read_mask(name))
    except InputError:
        return False  # reported when it is scored


def _truth_listing(folder: Path, truth_format: TruthFormat) -> Listing:
    """List the files of ground truth by their images' names, without any photos among them."""
    if truth_format == "fixation-maps":
        files = _listing(folder, "fixations", (*IMAGE_SUFFIXES, ".mat"))
        files = [entry for entry in files if entry[1].lower().endswith(".mat")] or files
    else:
        files = _listing(folder, truth_format)
    # MIT1003 keeps points and blurred maps, and one misnamed file, in one folder.
    tag = "_fixMap" if truth_format == "densities" else "_fixPts"
    files = [entry for entry in files if entry[0].endswith(tag)] or photos_and_truth(files)[1]
    return without_truth_tag(files)


def _listing(place: Path, content: str, suffixes: Sequence[str] = IMAGE_SUFFIXES) -> Listing:
    if not (files := find_files(place, content, suffixes)):
        raise InputError(f"{place} {'matches' if is_pattern(place) else 'holds'} no images")
    return files


def _texts(files: dict[str, Path]) -> dict[str, str]:
    return {name: str(file) for name, file in files.items()}
