"""Strips and their settings, as plain values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pegbar.records import Reference


@dataclass(frozen=True)
class Fade:
    """How a strip comes in or goes out. `Fade()` cross-fades wherever two strips' ends overlap.

    Attributes:
        length: In frames, where 0 is a cut. None means as long as the overlap.
        shape: "linear", "smooth", "ease_in" or "ease_out". "" means the other strip's, or linear.
    """

    length: float | None = None
    shape: str = ""


@dataclass(frozen=True)
class Placement:
    """Where a strip's motion takes place. It moves one joint, before the strip is mixed.

    Attributes:
        location: A move, as (x, y, z).
        heading: A turn about the up axis, before the move.
        rotation: A turn before that, as (w, x, y, z).
        travel: Each repeat starts from the floor position and heading at which the last ended.
        from_origin: Takes out the floor position and heading with which the motion begins.
        joint: "" means the main root joint, or without a skeleton the data-block itself. If a
            clip that travels keys only a joint further down, the server fills that one in.
        up_axis: "" means the skeleton's, or else "y", as for a BVH file.
        own_transform: Moves the data-block itself, although it has a skeleton. Not with `joint`.
    """

    location: Sequence[float] = ()
    heading: float = 0
    rotation: Sequence[float] = ()
    travel: bool = False
    from_origin: bool = False
    joint: str = ""
    up_axis: str = ""
    own_transform: bool = False


@dataclass(frozen=True)
class ReferencePose:
    """What Combine divides out of a source: a frame of it, or of another `animation`.

    `ReferencePose()` is rest.
    """

    frame: float | None = None
    animation: str | Reference | None = None


@dataclass(frozen=True)
class Strip:
    """Something that a layer plays. `Edit.create_strip` describes the settings.

    `type` is "keyframe", "animation", "meta" or "reference". `layer`, `reference` and the slots
    are ids, and a key group has "" for `layer`. A `start` or `end` of None is open.
    """

    id: str
    layer: str
    type: str
    name: str
    start: float | None
    end: float | None
    offset: float
    speed: float
    source_range: tuple[float, float] | None
    repeat: float
    loop: bool
    reverse: bool
    hold: str
    mute: bool
    influence: float
    mix_mode: str
    fade_in: Fade
    fade_out: Fade
    placement: Placement
    source: Reference | None
    reference: str
    source_slots: dict[str, str]
    path_map: dict[str, str]
    joint_namespace: str
    reference_pose: ReferencePose
