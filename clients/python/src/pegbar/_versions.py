"""Finds versions. The API refers to them by number, so a name is looked up here."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from pegbar import _enums, _library_messages, _methods
from pegbar._session import Session
from pegbar._subjects import find_subject
from pegbar.errors import NotFoundError
from pegbar.library import Version
from pegbar.records import Reference
from pegbar.v1 import library_service_pb2, read_pb2

_LISTED = 10


def list_all(
    session: Session, read: read_pb2.ReadOptions | None, data_block: str, page_size: int = 0
) -> Iterator[Version]:
    request = library_service_pb2.ListVersionsRequest(
        data_block=data_block, read=read, page_size=page_size
    )
    for page in session.pages(_methods.LIST_VERSIONS, request):
        yield from map(_library_messages.version, page.versions)


def choose(versions: list[Version], wanted: int | str | None, owner: str) -> Version:
    """By number or name, or with None the newest. `owner` is for the error."""
    if not versions:
        raise NotFoundError(f'"{owner}" has no versions; publish it first')
    if wanted is None:
        return versions[-1]
    for version in versions:
        if wanted and wanted in (version.number, version.name):
            return version
    newest = ", ".join(
        f'{each.number} "{each.name}"' if each.name else str(each.number)
        for each in versions[-_LISTED:]
    )
    spelled = f'"{wanted}"' if isinstance(wanted, str) else wanted
    raise NotFoundError(f'"{owner}" has no version {spelled}; its newest are {newest}')


def numbered(
    session: Session, read: read_pb2.ReadOptions | None, reference: Reference, type: str | None
) -> Reference:
    """The reference with a number for its version's name. `type` is what it must refer to."""
    if not isinstance(reference.version, str):
        return reference
    name = reference.data_block
    address = _find_id(session, read, name, type) if type else name
    version = choose(list(list_all(session, read, address)), reference.version, name)
    return dataclasses.replace(reference, version=version.number)


def numbered_subject(
    session: Session, read: read_pb2.ReadOptions | None, reference: Reference, default: str
) -> Reference:
    """As `numbered`, for an address that is read as a subject's. An empty one means `default`."""
    if not isinstance(reference.version, str):
        return reference
    name = reference.data_block or default
    id = find_subject(lambda type: _find_id(session, read, name, type))
    version = choose(list(list_all(session, read, id)), reference.version, name)
    return dataclasses.replace(reference, version=version.number)


def _find_id(
    session: Session, read: read_pb2.ReadOptions | None, address: str, type: str | None
) -> str:
    request = library_service_pb2.GetDataBlockRequest(
        data_block=address, type=_enums.DATA_BLOCK_TYPE.number(type), read=read
    )
    return session.call(_methods.GET_DATA_BLOCK, request).data_block.id
