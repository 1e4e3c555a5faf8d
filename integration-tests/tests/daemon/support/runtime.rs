//! Plays a VBA runtime whose procedures only write their names to a log.

use std::mem;

use super::*;

pub struct Runtime<'a> {
    program: &'a Program,
    log: Vec<(&'static str, u64)>,
}

impl<'a> Runtime<'a> {
    /// Tells the session that a runtime now runs Initialize and Terminate.
    pub async fn attach(program: &'a Program) -> Test<Self> {
        program.configure(Settings { lifecycle: Some(true), ..Default::default() }).await?;
        Ok(Self { program, log: Vec::new() })
    }

    /// What has run since the last look, and on which object.
    pub fn ran(&mut self) -> Vec<(&'static str, u64)> {
        mem::take(&mut self.log)
    }

    /// `Set place = New Probe`.
    pub async fn set_new(&mut self, place: impl Into<Place>) -> Test<u64> {
        let request = CreateObjectRequest { symbol: Some("Probe".into()), hold: true, ..Default::default() };
        let CreateObjectResponse { receipt, object } = self.program.call(request).await?;
        self.settle(receipt).await?;
        self.set(place, Place::temporary(object)).await?;
        self.release(object).await?;
        Ok(object)
    }

    pub async fn set(&mut self, place: impl Into<Place>, to: impl Into<Operand>) -> Test {
        let receipt = self.program.set(place, to).await?;
        self.settle(receipt).await
    }

    /// `place.Ping`. Returns the object that it ran on.
    pub async fn ping(&mut self, place: Place) -> Test<u64> {
        let request = InstantiateRequest { place: Some(place), ..Default::default() };
        let InstantiateResponse { receipt, object } = self.program.call(request).await?;
        self.settle(receipt).await?;
        let frame = self.program.push(Call::to("Probe.Ping").on(Value::object(object))).await?;
        self.log.push(("ping", object));
        self.pop(frame).await?;
        Ok(object)
    }

    pub async fn pop(&mut self, frame: u64) -> Test {
        let reply = self.program.pop(frame).await?;
        self.settle(reply.receipt).await
    }

    pub async fn release(&mut self, temporary: u64) -> Test {
        let reply = self.program.call(ReleaseRequest { temporary, ..Default::default() }).await?;
        self.settle(reply.receipt).await
    }

    /// Runs and confirms what a receipt says is due, and whatever that makes due.
    pub async fn settle(&mut self, receipt: impl Into<Option<Receipt>>) -> Test {
        for due in receipt.into().ok_or("a write has a receipt")?.due {
            let frame = self.program.push(Call::to(due.procedure).on(Value::object(due.object))).await?;
            self.log.push(match (due.kind(), due.path.as_str()) {
                (DueKind::Initialize, "Probe.Class_Initialize") => ("init", due.object),
                (DueKind::Terminate, "Probe.Class_Terminate") => ("term", due.object),
                _ => panic!("this should not be due: {due:?}"),
            });
            Box::pin(self.pop(frame)).await?;
            let reply = self.program.call(ConfirmRequest { object: due.object, ..Default::default() }).await?;
            Box::pin(self.settle(reply.receipt)).await?;
        }
        Ok(())
    }
}
