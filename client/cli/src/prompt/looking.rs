//! The commands that show frames, source and values.

use std::ops::RangeInclusive;

use stillframe_dap::driver::{Frame, Site, Variable};

use super::{Prompt, Result, refusal, words};
use crate::{
    line::{Line, Tone},
    show::parts::{nearby, without_tabs},
    terminal,
    words::counted,
};

const DEEPEST_FRAME: u32 = 10_000;
const USUAL_FRAMES: usize = 50;
const MOST_ITEMS: u32 = 100;
/// Above and below the middle of a listing.
const LINES_AROUND: u32 = 5;

impl Prompt {
    pub(super) async fn look_at(&mut self, thread: u32) -> Result {
        (self.sight.frames, self.sight.thread) = (self.driver.frames(thread, DEEPEST_FRAME).await?, thread);
        self.select(0).await
    }

    /// A number beyond the last selects the last.
    pub(super) async fn select(&mut self, number: usize) -> Result {
        (self.sight.selected, self.sight.listed) = (number.min(self.sight.frames.len().saturating_sub(1)), None);
        let frame = self.frame()?;
        let text = self.driver.text_of_frame(frame).await.unwrap_or_default();
        terminal::print([Line::from("> ").then(place(frame))])?;
        Ok(terminal::print(numbered(&text, frame.line..=frame.line, frame.line, &[]))?)
    }

    pub(super) async fn choose_frame(&mut self, rest: &str) -> Result {
        self.frame()?;
        let number = if rest.is_empty() { self.sight.selected } else { words::number(rest)? as usize };
        if number >= self.sight.frames.len() {
            return Err(refusal(format!("there is no frame {number}. `where` lists them.")));
        }
        self.select(number).await
    }

    pub(super) fn backtrace(&self, rest: &str) -> Result {
        self.frame()?;
        let most = if rest.is_empty() { USUAL_FRAMES } else { words::number(rest)? as usize };
        let frames = self.sight.frames.iter().enumerate().take(most);
        let label = |number| Line::from(format!("{} #{number} ", mark(number == self.sight.selected)));
        terminal::print(frames.map(|(number, frame)| label(number).then(place(frame))))?;
        let (depth, left_out) = (self.sight.frames.len(), self.sight.frames.len().saturating_sub(most));
        Ok(terminal::print(
            (left_out > 0).then(|| format!("{} more. `where {depth}` lists them.", counted(left_out, "frame"))),
        )?)
    }

    pub(super) async fn threads(&mut self, rest: &str) -> Result {
        self.driver.stop()?;
        if !rest.is_empty() {
            let (number, threads) = (words::number(rest)?, self.driver.threads().await?);
            let found = threads.iter().find(|thread| thread.id == number);
            let found = found.ok_or_else(|| refusal(format!("there is no thread {number}. `threads` lists them.")))?;
            return self.look_at(found.id).await;
        }
        for thread in self.driver.threads().await? {
            let top = self.driver.frames(thread.id, 1).await?.first().map(place).unwrap_or_default();
            let label = format!("{} {} ({}) ", mark(thread.id == self.sight.thread), thread.id, thread.name);
            terminal::print([Line::from(label).then(top)])?;
        }
        Ok(())
    }

    pub(super) async fn list(&mut self, rest: &str) -> Result {
        let frame = self.frame()?.clone();
        let around = |line: u32| line.saturating_sub(LINES_AROUND).max(1);
        let (start, last) = words::split_once(rest, &[","]);
        let (file, first) = match (start, self.sight.listed.take()) {
            ("", Some(listed)) => listed,
            ("" | ".", _) => (None, around(frame.line)),
            _ => match self.driver.site(start, Some(&frame)).await? {
                Site::Line { file, line } => {
                    (Some(file).filter(|it| Some(it.as_str()) != frame.file()), last.map_or(around(line), |_| line))
                }
                _ => return Err(refusal("write `list LINE`, `list FILE:LINE` or `list FIRST, LAST`.")),
            },
        };
        let last = last.map_or(Ok(first.saturating_add(2 * LINES_AROUND)), words::number)?;
        let (text, current) = match &file {
            Some(file) => (self.driver.text_of_file(file).await?, 0),
            None => (self.driver.text_of_frame(&frame).await?, frame.line),
        };
        let stops = self.driver.breakpoints().await.into_iter().filter_map(|it| match it.place() {
            Site::Line { file: own, line } if Some(own.as_str()) == file.as_deref().or(frame.file()) => Some(line),
            _ => None,
        });
        let lines = numbered(&text, first..=last, current, &Vec::from_iter(stops));
        self.sight.listed = Some((file, last.saturating_add(1)));
        if lines.is_empty() {
            let length = counted(text.lines().count(), "line");
            return Err(refusal(format!("the file has {length}. `list .` shows where the frame is.")));
        }
        Ok(terminal::print(lines)?)
    }

    pub(super) async fn print(&self, expression: &str) -> Result {
        Ok(terminal::print(self.evaluate(expression).await?.value.lines())?)
    }

    pub(super) async fn expand(&self, expression: &str) -> Result {
        let whole = self.evaluate(expression).await?;
        let (parts, left_out) = self.driver.parts(&whole, MOST_ITEMS).await?;
        terminal::print(whole.value.lines())?;
        terminal::print(parts.iter().map(|part| Line::from("  ").then(assignment(part))))?;
        Ok(terminal::print((left_out > 0).then(|| format!("  … and {} more", counted(left_out, "item"))))?)
    }

    async fn evaluate(&self, expression: &str) -> Result<Variable> {
        if expression.is_empty() {
            return Err(refusal("say what to show, as in `p order.total`."));
        }
        let value = self.driver.evaluate(expression, Some(self.frame()?)).await;
        self.screen.catch_up();
        Ok(value?)
    }

    pub(super) async fn locals(&self) -> Result {
        show(self.driver.locals(self.frame()?).await?)
    }

    pub(super) async fn show_arguments(&self) -> Result {
        let (frame, parameters) = (self.frame()?, self.parameters().await?);
        let variables = self.driver.locals(frame).await?;
        show(variables.into_iter().filter(|it| parameters.contains(&it.name)).collect())
    }

    /// A live program lists what a call has just returned among its caller's variables.
    pub(super) async fn show_result(&self) -> Result {
        let Ok(frame) = self.frame() else { return Ok(()) };
        let variables = self.driver.locals(frame).await?;
        Ok(terminal::print(variables.iter().filter(|it| it.name.starts_with("(return)")).map(assignment))?)
    }

    pub(super) async fn globals(&self) -> Result {
        show(self.driver.globals(self.frame()?).await?)
    }
}

fn show(variables: Vec<Variable>) -> Result {
    terminal::print(variables.is_empty().then_some("There are none."))?;
    Ok(terminal::print(variables.iter().map(assignment))?)
}

fn assignment(variable: &Variable) -> Line {
    Line::from(format!("{} = ", variable.name)).and(Tone::Value, &variable.value)
}

fn mark(is_selected: bool) -> char {
    if is_selected { '>' } else { ' ' }
}

fn place(frame: &Frame) -> Line {
    let file = frame.file().map(|file| format!(" at {}:{}", nearby(file), frame.line));
    Line::of(Tone::Heading, &frame.name).then(file.unwrap_or_default())
}

/// An arrow marks the current line, and a B each that has a breakpoint.
fn numbered(text: &str, range: RangeInclusive<u32>, current: u32, stops: &[u32]) -> Vec<Line> {
    let show = |(number, line): (u32, &str)| {
        let (arrow, tone) = if number == current { ("->", Tone::Heading) } else { ("  ", Tone::Plain) };
        Line::of(Tone::Faint, format!("{number:>4} "))
            .and(Tone::Fault, if stops.contains(&number) { "B" } else { " " })
            .and(tone, format!("{arrow} {}", without_tabs(line)).trim_end())
    };
    (1..).zip(text.lines()).filter(|(number, _)| range.contains(number)).map(show).collect()
}
