"""The nodes and controls of a Rig, for `Edit.create_rig`.

An input is a number, a vector, a rotation as (w, x, y, z), a `Control`, a `Node` or its name, or a
`Target`, which gives its world transform. `+`, `-`, `*` and `/` on those make math nodes. Controls
and nodes that are only used as inputs need not be listed: such a node runs once, just before the
first that uses it. Each function takes a `name`, for messages, and those that pose a `weight`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Union

from pegbar.paths import custom_path

__all__ = [
    "Control",
    "Input",
    "Node",
    "Target",
    "Targets",
    "aim",
    "chain_ik",
    "conditional",
    "copy",
    "goal",
    "limb",
    "limit",
    "loop",
    "math",
    "node",
    "offset",
    "parent",
    "read_property",
    "read_transform",
    "solve",
    "space_switch",
    "switch",
    "two_bone_ik",
    "write_property",
    "write_transform",
]

Input = Union[float, Sequence[float], str, "Control", "Node", "Target"]
# A joint's name stands for that joint of what has the rig.
Targets = Union[str, "Target", Sequence[Union[str, "Target"]]]


class _Value:
    # So that numpy leaves `array * value` to the value.
    __array_ufunc__ = None

    def _with(self, mode: str, a: object, b: object) -> Node:
        return Node("math", mode=mode, inputs={"a": a, "b": b})  # type: ignore[dict-item]

    def __add__(self, other: Input) -> Node:
        return self._with("add", self, other)

    def __radd__(self, other: Input) -> Node:
        return self._with("add", other, self)

    def __sub__(self, other: Input) -> Node:
        return self._with("subtract", self, other)

    def __rsub__(self, other: Input) -> Node:
        return self._with("subtract", other, self)

    def __mul__(self, other: Input) -> Node:
        return self._with("multiply", self, other)

    def __rmul__(self, other: Input) -> Node:
        return self._with("multiply", other, self)

    def __truediv__(self, other: Input) -> Node:
        return self._with("divide", self, other)

    def __rtruediv__(self, other: Input) -> Node:
        return self._with("divide", other, self)

    def __neg__(self) -> Node:
        return self._with("multiply", self, -1)


@dataclass(frozen=True)
class Target(_Value):
    """A joint, or with "" an own transform. An `object` of "" is what has the rig."""

    joint: str = ""
    object: str = ""


@dataclass(frozen=True)
class Control(_Value):
    """A property that nodes read and artists key.

    Attributes:
        name: Unique within the rig.
        rest: Its value where nothing is keyed. Without one, this only names a control.
        match: What it is to be for the rig to give a pose, read from that pose.
    """

    name: str
    rest: float | Sequence[float] | None = None
    match: Input | None = None

    @property
    def path(self) -> str:
        """Where it is keyed."""
        return custom_path(self.name)


@dataclass(frozen=True)
class Node(_Value):
    """One step of a rig, as the functions of this module make it. An empty `name` gets one."""

    kind: str
    name: str = ""
    targets: Sequence[Target] = ()
    inputs: Mapping[str, Input] = field(default_factory=dict)
    mode: str = ""
    path: str = ""
    nodes: Sequence[Node] = ()


def node(
    kind: str,
    targets: Targets = (),
    inputs: Mapping[str, Input | None] | None = None,
    *,
    name: str = "",
    mode: str = "",
    path: str = "",
    nodes: Iterable[Node] = (),
) -> Node:
    """A node of any kind. Inputs that are None are left out."""
    given = [targets] if isinstance(targets, (str, Target)) else targets
    return Node(
        kind,
        name,
        tuple(Target(each) if isinstance(each, str) else each for each in given),
        {key: value for key, value in (inputs or {}).items() if value is not None},
        mode,
        path,
        tuple(nodes),
    )


def math(mode: str, *values: Input, name: str = "") -> Node:
    """An operation, such as "distance" or "mix", on its inputs a, b, c and d."""
    keys = (chr(ord("a") + position) for position in range(len(values)))
    return node("math", (), dict(zip(keys, values)), name=name, mode=mode)


def read_transform(target: str | Target, mode: str = "", *, name: str = "") -> Node:
    """Its "world" or "local" transform, or its local one at "rest"."""
    return node("read_transform", target, name=name, mode=mode)


def write_transform(targets: Targets, mode: str = "", *, name: str = "", **inputs: Input) -> Node:
    """Sets a `transform`, `location`, `rotation` or `scale`, in the "world" or "local"."""
    return node("write_transform", targets, inputs, name=name, mode=mode)


def read_property(path: str, mode: str = "", *, object: str = "", name: str = "") -> Node:
    """A property as a "number", a "vector" or a "rotation"."""
    targets = [Target(object=object)] if object else []
    return node("read_property", targets, name=name, mode=mode, path=path)


def write_property(
    path: str, value: Input, *, object: str = "", weight: Input | None = None, name: str = ""
) -> Node:
    """Sets a property that is no part of a transform."""
    targets = [Target(object=object)] if object else []
    return node("write_property", targets, {"value": value, "weight": weight}, name=name, path=path)


def offset(targets: Targets, mode: str = "", *, name: str = "", **inputs: Input) -> Node:
    """Adds a `location`, `rotation` or `scale`, along its "local" axes or those of the "world"."""
    return node("offset", targets, inputs, name=name, mode=mode)


def copy(
    target: str | Target,
    source: str | Target,
    mode: str = "",
    *,
    weight: Input | None = None,
    name: str = "",
) -> Node:
    """Gives it the source's "transform", "rotation", "local_rotation" and so on."""
    return node("copy", [target, source], {"weight": weight}, name=name, mode=mode)


def aim(targets: Targets, target: Input, *, name: str = "", **inputs: Input) -> Node:
    """Points an `axis` at a place, and with `up` rolls an `up_axis`. These may be in a `space`."""
    return node("aim", targets, {"target": target, **inputs}, name=name)


def limit(targets: Targets, mode: str = "", *, name: str = "", **inputs: Input) -> Node:
    """Keeps a "rotation", "location" or "scale" from a `minimum` to a `maximum`.

    A "cone" takes an `axis`, and the most `swing` and `twist`.
    """
    return node("limit", targets, inputs, name=name, mode=mode)


def parent(target: str | Target, parent: Input, *, name: str = "", **inputs: Input) -> Node:
    """Poses it as if it hung from a transform, by its own local transform or an `offset`."""
    return node("parent", target, {"parent": parent, **inputs}, name=name)


def space_switch(
    value: Input, index: Input, spaces: Iterable[Input], mode: str = "", *, name: str = ""
) -> Node:
    """Takes a value "to_world" from one of several spaces, or "from_world" into it."""
    inputs = {"value": value, "index": index, **_cases(spaces)}
    return node("space_switch", (), inputs, name=name, mode=mode)


def two_bone_ik(joints: Targets, target: Input, *, name: str = "", **inputs: Input) -> Node:
    """Bends a limb of three joints to a place. Takes a `pole`, `rotation`, `hinge` and `space`."""
    return node("two_bone_ik", joints, {"target": target, **inputs}, name=name)


def chain_ik(
    ends: Targets, target: Input, *, limits: Iterable[Node] = (), name: str = "", **inputs: Input
) -> Node:
    """Bends the chain from a first to a last joint to a place. Takes a `rotation` and `space`."""
    return node("chain_ik", ends, {"target": target, **inputs}, name=name, nodes=limits)


def conditional(
    condition: Input | None,
    nodes: Iterable[Node] = (),
    *,
    then: Input | None = None,
    otherwise: Input | None = None,
    mode: str = "",
    name: str = "",
) -> Node:
    """Runs nodes "if", or "unless", a number is at least 0.5, and gives one of two values."""
    inputs = {"condition": condition, "then": then, "else": otherwise}
    return node("conditional", (), inputs, name=name, mode=mode, nodes=nodes)


def switch(
    index: Input, values: Iterable[Input] = (), *, nodes: Iterable[Node] = (), name: str = ""
) -> Node:
    """Gives one of several values, and runs one of several nodes."""
    return node("switch", (), {"index": index, **_cases(values)}, name=name, nodes=nodes)


def loop(name: str, ends: Targets, nodes: Iterable[Node], mode: str = "") -> Node:
    """Runs nodes for each joint from a first to a last.

    To them that joint is "$name". The input "name" is how far "along" it is, its "index", or its
    "share".
    """
    return node("loop", ends, name=name, mode=mode, nodes=nodes)


def solve(
    tops: Targets, nodes: Iterable[Node], *, weight: Input | None = None, name: str = ""
) -> Node:
    """Meets goals together, within limits, by turning the joints from `tops` down to theirs."""
    return node("solve", tops, {"weight": weight}, name=name, nodes=nodes)


def goal(targets: Targets, mode: str = "", *, name: str = "", **inputs: Input) -> Node:
    """For `solve`: a "position" or "rotation" of a joint, or two "together" or at a "distance"."""
    return node("goal", targets, inputs, name=name, mode=mode)


def limb(
    name: str,
    joints: Sequence[str],
    target: Sequence[float],
    pole: Sequence[float],
    *,
    rotation: Sequence[float] | None = None,
    hinge: Sequence[float] | None = None,
    spaces: Sequence[Target] = (Target(),),
) -> Node:
    """Two-bone IK with the controls of an arm or leg, each of which can be matched.

    Args:
        name: Of the node, and of the control for the place. The others are "name.pole", "name.ik"
            for the weight, "name.rotation" and "name.space".
        joints: The three of the limb.
        target: The rest value of the place, in the first space.
        pole: Likewise for the point towards which the middle joint goes.
        rotation: Likewise for the last joint. Without it, that keeps its local rotation.
        hinge: The axis about which a straight limb bends, in the first joint's own space.
        spaces: What the controls move with. With several, "name.space" chooses.
    """
    places = [Target(joint) for joint in joints]
    space = switch(Control(f"{name}.space", 0), spaces) if len(spaces) > 1 else spaces[0]
    axis = [] if hinge is None else [math("rotation", places[0]) * hinge]

    def control(suffix: str, rest: Sequence[float], value: Input) -> Control:
        return Control(name + suffix, rest, math("relative", value, space))

    inputs = {
        "target": control("", target, math("location", places[-1])),
        "pole": control(".pole", pole, math("pole", *places, *axis)),
        "rotation": None
        if rotation is None
        else control(".rotation", rotation, math("rotation", places[-1])),
        "weight": Control(f"{name}.ik", 1, 1),
        "hinge": hinge,
        "space": space,
    }
    return node("two_bone_ik", places, inputs, name=name)


def _cases(values: Iterable[Input]) -> dict[str, Input]:
    return {str(position): value for position, value in enumerate(values)}
