"""Edits of keys."""

from __future__ import annotations

from pegbar import _encode, _enums
from pegbar._arrays import ArrayLike
from pegbar._encode import Span
from pegbar.edit._batch import Batch
from pegbar.keys import Values, encode_keys, encode_samples, implied_kind
from pegbar.selector import Channels
from pegbar.v1 import channel_pb2, edit_pb2


class KeyEdits(Batch):
    """The methods of `Edit` for keys."""

    def set_keys(
        self,
        animation: str,
        path: str,
        frames: ArrayLike,
        values: Values,
        *,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        kind: str | None = None,
        id_type: str | None = None,
        interpolations: ArrayLike | None = None,
        types: ArrayLike | None = None,
        left_types: ArrayLike | None = None,
        right_types: ArrayLike | None = None,
        easings: ArrayLike | None = None,
        backs: ArrayLike | None = None,
        amplitudes: ArrayLike | None = None,
        periods: ArrayLike | None = None,
        left_handles: ArrayLike | None = None,
        right_handles: ArrayLike | None = None,
    ) -> None:
        """Inserts or replaces keys, creating channels (of `kind`) as needed.

        Takes one frame and its value, or ascending frames and values shaped [key] or
        [key, component]. The other columns are as in `Keys`, but for all except the handles one
        entry may stand for every key. Frames are those of the strip's source.

        Bools make a bool channel. Names, with None for none, make an enum, or a cel or an ID
        chooser (of `id_type`) where one is expected. Whole numbers need `kind="int"`.
        """
        columns = {
            "interpolations": interpolations,
            "types": types,
            "left_types": left_types,
            "right_types": right_types,
            "easings": easings,
            "backs": backs,
            "amplitudes": amplitudes,
            "periods": periods,
            "left_handles": left_handles,
            "right_handles": right_handles,
        }
        address = _encode.address(animation, path, layer, strip, slot)
        keys, width = encode_keys(frames, values, columns)
        self._set(address, keys, width, kind or implied_kind(values, id_type), id_type)

    def set_samples(
        self,
        animation: str,
        path: str,
        first_frame: float,
        values: ArrayLike,
        *,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        kind: str | None = None,
    ) -> None:
        """Sets packed samples: a linear key a frame, shaped [frame] or [frame, component]."""
        address = _encode.address(animation, path, layer, strip, slot)
        self._set(address, *encode_samples(first_frame, values), kind, None)

    def delete_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
    ) -> None:
        """Deletes keys on one frame, from (first, last), or everywhere."""
        delete = edit_pb2.DeleteKeys(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            range=_encode.span(range),
        )
        self._add(delete_keys=delete)

    def move_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        offset: float,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
    ) -> None:
        """Shifts by `offset` frames the keys chosen as in `delete_keys`."""
        move = edit_pb2.MoveKeys(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            range=_encode.span(range),
            offset=offset,
        )
        self._add(move_keys=move)

    def scale_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        time_factor: float | None = None,
        pivot_frame: float = 0,
        value_factor: float | None = None,
        pivot_value: float = 0,
    ) -> None:
        """Stretches about the pivots, handles and all, the keys chosen as in `delete_keys`."""
        scale = edit_pb2.ScaleKeys(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            range=_encode.span(range),
            time_factor=time_factor,
            pivot_frame=pivot_frame,
            value_factor=value_factor,
            pivot_value=pivot_value,
        )
        self._add(scale_keys=scale)

    def copy_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        to_animation: str = "",
        to_layer: str = "",
        to_strip: str = "",
        to_slot: str = "",
        offset: float = 0,
        overwrite: bool = False,
    ) -> None:
        """Copies keys of one strip, chosen as in `delete_keys`, to the same paths `offset` later.

        A destination of "" means the same one, or in another Animation its only one. `overwrite`
        first deletes each destination's keys from its first pasted key to its last.
        """
        copy = edit_pb2.CopyKeys(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            range=_encode.span(range),
            to_animation=to_animation,
            to_layer=to_layer,
            to_strip=to_strip,
            to_slot=to_slot,
            offset=offset,
            overwrite=overwrite,
        )
        self._add(copy_keys=copy)

    def update_keys(
        self,
        animation: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        interpolation: str | None = None,
        easing: str | None = None,
        type: str | None = None,
        left_type: str | None = None,
        right_type: str | None = None,
        back: float | None = None,
        amplitude: float | None = None,
        period: float | None = None,
    ) -> None:
        """Changes the attributes of the keys chosen as in `delete_keys`."""
        update = edit_pb2.UpdateKeys(
            channels=_encode.selector_to_change(animation, channels, layer, strip, slot),
            range=_encode.span(range),
            interpolation=_enums.INTERPOLATION.number(interpolation),
            easing=_enums.EASING.number(easing),
            type=_enums.KEY_TYPE.number(type),
            left_type=_enums.HANDLE_TYPE.number(left_type),
            right_type=_enums.HANDLE_TYPE.number(right_type),
            back=back,
            amplitude=amplitude,
            period=period,
        )
        self._add(update_keys=update)

    def _set(
        self,
        address: channel_pb2.ChannelAddress,
        keys: channel_pb2.Keys,
        width: int,
        kind: str | None,
        id_type: str | None,
    ) -> None:
        message = edit_pb2.SetKeys(
            channel=address,
            keys=keys,
            kind=_enums.CHANNEL_KIND.number(kind),
            width=width,
            id_type=_enums.DATA_BLOCK_TYPE.number(id_type),
        )
        self._add(set_keys=message)
