"""The Stillframe client. `stillframe.runtime` gives an interpreter a debugger, and `stillframe.v1` holds the stubs."""

from stillframe.client import Client
from stillframe.compiler import Compiler
from stillframe.debugger import Attachment
from stillframe.errors import Error, NoDaemon, Refused
from stillframe.session import Session, operation
from stillframe.target import Target
from stillframe.values import Ref, from_value, to_value
from stillframe.watcher import Watcher

__all__ = [
    "Attachment",
    "Client",
    "Compiler",
    "Error",
    "NoDaemon",
    "Ref",
    "Refused",
    "Session",
    "Target",
    "Watcher",
    "from_value",
    "operation",
    "to_value",
]
