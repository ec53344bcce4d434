"""Edits that are previewed and not stored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from pegbar.v1 import edit_pb2, read_pb2


class Edits(Protocol):
    """An `Edit` or a `Draft`."""

    @property
    def messages(self) -> tuple[edit_pb2.Edit, ...]:
        """The edits, as the API's messages."""


@dataclass(frozen=True)
class Draft:
    """Edits that someone shares, and the working library in which they apply."""

    messages: tuple[edit_pb2.Edit, ...]
    library: str


class Previewer(Protocol):
    """What can show a draft: a stream of ghosts, a playback or a presence."""

    def preview(self, draft: Edits | None) -> None:
        """Shows these edits in the place of the last, or with None no edits."""


def encode_draft(draft: Edits | None) -> read_pb2.Draft:
    """The message for the edits as they stand now."""
    if draft is None:
        return read_pb2.Draft()
    # An Edit has one, and the preview then ends where it is committed.
    return read_pb2.Draft(edits=draft.messages, request_id=getattr(draft, "request_id", ""))
