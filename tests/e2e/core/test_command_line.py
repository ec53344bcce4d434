"""The pegbar command."""

import contextlib
import json
import os
import pty
import re
import signal
import termios

import numpy as np
import pytest

from harness import PATIENCE, read_line
from scenes import bvh, create_chain, create_slide, names, write, x_at


def rows(result):
    return [line.split() for line in result.stdout.splitlines()]


def test_eval_prints_world_matrices_by_time_and_target(cli, client):
    create_chain(client, 2)
    matrices = np.tile(np.eye(4), (2, 2, 1, 1))
    matrices[1, :, 0, 3] = 12
    matrices[:, 1, 1, 3] = 1
    expected = {"revision": 1, "targets": ["j0", "j1"], "matrices": matrices.tolist()}
    assert cli.json("eval", "chain", "--frames", "-6,12") == {**expected, "frames": [-6, 12]}
    before = cli("--json", "eval", "chain", "--seconds", "-.25,0.5")
    assert json.loads(before.stdout) == {**expected, "frames": [-6, 12]}


def test_eval_takes_ranges_formats_and_subsets(cli, client):
    create_chain(client, 3)
    assert rows(cli("eval", "chain", "--range", "-2:3:4", "--joints", "j2")) == [
        ["FRAME", "TARGET", "X", "Y", "Z"],
        ["-2", "j2", "0.0000", "2.0000", "0.0000"],
        ["2", "j2", "2.0000", "2.0000", "0.0000"],
        ["3", "j2", "3.0000", "2.0000", "0.0000"],
    ]
    assert cli.json("eval", "chain", "--frames", 4, "--format", "values")["values"] == [[[4, 0, 0]]]
    long = cli.json("eval", "chain", "--range", "1:150000", "--format", "positions")
    assert long["frames"] == list(range(1, 150_001))
    assert np.shape(long["positions"]) == (150_000, 3, 3)


def test_ghosts(cli, client):
    create_slide(client)
    around = ("ghosts", "slide", "--frame", 10, "--before", 1, "--after", 2)
    ghosts = cli.json(*around, "--step", 4)["ghosts"]
    assert [(g["frame"], round(g["matrices"][0][0][3])) for g in ghosts] == [
        (6, 6),
        (14, 14),
        (18, 18),
    ]
    assert [row[0] for row in rows(cli(*around, "--keys-only"))] == ["FRAME", "0", "100"]


def test_a_new_animation_has_slots_and_no_layers(cli, client):
    create_chain(client, 2)
    with client.edit() as edit:
        edit.update_animation("chain", rate=50)
        edit.create_slot("chain", "Prop")
    plain = cli.json("show", cli.json("new", "animation", "plain", "--rate", "30000/1001")["id"])
    assert plain["rate"] == {"numerator": 30000, "denominator": 1001}
    assert ([slot["label"] for slot in plain["slots"]], plain["layers"]) == (["Slot"], [])
    copy = cli.json("new", "animation", "copy", "--like", "chain")["id"]
    assert (client.get_data_block(copy).rate, list(client.list_layers(copy))) == (50, [])
    slots = [[(s.label, s.skeleton) for s in client.list_slots(each)] for each in (copy, "chain")]
    assert slots[0] == slots[1]


def test_layers(cli, client):
    def stack():
        layers = cli.json("layer", "ls", "slide")["layers"]
        return [
            (each["name"], each["mix_mode"], each["influence"], each["mute"]) for each in layers
        ]

    create_slide(client)
    base = ("Base", "replace", 1, False)
    cli("layer", "add", "slide", "Top", "--mix", "combine", "--influence", 0.3)
    assert stack() == [base, ("Top", "combine", 0.3, False)]
    cli("layer", "set", "slide", "Top", "--mute")
    cli("layer", "rename", "slide", "Top", "Low")
    cli("layer", "move", "slide", "Low", 0)
    assert stack() == [("Low", "combine", 0.3, True), base]
    cli("layer", "set", "slide", "Low", "--unmute", "--influence", 0)
    cli("layer", "rm", "slide", "Base")
    assert rows(cli("layer", "ls", "slide"))[1:] == [["0", "Low", "combine", "0", "no"]]


def test_keys_and_undo(cli, client):
    def keys():
        (channel,) = cli.json("key", "ls", "slide", "--layer", "Base", "scale")["channels"]
        return [(key["frame"], key["value"], key["interpolation"]) for key in channel["keys"]]

    create_slide(client)
    key = ("key", "set", "slide", "scale", "--layer", "Base")
    cli(*key, "--frame", -5, "--value", "-1,0,2", "--interpolation", "constant")
    assert cli.json(*key, "--frame", 5, "--value", "1,1,1")["revision"] == client.revision()
    assert (
        cli.json("key", "move", "slide", "scale", "--range", "-9:0", "--by", -1)["key_count"] == 1
    )
    assert cli.json("key", "rm", "slide", "--frame", 5)["key_count"] == 1
    assert keys() == [(-6, [-1, 0, 2], "constant")]
    assert "undo" in cli.fails("undo", user="stranger")
    assert "Delete keys" in cli("undo").stdout
    assert [frame for frame, _, _ in keys()] == [-6, 5]
    assert cli.json("redo")["revision"] == client.revision()
    assert rows(cli("key", "ls", "slide", "scale"))[1:] == [
        ["Base", "Slot", "scale", "-6", "-1,0,2", "constant"]
    ]
    past = cli.json("eval", "slide", "--frames", 0, "--revision", 1)
    assert (past["revision"], past["matrices"]) == (1, [[np.eye(4).tolist()]])


def test_a_name_that_an_import_gave_twice_means_the_animation(cli, client, tmp_path):
    imported = cli.json("import", write(tmp_path / "take.bvh", bvh()))
    assert (imported["animations"][0]["name"], imported["warnings"]) == ("take", [])
    shown = cli.json("show", "take", "--joints", "--channels")
    assert shown["id"] == imported["animations"][0]["id"]
    assert [joint["name"] for joint in shown["skeletons"][0]["joints"]] == ["root", "arm"]
    assert shown["layers"][0]["key_count"] == 3 * len(shown["channels"]) > 0
    assert [row[:2] for row in rows(cli("ls"))[1:]] == [["animation", "take"], ["skeleton", "take"]]
    cli("new", "object", "hero", "--skeleton", "take", "--animation", "take")
    assert x_at(client, 2, "hero") == 2
    cli("rename", "hero", "villain")
    assert "villain" in cli.fails("rm", "take")
    cli("rm", "villain")
    cli("rm", "take")
    assert "skeleton/take" in cli.fails("rm", "take")
    cli("rm", "skeleton/take")
    assert cli.json("ls")["data_blocks"] == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval glide --frames 0", "glide"),
        ("eval slide --frames 1,,2", "1,,2"),
        ("eval slide --frames 0 --revision 99", "99"),
        ("eval slide --range 0:2e9 --json", "frame"),
        ("eval slide", "--frames"),
        ("ghosts glide --frame 0 --follow", "glide"),
        ("ghosts slide --frame 0 --before 99999999999", "99999999999"),
        ("key set slide location --frame 0 --value nan,0,0", "(?i)finite|nan"),
        ("key rm slide --frame 7", "no keys"),
        ("key rm slide --all --layr Base", "--layr"),
        ("layer add slide Top --mix overlay", "overlay"),
        ("layer set slide Base", "nothing to change"),
        ("new animation \udcff", "UTF-8"),
        ("import {folder}/absent.bvh", "absent.bvh.*No such file"),
        ("import /dev/null", "not a regular file"),
        ("import {folder}/empty.bvh", "empty.bvh.*empty"),
        ("fly", "fly"),
    ],
    ids=ascii,
)
def test_a_failure_is_one_sentence(cli, client, tmp_path, command, cause):
    revision = create_slide(client)
    write(tmp_path / "empty.bvh", "")
    assert re.search(cause, cli.fails(*(word.format(folder=tmp_path) for word in command.split())))
    assert (client.revision(), names(client)) == (revision, ["slide"])


def test_an_absent_server_is_named(server, cli):
    server.stop()
    assert server.address in cli.fails("ls")


def test_warnings_go_to_stderr(cli, client):
    create_chain(client, 2)
    path = 'pose.bones["tail"].scale[0]'
    for command in [
        ("key", "set", "chain", path, "--frame", 0, "--value", 2),
        ("eval", "chain", "--frames", 0),
    ]:
        result = cli(*command, "--json")
        assert re.fullmatch("pegbar: warning: .*tail.*\n", result.stderr)
        assert json.loads(result.stdout)["revision"] == 2


def test_what_users_wrote_cannot_steer_the_terminal(cli, client):
    create_slide(client, "a\u202eb")
    with client.edit("\x1b[2J\x9b31m\nforged") as edit:
        edit.create_animation("other")
    assert r"\x1b[2J\x9b31m\nforged" in cli("undo").stdout
    assert r"a\u202eb" in cli("ls").stdout
    assert cli("redo", "--json").stdout[:-1].isprintable()
    assert cli.fails("show", "\x1b[2J")[:-1].isprintable()


def test_a_closed_pipe_is_quiet(cli, client):
    create_slide(client)
    with cli.spawn("eval", "slide", "--range", "1:100000000") as process:
        assert "FRAME" in read_line(process)
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (141, "")


def test_ctrl_c_is_quiet(cli, client):
    create_slide(client)
    # A test run in the background ignores SIGINT, and would pass that on.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = cli.spawn("ghosts", "slide", "--frame", 5, "--follow")
    signal.signal(signal.SIGINT, inherited)
    with process:
        assert read_line(process).startswith("revision 1: 4 ghosts")
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=PATIENCE), process.returncode) == (("", ""), 130)


def test_progress_shows_on_a_terminal_only(cli, tmp_path):
    file = write(tmp_path / "take.bvh", bvh())
    for command in [("import", file), ("eval", "take", "--range", "0:999")]:
        assert cli(*command).stderr == ""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (24, 80))
        with cli.spawn(*command, stderr=terminal) as process:
            os.close(terminal)
            process.communicate(timeout=PATIENCE)
        shown = b""
        with contextlib.suppress(OSError):  # How a terminal reports its end.
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert (process.returncode, b"100%" in shown) == (0, True)
