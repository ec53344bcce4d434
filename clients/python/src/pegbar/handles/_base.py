"""What the handles of Animations, layers and strips share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pegbar._suggest import did_you_mean
from pegbar.edit import Edit
from pegbar.errors import AmbiguousError, NotFoundError
from pegbar.handles._channel import ChannelHandle
from pegbar.handles._forward import changes, reads
from pegbar.handles._route import Route
from pegbar.reader import Reader
from pegbar.records import Channel
from pegbar.selector import Channels

Same = TypeVar("Same", bound="Handle")


class Handle(str):
    """Something that holds channels. As a string it is its id, so every call accepts it."""

    _route: Route
    _animation: str

    def __new__(cls: type[Same], id: str, route: Route, animation: str) -> Same:
        """Handles come from `Client.animation`, and from each other."""
        handle = super().__new__(cls, id)
        handle._route = route
        handle._animation = animation
        return handle

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def __copy__(self: Same) -> Same:
        return self

    def __deepcopy__(self: Same, memo: object) -> Same:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # A connection cannot be pickled, and the id serves any other client.
        return str, (self.id,)

    @property
    def id(self) -> str:
        """Its permanent id, as a plain string."""
        return str.__str__(self)

    def using(self: Same, edit: Edit) -> Same:
        """The same handle, whose changes go to `edit` whatever block is open.

        So do those of the handles that it gives. It suits a draft, or another thread's edit.
        """
        return type(self)(self.id, Route(self._route.client, edit), self._animation)

    def channels(self, channels: Channels = (), *, slot: str = "") -> list[ChannelHandle]:
        """Its channels, or those that a selector takes in, by layer, strip, slot and path."""
        reader = self._route.reader()
        scope = self._scope()
        layer, strip = scope.get("layer", ""), scope.get("strip", "")
        found = reader.list_channels(self._animation, channels, layer=layer, strip=strip, slot=slot)
        if self._route.draft():
            found = self._with_lasting_places(found)
        return [
            ChannelHandle(
                self._route, self._animation, each.path, each.layer, each.strip, each.slot
            )
            for each in found
        ]

    summarize_keys = reads(Reader.summarize_keys)

    set_keys = changes(Edit.set_keys)
    set_samples = changes(Edit.set_samples)
    delete_keys = changes(Edit.delete_keys)
    move_keys = changes(Edit.move_keys)
    scale_keys = changes(Edit.scale_keys)
    copy_keys = changes(Edit.copy_keys)
    update_keys = changes(Edit.update_keys)
    update_channels = changes(Edit.update_channels)
    key_visible = changes(Edit.key_visible)
    adjust_poses = changes(Edit.adjust_poses)

    def _arguments(self) -> tuple[str, str]:
        return self._animation, self.id

    def _scope(self) -> Mapping[str, str]:
        return {}

    def _channel(self, path: str, slot: str) -> ChannelHandle:
        if slot:
            slots = self._route.slots(self._animation)
            slot = find("slot", slot, {each.id: each.label for each in slots})
        scope = self._scope()
        layer, strip = scope.get("layer", ""), scope.get("strip", "")
        return ChannelHandle(self._route, self._animation, path, layer, strip, slot)

    def _with_lasting_places(self, channels: Iterable[Channel]) -> Iterator[Channel]:
        """Leaves out, where they are implied, the ids that the server makes anew for each draft."""
        strips = list(self._route.reader().list_strips(self._animation))
        ids = {each.id for each in strips}
        counts = Counter(each.layer for each in strips if each.type == "keyframe")
        slots = self._route.slots(self._animation)
        for each in channels:
            is_implied = each.strip not in ids and each.layer and counts[each.layer] == 1
            yield replace(
                each,
                strip="" if is_implied else each.strip,
                slot=slots[0].id if each.slot and len(slots) == 1 else each.slot,
            )


def find(noun: str, wanted: str, names: Mapping[str, str]) -> str:
    """The id for an id or name, or for "" the only one. `names` has each name by id."""
    if not wanted:
        if len(names) > 1:
            raise AmbiguousError(f"there are {len(names)} {noun}s here; say which")
        if not names:
            raise NotFoundError(f"there is no {noun} here")
        return next(iter(names))
    matches = [id for id in names if id == wanted] or [id for id in names if names[id] == wanted]
    if not matches:
        raise NotFoundError(
            f'there is no {noun} "{wanted}" here{did_you_mean(wanted, names.values())}'
        )
    return matches[0]
