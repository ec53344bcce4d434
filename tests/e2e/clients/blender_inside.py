"""Runs within Blender: the loop that serves blender_process.py, and what the tests call there."""

import ast
import json
import math
import os
import sys
import time
import traceback
import types

import bpy
import numpy as np
from mathutils import Matrix

MODULE = "bl_ext.user_default.pegbar"
PATIENCE = 120
ops = bpy.ops.pegbar


def extension(part=""):
    return sys.modules[MODULE + (part and f".{part}")]


def session():
    return extension("session").session


def preferences():
    return bpy.context.preferences.addons[MODULE].preferences


def active():
    return bpy.context.view_layer.objects.active


def link():
    return next(each for each in bpy.context.scene.pegbar_links if each.object == active())


def layers():
    return bpy.context.window_manager.pegbar.layers


def start_afresh(address):
    """An empty scene of frames 1 to 30, connected as ana."""
    ops.disconnect()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 30
    preferences().address, preferences().author, preferences().token = address, "ana", ""
    ops.connect()
    ops.wait()


def do(operator, **arguments):
    """Runs one of the extension's to its end, and returns the panel's messages."""
    assert getattr(ops, operator)(**arguments) == {"FINISHED"}
    ops.wait()
    return session().messages


def until(condition):
    """Stands in for Blender's event loop, which runs the timer. Unlike `wait`, it asks nothing."""
    deadline = time.monotonic() + PATIENCE
    assert bpy.app.timers.is_registered(extension().tick)
    while extension().tick() and not condition():
        assert time.monotonic() < deadline, (session().status, session().messages)
        time.sleep(0.01)


def make_rig():
    """Rolled bones of every rotation mode, with Bézier keys on frames 1, 12 and 30."""
    obj = bpy.data.objects.new("Hero", bpy.data.armatures.new("Hero rig"))
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    plan = [
        ("hips", None, (0, 0, 1), (0, 0.1, 1.3), 0.3, "QUATERNION"),
        ("spine", "hips", (0, 0.1, 1.3), (0.05, 0, 1.7), -1.1, "XYZ"),
        ('arm "L"', "spine", (0.2, 0, 1.6), (0.6, 0.1, 1.5), 2.4, "ZXY"),
        ("händ", 'arm "L"', (0.65, 0.1, 1.5), (0.8, 0.2, 1.3), 0.7, "AXIS_ANGLE"),
        ("tail", "hips", (0, 0.2, 1), (0, 0.6, 0.8), -2, "QUATERNION"),
    ]
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent, head, tail, roll, _ in plan:
        bone = obj.data.edit_bones.new(name)
        bone.head, bone.tail, bone.roll = head, tail, roll
        bone.parent = obj.data.edit_bones.get(parent or "")
        bone.use_connect = name == "spine"
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, *_, mode in plan:
        obj.pose.bones[name].rotation_mode = mode
    # Posed, and never keyed.
    obj.pose.bones["tail"].rotation_quaternion = 0.9, 0.3, 0.1, 0.2
    make_action("Swing", 1)
    curve = curves()[0]
    middle = curve.keyframe_points[1]
    middle.handle_left_type = middle.handle_right_type = "FREE"
    middle.handle_left, middle.handle_right = (9, 0.7), (20, -0.4)
    middle.type = "BREAKDOWN"
    curve.extrapolation = "LINEAR"
    curves()[1].modifiers.new("CYCLES")
    bouncing = curves()[2].keyframe_points[0]
    bouncing.interpolation, bouncing.easing = "BOUNCE", "EASE_OUT"


def make_action(name, seed, bones=4):
    obj, random = active(), np.random.default_rng(seed)
    if obj.animation_data:
        obj.animation_data.action = None
    members = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    for bone in obj.pose.bones[:bones]:
        for member in ("location", members.get(bone.rotation_mode, "rotation_euler"), "scale"):
            rest = np.array(bone.bl_rna.properties[member].default_array)
            for frame in (1, 12, 30):
                setattr(bone, member, rest + random.uniform(-0.4, 0.4, len(rest)))
                bone.keyframe_insert(member, frame=frame)
    obj.animation_data.action.name = name
    return obj.animation_data.action


def add_track(name, action, start, **settings):
    data = active().animation_data
    data.action = None
    track = data.nla_tracks.new()
    track.name = name
    strip = track.strips.new(action.name, start, action)
    for setting, value in settings.items():
        setattr(strip, setting, value)
    return track


def curves():
    data = active().animation_data
    return data.action.layers[0].strips[0].channelbag(data.action_slot).fcurves


def keys():
    """All that the Graph Editor shows of each curve, as [names, numbers]."""
    return {
        f"{curve.data_path}[{curve.array_index}]": [
            [
                curve.extrapolation,
                [each.type for each in curve.modifiers],
                [
                    [k.interpolation, k.easing, k.type, k.handle_left_type, k.handle_right_type]
                    for k in curve.keyframe_points
                ],
            ],
            [[*k.co, *k.handle_left, *k.handle_right] for k in curve.keyframe_points],
        ]
        for curve in curves()
    }


def pose():
    """Blender's own world matrices, by bone, or for an Object without bones under ""."""
    obj = active().evaluated_get(bpy.context.evaluated_depsgraph_get())
    bones = {each.name: each.matrix for each in obj.pose.bones} if obj.pose else {"": Matrix()}
    return {name: np.array(obj.matrix_world @ each)[:3].tolist() for name, each in bones.items()}


def poses(frames):
    found = {}
    for frame in frames:
        bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
        for name, matrix in pose().items():
            found.setdefault(name, []).append(matrix)
    return found


def shows(wanted, frames):
    now = poses(frames)
    return all(np.allclose(now[name], each, 0, 1e-4) for name, each in wanted.items())


def ghosts():
    """As they are drawn: each one's label, weight and the ends of its edges."""
    module, snapshot = extension("ghosts"), session().follower(link()).snapshot
    chosen = module.choose(link(), snapshot)
    shapes = module.shapes(active(), snapshot, chosen) if chosen else []
    return [[each.label, each.weight, edges.tolist()] for each, (edges, _) in zip(chosen, shapes)]


def joint_ends(frame):
    """The heads and tails of the bones in the world, as Blender has them."""
    bpy.context.scene.frame_set(frame)
    obj = active()
    return [list(obj.matrix_world @ end) for b in obj.pose.bones for end in (b.head, b.tail)]


class Layout:
    """Notes what a panel shows. Blender has no real one without a window.

    Each call is checked against Blender's own description of `UILayout`.
    """

    def __init__(self, shown):
        vars(self)["shown"] = shown

    def __setattr__(self, name, value):
        assert not bpy.types.UILayout.bl_rna.properties[name].is_readonly
        vars(self)[name] = value

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*arguments, **options):
            for option, value in options.items():
                if parameters[option].type == "ENUM":
                    assert value in parameters[option].enum_items, value
            return self._show(name, arguments, options) or Layout(self.shown)

        return call

    def _show(self, name, arguments, options):
        if name == "label":
            self.shown.append(options["text"])
        elif name == "prop":
            owner, member = arguments
            self.shown.append(f"{owner.bl_rna.properties[member].name}={getattr(owner, member)}")
        elif name == "operator":
            operator = getattr(ops, arguments[0].removeprefix("pegbar."))
            self.shown.append(f"[{options.get('text') or operator.get_rna_type().name}]")
            return bpy.context.window_manager.operator_properties_last(arguments[0])
        elif name == "template_list":
            kind, _, owner, rows, *_ = arguments
            for row in getattr(owner, rows):
                getattr(bpy.types, kind).draw_item(None, None, self, owner, row, 0, owner, "")
        return None


def sidebar():
    """The text of all the panels, on one line."""
    extension().tick()
    names = "scene", "view_layer", "window_manager", "preferences", "mode"
    context = types.SimpleNamespace(**{name: getattr(bpy.context, name) for name in names})
    context.region, shown = types.SimpleNamespace(width=300), []
    for panel in extension("panels").CLASSES:
        if issubclass(panel, bpy.types.Panel) and getattr(panel, "poll", bool)(context):
            for part in ("draw_header", "draw"):
                if hasattr(panel, part):
                    getattr(panel, part)(types.SimpleNamespace(layout=Layout(shown)), context)
    return " ".join(shown)


def picture(perspective, size):
    """The ghosts as [row, column, RGBA], bottom row first, drawn by Blender's GPU module."""
    import gpu  # noqa: PLC0415 - it exists once bpy is loaded

    drawn = []

    class Engine(bpy.types.RenderEngine):
        """Without a window, only a render is given a context to draw in."""

        bl_idname = bl_label = "GHOSTS"
        bl_use_gpu_context = True

        def render(self, depsgraph):
            buffer = gpu.types.GPUOffScreen(size, size)
            with buffer.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
                gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 1))
                gpu.matrix.load_identity()
                to_pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Scale(2 / size, 4)
                gpu.matrix.load_projection_matrix(to_pixels)
                extension("drawing").draw(links, Matrix(perspective), (size, size))
                pixels = gpu.state.active_framebuffer_get().read_color(
                    0, 0, size, size, 4, 0, "UBYTE"
                )
            drawn.append(pixels.to_list())
            buffer.free()

    scene, links = bpy.context.scene, [link()]
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.utils.register_class(Engine)
    scene.render.engine, scene.render.resolution_percentage = "GHOSTS", 1
    bpy.ops.render.render()
    bpy.utils.unregister_class(Engine)
    return drawn[0]


def serve(replies):
    for line in sys.stdin:
        code, values = json.loads(line)
        globals().update(values)
        try:
            tree = ast.parse(code)
            last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, "<test>", "exec"), globals())
            value = last and eval(compile(ast.Expression(last), "<test>", "eval"), globals())
            reply = json.dumps([value, None], default=list)
        except Exception:  # noqa: BLE001 - the test raises it
            reply = json.dumps([None, traceback.format_exc()])
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    serve(os.fdopen(int(sys.argv[1]), "w"))
