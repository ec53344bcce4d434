"""Overwriting a Combine layer that alone has a property, or that multiplies one."""

import pytest

from cleaning import values
from tools.test_overwrite_properties import BUMP, FRAMES, X, bump, stack

OWN, SCALE = 4 + FRAMES / 5, "data.scale[0]"


@pytest.mark.parametrize(
    ("beneath", "path", "before"),
    [
        ("location[0]", f"{X}[0]", OWN / 2),
        ("location[0]", SCALE, OWN**0.5),
        (SCALE, SCALE, (2 + FRAMES / 5) * OWN**0.5),
    ],
)
def test_the_layer_mixes_onto_rest_and_multiplies_a_scale(client, beneath, path, before):
    stack(client, {beneath: [2, 10]}, {path: [4, 12]})
    bump(client, path)
    shown = values(client, "a", path.removesuffix("[0]"), FRAMES)[:, 0]
    assert shown == pytest.approx(before + BUMP, abs=1e-4)
