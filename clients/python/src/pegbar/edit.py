"""Builds a batch of edits, for one commit or for a draft."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any

from numpy.typing import ArrayLike

from pegbar import _encode, _enums, _methods
from pegbar._encode import Names, Rate, Span
from pegbar._session import Session
from pegbar.errors import InvalidValueError
from pegbar.keys import encode_keys, encode_samples
from pegbar.records import CommitResult, EditResult, Joint, Reference
from pegbar.v1 import channel_pb2, data_block_pb2, edit_pb2, edit_service_pb2, layer_pb2


class Edit:
    """A batch of edits, made by `Client.edit`. Nothing is sent until it is committed.

    Each edit sees the result of those before it. Data-blocks are named by address, and slots and
    layers by id or name, where "" means the only one. The `create_` methods return the new id.
    The `update_` methods leave alone what is None.

    As a context manager it commits at the end, unless it is empty or the block raised.
    """

    def __init__(
        self, session: Session, message: str, base_revision: int | None, request_id: str | None
    ) -> None:
        self._session = session
        self._result: CommitResult | None = None
        self._request = edit_service_pb2.CommitRequest(
            message=message, base_revision=base_revision, request_id=request_id or uuid.uuid4().hex
        )

    def __enter__(self) -> Edit:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None and self._request.edits:
            self.commit()

    @property
    def request_id(self) -> str:
        """What makes a retry apply once."""
        return self._request.request_id

    @property
    def messages(self) -> tuple[edit_pb2.Edit, ...]:
        """The edits so far, as the API's messages."""
        return tuple(self._request.edits)

    @property
    def result(self) -> CommitResult:
        """What the commit did."""
        if self._result is None:
            raise InvalidValueError("this edit has not been committed, so it has no result")
        return self._result

    def commit(self) -> CommitResult:
        """Applies all the edits or none. Safe to call again when the outcome was not learned."""
        if self._result is None:
            reply = self._session.call(_methods.COMMIT, self._request)
            results = tuple(EditResult(result.id, result.key_count) for result in reply.results)
            self._result = CommitResult(reply.revision, results, tuple(reply.warnings))
        return self._result

    def create_animation(
        self,
        name: str,
        *,
        rate: Rate = 24,
        properties: Mapping[str, ArrayLike] | None = None,
        id: str | None = None,
    ) -> str:
        """Creates an Animation with no slots and no layers."""
        animation = data_block_pb2.Animation(rate=_encode.rate(rate))
        return self._create(name, properties, id, animation=animation)

    def create_skeleton(
        self,
        name: str,
        joints: Iterable[Joint],
        *,
        meters_per_unit: float = 0,
        up_axis: str | None = None,
        properties: Mapping[str, ArrayLike] | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Skeleton from joints listed parents first."""
        skeleton = _encode.skeleton(joints, meters_per_unit, up_axis)
        return self._create(name, properties, id, skeleton=skeleton)

    def create_object(
        self,
        name: str,
        *,
        skeleton: str | Reference | None = None,
        animation: str | Reference | None = None,
        slot: str = "",
        rotation_mode: str | None = None,
        properties: Mapping[str, ArrayLike] | None = None,
        id: str | None = None,
    ) -> str:
        """Creates an Object, which may carry a skeleton and play one slot of an Animation."""
        data = _object(skeleton, rotation_mode)
        assignment = _encode.assignment(animation, slot)
        return self._create(name, properties, id, object=data, assignment=assignment)

    def update_data_block(
        self,
        data_block: str,
        *,
        name: str | None = None,
        properties: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Renames a data-block, or replaces all its stored properties."""
        values = data_block_pb2.DataBlock(name=name, properties=_encode.properties(properties))
        self._update(data_block, values, {"name": name, "properties": properties})

    def update_animation(self, animation: str, *, rate: Rate) -> None:
        """Changes the rate. Keys stay on their frames, so the speed changes."""
        values = data_block_pb2.DataBlock(
            animation=data_block_pb2.Animation(rate=_encode.rate(rate))
        )
        self._update(animation, values, {"animation.rate": rate})

    def update_skeleton(
        self,
        skeleton: str,
        *,
        joints: Iterable[Joint] | None = None,
        meters_per_unit: float | None = None,
        up_axis: str | None = None,
    ) -> None:
        """Changes a Skeleton. `joints` replaces them all."""
        data = _encode.skeleton(joints or (), meters_per_unit, up_axis)
        fields = {
            "skeleton.joints": joints,
            "skeleton.meters_per_unit": meters_per_unit,
            "skeleton.up_axis": up_axis,
        }
        self._update(skeleton, data_block_pb2.DataBlock(skeleton=data), fields)

    def update_object(
        self,
        object: str,
        *,
        skeleton: str | Reference | None = None,
        animation: str | Reference | None = None,
        slot: str = "",
        rotation_mode: str | None = None,
    ) -> None:
        """Changes an Object. A `skeleton` or `animation` of "" takes it away."""
        values = data_block_pb2.DataBlock(
            object=_object(skeleton, rotation_mode), assignment=_encode.assignment(animation, slot)
        )
        fields = {
            "object.skeleton": skeleton,
            "object.rotation_mode": rotation_mode,
            "assignment": animation,
        }
        self._update(object, values, fields)

    def delete_data_block(self, data_block: str) -> None:
        """Deletes a data-block that nothing refers to."""
        self._add(delete_data_block=edit_pb2.DeleteDataBlock(data_block=data_block))

    def create_slot(
        self,
        animation: str,
        label: str = "",
        *,
        skeleton: str | Reference | None = None,
        type: str | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a slot, called "Slot" by default. `type` is that of what may play it."""
        slot = layer_pb2.Slot(
            id=id or self._new_id(),
            label=label,
            type=_enums.DATA_BLOCK_TYPE.number(type),
            skeleton=_encode.reference(skeleton),
        )
        self._add(create_slot=edit_pb2.CreateSlot(animation=animation, slot=slot))
        return slot.id

    def update_slot(
        self,
        animation: str,
        slot: str,
        *,
        label: str | None = None,
        skeleton: str | Reference | None = None,
    ) -> None:
        """Changes a slot. A `skeleton` of "" takes it away."""
        update = edit_pb2.UpdateSlot(
            animation=animation,
            slot=slot,
            values=layer_pb2.Slot(label=label, skeleton=_encode.reference(skeleton)),
            update_mask=_encode.mask({"label": label, "skeleton": skeleton}),
        )
        self._add(update_slot=update)

    def delete_slot(self, animation: str, slot: str) -> None:
        """Deletes a slot that nothing plays, with its channels."""
        self._add(delete_slot=edit_pb2.DeleteSlot(animation=animation, slot=slot))

    def create_layer(
        self,
        animation: str,
        name: str,
        *,
        mix_mode: str = "replace",
        influence: float = 1,
        mute: bool = False,
        position: int | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a layer on top, or at `position`, counting from 0 at the bottom."""
        layer = _layer(name, mix_mode, influence, mute)
        layer.id = id or self._new_id()
        self._add(
            create_layer=edit_pb2.CreateLayer(animation=animation, layer=layer, position=position)
        )
        return layer.id

    def update_layer(
        self,
        animation: str,
        layer: str,
        *,
        name: str | None = None,
        mix_mode: str | None = None,
        influence: float | None = None,
        mute: bool | None = None,
    ) -> None:
        """Changes a layer's settings."""
        fields = {"name": name, "mix_mode": mix_mode, "influence": influence, "mute": mute}
        update = edit_pb2.UpdateLayer(
            animation=animation,
            layer=layer,
            values=_layer(name, mix_mode, influence, mute),
            update_mask=_encode.mask(fields),
        )
        self._add(update_layer=update)

    def move_layer(self, animation: str, layer: str, position: int) -> None:
        """Moves a layer to `position`, counting from 0 at the bottom."""
        self._add(
            move_layer=edit_pb2.MoveLayer(animation=animation, layer=layer, position=position)
        )

    def delete_layer(self, animation: str, layer: str) -> None:
        """Deletes a layer with its keys."""
        self._add(delete_layer=edit_pb2.DeleteLayer(animation=animation, layer=layer))

    def update_channels(
        self,
        animation: str,
        paths: Names = (),
        *,
        layer: str = "",
        slot: str = "",
        extrapolation: str | None = None,
        smoothing: str | None = None,
        euler_order: str | None = None,
    ) -> None:
        """Changes the settings of channels, chosen as in `Reader.list_channels`."""
        values = channel_pb2.Channel(
            extrapolation=_enums.EXTRAPOLATION.number(extrapolation),
            smoothing=_enums.SMOOTHING.number(smoothing),
            euler_order=_enums.ROTATION_MODE.number(euler_order),
        )
        fields = {
            "extrapolation": extrapolation,
            "smoothing": smoothing,
            "euler_order": euler_order,
        }
        update = edit_pb2.UpdateChannels(
            channels=_encode.selector(animation, paths, layer, slot),
            values=values,
            update_mask=_encode.mask(fields),
        )
        self._add(update_channels=update)

    def set_keys(
        self,
        animation: str,
        path: str,
        frames: ArrayLike,
        values: ArrayLike,
        *,
        layer: str = "",
        slot: str = "",
        kind: str | None = None,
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
        entry may stand for every key.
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
        address = channel_pb2.ChannelAddress(animation=animation, layer=layer, slot=slot, path=path)
        self._set(address, kind, *encode_keys(frames, values, columns))

    def set_samples(
        self,
        animation: str,
        path: str,
        first_frame: float,
        values: ArrayLike,
        *,
        layer: str = "",
        slot: str = "",
        kind: str | None = None,
    ) -> None:
        """Sets packed samples: a linear key a frame, shaped [frame] or [frame, component]."""
        address = channel_pb2.ChannelAddress(animation=animation, layer=layer, slot=slot, path=path)
        self._set(address, kind, *encode_samples(first_frame, values))

    def move_keys(
        self,
        animation: str,
        paths: Names = (),
        *,
        offset: float,
        frames: Span | None = None,
        layer: str = "",
        slot: str = "",
    ) -> None:
        """Shifts by `offset` frames the keys chosen as in `delete_keys`."""
        channels = _encode.selector(animation, paths, layer, slot)
        self._add(
            move_keys=edit_pb2.MoveKeys(
                channels=channels, range=_encode.span(frames), offset=offset
            )
        )

    def delete_keys(
        self,
        animation: str,
        paths: Names = (),
        *,
        frames: Span | None = None,
        layer: str = "",
        slot: str = "",
    ) -> None:
        """Deletes keys on one frame, from (first, last), or everywhere.

        Channels are chosen as in `Reader.list_channels`, so no `layer` means every layer.
        """
        channels = _encode.selector(animation, paths, layer, slot)
        self._add(delete_keys=edit_pb2.DeleteKeys(channels=channels, range=_encode.span(frames)))

    def _add(self, **kind: Any) -> None:
        if self._result is not None:
            raise InvalidValueError("this edit is already committed; start another")
        self._request.edits.add(**kind)

    def _new_id(self) -> str:
        """Derived from the request id, so that a batch built again for a retry is the same."""
        seed = f"{self._session.author}\0{self.request_id}\0{len(self._request.edits)}"
        return hashlib.sha256(seed.encode()).hexdigest()[:32]

    def _create(
        self, name: str, properties: Mapping[str, ArrayLike] | None, id: str | None, **data: Any
    ) -> str:
        block = data_block_pb2.DataBlock(
            id=id or self._new_id(), name=name, properties=_encode.properties(properties), **data
        )
        self._add(create_data_block=edit_pb2.CreateDataBlock(data_block=block))
        return block.id

    def _update(
        self, address: str, values: data_block_pb2.DataBlock, fields: Mapping[str, object]
    ) -> None:
        update = edit_pb2.UpdateDataBlock(
            data_block=address, values=values, update_mask=_encode.mask(fields)
        )
        self._add(update_data_block=update)

    def _set(
        self,
        address: channel_pb2.ChannelAddress,
        kind: str | None,
        keys: channel_pb2.Keys,
        width: int,
    ) -> None:
        number = _enums.CHANNEL_KIND.number(kind)
        self._add(set_keys=edit_pb2.SetKeys(channel=address, keys=keys, kind=number, width=width))


def _object(skeleton: str | Reference | None, rotation_mode: str | None) -> data_block_pb2.Object:
    return data_block_pb2.Object(
        skeleton=_encode.reference(skeleton),
        rotation_mode=_enums.ROTATION_MODE.number(rotation_mode),
    )


def _layer(
    name: str | None, mix_mode: str | None, influence: float | None, mute: bool | None
) -> layer_pb2.Layer:
    return layer_pb2.Layer(
        name=name, mix_mode=_enums.MIX_MODE.number(mix_mode), influence=influence, mute=bool(mute)
    )
