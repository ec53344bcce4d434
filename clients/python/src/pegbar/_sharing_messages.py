"""The messages of history, the team and access to records."""

from __future__ import annotations

from typing import Any, Callable

from pegbar import _decode, _enums, _library_messages, _strip_messages
from pegbar.drafts import Draft
from pegbar.history import Change, ChangedDataBlock, HistoryEntry, KeyPatch, Part
from pegbar.keys import decode_patch
from pegbar.records import Channel
from pegbar.team import Grant, Lock, Presence, Team, Token
from pegbar.v1 import access_pb2, history_pb2, team_pb2

_PARTS: dict[str, Callable[[Any], Part]] = {
    "settings": _decode.data_block,
    "slot": _decode.slot,
    "layer": _decode.layer,
    "strip": _strip_messages.decode,
    "channel": _decode.channel,
    "channel_set": _decode.channel_set,
    "named_range": _decode.named_range,
    "event": _decode.event,
    "version": _library_messages.version,
    "library": _library_messages.library,
    "trash_item": _library_messages.trash_item,
}


def entry(message: history_pb2.HistoryEntry) -> HistoryEntry:
    changed = (
        ChangedDataBlock(
            _library_messages.name(each.data_block), _enums.CHANGE_KIND.name(each.kind)
        )
        for each in message.data_blocks
    )
    return HistoryEntry(
        revision=message.revision,
        author=message.author,
        message=message.message,
        commit_time=_decode.time(message, "commit_time"),
        kind=_enums.COMMIT_KIND.name(message.kind),
        reverted_revision=message.reverted_revision,
        data_blocks=tuple(changed),
        data_block_count=message.data_block_count,
        libraries=tuple(message.libraries),
    )


def change(message: history_pb2.Change, revision: int) -> Change:
    part = message.WhichOneof("part")
    value = _PARTS[part](getattr(message, part)) if part else None
    patches = [
        KeyPatch(
            _decode.frame_range(patch.range),
            None if patch.omitted else decode_patch(patch.keys, value, revision),
        )
        for patch in message.key_patches
        if isinstance(value, Channel)
    ]
    return Change(
        kind=_enums.CHANGE_KIND.name(message.kind),
        data_block=message.data_block,
        part=part or "unknown",
        value=value,
        rank=message.rank,
        key_patches=tuple(patches),
        joints_changed=message.joints_changed,
    )


def lock(message: team_pb2.Lock) -> Lock:
    return Lock(
        id=message.id,
        data_block=_library_messages.name(message.data_block),
        layer=message.layer,
        slot=message.slot,
        user=message.user,
        note=message.note,
        acquire_time=_decode.time(message, "acquire_time"),
        expire_time=_decode.time(message, "expire_time"),
        description=message.description,
    )


def presence(message: team_pb2.Presence) -> Presence:
    return Presence(
        id=message.id,
        user=message.user,
        data_block=_library_messages.name(message.data_block_name),
        program=message.program,
        playhead=message.playhead if message.HasField("playhead") else None,
        selection=tuple(message.selection),
        draft=Draft(tuple(message.draft), message.library) if message.draft else None,
        update_time=_decode.time(message, "update_time"),
    )


def team(message: team_pb2.Team, revision: int) -> Team:
    presences = tuple(map(presence, message.presences))
    return Team(revision, presences, tuple(map(lock, message.locks)), message.truncated)


def grant(message: access_pb2.Grant) -> Grant:
    return Grant(_enums.ROLE.name(message.role), message.library)


def token(message: access_pb2.Token) -> Token:
    return Token(
        id=message.id,
        user=message.user,
        grants=tuple(map(grant, message.grants)),
        note=message.note,
        create_time=_decode.time(message, "create_time"),
        expire_time=_decode.time(message, "expire_time"),
        revoke_time=_decode.time(message, "revoke_time"),
    )
