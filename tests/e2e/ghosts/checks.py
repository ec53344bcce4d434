"""Compares ghosts with plain evaluations."""

import numpy as np

import pegbar
from harness import PATIENCE

FORMATS = ["world_matrices", "world_positions", "local_transforms", "property_values"]


def colleague(server, name="ben"):
    return pegbar.Client(server.address, name, timeout=PATIENCE)


def assert_same(shown, plain, missing=()):
    """Each target of `shown` is as in `plain`, or else is among the `missing`, and 0."""
    for target in shown.targets:
        assert (target in missing) == (target not in plain.targets), target
        if target in missing:
            assert not shown[target].any(), target
        elif shown.layout.kinds.get(target) in ("enum", "cel", "id_chooser"):
            assert shown.names(target) == plain.names(target), target
        else:
            width = plain[target].shape[-1]
            np.testing.assert_array_equal(shown[target][..., :width], plain[target], target)


def assert_shows(ghosts, series, reader, subject, **query):
    """That series has ghosts, whose poses and values are what the reader evaluates."""
    state = next(each for each in ghosts.series_states if each.name == series)
    own = ghosts.of_series(series)
    assert (len(own) > 0, state.problem) == (True, ""), series
    poses = reader.evaluate(subject, own.frames, format=own.layout.format, **query)
    assert_same(own, poses, state.missing_targets)
    values = reader.evaluate(subject, own.frames, format="property_values", **query)
    assert_same(own.properties, values, state.missing_properties)


def xs(ghosts):
    """The first target's x in each of some world matrices."""
    return ghosts.values[:, 0, 0, 3].astype(float).round(4).tolist()
