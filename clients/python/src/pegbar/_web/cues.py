"""The cues of a playback stream, as a list that EvaluatePlayback takes."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

from pegbar import _enums
from pegbar.errors import InvalidValueError, LimitExceededError
from pegbar.v1.playback_service_pb2 import Cue

_MOST_CUES = 256
# A share below this is lost in the rounding of the others.
_SPENT_SHARE = 1e-7
# Only to tell when a cue may be left out. The server does the mixing.
_FADES: dict[str, Callable[[float], float]] = {
    "smooth": lambda x: x * x * (3 - 2 * x),
    "ease_in": lambda x: x * x,
    "ease_out": lambda x: x * (2 - x),
}


class Voice(NamedTuple):
    """A cue with its time and with ids for names, and its number in the stream, from 1."""

    cue: Cue
    number: int


class CueList:
    """Forgets the cues that are spent, so that a stream can go on for ever.

    Attributes:
        earliest: No pose may be asked for before this time.
        keeps_first: The first clip stays in the list, silent. It gives an Object its rate.
        keeps_all: So do the others, as their properties stay in the layout.
        silent: The numbers of their cues, by the Animation's id.
    """

    def __init__(self) -> None:
        self.earliest = -math.inf
        self.keeps_first = self.keeps_all = False
        self.silent: dict[str, int] = {}
        self._voices: list[Voice] = []

    def next_number(self) -> int:
        """The latest cue is never forgotten."""
        return self._voices[-1].number + 1 if self._voices else 1

    def add(self, cue: Cue) -> None:
        """Refuses one that is out of order, or too many."""
        number = self.next_number()
        if len(self._voices) >= _MOST_CUES:
            raise LimitExceededError(
                f"cue {number}: at most {_MOST_CUES} cues may be in the mix or still to come",
                "RESOURCE_EXHAUSTED",
            )
        if self._voices and cue.time < (before := self._voices[-1].cue.time):
            raise InvalidValueError(
                f"cue {number}: it starts at {cue.time:g} s, before cue {number - 1} at "
                f"{before:g} s; give cues in time order",
                "INVALID_ARGUMENT",
            )
        self._voices.append(Voice(cue, number))

    def voices(self) -> list[Voice]:
        """What to send. A silent cue's fade is cut off as it starts."""
        if not self.silent:
            return self._voices
        # The stream's first cue stays the list's first. If it still plays, there is a second.
        at = int(self._voices[0].number == 1)
        time = self._voices[at].cue.time
        silent = sorted((number, id) for id, number in self.silent.items())
        # Where there is no room for all, the oldest go, but for the first.
        kept = int(silent[0][0] == 1)
        room = _MOST_CUES - len(self._voices)
        del silent[kept : kept + max(len(silent) - room, 0)]
        muted = [Voice(Cue(animation=id, time=time, fade=1), n) for n, id in silent[:room]]
        return [*self._voices[:at], *muted, *self._voices[at:]]

    def reach(self, time: float) -> None:
        """Forgets up to the latest cue that has started, before which no new one can come."""
        started = (each.cue.time for each in self._voices if each.cue.time <= time)
        self.forget_before(max(started, default=-math.inf))

    def forget_before(self, time: float) -> None:
        """Moves `earliest` on, and forgets what has no share from then on."""
        self.earliest = max(self.earliest, time)
        kept: list[Voice] = []
        spent: list[Voice] = []
        left, until = 1.0, math.inf
        for voice in reversed(self._voices):
            progress = _progress(voice.cue, min(self.earliest, until))
            # Leaving out any other would let the fade before it run on.
            never_played = until == voice.cue.time and progress == 0 and until <= self.earliest
            (spent if left < _SPENT_SHARE or never_played else kept).append(voice)
            left, until = left * (1 - progress), voice.cue.time
        self._voices = kept[::-1]
        for cue, number in reversed(spent):
            if self.keeps_all or (self.keeps_first and number == 1):
                self.silent[cue.animation] = min(number, self.silent.get(cue.animation, number))


def _progress(cue: Cue, time: float) -> float:
    if time < cue.time:
        return 0
    x = min((time - cue.time) / cue.fade, 1) if cue.fade else 1
    return _FADES.get(_enums.FADE_SHAPE.name(cue.fade_shape), float)(x)
