"""Finding clips by how they move."""

import json
import re

import numpy as np
import pytest

import pegbar
from motions import import_capture, run
from pegbar.demo import create_demo
from tools.figures import create_clip, places_of


def names(results):
    return [each.animation.data_block.name for each in results]


def test_speed_turning_and_loop_quality(client):
    create_demo(client)
    create_clip(client, "spin", "humanoid", {("hips", "rotation_euler[1]"): ([0, 48], [0, -8])})
    create_clip(client, "nod", "humanoid", {("spine", "rotation_euler[0]"): ([0, 24], [0, 1])})
    create_clip(client, "empty", "humanoid", {})
    results = client.search_motion()
    found = dict(zip(names(results), results))
    assert list(found) == ["ball", "jump", "nod", "run", "spin", "walk", "wave"]
    assert ['"empty" was not measured' in each for each in results.warnings] == [True]
    assert found["walk"].speed == pytest.approx(1.2 * 30 / 32, abs=0.01)
    assert found["run"].speed == pytest.approx(2.3 * 30 / 22, abs=0.01)
    assert (found["spin"].turning, found["spin"].distance) == (pytest.approx(-4), None)
    assert names(client.search_motion(min_speed=1, max_speed=2)) == ["walk"]
    assert names(client.search_motion(min_turning=3)) == ["spin"]
    assert "spin" not in names(client.search_motion(max_turning=3))
    loops = names(client.search_motion(min_loop_quality=0.9))
    assert ({"walk", "run"} <= set(loops), "nod" in loops) == (True, False)
    assert names(client.search_motion("wa", max_seconds=2)) == ["walk"]

    with client.edit() as edit:
        edit.update_animation("walk", rate=60)
    assert names(client.search_motion(min_speed=2)) == ["run", "walk"]


def test_a_pose_from_the_punch_finds_the_punch_first(client, shared):
    create_demo(client)
    for number, name in [(1, "walk"), (3, "run"), (4, "jump"), (5, "punch")]:
        import_capture(client, shared, f"cmu_02_0{number}_{name}.bvh", f"cmu {name}", first_row=0)
    places = places_of(client, "cmu punch", range(1, 600))
    reach = np.linalg.norm((places["RightHand"] - places["Hips"])[:, ::2], axis=1)
    frame = int(reach.argmax()) + 1
    with client.edit() as edit:
        edit.extract_clip("cmu punch", "strike", range=(frame, frame))
        # Elsewhere, and facing another way.
        edit.set_keys("strike", "location", [0], [(50, 3, -20)])
        edit.set_keys("strike", "rotation_euler", [0], [(0, 2, 0)])
    for subtrees in ((), "RightShoulder"):
        like = pegbar.ReferencePose(0, "strike")
        first, second, *_ = found = list(client.search_motion("cmu", like=like, subtrees=subtrees))
        assert (names(found)[0], first.frame, len(found)) == ("cmu punch", frame, 4)
        assert first.distance < 1e-4
        assert second.distance > 0.03
    assert "walk" not in names(client.search_motion(like=like))
    assert names(client.search_motion(like=like, compatible_with="humanoid")) == []
    # The T-pose of row 0 is no step of the clip's own, beside which any seam would be smooth.
    assert client.search_motion("cmu walk").page[0].loop_quality < 0.9


def test_pages_go_on_after_their_last_result(client):
    create_demo(client)
    like = pegbar.ReferencePose(5, "run")
    whole = names(client.search_motion(like=like))
    assert (whole[0], len(whole)) == ("run", 4)
    assert names(client.search_motion(like=like, page_size=1)) == whole
    first = client.search_motion(like=like, page_size=2)
    run(client, "mirror", "run", to_animation="other run")
    rest = client.search_motion(like=like, page_token=first.next_page_token)
    assert (names(rest), rest.total_count) == (whole[2:], 5)
    for settings, message in [
        ({"page_token": first.next_page_token}, "not from this search"),
        ({"min_speed": 2, "max_speed": 1}, "limits of speed"),
        ({"max_turning": float("nan")}, "limits of turning"),
        ({"min_loop_quality": 2}, "from 0 to 1"),
        ({"subtrees": "hips"}, "give that pose"),
        ({"like": pegbar.ReferencePose(0)}, "needs its Animation"),
        ({"like": pegbar.ReferencePose(0, "ball")}, "no skeleton"),
        ({"like": like, "subtrees": "head"}, "at least two"),
    ]:
        with pytest.raises(pegbar.InvalidValueError, match=message):
            client.search_motion(**settings)


def test_too_many_animations_are_refused_by_name(client):
    with client.edit() as edit:
        for number in range(5001):
            edit.create_animation(f"take {number}")
    with pytest.raises(pegbar.LimitExceededError, match="up to 5000 Animations, and this has 5001"):
        client.search_motion()
    assert client.search_motion("take 1").warnings[-1] == "nor were 1061 more"


def test_the_command(client, quick_cli):
    create_demo(client)
    assert re.search(r"run +main +0.73 s +3.14 m/s +0°/s", quick_cli("search --min-speed 3").out)
    found = json.loads(quick_cli("search --like wave:30 --max-turning 5deg --limit 1 --json").out)
    (first,) = found["results"]
    assert (first["name"], first["frame"], found["count"]) == ("wave", 30, 4)
