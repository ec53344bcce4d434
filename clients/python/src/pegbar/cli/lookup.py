"""Finds data-blocks and their names."""

from __future__ import annotations

from collections.abc import Iterable

from pegbar.errors import AmbiguousError, NotFoundError
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference


class ChosenNames:
    """The names of what ID choosers hold. Each is read once, when it is first wanted."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._names: dict[str, str] = {}

    def name(self, id: str) -> str:
        """Gives the id back if the data-block is gone, as one that a pinned source chose may be."""
        if id not in self._names:
            try:
                self._names[id] = self._reader.get_data_block(id).name
            except NotFoundError:
                self._names[id] = id
        return self._names[id]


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
