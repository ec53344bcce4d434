"""Tools that overwrite the keys of a property in a Combine layer."""

import numpy as np
import pytest

import pegbar
from cleaning import make, values
from motions import run

X, FRAMES = '["x"]', np.arange(41.0)
BUMP = np.interp(FRAMES, [12, 20, 28], [0, 3, 0])


def stack(client, base, fix, influence=0.5):
    """Keys on frames 0 and 40, by path, in "Base" and in the Combine layer "Fix"."""
    make(client, "a", {path: ([0, 40], ends) for path, ends in base.items()})
    with client.edit() as edit:
        edit.create_layer("a", "Fix", mix_mode="combine", influence=influence)
        for path, ends in fix.items():
            edit.set_keys("a", path, [0, 40], ends, layer="Fix", interpolations="linear")


def bump(client, path=X):
    falloff = pegbar.Falloff(8, 8, shape="linear")
    run(client, "edit_proportionally", "a", 20, offsets={path: 3}, falloff=falloff, overwrite="Fix")


@pytest.mark.parametrize("influence", [1, 0.25])
@pytest.mark.parametrize("fix", [{}, {X: [4, -4]}])
def test_the_layer_gets_what_the_layers_beneath_leave(client, fix, influence):
    stack(client, {X: [2, 10]}, fix, influence)
    with client.edit() as edit:
        edit.set_keys("a", '["mood"]', [0, 20], ["calm", "glad"], layer="Base")
    bump(client)
    own = (4 - FRAMES / 5 if fix else 0) + BUMP / influence
    shown = values(client, "a", X, FRAMES)[:, 0]
    assert shown == pytest.approx(2 + FRAMES / 5 + influence * own, abs=1e-5)
    assert client.get_keys("a", X, layer="Base").values[:, 0].tolist() == [2, 10]
    assert [channel.path for channel in client.list_channels("a", layer="Fix")] == [X]


def test_a_property_that_nothing_animates_starts_from_zero(client):
    stack(client, {"location[0]": [0, 1]}, {})
    bump(client)
    assert values(client, "a", X, FRAMES)[:, 0] == pytest.approx(BUMP, abs=1e-5)


def test_the_layers_beneath_may_have_fewer_components(client):
    stack(client, {f"{X}[0]": [2, 10]}, {f"{X}[2]": [4, 12]})
    bump(client, f"{X}[2]")
    wanted = np.c_[2 + FRAMES / 5, 0 * FRAMES, 2 + FRAMES / 10 + BUMP]
    assert values(client, "a", X, FRAMES) == pytest.approx(wanted, abs=1e-5)


def test_a_property_that_the_mask_leaves_out_is_refused(client):
    stack(client, {X: [2, 10]}, {})
    with client.edit() as edit:
        edit.update_layer("a", "Fix", mask=["location"])
    with pytest.raises(pegbar.PegbarError, match=r"would not give .*x.* its result at frame 13"):
        bump(client)
    assert not list(client.list_channels("a", layer="Fix"))
