"""Gives an interpreter a debugger. Start with `connect`, or with `Stream` to keep its state in the daemon."""

from typing import TYPE_CHECKING

from stillframe._native import Debugger, Site, Source
from stillframe.runtime.interpreter import Description, Procedure, connect

if TYPE_CHECKING:
    from stillframe.runtime.stream import Stream

__all__ = ["Debugger", "Description", "Procedure", "Site", "Source", "Stream", "connect"]


def __getattr__(name: str) -> object:
    """A `Stream` needs protobuf, which an interpreter that only connects should not have to load."""
    if name != "Stream":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from stillframe.runtime.stream import Stream

    return Stream
