"""A scripted timeline: three boxes drop in, circle together, and leave."""

import numpy as np
from numpy.typing import NDArray

import pegbar
from pegbar.script import Actor, Lag, Off, Script, Seq, Sync, animated


@animated
def orbit(t: NDArray[np.float64], box: Actor, turns: float) -> None:
    """Circles the y axis, from wherever the box is on the x axis."""
    radius, angle = box.location.x, 2 * np.pi * turns * t
    box.location = (radius * np.cos(angle), 0, radius * np.sin(angle))


with pegbar.Client() as client:
    with client.edit("Script the boxes"), Script(client.create_animation("boxes")) as script:
        boxes = [script.actor(f"box {number}") for number in (1, 2, 3)]
        with Off():
            for radius, box in enumerate(boxes, 1):
                box.location = (radius, 4, 0)

        with Lag(0.5, easing="bounce_out"):
            for box in boxes:
                with Seq():
                    box.spawn()
                    box.location.y = 0

        with Sync(run_time=3, easing="smooth"):
            for box in boxes:
                orbit(box, turns=1.5)

        with Seq(run_time=1):
            for box in boxes:
                box.scale = 0
                box.despawn()

    print(f"{script.duration:g} s, to frame {script.frame(script.duration):g}")
