"""Gives an interpreter a debugger. Start with `connect`.

A runtime that finds its own frames implements `Host` and drives a `Mirror`. One that keeps its state in the daemon
uses a `Stream`.
"""

from stillframe.runtime.arming import Arming, Step
from stillframe.runtime.attributes import Unread, names_of, peek
from stillframe.runtime.description import Description
from stillframe.runtime.host import NO_VALUE, Frame, Host, Stack, Unable
from stillframe.runtime.interpreter import Debugger, connect, exit_code
from stillframe.runtime.mirror import Mirror
from stillframe.runtime.source import Procedure, Routine, Site, Source
from stillframe.runtime.stream import Stream

__all__ = [
    "NO_VALUE",
    "Arming",
    "Debugger",
    "Description",
    "Frame",
    "Host",
    "Mirror",
    "Procedure",
    "Routine",
    "Site",
    "Source",
    "Stack",
    "Step",
    "Stream",
    "Unable",
    "Unread",
    "connect",
    "exit_code",
    "names_of",
    "peek",
]
