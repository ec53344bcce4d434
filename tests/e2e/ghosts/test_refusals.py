"""Bad queries for ghosts, and what a caller may not read."""

import struct

import grpc
import pytest

from ghosts.arm import create_arm
from sharing.api import Api, animation, floats, key, layer, library, link, query, refused

MANY_KEYS = "series { range { start: 0 end: 1e5 } keys_only: true }"
BAD = [
    ("series { before: -1 }", "INVALID_VALUE", "negative"),
    ("series { before: 2147483647 after: 2147483647 }", "LIMIT_EXCEEDED", "limit is 1024"),
    ("series { before: 600 } series { after: 600 }", "LIMIT_EXCEEDED", "1200 ghosts"),
    ("series { range { start: 0 end: 1e9 } }", "LIMIT_EXCEEDED", "limit is 1024"),
    ("series { range { start: 9 end: 0 } }", "INVALID_VALUE", "range"),
    ("series {}" * 65, "LIMIT_EXCEEDED", "65 series; the limit is 64"),
    ("series { step: nan }", "INVALID_VALUE", "the step"),
    ("series { step: -1 }", "INVALID_VALUE", "the step is -1"),
    ("series { after: 2 step: 1e300 }", "LIMIT_EXCEEDED", "a ghost's frame"),
    ("series { step: 1.5 keys_only: true }", "INVALID_VALUE", "whole"),
    ("series { step: 1e9 keys_only: true }", "LIMIT_EXCEEDED", "65536 keys"),
    ("series { keys_only: true on_multiples: true }", "INVALID_VALUE", "not both"),
    ("series { key_types: 0 }", "INVALID_VALUE", "key type"),
    ("series { key_types: 40 }", "INVALID_VALUE", "key type"),
    ("series { frames: inf }", "INVALID_VALUE", "a ghost's frame"),
    ("series { name: 'a' } series { name: 'a' }", "INVALID_VALUE", 'are called "a"'),
    ("series {} series { name: 'b' offset { world: 1 } }", "INVALID_VALUE", 'series "b": the off'),
    ("series { locked_revision: 99 }", "REVISION_UNAVAILABLE", "99"),
    ("series { locked_revision: -1 }", "REVISION_UNAVAILABLE", "-1"),
    ("series { compare_with { revision: 99 } }", "REVISION_UNAVAILABLE", "99"),
    ("series { compare_with { version: 3 } }", "NOT_FOUND", "version"),
    ("series { compare_with { data_block: 'nothing' } }", "NOT_FOUND", "nothing"),
    ("series { compare_with { data_block: 'loop' } }", "NOT_FOUND", "does not play"),
    ("series { view { muted_layers: 'Typo' } }", "NOT_FOUND", "Typo"),
    ("series { shared_draft {} }", "INVALID_VALUE", "the user"),
    ("series { shared_draft { user: 'a' } locked_revision: 1 }", "INVALID_VALUE", "neither"),
    ("subtrees: 'tail'", "NOT_FOUND", "tail"),
    ("spread { automatic: true }", "INVALID_VALUE", "direction"),
    ("spread { step { screen: [1, nan] } }", "INVALID_VALUE", "the spread on the screen"),
    ("values: 9", "INVALID_VALUE", "values"),
]


def test_bad_queries_are_refused_by_name_in_a_call_and_in_a_stream(server, client):
    create_arm(client)
    with client.edit() as edit:
        edit.create_animation("loop", rate=10)
        edit.create_layer("loop", "Base")
        edit.create_strip("loop", "Base", source="shot", source_range=(0, 40), loop=True, fit=False)
    shot, named = "pose { subject: 'shot' }", "settings { series { name: 'a' before: 1 } }"
    spread = "series { before: 1 } spread { step { world: [1, 0, 0] } automatic: true }"
    cases = [(f"{shot} settings {{ {settings} }}", *rest) for settings, *rest in BAD] + [
        (f"{shot} playhead: nan", "INVALID_VALUE", "the playhead"),
        (f"{shot} saved_settings: 'a'", "INVALID_VALUE", "saved with a scene"),
        (f"{shot} {named} drafts {{ series: 'b' }}", "NOT_FOUND", 'series "b"'),
        (f"{shot} {named}" + " drafts { series: 'a' }" * 2, "INVALID_VALUE", "two drafts"),
        (
            f"{shot} {named} drafts {{ series: 'a' edits {{ {key('x', 0, 1, layer='Typo')} }} }}",
            "NOT_FOUND",
            "Typo",
        ),
        (f"pose {{ subject: 'loop' }} settings {{ {MANY_KEYS} }}", "LIMIT_EXCEEDED", "ghosts"),
        (f"pose {{ subject: 'shot' format: 3 }} settings {{ {spread} }}", "INVALID_VALUE", "world"),
    ]
    api = Api(server.address)
    for text, reason, words in cases:
        with refused(reason, words):
            api("GetGhosts", f"query {{ {text} }}")
        with refused(reason, words):
            next(api("StreamGhosts", f"query {{ {text} }}"))
    with refused("INVALID_VALUE", "needs a query"):
        next(api("StreamGhosts", "playhead: 1"))


SECRET = 7777.25


@pytest.fixture
def team(server):
    """An admin, and a guest who reads "main" alone. Its "shot" plays a clip of a hidden library."""
    first = Api(server.address)
    first.commit(*animation(), key("hand", [0, 9], [2, 2]))
    admin = first.token_for("root", "admin")
    admin.commit(
        library("dragonfilm"),
        *animation("dragonflight", f"id: '{'d' * 32}'"),
        key("hand", [3, 4], [SECRET, SECRET], "dragonflight"),
        "publish { data_block: 'dragonflight' }",
        rest="library: 'dragonfilm'",
    )
    source = "animation { source { data_block: 'dragonflight' } }"
    strip = f"create_strip {{ animation: 'shot' strip {{ layer: 'Linked' {source} }} }}"
    admin.commit(layer("Linked"), strip, "publish { data_block: 'shot' }")
    return admin, admin.token_for("guest", "reader:main")


def streamed(caller, series):
    """The first message as bytes, or the error."""
    settings = f"settings {{ series {{ {series} }} values: GHOST_VALUES_ALL }}"
    call = caller("StreamGhosts", f"query {{ pose {{ subject: 'shot' }} {settings} }}")
    try:
        return next(call).SerializeToString()
    except grpc.RpcError as error:
        return error.details().encode()
    finally:
        call.cancel()


@pytest.mark.parametrize(
    "draft",
    [
        f"library: 'dragonfilm' draft {{ {key('hand', 3, SECRET, 'dragonflight')} }}",
        f"draft {{ {link('dragonflight')} }}",
        (
            "draft { copy_keys { channels { animation: 'dragonflight' } "
            "to_animation: 'shot' to_layer: 'Base' } }"
        ),
    ],
)
def test_no_series_shows_a_hidden_library(team, draft):
    admin, guest = team
    admin("SetPresence", f"presence {{ id: 'a' data_block: 'shot' {draft} }} seconds: 600")
    for state in (
        "",
        "locked_revision: 3",
        "compare_with { revision: 3 }",
        "compare_with { version: 1 }",
        f"compare_with {{ data_block: '{'d' * 32}' version: 1 }}",
        "view { solo_layers: 'Linked' }",
        "shared_draft { user: 'root' }",
    ):
        assert struct.pack("<f", SECRET) in streamed(admin, f"frames: 3 {state}"), state
        received = streamed(guest, f"frames: 3 {state}")
        assert struct.pack("<f", SECRET) not in received, state
        assert b"dragon" not in received, state


def test_hidden_keys_and_edits_make_no_ghosts_and_no_sets(team):
    admin, guest = team
    series = "series { after: 9 keys_only: true } series { frames: 3 locked_revision: 3 }"
    request = f"query {{ pose {{ {query('hand')} }} settings {{ {series} }} }}"
    assert [ghost.frame for ghost in admin("GetGhosts", request).set.ghosts] == [3, 3, 4, 9]
    stream = guest("StreamGhosts", request)
    assert [ghost.frame for ghost in next(stream).set.ghosts] == [3, 9]
    admin.commit(key("hand", 3, 1, "dragonflight"), rest="library: 'dragonfilm'")
    assert not any(ghost.stale for ghost in guest("GetGhosts", request).set.ghosts)
    revision = admin.commit(key("hand", 9, 5, layer="Base"))
    message = next(stream)
    assert (message.set_number, message.revision, floats(message.set)) == (2, revision, [5])
    stream.cancel()
