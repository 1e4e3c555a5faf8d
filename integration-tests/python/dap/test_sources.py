"""Paths, modules and source text."""

import pytest

from dap.editor import by_name
from dap.workbench import tell
from support.dap import Refused

REMOTE = """
    from stillframe.runtime import connect
    with connect("app", language="toy") as dbg:
        source = dbg.source("/srv/M.bas", "first\\nsecond\\n", [1, 2])
        print("ready", flush=True)
        input()
        with dbg.frame(source, None, {}):
            for site in source.sites:
                dbg.at(site)
"""

FROM_WINDOWS = {"pathMappings": [{"localRoot": "C:\\A b", "remoteRoot": "/srv"}]}


@pytest.fixture
def toy(bench):
    toy = bench.run_toy(REMOTE)
    assert toy.stdout.readline() == "ready\n"
    return toy


@pytest.mark.parametrize("spelling", ["C:\\A b\\M.bas", "c:/a b/m.bas", "file:///c%3A/A%20b/M.bas"])
def test_any_spelling_of_a_windows_path_binds_and_comes_back_in_frames(bench, toy, spelling):
    editor = bench.attach(FROM_WINDOWS)
    editor.set_breakpoints(spelling, 2)
    tell(toy)
    editor.start()

    assert (editor.frame["source"], editor.line) == ({"name": "M.bas", "path": spelling}, 2)


def test_one_spelling_replaces_the_breakpoints_of_another(bench, toy):
    editor = bench.attach(FROM_WINDOWS)
    editor.set_breakpoints("C:\\A b\\M.bas", 1)
    editor.set_breakpoints("c:/a b/m.bas", 2)
    tell(toy)
    editor.start()

    assert editor.line == 2


def test_posix_paths_that_differ_in_case_stay_distinct(bench, toy):
    editor = bench.attach({"pathMappings": [{"localRoot": "/home/ada", "remoteRoot": "/srv"}]})
    editor.set_breakpoints("/home/ada/M.bas", 2)
    (other,) = editor.set_breakpoints("/home/ada/m.bas", 1)
    tell(toy)
    editor.start()

    assert not other["verified"]
    assert (editor.frame["source"]["path"], editor.line) == ("/home/ada/M.bas", 2)


def test_a_file_that_is_not_local_is_served_from_the_session_and_takes_breakpoints(bench, toy):
    editor = bench.attach()
    source = editor.wait_event("loadedSource")["source"]
    assert editor.request("loadedSources") == {"sources": [source]}
    text = editor.request("source", source=source, sourceReference=source["sourceReference"])
    assert text == {"content": "first\nsecond\n"}

    editor.request("setBreakpoints", source=source, breakpoints=[{"line": 2}])
    tell(toy)
    editor.start()
    assert (editor.frame["source"], editor.line) == (source, 2)


def test_a_reference_that_was_kept_from_another_run_does_not_name_the_wrong_file(bench, toy):
    editor = bench.attach()
    kept = editor.wait_event("loadedSource")["source"] | {"path": "/srv/Other.bas"}

    with pytest.raises(Refused, match="no text"):
        editor.request("source", source=kept, sourceReference=kept["sourceReference"])


def test_a_mapped_file_that_exists_is_opened_by_the_editor(bench, toy):
    local = bench.write("first\nsecond\n", "M.bas")
    mappings = {"pathMappings": [{"localRoot": str(bench.folder), "remoteRoot": "/srv"}]}

    for traits, path in [({}, str(local)), ({"pathFormat": "uri"}, local.path.as_uri())]:
        source = bench.attach(mappings, **traits).wait_event("loadedSource")["source"]
        assert source == {"name": "M.bas", "path": path}


def test_a_file_opened_through_a_link_binds_and_keeps_its_spelling(bench):
    script = bench.write("pass")
    link = bench.folder / "link"
    link.symlink_to(bench.folder)
    bench.run(script)
    editor = bench.attach()
    editor.set_breakpoints(link / "app.py", 1)
    editor.start()

    assert editor.frame["source"]["path"] == str(link / "app.py")


def test_modules_come_in_pages(bench, ledger):
    editor = bench.attach()
    everything = editor.request("modules")
    page = editor.request("modules", startModule=1, moduleCount=2)

    assert by_name(everything["modules"])["Account"]["path"] == str(ledger / "Account.cls")
    assert page == {"modules": everything["modules"][1:3], "totalModules": len(everything["modules"])}


def test_the_editor_hears_of_modules_that_come_change_and_go(bench):
    def load():
        bench.cli("load", bench.folder, "--session", "app")

    def wait(reason, name):
        editor.wait_event("module", lambda it: (it["reason"], it["module"]["name"]) == (reason, name))
        editor.wait_event("loadedSource", lambda it: (it["reason"], it["source"]["name"]) == (reason, f"{name}.bas"))

    bench.write("Public a", "First.bas")
    load()
    editor = bench.attach()
    wait("new", "First")

    second = bench.write("Public b", "Second.bas")
    bench.write("Public a, c", "First.bas")
    load()
    wait("new", "Second")
    wait("changed", "First")

    second.path.unlink()
    load()
    wait("removed", "Second")
