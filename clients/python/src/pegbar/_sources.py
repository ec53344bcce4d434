"""Works out what is sent for a file: its own bytes and resources, or what it converts to."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from dataclasses import dataclass, field, replace
from pathlib import Path

from pegbar import _files, _gltf, convert
from pegbar.errors import InvalidFileError
from pegbar.v1.converted_file_pb2 import ConvertedFile

_MAX_PATH_BYTES = 4096
_DEFAULT_TAKE = re.compile(r"Take ?\d*|mixamo\.com|Unreal Take|Scene")


@dataclass(frozen=True)
class Source:
    """One file to import.

    Attributes:
        path: Where it is.
        resources: The files that go with it, by the names that it has for them.
        converted: A serialised ConvertedFile, which is sent in its place.
        digest: Set where the server cannot work it out from what is sent.
    """

    path: Path
    resources: dict[str, Path] = field(default_factory=dict)
    converted: bytes | None = None
    digest: str = ""

    def size(self) -> int:
        """The count of bytes to send."""
        if self.converted is not None:
            return len(self.converted)
        return sum(map(regular_size, (self.path, *self.resources.values())))


def prepare(path: Path, *, with_images: bool = True) -> Source:
    """Converts the file if the server does not read its format."""
    format = converted_format(path)
    if format == "USD" and text(path.absolute()) != str(path.absolute()):
        raise InvalidFileError(
            f'cannot import "{text(path)}": OpenUSD opens only paths that are UTF-8; rename it'
        )
    if format:
        converted = convert.read(path)
        message = converted.message.SerializeToString()
        return Source(path, converted=message, digest=converted.digest)
    buffers, images = _gltf.files_beside(path)
    if with_images or not images:
        return Source(path, buffers | images)
    return Source(path, buffers, digest=_digest(path, buffers | images))


def named_after_file(source: Source) -> Source:
    """Drops the name of an only take if it is its program's default, which many files share."""
    message = ConvertedFile.FromString(source.converted or b"")
    takes = message.takes.clips
    if len(takes) != 1 or not _DEFAULT_TAKE.fullmatch(takes[0].name):
        return source
    takes[0].name = ""
    return replace(source, converted=message.SerializeToString())


def converted_format(path: Path) -> str | None:
    """One of "FBX", "USD" and "Alembic", or None for what the server reads."""
    regular_size(path)
    return convert.format_of(path)


def find_digest(path: Path) -> str:
    """What the library knows a file by, unless it is a USD stage of several layers."""
    buffers, images = _gltf.files_beside(path)
    return _digest(path, buffers | images)


def regular_size(path: Path) -> int:
    """Refuses a folder, a pipe or a device, which could not be read twice or to its end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InvalidFileError(f'"{text(path)}" is not a regular file')
    return status.st_size


def label(path: Path) -> str:
    """The file's name as valid UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")


def text(path: Path | str) -> str:
    """A path as valid UTF-8, in which other bytes are spelt out, so that two stay different."""
    return os.fsencode(path).decode(errors="backslashreplace")


def origin(path: Path) -> str:
    """What a stage is refreshed by. Links stay, as one may be moved on to each new version."""
    whole = text(os.path.abspath(path)).encode()  # noqa: PTH100 - Path would resolve links
    if len(whole) > _MAX_PATH_BYTES:
        start = f"{hashlib.sha256(whole).hexdigest()}...".encode()
        whole = start + whole[len(start) - _MAX_PATH_BYTES :]
    return whole.decode(errors="ignore")


def _digest(path: Path, resources: dict[str, Path]) -> str:
    return _files.digest([path, *(resources[name] for name in sorted(resources))])
