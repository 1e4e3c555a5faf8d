//! The native half of `stillframe.runtime.Stream`, whose lock the caller of every method holds.
//!
//! A wait lets go of the GIL. Every so often it also lets go of the stream, and runs Python's signal handlers.

use std::{
    collections::VecDeque,
    mem,
    path::PathBuf,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use prost::Message;
use pyo3::{
    exceptions::PyValueError,
    import_exception,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyFloat, PyInt, PyString},
};
use stillframe_client::{
    self as client, Home,
    proto::{
        Hello, Marker, ObjectKind, Operation, Reason, Rejected, RunRequest, RunResponse, Value,
        run_response::Kind as Response,
    },
};
use stillframe_core::{Batch, Outgoing, Pack, Packed};

import_exception!(stillframe.errors, Error);
import_exception!(stillframe.errors, NoDaemon);
import_exception!(stillframe.errors, Refused);

/// How long Ctrl-C may go unheard.
const TICK: Duration = Duration::from_millis(50);
/// A mirror drops batches while its daemon is frozen, so the one that asked for an answer may never arrive.
const ASK_AGAIN: Duration = Duration::from_secs(1);

#[pyclass(module = "stillframe._native")]
pub struct Stream {
    /// Once it has ended, this says why, and batches go nowhere.
    line: Result<client::runtime::Stream, Option<client::Error>>,
    #[pyo3(get)]
    session: String,
    batch: Batch,
    is_fleeting: bool,
    /// What waits for room. It outlasts a wait that Ctrl-C cuts short.
    unsent: VecDeque<Outgoing>,
    /// What the daemon has said, and `receive` has yet to give.
    unread: VecDeque<Response>,
    /// How many welcomes the runtime has read.
    joins: u32,
    applied: u64,
    rejection: Option<Rejected>,
    /// The sequence of the last batch that started afresh.
    fresh_since: u64,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, hello: &[u8], target: Option<Target>, refusal: Option<String>) -> PyResult<Self> {
        let hello: Hello = decode(hello)?;
        let open = move || {
            let target = target.map_or_else(client::Target::from_env, Target::convert)?;
            client::runtime::Stream::open(target, hello, move |_| refusal.clone())
        };
        let mut line = aside(py, open)?.map_err(|error| exception(py, &error))?;
        // Ids are still given out after the end, so the batch must outlive the line.
        let batch = mem::replace(&mut *line.batch(), Batch::new(0));
        Ok(Self {
            session: line.session().into(),
            line: Ok(line),
            batch,
            is_fleeting: false,
            unsent: VecDeque::new(),
            unread: VecDeque::new(),
            joins: 1,
            applied: 0,
            rejection: None,
            fresh_since: 0,
        })
    }

    #[getter]
    fn is_open(&self) -> bool {
        self.line.is_ok()
    }

    fn new_id(&mut self) -> u64 {
        self.batch.new_id()
    }

    fn apply(slf: &Bound<Self>, operation: &[u8]) -> PyResult<()> {
        let operation: Operation = decode(operation)?;
        Self::with_room(slf)?.for_write().add(operation);
        Ok(())
    }

    fn push(slf: &Bound<Self>, procedure: u64, stack: u64) -> PyResult<u64> {
        Ok(Self::with_room(slf)?.batch.push(procedure, stack))
    }

    fn advance(slf: &Bound<Self>, frame: u64, line: u32, column: u32) -> PyResult<()> {
        Self::with_room(slf).map(|mut this| this.batch.advance(frame, line, column))
    }

    fn store(slf: &Bound<Self>, owner: u64, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        let value = Stored::of(value)?;
        Self::with_room(slf).map(|mut this| this.for_write().store(owner, name, value))
    }

    fn pop(slf: &Bound<Self>, frame: u64) -> PyResult<()> {
        Self::with_room(slf).map(|mut this| this.batch.pop(frame))
    }

    fn create(slf: &Bound<Self>, kind: i32, of_class: u64) -> PyResult<u64> {
        let kind =
            ObjectKind::try_from(kind).map_err(|_| PyValueError::new_err(format!("{kind} is no ObjectKind.")))?;
        Ok(Self::with_room(slf)?.batch.create(kind, of_class))
    }

    /// Returns whether batches were fleeting before.
    fn set_fleeting(&mut self, is_fleeting: bool) -> bool {
        if is_fleeting != self.is_fleeting {
            self.seal();
        }
        mem::replace(&mut self.is_fleeting, is_fleeting)
    }

    fn afresh(&mut self) {
        self.batch.afresh();
        (self.fresh_since, self.rejection) = (self.batch.acknowledge(), None);
    }

    fn flush(slf: &Bound<Self>) -> PyResult<()> {
        while slf.try_borrow_mut()?.listen(Duration::ZERO) {}
        slf.try_borrow_mut()?.seal();
        Self::wait(slf, |this| this.unsent.is_empty(), Self::offer)
    }

    fn send(slf: &Bound<Self>, request: &[u8]) -> PyResult<()> {
        let RunRequest { batch: None, kind } = decode(request)? else {
            return Err(PyValueError::new_err("a stream numbers its own batches. Give each operation to `apply`."));
        };
        slf.try_borrow_mut()?.seal();
        slf.try_borrow_mut()?.queue(RunRequest { batch: None, kind });
        Self::flush(slf)
    }

    fn receive(slf: &Bound<Self>, timeout: Option<f64>) -> PyResult<Option<Vec<u8>>> {
        Self::flush(slf)?;
        let start = Instant::now();
        let left = || timeout.map_or(f64::INFINITY, |seconds| (seconds - start.elapsed().as_secs_f64()).max(0.0));
        let is_over = |this: &Self| !this.unread.is_empty() || !this.is_open() || left() == 0.0;
        Self::wait(slf, is_over, |this| _ = this.listen(Duration::from_secs_f64(left().min(TICK.as_secs_f64()))))?;

        let mut this = slf.try_borrow_mut()?;
        let Some(response) = this.unread.pop_front() else { return this.check_open(slf.py()).map(|()| None) };
        this.joins += u32::from(matches!(response, Response::Welcome(_)));
        Ok(Some(RunResponse { kind: Some(response) }.encode_to_vec()))
    }

    fn sync(slf: &Bound<Self>) -> PyResult<()> {
        let awaited = slf.try_borrow_mut()?.batch.acknowledge();
        let is_answered = |this: &Self| this.applied >= awaited || this.rejection.is_some() || !this.is_open();
        while !is_answered(&*slf.try_borrow()?) {
            slf.try_borrow_mut()?.batch.acknowledge();
            Self::flush(slf)?;
            let asked = Instant::now();
            Self::wait(slf, |this| is_answered(this) || asked.elapsed() > ASK_AGAIN, |this| _ = this.listen(TICK))?;
        }
        let this = slf.try_borrow()?;
        match &this.rejection {
            Some(it) => Err(Refused::new_err((it.message.clone(), name_of(it.reason()), it.operation))),
            None => this.check_open(slf.py()),
        }
    }

    fn close(slf: &Bound<Self>, exit_code: i32) -> PyResult<()> {
        Self::flush(slf)?;
        let Ok(line) = mem::replace(&mut slf.try_borrow_mut()?.line, Err(None)) else { return Ok(()) };
        // A program ends in its own way, whatever has become of the daemon. One that must know calls `sync` first.
        aside(slf.py(), move || _ = line.close(exit_code))
    }
}

impl Stream {
    /// Room is made before an operation, so that one which raises was not added.
    #[inline]
    fn with_room<'py>(slf: &Bound<'py, Self>) -> PyResult<PyRefMut<'py, Self>> {
        if slf.try_borrow()?.batch.is_full() {
            Self::flush(slf)?;
        }
        Ok(slf.try_borrow_mut()?)
    }

    /// What a fleeting batch stores is no write of the program's.
    #[inline]
    fn for_write(&mut self) -> &mut Batch {
        if self.is_fleeting {
            self.batch.sighting();
        }
        &mut self.batch
    }

    fn seal(&mut self) {
        if self.is_fleeting {
            self.batch.mark_fleeting();
        }
        if let Some(batch) = self.batch.take() {
            self.queue(batch.into());
        }
    }

    fn queue(&mut self, request: RunRequest) {
        self.unsent.push_back(Outgoing { request, joins: self.joins });
    }

    /// Takes steps until it is done. None may last much longer than a tick.
    fn wait(slf: &Bound<Self>, is_done: impl Fn(&Self) -> bool, step: impl Fn(&mut Self) + Sync) -> PyResult<()> {
        while !is_done(&*slf.try_borrow()?) {
            slf.py().check_signals()?;
            let this = &mut *slf.try_borrow_mut()?;
            slf.py().detach(|| step(this));
        }
        Ok(())
    }

    fn offer(&mut self) {
        if let (Some(outgoing), Ok(line)) = (self.unsent.pop_front(), &mut self.line)
            && let Some(outgoing) = line.offer(outgoing, TICK)
        {
            self.unsent.push_front(outgoing);
        }
    }

    /// Takes note of the daemon's next message, and says whether one came in time.
    fn listen(&mut self, patience: Duration) -> bool {
        let Ok(line) = &mut self.line else { return false };
        let response = match line.receive_within(patience) {
            Ok(Some(response)) => response,
            Ok(None) => return false,
            Err(error) => {
                self.line = Err(Some(error));
                return false;
            }
        };
        match &response {
            Response::Welcome(welcome) => (self.session, self.applied) = (welcome.session.clone(), welcome.sequence),
            Response::Applied(applied) => {
                self.applied = applied.sequence;
                if applied.response.iter().flat_map(|it| &it.receipt).all(|receipt| receipt.due.is_empty()) {
                    return true;
                }
            }
            // Once one batch fails, so do all that were on their way. Only the first is news.
            Response::Rejected(it) if self.rejection.is_some() || it.sequence < self.fresh_since => return true,
            Response::Rejected(it) => self.rejection = Some(it.clone()),
            _ => {}
        }
        self.unread.push_back(response);
        true
    }

    fn check_open(&self, py: Python) -> PyResult<()> {
        match &self.line {
            Ok(_) => Ok(()),
            Err(Some(error)) => Err(exception(py, error)),
            Err(None) => Err(NoDaemon::new_err("the stream has ended.")),
        }
    }
}

/// The attributes of a `stillframe.Target`.
#[derive(FromPyObject)]
struct Target {
    address: String,
    token: Option<String>,
    ca: Option<PathBuf>,
    node: Option<String>,
    home: Option<PathBuf>,
}

impl Target {
    fn convert(self) -> Result<client::Target, client::Error> {
        let mut target = match self.home {
            Some(home) => client::Target::from_home(&Home(home))?,
            None => client::Target::new("", None),
        };
        (target.address, target.token, target.ca, target.node) = (self.address, self.token, self.ca, self.node);
        Ok(target)
    }
}

/// What `stillframe.to_value` makes of an object. The commonest types need no call of it.
enum Stored {
    Packed(Packed),
    Whole(Value),
}

impl Stored {
    #[inline]
    fn of(value: &Bound<PyAny>) -> PyResult<Self> {
        static TO_VALUE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

        Ok(Self::Packed(if let Some(integer) = value.cast_exact::<PyInt>().ok().and_then(|it| it.extract().ok()) {
            Packed::Integer(integer)
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            Packed::Text(text.to_str()?.into())
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            Packed::Float(number.value())
        } else if let Ok(truth) = value.cast_exact::<PyBool>() {
            Packed::Boolean(truth.is_true())
        } else if value.is_none() {
            Packed::Marker(Marker::Empty)
        } else {
            let message = TO_VALUE.import(value.py(), "stillframe.values", "to_value")?.call1((value,))?;
            return decode(message.call_method0("SerializeToString")?.extract()?).map(Self::Whole);
        }))
    }
}

impl Pack for Stored {
    #[inline]
    fn pack(self, batch: &mut Batch) -> Packed {
        match self {
            Self::Packed(packed) => packed,
            Self::Whole(value) => value.pack(batch),
        }
    }
}

fn decode<T: Message + Default>(bytes: &[u8]) -> PyResult<T> {
    T::decode(bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// Does on another thread what cannot be done in steps. After Ctrl-C it goes on there, and its outcome is dropped.
fn aside<T: Send + 'static>(py: Python, work: impl FnOnce() -> T + Send + 'static) -> PyResult<T> {
    let (sender, mut receiver) = mpsc::channel();
    thread::Builder::new().name("stillframe".into()).spawn(move || _ = sender.send(work()))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(TICK)) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => return Err(Error::new_err("the stream's thread has failed.")),
        }
    }
}

fn exception(py: Python, error: &client::Error) -> PyErr {
    let message = error.to_string();
    match error.reason().zip(error.code()) {
        // gRPC lists its codes in the order of their numbers.
        Some((reason, code)) => match py.import("grpc").and_then(|grpc| grpc.getattr("StatusCode")?.try_iter()) {
            Ok(mut codes) => {
                let code = codes.nth(code as usize).and_then(Result::ok).map(Bound::unbind);
                Refused::new_err((message, name_of(reason), error.operation(), code))
            }
            Err(failure) => failure,
        },
        None if error.is_absence() => NoDaemon::new_err(message),
        None => Error::new_err(message),
    }
}

fn name_of(reason: Reason) -> &'static str {
    reason.as_str_name().trim_start_matches("REASON_")
}
