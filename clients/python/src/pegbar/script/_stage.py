"""The Animation and layer that a script writes to, as the server has them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pegbar.drafts import Draft
from pegbar.edit import Edit
from pegbar.errors import AmbiguousError, InvalidValueError, NotFoundError
from pegbar.handles import AnimationHandle
from pegbar.poses import Poses
from pegbar.records import CommitResult, Reference
from pegbar.script._properties import Property, neutral
from pegbar.script._tables import Table

_DEFAULT_LABEL = "Slot"


@dataclass(frozen=True, eq=False)
class StageSlot:
    """A slot, whose `id` is "" if the script is to create it."""

    id: str
    label: str
    skeleton: Reference | None
    type: str | None


class Stage:
    """Reads at the start of a script, and changes nothing before `write`."""

    def __init__(self, animation: AnimationHandle, layer: str, mix_mode: str, start: float) -> None:
        self._route = animation._route
        self._animation = animation.id
        self._layer_name = layer
        self._mix_mode = mix_mode
        self._start = start
        reader = self._route.reader()
        self.rate = float(reader.get_data_block(animation).rate or 0)
        self._slots = {
            each.label: StageSlot(each.id, each.label, each.skeleton, each.type)
            for each in self._route.slots(animation)
        }
        layers = list(reader.list_layers(animation))
        self._layer = next((each for each in layers if layer in (each.id, each.name)), None)
        self._animated: dict[StageSlot, Poses] = {}
        self._above: list[str] = []
        self._keyed_slots: set[str] = set()
        if self._layer:
            self._above = [each.id for each in layers[layers.index(self._layer) + 1 :]]
            channels = reader.list_channels(animation, layer=self._layer.id)
            keyed = {each.slot for each in channels if each.slot}
            known = {each.id for each in self._slots.values()}
            self._keyed_slots = known if keyed - known else keyed  # Some may have no lasting id.

    def slot(self, label: str, skeleton: str | None, type: str | None) -> StageSlot:
        """The one with this label or id, or for "" the only one, or else a new one."""
        if not label and len(self._slots) > 1:
            raise AmbiguousError(f"there are {len(self._slots)} slots; say which the actor is")
        label = label or next(iter(self._slots), _DEFAULT_LABEL)
        skeleton = skeleton and self._route.reader().get_data_block(skeleton, "skeleton").id
        slot = self._slots.get(label)
        slot = slot or next((each for each in self._slots.values() if each.id == label), None)
        if slot is None:
            reference = Reference(skeleton) if skeleton else None
            slot = self._slots[label] = StageSlot("", label, reference, type)
        if skeleton and skeleton != (slot.skeleton and slot.skeleton.data_block):
            raise InvalidValueError(f'the slot "{slot.label}" exists, and lacks that skeleton')
        if type and type != (slot.type or "object"):
            raise InvalidValueError(f'the slot "{slot.label}" exists, and is for another type')
        return slot

    def joints(self, slot: StageSlot) -> set[str]:
        if slot.skeleton is None:
            raise NotFoundError(f'"{slot.label}" has no skeleton, and so no joints')
        reader = self._route.reader().within(slot.skeleton)
        return {joint.name for joint in reader.list_joints(slot.skeleton.data_block)}

    def start_of(self, slot: StageSlot, path: str, like: Table | None) -> Property | None:
        """A property at the value with which the layer changes nothing on the first frame.

        It is None if neither the server nor `like` tells what the path holds.
        """
        nothing = neutral(path, like)
        if not (slot.id or slot.skeleton):
            return None if nothing is None else Property(path, nothing)
        if slot not in self._animated:
            self._animated[slot] = self._beneath(slot, {})
        poses = self._animated[slot]
        if path not in poses.targets:
            if nothing is None:
                return None
            key = like if like is not None and nothing.dtype == object else nothing
            poses = self._beneath(slot, {path: key[:1]})
        kind, first = poses.layout.kinds.get(path), poses[path].astype(float)
        if kind is None:
            # The layers beneath may key only its first components.
            if nothing is not None and nothing.shape[1] > first.shape[1]:
                first = np.pad(first, ((0, 0), (0, nothing.shape[1] - first.shape[1])))
            offsets = neutral(path, first) if self._mix_mode == "combine" else None
            return Property(path, first if offsets is None else offsets)
        if kind in ("bool", "int"):
            return Property(path, first.astype(kind), is_int=kind == "int")
        return Property(path, np.array([poses.names(path)], object))

    def write(
        self, message: str, keys: Mapping[StageSlot, Sequence[Mapping[str, Any]]]
    ) -> CommitResult | None:
        """Replaces the layer's keys, by the arguments of `set_keys` for each slot."""

        def add(edit: Edit) -> None:
            layer = self._prepare(edit, sorted(self._keyed_slots))
            for slot, channels in keys.items():
                id = self._slot_id(edit, slot)
                for channel in channels:
                    edit.set_keys(self._animation, layer=layer, slot=id, **channel)

        return self._route.change(message, add)[1]

    def _beneath(self, slot: StageSlot, keys: Mapping[str, Table]) -> Poses:
        """What the lower layers give to all animated paths, and to those of `keys`."""
        client = self._route.client
        edit = client.edit()
        layer = self._prepare(edit, [slot.id] if slot.id in self._keyed_slots else [])
        id = self._slot_id(edit, slot)
        for path, key in keys.items():
            edit.set_keys(self._animation, path, [self._start], key, layer=layer, slot=id)
        pending = self._route.draft()
        draft = Draft((*(pending.messages if pending else ()), *edit.messages), client.library)
        return client.at(draft=draft).evaluate(
            self._animation,
            self._start,
            format="property_values",
            slot=id,
            mute=[layer, *self._above],
        )

    def _prepare(self, edit: Edit, slots_to_clear: Sequence[str]) -> str:
        """Returns the id of the layer."""
        if self._layer is None:
            return edit.create_layer(self._animation, self._layer_name, mix_mode=self._mix_mode)
        edit.update_layer(self._animation, self._layer.id, mix_mode=self._mix_mode)
        for slot in slots_to_clear:
            edit.delete_keys(self._animation, layer=self._layer.id, slot=slot)
        return self._layer.id

    def _slot_id(self, edit: Edit, slot: StageSlot) -> str:
        return slot.id or edit.create_slot(
            self._animation, slot.label, skeleton=slot.skeleton, type=slot.type
        )
