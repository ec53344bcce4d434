"""Captured clips dissolve into each other and play over each other."""

import numpy as np
import pytest

from pegbar import Fade, Placement, Range, Selector

RUN, JUMP, WALK, PUNCH = "cmu_02_03_run", "cmu_02_04_jump", "cmu_02_01_walk", "cmu_02_05_punch"
# In frames, at 120 a second. Frame 0 of each clip is a T-pose.
WHOLE_RUN = (1, 173)
STRIDE = (53, 148)
LEAP = (30, 270)
FADE = 36
# Of a position, in the files' units. The hips are about 17 above the floor.
ROUNDING = 1e-3


@pytest.fixture
def cmu(shared, client):
    """Imports the clips, and creates the Animation "shot" with the empty layer "Base"."""
    files = [shared / f"files/bvh/{name}.bvh" for name in (RUN, JUMP, WALK, PUNCH)]
    rate = client.import_files(files).animations[0].rate
    with client.edit() as edit:
        edit.create_animation("shot", rate=rate)
        edit.create_layer("shot", "Base")
    return client


def positions(client, animation, frames, **query):
    return client.evaluate(animation, frames, format="world_positions", **query)


def append(client, source, frames, overlap, repeat=1):
    """Plays a clip after the shot, placed so that their hips meet half way through the overlap."""
    played = client.get_data_block("shot").key_range
    start, location = 0, np.zeros(3)
    if played:
        start = played[1] - overlap
        old = positions(client, "shot", start + overlap / 2)["Hips"][0]
        new = positions(client, source, frames[0] + overlap / 2)["Hips"][0]
        location = (old - new) * (1, 0, 1)
    with client.edit() as edit:
        edit.create_strip(
            "shot",
            "Base",
            source=source,
            start=start,
            source_range=frames,
            repeat=repeat,
            fade_in=Fade(shape="smooth"),
            placement=Placement(location, travel=True),
        )
    return start


def run_jump_run(client, overlap, run=WHOLE_RUN, repeat=1):
    """Returns the frames on which the jump and the second run start."""
    append(client, RUN, run, 0, repeat)
    return append(client, JUMP, LEAP, overlap), append(client, RUN, run, overlap, repeat)


def steps(client, animation, frames=None):
    """For each frame, the furthest that any joint moves to the next."""
    frames = frames or client.get_data_block(animation).key_range
    moves = np.diff(positions(client, animation, Range(*frames)).values, axis=0)
    return np.linalg.norm(moves, axis=2).max(axis=1)


def pops(client):
    """The frames of the shot that a joint reaches by a larger step than any in the clips."""
    limit = largest_own_step(client) + ROUNDING
    return (np.flatnonzero(steps(client, "shot") > limit) + 1).tolist()


def largest_own_step(client):
    return max(steps(client, RUN, WHOLE_RUN).max(), steps(client, JUMP, LEAP).max())


def test_the_jump_dissolves_into_and_out_of_the_run_with_no_pop(cmu):
    jump, second_run = run_jump_run(cmu, FADE)
    assert pops(cmu) == []

    # Between the fades it is the jump itself, moved along the floor.
    ours = positions(cmu, "shot", Range(jump + FADE, second_run)).values
    theirs = positions(cmu, JUMP, Range(LEAP[0] + FADE, LEAP[1] - FADE)).values
    move = (ours - theirs)[0, 0] * (1, 0, 1)
    np.testing.assert_allclose(ours, theirs + move, atol=ROUNDING)


def test_a_hard_cut_fails_the_same_measure(cmu):
    cuts = run_jump_run(cmu, 0)
    assert pops(cmu) == list(cuts)


def test_a_run_that_repeats_and_travels_dissolves_as_well(cmu):
    _, second_run = run_jump_run(cmu, FADE, STRIDE, repeat=2)
    # A captured stride does not end exactly as it began, and that shows where it repeats.
    length = STRIDE[1] - STRIDE[0]
    assert pops(cmu) == [length, second_run + length]
    assert steps(cmu, "shot").max() < 1.5 * largest_own_step(cmu)


def test_the_run_travels_on_over_its_repeats(cmu):
    append(cmu, RUN, STRIDE, 0, repeat=4)
    first, last = positions(cmu, RUN, STRIDE)["Hips"]
    hips = positions(cmu, "shot", np.arange(5) * (STRIDE[1] - STRIDE[0]))["Hips"]
    strides = np.linalg.norm(np.diff(hips[:, ::2], axis=0), axis=1)
    np.testing.assert_allclose(strides, np.linalg.norm((last - first)[::2]), rtol=1e-4)
    assert (np.diff(hips[:, 2]) > 0.9 * strides).all()


def punch_over_walk(client):
    with client.edit() as edit:
        edit.create_strip("shot", "Base", source=WALK, start=1, source_range=(1, 343))
        edit.create_layer("shot", "Punch", mask=[Selector(subtrees="LowerBack")])
        edit.create_strip("shot", "Punch", source=PUNCH, start=1, source_range=(101, 443))


def local(client, animation, first):
    poses = client.evaluate(animation, Range(first, first + 342), format="local_transforms")
    values = poses.values.copy()
    values[..., 3:7] *= np.sign(values[..., 3:4])
    return values


def test_the_punchs_upper_body_plays_over_the_walks_legs(cmu):
    punch_over_walk(cmu)
    names = positions(cmu, "shot", 1).targets
    # In these files the hips and legs come first.
    legs, upper = np.split(np.arange(len(names)), [names.index("LowerBack")])
    assert (len(legs), len(upper)) == (11, 20)
    shot, walk, punch = local(cmu, "shot", 1), local(cmu, WALK, 1), local(cmu, PUNCH, 101)
    np.testing.assert_allclose(shot[:, legs], walk[:, legs], atol=1e-4)
    np.testing.assert_allclose(shot[:, upper], punch[:, upper], atol=1e-4)
    assert min(abs(walk - punch)[:, part, 3:7].max() for part in (legs, upper)) > 0.3
