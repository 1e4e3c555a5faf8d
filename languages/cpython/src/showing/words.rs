//! Texts that are found without running the program's code, and those of exceptions.

use pyo3::{create_exception, exceptions::PyException, prelude::*, types::PyType};

use crate::interpreter::Obj;

const LONGEST_MESSAGE: usize = 1000;
const LONGEST_LITERAL: usize = 100;

create_exception!(
    stillframe,
    Unable,
    PyException,
    "A request that cannot be met. A person is shown its message alone."
);

/// The text, or as many of its characters as fit with an ellipsis.
pub fn clip(mut text: String, width: usize) -> String {
    if text.len() > width && text.chars().nth(width).is_some() {
        text.truncate(text.char_indices().nth(width - 1).map_or(0, |(end, _)| end));
        text.push('…');
    }
    text
}

/// An exception on one line, as in `NameError: name 'x' is not defined`.
pub fn explain(py: Python, error: &PyErr) -> String {
    let (name, message) = (Obj::from(error.value(py)).kind().name(), message_of(error.value(py)));
    match () {
        () if error.is_instance_of::<Unable>(py) => message,
        () if message.is_empty() => name.into(),
        () => format!("{name}: {message}"),
    }
}

pub fn message_of(error: &Bound<PyAny>) -> String {
    let message = error.str().ok().and_then(|text| Obj::from(&text).string());
    message.map_or_else(|| "<its message cannot be shown>".into(), |it| clip(it, LONGEST_MESSAGE))
}

/// As `object.__repr__` gives it.
pub fn address_text(value: Obj) -> String {
    value.repr_as((&value.py().get_type::<PyAny>()).into()).unwrap_or_default()
}

/// That of a class, a function or a method. A method can wrap any callable, which might compute its name.
pub fn qualified_name(value: Obj) -> String {
    let py = value.py();
    let name = match (value.function(), value.method()) {
        (Some((_, name)), _) => return name.string().unwrap_or_default(),
        (_, Some((function, _))) if function.is_function() || function.is_class() => return qualified_name(function),
        (_, Some((function, _))) => return qualified_name(function.kind()),
        _ if value.is_class() => of_class(value, intern!(py, "__qualname__")),
        _ => value.own().getattr(intern!(py, "__qualname__")).ok(),
    };
    name.and_then(|name| Obj::from(&name).string()).unwrap_or_default()
}

/// An attribute that `type` gives every class, whatever a metaclass says.
pub fn of_class<'py>(class: Obj<'py>, name: impl Into<Obj<'py>>) -> Option<Bound<'py, PyAny>> {
    let py = class.py();
    let getter = Obj::from(&py.get_type::<PyType>()).inherited(name)?.own();
    getter.call_method1(intern!(py, "__get__"), (class.own(),)).ok()
}

/// A module's `repr`, which would run the import machinery.
pub fn module_text(module: Obj) -> String {
    let py = module.py();
    let spec = module.stored_as(intern!(py, "__spec__")).filter(|it| !it.is_none());
    let of_spec = |name| spec.and_then(|spec| spec.stored_as(name));
    let quoted = |text: Option<Obj>| text.filter(|it| it.is_str()).and_then(|it| it.repr_as(it.kind()).ok());
    let name = quoted(of_spec(intern!(py, "name"))).or_else(|| quoted(module.stored_as(intern!(py, "__name__"))));
    let name = name.unwrap_or_else(|| "'?'".into());
    let has_file = of_spec(intern!(py, "_set_fileattr")).is_none_or(|it| it.truth() == Some(true));
    let origin = of_spec(intern!(py, "origin"));
    match (quoted(origin.or_else(|| module.stored_as(intern!(py, "__file__")))), origin.and_then(Obj::string)) {
        (Some(file), _) if has_file => format!("<module {name} from {file}>"),
        (_, Some(origin)) => format!("<module {name} ({origin})>"),
        _ => format!("<module {name}>"),
    }
}

/// Whether its text says all about it.
pub fn is_literal(value: Obj) -> bool {
    fn within(value: Obj, room: &mut usize) -> bool {
        *room = room.saturating_sub(1);
        match value.is_tuple() {
            true => *room > 0 && value.array().iter().flatten().all(|&part| within(part, room)),
            false => value.is_scalar() && !value.float().is_some_and(f64::is_nan),
        }
    }
    within(value, &mut { LONGEST_LITERAL })
}
