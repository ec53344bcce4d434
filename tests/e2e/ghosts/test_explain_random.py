"""Explanations of random stacks, held against evaluation and against the rules of mixing."""

import collections
import random

import numpy as np
import pytest
from reference import stacks

import pegbar
from ghosts.reviewing import near
from layers import plain_nla
from layers.scenes import X, Y
from pegbar import MaskEntry, Selector

SIZE, MOOD, TURN = "scale[0]", '["mood"]', "rotation_euler"
MODES = ("replace", "replace", "combine", "add", "subtract", "multiply")


class RandomShot:
    """An Animation with groups, takes, averages, masks, strips, fades and instances."""

    def __init__(self, edit, name, dice, sources):
        self.edit, self.name, self.dice, self.sources = edit, name, dice, sources
        self.layers = []
        edit.create_animation(name, rate=dice.choice([24, 24, 48]))
        edit.create_slot(name)
        self.add_layers("", 0)
        edit.create_layer(name, "All", mute=True)
        for path, value in ((X, 1), (Y, 1), (SIZE, 1), (MOOD, "calm"), (TURN, (0, 0, 0))):
            edit.set_keys(name, path, 0, value, layer="All")

    def add_layers(self, parent, depth):
        dice, names = self.dice, []
        for _ in range(dice.randint(2, 3)):
            names.append(layer := f"L{len(self.layers)}")
            self.layers.append(layer)
            mask = [
                MaskEntry(Selector(path), dice.choice([0.5, 1]))
                for path in dice.sample([X, Y, SIZE, MOOD, TURN], 3)
            ]
            child_mode = dice.choice(["mix", "choice", "average", "average_by_count"])
            self.edit.create_layer(
                self.name,
                layer,
                parent=parent,
                mix_mode=dice.choice(MODES),
                influence=dice.choice([0, 0.25, 0.5, 0.5, 1, 1, 1, 1]),
                mute=dice.random() < 0.1,
                mask=mask if dice.random() < 0.25 else (),
                child_mode=child_mode,
            )
            if dice.random() < 0.15:
                self.edit.set_keys(self.name, pegbar.LAYER_INFLUENCE, [4, 16], [0, 1], layer=layer)
            if depth < 2 and dice.random() < 0.3:
                children = self.add_layers(layer, depth + 1)
                if child_mode == "choice" and dice.random() < 0.5:
                    self.edit.set_keys(
                        self.name,
                        pegbar.LAYER_CHOICE,
                        [0, 10],
                        dice.sample(children, 2),
                        layer=layer,
                    )
            elif dice.random() < 0.5:
                self.add_keys(layer=layer)
            else:
                for start in range(0, dice.choice([1, 8, 16]), 7):
                    self.add_strip(layer, start, depth)
        return names

    def add_strip(self, layer, start, depth):
        dice = self.dice
        kind = dice.choice(["keyframe", "keyframe", "meta", "animation", "animation"])
        source = dice.choice(self.sources) if self.sources and kind == "animation" else None
        meta = kind == "meta" and depth < 1
        strip = self.edit.create_strip(
            self.name,
            layer,
            source=source,
            type="meta" if meta else None,
            start=start,
            end=start + dice.choice([5, 7, 10]),
            offset=start,
            speed=dice.choice([0.5, 1, 2]),
            source_range=(0, 6),
            repeat=dice.choice([1, 3]),
            reverse=dice.random() < 0.2,
            hold=dice.choice(["none", "none", "forward", "both"]),
            mute=dice.random() < 0.1,
            influence=dice.choice([0, 0.5, 1, 1, 1, 1]),
            mix_mode=dice.choice([None, None, None, "add"]),
            fade_in=dice.choice([None, None, 2]),
        )
        if meta:
            self.add_layers(strip, 2)
        elif not source:
            self.add_keys(strip=strip)

    def add_keys(self, **place):
        dice = self.dice
        for path in dice.sample([X, Y, SIZE, MOOD, TURN], 4):
            values = np.array([[dice.uniform(0.3, 1.2) for _ in range(3)] for _ in range(3)])
            special = {MOOD: dice.sample(["calm", "glad", "sad"], 3), TURN: values}
            self.edit.set_keys(self.name, path, [0, 4, 20], special.get(path, values[0]), **place)


def mixed(path, beneath, step, weight):
    """The table of docs/model.md, for one number."""
    (b,), (v,) = beneath, step.value
    if step.mix_mode == "combine" and path == SIZE:
        return b * abs(v) ** weight * (-1 if v < 0 and weight >= 0.5 else 1)
    sums = {"replace": v - b, "subtract": -v, "multiply": b * (v - 1)}
    return b + weight * sums.get(step.mix_mode, v)


def check_mixing(path, why):
    """Returns how many top layers it could check."""
    beneath, count = why.rest, 0
    for at, layer in enumerate(why.steps):
        if layer.depth > 0:
            continue
        end = next((i for i, s in enumerate(why.steps) if i > at and s.depth == 0), None)
        within = [s for s in why.steps[at + 1 : end] if s.depth == 1]
        playing = [s for s in within if s.source_frame is not None]
        if layer.silence:
            expected = beneath[0]
        elif any(not s.strip for s in within):
            expected = mixed(path, beneath, layer, layer.weight)
        else:
            alone = [
                beneath[0] if s.silence else mixed(path, beneath, s, s.weight / s.fade)
                for s in playing
            ]
            fades = [s.fade for s in playing]
            expected = beneath[0] + np.dot(fades, np.subtract(alone, beneath[0])) / max(
                1, sum(fades)
            )
        assert layer.result == near((expected,)), layer
        beneath, count = layer.result, count + (not layer.silence)
    return count


def evaluated(reader, subject, path, frame, **view):
    poses = reader.evaluate(subject, frame, format="property_values", **view)
    if path == MOOD:
        return poses.names(path)[0] or ""
    name, _, index = path.rstrip("]").partition("[")
    numbers = tuple(poses[name][0].tolist())
    return near((numbers[int(index)],) if index else numbers)


def test_the_steps_follow_the_rules_and_end_in_what_evaluation_gives(client):
    silences, mixes = collections.Counter(), 0
    for seed in range(25):
        dice = random.Random(seed)
        with client.edit() as edit:
            source = RandomShot(edit, f"source {seed}", dice, [])
            shot = RandomShot(edit, f"shot {seed}", dice, [source.name])
        for path in [X, SIZE, MOOD, TURN] * 4:
            frame = dice.randrange(-8, 100) / dice.choice([4, 4, 8])
            layer = dice.choice(shot.layers)
            view = dice.choice([{}, {}, {}, {"mute": layer}, {"solo": layer}])
            why = client.explain(shot.name, path, frame, **view)
            expected = evaluated(client, shot.name, path, frame, **view)
            last = [step for step in why.steps if step.depth == 0][-1]
            assert (last.result, why.value) == (expected, expected), (seed, path, frame, view)
            silences.update(step.silence for step in why.steps)
            if path in (X, SIZE):
                mixes += check_mixing(path, why)
    assert mixes > 80
    assert len(silences) >= 9, silences


def test_the_last_result_is_that_of_the_plain_evaluator_on_blenders_stacks(client):
    static = {**plain_nla.DEFAULTS, "location": (1, 2, 3), "scale": (2, 2, 2)}
    for seed in range(20):
        stack = plain_nla.RandomStacks(seed).stack()
        with client.edit() as edit:
            subject, _ = stacks.create(edit, f"seed {seed}", static, stack)
        animated = client.evaluate(subject, 0, format="property_values").targets
        for frame in np.random.default_rng(seed).integers(-36, 60, 4) / 4:
            expected = plain_nla.evaluate(stack, static, frame)
            for path in animated:
                why = client.explain(subject, path, frame)
                last = [why.rest, *(step.result for step in why.steps if step.depth == 0)][-1]
                assert last == pytest.approx(expected[path], rel=1e-4, abs=1e-4), (
                    seed,
                    frame,
                    path,
                )
