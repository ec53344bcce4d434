"""A script, and the functions of time that it records."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from pegbar.errors import InvalidValueError
from pegbar.handles import AnimationHandle
from pegbar.records import CommitResult
from pegbar.script._actors import Actor
from pegbar.script._easing import Array
from pegbar.script._recording import Recording, current
from pegbar.script._roles import Role
from pegbar.script._stage import Stage, StageSlot
from pegbar.script._stretches import Clock
from pegbar.script._timing import seconds as checked_seconds

if TYPE_CHECKING:  # Python 3.9 has neither, and needs neither to run.
    from typing_extensions import Concatenate, ParamSpec

    Rest = ParamSpec("Rest")


class Script:
    """Records the statements of its `with` block one after another, and then keys them.

    The keys join the edit that is open, and are otherwise one commit. They replace those that the
    layer had, so a script can be changed and run again. If the block raises, nothing changes.

    Args:
        animation: Where the keys go.
        layer: An id or name. If there is none such, it is created on top.
        mix_mode: Under "replace", a property starts as the layers beneath show it on the frame
            `start`. Under "combine" it starts neutral, and is an offset to them.
        start: The frame of the script's second 0.
        tolerance: How far sampled moves may be from their keys, in their units or in radians.
        message: Of its own commit.

    Attributes:
        result: Of its own commit, once it has made one.
    """

    def __init__(
        self,
        animation: AnimationHandle,
        *,
        layer: str = "Script",
        mix_mode: str = "replace",
        start: float = 0,
        tolerance: float = 0.001,
        message: str = "Run a script",
    ) -> None:
        if not isinstance(animation, AnimationHandle):
            raise InvalidValueError(
                "a script takes a handle, from Client.animation or Client.create_animation"
            )
        if mix_mode not in ("replace", "combine"):
            raise InvalidValueError(f'a script\'s mix_mode is replace or combine, not "{mix_mode}"')
        if not abs(start) <= 1e9:
            raise InvalidValueError(f"start is {start}; it must be a frame within ±1e9")
        if not 0 < tolerance < math.inf:
            raise InvalidValueError(f"the tolerance is {tolerance}; it must be above 0 and finite")
        self.result: CommitResult | None = None
        self._tolerance = tolerance
        self._message = message
        self._stage = Stage(animation, layer, mix_mode, start)
        self._clock = Clock(float(start), self._stage.rate)
        self._recording = Recording()
        self._actors: dict[StageSlot, Actor] = {}
        self._block: ExitStack | None = None

    def __enter__(self) -> Script:
        if self._block is not None:
            raise InvalidValueError("a script runs once; start another")
        block = ExitStack()
        block.enter_context(self._recording.opened())
        self._block = block
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with self._block or ExitStack():
            if kind is not None:
                return
            self._recording.settle()
            keys = {
                slot: list(actor._role.keys(self._clock, self._tolerance))
                for slot, actor in list(self._actors.items())
            }
        self.result = self._stage.write(self._message, keys)

    @property
    def duration(self) -> float:
        """The seconds that all recorded so far takes."""
        return self._recording.root.length

    def frame(self, seconds: float) -> float:
        """The Animation's frame at a time of the script, such as `duration` or a group's `end`."""
        return self._clock.frame(seconds)

    def actor(
        self, slot: str = "", *, skeleton: str | None = None, type: str | None = None
    ) -> Actor:
        """The slot with this label or id, or the only one. One that is missing is created.

        `skeleton` and `type` are as in `Edit.create_slot`. A slot that exists must match them.
        """
        self._recording.check_current("actor")
        found = self._stage.slot(slot, skeleton, type)
        if found not in self._actors:
            self._actors[found] = Actor(Role(self._recording, self._stage, found), "")
        return self._actors[found]

    def wait(self, seconds: float = 1) -> None:
        """Records a step in which nothing moves."""
        self._recording.check_current("wait")
        self._recording.pause("wait", checked_seconds("the wait", seconds))


def animated(function: Callable[Concatenate[Array, Rest], object]) -> Callable[Rest, None]:
    """Makes a function of time into a move. Call it without its first argument, `t`.

    The call is recorded. The function runs later and several times, each with an array `t` of
    progress from 0 to 1, and assigns a value for each. It reads values from before the call.
    """
    name = getattr(function, "__name__", "a function")

    @functools.wraps(function)
    def record(*arguments: Any, **keywords: Any) -> None:
        kept = [_kept(each) for each in arguments]
        named = {key: _kept(each) for key, each in keywords.items()}
        current(f"a call of {name}").call(name, lambda t: function(t, *kept, **named))

    return record


def _kept(argument: object) -> Any:
    """The caller may go on to change an array or list before the function runs."""
    return argument.copy() if isinstance(argument, (np.ndarray, list, dict)) else argument
