"""Files that may lie in a folder or a zip, and the stems by which they pair with images."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from scenetext.core.errors import InputError
from scenetext.io.paths import part_suffix

MAX_UNPACKED_MB = 64
_DECORATIONS = re.compile(r"^(?:poly_gt_|gt_|res_)+|(?:_gt)+$", re.IGNORECASE)


def pairing_stem(name: str) -> str:
    """What `photos/img_1.jpg`, `gt_img_1.txt`, `res_img_1.txt` and `img_1_GT.png` share."""
    return _DECORATIONS.sub("", PurePosixPath(name.replace("\\", "/")).stem)


def image_key(name: str, frame: int | None = None, page: int | None = None) -> str:
    """The stem that tells this image, frame or page from the others in a set."""
    return pairing_stem(name) + part_suffix(frame, page)


@dataclass(frozen=True)
class File:
    """A file on disk, or the `member` of a zip there."""

    path: Path
    member: str | None = None
    size: int = 0
    """A member's unpacked bytes, as the zip's index gives them."""

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def read_bytes(self) -> bytes:
        ((_, content),) = read_files([self])
        return content


def list_files(path: Path) -> list[File]:
    """The visible files in a folder or zip at any depth, sorted; or the one file named.

    Zips in a folder are opened too, unless they have been unpacked beside themselves.
    """
    if path.is_dir():
        return [file for inside in _walk(path) for file in list_files(inside)]
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not _is_zip(path):
        return [File(path)]
    with _naming_failures(File(path)), zipfile.ZipFile(path) as archive:
        members = sorted((i.filename, i.file_size) for i in archive.infolist() if not i.is_dir())
    return [File(path, m, size) for m, size in members if _is_visible(PurePosixPath(m).parts)]


def read_files(
    files: list[File], max_unpacked_mb: int = MAX_UNPACKED_MB
) -> Iterator[tuple[File, bytes]]:
    """Each file with its content. A zip's index is read once, not once for each member."""
    if (unpacked_mb := sum(file.size for file in files) / 1e6) > max_unpacked_mb:
        raise InputError(
            f"{max(files, key=lambda file: file.size).path}: {unpacked_mb:.0f} MB to unpack is over"
            f" the limit of {max_unpacked_mb} MB for a zip; if that size is right, unpack it first"
        )
    archives: dict[Path, zipfile.ZipFile] = {}
    try:
        for file in files:
            with _naming_failures(file):
                if file.member is None:
                    content = file.path.read_bytes()
                else:
                    if file.path not in archives:
                        archives[file.path] = zipfile.ZipFile(file.path)
                    with archives[file.path].open(file.member) as stream:
                        content = stream.read(file.size + 1)  # An index may understate the size.
            yield file, content
    finally:
        for archive in archives.values():
            archive.close()


def decode_lines(file: File, content: bytes) -> list[str]:
    """The lines of UTF-8 text, whatever their endings."""
    try:
        return re.split(r"\r\n|\r|\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}:{line}: not UTF-8 text; save the file as UTF-8") from error


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Unlike `rglob`, follows links to folders, and does not keep quiet about unreadable ones."""
    if (real := folder.resolve()) in above:
        return
    with _naming_failures(File(folder)):
        paths = sorted(path for path in folder.iterdir() if _is_visible((path.name,)))
    for path in paths:
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file() and not (_is_zip(path) and path.with_suffix("").is_dir()):
            yield path


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _is_visible(parts: tuple[str, ...]) -> bool:
    return not any(part.startswith(".") or part == "__MACOSX" for part in parts)


@contextmanager
def _naming_failures(file: File) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{file}: cannot read the zip: {error}") from error
