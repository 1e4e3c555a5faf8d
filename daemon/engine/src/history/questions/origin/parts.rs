//! Looking for a value among the parts of another.

use super::{
    Held, Quarry,
    keys::Key,
    sources::{MOST_LEADS, Source},
};
use crate::{model::*, state::State};

pub(super) fn add_parts<'r>(
    term: &'r Term,
    whole: &Held,
    path: &[Key],
    wanted: &Value,
    state: &State,
    sources: &mut Vec<Source<'r>>,
) {
    let mut found = Vec::new();
    if !search(&whole.value, path, wanted, state, &mut Vec::new(), &mut found) {
        let is_text = whole.value.bare_text().is_some();
        sources.push(if is_text { Source::Made { term, is_unlikely: false } } else { Source::Unknown });
    }
    for way in found {
        let label = String::from_iter(way.iter().filter_map(|cell| Some(Key::of_cell(cell, state)?.label(state))));
        let can_name = label.is_empty() || whole.expression.as_deref() != Some(super::RESULT);
        sources.push(Source::Quarry(Quarry::Held(Held {
            value: way
                .last()
                .and_then(|cell| state.cell(cell))
                .map_or(whole.value.clone(), |it| state.gathered(it.clone())),
            place: way.last().map_or(whole.place.clone(), |cell| cell.clone().into()),
            name: format!("{}{label}", whole.name),
            expression: whole.expression.as_ref().filter(|_| can_name).map(|it| format!("{it}{label}")),
            ..whole.clone()
        })));
    }
}

/// Adds each way to the wanted value, as the cells on it. It says whether all the parts could be seen.
fn search(
    value: &Value,
    path: &[Key],
    wanted: &Value,
    state: &State,
    way: &mut Vec<Cell>,
    found: &mut Vec<Vec<Cell>>,
) -> bool {
    let Some((key, rest)) = path.split_first() else {
        found.extend(may_be_same(&state.gathered(value.clone()), wanted).then(|| way.clone()));
        return true;
    };
    let Some(cells) = value.as_object().and_then(|id| key.cells(id, state)) else { return false };
    let mut is_whole = true;
    for cell in cells {
        if found.len() >= MOST_LEADS || state.patience.check(0).is_err() {
            return false;
        }
        let Some(part) = state.cell(&cell) else { continue };
        way.push(cell);
        is_whole &= search(part, rest, wanted, state, way, found);
        way.pop();
    }
    is_whole
}

/// A value that is not known may be any.
pub(super) fn may_be_same(one: &Value, other: &Value) -> bool {
    let is_unknown = |it: &Value| matches!(it, Value::NotCaptured | Value::Withheld(_));
    let [one, other] = [one, other].map(Value::as_key);
    one == other || *one == Value::NotCaptured || is_unknown(one) && is_unknown(other)
}
