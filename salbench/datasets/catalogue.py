"""Finding a standard data set on disk, under any of its usual spellings."""

import re
from pathlib import Path

from salbench.datasets.dataset import Dataset
from salbench.datasets.images import read_shape
from salbench.datasets.pairing import JPEG_SUFFIXES, list_images
from salbench.datasets.sources import SOURCES, Source
from salbench.errors import InputError
from salbench.file_checks import PHOTO_SUFFIXES

MIT1003_SIDE = 1024
TORONTO_SIZE = SOURCES["toronto"].size
_PHOTO_FOLDERS = ("images", "image", "imgs", "img", "im", "stimuli")
_MASK_FOLDERS = ("masks", "mask", "gt", "gts", "ground_truth", "ground_truth_mask")


def standard_name(spelling: str) -> str | None:
    """Return a standard data set's name, as `dut-omron` for DUT-O, or None for any other."""
    key = _key(spelling)
    for name, source in SOURCES.items():
        if key in map(_key, (name, *source.spellings)):
            return name
    return None


def find_folder(parent: Path, name: str) -> Path:
    """Return a data set's subfolder, in any case or usual spelling, or else `parent / name`."""
    known = standard_name(name)
    return _find(parent, [name, known, *SOURCES[known].spellings] if known else [name])


def find_source(name: str) -> Source:
    if not (known := standard_name(name)):
        raise InputError(f"unknown data set {name!r}; choose from {', '.join(SOURCES)}")
    return SOURCES[known]


def is_present(source: Source, data_dir: Path) -> bool:
    return any(path.exists() for path in _layout(source, find_folder(data_dir, source.folder)))


def how_to_supply(source: Source, data_dir: Path) -> str:
    """Return a message that says where to put a data set that cannot be downloaded."""
    folder = find_folder(data_dir, source.folder)
    return (
        f"{source.label} has no address to download it from; get it from its authors, and put the "
        f"photos in {folder / source.images} and the masks in {folder / source.truth}"
    )


def open_dataset(name: str, data_dir: Path) -> Dataset:
    """Find the files of a standard data set. `opening.open_standard` then applies the options."""
    source, data_dir = find_source(name), Path(data_dir)
    if is_present(source, data_dir):
        return open_folder(source, find_folder(data_dir, source.folder))
    if not (source.archives or source.synthetic):
        raise InputError(how_to_supply(source, data_dir))
    raise InputError(
        f"{name} is not in {data_dir}; pass the right --data-dir, or run "
        f"`salbench fetch --datasets {name}`"
    )


def open_folder(source: Source, folder: Path) -> Dataset:
    """Pair the photos and the ground truth in a standard data set's folder, and count them."""
    images, truth = _layout(source, folder)
    # Masks alone are enough to score given maps.
    has_photos = images.exists() or source.kind == "fixations"
    suffixes = JPEG_SUFFIXES if images == truth else PHOTO_SUFFIXES
    photos = list_images(images, suffixes) if has_photos else {}
    truths = _truth_files(source, truth, list(photos))
    if source.keep:
        photos = {name: file for name, file in photos.items() if source.keep(name)}
        truths = {name: file for name, file in truths.items() if source.keep(name)}
    if has_photos and (lost := sorted(truths.keys() - photos)):
        raise InputError(f"{truths[lost[0]]} has no image in {images}")
    # A complete set may have spare images: DUT-OMRON had four until 2018.
    if len(truths) < source.size and (lost := sorted(photos.keys() - truths)):
        raise InputError(f"{photos[lost[0]]} has no ground truth in {truth}")
    if not 0 < len(truths) <= source.size:
        raise InputError(f"{folder} holds {len(truths)} images; {source.label} has {source.size}")

    names = sorted(truths, key=_natural_order)
    label, sigma, former_sigma = source.label, None, None
    if source.sigma:
        side = max(read_shape(photos[names[0]]))
        sigma = round(source.sigma * side, 6)
        if source.former_sigma:
            former_sigma = round(source.former_sigma * side, 6)
        if source.folder == "mit1003" and side < MIT1003_SIDE:
            label += ", half size" if 2 * side == MIT1003_SIDE else ", reduced"
    needs_shapes = source.truth_format == "fixation-file"
    return Dataset(
        label,
        {name: str(photos[name]) for name in names if has_photos},
        {name: str(truths[name]) for name in names},
        source.truth_format,
        source.size,
        sigma,
        former_sigma=former_sigma,
        synthetic=source.synthetic,
        note=source.note,
        shapes={name: read_shape(photos[name]) for name in names if needs_shapes},
    )


def _layout(source: Source, folder: Path) -> tuple[Path, Path]:
    """Return the paths of the photos and the ground truth, as released or as people repack them."""
    photo_places, truth_places = (
        [path, path.partition("/")[2] or path] for path in (source.images, source.truth)
    )
    if source.kind == "objects":
        photo_places += [*source.other_layout[:1], *_PHOTO_FOLDERS]
        truth_places += [*source.other_layout[1:], *_MASK_FOLDERS]
        if source.images == source.truth:  # `Imgs` may hold only the photos
            truth_places = [*_MASK_FOLDERS, *truth_places]
    truth = _find(folder, truth_places)
    return _find(folder, photo_places), truth if truth.exists() else folder / source.truth


def _find(parent: Path, places: list[str]) -> Path:
    """Return the first of these relative paths that exists, whatever its case and punctuation."""
    for place in places:
        path = parent
        for part in place.split("/"):
            if not (path / part).exists() and path.is_dir():
                alike = sorted(
                    each.name for each in path.iterdir() if _key(each.name) == _key(part)
                )
                if len(alike) > 1:
                    raise InputError(f"{path} holds both {alike[0]} and {alike[1]}; keep one")
                part = alike[0] if alike else part
            path /= part
        if path.exists():
            return path
    return parent / places[0]


def _key(spelling: str) -> str:
    return re.sub(r"[-_ ]", "", spelling.lower())


def _truth_files(source: Source, path: Path, names: list[str]) -> dict[str, Path]:
    """Return each image's file of ground truth. Several images may share one file."""
    if source.truth_format == "masks":
        return list_images(path, suffixes=(".png", ".bmp"))
    if source.truth_format != "fixation-maps":
        if not path.is_file():
            raise InputError(f"{path} is missing")
        if source.truth_format == "toronto":
            names = [name for name in names if name.isdigit() and 0 < int(name) <= TORONTO_SIZE]
        return dict.fromkeys(names, path)
    if matrices := list_images(path, suffixes=(".mat",)):
        return matrices
    # One official MIT1003 file lacks the underscore; sorting lets a proper name override it.
    points = sorted(list_images(path).items(), key=lambda item: item[0].endswith("_fixPts"))
    return {re.sub("_?fixPts$", "", stem): file for stem, file in points if stem.endswith("fixPts")}


def _natural_order(name: str) -> tuple[int, str]:
    return (len(name) if name.isdigit() else 0), name
