"""One human figure, built as several programs would name and orient it."""

import numpy as np

import pegbar
from pegbar.paths import joint_path

# Part, parent, and place in metres with Y up, facing +Z, in an A-pose. Limbs are the left ones.
TRUNK = {"hips": (0, 1, 0), "spine": (0, 1.1, 0), "middle": (0, 1.22, 0.01), "chest": (0, 1.35, 0)}
TRUNK |= {"neck": (0, 1.52, -0.01), "head": (0, 1.62, 0)}
LIMBS = {
    "shoulder": ("chest", (0.03, 1.46, 0)),
    "upper_arm": ("shoulder", (0.18, 1.45, -0.02)),
    "forearm": ("upper_arm", (0.38, 1.25, -0.02)),
    "hand": ("forearm", (0.54, 1.09, 0.1)),
    "thumb_1": ("hand", (0.55, 1.06, 0.14)),
    "thumb_2": ("thumb_1", (0.56, 1.04, 0.17)),
    "index_1": ("hand", (0.6, 1.03, 0.15)),
    "thigh": ("hips", (0.1, 0.94, 0)),
    "shin": ("thigh", (0.12, 0.5, 0.01)),
    "foot": ("shin", (0.14, 0.08, -0.02)),
    "toe": ("foot", (0.15, 0.01, 0.12)),
}

# The names of the trunk, those of the limbs, how a side is written, and helpers by their parents.
SCHEMES = {
    "mixamo": (
        "mixamorig:Hips Spine Spine1 Spine2 Neck Head".replace(" ", " mixamorig:"),
        "Shoulder Arm ForeArm Hand HandThumb1 HandThumb2 HandIndex1 UpLeg Leg Foot ToeBase",
        ("mixamorig:Left{}", "mixamorig:Right{}"),
        {"Toe_End": "toe"},
    ),
    "rigify": (
        "spine spine.001 spine.002 spine.003 spine.004 spine.006",
        "shoulder upper_arm forearm hand thumb.01 thumb.02 f_index.01 thigh shin foot toe",
        ("{}.L", "{}.R"),
        {"heel.02": "foot", "pelvis": "hips", "breast": "chest"},
    ),
    "unreal": (
        "pelvis spine_01 spine_02 spine_03 neck_01 head",
        "clavicle upperarm lowerarm hand thumb_01 thumb_02 index_01 thigh calf foot ball",
        ("{}_l", "{}_r"),
        {"upperarm_twist_01": "upper_arm", "calf_twist_01": "shin", "ik_foot": "hips"},
    ),
    "biped": (
        "Bip01_Pelvis Bip01_Spine Bip01_Spine1 Bip01_Spine2 Bip01_Neck Bip01_Head",
        "Clavicle UpperArm Forearm Hand Finger0 Finger01 Finger1 Thigh Calf Foot Toe0",
        ("Bip01 L {}", "Bip01 R {}"),
        {"ForeTwist": "forearm"},
    ),
}
Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0.0]])


def names_of(scheme):
    """Joints by body part, and "middle" for the one in the middle of the spine."""
    trunk, limbs, sides, _ = SCHEMES[scheme]
    names = dict(zip(TRUNK, trunk.split()))
    for side, form in zip(("left", "right"), sides):
        names |= {f"{side}_{part}": form.format(word) for part, word in zip(LIMBS, limbs.split())}
    return names


def _rows(scheme):
    names = names_of(scheme)
    parents = [None, *TRUNK]
    rows = [(names[part], names.get(up), TRUNK[part]) for part, up in zip(TRUNK, parents)]
    # A Biped's arms hang from its neck, and its legs from its spine.
    moved = {"shoulder": "neck", "thigh": "spine"} if scheme == "biped" else {}
    for side, form, sign in zip(("left", "right"), SCHEMES[scheme][2], (1, -1)):
        places = dict(TRUNK)
        for part, (parent, (x, y, z)) in LIMBS.items():
            above = moved.get(part, parent)
            places[part] = (sign * x, y, z)
            owner = names.get(above) or names[f"{side}_{above}"]
            rows.append((names[f"{side}_{part}"], owner, places[part]))
        for word, parent in SCHEMES[scheme][3].items():
            owner = names.get(parent) or names[f"{side}_{parent}"]
            rows.append((form.format(word), owner, np.add(places[parent], (sign * 0.01, 0, 0))))
    return rows


def matrix_of(rotation):
    w, x, y, z = rotation
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def create_figure(client, scheme, *, turn=None, size=1.0, rename=str, **settings):
    """A Skeleton called as the scheme, each of whose joints has random axes.

    Rigify's are in offset matrices, as from Blender, and the others' in rest rotations.
    """
    random = np.random.default_rng(7)
    rows = _rows(scheme)
    order = [name for name, _, _ in rows]
    axes, places, joints = {None: np.eye(3)}, {None: np.zeros(3)}, []
    for name, parent, place in rows:
        rotation = random.normal(size=4)
        rotation /= np.linalg.norm(rotation)
        axes[name] = axes[parent] @ matrix_of(rotation)
        places[name] = size * (np.eye(3) if turn is None else turn) @ place
        location = axes[parent].T @ (places[name] - places[parent])
        rest = {"location": tuple(location), "rotation": tuple(rotation)}
        if scheme == "rigify":
            rest = {"offset": tuple(np.column_stack([matrix_of(rotation), location]).ravel())}
        joints.append(pegbar.Joint(rename(name), parent and order.index(parent), **rest))
    with client.edit() as edit:
        edit.create_skeleton(scheme, joints, **settings)


def create_clip(client, name, skeleton, keys, **settings):
    """`keys` has frames and values by path, or by joint and property."""
    with client.edit() as edit:
        animation = edit.create_animation(name, **settings)
        edit.create_slot(animation, "Body", skeleton=skeleton)
        edit.create_layer(animation, "Base")
        for path, (frames, values) in keys.items():
            whole = path if isinstance(path, str) else joint_path(*path)
            edit.set_keys(animation, whole, frames, values, interpolations="linear")


def skeleton_of(client, animation):
    return next(iter(client.list_slots(animation))).skeleton.data_block


def parts_of(client, subject):
    """Joints by body part. Of the spine and neck, the last that is called so."""
    return {p.body_part: p.source for p in client.map_joints(subject).pairs if p.body_part}


def places_of(reader, animation, frames):
    """[frame, 3] by joint."""
    poses = reader.evaluate(animation, frames, format="world_positions")
    return {name: np.asarray(poses[name], float) for name in poses.layout.places}
