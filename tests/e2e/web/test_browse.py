"""The grid, filing, files in and out, and a large library."""

import re

import numpy as np
from playwright.sync_api import expect

import pegbar
from files.takes import PNG, take, write, write_textured
from pegbar.v1 import evaluation_service_pb2
from web.driver import head


def test_facets_and_catalogues_narrow_the_grid_and_are_in_its_address(new_tab, client, demo):
    with client.edit() as edit:
        edit.create_library("props")
        edit.move_data_blocks("ball", "props")
        edit.update_info("walk", catalogue="hero/ground", tags=["calm", "cycle"])
        edit.update_info("run", catalogue="hero/ground", tags=["cycle"])
        edit.update_info("jump", catalogue="hero/air")
        edit.publish("run", status="approved")
    tab = new_tab().go()
    tab.page.get_by_role("link", name="props 1").click()
    expect(tab.card_names).to_have_text(["ball"])
    tab.page.get_by_role("link", name="All clips").click()
    tab.page.get_by_role("link", name="hero 3").click()
    expect(tab.card_names).to_have_text(["jump", "run", "walk"])
    tab.page.get_by_role("checkbox", name="cycle 2").check()
    expect(tab.card_names).to_have_text(["run", "walk"])
    tab.page.get_by_role("checkbox", name="Approved 1").check()
    expect(tab.card_names).to_have_text(["run"])

    tab.page.reload()
    expect(tab.card_names).to_have_text(["run"])
    tab.button("Stop filtering by Approved").click()
    tab.field("Search the library").fill("wlak")
    expect(tab.card_names).to_have_text(["walk"])
    tab.sees("1 clip for “walk”")

    tab.field("Search the library").fill("")
    tab.card("run").drag_to(tab.page.get_by_role("link", name="hero 2"))
    tab.sees("File run under hero")
    assert client.get_data_block("run").info.catalogue == "hero"


def test_a_rate_in_the_address_may_be_rounded(tab, client):
    with client.edit() as edit:
        for name, rate in {"video": "30000/1001", "odd": "2997/100", "film": 24}.items():
            edit.create_animation(name, rate=rate)
    for rate, name in {"29.97": "video", "2997/100": "odd", "24": "film"}.items():
        expect(tab.go(rate=rate).card_names).to_have_text([name])


def test_tag_publish_trash_and_restore_with_the_keyboard(tab, client, demo):
    tab.go()
    expect(tab.card("ball")).to_be_visible()
    press = tab.page.keyboard.press
    press("/")
    press("ArrowDown")
    press("ArrowRight")
    expect(tab.card("jump")).to_have_attribute("aria-selected", "true")
    tab.enter("Add a tag", "high, hero")
    tab.button("Remove the tag hero").press("Enter")
    expect(tab.button("Remove the tag hero")).to_have_count(0)
    tags = client.get_data_block("jump").info.tags
    assert "high" in tags
    assert "hero" not in tags

    tab.button("Publish…").press("Enter")
    tab.field("Note").fill("First pass")
    tab.field("Version name").press("Enter")
    tab.field("Status of version 1").select_option(label="Approved")
    expect(tab.card("jump")).to_contain_text("Approved")
    (version,) = client.list_versions("jump")
    assert (version.note, version.status) == ("First pass", "approved")

    tab.field("Clips").press("Delete")
    expect(tab.card("jump")).to_have_count(0)
    tab.page.get_by_role("link", name="Trash").press("Enter")
    tab.button("Restore jump").press("Enter")
    tab.sees("The trash is empty")
    assert client.get_data_block("jump").newest_version == 1


def test_several_clips_are_tagged_in_one_step_and_one_in_use_is_kept(tab, client, shot):
    tab.go()
    tab.card("jump").click()
    tab.card("run").click(modifiers=["Shift"])
    before = head(client)
    tab.enter("Add a tag", "fast")
    expect(tab.button("Remove the tag fast")).to_be_visible()
    assert [found.data_block.name for found in client.search(tags="fast")] == ["jump", "run"]
    assert head(client) == before + 1

    tab.card("walk").click()
    tab.field("Clips").press("Delete")
    expect(tab.page.get_by_role("alert")).to_contain_text('"shot"')
    assert head(client) == before + 1


def test_tags_typed_faster_than_the_server_replies_stay_apart(tab, client, demo):
    tab.go(select=demo["run"].id).field("Add a tag").focus()
    with tab.late_replies("Commit"):
        tab.page.keyboard.type("one\ntwo\n")
    expect(tab.button("Remove the tag two")).to_be_visible()
    assert client.get_data_block("run").info.tags == ("one", "two")
    expect(tab.field("Add a tag")).to_have_value("")


def test_downloads_hold_the_clip(tab, client, demo, tmp_path):
    tab.go(select=demo["run"].id)
    wanted = client.evaluate("run", seconds=0.2, format="world_positions")["hand.L"]
    for kind in "GLB", "BVH":
        tab.button("Download").click()
        with tab.page.expect_download() as download:
            tab.button(f"Download as {kind}").click()
        assert download.value.suggested_filename == f"run.{kind.lower()}"
        download.value.save_as(path := tmp_path / f"back.{kind.lower()}")
        (clip,) = client.import_files([path]).animations
        found = client.evaluate(clip.id, seconds=0.2, format="world_positions")["hand.L"]
        assert np.abs(found - wanted).max() < 1e-3


def test_a_drop_imports_the_good_files_and_says_what_is_wrong_with_the_rest(tab, client):
    tab.go(catalogue="takes")
    tab.sees("No clips match")
    good = take().encode()
    fbx = b"Kaydara FBX Binary  \0\x1a\0" + bytes(64)
    tab.drop({"a.bvh": good, "again.bvh": good, "cut.bvh": good[:60], "b.fbx": fbx, "c.txt": b"x"})
    tab.sees("Passed over 1 file")
    tab.sees("2 of 4 files not imported")
    rows = tab.field("Imports").get_by_role("listitem")
    expect(rows).to_contain_text(["1 clip", "Already in this library", "cut.bvh", "pegbar import"])
    expect(tab.card_names).to_have_text(["a"])
    assert client.get_data_block("animation/a").info.catalogue == "takes"

    with tab.page.expect_file_chooser() as chooser:
        tab.button("Import").click()
    chooser.value.set_files({"name": "b.bvh", "mimeType": "text/plain", "buffer": take(2).encode()})
    expect(tab.card_names).to_have_text(["a", "b"])


def test_an_import_shows_its_progress_and_is_cancelled(tab, client):
    tab.go().sees("No clips here yet")
    with tab.late_replies("UploadPiece"):
        tab.drop({"a.bvh": take().encode(), "b.bvh": take(2).encode()})
        tab.sees("Importing 1 of 2")
        expect(tab.field("Imports").get_by_role("progressbar")).to_have_count(2)
        tab.button("Cancel the import").click()
    expect(tab.field("Imports").get_by_role("listitem")).to_contain_text(["Cancelled"] * 2)
    assert list(client.list_data_blocks("animation")) == []


def test_a_dropped_folder_brings_the_buffers_and_images_of_its_gltf(tab, client, tmp_path):
    folder = tmp_path / "drop"
    write_textured(folder / "hero" / "hero.gltf")
    write(folder / "hero" / "maps" / "the skin.png", PNG)
    tab.go().sees("No clips here yet")
    # Only the browser itself can make the entries of a folder.
    devtools = tab.context.new_cdp_session(tab.page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})
    tab.sees("Import finished")
    expect(tab.field("Imports").locator("li p")).to_have_count(0)
    expect(tab.page.get_by_text("Passed over")).to_have_count(0)
    (clip,) = client.list_data_blocks("animation")
    assert tab.open(clip).drawn()["models"] == 1


def test_names_and_tags_stay_text(tab, client, demo):
    name, tag = "<img src=x onerror=alert(1)> & co", "<script>alert(2)</script>"
    note = "<b>bold</b>"
    with pegbar.Client(client.address, "<i>ana</i>") as ana, ana.edit(note) as edit:
        edit.update_info("walk", catalogue="<u>a", tags=[tag], description=note)
        edit.create_layer("walk", note)
        edit.publish("walk", note=note)
        edit.update_data_block("walk", name=name)
    planted = tab.page.locator("body :is(img, script, b, u), p i")
    tab.go(tag=tag, select=demo["walk"].id)
    expect(tab.card_names).to_have_text([name])
    expect(tab.button(f"Remove the tag {tag}")).to_be_visible()
    tab.sees("<u>a")
    expect(planted).to_have_count(0)
    tab.open(client.get_data_block(demo["walk"].id), panel="history")
    tab.sees("<i>ana</i>")
    expect(tab.button(note)).to_be_visible()
    expect(tab.page).to_have_title(f"{name} · Pegbar")
    expect(planted).to_have_count(0)


def test_previews_move_until_they_are_paused_and_follow_edits(new_tab, client, shot):
    tab = new_tab(moving=True).go(q="shot")
    canvas = tab.card("shot").locator("canvas[data-pose]")
    pictures = set()
    picture = lambda: canvas.evaluate("canvas => canvas.toDataURL()")  # noqa: E731
    tab.until(lambda: pictures.add(picture()) or len(pictures) >= 3)
    assert len(tab.calls("StreamPoses")) == 1

    tab.button("Pause the previews").click()
    expect(canvas).to_have_attribute("data-pose", "32")
    still = picture()
    with client.edit() as edit:
        edit.delete_keys("walk", pegbar.Selector(subtrees="thigh.L"))
    tab.until(lambda: picture() != still)
    canvas.hover(position={"x": 1, "y": 50}, modifiers=["Shift"])
    expect(canvas).to_have_attribute("data-pose", "0")


def test_the_first_screen_of_20000_clips_loads_one_page_and_the_visible_previews(tab, client, demo):
    with client.edit() as edit:
        for number in range(20_000 - len(demo)):
            edit.duplicate("ball", f"take {number}")
    tab.go().sees("20,000 clips")
    cards = tab.page.get_by_role("listbox").get_by_role("option")
    tab.until(lambda: cards.count() > 0)
    names = cards.evaluate_all(
        "all => all.filter(c => c.getBoundingClientRect().top < innerHeight).map(c => c.ariaLabel)"
    )
    expect(tab.page.locator(".card canvas[data-pose]")).to_have_count(len(names))
    assert len(names) < cards.count() < 30

    (search,) = tab.calls("Search")
    assert len(search.response().body()) < 40_000
    request = evaluation_service_pb2.StreamPosesRequest
    asked = [request.FromString(call.post_data_buffer[5:]) for call in tab.calls("StreamPoses")]
    subjects = [client.get_data_block(each.query.subject).name for each in asked]
    assert sorted(subjects) == sorted(names)
    assert tab.calls("ListKeys", "SummarizeKeys", "Evaluate", "ListDataBlocks") == []

    def scroll_on():
        tab.field("Clips").evaluate("grid => grid.scrollTo(0, grid.scrollHeight)")
        return re.fullmatch(r"take \d{3}", cards.last.get_attribute("aria-label"))

    tab.until(scroll_on)
    assert cards.count() < 30
    tab.field("Search the library").fill("take 19876")
    expect(tab.card_names).to_have_text(["take 19876"])
