"""Channel paths."""

from __future__ import annotations

# A layer's own F-curve, of no slot. While it has keys, it takes the place of the layer's influence.
LAYER_INFLUENCE = "layer.influence"
# Likewise for the child that a layer of choices plays. Its values are children's ids or names.
LAYER_CHOICE = "layer.choice"
# A strip's own F-curves, in its layer's frames. They take the place of its influence, of its two
# fades, and of its offset, speed, repeat and reverse.
STRIP_INFLUENCE = "strip.influence"
STRIP_FADE = "strip.fade"
STRIP_TIME = "strip.time"

_ESCAPES = {ord(raw): "\\" + letter for raw, letter in zip('"\\\t\n\r\a\b\f', '"\\tnrabf')}


def joint_path(joint: str, member: str = "") -> str:
    """The path of a joint, or of its `member`: `pose.bones["arm.L"].rotation_euler[2]`."""
    path = f'pose.bones["{joint.translate(_ESCAPES)}"]'
    return f"{path}.{member}" if member else path


def custom_path(name: str) -> str:
    """The path of a custom property, such as a rig's control."""
    return joint_path(name).removeprefix("pose.bones")
