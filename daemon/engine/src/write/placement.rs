//! Where a declaration may stand, and what standing there makes of it.

use std::sync::Arc;

use crate::{Result, model::*, state::State};

const LONGEST_NAME: usize = 1024;

/// Refuses a declaration that makes no sense in this parent, which is `None` for the global scope.
pub(super) fn check(state: &State, parent: Option<&Symbol>, declaration: &Declaration) -> Result<()> {
    let Declaration { name, kind, modifiers, .. } = declaration;
    ensure!(!name.is_empty(), BadRequest, "a {kind} needs a name");
    ensure!(name.len() <= LONGEST_NAME, LimitExceeded, "a name has at most {LONGEST_NAME} bytes");
    let place = || parent.map_or_else(|| "the global scope".into(), |parent| state.title(parent));
    let is_held = can_hold(state.profile, parent.map(|parent| parent.kind), *kind);
    ensure!(is_held, WrongKind, "{} cannot hold the {kind} `{name}`", place());
    let stray = *modifiers - allowed_modifiers(*kind);
    let first_stray = || stray.iter_names().next().map_or("", |(name, _)| name);
    ensure!(stray.is_empty(), BadRequest, "the {kind} `{name}` cannot be {}", first_stray());
    ensure!(!modifiers.contains(Modifiers::BY_VAL | Modifiers::BY_REF), BadRequest, "`{name}` is both ByVal and ByRef");
    let (has_value, needs_value) =
        (declaration.value.is_some(), matches!(kind, Kind::Constant | Kind::ConditionalConstant));
    ensure!(has_value || !needs_value, BadRequest, "the {kind} `{name}` needs a value");
    let takes_value = kind.is_constant() || modifiers.contains(Modifiers::OPTIONAL);
    ensure!(takes_value || !has_value, BadRequest, "the {kind} `{name}` takes no value; store one instead");
    let takes_header = kind.is_module() || *kind == Kind::Project;
    ensure!(takes_header || declaration.header.is_none(), BadRequest, "the {kind} `{name}` takes no header");
    if kind.is_scope() {
        const MOST: usize = Limits::NESTING;
        let depth = parent.map_or(0, |parent| state.lineage(parent.id).count());
        ensure!(depth < MOST, LimitExceeded, "scopes nest at most {MOST} deep");
    }
    Ok(())
}

fn can_hold(profile: Profile, parent: Option<Kind>, kind: Kind) -> bool {
    let is_module_level = parent.is_none_or(Kind::is_module);
    let in_procedure = parent.is_some_and(Kind::is_procedure);
    match kind {
        Kind::Project => parent.is_none(),
        Kind::Module => parent.is_none_or(|parent| parent == Kind::Project),
        Kind::Class if !profile.tiered_lookup && (is_module_level || in_procedure) => true,
        Kind::Class => parent.is_none_or(|parent| parent == Kind::Project),
        Kind::ConditionalConstant => is_module_level || parent == Some(Kind::Project),
        Kind::Variable | Kind::Enum | Kind::Type | Kind::Declare => is_module_level,
        Kind::PropertyGet | Kind::PropertyLet | Kind::PropertySet => is_module_level,
        Kind::Constant | Kind::Sub | Kind::Function => is_module_level || in_procedure,
        Kind::Event | Kind::Attribute => parent == Some(Kind::Class),
        Kind::EnumMember => parent == Some(Kind::Enum),
        Kind::Field => parent == Some(Kind::Type),
        Kind::Parameter => parent.is_some_and(Kind::has_parameters),
        Kind::Local => in_procedure,
        Kind::PredeclaredInstance => false,
    }
}

fn allowed_modifiers(kind: Kind) -> Modifiers {
    use Modifiers as M;
    match kind {
        Kind::Project => M::LIBRARY,
        Kind::Module => M::PRIVATE_MODULE | M::LIBRARY | M::SUPERSEDED,
        Kind::Class => M::PREDECLARED | M::EXPOSED | M::GLOBAL_NAMESPACE | M::DOCUMENT | M::PRIVATE_MODULE,
        Kind::Variable => M::AS_NEW | M::WITH_EVENTS | M::DEFAULT_MEMBER,
        Kind::Field => M::AS_NEW,
        Kind::Local => M::AS_NEW | M::STATIC,
        Kind::Parameter => M::BY_VAL | M::BY_REF | M::OPTIONAL | M::PARAM_ARRAY,
        kind if kind.is_procedure() => M::STATIC | M::DEFAULT_MEMBER,
        _ => M::empty(),
    }
}

/// The first version of a symbol, with no meaning yet.
pub(super) fn place(state: &State, parent: Option<&Symbol>, id: SymbolId, declaration: Arc<Declaration>) -> Symbol {
    let kind = declaration.kind;
    let inherited = |of: fn(&Symbol) -> SymbolId| parent.map(of).filter(|id| *id != SymbolId::GLOBAL);
    let visibility = visibility(state.profile, parent, &declaration);
    let is_named_from_outside = match (parent, kind) {
        (_, Kind::ConditionalConstant) | (None, _) => false,
        (Some(parent), Kind::Enum | Kind::Type | Kind::EnumMember) => parent.module != SymbolId::GLOBAL,
        (Some(parent), _) => parent.kind == Kind::Module || kind == Kind::PredeclaredInstance,
    };
    Symbol {
        id,
        parent: parent.map(|parent| parent.id).unwrap_or_default(),
        module: inherited(|parent| parent.module).or(kind.is_module().then_some(id)).unwrap_or_default(),
        project: inherited(|parent| parent.project).or((kind == Kind::Project).then_some(id)).unwrap_or_default(),
        order: 0,
        version: 1,
        range: Range::default(),
        visibility,
        allocation: allocation(state, parent, &declaration),
        exported: is_named_from_outside && visibility != Access::Private,
        implicit: false,
        is_attribute: state.profile.binds_methods && parent.is_some_and(|parent| parent.kind == Kind::Class),
        meaning: Meaning::default(),
        accrued: None,
        declaration,
    }
}

fn visibility(profile: Profile, parent: Option<&Symbol>, declaration: &Declaration) -> Access {
    let in_module = parent.is_some_and(|parent| parent.kind.is_module());
    match (declaration.kind, declaration.access) {
        (Kind::EnumMember, _) => parent.map_or(Access::Public, |parent| parent.visibility),
        (_, Some(access)) => access,
        (Kind::Variable | Kind::Constant, None) if in_module && profile.tiered_lookup => Access::Private,
        _ => Access::Public,
    }
}

fn allocation(state: &State, parent: Option<&Symbol>, declaration: &Declaration) -> Allocation {
    let lasting = || match parent.and_then(|parent| state.lineage(parent.id).find(|scope| scope.kind.is_module())) {
        Some(class) if class.kind == Kind::Class => Allocation::Instance,
        Some(_) => Allocation::Module,
        None => Allocation::Global,
    };
    let is_static =
        declaration.modifiers.contains(Modifiers::STATIC) || parent.is_some_and(|it| it.is(Modifiers::STATIC));
    match declaration.kind {
        Kind::PredeclaredInstance => Allocation::Global,
        Kind::Attribute => Allocation::Module,
        Kind::Variable => lasting(),
        Kind::Local if is_static => lasting(),
        Kind::Local | Kind::Parameter => Allocation::Local,
        _ => Allocation::None,
    }
}
