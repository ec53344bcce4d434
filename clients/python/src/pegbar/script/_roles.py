"""All that a script does to one slot."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pegbar._suggest import did_you_mean
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.script import _keying
from pegbar.script._properties import Property, rotated
from pegbar.script._recording import Recording, Write
from pegbar.script._stage import Stage, StageSlot
from pegbar.script._stretches import Clock
from pegbar.script._tables import Table
from pegbar.script._timing import Step
from pegbar.script._tracks import Track

_HIDING = ("hide_viewport", "hide_render")


class Role:
    """The properties of an actor and its joints, each made when it is first used."""

    def __init__(self, recording: Recording, stage: Stage, slot: StageSlot) -> None:
        self.recording = recording
        self.slot = slot
        self.label = slot.label
        self._stage = stage
        self._properties: dict[str, Property] = {}
        self._joints: set[str] | None = None
        # Each spawn and despawn, and whether it hides.
        self._appearances: list[tuple[Step, bool]] = []

    def find(self, path: str, like: Table | None) -> Property:
        """`like` is what is being assigned, which tells a new property's kind and width."""
        if path not in self._properties:
            if path.startswith(("layer.", "strip.")):
                raise InvalidValueError(f"{path} is a setting of a layer or strip, not of an actor")
            found = self._stage.start_of(self.slot, path, like)
            if found is None:
                hint = did_you_mean(path, self._properties) or "; assign all of it first"
                raise NotFoundError(f'"{self.label}" has no value at {path} yet{hint}')
            self._properties[path] = found
            self.recording.widths.add(found.width)
        return self._properties[path]

    def check_joint(self, name: str) -> None:
        if self._joints is None:
            self._joints = self._stage.joints(self.slot)
        if name not in self._joints:
            hint = did_you_mean(name, self._joints)
            raise NotFoundError(f'"{self.label}" has no joint "{name}"{hint}')

    def set_hidden(self, what: str, is_hidden: bool) -> None:
        self.recording.check_current(what)
        value = np.array([[is_hidden]])
        owners = [self.find(path, value) for path in _HIDING]
        writes = [Write(each.tracks[0], False, each.numbers(value, 1)) for each in owners]
        self._appearances.append((self.recording.pause(what, 0), is_hidden))
        self.recording.write(writes, is_instant=True)

    def keys(self, clock: Clock, tolerance: float) -> Iterator[dict[str, Any]]:
        """The arguments of `set_keys` for each channel. Call it once, when all is recorded."""
        self._check_rotations()
        if self._appearances:
            _, hides = min(self._appearances, key=lambda each: clock.frame(each[0].span()[0]))
            for path in _HIDING:
                self._properties[path].tracks[0].first = np.array([float(not hides)])
        for owner in self._properties.values():
            for track in owner.tracks:
                if track.moves:
                    yield {"path": track.path, **_channel(owner, track, clock, tolerance)}

    def _check_rotations(self) -> None:
        ways: dict[str, str] = {}
        for path, owner in self._properties.items():
            transform = rotated(path)
            is_moved = transform is not None and any(track.moves for track in owner.tracks)
            if is_moved and (other := ways.setdefault(transform or "", path)) != path:
                raise InvalidValueError(
                    f'"{self.label}" moves both {other} and {path}, but a layer plays only one; '
                    "keep to one of them (turn moves the quaternion)"
                )


def _channel(owner: Property, track: Track, clock: Clock, tolerance: float) -> dict[str, Any]:
    if owner.is_discrete:
        frames, numbers = _keying.discrete_keys(track, clock)
        kind = None if owner.kind == "name" else owner.kind
        return {"frames": frames, "values": owner.discrete_values(numbers), "kind": kind}
    steady = _keying.steady_turn_keys(track, clock) if track.is_rotation else None
    keys = steady or _keying.curve_keys(track, clock, tolerance)
    return {
        "frames": [key.frame for key in keys],
        "values": np.array([key.value for key in keys]),
        "kind": "rotation" if steady else "vector" if track.is_rotation else "fcurve",
        **_keying.columns(keys),
    }
