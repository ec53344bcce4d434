"""Where a handle's reads and changes go."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from pegbar._open_edits import check_library, is_pending, open_edit, works_alike
from pegbar.edit import Edit
from pegbar.reader import Reader
from pegbar.records import CommitResult, Slot

if TYPE_CHECKING:  # A client makes handles.
    from pegbar.client import Client

Result = TypeVar("Result")


@dataclass(frozen=True)
class Route:
    """To `edit` if there is one, else to the edit that is open, else straight to the server."""

    client: Client
    edit: Edit | None = None

    def joined(self) -> Edit | None:
        """The edit that a change would be added to."""
        return self.edit or open_edit(self.client._session)

    def draft(self) -> Edit | None:
        """What reads show although it is not committed."""
        edit = self.joined()
        if edit is None or not is_pending(edit) or not works_alike(edit, self.client._session):
            return None
        return edit

    def reader(self) -> Reader:
        """Reads the head, with the changes that have joined so far."""
        draft = self.draft()
        return self.client.at(draft=draft) if draft else self.client

    def slots(self, animation: str) -> list[Slot]:
        """Each with an `id` that lasts until the commit.

        A slot that the server makes for a strip has another id in each read of a draft. Its label
        then takes the id's place.
        """
        slots = list(self.reader().list_slots(animation))
        if not self.draft():
            return slots
        lasting = {each.id for each in self.reader().list_slots(animation)}
        return [each if each.id in lasting else replace(each, id=each.label) for each in slots]

    def change(
        self, message: str, add: Callable[[Edit], Result]
    ) -> tuple[Result, CommitResult | None]:
        """What `add` returns, and the commit's result unless the change has joined an edit."""
        if edit := self.joined():
            check_library(edit, self.client._session)
            return add(edit), None
        edit = self.client.edit(message)
        return add(edit), edit.commit()
