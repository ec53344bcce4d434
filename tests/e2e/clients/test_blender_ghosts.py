"""The extension's ghosts, in a real Blender."""

import numpy as np

import pegbar
from clients.blender_checks import (
    ARM,
    add_tweak,
)
from pegbar import joint_path

pytest_plugins = ["clients.blender_fixtures"]


def assert_ghost_is_on(edges, ends):
    distances = np.linalg.norm(np.array(edges)[None] - np.array(ends)[:, None], axis=-1)
    assert distances.min(axis=1).max() < 1e-4


def test_ghosts_stand_where_blender_puts_the_bones(blender, server, pushed):
    blender(
        """
        active().location, active().rotation_euler = (1, 2, 0), (0, 0, 0.6)
        link().show_ghosts, link().after = True, 1
        bpy.context.scene.frame_set(14)
        ops.wait()
        """
    )
    server.stop()
    ghosts = blender("ghosts()")
    assert [each[:2] for each in ghosts] == [["8", 0.5], ["11", 1], ["17", 1]]
    assert "[8] [11] [17]" in blender("sidebar()")
    for label, _, edges in ghosts:
        assert_ghost_is_on(edges, blender(f"joint_ends({label})"))
    blender("ops.jump_to_ghost(frame=8)")
    assert [each[0] for each in blender("ghosts()")] == ["2", "5", "11"]


def test_ghosts_on_keys_only(blender, client, pushed):
    with client.edit() as edit:
        edit.set_keys("Swing", ARM + "[0]", 20.5, 1, layer="Swing")
    blender("link().show_ghosts = link().keys_only = True; poses([14]); ops.wait()")
    assert [each[0] for each in blender("ghosts()")] == ["1", "12", "20.5", "30"]
    assert blender("ops.jump_to_ghost(frame=20.5); bpy.context.scene.frame_float") == 20.5


def test_a_locked_ghost_stays_and_says_when_the_clip_has_changed(blender, client, following):
    blender("link().before = link().after = 0; do('lock_ghost', frame=15)")
    old = blender("joint_ends(15)")
    assert [each[0] for each in blender("ghosts()")] == ["15 locked"]

    add_tweak(client)
    blender("until(lambda: ghosts()[0][0] == '15 locked, changed')")
    assert_ghost_is_on(blender("ghosts()[0][2]"), old)
    assert "[15, changed]" in blender("sidebar()")

    ((label, _, edges),) = blender("do('lock_ghost', frame=15); ghosts()")
    assert label == "15 locked"
    assert_ghost_is_on(edges, blender("joint_ends(15)"))
    assert blender("do('unlock_ghost', frame=15); ghosts()") == []


def test_ghosts_are_drawn_in_their_colours(blender, client):
    with client.edit() as edit:
        edit.create_skeleton("stick", [pegbar.Joint("stick", tip=(0, 0, 1))], up_axis="z")
        edit.create_animation("Slide", rate=24)
        edit.create_slot("Slide", skeleton="stick")
        edit.create_layer("Slide", "Base")
        edit.set_keys(
            "Slide", joint_path("stick", "location[0]"), [0, 20], [-2, 2], interpolations="linear"
        )
    blender(
        """
        do("pull", clip="Slide", target="NEW")
        link().before, link().after, link().step = 1, 1, 5
        bpy.context.scene.frame_set(10)
        do("lock_ghost", frame=10)
        """
    )
    # From the front, with 64 pixels to a unit and the origin in the middle.
    front = [[0.5, 0, 0, 0], [0, 0, 0.5, 0], [0, 0.1, 0, 0], [0, 0, 0, 1]]
    pixels = np.array(blender("picture(front, 256)", front=front), float)[..., :3]
    assert not pixels[:125].any()
    for kind, column in (("before", 64), ("locked", 128), ("after", 192)):
        color = np.array(blender(f"preferences().{kind}_color[:]"))
        for rows in (slice(128, 192), slice(196, 215)):  # The bone, and its label.
            ink = pixels[rows, column - 12 : column + 12].sum(axis=(0, 1))
            assert np.argsort(ink).tolist() == np.argsort(color).tolist(), kind
            assert ink.min() > 255
    assert not pixels[128:192, 80:112].any()
