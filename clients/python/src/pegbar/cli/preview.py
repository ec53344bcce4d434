"""The command `preview`."""

from __future__ import annotations

import dataclasses
import re
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from pegbar.cli import arguments, ghost_options, lookup, output, shutter_options, subject
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.filing import MAX_PREVIEW_BYTES
from pegbar.client import Client
from pegbar.errors import InvalidValueError, LimitExceededError
from pegbar.ghost_settings import GhostChoice, GhostSettings, GhostSpread
from pegbar.reader import Reader
from pegbar.shutter import Shutter

_FRAME_OPTIONS = {
    *("--before", "--after", "--ghost-range", "--step", "--on-multiples", "--keys-only"),
    *("--key-types", "--frames", "--relative-frames"),
}
_BLUR = Shutter(sample_count=16)


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar preview jump -o jump.png
        pegbar preview jump -o jump.gif --blur
        pegbar preview walk -o walk.png --frame 12 --keys-only --trail hand.L --view side
        pegbar preview walk -o walk.png --frame 12 --compare-revision 1
        pegbar preview walk -o walk.png --store    # See also `pegbar preview-image`.
    """
    summary = "draw the figure with ghosts and trails, as a PNG or an animated GIF"
    parser = commands.add("preview", _preview, summary, examples)
    # The ghosts' --range gives way to that of the picture.
    parser.conflict_handler = "resolve"
    subject.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="a .png or .gif")
    add("--store", action="store_true", help="also make it A's preview image")
    add("--slot", default="", help="only this slot")
    add("--only", action="append", default=[], metavar="NAME", help="draw only this subtree")
    ghost_options.add_arguments(parser)
    _add_picture(parser)
    _add_camera(parser)
    _add_motion(parser)
    parser.add_argument_group("spreading").add_argument(
        "--auto-spread",
        action="store_const",
        const=True,
        help="choose how far to spread them, across the picture unless a spread gives a direction",
    )
    names = dict(parser.get_default("ghost_options"))
    names["--ghost-range"] = names.pop("--range")
    parser.set_defaults(ghost_options=names)


def _add_picture(parser: Parser) -> None:
    add = parser.add_argument_group("picture").add_argument
    add("--frame", type=float, metavar="F", help="a PNG's playhead; without it, the whole range")
    add(
        "--range",
        dest="shown",
        type=arguments.time_range,
        metavar="START:END[:STEP]",
        help="the frames to show; default: a Scene's range, or that of all keys",
    )
    add("--speed", type=float, default=1, metavar="FACTOR", help="of a GIF; default: 1, real time")
    add("--size", type=_size, default=(None, None), metavar="WIDTH[xHEIGHT]", help="in pixels")
    add("--no-caption", action="store_true", help="leave out the name, the frames and the legend")


def _add_camera(parser: Parser) -> None:
    group = parser.add_argument_group("camera", "By default, it looks across the motion.")
    add = group.add_argument
    add("--view", choices=("front", "side", "top"), help="of the way that the figure faces")
    add("--azimuth", type=float, metavar="DEGREES", help="0 is in front; at 90 it faces right")
    add("--elevation", type=float, metavar="DEGREES", help="above the floor")
    add("--up-axis", choices=("x", "y", "z"), help="default: the Skeleton's")
    add("--camera", choices=("fixed", "follow"), help="of a GIF; default: follow on a long way")


def _add_motion(parser: Parser) -> None:
    text = "With no option for the ghosts' frames, they are chosen to suit the picture."
    add = parser.add_argument_group("ghosts, trails and blur", text).add_argument
    add("--no-ghosts", action="store_true", help="draw none")
    add("--saved", metavar="NAME", help="use ghost settings that are saved with a Scene")
    add(
        "--ghost-range",
        dest="range",
        type=arguments.span,
        metavar="START:END",
        help="ghosts over these frames",
    )
    add(
        "--subtree",
        dest="subtrees",
        action="append",
        default=[],
        metavar="NAME",
        help="ghosts only of this joint, Object or Collection, and what hangs from it; repeatable",
    )
    add("--trail", type=arguments.names, action="extend", metavar="LIST", help="of these targets")
    add("--tips", action="store_true", help="trails follow the tips of joints")
    add("--no-trails", action="store_true", help="draw none")
    add("--blur", action="store_true", help="blur the figure; so does any option of the shutter")
    shutter_options.add_arguments(add, _BLUR)


def _size(text: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"([0-9]{1,9})(?:x([0-9]{1,9}))?", text)
    if not found:
        raise ArgumentTypeError(f'"{text}" is not a size such as 800x450 or 800')
    return int(found[1]), int(found[2]) if found[2] else None


def _preview(client: Client, args: Namespace) -> None:
    from pegbar import preview  # noqa: PLC0415 - other commands work without Pillow

    if args.no_trails and args.trail:
        raise InvalidValueError("--trail does not go with --no-trails")
    options = preview.Options(
        frame=args.frame,
        range=args.shown,
        speed=args.speed,
        width=args.size[0],
        height=args.size[1],
        view=args.view,
        azimuth=args.azimuth,
        elevation=args.elevation,
        up_axis=args.up_axis,
        follow=args.camera and args.camera == "follow",
        ghosts=_ghosts(client.at(args.revision), args),
        trails=() if args.no_trails else args.trail,
        trail_tips=args.tips,
        shutter=shutter_options.shutter(args, _BLUR) or (_BLUR if args.blur else None),
        caption=not args.no_caption,
        subtrees=args.only,
        slot=args.slot,
        solo=args.solo,
        mute=args.mute,
    )
    reader, address = subject.find(client, args)
    is_gif = args.output.lower().endswith(".gif")
    bar = output.progress_bar("Drawing", " pictures", wanted=is_gif)
    with output.writing(args.output), bar as progress:
        written = preview.write(reader, address, args.output, options, progress=progress)
    output.warn(written.warnings)
    shows = f"frame {output.number(written.frames[0])}"
    if is_gif:
        shows = f"{output.count(len(written.frames), 'picture')} in {written.seconds:g} s"
    done = f'Wrote "{args.output}" ({written.size[0]}x{written.size[1]}, {shows})'
    value = {"file": args.output, **vars(written)}
    if args.store:
        value["stored_revision"] = revision = _store(client, args)
        done += f", and stored it as the preview image (revision {revision})"
    output.report(args, value, f"{done}.")


def _ghosts(reader: Reader, args: Namespace) -> GhostChoice:
    given = ghost_options.given(args)
    others = [*given, *(["--subtree"] if args.subtrees else [])]
    if args.no_ghosts:
        if others or args.saved is not None:
            raise InvalidValueError(f"{(others or ['--saved'])[0]} does not go with --no-ghosts")
        return ()
    if args.saved is not None:
        if others:
            raise InvalidValueError(
                f"{others[0]} does not go with --saved, which has all the settings"
            )
        return str(args.saved)
    settings = ghost_options.settings(reader, args, args.subject)
    series = settings.series
    if not _FRAME_OPTIONS.intersection(given):
        series = tuple(dataclasses.replace(each, before=0, after=0) for each in series)
    elif not any(
        each.before or each.after or each.range or each.frames or each.relative_frames
        for each in series
    ):
        return ()
    is_aimless = args.auto_spread and not (args.spread or args.screen_spread)
    spread = GhostSpread(automatic=True) if is_aimless else settings.spread
    return GhostSettings(series, subtrees=args.subtrees, spread=spread)


def _store(client: Client, args: Namespace) -> int:
    client, block = lookup.find_subject(client, args, args.subject)
    file = Path(args.output)
    if file.stat().st_size > MAX_PREVIEW_BYTES:
        raise LimitExceededError(
            f'"{args.output}" is written, but is over the limit of 2 MiB for a preview image; '
            "try a smaller --size or a shorter --range"
        )
    with client.edit(f"Set the preview of {lookup.phrase(block)}") as edit:
        edit.set_preview(block.id, file.read_bytes())
    return edit.result.revision
