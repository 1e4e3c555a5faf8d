//! A toy interpreter with a debugger: `cargo run -p stillframe-client --example toy -- FILE`.
//!
//! `syntax` reads the language and `value` computes in it; neither knows of the debugger. `machine` reports to it,
//! and `inspect` answers it.

mod inspect;
mod machine;
mod syntax;
mod value;

use std::{env, error::Error, fs, path, process::ExitCode};

use stillframe_client::runtime::{Debugger, Options};

use crate::{machine::Machine, syntax::Program};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let path = path::absolute(env::args_os().nth(1).ok_or("usage: toy FILE")?)?;
    let text = fs::read_to_string(&path)?;
    let program = Program::parse(&text)?;

    let options = Options {
        language: "toy".into(),
        evaluates: true,
        assigns: true,
        reports_exceptions: true,
        reports_changes: true,
        ..Options::default()
    };
    let debugger = Debugger::connect("toy", options);
    let source = debugger.source(&path.to_string_lossy(), &text, &program.statements(), program.procedures());

    let outcome = Machine::new(&program, debugger.clone(), source).run();
    let code = u8::from(outcome.inspect_err(|failure| eprintln!("toy: {failure}")).is_err());
    debugger.close(code.into());
    Ok(code.into())
}
