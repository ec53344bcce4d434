"""Which state of the library is read, and through what."""

from __future__ import annotations

import re
from contextlib import suppress

from pegbar import _decode, _encode, _enums, _methods
from pegbar._layouts import Layouts
from pegbar._session import Session
from pegbar.errors import AmbiguousError, NotFoundError
from pegbar.records import DataBlock
from pegbar.v1 import library_service_pb2, read_pb2


class State:
    """What each kind of read is made with."""

    def __init__(
        self, session: Session, layouts: Layouts, read: read_pb2.ReadOptions | None
    ) -> None:
        self._session = session
        self._layouts = layouts
        self._read = read

    def _get(self, address: str, type: str | None, *, resolve_override: bool = False) -> DataBlock:
        """By the server's rule, under which a name that several types share is ambiguous."""
        request = library_service_pb2.GetDataBlockRequest(
            data_block=_encode.named(address),
            type=_enums.DATA_BLOCK_TYPE.number(type),
            resolve_override=resolve_override,
            read=self._read,
        )
        return _decode.data_block(self._session.call(_methods.GET_DATA_BLOCK, request).data_block)

    def _get_any(self, address: str, *, resolve_override: bool = False) -> DataBlock:
        """Of any type. A name that several types share means the Animation."""
        try:
            block = self._get(address, None, resolve_override=resolve_override)
        except AmbiguousError as ambiguity:
            try:
                return self._get(address, "animation", resolve_override=resolve_override)
            except NotFoundError:
                raise ambiguity from None
        if block.type == "skeleton" and address == block.name:
            # The Animation that was imported with it may have moved to another library.
            with suppress(NotFoundError):
                return self._get(address, "animation", resolve_override=resolve_override)
        return block

    def _id_of(self, address: str) -> str:
        """That of what `_get_any` finds. An address that finds nothing is left to the server."""
        if not re.fullmatch("|[0-9a-f]{32}", _encode.named(address)):
            with suppress(NotFoundError):
                return self._get_any(address).id
        return address
