"""Each guide's commands run as printed, and do what it says."""

import json
import re
import struct

import numpy as np

import pegbar
from harness import PATIENCE
from manual.pages import follow_in_bash
from motions import frames_of, positions

CMU_METRES = 0.056444
HEAD = 'pose.bones["head"].rotation_euler[0]'


def joint(reader, animation, name, frames, **query):
    """Its path in metres, for a figure of CMU's."""
    return positions(reader, animation, frames, targets=name, **query)[:, 0] * CMU_METRES


def test_the_readme(follower, client):
    follower.follow("../README.md", start="pegbar demo")
    assert "hand.L" in follower.said_by("ghosts")
    assert [layer.name for layer in client.list_layers("run")] == ["Base", "Tweak"]
    assert list(client.list_channels("run", layer="Tweak")) == []


def test_cleaning_a_capture(follower, takes, client, work):
    takes(walk_take="02_01_walk")
    follower.may_warn = True
    follower.follow("guide-capture.md")
    faults = client.check_motion("animation/walk_take").faults
    assert sorted(fault.kind for fault in faults) == ["floor_penetration", "foot_slide", "spike"]

    def moved_by_the_fix(name):
        fixed = joint(client, "clean", name, [50, 160, 300])
        unfixed = joint(client, "clean", name, [50, 160, 300], mute="Fix")
        return (np.linalg.norm(fixed - unfixed, axis=1) > 0.001).tolist()

    assert moved_by_the_fix("LeftHand") == [False, True, False]
    assert moved_by_the_fix("RightHand") == [False, False, False]
    assert (work / "fix.png").read_bytes().startswith(b"\x89PNG")
    assert "The motion is the same over frames 0:342" in follower.said_by("diff clean clean.001")


def test_a_games_clip_set(follower, takes, client, work):
    takes(walk_take="02_01_walk", run_take="02_03_run", jump_take="02_04_jump")
    follower.may_warn = True
    follower.follow("guide-game.md")
    clips = ["walk", "run", "run_mirrored", "jump"]
    glb = (work / "hero.glb").read_bytes()
    gltf = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
    assert [animation["name"] for animation in gltf["animations"]] == clips

    listed = json.loads((work / "hero.events.json").read_text())["clips"]
    events = {clip["name"]: [event["name"] for event in clip["events"]] for clip in listed}
    assert [events[clip].count("foot_down") for clip in clips[:3]] == [2, 2, 2]
    assert "take_off" in events["jump"]

    def travel(clip):
        first, *_, last = joint(client, clip, "Hips", frames_of(client, clip))
        return np.linalg.norm(last - first)

    assert travel("walk") > 1
    assert travel("run") < 0.01


def test_a_shot_from_linked_clips(follower, takes, client):
    takes(walk="02_01_walk", run="02_03_run")
    follower.may_warn = True
    follower.follow("guide-shot.md")
    assert "sh010" in follower.said_by("impact")
    assert "warning" in follower.said_by("version approve")
    assert "run" in follower.said_by("links --outdated")
    assert list(client.list_links(all_libraries=True, outdated=True)) == []

    # The figure goes forward on every frame: it neither freezes nor slides back in the fade.
    hips = joint(client, "shots/sh010", "Hips", np.arange(80))
    assert np.diff(hips[:, 2]).min() > 0.02


def test_two_artists_on_one_shot(follower, server):
    follower.may_warn = True
    follower.follow("guide-team.md")
    assert "(revision 6)" in follower.said_by("layer add sh010 Ben")
    watched = follower.said_by("watch").splitlines()
    assert [line.split()[3] for line in watched] == ["ana", "ben"]
    assert '"ana" changed the key at frame 10' in follower.said_by("Fails: a conflict")
    assert '"ana" has locked' in follower.said_by("Fails: locked")

    # The guide has left the library and the admin's token in the environment.
    with pegbar.Client(server.address, timeout=PATIENCE) as client:
        assert list(client.list_channels("sh010", layer="Ana")) == []
        keys = client.get_keys("sh010", HEAD, layer="Ben")
        assert list(keys.frames) == [20]
        assert np.allclose(keys.values, 0.2)


def test_a_servers_life(work):
    printed = follow_in_bash("guide-server.md")
    assert (work / "log").read_text().count("made a new, empty store") == 1
    assert re.search(r"^.*\bhips\b.*\d\.\d", printed, re.MULTILINE)
    assert re.search(r"^ok: [1-9]\d* data-blocks", printed.splitlines()[-1])
    assert not (work / "data/admin-token").exists()
