//! Runs a Rhai script with a debugger: `cargo run -p debug-rhai -- SCRIPT`.
//!
//! `script` finds the statements, `follower` reports what the engine does, and `inspect` answers questions.

mod follower;
mod inspect;
mod script;

use std::{cell::RefCell, env, error::Error, fs, process::ExitCode, rc::Rc};

use rhai::{Engine, OptimizationLevel, debugger::DebuggerCommand};
use stillframe_client::{
    proto::Words,
    runtime::{Debugger, Options},
};

use crate::{follower::Follower, script::Script};

fn main() -> ExitCode {
    let words = Words { for_null: "()".into(), ..Words::default() };
    let options = Options { language: "rhai".into(), words, evaluates: true, assigns: true, ..Options::default() };
    let debugger = Debugger::connect("rhai", options);
    let Err(failure) = run(&debugger) else {
        debugger.close(0);
        return ExitCode::SUCCESS;
    };
    eprintln!("debug-rhai: {failure}");
    debugger.fail(1, failure.to_string().lines().next().unwrap_or_default());
    ExitCode::FAILURE
}

fn run(debugger: &Debugger<usize>) -> Result<(), Box<dyn Error>> {
    let path = fs::canonicalize(env::args_os().nth(1).ok_or("usage: debug-rhai SCRIPT")?)?;
    let text = fs::read_to_string(&path)?;
    let mut engine = Engine::new();
    // The optimizer would take statements away.
    engine.set_optimization_level(OptimizationLevel::None);
    let script = Rc::new(Script::new(engine.compile(text.trim_start_matches('\u{feff}'))?));

    let source = debugger.source(&path.to_string_lossy(), &text, &script.statements, script.procedures());
    let follower = RefCell::new(Follower::new(debugger.clone(), source, script.clone()));
    #[expect(deprecated, reason = "this is how Rhai marks what may change")]
    engine.register_debugger(
        |_, state| state,
        move |context, event, node, _, _| {
            follower.borrow_mut().hear(context, event, node)?;
            // Any other answer would hide statements. Stillframe decides where a step ends.
            Ok(DebuggerCommand::StepInto)
        },
    );
    let debugger = debugger.clone();
    engine.on_print(move |line| {
        println!("{line}");
        debugger.output(&format!("{line}\n"));
    });
    Ok(engine.run_ast(&script.ast)?)
}
