//! The adapter's process, and the messages to and from it.

use std::{
    collections::HashMap,
    env,
    io::{self, BufReader, PipeReader},
    process::Stdio,
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use stillframe_client::proto::Channel;
use tokio::{
    io::AsyncWriteExt,
    process::Command,
    sync::{mpsc, oneshot, watch},
};

use super::{Console, Phase, State, TerminalCommand, state::text_of};
use crate::{
    failure::{Failure, Result, failure},
    program::detach,
    protocol::read_framed,
};

/// Dropping it hangs up.
pub struct Wire {
    exchange: Arc<Mutex<Exchange>>,
    state: watch::Receiver<State>,
    pub has_terminal: bool,
}

struct Exchange {
    /// None once either side has hung up.
    outgoing: Option<mpsc::UnboundedSender<Value>>,
    last_seq: u64,
    unanswered: HashMap<u64, Unanswered>,
}

struct Unanswered {
    answer: oneshot::Sender<Result<Value>>,
    is_move: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Incoming {
    Response { request_seq: u64, success: bool, message: Option<String>, body: Value },
    Event { event: String, body: Value },
    Request { seq: u64, command: String, arguments: TerminalCommand },
}

/// Cancels a request that no one waits for any longer.
struct Waiting<'a>(&'a Mutex<Exchange>, u64);

impl Wire {
    pub fn open(console: impl Console) -> io::Result<Self> {
        let (incoming, output) = io::pipe()?;
        let mut command = Command::new(env::current_exe()?);
        let mut adapter = detach(command.arg("dap").stdin(Stdio::piped()).stdout(output)).spawn()?;
        let mut input = adapter.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Value>();
        tokio::spawn(async move {
            while let Some(content) = queue.recv().await.map(|message| message.to_string()) {
                // If the adapter has gone, its output ends too.
                _ = input.write_all(format!("Content-Length: {}\r\n\r\n{content}", content.len()).as_bytes()).await;
            }
            drop(input);
            adapter.wait().await
        });

        let exchange = Exchange { outgoing: Some(outgoing), last_seq: 0, unanswered: HashMap::new() };
        let (exchange, (news, state)) = (Arc::new(Mutex::new(exchange)), watch::channel(State::default()));
        let wire = Self { exchange: exchange.clone(), state, has_terminal: console.terminal().is_some() };
        thread::Builder::new().spawn(move || listen(incoming, &exchange, &news, &console))?;
        Ok(wire)
    }

    pub async fn ask(&self, command: &str, arguments: Value) -> Result<Value> {
        let (seq, answer) = self.exchange.lock().request(command, arguments, false);
        let _waiting = Waiting(&self.exchange, seq);
        answer.await.map_err(|_| gone())?
    }

    /// The program counts as running from the answer, which comes before the next stop does.
    pub async fn set_off(&self, command: &str, arguments: Value) -> Result<()> {
        let (_, answer) = self.exchange.lock().request(command, arguments, true);
        answer.await.map_err(|_| gone())?.map(drop)
    }

    pub fn state(&self) -> watch::Ref<'_, State> {
        self.state.borrow()
    }

    pub async fn wait_for(&self, condition: impl FnMut(&State) -> bool) -> State {
        let mut state = self.state.clone();
        let found = state.wait_for(condition).await.map(|state| state.clone());
        found.unwrap_or_else(|_| self.state().clone())
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.exchange.lock().hang_up();
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let Self(exchange, seq) = self;
        let mut exchange = exchange.lock();
        if exchange.unanswered.remove(seq).is_some() {
            drop(exchange.request("cancel", json!({ "requestId": seq }), false));
        }
    }
}

impl Exchange {
    fn request(&mut self, command: &str, arguments: Value, is_move: bool) -> (u64, oneshot::Receiver<Result<Value>>) {
        let (answer, answered) = oneshot::channel();
        if self.send(json!({ "type": "request", "command": command, "arguments": arguments })) {
            self.unanswered.insert(self.last_seq, Unanswered { answer, is_move });
        }
        (self.last_seq, answered)
    }

    fn send(&mut self, mut message: Value) -> bool {
        self.last_seq += 1;
        message["seq"] = self.last_seq.into();
        self.outgoing.as_ref().is_some_and(|outgoing| outgoing.send(message).is_ok())
    }

    fn hang_up(&mut self) {
        self.outgoing = None;
        self.unanswered.clear();
    }
}

fn listen(incoming: PipeReader, exchange: &Mutex<Exchange>, news: &watch::Sender<State>, console: &impl Console) {
    let mut incoming = BufReader::new(incoming);
    while let Ok(Some(message)) = read_framed(&mut incoming) {
        match message {
            Incoming::Event { event, body } => {
                text_of(&event, &body).inspect(|(channel, text)| console.write(*channel, text));
                news.send_modify(|state| state.hear(&event, &body));
            }
            Incoming::Response { request_seq, success, message, body } => {
                let Some(Unanswered { answer, is_move }) = exchange.lock().unanswered.remove(&request_seq) else {
                    continue;
                };
                if is_move && success {
                    news.send_modify(State::set_off);
                }
                let outcome = if success { Ok(body) } else { Err(Failure::Other(message.unwrap_or_default())) };
                // A long search may fail after its caller has ceased to wait.
                if let (Err(Err(failure)), true) = (answer.send(outcome), is_move) {
                    console.write(Channel::Console, &format!("The move has failed: {failure}\n"));
                }
            }
            Incoming::Request { seq, command, arguments } => {
                let outcome = console.terminal().map_or(Ok(()), |terminal| terminal.run(arguments));
                let (success, message) = (outcome.is_ok(), outcome.err().map(|why| why.to_string()));
                exchange.lock().send(json!({
                    "type": "response", "request_seq": seq, "command": command, "success": success, "message": message
                }));
            }
        }
    }
    exchange.lock().hang_up();
    news.send_modify(|state| state.phase = Phase::Over);
}

fn gone() -> Failure {
    failure!("the debug adapter has exited. Start debugging again.")
}
