"""The 3D view, playback, ghosts and trails."""

import numpy as np
import pytest
from playwright.sync_api import expect

import pegbar
from web.driver import agree

CLIP_CALLS = ("StreamPoses", "Evaluate", "GetGhosts", "GetTrails", "Explain", "SummarizeKeys")


def height_on_screen(tab, view):
    """The share of the view's height that the joints take up. They must all be within it."""
    box = tab.page.locator(".viewport canvas").bounding_box()
    pixels = np.array([joint["pixel"] for joint in view["joints"].values()])
    assert (pixels > 0).all()
    assert (pixels < [box["width"], box["height"]]).all()
    return np.ptp(pixels[:, 1]) / box["height"]


def test_any_unit_and_up_axis_is_framed_upright(tab, client, demo, tmp_path):
    for name, unit, up in [("small", "m", "y"), ("large", "mm", "z")]:
        client.export("walk", tmp_path / f"{name}.bvh", unit=unit, up_axis=up)
        (clip,) = client.import_files([tmp_path / f"{name}.bvh"]).animations
        view = tab.open(clip, frame=8).shows(client, clip.id, 8)
        assert 0.5 < height_on_screen(tab, view) < 0.9
        heights = [view["joints"][joint]["pixel"][1] for joint in ("head", "hips", "foot.L")]
        assert heights == sorted(heights)


@pytest.mark.parametrize(
    ("file", "models"), [("bvh/cmu_02_03_run.bvh", 0), ("gltf/Fox_meshopt.glb", 1)]
)
def test_real_files_are_drawn_where_the_server_has_them(tab, client, shared, file, models):
    clip = client.import_files([shared / "files" / file]).animations[-1]
    view = tab.open(clip, frame=17).shows(client, clip.id, 17)
    assert view["models"] == models
    assert height_on_screen(tab, view) > 0.3
    tab.page.keyboard.press("b")
    tab.drawn(lambda view: view["models"] == 0)
    tab.shows(client, clip.id, 17)


def test_the_cameras_of_an_fbx_file_do_not_push_its_figure_out_of_sight(tab, client, shared):
    (clip,) = client.import_files([shared / "files/fbx/pab_run.fbx"]).animations
    joints = tab.open(clip, frame=20).shows(client, clip.id, 20)["joints"]
    body = {name: joints[name] for name in ("Head", "LeftFoot", "RightFoot")}
    assert height_on_screen(tab, {"joints": body}) > 0.4


def test_a_closed_view_is_freed_though_its_model_is_kept(tab, client, shared):
    clip = client.import_files([shared / "files/gltf/Fox.glb"]).animations[0]
    assert tab.open(clip).drawn()["models"] == 1
    tab.page.evaluate("void (window.view = new WeakRef(document.querySelector('canvas')))")
    tab.go("trash").sees("The trash is empty")
    tab.until(lambda: tab.page.request_gc() or tab.page.evaluate("!view.deref()"))


def test_an_animators_keys_and_the_ruler_move_the_playhead(tab, client, demo):
    with client.edit() as edit:
        edit.create_layer("walk", "Look", mix_mode="combine")
        turn = pegbar.joint_path("head", "rotation_euler[1]")
        edit.set_keys("walk", turn, [5, 21], [0, 1], layer="Look")
    tab.open(demo["walk"])
    steps = [("ArrowRight", 1), ("Shift+ArrowRight", 11), (".", 21), (",", 5), ("End", 32)]
    for key, frame in [*steps, ("ArrowLeft", 31), ("Home", 0)]:
        tab.page.keyboard.press(key)
        expect(tab.field("Frame")).to_have_value(str(frame))
    tab.page.locator(".ruler").get_by_text("20", exact=True).click()
    tab.shows(client, "walk", 20)

    for key in "o", "l", "Home":
        tab.page.keyboard.press(key)
    expect(tab.field("Frame")).to_have_value("0")
    tab.page.keyboard.press("Space")
    tab.shows(client, "walk", 20)
    expect(tab.button("Play")).to_be_visible()
    expect(tab.field("Frame")).to_have_value("20")


def test_playback_makes_no_call_for_each_frame(tab, client, demo):
    tab.open(demo["walk"], ghosts="around", trails=1, joint="hips", panel="pose", editor="curves")
    tab.drawn(lambda view: view["ghosts"] and view["trails"])
    expect(tab.page.locator(".curve circle").first).to_be_visible()
    expect(tab.field("Rotation X")).to_be_visible()
    tab.sees("Result")
    tab.button("Play").click()
    tab.drawn_frames(3)
    before = len(tab.calls(*CLIP_CALLS))
    tab.drawn_frames(12)
    frames = []

    def has_looped():
        frames.append(int(tab.field("Frame").input_value()))
        return frames[-1] < max(frames)

    tab.until(has_looped)
    assert len(tab.calls(*CLIP_CALLS)) == before


def test_a_long_clip_comes_in_ranges(tab, client, shot):
    with client.edit() as edit:
        edit.update_strip("shot", "stroll", repeat=1000)
    tab.open(shot, frame=20_000).shows(client, "shot", 20_000)
    tab.enter("Frame", 31_000)
    tab.shows(client, "shot", 31_000)
    assert sum(len(call.response().body()) for call in tab.calls("StreamPoses")) < 2_000_000


def test_joints_are_selected_in_step_with_the_channel_list(tab, demo):
    view = tab.open(demo["wave"], editor="keys", frame=20).drawn()
    tab.click_in_view(view["joints"]["forearm.R"])
    expect(tab.button("forearm.R")).to_have_attribute("aria-pressed", "true")
    expect(tab.button("forearm.R")).to_be_in_viewport()
    tab.button("head").click(modifiers=["Control"])
    expect(tab.field("3D view")).to_contain_text("forearm.R, head")
    tab.page.keyboard.press("t")
    tab.drawn(lambda view: view["trails"] == 2)

    tab.drag(tab.page.locator(".viewport canvas"), right=120, at=(0.1, 0.5))
    before = view["joints"]["hand.R"]
    after = tab.drawn(lambda view: view["joints"]["hand.R"]["pixel"] != before["pixel"])
    assert after["joints"]["hand.R"]["world"] == before["world"]
    expect(tab.field("3D view")).to_contain_text("forearm.R, head")


def frames_of(view):
    return [ghost["frame"] for ghost in view["ghosts"]]


def test_ghosts_are_filtered_spread_locked_and_clicked(tab, client, demo):
    lift = pegbar.joint_path("hips", "location")
    with client.edit() as edit:
        edit.create_layer("walk", "Lift", mix_mode="add")
        edit.set_keys(
            "walk", lift, [3.25, 27.25], np.zeros((2, 3)), layer="Lift", types="breakdown"
        )
    tab.open(demo["walk"], frame=16, panel="ghosts")
    tab.enter("Step", 6)
    view = tab.drawn(lambda view: frames_of(view) == [4, 10, 22, 28])
    for ghost in view["ghosts"]:
        wanted = client.evaluate("walk", ghost["frame"], format="world_positions")
        assert agree(ghost["joints"], wanted)

    tab.field("Ghosts on").select_option(label="Keys")
    series = pegbar.GhostSeries(before=2, after=2, keys_only=True)
    keyed = client.ghosts("walk", 16, series).frames.tolist()
    tab.drawn(lambda view: frames_of(view) == keyed)
    tab.field("Ghosts on").select_option(label="Breakdowns")
    tab.drawn(lambda view: frames_of(view) == [3.25, 27.25])
    tab.field("Ghosts on").select_option(label="Frames that stand still")
    tab.enter("Step", 5)
    tab.field("Spread").select_option(label="Across the screen")
    across = lambda view: [ghost["joints"]["head"]["pixel"][0] for ghost in view["ghosts"]]  # noqa: E731
    view = tab.drawn(
        lambda view: frames_of(view) == [10, 15, 20, 25] and min(np.diff(across(view))) > 80
    )
    tab.click_in_view(view["ghosts"][-1]["joints"]["chest"])
    expect(tab.field("Frame")).to_have_value("25")

    tab.field("Spread").select_option(label="In place")
    tab.button("Lock the ghosts").click()
    tab.sees("Nothing has moved since")
    locked = client.evaluate("walk", 25, format="world_positions")
    with client.edit() as edit:
        edit.set_keys("walk", lift, [27.25], [(0, 0.3, 0)], layer="Lift")
    tab.sees("out of date")
    on_playhead = lambda view: [each["joints"] for each in view["ghosts"] if each["frame"] == 25]  # noqa: E731
    tab.shows(client, "walk", 25)
    tab.drawn(lambda view: any(agree(joints, locked) for joints in on_playhead(view)))
    tab.button("Refresh").click()
    tab.sees("Nothing has moved since")

    tab.page.get_by_role("checkbox", name="Only the selected").check()
    tab.click_in_view(tab.drawn()["joints"]["forearm.L"])
    tab.drawn(lambda view: set(view["ghosts"][0]["joints"]) == {"forearm.L", "hand.L"})


def test_a_ball_a_scene_and_an_empty_clip_open(tab, client, demo):
    with client.edit() as edit:
        edit.create_animation("blank")
        edit.create_object("hero", skeleton="humanoid")
        edit.assign("hero", "run")
        edit.create_scene("one", edit.create_collection("cast", ["hero"]), range=(0, 20))
    tab.open(demo["ball"], frame=9, panel="pose").shows(client, "ball", 9)
    expect(tab.field("Location Y")).to_be_visible()
    tab.open(client.get_data_block("one"), frame=5).shows(client, "one", 5)
    tab.open(client.get_data_block("blank"))
    expect(tab.button("Add a layer")).to_be_visible()
    with client.edit() as edit:
        edit.delete_data_block("blank")
    tab.sees("This clip cannot be opened")
