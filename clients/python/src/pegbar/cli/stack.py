"""An Animation's slots, layers and channel sets, and the tables that show them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pegbar.cli import modifier_text, output, selection
from pegbar.paths import LAYER_INFLUENCE
from pegbar.reader import Reader
from pegbar.records import Channel, ChannelSet, Layer, Slot

Row = tuple[object, ...]

LAYER_HEADINGS = ("#", "LAYER", "MIX", "INFLUENCE", "MUTED")
MASK_HEADINGS = ("MASK OF", "WEIGHT", "CHANNELS")
SET_HEADINGS = ("CHANNEL SET", "CHANNELS")
CHANNEL_HEADINGS = ("LAYER", "SLOT", "PATH", "KIND", "KEYS", "FRAMES", "SETTINGS")


@dataclass(frozen=True)
class Stack:
    """What ids within one Animation stand for."""

    slots: list[Slot]
    layers: list[Layer]
    channel_sets: list[ChannelSet]

    @classmethod
    def read(cls, reader: Reader, animation: str) -> Stack:
        """`reader` is fixed at one revision."""
        return cls(
            list(reader.list_slots(animation)),
            list(reader.list_layers(animation)),
            list(reader.list_channel_sets(animation)),
        )

    def place(self, channel: Channel) -> Row:
        """The cells for a channel's layer, slot and path."""
        return self._layer_names[channel.layer], self._names.get(channel.slot, "-"), channel.path

    def layer_rows(self, channels: Iterable[Channel]) -> list[Row]:
        """The tree, under `LAYER_HEADINGS`. `channels` has at least those that key influence."""
        keyed = {channel.layer for channel in channels if channel.path == LAYER_INFLUENCE}
        sizes = Counter(layer.parent for layer in self.layers)
        seen: Counter[str] = Counter()
        indents = {"": ""}
        rows: list[Row] = []
        for layer in self.layers:
            position = seen[layer.parent]
            seen[layer.parent] += 1
            branch, trunk = "", ""
            if layer.parent:
                last = seen[layer.parent] == sizes[layer.parent]
                branch, trunk = ("`- ", "   ") if last else ("|- ", "|  ")
            indents[layer.id] = indents[layer.parent] + trunk
            rows.append(
                (
                    position,
                    indents[layer.parent] + branch + layer.name,
                    layer.mix_mode,
                    "keyed" if layer.id in keyed else output.number(layer.influence),
                    "yes" if layer.mute else "no",
                )
            )
        return rows

    def layer_notes(self) -> list[str]:
        """For each layer, the settings that few layers have."""
        lowest = {layer.parent: layer.id for layer in reversed(self.layers)}
        chosen = {
            layer.chosen_child or lowest.get(layer.id)
            for layer in self.layers
            if layer.child_mode == "choice"
        }
        return [
            _listed(
                {
                    f"children: {layer.child_mode}": layer.child_mode != "mix",
                    "chosen": layer.id in chosen,
                    "masked": bool(layer.mask),
                    "protected": layer.protect,
                }
            )
            for layer in self.layers
        ]

    def mask_rows(self) -> list[Row]:
        """The cells under `MASK_HEADINGS`."""
        return [
            (layer.name, output.number(entry.weight), selection.text(entry.channels, self._names))
            for layer in self.layers
            for entry in layer.mask
        ]

    def set_rows(self) -> list[Row]:
        """The cells under `SET_HEADINGS`."""
        return [
            (each.name, selection.text(each.channels, self._names)) for each in self.channel_sets
        ]

    def channel_rows(self, channels: Iterable[Channel]) -> list[Row]:
        """The cells under `CHANNEL_HEADINGS`."""
        return [
            (*self.place(c), c.kind, c.key_count, output.frame_range(c.key_range), _settings(c))
            for c in channels
        ]

    @cached_property
    def _layer_names(self) -> dict[str, str]:
        return {layer.id: layer.name for layer in self.layers}

    @cached_property
    def _names(self) -> dict[str, str]:
        labels = {slot.id: slot.label for slot in self.slots}
        return labels | {each.id: each.name for each in self.channel_sets}


def _settings(channel: Channel) -> str:
    """Those that differ from a new channel's."""
    plain = {
        "linear extrapolation": channel.extrapolation == "linear",
        "no smoothing": channel.smoothing == "none",
        f"order {channel.euler_order}": bool(channel.euler_order),
        "rounded": channel.round_to_integer,
    }
    return ", ".join(filter(None, [_listed(plain), *map(modifier_text.spell, channel.modifiers)]))


def _listed(notes: dict[str, bool]) -> str:
    return ", ".join(note for note, holds in notes.items() if holds)
