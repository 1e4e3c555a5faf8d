//! The rules of moving symbols between a file's table and the global one.

use std::sync::Arc;

use foldhash::HashSet;
use stillframe_expr::{Scalar, ScalarType};

use super::{lookup::Namespace, uses::Written, *};
use crate::{Error, Reason, Result, State, model::*};

/// Where a symbol is to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    Global,
    File(SymbolId),
}

/// Symbols that have moved together.
#[derive(Debug)]
pub struct Moves {
    pub before: State,
    pub after: State,
    /// In the order of their ids.
    pub symbols: Vec<SymbolId>,
    /// Those, and the members of the Enums among them.
    pub(crate) moved: HashSet<SymbolId>,
}

fn is_movable(kind: Kind) -> bool {
    matches!(kind, Kind::Variable | Kind::Type | Kind::Enum | Kind::Declare) || kind.is_procedure()
}

impl State {
    /// Where one of its annotations sends a symbol.
    pub(crate) fn destination(&self, symbol: &Symbol, Annotation { kind, data }: &Annotation) -> Result<Destination> {
        let title = || self.title(symbol);
        let malformed = || error!(BadAnnotation, "on {}: globalize takes no data, and filize one integer", title());
        let (from, table, destination) = match (kind, &data[..]) {
            (AnnotationKind::Globalize, []) => (Table::File, "a file's table", Destination::Global),
            (AnnotationKind::Filize, [file]) => {
                let id = integer(file).ok_or_else(malformed)?;
                let is_in_project = |module: &Symbol| [SymbolId::GLOBAL, module.project].contains(&symbol.project);
                let module = self.symbols.get(SymbolId(id)).filter(|it| it.kind == Kind::Module && is_in_project(it));
                ensure!(
                    module.is_some(),
                    UnknownFile,
                    "no standard module that {} could join has the id {id}",
                    title()
                );
                (Table::Global, "the global table", Destination::File(SymbolId(id)))
            }
            _ => return Err(malformed()),
        };
        ensure!(is_movable(symbol.kind), WrongScope, "{} is no variable, procedure or type", title());
        ensure!(self.table(symbol) == from, WrongScope, "{} is not in {table}", title());
        Ok(destination)
    }

    /// The one module that uses a symbol of the global table, if the symbol could be made private there.
    pub fn sole_user(&self, symbol: &Arc<Symbol>) -> Option<&Arc<Symbol>> {
        let is_first =
            self.unit(symbol).iter().all(|other| other.order >= symbol.order || other.parent != symbol.parent);
        let is_candidate = is_movable(symbol.kind) && self.table(symbol) == Table::Global && is_first;
        let users = is_candidate.then(|| self.users(symbol))?;
        let module = self.symbols.get(users.first()?.symbol.module).filter(|module| module.kind == Kind::Module)?;
        let is_exposed =
            |user: &User| matches!(symbol.kind, Kind::Type | Kind::Enum) && self.shared_root(user.symbol).is_some();
        let stays = [module.id, SymbolId::GLOBAL].contains(&symbol.module);
        let fits = |user: &User| user.symbol.module == module.id && !is_exposed(user);
        (users.iter().all(fits) && (stays || self.travels_well(symbol, module, &users))).then_some(module)
    }

    /// Nothing ties a variable to the module that declares it: no type, no bound, and no qualified use.
    fn travels_well(&self, symbol: &Symbol, to: &Symbol, users: &[User]) -> bool {
        let is_plain =
            symbol.kind == Kind::Variable && symbol.shape().symbol().is_none() && symbol.expressions().next().is_none();
        let is_qualified = |(written, _): &Written| {
            name::segments(&written.name).skip(1).any(|segment| self.profile.same_name(segment.name, &symbol.name))
        };
        let is_free = self.named(to.id, &symbol.name).next().is_none() && to.project == symbol.project;
        is_plain && is_free && !users.iter().any(|user| self.written_in(user.symbol).iter().any(is_qualified))
    }

    /// The member of the global table whose signature this declaration is part of.
    fn shared_root(&self, symbol: &Symbol) -> Option<&Arc<Symbol>> {
        let is_part = matches!(symbol.kind, Kind::Parameter | Kind::Field);
        let root = self.symbols.get(if is_part { symbol.parent } else { symbol.id })?;
        (self.table(root) == Table::Global && symbol.declared_type.is_some()).then_some(root)
    }
}

fn integer(value: &Value) -> Option<u64> {
    let Value::Scalar(whole @ (Scalar::Byte(_) | Scalar::Integer(_) | Scalar::Long(_) | Scalar::LongLong(_))) = value
    else {
        return None;
    };
    if let Ok(Scalar::LongLong(id)) = whole.coerce(ScalarType::LongLong) { Some(id as u64) } else { None }
}

impl Moves {
    /// Checks the moves against all that the session records, and counts the bodies that use a moved symbol.
    pub(crate) fn check(&self) -> Result<u64> {
        let (before, after) = (&self.before, &self.after);
        let mut named: Vec<_> = self.moved.iter().filter_map(|id| after.symbols.get(*id)).collect();
        named.sort_by_key(|symbol| symbol.id);
        named.iter().try_for_each(|symbol| self.check_name(symbol))?;

        let roots = self.symbols.iter().filter_map(|id| before.symbols.get(*id));
        let inside: Vec<_> = roots.flat_map(|root| before.subtree(root)).collect();
        let users = before.possible_users(named).into_iter().map(|user| (user.symbol, user.is_stale));
        let (mut seen, mut bodies, mut objections) = (HashSet::default(), 0, Vec::new());
        for (user, is_stale) in users.chain(inside.iter().map(|symbol| (*symbol, false))) {
            if seen.insert(Arc::as_ptr(user)) {
                let uses: Vec<_> = user.uses().cloned().collect();
                match self.check_declaration(user, is_stale).and_then(|()| self.check_body(user, &uses)) {
                    Ok(is_affected) => bodies += u64::from(is_affected),
                    Err(objection) => objections.push(objection),
                }
            }
        }
        Self::refuse_for(objections)?;
        inside.iter().try_for_each(|old| {
            let keeps_type = after.symbol(old.id)?.shape().is_same_type(old.shape());
            ensure!(keeps_type, NameCaptured, "{} would have other bounds there", before.title(old));
            Ok(())
        })?;
        Ok(bodies)
    }

    /// Checks that each name in a procedure's body means what it did, and says whether one of them has moved.
    /// `user` is the procedure as it was before.
    pub fn check_body(&self, user: &Symbol, uses: &[Use]) -> Result<bool> {
        let scope = if self.before.symbols.get(user.id).is_some() { user.id } else { user.module };
        let has_moved = |written: &Use| self.check_use(user, &(written.clone(), scope), scope, true);
        uses.iter().map(has_moved).try_fold(false, |any, has_moved| Ok(has_moved? || any))
    }

    /// Fails with the first of these refusals, and those like it.
    pub fn refuse_for(objections: Vec<Error>) -> Result<()> {
        const NAMED: usize = 5;
        let Some(reason) = objections.first().map(|first| first.reason) else { return Ok(()) };
        let alike: Vec<_> = objections.iter().filter(|it| it.reason == reason).map(|it| it.message.as_str()).collect();
        let others = if alike.len() > NAMED { format!("; and {} more", alike.len() - NAMED) } else { String::new() };
        Err(Error::new(reason, alike[..alike.len().min(NAMED)].join("; ") + &others))
    }

    fn check_declaration(&self, old: &Symbol, is_stale: bool) -> Result<()> {
        let Some(new) = self.after.symbols.get(old.id).filter(|_| !is_stale) else { return Ok(()) };
        let scope = self.after.declarer(new).scope;
        for written in self.before.written_in(old).into_iter().rev().skip(old.uses().count()) {
            let hidden = || {
                let (title, name) = (self.before.title(old), &written.0.name);
                error!(TypeNotVisible, "{title} could not share its type `{name}`; move both together")
            };
            let named = self.after.resolve_use(&written.0, scope).symbol().filter(|_| written.0.is_type);
            let is_exposed = named.zip(self.after.shared_root(new)).is_some_and(|(named, root)| {
                self.after.table(named) == Table::File
                    && (self.moved.contains(&named.id) || self.moved.contains(&root.id))
            });
            match self.check_use(old, &written, scope, false) {
                Err(_) if written.0.is_type && named.is_none() => return Err(hidden()),
                Ok(_) if is_exposed => return Err(hidden()),
                outcome => outcome?,
            };
        }
        Ok(())
    }

    fn check_use(&self, user: &Symbol, written: &Written, new_scope: SymbolId, is_body: bool) -> Result<bool> {
        let (old, new) = (self.before.meanings(written), self.after.meanings(&(written.0.clone(), new_scope)));
        // A name in a body may come to mean something, unless it stands alone under tiers, where it may belong to a
        // library that is not loaded. In a declaration, that would cost a variable its value.
        let may_gain = |index| {
            index > 0 || !self.before.profile.tiered_lookup || written.0.is_type && written.0.name.contains('.')
        };
        let differs = |(index, (old, new)): &(usize, (&Vec<_>, &Vec<_>))| {
            old != new && !(old.is_empty() && is_body && may_gain(*index))
        };
        let Some((_, (meant, _))) = old.iter().zip(&new).enumerate().find(differs) else {
            return Ok(old.iter().flatten().any(|id| self.moved.contains(id)));
        };
        let (title, name) = (self.before.title(user), &written.0.name);
        let lost = meant.iter().filter(|id| self.moved.contains(id)).find_map(|id| self.after.symbols.get(*id));
        Err(match lost {
            Some(lost) if self.after.table(lost) == Table::File && lost.module != user.module => {
                error!(StillReferenced, "{title} uses `{name}` from another file")
            }
            _ => error!(NameCaptured, "`{name}` in {title} would mean something else"),
        })
    }

    /// Names are compared after all have moved, so two symbols can swap.
    fn check_name(&self, symbol: &Arc<Symbol>) -> Result<()> {
        let after = &self.after;
        let is_type = |it: &Symbol| matches!(it.kind, Kind::Type | Kind::Enum);
        let rivals: Vec<_> = match after.table(symbol) {
            Table::Global if after.profile.tiered_lookup => {
                after.symbols.export_candidates(symbol.project, &symbol.name).collect()
            }
            Table::Global => after.symbols.candidates(SymbolId::GLOBAL, &symbol.name).collect(),
            _ if self.before.symbol(symbol.id)?.module == symbol.module && after.profile.tiered_lookup => Vec::new(),
            _ => after.symbols.candidates(symbol.module, &symbol.name).collect(),
        };
        let unit = after.unit(symbol);
        let rival = rivals.into_iter().find(|rival| {
            let shares_namespace = if is_type(symbol) {
                is_type(rival)
            } else {
                !is_type(rival) && after.belongs(rival.kind, Namespace::Values)
            };
            shares_namespace
                && after.profile.same_name(&rival.name, &symbol.name)
                && unit.iter().all(|it| it.id != rival.id)
        });
        let title =
            |symbol: &Symbol| self.before.symbols.get(symbol.id).map(|old| self.before.title(old)).unwrap_or_default();
        rival.map_or(Ok(()), |rival| {
            Err(Error::new(Reason::NameCollision, format!("{} would collide with {}", title(symbol), title(rival))))
        })
    }
}
