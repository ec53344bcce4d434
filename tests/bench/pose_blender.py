"""Usage: pose_blender.py PEGBAR_BENCH WORKLOAD [--json] [--check].

Times the server's evaluator against Blender on one layer of Bézier keys, and against UsdSkel on
one of dense keys. In each round, both must end in the same pose.
"""

import random
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from command import main, summarize
from pxr import Usd, UsdSkel, Vt
from workload_file import Workload

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from clients.blender_process import VERSION, blender_python

# So that a round of ours lasts some milliseconds.
OUR_PASSES = 20


@contextmanager
def player(*command):
    """Gives a function that plays frames, and returns the time for each and the last positions."""
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:

        def play(keying, passes, frames):
            print(keying, passes, *frames, file=child.stdin, flush=True)
            each, *positions = map(float, child.stdout.readline().split())
            return each, np.reshape(positions, (-1, 3))

        yield play


class UsdPlayer:
    """From Python, which adds one call to each pose."""

    def __init__(self, workload):
        self._stage = Usd.Stage.CreateInMemory()
        joints = []
        for joint, parent in enumerate(workload.parents):
            joints.append(f"joint{joint}" if parent is None else f"{joints[parent]}/joint{joint}")
        UsdSkel.Root.Define(self._stage, "/figure")
        skeleton = UsdSkel.Skeleton.Define(self._stage, "/figure/skeleton")
        clip = UsdSkel.Animation.Define(self._stage, "/figure/clip")
        skeleton.CreateJointsAttr(joints)
        rest = Vt.Matrix4dArray.FromNumpy(np.tile(np.eye(4), (len(joints), 1, 1)))
        skeleton.CreateRestTransformsAttr(rest)
        skeleton.CreateBindTransformsAttr(rest)
        UsdSkel.BindingAPI.Apply(skeleton.GetPrim()).CreateAnimationSourceRel().SetTargets(
            [clip.GetPath()]
        )
        clip.CreateJointsAttr(joints)
        for frame, pose in enumerate(workload.dense):
            clip.CreateTranslationsAttr().Set(Vt.Vec3fArray.FromNumpy(pose[:, :3]), frame)
            clip.CreateRotationsAttr().Set(Vt.QuatfArray.FromNumpy(pose[:, 3:7]), frame)
            clip.CreateScalesAttr().Set(
                Vt.Vec3hArray.FromNumpy(pose[:, 7:].astype(np.float16)), frame
            )
        self._cache = UsdSkel.Cache()
        self._query = self._cache.GetSkelQuery(skeleton)

    def __call__(self, frames):
        times = [Usd.TimeCode(frame) for frame in frames]
        start = time.perf_counter()
        for moment in times:
            matrices = self._query.ComputeJointSkelTransforms(moment)
        return (time.perf_counter() - start) / len(frames) * 1e6, np.array(matrices)[:, 3, :3]


def race(ours, theirs, frames, rounds, tolerance):
    times = []
    for _ in range(rounds + 1):
        (our_time, our_pose), (their_time, their_pose) = ours(frames), theirs(frames)
        np.testing.assert_allclose(our_pose, their_pose, atol=tolerance)
        times.append((our_time, their_time))
    return times[1:]


def benchmark(program, file, rounds):
    workload = Workload(file)
    in_order = [frame + 0.375 for frame in range(len(workload.dense) - 1)]
    paces = {"in_order": in_order, "random": random.Random(1).sample(in_order, len(in_order))}
    usd, usd_name = UsdPlayer(workload), "UsdSkel {1}.{2}".format(*Usd.GetVersion())
    report = {}
    with (
        player(program, file, "--play") as ours,
        player(blender_python(), Path(__file__).with_name("blender_peer.py"), file) as blender,
    ):
        for pace, frames in paces.items():
            times = race(
                partial(ours, "thirds", OUR_PASSES),
                partial(blender, "thirds", 1),
                frames,
                rounds,
                2e-5,
            )
            report[f"pose_blender/{pace}"] = summarize(times, f"Blender {VERSION}", "us")
            # Its scales are half floats.
            times = race(partial(ours, "dense", OUR_PASSES), usd, frames, rounds, 5e-3)
            report[f"pose_blender/usd_{pace}"] = summarize(times, usd_name, "us")
    return report


if __name__ == "__main__":
    main(benchmark)
