"""Finding the maps in users' folders, and choosing the images that are scored."""

import filecmp
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from salbench.archives.paths import as_unpacked, is_folder, place_in_archive, scan
from salbench.cache.files import read_json
from salbench.datasets.catalogue import standard_name
from salbench.datasets.dataset import Dataset
from salbench.datasets.pairing import IMAGE_SUFFIXES, listing, pairing_remarks
from salbench.datasets.predicted import without_table_suffix
from salbench.errors import InputError
from salbench.evaluation.densities.names import FIT, free_of_references, is_reference
from salbench.evaluation.layout import same_name
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.run_folders import is_a_pack, results_in

ANY_DATASET = "*"  # as in `maps/*/METHOD`
_HOLDS_ANY_MAPS = re.compile(r"^(saliency.?|sal.?)?(maps?|results?|pred\w*|out\w*)$", re.IGNORECASE)


@dataclass(frozen=True)
class NamedFolders:
    """The methods that a user gave to `evaluate`, each under a name of its own."""

    # In the user's order: the names of folders, `center-fitted`, `human`, and paths of results.
    listed: list[str]
    folders: dict[str, Path]  # by name, with the baseline's folder even if it is not listed
    ig_baseline: str  # a name, perhaps with "+fit"; or as the user gave it, if it is no folder

    def name_of(self, given: str | Path) -> str:
        """Return what stands in `listed` for something that the user gave."""
        if is_reference(given):
            return str(given)
        wanted = _absolute(Path(given).expanduser())
        names = (name for name, path in self.folders.items() if _absolute(path) == wanted)
        return next(names, str(wanted))


def name_folders(given: Sequence[str | Path], ig_baseline: str | None) -> NamedFolders:
    """Name each folder, and find the one that `ig_baseline` means."""
    unnamed = {each: str(each) for each in given if is_reference(each)}
    unnamed |= {
        each: str(_absolute(Path(each).expanduser()))
        for each in given
        if each not in unnamed and results_in(each)
    }
    paths = [Path(each).expanduser() for each in given if each not in unnamed]
    baseline = ig_baseline or ""
    baseline_folder, suffix = _find_baseline(baseline, paths)
    names = _distinct_names([*paths, baseline_folder] if baseline_folder else paths)
    listed = [unnamed.get(each) or names[_absolute(Path(each).expanduser())] for each in given]
    folders = {names[_absolute(path)]: path for path in paths}
    if baseline_folder:
        folders.setdefault(names[_absolute(baseline_folder)], baseline_folder)
        baseline = names[_absolute(baseline_folder)] + suffix
    return NamedFolders(list(dict.fromkeys(listed)), folders, baseline)


def folder_for(method: Path, dataset: str, all_datasets: Collection[str]) -> Path:
    """Return the subfolder or archive that is named after the data set, or else the method's."""
    if method.parent.name == ANY_DATASET:
        return _below_the_dataset(method.parent.parent, dataset, method.name)
    method = maps_root(method, dataset, all_datasets)
    if dataset and is_folder(method / dataset):
        return method / dataset
    inside = sorted(scan(method)) if dataset else []
    found = [
        method / name for name, is_subfolder in inside if is_subfolder and same_name(name, dataset)
    ]
    if not found and not place_in_archive(method):
        archives = (
            method / name for name, _ in inside if not name.lower().endswith(IMAGE_SUFFIXES)
        )
        named = [each for each in archives if same_name(as_unpacked(each).name, dataset)]
        found = [folder_for(each, dataset, all_datasets) for each in named if is_folder(each)]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} could both be the maps for {dataset}")
    return found[0] if found else method


def _below_the_dataset(maps: Path, dataset: str, method: str) -> Path:
    """Return `maps/DATASET/METHOD`, or else `maps`, which has no maps of any image."""
    folders = [each / method for each in sorted(maps.glob("*")) if (each / method).is_dir()]
    if not folders:
        raise InputError(f"no subfolder of {maps} has a folder {method}")
    found = [each for each in folders if same_name(each.parent.name, dataset)]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} could both be the maps for {dataset}")
    return found[0] if found else maps


def maps_root(method: Path, dataset: str = "", all_datasets: Collection[str] = ()) -> Path:
    """Return a method's folder of maps. In an archive, it may lie below some leading folders.

    Those end at one that is named like the archive, and before one that is named for a data set.
    """
    _refuse_other_folders(method)
    place = place_in_archive(method)
    if not place or place.inside:
        return method
    own_name = as_unpacked(method).name
    while len(inside := scan(method)) == 1:
        name, is_subfolder = inside[0]
        if not is_subfolder or _is_for_other_data(name, dataset, all_datasets):
            break
        if same_name(name, own_name):
            return method / name
        if same_name(name, dataset) or (dataset and standard_name(name)):
            break
        method /= name
    return method


def _is_for_other_data(folder: str, dataset: str, all_datasets: Collection[str]) -> bool:
    """Return whether a folder's name, such as `Net_ECSSD`, tells of another data set or clip."""
    words = [folder, *re.split(r"[_ .]", folder)]
    if not dataset or any(same_name(word, dataset) for word in words):
        return False
    if standard_name(dataset) and any(map(standard_name, words)):
        return True
    differs_in_numbers = re.sub(r"\d+", "0", folder) == re.sub(r"\d+", "0", dataset)
    return differs_in_numbers or any(same_name(w, other) for w in words for other in all_datasets)


def _remarks_on_leading_folder(folder: Path, dataset: Dataset) -> list[str]:
    """Say which folder of an archive was read, if its name may be that of other data."""
    place = place_in_archive(folder)
    if not place or not place.inside or _HOLDS_ANY_MAPS.search(folder.name):
        return []
    expected = as_unpacked(Path(place.archive)).name, dataset.label
    if any(same_name(folder.name, name) for name in expected) or not listing(
        folder, IMAGE_SUFFIXES, depth=0
    ):
        return []
    return [
        f"The maps in {Path(place.archive).name}/{place.inside} are taken to be of this data set."
    ]


def _refuse_other_folders(method: Path) -> None:
    """Raise InputError if a method's folder does not exist, or is part of a run's output."""
    if method.is_file() and not is_folder(method):
        raise InputError(f"{method} is no folder of maps, nor a zip, tar or HDF5 file of them")
    if not is_folder(method):
        raise InputError(f"cannot read the folder {method}: there is no such folder")
    if is_a_pack(method):
        raise InputError(f"{method} holds a run's results; unpack it, and give the folder")
    real = method.resolve()
    for out in (real, real.parent, real.parent.parent):
        # With `--out .`, the user's own maps may lie in the same folder.
        if real in _folders_of_run(out) and not listing(method, IMAGE_SUFFIXES, depth=0):
            raise InputError(
                f"{method} holds a run's results, not one method's maps of these data sets; "
                f"give {out}, or a folder such as {out / 'maps'}/DATASET/METHOD"
            )


def _folders_of_run(out: Path) -> list[Path]:
    """Return the folders of a run in `out` that are no method's, or none if there is no run."""
    if not (out / "results" / "scores.npz").is_file():
        return []
    record = read_json(out / "results" / "run.json")
    datasets = record.get("datasets", ()) if isinstance(record, dict) else ()
    names = ("results", "maps", "tables", "logs", *(f"maps/{name}" for name in datasets))
    return [out, *(out / name for name in names)]


@dataclass(frozen=True)
class Selection:
    """The images of one data set that are scored, and the folders' maps of them."""

    names: list[str]
    maps: dict[str, dict[str, Path]]  # method -> image -> file, for the methods that have any
    missing: list[str]  # images that are left out because some folder has no map of them
    spare_maps: dict[str, int]  # by method, the files that belong to no image


def select_images(
    dataset: Dataset,
    folders: Mapping[str, Path],
    options: ScoringOptions,
    received: Collection[str] | None = None,
) -> Selection:
    """Choose the images to score. `folders` are what `folder_for` gave, by method.

    Methods are compared with each other, so all of them are scored on the same images. A pairing
    that the user should see is added to the data set's remarks. `received` are the images
    that other runs' results have, if any join this one.
    """
    wanted = dataset.names[: options.limit]
    found, spare_maps = {}, {}
    for method, given in folders.items():
        folder = above_the_clips(given, dataset.names)
        if _holds_maps_for(folder, dataset):
            found[method] = dataset.find_maps(folder, wanted, options.allow_missing)
            spare_maps[method] = dataset.count_spare_maps(folder)
            remarks = pairing_remarks(found[method]) + _remarks_on_leading_folder(folder, dataset)
            dataset.remarks.extend(each for each in remarks if each not in dataset.remarks)
    has_all = {name: all(name in files for files in found.values()) for name in wanted}
    if received is not None and options.allow_missing:
        has_all = {name: has_all[name] and name in received for name in wanted}
    names = [name for name in wanted if has_all[name]]
    if not names:
        raise InputError(f"no image of {dataset.label} has a map in every folder")
    return Selection(
        names=names,
        maps={method: {name: files[name] for name in names} for method, files in found.items()},
        missing=[name for name in wanted if not has_all[name]],
        spare_maps=spare_maps,
    )


def refuse_shared_maps(
    datasets: Mapping[str, Dataset], selections: Mapping[str, Selection], methods: Collection[str]
) -> None:
    """Raise InputError if one map would be scored as the map of two different photographs.

    Many data sets number their images from 1, so a folder without subfolders matches them all.
    """
    for method in methods:
        first_use: dict[Path, tuple[str, str]] = {}
        for dataset, selection in selections.items():
            for image, file in selection.maps.get(method, {}).items():
                other, other_image = first_use.setdefault(file, (dataset, image))
                if other == dataset:
                    continue
                if cause := _why_not_same(datasets[other], other_image, datasets[dataset], image):
                    raise InputError(
                        f"{file} would be scored on both {other} and {dataset}, {cause}; "
                        f"put {method}'s maps in subfolders that are named after the data sets"
                    )


def _why_not_same(one: Dataset, one_image: str, other: Dataset, other_image: str) -> str:
    """Return why two data sets' images cannot be taken for the same, or "" if they can."""
    if one_image in one.images and other_image in other.images:
        photos = one.images[one_image], other.images[other_image]
        return "" if filecmp.cmp(*photos, shallow=False) else "whose photographs differ"
    same_truth = Path(one.truth_files[one_image]).samefile(other.truth_files[other_image])
    return "" if same_truth else "whose photographs are not known to be the same"


def above_the_clips(folder: Path, images: Collection[str]) -> Path:
    """Go back up in an archive, if a part of the images' names was taken for a leading folder."""
    subfolders = _top_subfolders(images)
    is_one_of_them = folder.name in subfolders and not is_folder(folder / folder.name)
    return folder.parent if is_one_of_them and place_in_archive(folder.parent) else folder


def _top_subfolders(images: Collection[str]) -> set[str]:
    return {name.partition("/")[0] for name in images if "/" in name}


def _holds_maps_for(folder: Path, dataset: Dataset) -> bool:
    """Return False if the folder has only subfolders, and those are other data sets'."""
    if listing(folder, IMAGE_SUFFIXES, depth=0):
        return True
    # A name may hold its clip in place of a subfolder, as `kite_0` does.
    clips = _top_subfolders(dataset.names) or {
        name.rpartition("_")[0] for name in dataset.names[:1]
    }
    return any(clip and is_folder(folder / clip) for clip in clips)


def _find_baseline(baseline: str, listed: Sequence[Path]) -> tuple[Path | None, str]:
    """Return the folder that the baseline means, if any, and "+fit" if it is to be fitted."""
    if not baseline or is_reference(baseline):
        return None, ""
    spellings = [(baseline, "")]
    if baseline.endswith(FIT):
        spellings.append((baseline.removesuffix(FIT), FIT))
    names = _distinct_names(listed)
    for text, suffix in spellings:
        path = Path(text).expanduser()
        matches = [each for each in listed if each.resolve() == path.resolve()]
        matches = matches or [
            each for each in listed if text in (names[_absolute(each)], each.name)
        ]
        if len({_absolute(each) for each in matches}) > 1:
            raise InputError(f"the baseline {text} could be {matches[0]} or {matches[1]}")
        if matches or is_folder(path):
            return (matches[0] if matches else path), suffix
    return None, ""


def _distinct_names(folders: Sequence[Path]) -> dict[Path, str]:
    """Name each absolute path after its end, with as many parts as tell the folders apart."""
    paths = list(dict.fromkeys(map(_absolute, folders)))
    unpacked = [without_table_suffix(as_unpacked(path)) for path in paths]
    # An archive keeps its extension only beside another of its name, or beside its own folder.
    shown = [
        new if unpacked.count(new) == 1 else old for old, new in zip(paths, unpacked, strict=True)
    ]
    names: list[str] = []
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        names = ["-".join(path.parts[1:][-depth:]).lstrip(".") for path in shown]
        if len({name.casefold() for name in names}) == len(names):
            break
    else:
        if paths:
            raise InputError("two of the folders differ only in capitals or dots; rename one")
    return {path: free_of_references(name) for path, name in zip(paths, names, strict=True)}


def _absolute(path: Path) -> Path:
    # Not `resolve`: a link keeps its own name, which the user chose for the method.
    return Path(os.path.abspath(path))  # noqa: PTH100
