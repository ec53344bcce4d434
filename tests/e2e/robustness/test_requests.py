"""Random and mutated requests to every method, and edits of every kind."""

from google.protobuf import text_format

from deploy.running import BVH
from pegbar.v1.edit_pb2 import Edit
from robustness.caller import Caller, show
from robustness.examples import EDITS, REQUESTS, SUBJECTS, TIMES
from robustness.generator import Generator, copy_of
from sharing.api import METHODS, Api, request_of

MUTATED, RANDOM = 10, 3
# These spoil what other requests need, so they come last.
LAST = ["Undo", "Redo", "Commit", "ImportFiles", "ImportBundle", "PruneHistory"]
PROBES = [request_of("Evaluate", f"query {{ subject: '{name}' }} {TIMES}") for name in SUBJECTS]


def valid_edits():
    return {kind: text_format.Parse(f"{kind} {{ {text} }}", Edit()) for kind, text in EDITS.items()}


def upload(api, name, data):
    request = request_of("UploadPiece")
    request.data = data
    return f"name: '{name}' size: {len(data)} pieces: '{api('UploadPiece', request).piece}'"


def valid_requests(api):
    bundle = b"".join(piece.data for piece in api("ExportBundle", "data_blocks: 'gait'"))
    given = {
        "<token>": api.token_for("guest", "reader").id,
        "<lock>": api("AcquireLock", "data_block: 'kinds'").lock.id,
        "<take>": upload(api, "again.bvh", BVH.encode()),
        "<bundle>": upload(api, "gait.pegbar", bundle),
    }
    requests = {}
    for name, text in REQUESTS.items():
        filled = text
        for placeholder, value in given.items():
            filled = filled.replace(placeholder, value)
        requests[name] = request_of(name, filled)
    return requests


def generator_for(api, dice, requests=()):
    """It knows the library's own records, but for their ids, which differ from run to run."""
    samples = [*valid_edits().values(), *requests, *PROBES]
    for name in ("stroll", "shot", "kinds", "gait"):
        for listing in ("ListLayers", "ListStrips", "ListSlots"):
            samples.append(api(listing, f"animation: '{name}'"))
        samples.append(api("ListChannels", f"channels {{ animation: '{name}' }}"))
    samples += [api("ListDataBlocks"), api("ListJoints", "skeleton: 'biped'")]
    samples.append(api("GetDataBlock", "data_block: 'look'"))
    return Generator(dice, samples)


def variants(generator, valid):
    yield from (generator.mutated(valid) for _ in range(MUTATED))
    yield from (generator.random(type(valid)) for _ in range(RANDOM))


def state_of(call):
    """The revision, and the poses of a clip unless an edit has done away with it."""
    replies = call("Evaluate", PROBES[1], patient=True)
    return (replies[0].revision, replies[0].poses.values) if replies else (call.api.head(), b"")


def commit(call, request, patient=False):
    """Whether it made a revision. One that is refused must change nothing."""
    before = state_of(call)
    if replies := call("Commit", request, patient=patient):
        return replies[0].revision > before[0]
    refusal, timed_out = call.error, call.timed_out
    after = state_of(call)
    if after != before and not timed_out:
        call.fault("A refused commit changed the library", "Commit", request)
    call.error = refusal
    return after[0] > before[0]


def try_edit(call, dice, edit, patient=False):
    """As a draft, and as a commit that is evaluated and undone. Whether it made a revision."""
    drafted = copy_of(dice.choice(PROBES))
    drafted.read.draft.append(edit)
    call("Evaluate", drafted)
    if call.timed_out and not patient:
        return False
    request = request_of("Commit")
    request.edits.append(edit)
    if not commit(call, request, patient):
        return False
    call.context = f"\n  after the commit of {show(edit)}"
    for probe in [p for p in PROBES if f'"{p.query.subject}"' in call.context] or PROBES[:1]:
        call("Evaluate", probe)
    call("Undo", request_of("Undo"), patient=True)
    call.context = ""
    return True


def test_there_is_an_example_of_every_method_and_edit():
    assert set(REQUESTS) == set(METHODS)
    assert set(EDITS) == {field.name for field in Edit.DESCRIPTOR.fields}


def test_every_kind_of_edit(stocked, dice):
    call = Caller(stocked, Api(stocked.address))
    generator, edits = generator_for(call.api, dice), valid_edits()
    refused, varied = {}, set()
    # Emptying the trash cannot be undone.
    for kind in sorted(edits, key=lambda kind: kind == "empty_trash"):
        if not try_edit(call, dice, edits[kind], patient=True) and call.error:
            refused[kind] = call.error.details()
    for kind, edit in edits.items():
        for variant in variants(generator, getattr(edit, kind)):
            if try_edit(call, dice, Edit(**{kind: variant})):
                varied.add(kind)
    print(dict(call.outcomes), f"{len(varied)} of {len(edits)} kinds had a variant committed")
    assert not call.faults, "\n".join(call.faults)
    assert not refused, str(refused)
    assert len(varied) > 0.6 * len(edits)


def test_every_method(stocked, dice):
    call = Caller(stocked, Api(stocked.address).token_for("tester", "admin"))
    requests = valid_requests(call.api)
    generator = generator_for(call.api, dice, requests.values())
    order = [name for name in requests if name not in LAST] + LAST
    refused, varied = {}, set()
    for name in order[:-1]:
        if call(name, requests[name], patient=True) is None:
            refused[name] = call.error.details()
    for name in order:
        if name == order[-1] and call(name, requests[name], patient=True) is None:
            refused[name] = call.error.details()
        for variant in [*variants(generator, requests[name]), *variants(generator, requests[name])]:
            opens = METHODS[name].client_streaming and dice.random() < 0.5
            if name == "Commit":
                taken = commit(call, variant)
            else:
                taken = call(name, *[requests[name]] * opens, variant) is not None
            if taken:
                varied.add(name)
    print(dict(call.outcomes), f"{len(varied)} of {len(order)} methods answered a variant")
    assert not call.faults, "\n".join(call.faults)
    assert not refused, str(refused)
    assert len(varied) > 0.8 * len(order)
