"""An exception for each reason that a call can fail."""

from __future__ import annotations

from pegbar import _connection_errors


class PegbarError(Exception):
    """A failed call. `str(error)` is a sentence for people, and may change.

    Attributes:
        reason: The API's stable name for the cause, such as "NOT_FOUND", or "" if it has none.
        code: The name of the gRPC status code, or "" if the client itself refused.
        request_id: Set only if it is unknown whether a change was made. Sent again with this id,
            the change applies once.
    """

    reason = ""
    request_id: str | None = None

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code

    def __str__(self) -> str:
        message = super().__str__()
        if self.request_id is None:
            return message
        return (
            f'it is unknown whether the change (request id "{self.request_id}") was made: {message}'
        )


class UnreachableError(PegbarError, ConnectionError):
    """No server answered.

    Attributes:
        connected: A connection was lost, rather than never made, so the request may have arrived.
    """

    connected = True


class InvalidValueError(PegbarError, ValueError):
    """A value is missing, malformed, not finite or at odds with another."""

    reason = "INVALID_VALUE"


class InvalidPathError(PegbarError, ValueError):
    """A channel path does not parse."""

    reason = "INVALID_PATH"


class InvalidFileError(PegbarError):
    """A file is empty, cut short, damaged or of an unknown format."""

    reason = "INVALID_FILE"


class AmbiguousError(PegbarError):
    """The name fits several things. Use an id or `library/type/name`."""

    reason = "AMBIGUOUS"


class RequestIdReusedError(PegbarError):
    """The request id was already used for a different request."""

    reason = "REQUEST_ID_REUSED"


class NotFoundError(PegbarError, LookupError):
    """Nothing has that name or id."""

    reason = "NOT_FOUND"


class AlreadyExistsError(PegbarError):
    """The name or id is taken."""

    reason = "ALREADY_EXISTS"


class LimitExceededError(PegbarError):
    """A stated limit is passed."""

    reason = "LIMIT_EXCEEDED"


class RevisionUnavailableError(PegbarError):
    """The library has not reached that revision, or it is pruned."""

    reason = "REVISION_UNAVAILABLE"


class ReplyTooLargeError(PegbarError):
    """The reply would not fit in one message. Ask for less."""

    reason = "REPLY_TOO_LARGE"


class ConflictError(PegbarError):
    """A later commit changed the same data. Read again, then retry."""

    reason = "CONFLICT"


class InUseError(PegbarError):
    """Something else depends on what would be removed."""

    reason = "IN_USE"


class ProtectedError(PegbarError):
    """The layer, or one that it is within, is protected."""

    reason = "PROTECTED"


class UnsolvableError(PegbarError):
    """No keys in that place give the result that is asked for."""

    reason = "UNSOLVABLE"


class ReadOnlyError(PegbarError):
    """The data-block is not in the working library. Work in its own, or make it local."""

    reason = "READ_ONLY"


class LibraryAbsentError(PegbarError):
    """The library is absent, or the data-block is only a placeholder."""

    reason = "LIBRARY_ABSENT"


class HistoryEmptyError(PegbarError):
    """The author has nothing to undo or redo."""

    reason = "HISTORY_EMPTY"


class UploadIncompleteError(PegbarError):
    """A piece of the upload never arrived or has expired. Import again."""

    reason = "UPLOAD_INCOMPLETE"


class UnavailableError(PegbarError):
    """The server answered, but is stopping or cannot use its store."""

    reason = "UNAVAILABLE"


class DamagedError(PegbarError):
    """Stored data fails its checksum or does not parse."""

    reason = "DAMAGED"


class CancelledError(PegbarError):
    """The call was cancelled or timed out. A change may still have been made."""

    reason = "CANCELLED"


class InternalError(PegbarError):
    """A fault in the server."""

    reason = "INTERNAL"


class UnauthenticatedError(PegbarError):
    """The token is missing, unknown, expired or revoked."""

    reason = "UNAUTHENTICATED"


class PermissionDeniedError(PegbarError):
    """The caller's role in a library is too weak."""

    reason = "PERMISSION_DENIED"


class LockedError(PegbarError):
    """Another user holds a lock on it."""

    reason = "LOCKED"


class LockLostError(PegbarError):
    """A `HeldLock` was broken, or could not be renewed in time."""


class BusyError(PegbarError):
    """The caller has too many calls or streams open."""

    reason = "BUSY"


class FellBehindError(PegbarError):
    """A watch fell further behind than its `max_lag`. Its `revision` is where to go on from."""

    reason = "FELL_BEHIND"


class DiskFullError(PegbarError):
    """The server's disk is full. Nothing was changed."""

    reason = "DISK_FULL"


_BY_REASON = {kind.reason: kind for kind in PegbarError.__subclasses__()}


def from_status(code: str, reason: str, message: str, address: str) -> PegbarError:
    """The exception for a status. `reason` is empty if the status is not Pegbar's own."""
    if reason:
        error = _BY_REASON.get(reason, PegbarError)(message, code)
        error.reason = reason
        return error
    if code == "UNAVAILABLE":
        unreachable = UnreachableError(_connection_errors.explain(message, address), code)
        unreachable.connected = _connection_errors.was_connected(message)
        return unreachable
    if code == "DEADLINE_EXCEEDED":
        return CancelledError(f"the server at {address} did not answer in time", code)
    if code == "CANCELLED":
        return CancelledError(f"the call to {address} was cancelled", code)
    if code == "RESOURCE_EXHAUSTED":
        return LimitExceededError(f"the call is too large for the server: {message}", code)
    return PegbarError(f"the call to {address} failed with {code}: {message}", code)
