"""The copy of `results/` that goes into a pack."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from salbench.cache.files import read_arrays, write_arrays, write_text
from salbench.errors import InputError
from salbench.reports import last_report
from salbench.reports.last_report import LastReport, digest_of_results
from salbench.reports.pack.anonymous import NOBODY, Anonymiser
from salbench.reports.view import View
from salbench.runs import stored, stored_pictures
from salbench.runs.code_version import CodeVersion
from salbench.runs.result_texts import CONFIG, RECORD, ResultTexts
from salbench.runs.results import Results
from salbench.runs.stored_pictures import PHOTOS, PictureNames
from salbench.yaml_files import read_yaml

_ARRAYS = ("scores.npz", "curves.npz", "own.npz", "attributes.npz", "maps.npz", "losses.npz")


class Copier:
    """Copies results without the list of their input files, and if asked without any names."""

    def __init__(self, view: View, *, anonymous: bool, photos: bool) -> None:
        self.view, self.with_photos = view, photos
        self.source = view.results.folder / "results"
        # As it is stored, without the rows of repeats that opening adds.
        self.record = stored.read(self.source).record.model_dump(mode="json")
        for name, dataset in self.record["datasets"].items():
            dataset["has_void"] = view.results.has_void(name)
        self.config = self._read_config()
        self.last_report = LastReport(
            settings=view.settings,
            users_files=view.users_files.named_by(view.settings, view.record.report),
            published=view.published,
            without_photos=not photos,
        ).model_dump(mode="json")
        self.anonymiser = self._anonymiser() if anonymous else None

    def name(self, text: str) -> str:
        """Return a name, or any other text, as the copy has it."""
        return self.anonymiser.text(text) if self.anonymiser else text

    def copy(self, out: Path, pictures: Mapping[str, bytes]) -> Results:
        """Write `out/results`, and return it opened."""
        folder = out / "results"
        for name in (each for each in _ARRAYS if (self.source / each).is_file()):
            arrays = read_arrays(self.source / name)
            renamed = {"/".join(map(self.name, key.split("/"))): arrays[key] for key in arrays}
            write_arrays(folder / name, renamed, compress=False)
        texts = ResultTexts(out)
        texts.write(RECORD, json.dumps(self._values(self.record), indent=1).encode())
        if self.config:
            text = yaml.safe_dump(self._values(self.config), sort_keys=False, allow_unicode=True)
            texts.write(CONFIG, text.encode())
        if self.with_photos and (self.source / "stages").is_dir():  # they start at a photograph
            shutil.copytree(self.source / "stages", folder / "stages")

        copy = Results.open(out)
        last = self._values(self.last_report) | {"results": digest_of_results(copy)}
        write_text(folder / last_report.FILE, json.dumps(last))
        renamed_pictures = self._renamed_pictures(pictures, copy)
        stored_pictures.write_pictures(folder / stored_pictures.FILE, renamed_pictures)
        return copy

    def _values(self, value: Any) -> Any:
        return self.anonymiser.values(value) if self.anonymiser else value

    def _read_config(self) -> dict[str, Any]:
        try:
            config = read_yaml(self.source / "config.yaml")
        except InputError:  # it is missing, or was edited
            return {}
        config.pop("out", None)
        return config

    def _anonymiser(self) -> Anonymiser:
        """Remove what is only there to identify a run, and return what cleans the rest."""
        record, directory = self.record, self.record["directory"]
        methods = record["methods"].values()
        settings = [
            *(method[key] for method in methods for key in ("parameters", "changed", "learned")),
            *(record[key] for key in ("directory", "sweeps", "report")),
            [str(self.view.record.out), self.config, self.last_report["settings"]],
            [str(file) for file in self.view.published.files] if self.view.published else [],
        ]
        anonymiser = Anonymiser(settings, Path(directory))
        record |= {"command": "salbench run --config results/config.yaml", "directory": ""}
        record["host"] = NOBODY
        for method in methods:  # a commit can be looked up, and a library may be the lab's own
            method["code"] = CodeVersion().model_dump()
        # These may quote anything that a user's code has printed.
        for failure in record["failures"]:
            failure["message"] = f"{failure['method']} failed"
        record["unavailable"] = dict.fromkeys(record["unavailable"], "it was not available")
        for key in ("directory", "data_dir"):
            self.config.pop(key, None)
        return anonymiser

    def _renamed_pictures(self, pictures: Mapping[str, bytes], copy: Results) -> dict[str, bytes]:
        """Return the pictures under the names that they have in the copy."""
        results, new_names = self.view.results, {}
        with_pictures = {name.partition("/")[0] for name in pictures}
        for dataset, record in results.record.datasets.items():
            old, new = PictureNames(results, dataset), PictureNames(copy, self.name(dataset))
            methods = {cell.method for cell in results.cells(dataset)}
            for place in range(len(record.images)):
                new_names[old.photo(place)] = new.photo(place)
                if old.truth(place).partition("/")[0] in with_pictures:
                    new_names[old.truth(place)] = new.truth(place)
                    new_names |= {old.map(place, m): new.map(place, self.name(m)) for m in methods}
        renamed = {}
        for name, content in pictures.items():
            subject, dot, ending = name.partition(".")
            if subject in new_names and (self.with_photos or not name.startswith(PHOTOS)):
                renamed[new_names[subject] + dot + ending] = content
        return renamed
