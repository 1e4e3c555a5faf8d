//! Lazy compilation.

use super::*;

async fn with_stubs() -> Test<(Program, Compiler)> {
    let program = Program::vba([Def::module("M").with([stub("P"), stub("Q"), long("n")])]).await?;
    let compiler = Compiler::connect(&program).await?;
    Ok((program, compiler))
}

async fn is_stub(program: &Program, symbol: &str) -> Test<bool> {
    Ok(program.call(deref(symbol)).await?.content.is_some_and(|content| content.kind() == ContentKind::Stub))
}

#[tokio::test]
async fn r2_a_stub_is_compiled_on_its_first_call_and_not_when_it_is_read() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let mut watch = Watch::of(&program, &["M.P"]).await?;
    assert!(is_stub(&program, "M.P").await?);
    let first = start(&program, pushing("M.P"));
    compiler.compile("M.P").await?;
    assert_eq!(first.await??.version, 2);
    assert_eq!(program.call(pushing("M.P")).await?.version, 2);
    assert_eq!(watch.relinks(&program).await?, ["Depot#M.P v1 -> Depot#M.P v2"]);

    // The next ticket is for another stub, so there was no second one for this.
    let other = start(&program, force("M.Q"));
    compiler.compile("M.Q").await?;
    other.await??;
    Ok(())
}

#[tokio::test]
async fn r3_callers_that_race_share_one_compilation_and_hold_up_no_one() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let cancelled = start(&program, force("M.P"));
    let ticket = compiler.ticket().await?;
    let callers: Vec<_> = (0..7).map(|_| start(&program, force("M.P"))).collect();
    cancelled.abort();
    program.set("n", 3).await?;
    assert_eq!(program.show("n").await?, "3");

    assert_eq!(compiler.answer(&ticket, code("compiled")).await?, Reason::Unspecified);
    for caller in callers {
        let reply = caller.await??;
        assert_eq!((reply.reference.map(|it| it.version), reply.content), (Some(2), Some(code("compiled"))));
    }
    Ok(())
}

#[tokio::test]
async fn r4_a_failed_compilation_leaves_a_stub_and_the_next_call_tries_again() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let mut watch = Watch::of(&program, &["M.P"]).await?;
    let call = start(&program, pushing("M.P"));
    let failed = Compiled { ticket: compiler.ticket().await?.id, error: "line 3: bad".into(), content: None };
    assert_eq!(compiler.say(failed).await?, Reason::CompileFailed);
    assert_mentions(call.await?.refused(Reason::CompileFailed), "`M.P` did not compile: line 3: bad");
    assert_eq!((program.describe().await?.frames, watch.heard(&program).await?), (0, Vec::new()));

    let call = start(&program, pushing("M.P"));
    compiler.compile("M.P").await?;
    call.await??;
    Ok(())
}

#[tokio::test]
async fn r5_when_the_compiler_goes_its_callers_are_told_and_another_can_finish() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    Compiler::connect(&program).await.map(drop).refused(Reason::WrongState);
    let callers = [start(&program, force("M.P")), start(&program, force("M.P"))];
    let void = compiler.ticket().await?;
    drop(compiler);
    for caller in callers {
        caller.await?.refused(Reason::CompilerUnavailable);
    }
    assert!(is_stub(&program, "M.P").await?);

    let mut compiler = Compiler::connect(&program).await?;
    let call = start(&program, force("M.P"));
    let ticket = compiler.ticket().await?;
    assert_eq!(compiler.answer(&void, code("late")).await?, Reason::StaleTicket);
    compiler.answer(&ticket, code("compiled")).await?;
    assert_eq!(call.await??.content, Some(code("compiled")));
    Ok(())
}

#[tokio::test]
async fn a_compiler_that_is_absent_or_late_leaves_a_stub() -> Test {
    let program = Program::on(Daemon::start_with(&["--callback-timeout-ms", "50"]), Preset::Vba).await?;
    program.define(Def::module("M").with([stub("P")])).await?;
    assert_mentions(program.call(pushing("M.P")).await.refused(Reason::CompilerUnavailable), "connect a compiler");

    let mut compiler = Compiler::connect(&program).await?;
    assert_mentions(program.call(pushing("M.P")).await.refused(Reason::CompilerUnavailable), "in time");
    let ticket = compiler.ticket().await?;
    assert_eq!(compiler.answer(&ticket, code("late")).await?, Reason::StaleTicket);
    assert!(is_stub(&program, "M.P").await?);
    Ok(())
}

#[tokio::test]
async fn r6_a_redefinition_voids_the_ticket_and_its_callers_take_the_new_content() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let call = start(&program, force("M.P"));
    let ticket = compiler.ticket().await?;
    program.redefine("M", body("P", code("redefined"))).await?;
    assert_eq!(call.await??.content, Some(code("redefined")));
    assert_eq!(compiler.answer(&ticket, code("late")).await?, Reason::StaleTicket);
    assert_eq!(read(&program, deref("M.P")).await?, (2, "redefined".into()));
    Ok(())
}

#[tokio::test]
async fn r7_a_compilation_that_waits_on_itself_fails_and_bodies_that_call_each_other_compile() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let outer = start(&program, force("M.P"));
    let p = compiler.ticket().await?;
    program.call(ForceRequest { ticket: p.id, ..force("M.P") }).await.refused(Reason::StubCycle);
    let inner = start(&program, ForceRequest { ticket: p.id, ..force("M.Q") });
    let q = compiler.ticket().await?;
    program.call(ForceRequest { ticket: q.id, ..force("M.P") }).await.refused(Reason::StubCycle);

    compiler.answer(&q, using(&["P"])).await?;
    compiler.answer(&p, using(&["Q"])).await?;
    assert_eq!((inner.await??.content, outer.await??.content), (Some(using(&["P"])), Some(using(&["Q"]))));
    Ok(())
}

#[tokio::test]
async fn a_batch_has_each_stub_compiled_and_then_applies_once() -> Test {
    let (program, mut compiler) = with_stubs().await?;
    let operations = vec![store("n", Place::from("n + 1")), pushing("M.P").into(), pushing("M.Q").into()];
    program.call(ApplyRequest { operations: operations.clone(), dry_run: true, ..Default::default() }).await?;
    let batch = start(&program, ApplyRequest { operations, ..Default::default() });
    compiler.compile("M.P").await?;
    compiler.compile("M.Q").await?;
    batch.await??;
    assert_eq!((program.show("n").await?.as_str(), program.describe().await?.frames), ("1", 2));

    let of_its_own = [replace(Def::module("N").with([stub("R")])), pushing("N.R").into()];
    assert_eq!(program.apply(of_its_own).await.refused(Reason::CompilerUnavailable).operation(), Some(1));
    Ok(())
}

#[tokio::test]
async fn a_body_as_written_is_a_stub_only_while_there_is_a_compiler_who_gets_its_lines() -> Test {
    let source = Some(Source { path: "M.bas".into(), text: "'\nSub P\nEnd Sub\n'".into(), statements: Vec::new() });
    let written = body("P", Content { kind: ContentKind::Source.into(), ..code("") });
    let written = Def { range: Some(Range { line: 2, end_line: 3, ..Default::default() }), ..written };
    let module = Some(ModuleHeader { source, ..Default::default() }.into());
    let program = Program::vba([Def { module, ..Def::module("M").with([written]) }]).await?;
    assert_eq!(program.call(pushing("M.P")).await?.version, 1);

    let mut compiler = Compiler::connect(&program).await?;
    let call = start(&program, pushing("M.P"));
    let ticket = compiler.ticket().await?;
    assert_eq!((ticket.file.as_str(), ticket.text.as_str()), ("M.bas", "Sub P\nEnd Sub\n"));
    program.call(CloseSessionRequest::default()).await?;
    call.await?.refused(Reason::CompilerUnavailable);
    assert_eq!(compiler.responses.message().await?, None);
    Ok(())
}
