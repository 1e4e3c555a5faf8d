//! Takes each command to the function that answers it.

mod copies;
mod daemon;
mod heap;
mod load;
mod serve;
mod sessions;
mod stack;
mod symbols;
mod values;
mod watch;

use std::process::ExitCode;

use clap::CommandFactory;
use stillframe_client::{Client, Session, proto::SymbolRef};

use crate::{
    answer::Answer,
    arguments::{Arguments, Command, Origin, SessionCommand},
    failure::Failure,
};

pub async fn run(Arguments { session, json, command }: Arguments) -> Result<ExitCode, Failure> {
    let session = session.as_deref();
    let answer = match command {
        Command::Serve(arguments) => return serve::serve(arguments, session, json).await,
        Command::Dap => return Ok(stillframe_dap::serve().await.map(|()| ExitCode::SUCCESS)?),
        Command::Health => daemon::health().await?,
        Command::Token => daemon::token()?,
        Command::Sessions => sessions::list(&Client::connect().await?).await?,
        Command::Load(arguments) if arguments.watch => return watch::watch(session, arguments, json).await,
        Command::Load(arguments) => load::load(&Client::connect().await?, session, &arguments).await?,
        Command::Import { file } => copies::import(&Client::connect().await?, session, &file).await?,
        Command::InSession(command) => in_session(&Client::connect().await?, session, command).await?,
        Command::Completions { shell } => completions(shell),
    };
    Ok(answer.print(json)?)
}

async fn in_session(client: &Client, key: Option<&str>, command: SessionCommand) -> Result<Answer, Failure> {
    let chosen = sessions::choose(client, key).await?;
    let session = &client.session(&chosen.id);
    match command {
        SessionCommand::Reset => sessions::reset(session, &chosen).await,
        SessionCommand::Close => sessions::close(session, &chosen).await,
        SessionCommand::Export { file, at } => copies::export(client, &chosen, at.revision, &file).await,
        SessionCommand::Fork { name, at } => copies::fork(client, &chosen, at.revision, name).await,
        SessionCommand::Modules => symbols::modules(session).await,
        SessionCommand::Members { module } => symbols::members(session, &module).await,
        SessionCommand::Resolve { name, context, origin } => {
            symbols::resolve(session, &name, scope(session, origin).await?, context).await
        }
        SessionCommand::Get { expression, origin } => {
            values::get(session, scope(session, origin).await?, &expression).await
        }
        SessionCommand::Set { expression, value, origin } => {
            values::set(session, scope(session, origin).await?, &expression, &value).await
        }
        SessionCommand::Stack => stack::stack(session).await,
        SessionCommand::Heap => heap::heap(session).await,
        SessionCommand::Why { object, origin } => heap::why(session, scope(session, origin).await?, &object).await,
    }
}

/// The symbol that `--from` names. `Resolve` would take an unknown one for the global scope, and so hide a typo.
async fn scope(session: &Session, origin: Origin) -> Result<Option<SymbolRef>, Failure> {
    let Some(path) = origin.from else { return Ok(None) };
    Ok(Some(session.symbol(path).await?.id.into()))
}

fn completions(shell: clap_complete::Shell) -> Answer {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_BIN_NAME"), &mut script);
    // The terminal would escape the tabs that indent it.
    let script = String::from_utf8_lossy(&script).replace('\t', "    ");
    Answer::new(script.lines().map(Into::into), serde_json::json!({ "script": script }))
}
