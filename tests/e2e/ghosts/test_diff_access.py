"""Diffs, impacts and explanations after pruning, and for a caller who may not read everything."""

import pytest

import pegbar
from ghosts.arm import ROOT_X, create_arm
from ghosts.reviewing import commit
from layers.scenes import X, create_source, create_stage
from pegbar import Grant, Reference


def test_versions_and_authors_outlast_a_prune(server, client):
    create_arm(client)
    commit(server, "ana", lambda edit: edit.publish("shot"))
    keyed = commit(server, "ben", lambda edit: edit.set_keys("shot", ROOT_X, 10, 14))
    last = commit(
        server,
        "cleo",
        lambda edit: edit.create_object("hero", animation=Reference("shot", version=1)),
    )
    client.prune_history(from_revision=last)
    with pytest.raises(pegbar.RevisionUnavailableError, match="pruned"):
        client.diff(Reference("", revision=keyed), "shot")
    with pytest.raises(pegbar.RevisionUnavailableError, match="pruned"):
        list(client.list_impacts(Reference("shot", revision=keyed)))
    diff = client.diff(Reference("", version=1), "shot")
    assert ([part.authors for part in diff.parts], diff.motion.distance.value) == ([("ben",)], 4)
    assert [impact.motion.distance.value for impact in client.list_impacts("shot")] == [4]
    assert client.explain("shot", ROOT_X, 10).steps[-1].author == "ben"
    assert client.explain("hero", ROOT_X, 10).steps[-1].author == "tester"


def test_nothing_tells_of_a_library_that_the_caller_may_not_read(server, client):
    first = create_stage(client)
    root = pegbar.Client(server.address, token=client.create_token("root", Grant("admin")).secret)
    tamer, guest = (
        pegbar.Client(server.address, token=root.create_token(user, grant).secret)
        for user, grant in (("dragontamer", Grant("admin")), ("guest", Grant("reader", "main")))
    )
    with root, tamer, guest:
        with root.edit() as edit:
            edit.publish("ramp")
            edit.create_library("dragons")
        film = tamer.in_library("dragons")
        with film.edit("For the dragon") as edit:
            create_source(edit, "dragonflight", {X: {0: 7777}})
            edit.update_layer("dragonflight", "Base", name="dragonlayer")
            edit.publish("dragonflight")
            edit.create_object("dragon", animation=Reference("main/ramp", version=1))
        with root.edit() as edit:
            edit.create_strip("clip", "Top", "link", source="dragonflight")
            edit.create_object("box", animation=Reference("ramp", version=1))
            edit.set_keys("ramp", X, 10, 12)
            edit.publish("clip")
        linked = edit.result.revision
        with film.edit("For the dragon") as edit:
            edit.set_keys("dragonflight", X, 0, 8888)
        with root.edit() as edit:
            edit.update_strip("clip", "link", source=Reference("dragonflight", version=1))
        with root.edit() as edit:
            edit.update_strip("clip", "link", source=Reference("dragonflight", revision=linked + 1))

        def told(reader):
            sides = [
                Reference("", version=1),
                *(Reference("", revision=r) for r in (first, linked)),
            ]
            answers = [reader.diff(side, "clip") for side in sides]
            answers.append(reader.diff(sides[-1], Reference("clip", revision=linked + 1)))
            answers += [reader.explain("clip", X, 0), reader.at(linked).explain("clip", X, 0)]
            return [
                repr(each)
                for each in answers
                if "dragon" in repr(each) or "7777." in repr(each) or "8888." in repr(each)
            ]

        assert len(told(root)) >= 5
        assert told(guest) == []
        top = guest.explain("clip", X, 0).steps[-1]
        assert (top.silence, top.result) == ("source_missing", (-1,))
        assert "may not read" in guest.diff(Reference("", version=1), "clip").parts[0].description
        assert [each.data_block.name for each in root.list_impacts("ramp")] == ["dragon", "box"]
        assert [each.data_block.name for each in guest.list_impacts("ramp")] == ["box"]
        with pytest.raises(pegbar.NotFoundError):
            guest.diff("dragonflight", "clip")
