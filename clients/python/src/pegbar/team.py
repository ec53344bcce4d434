"""Callers, their rights, locks and presences, as plain values."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from pegbar.drafts import Draft
from pegbar.library import DataBlockName


@dataclass(frozen=True)
class Grant:
    """The role "reader", "editor" or "admin" in one library, or with "" in all."""

    role: str
    library: str = ""


@dataclass(frozen=True)
class Caller:
    """Who the server takes a client for.

    `token` is an id, or "" on a server without tokens. `server_version` is such as "1.0.0".
    """

    user: str
    grants: tuple[Grant, ...]
    token: str
    server_version: str


@dataclass(frozen=True)
class Token:
    """A right to call the server, without its secret. No `expire_time` means never."""

    id: str
    user: str
    grants: tuple[Grant, ...]
    note: str
    create_time: datetime | None
    expire_time: datetime | None
    revoke_time: datetime | None


@dataclass(frozen=True)
class NewToken:
    """A token with its secret, which the server cannot give again."""

    token: Token
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Lock:
    """One user's sole right to change a data-block, or its `layer` or `slot`, which are ids.

    `description` is for people: `layer "Face" of animation "shot"`.
    """

    id: str
    data_block: DataBlockName
    layer: str
    slot: str
    user: str
    note: str
    acquire_time: datetime | None
    expire_time: datetime | None
    description: str


@dataclass(frozen=True)
class Presence:
    """What one program of one user has open. `Reader.at` takes its `draft`, if it shares one."""

    id: str
    user: str
    data_block: DataBlockName
    program: str
    playhead: float | None
    selection: tuple[str, ...]
    draft: Draft | None
    update_time: datetime | None


@dataclass(frozen=True)
class Team:
    """Who is at work. If it is `truncated`, drafts and then some of the rest are left out."""

    revision: int
    presences: tuple[Presence, ...]
    locks: tuple[Lock, ...]
    truncated: bool
