"""A valid edit of each kind and request of each method, in text form, for the library of `fill`."""

import math

from deploy import kept_contents
from library.studio import PNG, commit
from pegbar import Joint, joint_path, rigs

HIPS = "'" + joint_path("hips", "location[0]") + "'"
STROLL = "channels { animation: 'stroll' layer: 'Base' }"
ADDRESS = f"channel {{ animation: 'stroll' layer: 'Base' path: {HIPS} }}"
SPAN = "range { start: 0 end: 10 }"
GAIT = "scope { channels { animation: 'gait' } range { start: 0 end: 24 } }"
OVERWRITE = "scope { channels { animation: 'gait' } overwrite: true }"
POSED = "scope { channels { animation: 'posed' } range { start: 0 end: 10 } }"
FEET = "joints: ['LeftFoot', 'RightFoot'] floor: 0 max_height: 0.5 max_speed: 5"
RAISE = "transforms { joint: 'hips' move: [0, 1, 0] turn: [1, 0, 0, 0] }"
TIMES = "times { range { start: -2 end: 12 step: 3.5 } }"
STAGE = "query { subject: 'stage' }"
GHOSTS = "query { pose { subject: 'hero' } playhead: 4 settings { series { before: 2 after: 2 } } }"
SUBJECTS = ["stage", "stroll", "shot", "kinds", "gait", "posed", "mine", "linked"]


def update(values, *paths):
    return f"values {{ {values} }} update_mask {{ paths: {list(paths)} }}"


def ref(field, name):
    return f"{field} {{ data_block: '{name}' }}"


EDITS = {
    "create_data_block": "data_block { name: 'new' object { skeleton { data_block: 'figure' } } }",
    "update_data_block": "data_block: 'gait' "
    + update("animation { rate { numerator: 30 denominator: 1 } }", "animation.rate"),
    "delete_data_block": "data_block: 'paint' unlink: true",
    "restore_data_blocks": "data_blocks: 'scrap'",
    "empty_trash": "data_blocks: 'scrap'",
    "purge_orphans": "",
    "tag_data_block": "data_block: 'stroll' add: 'slow' remove: 'calm'",
    "set_preview": "data_block: 'shot' image: '" + "".join(f"\\{b:03o}" for b in PNG) + "'",
    "restore_revision": "revision: 5 data_blocks: 'stroll'",
    "create_slot": f"animation: 'stroll' slot {{ label: 'Twin' {ref('skeleton', 'figure')} }}",
    "update_slot": "animation: 'stroll' slot: 'Body' " + update("label: 'Self'", "label"),
    "delete_slot": "animation: 'kinds' slot: 'mouths'",
    "create_layer": "animation: 'shot' layer { name: 'New' influence: 0.5 } position: 1",
    "update_layer": "animation: 'shot' layer: 'Top' " + update("influence: 0.5", "influence"),
    "move_layer": "animation: 'shot' layer: 'Top' position: 0",
    "delete_layer": "animation: 'stroll' layer: 'Tweak'",
    "create_strip": "animation: 'shot' strip { layer: 'Base' name: 'more' start: 40 end: 60 "
    f"speed: 2 animation {{ {ref('source', 'stroll')} }} source_range {{ end: 10 }} }}",
    "update_strip": "animation: 'shot' strip: 'in' "
    + update("speed: 2 repeat: 3 offset: 1", "speed", "repeat", "offset"),
    "move_strip": "animation: 'shot' strip: 'in' offset: 2",
    "split_strip": "animation: 'shot' strip: 'in' frame: 5 name: 'rest'",
    "delete_strip": "animation: 'shot' strip: 'again'",
    "update_channels": f"{STROLL} "
    + update("modifiers { cycles {} } modifiers { stepped { step: 2 } }", "modifiers"),
    "create_channel_set": "animation: 'shot' channel_set { name: 's' channels { patterns: '*' } }",
    "update_channel_set": "animation: 'stroll' channel_set: 'limb' " + update("name: 'l'", "name"),
    "delete_channel_set": "animation: 'gait' channel_set: 'spare'",
    "set_keys": f"{ADDRESS} keys {{ frames: [2, 5] values: [1, 3] }}",
    "move_keys": f"{STROLL} {SPAN} offset: 2",
    "delete_keys": f"{STROLL} range {{ start: 0 end: 4 }}",
    "scale_keys": f"{STROLL} {SPAN} time_factor: 2 value_factor: 3",
    "copy_keys": f"{STROLL} {SPAN} to_layer: 'Tweak' offset: 20",
    "update_keys": f"{STROLL} interpolation: INTERPOLATION_ELASTIC amplitude: 1 period: 2",
    "create_named_range": f"animation: 'shot' named_range {{ name: 'all' {SPAN} }}",
    "update_named_range": "animation: 'stroll' named_range: 'stride' " + update(SPAN, "range"),
    "delete_named_range": "animation: 'stroll' named_range: 'stride'",
    "create_event": "animation: 'shot' event { name: 'clap' frame: 3 }",
    "update_event": "animation: 'stroll' event: 'step' " + update("frame: 5", "frame"),
    "delete_event": "animation: 'stroll' event: 'step'",
    "create_library": "library { name: 'props' }",
    "update_library": "library: 'heroes' " + update("description: 'Leads'", "description"),
    "delete_library": "library: 'empty'",
    "detach_library": "library: 'heroes'",
    "attach_library": "library: 'away'",
    "create_link": f"{ref('source', 'heroes/walk')} into: 'shot'",
    "unlink": "data_block: 'heroes/run'",
    "remap_users": f"data_block: 'heroes/run' {ref('to', 'heroes/walk')}",
    "update_links": "target: 'heroes/run'",
    "relocate_links": "from_library: 'heroes' to_library: 'empty'",
    "copy_data_block": f"{ref('source', 'shot')} name: 'copy' with_dependencies: true",
    "make_local": "data_block: 'heroes/run'",
    "move_data_blocks": "data_blocks: 'gait' library: 'empty'",
    "create_override": f"{ref('source', 'heroes/run')} name: 'ours'",
    "publish": "data_block: 'stage' name: 'cut'",
    "update_version": "data_block: 'gait' version: 1 " + update("note: 'Fine'", "note"),
    "key_visible": "channels { animation: 'stroll' layer: 'Tweak' } frame: 3 "
    f"values {{ path: {HIPS} numbers: 2 }}",
    "merge_layers": f"animation: 'stroll' layers: ['Base', 'Tweak'] sampling {{ {SPAN} }}",
    "bake": f"animation: 'shot' to_animation: 'baked' sampling {{ {SPAN} step: 1 }}",
    "extract_clip": f"channels {{ animation: 'shot' }} sampling {{ {SPAN} }} name: 'part'",
    "apply_pose": f"{ref('pose', 'heroes/walk')} {STROLL} frame: 3 weight: 0.5",
    "adjust_poses": f"{STROLL} frames: [2, 4] weights: [1, 0.5] {RAISE}",
    "filter_rotations": GAIT,
    "smooth_motion": f"{GAIT} cutoff: 4",
    "remove_spikes": GAIT,
    "reduce_keys": f"{OVERWRITE} tolerance: 0.01",
    "edit_proportionally": f"{GAIT} frame: 8 falloff {{ before: 4 after: 4 }} {RAISE}",
    "retime": f"{OVERWRITE} factor: 2",
    "resample": f"{OVERWRITE} step: 2",
    "split_bands": f"{GAIT} cutoffs: [2, 6]",
    "breakdown": f"{OVERWRITE} frame: 5 favor: 0.3",
    "ease_motion": f"{GAIT} ease_start: 0.5",
    "overlap": f"{GAIT} joint: 'LeftUpLeg' delay: 1",
    "squash_and_stretch": f"{GAIT} joint: 'hips' amount: 0.5",
    "make_additive": "scope { channels { animation: 'gait' } to_animation: 'added' } rest: true",
    "make_loop": f"{GAIT} blend: 4",
    "extract_root_motion": GAIT,
    "restore_root_motion": GAIT,
    "match_strip": "animation: 'linked' strip: 'next' previous: 'in linked'",
    "mirror": f"{GAIT} axis: AXIS_X",
    "detect_contacts": f"{GAIT} settings {{ {FEET} }}",
    "retarget": "scope { channels { animation: 'gait' } to_animation: 'moved' } "
    + ref("skeleton", "giant"),
    "reach": f"{GAIT} effectors {{ joint: 'LeftFoot' chain: 2 target: [0.1, 0.3, 0.4] }} frame: 6",
    "pin_feet": f"{GAIT} contacts {{ joint: 'LeftFoot' range {{ start: 2 end: 6 }} }}",
    "drag_trail": f"{GAIT} joint: 'LeftFoot' frame: 6 target: [0.1, 0.3, 0.4]",
    "generate_skeleton": "name: 'tail' points: [0, 0, 0, 0, 1, 0, 1, 2, 0] bone_count: 4",
    "bake_rig": POSED,
    "match_rig": f"{POSED} {ref('rig', 'steer')}",
    "switch_rig": f"{POSED} frame: 4 rig: ''",
    "simulate": f"{GAIT} conditions {{ path: 'location' velocity: [1, 4, 0] bounce: 0.5 }} "
    "environment { floor: 0 }",
    "ballistic_arc": f"{GAIT} joint: 'hips' environment {{ gravity: 9.8 }}",
    "follow_through": f"{GAIT} joints: 'spine' frequency: 2 damping: 0.5",
    "solve_trajectory": f"{GAIT} joint: 'hips' waypoints {{ frame: 0 position: [0, 1, 0] }} "
    "waypoints { frame: 24 position: [0, 1, 2] } obstacles { center: [0.1, 1, 1] radius: 0.2 }",
    "adapt_motion": "scope { channels { animation: 'gait' } range { start: 0 end: 8 } } "
    "flights { start: 3 end: 5 }",
}

# The placeholders in angle brackets stand for what only the running server can give.
REQUESTS = {
    "CreateToken": "token { user: 'ben' grants { library: 'main' role: ROLE_READER } }",
    "ListTokens": "",
    "RevokeToken": "token: '<token>'",
    "PruneHistory": "from_revision: 3",
    "ListSlots": "animation: 'kinds'",
    "ListLayers": "animation: 'shot' page_size: 2",
    "ListStrips": "animation: 'shot'",
    "ListChannels": "channels { animation: 'kinds' }",
    "ListChannelSets": "animation: 'stroll'",
    "ListNamedRanges": "animation: 'stroll'",
    "ListEvents": "animation: 'stroll'",
    "ListKeys": f"{ADDRESS} {SPAN} page_size: 1",
    "Commit": f"edits {{ set_keys {{ {EDITS['set_keys']} }} }} message: 'Keys'",
    "Undo": "",
    "Redo": "",
    "Evaluate": f"{STAGE} {TIMES}",
    "StreamPoses": f"query {{ subject: 'kinds' slot: 'Prop' }} {TIMES}",
    "SampleShutter": f"{STAGE} {TIMES} shutter {{ angle_degrees: 180 sample_count: 3 }}",
    "UploadPiece": "data: 'piece'",
    "ImportFiles": "sources { file { <take> } }",
    "FindImports": f"digests: '{'0' * 64}'",
    "ExportFile": f"format: FILE_FORMAT_GLB clips {{ animation: 'shot' {SPAN} }} options {{}}",
    "GetModel": "skeleton: 'skeleton/kite'",
    "ExportBundle": "data_blocks: 'stage' json: true",
    "ImportBundle": "file { <bundle> } into_library: 'empty'",
    "GetGhosts": GHOSTS,
    "StreamGhosts": GHOSTS,
    "GetTrails": f"query {{ subject: 'shot' targets: 'hand' }} {SPAN} step: 1",
    "ListHistory": "data_block: 'stroll' page_size: 2",
    "BlameKeys": f"{ADDRESS} {SPAN}",
    "GetUndoState": "",
    "Watch": "after_revision: 4 data_blocks: 'shot' with_team: true",
    "GetDataBlock": "data_block: 'mine' resolve_override: true",
    "ListDataBlocks": "all_libraries: true",
    "GetBinding": "data_block: 'hero'",
    "ListJoints": "skeleton: 'biped'",
    "ListLibraries": "",
    "ListVersions": "data_block: 'heroes/run'",
    "ListUsers": "data_block: 'figure' transitive: true",
    "ListLinks": "with_indirect: true",
    "ListOrphans": "",
    "ListTrash": "",
    "GetPreview": "data_block: 'stroll'",
    "EvaluatePlayback": "query { subject: 'hero' } cues { animation: 'stroll' time: 0 loop: true } "
    "cues { animation: 'shot' time: 0.2 fade: 0.1 } times: [0, 0.25, 1]",
    "StreamPlayback": "query { subject: 'hero' } cue { animation: 'stroll' } poses_per_second: 200",
    "Diff": "before { source { data_block: 'heroes/run' version: 1 } } "
    f"after {{ {ref('source', 'heroes/run')} }} comparison {{ {SPAN} step: 1 }}",
    "ListImpacts": f"{ref('candidate', 'heroes/run')} comparison {{ {SPAN} }}",
    "Explain": f"query {{ subject: 'shot' }} path: {HIPS} frame: 7",
    "Search": "text: 'stroll' tags: 'calm'",
    "SearchMotion": f"like {{ {ref('animation', 'stroll')} frame: 2 }}",
    "GetCaller": "",
    "GetTeam": "data_block: 'shot'",
    "AcquireLock": "data_block: 'shot' layer: 'Top' seconds: 60",
    "ReleaseLock": "lock: '<lock>'",
    "SetPresence": "presence { id: 'desk' data_block: 'shot' playhead: 3 } seconds: 30",
    "ClearPresence": "presence: 'desk'",
    "FindEvents": "animation: 'shot' start: 0 end: 30",
    "SummarizeKeys": f"channels {{ animation: 'kinds' }} {SPAN} bucket: 2",
    "TryEdits": f"edits {{ bake {{ {EDITS['bake']} }} }}",
    "CheckMotion": f"{GAIT} contacts {{ {FEET} }}",
    "FindTransitions": "source { channels { animation: 'gait' } } "
    "target { channels { animation: 'gait' } } window: 4 count: 2",
    "MapJoints": f"{ref('source', 'biped')} {ref('target', 'giant')}",
}


def biped(size):
    joints = [Joint("root"), Joint("hips", 0), Joint("spine", 1, (0, 0.2 * size, 0))]
    joints.append(Joint("head", 2, (0, 0.4 * size, 0)))
    for side, x in (("Left", 0.1), ("Right", -0.1)):
        joints.append(Joint(f"{side}UpLeg", 1, (x * size, 0, 0)))
        for part in ("Leg", "Foot"):
            joints.append(Joint(side + part, len(joints) - 1, (0, -0.5 * size, 0)))
    return joints


def create_gait(edit):
    """A walk on two legs, which the tools for clips and physics need."""
    edit.create_skeleton("biped", biped(1))
    edit.create_skeleton("giant", biped(2))
    edit.create_animation("gait")
    edit.create_slot("gait", "Body", skeleton="biped")
    edit.create_layer("gait", "Base")
    frames = list(range(0, 25, 2))
    edit.set_keys("gait", joint_path("hips", "location"), frames, [(0, 1, f / 24) for f in frames])
    for joint, phase in {"LeftUpLeg": 0, "RightUpLeg": 12, "LeftLeg": 6, "RightLeg": 18}.items():
        turns = [(0.4 * math.sin((f + phase) * math.pi / 12), 0, 0) for f in frames]
        edit.set_keys("gait", joint_path(joint, "rotation_euler"), frames, turns)
    edit.create_channel_set("gait", "spare", "location")


def fill(client, scratch):
    kept_contents.fill(client, scratch)
    with client.edit() as edit:
        create_gait(edit)
        edit.create_rig("steer", [rigs.aim("arm", rigs.Control("goal", (1, 2, 3)))])
        edit.create_animation("posed")
        edit.create_slot("posed", "Body", skeleton="figure", rig="look")
        edit.create_layer("posed", "Base")
        edit.set_keys("posed", joint_path("hips", "location[0]"), [0, 10], [0, 1])
        edit.create_layer("linked", "Over")
        edit.create_strip("linked", "Over", "next", source="heroes/walk", start=5)
    for name in ("empty", "away"):
        commit(client, "create_library", name)
    commit(client, "detach_library", "away")
    commit(client, "publish", "gait")
