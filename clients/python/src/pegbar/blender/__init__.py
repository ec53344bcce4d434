"""Converts Blender's armatures, F-curves and NLA stacks.

It takes plain values, with enums spelled as in Blender, and so runs without Blender. It evaluates
nothing, and raises `InvalidValueError` for what Pegbar could not play as Blender does.
"""

from pegbar._arrays import require_numpy

require_numpy("converting Blender's data")

# ruff: noqa: E402
from pegbar.blender._armature import Bone, ignored_paths, joints, rotation_padding
from pegbar.blender._curves import Curve, Key
from pegbar.blender._nla import Action, ActiveAction, Channel, Stack, Strip, Track
from pegbar.blender._stack import StackLayers, add_stack

__all__ = [
    "Action",
    "ActiveAction",
    "Bone",
    "Channel",
    "Curve",
    "Key",
    "Stack",
    "StackLayers",
    "Strip",
    "Track",
    "add_stack",
    "ignored_paths",
    "joints",
    "rotation_padding",
]
