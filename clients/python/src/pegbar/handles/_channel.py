"""The handle of a channel."""

from __future__ import annotations

from collections.abc import Mapping

from pegbar.edit import Edit
from pegbar.handles._forward import changes_part, reads_part
from pegbar.handles._route import Route
from pegbar.reader import Reader
from pegbar.records import Channel
from pegbar.selector import Selector


class ChannelHandle:
    """A path in one layer or strip. It need not have keys yet.

    Changes to keys that exist take in all beneath the path, so `location` is also its three
    F-curves, and all the slots and strips that the handle does not choose between.

    Attributes:
        path: Such as `location[1]`.
    """

    def __init__(
        self, route: Route, animation: str, path: str, layer: str, strip: str, slot: str
    ) -> None:
        self._route = route
        self._animation = animation
        self.path = path
        self._place = {"layer": layer, "strip": strip, "slot": slot}

    def __repr__(self) -> str:
        return f"<ChannelHandle {self.path}>"

    @property
    def selector(self) -> Selector:
        """What picks it, for any call that takes `channels`."""
        place = self._place
        return Selector(self.path, layer=place["layer"], strip=place["strip"], slot=place["slot"])

    def using(self, edit: Edit) -> ChannelHandle:
        """The same channel, whose changes go to `edit` whatever block is open."""
        route = Route(self._route.client, edit)
        return ChannelHandle(route, self._animation, self.path, **self._place)

    def get(self) -> Channel:
        """Its settings and its count of keys."""
        reader = self._route.reader()
        pages = reader.list_keys(self._animation, self.path, range=None, page_size=1, **self._place)
        return next(pages).channel

    keys = reads_part(Reader.get_keys)
    blame_keys = reads_part(Reader.blame_keys)

    update = changes_part(Edit.update_channels)
    set_keys = changes_part(Edit.set_keys)
    set_samples = changes_part(Edit.set_samples)
    delete_keys = changes_part(Edit.delete_keys)
    move_keys = changes_part(Edit.move_keys)
    scale_keys = changes_part(Edit.scale_keys)
    copy_keys = changes_part(Edit.copy_keys)
    update_keys = changes_part(Edit.update_keys)

    def _arguments(self) -> tuple[str, str]:
        return self._animation, self.path

    def _scope(self) -> Mapping[str, str]:
        return self._place
