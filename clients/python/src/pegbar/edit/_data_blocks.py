"""Edits of whole data-blocks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pegbar import _encode, _enums
from pegbar._encode import Properties, Rate
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.records import Info, Joint, Reference
from pegbar.v1 import data_block_pb2, edit_pb2


class DataBlockEdits(Batch):
    """The methods of `Edit` for any data-block, and for Animations, Skeletons and Objects."""

    def create_animation(
        self,
        name: str,
        *,
        rate: Rate = 24,
        additive: bool = False,
        info: Info | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates an Animation with no slots and no layers. An `additive` one holds differences."""
        animation = data_block_pb2.Animation(rate=_encode.rate(rate), additive=additive)
        return self._create(name, properties, id, animation=animation, info=_encode.info(info))

    def create_skeleton(
        self,
        name: str,
        joints: Iterable[Joint],
        *,
        meters_per_unit: float = 0,
        up_axis: str | None = None,
        body_parts: Mapping[str, str] | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Skeleton from joints listed parents first.

        `body_parts` has joints by part, such as "left_foot", where their names do not tell.
        """
        skeleton = _encode.skeleton(joints, meters_per_unit, up_axis)
        skeleton.body_parts.update(body_parts or {})
        return self._create(name, properties, id, skeleton=skeleton)

    def create_object(
        self,
        name: str,
        *,
        skeleton: str | Reference | None = None,
        animation: str | Reference | None = None,
        slot: str = "",
        joint_namespace: str = "",
        rotation_mode: str | None = None,
        parent: str | Reference | None = None,
        parent_joint: str | None = None,
        data: str | Reference | None = None,
        active_material: str | Reference | None = None,
        rig: str | Reference | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates an Object, which may carry a skeleton and play an Animation as in `assign`.

        It moves with the Object `parent`, or with that one's `parent_joint`. Its `data` is a Camera
        or a Drawing set. Without a `rig` it has that of the slot that it plays.
        """
        own = self._object(
            skeleton, rotation_mode, parent, parent_joint, data, active_material, rig
        )
        assignment = _encode.assignment(
            self._reference(animation, "animation"), slot, joint_namespace
        )
        return self._create(name, properties, id, object=own, assignment=assignment)

    def assign(
        self,
        data_block: str,
        animation: str | Reference | None,
        *,
        slot: str = "",
        joint_namespace: str = "",
    ) -> None:
        """Has any data-block play an Animation, or with None nothing. The result has a `binding`.

        A `slot` of "" means the one labelled with its name, or else the only one for its type.
        `joint_namespace` says which joints to bind to, where several differ in namespace alone.
        """
        assignment = _encode.assignment(
            self._reference(animation, "animation"), slot, joint_namespace
        )
        values = data_block_pb2.DataBlock(assignment=assignment)
        self._update(data_block, values, {"assignment": True})

    def update_data_block(
        self,
        data_block: str,
        *,
        name: str | None = None,
        properties: Properties | None = None,
        fake_user: bool | None = None,
        overrides: str | Reference | None = None,
    ) -> None:
        """Changes what every type has. `properties` replaces them all.

        A `fake_user` keeps it from a purge. `overrides` is what it takes its unset properties and
        fields from, or "" for nothing.
        """
        values = data_block_pb2.DataBlock(
            name=name,
            properties=_encode.properties(properties),
            fake_user=bool(fake_user),
            overrides=self._reference(overrides),
        )
        fields = {
            "name": name,
            "properties": properties,
            "fake_user": fake_user,
            "overrides": overrides,
        }
        self._update(data_block, values, fields)

    def update_animation(
        self, animation: str, *, rate: Rate | None = None, additive: bool | None = None
    ) -> None:
        """Changes an Animation. At another rate its keys keep their frames, so change speed."""
        own = data_block_pb2.Animation(
            rate=None if rate is None else _encode.rate(rate), additive=bool(additive)
        )
        fields = {"animation.rate": rate, "animation.additive": additive}
        self._update(animation, data_block_pb2.DataBlock(animation=own), fields)

    def update_skeleton(
        self,
        skeleton: str,
        *,
        joints: Iterable[Joint] | None = None,
        meters_per_unit: float | None = None,
        up_axis: str | None = None,
        body_parts: Mapping[str, str] | None = None,
    ) -> None:
        """Changes a Skeleton. `joints` and `body_parts` each replace them all."""
        data = _encode.skeleton(joints or (), meters_per_unit, up_axis)
        data.body_parts.update(body_parts or {})
        fields = {
            "skeleton.joints": joints,
            "skeleton.meters_per_unit": meters_per_unit,
            "skeleton.up_axis": up_axis,
            "skeleton.body_parts": body_parts,
        }
        self._update(skeleton, data_block_pb2.DataBlock(skeleton=data), fields)

    def drop_model(self, skeleton: str) -> None:
        """Takes away the GLB that a Skeleton came in."""
        values = data_block_pb2.DataBlock(skeleton=data_block_pb2.Skeleton())
        self._update(skeleton, values, {"skeleton.model": True})

    def update_object(
        self,
        object: str,
        *,
        skeleton: str | Reference | None = None,
        animation: str | Reference | None = None,
        slot: str = "",
        joint_namespace: str = "",
        rotation_mode: str | None = None,
        parent: str | Reference | None = None,
        parent_joint: str | None = None,
        data: str | Reference | None = None,
        active_material: str | Reference | None = None,
        rig: str | Reference | None = None,
    ) -> None:
        """Changes an Object. "" takes a reference away, and a new `parent` the old one's joint."""
        if parent is not None and parent_joint is None:
            parent_joint = ""
        values = data_block_pb2.DataBlock(
            object=self._object(
                skeleton, rotation_mode, parent, parent_joint, data, active_material, rig
            ),
            assignment=_encode.assignment(
                self._reference(animation, "animation"), slot, joint_namespace
            ),
        )
        fields = {
            "object.skeleton": skeleton,
            "object.rotation_mode": rotation_mode,
            "object.parent": parent,
            "object.parent_joint": parent_joint,
            "object.data": data,
            "object.active_material": active_material,
            "object.rig": rig,
            "assignment": animation,
        }
        self._update(object, values, fields)

    def delete_data_block(
        self, data_block: str, *, remap_to: str | Reference | None = None, unlink: bool = False
    ) -> None:
        """Moves a data-block to the trash.

        If it has users, in any library, they must be remapped to another or unlinked. Otherwise
        the commit raises `InUseError`.
        """
        if remap_to is not None and unlink:
            raise InvalidValueError("give either remap_to or unlink")
        delete = edit_pb2.DeleteDataBlock(data_block=data_block, remap_to=self._reference(remap_to))
        if unlink:
            delete.unlink = True
        self._add(delete_data_block=delete)

    def _create(self, name: str, properties: Properties | None, id: str | None, **data: Any) -> str:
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

    def _object(
        self,
        skeleton: str | Reference | None,
        rotation_mode: str | None,
        parent: str | Reference | None,
        parent_joint: str | None,
        data: str | Reference | None,
        active_material: str | Reference | None,
        rig: str | Reference | None,
    ) -> data_block_pb2.Object:
        return data_block_pb2.Object(
            skeleton=self._reference(skeleton, "skeleton"),
            rotation_mode=_enums.ROTATION_MODE.number(rotation_mode),
            parent=self._reference(parent, "object"),
            parent_joint=parent_joint,
            data=self._reference(data),
            active_material=self._reference(active_material, "material"),
            rig=self._reference(rig, "rig"),
        )
