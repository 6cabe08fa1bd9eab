"""Finding the image files in a folder, and which image each one belongs to.

An image's name is its file's path below the folder, with `/` and without the extension.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from salbench.archives.paths import is_folder, scan
from salbench.datasets.clips import sequence_of
from salbench.errors import InputError
from salbench.file_checks import HIDDEN, IMAGE_SUFFIXES

JPEG_SUFFIXES = (".jpg", ".jpeg")
MAX_DEPTH = 3
_TRUTH_WORDS = "gt|mask|label|fix|fixpts|fixations|fixmap|fixlocs|seg|segmentation|anno|density"
_TRUTH_TAG = re.compile(rf"[_\-.](?:{_TRUTH_WORDS})$", re.IGNORECASE)
_TRUTH_PREFIX = re.compile(rf"(?<![^/])(?:{_TRUTH_WORDS})[_\-.](?=[^/]+$)", re.IGNORECASE)
_SEPARATOR = re.compile(r"[_\-. ]")
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)  # a number, a word or one other character
# What tells one split or clip from another in a prefix or a tag. The 3 of F3Net does not.
_DISTINCTION = re.compile(r"\d+(?![\da-z])|train|test|val")

Listing = list[tuple[str, str]]  # name and file, below a folder


class MissingFilesError(InputError):
    pass


def list_images(folder: str | Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> dict[str, Path]:
    """Return a folder's image files by name, sorted. If it has none, use its subfolders."""
    return by_name(listing(folder, suffixes), folder)


def listing(folder: str | Path, suffixes: Collection[str], depth: int = MAX_DEPTH) -> Listing:
    """List a folder's files that have these suffixes. If it has none, list its subfolders'."""
    files, subfolders = [], []
    try:
        for entry, is_subfolder in scan(folder):
            stem, dot, suffix = entry.rpartition(".")
            if entry.startswith(HIDDEN):
                continue
            if is_subfolder:
                subfolders.append(entry)
            elif dot + suffix.lower() in suffixes:
                files.append((stem, entry))
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
    if files or not depth:
        return sorted(files)
    return [
        (f"{subfolder}/{name}", f"{subfolder}/{file}")
        for subfolder in sorted(subfolders)
        for name, file in listing(Path(folder, subfolder), suffixes, depth - 1)
    ]


def by_name(files: Listing, folder: str | Path) -> dict[str, Path]:
    """Return each name's path, or raise InputError if two files have one name."""
    found: dict[str, str] = {}
    for name, file in files:
        if found.setdefault(name, file) != file:
            raise _two_files(folder, name, found[name], file)
    folder = Path(folder)
    return {name: folder / file for name, file in found.items()}


def photos_and_truth(files: Listing) -> tuple[Listing, Listing]:
    """Split a folder's files into photos and ground truth.

    If the folder holds only one kind, both parts are all of its files.
    """
    names = {name for name, _ in files}
    tagged = [entry for entry in files if _untagged(entry[0]) != entry[0]]
    lossless = [entry for entry in files if not entry[1].lower().endswith(JPEG_SUFFIXES)]
    if 0 < len(tagged) < len(files) and all(_untagged(name) in names for name, _ in tagged):
        return sorted(set(files) - set(tagged)), tagged
    if 0 < len(lossless) < len(files):
        photos = sorted(set(files) - set(lossless))
        spelt = {name: name for name, _ in photos}
        if all(_owner(name, spelt) for name, _ in lossless):
            return photos, lossless
    return files, files


def without_truth_tag(files: Listing) -> Listing:
    """Name the files for their images, where each has a tag such as `_gt` or a prefix `gt_`."""
    for pattern in (_TRUTH_TAG, _TRUTH_PREFIX):
        if all(pattern.search(name) for name, _ in files):
            return [(pattern.sub("", name), file) for name, file in files]
    return files


def match_files(
    names: Iterable[str],
    folder: str | Path,
    *,
    files: Listing | None = None,
    allow_missing: bool = False,
) -> dict[str, Path]:
    """Return each named image's file in `folder`, or among `files` of that folder.

    Either side may add one prefix and one tag throughout, and the name of a frame's clip. Files
    that belong to none of the names are ignored.
    """
    folder, names = Path(folder), list(names)
    if files is None:
        files = _listing_for(names, folder)
    files = [(_spelling(name), file) for name, file in files]
    spelt = {_spelling(name): name for name in names}
    found = next(filter(None, _ways_to_match(spelt, files, folder)), {})
    if not (allow_missing and found):
        check_found(names, found, folder, "" if found or not files else files[0][1])
    return {name: folder / found[name] for name in names if name in found}


def pairing_remarks(files: Mapping[str, Path]) -> list[str]:
    """Return a remark if paired names share only their middle, as `cat_1` and `dog_1` do."""
    for name, file in files.items():
        stems = _stem(_spelling(name)), _spelling(file.stem)
        stem, file_stem = (f"_{_SEPARATOR.sub('_', text)}_" for text in stems)
        if stem not in file_stem and file_stem not in stem:
            return [f"{file.name} is paired with the image {name}, and the other files likewise."]
    return []


def check_found(
    names: Sequence[str], found: Mapping[str, object], folder: str | Path, example: str = ""
) -> None:
    """Raise MissingFilesError if any of these names has no file."""
    if missing := [name for name in names if name not in found]:
        raise MissingFilesError(
            f"{folder} has no file for {len(missing)} of {len(names)} images: {some(missing)}"
            + (f" (its files are named like {example})" if example else "")
        )


def names_of(written: Iterable[str], files: Listing) -> dict[str, str]:
    """Return the name of each image that a table writes as a stem, a file name or a path.

    `files` show how deep the folders go, and the zeros that a spreadsheet has taken from 0001.
    """
    depth = max((name.count("/") for name, _ in files), default=0)
    exact = {_spelling(name): name for name, _ in files}
    guesses: dict[str, set[str]] = {}
    for name in exact.values():
        parent, slash, stem = name.rpartition("/")
        if slash:
            guesses.setdefault(_spelling(stem), set()).add(name)
        for number in filter(str.isdecimal, _SEPARATOR.split(stem)):
            short = parent + slash + (number.lstrip("0") or "0")
            guesses.setdefault(short, set()).add(parent + slash + number)
    # A name lacks its clip's part, which a table may still write, as in `kite/Imgs/0`.
    in_parts = {_spelling(file.rpartition(".")[0]): name for name, file in files if "/" in file}
    names = {}
    for text in written:
        parts = text.replace("\\", "/").split("/")
        stem, dot, suffix = parts[-1].rpartition(".")
        if dot + suffix.lower() in IMAGE_SUFFIXES:
            parts[-1] = stem
        tails = [_spelling("/".join(parts[-count:])) for count in range(depth + 1, 0, -1)]
        known = [exact[tail] for tail in tails if tail in exact]
        if (with_part := _spelling("/".join(parts[-depth - 2 :]))) in in_parts:
            known.insert(0, in_parts[with_part])
        known += [min(guesses[tail]) for tail in tails[:1] if len(guesses.get(tail, ())) == 1]
        names[text] = known[0] if known else tails[0]
    return names


def count_images(folder: str | Path) -> int:
    return len(listing(folder, IMAGE_SUFFIXES))


def some(names: Sequence[str], limit: int = 5) -> str:
    """List the first few names, for a message."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _listing_for(names: list[str], folder: Path) -> Listing:
    """List a folder's files for these images.

    Only the subfolders in the images' names are listed. So a stray picture above those subfolders
    does not hide them.
    """
    own, files = listing(folder, IMAGE_SUFFIXES, depth=0), []
    for clip in sorted(set(map(sequence_of, names)) - {""}):
        if is_folder(folder / clip):
            inside = listing(folder / clip, IMAGE_SUFFIXES, depth=1)
            if len({sequence_of(name) for name, _ in inside}) == 1:  # as in `kite/maps/0.png`
                files += [(f"{clip}/{_stem(name)}", f"{clip}/{file}") for name, file in inside]
        elif folder.as_posix().endswith(f"/{clip}"):  # it is the folder of this one clip
            files += [(f"{clip}/{name}", file) for name, file in own]
    if files and all("/" in name for name in names):
        return files
    return [*own, *files] or listing(folder, IMAGE_SUFFIXES)


def _ways_to_match(
    names: Mapping[str, str], files: Listing, folder: Path
) -> Iterator[dict[str, str]]:
    """Yield each name's file under one rule after another, from the surest to the least sure."""
    short_names, short_files = dict(_without_clip([*names.items()])), _without_clip(files)
    spellings = [(names, files), (short_names, short_files)]
    if short_files != files:  # each clip's name would otherwise be taken for another method's
        spellings.reverse()
    for spelt, listed in spellings:
        yield _match(spelt, listed, folder)
        yield _match(spelt, listed, folder, prefixed=True)
        yield _match_shortened(spelt, listed, folder)
    # One side may keep all its clips in one folder, with `kite_0` for `kite/0`.
    flat_names = {spelt.replace("/", "_"): name for spelt, name in short_names.items()}
    if len(flat_names) == len(names):
        yield _match(flat_names, [(n.replace("/", "_"), file) for n, file in short_files], folder)
    yield _match_middles(short_names, short_files, folder)


def _without_clip(files: Listing) -> Listing:
    """Name `kite/kite_0` as `kite/0`, if every name repeats that of its clip."""
    shortened = []
    for name, file in files:
        parent, _, stem = name.rpartition("/")
        # With a separator at both ends, the clip's name is found only as a whole.
        marked, clip = (f"_{_SEPARATOR.sub('_', text)}_" for text in (stem, _stem(parent)))
        start = marked.find(clip)
        if not parent or start < 0 or marked == clip:
            return files
        before, after = stem[:start], stem[start + len(clip) - 1 :]
        shortened.append((f"{parent}/{before + after if after else before[:-1]}", file))
    return shortened if len(dict(shortened)) == len(dict(files)) else files


def _match(
    names: Mapping[str, str], files: Listing, folder: Path, prefixed: bool = False
) -> dict[str, str]:
    """Return each name's file. The files may add one tag, and with `prefixed` one prefix too."""
    found: dict[str, str] = {}
    prefixes: dict[str, str] = {}
    tags: dict[str, str] = {}
    for stem, file in files:
        readings = _without_prefix(stem) if prefixed else [("", stem)]
        owners = [(prefix, owner) for prefix, rest in readings if (owner := _owner(rest, names))]
        if not owners:
            continue
        # The shortest tag is the likeliest: `run_1_map_7` is image 7.
        prefix, (name, tag) = min(owners, key=lambda each: len(each[1][1]))
        prefixes.setdefault(prefix.lower(), file)
        if tag:
            tags.setdefault(tag.lower(), file)
        if found.setdefault(name, file) != file:
            raise _two_files(folder, name, found[name], file)
    for affixes in (prefixes, tags):
        if len(affixes) > 1:
            first, second = list(affixes.values())[:2]
            raise InputError(f"{folder} mixes files of different methods: {first} and {second}")
    return found


def _match_shortened(names: Mapping[str, str], files: Listing, folder: Path) -> dict[str, str]:
    """Pair names with files that lack a prefix or tag which all the names share.

    Files that also add their own are left to `_match_middles`.
    """
    stems = Counter(stem for stem, _ in files)
    parent, slash, first = next(iter(names), "").rpartition("/")
    prefixes = ["", *(prefix for prefix, _ in _without_prefix(parent + slash + first))]
    tags = ["", *(first[each.start() :] for each in _SEPARATOR.finditer(first))]
    best: dict[str, str] = {}
    for prefix in prefixes:
        for tag in filter(lambda tag: not tag or _has_letters(tag), tags):
            pattern = re.compile(rf"((?:.*/)?){re.escape(prefix)}([^/]+){re.escape(tag)}")
            parts = {name: pattern.fullmatch(spelt) for spelt, name in names.items()}
            if all(parts.values()):
                short = {each[1] + each[2]: name for name, each in parts.items() if each}
                if len(short.keys() & stems) > len(best):
                    best = _match(short, [entry for entry in files if entry[0] in short], folder)
    return best


def _match_middles(names: Mapping[str, str], files: Listing, folder: Path) -> dict[str, str]:
    """Pair names that are equal once each side has lost the prefix and the tag that it shares.

    Another split or clip is no such pair: `test_1` and `train_1`, or `clip1_7` and `clip2_7`.
    """
    middles, affixes = _middles(names)
    file_middles, file_affixes = _middles([stem for stem, _ in files])
    if _name_other_clips(affixes.lower(), file_affixes.lower()):
        return {}
    short = {middle: names[spelt] for spelt, middle in middles.items()}
    listed = [(file_middles[stem], file) for stem, file in files if stem in file_middles]
    return _match(short, [entry for entry in listed if entry[0] in short], folder)


def _name_other_clips(ours: str, theirs: str) -> bool:
    """Return whether two sides' prefixes and tags name different clips or splits."""
    if ours != theirs and re.sub(r"\d+", "0", ours) == re.sub(r"\d+", "0", theirs):
        return True
    if not (_DISTINCTION.search(ours) and _DISTINCTION.search(theirs)):
        return False
    shorter, longer = sorted(("_".join(_SEPARATOR.split(text)) for text in (ours, theirs)), key=len)
    return f"_{shorter.strip('_')}_" not in f"_{longer}_"


def _middles(names: Collection[str]) -> tuple[dict[str, str], str]:
    """Return each name without the words that all of them start and end with, and those words."""
    stems = [_TOKEN.findall(stem) for stem in set(map(_stem, names))]
    if len(stems) < 2:
        return {}, ""
    start = _shared_start(stems)
    end = _shared_start([tokens[len(start) :][::-1] for tokens in stems])[::-1]
    # A prefix or a tag has letters: `1_2` is another image than `1_1`.
    prefix, tag = (text if _has_letters(text) else "" for text in map("".join, (start, end)))
    middles = {}
    for name in names:
        parent, slash, stem = name.rpartition("/")
        middles[name] = parent + slash + stem.removeprefix(prefix).removesuffix(tag)
    return middles, f"{prefix} {tag}"


def _shared_start(lists: list[list[str]]) -> list[str]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))
    return [column[0] for column in columns]


def _stem(name: str) -> str:
    return name.rpartition("/")[2]


def _without_prefix(name: str) -> Iterator[tuple[str, str]]:
    """Yield each prefix that the name may have, and the name without it."""
    parent, slash, stem = name.rpartition("/")
    for separator in _SEPARATOR.finditer(stem):
        if _has_letters(prefix := stem[: separator.end()]):
            yield prefix, parent + slash + stem[separator.end() :]


def _owner(stem: str, names: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the longest name that the stem starts with, and the tag after it, or else None."""
    if stem in names:
        return names[stem], ""
    for separator in reversed(list(_SEPARATOR.finditer(stem, stem.rfind("/") + 1))):
        head, tag = stem[: separator.start()], stem[separator.start() :]
        # A tag has letters: `cat_2` is another image, not a method's map of `cat`.
        if head in names and _has_letters(tag):
            return names[head], tag
    return None


def _untagged(name: str) -> str:
    return _TRUTH_PREFIX.sub("", _TRUTH_TAG.sub("", name))


def _has_letters(text: str) -> bool:
    return any(character.isalpha() for character in text)


def _spelling(name: str) -> str:
    """Return a name in one spelling, whichever system stored it.

    macOS stores accents as separate characters, and an ASCII locale leaves bytes undecoded.
    """
    if name.isascii():
        return name
    name = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ")


def _two_files(folder: str | Path, name: str, first: str, second: str) -> InputError:
    return InputError(f"{folder} has two files for the image {name}: {first} and {second}")
