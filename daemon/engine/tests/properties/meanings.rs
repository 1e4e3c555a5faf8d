//! Constants, bounds and types come to the same thing, whatever edits led to the definitions.

use std::collections::BTreeMap;

use crate::support::*;

const MODULES: [&str; 3] = ["M0", "M1", "M2"];
const CONSTANTS: [&str; 5] = ["A", "B", "C", "Red", "Blue"];

fn expression() -> impl Strategy<Value = String> {
    let name = || select(&CONSTANTS[..]);
    prop_oneof![
        3 => (0..9).prop_map(|number| format!("{number}")),
        2 => name().prop_map(|name| format!("{name} + 1")),
        1 => (select(&MODULES[..]), name()).prop_map(|(module, name)| format!("{module}.{name}")),
    ]
}

fn member() -> impl Strategy<Value = Definition> {
    let type_name = || select(&["Long", "Inner", "Outer", "Hue"][..]);
    let bound = || proptest::option::of(expression());
    let field =
        move |name| (type_name(), bound()).prop_map(move |(of, upper)| typed(Kind::Field, name, of, upper.as_deref()));
    let shade = |name| {
        let implicit = move || symbol(Kind::EnumMember, name, []);
        proptest::option::of(expression())
            .prop_map(move |it| it.map_or_else(implicit, |it| valued(Kind::EnumMember, name, &it)))
    };
    let definition = prop_oneof![
        3 => (select(&CONSTANTS[..3]), expression()).prop_map(|(name, value)| valued(Kind::Constant, name, &value)),
        1 => (shade("Red"), shade("Blue"), 0..3).prop_map(|(red, blue, arrangement)| {
            symbol(Kind::Enum, "Hue", [vec![red.clone(), blue.clone()], vec![blue.clone(), red], vec![blue]][arrangement as usize].clone())
        }),
        2 => (select(&["Inner", "Outer"][..]), field("x"), field("y")).prop_map(|(name, x, y)| symbol(Kind::Type, name, [x, y])),
        2 => (select(&["v", "w"][..]), type_name(), bound()).prop_map(|(name, of, upper)| typed(Kind::Variable, name, of, upper.as_deref())),
    ];
    (definition, proptest::bool::weighted(0.2)).prop_map(|(mut definition, is_private)| {
        definition.declaration.access = Some(if is_private { Access::Private } else { Access::Public });
        definition
    })
}

fn module() -> impl Strategy<Value = Definition> {
    (select(&MODULES[..]), vec(member(), 0..6)).prop_map(|(name, members)| {
        let unique: BTreeMap<_, _> = members.into_iter().map(|it| (it.declaration.name.clone(), it)).collect();
        symbol(Kind::Module, name, unique.into_values())
    })
}

/// Each symbol's value and type, or `None` where it has a problem and so keeps what it last had.
fn meanings(state: &State, parent: SymbolId, found: &mut BTreeMap<String, Option<(String, Option<Value>)>>) {
    for member in state.members(parent) {
        let Meaning { shape, value, problem } = &member.meaning;
        let shape = shape.as_ref().map(ToString::to_string).unwrap_or_default();
        found.insert(state.address(member), problem.is_none().then(|| (shape, value.clone())));
        meanings(state, member.id, found);
    }
}

fn loaded(batches: impl IntoIterator<Item = Vec<Definition>>) -> BTreeMap<String, Option<(String, Option<Value>)>> {
    let mut session = session(Profile::VBA);
    for modules in batches {
        apply(&mut session, |tx| modules.into_iter().try_for_each(|it| tx.replace_module(None, it).map(drop))).unwrap();
    }
    let mut found = BTreeMap::new();
    meanings(session.state(), SymbolId::GLOBAL, &mut found);
    found
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_edits_end_as_loading_the_last_text_afresh(batches in vec(vec(module(), 1..3), 1..8)) {
        let last: BTreeMap<_, _> = batches.iter().flatten().map(|it| (it.declaration.name.clone(), it.clone())).collect();
        prop_assert_eq!(loaded(batches), loaded([last.into_values().collect()]));
    }
}
