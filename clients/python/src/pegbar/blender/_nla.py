"""An NLA stack as Blender holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pegbar.blender._armature import Bone
from pegbar.blender._curves import Curve


@dataclass(frozen=True)
class Channel:
    """One unmuted F-curve of an action. `index` is None for a property that is a single number."""

    path: str
    index: int | None
    curve: Curve


@dataclass(frozen=True, eq=False)
class Action:
    """Strips that are given the same Action object share its keys."""

    name: str
    channels: Sequence[Channel]


@dataclass(frozen=True)
class Strip:
    """An NLA strip, from frame `start` to frame `end`.

    Attributes:
        type: "CLIP", "TRANSITION" or "META".
        action: What a clip plays, from `action_start` to `action_end`. None once that is deleted.
        strips: What a meta strip holds, in time order.
        extrapolation: "HOLD", "HOLD_FORWARD" or "NOTHING".
        blend_mode: "REPLACE", "COMBINE", "ADD", "SUBTRACT" or "MULTIPLY".
        influence: A constant or a curve if it is animated. None leaves it to `blend_in` and
            `blend_out`.
        time_curve: The strip time, if that is animated. With `time_cyclic` it wraps.
    """

    name: str
    start: float
    end: float
    type: str = "CLIP"
    action: Action | None = None
    action_start: float = 0
    action_end: float = 0
    scale: float = 1
    repeat: float = 1
    reverse: bool = False
    strips: Sequence[Strip] = ()
    extrapolation: str = "HOLD"
    blend_mode: str = "REPLACE"
    blend_in: float = 0
    blend_out: float = 0
    influence: float | Curve | None = None
    time_curve: Curve | None = None
    time_cyclic: bool = False
    muted: bool = False


@dataclass(frozen=True)
class Track:
    """An NLA track, with its strips in time order."""

    name: str
    strips: Sequence[Strip]
    muted: bool = False
    solo: bool = False


@dataclass(frozen=True)
class ActiveAction:
    """The action that plays above the tracks. Its settings are spelled as a strip's."""

    action: Action
    blend_mode: str = "REPLACE"
    influence: float = 1
    extrapolation: str = "HOLD"


@dataclass(frozen=True)
class Stack:
    """The animation data of one data-block.

    Attributes:
        tracks: From the bottom up.
        defaults: All the components of the default of each animated property, by path. Location,
            rotation and scale need no entry.
        bones: Those of its armature. The channels that they do not pose with are left out.
        rotation_mode: An Object's. If given, its other rotation properties are left out.
        stored: What location, rotation and scale properties hold, by path. Where nothing that plays
            animates them, and they are not neutral, they are keyed in a layer beneath the rest.
    """

    tracks: Sequence[Track] = ()
    active_action: ActiveAction | None = None
    defaults: Mapping[str, Sequence[float]] = field(default_factory=dict)
    bones: Sequence[Bone] = ()
    rotation_mode: str | None = None
    stored: Mapping[str, Sequence[float]] = field(default_factory=dict)
