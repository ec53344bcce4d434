"""One small Animation, for the tests of the Python client and the command."""

from harness import PATIENCE

X = "location[0]"


def create_slide(client, name="slide"):
    """Its x is the frame, from 0 to 100. Returns the revision."""
    with client.edit(f"Create {name}") as edit:
        edit.create_animation(name)
        edit.create_slot(name)
        edit.create_layer(name, "Base")
        edit.set_keys(name, X, [0, 100], [0, 100], interpolations="linear")
    return edit.result.revision


def set_x(client, frame, x, message="", name="slide"):
    with client.edit(message) as edit:
        edit.set_keys(name, X, frame, x, layer="Base", interpolations="linear")
    return edit.result.revision


def xs(poses):
    return [round(x, 3) for x in poses.values[:, 0, 0, 3].tolist()]


def x_at(reader, frame):
    return xs(reader.evaluate("slide", frame))[0]


def until(stream, is_wanted):
    """Reads a watch or a stream of ghosts up to the first item that is wanted."""
    while True:
        item = stream.next(PATIENCE)
        assert item is not None
        if is_wanted(item):
            return item
