//! The program between two changes of its status, or at one point of its past. Frame ids and variable references last no longer.

mod ahead;
mod container;
mod evaluation;
mod frames;
mod jumps;
mod names;
mod past;
mod shown;
mod variables;
mod watchable;

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use stillframe_client::proto::{
    Frame, Glance, ListFramesResponse, ListVariablesResponse, Phase, Place, Position, Status, Step,
};

use self::{ahead::Ahead, container::Container, names::Names};
use crate::{
    debuggee::Debuggee,
    failure::{Failure, Result},
};

pub struct Moment {
    pub debuggee: Arc<Debuggee>,
    /// In the past, its stop is the one that the editor has come to.
    pub status: Status,
    /// None in the present.
    pub at: Option<Position>,
    /// What came with the news of the stop, for as long as it can be trusted.
    glance: Mutex<Glance>,
    ahead: Mutex<Ahead>,
    handles: Mutex<Handles>,
}

/// What the numbers that the editor was given stand for.
#[derive(Default)]
struct Handles {
    frames: HashMap<u32, Frame>,
    frame_handles: HashMap<u64, u32>,
    /// Each stack that the editor shows: its depth, and the frames that it has read, by theirs.
    listed: HashMap<u64, (u32, HashMap<u32, Frame>)>,
    containers: HashMap<u32, Container>,
    /// Each container's listings, oldest first.
    names: HashMap<u32, Vec<Names>>,
}

impl Moment {
    pub fn new(debuggee: Arc<Debuggee>, mut status: Status, at: Option<Position>) -> Arc<Self> {
        let glance = Mutex::new(status.glance.take().unwrap_or_default());
        Arc::new(Self { debuggee, status, at, glance, ahead: Mutex::default(), handles: Mutex::default() })
    }

    pub fn is_running(&self) -> bool {
        self.at.is_none() && self.status.phase() == Phase::Running
    }

    pub fn stack(&self) -> u64 {
        self.status.stop.as_ref().map_or(Debuggee::MAIN_STACK, |stop| stop.stack)
    }

    pub fn ensure_present(&self) -> Result<()> {
        self.at.map_or(Ok(()), |_| Err(Failure::Past))
    }

    /// Modules were replaced, so frames may have become stale, and variables have come or gone.
    pub fn forget_all(&self) {
        *self.glance.lock() = Glance::default();
        self.forget_values();
    }

    /// Some of the program's code has run, or a variable was assigned.
    pub fn forget_values(&self) {
        self.glance.lock().locals = None;
        *self.ahead.lock() = Ahead::default();
    }

    /// The first page of a stack's frames.
    fn glimpsed_frames(&self, stack: u64) -> Option<ListFramesResponse> {
        self.glance.lock().frames.clone().filter(|_| stack == self.stack())
    }

    /// The first page of the top frame's variables, the first time that it is asked for.
    fn glimpsed_parts(&self, place: &Place) -> Option<ListVariablesResponse> {
        let mut glance = self.glance.lock();
        let top = Place::frame(glance.frames.as_ref()?.frames.first()?.id);
        glance.locals.take_if(|_| *place == top)
    }

    /// A frame keeps its handle, however often it is listed.
    fn frame_handle(&self, frame: Frame) -> u32 {
        let mut handles = self.handles.lock();
        let handle = *handles.frame_handles.entry(frame.id).or_insert_with(|| self.debuggee.new_handle());
        handles.frames.insert(handle, frame);
        handle
    }

    fn remember_frames(&self, stack: u64, depth: u32, frames: &[Frame]) {
        let mut handles = self.handles.lock();
        let listed = handles.listed.entry(stack).or_default();
        listed.0 = depth;
        listed.1.extend(frames.iter().map(|frame| (frame.depth, frame.clone())));
    }

    pub fn frame(&self, handle: u32) -> Result<Frame> {
        self.handles.lock().frames.get(&handle).cloned().ok_or(Failure::Stale)
    }

    /// That of the stop's stack, as far as the editor has seen.
    pub fn top_frame(&self) -> Option<Frame> {
        let handles = self.handles.lock();
        handles.frames.values().filter(|frame| frame.stack == self.stack()).max_by_key(|frame| frame.depth).cloned()
    }

    fn container_handle(&self, container: Container) -> u32 {
        let handle = self.debuggee.new_handle();
        self.handles.lock().containers.insert(handle, container);
        handle
    }

    fn container(&self, handle: u32) -> Result<Container> {
        self.handles.lock().containers.get(&handle).cloned().ok_or(Failure::Stale)
    }

    fn remember_names(&self, container: u32, names: Names) {
        self.handles.lock().names.entry(container).or_default().push(names);
    }

    fn step(&self, container: u32, name: &str) -> Option<Step> {
        self.handles.lock().names.get(&container)?.iter().rev().find_map(|names| names.step(name))
    }
}
