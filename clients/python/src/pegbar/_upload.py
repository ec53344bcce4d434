"""Sends files to the server in pieces."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from pegbar import _gltf, _methods
from pegbar._session import Session
from pegbar.errors import InvalidFileError, LimitExceededError
from pegbar.poses import Progress
from pegbar.v1.file_service_pb2 import ImportSource, UploadedFile, UploadPieceRequest

_PIECE_BYTES = 2 << 20
_MAX_BYTES = 2 << 30


def label(path: Path) -> str:
    """The file's name as valid UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")


def upload(
    session: Session, paths: Sequence[Path], progress: Progress | None
) -> list[ImportSource]:
    """Uploads files and their resources, after checking that all are there and not too large."""
    _total_size(paths)
    resources = [_gltf.buffers_beside(path) for path in paths]
    total = _total_size([*paths, *(file for named in resources for file in named.values())])
    send = _sender(session, total, progress)
    return [
        ImportSource(
            file=send(label(path), path), resources=[send(*entry) for entry in named.items()]
        )
        for path, named in zip(paths, resources)
    ]


def upload_one(session: Session, path: Path, progress: Progress | None) -> UploadedFile:
    """Uploads a file that has no resources."""
    return _sender(session, _total_size([path]), progress)(label(path), path)


def _sender(
    session: Session, total: int, progress: Progress | None
) -> Callable[[str, Path], UploadedFile]:
    done = 0

    def send(name: str, path: Path) -> UploadedFile:
        nonlocal done
        uploaded = UploadedFile(name=name, size=path.stat().st_size)
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                reply = session.call(_methods.UPLOAD_PIECE, UploadPieceRequest(data=piece))
                uploaded.pieces.append(reply.piece)
                done += len(piece)
                if progress:
                    progress(done, total)
        return uploaded

    return send


def _total_size(paths: Sequence[Path]) -> int:
    total = 0
    for path in paths:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InvalidFileError(f'"{path}" is not a regular file')
        total += status.st_size
        if total > _MAX_BYTES:
            raise LimitExceededError(f'"{path}" takes the import past its limit of 2 GiB')
    return total
