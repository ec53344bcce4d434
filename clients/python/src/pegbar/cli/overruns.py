"""Finds strips that outlast their clips, as they do when a new version is shorter."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from functools import cache

from pegbar.cli import lookup, output
from pegbar.client import Client
from pegbar.errors import NotFoundError, PegbarError
from pegbar.library import DataBlockName
from pegbar.reader import Reader
from pegbar.records import CommitResult, DataBlock, Reference
from pegbar.strips import Strip

_SHOTS_CHECKED = 50


def warnings(reader: Reader, animation: str, strips: Iterable[Strip]) -> Iterator[str]:
    """A sentence for each strip whose source range goes a frame or more past its source's keys."""

    @cache
    def clip(source: Reference) -> DataBlock | None:
        try:
            return lookup.reader_for(reader, source).get_data_block(source.data_block)
        except NotFoundError:
            return None

    for strip in strips:
        if strip.source is None or strip.source_range is None or strip.mute:
            continue
        block = clip(strip.source)
        if block is None or block.key_range is None:
            continue
        first, last = block.key_range
        is_pose = first == last
        if is_pose or strip.source_range[1] < last + 1:
            continue
        if not _may_go_on(lookup.reader_for(reader, strip.source), block):
            yield (
                f'the strip "{strip.name or strip.id}" of "{animation}" plays "{block.name}" up to '
                f"frame {output.number(strip.source_range[1])}, but its keys end at "
                f"{output.number(last)}; `pegbar strip set` with --source-range and --fit trims it"
            )


def with_those_of_followers(client: Client, result: CommitResult, clip: DataBlock) -> CommitResult:
    """The commit that changed a clip's versions, with warnings for the strips that follow those."""
    if clip.type != "animation":
        return result
    try:
        found = tuple(_of_followers(client.at(result.revision), clip))
    except PegbarError as error:
        # The commit stands, so the command must not fail.
        found = (f"the strips that follow it were not checked: {error}",)
    return dataclasses.replace(result, warnings=(*result.warnings, *found))


def _of_followers(reader: Reader, clip: DataBlock) -> Iterator[str]:
    followers: dict[DataBlockName, set[str]] = {}
    for user in reader.list_users(clip.id):
        if user.kind == "strip_source" and user.reference and user.reference.latest is not None:
            followers.setdefault(user.data_block, set()).add(user.strip)
    for shot, ids in itertools.islice(followers.items(), _SHOTS_CHECKED):
        strips = (each for each in reader.list_strips(shot.id) if each.id in ids)
        yield from warnings(reader, lookup.short_address(reader, shot), strips)


def _may_go_on(reader: Reader, clip: DataBlock) -> bool:
    """Whether anything in it can move after its last key."""
    return any(strip.loop for strip in reader.list_strips(clip.id)) or any(
        channel.modifiers or channel.extrapolation == "linear"
        for channel in reader.list_channels(clip.id)
    )
