"""Ghost settings on the command line: their options, and the same in words."""

from __future__ import annotations

import dataclasses
from argparse import Action, Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, output, when
from pegbar.cli.arguments import Parser
from pegbar.errors import InvalidValueError
from pegbar.ghost_settings import (
    GhostOffset,
    GhostSeries,
    GhostSettings,
    GhostSpread,
    SharedDraft,
    View,
)
from pegbar.reader import Reader
from pegbar.records import Reference

_FRAME_FIELDS = (
    *("before", "after", "range", "step", "on_multiples", "keys_only", "key_types", "frames"),
    "relative_frames",
)
# What --lock holds when it is given no revision.
_NOW = object()


def add_arguments(parser: Parser) -> None:
    """Takes all the settings but their name and subtrees."""
    actions = [*_add_frames(parser), *_add_comparisons(parser), *_add_placement(parser)]
    actions += [
        parser.add_argument(
            "--lock",
            nargs="?",
            type=arguments.amount,
            const=_NOW,
            metavar="REVISION",
            help="keep the ghosts as they are now or were then, and say when they are stale",
        ),
        parser.add_argument(
            "--values",
            choices=_enums.GHOST_VALUES.choices,
            help="the property values that come with each pose; default: discrete",
        ),
    ]
    parser.set_defaults(ghost_options={each.option_strings[0]: each.dest for each in actions})


def _add_frames(parser: Parser) -> list[Action]:
    text = "All that any option gives. Without a range or list, --before and --after default to 2."
    add = parser.add_argument_group("frames", text).add_argument
    switch = partial(add, action="store_const", const=True)
    listed = partial(add, type=arguments.numbers, metavar="LIST")
    types = ", ".join(_enums.KEY_TYPE.choices)
    return [
        add("--before", type=int, metavar="N", help="so many before the playhead"),
        add("--after", type=int, metavar="N", help="so many after it"),
        add("--range", type=arguments.span, metavar="START:END", help="over these frames"),
        add("--step", type=float, metavar="S", help="frames or keys apart"),
        switch("--on-multiples", help="only multiples of the step"),
        switch("--keys-only", help="only frames that have a key"),
        add("--key-types", type=arguments.names, metavar="LIST", help=f"only such keys: {types}"),
        listed("--frames", help="these frames, whatever the filters"),
        listed("--relative-frames", help="likewise, counted from the playhead; 0 is its own"),
    ]


def _add_comparisons(parser: Parser) -> list[Action]:
    text = "Each adds a series of ghosts on the same frames, and may be repeated."
    add = parser.add_argument_group("comparisons", text).add_argument
    more = partial(add, action="append")
    return [
        more("--compare-revision", type=arguments.amount, metavar="N", help="as after that commit"),
        more("--compare-version", metavar="V", help="as in the version with this number or name"),
        *(
            add(f"--compare-{word}", action="store_const", const=True, help=f"as in {meaning}")
            for word, _, meaning in when.LATEST
        ),
        add("--compare-source", metavar="B", help="those four mean states of B, which A plays"),
        more("--compare-solo", type=arguments.names, metavar="LIST", help="only these layers"),
        more("--compare-mute", type=arguments.names, metavar="LIST", help="without these layers"),
        more("--compare-draft", metavar="USER", help="with the draft that a colleague shares"),
    ]


def _add_placement(parser: Parser) -> list[Action]:
    text = "Where to draw each ghost. On the screen, 1 is the viewport's width or height."
    add = parser.add_argument_group("offsets", text).add_argument
    actions = []
    for world, screen, meaning in (
        ("--offset", "--screen-offset", "of all ghosts"),
        ("--compare-offset", "--compare-screen-offset", "from each series to the next"),
        ("--spread", "--screen-spread", "from each frame to the next"),
    ):
        actions.append(add(world, type=arguments.vector(3), metavar="X,Y,Z", help=meaning))
        actions.append(add(screen, type=arguments.vector(2), metavar="RIGHT,UP", help="likewise"))
    meaning = "choose how far to spread them, along X unless a spread gives a direction"
    return [*actions, add("--auto-spread", action="store_const", const=True, help=meaning)]


def given(args: Namespace) -> list[str]:
    """Those of the options that were given."""
    return [option for option, dest in args.ghost_options.items() if vars(args)[dest] is not None]


def settings(reader: Reader, args: Namespace, subject: str) -> GhostSettings:
    """What the options say. `reader` looks up versions, and has the revision for a bare --lock."""
    fields = {name: vars(args)[name] for name in _FRAME_FIELDS if vars(args)[name] is not None}
    if not fields.keys() & {"range", "frames", "relative_frames"}:
        fields = {"before": 2, "after": 2, **fields}
    lock = reader.revision() if args.lock is _NOW else args.lock
    states: dict[str, dict[str, Any]] = {
        "current" if lock is None else "locked": {"locked_revision": lock},
        **dict(_comparisons(reader, args, subject)),
    }
    if len(states) == 1 and (args.compare_offset or args.compare_screen_offset):
        raise InvalidValueError(
            "an offset between series needs a comparison, such as --compare-mute"
        )
    series = [
        GhostSeries(name, offset=_offset(args, position), **fields, **state)
        for position, (name, state) in enumerate(states.items())
    ]
    return GhostSettings(series, spread=_spread(args), values=args.values or "discrete")


def _comparisons(
    reader: Reader, args: Namespace, subject: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name of each series, and what sets it apart."""
    source = args.compare_source or ""
    references = [Reference(source, revision=each) for each in args.compare_revision or ()]
    for word in args.compare_version or ():
        block = reader.get_data_block(source or subject)
        references.append(Reference(source, version=when.find_version(reader, block, word).number))
    for word, latest, _ in when.LATEST:
        if vars(args)[f"compare_{word.replace('-', '_')}"]:
            references.append(Reference(source, latest=latest))
    if source and not references:
        raise InvalidValueError("--compare-source needs a revision or version to compare with")
    for each in references:
        yield f"{source} {when.spell(each)}".lstrip(), {"compare_with": each}
    # A series' view takes the place of the command's, so it starts from that.
    view = View(vars(args).get("solo", ()), vars(args).get("mute", ()))
    for layers in args.compare_solo or ():
        yield f"only {','.join(layers)}", {"view": dataclasses.replace(view, solo=layers)}
    for layers in args.compare_mute or ():
        yield f"without {','.join(layers)}", {"view": View(view.solo, [*view.mute, *layers])}
    for user in args.compare_draft or ():
        yield f"draft of {user}", {"shared_draft": SharedDraft(user)}


def _offset(args: Namespace, position: int) -> GhostOffset | None:
    def along(start: list[float] | None, step: list[float] | None) -> list[float]:
        if not (step and position):
            return start or []
        return [base + position * each for base, each in zip(start or [0] * len(step), step)]

    world = along(args.offset, args.compare_offset)
    screen = along(args.screen_offset, args.compare_screen_offset)
    return GhostOffset(world, screen) if world or screen else None


def _spread(args: Namespace) -> GhostSpread | None:
    if args.spread or args.screen_spread:
        return GhostSpread(args.spread or (), args.screen_spread or (), bool(args.auto_spread))
    return GhostSpread((1, 0, 0), automatic=True) if args.auto_spread else None


HEADINGS = ("GHOSTS", "SERIES", "FRAMES", "SHOWS")


def rows(saved: GhostSettings) -> list[tuple[str, ...]]:
    """A row for each series, and one for what they share."""
    lines = [
        (each.name or "-", ", ".join(_frame_words(each)) or "-", ", ".join(_state_words(each)))
        for each in saved.series
    ]
    shared = [f"only {','.join(saved.subtrees)}"] if saved.subtrees else []
    if saved.spread:
        how = "spread automatically along" if saved.spread.automatic else "spread by"
        shared.append(f"{how} {_offset_words(saved.spread)}")
    if saved.values != "discrete":
        shared.append("all values" if saved.values == "all" else "no values")
    if shared or not lines:
        lines.append(("(all)", "-", ", ".join(shared) or "nothing"))
    return [(saved.name, *line) for line in lines]


def _frame_words(series: GhostSeries) -> Iterator[str]:
    on_keys = series.keys_only or series.key_types
    if series.before:
        yield f"{series.before} before"
    if series.after:
        yield f"{series.after} after"
    if series.range:
        yield output.frame_range(series.range)
    if on_keys:
        yield f"on {' or '.join(series.key_types)} keys" if series.key_types else "on keys"
    if series.step != 1 or series.on_multiples:
        how = "on multiples of" if series.on_multiples else "step"
        yield f"{how} {output.number(series.step)}"
    if series.frames:
        yield f"at {output.number_list(series.frames)}"
    if series.relative_frames:
        yield f"{output.number_list(series.relative_frames)} from the playhead"


def _state_words(series: GhostSeries) -> Iterator[str]:
    if series.shared_draft:
        yield f"the draft of {series.shared_draft.user}"
    elif series.compare_with:
        yield when.spell(series.compare_with)
    elif series.locked_revision is None:
        yield "the head"
    if series.locked_revision is not None:
        yield f"locked at revision {series.locked_revision}"
    if series.view and series.view.solo:
        yield f"only {','.join(series.view.solo)}"
    if series.view and series.view.mute:
        yield f"without {','.join(series.view.mute)}"
    if series.without_draft:
        yield "no draft"
    if series.offset:
        yield f"offset by {_offset_words(series.offset)}"


def _offset_words(offset: GhostOffset | GhostSpread) -> str:
    world = output.number_list(offset.world)
    screen = offset.screen and f"{output.number_list(offset.screen)} on the screen"
    return " and ".join(str(each) for each in (world, screen) if each)
