"""Edits for which the server evaluates, to find out what to change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pegbar import _encode, _enums, _spans, _tool_messages
from pegbar._arrays import ArrayLike
from pegbar._encode import Span
from pegbar._tool_messages import transform_change, visible_value
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.keys import Values
from pegbar.poses import TransformChange
from pegbar.selector import Channels, Names, names
from pegbar.v1 import tool_pb2


class ToolEdits(Batch):
    """The methods of `Edit` that key what is seen, merge and bake."""

    def key_visible(
        self,
        animation: str,
        frame: float,
        values: Mapping[str, Values] | None = None,
        *,
        channels: Channels = (),
        layer: str = "",
        strip: str = "",
        slot: str = "",
        zero: bool = False,
        only_if_changed: bool = False,
        only_existing: bool = False,
        player: str = "",
        interpolation: str | None = None,
        type: str | None = None,
    ) -> None:
        """Keys a layer so that the whole stack shows the wanted values.

        The commit raises `UnsolvableError` if no key can give one of them.

        Args:
            animation: An address.
            frame: In the Animation's own frames, whatever the strip's timing.
            values: What each path is to show: numbers, a name, or None for none.
            channels: These are keyed at what they show now. With no `values` either, all are.
            layer: Where the keys go. "" means the only one.
            strip: "" means the one that plays keys at the frame.
            slot: "" means the only one.
            zero: Sets keys with which the layer changes nothing. `values` then gives only paths.
            only_if_changed: Passes over what already shows its value.
            only_existing: Passes over what the strip has no channel for.
            player: A data-block that plays the slot, whose stored values are to be the rest.
            interpolation: Towards the next key.
            type: What the keys mean to the animator.
        """
        wanted = [
            tool_pb2.VisibleValue(path=path) if zero else visible_value(path, value)
            for path, value in (values or {}).items()
        ]
        key = tool_pb2.KeyVisible(
            channels=_encode.selector(animation, channels, layer, strip, slot),
            frame=frame,
            values=wanted,
            zero=zero,
            only_if_changed=only_if_changed,
            only_existing=only_existing,
            player=player,
            interpolation=_enums.INTERPOLATION.number(interpolation),
            type=_enums.KEY_TYPE.number(type),
        )
        self._add(key_visible=key)

    def adjust_poses(
        self,
        animation: str,
        frames: ArrayLike,
        transforms: TransformChange | Iterable[TransformChange] = (),
        *,
        weights: ArrayLike = (),
        offsets: Mapping[str, ArrayLike] | None = None,
        values: Mapping[str, Values] | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        player: str = "",
        interpolation: str | None = None,
        type: str | None = None,
    ) -> None:
        """Makes one change on several frames, as when several ghosts are dragged at once.

        It starts from what the whole stack shows on each, and is keyed as by `key_visible`, whose
        other arguments it shares. `weights` has each frame's share of it, from 0 to 1. By path,
        `offsets` has numbers to add to properties, and `values` has values to move them to.
        """
        _spans.refuse_as_frames(frames, "list them")
        given = [transforms] if isinstance(transforms, TransformChange) else transforms
        adjust = tool_pb2.AdjustPoses(
            channels=_encode.selector(animation, (), layer, strip, slot),
            frames=_encode.numbers(frames),
            weights=_encode.numbers(weights),
            transforms=map(transform_change, given),
            offsets=[visible_value(path, value) for path, value in (offsets or {}).items()],
            values=[visible_value(path, value) for path, value in (values or {}).items()],
            player=player,
            interpolation=_enums.INTERPOLATION.number(interpolation),
            type=_enums.KEY_TYPE.number(type),
        )
        self._add(adjust_poses=adjust)

    def merge_layers(
        self,
        animation: str,
        layers: Names = (),
        *,
        name: str = "",
        range: Span | None = None,
        step: float = 1,
        tolerance: float = 0.001,
    ) -> None:
        """Replaces neighbouring top-level layers, or all unmuted ones, by one that plays the same.

        It is called `name`, or like the lowest. It has linear keys `step` apart over `range` or
        the key range, and more where they are needed to stay within `tolerance`. The edit's result
        has its `id`, and the `deviation` that was measured.
        """
        merge = tool_pb2.MergeLayers(
            animation=animation,
            layers=names(layers),
            name=name,
            sampling=_tool_messages.sampling(range, step, tolerance),
        )
        self._add(merge_layers=merge)

    def bake(
        self,
        animation: str,
        *,
        to_layer: str | None = None,
        to_animation: str | None = None,
        range: Span | None = None,
        step: float = 1,
        tolerance: float = 0.001,
    ) -> None:
        """Writes the result as keys, in a new Animation or in a new layer, "Baked" by default.

        The keys and the edit's result are as in `merge_layers`.
        """
        if to_layer is not None and to_animation is not None:
            raise InvalidValueError("give either to_layer or to_animation")
        bake = tool_pb2.Bake(
            animation=animation,
            to_layer=to_layer,
            to_animation=to_animation,
            sampling=_tool_messages.sampling(range, step, tolerance),
        )
        self._add(bake=bake)
