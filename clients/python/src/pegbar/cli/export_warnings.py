"""The warnings of an export, without those that repeat each other or its table."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pegbar.cli import output
from pegbar.files import ExportResult

_NAMED = 5
# The server's sentences for an ordinary result. Any that it words otherwise is printed in full.
_BAKED_AS_ASKED = re.compile(r"Baked .* samples? at \S+ a second\.")
_BETWEEN_SAMPLES = re.compile(r"Its worst error lies between samples\..*")
_EVENTS = re.compile(r"Left out \S+ events?\.")


def folded(result: ExportResult, *, has_events_file: bool) -> Iterator[str]:
    """Each sentence once, after the names of all the clips that it is about."""
    known = [_BAKED_AS_ASKED, _BETWEEN_SAMPLES, *([_EVENTS] if has_events_file else [])]
    for sentence, clips in _clips_by_sentence(result).items():
        if not clips:
            yield sentence
        elif not any(pattern.fullmatch(sentence) for pattern in known):
            yield f"{output.some(clips, _NAMED)}: {sentence}"


def table_note(result: ExportResult) -> str:
    """A sentence on the worst errors in the table, or ""."""
    clips = [
        clip
        for sentence, named in _clips_by_sentence(result).items()
        if _BETWEEN_SAMPLES.fullmatch(sentence)
        for clip in named
    ]
    if not clips:
        return ""
    which = output.some(clips, _NAMED)
    return f"The worst distance of {which} lies between samples; a higher --rate lowers it."


def _clips_by_sentence(result: ExportResult) -> dict[str, list[str]]:
    # The longest first, as one name may start with another and a colon.
    names = sorted((clip.name for clip in result.clips), key=len, reverse=True)
    found: dict[str, list[str]] = {}
    for warning in dict.fromkeys(result.warnings):
        clip = [name for name in names if warning.startswith(f"{name}: ")][:1]
        sentence = warning.removeprefix(f"{clip[0]}: ") if clip else warning
        found.setdefault(sentence, []).extend(clip)
    return found
