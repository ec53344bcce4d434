"""A small studio, shared by these tests."""

import re

import numpy as np

from pegbar import Joint, Range, joint_path

HIPS_X = joint_path("hips", "location[0]")
HIPS_Z = joint_path("hips", "location[2]")
ARM = joint_path("arm", "rotation_euler")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))


def joints(arm=1):
    """The hand is 1 above the arm, which is `arm` above the hips."""
    return [Joint("hips"), Joint("arm", 0, (0, arm, 0)), Joint("hand", 1, (0, 1, 0))]


def create_clip(edit, name, speed=1, skeleton="figure", **settings):
    """From frame 0 to 10 the hips are at x = speed * frame, and the arm turns."""
    clip = edit.create_animation(name, **settings)
    edit.create_slot(clip, "Body", skeleton=skeleton)
    edit.create_layer(clip, "Base")
    edit.set_keys(clip, HIPS_X, [0, 10], [0, 10 * speed], interpolations="linear")
    edit.set_keys(clip, ARM, [0, 10], [(0, 0, 0), (0.7, 0, 0)])
    return clip


def create_heroes(client, name="heroes"):
    """A library with the Skeleton "figure", and for it "walk" (speed 1) and "run" (speed 2)."""
    commit(client, "create_library", name)
    library = client.in_library(name)
    with library.edit() as edit:
        edit.create_skeleton("figure", joints())
        create_clip(edit, "walk")
        create_clip(edit, "run", 2)
    return library


def create_shot(client, source, name="shot"):
    """An Animation whose strip "in", in the layer "Base", plays `source`. Returns its id."""
    with client.edit() as edit:
        shot = edit.create_animation(name)
        edit.create_layer(shot, "Base")
        edit.create_strip(shot, "Base", f"in {name}" if name != "shot" else "in", source=source)
    return shot


def commit(client, method, *arguments, **settings):
    """Commits one edit, and returns its result."""
    edit = client.edit()
    getattr(edit, method)(*arguments, **settings)
    return edit.commit().results[0]


def set_speed(client, speed, clip="walk"):
    commit(client, "set_keys", clip, HIPS_X, 10, 10 * speed, interpolations="linear")


def speed_of(reader, subject="shot"):
    """The hips' x at frame 1."""
    return round(float(reader.evaluate(subject, 1, format="world_positions")["hips"][0, 0]), 4)


def pose_bytes(reader, subject="shot"):
    return reader.evaluate(subject, Range(-2, 12, 0.5)).values.tobytes()


def source_of(reader, shot="shot"):
    (source,) = (strip.source for strip in reader.list_strips(shot) if strip.source)
    return source


def id_of(reader, address):
    return reader.get_data_block(address).id


def user_count(reader, address):
    """Which must agree with the list."""
    count = reader.get_data_block(address).user_count
    assert len(list(reader.list_users(address, page_size=2))) == count
    return count


def names(reader):
    """Those of the working library's data-blocks, sorted."""
    return sorted(block.name for block in reader.list_data_blocks())


def found(results):
    return [result.data_block.name for result in results]


def restart(server):
    server.kill()
    server.start()


def cells(text):
    """The cells of each line that the command printed."""
    return [re.split(r"  +", line) for line in text.splitlines()]


def contents(reader, block):
    """All that can be read of one data-block."""
    value = {"block": block, "users": sorted(map(repr, reader.list_users(block.id)))}
    if block.placeholder:
        return value
    value.update(versions=list(reader.list_versions(block.id)), image=reader.get_preview(block.id))
    if block.type == "skeleton":
        value["joints"] = list(reader.list_joints(block.id))
    if block.type == "animation":
        channels = list(reader.list_channels(block.id))
        keys = [
            reader.get_keys(block.id, c.path, layer=c.layer, strip=c.strip, slot=c.slot)
            for c in channels
        ]
        value.update(
            slots=list(reader.list_slots(block.id)),
            layers=list(reader.list_layers(block.id)),
            strips=list(reader.list_strips(block.id)),
            events=list(reader.list_events(block.id)),
            channels=channels,
            keys=[
                {
                    name: v.tobytes()
                    for name, v in vars(each).items()
                    if isinstance(v, np.ndarray) and v.dtype != object
                }
                for each in keys
            ],
            poses=pose_bytes(reader, block.id),
        )
    return value


def everything(reader):
    """All that can be read of all libraries, by address."""
    blocks = reader.list_data_blocks(all_libraries=True)
    return {f"{b.library}/{b.type}/{b.name}": contents(reader, b) for b in blocks}
