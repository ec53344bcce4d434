"""An NLA stack as layers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pegbar.blender._actions import Actions
from pegbar.blender._checks import check
from pegbar.blender._nla import Action, ActiveAction, Stack, Strip
from pegbar.blender._plan import PlannedLayer, PlannedStrip, Writer
from pegbar.blender._tracks import plan_layer
from pegbar.edit import Edit


@dataclass(frozen=True)
class StackLayers:
    """The ids of the layers that a stack became. Each is "" where there was no need for it.

    Attributes:
        defaults: The layer that starts the animated channels at their defaults.
        tracks: A layer for each track, from the bottom up.
        active_action: The active action's layer.
    """

    defaults: str
    tracks: tuple[str, ...]
    active_action: str


def add_stack(edit: Edit, animation: str, stack: Stack, *, slot: str = "") -> StackLayers:
    """Adds layers on top of an Animation that play one of its slots as Blender plays the stack.

    Channels that the stack does not animate keep the stored values of whatever plays the slot.

    Raises:
        InvalidValueError: Naming a track, strip or action that cannot be converted.
    """
    check(stack)
    actions, active = Actions(stack), stack.active_action
    soloed = any(track.solo for track in stack.tracks)
    tracks: list[PlannedLayer] = []
    played: list[Strip] = []
    for track in stack.tracks:
        plays = track.solo if soloed else not track.muted
        tracks.append(plan_layer(track.name, track.strips, actions))
        tracks[-1].settings["mute"] = not plays
        played.extend(track.strips if plays else ())

    bottom = top = None
    if played:
        claiming = [*_actions_of(played), *([active.action] if active else [])]
        curves = actions.defaults(claiming, min(strip.start for strip in played))
        bottom = PlannedLayer("Defaults", [PlannedStrip("Defaults", curves)])
    if active:
        top = _plan_active(active, actions) if played else _plan_alone(active.action, actions)
        top.settings["mute"] = soloed

    writer = Writer(edit, animation, slot)
    return StackLayers(
        writer.add_layer(bottom) if bottom else "",
        tuple(writer.add_layer(track) for track in tracks),
        writer.add_layer(top) if top else "",
    )


def _actions_of(strips: Sequence[Strip]) -> Iterator[Action]:
    for strip in strips:
        if strip.type == "META":
            yield from _actions_of(strip.strips)
        elif strip.type == "CLIP" and strip.action:
            yield strip.action


def _plan_active(active: ActiveAction, actions: Actions) -> PlannedLayer:
    action = active.action
    shared = actions.is_instanced(action)
    keys = actions.group(action, active.blend_mode)
    strip = PlannedStrip(action.name, keys if shared else keys.curves)
    # Channels that are left out count too.
    frames = [frame for channel in action.channels for frame in channel.curve.frames]
    if active.extrapolation == "NOTHING" and frames:
        strip.settings.update(start=min(frames), end=max(frames))
    settings = {"mix_mode": active.blend_mode.lower(), "influence": active.influence}
    return PlannedLayer(action.name, [strip], settings)


def _plan_alone(action: Action, actions: Actions) -> PlannedLayer:
    """With no strip playing, Blender writes the curves as they are, whatever the settings."""
    return PlannedLayer(action.name, [PlannedStrip(action.name, actions.unblended(action))])
