//! Evaluating, assigning and completing in a frame.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use pyo3::{
    exceptions::{PyKeyError, PySyntaxError},
    prelude::*,
    types::{PyDict, PyString},
};

use super::scopes::Scope;
use crate::{
    interpreter::{Builtins, Obj},
    showing::{Unable, Unread, entries_of, names_of, peek},
};

type Any<'py> = Bound<'py, PyAny>;

const MOST_CACHED: usize = 256;
const INDEXABLE: [&str; 6] = ["list", "tuple", "str", "bytes", "range", "dict"];
const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except finally \
    for from global if import in is lambda nonlocal not or pass raise return try while with yield";

#[derive(Default)]
pub struct Expressions {
    compiled: RefCell<HashMap<String, (Py<PyAny>, Need)>>,
    /// Some statement has run, which may have made a variable in a function.
    pub may_have_extras: Cell<bool>,
}

/// Which of a frame's variables some code has to be given, and how.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// Those that it names. Most conditions need no more.
    Named,
    All,
    /// As globals, which is all that a lambda or a comprehension in it can see. It may also change them.
    Globals,
}

impl Need {
    /// It errs on the safe side.
    fn of(text: &str) -> Self {
        let has =
            |words: &[&str]| text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| words.contains(&it));
        match () {
            () if text.contains(":=") || has(&["lambda", "for"]) => Self::Globals,
            () if has(&["locals", "vars", "dir", "eval", "exec"]) => Self::All,
            () => Self::Named,
        }
    }
}

impl Expressions {
    pub fn evaluate<'py>(&self, scope: &Scope<'_, 'py>, expression: &str) -> PyResult<Any<'py>> {
        let (code, need) = self.compile(scope.object.py(), expression)?;
        self.run(scope, &code, need)
    }

    /// Evaluates an expression, or else runs statements.
    pub fn execute<'py>(&self, scope: &Scope<'_, 'py>, text: &str) -> PyResult<Option<Any<'py>>> {
        let py = scope.object.py();
        match self.compile(py, text) {
            Err(_) if text.contains("await") || text.contains("async") => self.execute_awaiting(scope, text),
            Err(error) if error.is_instance_of::<PySyntaxError>(py) => {
                self.run(scope, &compile(&PyString::new(py, text.trim()), "exec", false)?, Need::Globals).map(|_| None)
            }
            compiled => compiled.and_then(|(code, need)| self.run(scope, &code, need)).map(Some),
        }
    }

    fn execute_awaiting<'py>(&self, scope: &Scope<'_, 'py>, text: &str) -> PyResult<Option<Any<'py>>> {
        let (py, text) = (scope.object.py(), PyString::new(scope.object.py(), text.trim()));
        let compile = |mode| {
            Builtins::without_warnings(py, || Builtins::compile_awaiting(&text, intern!(py, "<debugger>"), mode))
        };
        match compile("eval") {
            Ok(code) => self.run(scope, &code, Need::Globals).map(Some),
            Err(_) => self.run(scope, &compile("exec")?, Need::Globals).map(|_| None),
        }
    }

    /// Assigns to a variable, an attribute or an item, and returns what it then holds.
    pub fn assign<'py>(&self, scope: &Scope<'_, 'py>, target: &str, value: &Any<'py>) -> PyResult<Any<'py>> {
        let (tree, node) = parse(value.py(), target)?;
        let part = |name: &str| {
            tree.setattr("body", node.getattr(name)?)?;
            self.run(scope, &compile(&tree, "eval", false)?, Need::Globals)
        };
        match sort(&node) {
            "Name" => {
                self.may_have_extras.set(true);
                scope.set(&node.getattr("id")?, Some(value)).map(|()| value.clone())
            }
            "Attribute" => {
                let (holder, name) = (part("value")?, node.getattr("attr")?.cast_into::<PyString>()?);
                holder.setattr(&name, value).and_then(|()| holder.getattr(name))
            }
            "Subscript" => {
                let (holder, key) = (part("value")?, part("slice")?);
                holder.set_item(&key, value).and_then(|()| holder.get_item(key))
            }
            _ => Err(Unable::new_err(format!("`{target}` is not a variable, an attribute or an item."))),
        }
    }

    /// The value of a name with attributes and indices, found without running any of the program's code.
    pub fn look<'py>(&self, scope: &Scope<'_, 'py>, expression: &str) -> PyResult<Any<'py>> {
        self.look_at(scope, &parse(scope.object.py(), expression)?.1)
    }

    pub fn complete(&self, scope: &Scope, text: &str) -> PyResult<Vec<String>> {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let tail = text.rsplit(|it| !is_word(it) && !".[]'\"".contains(it)).next().unwrap_or_default();
        let prefix = tail.rsplit(|it| !is_word(it)).next().unwrap_or_default();
        let mut names = match tail.strip_suffix(prefix).and_then(|it| it.strip_suffix('.')) {
            Some(owner) => self.attributes(scope, owner),
            None => {
                let builtins = Builtins::get(scope.object.py()).namespace.bind(scope.object.py());
                let variables =
                    [scope.visible()?, entries_of(&scope.globals())?, entries_of(builtins)?].into_iter().flatten();
                variables
                    .filter_map(|(name, _)| Obj::from(&name).string())
                    .chain(KEYWORDS.split_whitespace().map(Into::into))
                    .collect()
            }
        };
        names.retain(|name| name.starts_with(prefix) && (prefix.starts_with('_') || !name.starts_with("__")));
        Ok(names)
    }

    fn attributes(&self, scope: &Scope, expression: &str) -> Vec<String> {
        match (self.look(scope, expression), expression.split_once('[')) {
            (Ok(value), _) if !value.is_instance_of::<Unread>() => names_of(&value),
            // The text began inside brackets, as in `totals[account`.
            (Err(error), Some((_, inner))) if error.is_instance_of::<PySyntaxError>(scope.object.py()) => {
                self.attributes(scope, inner)
            }
            _ => Vec::new(),
        }
    }

    fn look_at<'py>(&self, scope: &Scope<'_, 'py>, node: &Any<'py>) -> PyResult<Any<'py>> {
        let part = |name: &str| self.look_at(scope, &node.getattr(name)?);
        let refusal = || Unable::new_err("that could run the program's code. Watch it instead.");
        match sort(node) {
            "Name" => self.evaluate(scope, &node.getattr("id")?.extract::<String>()?),
            "Constant" => node.getattr("value"),
            "UnaryOp" if sort(&node.getattr("op")?) == "USub" && sort(&node.getattr("operand")?) == "Constant" => {
                part("operand")?.neg()
            }
            "Attribute" => part("value")
                .and_then(|it| if it.is_instance_of::<Unread>() { Ok(it) } else { peek(&it, &node.getattr("attr")?) }),
            "Subscript" => {
                let (holder, key) =
                    (part("value")?, Some(part("slice")?).filter(|it| Obj::from(it).is_scalar()).ok_or_else(refusal)?);
                // A subclass's `__missing__` is passed over too.
                if let Ok(dict) = holder.cast::<PyDict>()
                    && !dict.contains(&key)?
                {
                    return Err(PyKeyError::new_err((key.unbind(),)));
                }
                let reader = Obj::from(&holder)
                    .kind()
                    .lineage()
                    .find(|it| it.stored_as(intern!(node.py(), "__getitem__")).is_some());
                if reader.is_some_and(|it| !it.is_mutable() && INDEXABLE.contains(&it.full_name())) {
                    holder.get_item(key)
                } else {
                    Err(refusal())
                }
            }
            _ => Err(refusal()),
        }
    }

    fn compile<'py>(&self, py: Python<'py>, expression: &str) -> PyResult<(Any<'py>, Need)> {
        if let Some((code, need)) = self.compiled.borrow().get(expression) {
            return Ok((code.bind(py).clone(), *need));
        }
        let (code, need) = (compile(&PyString::new(py, expression.trim()), "eval", false)?, Need::of(expression));
        let mut compiled = self.compiled.borrow_mut();
        if compiled.len() >= MOST_CACHED {
            compiled.clear();
        }
        compiled.insert(expression.into(), (code.clone().unbind(), need));
        Ok((code, need))
    }

    fn run<'py>(&self, scope: &Scope<'_, 'py>, code: &Any<'py>, need: Need) -> PyResult<Any<'py>> {
        let (py, globals) = (code.py(), scope.globals());
        if scope.is_global() {
            return complete(code, &globals);
        }
        let variables = if need == Need::Globals { globals.cast::<PyDict>()?.copy()? } else { PyDict::new(py) };
        if need == Need::Named {
            for name in code.getattr(intern!(py, "co_names"))?.try_iter()? {
                let name = name?;
                scope.get(&name).into_iter().try_for_each(|value| variables.set_item(&name, value))?;
            }
        } else {
            scope.visible()?.into_iter().try_for_each(|(name, value)| variables.set_item(name, value))?;
        }
        if need != Need::Globals {
            return Builtins::run(code, &globals, &variables);
        }
        let (before, outcome) = (variables.copy()?, complete(code, &variables));
        for (name, value) in entries_of(&variables)? {
            if !before.get_item(&name)?.is_some_and(|it| it.is(&value)) && !crate::recording::is_hidden((&name).into())
            {
                self.may_have_extras.set(true);
                scope.set(&name, Some(&value))?;
            }
        }
        for name in before.keys() {
            (!variables.contains(&name)?).then(|| scope.set(&name, None)).transpose()?;
        }
        outcome
    }
}

/// Evaluates code, and waits for it if it has an `await`.
fn complete<'py>(code: &Any<'py>, variables: &Any<'py>) -> PyResult<Any<'py>> {
    let (py, outcome) = (code.py(), Builtins::run(code, variables, variables)?);
    if code.getattr(intern!(py, "co_flags"))?.extract::<i32>()? & pyo3::ffi::CO_COROUTINE == 0 {
        return Ok(outcome);
    }
    Builtins::of_package(py, "_awaiting", "complete")?.call1((outcome,))
}

fn compile<'py>(source: &Any<'py>, mode: &str, as_tree: bool) -> PyResult<Any<'py>> {
    let py = source.py();
    Builtins::without_warnings(py, || Builtins::compile(source, intern!(py, "<debugger>"), mode, as_tree))
}

/// An expression's tree, and the node at its root.
fn parse<'py>(py: Python<'py>, expression: &str) -> PyResult<(Any<'py>, Any<'py>)> {
    let tree = compile(&PyString::new(py, expression.trim()), "eval", true)?;
    tree.getattr("body").map(|node| (tree, node))
}

fn sort<'py>(node: &Any<'py>) -> &'py str {
    Obj::from(node).kind().name().trim_start_matches("ast.")
}
