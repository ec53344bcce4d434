"""Curve modifiers as the command writes them: `stepped:step=2,range=0:48`."""

from __future__ import annotations

import dataclasses
from argparse import ArgumentTypeError
from typing import Any

from pegbar.cli import output
from pegbar.modifiers import Cycles, Limits, Modifier, ModifierRange, Stepped

_KINDS: dict[str, type[Modifier]] = {"cycles": Cycles, "stepped": Stepped, "limits": Limits}


def parse(text: str) -> Modifier:
    """Parses "KIND" or "KIND:FIELD=VALUE,...", where the field `mute` takes no value."""
    name, _, rest = text.partition(":")
    if name not in _KINDS:
        raise ArgumentTypeError(f'there is no modifier "{name}"; use one of {", ".join(_KINDS)}')
    fields = _defaults(_KINDS[name]())
    settings = {}
    for setting in rest.split(",") if rest else ():
        field, _, value = setting.partition("=")
        if field not in fields:
            raise ArgumentTypeError(f'{name} has no "{field}"; use any of {", ".join(fields)}')
        try:
            settings[field] = _parse_value(field, value)
        except (ValueError, TypeError):
            raise ArgumentTypeError(f'"{value}" is not a value for {field}') from None
    return _KINDS[name](**settings)


def spell(modifier: Modifier) -> str:
    """What `parse` takes, without the fields that have their defaults."""
    settings = [
        _spell_setting(field, getattr(modifier, field))
        for field, default in _defaults(modifier).items()
        if getattr(modifier, field) != default
    ]
    return f"{modifier.type}:{','.join(settings)}" if settings else modifier.type


def _defaults(modifier: Modifier) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(modifier) if field.init}


def _parse_value(field: str, text: str) -> Any:
    if field == "range":
        return ModifierRange(*map(float, text.split(":")))
    if field == "mute":
        if text:
            raise ValueError(text)
        return True
    if field.startswith("mode_"):
        return text
    return int(text) if field.startswith("count_") else float(text)


def _spell_setting(field: str, value: Any) -> str:
    if isinstance(value, bool):
        return field
    if isinstance(value, ModifierRange):
        return f"{field}={':'.join(map(output.number, dataclasses.astuple(value)))}"
    return f"{field}={value if isinstance(value, str) else output.number(value)}"
