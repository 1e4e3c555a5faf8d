//! After any accepted move, every recorded use means the symbol that it did, and every variable has its value.

use std::sync::Arc;

use crate::support::*;

const MODULES: [&str; 3] = ["M", "N", "O"];
const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "N"];

#[derive(Clone, Debug)]
struct Member {
    /// Past the modules is the global scope.
    module: usize,
    name: &'static str,
    kind: Kind,
    is_public: bool,
    /// A variable's type, or what a body uses.
    mentions: Vec<String>,
}

fn member() -> impl Strategy<Value = Member> {
    let name = || select(&NAMES[..]);
    let qualified = (select(&MODULES[..]), name()).prop_map(|(module, name)| format!("{module}.{name}"));
    let kind =
        select(&[Kind::Variable, Kind::Variable, Kind::Sub, Kind::Sub, Kind::PropertyGet, Kind::Type, Kind::Enum][..]);
    (
        0..4_usize,
        name(),
        kind,
        any::<bool>(),
        vec(prop_oneof![3 => name().prop_map(String::from), 1 => qualified], 0..3),
    )
        .prop_map(|(module, name, kind, is_public, mentions)| Member { module, name, kind, is_public, mentions })
}

fn definition(Member { name, kind, is_public, mentions, .. }: &Member) -> Definition {
    let mut definition = match (kind, &mentions[..]) {
        (Kind::Variable, [of]) => typed(*kind, name, of, None),
        (Kind::Type, _) => symbol(*kind, name, [symbol(Kind::Field, "x", [])]),
        (Kind::Enum, _) => symbol(*kind, name, [symbol(Kind::EnumMember, NAMES[mentions.len()], [])]),
        _ => symbol(*kind, name, []),
    };
    let uses =
        mentions.iter().enumerate().map(|(index, name)| Use { name: name.into(), is_type: index == 1 }).collect();
    definition.declaration.content =
        kind.is_procedure().then(|| Content { kind: ContentKind::Code, data: Vec::new(), uses }.into());
    definition.declaration.access = Some(if *is_public { Access::Public } else { Access::Private });
    definition
}

/// For each symbol: what its uses mean, its type, and its value.
type Meanings = Vec<(SymbolId, Vec<Option<SymbolId>>, Option<SymbolId>, Option<Value>)>;

fn meanings(state: &State) -> Meanings {
    let describe = |it: &Arc<Symbol>| {
        let uses = it.uses().map(|written| state.resolve_use(written, it.id).symbol().map(|meant| meant.id));
        (it.id, uses.collect(), it.shape().symbol(), state.read(&own_place(it)).ok().map(|(value, _)| value))
    };
    state.symbols_from(SymbolId::MIN).map(describe).collect()
}

fn own_place(symbol: &Symbol) -> Route {
    Route { origin: Origin::Scope(symbol.parent), expression: None, steps: [Step::Symbol(symbol.id)].into() }
}

#[test]
fn an_accepted_move_keeps_every_meaning_and_a_refused_one_changes_nothing() {
    let profile = select(vec![Profile::VBA, Profile { tiered_lookup: false, ..Profile::VBA }, Profile::DYNAMIC]);
    let rounds = vec(vec((0..100_usize, 0..3_usize), 1..3), 1..6);
    let (accepted, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    proptest!(seeded(500), |(profile in profile, members in vec(member(), 4..16), rounds in rounds)| {
        let mut session = session(profile);
        let modules = MODULES.map(|name| apply(&mut session, |tx| tx.define(None, symbol(Kind::Module, name, []))).unwrap().0);
        let mut define = |it: &Member| apply(&mut session, |tx| tx.define(modules.get(it.module).copied(), definition(it))).ok();
        let ids: Vec<_> = members.iter().filter_map(&mut define).map(|(id, _)| id).collect();
        for id in &ids {
            let place = own_place(session.state().symbol(*id).unwrap());
            _ = apply(&mut session, |tx| tx.set_value(&place, Operand::Value(Scalar::Long(id.0 as i32).into())));
        }
        for marks in rounds.into_iter().filter(|_| !ids.is_empty()) {
            let before = session.state().clone();
            let outcome = apply(&mut session, |tx| {
                for (pick, module) in marks {
                    let symbol = before.symbol(ids[pick % ids.len()])?;
                    let annotation = match before.table(symbol) {
                        Table::File => Annotation { kind: AnnotationKind::Globalize, data: Vec::new() },
                        _ => Annotation { kind: AnnotationKind::Filize, data: vec![Scalar::Long(modules[module].0 as i32).into()] },
                    };
                    tx.annotate(symbol.id, annotation)?;
                }
                tx.rescope()
            });
            let Ok((Rescoped { moves, .. }, _)) = outcome else {
                refused.set(refused.get() + 1);
                prop_assert!(*session.state() == before);
                continue;
            };
            accepted.set(accepted.get() + 1);
            let table = |state: &State, id: &SymbolId| state.table(state.symbol(*id).unwrap());
            prop_assert!(moves.symbols.iter().all(|id| table(&before, id) != table(session.state(), id)));
            for (old, mut new) in meanings(&before).into_iter().zip(meanings(session.state())) {
                // A name that meant nothing may come to mean something.
                new.1.iter_mut().zip(&old.1).for_each(|(new, old)| *new = old.and(*new));
                prop_assert_eq!(old, new);
            }
        }
    });
    assert!(accepted.get() > 200 && refused.get() > 200, "{accepted:?} accepted and {refused:?} refused");
}
