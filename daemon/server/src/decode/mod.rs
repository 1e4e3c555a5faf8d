//! From the contract's messages to the engine's types.

mod definition;
mod link;
mod place;
mod reads;
mod value;

pub use definition::{definition, interfaces, range};
pub use link::{annotation, content, referent, site};
pub use place::{argument, call, operand, route, route_in, target};
pub use reads::reads;
use stillframe_engine::{Dialect, Formula, FrameId, Group, Language, Position, Profile, Settings, State, SymbolId};
use stillframe_expr::Words;
use stillframe_proto::{self as pb, symbol_ref::By};
pub use value::{bounds, marker, value, values};

use crate::{
    failure::{Failure, Result},
    vocabulary::known,
};

/// The contract's zero means "none".
pub fn nonzero(id: u64) -> Option<u64> {
    (id != 0).then_some(id)
}

pub fn optional_symbol(state: &State, symbol: Option<pb::SymbolRef>) -> Result<Option<SymbolId>> {
    Ok(match symbol.and_then(|symbol| symbol.by) {
        None => None,
        Some(By::Path(path)) if path.is_empty() => None,
        Some(By::Path(path)) => Some(state.find(&path)?.id),
        Some(By::Id(0)) => Some(SymbolId::GLOBAL),
        Some(By::Id(id)) => Some(state.symbol(SymbolId(id))?.id),
    })
}

pub fn symbol(state: &State, symbol: Option<pb::SymbolRef>) -> Result<SymbolId> {
    optional_symbol(state, symbol)?.ok_or_else(|| Failure::bad_request("name a symbol, by `path` or by `id`"))
}

/// A symbol, where a path may mean a variable as well as a scope.
pub fn any_symbol(state: &State, reference: Option<pb::SymbolRef>) -> Result<SymbolId> {
    match reference.as_ref().and_then(|reference| reference.by.as_ref()) {
        Some(By::Path(path)) if !path.is_empty() => Ok(state.find_strictly(path)?.id),
        _ => symbol(state, reference),
    }
}

/// A symbol, or else the default scope.
pub fn scope(state: &State, symbol: Option<pb::SymbolRef>) -> Result<SymbolId> {
    Ok(optional_symbol(state, symbol)?.unwrap_or_else(|| state.default_scope()))
}

pub fn frame_or_current(state: &State, frame: u64) -> Result<FrameId> {
    Ok(nonzero(frame).map_or_else(|| state.current_frame(), |id| Ok(FrameId(id)))?)
}

pub fn position(pb::Position { revision, step }: pb::Position) -> Position {
    Position { revision, step }
}

pub fn group(only: i32) -> Result<Group> {
    Ok(match known(only)? {
        pb::PartGroup::Unspecified => Group::All,
        pb::PartGroup::Named => Group::Named,
        pb::PartGroup::Indexed => Group::Indexed,
    })
}

pub fn profile(profile: Option<pb::Profile>) -> Result<Profile> {
    let profile = profile.unwrap_or_default();
    let preset = match known(profile.preset)? {
        pb::Preset::Unspecified | pb::Preset::Vba => Profile::VBA,
        pb::Preset::Dynamic => Profile::DYNAMIC,
    };
    Ok(Profile {
        ignore_case: profile.ignore_case.unwrap_or(preset.ignore_case),
        declared_variables: profile.declared_variables.unwrap_or(preset.declared_variables),
        reference_counts: profile.reference_counts.unwrap_or(preset.reference_counts),
        tiered_lookup: profile.tiered_lookup.unwrap_or(preset.tiered_lookup),
        binds_methods: profile.binds_methods.unwrap_or(preset.binds_methods),
        seals_classes: profile.seals_classes.unwrap_or(preset.seals_classes),
    })
}

pub fn settings(changes: Option<pb::Settings>, present: Settings) -> Settings {
    let pb::Settings { defaults, lifecycle } = changes.unwrap_or_default();
    Settings { defaults: defaults.unwrap_or(present.defaults), lifecycle: lifecycle.unwrap_or(present.lifecycle) }
}

pub fn language(runtime: &pb::Runtime) -> Result<Language> {
    let pb::Words { for_null, for_true, for_false } = runtime.words.clone().unwrap_or_default();
    let [for_null, for_true, for_false] =
        [for_null, for_true, for_false].map(|word| crate::text::prefix(&word, 100).into());
    let dialect = match known(runtime.dialect)? {
        pb::Dialect::Unspecified => None,
        pb::Dialect::Common => Some(Dialect::Common),
        pb::Dialect::Vba => Some(Dialect::Vba),
        pb::Dialect::Python => Some(Dialect::Python),
        pb::Dialect::Javascript => Some(Dialect::JavaScript),
    };
    Ok(Language { dialect, words: Words { for_null, for_true, for_false }, evaluates: runtime.evaluates })
}

fn formula(state: &State, text: &str) -> Result<Option<Formula>> {
    located(text, |text| Formula::parse_within(text, state.limits()))
}

/// Parses an expression, and quotes it in a failure. Empty text is none.
fn located<T>(text: &str, parse: impl FnOnce(&str) -> stillframe_engine::Result<T>) -> Result<Option<T>> {
    (!text.is_empty()).then(|| parse(text)).transpose().map_err(|error| {
        let failure = Failure::from(error);
        Failure { message: format!("in `{}`: {}", crate::text::prefix(text, 100), failure.message), ..failure }
    })
}
