"""Each stated limit is passed by a little, on a server with capped memory."""

import os
import re
import resource

import pytest

from harness import ROOT
from robustness.limits import LIMITS
from sharing.api import Api, animation, key, refused


def test_every_constant_is_listed():
    stated = re.findall(r"constexpr \w+ (k\w+)", (ROOT / "server/model/limits.h").read_text())
    assert set(stated) == {limit.constant for limit in LIMITS.values()} - {""}


@pytest.mark.parametrize("name", LIMITS)
def test_just_past_a_limit(server, name):
    api, limit = Api(server.address), LIMITS[name]
    # A sanitizer maps terabytes for its own use.
    if not os.environ.get("PEGBAR_TEST_SERVER"):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (limit.memory, limit.memory))
    api.commit(*animation(), key("x", [0, 10], [0, 10]))
    with refused(limit.reason, limit.words):
        limit.passing(api)
    assert api.keys("x", layer="Base") == {0: 0, 10: 10}
