"""Layers and strips that are yet to be created, so that a refusal leaves an edit as it was."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pegbar.blender._curves import Curve
from pegbar.edit import Edit

_OTHER_ORDERS = ("XZY", "YXZ", "YZX", "ZXY", "ZYX")


@dataclass(eq=False)
class KeyGroup:
    """Curves by channel path."""

    name: str
    curves: Mapping[str, Curve]


@dataclass(eq=False)
class PlannedStrip:
    """A strip that instances a key group, holds a layer, or is its layer's only one and has curves.

    Attributes:
        settings: Arguments of `Edit.create_strip`.
        controls: Its own channels, such as its influence, by path.
    """

    name: str
    content: KeyGroup | Mapping[str, Curve] | PlannedLayer
    settings: dict[str, Any] = field(default_factory=dict)
    controls: dict[str, Curve] = field(default_factory=dict)


@dataclass(eq=False)
class PlannedLayer:
    """A layer that blends rotations per component. `settings` are as for `Edit.create_layer`."""

    name: str
    strips: list[PlannedStrip]
    settings: dict[str, Any] = field(default_factory=dict)


class Writer:
    """Turns plans into edits. A name that it has used already gets a suffix, as in Blender."""

    def __init__(
        self,
        edit: Edit,
        animation: str,
        slot: str,
        taken: Collection[str],
        rotation_mode: str | None,
    ) -> None:
        # With no Object, a slot's own Euler angles are XYZ unless their channels say otherwise.
        self._euler_order = rotation_mode.lower() if rotation_mode in _OTHER_ORDERS else None
        self._edit = edit
        self._animation = animation
        self._slot = slot
        self._groups: dict[KeyGroup, str] = {}
        self._layer_names = _Names(taken)
        self._strip_names = _Names(taken)

    @property
    def key_groups(self) -> tuple[str, ...]:
        """The ids of those that it has created."""
        return tuple(self._groups.values())

    def add_layer(self, layer: PlannedLayer, parent: str = "") -> str:
        """Returns its id."""
        created = self._edit.create_layer(
            self._animation,
            self._layer_names.take(layer.name),
            rotation_blend="per_component",
            parent=parent,
            **layer.settings,
        )
        for strip in layer.strips:
            self._add_strip(strip, created)
        return created

    def _add_strip(self, strip: PlannedStrip, layer: str) -> None:
        content, settings = strip.content, strip.settings
        if isinstance(content, KeyGroup):
            created = self._create(strip.name, layer, reference=self._group(content), **settings)
        elif isinstance(content, PlannedLayer):
            created = self._create(strip.name, layer, type="meta", **settings)
            self.add_layer(content, created)
        else:
            # The layer stands for the keyframe strip that it starts with.
            created, name = layer, self._strip_names.take(strip.name)
            self._edit.update_strip(self._animation, layer, name=name, **settings)
            self._write(content, strip=created, slot=self._slot)
        self._write(strip.controls, strip=created)

    def _group(self, group: KeyGroup) -> str:
        if group not in self._groups:
            name = self._strip_names.take(group.name)
            self._groups[group] = self._edit.create_key_group(self._animation, name)
            self._write(group.curves, strip=self._groups[group], slot=self._slot)
        return self._groups[group]

    def _create(self, name: str, layer: str, **settings: Any) -> str:
        name = self._strip_names.take(name)
        return self._edit.create_strip(self._animation, layer, name, fit=False, **settings)

    def _write(self, curves: Mapping[str, Curve], **place: Any) -> None:
        for path, curve in curves.items():
            curve.write(self._edit, self._animation, path, **place)
            if self._euler_order and path.startswith("rotation_euler["):
                self._edit.update_channels(
                    self._animation, path, euler_order=self._euler_order, **place
                )


class _Names:
    def __init__(self, taken: Collection[str]) -> None:
        self._last_suffix = dict.fromkeys(taken, 0)

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._last_suffix:
            self._last_suffix[wanted] += 1
            name = f"{wanted}.{self._last_suffix[wanted]:03}"
        self._last_suffix[name] = 0
        return name
