"""The connection to a server."""

from __future__ import annotations

import getpass
import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from pegbar import _decode, _encode, _enums, _library_messages, _methods, _upload
from pegbar._files import FilePath
from pegbar._layouts import Layouts
from pegbar._session import Session
from pegbar.edit import Edit
from pegbar.ghosts import GhostStream
from pegbar.grpc_transport import GrpcTransport
from pegbar.library import BundleImportResult
from pegbar.playback import Cue, PlaybackStream
from pegbar.poses import Progress, encode_query
from pegbar.reader import MAIN_LIBRARY, Reader
from pegbar.records import ImportResult, Info, RedoResult, UndoResult
from pegbar.selector import Names
from pegbar.transport import Transport
from pegbar.v1 import edit_service_pb2, file_service_pb2, ghost_pb2

DEFAULT_ADDRESS = "127.0.0.1:7340"


class Client(Reader):
    """A connection to a Pegbar server, made on first use. Thread-safe.

    Args:
        address: HOST:PORT. The default is $PEGBAR_SERVER, or else 127.0.0.1:7340.
        author: Whose commits these are. The default is $PEGBAR_USER, or else the login name.
        library: The working library. The default is $PEGBAR_LIBRARY, or else "main".
        timeout: Seconds that a call other than a stream may take. The default is no limit.
        retry_for: Seconds to go on trying while no server answers.
        use_proxy: Obey `grpc_proxy`, `https_proxy` and `http_proxy`.
        transport: What carries the calls, instead of gRPC with the settings above.
    """

    def __init__(
        self,
        address: str | None = None,
        author: str | None = None,
        *,
        library: str | None = None,
        timeout: float | None = None,
        retry_for: float = 1.5,
        use_proxy: bool = False,
        transport: Transport | None = None,
    ) -> None:
        self.address = address or os.environ.get("PEGBAR_SERVER") or DEFAULT_ADDRESS
        self.author = author or os.environ.get("PEGBAR_USER") or _login_name()
        transport = transport or GrpcTransport(self.address, timeout=timeout, use_proxy=use_proxy)
        library = library or os.environ.get("PEGBAR_LIBRARY", "")
        session = Session(transport, self.author, library, retry_for)
        super().__init__(session, Layouts(), session.head())
        self._owns_transport = True

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels all calls and streams, and disconnects. Does nothing after `in_library`."""
        if self._owns_transport:
            self._session.transport.close()

    def in_library(self, library: str) -> Client:
        """A client that works in another library, over this one's connection. Makes no call."""
        other = Client(
            self.address,
            self.author,
            library=library or MAIN_LIBRARY,
            retry_for=self._session.retry_for,
            transport=self._session.transport,
        )
        other._owns_transport = False
        return other

    def edit(
        self, message: str = "", *, base_revision: int | None = None, request_id: str | None = None
    ) -> Edit:
        """Starts a batch of edits: `with client.edit("Raise the arm") as edit:` is one commit.

        Args:
            message: What it is for.
            base_revision: Fail with `ConflictError` if the same data has changed since this
                revision. Without it, the last writer wins.
            request_id: A batch sent again with the same id applies once. The default is random.
        """
        return Edit(self._session, message, base_revision, request_id)

    def undo(self, *, request_id: str | None = None) -> UndoResult:
        """Takes back this author's latest commit that is not yet undone, as a new revision."""
        request = edit_service_pb2.UndoRequest(request_id=request_id or uuid.uuid4().hex)
        reply = self._session.call(_methods.UNDO, request)
        return UndoResult(reply.revision, reply.undone_revision, reply.message)

    def redo(self, *, request_id: str | None = None) -> RedoResult:
        """Takes back this author's latest undo, unless they have committed since."""
        request = edit_service_pb2.RedoRequest(request_id=request_id or uuid.uuid4().hex)
        reply = self._session.call(_methods.REDO, request)
        return RedoResult(reply.revision, reply.message)

    def import_files(
        self,
        files: FilePath | Iterable[FilePath],
        *,
        info: Info | None = None,
        message: str | None = None,
        request_id: str | None = None,
        progress: Progress | None = None,
    ) -> ImportResult:
        """Imports BVH, glTF and GLB files as one revision: all of them, or none.

        A glTF file's buffers go with it if they lie within its folder. `progress` is told the
        count of bytes sent. A file that cannot be read raises `OSError`. Each Animation is filed
        under `info`.
        """
        paths = [Path(files)] if isinstance(files, (str, os.PathLike)) else list(map(Path, files))
        if message is None:
            what = _upload.label(paths[0]) if len(paths) == 1 else f"{len(paths)} files"
            message = f"Import {what}"
        request = file_service_pb2.ImportFilesRequest(
            sources=_upload.upload(self._session, paths, progress),
            library=self._session.library,
            info=_encode.info(info),
            message=message,
            request_id=request_id or uuid.uuid4().hex,
        )
        reply = self._session.call(_methods.IMPORT_FILES, request)
        return ImportResult(
            revision=reply.revision,
            animations=tuple(map(_decode.data_block, reply.animations)),
            skeletons=tuple(map(_decode.data_block, reply.skeletons)),
            warnings=tuple(reply.warnings),
        )

    def import_bundle(
        self,
        file: FilePath,
        *,
        on_conflict: str = "refuse",
        into_library: str = "",
        message: str | None = None,
        request_id: str | None = None,
        progress: Progress | None = None,
    ) -> BundleImportResult:
        """Imports a bundle of either form as one revision, with its ids and libraries.

        Args:
            file: One that is damaged or of a newer format raises `InvalidFileError`.
            on_conflict: Where the server has a data-block with other contents: "refuse" the
                bundle, "keep" the server's, or "replace" it.
            into_library: New data-blocks go there, and not to the libraries that the bundle names.
            message: As in `edit`.
            request_id: As in `edit`.
            progress: Told the count of bytes sent.
        """
        path = Path(file)
        request = file_service_pb2.ImportBundleRequest(
            on_conflict=_enums.BUNDLE_CONFLICT.number(on_conflict),
            file=_upload.upload_one(self._session, path, progress),
            into_library=into_library,
            message=f"Import {_upload.label(path)}" if message is None else message,
            request_id=request_id or uuid.uuid4().hex,
        )
        return _library_messages.bundle_import(self._session.call(_methods.IMPORT_BUNDLE, request))

    def stream_ghosts(
        self,
        subject: str,
        playhead: float,
        *,
        before: int = 2,
        after: int = 2,
        step: float = 1,
        keys_only: bool = False,
        format: str = "world_matrices",
        targets: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> GhostStream:
        """Follows what `ghosts` returns, as the playhead moves and the library changes."""
        pose = encode_query(subject, format, targets, slot, solo, mute)
        query = ghost_pb2.GhostQuery(
            pose=pose, playhead=playhead, before=before, after=after, step=step, keys_only=keys_only
        )
        return GhostStream(self._session, query)

    def stream_playback(
        self,
        subject: str,
        cue: Cue | str | None = None,
        *,
        poses_per_second: float = 0,
        format: str = "world_matrices",
        targets: Names = (),
        slot: str = "",
    ) -> PlaybackStream:
        """What `evaluate_playback` returns, for cues that are given as they come.

        With `poses_per_second` the server keeps the clock, from 0. Without, the caller does.
        A first `cue` given here plays from the first pose on.
        """
        query = encode_query(subject, format, targets, slot, (), ())
        return PlaybackStream(self._session, query, poses_per_second, cue)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container's user may have no name.
        return "anonymous"
