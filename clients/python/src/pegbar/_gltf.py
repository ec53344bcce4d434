"""Finds the buffers that a glTF file keeps beside it."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from urllib.parse import unquote

_GLB_HEADER = struct.Struct("<4s8xI4x")  # The magic, and the size of the JSON that follows.


def buffers_beside(path: Path) -> dict[str, Path]:
    """The files that `path` names as buffers, by their URIs. Empty if it is not glTF.

    A file from a stranger must not make us upload anything else, so only regular files within
    its own folder count. The server says what is missing or malformed.
    """
    folder = path.parent.resolve()
    found = {uri: _file_within(folder, uri) for uri in _buffer_uris(path)}
    return {uri: file for uri, file in found.items() if file is not None}


def _buffer_uris(path: Path) -> list[str]:
    with path.open("rb") as file:
        head = file.read(4096)
        if head.startswith(b"glTF") and len(head) >= _GLB_HEADER.size:
            file.seek(_GLB_HEADER.size)
            text = file.read(min(_GLB_HEADER.unpack_from(head)[1], path.stat().st_size))
        elif head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            text = head + file.read()
        else:
            return []
    try:
        uris = [buffer.get("uri") for buffer in json.loads(text)["buffers"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return []
    return [uri for uri in uris if isinstance(uri, str) and not uri.startswith("data:")]


def _file_within(folder: Path, uri: str) -> Path | None:
    name = unquote(uri)
    if not uri.isprintable() or name.startswith("/") or ":" in name or "\\" in name:
        return None
    if ".." in name.split("/"):
        return None
    try:
        file = (folder / name).resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        return None
    return file if file.is_relative_to(folder) and file.is_file() else None
