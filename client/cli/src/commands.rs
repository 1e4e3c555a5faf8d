//! Takes each command to the function that answers it.

mod copies;
mod courier;
mod daemon;
mod heap;
pub mod history;
mod load;
pub mod questions;
mod rescope;
mod serve;
mod sessions;
mod stack;
mod symbols;
mod uses;
mod values;
mod watch;

use std::process::ExitCode;

use clap::CommandFactory;
use stillframe_client::Client;

use crate::{
    answer::Answer,
    arguments::{Arguments, At, Command, SessionCommand, Standpoint},
    failure::Failure,
    prompt,
    view::View,
};

pub async fn run(Arguments { session, json, command }: Arguments) -> Result<ExitCode, Failure> {
    let session = session.as_deref();
    let answer = match command {
        Command::Serve(arguments) => return serve::serve(*arguments, session, json).await,
        Command::Dap => return Ok(stillframe_dap::serve().await.map(|()| ExitCode::SUCCESS)?),
        Command::Debug(arguments) => return prompt::debug(session, arguments, json).await,
        Command::Mcp => return Ok(stillframe_mcp::serve(session.map(Into::into)).await.map(|()| ExitCode::SUCCESS)?),
        Command::Courier(arguments) => return courier::run(*arguments).await.map(|()| ExitCode::SUCCESS),
        Command::Health => daemon::health().await?,
        Command::Token { read_only } => daemon::token(read_only)?,
        Command::Sessions => sessions::list(&Client::connect().await?).await?,
        Command::Load(arguments) if arguments.watch => return watch::watch(session, arguments, json).await,
        Command::Load(arguments) => load::load(&Client::connect().await?, session, &arguments).await?,
        Command::Import { files, ephemeral } => {
            copies::import(&Client::connect().await?, session, &files, ephemeral).await?
        }
        Command::Rescope(arguments) if !arguments.files.is_empty() => rescope::offline(session, arguments)?,
        Command::Rescope(arguments) => rescope::live(&Client::connect().await?, session, arguments).await?,
        Command::InSession(command) => in_session(&Client::connect().await?, session, command).await?,
        Command::Completions { shell } => completions(shell),
    };
    Ok(answer.print(json)?)
}

async fn in_session(client: &Client, key: Option<&str>, command: SessionCommand) -> Result<Answer, Failure> {
    let chosen = sessions::choose(client, key).await?;
    let session = &client.session(&chosen.id);
    let view = |at| View::new(session, at);
    let view_from = |Standpoint { origin, at }| view(at).seen_from(origin);
    match command {
        SessionCommand::Reset => sessions::reset(session, &chosen).await,
        SessionCommand::Keep { undo } => sessions::keep(session, undo).await,
        SessionCommand::Close => sessions::close(session, &chosen).await,
        SessionCommand::Export { file, modules: false, at } => {
            copies::export(client, &chosen, at.revision, &file).await
        }
        SessionCommand::Export { file, at, .. } => copies::export_modules(client, &chosen, at.revision, &file).await,
        SessionCommand::Fork { name, at } => copies::fork(client, &chosen, at.revision, name).await,
        SessionCommand::Set { expression, value, origin } => {
            values::set(view(At::default()).seen_from(origin).await?, &expression, &value).await
        }
        SessionCommand::Modules(at) => symbols::modules(view(at)).await,
        SessionCommand::Members { module, at } => symbols::members(view(at), &module).await,
        SessionCommand::Resolve { name, context, standpoint } => {
            symbols::resolve(view_from(standpoint).await?, &name, context).await
        }
        SessionCommand::Get { expression, standpoint } => values::get(view_from(standpoint).await?, &expression).await,
        SessionCommand::History { expression, part, standpoint } => {
            history::history(view_from(standpoint).await?, &expression, part.extent()).await
        }
        SessionCommand::Ask(question) => questions::ask(session, questions::Asker::Shell(key), question).await,
        SessionCommand::Stack(at) => stack::stack(view(at)).await,
        SessionCommand::Heap(at) => heap::heap(view(at)).await,
        SessionCommand::Why { object, standpoint } => heap::why(view_from(standpoint).await?, &object).await,
        SessionCommand::Uses { name, standpoint } => uses::uses(view_from(standpoint).await?, &name).await,
    }
}

fn completions(shell: clap_complete::Shell) -> Answer {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_BIN_NAME"), &mut script);
    // The terminal would escape the tabs that indent it.
    let script = String::from_utf8_lossy(&script).replace('\t', "    ");
    Answer::new(script.lines(), serde_json::json!({ "script": script }))
}
