//! Showing a value as `repr` would, with work that is bounded by the room for it.

use pyo3::{
    prelude::*,
    types::{PySlice, PyString, PyType},
};

use super::{Items, Unread, address_text, clip, module_text, peek, qualified_name};
use crate::interpreter::Obj;

/// `repr` refuses an integer of over 4,300 digits.
const LONGEST_INTEGER_BITS: usize = 14_000;
const DEEPEST: usize = 40;
/// The `repr` of a larger `Counter` or `OrderedDict` would take long.
const LARGEST_SORTED: usize = 1000;
/// Their `repr` is quick, and runs nothing else.
const SIMPLE: [&str; 17] = [
    "object",
    "NoneType",
    "bool",
    "float",
    "complex",
    "range",
    "ellipsis",
    "NotImplementedType",
    "type",
    "function",
    "builtin_function_or_method",
    "generator",
    "coroutine",
    "code",
    "decimal.Decimal",
    "datetime.date",
    "datetime.timedelta",
];

/// Gives the `repr` of a value that may run the program's code for it. Its failure ends the preview.
pub type OwnRepr<'a> = dyn FnMut(&Bound<PyAny>) -> PyResult<String> + 'a;

/// `repr(value)`, cut to a width.
pub fn preview(value: &Bound<PyAny>, width: usize, own_repr: &mut OwnRepr) -> PyResult<String> {
    let mut writer = Writer { text: String::new(), room: width as isize, open: Vec::new(), own_repr };
    writer.value(value)?;
    Ok(clip(writer.text, width))
}

/// The same with none of the program's code, so an object with a `__repr__` of its own shows as any object does.
pub fn gently(value: &Bound<PyAny>, width: usize) -> String {
    preview(value, width, &mut |it| Ok(address_text(it.into()))).unwrap_or_default()
}

struct Writer<'a, 'b> {
    text: String,
    room: isize,
    /// The addresses of the values that are being written.
    open: Vec<usize>,
    own_repr: &'a mut OwnRepr<'b>,
}

/// A value whose `repr` is a standard one that follows its parts.
struct Compound<'py> {
    opening: String,
    parts: Vec<(Label<'py>, Bound<'py, PyAny>)>,
    closing: String,
}

enum Label<'py> {
    None,
    Key(Bound<'py, PyAny>),
    Field(String),
}

impl Writer<'_, '_> {
    fn write(&mut self, text: &str) {
        self.text += text;
        self.room -= text.chars().count() as isize;
    }

    fn value(&mut self, value: &Bound<PyAny>) -> PyResult<()> {
        if self.room < 0 {
            return Ok(());
        }
        if let Some(text) = self.simple(value)? {
            self.write(&text);
            return Ok(());
        }
        // Each part takes at least its separator.
        let Some(Compound { opening, parts, closing }) = compound(value, self.room as usize / 2 + 1, self.own_repr)?
        else {
            let text = (self.own_repr)(value)?;
            self.write(&text);
            return Ok(());
        };
        let address = Obj::from(value).address();
        if self.open.contains(&address) || self.open.len() >= DEEPEST {
            self.write(&if opening.len() == 1 { format!("{opening}...{closing}") } else { "...".into() });
            return Ok(());
        }
        self.open.push(address);
        self.write(&opening);
        for (index, (label, part)) in parts.iter().enumerate() {
            self.write(if index == 0 { "" } else { ", " });
            match label {
                Label::None => {}
                Label::Key(key) => self.value(key).map(|()| self.write(": "))?,
                Label::Field(name) => self.write(&format!("{name}=")),
            }
            self.value(part)?;
        }
        self.write(&closing);
        self.open.pop();
        Ok(())
    }

    fn simple(&self, value: &Bound<PyAny>) -> PyResult<Option<String>> {
        let (object, py) = (Obj::from(value), value.py());
        Ok(Some(match shower(object).map(|base| (base, base.full_name())) {
            _ if value.is_instance_of::<Unread>() => "<property, not evaluated>".into(),
            _ if object.is_int() && object.int().is_none() => {
                let bits: usize = value.call_method0(intern!(py, "bit_length"))?.extract()?;
                let digits = (bits < LONGEST_INTEGER_BITS).then(|| object.repr_as(object.kind()).ok()).flatten();
                digits.unwrap_or_else(|| format!("<int of {bits} bits>"))
            }
            Some((base, "int")) if object.is_int() => object.repr_as(base)?,
            Some((base, "str" | "bytes" | "bytearray")) if base == object.kind() => {
                Obj::from(&value.get_item(PySlice::new(py, 0, self.room + 1, 1))?).repr_as(base)?
            }
            Some((_, "module")) if object.stored_as(intern!(py, "__path__")).is_none() || has_file(object) => {
                module_text(object)
            }
            Some((base, name)) if SIMPLE.contains(&name) => object.repr_as(base)?,
            _ => return Ok(None),
        }))
    }
}

fn has_file(module: Obj) -> bool {
    module.stored_as(intern!(module.py(), "__file__")).is_some_and(Obj::is_str)
}

/// The class that is written in C and whose `__repr__` a value has, if there is one.
fn shower(value: Obj<'_>) -> Option<Obj<'_>> {
    let name = intern!(value.py(), "__repr__");
    value.kind().lineage().find(|kind| kind.stored_as(name).is_some()).filter(|kind| !kind.is_mutable())
}

fn compound<'py>(value: &Bound<'py, PyAny>, most: usize, own_repr: &mut OwnRepr) -> PyResult<Option<Compound<'py>>> {
    let (object, py) = (Obj::from(value), value.py());
    let (base, name) = (shower(object), object.kind().name());
    let is_exact = base == Some(object.kind());
    let around = |opening: &str, parts, closing: &str| {
        Ok(Some(Compound { opening: opening.into(), parts, closing: closing.into() }))
    };
    let items = || {
        // Another thread may change it while it is read.
        let page = Items::of_any(value).page(0, most).unwrap_or_default();
        page.into_iter().map(|(key, item)| (key.map_or(Label::None, Label::Key), item)).collect()
    };
    let field = |name: Obj| Label::Field(name.string().unwrap_or_default());
    match base.map_or("", Obj::full_name) {
        "list" => around("[", items(), "]"),
        "dict" => around("{", items(), "}"),
        "tuple" => around("(", items(), if object.array().len() == 1 { ",)" } else { ")" }),
        "set" | "frozenset" if object.set_len() == Some(0) => around(&format!("{name}("), Vec::new(), ")"),
        "set" if is_exact => around("{", items(), "}"),
        "set" | "frozenset" => around(&format!("{name}({{"), items(), "})"),
        "collections.deque" if is_exact => match Obj::from(&value.getattr(intern!(py, "maxlen"))?).int() {
            Some(length) => around("deque([", items(), &format!("], maxlen={length})")),
            None => around("deque([", items(), "])"),
        },
        "collections.defaultdict" if is_exact => {
            let factory = preview(&value.getattr(intern!(py, "default_factory"))?, 2 * most, own_repr)?;
            around(&format!("defaultdict({factory}, {{"), items(), "})")
        }
        _ if matches!(name, "Counter" | "OrderedDict") && object.dict_len() > LARGEST_SORTED => {
            around(&format!("{name}({{"), items(), "})")
        }
        "types.SimpleNamespace" if is_exact => {
            around("namespace(", object.stored().take(most).map(|(name, it)| (field(name), it.own())).collect(), ")")
        }
        "method" => match object.method() {
            Some((_, receiver)) => around(
                &format!("<bound method {} of ", qualified_name(object)),
                vec![(Label::None, receiver.own())],
                ">",
            ),
            None => Ok(None),
        },
        _ => Ok(named_tuple(object).or_else(|| dataclass(value))),
    }
}

fn repr_function(value: Obj<'_>) -> Option<Obj<'_>> {
    value.kind().inherited(intern!(value.py(), "__repr__")).filter(|it| it.is_function())
}

fn named_tuple(value: Obj<'_>) -> Option<Compound<'_>> {
    let py = value.py();
    let module = repr_function(value)?.own().getattr(intern!(py, "__module__")).ok()?;
    let names = value
        .kind()
        .inherited(intern!(py, "_fields"))
        .filter(|_| Obj::from(&module).string().as_deref() == Some("collections"))?;
    let parts = names.array().iter().zip(value.array());
    let parts =
        parts.map(|(name, part)| Some((Label::Field((*name)?.string()?), (*part)?.own()))).collect::<Option<_>>()?;
    Some(Compound { opening: format!("{}(", value.kind().name()), parts, closing: ")".into() })
}

/// `dataclasses` writes its `__repr__` from text, and then wraps that against recursion.
fn dataclass<'py>(value: &Bound<'py, PyAny>) -> Option<Compound<'py>> {
    let (object, py) = (Obj::from(value), value.py());
    let code = repr_function(object)?.stored_as(intern!(py, "__wrapped__"))?.function()?.0.own();
    Obj::from(&code.getattr(intern!(py, "co_filename")).ok()?).string().filter(|file| file.starts_with('<'))?;
    let names = dataclass_fields(&value.get_type(), intern!(py, "repr"))?;
    // Its `__init__` may not have come as far as some.
    let parts = names
        .iter()
        .filter_map(|name| Some((Label::Field(Obj::from(name).string()?), peek(value, name).ok()?)))
        .collect();
    Some(Compound { opening: format!("{}(", qualified_name(object.kind())), parts, closing: ")".into() })
}

/// The names of those for which an option, such as `repr` or `compare`, is on.
pub fn dataclass_fields<'py>(
    class: &Bound<'py, PyType>,
    option: &Bound<'py, PyString>,
) -> Option<Vec<Bound<'py, PyAny>>> {
    let py = class.py();
    let fields = super::entries_of(
        &Obj::from(class).inherited(intern!(py, "__dataclass_fields__")).filter(|it| it.is_dict())?.own(),
    )
    .ok()?;
    let is_wanted = |field: &Bound<'py, PyAny>| {
        let sort = peek(&peek(field, intern!(py, "_field_type")).ok()?, intern!(py, "name")).ok()?;
        Some(Obj::from(&sort).string()? == "_FIELD" && Obj::from(&peek(field, option).ok()?).truth()?)
    };
    Some(fields.into_iter().filter(|(_, field)| is_wanted(field) == Some(true)).map(|(name, _)| name).collect())
}
