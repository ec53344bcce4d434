"""Everything that the command prints. All text passes through `printable` or JSON's escapes."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

from pegbar.errors import InvalidFileError
from pegbar.poses import Progress
from pegbar.records import CommitResult

SECRET = re.compile(r"pgb_[0-9a-f]+_[0-9a-f]+")


def printable(text: str) -> str:
    """Spells out control characters, so that a name cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str = "") -> None:
    """Prints a line for people."""
    print(printable(text))


def complain(text: str) -> None:
    """Prints a line on stderr, without any secret that was typed in the wrong place."""
    print(f"pegbar: {printable(SECRET.sub('(a secret)', text))}", file=sys.stderr)


def complain_in_json(value: object) -> None:
    """Likewise, for programs."""
    print(SECRET.sub("(a secret)", to_json(value)), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    """Prints the server's warnings on stderr."""
    for warning in warnings:
        complain(f"warning: {warning}")


def to_json(value: object) -> str:
    """One line of ASCII. Records and rates become objects, and times ISO 8601 text."""
    return json.dumps(value, default=_plain)


def report(args: Namespace, value: object, sentence: str) -> None:
    """Prints `value` for --json, and otherwise `sentence`."""
    if args.json:
        print(to_json(value))
    else:
        say(sentence)


def report_commit(args: Namespace, result: CommitResult, done: str, **fields: object) -> None:
    """Prints a commit's warnings, what was `done`, and its revision."""
    warn(result.warnings)
    value = {**fields, "revision": result.revision, "warnings": result.warnings}
    report(args, value, f"{done} (revision {result.revision}).")


def report_ids(args: Namespace, result: CommitResult, done: str, **fields: object) -> None:
    """As `report_commit`, with the data-blocks that its one edit made, moved or changed."""
    (edit,) = result.results
    report_commit(args, result, done, **fields, ids=edit.ids, count=edit.id_count)


def changed(result: CommitResult) -> str:
    """How many data-blocks its one edit made, moved or changed, such as "2 data-blocks"."""
    return count(result.results[0].id_count, "data-block")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints aligned columns."""
    lines = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(width, column)) for column in zip(*lines)]
    for line in lines:
        print("  ".join(map(padded, line, widths)).rstrip())


def section(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a further table after a blank line, unless it is empty."""
    if rows:
        say()
        table(headings, rows)


def width(text: str) -> int:
    """The count of terminal cells that printable text takes."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def padded(text: str, cells: int) -> str:
    """Printable text, filled out with spaces."""
    return text + " " * (cells - width(text))


def number(value: float) -> str:
    """At most four decimals, and no trailing zeros."""
    return f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".")


def number_list(values: Iterable[float]) -> str:
    """Numbers as the command takes them."""
    return ",".join(map(number, values))


def value(components: Iterable[float | str | None]) -> str:
    """Numbers as the command takes them, true or false, a name, or - for none."""

    def spell(component: float | str | None) -> str:
        if isinstance(component, bool):
            return str(component).lower()
        return number(component) if isinstance(component, (int, float)) else component or "-"

    return ",".join(map(spell, components))


def property_value(stored: Iterable[float] | str | None) -> str:
    """Numbers as the command takes them, a name, or - for none."""
    return (stored if isinstance(stored, str) else number_list(stored or ())) or "-"


def some(names: Sequence[str], most: int) -> str:
    """The first names, and a count of the rest."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def frame_range(span: tuple[float, float] | None) -> str:
    """A range as the command takes it."""
    return f"{number(span[0])}:{number(span[1])}" if span else "-"


def count(amount: int, noun: str) -> str:
    """Such as "1 key" or "2 keys"."""
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def users(user_count: int, *, fake_user: bool) -> str:
    """A cell for a count of users."""
    return f"{user_count}{' + fake' if fake_user else ''}"


def now() -> datetime:
    """The time, with its zone."""
    return datetime.now(timezone.utc)


def time(moment: datetime | None) -> str:
    """To the minute, in the local zone."""
    return moment.astimezone().strftime("%Y-%m-%d %H:%M") if moment else "-"


@contextmanager
def writing(file: str) -> Iterator[None]:
    """Names the file if it cannot be written."""
    try:
        yield
    except OSError as error:
        if not error.strerror:
            raise
        raise InvalidFileError(f'cannot write "{file}": {error.strerror}') from None


@contextmanager
def progress_bar(description: str, unit: str, *, wanted: bool = True) -> Iterator[Progress]:
    """Gives a callback that draws a bar on stderr, if that is a terminal."""
    if not (wanted and sys.stderr.isatty() and find_spec("tqdm")):
        yield lambda done, total: None
        return
    from tqdm import tqdm  # noqa: PLC0415 - scripts need not pay for the import

    with tqdm(desc=description, unit=unit, unit_scale=unit != "file", leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)
            if done == total:
                bar.refresh()

        yield advance


@contextmanager
def beside_progress_bar() -> Iterator[None]:
    """Takes any bar away while lines are printed."""
    if "tqdm" not in sys.modules:
        yield
        return
    with sys.modules["tqdm"].tqdm.external_write_mode(file=sys.stderr):
        yield


def _plain(value: Any) -> object:
    if isinstance(value, Fraction):
        return {"numerator": value.numerator, "denominator": value.denominator}
    if isinstance(value, datetime):
        return value.isoformat()
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
