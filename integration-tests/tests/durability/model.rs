//! A seeded random program, and a plain list of all that it did, from which any question about its past is answered.

use std::collections::HashMap;

use fastrand::Rng;
use stillframe_client::{
    Target,
    proto::{run_response::Kind, *},
    runtime::{Batch, Stream},
};
use stillframe_integration_tests::Daemon;

use crate::Test;

pub const FILE: &str = "app.toy";
pub const RARE_LINE: u32 = 20;
const OBJECTS: usize = 700;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Variable(u64, &'static str),
    Field(u64, &'static str),
    Local(u64, &'static str),
    Item(u64, i64),
    Entry(u64, i64),
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Variable(module, name) => Self::scope(module).member(name),
            Cell::Field(object, name) => Self::object(object).member(name),
            Cell::Local(frame, name) => Self::frame(frame).member(name),
            Cell::Item(list, index) => Self::object(list).index([index]),
            Cell::Entry(map, key) => Self::object(map).key(key),
        }
    }
}

/// A statement that ran, and what it wrote.
#[derive(Debug)]
pub struct Statement {
    pub at: Position,
    pub stack: u64,
    /// From the bottom of its stack up to its own.
    pub frames: Vec<u64>,
    pub line: u32,
    pub write: Option<(Cell, i64, Position)>,
}

#[derive(Default)]
pub struct Model {
    pub statements: Vec<Statement>,
    stacks: Vec<(u64, Vec<u64>)>,
    objects: Vec<u64>,
    ids: HashMap<&'static str, u64>,
    next: (u64, u32),
}

impl Model {
    pub async fn begin(daemon: &Daemon, name: &str) -> Test<Self> {
        let session = daemon.client().await.create_session(name, Preset::Dynamic).await?;
        let statements = (1..=RARE_LINE).map(|line| Range { line, ..Default::default() }).collect();
        let source = Some(Source { path: FILE.into(), text: "\n".repeat(RARE_LINE as usize), statements });
        let module = Some(ModuleHeader { source, ..Default::default() }.into());
        session.define(Definition { module, ..Definition::module("app").with([Definition::function("work")]) }).await?;
        session.define(Definition::class("Point")).await?;
        let mut model = Self::default();
        for path in ["app", "app.work", "Point"] {
            model.ids.insert(path, session.symbol(path).await?.id);
        }
        for (name, kind) in [("list", ObjectKind::List), ("map", ObjectKind::Map)] {
            let created = session.call(CreateObjectRequest { kind: kind.into(), ..Default::default() }).await?;
            model.ids.insert(name, created.object);
        }
        let items = vec![0.into(); 200];
        session.call(SpliceListRequest { object: model.ids["list"], items, ..Default::default() }).await?;
        let other = session.call(CreateStackRequest { name: "other".into(), ..Default::default() }).await?.stack;
        model.stacks = vec![(0, Vec::new()), (other, Vec::new())];
        Ok(model)
    }

    /// Joins the session as a new writer, and runs so many more statements, in batches of any size.
    pub async fn run(&mut self, daemon: &Daemon, name: &str, statements: usize, random: &mut Rng) -> Test {
        let hello = Hello { target: Some(hello::Target::Session(name.into())), ..Default::default() };
        let mut stream = Stream::open(Target::from_home(&daemon.home())?, hello, |_| None)?;
        self.next = (daemon.client().await.session(name).describe().await?.revision + 1, 0);
        let end = self.statements.len() + statements;
        while self.statements.len() < end {
            let mut batch = stream.batch();
            let count = if random.bool() { random.usize(1..5) } else { random.usize(1..1500) };
            (0..count).for_each(|_| self.statement(&mut batch, random));
            // So no position that the list holds is the last of its batch, which has two spellings.
            batch.store(self.ids["app"], "batches", 0);
            batch.acknowledge();
            drop(batch);
            stream.flush()?;
            while !matches!(stream.receive(None)?, Kind::Applied(_)) {}
            self.next = (self.next.0 + 1, 0);
        }
        Ok(stream.close(0)?)
    }

    fn statement(&mut self, batch: &mut Batch, random: &mut Rng) {
        // The program keeps to one stack, and away from the bottom of it, for long stretches.
        let stretch = self.statements.len() / 15_000;
        let index = if stretch % 3 == 1 { random.usize(..2) } else { 0 };
        let (stack, mut frames) = self.stacks[index].clone();
        if frames.is_empty() || frames.len() < 6 && random.u8(..8) == 0 {
            frames.push(batch.push(self.ids["app.work"], stack));
            self.step();
        } else if frames.len() > 1 + stretch % 4 && random.u8(..6) == 0 {
            frames.pop().into_iter().for_each(|frame| batch.pop(frame));
            self.step();
        }
        if self.objects.len() < OBJECTS && (self.objects.is_empty() || random.u8(..50) == 0) {
            self.objects.push(batch.create(ObjectKind::Instance, self.ids["Point"]));
            self.step();
        }
        let is_rare = random.u32(..9_000) == 0;
        let (frame, line) = (frames[frames.len() - 1], if is_rare { RARE_LINE } else { random.u32(1..10) });
        batch.advance(frame, line, 0);
        let (at, value) = (self.step(), self.statements.len() as i64);
        let cell = self.cell(&frames, is_rare, random);
        match cell {
            Some(Cell::Variable(owner, name) | Cell::Field(owner, name) | Cell::Local(owner, name)) => {
                batch.store(owner, name, value);
            }
            Some(Cell::Item(list, index)) => batch.store_item(list, index as usize, value),
            Some(Cell::Entry(map, key)) => batch.store_entry(map, key, value),
            None => {}
        }
        let write = cell.map(|cell| (cell, value, self.step()));
        self.statements.push(Statement { at, stack, frames: frames.clone(), line, write });
        self.stacks[index].1 = frames;
    }

    fn cell(&self, frames: &[u64], is_rare: bool, random: &mut Rng) -> Option<Cell> {
        let (name, number) =
            if is_rare { ("rare", 199) } else { (["a", "b"][random.usize(..2)], random.i64(..).rem_euclid(199)) };
        Some(match random.u8(..if is_rare { 5 } else { 7 }) {
            0 => Cell::Variable(self.ids["app"], name),
            1 => Cell::Field(self.objects[if is_rare { 0 } else { random.usize(..self.objects.len()) }], name),
            2 => Cell::Local(frames[if is_rare { 0 } else { frames.len() - 1 }], name),
            3 => Cell::Item(self.ids["list"], number),
            4 => Cell::Entry(self.ids["map"], number),
            _ => return None,
        })
    }

    /// The position after the operation that was just added.
    fn step(&mut self) -> Position {
        self.next.1 += 1;
        Position { revision: self.next.0, step: Some(self.next.1) }
    }

    /// Newest first, each with its value, position and line.
    pub fn writes(&self, cell: Cell, before: usize) -> impl Iterator<Item = (i64, Position, u32)> {
        let own =
            move |it: &Statement| it.write.filter(|write| write.0 == cell).map(|(_, value, at)| (value, at, it.line));
        self.statements[..before].iter().rev().filter_map(own)
    }

    /// The statement that a move ends at. `None` is the present.
    pub fn seek(
        &self,
        from: usize,
        backwards: bool,
        motion: Motion,
        stops_at: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let origin = &self.statements[from];
        let ends = |index: &usize| {
            let Statement { stack, frames, .. } = &self.statements[*index];
            let is_outer = origin.frames.starts_with(frames);
            stops_at(*index)
                || match motion {
                    Motion::StepIn => *stack == origin.stack,
                    Motion::Next => is_outer,
                    Motion::StepOut => is_outer && frames.len() < origin.frames.len(),
                    _ => false,
                }
        };
        match backwards {
            true => (0..from).rev().find(ends).or(Some(0)),
            false => (from + 1..self.statements.len() - 1).find(ends),
        }
    }
}
