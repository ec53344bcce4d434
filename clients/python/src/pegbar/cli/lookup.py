"""Finds data-blocks and their names."""

from __future__ import annotations

from collections.abc import Iterable

from pegbar.errors import AmbiguousError, NotFoundError
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference


def find_data_block(reader: Reader, address: str) -> DataBlock:
    """A name that several types share means the Animation, as it does in every other command."""
    try:
        return reader.get_data_block(address)
    except AmbiguousError as ambiguity:
        try:
            return reader.get_data_block(address, "animation")
        except NotFoundError:
            raise ambiguity from None


def reader_for(reader: Reader, reference: Reference) -> Reader:
    """What reads the data-block as the reference has it."""
    return reader if reference.revision is None else reader.at(reference.revision)


def read_names(reader: Reader, references: Iterable[Reference | None]) -> dict[Reference, str]:
    """The name of each data-block."""
    return {
        each: reader_for(reader, each).get_data_block(each.data_block).name
        for each in dict.fromkeys(references)
        if each
    }


def spell(reference: Reference | None, names: dict[Reference, str]) -> str:
    """Its name, and its revision if it is pinned."""
    if reference is None:
        return "-"
    pin = "" if reference.revision is None else f" (pinned at revision {reference.revision})"
    return names[reference] + pin
