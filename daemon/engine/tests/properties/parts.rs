//! However heavy a value is, and wherever it lies, its state is stored in light parts that build it again.

use crate::support::*;

/// A table of texts, in a record, in an array.
fn heavy(rows: i32, length: usize) -> Value {
    let bounds = vec![Bounds { lower: -1, upper: rows }, Bounds { lower: 1, upper: 3 }];
    let texts = (0..rows * 3).map(|number| Scalar::String(format!("{number:length$}").into()).into());
    let table = Compound::array(bounds, texts.collect()).unwrap();
    let record = Compound::record(vec![("none".into(), Value::EMPTY), ("table".into(), table.into())]);
    Compound::array(Vec::new(), vec![Value::Nothing, record.into()]).unwrap().into()
}

/// It has the value in each kind of cell.
fn holding(value: &Value) -> State {
    let mut session = session(Profile::DYNAMIC);
    let minted = Effect::Writer(WriterId::DAEMON, Some(Writer { last_id: 100, ..Writer::default() }));
    let module = symbol(Kind::Module, "M", [symbol(Kind::Function, "f", [])]);
    apply(&mut session, |it| it.define(None, module)).unwrap();
    let mut state = session.state().clone();
    let module = state.members(SymbolId::GLOBAL).next().unwrap().clone();
    let procedure = state.members(module.id).next().unwrap().clone();
    let frame = Frame {
        locals: Locals::from_iter([Local { symbol: procedure.clone(), binding: Binding::Own(value.clone()) }]),
        procedure,
        module: Some(module),
        stack: StackId(50),
        depth: 0,
        caller: None,
        location: Range::default(),
        call_site: Range::default(),
        directives: Directives::default(),
        receiver: None,
        environment: None,
    };
    let object = |id, contents| {
        let object = Object::with_fields(SymbolId::GLOBAL, Life::Alive, contents, vec![(SymbolId(51), value.clone())]);
        Effect::Object(ObjectId(id), Some(object.unwrap().into()))
    };
    let entry = |key: &str| Entry { key: Scalar::String(key.into()).into(), value: value.clone() };
    let effects = [
        minted,
        Effect::Store(Cell::Static(SymbolId(51)).into(), Some(value.clone())),
        Effect::Store(Cell::Temporary(TemporaryId(52)).into(), Some(value.clone())),
        Effect::Frame(FrameId(53), Some(frame.into())),
        object(54, Contents::List(vec![Value::Missing, value.clone(), value.clone(), Value::Nothing].into())),
        object(55, Contents::Map([(1, entry("one")), (40, entry("two"))].into_iter().collect())),
    ];
    effects.into_iter().for_each(|effect| state.restore(effect).unwrap());
    state
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn light_parts_build_a_heavy_state(rows in 1..400, length in 1..2_000_usize) {
        let state = holding(&heavy(rows, length));
        let (mut built, mut heaviest) = (State::at_revision(state.profile(), state.revision()), 0);
        for effect in state.effects() {
            let put_back = &mut |part: Effect| {
                heaviest = part.weight().max(heaviest);
                built.restore(part).ok_or(())
            };
            prop_assert_eq!(effect.in_parts(put_back), Ok(()));
        }
        prop_assert!(built == state);
        prop_assert!(heaviest < 130 << 10, "{heaviest}");
    }
}
