"""Filing, and finding again."""

import hashlib
import subprocess
from fractions import Fraction

import pytest

from harness import PATIENCE, PEGBARD
from library.studio import PNG, commit, create_clip, found, joints
from pegbar import Info, Joint, Preview


def create_named(client, *names):
    with client.edit() as edit:
        for name in names:
            edit.create_animation(name)


@pytest.fixture
def filed(client, heroes):
    """Five clips, which differ in every way that can be searched for."""
    with heroes.edit() as edit:
        edit.update_info("walk", catalogue="hero/ground", tags=["loop", "calm"], author="Zoë")
        edit.update_info("run", catalogue="hero/ground/fast", tags="loop", description="A dash")
        edit.publish("walk", "final", note="Feet planted", status="approved")
        edit.publish("run")
    with client.edit() as edit:
        tailed = edit.create_skeleton("beast", [*joints(), Joint("tail", 0)])
        create_clip(edit, "prowl", skeleton=tailed, rate=5, info=Info("heroine", ["calm"]))
        create_clip(edit, "flinch", rate="30000/1001", info=Info(kind="snippet"))
        edit.create_animation("blank")
    return lambda *text, **settings: sorted(
        found(client.search(*text, types="animation", **settings))
    )


def test_info_is_tidied_and_kept(client, heroes):
    commit(heroes, "update_info", "walk", catalogue=" hero // ground/", tags=["b", "A", "a"])
    commit(heroes, "tag", "walk", "c", remove="B")
    commit(heroes, "update_info", "walk", preview_frame=0)
    commit(heroes, "set_preview", "walk", PNG)
    info = client.get_data_block("walk").info
    assert (info.catalogue, [t.lower() for t in info.tags]) == ("hero/ground", ["a", "c"])
    assert (info.author, info.preview_frame) == ("tester", 0)
    assert info.preview == hashlib.sha256(PNG).hexdigest()
    assert client.get_preview("walk") == Preview(PNG, "image/png")
    assert client.search("walk").page[0].info == info
    commit(heroes, "update_info", "walk", catalogue="", tags=(), preview_frame=())
    commit(heroes, "set_preview", "walk", None)
    assert (client.get_data_block("walk").info, client.get_preview("walk")) == (
        Info(author="tester"),
        None,
    )


def test_each_condition_narrows_the_search(filed):
    assert filed() == ["blank", "flinch", "prowl", "run", "walk"]
    assert filed(libraries="heroes") == filed(catalogues="HERO") == ["run", "walk"]
    assert filed(catalogues=["hero/ground/fast", "heroine"]) == ["prowl", "run"]
    assert filed(tags=["LOOP", "calm"]) == filed(authors="zoë") == ["walk"]
    assert [filed(statuses=each) for each in ("approved", "work_in_progress")] == [
        ["walk"],
        ["run"],
    ]
    assert filed(statuses="unpublished") == ["blank", "flinch", "prowl"]
    assert filed(kinds="snippet") == filed(rates=Fraction(30000, 1001)) == ["flinch"]
    assert filed(min_seconds=2, max_seconds=2) == filed(rates=[5, 6]) == ["prowl"]
    assert filed(compatible_with="figure") == ["flinch", "run", "walk"]
    everyone = ["flinch", "prowl", "run", "walk"]
    assert filed(compatible_with="prowl") == everyone
    assert filed(compatible_with="figure", min_joint_share=0.75) == everyone


def test_text_is_found_in_every_field_by_its_start(filed):
    for text in ("WAL", "zoe", "final", "plant", "calm ground"):
        assert filed(text) == ["walk"], text
    assert filed("dash") == filed("fast") == ["run"]
    assert filed("dash planted") == []


def test_typos_are_forgiven_and_reported(client):
    create_named(client, "pirouette", "stagger", "swagger")
    results = client.search("piruette")
    assert (found(results), results.corrections) == (["pirouette"], {"piruette": ("pirouette",)})
    results = client.search("stagger")
    assert (found(results), results.corrections) == (["stagger"], {})


def test_any_script_is_found_in_any_letter_case(client):
    wanted = {
        "ХОДЬ": "ходьба",
        "τρέξ": "ΤΡΈΞΙΜΟ",
        "歩く": "歩くループ",
        "elan": "Élan",
        "مشي": "مشي سريع",
    }
    create_named(client, *wanted.values())
    assert {text: found(client.search(text)) for text in wanted} == {
        text: [name] for text, name in wanted.items()
    }


def test_quotes_operators_and_sql_are_just_text(client):
    odd = [
        'say "hello',
        "this OR that",
        "NOT today",
        "NEAR(door window)",
        "name:value* ^first",
        "x'); DROP TABLE search; --",
        "100% {real}_deal\\",
    ]
    create_named(client, *odd, "this", "that", "today")
    for name in odd:
        assert found(client.search(name)) == [name]
        commit(client, "update_info", name, tags=name, catalogue=name, author=name)
        assert found(client.search(tags=name, catalogues=name, authors=name)) == [name]
    assert found(client.search("' OR 1=1 --")) == []
    assert found(client.search(catalogues="%")) == found(client.search(tags="*")) == []
    for text in ('"', '""', "*", "(", "-", "'"):
        assert set(found(client.search(text))) <= {*odd, "this", "that", "today"}
    assert client.search().total_count == 10


def test_results_are_sorted(client, filed):
    def order(name, **settings):
        return found(client.search(types="animation", order=name, **settings))

    commit(client, "tag", "prowl", "new")
    assert order("length")[:2] == ["blank", "flinch"]
    assert order("length", descending=True)[0] == order("update_time")[-1] == "prowl"
    create_named(client, "a walk", "Take 10", "take 9")
    assert found(client.search("take", order="name")) == ["take 9", "Take 10"]
    assert found(client.search("walk")) == ["walk", "a walk"]


def test_pages_neither_repeat_nor_skip_while_the_library_changes(client):
    names = [f"clip {number}" for number in range(25)]
    create_named(client, *names)
    first = client.search("clip", order="name", page_size=10)
    assert (found(first.page), first.total_count) == (names[:10], 25)
    commit(client, "delete_data_block", "clip 0")
    second = client.search("clip", order="name", page_size=10, page_token=first.next_page_token)
    assert (found(second.page), found(first)) == (names[10:20], names)


def test_facets_say_what_each_choice_would_find(client, filed):
    facets = ("library", "catalogue", "tag", "rate", "status")
    results = client.search(types="animation", libraries="heroes", facets=facets)
    assert {name: facet.counts for name, facet in results.facets.items()} == {
        "library": {"main": 3, "heroes": 2},
        "catalogue": {"hero": 2, "hero/ground": 2, "hero/ground/fast": 1},
        "tag": {"loop": 2, "calm": 1},
        "rate": {"24": 2},
        "status": {"approved": 1, "work_in_progress": 1},
    }
    assert client.search(facets="tag", facet_size=1).facets["tag"].truncated


def test_a_result_follows_its_data_block(client, heroes):
    commit(client, "create_object", "hero", animation="walk")
    commit(heroes, "scale_keys", "walk", time_factor=2.4)
    commit(heroes, "update_data_block", "walk", name="stroll")
    (result,) = client.search("stroll")
    assert (result.seconds, result.rate, result.user_count) == (pytest.approx(1), 24, 1)
    assert found(client.search("walk")) == []


def test_a_reindex_finds_clips_at_any_depth_and_under_dot_folders(server, client):
    catalogues = ["top", "top/.hidden/3/4/5/6", "/".join(["top", *map(str, range(2, 13))])]
    with client.edit() as edit:
        for number, catalogue in enumerate(catalogues):
            create_clip(edit, f"clip {number}", skeleton=None, info=Info(catalogue))
    before = list(client.search("clip"))
    server.stop()
    subprocess.run([PEGBARD, "reindex", "--data", server.data], check=True, timeout=PATIENCE)
    server.start()
    assert list(client.search("clip")) == list(client.search(catalogues="top")) == before
    assert [result.info.catalogue for result in before] == catalogues
