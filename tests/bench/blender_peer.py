"""Usage: blender_peer.py WORKLOAD, with an interpreter that has bpy.

Plays the workload's Bézier curves on an armature, and answers as `pegbar_bench --play` does. Only
setting the frame is timed, and not reading the matrices.
"""

import os
import sys
import time

import bpy
from workload_file import PROPERTIES, Workload


def add_armature(parents):
    """Each bone rests on its parent's head, along Y, so its matrix is just that of its keys."""
    figure = bpy.data.objects.new("figure", bpy.data.armatures.new("bones"))
    bpy.context.scene.collection.objects.link(figure)
    bpy.context.view_layer.objects.active = figure
    bpy.ops.object.mode_set(mode="EDIT")
    for joint, parent in enumerate(parents):
        bone = figure.data.edit_bones.new(f"joint{joint}")
        bone.tail = (0, 1, 0)
        if parent is not None:
            bone.parent = figure.data.edit_bones[f"joint{parent}"]
    bpy.ops.object.mode_set(mode="OBJECT")
    return figure


def add_curves(figure, curves):
    action = figure.animation_data_create().action = bpy.data.actions.new("thirds")
    for joint, keys_by_channel in enumerate(curves):
        for name, channels in PROPERTIES.items():
            for index, channel in enumerate(channels):
                path = f'pose.bones["joint{joint}"].{name}'
                points = action.fcurve_ensure_for_datablock(
                    figure, path, index=index
                ).keyframe_points
                points.add(len(keys_by_channel[channel]))
                for point, key in zip(points, keys_by_channel[channel], strict=True):
                    point.handle_left_type = point.handle_right_type = "FREE"
                    point.co, point.handle_left, point.handle_right = key.reshape(3, 2)


def main():
    # Blender prints to the standard output too.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    workload = Workload(sys.argv[1])
    bpy.ops.wm.read_factory_settings(use_empty=True)
    figure = add_armature(workload.parents)
    add_curves(figure, workload.thirds)
    bones = [figure.pose.bones[f"joint{joint}"] for joint in range(len(workload.parents))]
    scene = bpy.context.scene
    for line in sys.stdin:
        _, passes, *frames = line.split()
        moments = [(int(float(frame)), float(frame) % 1) for frame in frames] * int(passes)
        start = time.perf_counter()
        for frame, fraction in moments:
            scene.frame_set(frame, subframe=fraction)
        each = (time.perf_counter() - start) / len(moments) * 1e6
        print(each, *(number for bone in bones for number in bone.head), file=replies)


if __name__ == "__main__":
    main()
