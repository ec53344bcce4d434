"""Small skeletons for the tests of solvers, and ways to measure them."""

import numpy as np

import pegbar
from motions import matrices


def make_chain(client, lengths, *, name="shot", rate=24, way=(1, 0, 0), **skeleton):
    """An Animation without keys for joints j0, j1..., with one at each end of each bone."""
    joints = [pegbar.Joint("j0", rotation_mode="xyz")]
    for i, length in enumerate(lengths):
        location = length * np.array(way, float)
        joints.append(pegbar.Joint(f"j{i + 1}", i, location, rotation_mode="xyz"))
    with client.edit() as edit:
        bones = edit.create_skeleton(f"{name} bones", joints, **{"meters_per_unit": 1, **skeleton})
        edit.create_animation(name, rate=rate)
        edit.create_slot(name, skeleton=bones)


def key(client, path, frames, values, animation="shot"):
    """Linear keys in the only layer, which is made if there is none."""
    with client.edit() as edit:
        if not list(client.list_layers(animation)):
            edit.create_layer(animation, "Base")
        edit.set_keys(animation, path, frames, values, interpolations="linear")


def trail(client, animation, joint, frames):
    """[frame, 3]."""
    poses = client.evaluate(animation, frames, format="world_positions")
    return np.asarray(poses[joint], float)


def axes(client, animation, joint, frames):
    """[frame, 3, 3]."""
    return np.asarray(client.evaluate(animation, frames)[joint], float)[..., :3]


def fastest_turn(client, animation, frames):
    """The most that any joint turns in the world from one frame to the next, in radians."""
    turns = matrices(client, animation, frames)[..., :3]
    cosines = (np.einsum("fjab,fjab->fj", turns[1:], turns[:-1]) - 1) / 2
    return np.arccos(cosines.clip(-1, 1)).max()


def norms(vectors):
    return np.linalg.norm(vectors, axis=-1)
