"""The stated limits, each with a way to pass it by a little.

Those of each user's calls, streams and memory are in sharing/test_limits.py.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness import PATIENCE
from sharing.api import ONE_BEFORE, Api, animation, batch, key, layer, library, request_of

MIB = 2**20
AT_ZERO = "times { list { values: 0 } }"
SHOT = "query { subject: 'shot' }"
SELECTED = "channels { animation: 'shot' }"


class Limit(NamedTuple):
    """`passing` starts on a library with the Animation "shot", which has keys in ["x"]."""

    passing: Callable[[Api], object]
    words: str
    constant: str = ""  # In server/model/limits.h.
    reason: str = "LIMIT_EXCEEDED"
    memory: int = 1024 * MIB  # The server's cap.


def call(name, text, *before):
    """A request, after a commit of the edits `before`, which must be taken."""

    def run(api):
        prepare(api, *before)
        answer = api(name, text)
        return next(answer) if hasattr(answer, "cancel") else answer

    return run


def prepare(api, *edits, rest=""):
    if edits:
        assert api.start("Commit", batch(*edits, rest=rest)).exception() is None


def edit(text, *before):
    return call("Commit", batch(text), *before)


def block(name, settings):
    return f"create_data_block {{ data_block {{ name: '{name}' {settings} }} }}"


def info(settings):
    return edit(block("b", f"material {{}} info {{ {settings} }}"))


def each(template, count):
    return " ".join(template.replace("#", str(number)) for number in range(count))


def keys(contents, path="y", rest=""):
    channel = f"channel {{ animation: 'shot' path: '{path}' }}"
    return f"set_keys {{ {channel} keys {{ {contents} }} {rest} }}"


def strip(source, settings="", content="", into="shot"):
    played = f"animation {{ source {{ data_block: '{source}' }} {content} }}"
    return f"create_strip {{ animation: '{into}' strip {{ layer: 'Base' {settings} {played} }} }}"


def looping(*edits):
    """Edits after which "loop" plays the first frame of "shot" for ever."""
    settings = "start: 0 end: 1e8 loop: true source_range { start: 0 end: 1 }"
    return [*edits, *animation("loop"), strip("shot", settings, into="loop")]


def shutter(settings):
    return call("SampleShutter", f"{SHOT} {AT_ZERO} shutter {{ {settings} }}")


def ghosts(settings):
    return call("GetGhosts", f"query {{ pose {{ subject: 'shot' }} settings {{ {settings} }} }}")


def bake(sampling, *before):
    return edit(
        f"bake {{ animation: 'shot' to_animation: 'b' sampling {{ {sampling} }} }}", *before
    )


def evaluate(subject, *before):
    query = f"query {{ subject: '{subject}' format: POSE_FORMAT_WORLD_POSITIONS targets: 'j0' }}"
    return call("Evaluate", f"{query} {AT_ZERO}", *before)


def skeleton(name, count):
    """A request, as text this long is slow to parse."""
    request = request_of("Commit", batch(block(name, "skeleton {}")))
    for number in range(count):
        request.edits[0].create_data_block.data_block.skeleton.joints.add(name=f"j{number}")
    return request


def slot(label, figure):
    settings = f"label: '{label}' skeleton {{ data_block: '{figure}' }}"
    return f"create_slot {{ animation: 'crowd' slot {{ {settings} }} }}"


def joints_in_evaluation(api):
    api("Commit", skeleton("big", 65_535))
    api("Commit", skeleton("small", 5))
    slots = [slot(label, "big") for label in "abcd"] + [slot("e", "small")]
    evaluate("crowd", block("crowd", "animation {}"), *slots)(api)


def channels_in_evaluation(api):
    """Each way to bind a source counts as many channels as the skeleton has joints."""
    api("Commit", skeleton("big", 65_535))
    strips = [
        strip("shot", f"start: {n} end: {n + 1}", f"joint_namespace: 'n{n}'", "crowd")
        for n in range(62)
    ]
    crowd = [block("crowd", "animation {}"), slot("a", "big"), layer("Base", "crowd")]
    evaluate("crowd", *crowd, *strips)(api)


def compiled_strips(api):
    """Each strip keeps a reference pose of the whole skeleton, in 3.25 MiB."""
    api("Commit", skeleton("big", 65_535))
    strips = [
        strip("shot", f"start: {n} end: {n + 1}", f"reference_pose {{ frame: {n} }}", "crowd")
        for n in range(320)
    ]
    combine = layer("Base", "crowd", "mix_mode: MIX_MODE_COMBINE")
    evaluate("crowd", block("crowd", "animation {}"), slot("a", "big"), combine, *strips)(api)


def strips_after_instancing(api):
    """11 strips play 9,090 each: 90 that play 100 each."""
    edits, source = [], "shot"
    for name, count in (("a", 50), ("b", 90), ("c", 11)):
        edits += animation(name)
        edits += [strip(source, f"start: {n} end: {n + 1}", into=name) for n in range(count)]
        source = name
    edit(edits[-1], *edits[:-1])(api)


def chain(first, later, count):
    """The last of `count` later edits, in which # is the edit's number and @ the one before."""
    edits = [later.replace("#", str(n + 1)).replace("@", str(n)) for n in range(count)]
    return edit(edits[-1], first, *edits[:-1])


def overrides(api):
    """Each is in a library of its own."""
    prepare(api, library("l0"), *(library(f"l{n + 1}") for n in range(65)))
    api.commit(block("m", "material {}"), rest="library: 'l0'")
    texts = [
        f"create_override {{ source {{ data_block: 'l{n}/m' }} name: 'm' }}" for n in range(65)
    ]
    for n, text in enumerate(texts[:-1], 1):
        prepare(api, text, rest=f"library: 'l{n}'")
    api.commit(texts[-1], rest="library: 'l65'")


def samples(count):
    request = request_of("Commit", batch(keys("first_frame: 0")))
    values = request.edits[0].set_keys.keys.values
    for start in range(0, count, 100_000):
        values.extend([0.0] * min(100_000, count - start))
    return request


def keys_passed(api):
    assert api.start("Commit", samples(65_540)).exception() is None
    ghosts("series { after: 1 step: 65537 keys_only: true }")(api)


def empty_edits(api):
    request = request_of("Commit")
    for _ in range(50_001):
        request.edits.add().purge_orphans.SetInParent()
    api("Commit", request)


def blocks_in_edit(api):
    for start, end in ((0, 25_000), (25_000, 50_001)):
        request = request_of("Commit")
        for number in range(start, end):
            request.edits.add().create_data_block.data_block.name = f"m{number}"
            request.edits[-1].create_data_block.data_block.material.SetInParent()
        assert api.start("Commit", request).exception() is None
    api.commit("purge_orphans {}")


def with_bytes(name, text, holder, field, size):
    def run(api):
        request = request_of(name, text)
        setattr(holder(request), field, b"\x89PNG\r\n\x1a\n".ljust(size, b"x"))
        answer = api(name, request)
        return next(answer) if hasattr(answer, "cancel") else answer

    return run


def repeated(name, template, allowed):
    def run(api):
        for number in range(allowed):
            assert api.start(name, template.replace("#", str(number))).exception() is None
        api(name, template.replace("#", str(allowed)))

    return run


def locks(api):
    prepare(api, *(block(f"m{number}", "material {}") for number in range(1001)))
    repeated("AcquireLock", "data_block: 'm#'", 1000)(api)


def piece(size):
    return with_bytes("UploadPiece", "", lambda request: request, "data", size)


def metadata(api):
    """GRPC's own headers count too, so the call that must be taken leaves room for them."""
    # The refusal closes the connection, which could cut off the caller's next call.
    apart = Api(api.address)
    ask = partial(apart.stub("GetCaller").future, request_of("GetCaller"), timeout=PATIENCE)
    assert ask(metadata=[("padding", "p" * 7 * 1024)]).exception() is None
    ask(metadata=[("padding", "p" * 8 * 1024)]).result()


def presence(api):
    request = request_of("SetPresence", "presence { id: 'p' data_block: 'shot' }")
    request.presence.selection.extend(["x" * 1021] * 256)
    api("SetPresence", request)


PREVIEW = "edits { set_preview { data_block: 'shot' } }"
GHOST_QUERY = f"query {{ pose {{ subject: 'shot' }} {ONE_BEFORE} }}"
STEPPED = "values { modifiers { stepped { step: 1 } } } update_mask { paths: 'modifiers' }"

LIMITS = {
    "frame": Limit(edit(key("x", 1e9 + 1, 0)), "1e9", "kMaxFrame"),
    "times": Limit(
        call("StreamPoses", f"{SHOT} times {{ range {{ end: 1e8 step: 1 }} }}"),
        "limit is 100000000",
        "kMaxTimes",
    ),
    "ghosts": Limit(ghosts("series { after: 1025 }"), "limit is 1024", "kMaxGhosts"),
    "series": Limit(ghosts("series {}" * 65), "limit is 64"),
    "keys that a series reaches over": Limit(keys_passed, "65536"),
    "saved ghost settings": Limit(
        edit(block("s", "scene {" + each("ghosts { name: 'g#' series { after: 1 } }", 65) + "}")),
        "limit is 64",
    ),
    "shutter samples": Limit(shutter("sample_count: 257"), "limit is 256"),
    "shutter angle": Limit(shutter("angle_degrees: 3600.1"), "3600", reason="INVALID_VALUE"),
    "shutter phase": Limit(shutter("phase_degrees: -3600.1"), "3600", reason="INVALID_VALUE"),
    "samples of a diff": Limit(
        call(
            "Diff",
            "before { source { data_block: 'shot' } } after { source { data_block: 'shot' } }"
            "comparison { range { end: 1e6 } step: 1 }",
        ),
        "limit is 1000000",
    ),
    "steps of an explanation": Limit(
        call(
            "Explain",
            """query { subject: 'top' } path: '["x"]'""",
            *animation("mid"),
            *animation("top"),
            *(
                text
                for into, source, count in (("mid", "shot", 40), ("top", "mid", 42))
                for n in range(count)
                for text in (
                    layer(f"l{n}", into, "influence: 0.5"),
                    strip(source, into=into).replace("'Base'", f"'l{n}'"),
                )
            ),
        ),
        "5000",
    ),
    "joints": Limit(
        lambda api: api("Commit", skeleton("s", 65_536)), "limit is 65535", "kMaxJoints"
    ),
    "joints in an evaluation": Limit(
        joints_in_evaluation, "limit is 262144", "kMaxJointsInEvaluation"
    ),
    "channels in an evaluation": Limit(
        channels_in_evaluation, "4000000", "kMaxChannelsInEvaluation"
    ),
    "compiled strips": Limit(compiled_strips, "1 GiB", "kMaxCompiledBytes", memory=1536 * MIB),
    "layers": Limit(chain(layer("l0"), layer("l#"), 1023), "1024", "kMaxLayers"),
    "nesting": Limit(
        chain(layer("l0"), layer("l#", settings="parent: 'l@'"), 32), "32", "kMaxNesting"
    ),
    "strips": Limit(strips_after_instancing, "limit is 100000", "kMaxStrips"),
    "path pairs": Limit(
        edit(
            strip("shot", "", each("paths { source_path: 'a#' path: 'b#' }", 4097), "top"),
            *animation("top"),
        ),
        "limit is 4096",
        "kMaxMappings",
    ),
    "speed": Limit(
        edit(strip("shot", "speed: 1000001", into="top"), *animation("top")),
        "1e6",
        "kMaxSpeed",
        "INVALID_VALUE",
    ),
    "parents": Limit(
        chain(
            block("o0", "object {}"), block("o#", "object { parent { data_block: 'o@' } }"), 1024
        ),
        "1024",
        "kMaxParentDepth",
    ),
    "overrides": Limit(overrides, "64", "kMaxPinDepth", "INVALID_VALUE"),
    "names in a channel": Limit(
        edit(keys("first_frame: 0 " + each("names: 'n#'", 16_385), rest="kind: CHANNEL_KIND_ENUM")),
        "limit is 16384",
        "kMaxChoices",
    ),
    "int": Limit(
        edit(keys("frames: 0 values: 16777218", rest="kind: CHANNEL_KIND_INT")),
        "16,777,216",
        "kMaxInteger",
        "INVALID_VALUE",
    ),
    "events found": Limit(
        call(
            "FindEvents",
            "animation: 'loop' start: 0 end: 10001",
            *looping(
                *(
                    f"create_event {{ animation: 'shot' event {{ name: 'e{n}' frame: 0.5 }} }}"
                    for n in range(100)
                )
            ),
        ),
        "1000000",
    ),
    "marks in a row": Limit(
        call(
            "SummarizeKeys",
            f"{SELECTED} range {{ end: 30000 }} bucket: 0.5",
            keys(f"first_frame: 0 values: {[0] * 20_001}"),
        ),
        "20000",
    ),
    "keys a step apart": Limit(bake("range { end: 1e6 } step: 1"), "1000000"),
    "numbers of a bake": Limit(
        bake("range { end: 19531 } step: 1", keys(f"frames: 0 values: {[0] * 1023}")),
        "20000000 numbers",
    ),
    "poses of a bake": Limit(
        bake("range { end: 8000000 } step: 1000", f"update_channels {{ {SELECTED} {STEPPED} }}"),
        "8000000",
    ),
    "selectors in a mask": Limit(
        edit(layer("l", settings=each("mask { channels { paths: 'a#' } }", 1025))),
        "limit is 1024",
        "kMaxMaskEntries",
    ),
    "entries of a selector": Limit(
        call("ListChannels", "channels { animation: 'shot' " + each("paths: 'a#'", 4097) + "}"),
        "4096",
        "kMaxSelectorEntries",
    ),
    "modifiers": Limit(
        edit(
            f"update_channels {{ {SELECTED} values {{ {'modifiers { limits {} } ' * 33} }}"
            "update_mask { paths: 'modifiers' } }"
        ),
        "limit is 32",
        "kMaxModifiers",
    ),
    "keys": Limit(
        lambda api: api("Commit", samples(10_000_001)), "limit is 10000000", "kMaxKeysInChannel"
    ),
    "components": Limit(
        edit(
            block("b", f"object {{}} properties {{ key: 'p' value {{ numbers: {[0] * 1025} }} }}")
        ),
        "1024",
        "kMaxComponents",
    ),
    "name": Limit(edit(layer("n" * 1025)), "limit is 1024", "kMaxNameBytes"),
    "path": Limit(edit(keys("frames: 0 values: 0", "p" * 4097)), "4096", "kMaxPathBytes"),
    "record": Limit(
        edit(
            block("b", "drawing_set {" + each(f"drawings {{ name: '#{'d' * 1015}' }}", 1025) + "}")
        ),
        "1 MiB",
        "kMaxRecordBytes",
    ),
    "tag": Limit(info(f"tags: '{'t' * 129}'"), "limit is 128", "kMaxLabelBytes"),
    "library's name": Limit(edit(library("l" * 129)), "limit is 128", "kMaxLabelBytes"),
    "tags": Limit(info(each("tags: 't#'", 65)), "limit is 64", "kMaxTags"),
    "catalogue": Limit(info(f"catalogue: '{'/'.join('c' * 33)}'"), "32", "kMaxCatalogueDepth"),
    "description": Limit(info(f"description: '{'d' * 4097}'"), "limit is 4096", "kMaxMessageBytes"),
    "preview": Limit(
        with_bytes("Commit", PREVIEW, lambda r: r.edits[0].set_preview, "image", 2 * MIB + 1),
        "2 MiB",
        "kMaxPreviewBytes",
    ),
    "edits": Limit(empty_edits, "limit is 50000", "kMaxEditsInCommit"),
    "data-blocks in an edit": Limit(blocks_in_edit, "50000", "kMaxBlocksInEdit"),
    "request": Limit(piece(64 * MIB - 4), str(64 * MIB), reason="RESOURCE_EXHAUSTED"),
    "metadata": Limit(metadata, "metadata", reason="RESOURCE_EXHAUSTED"),
    "message": Limit(
        call("Commit", batch(layer("l"), rest=f"message: '{'m' * 4097}'")),
        "4096",
        "kMaxMessageBytes",
    ),
    "request id": Limit(
        call("Commit", batch(layer("l"), rest=f"request_id: '{'r' * 129}'")),
        "128",
        "kMaxRequestIdBytes",
    ),
    "locks": Limit(locks, "1000"),
    "presences": Limit(
        repeated("SetPresence", "presence { id: 'p#' data_block: 'shot' }", 64), "64"
    ),
    "presence": Limit(presence, "256 KiB"),
    "draft of a stream": Limit(
        with_bytes(
            "StreamGhosts",
            f"{GHOST_QUERY} draft {{ {PREVIEW} }}",
            lambda r: r.draft.edits[0].set_preview,
            "image",
            4 * MIB,
        ),
        "4 MiB",
        "kMaxStreamDraftBytes",
    ),
    "piece": Limit(piece(2 * MIB + 1), f"limit is {2 * MIB}", "kMaxPieceBytes"),
    "import": Limit(
        call("ImportFiles", f"sources {{ file {{ name: 'a.bvh' size: {2**31 + 1} }} }}"),
        "2 GiB",
        "kMaxUploadBytes",
    ),
}
