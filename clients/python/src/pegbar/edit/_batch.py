"""A list of edits, and its commit."""

from __future__ import annotations

import hashlib
import uuid
from typing import Any

from pegbar import _decode, _encode, _methods, _versions
from pegbar._session import Session
from pegbar.errors import InternalError, InvalidValueError
from pegbar.records import CommitResult, Reference
from pegbar.tools import ToolProgress
from pegbar.v1 import edit_pb2, edit_service_pb2, reference_pb2, tool_service_pb2


class Batch:
    """What each kind of edit is added to."""

    def __init__(
        self, session: Session, message: str, base_revision: int | None, request_id: str | None
    ) -> None:
        self._session = session
        self._result: CommitResult | None = None
        self._was_sent = False
        self._request = edit_service_pb2.CommitRequest(
            message=message,
            base_revision=base_revision,
            request_id=request_id or uuid.uuid4().hex,
            library=session.library,
        )

    @property
    def request_id(self) -> str:
        """What makes a retry apply once."""
        return self._request.request_id

    @property
    def message(self) -> str:
        """What it is for."""
        return self._request.message

    @message.setter
    def message(self, message: str) -> None:
        self._request.message = message

    @property
    def messages(self) -> tuple[edit_pb2.Edit, ...]:
        """The edits so far, as the API's messages."""
        return tuple(self._request.edits)

    @property
    def result(self) -> CommitResult:
        """What the commit did."""
        if self._result is None:
            raise InvalidValueError("this edit has not been committed, so it has no result")
        return self._result

    def commit(self, *, progress: ToolProgress | None = None) -> CommitResult:
        """Applies all the edits or none. Safe to call again when the outcome was not learned.

        With `progress`, tools are first worked out as by `try_out`.
        """
        if self._result is None:
            if progress and not self._was_sent:
                self.try_out(progress=progress)
            self._was_sent = True
            self._result = _result(self._session.call(_methods.COMMIT, self._request))
        return self._result

    def try_out(self, *, progress: ToolProgress | None = None) -> CommitResult:
        """What a commit would give, with the revision that was read. Nothing is stored.

        The server keeps what tools work out, so a draft or commit of the same edits need not wait.
        If `progress` raises, or on Ctrl-C, the work stops.
        """
        request = tool_service_pb2.TryEditsRequest(
            edits=self._request.edits, read=self._session.head()
        )
        replies = self._session.stream(_methods.TRY_EDITS, request)
        try:
            for reply in replies:
                if not reply.HasField("progress"):
                    return _result(reply)
                if progress:
                    progress(reply.progress.step, reply.progress.share)
        finally:
            replies.cancel()
        raise InternalError("the server sent no outcome")

    def _add(self, **kind: Any) -> None:
        if self._result is not None:
            raise InvalidValueError("this edit is already committed; start another")
        self._request.edits.add(**kind)

    def _numbered(self, reference: Reference, type: str | None) -> Reference:
        return _versions.numbered(self._session, self._session.head(), reference, type)

    def _reference(
        self, value: str | Reference | None, type: str | None = None
    ) -> reference_pb2.Reference | None:
        """`type` is what it must refer to, if that is known."""
        if isinstance(value, Reference):
            value = self._numbered(value, type)
        return _encode.reference(value)

    def _new_id(self) -> str:
        """Derived from the request id, so that a batch built again for a retry is the same."""
        seed = f"{self._session.identity}\0{self.request_id}\0{len(self._request.edits)}"
        return hashlib.sha256(seed.encode()).hexdigest()[:32]


def _result(
    reply: edit_service_pb2.CommitResponse | tool_service_pb2.TryEditsResponse,
) -> CommitResult:
    results = tuple(map(_decode.edit_result, reply.results))
    return CommitResult(reply.revision, results, tuple(reply.warnings))
