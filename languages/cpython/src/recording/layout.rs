//! How the values of each type are recorded. No `__repr__` of the program's is run, nor one that could go out of date.

use stillframe_client::proto::ObjectKind;

use super::hidden::Hidden;
use crate::{
    interpreter::{Member, Obj, Owned},
    showing::is_special,
};

/// Their texts never change.
const STEADY: [&str; 22] = [
    "code",
    "generator",
    "coroutine",
    "async_generator",
    "method_descriptor",
    "wrapper_descriptor",
    "getset_descriptor",
    "member_descriptor",
    "datetime.date",
    "datetime.time",
    "datetime.datetime",
    "datetime.timedelta",
    "datetime.timezone",
    "decimal.Decimal",
    "re.Pattern",
    "re.Match",
    "zoneinfo.ZoneInfo",
    "int",
    "float",
    "complex",
    "str",
    "bytes",
];
/// Nor do these, and no one can tell if one is kept a little longer.
const HARMLESS: [&str; 4] = ["complex", "range", "ellipsis", "NotImplementedType"];
/// CPython keeps their dead for reuse, and no one hears.
const REUSED: [&str; 8] = [
    "slice",
    "frame",
    "MemoryError",
    "_contextvars.Context",
    "method",
    "builtin_function_or_method",
    "_asyncio.FutureIter",
    "float",
];

/// The modules of the objects through which a test could reach every other.
const TEST_RUNNERS: [&str; 6] =
    ["_pytest.nodes", "_pytest.config", "_pytest.fixtures", "_pytest.terminal", "pluggy._manager", "pluggy._hooks"];

pub struct Layout {
    pub shape: Shape,
    pub collection: Option<Collection>,
    /// The class that is written in C and reads it, whatever a subclass overrides.
    pub base: usize,
    pub members: Vec<(Owned, Member)>,
    pub hidden: Option<Hidden>,
    /// Its values are the members of an enum.
    pub is_enum: bool,
    /// The recording will hear of their deaths.
    pub is_mortal: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// It has parts to follow.
    Object,
    /// Only a text, from its base.
    Steady,
    Harmless,
    /// Only its type and address.
    Faceless,
    Routine,
    Class,
    Module,
    Withheld,
    Uncaptured,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    List,
    Tuple,
    Deque,
    /// An element of a tree, whose items are its children.
    Element,
    Set,
    Dict,
    DefaultDict,
    OrderedDict,
}

impl Collection {
    fn of(base: Obj) -> Option<Self> {
        Some(match base.full_name() {
            "list" => Self::List,
            "tuple" => Self::Tuple,
            "collections.deque" => Self::Deque,
            "xml.etree.ElementTree.Element" => Self::Element,
            "set" | "frozenset" => Self::Set,
            "dict" => Self::Dict,
            "collections.defaultdict" => Self::DefaultDict,
            "collections.OrderedDict" => Self::OrderedDict,
            _ => return None,
        })
    }

    pub fn is_map(self) -> bool {
        matches!(self, Self::Dict | Self::DefaultDict | Self::OrderedDict)
    }
}

/// Whether a registry would hear of the deaths of its instances.
pub fn is_mortal(kind: Obj) -> bool {
    Layout::of(kind).is_mortal
}

impl Layout {
    pub fn in_a_test(kind: Obj) -> Self {
        let module_of = |class: Obj| class.stored_as(intern!(kind.py(), "__module__"))?.string();
        let (layout, mut modules) = (Self::of(kind), kind.lineage().filter_map(module_of));
        let is_runners = layout.shape == Shape::Object && modules.any(|it| TEST_RUNNERS.contains(&it.as_str()));
        if is_runners { Self { shape: Shape::Faceless, ..layout } } else { layout }
    }

    pub fn of(kind: Obj) -> Self {
        let py = kind.py();
        let built_in = || kind.bases().filter(|it| !it.is_mutable());
        let derives = |name, module| kind.lineage().any(|it| it.name() == name && is_from(it, module));
        let is_enum = derives("Enum", "enum");
        let collection = built_in().find_map(|base| Some((base, Collection::of(base)?))).filter(|_| !is_enum);
        let hidden = built_in().find_map(|base| Some((base, Hidden::of(base, base == kind)?)));
        let steady = built_in().find(|it| STEADY.contains(&it.full_name()));
        let is_reused = !kind.is_mutable() && REUSED.contains(&kind.full_name());
        let is_mortal = (kind.frees_plainly() || hidden.is_some()) && !is_reused;
        let members = members(kind, collection.is_some() || hidden.is_some());
        // A class with only empty slots hides nothing.
        let is_open = kind.is_mutable()
            && kind.bases().all(|it| it.is_mutable() == it.stored_as(intern!(py, "__slots__")).is_some())
            && built_in().count() == 1;
        let shower = kind.lineage().find(|it| it.stored_as(intern!(py, "__repr__")).is_some());
        let is_numpy_scalar = !kind.is_mutable()
            && kind.lineage().any(|it| {
                matches!(
                    it.full_name(),
                    "numpy.number" | "numpy.bool" | "numpy.bool_" | "numpy.character" | "numpy.datetime64"
                )
            });
        let (shape, base) = match kind.full_name() {
            _ if built_in().any(|it| it.full_name() == "type") => (Shape::Class, kind),
            _ if built_in().any(|it| it.full_name() == "module") => (Shape::Module, kind),
            _ if derives("_Environ", "os") => (Shape::Withheld, kind),
            "function" | "method" | "builtin_function_or_method" | "builtin_method" if !kind.is_mutable() => {
                (Shape::Routine, kind)
            }
            name if is_numpy_scalar || (HARMLESS.contains(&name) && !kind.is_mutable()) => (Shape::Harmless, kind),
            _ if !is_mortal && shower.is_some_and(|it| it.full_name() == "object") => (Shape::Faceless, kind),
            _ if !is_mortal => (Shape::Uncaptured, kind),
            _ if is_enum => (Shape::Object, kind),
            _ if let Some(base) = steady => (Shape::Steady, base),
            _ if let Some((base, _)) = collection => (Shape::Object, base),
            _ if let Some((base, _)) = hidden => (Shape::Object, base),
            _ if kind.has_dicts() || !members.is_empty() || is_open => (Shape::Object, kind),
            _ if shower.is_some_and(|it| it.full_name() == "object") => (Shape::Faceless, kind),
            _ => (Shape::Uncaptured, kind),
        };
        Self {
            shape,
            collection: collection.map(|it| it.1),
            base: base.address(),
            members,
            hidden: hidden.map(|it| it.1),
            is_enum,
            is_mortal,
        }
    }

    pub fn base<'py>(&self, value: Obj<'py>) -> Obj<'py> {
        value.kind().bases().find(|it| it.address() == self.base).unwrap_or(value.kind())
    }

    pub fn object_kind(&self) -> ObjectKind {
        self.collection.map_or(ObjectKind::Instance, |it| if it.is_map() { ObjectKind::Map } else { ObjectKind::List })
    }
}

fn is_from(class: Obj, module: &str) -> bool {
    class.stored_as(intern!(class.py(), "__module__")).and_then(Obj::string).is_some_and(|it| it == module)
}

/// Its slots. Those of a class that is written in C count only for the few whose changes are all seen.
fn members(kind: Obj, is_read_otherwise: bool) -> Vec<(Owned, Member)> {
    let py = kind.py();
    let is_exception = kind.bases().any(|it| it.full_name() == "BaseException");
    let is_seen = |owner: &Obj| {
        owner.is_mutable()
            || (!is_read_otherwise
                && matches!(owner.full_name(), "functools.partial" | "OSError" | "StopIteration" | "SystemExit"))
    };
    let of_owner = |owner: Obj<'_>| {
        let slots = owner.stored().filter(|(name, _)| name.string().is_some_and(|it| !is_special(&it)));
        Vec::from_iter(slots.filter_map(|(name, descriptor)| Some((name.keep(), owner.member_for(descriptor)?))))
    };
    let arguments = is_exception.then(|| (Obj::from(intern!(py, "args")).keep(), Member::arguments()));
    arguments.into_iter().chain(kind.bases().filter(is_seen).flat_map(of_owner)).collect()
}
