//! The short way of a store has the effects of the general one, and its refusals.

use arcstr::{ArcStr, literal};

use crate::{
    batches::{batches, profile, program, run},
    support::*,
};

/// Names that the program declares, in both cases, and one that it does not.
const NAMES: [ArcStr; 8] = [
    literal!("n"),
    literal!("v"),
    literal!("V"),
    literal!("p"),
    literal!("kept"),
    literal!("peer"),
    literal!("Work"),
    literal!("new"),
];

fn owners(state: &State) -> Vec<u64> {
    let id = |effect| match effect {
        Effect::Symbol(SymbolId(id), Some(symbol)) if symbol.kind.is_scope() => Some(id),
        Effect::Frame(FrameId(id), _) | Effect::Object(ObjectId(id), _) => Some(id),
        _ => None,
    };
    state.effects().filter_map(id).chain([0, 1 << 30]).collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_direct_store_is_a_general_one(
        profile in profile(),
        batches in batches(),
        stores in vec((any::<usize>(), 0..14_usize, 0..4_usize), 150),
    ) {
        let mut direct = program(profile);
        batches.iter().for_each(|actions| _ = run(&mut direct, actions, false));
        let (mut general, owners, names) = (direct.clone(), owners(direct.state()), NAMES);
        let object = direct.state().objects(None, ObjectId::MIN).next().map_or(Value::Nothing, |(id, _)| Value::Object(id));
        let values = [Scalar::Long(0).into(), Scalar::Long(7).into(), Scalar::String("text".into()).into(), object];
        let (mut short, mut long) = (direct.begin(Terms::default()).unwrap(), general.begin(Terms::default()).unwrap());
        for (owner, part, value) in stores {
            // The newest are frames and objects, which have the most ways to differ.
            let (owner, value) = (owners[owners.len() - 1 - owner % owners.len() % (1 + owner % 19)], &values[value]);
            let step = match part {
                8 | 9 => Step::Index([part as i64 - 8].into()),
                10 | 11 => Step::Key(values[part - 10].clone()),
                12 | 13 => Step::Key(Scalar::String(["key", "kin"][part - 12].into()).into()),
                _ => Step::Member(names[part].clone()),
            };
            let outcome = match &step {
                Step::Member(_) => short.store_named(owner, &names[part], value.clone()),
                Step::Key(Value::Scalar(Scalar::String(text))) => short.store_under_text(owner, text, value.clone()),
                _ => short.store_element(owner, step.clone(), value.clone()),
            };
            let route = long.view().origin_with_id(owner).map(|origin| Route { origin, expression: None, steps: [step].into() });
            prop_assert_eq!(outcome, route.and_then(|route| long.set_value(&route, Operand::Value(value.clone()))));
        }
        prop_assert_eq!(short.commit().is_ok(), long.commit().is_ok());
        let [direct, general] = [&direct, &general].map(|it| &it.history.open_segment().back().unwrap().effects);
        prop_assert_eq!(direct, general);
    }
}
