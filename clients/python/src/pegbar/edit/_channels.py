"""Edits of channels' settings, and of channel sets."""

from __future__ import annotations

from collections.abc import Iterable

from pegbar import _encode, _enums
from pegbar.edit._batch import Batch
from pegbar.modifiers import Modifier
from pegbar.selector import Channels
from pegbar.v1 import channel_pb2, edit_pb2


class ChannelEdits(Batch):
    """The methods of `Edit` for channels and channel sets."""

    def update_channels(
        self,
        animation: str,
        channels: Channels = (),
        *,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        extrapolation: str | None = None,
        smoothing: str | None = None,
        euler_order: str | None = None,
        modifiers: Iterable[Modifier] | None = None,
        round_to_integer: bool | None = None,
    ) -> None:
        """Changes the settings of channels. `modifiers` replaces them all."""
        values = channel_pb2.Channel(
            extrapolation=_enums.EXTRAPOLATION.number(extrapolation),
            smoothing=_enums.SMOOTHING.number(smoothing),
            euler_order=_enums.ROTATION_MODE.number(euler_order),
            modifiers=map(_encode.modifier, modifiers or ()),
            round_to_integer=bool(round_to_integer),
        )
        fields = {
            "extrapolation": extrapolation,
            "smoothing": smoothing,
            "euler_order": euler_order,
            "modifiers": modifiers,
            "round_to_integer": round_to_integer,
        }
        update = edit_pb2.UpdateChannels(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            values=values,
            update_mask=_encode.mask(fields),
        )
        self._add(update_channels=update)

    def create_channel_set(
        self, animation: str, name: str, channels: Channels, *, id: str | None = None
    ) -> str:
        """Keeps a selector under a name, for other selectors' `sets`. It may name no set itself."""
        created = channel_pb2.ChannelSet(
            id=id or self._new_id(), name=name, channels=_encode.selector("", channels)
        )
        self._add(
            create_channel_set=edit_pb2.CreateChannelSet(animation=animation, channel_set=created)
        )
        return created.id

    def update_channel_set(
        self,
        animation: str,
        channel_set: str,
        *,
        name: str | None = None,
        channels: Channels | None = None,
    ) -> None:
        """Renames a channel set, or replaces its selector. Masks that use it follow."""
        selector = None if channels is None else _encode.selector("", channels)
        update = edit_pb2.UpdateChannelSet(
            animation=animation,
            channel_set=channel_set,
            values=channel_pb2.ChannelSet(name=name, channels=selector),
            update_mask=_encode.mask({"name": name, "channels": channels}),
        )
        self._add(update_channel_set=update)

    def delete_channel_set(self, animation: str, channel_set: str) -> None:
        """Deletes a channel set that no mask uses. Its channels stay."""
        delete = edit_pb2.DeleteChannelSet(animation=animation, channel_set=channel_set)
        self._add(delete_channel_set=delete)
