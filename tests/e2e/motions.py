"""Motion for the tests of tools and solvers to work on, and ways to look at it."""

import numpy as np

CMU_UNIT = 0.056444


def import_capture(client, shared, file, name, *, unit=CMU_UNIT, first_row=1):
    """Imports a BVH file as `name`, without the T-pose that is CMU's row 0."""
    (made,) = client.import_files(shared / "files/bvh" / file, unit=unit, up_axis="y").animations
    with client.edit() as edit:
        edit.update_data_block(made.id, name=name)
        if first_row:
            edit.delete_keys(made.id, range=(0, first_row - 1))
    return made.id


def frames_of(client, animation, step=1):
    first, last = client.get_data_block(f"animation/{animation}").key_range
    return np.arange(first, last + step / 2, step)


def positions(reader, animation, frames, **query):
    """[frame, joint, 3]."""
    poses = reader.evaluate(animation, frames, format="world_positions", **query)
    return np.asarray(poses.values, float)


def matrices(reader, animation, frames, **query):
    """[frame, joint, 3, 4]."""
    return np.asarray(reader.evaluate(animation, frames, **query).values, float)


def run(client, tool, *arguments, **settings):
    """Commits one tool, and returns its result and the warnings."""
    with client.edit() as edit:
        getattr(edit, tool)(*arguments, **settings)
    return edit.result.results[0], edit.result.warnings
