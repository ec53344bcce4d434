"""A crowd is evaluated a few characters at a time, on several threads."""

import numpy as np
import pytest

import pegbar

JOINTS, CHARACTERS = 64, 1000


def test_each_of_a_crowd_stands_as_it_does_alone(client):
    bones = [
        pegbar.Joint(f"vertebra {i}", i - 1 if i else None, location=(0, 0.1, 0))
        for i in range(JOINTS)
    ]
    with client.edit() as edit:
        edit.create_skeleton("snake", bones)
        for clip in range(7):
            edit.create_animation(f"sway{clip}")
            edit.create_slot(f"sway{clip}", skeleton="snake")
            edit.create_layer(f"sway{clip}", "Base")
            path = pegbar.joint_path(f"vertebra {clip}", "rotation_euler")
            edit.set_keys(f"sway{clip}", path, [0, 10], [(0, 0, 0), (1, clip / 7, 0)])
        for i in range(CHARACTERS):
            # Some ride on one who is far from them in the Collection.
            riding = (
                {"parent": f"extra{i - 17}", "parent_joint": "vertebra 9"} if i % 50 == 49 else {}
            )
            place = {"location": (i, 0, 0)}
            edit.create_object(f"extra{i}", animation=f"sway{i % 7}", properties=place, **riding)
        edit.create_collection("crowd", [f"extra{i}" for i in range(CHARACTERS)])

    crowd = client.evaluate("crowd", 3.5)
    assert crowd.values.shape == (1, CHARACTERS * JOINTS, 3, 4)
    first = {
        name.split(crowd.targets[0][len("extra0")])[0]: at
        for at, name in enumerate(crowd.targets)
        if at % JOINTS == 0
    }
    for i in [*range(0, CHARACTERS, 13), *range(49, CHARACTERS, 50)]:
        at = first[f"extra{i}"]
        alone = client.evaluate(f"extra{i}", 3.5).values
        np.testing.assert_array_equal(crowd.values[:, at : at + JOINTS], alone)

    # The first came in a stream, since its names left no room. This is one reply.
    np.testing.assert_array_equal(client.evaluate("crowd", 3.5).values, crowd.values)
    places = client.evaluate("crowd", [0, 3.5, 9], format="world_positions").values
    assert places[1] == pytest.approx(crowd.values[0, :, :, 3])
    assert np.abs(places[2] - places[0]).max() > 1
