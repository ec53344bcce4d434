"""What is done through one server, seen through another."""

import grpc
import pytest

from harness import pegbard
from sharing.api import (
    ONE_BEFORE,
    Api,
    animation,
    batch,
    floats,
    key,
    library,
    next_commit,
    next_team,
    query,
    reason_of,
    refused,
    request_of,
)

BVH = b"""HIERARCHY
ROOT hips { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition End Site { OFFSET 0 1 0 } }
MOTION
Frames: 2
Frame Time: 0.04
0 0 0
1 2 3
"""
GHOSTS = f"query {{ pose {{ {query('hand')} }} playhead: 1 {ONE_BEFORE} }}"


@pytest.fixture
def pair(serve_store, database):
    return serve_store(database), serve_store(database)


@pytest.fixture
def ana(pair):
    """A caller of the first server, who has made the Animation "shot"."""
    caller = Api(pair[0].address, "ana")
    caller.commit(*animation(), key("hand", 0, 0))
    return caller


@pytest.fixture
def ben(pair):
    """A caller of the second."""
    return Api(pair[1].address, "ben")


def elsewhere(caller, other):
    """The same caller, on the other's server."""
    return Api(other.address, caller.author, caller.token)


def test_a_caller_sees_its_own_writes_retries_once_and_undoes_anywhere(ana, ben):
    there = elsewhere(ana, ben)
    for value in range(1, 30):
        writer, reader = (ana, there) if value % 2 else (there, ana)
        writer.commit(key("hand", 0, value), *animation(f"take{value}"))
        assert reader.value("hand") == value
        assert reader("Search", "text: 'take'").total_count == value
        assert reader.keys("hand", f"take{value}") == {}
    request = batch(key("hand", 0, 50), rest="request_id: 'once'")
    racing = [caller.start("Commit", request) for caller in (ana, there)]
    assert [attempt.result().revision for attempt in racing] == [31, 31]
    with refused("CONFLICT", '"ana" changed'):
        ben.commit(key("hand", 0, 7), rest="base_revision: 30")
    there("Undo")
    assert ana.value("hand") == 29


def test_watches_and_ghosts_are_pushed_another_servers_commits(ana, ben):
    watch = ben.watch("data_blocks: 'shot' progress_seconds: 3600")
    ghosts = ben("StreamGhosts", GHOSTS)
    assert floats(next(ghosts).set) == [0]
    revision = ana.commit(key("hand", 0, 4))
    assert next_commit(watch).revision == revision
    assert floats(next(ghosts).set) == [4]


def test_a_streams_request_sees_what_its_caller_wrote_elsewhere(ana, ben):
    playback = ben(
        "StreamPlayback", f"query {{ {query('hand')} }} cue {{ animation: 'shot' }} time: 0"
    )
    next(playback)
    for value in range(1, 20):
        revision = ana.commit(key("jaw", 0, value))
        playback.send(f"time: {value}")
        assert next(playback).revision == revision


def test_a_lock_holds_on_every_server_and_only_one_of_two_rivals_gets_it(ana, ben):
    watch = ben.watch("with_team: true")
    held = ana("AcquireLock", "data_block: 'shot' note: 'Polishing'").lock
    with refused("LOCKED", "Polishing"):
        ben.commit(key("hand", 0, 1))
    assert next_team(watch, lambda team: team.locks).locks[0].id == held.id
    elsewhere(ana, ben)("ReleaseLock", f"lock: '{held.id}'")
    elsewhere(ben, ana).commit(key("hand", 0, 1))
    for _ in range(10):
        racing = {each: each.start("AcquireLock", "data_block: 'shot'") for each in (ana, ben)}
        (winner,) = [each for each, attempt in racing.items() if not attempt.exception()]
        winner("ReleaseLock", f"lock: '{racing[winner].result().lock.id}'")


def test_a_token_works_everywhere_at_once_and_its_revocation_ends_streams(database, ana, ben):
    unnamed = ben.watch()
    secret = pegbard("token", "create", "--store", database, "root", "--role", "admin").strip()
    with refused("UNAUTHENTICATED"):
        list(unnamed)
    root = Api(ana.address, token=secret)
    made = root.token_for("cy", "editor")
    cy = elsewhere(made, ben)
    streams = [cy.watch("progress_seconds: 3600"), cy("StreamGhosts", GHOSTS)]
    next(streams[1])
    root("RevokeToken", f"token: '{made.id}'")
    root.commit(key("hand", 0, 1))
    for stream in streams:
        with pytest.raises(grpc.RpcError) as ended:
            next(stream)
        assert reason_of(ended.value) == "UNAUTHENTICATED"
    with refused("UNAUTHENTICATED", "revoked"):
        cy.head()
    assert "revoked" in pegbard("token", "ls", "--store", database)


def test_a_presence_and_its_draft_reach_other_servers_as_far_as_they_may_be_seen(ana, ben):
    ana.commit(library("secret"))
    root = ana.token_for("root", "admin")
    lead, guest = (
        elsewhere(root.token_for(user, role), ben)
        for user, role in [("lead", "reader"), ("guest", "reader:main")]
    )
    watch = lead.watch("with_team: true")
    shared = "settings { series { frames: 0 shared_draft { user: 'root' } } }"
    ghosts = lead("StreamGhosts", f"query {{ pose {{ {query('hand')} }} {shared} }}")
    next(ghosts)
    draft = f"draft {{ {key('hand', 0, 4)} }}"
    root("SetPresence", f"presence {{ id: 'maya' data_block: 'shot' playhead: 12 {draft} }}")
    (seen,) = guest("GetTeam").team.presences
    assert (seen.user, seen.playhead, len(seen.draft)) == ("root", 12, 1)
    assert list(next_team(watch).presences) == [seen]
    assert floats(next(ghosts).set) == [4]

    hidden = f"draft {{ {library('unannounced')} }} library: 'secret'"
    root("SetPresence", f"presence {{ id: 'maya' data_block: '{seen.data_block}' {hidden} }}")
    assert [len(each("GetTeam").team.presences[0].draft) for each in (lead, guest)] == [1, 0]
    elsewhere(root, ben)("ClearPresence", "presence: 'maya'")
    assert not root("GetTeam").team.presences


def test_a_typo_is_corrected_only_to_words_that_the_caller_may_read(ana, ben):
    ana.commit(library("secret"), *animation("walk"))
    ana.commit(*animation("talk"), *animation("dragon"), rest="library: 'secret'")
    root = ana.token_for("root", "admin")
    guest = elsewhere(root.token_for("guest", "reader:main"), ben)

    def taken_for(caller, word):
        return [list(each.taken_for) for each in caller("Search", f"text: '{word}'").corrections]

    assert (taken_for(root, "dragun"), taken_for(guest, "dragun")) == ([["dragon"]], [])
    assert (taken_for(root, "talk"), taken_for(guest, "talk")) == ([], [["walk"]])


def test_pieces_that_one_server_took_are_imported_by_another(ana, ben):
    pieces = ""
    for caller, data in [(ana, BVH[:50]), (ben, BVH[50:])]:
        upload = request_of("UploadPiece")
        upload.data = data
        pieces += f" pieces: '{caller('UploadPiece', upload).piece}'"
    ben("ImportFiles", f"sources {{ file {{ name: 'stroll.bvh' size: {len(BVH)} {pieces} }} }}")
    found = ana("Search", "text: 'strol'")
    assert "stroll" in {result.data_block.name for result in found.results}


def test_the_operator_prunes_and_reindexes_beside_running_servers(postgres, database, ana, ben):
    for value in range(1, 4):
        head = ana.commit(key("hand", 0, value))
    assert ben.value("hand", rest="read { revision: 2 }") == 1
    assert f"from revision {head}" in pegbard("prune", "--store", database, "--keep-days", 0)
    for caller in (ana, ben):
        with refused("REVISION_UNAVAILABLE", "pruned"):
            caller.value("hand", rest="read { revision: 2 }")
    postgres.sql("UPDATE pegbar.items SET summary = 'damaged'", database)
    with refused("DAMAGED", "reindex"):
        ben("Search")
    pegbard("check", "--store", database, check=False)
    pegbard("reindex", "--store", database)
    assert (ben("Search").total_count, ben.head(), ben.value("hand")) == (1, head + 1, 3)
    assert pegbard("check", "--store", database).startswith("ok")
