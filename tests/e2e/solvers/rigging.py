"""An arm to rig."""

import numpy as np

import pegbar
from motions import positions
from pegbar import rigs

ARM = ("upper", "lower", "hand")
HAND = rigs.Control("hand", (1, 1, 0), rigs.Target("hand"))


def reach(pole=(5, -5, 0), **inputs):
    return rigs.two_bone_ik(ARM, inputs.pop("target", HAND), pole=pole, name="reach", **inputs)


def make_arm(client, nodes, joints=None):
    """The Animation "shot", whose slot has the Rig "rig" and two links of length 1 along X."""
    straight = [pegbar.Joint("upper"), *(pegbar.Joint(ARM[i + 1], i, (1, 0, 0)) for i in (0, 1))]
    with client.edit() as edit:
        edit.create_skeleton("arm", joints or straight)
        edit.create_rig("rig", nodes)
        edit.create_animation("shot")
        edit.create_slot("shot", "Arm", skeleton="arm", rig="rig")
        edit.create_layer("shot", "Base")


def key(client, path, frames, values, animation="shot", **settings):
    with client.edit() as edit:
        edit.set_keys(animation, path, frames, values, **settings)


def place(reader, joint="hand", subject="shot", frame=0, **query):
    return positions(reader, subject, [frame], targets=[joint], **query)[0, 0]


def near(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.asarray(actual, float), expected, atol=tolerance, rtol=0)
