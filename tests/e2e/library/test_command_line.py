"""The library through the pegbar command."""

import os
import pty
import shlex
import subprocess

import pytest

from harness import BIN, PATIENCE
from library.studio import (
    PNG,
    cells,
    commit,
    create_heroes,
    create_shot,
    id_of,
    names,
    pose_bytes,
    set_speed,
    source_of,
    speed_of,
)
from pegbar import Reference

BVH = """HIERARCHY
ROOT hips { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition }
MOTION
Frames: 2
Frame Time: 0.04
0 0 0
1 0 0
"""


@pytest.fixture
def take(tmp_path):
    file = tmp_path / "take.bvh"
    file.write_text(BVH)
    return file


def test_a_name_means_the_animation_though_its_skeleton_has_it_too(cli, run, client, take):
    (animation,) = run("import take.bvh --json")["animations"]
    run("new animation shot --like take")
    run("layer add shot Base")
    run("strip add shot --layer Base --source take --pin")
    users = cli.json("users", "take")
    assert (users["count"], [u["data_block"]["name"] for u in users["users"]]) == (1, ["shot"])
    assert run(f"users {animation['id']} --json") == users
    assert "shot" in cli.fails("rm", "take")
    run("rm shot")
    run("rm take")
    assert "skeleton/take" in cli.fails("rm", "take")
    run("rm skeleton/take")
    assert animation["id"] in run("restore take --json")["ids"]
    run("library add clips")
    run("mv take --to-library clips")
    assert run("users take --json")["id"] == animation["id"]


def test_a_full_address_chooses_the_library_unless_one_is_given(cli, run, heroes, monkeypatch):
    assert run("publish heroes/walk --json")["version"] == 1
    assert run("tag heroes/animation/walk loop,calm --json")["tags"] == ["calm", "loop"]
    assert run("--library heroes untag walk CALM --json")["tags"] == ["loop"]
    for line in (
        "publish walk",
        "publish heroes/walk --library main",
        "layer add heroes/walk Top",
        "key rm heroes/walk --all",
    ):
        assert "heroes" in cli.fails(*line.split())
    monkeypatch.setenv("PEGBAR_LIBRARY", "main")
    assert "heroes" in cli.fails("rm", "heroes/run")
    monkeypatch.setenv("PEGBAR_LIBRARY", "heroes")
    run("rm run")
    assert names(heroes) == ["figure", "walk"]


def test_search(run, heroes, take):
    run("import take.bvh --library heroes --catalogue hero/raw --tags mocap --author Zoë")
    run("publish heroes/walk --status approved --catalogue hero")
    assert cells(run("search --tags mocap"))[1] == [
        *("take", "heroes", "animation", "hero/raw", "0.04 s at 25 fps", "unpublished", "0"),
        *("Zoë", "mocap"),
    ]
    assert "approved (v1)" in run("search wal --catalogue hero --status approved her")
    assert run("search take --json")["count"] == 1
    assert run("search take --type all --json")["count"] == 2
    assert run("search --library main") == "Nothing found.\n"
    assert "taken for: mocap" in run("search mocop")
    first = run("search --order name --limit 2 --facets catalogue --json")
    rest = run(f"search --order name --limit 2 --page={first['next_page_token']} --json")
    assert [each["name"] for each in first["results"] + rest["results"]] == ["run", "take", "walk"]
    assert first["facets"]["catalogue"]["counts"] == {"hero": 2, "hero/raw": 1}
    assert "2 of 3" in run("search --limit 2")


def test_a_shorter_version_warns_of_the_strips_that_outlast_it(run, quick_cli, client, heroes):
    run("publish heroes/walk --status approved")
    run("new animation shot --like walk")
    run("link walk --into shot --latest-approved")
    run("key scale walk --all --time 0.5 --library heroes")
    assert run("publish heroes/walk --json")["warnings"] == []
    assert quick_cli("strip ls shot").err == ""
    (warning,) = run("version approve heroes/walk --json")["warnings"]
    assert 'plays "walk" up to frame 10, but its keys end at 5' in warning
    assert "its keys end at 5" in quick_cli("strip ls shot").err
    assert 'Approve version 2 of the animation "walk"' in run("log walk")
    run("channel set walk --modifier cycles --library heroes")
    assert run("publish heroes/walk --status approved --json")["warnings"] == []


def test_update_links_says_what_it_moved(run, client, heroes):
    run("publish heroes/walk")
    create_shot(client, "walk")
    run("pin walk --version 1")
    set_speed(heroes, 2)
    run("publish heroes/walk")
    assert cells(run("update-links"))[-1] == [
        *("shot", "heroes/animation/walk", "version 1", "version 2")
    ]


def test_publish_takes_one_data_block(cli, heroes):
    assert "one data-block" in cli.fails("publish", "heroes/walk", "heroes/run")


def test_a_matched_strip_goes_on_from_the_last_and_is_one_step_to_undo(run, client, heroes):
    run("new animation shot --like walk")
    run("layer add shot Base")
    run("strip add shot --name a --source walk --start 0")
    run("strip add shot --name b --source walk --start 10 --match")
    poses = run("eval shot --frames 15 --format positions --json")
    assert poses["positions"][0][0][0] == pytest.approx(15)
    assert [row[0] for row in cells(run("strip ls shot"))[1:]] == ["a", "b"]
    run("undo")
    (plain,) = (each.id for each in client.list_strips("shot") if not each.name)
    run(f"key set shot '[\"mood\"]' --strip {plain} --frame 0 --value 1")
    assert [row[0] for row in cells(run("strip ls shot"))[1:]] == [plain, "a"]


def test_versions_pins_and_links(run, client, heroes):
    run("publish heroes/walk --version-name 2024 --note Rough")
    create_shot(client, "walk")
    run("pin walk --version 2024")
    set_speed(heroes, 2)
    assert "changed since version 1" in run("versions walk")
    run("publish heroes/walk")
    run("version approve heroes/walk 1")
    set_speed(heroes, 3)
    assert [row[:3] for row in cells(run("versions walk"))[1:3]] == [
        ["1", "2024", "approved"],
        ["2", "-", "work_in_progress"],
    ]
    for option, x in (("--version 1", 1), ("--latest", 2), ("--latest-approved", 1), ("", 3)):
        poses = run(f"eval walk --frames 1 --format positions {option} --json")
        assert poses["positions"][0][0][0] == pytest.approx(x)
    assert "heroes/walk (pinned at version 1)" in run("strip ls shot")
    assert "version 2 is newer" in run("links --outdated")
    assert cells(run("users walk"))[-1] == [
        *("shot", "animation", "strip source, layer Base, strip in", "pinned at version 1")
    ]
    assert (run("update-links --json")["count"], speed_of(client)) == (1, 2)
    revision = client.revision()
    assert (run("update-links"), client.revision()) == ("No pin is outdated.\n", revision)
    for line, speed in [
        ("follow walk --latest-approved", 1),
        ("follow walk --user shot", 3),
        ("strip set shot in --version 2", 2),
        ("strip set shot in --unpin", 3),
        ("remap walk run", 2),
    ]:
        run(line)
        assert speed_of(client) == speed, line
    run("unlink run")
    run("link walk --into shot --latest")
    assert source_of(client) == Reference(id_of(client, "walk"), latest="published")


def test_tables_show_libraries_users_and_placeholders(run, client, heroes):
    commit(heroes, "publish", "walk")
    create_shot(client, Reference("walk", version=1))
    run("fake-user shot")
    rows = {row[1]: row[3:5] for row in cells(run("ls --all-libraries"))}
    assert (rows["heroes/walk"], rows["shot"]) == (["1", "1"], ["0 + fake", "-"])
    set_speed(heroes, 2)
    assert "hips" in run("show walk --version 1 --joints --channels")
    run("library detach heroes")
    assert cells(run("library ls"))[1:] == [["heroes", "absent"], ["main", "working"]]
    assert "heroes/walk (missing) (pinned at version 1)" in run("show shot --joints")
    assert "placeholder" in run("show heroes/walk")
    assert "heroes/figure (missing)" in run("slot ls shot")
    assert run("links --missing --json")["count"] == 2
    create_heroes(client, "doubles")
    run("follow heroes/walk")
    run("follow heroes/figure")
    run("relocate heroes doubles")
    assert run("links --missing --json")["links"] == []


def test_a_purge_asks_first(cli, run, server, client, heroes):
    assert len(run("purge --all-libraries --dry-run --json")["orphans"]) == 3
    assert "--yes" in cli.fails("purge", "--library", "heroes")
    for answer, left in ((b"\n", 3), (b"y\n", 0)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        command = [BIN / "pegbar", "purge", "--library", "heroes"]
        subprocess.run(command, stdin=terminal, stdout=terminal, timeout=PATIENCE, check=left == 0)
        os.close(terminal)
        os.close(keyboard)
        assert len(names(heroes)) == left
    assert len(cells(run("trash ls --all-libraries"))) == 4
    run("trash empty heroes/run")
    run("restore heroes/walk")
    assert (names(heroes), run("trash ls --library heroes")) == (
        ["figure", "walk"],
        "The trash is empty.\n",
    )


def test_info_and_previews(cli, run, heroes, tmp_path):
    (tmp_path / "in.png").write_bytes(PNG)
    run("info heroes/walk --description Brisk --preview-frame 4")
    run("preview-image set heroes/walk in.png")
    assert ["preview frame", "4"] in cells(run("info walk"))
    run("preview-image get walk out.png")
    assert (tmp_path / "out.png").read_bytes() == PNG
    run("preview-image rm heroes/walk")
    assert "no preview" in cli.fails("preview-image", "get", "walk", "out.png")


@pytest.mark.parametrize("suffix", [".pegbar", ".json"])
def test_a_bundle_is_known_by_its_contents(run, client, heroes, second, tmp_path, suffix):
    shot = create_shot(client, "walk")
    run(f"export shot shot{suffix}")
    (tmp_path / f"shot{suffix}").rename(tmp_path / "download")
    imported = run(f"import download --server {second.address} --json")
    assert imported["animations"] == [{"id": shot, "name": "shot"}]
    assert pose_bytes(second) == pose_bytes(client)


def test_mistakes_are_explained(cli, heroes, tmp_path, take):
    for line, cause in [
        ("export walk walk.txt", ".pegbar"),
        (f"export walk {tmp_path}/absent/walk.pegbar", "cannot write"),
        (f"import {take} {tmp_path}/a.pegbar", "by itself"),
        (f"import {take} --to-library heroes", "--library"),
        ("publish heroes/walk --range 0:4", "--as"),
        ("pose save walk still", "--frame"),
        ("eval walk --frames 0 --version 1", "no versions"),
        ("search --status done", "approved"),
    ]:
        assert cause in cli.fails(*shlex.split(line)), line
