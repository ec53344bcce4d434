"""Checks that an edit is drafted, stored, undone and redone alike."""

import numpy as np

from pegbar import Range


def state(reader):
    """All that can be read of the library."""
    blocks = list(reader.list_data_blocks())
    animations = [_contents(reader, block.id) for block in blocks if block.type == "animation"]
    return {"blocks": blocks, "animations": animations, "poses": _poses(reader)}


def check_history(server, client, add):
    """`add` puts the edit in a batch. It must change something."""

    def restart():
        server.kill()
        server.start()

    before = state(client)
    edit = client.edit()
    add(edit)
    drafted = _poses(client.at(draft=edit))
    revision = edit.commit().revision
    after = state(client)
    assert after != before
    assert after["poses"] == drafted
    restart()
    assert (state(client), state(client.at(revision - 1))) == (after, before)
    client.undo()
    assert state(client) == before
    restart()
    assert state(client) == before
    client.redo()
    assert state(client) == after


def _poses(reader):
    return reader.evaluate("clip", Range(-10, 70, 2.5)).values.tolist()


def _contents(reader, animation):
    channels = list(reader.list_channels(animation))
    keys = [
        reader.get_keys(animation, c.path, layer=c.layer, strip=c.strip, slot=c.slot)
        for c in channels
    ]
    return {
        "slots": list(reader.list_slots(animation)),
        "layers": list(reader.list_layers(animation)),
        "strips": list(reader.list_strips(animation)),
        "sets": list(reader.list_channel_sets(animation)),
        "ranges": list(reader.list_named_ranges(animation)),
        "events": list(reader.list_events(animation)),
        "channels": channels,
        "keys": [
            {name: v.tolist() for name, v in vars(each).items() if isinstance(v, np.ndarray)}
            for each in keys
        ],
    }
