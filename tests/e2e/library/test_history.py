"""Every edit of the library is undone, redone and kept over a restart."""

import dataclasses

import pytest

from library.studio import (
    PNG,
    commit,
    create_clip,
    create_heroes,
    create_shot,
    everything,
    restart,
    set_speed,
)
from pegbar import Reference, Selector

# By name: the working library, a method of Edit, and its arguments.
EDITS = {
    "fake user": ("main", "update_data_block", ["shot"], {"fake_user": True}),
    "info": ("main", "update_info", ["shot"], {"catalogue": "a/b", "preview_frame": 3}),
    "tag": ("main", "tag", ["shot", ["one", "two"]], {}),
    "preview": ("main", "set_preview", ["shot", PNG], {}),
    "delete": ("main", "delete_data_block", ["pinned"], {}),
    "delete and remap": ("heroes", "delete_data_block", ["run"], {"remap_to": "walk"}),
    "delete and unlink": ("heroes", "delete_data_block", ["walk"], {"unlink": True}),
    "restore": ("main", "restore_data_blocks", ["old"], {}),
    "empty the trash": ("main", "empty_trash", [], {}),
    "purge": ("main", "purge_orphans", [], {"all_libraries": True}),
    "create a library": ("main", "create_library", ["props"], {}),
    "describe a library": ("main", "update_library", ["heroes"], {"description": "Approved"}),
    "delete a library": ("main", "delete_library", ["empty"], {}),
    "detach": ("main", "detach_library", ["heroes"], {}),
    "attach": ("main", "attach_library", ["away"], {}),
    "link": ("main", "link", [Reference("heroes/walk", latest="published"), "shot"], {}),
    "unlink": ("main", "unlink", ["heroes/run"], {}),
    "remap": ("main", "remap_users", ["heroes/run", "heroes/walk"], {}),
    "unpin": ("main", "remap_users", ["heroes/walk", "heroes/walk"], {}),
    "update links": ("main", "update_links", [], {}),
    "relocate": ("main", "relocate_links", ["heroes", "doubles"], {"user": "shot"}),
    "duplicate": ("main", "duplicate", [Reference("heroes/walk", version=1)], {}),
    "append": ("main", "append", ["heroes/walk"], {}),
    "make local": ("main", "make_local", ["heroes/run"], {"with_dependencies": True}),
    "move": ("main", "move_data_blocks", ["shot", "heroes"], {}),
    "override": ("main", "create_override", ["heroes/run"], {}),
    "publish": ("main", "publish", ["shot", "first"], {"status": "approved"}),
    "retire": ("heroes", "update_version", ["walk", 1], {"status": "retired", "note": "Slides"}),
    "extract": (
        "heroes",
        "extract_clip",
        ["shot", "part", Selector(subtrees="arm")],
        {"range": (2, 6), "publish": True},
    ),
    "apply a pose": ("heroes", "apply_pose", ["walk", "run", 4], {"source_range": 9}),
}


def state(client):
    results = client.search(order="name", facets=("tag", "catalogue", "status", "library"))
    return {
        "blocks": everything(client),
        "libraries": list(client.list_libraries()),
        "trash": [item.data_block for item in client.list_trash(all_libraries=True)],
        "links": sorted(map(repr, client.list_links(all_libraries=True))),
        "found": [dataclasses.replace(result, update_time=None) for result in results],
        "facets": results.facets,
    }


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_undone_redone_and_kept(server, client, heroes, name):
    create_heroes(client, "doubles")
    create_heroes(client, "away")
    commit(client, "detach_library", "away")
    commit(client, "create_library", "empty")
    commit(heroes, "publish", "walk")
    set_speed(heroes, 3)
    commit(heroes, "publish", "walk")
    create_shot(client, "heroes/run")
    create_shot(client, Reference("heroes/walk", version=1), "pinned")
    with client.edit() as edit:
        create_clip(edit, "old", skeleton="heroes/figure")
    commit(client, "delete_data_block", "old")
    library, method, arguments, settings = EDITS[name]

    before = state(client)
    revision = client.revision()
    commit(client.in_library(library), method, *arguments, **settings)
    after = state(client)
    assert after != before
    assert everything(client.at(revision)) == before["blocks"]
    restart(server)
    assert state(client) == after
    client.undo()
    assert state(client) == before
    client.redo()
    assert state(client) == after
