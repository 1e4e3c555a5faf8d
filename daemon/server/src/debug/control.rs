//! Who is attached to a session, what they have armed, and whether its program runs.

use std::collections::{BTreeMap, BTreeSet};

use stillframe_engine::State;
use stillframe_proto::{self as pb, Phase, Reason, attach_response::Event, run_response::Kind};
use tokio::sync::mpsc;

use super::{
    breakpoint::{Breakpoint, File},
    link::Link,
};
use crate::failure::{Failure, Result};

/// How many events may wait for a debugger before it counts as slow.
const BACKLOG: usize = 1024;

#[derive(Default)]
pub struct Control {
    pub(super) link: Option<Link>,
    progress: Progress,
    stop_number: u64,
    debuggers: BTreeMap<u64, Debugger>,
    /// The debugger that a stopped program still waits for, though none is attached.
    awaited: Option<u64>,
    last_id: u64,
}

#[derive(Default)]
enum Progress {
    #[default]
    Idle,
    Running,
    /// With the frames whose variables the session holds and that nothing can have changed since.
    Stopped(pb::Stop, Vec<u64>),
    Ended(Option<i32>),
}

struct Debugger {
    events: mpsc::Sender<Event>,
    /// It has missed an event, and gets no more until it has caught up.
    lagging: bool,
    configured: bool,
    exceptions: pb::ExceptionFilters,
    files: BTreeMap<File, Vec<Breakpoint>>,
}

/// What becomes of a stopped program when its last debugger goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parting {
    RunOn,
    StayStopped,
}

impl Debugger {
    fn tell(&mut self, event: Event) {
        self.lagging = self.lagging || self.events.try_send(event).is_err();
    }

    fn breakpoints(&self) -> impl Iterator<Item = &Breakpoint> {
        self.files.values().flatten()
    }
}

/// What debuggers do.
impl Control {
    /// The events start with `Attached`.
    pub(super) fn attach(&mut self) -> (u64, mpsc::Receiver<Event>) {
        let (id, (events, receiver)) = (self.new_id(), mpsc::channel(BACKLOG));
        let (exceptions, files) = Default::default();
        self.debuggers.insert(id, Debugger { events, lagging: true, configured: false, exceptions, files });
        self.awaited = None;
        self.catch_up(id);
        self.rearm();
        (id, receiver)
    }

    /// Tells a debugger that has missed events where things stand.
    pub(super) fn catch_up(&mut self, id: u64) {
        let status = Some(self.status());
        if let Some(debugger) = self.debuggers.get_mut(&id).filter(|debugger| debugger.lagging) {
            let breakpoints = debugger.breakpoints().filter_map(|breakpoint| breakpoint.reported.clone()).collect();
            debugger.lagging = false;
            debugger.tell(Event::Attached(pb::Attached { debugger: id, status, breakpoints, ..Default::default() }));
        }
    }

    pub(super) fn detach(&mut self, id: u64, parting: Parting) -> Result<()> {
        self.debuggers.remove(&id).ok_or_else(|| no_debugger(id))?;
        self.awaited = Some(id).filter(|_| parting == Parting::StayStopped && self.debuggers.is_empty());
        self.rearm();
        self.run_on_if_alone();
        Ok(())
    }

    /// Ends the grace period of a debugger that was lost.
    pub(super) fn give_up_on(&mut self, id: u64) {
        self.awaited.take_if(|awaited| *awaited == id);
        self.run_on_if_alone();
    }

    /// A breakpoint that is asked for again keeps its id, and so its hit count.
    pub(super) fn set_breakpoints(
        &mut self,
        id: u64,
        file: File,
        wanted: Vec<pb::WantedBreakpoint>,
        state: &State,
    ) -> Result<()> {
        let mut old = self.debugger(id)?.files.remove(&file).unwrap_or_default();
        let mut breakpoints = Vec::new();
        for wanted in wanted {
            let same = old.iter().position(|breakpoint| breakpoint.wanted == wanted).map(|it| old.swap_remove(it).id);
            breakpoints.push(Breakpoint::new(same.unwrap_or_else(|| self.new_id()), wanted));
        }
        if !breakpoints.is_empty() {
            Breakpoint::bind_all(&mut breakpoints, &file, state);
            self.debugger(id)?.files.insert(file, breakpoints);
        }
        self.rearm();
        Ok(())
    }

    /// The first report on a file's breakpoints. Later changes come as events.
    pub(super) fn report(&mut self, id: u64, file: &File) -> Result<Vec<pb::Breakpoint>> {
        let debugger = self.debuggers.get_mut(&id).ok_or_else(|| no_debugger(id))?;
        let breakpoints = debugger.files.get_mut(file).into_iter().flatten();
        Ok(breakpoints.map(|it| it.reported.insert(it.report(self.link.as_ref())).clone()).collect())
    }

    pub(super) fn configure(&mut self, id: u64, exceptions: Option<pb::ExceptionFilters>, done: bool) -> Result<()> {
        let debugger = self.debugger(id)?;
        debugger.exceptions = exceptions.unwrap_or(debugger.exceptions);
        debugger.configured |= done;
        self.rearm();
        Ok(())
    }

    pub(super) fn resume(&mut self, resume: pb::Resume, stop_number: u64) -> Result<()> {
        if ![0, self.stop_number].contains(&stop_number) {
            return Err(Failure::new(Reason::WrongState, format!("the program has left stop {stop_number}")));
        }
        let link = self.stopped_link()?;
        link.cancel_all();
        link.send(Kind::Resume(resume));
        self.advance(Progress::Running);
        Ok(())
    }

    pub(super) fn is_stopped(&self) -> bool {
        matches!(self.progress, Progress::Stopped(..))
    }

    pub(super) fn connected_link(&mut self) -> Result<&mut Link> {
        self.link.as_mut().ok_or_else(|| Failure::new(Reason::NoRuntime, "no runtime is connected to the session"))
    }

    pub(super) fn stopped_link(&mut self) -> Result<&mut Link> {
        let is_stopped = self.is_stopped();
        let link = Some(self.connected_link()?).filter(|_| is_stopped);
        link.ok_or_else(|| Failure::new(Reason::WrongState, "the program is running; pause it first"))
    }

    pub(super) fn is_captured(&self, frame: u64) -> bool {
        matches!(&self.progress, Progress::Stopped(_, captured) if captured.contains(&frame))
    }

    /// The program's own code may be about to change any variable.
    pub(super) fn distrust_captures(&mut self) {
        if let Progress::Stopped(_, captured) = &mut self.progress {
            captured.clear();
        }
    }

    pub(super) fn values_changed(&mut self, by: u64) {
        let others = self.debuggers.iter_mut().filter(|(id, _)| **id != by);
        others.for_each(|(_, debugger)| debugger.tell(Event::ValuesChanged(pb::ValuesChanged {})));
    }

    fn debugger(&mut self, id: u64) -> Result<&mut Debugger> {
        self.debuggers.get_mut(&id).ok_or_else(|| no_debugger(id))
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

/// What the runtime and the session's writers do.
impl Control {
    /// A mirror that was stored or copied has lost its runtime for good.
    pub fn of(state: &State) -> Self {
        Self {
            progress: if state.mirror().is_some() { Progress::Ended(None) } else { Progress::Idle },
            ..Self::default()
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.progress, Progress::Ended(_))
    }

    pub(super) fn connect(&mut self, link: Link) {
        self.link = Some(link);
        self.rearm();
        self.advance(Progress::Running);
    }

    pub(super) fn acknowledge(&mut self, ack: pb::ArmedAck) {
        if let Some(link) = &mut self.link {
            link.acknowledge(ack);
        }
        self.rearm();
    }

    pub(super) fn stop(&mut self, pb::Stopped { stop, captured }: pb::Stopped) {
        self.stop_number += 1;
        self.advance(Progress::Stopped(stop.unwrap_or_default(), captured));
        // The last debugger may have left while this was on its way.
        self.run_on_if_alone();
    }

    pub(super) fn output(&mut self, output: pb::Output) {
        let hears =
            |it: &&mut Debugger| output.breakpoint == 0 || it.breakpoints().any(|it| it.id == output.breakpoint);
        self.debuggers.values_mut().filter(hears).for_each(|debugger| debugger.tell(Event::Output(output.clone())));
    }

    pub(super) fn disconnect(&mut self, exit_code: Option<i32>) {
        self.link = None;
        self.advance(Progress::Ended(exit_code));
    }

    /// Binds every breakpoint again.
    pub fn symbols_changed(&mut self, state: &State) {
        for debugger in self.debuggers.values_mut() {
            debugger.files.iter_mut().for_each(|(file, breakpoints)| Breakpoint::bind_all(breakpoints, file, state));
            debugger.tell(Event::ModulesChanged(pb::ModulesChanged {}));
        }
        self.rearm();
    }

    /// Tells the runtime what is armed, and each debugger what has become of its breakpoints, where either changed.
    fn rearm(&mut self) {
        let armed = self.armed();
        if let Some(link) = &mut self.link {
            link.arm(armed);
        }
        for debugger in self.debuggers.values_mut() {
            let mut changed = Vec::new();
            for breakpoint in debugger.files.values_mut().flatten() {
                let report = breakpoint.report(self.link.as_ref());
                if breakpoint.reported.as_ref().is_some_and(|reported| *reported != report) {
                    changed.push(breakpoint.reported.insert(report).clone());
                }
            }
            changed.into_iter().for_each(|breakpoint| debugger.tell(Event::Breakpoint(breakpoint)));
        }
    }

    fn armed(&self) -> pb::Armed {
        let debuggers = || self.debuggers.values();
        let files = debuggers().flat_map(|debugger| &debugger.files);
        let wanted = files.filter(|(_, breakpoints)| breakpoints.iter().any(Breakpoint::waits_for_module));
        pb::Armed {
            version: 0,
            attached: !self.debuggers.is_empty(),
            configured: debuggers().any(|debugger| debugger.configured),
            breakpoints: debuggers().flat_map(Debugger::breakpoints).filter_map(Breakpoint::armed).collect(),
            exceptions: Some(pb::ExceptionFilters {
                raised: debuggers().any(|debugger| debugger.exceptions.raised),
                uncaught: debuggers().any(|debugger| debugger.exceptions.uncaught),
            }),
            wanted: wanted.map(|(file, _)| file.path.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        }
    }

    fn run_on_if_alone(&mut self) {
        if self.debuggers.is_empty() && self.awaited.is_none() {
            // It fails when the program is not stopped, which is as good.
            _ = self.resume(pb::Resume { motion: pb::Motion::Continue.into(), ..Default::default() }, 0);
        }
    }

    fn advance(&mut self, progress: Progress) {
        self.progress = progress;
        let status = self.status();
        self.debuggers.values_mut().for_each(|debugger| debugger.tell(Event::Status(status.clone())));
    }

    fn status(&self) -> pb::Status {
        let (phase, stop, exit_code) = match &self.progress {
            Progress::Idle => (Phase::Idle, None, None),
            Progress::Running => (Phase::Running, None, None),
            Progress::Stopped(stop, _) => (Phase::Stopped, Some(stop.clone()), None),
            Progress::Ended(exit_code) => (Phase::Ended, None, *exit_code),
        };
        let runtime = self.link.as_ref().map(|link| link.runtime.clone());
        pb::Status {
            phase: phase.into(),
            runtime,
            stop,
            stop_number: self.stop_number,
            exit_code,
            ..Default::default()
        }
    }
}

fn no_debugger(id: u64) -> Failure {
    Failure::new(Reason::DebuggerNotFound, format!("debugger {id} is not attached; keep its `Attach` stream open"))
}
