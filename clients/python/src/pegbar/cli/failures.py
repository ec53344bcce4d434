"""How a command that did not succeed says why, to people and to programs."""

from __future__ import annotations

import re

from pegbar.cli import output
from pegbar.errors import (
    InvalidFileError,
    InvalidValueError,
    PegbarError,
    PermissionDeniedError,
    ReadOnlyError,
    UnreachableError,
)

# A command's edits are its own business: whoever typed it did not number them.
_EDIT_NUMBER = re.compile(r"^edit \d+ of \d+: ")


class FaultsFoundError(Exception):
    """A check ran to its end, printed its report, and found something."""


def report(error: Exception, *, as_json: bool) -> None:
    """Prints a sentence on stderr, and for --json a last line that has the reason too."""
    sentence = _describe(error)
    output.complain(sentence)
    if as_json:
        request_id = error.request_id if isinstance(error, PegbarError) else None
        output.complain_in_json(
            {"reason": _reason(error), "message": sentence, "request_id": request_id}
        )


def _describe(error: Exception) -> str:
    text = _EDIT_NUMBER.sub("", str(error))
    if isinstance(error, (ReadOnlyError, PermissionDeniedError)) and "library" in text:
        return f"{text}; --library chooses the one to work in"
    if isinstance(error, PegbarError):
        return text + ("; `pegbar log` will tell" if error.request_id else "")
    if isinstance(error, OSError) and error.strerror:
        action = f'read "{error.filename}"' if error.filename else "go on"
        return f"cannot {action}: {error.strerror}"
    if isinstance(error, UnicodeError):
        return "an argument or a variable of the environment is not valid UTF-8"
    return text or type(error).__name__


def _reason(error: Exception) -> str:
    if isinstance(error, PegbarError) and error.reason:
        return error.reason
    if isinstance(error, UnreachableError):
        return "UNREACHABLE"
    if isinstance(error, OSError) and error.filename:
        return InvalidFileError.reason
    return InvalidValueError.reason if isinstance(error, UnicodeError) else "UNKNOWN"
