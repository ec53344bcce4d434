"""A team that would not fit in one message."""

from sharing.api import key, request_of


def show(caller, count, selected, drafted):
    """Presences with a selection of so many bytes, and a draft of so many keys."""
    draft = key("hand", list(range(drafted)), [1] * drafted)
    fields = f"data_block: 'shot' selection: '{'x' * selected}' draft {{ {draft} }}"
    request = request_of("SetPresence", f"presence {{ {fields} }}")
    for i in range(count):
        request.presence.id = f"window {i}"
        caller("SetPresence", request)


def test_drafts_are_left_out_first_and_then_presences(ana, ben):
    show(ana, 12, 200_000, 4_000)
    team = ben("GetTeam").team
    assert (team.truncated, [len(p.draft) for p in team.presences]) == (False, [1] * 12)
    show(ana, 14, 200_000, 4_000)
    team = ben("GetTeam").team
    assert (team.truncated, [len(p.draft) for p in team.presences]) == (True, [0] * 14)
    show(ana, 24, 200_000, 1)
    for team in (ben("GetTeam").team, ben.watch("with_team: true").first.team):
        assert team.truncated
        assert 0 < len(team.presences) < 24
