"""Many previews that end as one commit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Callable

from pegbar.drafts import Previewer
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError
from pegbar.reader import Reader
from pegbar.records import CommitResult


class Drag:
    """A change in the making, made by `Client.drag`. Each step takes the place of the last.

    As a context manager it commits the last step at the end, unless there was none, it was
    cancelled or the block raised.

    Attributes:
        preview: Reads the head with the last step applied.
    """

    def __init__(
        self, head: Reader, new_edit: Callable[[], Edit], show: Iterable[Previewer]
    ) -> None:
        self._head = head
        self._new_edit = new_edit
        self._previewers = tuple(show)
        self._last: Edit | None = None
        self._is_over = False
        self.preview = head

    def __enter__(self) -> Drag:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self._is_over:
            return
        if kind is None and self._last is not None and self._last.messages:
            self.commit()
        else:
            self.cancel()

    @contextmanager
    def step(self) -> Iterator[Edit]:
        """Gives an empty batch for the whole change so far, and then previews it."""
        if self._is_over:
            raise InvalidValueError("this drag has ended; start another")
        edit = self._new_edit()
        yield edit
        self._last = edit
        self._show(edit)

    @property
    def result(self) -> CommitResult:
        """What the commit did."""
        return self._step_to_commit().result

    def commit(self) -> CommitResult:
        """Commits the last step, and ends the preview. Safe to call again, as `Edit.commit` is."""
        edit = self._step_to_commit()
        try:
            return edit.commit()
        finally:
            self._end()

    def cancel(self) -> None:
        """Ends the preview, and changes nothing."""
        if not self._is_over:
            self._last = None
            self._end()

    def _step_to_commit(self) -> Edit:
        if self._last is None:
            raise InvalidValueError("this drag was cancelled, or has had no step")
        return self._last

    def _end(self) -> None:
        if not self._is_over:
            self._is_over = True
            self._show(None)

    def _show(self, edit: Edit | None) -> None:
        self.preview = self._head.at(draft=edit)
        for previewer in self._previewers:
            previewer.preview(edit)
