"""Edits of named ranges and events."""

from __future__ import annotations

from pegbar import _encode
from pegbar._encode import Span
from pegbar.edit._batch import Batch
from pegbar.v1 import edit_pb2, marker_pb2


class MarkerEdits(Batch):
    """The methods of `Edit` for named ranges and events."""

    def create_named_range(
        self, animation: str, name: str, range: Span, *, id: str | None = None
    ) -> str:
        """Names the frames (first, last), for strips and cues to play."""
        created = marker_pb2.NamedRange(
            id=id or self._new_id(), name=name, range=_encode.span(range)
        )
        self._add(
            create_named_range=edit_pb2.CreateNamedRange(animation=animation, named_range=created)
        )
        return created.id

    def update_named_range(
        self,
        animation: str,
        named_range: str,
        *,
        name: str | None = None,
        range: Span | None = None,
    ) -> None:
        """Changes a named range. Strips that were made from it keep their frames."""
        update = edit_pb2.UpdateNamedRange(
            animation=animation,
            named_range=named_range,
            values=marker_pb2.NamedRange(name=name, range=_encode.span(range)),
            update_mask=_encode.mask({"name": name, "range": range}),
        )
        self._add(update_named_range=update)

    def delete_named_range(self, animation: str, named_range: str) -> None:
        """Deletes a named range."""
        delete = edit_pb2.DeleteNamedRange(animation=animation, named_range=named_range)
        self._add(delete_named_range=delete)

    def create_event(
        self, animation: str, name: str, frame: float, *, payload: str = "", id: str | None = None
    ) -> str:
        """Adds an event. Several may share a name, and are then told apart by id."""
        event = marker_pb2.Event(id=id or self._new_id(), name=name, frame=frame, payload=payload)
        self._add(create_event=edit_pb2.CreateEvent(animation=animation, event=event))
        return event.id

    def update_event(
        self,
        animation: str,
        event: str,
        *,
        name: str | None = None,
        frame: float | None = None,
        payload: str | None = None,
    ) -> None:
        """Changes an event."""
        update = edit_pb2.UpdateEvent(
            animation=animation,
            event=event,
            values=marker_pb2.Event(name=name, frame=frame, payload=payload),
            update_mask=_encode.mask({"name": name, "frame": frame, "payload": payload}),
        )
        self._add(update_event=update)

    def delete_event(self, animation: str, event: str) -> None:
        """Deletes an event."""
        self._add(delete_event=edit_pb2.DeleteEvent(animation=animation, event=event))
