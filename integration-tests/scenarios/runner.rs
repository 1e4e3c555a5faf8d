//! Takes the scenarios' commands through the Rust client. `driver.js` describes the exchange.

use std::io;

use prost::Message;
use serde_json::{Value as Json, json};
use stillframe_client::proto::{self, *};
use stillframe_client::runtime::{
    Debugger, Description, Inspector, Interrupted, Mutation, Options, Procedure, Recorded,
};
use stillframe_client::{Access, Attachment, Client, Destination, Error, Session, Watcher};

#[tokio::main]
async fn main() {
    let client = Client::connect().await.expect("connect to the daemon");
    let mut runner = Runner { session: client.session(""), client, watcher: None, debug: None };
    // This blocks only the main thread. A compiler runs on the others.
    for line in io::stdin().lines() {
        let words: Vec<Json> = serde_json::from_str(&line.expect("read a line")).expect("a command");
        let answer = match runner.take(text(&words[0]), &words[1..]).await {
            Ok(gives) => json!({ "gives": gives }),
            Err(error) => {
                assert!(error.reason().is_some() || error.is_absence(), "{error}");
                let reason = error.reason().map(Reason::name);
                json!({ "reason": reason, "operation": error.operation(), "message": error.to_string() })
            }
        };
        println!("{answer}");
    }
}

struct Runner {
    client: Client,
    session: Session,
    watcher: Option<Watcher>,
    debug: Option<Attachment>,
}

impl Runner {
    async fn take(&mut self, command: &str, given: &[Json]) -> Result<Vec<Vec<u8>>, Error> {
        let (client, session) = (&self.client, &self.session);
        Ok(match (command, given) {
            ("create", [name, preset]) => self.switch(client.create_session(text(name), choice(preset)).await?),
            ("use", [name]) => self.switch(client.session(text(name))),
            ("sessions", []) => each(client.sessions().await?),
            ("describe", []) => each([session.describe().await?]),
            ("delete", []) => none(session.call(CloseSessionRequest::default()).await?),
            ("fork", [name]) => {
                none(session.call(ForkSessionRequest { name: text(name).into(), ..Default::default() }).await?)
            }
            ("copy", [name]) => none(self.copy(text(name)).await?),

            ("define", [definition]) => none(session.define(read(definition)).await?),
            ("replace", [definition]) => each(session.replace_module(read(definition)).await?.receipt),
            ("members", [parent]) => each(session.members(text(parent)).await?),
            ("resolve", [name, scope]) => each([session.resolve(text(name), text(scope), Context::Value).await?]),
            ("get", [place]) => each([session.get(text(place)).await?]),
            ("set", [place, value]) => each([session.set(text(place), read::<Value>(value)).await?]),
            ("variables", [place]) => each(session.variables(text(place)).await?),
            ("apply", operations) => each([session.apply(operations.iter().map(read)).await?]),

            ("push", [procedure, values @ ..]) => {
                none(session.push(values.iter().map(read::<Value>).fold(Call::to(text(procedure)), Call::pass)).await?)
            }
            ("advance", [line]) => none(session.advance(0, number(line)).await?),
            ("frames", []) => each(session.frames(0).await?),
            ("restart", []) => none(session.restart_frame(0).await?),
            ("pop", []) => each(session.pop(0).await?.result),
            ("new", [place, class]) => {
                each([session.set(text(place), Value::object(session.create(text(class)).await?.object)).await?])
            }

            ("recall", [revision, place]) => each([session.at(u64::from(number(revision))).get(text(place)).await?]),
            ("writes", [place]) => each(session.writes(text(place)).await?),

            ("content", [symbol]) => each([session.content(text(symbol)).await?]),
            ("install", [symbol, code]) => each([session.set_content(text(symbol), code_of(text(code))).await?]),
            ("force", [symbol]) => each([session.force(text(symbol)).await?]),
            ("compiler", []) => none(tokio::spawn(session.compiler().await?.serve(compile))),
            ("watch", [symbol]) => none(self.watcher.insert(session.watcher().await?).add([text(symbol)]).await?),
            ("news", []) => each([self.watcher.as_mut().expect("a watcher").next().await?]),
            ("plan", [module, name]) => {
                each([session.plan_access(Access::load(Through::Module, text(name)).within(text(module))).await?])
            }
            ("users", [symbol]) => each(session.users(text(symbol)).await?),
            ("filize", [symbol, module]) => {
                each([session.rescope([(text(symbol), Destination::File(text(module).into()))], false).await?])
            }

            ("attach", [name]) => {
                self.debug = Some(client.attach(text(name), true).await?);
                self.switch(client.session(text(name)))
            }
            ("breakAt", [file, line]) => {
                let wanted = WantedBreakpoint { line: number(line), ..Default::default() };
                each(self.debug().set_breakpoints(text(file), [wanted]).await?)
            }
            ("configure", []) => none(self.debug().configure(ExceptionFilters::default()).await?),
            ("wait", []) => each([self.debug().wait().await?]),
            ("resume", [motion]) => none(self.debug().resume(choice(motion), 0).await?),
            ("evaluate", [expression]) => {
                let frame = session.frames(0).await?[0].id;
                each(self.debug().evaluate(frame, text(expression), Purpose::Watch).await?)
            }
            ("detach", []) => none(self.debug.take().expect("an attachment").detach().await?),
            ("run", [path, source]) => none(tokio::task::block_in_place(|| run(text(path), text(source)))),
            _ => panic!("no command {command} takes {given:?}"),
        })
    }

    fn switch(&mut self, session: Session) -> Vec<Vec<u8>> {
        self.session = session;
        Vec::new()
    }

    fn debug(&mut self) -> &mut Attachment {
        self.debug.as_mut().expect("an attachment")
    }

    async fn copy(&self, name: &str) -> Result<proto::Session, Error> {
        let mut data = Vec::new();
        self.session.export(None, &mut data).await?;
        self.client.import_session(ImportSessionRequest { name: name.into(), data, ..Default::default() }).await
    }
}

fn text(word: &Json) -> &str {
    word.as_str().expect("a string")
}

fn number(word: &Json) -> u32 {
    serde_json::from_value(word.clone()).expect("a number")
}

fn choice<E: TryFrom<i32>>(word: &Json) -> E {
    E::try_from(number(word).cast_signed()).ok().expect("a member of the enum")
}

fn read<M: Message + Default>(word: &Json) -> M {
    let bytes: Vec<u8> = serde_json::from_value(word.clone()).expect("bytes");
    M::decode(&*bytes).expect("a message")
}

fn each(messages: impl IntoIterator<Item = impl Message>) -> Vec<Vec<u8>> {
    messages.into_iter().map(|message| message.encode_to_vec()).collect()
}

fn none<T>(_: T) -> Vec<Vec<u8>> {
    Vec::new()
}

fn code_of(text: &str) -> Content {
    Content { data: text.into(), ..Default::default() }
}

async fn compile(ticket: Ticket) -> Result<Content, String> {
    let text = String::from_utf8(ticket.stub.unwrap_or_default().data).expect("text");
    if text == "bad" { Err("no good".into()) } else { Ok(code_of(&text.to_uppercase())) }
}

/// Each scope has one variable, and goes by its name.
#[derive(Default)]
struct Variables {
    i: i64,
    n: i64,
}

impl Inspector for Variables {
    type Scope = &'static str;
    type Value = i64;

    fn variables(&mut self, &name: &Self::Scope) -> Vec<(String, i64)> {
        vec![(name.into(), if name == "i" { self.i } else { self.n })]
    }

    fn describe(&mut self, value: &i64) -> Description {
        Description::new("int", value.to_string())
    }

    fn evaluate(&mut self, scope: Option<&Self::Scope>, name: &str, _: Purpose) -> Result<Option<i64>, String> {
        let scope = scope.filter(|&&scope| scope == name).ok_or("no such variable")?;
        Ok(Some(self.variables(scope)[0].1))
    }

    fn record(&mut self, &value: &i64) -> Recorded {
        Recorded::Value(value.into())
    }

    fn is_same_scope(&self, one: &Self::Scope, other: &Self::Scope) -> bool {
        one == other
    }
}

fn run(path: &str, text: &str) -> Result<(), Interrupted> {
    let debug = Debugger::connect("program", Options { evaluates: true, reports_changes: true, ..Options::default() });
    let statements = [2, 3, 5].map(|line| Range { line, ..Range::default() });
    let source =
        debug.source(path, text, &statements, [Procedure { name: "double".into(), first_line: 1, last_line: 3 }]);
    let (doubles, prints, calls) = (source.sites[0], source.sites[1], source.sites[2]);
    let variables = &mut Variables::default();
    let top_level = debug.frame(&source, None, "i");
    for i in 1..=3 {
        (variables.i, variables.n) = (i, i);
        debug.changed(Mutation::Variable(&"i", "i", Some(&i)), variables);
        debug.at(calls, variables)?;
        let _call = debug.frame(&source, Some("double"), "n");
        debug.at(doubles, variables)?;
        variables.n *= 2;
        debug.changed(Mutation::Variable(&"n", "n", Some(&(i * 2))), variables);
        debug.at(prints, variables)?;
        debug.output(&format!("{}\n", variables.n));
    }
    drop(top_level);
    debug.close(7);
    Ok(())
}
