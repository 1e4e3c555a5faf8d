"""The Stillframe client. `stillframe.runtime` gives an interpreter a debugger, and `stillframe.v1` holds the stubs.

PYTEST_DONT_REWRITE, as a program may import it before pytest finds its plugin.
"""

# `python -m stillframe` runs this file in the program's own process, so it imports nothing, not even `typing`.
TYPE_CHECKING = False

__all__ = [
    "Attachment",
    "Client",
    "Compiler",
    "Error",
    "NoDaemon",
    "Ref",
    "Refused",
    "Session",
    "Stretch",
    "Target",
    "Watcher",
    "debug",
    "from_value",
    "operation",
    "record",
    "to_value",
]

if TYPE_CHECKING:
    from stillframe.client import Client
    from stillframe.compiler import Compiler
    from stillframe.debugger import Attachment
    from stillframe.errors import Error, NoDaemon, Refused
    from stillframe.session import Session, operation
    from stillframe.stretches import Stretch, debug, record
    from stillframe.target import Target
    from stillframe.values import Ref, from_value, to_value
    from stillframe.watcher import Watcher
else:
    _MODULES = {
        "Attachment": "debugger",
        "Client": "client",
        "Compiler": "compiler",
        "Error": "errors",
        "NoDaemon": "errors",
        "Ref": "values",
        "Refused": "errors",
        "Session": "session",
        "Stretch": "stretches",
        "Target": "target",
        "Watcher": "watcher",
        "debug": "stretches",
        "from_value": "values",
        "operation": "session",
        "record": "stretches",
        "to_value": "values",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"{__name__}.{_MODULES[name]}", fromlist=[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
