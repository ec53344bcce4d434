"""Finds data-blocks and their names."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Iterable, Sequence

from pegbar.client import Client
from pegbar.errors import NotFoundError
from pegbar.library import DataBlockName
from pegbar.reader import Reader
from pegbar.records import DataBlock, Reference
from pegbar.review import PropertyValue


class Names(dict[Reference, str]):
    """What to call each of some data-blocks, and which of them are caches."""

    def __init__(self) -> None:
        super().__init__()
        self.caches: set[Reference] = set()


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

    def spell(self, value: PropertyValue | None) -> PropertyValue | None:
        """The name for an id. Any other value stays as it is."""
        is_id = isinstance(value, str) and re.fullmatch("[0-9a-f]{32}", value)
        return self.name(str(value)) if is_id else value


def find_subject(client: Client, args: Namespace, address: str) -> tuple[Client, DataBlock]:
    """What a command manages, and the client to do that with.

    If no working library was chosen, an address that starts with a library chooses that one.
    """
    block = client.get_data_block(address)
    return client_for(client, args, address, block), block


def client_for(
    client: Client, args: Namespace, address: str, block: DataBlock | DataBlockName
) -> Client:
    """As in `find_subject`, for a data-block that `address` has found."""
    is_chosen = args.library or os.environ.get("PEGBAR_LIBRARY")
    is_full = address in (f"{block.library}/{block.name}", full_address(block))
    return client.in_library(block.library) if is_full and not is_chosen else client


def full_address(block: DataBlock | DataBlockName) -> str:
    """`library/type/name`."""
    return f"{block.library}/{block.type}/{block.name}"


def short_address(reader: Reader, block: DataBlock | DataBlockName) -> str:
    """Its name, after its library unless that is the working one."""
    return block.name if block.library == reader.library else f"{block.library}/{block.name}"


def phrase(block: DataBlock | DataBlockName) -> str:
    """Such as `the drawing set "mouths"`."""
    return f'the {block.type.replace("_", " ")} "{block.name}"'


def phrase_for_all(blocks: Sequence[DataBlock]) -> str:
    """The `phrase` of the only one, or else their count."""
    return phrase(blocks[0]) if len(blocks) == 1 else f"{len(blocks)} data-blocks"


def reader_for(reader: Reader, reference: Reference) -> Reader:
    """What reads the data-block as the reference has it."""
    return reader if reference.follows_head else reader.within(reference)


def read_names(reader: Reader, references: Iterable[Reference | None]) -> Names:
    """The short address of each data-block, which says so if it is a placeholder."""
    names = Names()
    for each in filter(None, dict.fromkeys(references)):
        try:
            block = reader.get_data_block(each.data_block)
        except NotFoundError:
            block = reader_for(reader, each).get_data_block(each.data_block)
        names[each] = short_address(reader, block) + (" (missing)" if block.placeholder else "")
        if block.info.kind == "cache":
            names.caches.add(each)
    return names


def spell(reference: Reference | None, names: dict[Reference, str]) -> str:
    """Its name, and when it means unless that is the head."""
    if reference is None:
        return "-"
    return names[reference] + ("" if reference.follows_head else f" ({spell_when(reference)})")


def spell_when(reference: Reference | None) -> str:
    """Such as "pinned at version 2"."""
    if reference is None or reference.follows_head:
        return "head"
    if reference.latest is not None:
        return f"latest {reference.latest}"
    if reference.version is not None:
        return f"pinned at version {reference.version}"
    if reference.state is not None:
        return f"pinned at state {reference.state[:8]}"
    return f"pinned at revision {reference.revision}"
