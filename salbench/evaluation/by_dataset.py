"""Reading maps that lie as a run writes them: `maps/DATASET/METHOD`.

A method there has no folder of its own. It is written as `maps/*/METHOD`, and
`map_folders.folder_for` puts a data set in place of the star.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from salbench.cache.files import read_json
from salbench.datasets.catalogue import open_dataset
from salbench.datasets.pairing import IMAGE_SUFFIXES, listing
from salbench.evaluation.densities.names import FIT, REFERENCES, is_reference
from salbench.evaluation.layout import same_name, truth_by_name
from salbench.evaluation.map_folders import ANY_DATASET
from salbench.evaluation.run_folders import is_our_record

Datasets = Mapping[str, Mapping[str, Any]]  # the options of each, by its name


def one_for_each_method(
    given: Sequence[str | Path], truth: Mapping[str, Any], data_dir: Path
) -> list[str | Path]:
    """Return what the user gave, with such a layout's folders replaced by its methods."""
    datasets = truth_by_name(truth)
    paths = {each: Path(each).expanduser() for each in given if not is_reference(each)}
    # A shell turns `maps/*/bms` into one folder for each data set.
    in_layout = [path for path in paths.values() if _is_below_a_dataset(path, datasets)]
    dataset_counts = Counter(folder.parent for folder in {path.parent for path in in_layout})
    methods: list[str | Path] = []
    for each in given:
        if paths.get(each) in in_layout and dataset_counts[paths[each].parent.parent] > 1:
            methods.append(paths[each].parent.parent / ANY_DATASET / paths[each].name)
        elif each in paths and (inside := _methods_in(paths[each], datasets, data_dir)):
            methods += inside
        else:
            methods.append(each)
    return list(dict.fromkeys(methods))


def _is_below_a_dataset(path: Path, datasets: Datasets) -> bool:
    """Return whether a path is `maps/DATASET/METHOD`.

    One that has a subfolder for a data set is not: it lies below the name of its training data.
    """
    known = [*datasets, *_record_beside(path.parent.parent).get("datasets", ())]
    if not path.is_dir() or not any(same_name(path.parent.name, name) for name in known):
        return False
    return not any(same_name(each.name, name) for each in _subfolders(path) for name in datasets)


def _methods_in(folder: Path, datasets: Datasets, data_dir: Path) -> list[Path]:
    """Return the methods in `maps` or in `maps/DATASET`, or none if it is another folder."""
    if not folder.is_dir() or listing(folder, IMAGE_SUFFIXES, depth=0):
        return []
    record = _record_beside(folder.parent)
    if folder.name in record.get("datasets", ()):
        return [folder / method for method in _of_the_run(record, [folder])]
    of_datasets = {
        subfolder: name
        for subfolder in _subfolders(folder)
        for name in datasets
        if same_name(subfolder.name, name)
    }
    if record := _record_beside(folder):
        is_as_written = [each for each in of_datasets if each.name in record["datasets"]]
        methods = _of_the_run(record, is_as_written)
    else:
        methods = [
            method
            for subfolder, name in of_datasets.items()
            for method in _with_maps(subfolder, datasets[name], data_dir)
        ]
    return [folder / ANY_DATASET / method for method in dict.fromkeys(methods)]


def _record_beside(maps: Path) -> dict[str, Any]:
    """Return the record of the run whose `maps` folder this is, or an empty one."""
    file = maps.absolute().parent / "results" / "run.json"
    return read_json(file) if maps.absolute().name == "maps" and is_our_record(file) else {}


def _of_the_run(record: Mapping[str, Any], folders: Sequence[Path]) -> list[str]:
    """Return the methods of a run that have maps here. Earlier runs may have left others."""
    present = {method.name for folder in folders for method in _subfolders(folder)}
    return [name for name in record["methods"] if name in present and not _is_fitted(name)]


def _with_maps(folder: Path, options: Mapping[str, Any], data_dir: Path) -> list[str]:
    """Return the subfolders that have maps of a data set. One method's clips have none."""
    if listing(folder, IMAGE_SUFFIXES, depth=0):
        return []
    images = _image_names(options, data_dir)
    return [
        method.name
        for method in _subfolders(folder)
        if not _is_fitted(method.name)
        if any(name in images for name, _ in listing(method, IMAGE_SUFFIXES))
    ]


def _image_names(options: Mapping[str, Any], data_dir: Path) -> set[str]:
    """Return a data set's images, as far as folders tell them."""
    if "dataset" in options:
        return set(open_dataset(options["dataset"], data_dir).names)
    places = (options.get(key) for key in ("masks", "fixations", "densities", "images"))
    folders = [place for place in places if place and place.is_dir()]
    return {name for folder in folders for name, _ in listing(folder, IMAGE_SUFFIXES)}


def _is_fitted(method: str) -> bool:
    """Return whether a method's folder has only pictures of it, and not what was scored."""
    return method in REFERENCES or method.endswith(FIT)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if each.is_dir())
