"""An NLA stack as layers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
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
        unkeyed: The lowest layer, with the stored values that nothing animates.
        key_groups: Not layers, but the actions that their strips play.
    """

    defaults: str
    tracks: tuple[str, ...]
    active_action: str
    unkeyed: str = ""
    key_groups: tuple[str, ...] = ()

    @property
    def layers(self) -> tuple[str, ...]:
        """All that were made at the top level, from the bottom up."""
        return tuple(filter(None, (self.unkeyed, self.defaults, *self.tracks, self.active_action)))


def add_stack(
    edit: Edit, animation: str, stack: Stack, *, slot: str = "", taken_names: Collection[str] = ()
) -> StackLayers:
    """Adds layers on top of an Animation that play one of its slots as Blender plays the stack.

    Channels that the stack neither animates nor stores keep the values of whatever plays the slot.
    `taken_names` are those of the Animation's layers and strips; a new one gets a suffix instead.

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
    curves = actions.unblended(active.action) if active and not soloed else {}
    if played:
        claiming = [*_actions_of(played), *([active.action] if active else [])]
        curves = actions.defaults(claiming, min(strip.start for strip in played))
        bottom = PlannedLayer("Defaults", [PlannedStrip("Defaults", curves)])
    if active:
        top = _plan_active(active, actions) if played else _plan_alone(active.action, actions)
        top.settings["mute"] = soloed

    first = min((curve.frames[0] for curve in curves.values()), default=0)
    held = actions.unkeyed(curves, first)
    pose = PlannedLayer("Unkeyed pose", [PlannedStrip("Unkeyed pose", held)])

    writer = Writer(edit, animation, slot, taken_names, stack.rotation_mode)
    return StackLayers(
        unkeyed=writer.add_layer(pose) if held else "",
        defaults=writer.add_layer(bottom) if bottom else "",
        tracks=tuple(writer.add_layer(track) for track in tracks),
        active_action=writer.add_layer(top) if top else "",
        key_groups=writer.key_groups,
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
