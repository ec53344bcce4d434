"""`bpy.ops.pegbar`. One that calls the server returns at once, and `wait` is for scripts."""

from . import clips, connecting, ghosts, layers

CLASSES = (*connecting.CLASSES, *clips.CLASSES, *layers.CLASSES, *ghosts.CLASSES)
