"""Sixteen clients at once, held against a simple model of what they were told."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import grpc
import pytest

from harness import pegbard
from pegbar.v1.history_pb2 import CHANGE_KIND_DELETED
from sharing.api import Api, address, batch, key, reason_of

CLIENTS = 16
STEPS = 60
PATHS = [f"c{i}" for i in range(6)]
FRAMES = 12


@dataclass
class Step:
    author: str
    call: str
    # Values by (path, frame).
    writes: dict = field(default_factory=dict)
    base: int | None = None
    # The heads just before and after the call.
    window: tuple = ()
    revision: int | None = None
    refusal: str | None = None


def work(connect, number, seed):
    dice = random.Random(seed * 100 + number)
    caller, steps = connect(f"artist{number}"), []
    for count in range(STEPS):
        step = Step(caller.author, dice.choices(["Commit", "Undo", "Redo"], [6, 3, 1])[0])
        request, before = f"request_id: 'r{count}'", caller.head()
        if step.call == "Commit":
            for _ in range(dice.randint(1, 3)):
                step.writes[dice.choice(PATHS), dice.randrange(FRAMES)] = number * 1000 + count
            if dice.random() < 0.4:
                step.base = max(2, before - dice.randrange(12))
                request += f" base_revision: {step.base} "
            request += batch(*(key(*place, value) for place, value in step.writes.items()))
        # A retry races the first attempt, as after a timeout.
        attempts = [caller.start(step.call, request) for _ in range(dice.choice([1, 1, 2]))]
        for attempt in attempts:
            try:
                revision = attempt.result().revision
            except grpc.RpcError as error:
                step.refusal = reason_of(error)
                continue
            assert step.revision in (None, revision)
            step.revision = revision
        step.window = (before, caller.head())
        steps.append(step)
    return steps


def follow(connect, seed, done):
    """The keys at each revision, from a watch alone, which it drops and resumes at random."""
    dice, caller = random.Random(seed), connect(f"watcher{seed}")
    keys, states, revision = {}, {}, 1
    while not done or revision < done[0]:
        stream = caller.watch(f"after_revision: {revision} progress_seconds: 0.05")
        for message in stream:
            if message.HasField("entry"):
                assert message.entry.revision == revision + 1
                for change in message.changes:
                    apply(change, keys)
                revision = message.revision
                states[revision] = (message.entry.author, dict(keys))
            if dice.random() < 0.02 or (done and revision == done[0]):
                break
        stream.cancel()
    return states


def apply(change, keys):
    assert change.kind != CHANGE_KIND_DELETED
    path = change.channel.path[2:-2]
    for patch in change.key_patches:
        for place in [
            p for p in keys if p[0] == path and patch.range.start <= p[1] <= patch.range.end
        ]:
            del keys[place]
        keys.update(
            {(path, f): v for f, v in zip(patch.keys.frames, patch.keys.values, strict=True)}
        )


class Model:
    """Keys in a dict, and two stacks for each author."""

    def __init__(self, keys):
        self.states = {2: ("ana", keys)}
        self.touched = {}
        self.reverts = {}
        self.stacks = {}

    def stack(self, step):
        return self.stacks.setdefault((step.author, step.call), [])

    def disturbed(self, places, since, head):
        """Whether a commit that still stands at `head` has touched one of them."""
        taken_back = set()
        for revision in range(head, since, -1):
            if revision in taken_back:
                continue
            if self.reverts.get(revision, 0) > since:
                taken_back.add(self.reverts[revision])
            elif self.touched[revision] & places:
                return True
        return False

    def refusal(self, step, target, head):
        if step.call == "Commit":
            blocked = step.base is not None and self.disturbed(set(step.writes), step.base, head)
        elif target is None:
            return "HISTORY_EMPTY"
        else:
            blocked = self.disturbed(self.touched[target], target, head)
        return "CONFLICT" if blocked else None

    def commit(self, step):
        revision, keys = step.revision, dict(self.states[step.revision - 1][1])
        undos, redos = (self.stack(Step(step.author, call)) for call in ("Undo", "Redo"))
        target = None if step.call == "Commit" else self.stack(step).pop()
        assert self.refusal(step, target, revision - 1) is None, step
        writes = step.writes
        if target is None:
            redos.clear()
        else:
            self.reverts[revision] = target
            writes = {
                place: self.states[target - 1][1].get(place) for place in self.touched[target]
            }
        (redos if step.call == "Undo" else undos).append(revision)
        self.touched[revision] = set(writes)
        keys.update(writes)
        self.states[revision] = (step.author, {p: v for p, v in keys.items() if v is not None})


def tops(steps):
    """Each of one author's steps, with the revision that it would take back."""
    stacks = {"Undo": [], "Redo": []}
    for step in steps:
        stack = stacks.get(step.call, [])
        yield step, stack[-1] if stack else None
        if step.revision is None:
            continue
        if step.call == "Commit":
            stacks["Redo"].clear()
        else:
            stack.pop()
        stacks["Redo" if step.call == "Undo" else "Undo"].append(step.revision)


def hold_against_model(connect, seed):
    """`connect(author)` gives a caller of a library that has only "shot", as revision 1."""
    ana = connect("ana")
    ana.commit(*(key(path, -1, 0) for path in PATHS))
    done = []
    with ThreadPoolExecutor(CLIENTS + 3) as pool:
        watchers = [pool.submit(follow, connect, seed * 10 + i, done) for i in range(3)]
        try:
            by_author = list(pool.map(lambda number: work(connect, number, seed), range(CLIENTS)))
        finally:
            done.append(ana.head())

    head = done[0]
    made = sorted((s for steps in by_author for s in steps if s.revision), key=lambda s: s.revision)
    assert [step.revision for step in made] == list(range(3, head + 1))
    model = Model({(path, -1): 0 for path in PATHS})
    for step in made:
        assert step.window[0] < step.revision <= step.window[1]
        model.commit(step)
    refusals = [(s, top) for steps in by_author for s, top in tops(steps) if s.revision is None]
    for step, top in refusals:
        heads = range(step.window[0], step.window[1] + 1)
        assert step.refusal in {model.refusal(step, top, each) for each in heads}, step
    assert {step.call for step in made} == {"Commit", "Undo", "Redo"}
    assert {step.refusal for step, _ in refusals} == {"CONFLICT", "HISTORY_EMPTY"}

    for watcher in watchers:
        assert watcher.result() == model.states
    for revision in [*range(2, head, 37), head]:
        read = f"read {{ revision: {revision} }}"
        stored = {(p, f): v for p in PATHS for f, v in ana.keys(p, rest=read).items()}
        assert stored == model.states[revision][1]
    for path in PATHS:
        blame = ana("BlameKeys", address(path))
        for frame, revision in zip(blame.frames, blame.revisions, strict=True):
            since = [model.states[r][1].get((path, frame)) for r in range(revision, head + 1)]
            assert len(set(since)) == 1
            assert revision == 2 or model.states[revision - 1][1].get((path, frame)) != since[0]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_history_is_the_models_and_every_watcher_ends_equal_to_the_server(server, ana, seed):
    hold_against_model(lambda author: Api(server.address, author), seed)
    assert pegbard("check", "--data", server.data).startswith("ok")
