"""What a recording withholds, and what a stop never stores. The programs get their secrets on standard input."""

import subprocess
from contextlib import suppress
from textwrap import dedent

import pytest

from stillframe import Client, Refused, Target
from stillframe.v1.control_pb2 import MOTION_STEP_IN
from stillframe.v1.place_pb2 import Place
from stillframe.v1.value_pb2 import MARKER_NOT_CAPTURED, MARKER_WITHHELD
from stillframe.v1.variable_pb2 import GetValueRequest
from support.daemon import readable
from support.program import SESSION, shown

SECRET = "c0rrect-h0rse-battery"
ENVIRONMENT = {f"PLAIN_{letter}": f"plain-value-{letter}-7391" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}


def stored(program):
    """Every byte in the daemon's home but its tokens, and an export of the session."""
    return program.daemon.stored() + readable(b"".join(program.client.session(SESSION).export()))


def record(program, text, typed=SECRET, *options, **environment):
    script = program.write(text)
    program.spawn("-m", "stillframe", "--session", SESSION, "--record", *options, script, **environment)
    ending = program.finish(typed + "\n")
    return ending, program.client.session(SESSION)


def read(session, expression, frame=None):
    place = Place(expression=expression, frame=frame.id) if frame else Place(expression=expression)
    return session.call(GetValueRequest(place=place)).value


@pytest.fixture
def onlooker(daemon):
    with Client(Target(daemon.address, (daemon.home / "read-token").read_text())) as client:
        yield client


@pytest.mark.parametrize(
    "use",
    [
        "import argparse; argparse.ArgumentParser().format_help()",
        "from pathlib import Path; home = Path.home()",
        "import os; home = os.getenv('HOME')",
        "import os; copy = dict(os.environ)",
        "import os; copy = os.environ.copy(); lines = [f'{k}={v}' for k, v in copy.items()]",
        "import os, json; text = json.dumps(dict(os.environ)); shown = repr(os.environ)",
        "import os, subprocess; subprocess.run(['true'], env={**os.environ})",
    ],
)
def test_a_recording_does_not_hold_the_environment(program, use):
    token = program.daemon.token
    ending, _ = record(program, f"{use}\ndone = True", STILLFRAME_TOKEN=token, STRIPE_KEY=SECRET, **ENVIRONMENT)
    assert (ending.code, ending.stderr) == (0, "")
    data = stored(program)
    assert [it for it in (token, SECRET, *ENVIRONMENT.values()) if it.encode() in data] == []


def test_the_few_plain_variables_that_a_program_reads_are_kept(program):
    text = "import os\nplain = os.getenv('PLAIN_A')\nkey = os.environ['STRIPE_KEY']\ndone = True"
    _, session = record(program, text, STRIPE_KEY=SECRET, **ENVIRONMENT)
    assert read(session, "main.plain").text == ENVIRONMENT["PLAIN_A"]
    assert read(session, "main.key").marker == MARKER_WITHHELD
    assert SECRET.encode() not in stored(program)


@pytest.mark.parametrize(
    "store",
    [
        "password = x = input()",
        "x = input(); settings = {'api_key': x}",
        "class Login: pass\nlogin = Login(); login.clientSecret = x = input()",
        "x = input(); headers = {'Authorization': x}",
        "x = input(); command = ['mysql', '--password', x]",
        "def connect(access_token): return access_token\nx = connect(input())",
        "x = input(); url = f'postgres://app:{x}@db/shop'",
    ],
)
def test_a_secret_stays_withheld_wherever_it_flows(program, store):
    flows = """
longer = f"<{x}>"
raw, items, keyed = x.encode(), [1, (x, 2)], {x: 1}
keyed[x] += 1
shown = repr(items)
class Bag: pass
bag = Bag()
setattr(bag, x, 1)
setattr(bag, x, 2)
delattr(bag, x)
token = "NUMBER"
del keyed[x]
raise KeyError(x)
"""
    ending, session = record(program, store + flows)
    assert ending.stderr.endswith(f"KeyError: '{SECRET}'\n")
    assert SECRET.encode() not in stored(program)
    for restarted in False, True:
        if restarted:
            program.daemon.restart()
        assert {read(session, f"main.{name}").marker for name in ("x", "longer", "raw", "shown")} == {MARKER_WITHHELD}
        assert (read(session, "main.token").text, read(session, "main.items[0]").int64) == ("NUMBER", 1)
        assert read(session, "main.keyed").object.length == 0
    with program.client.attach(SESSION) as debugger:
        assert debugger.wait().exit_cause == "KeyError: <withheld>"


@pytest.mark.parametrize("credential", ["AKIA" + "Q7" * 8, "ghp_" + "a1" * 18, "sk_live_" + "z9" * 12])
def test_a_well_known_credential_is_withheld_under_any_name(program, credential):
    _, session = record(program, "line = input()\nwords = line.split()\ndone = True", f"key {credential} found")
    assert (read(session, "main.line").marker, read(session, "main.words[0]").text) == (MARKER_WITHHELD, "key")
    assert credential.encode() not in stored(program)


def test_a_secret_is_erased_from_what_was_stored_before_it_was_known(program):
    text = """
        line = input()
        seen = {line: [line, "x" * 900] * 300}
        seen[line] = 2
        input()
        password = line.strip()
        done = True
    """
    program.launch(text, "--record", wait=False)
    program.type_line(SECRET)
    while SECRET.encode() not in stored(program):
        pass
    assert program.finish("\n").code == 0
    assert SECRET.encode() not in stored(program)
    program.daemon.restart()
    assert [it.value.marker for it in program.session.writes("main.line")] == [MARKER_WITHHELD]
    assert [it.value.int64 for it in program.session.variables("main.seen")] == [2]


@pytest.mark.parametrize("mention", ["PASSWORD = 'password'", "usage = 'Give ftp://user:password@host'"])
def test_a_label_or_a_placeholder_is_no_secret_elsewhere(program, mention):
    _, session = record(program, f"{mention}\nprompt = 'Your password'\ndone = True")
    assert read(session, "main.prompt").text == "Your password"


def test_a_withheld_key_can_be_neither_guessed_nor_taken_for_absent(program):
    _, session = record(program, "password = input()\nusers = {password: 1, 'ann': 2}\ndone = True")
    guesses = f"{SECRET!r} in main.users", f"main.users[{SECRET!r}]", "main.users.get('bob')"
    assert {read(session, it).marker for it in guesses} == {MARKER_WITHHELD}
    assert read(session, "main.users['ann']").int64 == 2

    def by_key(text):
        return session.call(GetValueRequest(place=Place(expression="main.users", path=[{"key": {"text": text}}]))).value

    assert (by_key(SECRET).marker, by_key("bob").marker, by_key("ann").int64) == (MARKER_WITHHELD, MARKER_WITHHELD, 2)


def test_the_command_line_says_withheld(program, binary):
    record(program, "password = input()\ndone = True")
    for expression in "main.password", "main.password[0]", "main.password == 'guess'":
        got = subprocess.run([binary, "get", expression], env=program.daemon.env, capture_output=True, text=True)
        assert (got.returncode, got.stdout) == (0, "<withheld>\n")


def test_record_secrets_keeps_them(program):
    _, session = record(program, "password = input()\ndone = True", SECRET, "--record-secrets")
    program.daemon.restart()
    assert read(session, "main.password").text == SECRET


LOGIN = """
    class Account:
        def __init__(self, note):
            self.note = note
        def __repr__(self):
            print("repr ran")
            return f"Account({self.note})"

    def log_in():
        password = input()
        note = input()
        account, index, count = Account(note), {note: bytearray(note.encode())}, 3
        return count  # stop

    log_in()
"""
NOTE = "an-ordinary-note-5521"


def stop_in_login(program, recorded):
    program.launch(LOGIN, *["--record"] * recorded)
    program.break_at("stop")
    program.type_line(f"{SECRET}\n{NOTE}")
    program.start()


def test_a_live_stop_shows_a_recordings_secret_to_the_full_token_alone(program, onlooker):
    stop_in_login(program, recorded=True)
    top, session = program.top, program.session
    assert {it.name: shown(it.value) for it in session.variables(top)}["password"] == repr(SECRET)
    assert program.show("password") == repr(SECRET)
    assert read(session, "password", top).text == SECRET
    assert read(onlooker.session(SESSION), "password", top).marker == MARKER_WITHHELD
    past = session.at(session.seek(MOTION_STEP_IN, backwards=True).position)
    assert read(past, "password", top).marker == MARKER_WITHHELD

    assert program.show("[password.upper(), {password[::-1]: 1}]") == repr([SECRET.upper(), {SECRET[::-1]: 1}])
    program.run_on()
    assert [it for it in (SECRET, SECRET.upper(), SECRET[::-1]) if it.encode() in stored(program)] == []


def test_what_a_stop_captures_is_never_stored(program):
    stop_in_login(program, recorded=False)
    assert program.variables()["password"] == repr(SECRET)
    assert program.variables(program.value("account")) == {"note": repr(NOTE)}
    assert list(program.variables(program.value("index"))) == [f"[{NOTE!r}]"]
    fork = program.session.fork("copy")
    during = stored(program) + b"".join(fork.export())
    program.run_on()
    assert [it for it in (SECRET, NOTE) if it.encode() in during + stored(program)] == []


def test_an_onlooker_runs_none_of_the_programs_code_and_changes_nothing(program, onlooker):
    stop_in_login(program, recorded=False)
    session, (top, caller) = onlooker.session(SESSION), program.frames
    assert "count" in program.variables()
    revision = session.describe().revision
    variables = {it.name: it.value for it in session.variables(top)}
    assert (shown(variables["count"]), variables["password"].marker) == ("3", MARKER_WITHHELD)
    for place in Place(object=variables["account"].object.id), caller, Place(scope={"path": "main"}):
        assert [it.value.marker for it in session.variables(place)] == [MARKER_NOT_CAPTURED]
    assert session.describe().revision == revision
    assert program.run_on().count("repr ran") == 1


def test_an_onlooker_hears_no_secret_in_output_or_an_exception(program, onlooker):
    program.launch("password = input()\nprint('plain')  # stop\nprint('sent', password)\nraise ValueError(password)")
    program.break_at("stop")
    program.type_line(SECRET)
    program.start(uncaught=True)
    assert program.variables(Place(scope={"path": "main"}))["password"] == repr(SECRET)
    with onlooker.attach(SESSION) as watching:
        program.resume()
        assert program.stop.exception.message == SECRET
        heard = []
        for event in watching.events():
            heard.append(event)
            if event.status.stop.HasField("exception"):
                break
    assert "plain" in "".join(it.output.text for it in heard)
    assert SECRET not in str(heard)


def record_across_restarts(program, *parts, **environment):
    """Kills the daemon after each part but the last, once it has all of that part. Each is typed a secret."""
    pause = "\nreached = {}\nprint(flush=True)\ninput()\n"
    text = "".join(dedent(part) + pause.format(count) for count, part in enumerate(parts[:-1])) + dedent(parts[-1])
    program.spawn("-m", "stillframe", "--session", SESSION, "--record", program.write(text), **environment)
    program.type_line(SECRET)
    session = program.client.session(SESSION)
    for count in range(len(parts) - 1):
        program.read_line()
        reached = None
        while reached != count:
            with suppress(Refused):
                reached = session.get("main.reached")
        program.daemon.restart()
        program.type_line()
    ending = program.finish()
    assert (ending.code, ending.stderr, list(session.describe().gaps)) == (0, "", [])
    return session


HEADER = """
    def header():
        password = input()
        return "Basic " + password
    kept = header()
"""


@pytest.mark.parametrize(
    "before",
    [
        HEADER,
        "import os\nos.environ['LATE_TOKEN'] = input()\nkept = 'Basic ' + os.environ.pop('LATE_TOKEN')",
        "import os\nkept = 'Basic ' + os.environ['STRIPE_KEY']\nos.environ['STRIPE_KEY'] = ''\ninput()\nx = 'y'",
    ],
)
def test_a_secret_that_the_program_no_longer_names_stays_withheld_across_restarts(program, before):
    environment = {"STRIPE_KEY": SECRET} if "STRIPE_KEY" in before else {}
    session = record_across_restarts(program, before, "line = kept + '!'", "bare = kept[6:]\ndone = 7", **environment)
    assert {read(session, f"main.{name}").marker for name in ("kept", "line", "bare")} == {MARKER_WITHHELD}
    assert session.get("main.done") == 7
    assert SECRET.encode() not in stored(program)


def test_entries_and_fields_that_a_secret_names_are_found_after_a_restart(program):
    before = """
        class Bag: pass
        line, bag = input(), Bag()
        counts = {line: 1, line + "s": 2, line + "es": 3}
        setattr(bag, line, 1)
        import time; time.sleep(0.2)  # So that the field is stored before its name is known for a secret.
        password = line
    """
    after = """
        counts[line + "s"] += 10
        del counts[line]
        setattr(bag, line, 5)
        done = True
    """
    session = record_across_restarts(program, before, after)
    assert [it.value.int64 for it in session.variables("main.counts")] == [12, 3]
    assert [(it.name, it.value.int64) for it in session.variables("main.bag")] == [("<withheld 1>", 5)]
    assert SECRET.encode() not in stored(program)


def test_an_entry_is_still_found_once_an_older_secret_has_been_erased_after_a_restart(program):
    before = "line = 'late' + str(7**9)\npassword = input()\ncounts = {password: 1}"
    after = "api_key = line\nimport time; time.sleep(0.2)  # So that it is erased first.\ncounts[password] += 1\npass"
    session = record_across_restarts(program, before, after)
    assert [it.value.int64 for it in session.variables("main.counts")] == [2]
    assert b"late40353607" not in stored(program)


def test_a_withheld_key_stays_so_when_a_new_daemon_cannot_know_why(program):
    before = "import os\ninput()\ncounts = {'PLAIN_A=' + os.environ['PLAIN_A']: 1}\nos.environ['PLAIN_A'] = 'other'"
    after = "counts[next(iter(counts))] += 1\npass"
    session = record_across_restarts(program, before, after, **ENVIRONMENT)
    program.daemon.restart()
    assert [it.value.int64 for it in session.variables("main.counts")] == [2]


@pytest.mark.parametrize("met", [10, 20])
def test_going_through_the_environment_is_noticed_across_a_restart(program, met):
    names = list(ENVIRONMENT)
    before = f"import os\ninput()\nsome = [os.environ[name] for name in {names[:met]}]"
    record_across_restarts(program, before, f"more = [os.environ[name] for name in {names[met:]}]\npass", **ENVIRONMENT)
    data = stored(program)
    assert [it for it in ENVIRONMENT.values() if it.encode() in data] == []


def test_a_live_stop_shows_a_secret_after_a_restart_and_the_past_does_not(program):
    program.daemon.restart("--grace-ms", "50000")
    stop_in_login(program, recorded=True)
    program.restart_daemon()
    assert program.wait() == "stop"
    top, session = program.top, program.session
    past = session.at(session.seek(MOTION_STEP_IN, backwards=True).position)
    assert (read(session, "password", top).text, read(past, "password", top).marker) == (SECRET, MARKER_WITHHELD)
    assert list(session.describe().gaps) == []


def test_the_writes_of_an_entry_with_a_secret_key_reach_back_past_a_restart(program):
    program.daemon.restart("--grace-ms", "50000")
    text = "password = input()\ncounts = {}\ncounts[password] = 1\ncounts[password] = 2  # first\npass  # last"
    program.launch(text, "--record")
    program.break_at("first")
    program.type_line(SECRET)
    program.start()
    program.restart_daemon()
    assert (program.wait(), program.next()) == ("first", "last")
    entry = Place(expression="main.counts", path=[{"key": {"text": SECRET}}])
    assert [it.value.int64 for it in program.session.writes(entry)] == [2, 1]
