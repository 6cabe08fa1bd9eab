"""Reading a model's scanpaths from any file that fixations are read from.

The options of the ground truth do not apply to it. Its coordinates are the images' own pixels,
from 0, unless a size is given.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from salbench.archives.paths import is_folder
from salbench.datasets.dataset import Dataset
from salbench.datasets.formats.cells import TABLE_SUFFIXES
from salbench.datasets.gaze.eyelink import EYELINK_SUFFIXES
from salbench.datasets.gaze.placing import place_on_images
from salbench.datasets.gaze.reading import read_recording
from salbench.datasets.gaze.recording import Gaze, Recording, Shape
from salbench.datasets.gaze.viewings import rows_of_scanpaths, why_no_scanpaths
from salbench.datasets.options import TruthOptions
from salbench.datasets.pairing import names_of
from salbench.datasets.recorded import files_of_recording
from salbench.errors import InputError

OWN_SIZE = "images"  # as a size: the coordinates are each image's own pixels
_TEXT_SUFFIXES = (*TABLE_SUFFIXES, *EYELINK_SUFFIXES, ".json")
_ENOUGH_TO_JUDGE, _ENOUGH_TO_JUDGE_FINELY = 30, 100  # fixations
MOST_SEEMING_PADDED = 0.1  # of the scanpaths. A model that clips its points has a few.


def holds_scanpaths(place: str | Path) -> bool:
    """Return whether a method's path is a file of fixations, or a folder of nothing else."""
    path = Path(place).expanduser()
    if not path.is_dir():
        return path.name.lower().endswith((*_TEXT_SUFFIXES, ".mat")) and not is_folder(path)
    has_tables = False
    for file in path.rglob("[!.]*"):
        if file.is_file() and not file.stem.lower().startswith("readme"):
            if not file.name.lower().endswith(_TEXT_SUFFIXES):
                return False
            has_tables = True
    return has_tables


def without_table_suffix(path: Path) -> Path:
    """Return the path that a method is named after: `model` for the file `model.csv`."""
    return path.with_suffix("") if path.is_file() and holds_scanpaths(path) else path


@dataclass(frozen=True)
class Predicted:
    images: dict[str, Gaze]  # those of the data set that have scanpaths, in the images' pixels
    left_out: Counter[str]  # by reason


@dataclass(frozen=True)
class ScanpathFile:
    """A file of predicted scanpaths, or a folder of such files, and how to read it."""

    place: str
    size: str | None = None  # at which the model saw every image
    columns: str | None = None

    @property
    def files(self) -> list[Path]:
        place = Path(self.place)
        if not place.exists():
            raise InputError(f"cannot read {place}: there is no such file")
        if not (files := files_of_recording(place, TruthOptions())):
            raise InputError(f"{place} holds no tables of scanpaths")
        return files

    def read(self, dataset: Dataset) -> Predicted:
        """Return its scanpaths on a data set's images."""
        try:
            return self._read(dataset)
        except InputError as error:
            # The readers' advice names the options of the ground truth.
            advice = str(error).replace("--columns", "--scanpath-columns")
            raise InputError(advice.replace("--size", "--scanpath-size")) from None

    def _read(self, dataset: Dataset) -> Predicted:
        observed = dataset.read_gaze()
        options = TruthOptions(
            columns=self.columns, size=None if self.size == OWN_SIZE else self.size
        )
        recording = self._recording(options, dataset.options.task)
        left_out = +recording.left_out
        if left_out["repeated_rows"] and "order" not in recording.columns:
            raise InputError(
                f"{self.place} has many rows that repeat the point before, as gaze samples do; if "
                "each is a fixation, number them in a column called order"
            )
        named = self._by_name(recording, dataset)
        images = {
            name: replace(gaze, shape=options.stated_shape or gaze.shape or observed[name].frame)
            for name, gaze in named.items()
            if name in observed and len(gaze.points)
        }
        left_out["images_without_ground_truth"] = len(
            named.keys() - {*dataset.names, *dataset.skipped}
        )
        if table := recording.table:
            units = TruthOptions(coordinates="shares" if table.in_shares else "pixels")
            images = place_on_images(images, units, table, self.place)
        if not self.size:
            self._refuse_smaller_images(images, observed)

        for name, gaze in images.items():
            if problem := why_no_scanpaths(gaze):
                raise InputError(
                    f"{self.place}: the fixations on {name} are no scanpaths: {problem}; pass "
                    "--columns observer=TITLE,order=TITLE if columns of other titles number the "
                    "samples and their fixations"
                )
            try:
                images[name] = on_image(gaze, observed[name].frame, dataset.options.drop_outside)
            except InputError as error:
                advice = "pass --size WxH if the model saw another size, or else --drop-outside"
                raise InputError(f"{self.place}: on {name}, {error}; {advice}") from None
            left_out["dropped_fixations"] += len(gaze.points) - len(images[name].points)
        self._refuse_padding(images)
        return Predicted(images, +left_out)

    def _recording(self, options: TruthOptions, task: str | None) -> Recording:
        """Read the viewings of the ground truth's task, or all of them if the file names none."""
        if task is None:
            return read_recording(self.files, options)
        try:
            return read_recording(self.files, replace(options, task=task))
        except InputError:
            recording = read_recording(self.files, options)
            if "task" in recording.columns:
                raise
            return recording

    def _by_name(self, recording: Recording, dataset: Dataset) -> dict[str, Gaze]:
        """Return the predicted fixations under the data set's own names for its images."""
        known = [(name, f"{name}.png") for name in (*dataset.names, *dataset.skipped)]
        # The ground truth's table may spell a name in a way that only its photos explain.
        as_in_truth = {text: name for name, text in dataset.spellings.items()}
        spellings: dict[str, str] = {}
        for text, name in names_of(recording.images, known).items():
            if (other := spellings.setdefault(as_in_truth.get(text, name), text)) != text:
                raise InputError(f"{self.place} has two names for one image: {other} and {text}")
        return {name: recording.images[text] for name, text in spellings.items()}

    def _refuse_smaller_images(
        self, images: Mapping[str, Gaze], observed: Mapping[str, Gaze]
    ) -> None:
        """Stop if the scanpaths keep to the top left, as those made on reduced images do."""
        if not images:
            return
        ours, theirs = (
            np.concatenate([each[name].points / each[name].frame[::-1] for name in images])
            for each in (images, observed)
        )
        are_shares = max(gaze.points.max() for gaze in images.values()) <= 1
        if are_shares or _seem_reduced(ours, theirs):
            raise InputError(
                f"{self.place}: the scanpaths keep to the top left of the images; pass --size WxH "
                f"if the model saw them at that size, 1x1 for shares, or {OWN_SIZE} if it is so"
            )

    def _refuse_padding(self, images: Mapping[str, Gaze]) -> None:
        """Stop if many scanpaths were filled up to one length, as those in one array are."""
        paths = [gaze.points[rows] for gaze in images.values() for rows in rows_of_scanpaths(gaze)]
        if (padded := count_ending_in_zeros(paths)) > MOST_SEEMING_PADDED * len(paths):
            raise InputError(
                f"{self.place}: {padded} of the {len(paths)} scanpaths end with several fixations "
                "at x=0, y=0, like padding; remove those, or put them at 0.5 if they are real"
            )
        if (padded := count_ending_in_copies(paths)) > MOST_SEEMING_PADDED * len(paths):
            raise InputError(
                f"{self.place}: {padded} of the {len(paths)} scanpaths end with copies of one "
                "fixation, like padding; remove those, or move each by 0.001 if they are real"
            )


def count_ending_in_zeros(paths: list[np.ndarray]) -> int:
    """Count the scanpaths that end with two fixations at x=0, y=0, and have one elsewhere."""
    return int(sum(path.any() and not path[-2:].any() for path in paths))


def count_ending_in_copies(paths: list[np.ndarray]) -> int:
    """Count the scanpaths that end with one point three times, unless the model often stays put."""
    ending = earlier = 0
    for path in paths:
        moves = np.flatnonzero(np.diff(path, axis=0).any(axis=1))
        if len(moves) > 1:  # with fewer, it is a model that stares
            ending += len(path) - moves[-1] > 3
            earlier += moves[-1] >= len(moves)
    return int(ending) if ending > 2 * earlier else 0


def _seem_reduced(predicted: np.ndarray, observed: np.ndarray) -> bool:
    """Return whether points, as shares of their images, were predicted on smaller copies.

    A model that keeps to the centre also stays off the right and bottom edges. But its leftmost
    and topmost points then lie further in than the observers', and not further out.
    """
    if len(predicted) < _ENOUGH_TO_JUDGE or not len(observed):
        return False
    ours, theirs = (np.quantile(each, [0.25, 0.5, 0.75], axis=0) for each in (predicted, observed))
    if predicted.max() < 0.7 and (ours[1] < 0.8 * theirs[1]).all():
        return True
    is_shifted = (ours[1:] < 0.93 * theirs[1:]).all() and (ours[0] < theirs[0]).all()
    return bool(len(predicted) >= _ENOUGH_TO_JUDGE_FINELY and predicted.max() < 0.9 and is_shifted)


def on_image(gaze: Gaze, shape: Shape, drop_outside: bool) -> Gaze:
    """Return predicted fixations in the pixels of an image of this shape.

    Models often clip to the width and height, so the right and bottom edges count as inside.
    """
    extent, wanted = np.array(gaze.frame[::-1]), np.array(shape[::-1], float)
    is_inside = np.asarray(((gaze.points >= 0) & (gaze.points <= extent)).all(axis=1))
    if not (drop_outside or is_inside.all()):
        x, y = gaze.points[~is_inside][0]
        raise InputError(f"x={x:g}, y={y:g} lies outside the {extent[0]}×{extent[1]} pixels")
    points = np.clip(gaze.exact_points * (wanted / extent), 0, np.nextafter(wanted, 0))
    return replace(gaze, points=points, unrounded=None, shape=shape).where(is_inside)
