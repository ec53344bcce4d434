"""The options of a shutter, for motion blur."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from pegbar import _enums
from pegbar.shutter import Shutter


def add_arguments(add: Callable[..., object], default: Shutter) -> None:
    """`add` is the `add_argument` of a group."""
    meaning = f"how long it is open; default: {default.angle_degrees:g} of 360"
    add("--shutter", type=float, metavar="DEGREES", help=meaning)
    meaning = f"where its middle lies; default: {default.phase_degrees:g}"
    add("--shutter-phase", type=float, metavar="DEGREES", help=meaning)
    add("--shutter-shape", choices=_enums.SHUTTER_SHAPE.choices, help=f"default: {default.shape}")
    add("--shutter-samples", type=int, metavar="N", help=f"default: {default.sample_count}")


def shutter(args: Namespace, default: Shutter) -> Shutter | None:
    """None unless one of the options was given."""
    options = {
        "angle_degrees": args.shutter,
        "phase_degrees": args.shutter_phase,
        "shape": args.shutter_shape,
        "sample_count": args.shutter_samples,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return replace(default, **given) if given else None
