"""Following each method through the runs, although methods come, go and change their names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.evaluation.scanpaths.names import ROWS
from salbench.regression.baseline import DatasetScores, MethodScores
from salbench.regression.history.order import Run
from salbench.regression.repeats import counterpart, with_rows


@dataclass(frozen=True, eq=False)
class Entry:
    """One method on one data set in one run."""

    run: str  # its label
    name: str
    dataset: DatasetScores = field(repr=False)  # with each row of repeats as a method

    @property
    def method(self) -> MethodScores:
        return self.dataset.methods[self.name]

    def alone(self, name: str, protocol: str) -> DatasetScores:
        """Return the data set with nothing but this method, under that name, and one protocol.

        `compare` would refuse two runs for what either lacks of the other's methods or protocols.
        """
        dataset = self.dataset
        members = dataset.repeats.get(self.name)
        # `compare` makes a row of repeats by itself, since it needs their spread.
        kept = {each: dataset.methods[each] for each in members} if members else {name: self.method}
        narrowed = {
            "methods": {
                each: method.model_copy(update={"scores": {protocol: method.scores[protocol]}})
                for each, method in kept.items()
            },
            "repeats": {name: members} if members else {},
            "failures": {},
            "protocols": [protocol],
            "conventions": {p: each for p, each in dataset.conventions.items() if p == protocol},
        }
        return dataset.model_copy(update=narrowed)


@dataclass
class Track:
    """One method on one data set, in the runs that have its scores."""

    dataset: str
    entries: list[Entry]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(entry.name for entry in self.entries))

    @property
    def title(self) -> str:
        """Its one name. Of several it is the part before the @ if they share that, or else all."""
        shared = {name.partition("@")[0] for name in self.names}
        if len(shared) == 1 and len(self.names) > 1:
            return shared.pop()
        return " → ".join(self.names)

    @property
    def subject(self) -> str:
        return f"{self.title} on {self.dataset}"

    @property
    def is_reference(self) -> bool:
        """Whether it is a row that joins every run, and which no change of the user's can move."""
        is_of_scanpaths = self.entries[0].dataset.kind == "scanpaths"
        return self.title == FLOOR or (is_of_scanpaths and self.title in ROWS)

    def is_called(self, name: str) -> bool:
        spelled_out = [entry.method.spelled_out for entry in self.entries]
        return name in (self.title, *self.names, *spelled_out)


def find_tracks(
    runs: Sequence[Run],
    datasets: Sequence[str] | None,
    methods: Sequence[str] | None,
    repeats: Mapping[str, Sequence[str]],
) -> list[Track]:
    """Return the wanted methods' tracks. A method that was renamed is wanted as "OLD:NEW"."""
    known = dict.fromkeys(name for run in runs for name in run.scores.datasets)
    if unknown := set(datasets or ()) - known.keys():
        raise InputError(f"no run has {min(unknown)}; choose from {', '.join(known)}")
    wanted = [text.split(":") for text in methods or ()]
    tracks = []
    for dataset in dict.fromkeys(datasets or known):
        tracks += _follow(dataset, _with_rows(runs, dataset, repeats), wanted)
    if not wanted:
        return [track for track in tracks if not track.is_reference] or tracks
    names = [name for each in wanted for name in each]
    for name in names:
        if not any(track.is_called(name) for track in tracks):
            raise InputError(f"no run has scores for {name}")
    return [track for track in tracks if any(map(track.is_called, names))]


def _with_rows(
    runs: Sequence[Run], dataset: str, declared: Mapping[str, Sequence[str]]
) -> dict[str, DatasetScores]:
    """Return a data set in each run that has it, by label. A row in any run is a row in all."""
    sides = {
        run.label: run.scores.datasets[dataset] for run in runs if dataset in run.scores.datasets
    }
    rows: dict[str, list[str]] = {}
    for side in sides.values():
        for row, members in side.repeats.items():
            rows[row] = list(dict.fromkeys([*rows.get(row, []), *members]))
    for label, side in sides.items():
        here = {*side.methods, *side.failures}
        present = {row: [name for name in rows[row] if name in here] for row in rows}
        sides[label] = with_rows(side, present, declared)
    return sides


def _follow(
    dataset: str, sides: Mapping[str, DatasetScores], wanted: Sequence[Sequence[str]]
) -> list[Track]:
    """Return the track of each method of one data set. A repeat has its own only if `wanted`."""
    tracks: list[Track] = []
    for label, side in sides.items():
        members = {member for row in side.repeats.values() for member in row}
        members -= {name for names in wanted for name in names}
        free = [name for name in side.methods if name not in members]
        names = [_name_in(side, track, wanted) for track in tracks]
        for track, name in zip(tracks, names, strict=True):
            # Several tracks may lead to one name, as a sweep's points do to the one that stays.
            is_its_own = name == track.entries[-1].name or names.count(name) == 1
            if name in free and is_its_own:
                track.entries.append(Entry(label, name, side))
                free.remove(name)
        tracks += [Track(dataset, [Entry(label, name, side)]) for name in free]
    return tracks


def _name_in(side: DatasetScores, track: Track, wanted: Sequence[Sequence[str]]) -> str:
    """Return a track's name in the next run: one that it has had or was given, or a variant's."""
    given = [name for names in wanted if not set(names).isdisjoint(track.names) for name in names]
    last = track.entries[-1]
    for name in [last.name, *track.names, *given]:
        if name in side.methods or name in side.failures:
            return name
    return counterpart(last.name, last.dataset, side)
