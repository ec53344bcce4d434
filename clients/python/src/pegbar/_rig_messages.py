"""Between a Rig's nodes and controls, its message, and its JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, MutableSequence
from typing import Any

from google.protobuf import json_format

from pegbar import _encode, _enums
from pegbar.errors import InvalidValueError
from pegbar.rigs import Control, Input, Node, Target
from pegbar.v1 import rig_pb2

# The nodes of these take no values from each other.
_CLOSED_KINDS = ("solve", "chain_ik", "switch")
_DEEPEST = 16

_Body = MutableSequence[rig_pb2.RigNode]


class _Encoder:
    """Names the nodes, and lists the controls and nodes that are only used as inputs."""

    def __init__(self, nodes: list[Node], controls: list[Control]) -> None:
        self.rig = rig_pb2.Rig()
        listed = list(_walk(nodes))
        self._taken = {each.name for each in listed}
        self._counts: Counter[str] = Counter()
        self._listed = {id(each): each.name or self._new_name(each) for each in listed}
        self._controls: dict[str, Control] = {}
        self._order: list[Control] = []
        for control in controls:
            self._note(control, listed=True)
        top: dict[int, str] = {}
        self._add_all(nodes, self.rig.nodes, self.rig.nodes, top)
        # A match may bring in further controls.
        for control in self._order:
            match = (
                None if control.match is None else self._input(control.match, self.rig.nodes, top)
            )
            rest = () if control.rest is None else _encode.numbers(control.rest)
            self.rig.controls.add(name=control.name, rest=rest, match=match)

    def _new_name(self, node: Node) -> str:
        word = node.mode if node.kind == "math" else node.kind
        name = ""
        while not name or name in self._taken:
            self._counts[word] += 1
            name = f"{word} {self._counts[word]}"
        return name

    def _note(self, control: Control, *, listed: bool = False) -> None:
        if control.rest is None and not listed:
            return
        known = self._controls.setdefault(control.name, control)
        if known is control and not any(each is control for each in self._order):
            self._order.append(control)
        elif known is not control and repr(known) != repr(control):
            raise InvalidValueError(f'two different controls are called "{control.name}"')

    def _add_all(
        self, nodes: Iterable[Node], body: _Body, before: _Body, known: dict[int, str]
    ) -> None:
        for node in nodes:
            body.append(self._node(node, self._listed[id(node)], before, known))

    def _node(self, node: Node, name: str, before: _Body, known: dict[int, str]) -> rig_pb2.RigNode:
        """Adds what it needs to `before`. `known` has the names of those that it can see, by id."""
        message = rig_pb2.RigNode(
            name=name,
            kind=_enums.RIG_NODE_KIND.number(node.kind),
            inputs={key: self._input(value, before, known) for key, value in node.inputs.items()},
            targets=map(_target, node.targets),
            mode=node.mode,
            path=node.path,
        )
        for each in _walk(node.nodes):
            if id(each) not in self._listed:
                self._listed[id(each)] = each.name or self._new_name(each)
        if node.kind in _CLOSED_KINDS:
            self._add_all(node.nodes, message.nodes, before, known)
        else:
            self._add_all(node.nodes, message.nodes, message.nodes, dict(known))
        return message

    def _input(self, value: Input, before: _Body, known: dict[int, str]) -> rig_pb2.RigInput:
        if isinstance(value, Target):
            return rig_pb2.RigInput(transform=_target(value))
        if isinstance(value, Control):
            self._note(value)
            return rig_pb2.RigInput(control=value.name)
        if isinstance(value, str):
            return rig_pb2.RigInput(node=value)
        if not isinstance(value, Node):
            return rig_pb2.RigInput(numbers=_encode.numbers(value))
        self._add_unlisted(value, before, known)
        return rig_pb2.RigInput(node=self._listed.get(id(value)) or known[id(value)])

    def _add_unlisted(self, last: Node, before: _Body, known: dict[int, str]) -> None:
        """Adds it after those that it needs. A long sum is deeper than Python's own stack."""
        waiting: list[tuple[Node, str, Iterator[Input]]] = []

        def visit(value: Input) -> None:
            if isinstance(value, Control):
                self._note(value)
            if isinstance(value, Node) and id(value) not in self._listed and id(value) not in known:
                name = value.name or self._new_name(value)
                waiting.append((value, name, iter(value.inputs.values())))

        visit(last)
        while waiting:
            node, name, inputs = waiting[-1]
            if (value := next(inputs, None)) is not None:
                visit(value)
                continue
            waiting.pop()
            before.append(self._node(node, name, before, known))
            known[id(node)] = name


def _walk(nodes: Iterable[Node], depth: int = 0) -> Iterator[Node]:
    for node in nodes:
        if not isinstance(node, Node):
            raise InvalidValueError(f"a rig lists nodes, not {node!r}")
        if depth == _DEEPEST:
            raise InvalidValueError(f'node "{node.name or node.kind}" lies more than {depth} deep')
        yield node
        yield from _walk(node.nodes, depth + 1)


def _target(target: Target) -> rig_pb2.RigTarget:
    return rig_pb2.RigTarget(object=target.object, joint=target.joint)


def encode(nodes: Node | Iterable[Node], controls: Iterable[Control]) -> rig_pb2.Rig:
    return _Encoder([nodes] if isinstance(nodes, Node) else list(nodes), list(controls)).rig


def decode(message: rig_pb2.Rig) -> dict[str, Any]:
    """Its `nodes` and `controls`."""
    controls = (
        Control(
            each.name, tuple(each.rest), _read_input(each.match) if each.HasField("match") else None
        )
        for each in message.controls
    )
    return {"nodes": tuple(map(_read_node, message.nodes)), "controls": tuple(controls)}


def _read_node(message: rig_pb2.RigNode) -> Node:
    return Node(
        _enums.RIG_NODE_KIND.name(message.kind),
        message.name,
        tuple(Target(each.joint, each.object) for each in message.targets),
        {key: _read_input(value) for key, value in sorted(message.inputs.items())},
        message.mode,
        message.path,
        tuple(map(_read_node, message.nodes)),
    )


def _read_input(message: rig_pb2.RigInput) -> Input:
    if message.HasField("transform"):
        return Target(message.transform.joint, message.transform.object)
    return Control(message.control) if message.control else message.node or tuple(message.numbers)


def to_json(nodes: Iterable[Node], controls: Iterable[Control]) -> dict[str, Any]:
    """The JSON of the message, with kinds in lower case and constants as plain lists."""

    def shorten(value: Any, key: str = "") -> Any:
        if isinstance(value, list):
            return [shorten(each) for each in value]
        if not isinstance(value, dict):
            return value.removeprefix("RIG_NODE_KIND_").lower() if key == "kind" else value
        if "numbers" in value:
            return value["numbers"]
        if set(value) == {"joint"}:
            return value["joint"]
        return {name: shorten(each, name) for name, each in sorted(value.items(), key=_place)}

    return {
        "controls": [],
        "nodes": [],
        **shorten(json_format.MessageToDict(encode(nodes, controls))),
    }


def _place(item: tuple[str, Any]) -> tuple[bool, bool, str]:
    return item[0] != "name", item[0] == "nodes", item[0]


def from_json(value: Any) -> dict[str, Any]:
    """The other way, as `decode` gives it. What `pegbar show --json` prints will do."""
    if not isinstance(value, dict) or "nodes" not in value:
        raise InvalidValueError('a rig is a JSON object with a list "nodes"')
    if value.get("type") == "rig":
        value = {key: value.get(key, []) for key in ("nodes", "controls")}
    try:
        message = json_format.ParseDict(_spelled_out(value), rig_pb2.Rig())
    except (json_format.ParseError, TypeError) as error:
        raise InvalidValueError(str(error).splitlines()[0]) from None
    given = [each.match for each in message.controls if each.HasField("match")]
    waiting = list(message.nodes)
    for node in waiting:
        waiting += node.nodes
        given += node.inputs.values()
    if any(len(each.ListFields()) != 1 for each in given):
        raise InvalidValueError("each input has one of numbers, a node, a control or a transform")
    return decode(message)


def _spelled_out(value: Any, key: str = "") -> Any:
    """Undoes the shortening of what is at `key`. What is malformed is left for the parser."""
    if key in ("rest", "match", "input", "numbers") and isinstance(value, (int, float)):
        value = [value]
    if key in ("match", "input") and isinstance(value, list):
        return {"numbers": value}
    if key in ("targets", "transform") and isinstance(value, str):
        return {"joint": value}
    if key == "kind" and isinstance(value, str) and not value.startswith("RIG_NODE_KIND_"):
        return _enums.RIG_NODE_KIND.number(value)
    if isinstance(value, dict):
        return {k: _spelled_out(v, "input" if key == "inputs" else k) for k, v in value.items()}
    if isinstance(value, list) and key in ("nodes", "controls", "targets"):
        return [_spelled_out(each, key if key == "targets" else "") for each in value]
    return value
