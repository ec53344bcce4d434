"""Reads a Rig from a file, and shows one."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pegbar import _rig_messages
from pegbar.cli import output
from pegbar.errors import InvalidFileError, InvalidValueError
from pegbar.records import DataBlock
from pegbar.rigs import Control, Input, Node, Target


def read(file: str) -> dict[str, Any]:
    """The `nodes` and `controls` in a JSON file, or for "-" on the standard input."""
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        return _rig_messages.from_json(json.loads(data, object_pairs_hook=_unique))
    except OSError as error:
        raise InvalidFileError(f"{file}: {error.strerror}") from None
    except (ValueError, RecursionError, InvalidValueError) as error:
        raise InvalidFileError(f"{file}: {error}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, each in pairs:
        if key in value:
            raise ValueError(f'"{key}" is given twice')
        value[key] = each
    return value


def print_rig(block: DataBlock) -> None:
    """Prints its controls and nodes, if it has any."""
    rows = [(each.name, _input(each.rest), _input(each.match)) for each in block.controls or ()]
    output.section(("CONTROL", "REST", "MATCH"), rows)
    output.section(("NODE", "KIND", "TARGETS", "INPUTS"), list(_rows(block.nodes or (), 0)))


def _rows(nodes: Iterable[Node], depth: int) -> Iterator[tuple[str, ...]]:
    for node in nodes:
        yield (
            "  " * depth + node.name,
            f"{node.kind} {node.mode}".strip(),
            ", ".join([*map(_input, node.targets), *filter(None, [node.path])]) or "-",
            "; ".join(f"{key}: {_input(value)}" for key, value in node.inputs.items()) or "-",
        )
        yield from _rows(node.nodes, depth + 1)


def _input(value: Input | None) -> str:
    if isinstance(value, Target):
        return ":".join(filter(None, (value.object, value.joint))) or "itself"
    if isinstance(value, Control):
        return value.path
    if isinstance(value, str):
        return f"<{value}>"
    return output.number_list(value) if isinstance(value, tuple) else "-"
