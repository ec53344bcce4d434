# mypy: disable-error-code="valid-type"
"""What is saved: the connection in the preferences, and each Object's link in its scene."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .pushing import Share

# Without this, Blender lets a scene's property be keyed.
_PLAIN: dict[str, Any] = {"options": set()}
_COLOR: dict[str, Any] = {"subtype": "COLOR_GAMMA", "size": 3, "min": 0, "max": 1}
_COLORS = ("before_color", "after_color", "locked_color")


class Preferences(bpy.types.AddonPreferences):
    """This user's, for all files."""

    bl_idname = __package__

    address: StringProperty(
        name="Server",
        description="HOST:PORT or a URL. If empty, $PEGBAR_SERVER, or else this computer",
    )
    token: StringProperty(
        name="Token",
        description="Kept in your preferences, and in no scene file. If empty, $PEGBAR_TOKEN",
        subtype="PASSWORD",
    )
    author: StringProperty(
        name="Name", description="Who you are on a server without tokens. If empty, your login"
    )
    library: StringProperty(
        name="Library", description="The one that you change and push to. If empty, main"
    )
    ca_file: StringProperty(
        name="Authority",
        description="The PEM certificate of your studio's own authority, for TLS",
        subtype="FILE_PATH",
    )
    before_color: FloatVectorProperty(name="Ghosts Before", default=(0.35, 0.85, 0.4), **_COLOR)
    after_color: FloatVectorProperty(name="After", default=(0.45, 0.55, 1.0), **_COLOR)
    locked_color: FloatVectorProperty(name="Locked", default=(1.0, 0.8, 0.25), **_COLOR)

    def draw(self, context: bpy.types.Context) -> None:
        """All of them."""
        self.layout.use_property_split = True
        for name in ("address", "token", "author", "library", "ca_file", *_COLORS):
            self.layout.prop(self, name)


class GhostLock(bpy.types.PropertyGroup):
    """A ghost that keeps to a frame of the scene and a revision of the library."""

    frame: FloatProperty(**_PLAIN)
    # Blender's integers have only 32 bits.
    revision: StringProperty()


class Link(bpy.types.PropertyGroup):
    """Ties an Object to a slot of an Animation, whose name it has."""

    key: StringProperty()
    object: PointerProperty(type=bpy.types.Object)
    animation: StringProperty()
    slot: StringProperty()
    space: FloatVectorProperty(size=9, **_PLAIN)
    parts: StringProperty()
    revision: StringProperty()

    follow: BoolProperty(
        name="Follow",
        description="Play what the server has, as anyone changes it. Your own Action is set aside",
        **_PLAIN,
    )
    mirror: PointerProperty(type=bpy.types.Action)
    digest: StringProperty()
    own_action: PointerProperty(type=bpy.types.Action)
    own_slot: IntProperty(**_PLAIN)
    own_use_nla: BoolProperty(**_PLAIN)
    own_pose: StringProperty()

    show_ghosts: BoolProperty(
        name="Ghosts", description="Draw the server's poses on other frames", **_PLAIN
    )
    before: IntProperty(
        name="Before", description="Ghosts before the playhead", default=2, min=0, max=32, **_PLAIN
    )
    after: IntProperty(
        name="After", description="Ghosts after the playhead", default=2, min=0, max=32, **_PLAIN
    )
    step: IntProperty(name="Step", description="Frames between ghosts", default=3, min=1, **_PLAIN)
    keys_only: BoolProperty(
        name="Keys Only", description="Only on frames where a key plays", **_PLAIN
    )
    locks: CollectionProperty(type=GhostLock)

    def share(self) -> Share:
        """What a push would replace."""
        return Share(self.animation, self.slot, tuple(self.parts.split()), int(self.revision))


def preferences() -> Any:
    """The add-on's `Preferences`."""
    return bpy.context.preferences.addons[__package__].preferences


def link_of(scene: bpy.types.Scene, obj: bpy.types.Object | None) -> Link | None:
    """An Object has at most one."""
    return next((each for each in scene.pegbar_links if obj and each.object == obj), None)


def active_link(context: bpy.types.Context) -> Link | None:
    """That of the active Object."""
    return link_of(context.scene, context.view_layer.objects.active)


def tie(
    scene: bpy.types.Scene, obj: bpy.types.Object, name: str, share: Share, space: Sequence[float]
) -> Link:
    """Links an Object, in place of any link that it had. Its ghost settings stay."""
    link: Link = link_of(scene, obj) or scene.pegbar_links.add()
    if (link.animation, link.slot) != (share.animation, share.slot):
        link.key = uuid.uuid4().hex
        link.locks.clear()
    link.object, link.name, link.space = obj, name, space
    link.animation, link.slot = share.animation, share.slot
    link.parts, link.revision = " ".join(share.parts), str(share.revision)
    return link


def untie(scene: bpy.types.Scene, link: Link) -> None:
    """Removes a link. All the scene's links must be looked up again afterwards."""
    scene.pegbar_links.remove(list(scene.pegbar_links).index(link))


CLASSES = (Preferences, GhostLock, Link)
