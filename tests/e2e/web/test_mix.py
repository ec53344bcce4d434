"""The mixing board, strips, the dope sheet, curves and the property sheet."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

import pegbar
from web.driver import head

TURN = pegbar.joint_path("head", "rotation_euler")


def named(items, name):
    return next(item for item in items if item.name == name)


def pixels_per_frame(tab):
    tick = lambda frame: tab.page.locator(".ruler").get_by_text(frame, exact=True).bounding_box()  # noqa: E731
    return (tick("40")["x"] - tick("20")["x"]) / 20


def lands(tab, client, act):
    """Does something that must make exactly one revision."""
    before = head(client)
    act()
    tab.until(lambda: head(client) > before)
    expect(tab.page.get_by_text("Draft · Esc")).to_have_count(0)
    assert head(client) == before + 1


def test_solo_mute_mode_and_mask(tab, client, shot):
    arms = lambda: named(client.list_layers("shot"), "Arms")  # noqa: E731
    tab.open(shot, frame=14, joint="shoulder.R")
    before = head(client)
    tab.button("Solo Base").click()
    tab.shows(client, "shot", 14, solo="Base")
    assert head(client) == before
    tab.button("Solo Base").click()

    for is_muted in True, False:
        lands(tab, client, tab.button("Mute Arms").click)
        expect(tab.button("Mute Arms")).to_have_attribute("aria-pressed", str(is_muted).lower())
        assert arms().mute == is_muted
    tab.button("Mask of Arms: everything").click()
    lands(tab, client, tab.button("All but the selected joints and below").click)
    hand = {"format": "local_transforms", "targets": ["forearm.R"]}
    masked = client.evaluate("shot", 14, **hand).values
    assert np.allclose(masked, client.evaluate("shot", 14, solo="Base", **hand).values)
    tab.button("Mask of Arms: everything, but not shoulder.R and below").click()
    lands(tab, client, tab.button("The selected joints and below").click)
    assert not np.allclose(masked, client.evaluate("shot", 14, **hand).values, atol=0.05)
    lands(tab, client, lambda: tab.field("Mode of Arms").select_option(label="Combine"))
    assert arms().mix_mode == "combine"
    tab.shows(client, "shot", 14)

    lands(tab, client, lambda: tab.field("Influence of Arms").press("PageDown"))
    assert arms().influence == pytest.approx(0.9)
    expect(tab.field("Influence of Arms")).to_have_value("90")
    tab.hold(tab.field("Influence of Arms"), right=-40, at=(0.87, 0.5))
    tab.sees("Draft · Esc")
    tab.page.keyboard.press("Escape")
    tab.page.mouse.up()
    expect(tab.field("Influence of Arms")).to_have_value("90")
    tab.button("More for Arms").click()
    lands(tab, client, tab.button("Move down").click)
    assert [layer.name for layer in client.list_layers("shot")] == ["Arms", "Base"]
    assert arms().influence == pytest.approx(0.9)


def test_fader_moves_made_before_the_first_reply_all_land(tab, client, shot):
    fader = tab.open(shot).field("Influence of Arms")
    before = head(client)
    with tab.late_replies("Commit"):
        fader.press("PageDown")
        # By now the page has heard of its own commit, through the watch.
        with client.edit() as edit:
            edit.update_info("ball", tags=["round"])
        tab.until(lambda: len(tab.calls("ListUsers")) == 2)
        for key in "PageDown", "End":
            fader.press(key)
    tab.until(lambda: head(client) == before + 4)
    assert named(client.list_layers("shot"), "Arms").influence == 1
    expect(tab.page.get_by_text("Draft · Esc")).to_have_count(0)
    expect(fader).to_have_value("100")


def test_a_placement_typed_before_the_first_reply_keeps_each_axis(tab, client, shot):
    hello = lambda: named(client.list_strips("shot"), "hello")  # noqa: E731
    tab.open(shot, strip=hello().id, panel="layer")
    with tab.late_replies("Commit"):
        tab.enter("Move along X", 2)
        tab.enter("Move along Y", 3)
    assert tab.until(lambda: 3 in (found := hello().placement.location) and found) == (2, 3, 0)


def test_a_typed_value_stays_on_its_frame_and_a_held_key_keys_once(tab, client, shot):
    tab.open(shot, frame=12, joint="head", panel="pose")
    lands(tab, client, tab.button("Add a layer").click)
    expect(tab.field("Layer that takes keys").locator(":checked")).to_have_text("Layer")
    tab.field("Rotation Y").fill("30")
    lands(tab, client, tab.page.locator(".ruler").get_by_text("40", exact=True).click)
    assert client.get_keys("shot", f"{TURN}[1]", layer="Layer").frames.tolist() == [12]

    before = head(client)
    for _ in range(3):
        tab.page.keyboard.down("s")
    tab.button("Mute Arms").click()
    expect(tab.button("Mute Arms")).to_have_attribute("aria-pressed", "true")
    assert head(client) == before + 2


def test_strips_are_dropped_moved_trimmed_and_faded(new_tab, client, shot):
    hello = lambda: named(client.list_strips("shot"), "hello")  # noqa: E731
    bar = lambda frames: tab.button(f"Strip hello, frames {frames}")  # noqa: E731
    tab = new_tab(drawer=True).open(shot, frame=16)
    frame = pixels_per_frame(tab)

    before = head(client)
    tab.hold(bar("4 to 24"), right=7 * frame)
    draft = client.edit()
    draft.move_strip("shot", "hello", 7)
    tab.shows(client.at(draft=draft), "shot", 16)
    tab.page.keyboard.press("Escape")
    tab.page.mouse.up()
    tab.shows(client, "shot", 16)
    assert head(client) == before

    lands(tab, client, lambda: tab.drag(bar("4 to 24"), right=7 * frame))
    assert (hello().start, hello().end, hello().offset) == (11, 31, 11)
    lands(tab, client, lambda: tab.drag(bar("11 to 31").locator(".grip.end"), right=9 * frame))
    lands(tab, client, lambda: tab.drag(bar("11 to 40").locator(".grip.start"), right=2 * frame))
    assert (hello().start, hello().end, hello().offset) == (13, 40, 11)
    lands(tab, client, lambda: tab.drag(bar("13 to 40").locator(".knob.in"), right=6 * frame))
    lands(tab, client, lambda: tab.drag(bar("13 to 40").locator(".knob.out"), right=-4 * frame))
    assert (hello().fade_in.length, hello().fade_out.length) == (6, 4)
    tab.shows(client, "shot", 16)

    bar("13 to 40").click()
    lands(tab, client, lambda: tab.field("Fade in shape").select_option(label="Smooth"))
    assert hello().fade_in == pegbar.Fade(6, "smooth")
    lands(tab, client, lambda: bar("13 to 40").press("Alt+ArrowRight"))
    lands(tab, client, tab.page.get_by_role("checkbox", name="Start at the origin").click)
    expect(tab.page.get_by_role("checkbox", name="Start at the origin")).to_be_checked()
    lands(tab, client, lambda: tab.enter("Turn, in degrees", 90))
    assert hello().placement.from_origin
    assert hello().placement.heading == pytest.approx(math.pi / 2)

    lane = tab.page.get_by_role("listitem", name="Arms").locator(".lane")
    fifty = tab.page.locator(".ruler").get_by_text("50", exact=True).bounding_box()
    spot = {"x": fifty["x"] + fifty["width"] / 2 - lane.bounding_box()["x"], "y": 18}
    lands(tab, client, lambda: tab.card("run").drag_to(lane, target_position=spot))
    run = named(client.list_strips("shot"), "run")
    assert (run.start, run.layer) == (50, hello().layer)
    lands(tab, client, lambda: tab.drag(bar("14 to 41"), down=38))
    assert (hello().start, hello().layer) == (14, named(client.list_layers("shot"), "Base").id)


def test_the_dope_sheet_has_marks_and_bars_and_moves_keys(tab, client, shot):
    with client.edit() as edit:
        edit.create_layer("shot", "Face", mix_mode="combine")
        edit.create_material("gold")
        face = {"layer": "Face"}
        edit.set_keys("shot", TURN, [10, 30], [(0, 0, 0), (0, 1, 0)], **face)
        edit.set_keys("shot", '["mouth"]', [0, 20], ["shut", "oh"], kind="cel", **face)
        edit.set_keys("shot", "hide_render", [0, 40], [False, True], **face)
        edit.set_keys("shot", "active_material", [0, 50], [None, "gold"], **face)
    tab.open(shot, editor="keys")
    expect(tab.page.locator(".bar")).to_have_text(["shut", "oh", "None", "gold", "Off", "On"])
    tab.field("Filter the joints").fill("head")
    mark = tab.page.get_by_title("Key on frame 30")
    lands(tab, client, lambda: tab.drag(mark, right=5 * pixels_per_frame(tab)))

    def frames():
        return client.get_keys("shot", f"{TURN}[1]", **face).frames.tolist()

    assert frames() == [10, 35]
    tab.page.get_by_title("Key on frame 10").click()
    expect(tab.field("Frame")).to_have_value("10")
    lands(tab, client, lambda: tab.page.keyboard.press("Delete"))
    assert frames() == [35]


def test_a_joint_is_keyed_in_the_property_sheet_and_on_its_curve(tab, client, shot):
    def degrees():
        return np.degrees(client.evaluate("shot", 12, format="property_values")[TURN]).reshape(3)

    tab.open(shot, frame=12, joint="head", panel="pose")
    lands(tab, client, tab.button("Add a layer").click)
    expect(tab.field("Layer that takes keys").locator(":checked")).to_have_text("Layer")
    assert float(tab.field("Rotation X").input_value()) == pytest.approx(degrees()[0], abs=0.06)
    expect(tab.field("Scale X")).to_have_value("1")
    lands(tab, client, lambda: tab.enter("Rotation Y", 30))
    assert degrees()[1] == pytest.approx(30, abs=1e-3)
    tab.shows(client, "shot", 12)
    expect(tab.button("Key Rotation")).to_contain_class("keyed")
    expect(tab.field("Rotation Y")).to_have_value("30")
    expect(tab.field("Explain").get_by_role("listitem")).to_contain_text(
        ["Rest", "Base", "Arms", "Combine at 100% · by anonymous", "30°"]
    )

    letter = tab.page.locator(".component", has=tab.field("Rotation Y")).locator("span")
    lands(tab, client, lambda: tab.drag(letter, right=20))
    assert degrees()[1] == pytest.approx(40, abs=1e-2)

    tab.show("Curves")
    dot = tab.page.locator(".curve.axis-1 circle")
    expect(dot).to_have_text("40 on frame 12")
    lands(tab, client, lambda: tab.drag(dot, down=30))
    assert 20 < degrees()[1] < 35
    tab.enter("Frame", 30)
    tab.field("Frame").blur()
    lands(tab, client, lambda: tab.page.keyboard.press("s"))
    expect(dot).to_have_count(2)


def test_a_quaternion_is_keyed_by_its_euler_angles(tab, client, shared):
    clip = client.import_files([shared / "files/gltf/Fox.glb"]).animations[0]
    tab.open(clip, frame=10, joint="b_Head_05", panel="pose", bones=1)
    lands(tab, client, lambda: tab.enter("Rotation Z", 15))
    value = client.explain(clip.id, pegbar.joint_path("b_Head_05", "rotation_euler"), 10).value
    assert value[2] == pytest.approx(math.radians(15), abs=1e-4)
    expect(tab.field("Rotation Z")).to_have_value("15")


def test_a_pose_is_saved_and_applied_in_a_new_mix(new_tab, client, demo):
    tab = new_tab(drawer=True).open(demo["wave"], frame=30, joint="shoulder.R")
    tab.button("Save a pose or clip to the library").click()
    tab.page.get_by_role("checkbox", name="Only shoulder.R").check()
    lands(tab, client, lambda: tab.enter("Name of the new clip", "hello"))

    tab.open(demo["walk"])
    tab.button("More actions").click()
    lands(tab, client, tab.button("Start a new mix from it").click)
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("walk mix")
    tab.card("hello").click()
    lands(tab, client, lambda: tab.field("Clips").press("Shift+Enter"))
    arm = {"format": "local_transforms", "targets": ["forearm.R"]}
    wanted = client.evaluate("wave", 30, **arm).values
    assert np.allclose(client.evaluate("walk mix", 0, **arm).values, wanted, atol=1e-3)
    tab.shows(client, "walk mix", 0)


STAGE = """#usda 1.0
def Xform "cart" {
    double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (2, 0, 0)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""


def test_a_strip_without_a_name_says_whether_it_plays_a_cache(tab, client, demo, tmp_path):
    (tmp_path / "set.usda").write_text(STAGE)
    client.import_files(tmp_path / "set.usda")
    with client.edit() as edit:
        edit.create_layer("animation/set", "Above")
        edit.create_strip("animation/set", "Above", "", source="ball", start=0)
    tab.open(client.get_data_block("animation/set"))
    expect(tab.page.locator(".strip-name")).to_have_text(["Clip", "Cache"])
