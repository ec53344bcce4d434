"""Edits of whole data-blocks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from pegbar import _encode, _enums
from pegbar._encode import Rate
from pegbar.edit._batch import Batch
from pegbar.records import Joint, Reference
from pegbar.v1 import data_block_pb2, edit_pb2


class DataBlockEdits(Batch):
    """The methods of `Edit` for Animations, Skeletons and Objects."""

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


def _object(skeleton: str | Reference | None, rotation_mode: str | None) -> data_block_pb2.Object:
    return data_block_pb2.Object(
        skeleton=_encode.reference(skeleton),
        rotation_mode=_enums.ROTATION_MODE.number(rotation_mode),
    )
