"""Replays the inputs of Blender's reference cases through the public API."""
