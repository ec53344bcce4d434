"""A game's loop: each change of input fades to another clip, even in the middle of a fade."""

import pegbar
from pegbar.demo import create_demo

TICKS_PER_SECOND = 20
# The clip that the player asks for, by tick. The walk comes back before the run is fully in.
INPUT = {10: "run", 14: "walk", 30: "run"}

with pegbar.Client() as client:
    create_demo(client)
    first = pegbar.Cue("walk", loop=True)
    with client.stream_playback("walk", first, format="world_positions") as hero:
        for tick in range(41):
            pose = hero.pose_at(tick / TICKS_PER_SECOND)
            print(f"{pose.time:.2f} s: the left foot is {pose['foot.L'][0, 1]:.4f} m high")
            if tick in INPUT:
                hero.play(pegbar.Cue(INPUT[tick], fade=0.4, loop=True))
