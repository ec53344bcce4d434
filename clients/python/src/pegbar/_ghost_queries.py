"""Ghost settings and queries to messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, Optional

from pegbar import _encode, _enums, _versions
from pegbar._session import Session
from pegbar.drafts import Edits
from pegbar.errors import InvalidValueError
from pegbar.ghost_settings import (
    GhostChoice,
    GhostOffset,
    GhostSeries,
    GhostSettings,
    GhostSpread,
)
from pegbar.records import Reference
from pegbar.v1 import ghost_pb2, ghost_settings_pb2, pose_pb2, read_pb2

# Edits that one series alone shows, by its name.
SeriesDrafts = Mapping[str, Optional[Edits]]


def given(**fields: Any) -> dict[str, Any]:
    """Those that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def chosen(choice: GhostChoice | None, plain: Mapping[str, Any]) -> GhostSettings | str:
    """What a call asks for. `plain` has the fields of a series that it was given directly."""
    if choice is None:
        return GhostSettings(GhostSeries(**{"before": 2, "after": 2, **plain}))
    if plain:
        raise InvalidValueError(f"with settings, give {' and '.join(plain)} in a GhostSeries")
    return choice if isinstance(choice, (GhostSettings, str)) else GhostSettings(choice)


def query(
    session: Session,
    read: read_pb2.ReadOptions | None,
    pose: pose_pb2.PoseQuery,
    playhead: float,
    choice: GhostSettings | str,
) -> ghost_pb2.GhostQuery:
    """Makes calls only to look up the names of versions."""
    if isinstance(choice, str):
        return ghost_pb2.GhostQuery(pose=pose, playhead=playhead, saved_settings=choice)
    message = settings(
        choice, lambda each: _versions.numbered_subject(session, read, each, pose.subject)
    )
    return ghost_pb2.GhostQuery(pose=pose, playhead=playhead, settings=message)


def drafts(by_series: SeriesDrafts | None) -> list[ghost_pb2.SeriesDraft]:
    """The edits as they stand now."""
    return [
        ghost_pb2.SeriesDraft(series=name, edits=edits.messages)
        for name, edits in (by_series or {}).items()
        if edits is not None
    ]


def settings(
    value: GhostSettings, numbered: Callable[[Reference], Reference]
) -> ghost_settings_pb2.GhostSettings:
    """`numbered` gives a reference the number for its version's name."""
    message = ghost_settings_pb2.GhostSettings(
        name=value.name,
        subtrees=value.subtrees,
        series=[_series(each, numbered) for each in value.series],
        values=_enums.GHOST_VALUES.number(value.values),
    )
    if value.spread is not None:
        message.spread.step.CopyFrom(_offset(value.spread))
        message.spread.automatic = value.spread.automatic
    return message


def _series(
    value: GhostSeries, numbered: Callable[[Reference], Reference]
) -> ghost_settings_pb2.GhostSeries:
    shared = value.shared_draft
    return ghost_settings_pb2.GhostSeries(
        name=value.name,
        before=value.before,
        after=value.after,
        range=_encode.span(value.range),
        step=value.step,
        on_multiples=value.on_multiples,
        keys_only=value.keys_only,
        key_types=[_enums.KEY_TYPE.number(each) for each in value.key_types],
        frames=value.frames,
        relative_frames=value.relative_frames,
        locked_revision=value.locked_revision,
        compare_with=_encode.reference(value.compare_with and numbered(value.compare_with)),
        view=_encode.view(value.view.solo, value.view.mute) if value.view else None,
        without_draft=value.without_draft,
        shared_draft=ghost_settings_pb2.SharedDraft(**vars(shared)) if shared else None,
        offset=_offset(value.offset) if value.offset else None,
    )


def _offset(value: GhostOffset | GhostSpread) -> ghost_settings_pb2.GhostOffset:
    return ghost_settings_pb2.GhostOffset(world=value.world, screen=value.screen)
