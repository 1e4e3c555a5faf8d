//! Keeping a mirror's secrets, and what its stops show, out of all that is stored.
//!
//! It works on a batch's effects, so no operation can get round it.

use std::sync::Arc;

use arcstr::ArcStr;

use super::rewriter::Rewriter;
use crate::*;

/// Knows which values are secrets. `name` is that of the variable, field or key that a value is stored under.
pub trait Censor {
    /// Hears all of a batch's values before any is judged, so their order does not matter.
    fn learn(&mut self, name: &str, value: &Value);

    fn is_secret(&self, name: &str, value: &Value) -> bool;

    /// What to call a field whose name is a secret.
    fn alias(&mut self, name: &ArcStr) -> Option<ArcStr>;

    /// A secret in a form that can be stored.
    fn seal(&self, secret: &Value) -> Vec<u8>;

    /// What it has learned that the session has yet to keep, in such a form too.
    fn lessons(&self) -> Option<Vec<u8>>;
}

impl Transaction<'_> {
    /// Call it after the last operation. With no censor, nothing is withheld.
    pub fn conceal(&mut self, mut censor: Option<&mut dyn Censor>) {
        let (state, is_fleeting) = (&*self.state, self.terms.is_fleeting);
        if let Some(censor) = &mut censor {
            let learn = &mut |name: &str, value: &Value| {
                censor.learn(name, value);
                None
            };
            let mut learner = Rewriter { state, leaf: learn, is_fleeting };
            self.effects().iter().for_each(|effect| _ = learner.effect(effect));
        }
        let change = |(index, effect)| Some((index, concealed(state, effect, &mut censor, is_fleeting)?));
        let changes = self.effects().iter().enumerate().filter_map(change).collect();
        self.replace_effects(changes, by_ticket);
        if let Some(sealed) = censor.and_then(|censor| censor.lessons()) {
            self.record(Effect::Lessons(self.state.revision, Some(sealed.into())));
        }
    }

    /// Has the name of a field that a stop first showed be stored, once the program is seen to have that field.
    pub(super) fn keep_name(&mut self, field: SymbolId) {
        if self.state.mirror.is_some()
            && !self.terms.is_fleeting
            && let Some(symbol) = self.state.symbols.get(field).filter(|it| it.is(Modifiers::FLEETING))
        {
            let modifiers = symbol.modifiers - Modifiers::FLEETING;
            self.record(redeclared(symbol, Declaration { modifiers, ..Declaration::clone(symbol) }));
        }
    }
}

impl Session {
    /// Takes its own present back, with secrets that it had only sealed. The past needs none, as it never shows them.
    pub fn reveal(&mut self, present: State) {
        self.state = present;
    }

    /// Withholds from history what has only now turned out to be secret, as a line of input does once it is a password.
    /// `store` hears of each commit that changes, with the state after it.
    ///
    /// It looks through all that came after the revision `since`, and about as much again. So the whole of history is
    /// searched for the first secret, and a program that has many is not slowed more and more.
    pub fn conceal_past(
        &mut self,
        censor: &mut dyn Censor,
        since: u64,
        mut store: impl FnMut(&Commit, &State),
    ) -> Option<()> {
        const LEAST_SEARCHED: usize = 100_000;
        let (mut room, censor) = (LEAST_SEARCHED, &mut Some(censor));
        let searched = self.history.commits().rev().take_while(|commit| {
            let (count, has_room) = (commit.effects.len(), room > 0);
            room = if commit.revision > since { room + count } else { room.saturating_sub(count) };
            has_room
        });
        let mut is_tainted =
            |it: &&Commit| it.effects.iter().any(|effect| concealed(&self.state, effect, censor, false).is_some());
        let first = searched.filter(&mut is_tainted).last()?.revision;

        let mut session = self.clone().until(first - 1).ok()?;
        for commit in self.history.commits().skip_while(|commit| commit.revision < first) {
            let (mut state, mut has_changed) = (session.state.clone(), false);
            let conceal = |effect: &Effect| {
                let new = concealed(&state, effect, censor, false).inspect(|_| has_changed = true);
                let effect = new.map_or_else(|| effect.clone(), |new| by_ticket(&state, new));
                state.apply(effect.clone()).map(|_| effect)
            };
            let effects = commit.effects.iter().map(conceal).collect::<Option<_>>()?;
            let commit = Commit::new(commit.revision, effects, commit.steps.clone(), commit.gap);
            if has_changed {
                store(&commit, &state);
            }
            session.replay(commit)?;
        }
        *self = session;
        Some(())
    }
}

/// What to record in place of an effect, if anything.
fn concealed(
    state: &State,
    effect: &Effect,
    censor: &mut Option<&mut dyn Censor>,
    is_fleeting: bool,
) -> Option<Effect> {
    if let Some(renamed) = censor.as_deref_mut().and_then(|censor| renamed(effect, censor)) {
        return Some(renamed);
    }
    let leaf = &mut |name: &str, value: &Value| {
        let withheld = censor.as_ref().filter(|censor| censor.is_secret(name, value)).map(|censor| {
            let sealed = if is_fleeting { Vec::new() } else { censor.seal(value) };
            Value::Withheld(Arc::new(Withheld { secret: Some(value.clone()), sealed }))
        });
        if is_fleeting { Some(Value::Fleeting(withheld.unwrap_or_else(|| value.clone()).into())) } else { withheld }
    };
    Rewriter { state, leaf, is_fleeting }.effect(effect)
}

/// Where objects serve as maps, a secret can be the name of a field.
fn renamed(effect: &Effect, censor: &mut dyn Censor) -> Option<Effect> {
    let Effect::Symbol(_, Some(symbol)) = effect else { return None };
    let name = symbol.is_named_by_data().then(|| censor.alias(&symbol.name))??;
    Some(redeclared(symbol, Declaration { name, ..Declaration::clone(symbol) }))
}

fn redeclared(symbol: &Symbol, declaration: Declaration) -> Effect {
    Effect::Symbol(symbol.id, Some(Arc::new(Symbol { declaration: declaration.into(), ..symbol.clone() })))
}

/// A key that is not stored cannot lead to its entry in a replay, so the entry's ticket does.
fn by_ticket(state: &State, effect: Effect) -> Effect {
    let replace = |Place { cell, path }: &Place, value: &Value| {
        let Cell::Entry(map, key @ (Value::Withheld(_) | Value::Fleeting(_))) = cell else { return None };
        let Contents::Map(entries) = &state.heap.get(*map)?.contents else { return None };
        let mut entry = Entry { key: key.clone(), value: entries.get(key)?.clone() };
        Compound::swap(&mut entry.value, path, value.clone())?;
        Some(Effect::Entry { map: *map, ticket: entries.ticket(key)?, entry: Some(Box::new(entry)) })
    };
    match &effect {
        Effect::Store(place, Some(value)) => replace(place, value).unwrap_or(effect),
        _ => effect,
    }
}
