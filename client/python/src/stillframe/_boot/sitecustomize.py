"""Starts the debugger in a child process, and leaves no trace of how.

Python imports it as it starts, since its folder is first on `PYTHONPATH`. One that would not is given it as its script.
That Python may be of any version, and need not have the package.
"""

import _frozen_importlib
import _frozen_importlib_external
import _imp
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = __file__.rpartition("/")[0]
SEPARATOR = "\x1f"


def load() -> "Any":
    """The extension module of this Python's own copy of the package, or else the one beside this file.

    The program may import the former, and two of them cannot share a process.
    """
    name, file = "stillframe._native", "/_native" + _imp.extension_suffixes()[0]
    own = getattr(_frozen_importlib_external.PathFinder.find_spec("stillframe"), "origin", None)
    folders = [own.rpartition("/")[0], FOLDER + "/.."] if own else [FOLDER + "/.."]
    path = next((it + file for it in folders if posix.access(it + file, posix.R_OK)), None)
    if path is None:
        return __import__(name, fromlist=["Stretch"])
    loader = _frozen_importlib_external.ExtensionFileLoader(name, path)
    spec = _frozen_importlib.ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    module = _frozen_importlib.module_from_spec(spec)
    loader.exec_module(module)
    return module


def customize() -> None:
    import os

    options = os.environ.pop("STILLFRAME_CHILD", None)
    theirs = [folder for folder in os.environ.pop("PYTHONPATH", FOLDER).split(":") if folder != FOLDER]
    if theirs:
        os.environ["PYTHONPATH"] = ":".join(theirs)
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    sys.path_importer_cache.pop(FOLDER, None)
    del sys.modules[__name__]
    try:
        # If the program has none of its own, `site` expects this to fail.
        __import__(__name__)
    finally:
        if options is not None:
            # The first is this folder.
            start(options.split(SEPARATOR)[1:])


def start(arguments: "list[str]") -> bool:
    """Says whether the program has become a session."""
    try:
        stretch = load().Stretch
    except (ImportError, AttributeError):
        return False
    return bool(stretch(arguments).is_connected)


def answer(arguments: "list[str]", file: str) -> None:
    """For a process that is entered from outside."""
    try:
        outcome = "." if start(arguments) else "it found no daemon, or cannot load the debugger."
    except (OSError, ValueError) as error:
        outcome = str(error) + "."
    with open(file, "w", encoding="utf-8") as stream:
        stream.write(outcome)


def launch() -> None:
    options, program = sys.argv[1].split(SEPARATOR), sys.argv[2:]
    if sys.path[0] == FOLDER:
        # As `python -m stillframe` finds it.
        sys.path[0] = posix.getcwd()
    try:
        main = load().main
    except ImportError:
        whole = getattr(sys, "orig_argv", [sys.executable, *sys.argv])
        posix.execv(sys.executable, whole[: -len(sys.argv)] + program)
    sys.argv[1:] = options + ["--"] * (not program[0].startswith("-")) + program
    main()


if __name__ == "sitecustomize":
    customize()
elif __name__ == "__main__":
    launch()
