//! Who is attached to a session, what they have armed, and whether its program runs.

mod family;

use std::collections::{BTreeMap, BTreeSet};

use stillframe_engine::{self as engine, Censor, Clearance, Commit, Runtime, State};
use stillframe_proto::{self as pb, Phase, Reason, attach_response::Event, run_response::Kind};
use tokio::sync::mpsc;

use self::family::Family;
use super::{
    breakpoint::{Breakpoint, Group},
    runner::Runner,
    shown::Contexts,
};
use crate::{
    failure::{Failure, Result},
    queries,
    secrets::Secrets,
};

/// How many events may wait for a debugger before it counts as slow.
const BACKLOG: usize = 1024;

#[derive(Default)]
pub struct Control {
    pub runner: Option<Runner>,
    pub secrets: Secrets,
    progress: Progress,
    last_runtime: Option<Runtime>,
    stop_number: u64,
    debuggers: BTreeMap<u64, Debugger>,
    /// The debugger that a stopped program still waits for, though none is attached.
    awaited: Option<u64>,
    last_id: u64,
    family: Family,
}

#[derive(Default)]
enum Progress {
    #[default]
    Idle,
    Running,
    Stopped {
        stop: pb::Stop,
        revision: u64,
        /// The frames whose variables the session holds and that nothing can have changed since.
        captured: Vec<u64>,
        contexts: Box<Contexts>,
    },
    Ended,
}

struct Debugger {
    events: mpsc::Sender<Event>,
    /// It has missed an event, and gets no more until it has caught up.
    lagging: bool,
    /// It has the read-only token, so the program runs as if it were not there.
    is_onlooker: bool,
    configured: bool,
    follows_children: bool,
    exceptions: pb::ExceptionFilters,
    groups: BTreeMap<Group, Vec<Breakpoint>>,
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

    fn sees(&self, mut status: pb::Status, secrets: &Secrets) -> pb::Status {
        if let Some(stop) = status.stop.as_mut().filter(|_| self.is_onlooker) {
            let thrown = stop.exception.iter_mut().flat_map(|it| [&mut it.message, &mut it.trace]);
            thrown.chain([&mut stop.description]).for_each(|text| *text = secrets.mask(text));
            status.glance = None;
        }
        status
    }

    fn breakpoints(&self) -> impl Iterator<Item = &Breakpoint> {
        self.groups.values().flatten()
    }
}

/// What debuggers do.
impl Control {
    /// The events start with `Attached`.
    pub fn attach(&mut self, is_onlooker: bool) -> (u64, mpsc::Receiver<Event>) {
        let (id, (events, receiver)) = (self.new_id(), mpsc::channel(BACKLOG));
        let (configured, follows_children, exceptions, groups) = Default::default();
        let debugger =
            Debugger { events, lagging: true, is_onlooker, configured, follows_children, exceptions, groups };
        self.debuggers.insert(id, debugger);
        self.awaited.take_if(|_| !is_onlooker);
        self.catch_up(id);
        self.rearm();
        (id, receiver)
    }

    /// Tells a debugger that has missed events where things stand.
    pub fn catch_up(&mut self, id: u64) {
        let status = self.status();
        if let Some(debugger) = self.debuggers.get_mut(&id).filter(|debugger| debugger.lagging) {
            let status = Some(debugger.sees(status, &self.secrets));
            let breakpoints = debugger.breakpoints().filter_map(|breakpoint| breakpoint.reported.clone()).collect();
            debugger.lagging = false;
            debugger.tell(Event::Attached(pb::Attached { debugger: id, status, breakpoints, ..Default::default() }));
        }
    }

    pub fn detach(&mut self, id: u64, parting: Parting) -> Result<()> {
        if self.debuggers.remove(&id).ok_or_else(|| no_debugger(id))?.is_onlooker {
            return Ok(());
        }
        self.awaited = Some(id).filter(|_| parting == Parting::StayStopped && self.is_alone());
        self.family.is_released |= self.family.is_awaited && self.is_alone();
        self.family.note_followers(self.debuggers.values());
        self.rearm();
        self.run_on_if_alone();
        Ok(())
    }

    /// Ends the grace period of a debugger that was lost.
    pub fn give_up_on(&mut self, id: u64) {
        self.awaited.take_if(|awaited| *awaited == id);
        self.run_on_if_alone();
    }

    /// A breakpoint that is asked for again keeps its id, and so its hit count and its place.
    pub fn set_breakpoints(
        &mut self,
        id: u64,
        group: Group,
        mut breakpoints: Vec<Breakpoint>,
        state: &State,
    ) -> Result<()> {
        let mut old = self.debugger(id)?.groups.remove(&group).unwrap_or_default();
        for breakpoint in &mut breakpoints {
            match old.iter().position(|old| old.wanted == breakpoint.wanted) {
                Some(same) => *breakpoint = old.swap_remove(same),
                None => breakpoint.id = self.new_id(),
            }
            breakpoint.reported = None;
        }
        if !breakpoints.is_empty() {
            Breakpoint::bind_all(&mut breakpoints, &group, state);
            // The file may have been saved, which a runtime notices as it is armed.
            self.runner
                .iter_mut()
                .filter(|it| it.runtime.captures && breakpoints.iter().any(Breakpoint::has_failed))
                .for_each(Runner::arm_again);
            self.debugger(id)?.groups.insert(group, breakpoints);
        }
        self.rearm();
        Ok(())
    }

    /// The first report on a group of breakpoints. Later changes come as events.
    pub fn report(&mut self, id: u64, group: &Group) -> Result<Vec<pb::Breakpoint>> {
        let is_history = self.is_history();
        let debugger = self.debuggers.get_mut(&id).ok_or_else(|| no_debugger(id))?;
        let breakpoints = debugger.groups.get_mut(group).into_iter().flatten();
        Ok(breakpoints
            .map(|it| it.reported.insert(it.report(group, self.runner.as_ref(), is_history)).clone())
            .collect())
    }

    /// What a debugger would stop for, as a search of history sees it.
    pub fn armed_in_history(
        &mut self,
        id: u64,
        state: &State,
    ) -> Result<(Vec<engine::Breakpoint>, pb::ExceptionFilters)> {
        let debugger = self.debugger(id)?;
        Ok((debugger.breakpoints().filter_map(|it| it.in_history(state)).collect(), debugger.exceptions))
    }

    /// Has a breakpoint say why it could not be checked in the past.
    pub fn doubt(&mut self, breakpoint: u64, why: &engine::Error) {
        let all = self.debuggers.values_mut().flat_map(|debugger| debugger.groups.values_mut().flatten());
        all.filter(|it| it.id == breakpoint).for_each(|it| it.doubt = Some(why.clone()));
        self.rearm();
    }

    pub fn configure(&mut self, request: pb::ConfigureDebuggerRequest) -> Result<()> {
        let pb::ConfigureDebuggerRequest { debugger: id, exceptions, done, follows_children, .. } = request;
        let debugger = self.debuggers.get_mut(&id).ok_or_else(|| no_debugger(id))?;
        if done && !debugger.configured {
            self.family.introduce_all(debugger);
        }
        debugger.exceptions = exceptions.unwrap_or(debugger.exceptions);
        debugger.configured |= done;
        debugger.follows_children |= follows_children;
        self.family.note_followers(self.debuggers.values());
        self.rearm();
        Ok(())
    }

    pub fn resume(&mut self, resume: pb::Resume, stop_number: u64) -> Result<()> {
        if ![0, self.stop_number].contains(&stop_number) {
            return Err(Failure::new(Reason::WrongState, format!("the program has left stop {stop_number}")));
        }
        let runner = self.stopped_runner()?;
        let is_offered = match resume.motion() {
            pb::Motion::RestartFrame => runner.runtime.restarts_frames,
            pb::Motion::Goto => runner.runtime.jumps,
            _ => true,
        };
        if !is_offered {
            return Err(Failure::new(Reason::NoRuntime, "the runtime cannot move its program that way"));
        }
        runner.cancel_all();
        runner.send(Kind::Resume(resume));
        self.advance(Progress::Running);
        Ok(())
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped_since().is_some()
    }

    pub fn is_at_exception(&self) -> bool {
        matches!(&self.progress, Progress::Stopped { stop, .. } if stop.exception.is_some())
    }

    /// The revision at which the program stopped, if it is stopped.
    pub fn stopped_since(&self) -> Option<u64> {
        if let Progress::Stopped { revision, .. } = self.progress { Some(revision) } else { None }
    }

    pub fn connected_runner(&mut self) -> Result<&mut Runner> {
        self.runner.as_mut().ok_or_else(|| Failure::new(Reason::NoRuntime, "no runtime is connected to the session"))
    }

    pub fn stopped_runner(&mut self) -> Result<&mut Runner> {
        let is_stopped = self.is_stopped();
        let runner = Some(self.connected_runner()?).filter(|_| is_stopped);
        runner.ok_or_else(|| Failure::new(Reason::WrongState, "the program is running; pause it first"))
    }

    pub fn is_captured(&self, frame: u64) -> bool {
        matches!(&self.progress, Progress::Stopped { captured, .. } if captured.contains(&frame))
    }

    /// Gives frames that were read at a revision what the present stop shows around them.
    pub fn surround<'a>(&self, read_at: u64, frames: impl IntoIterator<Item = &'a mut pb::Frame>) {
        if let Progress::Stopped { revision, contexts, .. } = &self.progress
            && read_at >= *revision
        {
            contexts.surround(frames);
        }
    }

    /// The program's own code may be about to change any variable.
    pub fn distrust_captures(&mut self) {
        if let Progress::Stopped { captured, .. } = &mut self.progress {
            captured.clear();
        }
    }

    pub fn values_changed(&mut self, by: u64) {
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
    /// A session that was stored or copied has lost its runtime.
    pub fn of(state: &State) -> Self {
        let progress =
            if state.runtime().is_some() || state.mirror().is_some() { Progress::Ended } else { Progress::Idle };
        Self { progress, last_runtime: state.runtime().cloned(), ..Self::default() }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.progress, Progress::Ended)
    }

    /// All that is left of the program is its recording.
    fn is_history(&self) -> bool {
        self.has_ended() && self.last_runtime.as_ref().is_some_and(|runtime| runtime.records)
    }

    pub fn connect(&mut self, runner: Runner, state: &State) {
        (self.runner, self.last_runtime) = (Some(runner), state.runtime().cloned());
        self.advance(Progress::Running);
        self.rearm();
    }

    /// The runtime has said anew what it can do.
    pub fn redeclare(&mut self, runtime: pb::Runtime, state: &State) -> Result<()> {
        (self.connected_runner()?.runtime, self.last_runtime) = (runtime, state.runtime().cloned());
        self.announce(self.status());
        Ok(())
    }

    /// Keeps a stop for debuggers that were lost with the daemon. Returns the id to give up on.
    pub fn await_debuggers(&mut self) -> u64 {
        let id = self.new_id();
        self.awaited = self.is_alone().then_some(id);
        id
    }

    /// The data breakpoints that a running program has hit.
    pub fn data_hits(&self, commit: &Commit, after: &State) -> Vec<u64> {
        let debuggers = self.debuggers.values().filter(|_| matches!(self.progress, Progress::Running));
        let data = debuggers.filter_map(|debugger| debugger.groups.get(&Group::Data)).flatten();
        data.filter(|breakpoint| breakpoint.is_written_by(commit, after)).map(|breakpoint| breakpoint.id).collect()
    }

    /// What the data breakpoints among these watch.
    pub fn watched(&self, breakpoints: &[u64]) -> Vec<engine::Place> {
        let hit = self.debuggers.values().flat_map(Debugger::breakpoints).filter(|it| breakpoints.contains(&it.id));
        hit.filter_map(Breakpoint::place).cloned().collect()
    }

    pub fn report_written(&self, breakpoints: Vec<u64>) {
        if let Some(runner) = self.runner.as_ref().filter(|_| !breakpoints.is_empty()) {
            runner.send(Kind::Written(pb::Written { breakpoints }));
        }
    }

    pub fn acknowledge(&mut self, ack: pb::ArmedAck) {
        if let Some(runner) = &mut self.runner {
            runner.acknowledge(ack);
        }
        self.rearm();
    }

    pub fn stop(&mut self, pb::Stopped { stop, captured, contexts }: pb::Stopped, state: &State) {
        let (stop, state) = (stop.unwrap_or_default(), &state.clone().cleared(Clearance::Secrets));
        let (contexts, glance) = match self.runner.as_ref().map(|runner| &runner.runtime) {
            Some(runtime) if runtime.lists => Contexts::with_glance(contexts, stop.stack, state),
            runtime => {
                let has_locals = |frame| runtime.is_none_or(|it| !it.captures) || captured.contains(&frame);
                (Contexts::default(), queries::glance(state, stop.stack, has_locals))
            }
        };
        self.progress = Progress::Stopped { stop, revision: state.revision(), captured, contexts: contexts.into() };
        self.stop_number += 1;
        self.announce(pb::Status { glance, ..self.status() });
        // The last debugger may have left while this was on its way.
        self.run_on_if_alone();
    }

    /// The program has left its stop unasked.
    pub fn run_on(&mut self) {
        if let Ok(runner) = self.stopped_runner() {
            runner.cancel_all();
            self.advance(Progress::Running);
        }
    }

    pub fn output(&mut self, output: pb::Output) {
        let hears =
            |it: &&mut Debugger| output.breakpoint == 0 || it.breakpoints().any(|it| it.id == output.breakpoint);
        for debugger in self.debuggers.values_mut().filter(hears) {
            let text = if debugger.is_onlooker { self.secrets.mask(&output.text) } else { output.text.clone() };
            debugger.tell(Event::Output(pb::Output { text, ..output }));
        }
    }

    pub fn disconnect(&mut self, last_runtime: Option<Runtime>) {
        (self.runner, self.last_runtime) = (None, last_runtime);
        self.advance(Progress::Ended);
    }

    /// Binds every breakpoint again.
    pub fn symbols_changed(&mut self, state: &State) {
        for debugger in self.debuggers.values_mut() {
            debugger.groups.iter_mut().for_each(|(group, breakpoints)| Breakpoint::bind_all(breakpoints, group, state));
            debugger.tell(Event::ModulesChanged(pb::ModulesChanged {}));
        }
        self.rearm();
    }

    /// Tells the runtime what is armed, and each debugger what has become of its breakpoints, where either changed.
    fn rearm(&mut self) {
        let (armed, is_history) = (self.armed(), self.is_history());
        if let Some(runner) = &mut self.runner {
            runner.arm(armed);
        }
        for debugger in self.debuggers.values_mut() {
            let mut changed = Vec::new();
            let all = debugger.groups.iter_mut().flat_map(|(group, its)| its.iter_mut().map(move |it| (group, it)));
            for (group, breakpoint) in all {
                let report = breakpoint.report(group, self.runner.as_ref(), is_history);
                if breakpoint.reported.as_ref().is_some_and(|reported| *reported != report) {
                    changed.push(breakpoint.reported.insert(report).clone());
                }
            }
            changed.into_iter().for_each(|breakpoint| debugger.tell(Event::Breakpoint(breakpoint)));
        }
    }

    fn armed(&self) -> pb::Armed {
        let debuggers = || self.debuggers.values();
        let raised = || debuggers().map(|debugger| debugger.exceptions).filter(|filters| filters.raised);
        let wanted = debuggers().flat_map(|debugger| &debugger.groups).filter_map(|(group, breakpoints)| match group {
            Group::File { path, .. } if breakpoints.iter().any(Breakpoint::waits_for_module) => Some(path.clone()),
            _ => None,
        });
        pb::Armed {
            version: 0,
            attached: !self.is_alone(),
            configured: self.family.is_released || debuggers().any(|debugger| debugger.configured),
            breakpoints: debuggers().flat_map(Debugger::breakpoints).filter_map(Breakpoint::armed).collect(),
            exceptions: Some(pb::ExceptionFilters {
                raised: raised().next().is_some(),
                uncaught: debuggers().any(|debugger| debugger.exceptions.uncaught),
                escaping: debuggers().any(|debugger| debugger.exceptions.escaping),
                just_my_code: raised().next().is_some() && raised().all(|filters| filters.just_my_code),
            }),
            wanted: wanted.collect::<BTreeSet<_>>().into_iter().collect(),
        }
    }

    fn is_alone(&self) -> bool {
        self.debuggers.values().all(|debugger| debugger.is_onlooker)
    }

    fn run_on_if_alone(&mut self) {
        if self.is_alone() && self.awaited.is_none() {
            // It fails when the program is not stopped, which is as good.
            _ = self.resume(pb::Resume { motion: pb::Motion::Continue.into(), ..Default::default() }, 0);
        }
    }

    fn advance(&mut self, progress: Progress) {
        self.progress = progress;
        self.announce(self.status());
    }

    fn announce(&mut self, status: pb::Status) {
        for debugger in self.debuggers.values_mut() {
            debugger.tell(Event::Status(debugger.sees(status.clone(), &self.secrets)));
        }
    }

    pub fn phase(&self) -> Phase {
        match self.progress {
            Progress::Idle => Phase::Idle,
            Progress::Running => Phase::Running,
            Progress::Stopped { .. } => Phase::Stopped,
            Progress::Ended => Phase::Ended,
        }
    }

    fn status(&self) -> pb::Status {
        let stop = if let Progress::Stopped { stop, .. } = &self.progress { Some(stop.clone()) } else { None };
        let exit = self.last_runtime.as_ref().and_then(|runtime| runtime.exit.as_ref());
        pb::Status {
            phase: self.phase().into(),
            runtime: self.runner.as_ref().map(|runner| runner.runtime.clone()),
            stop,
            stop_number: self.stop_number,
            glance: None,
            exit_code: exit.map(|exit| exit.code),
            exit_cause: exit.map(|exit| exit.cause.clone()).unwrap_or_default(),
            last_runtime: self.last_runtime.clone().map(|Runtime { language, receiver_name, records, .. }| {
                pb::Runtime { language, receiver_name, records, ..Default::default() }
            }),
        }
    }
}

fn no_debugger(id: u64) -> Failure {
    Failure::new(Reason::DebuggerNotFound, format!("debugger {id} is not attached; keep its `Attach` stream open"))
}
