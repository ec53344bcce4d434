"""Rigs are counted, pinned, overridden, bundled and deleted like other data-blocks."""

import json

import pytest

import pegbar
from motions import run
from pegbar import Reference, rigs
from sharing.api import Api
from solvers.rigging import ARM, HAND, key, make_arm, near, place, reach


@pytest.fixture
def arm(client):
    make_arm(client, reach())


def move_target(client, target):
    with client.edit() as edit:
        edit.update_rig("rig", nodes=reach(target=target))


@pytest.mark.usefixtures("arm")
def test_users_are_counted_remapped_and_unlinked(client):
    with client.edit() as edit:
        other = edit.create_rig("other", reach(target=(0, 0, 1)))
        edit.create_object("hero", skeleton="arm", rig="rig")
        edit.create_collection("cast", rig="rig")
        edit.create_scene("one")
        edit.link("rig/rig", "scene/one")
        edit.set_keys("shot", "rig", [0], ["rig"])
    assert sorted(use.kind for use in client.list_users("rig/rig")) == ["chosen", *["rig"] * 4]
    assert [hit.data_block.name for hit in client.search("other", types=["rig"])] == ["other"]
    with pytest.raises(pegbar.InUseError), client.edit() as edit:
        edit.delete_data_block("rig/rig")
    with client.edit() as edit:
        edit.delete_data_block("rig/rig", remap_to="rig/other")
    assert {client.get_data_block(name).rig for name in ("hero", "cast", "one")} == {
        Reference(other)
    }
    near([place(client), place(client, subject="hero")], [(0, 0, 1)] * 2)
    with client.edit() as edit:
        edit.delete_data_block("rig/other", unlink=True)
    assert {client.get_data_block(name).rig for name in ("hero", "cast", "one")} == {None}
    (slot,) = client.list_slots("shot")
    assert slot.rig is None
    assert slot.skeleton
    near(place(client), (2, 0, 0))
    client.undo()
    near(place(client), (0, 0, 1))


@pytest.mark.usefixtures("arm")
@pytest.mark.parametrize("keyed", [False, True])
def test_a_version_keeps_its_rig_until_it_is_updated(client, keyed):
    key(client, "location", [0, 9], [(0, 0, 0)] * 2)
    with client.edit() as edit:
        if keyed:
            edit.update_slot("shot", "Arm", rig="")
            edit.set_keys("shot", "rig", [0], ["rig"])
        edit.publish("shot")
        edit.create_object("hero", animation=Reference("shot", version=1))
        edit.create_animation("outer")
        edit.link(Reference("shot", version=1), "outer")
    move_target(client, (0, 1, 0))
    near(place(client), (0, 1, 0))
    near([place(client, subject=name) for name in ("hero", "outer")], [(1, 1, 0)] * 2)
    with client.edit() as edit:
        edit.publish("shot")
        edit.update_links()
    near([place(client, subject=name) for name in ("hero", "outer")], [(0, 1, 0)] * 2)


@pytest.mark.usefixtures("arm")
def test_an_override_follows_its_source_and_is_checked_whole(client):
    with client.edit() as edit:
        edit.create_override("rig/rig", "local")
        edit.update_rig("local", controls=[rigs.Control("hand", (0, 1, 1))])
        edit.update_slot("shot", "Arm", rig="local")
    near(place(client), (0, 1, 1))
    with pytest.raises(pegbar.InvalidValueError, match="unknown control"), client.edit() as edit:
        edit.update_rig("local", controls=[rigs.Control("foot", 1)])
    move_target(client, rigs.Control("new", (1, 0, 0)))
    assert 'rig "local" poses nothing' in client.evaluate("shot", [0]).layout.warnings[0]


@pytest.mark.usefixtures("arm")
@pytest.mark.parametrize("file", ["shot.pegbar", "shot.pegbar.json"])
def test_a_bundle_brings_the_rig(client, quick_cli, tmp_path, file):
    nodes = client.get_data_block("rig/rig").nodes
    quick_cli(f"export shot {tmp_path / file}")
    with client.edit() as edit:
        for address in ("shot", "rig/rig", "arm"):
            edit.delete_data_block(address)
        edit.empty_trash()
    quick_cli(f"import {tmp_path / file}")
    assert client.get_data_block("rig/rig").nodes == nodes
    near(place(client), (1, 1, 0))


@pytest.mark.usefixtures("arm")
def test_an_absent_rig_warns_and_a_changed_one_shows_in_a_diff(client, quick_cli):
    key(client, HAND.path, [0, 9], [(1, 1, 0)] * 2)
    move_target(client, (0, 1, 0))
    printed = quick_cli("diff shot").out
    assert "rig.nodes" in printed
    assert "hand" in printed
    with client.edit() as edit:
        edit.create_library("rigs")
        edit.move_data_blocks("rig/rig", "rigs")
    with client.edit() as edit:
        edit.detach_library("rigs")
    poses = client.evaluate("shot", [0], format="world_positions")
    near(poses["hand"], [(2, 0, 0)])
    assert "is missing" in poses.layout.warnings[0]


@pytest.mark.parametrize("use", ["slot", "key", "pinned"])
def test_a_hidden_rig_poses_nothing_and_tells_nothing(client, server, tmp_path, use):
    make_arm(client, [])
    key(client, "location", [0, 9], [(0, 0, 0)] * 2)
    with client.edit() as edit:
        target = rigs.Control("dragonclaw", (1, 1, 0))
        secret = edit.create_rig("dragonrig", rigs.two_bone_ik(ARM, target, name="dragon"))
        edit.publish(secret)
        chosen = {"slot": secret, "key": "", "pinned": Reference(secret, version=1)}[use]
        edit.update_slot("shot", "Arm", rig=chosen)
        if use == "key":
            edit.set_keys("shot", "rig", [0], [secret])
    with client.edit() as edit:
        edit.create_library("dragonrigs")
        edit.move_data_blocks(secret, "dragonrigs")
    root = Api(server.address).token_for("root", "admin")
    token = root.token_for("guest", "editor:main").token
    with (
        pegbar.Client(server.address, token=root.token) as admin,
        pegbar.Client(server.address, token=token) as guest,
    ):
        near(place(admin), (1, 1, 0))
        near(place(guest), (2, 0, 0))
        layout = guest.evaluate("shot", [0], format="property_values").layout
        assert "may not read" in layout.warnings[0]
        assert "dragon" not in repr((layout, list(guest.list_slots("shot"))))
        for call in (
            lambda: run(guest, "bake_rig", "shot"),
            lambda: run(guest, "match_rig", "shot"),
            lambda: run(guest, "match_rig", "shot", secret),
            lambda: run(guest, "switch_rig", "shot", 1, values={'["guess"]': 1}),
            lambda: run(guest, "create_override", secret, "mine"),
            lambda: guest.export_bundle(tmp_path / "shot.pegbar.json", "shot"),
        ):
            with pytest.raises(pegbar.PegbarError) as refusal:
                call()
            assert "dragon" not in str(refusal.value)


def test_what_show_prints_can_be_set_again(client, quick_cli, cli, tmp_path):
    spaces = [rigs.Target(), rigs.Target("a", "b")]
    make_arm(
        client, rigs.limb("arm", ["upper", "lower", "hand"], (1, 1, 0), (0, 3, 0), spaces=spaces)
    )
    file = tmp_path / "rig.json"
    file.write_text(quick_cli("show rig/rig --json").out, encoding="utf-8-sig")
    quick_cli(f"new rig copy {file}")
    copy, rig = (client.get_data_block(f"rig/{name}") for name in ("copy", "rig"))
    assert (copy.nodes, copy.controls) == (rig.nodes, rig.controls)
    assert '["arm.pole"]' in quick_cli("show rig/copy").out
    assert "RIG" in quick_cli("slot ls shot").out
    for text, message in {
        "{": "line 1",
        "[]": '"nodes"',
        json.dumps({"nodes": [{"kind": "ik"}]}): 'no rig node kind "ik"',
        json.dumps({"nodes": [{"name": "a", "input": {}}]}): '"input"',
        json.dumps({"nodes": [{"kind": "math", "inputs": {"a": {}}}]}): "each input",
    }.items():
        file.write_text(text)
        assert message in cli.fails("set", "rig/copy", "--from", file)
