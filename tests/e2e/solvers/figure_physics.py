"""A figure's physics worked out from evaluated poses, with the masses of docs/spacetime.md."""

import numpy as np

from motions import frames_of

G = 9.80665
PARTS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")
CMU_PARTS = ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
RODS = (
    ("thigh", "upper_arm", 0.4346 / 2),
    ("upper_arm", "forearm", 0.0271),
    ("forearm", "hand", 0.0162),
    ("hand", "hand", 0.0061),
    ("thigh", "shin", 0.1416),
    ("shin", "foot", 0.0433),
    ("foot", "toe", 0.0137),
)
HEAD = 0.0694


class Figure:
    """Every frame of an Animation of the demo's skeleton or CMU's. Points are in metres."""

    def __init__(self, client, animation, reader=None, frames=None):
        (slot,) = client.list_slots(animation)
        skeleton = client.get_data_block(slot.skeleton.data_block)
        joints = list(client.list_joints(skeleton.id))
        self.unit = skeleton.meters_per_unit
        self.rate = float(client.get_data_block(f"animation/{animation}").rate)
        self.frames = frames_of(reader or client, animation) if frames is None else frames
        poses = (reader or client).evaluate(animation, self.frames)
        self.points, self.bones = {}, []
        for joint in joints:
            matrix = np.asarray(poses[joint.name], float) * self.unit
            self.points[joint.name] = matrix[:, :, 3]
            if joint.parent is not None:
                self.bones.append((joints[joint.parent].name, joint.name))
            if len(joint.tip):
                self.points[f"{joint.name} tip"] = matrix @ [*joint.tip, 1]
                self.bones.append((joint.name, f"{joint.name} tip"))
        self.is_cmu = "Hips" in self.points

    def part(self, name, side):
        if self.is_cmu:
            return self.points[("Left", "Right")[side] + CMU_PARTS[PARTS.index(name)]]
        return self.points[f"{name}.{'LR'[side]}"]

    def masses(self, loads=()):
        """Kilograms, and positions as [mass, frame, 3]. Two points have a rod's inertia."""
        head = "Head" if self.is_cmu else "head"
        rods = [(self.part(a, s), self.part(b, s), share) for s in (0, 1) for a, b, share in RODS]
        rods.append((self.points[head], self.points[f"{head} tip"], HEAD))
        masses = [
            (70 * share / 2, (a + b) / 2 + way * (b - a) / np.sqrt(12))
            for a, b, share in rods
            for way in (-1, 1)
        ]
        masses += [(load.mass, self.points[load.joint]) for load in loads]
        return tuple(np.array(each) for each in zip(*masses))

    def center(self, loads=()):
        kilograms, positions = self.masses(loads)
        return np.average(positions, axis=0, weights=kilograms)

    def push(self, loads=(), gravity=G):
        """The ground's force on each frame but the ends."""
        acceleration = np.diff(self.center(loads), 2, axis=0) * self.rate**2
        return self.masses(loads)[0].sum() * (acceleration + np.array([0, gravity, 0]))

    def within(self, first, last):
        return (self.frames >= first) & (self.frames <= last)

    def off_arc(self, first, last, loads=(), gravity=G):
        """The centre of mass's greatest distance from the ballistic arc between these frames."""
        path = self.center(loads)[self.within(first, last)]
        seconds = np.arange(len(path)) / self.rate
        arc = np.linspace(path[0], path[-1], len(path))
        arc[:, 1] += gravity / 2 * seconds * (seconds[-1] - seconds)
        return np.linalg.norm(path - arc, axis=1).max()

    def spin_change(self, first, last, loads=()):
        """How far angular momentum about the centre of mass strays from its mean, in kg·m²/s."""
        kilograms, positions = self.masses(loads)
        levers = (positions - self.center(loads))[:, self.within(first, last)]
        each = np.cross(levers[:, :-1], levers[:, 1:]) * self.rate
        momentum = np.einsum("m,mfc->fc", kilograms, each)
        return np.linalg.norm(momentum - momentum.mean(axis=0), axis=1).max()

    def clearance(self, obstacle):
        """The least distance of any bone from an obstacle, which is negative within it."""
        shares = np.linspace(0, 1, 41)[:, None, None]
        along = np.array(
            [self.points[a] + shares * (self.points[b] - self.points[a]) for a, b in self.bones]
        )
        return distance(along / self.unit, obstacle).min() * self.unit

    def knee_bends(self):
        """[side, frame], in radians. Backwards is negative."""
        left = self.part("thigh", 0) - self.part("thigh", 1)
        bends = []
        for side in (0, 1):
            thigh, shin, foot = (self.part(name, side) for name in ("thigh", "shin", "foot"))
            axis = np.cross(shin - thigh, foot - shin)
            sine = np.linalg.norm(axis, axis=1) * np.sign((axis * left).sum(axis=1))
            bends.append(np.arctan2(sine, ((shin - thigh) * (foot - shin)).sum(axis=1)))
        return np.array(bends)

    def sharpest(self):
        """The greatest acceleration of any joint or tip."""
        points = np.array(list(self.points.values()))
        return np.linalg.norm(np.diff(points, 2, axis=1), axis=2).max() * self.rate**2


def distance(points, obstacle):
    """From the surface, and negative within it."""
    beyond = abs(points - obstacle.center) - np.array(obstacle.size or (0, 0, 0)) / 2
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=-1)
    return outside + np.minimum(beyond.max(axis=-1), 0) - obstacle.radius
