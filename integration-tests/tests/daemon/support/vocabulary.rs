//! Short ways to write the declarations and operations that many tests use.

use super::*;

/// `Public name As Long`.
pub fn long(name: &str) -> Def {
    public(name, "Long")
}

/// `Public name As declared`.
pub fn public(name: &str, declared: impl Into<DeclaredType>) -> Def {
    Def::variable(name).of(declared).public()
}

/// `Public Const name = expression`.
pub fn constant(name: &str, expression: &str) -> Def {
    Def::constant(name).equal_to(expression).public()
}

/// `Long(lower To upper)`.
pub fn longs(lower: &str, upper: &str) -> DeclaredType {
    DeclaredType::fixed_array("Long", [(lower, upper)])
}

/// A class with Initialize and Terminate, a `Ping` method, a number and a link to another of its kind.
pub fn probe() -> Def {
    let handlers = ["Class_Initialize", "Class_Terminate"].map(|name| Def::sub(name).private());
    Def::class("Probe").with([long("count"), public("other", "Probe"), Def::sub("Ping")]).with(handlers)
}

pub fn library(name: &str, modules: impl IntoIterator<Item = Def>) -> Def {
    Def::project(name).marked(Modifier::Library).with(modules)
}

pub fn referencing(project: Def, references: &[&str]) -> Def {
    Def { references: references.iter().map(|name| name.to_string()).collect(), ..project }
}

/// The module under `Option Base 1`.
pub fn base_one(module: Def) -> Def {
    let directives = Some(Directives { base: 1, ..Default::default() });
    Def { module: Some(ModuleHeader { directives, ..Default::default() }.into()), ..module }
}

pub fn line(line: u32) -> Option<Range> {
    Some(Range { line, column: 1, end_line: line, end_column: 9 })
}

/// An expression as a frame's code would write it.
pub fn within(frame: u64, expression: &str) -> Place {
    Place::frame(frame).expression(expression)
}

pub fn store(place: impl Into<Place>, to: impl Into<Operand>) -> Operation {
    SetValueRequest { place: Some(place.into()), to: Some(to.into()), ..Default::default() }.into()
}

pub fn push(call: Call) -> Operation {
    PushFrameRequest { frame: Some(push_frame_request::Frame::Call(call)), ..Default::default() }.into()
}

pub fn replace(module: Def) -> Operation {
    ReplaceModuleRequest { definition: Some(module), ..Default::default() }.into()
}

pub fn names(symbols: &[Symbol]) -> Vec<&str> {
    symbols.iter().map(|symbol| symbol.name.as_str()).collect()
}

/// The symbols at fault, each with its reason, sorted.
pub fn faults(diagnostics: &[Diagnostic]) -> Vec<(&str, Reason)> {
    let mut faults: Vec<_> = diagnostics.iter().map(|fault| (fault.path.as_str(), fault.reason())).collect();
    faults.sort();
    faults
}

/// The symbols that a batch reported, each with its fate, sorted.
pub fn fates(receipt: &Receipt) -> Vec<(&str, Fate)> {
    let mut fates: Vec<_> = receipt.changes.iter().map(|change| (change.path.as_str(), change.fate())).collect();
    fates.sort();
    fates
}

pub fn deriving(class: &str, bases: &[&str]) -> Def {
    let bases = bases.iter().map(|base| (*base).into()).collect();
    Def { module: Some(ModuleHeader { bases, ..Default::default() }.into()), ..Def::class(class) }
}
