//! The commands that move the program, or the person's place in its past.

use std::pin::{Pin, pin};

use stillframe_client::proto::Motion;
use stillframe_dap::driver::{Move, Phase, Stop};
use tokio::signal::ctrl_c;

use super::{Prompt, Result, Sight, breakpoints, refusal, words};
use crate::{
    line::{Line, Tone},
    terminal,
};

impl Prompt {
    /// Stops a running program, and one that waits to start at its first statement.
    pub(super) async fn begin(&mut self) -> Result {
        self.driver.pause().await?;
        self.driver.release().await?;
        self.travel(None, pin!(ctrl_c())).await?;
        self.show_stop().await
    }

    pub(super) async fn go(&mut self, how: Move, rest: &str) -> Result {
        if let (Phase::Running, Move::Forwards(Motion::Continue)) = (self.driver.state().phase, how) {
            self.travel(None, pin!(ctrl_c())).await?;
            return self.show_stop().await;
        }
        let mut interruption = pin!(ctrl_c());
        for _ in 0..words::count(rest)? {
            if !self.travel(Some(how), interruption.as_mut()).await? {
                break;
            }
        }
        self.show_stop().await?;
        if let Move::Forwards(Motion::StepOut) = how { self.show_result().await } else { Ok(()) }
    }

    pub(super) async fn goto(&mut self, rest: &str) -> Result {
        let at = rest.trim_start_matches('@').parse().map_err(|why| refusal(format!("{why}")))?;
        self.go(Move::To(at), "").await
    }

    pub(super) async fn until(&mut self, rest: &str) -> Result {
        self.frame()?;
        let (call, start) = self.driver.top(self.sight.thread).await?;
        let goal = if rest.is_empty() { start.saturating_add(1) } else { words::number(rest)? };
        let mut interruption = pin!(ctrl_c());
        while self.travel(Some(Move::Forwards(Motion::Next)), interruption.as_mut()).await? {
            let (top, line) = self.driver.top(self.sight.thread).await?;
            if top != call || line >= goal {
                break;
            }
        }
        self.show_stop().await
    }

    /// Waits for the next stop, and says whether it is only the end of a step. Ctrl-C pauses, and a second one gives up
    /// waiting. A run of steps shares one `interruption`, which hears a Ctrl-C between them too.
    async fn travel(&self, how: Option<Move>, interruption: Pin<&mut impl Future>) -> Result<bool> {
        let mut arrival = pin!(self.screen.lend(async {
            if let Some(how) = how {
                self.driver.go(how, Some(self.sight.thread)).await?;
            }
            Result::<_>::Ok(self.driver.halt().await.phase)
        }));
        tokio::select! {
            phase = &mut arrival => return Ok(matches!(phase?, Phase::Stopped(stop) if stop.reason == "step")),
            _ = interruption => {}
        }
        let pause = async { Ok(self.driver.pause().await?) };
        tokio::select! {
            outcome = async { tokio::try_join!(arrival, pause) } => drop(outcome?),
            _ = ctrl_c() => {}
        }
        Ok(false)
    }

    pub(super) async fn show_stop(&mut self) -> Result {
        self.screen.catch_up();
        self.sight = Sight::default();
        let state = self.driver.state();
        let stop = match state.phase {
            Phase::Stopped(stop) => stop,
            Phase::Running => return Ok(terminal::print(["The program is still running. `continue` waits for it."])?),
            Phase::Over => {
                let status = state.exit_code.map(|code| format!(" with status {code}")).unwrap_or_default();
                return Ok(terminal::print([format!("The program has ended{status}.")])?);
            }
        };
        self.sight.stop = stop.number;
        terminal::print(self.causes(&stop).await?)?;
        self.look_at(stop.thread).await
    }

    async fn causes(&self, stop: &Stop) -> Result<Vec<Line>> {
        let hit = self.driver.settle(stop).await?;
        let hit = hit.iter().map(|it| format!("Breakpoint {}, at {}.", it.number, breakpoints::describe(it)));
        let exception = self.driver.exception(stop).await.unwrap_or_default();
        Ok(hit.map(Line::from).chain(exception.lines().map(|line| Line::of(Tone::Fault, line))).collect())
    }
}
