//! What a debugger knows of its program, and what the daemon has asked of it.

mod program;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    rc::Rc,
    time::Duration,
};

use stillframe_core::Presence;
use tonic::Status;

pub(super) use self::program::{Arrival, Cause, Unsent};
use super::{
    Batch, Options, Stream,
    breakpoints::{Breakpoint, Breakpoints},
    comparer::Pictures,
    environment::Environment,
    modules::Modules,
    objects::Objects,
    options::Recording,
    stacks::Stacks,
    trigger::Trigger,
};
use crate::{
    Error, Target,
    proto::{run_request::Kind as Request, run_response::Kind as Response, *},
};

/// A recording that is killed loses at most about this much of its end.
const FLUSH_PERIOD: Duration = Duration::from_millis(20);
/// A daemon that refuses this many fresh starts in a row will refuse the next.
const MOST_RESTARTS: u32 = 3;

/// What a stopped program does next.
pub(super) enum Order {
    Answer(Callback),
    /// The session was emptied, and the stop with it.
    ShowAgain,
    Leave,
}

pub(super) struct Mirror<S> {
    pub stream: Stream,
    pub modules: Modules<S>,
    pub stacks: Stacks<S>,
    pub recording: Option<Recording>,
    pub objects: Objects,
    pub pictures: Pictures,
    /// The frames and modules whose variables a recording has yet to send.
    pub unsent: VecDeque<Unsent<S>>,
    /// The names of each module's variables in the session, under reports.
    pub globals: HashMap<u64, HashSet<String>>,
    /// The exception that the program is ending with.
    pub cause: String,
    /// A data breakpoint may have been hit since the last statement, and these were.
    may_have_written: bool,
    written: Vec<Rc<Breakpoint>>,
    /// The latest that the daemon sent.
    pub armed: Armed,
    breakpoints: Breakpoints,
    evaluates: bool,
    /// The sequence of the latest batch that was acknowledged, and of the latest that started afresh.
    applied: u64,
    fresh_start: u64,
    restarts: u32,
    must_pause: bool,
    must_terminate: bool,
    /// What the daemon was told, while the program is stopped.
    stopped: Option<Stopped>,
    orders: VecDeque<Order>,
    /// The callback that is being answered, and whether anyone still waits for it.
    answering: Option<u64>,
    is_cancelled: bool,
}

impl<S: Clone> Mirror<S> {
    pub fn open(name: &str, options: Options) -> Result<Self, Error> {
        let (mut hello, waits, evaluates) = (options.hello(name), options.waits(), options.evaluates);
        let environment = (!hello.record_secrets).then(Environment::new);
        hello.environment.extend(environment.iter().flat_map(|environment| environment.at_first.clone()));
        let recording = options.recording();
        let target = options.target.map_or_else(Target::from_env, Ok)?;
        let mut mirror = Self {
            stream: Stream::open(target, hello, move |breakpoint| Trigger::parse(breakpoint, evaluates).err())?,
            modules: Modules::new(),
            stacks: Stacks::new(),
            recording,
            pictures: Pictures::default(),
            objects: Objects::default(),
            unsent: VecDeque::new(),
            globals: HashMap::new(),
            cause: String::new(),
            may_have_written: false,
            written: Vec::new(),
            armed: Armed::default(),
            breakpoints: Breakpoints::default(),
            evaluates,
            applied: 0,
            fresh_start: 0,
            restarts: 0,
            must_pause: false,
            must_terminate: false,
            stopped: None,
            orders: VecDeque::new(),
            answering: None,
            is_cancelled: false,
        };
        // An `Armed` always follows the welcome, and the first module needs to know what is wanted.
        mirror.receive_while(|it| it == Presence::Here)?;
        if recording.is_some() {
            mirror.stream.flush_every(FLUSH_PERIOD)?;
        }
        while waits && !mirror.armed.configured && !mirror.must_terminate && mirror.hold()? {}
        Ok(mirror)
    }

    fn records(&self) -> bool {
        self.recording.is_some()
    }

    pub fn has_reports(&self) -> bool {
        self.recording == Some(Recording::Reports)
    }

    /// Whether the code that is running should unwind.
    pub fn is_interrupted(&self) -> bool {
        self.must_terminate || self.is_cancelled
    }

    pub fn output(&mut self, channel: Channel, text: &str, breakpoint: u64) -> Result<(), Error> {
        self.catch_up()?;
        if !self.armed.attached {
            return self.stream.flush();
        }
        self.stream.send(Request::Output(Output { channel: channel.into(), text: text.into(), breakpoint }))
    }

    /// Sends what only a stop needs, apart from the recording.
    pub fn fleetingly<T>(&mut self, work: impl FnOnce(&mut Batch) -> T) -> Result<T, Error> {
        self.stream.flush()?;
        let mut batch = self.stream.batch();
        let outcome = work(&mut batch);
        batch.mark_fleeting();
        drop(batch);
        self.stream.flush().map(|()| outcome)
    }

    /// Whether a debugger could hear of a stop before long.
    pub fn can_stop(&self) -> bool {
        self.stream.lookout.get().can_stop()
    }

    pub fn announce(&mut self, stopped: Stopped) -> Result<(), Error> {
        // A daemon that restarts lacks the values that were captured with the stop.
        self.stopped = Some(Stopped { captured: Vec::new(), ..stopped.clone() });
        self.stream.send(Request::Stopped(stopped))
    }

    /// Waits, while stopped, until there is something to do.
    pub fn next_order(&mut self) -> Result<Order, Error> {
        (self.answering, self.is_cancelled) = (None, false);
        self.catch_up()?;
        while self.stopped.is_some() {
            if let Some(order) = self.orders.pop_front() {
                if let Order::Answer(callback) = &order {
                    self.answering = Some(callback.id);
                }
                return Ok(order);
            }
            if !self.hold()? {
                self.resume(Motion::Continue, 0);
            }
        }
        let results = self.pictures.take_results();
        self.fleetingly(|batch| results.destroy(batch))?;
        if !self.records() {
            self.stream.batch().add(ResetSessionRequest { keep_stacks: true, ..Default::default() });
            self.stacks.forget_frames();
            self.stream.flush()?;
        }
        Ok(Order::Leave)
    }

    /// Takes in all that the daemon has sent so far.
    #[inline]
    pub fn catch_up(&mut self) -> Result<(), Error> {
        while let Some(response) = self.stream.poll()? {
            self.absorb(response)?;
        }
        Ok(())
    }

    /// Takes in the next message, and says whether there was one before the wait was given up.
    fn receive_while(&mut self, waits: fn(Presence) -> bool) -> Result<bool, Error> {
        let Some(response) = self.stream.receive_while(waits)? else { return Ok(false) };
        self.absorb(response).map(|()| true)
    }

    /// Holds the program for a debugger until the next message. If none can come, it says so, and tells the daemon.
    fn hold(&mut self) -> Result<bool, Error> {
        self.stream.lookout.set_holding(true);
        let has_heard = self.receive_while(Presence::can_stop);
        self.stream.lookout.set_holding(false);
        if let Ok(false) = has_heard {
            // The answer shows when the daemon is back.
            self.stream.batch().acknowledge();
            self.stream.send(Request::RanOn(RanOn {}))?;
        }
        has_heard
    }

    /// Sends the batch, and waits until it or a fresh start is applied, unless the daemon is absent.
    fn commit(&mut self) -> Result<(), Error> {
        let sequence = self.stream.batch().acknowledge();
        self.stream.flush()?;
        while self.applied < sequence && self.receive_while(|it| it == Presence::Here)? {}
        Ok(())
    }

    #[cold]
    fn absorb(&mut self, response: Response) -> Result<(), Error> {
        match response {
            Response::Welcome(welcome) => self.rejoin(welcome.sequence)?,
            Response::Written(Written { breakpoints }) => {
                for breakpoint in breakpoints.into_iter().filter_map(|id| self.breakpoints.with_id(id)) {
                    self.written.retain(|earlier| earlier.id != breakpoint.id);
                    self.written.push(breakpoint);
                }
            }
            Response::Applied(applied) => self.applied = applied.sequence,
            // Batches that were on their way before a fresh start fail too, and it has made up for them.
            Response::Rejected(rejected) if rejected.sequence < self.fresh_start => {}
            Response::Rejected(rejected) => self.start_afresh(rejected)?,
            Response::Armed(armed) => self.arm(armed),
            Response::Resume(resume) => self.resume(resume.motion(), resume.stack),
            Response::Notice(_) => {}
            Response::Pause(_) => self.must_pause = true,
            Response::Callback(callback) if self.stopped.is_some() => self.orders.push_back(Order::Answer(callback)),
            Response::Callback(Callback { id, .. }) => {
                let error = "the program is running".into();
                self.stream.send(Request::Reply(Reply { id, error, ..Default::default() }))?;
            }
            Response::Cancel(Cancel { callback: id }) => {
                self.orders.retain(|order| !matches!(order, Order::Answer(callback) if callback.id == id));
                self.is_cancelled |= self.answering == Some(id);
            }
            Response::Terminate(_) => {
                self.must_terminate = true;
                self.resume(Motion::Continue, 0);
            }
        }
        Ok(())
    }

    /// The daemon has restarted, and knows nothing of callbacks, breakpoints or the stop.
    fn rejoin(&mut self, applied: u64) -> Result<(), Error> {
        self.applied = applied;
        self.is_cancelled = self.answering.is_some();
        self.orders.retain(|order| !matches!(order, Order::Answer(_)));
        // It gives out their ids afresh, and its debuggers may not be back yet, so a step under way must not end.
        (self.breakpoints, self.armed.attached) = (Breakpoints::default(), false);
        // If the session has lost anything, this is rejected, and a fresh start shows the stop again.
        let fresh_start = self.fresh_start;
        self.commit()?;
        match self.stopped.clone().filter(|_| self.fresh_start == fresh_start) {
            Some(stopped) => self.announce(stopped),
            None => Ok(()),
        }
    }

    fn arm(&mut self, armed: Armed) {
        self.breakpoints.arm(&armed.breakpoints, &self.modules, self.evaluates);
        if self.armed.attached && !armed.attached {
            self.must_pause = false;
            self.stacks.aim(Motion::Continue, 0);
        }
        self.armed = armed;
    }

    fn resume(&mut self, motion: Motion, stack: u64) {
        if self.stopped.take().is_some() {
            (self.must_pause, self.restarts) = (false, 0);
            self.is_cancelled = self.answering.is_some();
            self.orders.clear();
            self.stacks.aim(motion, stack);
        }
    }

    fn start_afresh(&mut self, rejected: Rejected) -> Result<(), Error> {
        self.restarts += 1;
        if self.restarts > MOST_RESTARTS {
            return Err(Status::failed_precondition(rejected.message).into());
        }
        let (records, mut batch) = (self.records(), self.stream.batch());
        batch.afresh();
        self.fresh_start = batch.acknowledge();
        self.modules.define_afresh(&mut batch);
        self.stacks.forget_ids();
        (self.objects, self.pictures, self.globals) = Default::default();
        if records {
            self.stacks.show(&mut self.modules, &mut batch);
        }
        drop(batch);
        let scopes = if records { self.recorded_scopes() } else { Vec::new() };
        self.unsent = scopes.into_iter().map(|shown| Unsent::new(shown, Cause::Sighting)).collect();
        if self.stopped.is_some() {
            self.orders.retain(|order| matches!(order, Order::Answer(_)));
            self.orders.push_front(Order::ShowAgain);
        }
        self.commit()
    }
}
