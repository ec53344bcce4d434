"""Revisions, retries, conflicts and undo."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import pegbar
from scenes import Spy, bvh, create_slide, names, set_x, write, x_at


def test_past_revisions_stay_readable(server, client):
    first = create_slide(client)
    second = set_x(client, 10, -1)
    with client.edit() as edit:
        edit.delete_data_block("slide")
    server.stop()
    server.start()
    assert (x_at(client.at(first), 10), x_at(client.at(second), 10)) == (10, -1)
    assert client.at(first).evaluate("slide", 0).revision == first
    assert (names(client.at(0)), names(client.at(first)), names(client)) == ([], ["slide"], [])


def test_a_revision_that_is_still_to_come_is_refused(client):
    head = create_slide(client)
    assert x_at(client.at(min_revision=head), 10) == 10
    for future in (client.at(head + 1), client.at(min_revision=head + 1)):
        with pytest.raises(pegbar.RevisionUnavailableError, match=str(head + 1)):
            future.evaluate("slide", 0)


def test_retries_apply_once_even_across_a_crash(server, client, tmp_path):
    file = write(tmp_path / "take.bvh", bvh())

    def work():
        imported = client.import_files(file, request_id="import")
        with client.edit(request_id="layer") as edit:
            edit.create_layer("take", "Tweak")
        return imported, edit.result, client.undo(request_id="undo"), client.redo(request_id="redo")

    first = work()
    assert work() == first
    server.kill()
    server.start()
    assert work() == first
    assert (client.revision(), names(client, "animation")) == (4, ["take"])


def test_a_request_id_is_for_one_request_of_one_author(client, other):
    create_slide(client)
    set_x(client, 10, 1, request_id="once")
    with pytest.raises(pegbar.RequestIdReusedError):
        set_x(client, 10, 2, request_id="once")
    set_x(other, 10, 3, request_id="once")
    assert x_at(client, 10) == 3


def test_a_commit_whose_reply_is_lost_is_sent_again_and_applies_once(server, client):
    head = create_slide(client)
    losses = [pegbar.UnreachableError("the reply was lost")]

    def lose_a_reply(_):
        if losses:
            raise losses.pop()

    spy = Spy(server, lose_a_reply)
    with pegbar.Client(author="tester", transport=spy) as flaky, flaky.edit() as edit:
        edit.move_keys("slide", offset=1)
    assert len(spy.requests("Commit")) == 2
    assert (edit.result.revision, client.revision(), x_at(client, 10)) == (head + 1, head + 1, 9)


def test_a_base_revision_conflicts_only_with_changes_to_the_same_data(client, other):
    base = create_slide(client)
    set_x(other, 10, 1)
    with pytest.raises(pegbar.ConflictError):
        set_x(client, 10, 2, base_revision=base)
    assert x_at(client, 10) == 1
    set_x(client, 20, 2, base_revision=base)
    set_x(client, 10, 3)
    assert (x_at(client, 10), x_at(client, 20)) == (3, 2)


def test_settings_conflict_field_by_field(client, other):
    base = create_slide(client)
    with other.edit() as edit:
        edit.update_layer("slide", "Base", influence=0.5)
    with pytest.raises(pegbar.ConflictError), client.edit(base_revision=base) as edit:
        edit.update_layer("slide", "Base", influence=0.25)
    with client.edit(base_revision=base) as edit:
        edit.update_layer("slide", "Base", name="Ground")
    assert [(each.name, each.influence) for each in client.list_layers("slide")] == [
        ("Ground", 0.5)
    ]


def test_concurrent_commits_each_take_one_revision(client):
    head = create_slide(client)
    with ThreadPoolExecutor(8) as pool:
        revisions = list(pool.map(lambda frame: set_x(client, frame, -frame), range(1, 65)))
    assert sorted(revisions) == list(range(head + 1, head + 65))
    values = client.get_keys("slide", "location[0]", range=(1, 64)).values
    assert values[:, 0].tolist() == list(range(-1, -65, -1))


def test_each_author_undoes_and_redoes_their_own_commits(server, client, other):
    def state():
        return [x_at(client, frame) for frame in (10, 20, 30)]

    create_slide(client)
    with client.edit() as edit:
        edit.set_keys("slide", "location[0]", [10, 20, 30], [0, 0, 0], interpolations="linear")
    set_x(client, 10, 1)
    second = set_x(client, 20, 2)
    head = set_x(other, 30, 3)
    assert client.undo() == pegbar.UndoResult(head + 1, second, "Set 2 at 20")
    assert state() == [1, 0, 3]
    server.kill()
    server.start()
    client.undo()
    assert state() == [0, 0, 3]
    other.undo()
    with pytest.raises(pegbar.HistoryEmptyError):
        other.undo()
    assert client.redo().message == "Set 1 at 10"
    assert state() == [1, 0, 0]
    set_x(client, 10, 4)
    with pytest.raises(pegbar.HistoryEmptyError):
        client.redo()
    other.redo()
    assert state() == [4, 0, 3]


def test_undo_steps_back_through_changes_to_one_key(client):
    create_slide(client)
    for value in (1, 2, 3):
        set_x(client, 10, value)
    for step, x in zip([client.undo] * 3 + [client.redo] * 3, (2, 1, 10, 1, 2, 3)):
        step()
        assert x_at(client, 10) == x


def test_undo_does_not_take_away_someone_elses_work(client, other):
    create_slide(client)
    set_x(client, 10, 1)
    set_x(other, 10, 2)
    with pytest.raises(pegbar.ConflictError):
        client.undo()
    assert x_at(client, 10) == 2
