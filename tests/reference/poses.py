"""Blender's armatures as Objects that carry a Skeleton and play an Animation."""

import pegbar
from pegbar import blender

from . import curves


def replay(client, name, bones, channels, frames):
    """Creates data-blocks called `name`, and returns each bone's 4x4 matrix at each frame."""
    armature = [
        blender.Bone(
            bone["name"],
            bone["parent"],
            bone["rest_matrix"],
            bone["rotation_mode"],
            bone["connected"],
        )
        for bone in bones
    ]
    ignored = blender.ignored_paths(armature)
    static = {
        pegbar.joint_path(bone["name"], member): value
        for bone in bones
        for member, value in bone["static"].items()
    }
    static = {path: value for path, value in static.items() if path not in ignored}
    active = {(c["path"], c["index"]): c for c in channels if c["path"] not in ignored}
    with client.edit() as edit:
        skeleton = edit.create_skeleton(name, blender.joints(armature), up_axis="z")
        animation = curves.create_animation(edit, name, skeleton)
        for (path, index), curve in active.items():
            curves.convert(curve).write(edit, animation, f"{path}[{index}]")
        for path, value in blender.rotation_padding(active, static).items():
            edit.set_keys(animation, path, 0, value)
        subject = edit.create_object(
            name, skeleton=skeleton, animation=animation, properties=static
        )
    poses = client.evaluate(subject, frames)
    return dict(zip(poses.targets, poses.matrices().swapaxes(0, 1).tolist()))
