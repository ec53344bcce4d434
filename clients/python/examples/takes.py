"""Takes: a choice layer plays one of its children, so each try at a fix is kept."""

import numpy as np

import pegbar
from pegbar.demo import create_demo

HEAD = pegbar.joint_path("head", "rotation_euler")

with pegbar.Client() as client:
    create_demo(client)
    with client.edit("Try three looks"):
        shot = client.create_animation("look", rate=30)
        shot.create_layer("Base").create_strip(source="walk", start=0, repeat=2)
        takes = shot.create_layer("Takes", mix_mode="combine", child_mode="choice")
        for name, degrees in {"left": 40, "right": -40, "glance": 15}.items():
            turns = np.radians([(0, 0, 0), (0, degrees, 0)])
            takes.create_layer(name).channel(HEAD).set_keys([0, 16], turns)

    # Solo shows a take to this caller alone, and commits nothing.
    for take in takes.layers():
        pose = shot.evaluate(16, format="property_values", solo=["Base", take])
        print(f"{take.get().name}: the head turns {np.degrees(pose[HEAD][0, 1]):.0f} degrees")

    with client.edit("Use the left take, and cut to the glance"):
        takes.channel(pegbar.LAYER_CHOICE).set_keys([0, 40], ["left", "glance"])
