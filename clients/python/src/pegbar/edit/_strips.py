"""Edits of strips."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from pegbar import _encode, _strip_messages
from pegbar._encode import OptionalSpan
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.records import Reference
from pegbar.strips import Fade, Placement, ReferencePose
from pegbar.v1 import edit_pb2

# The arguments of `create_strip` and `update_strip` that are not settings of the strip.
_NOT_SETTINGS = ("self", "animation", "strip", "type", "named_range", "fit")


class StripEdits(Batch):
    """The methods of `Edit` for strips."""

    def create_strip(
        self,
        animation: str,
        layer: str,
        name: str = "",
        *,
        source: str | Reference | None = None,
        reference: str | None = None,
        type: str | None = None,
        start: float | None = None,
        end: float | None = None,
        offset: float | None = None,
        speed: float | None = None,
        source_range: OptionalSpan | None = None,
        named_range: str = "",
        repeat: float | None = None,
        loop: bool = False,
        reverse: bool = False,
        hold: str | None = None,
        fit: bool | None = None,
        mute: bool = False,
        influence: float | None = None,
        mix_mode: str | None = None,
        fade_in: float | Fade | None = None,
        fade_out: float | Fade | None = None,
        placement: Placement | None = None,
        source_slots: Mapping[str, str] | None = None,
        path_map: Mapping[str, str] | None = None,
        joint_namespace: str | None = None,
        reference_pose: float | ReferencePose | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a strip to a layer. Without settings, it covers all frames and keeps their times.

        Args:
            animation: An address.
            layer: An id or name.
            name: "", or unique within the Animation.
            source: The Animation that it plays, which makes it an Animation strip.
            reference: The keyframe or Meta strip that it plays, which makes it a Reference strip.
            type: "meta" for one that holds layers. With none of these three, it holds keys.
            start: The first frame that it covers.
            end: The last.
            offset: The frame on which the source's frame 0 plays, or its `source_range` begins.
            speed: 2 is twice as fast.
            source_range: The source's frames to play, as (first, last).
            named_range: One of the source's, instead of `source_range`.
            repeat: How many times that plays. It need not be whole.
            loop: Repeats without end.
            reverse: Plays backward.
            hold: "forward" or "both": it goes on, as it is at its end, where no other strip plays.
            fit: Works out `source_range`, `start`, `offset` and `end` where they are missing, so
                that the source plays through. By default that happens if there is a `source` or
                `reference`, and a `start` or anything that needs a source range, unless all of
                `start`, `end` and `offset` are given or an end is infinite.
            mute: It takes no part.
            influence: From 0 to 1.
            mix_mode: Instead of the layer's.
            fade_in: A `Fade`, or its length. By default, overlapping ends cross-fade.
            fade_out: Likewise.
            placement: Where the motion takes place.
            source_slots: For each slot, the source's slot that it plays. By default they pair up.
            path_map: For paths of the source, the path at which they and all beneath them play.
            joint_namespace: That of the joints to bind to, where several would fit.
            reference_pose: A `ReferencePose`, or a frame of the source.
            id: Its id, if that is to be chosen.
        """
        settings = self._settings(locals())
        if not layer:
            raise InvalidValueError("a strip needs a layer; create_key_group makes one without")
        if fit is None:
            fit = _needs_fit(settings, named_range)
        elif fit and (start == -math.inf or (end == math.inf and not loop)):
            raise InvalidValueError("a strip that is fitted has no open end; leave out fit")
        implied = "animation" if source is not None else "keyframe"
        type = type or ("reference" if reference is not None else implied)
        strip, _ = _strip_messages.encode(type, {**settings, "id": id or self._new_id()})
        self._add(
            create_strip=edit_pb2.CreateStrip(
                animation=animation, strip=strip, fit=fit, named_range=named_range
            )
        )
        return strip.id

    def create_key_group(
        self, animation: str, name: str, *, type: str = "keyframe", id: str | None = None
    ) -> str:
        """Adds a keyframe or "meta" strip in no layer, for Reference strips to play."""
        strip, _ = _strip_messages.encode(type, {"id": id or self._new_id(), "name": name})
        self._add(create_strip=edit_pb2.CreateStrip(animation=animation, strip=strip))
        return strip.id

    def update_strip(
        self,
        animation: str,
        strip: str,
        *,
        name: str | None = None,
        source: str | Reference | None = None,
        reference: str | None = None,
        type: str | None = None,
        start: float | None = None,
        end: float | None = None,
        offset: float | None = None,
        speed: float | None = None,
        source_range: OptionalSpan | None = None,
        repeat: float | None = None,
        loop: bool | None = None,
        reverse: bool | None = None,
        hold: str | None = None,
        fit: bool | None = None,
        mute: bool | None = None,
        influence: float | None = None,
        mix_mode: str | None = None,
        fade_in: float | Fade | None = None,
        fade_out: float | Fade | None = None,
        placement: Placement | None = None,
        source_slots: Mapping[str, str] | None = None,
        path_map: Mapping[str, str] | None = None,
        joint_namespace: str | None = None,
        reference_pose: float | ReferencePose | None = None,
    ) -> None:
        """Changes the settings that `create_strip` describes. `start` and `end` trim the strip.

        An infinite `start` or `end` opens it. "", (), {}, `Fade()`, `Placement()` and
        `ReferencePose()` take the others away. `fit` moves the end to where the repeats end, and
        supplies a missing source range; it is the default for a new `repeat` or `source_range`
        without an `end`. A new `speed` without an `offset` stretches the strip about its start.
        The mappings of a Reference strip need `type="reference"`.
        """
        settings = self._settings(locals())
        if fit is None:
            fit = end is None and (repeat is not None or _is_range(source_range))
        type = type or ("reference" if reference is not None else "animation")
        values, paths = _strip_messages.encode(type, settings)
        update = edit_pb2.UpdateStrip(
            animation=animation,
            strip=strip,
            values=values,
            update_mask=FieldMask(paths=paths),
            fit=fit,
        )
        self._add(update_strip=update)

    def move_strip(self, animation: str, strip: str, offset: float = 0, *, layer: str = "") -> None:
        """Shifts a strip with its motion by `offset` frames, and to `layer` if that is given."""
        move = edit_pb2.MoveStrip(animation=animation, strip=strip, offset=offset, layer=layer)
        self._add(move_strip=move)

    def split_strip(
        self, animation: str, strip: str, frame: float, name: str = "", *, id: str | None = None
    ) -> str:
        """Cuts a strip in two, which play as it did. Returns the id of the new, later one."""
        split = edit_pb2.SplitStrip(
            animation=animation, strip=strip, frame=frame, id=id or self._new_id(), name=name
        )
        self._add(split_strip=split)
        return split.id

    def delete_strip(self, animation: str, strip: str) -> None:
        """Deletes a strip or key group that no other plays, with its keys and layers."""
        self._add(delete_strip=edit_pb2.DeleteStrip(animation=animation, strip=strip))

    def _settings(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        settings = {name: value for name, value in arguments.items() if name not in _NOT_SETTINGS}
        source, pose = settings["source"], settings["reference_pose"]
        if isinstance(source, Reference):
            settings["source"] = self._numbered(source, "animation")
        if isinstance(pose, ReferencePose) and isinstance(pose.animation, Reference):
            animation = self._numbered(pose.animation, "animation")
            settings["reference_pose"] = ReferencePose(pose.frame, animation)
        return settings


def _is_range(value: OptionalSpan | None) -> bool:
    return _encode.optional_span(value) is not None


def _needs_fit(settings: Mapping[str, Any], named_range: str) -> bool:
    if settings["source"] is None and settings["reference"] is None:
        return False
    if settings["start"] == -math.inf or (settings["end"] == math.inf and not settings["loop"]):
        return False
    placement = settings["placement"] or Placement()
    has_range = _is_range(settings["source_range"]) or bool(named_range)
    needs_range = settings["repeat"] is not None or any(
        (settings["loop"], settings["reverse"], placement.travel, placement.from_origin)
    )
    if needs_range and not has_range:
        return True
    is_placed = all(settings[name] is not None for name in ("start", "end", "offset"))
    return not is_placed and (has_range or settings["start"] is not None)
