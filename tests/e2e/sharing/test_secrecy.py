"""Nothing of a library reaches a caller who may not read it."""

import struct

import grpc
import pytest
from google.protobuf import descriptor_pb2

from sharing.api import (
    METHODS,
    address,
    animation,
    batch,
    key,
    layer,
    library,
    link,
    next_commit,
    query,
    reason_of,
    refused,
)

# Every name in the hidden library has this in it, and every key this value.
MARK = "dragon"
VALUE = 7777.25
ID = "d" * 32
IN_HIDDEN = "library: 'dragonfilm' message: 'For the dragon'"


@pytest.fixture
def guest(admin):
    """An editor of "main", whose data-blocks use a hidden clip and are used by one."""
    lead = admin.token_for("dragontamer", "admin")
    info = "info { tags: 'dragontag' catalogue: 'dragons' description: 'walk' }"
    admin.commit(*animation("walk"), key("foot", [0, 9], [1, 1], "walk"))
    lead.commit(
        library("dragonfilm"),
        *animation("dragonflight", f"id: '{ID}' {info}"),
        *animation("dragonegg"),
        key("hand", [0, 9], [VALUE, VALUE], ID),
        key("dragonwing", 0, VALUE, ID),
        f"set_keys {{ channel {{ animation: '{ID}' path: 'location[0]' }} "
        f"keys {{ frames: 0 values: {VALUE} }} }}",
        f"create_event {{ animation: '{ID}' event {{ name: 'dragonroar' frame: 1 }} }}",
        link("walk", ID),
        f"publish {{ data_block: '{ID}' name: 'dragoncut' }}",
        "delete_data_block { data_block: 'dragonegg' }",
        rest=IN_HIDDEN,
    )
    source = f"animation {{ source {{ data_block: '{ID}' }} }}"
    admin.commit(
        key("hand", [0, 9], [2, 2]),
        layer("Linked"),
        f"create_strip {{ animation: 'shot' strip {{ layer: 'Linked' {source} }} fit: true }}",
        "publish { data_block: 'shot' }",
    )
    admin.commit(*animation("reel"), key("hand", 0, 3, "reel"), link("shot", "reel", "version: 1"))
    lead("AcquireLock", f"data_block: '{ID}' note: 'dragon'")
    lead("SetPresence", f"presence {{ id: 'dragon' data_block: '{ID}' }} seconds: 600")
    draft = f"draft {{ {link('dragonflight', 'reel')} }}"
    admin("SetPresence", f"presence {{ id: 'a' data_block: 'reel' {draft} }} seconds: 600")
    return admin.token_for("guest", "editor:main")


def import_hidden(admin):
    """Returns the id of a Skeleton with a model."""
    gltf = '{"asset": {"version": "2.0"}, "nodes": [{"name": "dragonclaw"}], "materials": [{}]}'
    piece = admin("UploadPiece", f"data: '{gltf}'").piece
    file = f"file {{ name: 'dragon.gltf' size: {len(gltf)} pieces: '{piece}' }}"
    result = admin("ImportFiles", f"sources {{ {file} digest: '{ID * 2}' }} {IN_HIDDEN}")
    return result.skeletons[0].id


def reads(skeleton):
    yield "GetModel", f"skeleton: '{skeleton}'"
    yield "FindImports", f"digests: '{ID * 2}'"
    yield "ListLibraries", ""
    yield "GetCaller", ""
    yield "GetUndoState", ""
    yield "GetTeam", ""
    yield "Watch", "after_revision: 0 with_team: true progress_seconds: 0.05"
    yield "Watch", "after_revision: 1 data_blocks: 'shot' progress_seconds: 0.05"
    yield "ExportBundle", "libraries: 'main' json: true"
    facets = "facets: [FACET_LIBRARY, FACET_TAG, FACET_CATALOGUE, FACET_AUTHOR]"
    for text in ("", "walk", "drag", "dragun"):
        yield "Search", f"text: '{text}' {facets}"
        yield "SearchMotion", f"among {{ text: '{text}' }}"
    for name in ("ListDataBlocks", "ListLinks", "ListOrphans", "ListTrash", "ListHistory"):
        yield name, "all_libraries: true"
        yield name, "read { library: 'absent' }"
    versions = ["", "read { within { data_block: 'shot' version: 1 } }", "read { revision: 4 }"]
    for read in versions:
        yield "ListDataBlocks", f"all_libraries: true {read}"
        for name in ("shot", "reel", "walk", ID):
            yield from ((call, f"{request} {read}") for call, request in reads_of(name))


def reads_of(name):
    for call in ("GetDataBlock", "GetBinding", "ListVersions", "GetPreview", "ListHistory"):
        yield call, f"data_block: '{name}'"
    for part in ("Slots", "Layers", "Strips", "ChannelSets", "NamedRanges", "Events"):
        yield f"List{part}", f"animation: '{name}'"
    yield "ListJoints", f"skeleton: '{name}'"
    yield "MapJoints", f"source {{ data_block: '{name}' }}"
    yield "SearchMotion", f"like {{ animation {{ data_block: '{name}' }} }}"
    yield "ListUsers", f"data_block: '{name}' transitive: true"
    yield "ListLinks", f"data_block: '{name}' with_indirect: true"
    yield "ListChannels", f"channels {{ animation: '{name}' }}"
    yield "SummarizeKeys", f"channels {{ animation: '{name}' }} range {{ start: 0 end: 9 }}"
    yield "FindEvents", f"animation: '{name}' start: 0 end: 9"
    scope = f"{{ channels {{ animation: '{name}' }} range {{ end: 9 }} }}"
    yield "CheckMotion", f"scope {scope}"
    yield "FindTransitions", f"source {scope} target {scope}"
    yield "TryEdits", f"edits {{ smooth_motion {{ scope {scope} }} }}"
    yield "ListKeys", address("hand", name, "Base")
    yield "BlameKeys", address("hand", name, "Base")
    yield "ExportFile", f"format: FILE_FORMAT_USDA clips {{ animation: '{name}' }}"
    yield "ExportBundle", f"data_blocks: '{name}' json: true"
    yield "ExportBundle", f"data_blocks: '{name}' json: true without_links: true"
    pose = f"{{ subject: '{name}' format: POSE_FORMAT_PROPERTY_VALUES }}"
    yield "Evaluate", f"query {pose} times {{ list {{ values: 1 }} }}"
    yield "StreamPoses", f"query {pose} times {{ list {{ values: 1 }} }}"
    yield "SampleShutter", f"query {pose} times {{ list {{ values: 1 }} }}"
    yield "GetTrails", f"query {{ subject: '{name}' }}"
    yield "Explain", f"""query {pose} path: '["hand"]' frame: 1"""
    for state in (
        "",
        "keys_only: true",
        "locked_revision: 4",
        "compare_with { version: 1 }",
        f"compare_with {{ data_block: '{ID}' version: 1 }}",
        "shared_draft { user: 'root' }",
    ):
        settings = f"settings {{ series {{ before: 1 {state} }} }}"
        yield "GetGhosts", f"query {{ pose {pose} playhead: 2 {settings} }}"
    for before in ("revision: 3", "version: 1", "data_block: 'walk'"):
        yield (
            "Diff",
            f"before {{ source {{ {before} }} }} after {{ source {{ data_block: '{name}' }} }}",
        )
    yield "ListImpacts", f"candidate {{ data_block: '{name}' }}"
    draft = f"draft {{ {key('foot', 1, 5, name, 'Base')} }}"
    yield "ListImpacts", f"candidate {{ data_block: '{name}' }} {draft}"
    yield "EvaluatePlayback", f"query {pose} cues {{ animation: '{name}' }} times: 0"


def answer(caller, call, request):
    """All the bytes that come back."""
    received = b""
    try:
        reply = caller(call, request)
        for message in reply if METHODS[call].server_streaming else [reply]:
            received += message.SerializeToString()
            if call == "Watch" and message.revision == message.head_revision:
                reply.cancel()
                break
    except grpc.RpcError as error:
        if reason_of(error) in ("INTERNAL", "DAMAGED", "UNAVAILABLE"):
            raise
        received += f"{reason_of(error)} {error.details()}".encode()
    return received


def tells(received):
    return MARK.encode() in received or struct.pack("<f", VALUE) in received


def test_no_read_tells_of_a_hidden_library_even_once_it_is_cached(admin, guest):
    skeleton = import_hidden(admin)
    without_effects = descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS
    assert {call for call, _ in reads(skeleton)} | {"ListTokens"} == {
        name for name, m in METHODS.items() if m.GetOptions().idempotency_level == without_effects
    }
    telling = set()
    for call, request in reads(skeleton):
        if tells(answer(admin, call, request)):
            telling.add(call)
        received = answer(guest, call, request)
        assert not tells(received), (call, request, received)
    assert len(telling) >= 23
    assert telling >= {"GetGhosts", "GetTrails", "SampleShutter", "Diff", "ListImpacts", "Explain"}
    assert telling >= {"GetModel", "ExportFile"}
    find = f"digests: '{ID * 2}' read {{ library: 'dragonfilm' }}"
    assert skeleton.encode() in answer(admin, "FindImports", find)
    assert skeleton.encode() not in answer(guest, "FindImports", find)


def test_what_is_hidden_answers_as_what_is_not_there(guest):
    for hidden, absent in [
        ("dragonflight", "dragonflighx"),
        ("dragonegg", "dragonegx"),
        (ID, "e" * 32),
    ]:
        for call, request in [
            ("GetDataBlock", "data_block: 'X'"),
            ("ListHistory", "data_block: 'X'"),
            ("Watch", "data_blocks: 'X'"),
            ("AcquireLock", "data_block: 'X'"),
            ("Commit", batch(link("X"))),
            ("Commit", batch("restore_data_blocks { data_blocks: 'X' }")),
        ]:
            there = answer(guest, call, request.replace("X", hidden))
            other = answer(guest, call, request.replace("X", absent))
            assert there == other.replace(absent.encode(), hidden.encode())
    for call, request in [
        ("ListDataBlocks", "read { library: 'X' }"),
        ("Search", "libraries: 'X'"),
        ("Watch", "libraries: 'X'"),
        ("Commit", batch(library("X"))),
        ("Commit", batch(*animation("new"), rest="library: 'X'")),
        ("Commit", batch("move_data_blocks { data_blocks: 'walk' library: 'X' }")),
    ]:
        there = answer(guest, call, request.replace("X", "dragonfilm"))
        assert there == answer(guest, call, request.replace("X", "nofilm")).replace(
            b"nofilm", b"dragonfilm"
        )


def test_a_hidden_link_plays_nothing_and_says_so_and_counts_show_only_what_is_seen(admin, guest):
    for name in ("shot", "reel"):
        request = f"query {{ {query('hand', name)} }} times {{ list {{ values: 1 }} }}"
        assert "may not read" in guest("Evaluate", request).layout.warnings[0]
        assert (guest.value("hand", 1, name), admin.value("hand", 1, name)) == (2, VALUE)
    users = guest("ListUsers", "data_block: 'walk'")
    assert (
        users.user_count == len(users.users) < admin("ListUsers", "data_block: 'walk'").user_count
    )
    assert guest("Search", "text: 'walk'").total_count == 1
    (presence,) = guest("GetTeam").team.presences
    assert (presence.user, list(presence.draft)) == ("root", [])


def test_no_edit_copies_names_or_breaks_what_is_hidden(admin, guest):
    for edit in [
        "delete_data_block { data_block: 'walk' }",
        "delete_data_block { data_block: 'walk' unlink: true }",
        "delete_slot { animation: 'walk' }",
        link("shot", "walk"),
        "purge_orphans { all_libraries: true }",
        "bake { animation: 'shot' }",
        "bake { animation: 'reel' }",
        "publish { data_block: 'shot' }",
        "copy_data_block { source { data_block: 'shot' } with_dependencies: true }",
        "copy_data_block { source { data_block: 'shot' version: 1 } }",
        f"make_local {{ data_block: '{ID}' }}",
        f"create_data_block {{ data_block {{ id: '{ID}' name: 'mine' animation {{}} }} }}",
        "update_links { users { all_libraries: true } }",
        "restore_revision { revision: 1 }",
    ]:
        head = guest.head()
        assert not tells(answer(guest, "Commit", batch(edit))), edit
        assert not tells(answer(guest, "Watch", f"after_revision: {head} progress_seconds: 0.05"))
        assert admin.value("foot", 1, ID) == 1, edit
        if guest.head() > head:
            guest("Undo")
    with refused("IN_USE", "may not read"):
        guest.commit(link("shot", "walk"))
    guest.commit(key("jaw", 0, 1, layer="Base"), "delete_data_block { data_block: 'reel' }")
    guest.commit("delete_data_block { data_block: 'shot' }")
    guest.commit("restore_data_blocks { data_blocks: 'reel' }")
    assert admin.value("hand", 1, "reel") == VALUE


def test_a_commit_to_both_shows_only_its_readable_part_and_versions_move_with_their_clip(
    admin, guest
):
    (held,) = admin("GetTeam").team.locks
    admin("ReleaseLock", f"lock: '{held.id}' force: true")
    stream = guest.watch()
    admin.commit(f"move_data_blocks {{ data_blocks: '{ID}' library: 'main' }}", rest=IN_HIDDEN)
    entry = next_commit(stream).entry
    assert (entry.message, list(entry.libraries)) == ("", ["main"])
    assert guest.value("hand", 1, "reel") == VALUE


def test_no_draft_or_new_data_block_with_a_hidden_id_opens_its_past(admin, guest):
    (version,) = guest("ListVersions", "data_block: 'shot'").versions
    shot = guest("GetDataBlock", "data_block: 'shot'").data_block.id
    namesake = f"create_data_block {{ data_block {{ id: '{ID}' name: 'mine' animation {{}} }} }}"
    edits = [namesake, *animation("out"), link(shot, "out", f"state: '{version.state}'")]
    draft = "".join(f"draft {{ {edit} }}" for edit in edits)
    request = f"data_blocks: 'out' json: true read {{ revision: 1 {draft} }}"
    assert answer(guest, "ExportBundle", request).startswith(b"PERMISSION_DENIED")

    (held,) = admin("GetTeam").team.locks
    admin("ReleaseLock", f"lock: '{held.id}' force: true")
    admin.commit(f"delete_data_block {{ data_block: '{ID}' unlink: true }}", rest=IN_HIDDEN)
    for step in ("empty_trash {}", "purge_orphans {}"):
        with refused("PERMISSION_DENIED"):
            guest.commit(namesake)
        admin.commit(step, rest=IN_HIDDEN)


def test_what_moves_out_of_sight_keeps_its_new_name_and_its_place_to_itself(admin, guest):
    then = admin.commit(*animation("run"))
    admin.commit(
        "update_data_block { data_block: 'run' values { name: 'dragonrun' } "
        "update_mask { paths: 'name' } }",
        "move_data_blocks { data_blocks: 'dragonrun' library: 'dragonfilm' }",
    )
    assert guest("ListHistory").entries[0].data_blocks[0].data_block.name == "run"
    admin.commit("delete_data_block { data_block: 'dragonrun' }", rest=IN_HIDDEN)
    for caller in (guest, admin):
        (result,) = caller("Commit", batch(f"restore_revision {{ revision: {then} }}")).results
        assert not result.ids
