"""A tool that takes long tells how far it is, can be cancelled, and holds nobody up."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

import pegbar
from harness import PATIENCE
from pegbar.demo import create_demo


@pytest.fixture(autouse=True)
def demo(client):
    create_demo(client)
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[pegbar.Cycles()])


def long_tool(client, last=40_000):
    edit = client.edit()
    edit.overlap("walk", "forearm.R", range=(0, last))
    return edit


def commit_meanwhile(server, edit, animation):
    """Keys `animation` until the edit has ended. Returns its future, and the keys' revisions."""
    with pegbar.Client(server.address, "other", timeout=PATIENCE) as other:
        revisions = []
        with ThreadPoolExecutor(1) as pool:
            tool = pool.submit(edit.commit)
            for value in itertools.takewhile(lambda _: not tool.done(), itertools.count()):
                with other.edit() as key:
                    key.set_keys(animation, '["mood"]', [0], [value], layer="Base")
                revisions.append(key.result.revision)
    return tool, revisions


def test_progress_is_told_and_the_commit_does_not_work_again(client):
    told = []
    tried = long_tool(client).try_out(progress=lambda step, share: told.append((step, share)))
    assert told[0][0] == "reading motion"
    assert all(0 <= share <= 1 for _, share in told)
    assert client.revision() == tried.revision

    told.clear()
    committed = long_tool(client).commit(progress=lambda step, share: told.append(step))
    assert not told
    assert committed.results == tried.results


def test_cancelling_stops_the_work(client):
    def give_up(step, share):
        raise KeyboardInterrupt

    revision = client.revision()
    with pytest.raises(KeyboardInterrupt):
        long_tool(client).commit(progress=give_up)
    assert client.revision() == revision
    # Had it gone on, its plan would be there by the end of a longer one, and take no steps.
    long_tool(client, 80_000).try_out()
    told = []
    long_tool(client).try_out(progress=lambda step, share: told.append(step))
    assert told


@pytest.mark.parametrize("on_a_new_clip", [False, True])
def test_others_commit_while_it_works(client, server, on_a_new_clip):
    edit = long_tool(client)
    if on_a_new_clip:
        edit = client.edit()
        edit.overlap("walk", "upper_arm.R", to_animation="late")
        edit.overlap("late", "forearm.R", range=(0, 40_000))
    tool, revisions = commit_meanwhile(server, edit, "ball")
    assert sum(each < tool.result().revision for each in revisions) > 10


def test_it_gives_up_on_what_keeps_changing(client, server):
    tool, revisions = commit_meanwhile(server, long_tool(client), "walk")
    with pytest.raises(pegbar.ConflictError, match="keeps changing"):
        tool.result()
    assert len(revisions) > 10
