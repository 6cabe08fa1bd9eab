"""Downloading, unpacking and verifying a standard data set."""

import fcntl
import hashlib
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from gzip import BadGzipFile
from pathlib import Path, PurePosixPath

from salbench.datasets.catalogue import find_folder, how_to_supply, open_folder
from salbench.datasets.dataset import Dataset
from salbench.datasets.sources import Archive, Source, kept_archive
from salbench.datasets.synthetic import generate
from salbench.datasets.transfer import Progress, transfer
from salbench.errors import InputError

SCRATCH = ".salbench-fetch-"
MAX_UNPACKED_BYTES = 20 * 10**9


def fetch(source: Source, data_dir: Path, progress: Progress) -> None:
    """Put a whole data set in `data_dir`. Its folder appears complete or not at all."""
    if not (source.archives or source.synthetic):
        raise InputError(how_to_supply(source, data_dir))
    target = find_folder(data_dir, source.folder)
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} exists but holds no {source.images}; move it or fill it")
    data_dir.mkdir(parents=True, exist_ok=True)
    with _scratch(data_dir) as temporary:
        folder = temporary / source.folder
        if source.synthetic:
            generate(source, folder)
        for archive in source.archives:
            _obtain(archive, data_dir, temporary, folder, progress)
        try:
            dataset = open_folder(source, folder)
            if not dataset.images:
                raise InputError(f"{source.label} has no photos in {source.images}")
            verify(dataset, source.size)
        except InputError as error:
            cause = str(error).replace(f"{temporary}/", "")
            raise InputError(f"{cause}; check its archives in {data_dir / 'downloads'}") from None
        folder.replace(target)


def verify(dataset: Dataset, size: int | None) -> None:
    """Check the number of images, and that every file decodes."""
    if size and len(dataset.names) != size:
        raise InputError(f"{dataset.label} has {len(dataset.names)} images, not {size}")
    for name in dataset.names:
        if name in dataset.images:
            dataset.read_photo(name)
        if name in dataset.density_files:
            dataset.read_density(name)
        if dataset.kind == "objects":
            dataset.read_mask(name)
    if dataset.truth_format not in ("masks", "densities"):
        dataset.read_fixations()


@contextmanager
def _scratch(data_dir: Path) -> Iterator[Path]:
    """Yield a temporary folder, and remove those that a killed fetch has left.

    Each folder is locked while it is in use. So one that is not locked has been left behind.
    """
    for lock in data_dir.glob(f"{SCRATCH}*/lock"):
        with suppress(OSError), lock.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(dir=data_dir, prefix=SCRATCH) as folder,
        Path(folder, "new").open("w") as file,
    ):
        fcntl.flock(file, fcntl.LOCK_EX)
        Path(folder, "new").rename(Path(folder, "lock"))
        yield Path(folder)


def _obtain(
    archive: Archive, data_dir: Path, scratch: Path, folder: Path, progress: Progress
) -> None:
    """Unpack an archive into `folder`. Download it first, unless a copy has been kept."""
    kept = kept_archive(archive, data_dir)
    if kept.exists():
        if not _has_checksum(kept, archive):
            raise InputError(f"{kept} does not have the checksum {archive.checksum}")
        _unpack(kept, archive, scratch, folder, origin=str(kept))
        return
    downloaded, failures = scratch / archive.file, []
    for url in (archive.url, *archive.mirrors):
        try:
            transfer(url, downloaded, progress)
            if not _has_checksum(downloaded, archive):
                raise InputError("wrong checksum")
            _unpack(downloaded, archive, scratch, folder, origin="what arrived")
        except InputError as error:
            failures.append(f"{url} ({error})")
        else:
            kept.parent.mkdir(exist_ok=True)
            downloaded.replace(kept)
            return
    raise InputError(f"cannot download {' or '.join(failures)}; put a copy at {kept}")


def _has_checksum(file: Path, archive: Archive) -> bool:
    if not archive.checksum:
        return True
    algorithm, expected = archive.checksum.split(":")
    with file.open("rb") as content:
        return hashlib.file_digest(content, algorithm).hexdigest() == expected.lower()


def _unpack(file: Path, archive: Archive, scratch: Path, folder: Path, origin: str) -> None:
    """Unpack an archive, and move its wanted files to `folder`. `origin` names it in errors."""
    unpacked = Path(tempfile.mkdtemp(dir=scratch), "unpacked")
    unpacked.mkdir()
    try:
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as zipped:
                _check_size(sum(member.file_size for member in zipped.infolist()))
                zipped.extractall(unpacked)  # drops ".." and roots from names
        else:
            with tarfile.open(file) as tarred:
                _check_size(sum(member.size for member in tarred))
                _extract_plain_files(tarred, unpacked)
    except (zipfile.BadZipFile, tarfile.TarError, BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{origin} is not a sound archive: {error}") from None
    if not archive.take:
        litter = shutil.ignore_patterns("__MACOSX", ".*")
        shutil.copytree(
            unpacked, folder, ignore=litter, copy_function=shutil.move, dirs_exist_ok=True
        )
    for pattern, destination in archive.take.items():
        (folder / destination).mkdir(parents=True, exist_ok=True)
        for path in list(unpacked.glob(pattern)):
            if not path.name.startswith("."):
                path.replace(folder / destination / path.name)


def _extract_plain_files(tarred: tarfile.TarFile, folder: Path) -> None:
    """Extract a tar file, without links and without paths that lead out of the folder.

    `extractall` has no filter for this before Python 3.11.4.
    """
    for member in tarred:
        path = PurePosixPath(member.name)
        is_safe = member.isfile() and not path.is_absolute() and ".." not in path.parts
        if is_safe and (content := tarred.extractfile(member)):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("wb") as file:
                shutil.copyfileobj(content, file)


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise zipfile.BadZipFile(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB")
