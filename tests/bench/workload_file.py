"""Reads the standard workload, whose format workload.cc describes."""

import numpy as np

CHANNELS_IN_JOINT = 10
# Each property's channels.
PROPERTIES = {"location": [0, 1, 2], "rotation_quaternion": [6, 3, 4, 5], "scale": [7, 8, 9]}


class Workload:
    """Its lowest layer.

    `dense` is [frame, joint, channel]. `thirds[joint][channel]` has a row for each key: its frame
    and value, and those of its left and right handles.
    """

    def __init__(self, file):
        numbers = np.fromfile(file, np.float32)
        joints, frames, layers = map(int, numbers[:3])
        self.parents = [None if parent < 0 else int(parent) for parent in numbers[3 : 3 + joints]]
        in_layer = frames * joints * CHANNELS_IN_JOINT
        self.dense = numbers[3 + joints :][:in_layer].reshape(frames, joints, -1)
        self.thirds = [[] for _ in range(joints)]
        at = 3 + joints + layers * in_layer
        for curves in self.thirds:
            for _ in range(CHANNELS_IN_JOINT):
                end = at + 1 + 6 * int(numbers[at])
                curves.append(numbers[at + 1 : end].reshape(-1, 6))
                at = end
