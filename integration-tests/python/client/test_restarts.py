"""A client's calls, watchers and compilers follow a daemon that restarts."""

import pytest

from stillframe import Client, Target
from stillframe.patience import persist
from stillframe.v1 import definition_pb2 as kinds
from stillframe.v1.access_pb2 import THROUGH_MODULE
from stillframe.v1.definition_pb2 import Content, Definition


@pytest.fixture
def session(daemon):
    with Client(Target.from_home(daemon.home)) as client:
        session = client.create_session("app")
        stub = Content(kind=kinds.CONTENT_KIND_STUB, data=b"source")
        members = [Definition(name=name, kind=kinds.SYMBOL_KIND_FUNCTION, content=stub) for name in "fg"]
        session.define(Definition(name="app", kind=kinds.SYMBOL_KIND_MODULE, members=members))
        yield session


def test_calls_find_the_new_daemon_and_its_history(daemon, session):
    revision = session.set("app.x", 1).revision
    session.set("app.x", 2)
    daemon.restart()
    assert (session.get("app.x"), session.at(revision).get("app.x")) == (2, 1)
    with pytest.raises(TypeError, match="the past can only be read"):
        session.at(revision).set("app.x", 3)


@pytest.mark.parametrize("gently", [False, True])
def test_a_watcher_resumes_where_it_was(daemon, session, gently):
    with session.watch(["app.f"]) as watcher:
        (added,) = watcher.add("app.g")
        daemon.restart(gently=gently)
        revision = session.set_content("app.g", b"new").revision
        news = next(watcher)
        assert (news.revision, news.resync, [it.after.symbol for it in news.relinks]) == (
            revision,
            False,
            [added.symbol],
        )
        watcher.remove(added.symbol)
        revisions = [session.set_content(symbol, b"newer").revision for symbol in ("app.g", "app.f")]
        assert next(watcher).revision == revisions[1]


def test_a_watcher_with_sites_is_told_to_plan_again(daemon, session):
    with session.watch([]) as watcher:
        assert watcher.plan_access(THROUGH_MODULE, "f", "app").site
        daemon.restart()
        assert next(watcher).resync


@pytest.mark.parametrize("gently", [False, True])
def test_a_compiler_connects_again(daemon, session, gently):
    with session.compiler(lambda ticket: ticket.stub.data.upper()):
        assert session.force("app.f").content.data == b"SOURCE"
        daemon.restart(gently=gently)
        forced = persist(lambda: session.force("app.g"), passes=lambda error: error.reason == "COMPILER_UNAVAILABLE")
        assert forced.content.data == b"SOURCE"
