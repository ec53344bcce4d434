"""A mixing board: a fader for each clip, on layers that are averaged."""

import pegbar
from pegbar.demo import create_demo

with pegbar.Client() as client:
    create_demo(client)
    with client.edit("Build a mixing board"):
        board = client.create_animation("board", rate=30)
        mix = board.create_layer("Mix", child_mode="average")
        faders = {}
        for clip in ("walk", "run", "wave"):
            faders[clip] = mix.create_layer(clip, influence=0)
            faders[clip].create_strip(source=clip, start=0, loop=True)

    # Each position of the faders is a preview. Only the last is committed, as one undo step.
    with client.drag("Mix a jog") as drag:
        for run in (0, 0.25, 0.5):
            with drag.step():
                faders["walk"].update(influence=1 - run)
                faders["run"].update(influence=run)
            pose = drag.preview.evaluate(board, 8, format="world_positions")
            print(f"run at {run:.2f}: the hips are {pose['hips'][0, 1]:.3f} m high")

    # A fader can also be keyed.
    faders["wave"].channel(pegbar.LAYER_INFLUENCE).set_keys([30, 45], [0, 1])
