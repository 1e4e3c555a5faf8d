//! Breakpoints that are set and removed one at a time, where the protocol replaces a whole group.

use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Driver, Frame, Stop, state::Binding};
use crate::failure::{Result, failure};

#[derive(Default)]
pub(super) struct Breakpoints {
    all: Vec<Breakpoint>,
    last_number: u32,
}

#[derive(Clone)]
pub struct Breakpoint {
    /// Counts from 1, and is never given to another.
    pub number: u32,
    pub site: Site,
    pub condition: Option<String>,
    /// It goes when it is hit.
    pub is_temporary: bool,
    binding: Binding,
}

#[derive(Clone, PartialEq)]
pub enum Site {
    Line { file: String, line: u32 },
    Function(String),
    Value { expression: String, data_id: String },
}

/// The exceptions to stop at.
#[derive(Clone, Copy)]
pub enum Catch {
    None,
    Uncaught,
    /// Also those that leave the person's code for a library.
    Escaping,
    Raised,
}

#[derive(Deserialize)]
struct Bindings {
    breakpoints: Vec<Binding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Watchable {
    data_id: Option<String>,
    description: String,
}

impl Driver {
    /// Reads `FILE:LINE`, a function's name, or a line of the frame's file.
    pub async fn site(&self, text: &str, frame: Option<&Frame>) -> Result<Site> {
        let is_number = |text: &str| !text.is_empty() && text.chars().all(|it| it.is_ascii_digit());
        let (file, line) = match text.rsplit_once(':') {
            Some((file, line)) if is_number(line) => (self.find_file(file, frame).await?, line),
            None if is_number(text) => {
                let file = frame.and_then(Frame::file);
                (file.ok_or_else(|| failure!("no file is in view. Write FILE:LINE."))?.into(), text)
            }
            None if text.contains('.') && self.find_file(text, frame).await.is_ok() => {
                return Err(failure!("`{text}` is a file. Add a line, as in `{text}:1`."));
            }
            _ if !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_.$<>".contains(it)) => {
                return Ok(Site::Function(text.into()));
            }
            _ => return Err(failure!("`{text}` is no place to stop. Write FILE:LINE, or the name of a function.")),
        };
        let number = line.parse().ok().filter(|line| *line > 0);
        Ok(Site::Line { file, line: number.ok_or_else(|| failure!("there is no line {line}. Lines count from 1."))? })
    }

    /// A variable, field or item, as the frame sees it now.
    pub async fn watchable(&self, expression: &str, frame: Option<&Frame>) -> Result<Site> {
        let asked = json!({ "name": expression, "frameId": frame.map(|frame| frame.id) });
        let Watchable { data_id, description } = self.ask("dataBreakpointInfo", asked).await?;
        Ok(Site::Value { expression: expression.into(), data_id: data_id.ok_or_else(|| failure!("{description}"))? })
    }

    /// Refuses one that could never stop the program.
    pub async fn add(&self, site: Site, condition: Option<String>, is_temporary: bool) -> Result<Breakpoint> {
        let mut breakpoints = self.breakpoints.lock().await;
        let (number, before) = (breakpoints.last_number + 1, breakpoints.all.clone());
        let wanted = Breakpoint { number, site: site.clone(), condition, is_temporary, binding: Binding::default() };
        breakpoints.all.push(wanted);
        let refusal = match (self.send(&mut breakpoints.all, &site).await, breakpoints.all.last().cloned()) {
            (Err(failure), _) => failure,
            (Ok(()), Some(added)) if !added.binding.has_failed() => {
                breakpoints.last_number = number;
                return Ok(added);
            }
            (Ok(()), added) => {
                failure!("cannot stop at {site}: {}", added.and_then(|it| it.note()).unwrap_or_default())
            }
        };
        breakpoints.all = before;
        _ = self.send(&mut breakpoints.all, &site).await;
        Err(refusal)
    }

    /// Gives those that it has removed.
    pub async fn remove(&self, is_unwanted: impl Fn(&Breakpoint) -> bool) -> Result<Vec<Breakpoint>> {
        let mut breakpoints = self.breakpoints.lock().await;
        self.renew(&mut breakpoints.all);
        let removed: Vec<_> = breakpoints.all.extract_if(.., |it| is_unwanted(it)).collect();
        for breakpoint in &removed {
            self.send(&mut breakpoints.all, &breakpoint.site).await?;
        }
        Ok(removed)
    }

    pub async fn breakpoints(&self) -> Vec<Breakpoint> {
        let mut breakpoints = self.breakpoints.lock().await;
        self.renew(&mut breakpoints.all);
        breakpoints.all.clone()
    }

    /// The breakpoints that caused a stop, of which the temporary ones are now gone.
    pub async fn settle(&self, stop: &Stop) -> Result<Vec<Breakpoint>> {
        let mut hit = self.breakpoints().await;
        hit.retain(|it| stop.breakpoints.contains(&it.binding.id));
        self.remove(|it| it.is_temporary && stop.breakpoints.contains(&it.binding.id)).await?;
        Ok(hit)
    }

    pub async fn catch(&self, which: Catch) -> Result<()> {
        let filters: &[&str] = match which {
            Catch::None => &[],
            Catch::Uncaught => &["uncaught"],
            Catch::Escaping => &["uncaught", "userUnhandled"],
            Catch::Raised => &["uncaught", "raised"],
        };
        self.tell("setExceptionBreakpoints", json!({ "filters": filters })).await
    }

    /// Sets the group that a site belongs to.
    async fn send(&self, all: &mut [Breakpoint], site: &Site) -> Result<()> {
        let group: Vec<_> = all.iter_mut().filter(|it| it.site.group() == site.group()).collect();
        let (request, path) = site.group();
        let wanted = Value::from_iter(group.iter().map(|breakpoint| breakpoint.wanted()));
        let Bindings { breakpoints } =
            self.ask(request, json!({ "source": { "path": path }, "breakpoints": wanted })).await?;
        group.into_iter().zip(breakpoints).for_each(|(breakpoint, binding)| breakpoint.binding = binding);
        Ok(())
    }

    /// Takes in what events have said since each was set.
    fn renew(&self, all: &mut [Breakpoint]) {
        let state = self.wire.state();
        for Breakpoint { binding, .. } in all {
            state.bindings.get(&binding.id).inspect(|news| binding.clone_from(news));
        }
    }
}

impl Breakpoint {
    /// Where it stops, which may be below the line that was asked for.
    pub fn place(&self) -> Site {
        match (&self.site, self.binding.line) {
            (Site::Line { file, .. }, Some(line)) => Site::Line { file: file.clone(), line },
            (site, _) => site.clone(),
        }
    }

    /// Whether it will stop the program as things stand.
    pub fn is_verified(&self) -> bool {
        self.binding.verified
    }

    /// Why it has moved, waits or has failed.
    pub fn note(&self) -> Option<String> {
        self.binding.message.clone()
    }

    fn wanted(&self) -> Value {
        match &self.site {
            Site::Line { line, .. } => json!({ "line": line, "condition": self.condition }),
            Site::Function(name) => json!({ "name": name, "condition": self.condition }),
            Site::Value { data_id, .. } => json!({ "dataId": data_id, "condition": self.condition }),
        }
    }
}

impl Site {
    /// The request that sets it, and that request's file.
    fn group(&self) -> (&'static str, Option<&str>) {
        match self {
            Self::Line { file, .. } => ("setBreakpoints", Some(file)),
            Self::Function(_) => ("setFunctionBreakpoints", None),
            Self::Value { .. } => ("setDataBreakpoints", None),
        }
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Line { file, line } => write!(f, "{file}:{line}"),
            Self::Function(name) => write!(f, "calls of {name}"),
            Self::Value { expression, .. } => write!(f, "changes of {expression}"),
        }
    }
}
