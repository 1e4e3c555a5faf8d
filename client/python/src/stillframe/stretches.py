"""Starting the debugger from a program's own code. It imports nothing that the program could notice."""

from stillframe._native import Stretch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

__all__ = ["Stretch", "debug", "record"]


def debug(
    session: "str | None" = None,
    *,
    wait: bool = False,
    ephemeral: bool = False,
    children: bool = True,
    edit: bool = True,
) -> Stretch:
    """Makes the program a session that an editor can attach to, unless it is one."""
    return Stretch(_arguments(session, wait, ephemeral, children, edit))


def record(
    session: "str | None" = None,
    *,
    wait: bool = False,
    ephemeral: bool = False,
    children: bool = True,
    edit: bool = True,
    out: "str | PathLike[str] | None" = None,
    limit: "int | None" = None,
    libraries: "Iterable[str] | None" = None,
    secrets: bool = False,
) -> Stretch:
    """The same, and records it. The options are those of `python -m stillframe`."""
    arguments = [*_arguments(session, wait, ephemeral, children, edit), "--record", *["--record-secrets"] * secrets]
    names = libraries if libraries is None or isinstance(libraries, str) else ",".join(libraries)
    path = out if out is None or isinstance(out, str) else out.__fspath__()
    values = {"--out": path, "--record-limit": limit, "--record-libraries": names}
    return Stretch(arguments + [f"{name}={value}" for name, value in values.items() if value is not None])


def _arguments(session: "str | None", wait: bool, ephemeral: bool, children: bool, edit: bool) -> list[str]:
    switches = {"--wait": wait, "--ephemeral": ephemeral, "--no-children": not children, "--no-edit": not edit}
    return [f"--session={session or ''}", *(name for name, is_on in switches.items() if is_on)]
