"""`salbench.pack`: one archive with a run's report and results, such as a paper's supplement."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from salbench.cache.files import DAMAGED, digest, replacing
from salbench.cache.outputs import check_replaceable
from salbench.errors import InputError, public_call
from salbench.evaluation.run_folders import PACK_COMMENT
from salbench.metrics.protocol_files import protocol_as_yaml
from salbench.regression.baseline import refuse_outdated
from salbench.reports.pack.copying import Copier
from salbench.reports.pack.maps import map_files, methods_with_maps
from salbench.reports.pack.readme import readme
from salbench.reports.render import draw
from salbench.reports.view import View
from salbench.runs.report_files import ReportFiles
from salbench.runs.results import Results

Files = Iterable[tuple[str, bytes]]  # each one's name in the archive, and its content
_ALREADY_COMPRESSED = (".png", ".jpg", ".jpeg", ".xlsx", ".zip")


@public_call
def pack(
    results: str | Path | Results,
    out: str | Path,
    *,
    anonymous: bool = False,
    maps: bool = False,
    photos: bool = False,
    overwrite: bool = False,
    cores: int = 1,
    say: Callable[[str], None] = lambda remark: None,
) -> Path:
    """Write a run's page, tables, figures, results and config into the zip file `out`.

    With `anonymous` it holds no path, address, user name or host name. `maps` adds the maps, and
    `photos` the small photographs in the figures and on the page. `say` is told what is left out.
    """
    out = Path(out).expanduser().absolute()
    if out.suffix.lower() != ".zip":
        raise InputError(f"a pack is a zip file, so its name must end in .zip, unlike {out.name}")
    folder = results.folder if isinstance(results, Results) else Path(results).expanduser()
    results = Results.open(folder.absolute())
    refuse_outdated(results)
    has_maps = methods_with_maps(results) if maps else {}
    if maps and not any(has_maps.values()):
        raise InputError(f"the maps of {folder} have gone or changed; leave out --maps")
    inputs = [results.map_path(d, m, results.record.datasets[d].images[0]) for d, m in has_maps]
    inputs.append(results.folder / "results" / "pictures.zip")
    check_replaceable({out: _is_our_pack(out)} if out.exists() else {}, inputs, overwrite=overwrite)

    view = _as_last_drawn(results)
    copier = Copier(view, anonymous=anonymous, photos=photos)
    without_maps = dict.fromkeys(copier.name(m) for (_, m), found in has_maps.items() if not found)
    if without_maps:
        say(f"The maps of {', '.join(without_maps)} have gone or changed, and are left out.")
    pictures = _pictures_of(view, cores)
    # The report is drawn from the copy, so it can show nothing that was left out of that. The
    # copy's paths are relative, and must find no file.
    with TemporaryDirectory(prefix="salbench-") as temporary, chdir(temporary):
        copy = _as_last_drawn(copier.copy(Path(temporary, "pack"), pictures))
        # With their ledger, so that `salbench report` may replace them in the unpacked folder.
        report = ReportFiles(copy.results.folder)
        for name, content in sorted(draw(copy, cores, say).files.items()):
            report.write(name, content)
        files = dict(_files_in(copy.results.folder)) | dict(_protocol_files(copy.results))
        names = [*files, *(["maps/"] if maps else [])]
        text = readme(copy, names, anonymous=anonymous, without_maps=without_maps)
    of_maps = (
        map_files(results, dataset, method, copier.name, anonymous=anonymous)
        for (dataset, method), found in has_maps.items()
        if found
    )
    _write_zip(out, chain([("README.md", text.encode())], sorted(files.items()), *of_maps))
    return out


def _as_last_drawn(results: Results) -> View:
    """Return the results under the settings of their last report, which `report` may have set."""
    last = View.of(results).last_report
    return View.of(results, last.settings if last.shows(results) else None)


def _pictures_of(view: View, cores: int) -> dict[str, bytes]:
    """Return the stored pictures. For results of 0.2.0, which has none, they are made now."""
    if view.last_report.results and view.last_report.shows(view.results):
        return view.pictures.stored
    return draw(view, cores).pictures


def _files_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    for file in folder.rglob("*"):
        if file.is_file():
            yield file.relative_to(folder).as_posix(), file.read_bytes()


def _protocol_files(results: Results) -> Iterator[tuple[str, bytes]]:
    """Yield the protocols that came from files. No one can add a method without them."""
    for dataset in results.record.datasets.values():
        for name in dataset.protocol_files:
            text = protocol_as_yaml(dataset.protocol(name))
            yield f"protocols/{Path(name).name}", text.encode()


def _write_zip(out: Path, files: Files) -> None:
    """Write an archive whose bytes depend on nothing but the files' names and contents."""
    with replacing(out) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)  # which has a fixed date
            entry.external_attr = 0o644 << 16
            if not name.lower().endswith(_ALREADY_COMPRESSED):
                entry.compress_type = zipfile.ZIP_DEFLATED
            archive.writestr(entry, content)
        archive.comment = _seal(archive)


def _seal(archive: zipfile.ZipFile) -> bytes:
    """Return the comment that marks an archive as ours, for as long as no one changes it."""
    contents = digest([(entry.filename, entry.CRC) for entry in archive.infolist()])
    return PACK_COMMENT + contents.encode()


def _is_our_pack(path: Path) -> bool:
    with suppress(*DAMAGED, IsADirectoryError), zipfile.ZipFile(path) as archive:
        return archive.comment == _seal(archive) and not path.is_symlink()
    return False
