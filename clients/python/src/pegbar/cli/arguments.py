"""What the commands' parsers have in common."""

from __future__ import annotations

import argparse
import math
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Callable, NoReturn

from pegbar._suggest import did_you_mean
from pegbar.cli.output import complain
from pegbar.client import DEFAULT_ADDRESS, Client
from pegbar.errors import InvalidValueError
from pegbar.poses import Range

Run = Callable[[Client, argparse.Namespace], None]
# Options of which at most one may be given.
Options = argparse._MutuallyExclusiveGroup

_MOST_DAYS = 36_500
_NEGATIVE = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)
_LIST_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^,])+')


class Parser(argparse.ArgumentParser):
    """A parser that takes the common options, and fails with one sentence."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # With a default, a subcommand would overwrite what was given before it.
        common = self.add_argument_group("common options")
        common.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON value"
        )
        common.add_argument(
            "--server",
            metavar="ADDRESS",
            default=argparse.SUPPRESS,
            help="[tls://]HOST:PORT, or http[s]://HOST:PORT for the server's HTTP port; "
            f"default: $PEGBAR_SERVER, or else {DEFAULT_ADDRESS}",
        )
        common.add_argument(
            "--library",
            metavar="NAME",
            default=argparse.SUPPRESS,
            help="the one to work in; default: $PEGBAR_LIBRARY, or else main",
        )

    @classmethod
    def with_examples(cls, description: str, examples: str) -> Parser:
        """The top-level parser."""
        return cls(prog="pegbar", description=description, epilog=_epilog(examples))

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parses a whole command line, or exits."""
        args, rest = self.parse_known_args(_attach_negative_values(arguments))
        # argparse closes an optional list of positionals at the first option.
        listed = next((name for name in ("paths", "words", "addresses") if name in args), None)
        if rest and (not listed or any(word.startswith("-") for word in rest)):
            args.parser.refuse(rest)
        if listed == "addresses" and "file" in args:
            # The FILE of `export` is the last word.
            words = [*args.addresses, args.file, *rest]
            args.addresses, args.file = words[:-1], words[-1]
        elif listed:
            setattr(args, listed, [*getattr(args, listed), *rest])
        for name in ("json", "server", "library", "base", "message"):
            vars(args).setdefault(name, None)
        return args

    def arguments(self) -> Sequence[argparse.Action]:
        """Its options and positionals."""
        return self._actions

    def refuse(self, words: Sequence[str]) -> NoReturn:
        """Exits because no argument takes these words."""
        unknown = next((word.partition("=")[0] for word in words if word.startswith("--")), "")
        options = [option for action in self._actions for option in action.option_strings]
        offer = did_you_mean(unknown[2:], (option[2:] for option in options))
        offer = offer.replace('"', '"--', 1)
        self.error(f"unrecognized arguments: {' '.join(words)}{offer}")

    def error(self, message: str) -> NoReturn:
        """Exits with status 2."""
        complain(message if message.endswith('"?') else f"{message}; see `{self.prog} --help`")
        sys.exit(2)

    def _check_value(self, action: argparse.Action, value: object) -> None:
        if action.choices and isinstance(value, str) and value not in action.choices:
            offer = did_you_mean(value, map(str, action.choices))
            if action.metavar == "COMMAND":
                raise argparse.ArgumentError(None, f'there is no command "{value}"{offer}')
            if offer:
                raise argparse.ArgumentError(action, f'invalid choice: "{value}"{offer}')
        super()._check_value(action, value)

    def add_animation(self) -> None:
        """Takes the Animation to work on."""
        self.add_argument("animation", metavar="A", help="an Animation's id or name")

    def add_address(self) -> None:
        """Takes the data-block to work on."""
        self.add_argument(
            "address", metavar="NAME", help="an id, a name, type/name, or library/type/name"
        )

    def add_switch(self, on: str, off: str, meanings: tuple[str, str]) -> None:
        """Takes two opposite options, stored under the first one's name. Neither gives None."""
        group = self.add_mutually_exclusive_group()
        first = group.add_argument(on, action="store_const", const=True, help=meanings[0])
        group.add_argument(
            off, dest=first.dest, action="store_const", const=False, help=meanings[1]
        )

    def add_choice(self, option: str, choices: Sequence[str], meaning: str) -> None:
        """Takes one of an enum's names."""
        text = f"{meaning}: {', '.join(choices)}"
        self.add_argument(option, choices=choices, metavar="NAME", help=text)

    def add_revision(self) -> None:
        """Takes a revision to read."""
        self.add_argument("--revision", type=int, metavar="N", help="read the past, not the head")


class Commands:
    """The subcommands of one parser.

    Attributes:
        leaves: The parser of each command, however deep, by its words.
    """

    def __init__(self, parser: Parser, words: tuple[str, ...] = ()) -> None:
        self.leaves: dict[tuple[str, ...], Parser] = {}
        self._words = words
        self._choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(self, name: str, run: Run, summary: str, examples: str) -> Parser:
        """Adds a command, and returns the parser for its arguments."""
        parser = self._parser(name, summary, _epilog(examples))
        parser.set_defaults(run=run, parser=parser)
        self.leaves[(*self._words, name)] = parser
        return parser

    def group(self, name: str, summary: str) -> Commands:
        """Adds a command that has subcommands of its own."""
        group = Commands(self._parser(name, summary, None), (*self._words, name))
        group.leaves = self.leaves
        return group

    def _parser(self, name: str, summary: str, epilog: str | None) -> Parser:
        sentence = f"{summary[0].upper()}{summary[1:]}."
        return self._choices.add_parser(name, help=summary, description=sentence, epilog=epilog)


def _attach_negative_values(arguments: Sequence[str]) -> list[str]:
    """Turns `--value -1,0` into `--value=-1,0`, which argparse does not take for two options."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-2:-1] in (["--property"], ["--add"]) and _NEGATIVE.match(argument):
            # A second value cannot be attached, but a word with a space is never an option.
            joined.append(f" {argument}")
            continue
        after_option = joined and re.fullmatch(r"--[\w-]+", joined[-1]) and "--" not in joined
        if after_option and _NEGATIVE.match(argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def require_change(settings: Mapping[str, object], options: str) -> None:
    """Refuses settings that are all None, which would leave an empty step to undo."""
    if all(value is None for value in settings.values()):
        raise InvalidValueError(f"nothing to change; give {options}")


def numbers(text: str) -> list[float]:
    """Parses "1,2.5,-3"."""
    return _floats(text, ",", None, "a list of numbers such as 0,1.5,-2")


def vector(count: int) -> Callable[[str], list[float]]:
    """What parses exactly so many numbers."""
    wanted = f"{count} numbers such as {','.join(['1', *['0'] * (count - 1)])}"
    return lambda text: _floats(text, ",", (count,), wanted)


def angle(text: str) -> float:
    """Parses "0.5", in radians, or "30deg"."""
    try:
        return math.radians(float(text[: -len("deg")])) if text.endswith("deg") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not an angle such as 0.5 or 30deg') from None


def numbers_or_angles(text: str) -> list[float]:
    """Parses "0,0.5,30deg"."""
    return [angle(part) for part in text.split(",")] if "deg" in text else numbers(text)


def rotation(text: str) -> list[float]:
    """A quaternion, from itself or from XYZ Euler angles."""
    values = numbers_or_angles(text)
    if all(map(math.isfinite, values)):
        if len(values) == len("wxyz") and "deg" not in text:
            return values
        if len(values) == len("xyz"):
            (cx, sx), (cy, sy), (cz, sz) = ((math.cos(v / 2), math.sin(v / 2)) for v in values)
            return [
                cx * cy * cz + sx * sy * sz,
                sx * cy * cz - cx * sy * sz,
                cx * sy * cz + sx * cy * sz,
                cx * cy * sz - sx * sy * cz,
            ]
    raise argparse.ArgumentTypeError(f'"{text}" is neither three angles nor a quaternion')


def property_value(text: str) -> list[float] | str:
    """Numbers if it parses as such, and otherwise a name."""
    try:
        return numbers(text)
    except argparse.ArgumentTypeError:
        return text.removeprefix(" ") if text.startswith(" -") else text


def amount(text: str) -> int:
    """Parses a whole number that is not negative."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a count such as 20')
    return int(text)


def days(text: str) -> timedelta:
    """Parses "30" or "0.5"."""
    wanted = f"a count of days from 0 to {_MOST_DAYS}"
    (count,) = _floats(text, ",", (1,), wanted)
    if not 0 <= count <= _MOST_DAYS:
        raise argparse.ArgumentTypeError(f'"{text}" is not {wanted}')
    return timedelta(days=count)


def time_range(text: str) -> Range:
    """Parses "START:END" or "START:END:STEP"."""
    return Range(*_floats(text, ":", (2, 3), "a range such as 0:48 or 0:48:0.5"))


def sampling(times: Range | None) -> dict[str, Any]:
    """What `time_range` took, as the `range` and `step` of a call."""
    return {} if times is None else {"range": (times.start, times.end), "step": times.step}


def span(text: str) -> tuple[float, float]:
    """Parses "START:END"."""
    start, end = _floats(text, ":", (2,), "a range such as 0:48")
    return start, end


def path_map(pairs: Iterable[Sequence[str]]) -> dict[str, str]:
    """What --map-path took. Of several pairs for one path, the first counts."""
    found: dict[str, str] = {}
    for source, path in pairs:
        found.setdefault(source, path)
    return found


def names(text: str) -> list[str]:
    """Splits at commas, except those within the double quotes of a path."""
    return _LIST_ITEM.findall(text)


def _floats(text: str, separator: str, counts: tuple[int, ...] | None, wanted: str) -> list[float]:
    try:
        values = [float(part) for part in text.split(separator)]
    except ValueError:
        values = []
    if not values or (counts and len(values) not in counts):
        raise argparse.ArgumentTypeError(f'"{text}" is not {wanted}')
    return values


def _epilog(examples: str) -> str:
    return "examples:\n" + textwrap.indent(textwrap.dedent(examples).strip(), "  ")
