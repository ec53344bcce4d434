"""Lengths on the command line, such as 5mm, and what they are in a skeleton's units."""

from __future__ import annotations

import argparse
import re
from argparse import Namespace
from dataclasses import dataclass

from pegbar import _units
from pegbar.cli import lookup
from pegbar.errors import InvalidValueError
from pegbar.reader import Reader


@dataclass(frozen=True)
class Length:
    """A number, in the skeleton's units or else in a unit of so many meters."""

    amount: float
    meters: float | None


def one(text: str) -> Length:
    """Parses "0.2" or "5mm"."""
    parts = re.fullmatch(rf"(.*?) ?({'|'.join(_units.METERS)})?", text)
    try:
        return Length(
            float(parts[1] if parts else text), _units.METERS.get((parts and parts[2]) or "")
        )
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not a length such as 0.2 or 5mm') from None


def several(text: str) -> list[Length]:
    """Parses "0,0,1m"."""
    return [one(part) for part in text.split(",")]


def in_units(reader: Reader, args: Namespace, given: Length | None) -> float | None:
    """A length in the units of the Animation's skeleton."""
    if given is None:
        return None
    if given.meters is None:
        return given.amount
    unit = meters_per_unit(reader, args)
    if not unit:
        raise InvalidValueError(
            f'the unit of "{args.animation}" is unknown; give lengths as plain numbers, '
            "or set its skeleton's with `pegbar set SKELETON --unit`"
        )
    return given.amount * given.meters / unit


def point(reader: Reader, args: Namespace, given: list[Length] | None) -> list[float]:
    """Likewise for what `several` took. Empty for None."""
    return [in_units(reader, args, each) or 0 for each in given or ()]


def meters_per_unit(reader: Reader, args: Namespace) -> float:
    """That of the chosen slot's skeleton, or 0 if it is unknown."""
    chosen = getattr(args, "slot", "")
    for slot in reader.list_slots(args.animation):
        if slot.skeleton and chosen in ("", slot.id, slot.label):
            within = lookup.reader_for(reader, slot.skeleton)
            return within.get_data_block(slot.skeleton.data_block).meters_per_unit or 0
    return 0
