"""kill -9 at random moments under load. PEGBAR_CRASHES says how often."""

import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from harness import pegbard
from sharing.api import Api, animation, batch, key, reason_of

CRASHES = int(os.environ.get("PEGBAR_CRASHES", "8"))
CRASHES_OF_STORE = 10
WRITERS = 4


class Writer:
    """Keys frame after frame of two channels, each frame in one commit."""

    def __init__(self, name):
        self.name = name
        self.acknowledged = 0

    def commit(self, caller):
        frame = self.acknowledged
        edits = [key(self.name + side, frame, frame) for side in "ab"]
        if frame % 5 == 0:
            samples = list(range(1000))
            edits.append(key(self.name + "long", samples, [(n * frame) % 101 for n in samples]))
        revision = caller("Commit", batch(*edits, rest=f"request_id: '{frame}'")).revision
        self.acknowledged += 1
        return revision

    def work(self, server):
        caller = Api(server.address, self.name)
        try:
            while True:
                self.commit(caller)
        except grpc.RpcError as error:
            return reason_of(error)

    def recover(self, server):
        """Checks what is there, and retries the commit whose outcome it does not know."""
        caller = Api(server.address, self.name)
        stored = caller.keys(self.name + "a")
        assert stored == caller.keys(self.name + "b") == {n: n for n in range(len(stored))}
        landed = len(stored) - self.acknowledged
        assert landed in (0, 1)
        head = caller.head()
        assert (self.commit(caller) <= head) == bool(landed)
        return landed


def prune(server):
    caller = Api(server.address, "admin")
    try:
        while True:
            caller("PruneHistory", f"from_revision: {caller.head()}")
    except grpc.RpcError as error:
        return reason_of(error)


def test_every_acknowledged_edit_survives_and_any_other_is_whole_or_absent(server):
    dice = random.Random(9)
    acknowledged = landed = 0
    for crash in range(CRASHES):
        if crash % CRASHES_OF_STORE == 0:
            server.kill()
            shutil.rmtree(server.data)
            server.start()
            Api(server.address).commit(*animation())
            writers = [Writer(f"w{number}") for number in range(WRITERS)]
        before = sum(writer.acknowledged for writer in writers)
        with ThreadPoolExecutor(WRITERS + 1) as pool:
            load = [pool.submit(writer.work, server) for writer in writers]
            if dice.random() < 0.25:
                load.append(pool.submit(prune, server))
            time.sleep(dice.uniform(0.01, 0.3))
            server.kill()
        assert {each.result() for each in load} == {"UNAVAILABLE"}
        acknowledged += sum(writer.acknowledged for writer in writers) - before
        if crash % 2:
            assert pegbard("check", "--data", server.data).startswith("ok"), crash
        server.start()
        landed += sum(writer.recover(server) for writer in writers)
        assert pegbard("check", "--data", server.data).startswith("ok"), crash
    assert acknowledged > 0
    print(f"{CRASHES} crashes, {acknowledged} acknowledged commits, {landed} whole without a reply")
