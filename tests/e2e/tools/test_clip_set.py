"""Cutting clips from a take with the command, and exporting them with their events."""

import json

import numpy as np
import pytest

from motions import import_capture, positions


@pytest.fixture(autouse=True)
def take(client, shared):
    import_capture(client, shared, "cmu_02_01_walk.bvh", "take")


def test_an_extracted_clip_begins_on_frame_0(client, quick_cli):
    quick_cli("extract take step --range 60:90")
    assert client.get_data_block("step").key_range == (0, 30)
    frames = np.arange(31)
    wanted = positions(client, "take", frames + 60)
    assert positions(client, "step", frames) == pytest.approx(wanted, abs=1e-3)


def test_events_are_exported_in_seconds_from_each_clips_beginning(quick_cli, tmp_path):
    for name, frame in (("start", 60), ("middle", 90), ("end", 180), ("later", 200)):
        quick_cli(f"event add take {name} --frame {frame} --payload p{frame}")
    quick_cli("range add take part --range 60:180")
    quick_cli("tool loop take --range 60:192 --to cycle")

    def exported(what):
        quick_cli(f"export {what} {tmp_path}/set.glb --events {tmp_path}/set.json")
        (clip,) = json.loads((tmp_path / "set.json").read_text())["clips"]
        return clip["name"], [(e["name"], e["seconds"], e["payload"]) for e in clip["events"]]

    events = [("start", 0, "p60"), ("middle", 0.25, "p90"), ("end", 1, "p180")]
    assert exported("--named-ranges part take") == ("part", events)
    assert exported("cycle") == ("cycle", events)


def test_an_events_file_that_cannot_be_written_leaves_no_motion_file(cli, tmp_path):
    events = tmp_path / "absent/set.json"
    error = cli.fails("export", "take", str(tmp_path / "set.glb"), "--events", str(events))
    assert f'cannot write "{events}"' in error
    assert not (tmp_path / "set.glb").exists()
