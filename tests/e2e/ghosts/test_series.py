"""Each ghost is a plain evaluation of the state that its series shows."""

import pytest
from reference import stacks

import pegbar
from ghosts.arm import MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from ghosts.checks import FORMATS, assert_shows, colleague, xs
from harness import PATIENCE
from layers.plain_nla import RandomStacks
from layers.test_blender_stacks import STATIC
from pegbar import GhostSeries, GhostSettings, Reference, SharedDraft, View, joint_path
from pegbar.demo import create_demo
from pegbar.drafts import Draft
from sharing.test_limits import eventually

AROUND = {"before": 2, "after": 2, "step": 2.5, "frames": [3], "relative_frames": [0]}


def swing(client, animation, layer, joint, angle):
    edit = client.edit()
    path = joint_path(joint, "rotation_euler")
    edit.set_keys(animation, path, [4, 12], [(0, 0, angle), (angle, 0, 0)], layer=layer)
    edit.set_keys(animation, MOOD, [0, 9], [f"{joint} rises", f"at {angle}"], layer=layer)
    return edit


def test_every_kind_of_series_in_one_set(server, client):
    create_demo(client)
    with client.edit() as edit:
        edit.publish("walk")
        edit.create_animation("shot", rate=30)
        edit.create_layer("shot", "Base")
        edit.create_strip("shot", "Base", "stroll", source="walk", start=0, repeat=2)
        edit.create_layer("shot", "Tweak", mix_mode="combine")
    early = swing(client, "shot", "Tweak", "upper_arm.L", 0.3).commit().revision
    with client.edit() as edit:
        edit.publish("shot")
    published = edit.result.revision
    swing(client, "walk", "Base", "spine", 0.4).commit()
    later = swing(client, "shot", "Tweak", "forearm.L", 0.5).commit().revision
    swing(client, "shot", "Tweak", "upper_arm.L", 0.6).commit()

    mine, theirs = (swing(client, "shot", "Tweak", "shoulder.L", each) for each in (0.7, 0.8))
    own = swing(client, "shot", "Tweak", "hand.L", 0.9)
    pinned = client.edit()
    pinned.update_strip("shot", "stroll", source=Reference("walk", version=1))

    def drafted(*edits, revision=None):
        messages = tuple(each for edit in edits for each in edit.messages)
        return client.at(revision, draft=Draft(messages, "main"))

    cases = {
        "plain": ({}, drafted(mine), {}),
        "locked": ({"locked_revision": early}, client.at(early), {}),
        "revision": ({"compare_with": Reference("", revision=later)}, client.at(later), {}),
        "version": ({"compare_with": Reference("shot", version=1)}, client.at(published), {}),
        "swapped": ({"compare_with": Reference("walk", version=1)}, drafted(mine, pinned), {}),
        "muted": ({"view": View(mute="Tweak")}, drafted(mine), {"mute": "Tweak"}),
        "soloed": ({"view": View(solo="Tweak")}, drafted(mine), {"solo": "Tweak"}),
        "committed": ({"without_draft": True}, client, {}),
        "what if": ({}, drafted(mine, own), {}),
        "what if then": ({"locked_revision": early}, drafted(own, revision=early), {}),
        "shared": ({"shared_draft": SharedDraft("ben")}, drafted(theirs), {}),
    }
    series = [GhostSeries(name, **AROUND, **fields) for name, (fields, _, _) in cases.items()]
    settings = GhostSettings(series, values="all")
    drafts = {"what if": own, "what if then": own}
    with colleague(server) as ben, ben.presence("shot") as presence:
        presence.preview(theirs)
        eventually(lambda: client.get_team().presences[0].draft)
        for format in FORMATS:
            for part in ({}, {"subtrees": "forearm.L"}):
                ghosts = drafted(mine).ghosts(
                    "shot", 8, settings, series_drafts=drafts, format=format, **part
                )
                for name, (_, reader, view) in cases.items():
                    assert_shows(ghosts, name, reader, "shot", **view)
        whole = drafted(mine).ghosts("shot", 8, settings, series_drafts=drafts)
    assert len({whole.of_series(name).values.tobytes() for name in cases}) == len(cases) - 1
    states = {each.name: (each.revision, each.version) for each in whole.series_states}
    assert [states[name] for name in ("plain", "locked", "revision", "version", "swapped")] == [
        *[(None, 0), (early, 0), (later, 0), (None, 1), (None, 1)]
    ]
    order = list(zip(whole.frames, whole.series))
    assert order == sorted(order)


def test_ghosts_of_random_stacks_now_and_before_an_edit(client):
    for seed in range(25):
        with client.edit() as edit:
            subject, _ = stacks.create(edit, f"seed {seed}", STATIC, RandomStacks(seed).stack())
        before = edit.result.revision
        with client.edit() as edit:
            edit.create_layer(f"animation/seed {seed}", "Lift", mix_mode="add")
            edit.set_keys(f"animation/seed {seed}", "location[1]", [2, 9], [0, 1], layer="Lift")
        series = [
            GhostSeries("now", before=3, after=3, step=0.75),
            GhostSeries("keys", before=3, after=3, keys_only=True),
            GhostSeries("locked", range=(-2, 12), step=0.5, locked_revision=before),
        ]
        format = FORMATS[seed % 3]
        ghosts = client.ghosts(subject, 4.25, GhostSettings(series, values="all"), format=format)
        for name, reader in (("now", client), ("keys", client), ("locked", client.at(before))):
            assert_shows(ghosts, name, reader, subject)
        locked = ghosts.of_series("locked")
        fresh = client.evaluate(subject, locked.frames, format=format).values
        moved = abs(fresh - locked.values).reshape(len(locked), -1).max(axis=1) > 1e-3
        assert locked.stale[moved].all(), seed
        assert not ghosts.of_series("now").stale.any()


def test_a_locked_ghost_is_stale_only_where_a_refresh_would_change_it(client):
    locked = GhostSeries(frames=[5, 15, 25, 35], locked_revision=create_arm(client))

    def stale(**query):
        ghosts = client.ghosts("shot", 0, locked, **query)
        assert xs(ghosts) == [5, 15, 25, 35]
        return ghosts.frames[ghosts.stale].tolist()

    assert stale() == []
    bend(client).commit()
    assert (stale(), stale(targets="root"), stale(mute="Bend")) == ([15, 25], [], [])
    with client.edit() as edit:
        edit.set_keys("shot", MOOD, 30, "sad", layer="Base")
    assert stale(targets="root") == [35]
    client.undo()
    client.undo()
    assert stale() == []


def test_a_lock_outlasts_what_its_series_names(client):
    create_arm(client)
    with client.edit() as edit:
        edit.publish("shot")
    move_root(client, 10, 0).commit()
    create_scene(client)
    swap = Reference("shot", version=1)
    series = GhostSeries(frames=[10], locked_revision=client.revision(), compare_with=swap)
    with client.stream_ghosts("one", 0, series) as stream:
        assert xs(stream.next(PATIENCE)) == [10]
        with client.edit() as edit:
            edit.assign("hero", None)
        ghosts = stream.next(PATIENCE)
        assert (xs(ghosts), ghosts.stale.tolist()) == ([10], [True])
        client.undo()
        assert stream.next(PATIENCE).stale.tolist() == [False]
    with client.edit() as edit:
        edit.update_data_block("shot", name="take")
    renamed = GhostSeries(**{**vars(series), "compare_with": Reference("take", version=1)})
    assert xs(client.ghosts("one", 0, renamed)) == [10]


def test_a_state_that_lacks_the_soloed_layer_has_a_problem_and_the_rest_show(client):
    first = create_arm(client)
    bend(client).commit()
    series = [GhostSeries(before=1), GhostSeries(before=1, locked_revision=first)]
    ghosts = client.ghosts("shot", 20, series, solo="Bend")
    assert ghosts.series.tolist() == [0]
    assert "Bend" in ghosts.series_states[1].problem


def test_another_state_is_fitted_to_the_layout_by_name(client):
    first = create_arm(client)
    create_scene(client)
    old = client.revision()
    with client.edit() as edit:
        edit.update_data_block("hero", name="lead")
        edit.create_object("extra", properties={"location": (1, 2, 3)})
        edit.update_collection("cast", objects=["extra", "prop", "lead"])
    ghosts = client.ghosts("one", 0, GhostSeries(frames=[5], locked_revision=old))
    assert ghosts.series_states[0].missing_targets == ("extra",)
    assert [ghosts[name][0, 0, 3] for name in ("extra", "prop", "lead:root")] == [0, 7, 5]
    with pytest.raises(pegbar.NotFoundError, match=f"does not exist at revision {first}"):
        client.ghosts("one", 0, GhostSeries(before=1, locked_revision=first))


def test_objects_collections_and_parts(client):
    create_arm(client)
    create_scene(client)
    with client.edit() as edit:
        edit.create_object("sword", parent="hero", parent_joint="hand")
        edit.create_collection("arms", ["sword"])
        edit.update_scene("one", collections=["cast", "arms"])

    def shown(subject="one", saved=(), **query):
        settings = GhostSettings(GhostSeries("s", before=2), subtrees=saved)
        ghosts = client.ghosts(subject, 21, settings, **query)
        assert_shows(ghosts, "s", client, subject)
        return set(ghosts.targets), ghosts.properties.targets

    hero, mood = {"hero:root", "hero:elbow", "hero:hand"}, (f"hero:{MOOD}",)
    assert shown() == ({*hero, "prop", "sword"}, mood)
    assert shown(subtrees="prop") == ({"prop"}, ())
    assert shown(subtrees="hero") == ({*hero, "sword"}, mood)
    assert shown(subtrees="hero:hand") == ({"hero:hand", "sword"}, mood)
    assert shown(saved="collection/arms", targets="prop") == ({"prop", "sword"}, ())
    assert shown("cast") == ({*hero, "prop"}, mood)
    assert shown("hero", subtrees="elbow") == ({"elbow", "hand"}, (MOOD,))


def test_an_onion_skin_has_its_cels_and_those_that_only_the_past_has(client):
    cel = '["mouth"]'
    with client.edit() as edit:
        edit.create_drawing_set("mouths", ["A", "E", "O"], properties={cel: "A"})
        edit.create_animation("talk")
        edit.create_slot("talk", "mouths", type="drawing_set")
        edit.create_layer("talk", "Base")
        edit.set_keys("talk", cel, [0, 2, 4, 7], ["O", "A", None, "E"])
        edit.assign("mouths", "talk")
        edit.create_object("face", data="mouths")
    old = edit.result.revision
    with client.edit() as edit:
        edit.set_keys("talk", cel, 0, "E")
    skin = {"before": 2, "after": 2, "keys_only": True}
    series = [GhostSeries("now", **skin), GhostSeries("old", **skin, locked_revision=old)]
    for part in ({}, {"subtrees": "face"}):
        ghosts = client.ghosts("face", 3, series, **part)
        now, then = ghosts.of_series("now"), ghosts.of_series("old")
        assert now.frames.tolist() == then.frames.tolist() == [0, 2, 4, 7]
        assert now.properties.names(f"drawing_set/mouths:{cel}") == ["E", "A", None, "E"]
        assert then.properties.names(f"drawing_set/mouths:{cel}") == ["O", "A", None, "E"]
        assert then.stale.tolist() == [True, False, False, False]


def test_all_values_are_those_of_the_part(client):
    create_arm(client)
    bend(client).commit()
    settings = GhostSettings(GhostSeries(frames=[15]), values="all")
    values = client.ghosts("shot", 0, settings, subtrees="elbow").properties
    assert set(values.targets) == {joint_path("elbow", "rotation_euler"), MOOD}
    values = client.ghosts("shot", 0, settings).properties
    assert values[ROOT_X.removesuffix("[0]")].tolist() == [[15, 0, 0]]


@pytest.mark.parametrize(
    ("file", "part"), [("bvh/cmu_02_04_jump.bvh", "LeftHand"), ("gltf/Fox.glb", "b_Tail01_012")]
)
def test_ghosts_of_real_files(client, shared, file, part):
    clip = client.import_files([shared / "files" / file]).animations[0].id
    old = Reference("", revision=client.revision())
    with client.edit() as edit:
        edit.scale_keys(clip, time_factor=1.25)
    series = [
        GhostSeries("keys", before=4, after=4, step=3, keys_only=True),
        GhostSeries("old", before=4, after=4, step=3, compare_with=old),
    ]
    for query in ({}, {"subtrees": part}):
        ghosts = client.ghosts(clip, 40, GhostSettings(series, values="all"), **query)
        assert_shows(ghosts, "keys", client, clip)
        assert_shows(ghosts, "old", client.at(old.revision), clip)
        keys = client.get_keys(clip, next(client.list_channels(clip)).path).frames
        wanted = [*keys[keys < 40][-3::-3][3::-1], *keys[keys > 40][2::3][:4]]
        assert ghosts.of_series("keys").frames == pytest.approx(wanted)
