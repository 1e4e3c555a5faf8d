//! Events and their handlers.

use crate::support::*;

/// One source, to which `u` and then `v` listen.
struct Wiring {
    program: Program,
    source: u64,
    u: u64,
    v: u64,
}

impl Wiring {
    async fn new() -> Test<Self> {
        let n = || [Def::parameter("n").of("Long")];
        let program = Program::vba([
            Def::class("Source").with([Def::event("Changed").with(n())]),
            Def::class("Listener").with([
                public("feed", "Source").marked(Modifier::WithEvents),
                long("calls"),
                Def::sub("feed_Changed").private().with(n()),
            ]),
            Def::module("Desk").with([
                public("s", "Source"),
                public("u", "Listener"),
                public("v", "Listener"),
                long("x"),
            ]),
        ])
        .await?;
        let source = program.create_in("s", "Source").await?;
        let (u, v) = (program.create_in("u", "Listener").await?, program.create_in("v", "Listener").await?);
        program.apply([store("u.feed", Place::from("s")), store("v.feed", Place::from("s"))]).await?;
        Ok(Self { program, source, u, v })
    }

    async fn raise(&self) -> Test<Vec<Due>> {
        let request = RaiseEventRequest { object: self.source, event: "Changed".into(), ..Default::default() };
        Ok(self.program.run([request.into()]).await?.due)
    }

    /// The objects whose handlers a raise runs, in order.
    async fn listeners(&self) -> Test<Vec<u64>> {
        Ok(self.raise().await?.iter().map(|due| due.object).collect())
    }

    async fn enter(&self, handler: &Due, argument: impl Into<Operand>) -> Test<u64> {
        assert_eq!((handler.kind(), handler.path.as_str()), (DueKind::Handler, "Listener.feed_Changed"));
        Ok(self.program.push(Call::to(handler.procedure).on(Value::object(handler.object)).pass(argument)).await?)
    }

    /// Raises the event to handlers that add 3 to their argument, and gives what each one left in it.
    async fn add_threes(&self, argument: Place) -> Test<Vec<Value>> {
        let mut left = Vec::new();
        for handler in self.raise().await? {
            let frame = self.enter(&handler, argument.clone()).await?;
            self.program.add(frame, "n", 3).await?;
            left.push(self.program.get(within(frame, "n")).await?);
            self.program.pop(frame).await?;
        }
        Ok(left)
    }
}

#[tokio::test]
async fn assigning_the_source_again_moves_a_listener_to_the_end() -> Test {
    let wiring = Wiring::new().await?;
    assert_eq!(wiring.listeners().await?, [wiring.u, wiring.v]);
    wiring.program.set("u.feed", Place::from("s")).await?;
    assert_eq!(wiring.listeners().await?, [wiring.v, wiring.u]);
    Ok(())
}

#[tokio::test]
async fn handlers_share_a_byref_argument_whether_variable_or_literal() -> Test {
    let wiring = Wiring::new().await?;
    wiring.program.set("x", 1).await?;
    assert_eq!(wiring.add_threes("x".into()).await?, [4.into(), 7.into()]);
    assert_eq!(wiring.program.get("x").await?, 7.into());

    let literal = wiring.program.call(HoldRequest { operand: Some(1.into()), ..Default::default() }).await?;
    assert_eq!(wiring.add_threes(Place::temporary(literal.temporary)).await?, [4.into(), 7.into()]);
    Ok(())
}

#[tokio::test]
async fn after_a_handler_fails_the_rest_are_not_owed() -> Test {
    let wiring = Wiring::new().await?;
    let program = &wiring.program;
    let frame = wiring.enter(&wiring.raise().await?[0], 0).await?;
    program.add(frame, "calls", 1).await?;
    program.set(within(frame, "n"), within(frame, "1 / n")).await.refused(Reason::DivisionByZero);

    assert_eq!(program.pop(frame).await?.receipt.unwrap_or_default().due, []);
    assert_eq!(program.all(ListDueRequest::default()).await?, []);
    assert_eq!([program.get("u.calls").await?, program.get("v.calls").await?], [1.into(), 0.into()]);
    assert_eq!(wiring.listeners().await?, [wiring.u, wiring.v]);
    Ok(())
}

#[tokio::test]
async fn a_subscription_does_not_keep_its_listener_alive() -> Test {
    let wiring = Wiring::new().await?;
    wiring.program.set("u", Marker::Nothing).await?;
    wiring.program.object(wiring.u).await.refused(Reason::ObjectNotFound);
    assert_eq!(wiring.listeners().await?, [wiring.v]);
    wiring.program.set("v.feed", Marker::Nothing).await?;
    assert_eq!(wiring.raise().await?, []);
    Ok(())
}

#[tokio::test]
async fn a_handler_must_match_its_event_and_an_event_has_no_underscore() -> Test {
    let Wiring { program, .. } = Wiring::new().await?;
    assert_eq!(program.diagnostics().await?, []);
    program.redefine("Listener", Def::sub("feed_Changed").with([Def::parameter("n").of("String")])).await?;
    program.define_in("Source", Def::event("Went_Off")).await?;
    let expected = [("Listener.feed_Changed", Reason::SignatureMismatch), ("Source.Went_Off", Reason::BadEvent)];
    assert_eq!(faults(&program.diagnostics().await?), expected);
    Ok(())
}
