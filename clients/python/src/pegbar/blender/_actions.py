"""Actions as key groups, and the defaults that Blender blends them onto."""

from __future__ import annotations

from collections.abc import Container, Iterable

from pegbar.blender._armature import ignored_paths, inactive_rotations
from pegbar.blender._curves import Curve, polyline, rescaled
from pegbar.blender._nla import Action, Stack
from pegbar.blender._plan import KeyGroup
from pegbar.errors import InvalidValueError

_Component = tuple[str, "int | None"]

_DEFAULTS = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 0, 0),
    "scale": (1, 1, 1),
}
# Blender multiplies these under Combine, where Pegbar would add them.
_UNCOMBINABLE = ("delta_scale", "delta_rotation_quaternion")


class Actions:
    """Converts the actions of one stack."""

    def __init__(self, stack: Stack) -> None:
        self._defaults = stack.defaults
        self._stored = stack.stored
        self._ignored = ignored_paths(stack.bones)
        if stack.rotation_mode is not None:
            self._ignored |= inactive_rotations(stack.rotation_mode)
        self._groups: dict[tuple[Action, bool], KeyGroup] = {}

    def is_empty(self, action: Action) -> bool:
        """Whether none of its channels is kept."""
        return not self._keyed(action)

    def is_instanced(self, action: Action) -> bool:
        """Whether it has a key group already."""
        return any((action, relative) in self._groups for relative in (False, True))

    def unblended(self, action: Action) -> dict[str, Curve]:
        """Its curves as they are, by channel path."""
        return {_path(component): curve for component, curve in self._keyed(action).items()}

    def group(self, action: Action, blend_mode: str) -> KeyGroup:
        """Its curves as a strip of that mode needs them. Equal ones are the same object."""
        relative = blend_mode == "COMBINE" and self._differs_when_combined(action)
        if (action, relative) not in self._groups:
            curves = {
                _path(component): self._from_default(component, curve) if relative else curve
                for component, curve in self._padded(action).items()
            }
            name = f"{action.name} (combined)" if relative else action.name
            self._groups[action, relative] = KeyGroup(name, curves)
        return self._groups[action, relative]

    def defaults(self, actions: Iterable[Action], frame: float) -> dict[str, Curve]:
        """A key of its default for each channel that the actions claim."""
        claimed = dict.fromkeys(
            component for action in dict.fromkeys(actions) for component in self._padded(action)
        )
        return {_path(each): polyline((frame, self._default(each))) for each in claimed}

    def unkeyed(self, animated: Container[str], frame: float) -> dict[str, Curve]:
        """A key for each stored number that shows, given the channel paths that are animated."""
        curves = {}
        for path, numbers in self._stored.items():
            if path in self._ignored:
                continue
            member = _member(path)
            if member not in _DEFAULTS or len(numbers) != len(_DEFAULTS[member]):
                raise InvalidValueError(f"the stored {path} is no location, rotation or scale")
            free = [index for index in range(len(numbers)) if _path((path, index)) not in animated]
            shown = [index for index in free if numbers[index] != _DEFAULTS[member][index]]
            if len(numbers) == 4:
                # These are normalised together, so each number counts once there is any turn.
                turns = shown and (member == "rotation_quaternion" or numbers[0])
                shown = free if turns or len(free) < 4 else []
            curves.update({_path((path, i)): polyline((frame, numbers[i])) for i in shown})
        return curves

    def _keyed(self, action: Action) -> dict[_Component, Curve]:
        curves: dict[_Component, Curve] = {}
        for channel in action.channels:
            if channel.path in self._ignored or not channel.curve.frames:
                continue
            component = channel.path, channel.index
            if component in curves:
                raise _refusal(action, f"has two curves for {_path(component)}")
            if channel.curve.samples and channel.curve.frames[0] < 0:
                raise _refusal(
                    action,
                    f"has samples of {_path(component)} at negative frames, which Blender reads "
                    "a frame ahead; convert them to keys",
                )
            curves[component] = channel.curve
        return curves

    def _padded(self, action: Action) -> dict[_Component, Curve]:
        """One curve of a quaternion claims all four components."""
        curves = self._keyed(action)
        for (path, _), curve in list(curves.items()):
            if path.endswith("rotation_quaternion"):
                for index in range(4):
                    constant = polyline((curve.frames[0], self._default((path, index))))
                    curves.setdefault((path, index), constant)
        return curves

    def _default(self, component: _Component) -> float:
        path, index = component
        numbers = self._defaults.get(path, _DEFAULTS.get(_member(path), ()))
        if not 0 <= (index or 0) < len(numbers):
            raise InvalidValueError(
                f"Blender blends {_path(component)} onto its default, which is not known; "
                "give it in the stack's defaults"
            )
        return numbers[index or 0]

    def _differs_when_combined(self, action: Action) -> bool:
        """Blender combines a value's difference from its default, and Pegbar the value itself."""
        differs = False
        for component, curve in self._keyed(action).items():
            if _member(component[0]) in _UNCOMBINABLE:
                raise _refusal(action, f"cannot have its {component[0]} blended with COMBINE")
            differs |= self._from_default(component, curve) is not curve
        return differs

    def _from_default(self, component: _Component, curve: Curve) -> Curve:
        member, default = _member(component[0]), self._default(component)
        if member == "scale":
            return curve if default in (0, 1) else rescaled(curve, 1 / default)
        if member == "rotation_quaternion" or default == 0:
            return curve
        return rescaled(curve, 1, -default)


def _member(path: str) -> str:
    return path.rpartition(".")[2]


def _path(component: _Component) -> str:
    path, index = component
    return path if index is None else f"{path}[{index}]"


def _refusal(action: Action, reason: str) -> InvalidValueError:
    return InvalidValueError(f'the action "{action.name}" {reason}')
