"""Locks and presence."""

from sharing.api import Api, batch, key, layer, next_team, refused


def lock(caller, rest=""):
    return caller("AcquireLock", f"data_block: 'shot' {rest}").lock


def test_a_lock_bars_others_commits_and_undos_but_not_their_drafts(server, ana, ben):
    ben.commit(key("hand", 0, 1))
    held = lock(ana, "note: 'Polishing'")
    server.kill()
    server.start()
    ana, ben = Api(server.address, "ana"), Api(server.address, "ben")
    for call, request in [
        ("Commit", batch(key("jaw", 0, 1))),
        ("Commit", batch("delete_data_block { data_block: 'shot' }")),
        ("Undo", ""),
        ("AcquireLock", "data_block: 'shot' layer: 'Base'"),
        ("ReleaseLock", f"lock: '{held.id}'"),
    ]:
        with refused("LOCKED", '"ana" has locked animation "shot" until', "Polishing"):
            ben(call, request)
    assert ben.value("hand", rest=f"read {{ draft {{ {key('hand', 0, 7)} }} }}") == 7
    ana.commit(key("jaw", 0, 2))
    assert lock(ana).id == ana("ReleaseLock", f"lock: '{held.id}'").lock.id == held.id
    ben.commit(key("jaw", 0, 3))


def test_a_layers_lock_covers_its_children_and_nothing_else(ana, ben):
    ana.commit(layer("Face"), layer("Brows", settings="parent: 'Face'"))
    lock(ana, "layer: 'Face'")
    for edit in [
        key("brow", 0, 1, layer="Brows"),
        layer("Lips", settings="parent: 'Face'"),
        "move_layer { animation: 'shot' layer: 'Brows' parent: '' }",
        "move_layer { animation: 'shot' layer: 'Base' parent: 'Face' }",
        "delete_layer { animation: 'shot' layer: 'Face' }",
    ]:
        with refused("LOCKED", 'layer "Face"'):
            ben.commit(edit)
    for inside_or_around in ("layer: 'Brows'", ""):
        with refused("LOCKED", 'layer "Face"'):
            lock(ben, inside_or_around)
    lock(ben, "layer: 'Base'")
    ben.commit(key("hand", 0, 1, layer="Base"), layer("Top"))


def test_a_slots_lock_covers_its_channels(ana, ben):
    ana.commit("create_slot { animation: 'shot' slot { label: 'Dog' } }")
    lock(ana, "slot: 'Dog'")

    def keyed(slot):
        return key("tail", 0, 1).replace("layer: ''", f"slot: '{slot}'")

    with refused("LOCKED", 'slot "Dog"'):
        ben.commit(keyed("Dog"))
    ben.commit(keyed("Slot"))


def test_a_lock_is_never_shortened_and_expires(ana, ben):
    long = lock(ana, "seconds: 600")
    assert lock(ana, "seconds: 1").expire_time == long.expire_time
    ana("ReleaseLock", f"lock: '{long.id}'")
    held = lock(ana, "seconds: 0.5")
    stream = ben.watch("with_team: true")
    if stream.first.team.locks:
        next_team(stream, lambda team: not team.locks)
    ben.commit(key("hand", 0, 1))
    with refused("NOT_FOUND", "expired"):
        ana("AcquireLock", f"renew: '{held.id}'")


def test_only_an_admin_of_its_library_breaks_a_lock(admin):
    ana, ben = admin.token_for("ana", "editor"), admin.token_for("ben", "editor", "admin:props")
    force = f"lock: '{lock(ana).id}' force: true"
    with refused("PERMISSION_DENIED", "admin", '"main"'):
        ben("ReleaseLock", force)
    with refused("LOCKED"):
        admin.commit(key("hand", 0, 1))
    assert admin.token_for("lead", "admin:main")("ReleaseLock", force).lock.user == "ana"
    ben.commit(key("hand", 0, 1))


def test_presence_shows_playhead_selection_and_a_draft_that_others_can_play(ana, ben):
    stream = ben.watch("with_team: true data_blocks: 'shot'")
    draft = f"draft {{ {key('hand', 0, 4)} }}"
    fields = f"id: 'maya' data_block: 'shot' playhead: 12 selection: 'arm' {draft}"
    ana("SetPresence", f"presence {{ {fields} user: 'forged' }}")
    (seen,) = next_team(stream).presences
    assert (seen.user, seen.playhead, list(seen.selection)) == ("ana", 12, ["arm"])
    assert ben.value("hand", rest=f"read {{ draft {{ {seen.draft[0]} }} }}") == 4
    ben("ClearPresence", "presence: 'maya'")
    assert list(ben("GetTeam").team.presences) == [seen]
    ana("ClearPresence", "presence: 'maya'")
    next_team(stream, lambda team: not team.presences)
    ana("SetPresence", f"presence {{ {fields} }}")
    next_team(stream, lambda team: team.presences)
    ana("SetPresence", f"presence {{ {fields} }} seconds: 0.05")
    next_team(stream, lambda team: not team.presences)
    assert ben.head() == 1


def test_bad_locks_and_presences_are_refused(ana):
    here = "id: 'a' data_block: 'shot'"
    for call, request, reason, words in [
        ("AcquireLock", "data_block: 'walk'", "NOT_FOUND", "walk"),
        ("AcquireLock", "data_block: 'shot' layer: 'Top'", "NOT_FOUND", "Top"),
        ("AcquireLock", "data_block: 'shot' layer: 'a' slot: 'b'", "INVALID_VALUE", "both"),
        ("AcquireLock", "data_block: 'shot' seconds: nan", "INVALID_VALUE", "NaN"),
        ("AcquireLock", "data_block: 'shot' seconds: 1e9", "INVALID_VALUE", "at most"),
        ("ReleaseLock", "", "INVALID_VALUE", "no lock"),
        ("SetPresence", "presence { data_block: 'shot' }", "INVALID_VALUE", "id"),
        ("SetPresence", f"presence {{ {here} playhead: inf }}", "INVALID_VALUE", "playhead"),
        ("SetPresence", f"presence {{ {here} draft {{}} }}", "INVALID_VALUE", "draft"),
        (
            "SetPresence",
            f"presence {{ {here} selection: '{'x' * 300_000}' }}",
            "LIMIT_EXCEEDED",
            "KiB",
        ),
    ]:
        with refused(reason, words):
            ana(call, request)
