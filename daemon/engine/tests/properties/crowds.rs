//! Frames, modules and instances with very many variables.

use arcstr::ArcStr;

use crate::support::*;

/// A frame, its module and an instance.
fn owners(transaction: &mut Transaction) -> Result<[u64; 3]> {
    let module = transaction.define(None, symbol(Kind::Module, "m", []))?;
    let procedure = transaction.define(Some(module), symbol(Kind::Function, "f", []))?;
    let class = transaction.define(Some(module), symbol(Kind::Class, "C", []))?;
    let frame = transaction.call(Call { procedure, ..Call::default() })?;
    Ok([frame.0, module.0, transaction.create_object(NewObject { symbol: Some(class), ..NewObject::default() })?.0])
}

fn name(number: i32) -> ArcStr {
    arcstr::format!("v{number}")
}

fn member(state: &State, owner: u64, number: i32) -> Route {
    Route { origin: state.origin_with_id(owner).unwrap(), expression: None, steps: [Step::Member(name(number))].into() }
}

fn read(state: &State, owner: u64, number: i32) -> Option<Value> {
    state.read(&member(state, owner, number)).ok().map(|(value, _)| value)
}

/// A search of all variables for each store would take minutes.
#[test]
fn each_owner_takes_fifty_thousand_variables_by_stores_and_by_a_capture() {
    const COUNT: i32 = 50_000;
    let mut session = session(Profile::DYNAMIC);
    for owner in apply(&mut session, owners).unwrap().0 {
        let store = |it: &mut Transaction, number| it.store_named(owner, &name(number), Scalar::Long(number).into());
        apply(&mut session, |it| (0..COUNT).try_for_each(|number| store(it, number))).unwrap();
        assert_eq!(read(session.state(), owner, 0), Some(Scalar::Long(0).into()));

        let named = (1..=COUNT).map(|number| Glimpse { name: name(number), value: Scalar::Long(-number).into() });
        let (origin, named) = (session.state().origin_with_id(owner).unwrap(), named.collect());
        apply(&mut session, |it| it.capture(origin, Capture { named, ..Capture::default() })).unwrap();
        let values = [0, 1, COUNT].map(|number| read(session.state(), owner, number));
        assert_eq!(values, [None, Some(Scalar::Long(-1).into()), Some(Scalar::Long(-COUNT).into())]);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    /// About half of the names come to have a value, so the count wanders across that at which a frame has an index.
    #[test]
    fn a_frame_is_a_map_of_names_at_any_size(edits in vec((0..256, any::<Option<i32>>()), 1500)) {
        let (mut session, mut model) = (session(Profile::DYNAMIC), std::collections::BTreeMap::new());
        let [frame, ..] = apply(&mut session, owners).unwrap().0;
        for (number, value) in edits {
            let (route, value) = (member(session.state(), frame, number), value.map(|it| Value::from(Scalar::Long(it))));
            let before = session.state().clone();
            let edit = |it: &mut Transaction| match value.clone() {
                Some(value) => it.store_named(frame, &name(number), value),
                None => it.delete_value(&route),
            };
            _ = edit(&mut session.begin(Terms::default()).unwrap());
            prop_assert_eq!(session.state().frame(FrameId(frame)), before.frame(FrameId(frame)));
            _ = apply(&mut session, edit);
            model.insert(number, value);
        }
        prop_assert!(model.into_iter().all(|(number, value)| read(session.state(), frame, number) == value));
    }
}
