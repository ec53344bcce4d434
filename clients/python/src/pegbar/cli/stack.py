"""An Animation's slots, layers, strips and channel sets, and the tables that show them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pegbar.cli import lookup, modifier_text, output, selection, strip_options
from pegbar.paths import LAYER_CHOICE, LAYER_INFLUENCE
from pegbar.reader import Reader
from pegbar.records import Channel, ChannelSet, Layer, Reference, Slot
from pegbar.strips import Strip

Row = tuple[object, ...]

LAYER_HEADINGS = ("#", "LAYER", "MIX", "INFLUENCE", "MUTED")
STRIP_HEADINGS = ("STRIP", "LAYER", "FRAMES", "PLAYS", "SETTINGS")
MASK_HEADINGS = ("MASK OF", "WEIGHT", "CHANNELS")
SET_HEADINGS = ("CHANNEL SET", "CHANNELS")
CHANNEL_HEADINGS = ("LAYER", "SLOT", "PATH", "KIND", "KEYS", "FRAMES", "SETTINGS")


@dataclass(frozen=True)
class Stack:
    """What ids within one Animation stand for."""

    slots: list[Slot]
    layers: list[Layer]
    strips: list[Strip]
    channel_sets: list[ChannelSet]

    @classmethod
    def read(cls, reader: Reader, animation: str) -> Stack:
        """`reader` is fixed at one revision."""
        return cls(
            list(reader.list_slots(animation)),
            list(reader.list_layers(animation)),
            list(reader.list_strips(animation)),
            list(reader.list_channel_sets(animation)),
        )

    def name(self, id: str) -> str:
        """That of a slot, layer, strip or channel set. An unnamed strip goes by its id."""
        return self._names.get(id, "-")

    def place(self, channel: Channel) -> Row:
        """The cells for a channel's layer, slot and path. The first tells strips apart."""
        where = self.name(channel.layer)
        if channel.strip and (not channel.layer or self._strip_counts[channel.layer] > 1):
            where += f" / {self.name(channel.strip)}"
        return where, self.name(channel.slot), channel.path

    def key_value(
        self, path: str, kind: str, components: Sequence[Any], chosen: lookup.ChosenNames
    ) -> str:
        """A channel's value, with a name for the id of a chosen data-block or child layer."""
        first = components[0]
        if first and kind == "id_chooser":
            return chosen.name(first)
        if first and path == LAYER_CHOICE:
            return self._names.get(first, str(first))
        return output.value(components)

    def layer_rows(self, channels: Iterable[Channel]) -> list[Row]:
        """The tree, under `LAYER_HEADINGS`. `channels` has at least those that key influence."""
        keyed = {channel.layer for channel in channels if channel.path == LAYER_INFLUENCE}
        # The layers of a Meta strip hang from that strip's layer.
        hosts = {strip.id: strip.layer for strip in self.strips}
        stems = {layer.id: hosts.get(layer.parent, layer.parent) for layer in self.layers}
        last_on = {stem: layer for layer, stem in stems.items()}
        seen: Counter[str] = Counter()
        indents = {"": ""}
        rows: list[Row] = []
        for layer in self.layers:
            position = seen[layer.parent]
            seen[layer.parent] += 1
            stem, branch, trunk = stems[layer.id], "", ""
            if stem:
                branch, trunk = ("`- ", "   ") if last_on[stem] == layer.id else ("|- ", "|  ")
            indents[layer.id] = indents[stem] + trunk
            rows.append(
                (
                    position,
                    indents[stem] + branch + layer.name,
                    layer.mix_mode,
                    "keyed" if layer.id in keyed else output.number(layer.influence),
                    "yes" if layer.mute else "no",
                )
            )
        return rows

    def layer_notes(self, channels: Iterable[Channel]) -> list[str]:
        """For each layer, the settings that few have. `channels` has those that key choices."""
        keyed = {channel.layer for channel in channels if channel.path == LAYER_CHOICE}
        strips = {strip.id for strip in self.strips}
        lowest = {layer.parent: layer.id for layer in reversed(self.layers)}
        chosen = {
            layer.chosen_child or lowest.get(layer.id)
            for layer in self.layers
            if layer.child_mode == "choice" and layer.id not in keyed
        }
        return [
            _listed(
                {
                    f"in the strip {self.name(layer.parent)}": layer.parent in strips,
                    f"children: {layer.child_mode}": layer.child_mode != "mix",
                    "choice keyed": layer.id in keyed,
                    "rotations per component": layer.rotation_blend == "per_component",
                    "chosen": layer.id in chosen,
                    "masked": bool(layer.mask),
                    "protected": layer.protect,
                }
            )
            for layer in self.layers
        ]

    def strip_rows(self, strips: Iterable[Strip], names: lookup.Names) -> list[Row]:
        """The cells under `STRIP_HEADINGS`. `names` has those of the strips' `sources`."""

        def content(strip: Strip) -> str:
            if strip.type == "animation":
                is_cache = strip.source in names.caches
                return ("the cache " if is_cache else "") + lookup.spell(strip.source, names)
            if strip.type == "reference":
                return f"the strip {self.name(strip.reference)}"
            return "its layers" if strip.type == "meta" else "its keys"

        return [
            (
                self.name(s.id),
                self.name(s.layer),
                _ends(s),
                content(s),
                strip_options.text(s, names),
            )
            for s in strips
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
    def _strip_counts(self) -> Counter[str]:
        return Counter(strip.layer for strip in self.strips)

    @cached_property
    def _names(self) -> dict[str, str]:
        return {
            **{slot.id: slot.label for slot in self.slots},
            **{layer.id: layer.name for layer in self.layers},
            **{strip.id: strip.name or strip.id for strip in self.strips},
            **{each.id: each.name for each in self.channel_sets},
        }


def with_parents(
    headings: Sequence[str], rows: Sequence[Row], slots: Sequence[Slot], names: lookup.Names
) -> tuple[Sequence[str], Sequence[Row]]:
    """A table with a row for each slot, and further columns if any has a rig or a parent."""
    if any(slot.rig for slot in slots):
        headings = (*headings, "RIG")
        rows = [(*row, lookup.spell(slot.rig, names)) for row, slot in zip(rows, slots)]
    if not any(slot.parent for slot in slots):
        return headings, rows
    labels = {slot.id: slot.label for slot in slots}
    longer = [(*row, labels.get(slot.parent, "-")) for row, slot in zip(rows, slots)]
    return (*headings, "PARENT"), longer


def is_plain(strip: Strip) -> bool:
    """Whether it is like the strip that each layer starts with."""
    is_open = strip.start is None and strip.end is None
    has_settings = strip.type != "keyframe" or strip.name or strip_options.text(strip, {})
    return is_open and not has_settings


def sources(strips: Iterable[Strip]) -> list[Reference]:
    """The Animations that strips refer to."""
    used = (each for strip in strips for each in (strip.source, strip.reference_pose.animation))
    return [each for each in used if isinstance(each, Reference)]


def _ends(strip: Strip) -> str:
    if strip.start is None and strip.end is None:
        return "all" if strip.layer else "-"
    return ":".join("" if end is None else output.number(end) for end in (strip.start, strip.end))


def _settings(channel: Channel) -> str:
    """Those that differ from a new channel's."""
    plain = {
        "linear extrapolation": channel.extrapolation == "linear",
        "no smoothing": channel.smoothing == "none",
        f"order {channel.euler_order}": bool(channel.euler_order),
        "rounded": channel.round_to_integer,
        f"chooses a {channel.id_type}": bool(channel.id_type),
    }
    return ", ".join(filter(None, [_listed(plain), *map(modifier_text.spell, channel.modifiers)]))


def _listed(notes: dict[str, bool]) -> str:
    return ", ".join(note for note, holds in notes.items() if holds)
