"""The `with` blocks of edits that are open, for handles and scripts to join."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import TracebackType

from pegbar._session import Session
from pegbar.drag import Drag
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError
from pegbar.reader import MAIN_LIBRARY


@dataclass
class _Block:
    edit: Edit
    # A task that was started within the block keeps it in its context, and may outlive it.
    is_open: bool = True


# The innermost is last.
_blocks: ContextVar[tuple[_Block, ...]] = ContextVar("pegbar open edits", default=())


def open_edit(session: Session) -> Edit | None:
    """The innermost edit that this thread or task has open over the session's connection."""
    for block in reversed(_blocks.get()):
        if block.is_open and block.edit._session.contact is session.contact:
            return block.edit
    return None


def works_alike(edit: Edit, session: Session) -> bool:
    """Whether both have one working library, so that a name means the same to them."""
    return _library(edit._session) == _library(session)


def check_library(edit: Edit, session: Session) -> None:
    """Refuses a change that could neither join the edit, nor leave it atomic by going alone."""
    if not works_alike(edit, session):
        raise InvalidValueError(
            f'a change in the library "{_library(session)}" cannot join an edit of '
            f'"{_library(edit._session)}"; open the edit on a client that works there'
        )


def is_pending(edit: Edit) -> bool:
    """Whether it holds edits that the server does not have yet."""
    return edit._result is None and bool(edit.messages)


def _library(session: Session) -> str:
    return session.library or MAIN_LIBRARY


def _open(edit: Edit) -> None:
    _blocks.set((*(block for block in _blocks.get() if block.is_open), _Block(edit)))


def _close(edit: Edit) -> None:
    for block in _blocks.get():
        block.is_open &= block.edit is not edit
    _blocks.set(tuple(block for block in _blocks.get() if block.is_open))


class JoinableEdit(Edit):
    """An edit that is open within its `with` block."""

    def __enter__(self) -> Edit:
        _open(self)
        return super().__enter__()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        _close(self)
        super().__exit__(kind, error, traceback)


class JoinableDrag(Drag):
    """A drag whose steps are open within their `with` blocks."""

    @contextmanager
    def step(self) -> Iterator[Edit]:
        with super().step() as edit:
            _open(edit)
            try:
                yield edit
            finally:
                _close(edit)
