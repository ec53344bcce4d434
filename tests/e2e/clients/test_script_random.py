"""The keys of random scripts play as the rules say, stated here in the plainest way."""

import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

from pegbar.script import Lag, Off, Script, animated

RATE = 24
EASINGS = {
    "linear": lambda t: t,
    "smooth": lambda t: t * t * (3 - 2 * t),
    "cubic_out": lambda t: 1 - (1 - t) ** 3,
    "sine_in": lambda t: 1 - math.cos(t * math.pi / 2),
}


@dataclass
class Leaf:
    kind: str
    amount: float
    easing: str


@dataclass
class Branch:
    ratio: float
    run_time: float
    children: list


def grow(dice, depth):
    if depth == 0 or (depth < 3 and dice.random() < 0.4):
        kind = dice.choice(["to", "by", "by", "wave", "wait"])
        return Leaf(kind, dice.uniform(-2, 2), dice.choice(list(EASINGS)))
    children = [grow(dice, depth - 1) for _ in range(dice.randint(2, 4))]
    run_time = dice.choice([None, None, 2, 3.7, *[0] * (depth < 3)])
    return Branch(dice.choice([0, 0.3, 1, 1, 1.5]), run_time, children)


@animated
def wave(t, box, amount):
    box.location.x += amount * np.sin(4 * t)


def record(node, script, box):
    if isinstance(node, Branch):
        with Off() if node.run_time == 0 else Lag(node.ratio, run_time=node.run_time):
            for child in node.children:
                record(child, script, box)
        return
    with Lag(1, easing=node.easing):
        if node.kind == "to":
            box.location.x = node.amount
        elif node.kind == "by":
            box.location.x += node.amount
        elif node.kind == "wave":
            wave(box, node.amount)
        else:
            script.wait()


def lay_out(node):
    """Its length, and each leaf with its start and end."""
    if isinstance(node, Leaf):
        return 1, [(node, 0, 1)]
    at, total, spans = 0, 0, []
    for child in node.children:
        length, inner = lay_out(child)
        spans += [(leaf, at + start, at + end) for leaf, start, end in inner]
        total, at = max(total, at + length), at + node.ratio * length
    length = total if node.run_time is None else node.run_time
    scale = length / total if total else 0
    return length, [(leaf, start * scale, end * scale) for leaf, start, end in spans]


def value(spans, time):
    """`spans` are in the order in which they start."""
    started = [span for span in spans if span[1] <= time + 1e-9]
    if not started:
        return 0
    *earlier, (leaf, start, end) = started
    share = 1 if time >= end - 1e-9 else max(time - start, 0) / (end - start)
    progress = EASINGS[leaf.easing](share)
    if leaf.kind == "to":
        return value(earlier, start) * (1 - progress) + leaf.amount * progress
    shape = {"by": progress, "wave": math.sin(4 * progress), "wait": 0}[leaf.kind]
    return value(earlier, time) + leaf.amount * shape


@pytest.mark.parametrize("seed", range(3))
def test_random_scripts(client, seed):
    dice = random.Random(seed)
    shot = client.create_animation("shot", rate=RATE)
    for number in range(15):
        tree = grow(dice, 3)
        with Script(shot) as script:
            box = script.actor()
            record(tree, script, box)
            last = box.location.x
        length, spans = lay_out(tree)
        spans.sort(key=lambda span: round(span[1], 9))
        frames = np.arange(0, length * RATE + 2, 0.5)
        played = shot.evaluate(frames, format="world_positions").values[:, 0, 0]
        expected = [value(spans, frame / RATE) for frame in frames]
        assert script.duration == pytest.approx(length)
        assert last == pytest.approx(expected[-1])
        np.testing.assert_allclose(played, expected, atol=1e-3, err_msg=f"script {number}")
