//! Keeping a mirror's secrets, and what its stops show, out of all that is stored.
//!
//! It works on a batch's effects, so no operation can get round it.

use std::sync::Arc;

use arcstr::ArcStr;
use stillframe_expr::Scalar;

use super::Transaction;
use super::{
    kept::{Starts, after_secret},
    rewriter::Rewriter,
    screen::Screen,
};
use crate::{
    Result,
    history::{Commit, Past, Summary},
    model::*,
    state::{Effect, State},
};

/// Knows which values are secrets. `name` is that of the variable, field or key that a value is stored under.
pub trait Censor {
    /// It promises that a value is no secret so far, and teaches nothing, under any name that is plain.
    fn is_plain(&self, value: &Value) -> bool;

    fn is_plain_name(&self, name: &str) -> bool;

    /// Whether it has lately learned something by which a value that was plain may be a secret.
    fn has_news(&self) -> bool;

    /// Hears all of a batch's other values before any is judged, so their order does not matter.
    fn learn(&mut self, name: &str, value: &Value);

    fn is_secret(&self, name: &str, value: &Value) -> bool;

    /// Text for people, without the lines that hold a secret.
    fn mask(&self, text: &str) -> String;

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
        let (state, starts, is_fleeting) = (&*self.state, &self.starts, self.terms.is_fleeting);
        let may_change = |(_, effect): &(usize, &Effect)| {
            is_fleeting || effect.may_hold_text() || matches!(effect, Effect::Symbol(..))
        };
        let all = || self.effects().iter().enumerate().filter(may_change);
        let mut screen = censor.as_deref().filter(|_| !is_fleeting).map(|censor| Screen::new(state, censor));
        let is_suspect = |&(_, effect): &(usize, _)| screen.as_mut().is_none_or(|screen| !screen.clears(effect));
        let mut suspects = Vec::from_iter(all().filter(is_suspect));
        if let Some(censor) = &mut censor {
            let learn = &mut |name: &str, value: &Value| {
                censor.learn(name, judged(name, value, starts));
                None
            };
            let mut learner = Rewriter { state, leaf: learn, is_fleeting };
            suspects.iter().for_each(|(_, effect)| _ = learner.effect(effect));
            if censor.has_news() {
                suspects = all().collect();
            }
        }
        let change = |(index, effect)| Some((index, concealed(state, effect, &mut censor, starts, is_fleeting)?));
        let changes = suspects.into_iter().filter_map(change).collect();
        self.replace_effects(changes, fitted);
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

impl Past<'_> {
    /// The first commit with something that has only now turned out to be secret, as a line of input does once it is a
    /// password.
    ///
    /// It looks through all that came after the revision `since`, and about as much again. So the whole of history is
    /// searched for the first secret, and a program that has many is not slowed more and more.
    pub fn first_tainted(self, censor: &mut dyn Censor, since: u64) -> Result<Option<u64>> {
        const LEAST_SEARCHED: u64 = 100_000;
        let (room, is_new) = (std::cell::Cell::new(LEAST_SEARCHED), std::cell::Cell::new(true));
        let pass =
            |effects| room.update(|room| if is_new.get() { room + effects } else { room.saturating_sub(effects) });
        let is_wanted = |summary: &Summary| {
            let is_wanted = summary.has_text || summary.has_definition || room.get() == 0;
            pass(if is_wanted { 0 } else { summary.effects });
            is_wanted
        };
        let (mut first, censor, starts) = (None, &mut Some(censor), &Starts::default());
        for commit in self.commits_back(is_wanted) {
            if room.get() == 0 {
                break;
            }
            let commit = commit?;
            is_new.set(commit.revision > since);
            pass(commit.effects.len() as u64);
            if commit.effects.iter().any(|effect| concealed(self.present, effect, censor, starts, false).is_some()) {
                first = Some(commit.revision);
            }
        }
        Ok(first)
    }
}

impl Commit {
    /// The same commit with its secrets withheld. `before` is the state that it is to be replayed on.
    pub fn concealed(&self, before: &State, censor: &mut dyn Censor) -> Option<Self> {
        let (mut state, censor, starts) = (before.clone(), &mut Some(censor), &Starts::default());
        let conceal = |effect: &Effect| {
            let effect =
                fitted(&state, concealed(&state, effect, censor, starts, false).unwrap_or_else(|| effect.clone()));
            state.apply(effect.clone()).map(|_| effect)
        };
        let effects = self.effects.iter().map(conceal).collect::<Option<_>>()?;
        Some(Self::new(self.revision, effects, self.steps.clone(), self.gap))
    }
}

/// What to record in place of an effect, if anything.
fn concealed(
    state: &State,
    effect: &Effect,
    censor: &mut Option<&mut dyn Censor>,
    starts: &Starts,
    is_fleeting: bool,
) -> Option<Effect> {
    if let Some(censor) = censor.as_deref_mut()
        && let Some(changed) = renamed(effect, censor).or_else(|| masked(effect, censor).filter(|_| !is_fleeting))
    {
        return Some(changed);
    }
    let leaf = &mut |name: &str, value: &Value| {
        let withheld =
            censor.as_ref().filter(|censor| censor.is_secret(name, judged(name, value, starts))).map(|censor| {
                let sealed = if is_fleeting { Vec::new() } else { censor.seal(value) };
                Value::Withheld(Arc::new(Withheld { secret: Some(value.clone()), sealed }))
            });
        if is_fleeting { Some(Value::Fleeting(withheld.unwrap_or_else(|| value.clone()).into())) } else { withheld }
    };
    Rewriter { state, leaf, is_fleeting }.effect(effect)
}

/// A kept text is searched once, in its list. But the name that it is later stored under can make it a secret.
fn judged<'a>(name: &str, value: &'a Value, starts: &'a Starts) -> &'a Value {
    value.kept_list().filter(|_| !name.is_empty()).and_then(|list| starts.get(&list)).unwrap_or(value)
}

/// An effect, made to suit what was withheld before it.
fn fitted(state: &State, effect: Effect) -> Effect {
    after_secret(state, by_ticket(state, effect))
}

/// Where objects serve as maps, a secret can be the name of a field.
fn renamed(effect: &Effect, censor: &mut dyn Censor) -> Option<Effect> {
    let Effect::Symbol(_, Some(symbol)) = effect else { return None };
    let name = symbol.is_named_by_data().then(|| censor.alias(&symbol.name))??;
    Some(redeclared(symbol, Declaration { name, ..Declaration::clone(symbol) }))
}

/// One write can be a whole traceback, so its other lines are kept.
fn masked(effect: &Effect, censor: &dyn Censor) -> Option<Effect> {
    let Effect::Output { is_error, text: whole @ Value::Scalar(Scalar::String(text)) } = effect else { return None };
    let text = censor.is_secret("", whole).then(|| Scalar::String(censor.mask(text).into()).into())?;
    (!censor.is_secret("", &text)).then_some(Effect::Output { is_error: *is_error, text })
}

fn redeclared(symbol: &Symbol, declaration: Declaration) -> Effect {
    Effect::Symbol(symbol.id, Some(Arc::new(Symbol { declaration: declaration.into(), ..symbol.clone() })))
}

/// A key that is not stored cannot lead to its entry in a replay, so the entry's ticket does.
fn by_ticket(state: &State, effect: Effect) -> Effect {
    let replace = |Place { cell, path }: &Place, value: &Value| {
        let Cell::Entry(map, key @ (Value::Withheld(_) | Value::Fleeting(_))) = cell else { return None };
        let Contents::Map(entries) = state.heap.get(*map)?.contents() else { return None };
        let mut entry = Entry { key: key.clone(), value: entries.get(key)?.clone() };
        Compound::swap(&mut entry.value, path, value.clone())?;
        Some(Effect::Entry { map: *map, ticket: entries.ticket(key)?, entry: Some(Box::new(entry)) })
    };
    match &effect {
        Effect::Store(place, Some(value)) => replace(place, value).unwrap_or(effect),
        _ => effect,
    }
}
