"""The events of exported clips, as JSON for an engine, since motion files hold none."""

from __future__ import annotations

import json
from collections.abc import Sequence

from pegbar.files import ExportClip, ExportedClip
from pegbar.reader import Reader

# In frames. A search leaves out its end, so it goes this much further.
_PAST_END = 1e-3


def as_json(reader: Reader, asked: Sequence[ExportClip], written: Sequence[ExportedClip]) -> str:
    """Each clip under its name in the motion file, with times in seconds from its beginning."""
    clips = [
        {"name": done.name, "seconds": done.seconds, "events": _events(reader, clip)}
        for clip, done in zip(asked, written)
    ]
    return json.dumps({"clips": clips}, indent=2, ensure_ascii=False) + "\n"


def _events(reader: Reader, clip: ExportClip) -> list[dict[str, object]]:
    animation = reader.get_data_block(clip.animation, "animation")
    frames = clip.range or animation.key_range
    if clip.named_range:
        ranges = reader.list_named_ranges(animation.id)
        frames = next(each.range for each in ranges if clip.named_range in (each.id, each.name))
    if frames is None or animation.rate is None:
        return []
    start, end = frames
    found = list(reader.find_events(animation.id, start, end + _PAST_END))
    # On a loop's last frame, those of its first come round again.
    opening = {each.event.id for each in found if each.frame == start}
    return [
        {
            "name": each.event.name,
            "seconds": (min(each.frame, end) - start) / animation.rate,
            "payload": each.event.payload,
        }
        for each in found
        if each.frame == start or each.frame < end or each.event.id not in opening
    ]
