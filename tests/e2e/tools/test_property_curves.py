"""Retiming and mending the curves of a property."""

import numpy as np
import pytest

from motions import run

PATH = '["x"]'


def make(client, frames, values):
    with client.edit() as edit:
        edit.create_animation("a", rate=24)
        edit.create_slot("a", "Thing")
        edit.create_layer("a", "Base")
        edit.set_keys("a", PATH, frames, values, interpolations="linear")


def shown(client, frames):
    return np.squeeze(client.evaluate("a", frames, format="property_values")[PATH])


def test_a_retimed_range_may_begin_and_end_between_linear_keys(client):
    make(client, [0, 40], [2, 10])
    run(client, "retime", "a", 2, range=(10, 20), overwrite=True)
    frames = np.arange(41.0)
    later = frames + np.clip(frames - 10, 0, 10)
    assert shown(client, later) == pytest.approx(2 + frames / 5, abs=1e-5)


@pytest.mark.parametrize("size", [0.001, 1000])
def test_a_spike_is_removed_whatever_the_size_of_the_values(client, size):
    frames = np.arange(100.0)
    clean = np.sin(frames / 15)
    make(client, frames, size * (clean + (frames == 40)))
    result, _ = run(client, "remove_spikes", "a")
    assert result.measurements["spikes"].value == 1
    assert shown(client, frames) / size == pytest.approx(clean, abs=1e-3)
