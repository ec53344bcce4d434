"""The command tool, which has one subcommand for each of an animator's tools."""

from __future__ import annotations

from pegbar.cli.arguments import Commands
from pegbar.cli.tools import (
    body,
    checking,
    cleaning,
    clips,
    ik,
    rigs,
    simulation,
    spacetime,
    timing,
)

# In the order of the help.
_MODULES = (cleaning, checking, timing, clips, body, ik, rigs, simulation, spacetime)


def register(commands: Commands) -> None:
    """Adds the commands."""
    tools = commands.group("tool", "clean, retime, loop, retarget, pose and simulate motion")
    for module in _MODULES:
        module.register(tools)
