"""A setting that is given as 0 is not taken for one that is left out."""

import pytest

import pegbar
from motions import run
from pegbar import Effector
from solvers.chains import key, make_chain


@pytest.fixture
def shot(client):
    make_chain(client, [1, 1])
    key(client, pegbar.joint_path("j1", "rotation_euler[2]"), [0, 10], [0.1, 1])


@pytest.mark.usefixtures("shot")
def test_a_reach_with_a_chain_of_0_is_refused(client):
    before = client.revision()
    with pytest.raises(pegbar.InvalidValueError, match=r'chain of .*"j2" is 0; .* at least 1'):
        run(client, "reach", "shot", Effector("j2", (1, 1, 0), chain=0), frame=0)
    assert client.revision() == before
    run(client, "reach", "shot", Effector("j2", (1, 1, 0), chain=1), frame=0)
    assert client.revision() > before


@pytest.mark.usefixtures("shot")
def test_a_loop_with_a_blend_of_0_is_refused(client):
    before = client.revision()
    with pytest.raises(pegbar.InvalidValueError, match="the blend is 0; it must be from 1 to 5"):
        run(client, "make_loop", "shot", blend=0)
    assert client.revision() == before
    run(client, "make_loop", "shot", blend=1)
    assert client.revision() > before
