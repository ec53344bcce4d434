"""Small objects that stand for an Animation, a layer, a strip or a channel.

They hold ids and nothing else, so they survive renames and are never out of date. Each method is
the one of `Reader` or `Edit` with the handle's own arguments filled in. A change joins the
`with client.edit():` block that its thread has open, and is otherwise a commit of its own.
"""

from pegbar.handles._channel import ChannelHandle
from pegbar.handles._stack import AnimationHandle, LayerHandle, StripHandle

__all__ = ["AnimationHandle", "ChannelHandle", "LayerHandle", "StripHandle"]
