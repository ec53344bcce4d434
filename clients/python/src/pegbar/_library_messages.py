"""The library's messages to records."""

from __future__ import annotations

from pegbar import _decode, _enums
from pegbar.library import (
    BundleImportResult,
    DataBlockName,
    Library,
    Link,
    TrashItem,
    User,
    Version,
)
from pegbar.v1 import data_block_pb2, file_service_pb2, library_pb2


def name(message: data_block_pb2.DataBlockName) -> DataBlockName:
    type = _enums.DATA_BLOCK_TYPE.name(message.type)
    return DataBlockName(message.id, message.library, type, message.name)


def library(message: library_pb2.Library) -> Library:
    return Library(message.name, message.description, message.absent)


def version(message: library_pb2.Version) -> Version:
    return Version(
        number=message.number,
        name=message.name,
        note=message.note,
        status=_enums.VERSION_STATUS.name(message.status),
        author=message.author,
        publish_time=_decode.time(message, "publish_time"),
        state=message.state,
    )


def user(message: library_pb2.User) -> User:
    return User(
        data_block=name(message.data_block),
        kind=_enums.USE_KIND.name(message.kind),
        reference=_decode.reference(message.reference),
        slot=message.slot,
        layer=message.layer,
        strip=message.strip,
        slot_label=message.slot_label,
        layer_name=message.layer_name,
        strip_name=message.strip_name,
        path=message.path,
        version=message.version,
        depth=message.depth,
        description=message.description,
    )


def link(message: library_pb2.Link) -> Link:
    return Link(
        user=user(message.user),
        target=name(message.target),
        indirect=message.indirect,
        missing=message.missing,
        outdated=message.outdated,
        version=message.version,
        status=_enums.VERSION_STATUS.name(message.status),
        newer_version=message.newer_version,
    )


def trash_item(message: library_pb2.TrashItem) -> TrashItem:
    deleted = _decode.time(message, "delete_time")
    return TrashItem(name(message.data_block), message.revision, message.author, deleted)


def bundle_import(message: file_service_pb2.ImportBundleResponse) -> BundleImportResult:
    return BundleImportResult(
        revision=message.revision,
        data_blocks=tuple(map(name, message.data_blocks)),
        created_count=message.created_count,
        replaced_count=message.replaced_count,
        unchanged_count=message.unchanged_count,
        placeholder_count=message.placeholder_count,
        warnings=tuple(message.warnings),
    )
