"""Edits of an Animation's slots and layers."""

from __future__ import annotations

from pegbar import _encode, _enums
from pegbar.edit._batch import Batch
from pegbar.records import Reference
from pegbar.selector import Mask
from pegbar.v1 import edit_pb2, layer_pb2


class LayerEdits(Batch):
    """The methods of `Edit` for slots and layers."""

    def create_slot(
        self,
        animation: str,
        label: str = "",
        *,
        skeleton: str | Reference | None = None,
        type: str | None = None,
        is_shared: bool = True,
        parent: str = "",
        rig: str | Reference | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a slot, called "Slot" by default.

        `type` is that of what may play it, and `is_shared` whether several may at once. Where the
        Animation is evaluated by itself, it moves with the slot `parent`.
        """
        slot = layer_pb2.Slot(
            id=id or self._new_id(),
            label=label,
            type=_enums.DATA_BLOCK_TYPE.number(type),
            skeleton=self._reference(skeleton, "skeleton"),
            is_shared=is_shared,
            parent=parent,
            rig=self._reference(rig, "rig"),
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
        is_shared: bool | None = None,
        parent: str | None = None,
        rig: str | Reference | None = None,
    ) -> None:
        """Changes a slot. A `skeleton`, `parent` or `rig` of "" takes it away."""
        update = edit_pb2.UpdateSlot(
            animation=animation,
            slot=slot,
            values=layer_pb2.Slot(
                label=label,
                skeleton=self._reference(skeleton, "skeleton"),
                is_shared=bool(is_shared),
                parent=parent,
                rig=self._reference(rig, "rig"),
            ),
            update_mask=_encode.mask(
                {
                    "label": label,
                    "skeleton": skeleton,
                    "is_shared": is_shared,
                    "parent": parent,
                    "rig": rig,
                }
            ),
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
        protect: bool = False,
        mask: Mask = (),
        rotation_blend: str = "shortest_arc",
        child_mode: str = "mix",
        parent: str = "",
        position: int | None = None,
        id: str | None = None,
    ) -> str:
        """Adds a layer, within the layer or Meta strip `parent` if that is given.

        It goes on top of its siblings, or at `position`, counting from 0 at the bottom. With a
        `mask`, a channel's weight is that of the last entry that takes it in, or 0.
        """
        layer = layer_pb2.Layer(
            id=id or self._new_id(),
            name=name,
            mix_mode=_enums.MIX_MODE.number(mix_mode),
            influence=influence,
            mute=mute,
            protect=protect,
            mask=_encode.layer_mask(mask),
            rotation_blend=_enums.ROTATION_BLEND.number(rotation_blend),
            child_mode=_enums.CHILD_MODE.number(child_mode),
            parent=parent,
        )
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
        protect: bool | None = None,
        mask: Mask | None = None,
        rotation_blend: str | None = None,
        child_mode: str | None = None,
        chosen_child: str | None = None,
    ) -> None:
        """Changes a layer's settings.

        A `mask` of () takes it away, and a `chosen_child` of "" means the lowest.
        """
        values = layer_pb2.Layer(
            name=name,
            mix_mode=_enums.MIX_MODE.number(mix_mode),
            influence=influence,
            mute=bool(mute),
            protect=bool(protect),
            mask=_encode.layer_mask(mask or ()),
            rotation_blend=_enums.ROTATION_BLEND.number(rotation_blend),
            child_mode=_enums.CHILD_MODE.number(child_mode),
            chosen_child=chosen_child,
        )
        fields = {
            "name": name,
            "mix_mode": mix_mode,
            "influence": influence,
            "mute": mute,
            "protect": protect,
            "mask": mask,
            "rotation_blend": rotation_blend,
            "child_mode": child_mode,
            "chosen_child": chosen_child,
        }
        update = edit_pb2.UpdateLayer(
            animation=animation, layer=layer, values=values, update_mask=_encode.mask(fields)
        )
        self._add(update_layer=update)

    def move_layer(
        self, animation: str, layer: str, position: int | None = None, *, parent: str | None = None
    ) -> None:
        """Moves a layer, with its children, on top of its siblings or to `position` among them.

        A `parent` of "" takes it out to the top level, and None keeps the one that it has.
        """
        move = edit_pb2.MoveLayer(
            animation=animation, layer=layer, position=position, parent=parent
        )
        self._add(move_layer=move)

    def delete_layer(self, animation: str, layer: str) -> None:
        """Deletes a layer with its strips, keys and children."""
        self._add(delete_layer=edit_pb2.DeleteLayer(animation=animation, layer=layer))
