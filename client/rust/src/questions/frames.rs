//! A stack as it was, with its source lines and variables, within bounds.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use serde::Serialize;

use super::{
    Id, Named, Statement,
    spot::{line, nonempty, text},
};
use crate::{
    Error, Past,
    proto::{
        self, GetObjectRequest, GetScopeRequest, GetSourceRequest, ListFramesRequest, Modifier, Page, Place, Symbol,
        SymbolKind, get_source_request::Of, value::Kind,
    },
};

const MOST_SOURCE_BYTES: usize = 500;
const MOST_CLOSURES: usize = 8;

/// How much of a stack to read.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// Of a deeper stack, a quarter of these come from the bottom, which shows how a runaway recursion began.
    pub frames: u32,
    /// Of each frame.
    pub variables: u32,
}

impl Default for Detail {
    fn default() -> Self {
        Self { frames: 20, variables: 30 }
    }
}

/// A stack, top first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Frames {
    pub frames: Vec<Frame>,
    /// They lie where the depths of those that are listed jump.
    pub frames_left_out: u32,
}

/// One frame.
#[derive(Clone, Debug, Serialize)]
pub struct Frame {
    #[serde(flatten)]
    pub statement: Statement,
    /// From 1 at the bottom.
    pub depth: u32,
    /// Its own and then those of its closures. For top-level code, those of its module.
    pub variables: Vec<Named>,
    pub variables_left_out: u64,
}

/// What the frames of one version of a procedure share.
struct Code {
    text: String,
    is_library: bool,
    is_top_level: bool,
}

/// The frames of one stack.
pub async fn frames(past: &Past, stack: u64, detail: Detail) -> Result<Frames, Error> {
    let (listed, depth) = list(past, stack, detail.frames).await?;
    let (mut frames, mut codes) = (Vec::new(), HashMap::new());
    for frame in listed {
        let code = match codes.entry((frame.procedure, frame.version)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(Code::of(past, &frame).await?),
        };
        let mut found = variables(past, &frame, code).await?.into_iter();
        let named = |it: proto::Variable| Named { name: it.name, value: text(it.value), problem: None };
        let variables = found.by_ref().take(detail.variables as usize).map(named).collect();
        let statement = Statement {
            procedure: nonempty(frame.path),
            file: nonempty(frame.file),
            line: line(frame.location),
            source: line(frame.location).and_then(|line| code.line(line)),
            frame: Id::new(frame.id),
            library: code.is_library,
        };
        frames.push(Frame { statement, depth: frame.depth, variables, variables_left_out: found.len() as u64 });
    }
    Ok(Frames { frames_left_out: depth.saturating_sub(frames.len() as u32), frames })
}

/// Also gives the stack's depth.
async fn list(past: &Past, stack: u64, most: u32) -> Result<(Vec<proto::Frame>, u32), Error> {
    let page = |start: u32, limit| {
        past.call(ListFramesRequest { stack, page: Some(Page { start: start.into(), limit }), ..Default::default() })
    };
    let top = page(0, (most - most / 4).max(1)).await?;
    let (mut frames, depth) = (top.frames, top.depth);
    let bottom = depth.saturating_sub(frames.len() as u32).min(most / 4);
    if bottom > 0 {
        frames.extend(page(depth - bottom, bottom).await?.frames);
    }
    Ok((frames, depth))
}

async fn variables(past: &Past, frame: &proto::Frame, code: &Code) -> Result<Vec<proto::Variable>, Error> {
    let mut variables = past.variables(Place::frame(frame.id)).await?;
    let mut closure = frame.environment;
    for _ in 0..MOST_CLOSURES {
        if closure == 0 {
            break;
        }
        variables.extend(past.variables(Place::object(closure)).await?);
        let request = GetObjectRequest { object: closure, ..Default::default() };
        closure = past.call(request).await?.object.unwrap_or_default().parent;
    }
    if code.is_top_level {
        variables.extend(past.variables(Place::scope(frame.procedure)).await?);
        // Imports and definitions come first in a module, and would crowd out its data.
        variables.sort_by_key(|variable| {
            let kind = variable.value.as_ref().and_then(|value| value.kind.as_ref());
            matches!(kind, Some(Kind::Callable(_) | Kind::Symbol(_) | Kind::Opaque(_)))
        });
    }
    let mut names = HashSet::new();
    variables.retain(|variable| names.insert(variable.name.clone()));
    Ok(variables)
}

impl Code {
    async fn of(past: &Past, frame: &proto::Frame) -> Result<Self, Error> {
        let source = past.call(GetSourceRequest { of: Some(Of::Frame(frame.id)), ..Default::default() }).await?.source;
        let scopes = GetScopeRequest { symbol: Some(frame.procedure.into()), ..Default::default() };
        // An edit may have removed a stale frame's procedure.
        let scopes = past.call(scopes).await.map(|it| it.scopes).or_else(|it| frame.stale.then(Vec::new).ok_or(it))?;
        Ok(Self {
            text: source.unwrap_or_default().text,
            is_library: scopes.iter().flat_map(Symbol::modifiers).any(|modifier| modifier == Modifier::Library),
            is_top_level: scopes.first().is_some_and(|it| it.id == frame.procedure && it.kind() == SymbolKind::Module),
        })
    }

    fn line(&self, number: u32) -> Option<String> {
        let line = self.text.lines().nth(number as usize - 1)?;
        nonempty(line[..line.floor_char_boundary(MOST_SOURCE_BYTES)].into())
    }
}
