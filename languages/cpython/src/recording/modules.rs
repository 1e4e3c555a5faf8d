//! The variables of modules, and those that all modules see.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::atomic::{AtomicU64, Ordering},
};

use foldhash::HashMap;
use stillframe_client::proto::{Opaque, Value, value::Kind};
use stillframe_core::{Name, Packed, SourceId};

use super::{Body, Cause, Fields, Part, Scribe, Style, fields::Present, values::Reach};
use crate::{
    interpreter::{Builtins, Handle, Obj},
    showing::module_text,
};

const BOILERPLATE: [&str; 8] =
    ["builtins", "cached", "doc", "loader", "package", "spec", "annotations", "warningregistry"];

/// A module of the session's, whose variables some dict holds.
pub(super) struct Module {
    id: u64,
    namespace: Cell<Option<Handle>>,
    fields: RefCell<Fields>,
    /// How a variable that is found there is stored. What only a library's reach is not followed until code names it.
    style: Style,
}

/// Which dict each module has. One file can run as several modules, and the session has the latest.
pub(super) struct Homes {
    /// Tells them from those of every other heap.
    serial: u64,
    by_source: HashMap<SourceId, Rc<Module>>,
    /// How often a module has moved to another dict.
    moves: u64,
}

/// Says whether a frame's module is still the one that the session has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Home {
    serial: u64,
    id: u64,
    source: SourceId,
    namespace: Option<Handle>,
    moves: u64,
}

/// Whether a variable is one that every module has, and that no one wants to see.
pub fn is_hidden(name: Obj) -> bool {
    let is_listed = |it: &str| {
        it.strip_prefix("__").and_then(|it| it.strip_suffix("__")).is_some_and(|it| BOILERPLATE.contains(&it))
    };
    name.ascii().is_some_and(is_listed)
}

impl Module {
    fn new(id: u64, fields: Fields, style: Style) -> Rc<Self> {
        Rc::new(Self { id, namespace: Cell::new(None), fields: fields.into(), style })
    }
}

impl Home {
    pub fn is_of(&self, source: SourceId) -> bool {
        self.source == source
    }
}

impl Default for Homes {
    fn default() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self { serial: LAST.fetch_add(1, Ordering::Relaxed) + 1, by_source: HashMap::default(), moves: 0 }
    }
}

impl Homes {
    pub fn namespace_for(&self, source: SourceId) -> Option<Handle> {
        self.by_source.get(&source)?.namespace.get()
    }

    pub(super) fn namespaces(&self) -> impl Iterator<Item = Handle> {
        self.by_source.values().filter_map(|it| it.namespace.get())
    }

    pub fn namespace_of(&self, module: u64) -> Option<Handle> {
        self.by_source.values().find(|it| it.id == module)?.namespace.get()
    }
}

impl<'py> Scribe<'_, 'py> {
    #[inline]
    pub fn is_home(&self, home: Home, globals: Obj) -> bool {
        (home.serial, home.moves) == (self.heap.homes.serial, self.heap.homes.moves)
            && home.namespace.is_some_and(|it| self.heap.registry.names(it, globals))
    }

    /// Has the session's module show the variables of this dict.
    pub fn house(&mut self, source: SourceId, globals: Obj<'py>) -> Home {
        let (mirror, is_testing) = (&mut **self.mirror, self.language.is_testing());
        let module = self.heap.homes.by_source.entry(source).or_insert_with(|| {
            let style = if is_testing || mirror.sources.get(source).is_library { Style::Shallow } else { Style::Plain };
            Module::new(mirror.sources.symbol(source.top_level(), &mut mirror.batch), Fields::default(), style)
        });
        let (module, before) = (module.clone(), module.namespace.get());
        if !before.is_some_and(|it| self.heap.registry.names(it, globals)) {
            self.heap.homes.moves += u64::from(before.is_some());
            self.move_in(&module, globals);
        }
        Home {
            serial: self.heap.homes.serial,
            id: module.id,
            source,
            namespace: module.namespace.get(),
            moves: self.heap.homes.moves,
        }
    }

    /// A dialect knows its language's built-ins, so only those that the program changes are sent.
    pub fn house_builtins(&mut self) {
        let (builtins, mut fields) = (Builtins::get(self.py).namespace.bind(self.py), Fields::default());
        for (name, value) in Builtins::get(self.py).usual.bind(self.py) {
            if let Some(name) = self.name((&name).into()).filter(|_| !is_hidden((&name).into())) {
                *fields.part(name) = self.printed((&value).into());
            }
        }
        self.move_in(&Module::new(0, fields, Style::BuiltIn), builtins.into());
    }

    /// Stores in the global scope what Python's dialect needs to know.
    pub fn state_facts(&mut self) {
        let version = Builtins::of_sys(self.py, "hexversion").and_then(|it| Obj::from(&it).int());
        let facts = [("<python>", version.unwrap_or(0)), ("<ordered sets>", super::members::MOST_ORDERED as i64)];
        for (name, fact) in facts {
            self.batch().sighting();
            self.batch().store(0, name, fact);
        }
    }

    fn move_in(&mut self, module: &Rc<Module>, dict: Obj<'py>) {
        let known = self.heap.registry.find_namespace(dict);
        let handle = known.or_else(|| {
            Some(self.heap.shade(self.heap.registry.enter_namespace(dict)?, 0, Body::Namespace(Rc::default())))
        });
        module.namespace.set(handle);
        if let Some(Body::Namespace(modules)) = handle.map(|it| &mut self.heap.shadows[it.slot()].body) {
            *modules = modules.iter().filter(|it| it.id != module.id).chain([module]).cloned().collect();
        }
        self.because(Cause::Sighting, |it| it.refresh_module(module, dict));
    }

    /// Follows what some variables of a library's module reach.
    pub fn deepen(&mut self, home: Home, globals: Obj<'py>, names: &[Option<Obj<'py>>]) {
        let Some(module) = self.heap.homes.by_source.get(&home.source).filter(|it| it.style == Style::Shallow).cloned()
        else {
            return;
        };
        for (name, value) in names.iter().flatten().filter_map(|&name| Some((name, globals.entry(name)?))) {
            let is_whole = value.is_function() || value.is_module() || value.builtin().is_some();
            let Some(number) = self.name(name).filter(|_| !is_whole && !is_hidden(name)) else { continue };
            if value.is_class() {
                self.pack_class(value, Reach::Deep);
            } else if let part @ Part::Printed(..) = module.fields.borrow_mut().part(number) {
                self.because(Cause::Sighting, |it| {
                    it.replace(module.id, number, part, Some(value.own()), Style::Plain)
                });
            }
        }
    }

    /// Shows a variable that only a top level sees, such as a comprehension's, among its module's.
    pub fn store_inner(
        &mut self,
        home: Home,
        name: Name,
        part: &mut Part,
        value: Option<Obj<'py>>,
        outer: Option<Obj<'py>>,
    ) {
        match (value, outer) {
            (_, None) => self.store(home.id, name, part, value, Style::Plain),
            // The session has one variable where the program has two, so neither value would be right for every frame.
            (Some(_), Some(_)) => self.store_unseen(home.id, name, part, value),
            (None, Some(outer)) => {
                *part = Part::Unbound;
                self.because(Cause::Sighting, |it| {
                    it.replace(home.id, name, &mut Part::Unbound, Some(outer.own()), Style::Plain)
                });
            }
        }
    }

    pub(super) fn refresh_modules(&mut self, handle: Handle, modules: &[Rc<Module>], dict: Obj<'py>) -> usize {
        living_in(handle, modules).for_each(|module| self.refresh_module(module, dict));
        1 + 4 * dict.dict_len()
    }

    fn refresh_module(&mut self, module: &Module, dict: Obj<'py>) {
        let mut present = Present::new();
        for (_, name, value) in dict.entries(0).filter(|(_, name, _)| !is_hidden(*name)) {
            present.extend(self.name(name).map(|name| (name, value.own(), module.style)));
        }
        self.update_fields(module.id, &mut module.fields.borrow_mut(), &present, module.style);
    }

    pub(super) fn patch_modules(&mut self, handle: Handle, modules: &[Rc<Module>], dict: Obj<'py>, name: Obj<'py>) {
        let Some(number) = self.name(name).filter(|_| !is_hidden(name)) else { return };
        for module in living_in(handle, modules) {
            let style = if module.style == Style::Shallow { Style::Plain } else { module.style };
            self.update_field(module.id, &mut module.fields.borrow_mut(), number, dict.entry(name), style);
        }
    }

    pub(super) fn repeat_in_modules(&mut self, handle: Handle, modules: &[Rc<Module>], dict: Obj<'py>, name: Obj<'py>) {
        for module in living_in(handle, modules).filter(|it| it.style != Style::BuiltIn) {
            self.repeat_field(module.id, &module.fields.borrow(), name, dict.entry(name));
        }
    }

    pub(super) fn pack_module(&mut self, module: Obj) -> Packed {
        let text = module_text(module);
        let Some(id) = self.module_symbol(module) else { return self.words(module, text) };
        let shown = Some(Opaque { type_name: "module".into(), text }.into());
        Packed::Whole(Box::new(Value { shown, ..Kind::Symbol(id.into()).into() }))
    }

    pub(super) fn module_symbol(&self, module: Obj) -> Option<u64> {
        let namespace = self.heap.registry.find_namespace(module.own_dict()?)?;
        let Body::Namespace(modules) = &self.heap.shadows[namespace.slot()].body else { return None };
        living_in(namespace, modules).map(|it| it.id).find(|&id| id != 0)
    }
}

fn living_in(namespace: Handle, modules: &[Rc<Module>]) -> impl Iterator<Item = &Rc<Module>> {
    modules.iter().filter(move |it| it.namespace.get() == Some(namespace))
}
