"""Scripted animation: assignments are recorded on a timeline, and become keys in one commit.

    with Script(client.animation("intro")) as script:
        box = script.actor("box")
        box.location = (0, 2, 0)
        with Sync(run_time=3):
            box.location.x += 5
            box.scale = 2

Times are seconds. It needs NumPy.
"""

from pegbar._arrays import require_numpy

require_numpy("pegbar.script")

# ruff: noqa: E402
from pegbar.script._actors import Actor, Transform
from pegbar.script._easing import EASINGS
from pegbar.script._groups import Lag, Off, Seq, Sync
from pegbar.script._script import Script, animated

__all__ = ["EASINGS", "Actor", "Lag", "Off", "Script", "Seq", "Sync", "Transform", "animated"]
