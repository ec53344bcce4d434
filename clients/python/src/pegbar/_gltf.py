"""Finds the buffers and images that a glTF file keeps beside it."""

from __future__ import annotations

import json
import os
import posixpath
import re
import struct
from pathlib import Path
from urllib.parse import unquote

_GLB_HEADER = struct.Struct("<4s8xI4x")  # The magic, and the size of the JSON that follows.
# What may come before the first brace, in UTF-8 or UTF-16.
_BLANKS_AND_MARKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
# Control characters, and halves of characters, which JSON can spell.
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def files_beside(path: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files that `path` names as buffers and as images, by their URIs, if it is glTF.

    A file from a stranger must not make us upload anything else, so only regular files within
    its own folder count. The server says what is missing or malformed.
    """
    folder, document = path.parent.resolve(), _document(path)
    buffers, images = (
        {uri: file for uri in _uris(document.get(part)) if (file := _file_within(folder, uri))}
        for part in ("buffers", "images")
    )
    # The motion is worth having without an image.
    return buffers, {uri: file for uri, file in images.items() if os.access(file, os.R_OK)}


def _document(path: Path) -> dict[str, object]:
    with path.open("rb") as file:
        head = file.read(4096)
        if head.startswith(b"glTF") and len(head) >= _GLB_HEADER.size:
            file.seek(_GLB_HEADER.size)
            text = file.read(min(_GLB_HEADER.unpack_from(head)[1], path.stat().st_size))
        elif head.translate(None, _BLANKS_AND_MARKS).startswith(b"{"):
            text = head + file.read()
        else:
            return {}
    try:
        document = json.loads(_decode(text))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _decode(text: bytes) -> str:
    """As the server does. A GLB's text is sometimes padded with zeros."""
    try:
        return text.decode(json.detect_encoding(text)).rstrip("\0")
    except UnicodeDecodeError:
        return text.decode("cp1252", errors="replace").rstrip("\0")


def _uris(entries: object) -> list[str]:
    listed = entries if isinstance(entries, list) else []
    uris = (entry.get("uri") for entry in listed if isinstance(entry, dict))
    return [uri for uri in uris if isinstance(uri, str) and not uri.startswith("data:")]


def _file_within(folder: Path, uri: str) -> Path | None:
    # The glTF specification advises these repairs of what exporters write.
    repaired = uri.strip(" ").replace("\\", "/")
    name = posixpath.normpath(unquote(repaired))
    if _UNSENDABLE.search(uri) or name.split("/")[0] in ("", "..") or ":" in name or "\\" in name:
        return None
    try:
        file = (folder / name).resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        return None
    return file if file.is_relative_to(folder) and file.is_file() else None
