//! What a debugger knows of its program, and what the daemon has asked of it.

use std::{
    cell::RefCell,
    collections::VecDeque,
    io::{self, Write},
    rc::Rc,
    thread,
    time::{Duration, Instant},
};

use tonic::Status;

use super::{
    Options, Procedure, Site, Stream,
    breakpoints::{Breakpoint, Breakpoints},
    modules::Modules,
    stacks::Stacks,
    stream::PATIENCE,
    trigger::Trigger,
};
use crate::{
    Error, Target,
    proto::{run_request::Kind as Request, run_response::Kind as Response, *},
};

/// How long a stopped program stays stopped once the daemon is lost.
const GRACE: Duration = Duration::from_secs(3);
/// A daemon that refuses this many fresh starts in a row will refuse the next.
const MOST_RESTARTS: u32 = 3;

/// A mirror for as long as its daemon lasts.
pub(super) struct Link<S>(RefCell<Option<Mirror<S>>>);

impl<S> Link<S> {
    pub fn new(mirror: Result<Mirror<S>, Error>) -> Self {
        Self(RefCell::new(mirror.inspect_err(warn).ok()))
    }

    /// Does nothing once the daemon is lost, which the first failure means. `action` must not call the interpreter.
    #[inline]
    pub fn with<T>(&self, action: impl FnOnce(&mut Mirror<S>) -> Result<T, Error>) -> Option<T> {
        let result = action(self.0.try_borrow_mut().ok()?.as_mut()?);
        result.inspect_err(|error| self.lose(error)).ok()
    }

    pub fn take(&self) -> Option<Mirror<S>> {
        self.0.try_borrow_mut().ok()?.take()
    }

    #[cold]
    fn lose(&self, error: &Error) {
        if self.take().is_some_and(|mirror| mirror.is_stopped) {
            thread::sleep(GRACE);
        }
        warn(error);
    }
}

fn warn(error: &Error) {
    // Unlike `eprintln!`, this survives a closed standard error.
    let _ = writeln!(io::stderr(), "stillframe: running without a debugger: {error}");
}

/// What a stopped program does next.
pub(super) enum Order {
    Answer(Callback),
    /// The session was emptied, and the stop with it.
    ShowAgain,
    Leave,
}

/// Why a statement may stop the program.
pub(super) struct Arrival {
    pub breakpoints: Vec<Rc<Breakpoint>>,
    /// A step or a pause, which stops it whatever the breakpoints say.
    pub reason: Option<StopReason>,
}

pub(super) struct Mirror<S> {
    pub stream: Stream,
    pub modules: Modules<S>,
    pub stacks: Stacks<S>,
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
    is_stopped: bool,
    orders: VecDeque<Order>,
    /// The callback that is being answered, and whether anyone still waits for it.
    answering: Option<u64>,
    is_cancelled: bool,
}

impl<S: Clone> Mirror<S> {
    pub fn open(name: &str, options: Options) -> Result<Self, Error> {
        let (hello, waits, evaluates) = (options.hello(name), options.waits(), options.evaluates);
        let target = options.target.map_or_else(Target::from_env, Ok)?;
        let mut mirror = Self {
            stream: Stream::open(target, hello, move |breakpoint| Trigger::parse(breakpoint, evaluates).err())?,
            modules: Modules::new(),
            stacks: Stacks::new(),
            armed: Armed::default(),
            breakpoints: Breakpoints::default(),
            evaluates,
            applied: 0,
            fresh_start: 0,
            restarts: 0,
            must_pause: false,
            must_terminate: false,
            is_stopped: false,
            orders: VecDeque::new(),
            answering: None,
            is_cancelled: false,
        };
        // An `Armed` always follows the welcome, and the first module needs to know what is wanted.
        mirror.receive(Some(Instant::now() + PATIENCE))?;
        while waits && !mirror.armed.configured && !mirror.must_terminate {
            mirror.receive(None)?;
        }
        Ok(mirror)
    }

    /// Returns the module's index. If a breakpoint may bind to it, that breakpoint is armed by then.
    pub fn define(&mut self, source: Source, procedures: Vec<Procedure>) -> Result<usize, Error> {
        self.catch_up()?;
        let index = self.modules.put(source, procedures, self.stream.batch());
        let may_bind = !self.armed.wanted.is_empty() || !self.armed.breakpoints.is_empty();
        if may_bind { self.commit() } else { self.stream.flush() }?;
        Ok(index)
    }

    /// Records that the program has reached a statement.
    #[inline]
    pub fn arrive(&mut self, site: Site) -> Option<Arrival> {
        let is_first = self.stacks.advance(site);
        let mut breakpoints = self.breakpoints.at(site);
        if is_first
            && let Some(procedure) = self.stacks.top().and_then(|top| top.procedure.as_deref())
            && let Some(module) = self.modules.get(site.module)
        {
            breakpoints.extend(self.breakpoints.on_entry(&module.name, procedure));
        }
        let step = self.stacks.ends_step().then_some(StopReason::Step);
        let reason = step.or(self.must_pause.then_some(StopReason::Pause));
        (reason.is_some() || !breakpoints.is_empty()).then_some(Arrival { breakpoints, reason })
    }

    /// Whether the code that is running should unwind.
    pub fn is_interrupted(&self) -> bool {
        self.must_terminate || self.is_cancelled
    }

    pub fn output(&mut self, channel: Channel, text: &str, breakpoint: u64) -> Result<(), Error> {
        self.catch_up()?;
        if !self.armed.attached {
            return Ok(());
        }
        self.stream.send(Request::Output(Output { channel: channel.into(), text: text.into(), breakpoint }))
    }

    pub fn announce(&mut self, stopped: Stopped) -> Result<(), Error> {
        self.is_stopped = true;
        self.stream.send(Request::Stopped(stopped))
    }

    /// Waits, while stopped, until there is something to do.
    pub fn next_order(&mut self) -> Result<Order, Error> {
        (self.answering, self.is_cancelled) = (None, false);
        self.catch_up()?;
        while self.is_stopped {
            if let Some(order) = self.orders.pop_front() {
                if let Order::Answer(callback) = &order {
                    self.answering = Some(callback.id);
                }
                return Ok(order);
            }
            self.receive(None)?;
        }
        self.stream.batch().add(ResetSessionRequest { keep_stacks: true, ..Default::default() });
        self.stream.flush()?;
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

    fn receive(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        let response = self.stream.receive(deadline)?;
        self.absorb(response)
    }

    /// Sends the batch, and waits until it or a fresh start is applied.
    fn commit(&mut self) -> Result<(), Error> {
        let sequence = self.stream.batch().acknowledge();
        self.stream.flush()?;
        while self.applied < sequence {
            self.receive(Some(Instant::now() + PATIENCE))?;
        }
        Ok(())
    }

    #[cold]
    fn absorb(&mut self, response: Response) -> Result<(), Error> {
        match response {
            Response::Welcome(_) | Response::Written(_) => {}
            Response::Applied(applied) => self.applied = applied.sequence,
            // Batches that were on their way before a fresh start fail too, and it has made up for them.
            Response::Rejected(rejected) if rejected.sequence < self.fresh_start => {}
            Response::Rejected(rejected) => self.start_afresh(rejected)?,
            Response::Armed(armed) => self.arm(armed),
            Response::Resume(resume) => self.resume(resume.motion(), resume.stack),
            Response::Pause(_) => self.must_pause = true,
            Response::Callback(callback) if self.is_stopped => self.orders.push_back(Order::Answer(callback)),
            Response::Callback(Callback { id, .. }) => {
                let error = "the program is running".into();
                self.stream.send(Request::Reply(Reply { id, error, ..Default::default() }))?;
            }
            Response::Cancel(id) => {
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

    fn arm(&mut self, armed: Armed) {
        self.breakpoints.arm(&armed.breakpoints, &self.modules, self.evaluates);
        if self.armed.attached && !armed.attached {
            self.must_pause = false;
            self.stacks.aim(Motion::Continue, 0);
        }
        self.armed = armed;
    }

    fn resume(&mut self, motion: Motion, stack: u64) {
        if self.is_stopped {
            (self.is_stopped, self.must_pause, self.restarts) = (false, false, 0);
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
        let batch = self.stream.batch();
        batch.start_afresh();
        self.fresh_start = batch.acknowledge();
        self.modules.define_afresh(batch);
        self.stacks.forget_ids();
        if self.is_stopped {
            self.orders.retain(|order| matches!(order, Order::Answer(_)));
            self.orders.push_front(Order::ShowAgain);
        }
        self.commit()
    }
}
