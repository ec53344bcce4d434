"""The rig of an Object that hangs from another."""

import numpy as np
import pytest

from pegbar import Joint, rigs


@pytest.mark.parametrize(("joint", "height"), [(None, 0), ("hand", 2)])
def test_a_move_in_the_world_allows_for_the_parent(client, joint, height):
    with client.edit() as edit:
        edit.create_skeleton("figure", [Joint("hips"), Joint("hand", 0, (0, 0, 2))])
        turned = {"location": (5, 0, 0), "rotation_euler": (0, 0, np.pi / 2)}
        edit.create_object("hero", skeleton="figure", properties=turned)
        edit.create_rig("push", [rigs.offset(rigs.Target(), location=(1, 0, 0), mode="world")])
        edit.create_object("sword", parent="hero", parent_joint=joint, rig="push")
    world = client.evaluate("sword", 0, format="world_positions")["sword"]
    local = client.evaluate("sword", 0, format="local_transforms")["sword"]
    assert world[0] == pytest.approx((6, 0, height), abs=1e-5)
    assert local[0, :3] == pytest.approx((0, -1, 0), abs=1e-5)
