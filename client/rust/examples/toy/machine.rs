//! Runs a program, and tells the debugger of each task, frame, statement, store, failure and line of output.

use std::{collections::VecDeque, io};

use stillframe_client::{
    proto::Thrown,
    runtime::{Debugger, Frame, Mutation, Source},
};

use crate::{
    syntax::Program,
    value::{Environment, Table, Value},
};

pub struct Machine<'a> {
    program: &'a Program<'a>,
    pub debugger: Debugger<Table>,
    source: Source,
    globals: Table,
    parked: VecDeque<Task>,
    spawned: u64,
}

#[derive(Default)]
pub struct Task {
    /// Its number and name. The main task has neither.
    label: Option<(u64, String)>,
    calls: Vec<Call>,
}

struct Call {
    /// The index of its next line.
    next: usize,
    locals: Table,
    catches: bool,
    /// The debugger shows the frame for as long as the call lasts, parked or not.
    _frame: Frame<Table>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, debugger: Debugger<Table>, source: Source) -> Self {
        Self { program, debugger, source, globals: Table::default(), parked: VecDeque::new(), spawned: 0 }
    }

    pub fn run(&mut self) -> Result<(), String> {
        let frame = self.debugger.frame(&self.source, None, self.globals.clone());
        let call = Call { next: 0, locals: self.globals.clone(), catches: false, _frame: frame };
        self.parked.push_back(Task { label: None, calls: vec![call] });
        while let Some(mut task) = self.parked.pop_front() {
            let _running = task.label.as_ref().map(|(key, name)| self.debugger.task(*key, name));
            self.resume(&mut task)?;
            self.parked.extend(Some(task).filter(|task| !task.calls.is_empty()));
        }
        Ok(())
    }

    /// Runs a task until it yields or ends.
    pub fn resume(&mut self, task: &mut Task) -> Result<(), String> {
        let (lines, debugger) = (&self.program.lines, self.debugger.clone());
        while let Some(call) = task.calls.last_mut() {
            let Some(line) = lines.get(call.next) else {
                task.calls.pop();
                continue;
            };
            if line.is_statement() {
                debugger.at(self.source.site(line.number, 0), self).map_err(|end| end.to_string())?;
            }
            call.next += 1;
            let locals = call.locals.clone();
            match line.words[..] {
                ["yield"] => break,
                ["fn", ..] => call.next = line.partner + 1,
                ["if" | "while", ref condition @ ..] => {
                    if !matches!(self.environment(&locals).evaluate(condition)?, Value::Truth(true)) {
                        call.next = line.partner + 1;
                    }
                }
                ["end"] => match lines[line.partner].words[0] {
                    "fn" => drop(task.calls.pop()),
                    "while" => call.next = line.partner,
                    _ => {}
                },
                _ => self.execute(&line.words, &locals, task).or_else(|message| self.unwind(message, task))?,
            }
        }
        Ok(())
    }

    /// Runs a statement that is no block. A call is left on the task, for it to go on with.
    pub fn execute(&mut self, words: &[&str], locals: &Table, task: &mut Task) -> Result<(), String> {
        let environment = self.environment(locals);
        match *words {
            [path, "=", ref value @ ..] => self.store(locals, path, environment.evaluate(value)?)?,
            ["print", ref value @ ..] => {
                let text = format!("{}\n", environment.evaluate(value)?);
                print!("{text}");
                self.debugger.output(&text);
            }
            ["read", path] => {
                let line = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
                self.store(locals, path, environment.evaluate(&[line.trim()])?)?;
            }
            ["fail", ref message @ ..] => return Err(message.join(" ")),
            [keyword @ ("call" | "try"), name, ref arguments @ ..] => {
                task.calls.push(Call { catches: keyword == "try", ..self.enter(name, arguments, locals)? });
            }
            ["spawn", name, ref arguments @ ..] => {
                self.spawned += 1;
                let title = format!("{name} {}", self.spawned);
                let _running = self.debugger.task(self.spawned, &title);
                let calls = vec![self.enter(name, arguments, locals)?];
                self.parked.push_back(Task { label: Some((self.spawned, title)), calls });
            }
            _ => return Err(format!("`{}` is no statement", words.join(" "))),
        }
        Ok(())
    }

    pub fn store(&mut self, locals: &Table, path: &str, value: Value) -> Result<(), String> {
        let (table, name) = self.environment(locals).locate(path)?;
        table.borrow_mut().insert(name.into(), value.clone());
        let record = Value::Record(table.clone());
        let mutation = match path.contains('.') {
            true => Mutation::Field(&record, name, Some(&value)),
            false => Mutation::Variable(&table, name, Some(&value)),
        };
        self.debugger.clone().changed(mutation, self);
        Ok(())
    }

    pub fn environment<'s>(&'s self, locals: &'s Table) -> Environment<'s> {
        Environment { locals, globals: &self.globals }
    }

    fn enter(&self, name: &str, arguments: &[&str], caller: &Table) -> Result<Call, String> {
        let (start, locals) = (self.program.function(name)?, Table::default());
        for (parameter, argument) in self.program.lines[start].words[2..].iter().zip(arguments) {
            locals.borrow_mut().insert(parameter.to_string(), self.environment(caller).evaluate(&[argument])?);
        }
        let frame = self.debugger.frame(&self.source, Some(name), locals.clone());
        Ok(Call { next: start + 1, locals, catches: false, _frame: frame })
    }

    /// Leaves every call up to the nearest `try`.
    fn unwind(&mut self, message: String, task: &mut Task) -> Result<(), String> {
        let catcher = task.calls.iter().rposition(|call| call.catches);
        let (type_name, uncaught) = ("Failure".into(), catcher.is_none());
        let thrown = Thrown { type_name, message: message.clone(), uncaught, ..Thrown::default() };
        self.debugger.clone().raised(thrown, self).map_err(|end| end.to_string())?;
        task.calls.truncate(catcher.ok_or(message)?);
        Ok(())
    }
}
