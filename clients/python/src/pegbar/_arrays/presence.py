"""Whether NumPy can be imported, and what to say if not."""

from __future__ import annotations

import importlib


def _why_not() -> str:
    try:
        importlib.import_module("numpy")
    except Exception as error:  # noqa: BLE001 - a build for another host fails in many ways
        # NumPy's own account is a page of advice, which ends with the cause.
        return str(error).strip().rpartition("\n")[2] or type(error).__name__
    return ""


_CAUSE = _why_not()
HAS_NUMPY = not _CAUSE


def needs_numpy(what: str) -> ImportError:
    """The error for something that cannot be done without it."""
    cause = f", which this Python cannot import ({_CAUSE})" if _CAUSE else ""
    return ImportError(f"{what} needs NumPy{cause}", name="numpy")


def require_numpy(what: str) -> None:
    """Raises that error unless NumPy is there."""
    if not HAS_NUMPY:
        raise needs_numpy(what)
