"""The command explain."""

from __future__ import annotations

import dataclasses
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pegbar.cli import output, subject
from pegbar.cli.arguments import Commands
from pegbar.cli.lookup import ChosenNames
from pegbar.client import Client
from pegbar.errors import InvalidPathError, InvalidValueError, NotFoundError
from pegbar.paths import joint_path
from pegbar.reader import Reader
from pegbar.review import Explanation, ExplanationStep, PropertyValue

_HEADINGS = ("LAYER OR STRIP", "SOURCE FRAME", "MIX", "WEIGHT", "VALUE", "RESULT", "BY", "NOTES")


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar explain ball 'location[1]' --frame 12
        pegbar explain walk --joint hand.L --frame 8
    """
    summary = "follow a value through the layers and strips that make it"
    parser = commands.add("explain", _explain, summary, examples)
    subject.add_arguments(parser)
    parser.add_argument("paths", nargs="*", default=[], metavar="PATH", help="a property")
    parser.add_argument(
        "--joint",
        action="append",
        default=[],
        metavar="NAME",
        help="the location, rotation and scale of a joint or Object; repeatable",
    )
    parser.add_argument("--frame", type=float, required=True, metavar="F")
    parser.add_argument("--slot", default="", help="only this slot")


def _explain(client: Client, args: Namespace) -> None:
    if not (args.paths or args.joint):
        raise InvalidValueError("say what to explain, with a PATH or --joint")
    # Several calls must see one state.
    args.revision = client.at(args.revision).revision()
    reader, address = subject.find(client, args)
    view = {"slot": args.slot, "solo": args.solo, "mute": args.mute}
    paths = [
        *args.paths,
        *(p for j in args.joint for p in _transform_paths(reader, address, j, view)),
    ]
    found = {path: reader.explain(address, path, args.frame, **view) for path in paths}
    output.warn(dict.fromkeys(warning for each in found.values() for warning in each.warnings))
    if args.json:
        entries = [
            {"path": path, "rest": each.rest, "steps": each.steps, "value": each.value}
            for path, each in found.items()
        ]
        print(
            output.to_json({"revision": args.revision, "frame": args.frame, "properties": entries})
        )
        return
    names = ChosenNames(client.at(args.revision))
    for position, (path, explanation) in enumerate(found.items()):
        if position:
            output.say()
        unit = ", in radians," if re.search(r"rotation_euler(\[\d\])?$", path) else ""
        _print(f"{path} at frame {output.number(args.frame)}{unit}", explanation, names)


def _transform_paths(reader: Reader, address: str, joint: str, view: dict[str, Any]) -> list[str]:
    """Its rotation is taken in each form in which it is animated, or else as a quaternion."""
    # For an unknown name, the server's error lists those that there are.
    reader.evaluate(address, 0, format="world_positions", targets=joint, **view)
    stem = _stem(reader, address, joint, view)
    animated = reader.evaluate(address, 0, format="property_values", **view).targets
    forms = [f"{stem}rotation_{form}" for form in ("quaternion", "euler", "axis_angle")]
    rotations = [path for path in forms if path in animated] or forms[:1]
    return [f"{stem}location", *rotations, f"{stem}scale"]


def _stem(reader: Reader, address: str, target: str, view: dict[str, Any]) -> str:
    """What the paths of a target's properties begin with.

    Its name does not tell a joint from an Object, and a colon may be part of either's.
    """
    cuts = [0, *(at + 1 for at, letter in enumerate(target) if letter == ":")]
    joints = [f"{target[:cut]}{joint_path(target[cut:])}." for cut in cuts]
    for stem in (*joints, f"{target}:"):
        with suppress(NotFoundError, InvalidPathError):
            reader.explain(address, f"{stem}location", 0, **view)
            return stem
    return ""


def _print(title: str, explanation: Explanation, names: ChosenNames) -> None:
    def spell(value: PropertyValue | None) -> str:
        return output.property_value(names.spell(value))

    steps = explanation.steps
    if all(step.silence == "no_channel" for step in steps):
        output.say(f"{title} is {spell(explanation.value)}, its rest value: nothing keys it.")
        return
    output.say(f"{title} is {spell(explanation.value)}:")
    rows = [("(rest)", "-", "-", "-", "-", spell(explanation.rest), "-", "")]
    rows += [
        (
            "  " * step.depth + _label(step, steps[0]),
            "-" if step.source_frame is None else output.number(step.source_frame),
            step.mix_mode or "-",
            output.number(step.weight),
            spell(step.value),
            spell(step.result),
            f"{step.author} (revision {step.revision})" if step.author else "-",
            step.reason if step.silence else ", ".join(_notes(step)),
        )
        for step in _folded(steps)
    ]
    output.table(_HEADINGS, rows)


def _folded(steps: Sequence[ExplanationStep]) -> Iterator[ExplanationStep]:
    """A layer that holds only the nameless strip that it started with takes one row with it."""
    position = 0
    while position < len(steps):
        step, *following = steps[position : position + 3]
        within = [each.depth > step.depth for each in following]
        position += 1
        if not step.strip and within in ([True], [True, False]):
            strip = following[0]
            if strip.strip and not strip.strip_name and strip.weight == step.weight:
                own = ("source_frame", "repeat", "held", "author", "revision", "key_frames")
                if not step.silence:
                    fields = {name: getattr(strip, name) for name in own}
                    step = dataclasses.replace(step, mix_mode=strip.mix_mode, **fields)
                position += 1
        yield step


def _label(step: ExplanationStep, top: ExplanationStep) -> str:
    if step.strip:
        return f"strip {step.strip_name or step.strip[:8]}"
    is_own = step.animation == top.animation
    return step.layer_name if is_own else f"{step.animation.name}: {step.layer_name}"


def _notes(step: ExplanationStep) -> Iterator[str]:
    if step.key_frames:
        frames = " and ".join(map(output.number, step.key_frames))
        yield f"{'key' if len(step.key_frames) == 1 else 'keys'} at {frames}"
    share = ("fade", step.fade) if step.strip else ("mask", step.mask)
    for name, factor in (("influence", step.influence), share):
        if factor != 1:
            yield f"{name} {output.number(factor)}"
    if step.repeat:
        yield f"after {output.count(step.repeat, 'repeat')}"
    if step.held:
        yield "held"
