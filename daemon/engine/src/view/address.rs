//! Finding symbols by where they are, and saying where they are.

use std::sync::Arc;

use crate::{Result, State, model::*};

impl State {
    /// The first project that is no library, or else the global scope.
    pub fn default_scope(&self) -> SymbolId {
        let main = self.symbols.projects().filter(|project| !project.is(Modifiers::LIBRARY));
        main.min_by_key(|project| project.order).map_or(SymbolId::GLOBAL, |project| project.id)
    }

    /// What a symbol directly contains, in the order of declaration.
    pub fn members(&self, parent: SymbolId) -> impl DoubleEndedIterator<Item = &Arc<Symbol>> {
        self.members_from(parent, 0)
    }

    /// The members whose [`Symbol::order`] is at least `start`.
    pub fn members_from(&self, parent: SymbolId, start: u32) -> impl DoubleEndedIterator<Item = &Arc<Symbol>> {
        self.symbols.members(parent, start..=u32::MAX)
    }

    pub(crate) fn members_of_kind(&self, parent: SymbolId, kind: Kind) -> impl Iterator<Item = &Arc<Symbol>> {
        self.members(parent).filter(move |member| member.kind == kind)
    }

    /// The symbols of this name in a scope, whatever their access. A module's include the members of its Enums.
    pub(crate) fn named<'a>(&'a self, scope: SymbolId, name: &str) -> impl Iterator<Item = &'a Arc<Symbol>> {
        self.symbols.candidates(scope, name).filter(move |symbol| self.profile.same_name(&symbol.name, name))
    }

    /// The one symbol with this key.
    pub(crate) fn member(&self, parent: SymbolId, name: &str, kind: Kind) -> Option<&Arc<Symbol>> {
        self.named(parent, name).find(|symbol| symbol.kind == kind && symbol.parent == parent)
    }

    /// A symbol and those that contain it, innermost first.
    pub(crate) fn lineage(&self, id: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        std::iter::successors(self.symbols.get(id), |symbol| self.symbols.get(symbol.parent))
    }

    /// The lexical scopes that a symbol is, or is in, innermost first.
    pub fn scopes(&self, id: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        // A procedure that has moved to the global scope still sees the file that holds its body.
        let home = move || {
            self.lineage(id).last().filter(|it| it.kind.is_procedure()).and_then(|it| self.symbols.get(it.module))
        };
        self.lineage(id).filter(|symbol| symbol.kind.is_scope()).chain(std::iter::once_with(home).flatten())
    }

    /// Every symbol in order, from an id on.
    pub fn symbols_from(&self, start: SymbolId) -> impl Iterator<Item = &Arc<Symbol>> {
        self.symbols.from(start)
    }

    /// The innermost class that contains a symbol.
    pub(crate) fn class_around(&self, id: SymbolId) -> Option<SymbolId> {
        self.lineage(id).skip(1).find(|scope| scope.kind == Kind::Class).map(|class| class.id)
    }

    /// A symbol and all that it contains, each before its members.
    pub(crate) fn subtree<'a>(&'a self, root: &'a Arc<Symbol>) -> impl Iterator<Item = &'a Arc<Symbol>> {
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let symbol = pending.pop()?;
            if !symbol.kind.is_variable() {
                pending.extend(self.members(symbol.id).rev());
            }
            Some(symbol)
        })
    }

    /// The module or class of this id.
    pub fn module(&self, id: SymbolId) -> Result<&Arc<Symbol>> {
        self.symbol_that_is(id, "module or class", Kind::is_module)
    }

    pub fn class(&self, id: SymbolId) -> Result<&Arc<Symbol>> {
        self.symbol_that_is(id, "class", |kind| kind == Kind::Class)
    }

    /// A procedure, or a module for its top-level code.
    pub fn runnable(&self, id: SymbolId) -> Result<&Arc<Symbol>> {
        // Without tiers, a class's body is a scope that code runs in, and that may lie within a procedure.
        let runs_class_bodies = !self.profile.tiered_lookup;
        let runs = |kind: Kind| kind.is_procedure() || kind == Kind::Module || runs_class_bodies && kind == Kind::Class;
        self.symbol_that_is(id, "procedure", runs)
    }

    fn symbol_that_is(&self, id: SymbolId, wanted: &str, accepts: impl Fn(Kind) -> bool) -> Result<&Arc<Symbol>> {
        ensure!(id != SymbolId::GLOBAL, BadRequest, "name a {wanted}");
        let symbol = self.symbol(id)?;
        ensure!(accepts(symbol.kind), WrongKind, "{} is not a {wanted}", self.title(symbol));
        Ok(symbol)
    }

    /// The symbol at a path or an address. A variable is no rival to a procedure, class or type of its name.
    pub fn find(&self, path: &str) -> Result<&Arc<Symbol>> {
        self.search(path, has_members)?.map_or_else(|| self.find_strictly(path), Ok)
    }

    /// The same where a variable may well be meant, so that a path which fits both is ambiguous.
    pub fn find_strictly(&self, path: &str) -> Result<&Arc<Symbol>> {
        self.search(path, |_| true)?.ok_or_else(|| error!(SymbolNotFound, "no symbol is defined at `{path}`"))
    }

    fn search(&self, path: &str, is_wanted: fn(Kind) -> bool) -> Result<Option<&Arc<Symbol>>> {
        let mut segments = name::segments(path).peekable();
        let starts = match segments.next_if(|segment| segment.is_root) {
            None => vec![self.default_scope(), SymbolId::GLOBAL],
            Some(root) if root.name.is_empty() => vec![SymbolId::GLOBAL, self.default_scope()],
            Some(root) => Vec::from_iter(self.member(SymbolId::GLOBAL, root.name, Kind::Project).map(|root| root.id)),
        };
        let segments: Vec<_> = segments.take(Limits::NESTING + 2).filter(|it| !it.name.is_empty()).collect();
        for start in starts {
            let found = self.follow(start, &segments, is_wanted);
            match found[..] {
                [] => {}
                [symbol] => return Ok(Some(symbol)),
                _ => return Err(self.ambiguity(path, &found)),
            }
        }
        Ok(None)
    }

    /// With no suffix, a segment means the symbol that needs none, if there is one.
    fn follow(&self, start: SymbolId, segments: &[name::Segment], is_wanted: fn(Kind) -> bool) -> Vec<&Arc<Symbol>> {
        let mut found = Vec::from_iter(self.symbols.get(start));
        let mut parents = vec![start];
        for (count, segment) in (1..).zip(segments) {
            let fits = if count < segments.len() { has_members } else { is_wanted };
            let named = parents.iter().flat_map(|parent| self.named(*parent, segment.name));
            found = named.filter(|symbol| fits(symbol.kind)).collect();
            parents = found.iter().map(|symbol| symbol.id).collect();
            let matches = |symbol: &&Arc<Symbol>| symbol.kind.suffix() == segment.suffix;
            if segment.suffix.is_some() || found.iter().any(matches) {
                found.retain(matches);
                // `State.Open` may still mean a member of the Enum beside `Property Get State`.
                let is_enum = |id: &SymbolId| self.symbols.get(*id).is_some_and(|symbol| symbol.kind == Kind::Enum);
                parents.retain(|id| found.iter().any(|symbol| symbol.id == *id) || is_enum(id));
            }
        }
        found
    }

    /// The readable name of a symbol. The main project's name is left out.
    pub fn path(&self, symbol: &Symbol) -> String {
        let main = self.default_scope();
        let parents = self.lineage(symbol.parent).take_while(|parent| parent.id != main);
        let own = (symbol.kind != Kind::PredeclaredInstance).then_some(&symbol.name);
        let mut names: Vec<_> =
            own.into_iter().chain(parents.map(|parent| &parent.name)).map(|name| name::quoted(name)).collect();
        names.reverse();
        names.join(".")
    }

    /// Whether the last names of a symbol's path are these: `Post` or `Ledger.Post`.
    ///
    /// As for a runtime's own function breakpoints, a name stands for its repeats too, and may have dots of its own.
    pub(crate) fn path_ends_with(&self, symbol: &Symbol, names: &str) -> bool {
        fn backwards(path: &str) -> impl Iterator<Item = &str> {
            path.rsplit('.').map(|name| name.trim_matches(['[', ']']))
        }
        let lineage = [symbol].into_iter().chain(self.lineage(symbol.parent).map(Arc::as_ref));
        let mut own = lineage.flat_map(|it| backwards(&it.name));
        let is_named = |own, name| [own, name::without_repeat(own)].iter().any(|it| self.profile.same_name(it, name));
        backwards(names).all(|name| own.next().is_some_and(|own| is_named(own, name)))
    }

    /// Looks from an id on for a procedure whose path ends in these names. With none, it gives the id to go on from.
    pub fn seek_procedure(&self, names: &str, from: SymbolId) -> Option<SymbolId> {
        self.symbols.from(from).try_fold(from, |_, it| {
            (!(it.kind.is_procedure() && self.path_ends_with(it, names))).then_some(SymbolId(it.id.0 + 1))
        })
    }

    /// The name that a client knows a type by: an intrinsic one's own, or a path.
    pub fn type_path(&self, shape: &Shape) -> String {
        shape.symbol().and_then(|symbol| self.path_of(symbol)).unwrap_or_else(|| match shape {
            Shape::Record(record) => record.name.to_string(),
            _ => shape.to_string(),
        })
    }

    /// The inverse of [`Self::type_path`]. As in a declaration, an unknown name is a type from outside.
    pub fn find_type(&self, path: &str) -> Shape {
        let fixed_string = || path.strip_prefix("String * ")?.parse().ok().map(Shape::FixedString);
        let declared = |suffix| match self.find(&format!("{path}{suffix}")).ok()? {
            class if class.kind == Kind::Class => Some(Shape::Class(class.id, class.name.clone())),
            named => matches!(named.kind, Kind::Type | Kind::Enum).then(|| named.shape().clone()),
        };
        let known = Shape::intrinsic(path)
            .or_else(fixed_string)
            .or_else(|| ["]Type", "]Enum", ""].into_iter().find_map(declared));
        known.unwrap_or_else(|| Shape::Foreign(path.into()))
    }

    /// The path of a symbol that may be gone.
    pub fn path_of(&self, id: SymbolId) -> Option<String> {
        self.symbols.get(id).map(|symbol| self.path(symbol))
    }

    /// A path that tells the symbol from others of its name: `Depot#Ledger.Total]Let`.
    pub fn address(&self, symbol: &Symbol) -> String {
        let segment = |symbol: &Symbol| match symbol.kind.suffix() {
            Some(suffix) => format!("{}]{suffix}", name::quoted(&symbol.name)),
            None => name::quoted(&symbol.name).into_owned(),
        };
        let inside = [symbol].into_iter().chain(self.lineage(symbol.parent).map(Arc::as_ref));
        let mut segments: Vec<_> = inside.filter(|symbol| symbol.kind != Kind::Project).map(segment).collect();
        segments.reverse();
        let root = self.symbols.get(symbol.project).map(|project| segment(project)).unwrap_or_default();
        format!("{root}#{}", segments.join("."))
    }
}

fn has_members(kind: Kind) -> bool {
    kind.is_scope() || matches!(kind, Kind::Enum | Kind::Type)
}
