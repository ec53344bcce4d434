"""The pegbar command's words for layers, channels and keys."""

import json
import re

import pytest

from harness import read_line
from layers.scenes import (
    X,
    add_layer,
    cells,
    change,
    create_board,
    create_clip,
    create_figure,
    create_ramp,
    every_joint,
    joint_xs,
    points,
    tree,
    xs,
)
from pegbar import Cycles, Limits, ModifierRange, Stepped, joint_path


def test_layers_are_nested_and_drawn_as_a_tree(run, client):
    create_ramp(client)
    run("layer add clip Takes --child-mode choice")
    run("layer add clip Two --parent Takes")
    run("layer add clip One --parent Takes --position 0")
    run("layer add clip Fix --protect")
    run("layer set clip Fix --unprotect")
    run("layer move clip Fix --parent One")
    run("key set clip layer.influence --layer Two --frame 0 --value 0.5")
    run("layer set clip Takes --choose Two --protect")
    drawn = [
        "#  LAYER      MIX      INFLUENCE  MUTED  NOTES",
        "0  Base       replace  1          no",
        "1  Takes      replace  1          no     children: choice, protected",
        "0  |- One     replace  1          no",
        "0  |  `- Fix  replace  1          no",
        "1  `- Two     replace  keyed      no     chosen",
    ]
    assert run("layer ls clip") == drawn
    shown = run("show clip --channels")
    assert all(any(line.startswith(row[:37]) for line in shown) for row in drawn)
    assert ["Two", "-", "layer.influence", "fcurve", "1", "0:0"] in cells(shown)
    assert cells(run("key ls clip --layer Two"))[1][:5] == [
        "Two",
        "-",
        "layer.influence",
        "0",
        "0.5",
    ]
    run("layer set clip Takes --unprotect")
    run("layer move clip One 0 --no-parent")
    assert tree(client) == ["One", "One/Fix", "Base", "Takes", "Takes/Two"]


def test_masks_and_channel_sets(run, cli, client):
    with client.edit() as edit:
        create_figure(edit, 0)
        add_layer(edit, "Top", every_joint(8))
    created = cli.json("channel-set", "add", "clip", "left", "--pattern", '*.L"]*')["id"]
    run("layer mask clip Top --subtree spine --slot Slot --weight 0.5")
    run("layer mask clip Top --set left")
    assert joint_xs(client) == [0, 4, 8, 4, 8]
    run("channel-set rename clip left ends")
    run("""channel-set set clip ends --subtree leg.L 'pose.bones["hips"]'""")
    assert joint_xs(client) == [8, 4, 4, 4, 8]

    masks = [["Top", "0.5", "--subtree spine --slot Slot"], ["Top", "1", "--set ends"]]
    sets = [["ends", """'pose.bones["hips"]' --subtree leg.L"""]]
    assert cells(run("layer ls clip"))[-2:] == masks
    assert cells(run("channel-set ls clip"))[1:] == sets
    assert all(row in cells(run("show clip")) for row in masks + sets)
    shown = cli.json("show", "clip")
    assert shown["layers"][1]["mask"][1]["channels"]["sets"] == [created]
    assert shown["channel_sets"] == cli.json("channel-set", "ls", "clip")["channel_sets"]
    for noun in ("channel", "key"):
        listed = cli.json(noun, "ls", "clip", "--set", "ends", "--layer", "Top")["channels"]
        assert [c["path"] for c in listed] == [joint_path("hips", X), joint_path("leg.L", X)]

    assert "Top" in cli.fails("channel-set", "rm", "clip", "ends")
    run("layer unmask clip Top")
    run("channel-set rm clip ends")
    assert (joint_xs(client), list(client.list_channel_sets("clip"))) == ([8] * 5, [])


def test_channel_settings(run, cli, client):
    create_ramp(client)
    change(client, "set_keys", "rotation_euler[0]", 0, 1)
    specs = [
        "cycles:mode_after=mirror,count_after=2",
        "stepped:step=4,mute",
        "limits:min_value=-1.5,influence=0.5,range=0:9:1:2",
    ]
    options = " ".join(f"--modifier {spec}" for spec in specs)
    run(f"channel set clip location --round --extrapolation linear --smoothing none {options}")
    run("channel set clip --pattern 'rot*' --euler-order zxy")
    assert client.get_keys("clip", X).channel.modifiers == (
        Cycles(mode_after="mirror", count_after=2),
        Stepped(4, mute=True),
        Limits(min_value=-1.5, influence=0.5, range=ModifierRange(0, 9, 1, 2)),
    )
    assert [row[-1] for row in cells(run("channel ls clip"))[1:]] == [
        ", ".join(["linear extrapolation", "no smoothing", "rounded", *specs]),
        "order zxy",
    ]
    (channel,) = cli.json("channel", "ls", "clip", "location")["channels"]
    assert [each["type"] for each in channel["modifiers"]] == ["cycles", "stepped", "limits"]
    run("channel set clip --no-round --no-modifiers")
    assert xs(client, 30.5) == [30.5]


def test_keys_are_scaled_copied_and_updated(run, cli, client):
    create_ramp(client)
    run("key scale clip --range 10:20 --time 2 --pivot-frame 10 --value -1 --pivot-value 5")
    assert points(client) == {0: 0, 10: 0, 30: -10}
    run("key copy clip location --range 10:30 --by -15 --overwrite")
    assert points(client) == {-5: 0, 15: -10, 30: -10}
    with client.edit() as edit:
        create_clip(edit, "other")
        edit.create_slot("other", "Twin")
        edit.create_layer("other", "Low")
        edit.create_layer("other", "High")
    run("key copy clip --frame 15 --to other --to-layer High --to-slot Twin")
    assert points(client, "other", layer="High", slot="Twin") == {15: -10}

    line = "key update clip --frame 15 --interpolation elastic --easing in --handles vector"
    line += " --type jitter --back 1 --amplitude 2 --period 3"
    assert cli.json(*line.split())["key_count"] == 1
    key = cli.json("key", "ls", "clip")["channels"][0]["keys"][1]
    names = ("interpolation", "easing", "left_type", "type", "back", "amplitude", "period")
    assert [key[name] for name in names] == ["elastic", "in", "vector", "jitter", 1, 2, 3]


def test_solo_and_mute(cli, client):
    def y(*view):
        arguments = ("eval", "clip", "--frames", 15, "--format", "positions", *view)
        return cli.json(*arguments)["positions"][0][0][1]

    create_board(client)
    assert [y("--solo", "Bounce"), y(), y("--mute", "Swing,Spare")] == [10, 5, 10]
    assert y("--solo", "Bounce", "--solo", "Swing") == 5
    ghosts = ("ghosts", "clip", "--frame", 16, "--before", 1, "--solo", "Bounce")
    assert cli.json(*ghosts)["ghosts"][0]["matrices"][0][1][3] == 10
    with cli.spawn(*ghosts, "--follow", "--json") as process:
        line = read_line(process)
        process.kill()
    assert json.loads(line)["ghosts"][0]["matrices"][0][1][3] == 10


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("layer add clip New --child-mode best", "best"),
        ("layer move clip Base", "nowhere"),
        ("layer move clip Base --parent Base", "Base"),
        ("layer mask clip Gone", "Gone"),
        ("layer mask clip Base --weight 2", "weight"),
        ("layer rm clip Locked", "protected"),
        ("channel set clip", "nothing to change"),
        ("channel set clip scale --round", "no such channels"),
        ("channel set clip --modifier noise", "noise.*cycles"),
        ("channel set clip --modifier stepped:size=2", "size.*step"),
        ("channel set clip --modifier stepped:step=two", "two"),
        ("channel set clip --modifier limits:range=1", "range"),
        ("channel set clip --modifier cycles:mode_after=loop", "loop"),
        ("channel-set add clip nested --set other", "--set"),
        ("channel-set rm clip gone", "no channel set"),
        ("key scale clip --all", "nothing to change"),
        ("key scale clip --time 2", "--all"),
        ("key copy clip --all", "--to"),
        ("key copy clip --frame 7 --by 1", "no keys"),
        ("key update clip --all", "nothing to change"),
        ("eval clip --frames 0 --solo Gone", "Gone"),
    ],
)
def test_a_failure_is_one_sentence(cli, client, command, cause):
    create_ramp(client)
    revision = change(client, "create_layer", "Locked", protect=True).revision
    assert re.search(cause, cli.fails(*command.split()))
    assert client.revision() == revision
