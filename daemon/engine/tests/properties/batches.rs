//! Whatever the operations, effects undo and redo them exactly, and none makes the engine panic.

use crate::support::*;

const PLACES: [&str; 14] = [
    "M.n",
    "M.v",
    "M.v(1)",
    "M.v(1)(0)",
    "M.v.x",
    "M.cells(1)",
    "M.cells(2).x",
    "M.grown",
    "M.grown(0)",
    "M.c",
    "M.c.peer",
    "M.c.n",
    "p",
    "kept",
];

/// Numbers pick among whatever exists when the action runs. Many actions fail, which is the point.
#[derive(Clone, Debug)]
pub enum Action {
    Replace(u8),
    Undefine(&'static str),
    Store(&'static str, u8, usize),
    Copy(&'static str, &'static str),
    Delete(&'static str),
    Resize(&'static str, i32, bool),
    Instantiate(&'static str),
    Create(u8, bool),
    Destroy(usize, bool),
    Confirm(usize, bool),
    Splice(usize, u64, u8),
    Entry(usize, u8, Option<u8>),
    Release(usize),
    Call(&'static str),
    Pop(bool),
    Defaults(bool),
    Sweep,
    Reset,
}

fn action() -> impl Strategy<Value = Action> {
    let (place, pick, flag) = (|| select(&PLACES[..]), || 0..100_usize, any::<bool>);
    prop_oneof![
        2 => any::<u8>().prop_map(Action::Replace),
        1 => select(&["M.n", "M.Pair", "M.Work", "C.peer", "C"][..]).prop_map(Action::Undefine),
        8 => (place(), any::<u8>(), pick()).prop_map(|(place, kind, object)| Action::Store(place, kind, object)),
        4 => (place(), place()).prop_map(|(to, from)| Action::Copy(to, from)),
        1 => place().prop_map(Action::Delete),
        2 => (place(), 0..3, flag()).prop_map(|(place, upper, preserve)| Action::Resize(place, upper, preserve)),
        2 => place().prop_map(Action::Instantiate),
        5 => (any::<u8>(), flag()).prop_map(|(kind, hold)| Action::Create(kind, hold)),
        1 => (pick(), flag()).prop_map(|(object, force)| Action::Destroy(object, force)),
        3 => (pick(), flag()).prop_map(|(object, failed)| Action::Confirm(object, failed)),
        2 => (pick(), 0..2_u64, any::<u8>()).prop_map(|(list, remove, kind)| Action::Splice(list, remove, kind)),
        3 => (pick(), 0..3_u8, any::<Option<u8>>()).prop_map(|(map, key, kind)| Action::Entry(map, key, kind)),
        1 => pick().prop_map(Action::Release),
        3 => place().prop_map(Action::Call),
        2 => flag().prop_map(Action::Pop),
        1 => flag().prop_map(Action::Defaults),
        1 => select(&[Action::Sweep, Action::Reset][..]),
    ]
}

/// Each bit of the variant changes one declaration.
fn modules(variant: u8) -> [Definition; 2] {
    let either = |bit: u8, a, b| if variant >> bit & 1 == 0 { a } else { b };
    let variable = |name, of| typed(Kind::Variable, name, of, None);
    let mut grown = variable("grown", "Variant");
    grown.declaration.declared_type.as_mut().unwrap().dimensions = Some([].into());
    let locals = [
        typed(Kind::Parameter, "p", either(0, "Variant", "Long"), None),
        marked(symbol(Kind::Local, "kept", []), if variant & 2 == 0 { Modifiers::STATIC } else { Modifiers::empty() }),
    ];
    let module = [
        variable("n", either(2, "Long", "String")),
        variable("v", "Variant"),
        symbol(Kind::Type, "Pair", [typed(Kind::Field, either(3, "x", "y"), "Variant", None)]),
        typed(Kind::Variable, "cells", "Pair", Some(either(4, "2", "3"))),
        grown,
        marked(variable("c", "C"), Modifiers::AS_NEW),
        symbol(Kind::Function, "Work", locals),
    ];
    let class = [
        marked(variable("peer", either(5, "Variant", "C")), Modifiers::WITH_EVENTS),
        variable("n", either(6, "Long", "Variant")),
        symbol(Kind::Sub, "Class_Initialize", []),
        symbol(Kind::Sub, either(7, "Class_Terminate", "Other"), []),
    ];
    [symbol(Kind::Module, "M", module), symbol(Kind::Class, "C", class)]
}

fn act(tx: &mut Transaction, action: &Action) -> Result<()> {
    let state = tx.view().clone();
    let objects: Vec<_> = state.objects(None, ObjectId::MIN).map(|(id, _)| id).collect();
    let object = |pick: usize| pick.checked_rem(objects.len()).map(|index| objects[index]);
    let id = |pick| object(pick).unwrap_or_default();
    let at = |place| route(state.current_frame().map_or(Origin::Debugger, Origin::Frame), place);
    let value = |kind: u8, pick| {
        let reference = object(pick).map_or(Value::Nothing, Value::Object);
        match kind % 6 {
            0 => Scalar::Long(i32::from(kind / 128)).into(),
            1 => Scalar::String("text".into()).into(),
            2 => Compound::array(Vec::new(), vec![Value::EMPTY, reference]).unwrap().into(),
            3 => Compound::record(vec![("x".into(), reference)]).into(),
            _ => reference,
        }
    };
    match *action {
        Action::Replace(variant) => {
            modules(variant).into_iter().try_for_each(|it| tx.replace_module(None, it).map(drop))
        }
        Action::Undefine(path) => tx.undefine(state.find(path)?.id),
        Action::Store(place, kind, pick) => tx.set_value(&at(place), Operand::Value(value(kind, pick))),
        Action::Copy(to, from) => tx.set_value(&at(to), Operand::Route(at(from))),
        Action::Delete(place) => tx.delete_value(&at(place)),
        Action::Resize(place, upper, preserve) => {
            tx.resize_array(&at(place), vec![Bounds { lower: 0, upper }], preserve)
        }
        Action::Instantiate(place) => tx.instantiate(&at(place)).map(drop),
        Action::Create(kind, hold) => {
            let kind = [ObjectKind::Instance, ObjectKind::List, ObjectKind::Map][usize::from(kind % 3)].clone();
            tx.create_object(NewObject { id: None, kind, symbol: Some(state.find("C")?.id), hold }).map(drop)
        }
        Action::Destroy(pick, force) => tx.destroy_object(id(pick), force),
        Action::Confirm(pick, failed) => tx.confirm(id(pick), failed),
        Action::Splice(pick, remove, kind) => tx.splice_list(id(pick), Some(0), remove, vec![value(kind, pick + 1)]),
        Action::Entry(pick, key, kind) => {
            let steps = vec![Step::Key(value(key * 2, pick + 1))];
            let entry = Route { origin: Origin::Object(id(pick)), expression: None, steps: steps.into() };
            match kind {
                Some(kind) => tx.set_value(&entry, Operand::Value(value(kind, pick + 2))),
                None => tx.delete_value(&entry),
            }
        }
        Action::Release(pick) => tx.release(TemporaryId(id(pick).0)),
        Action::Call(place) => {
            let arguments = vec![Argument { name: None, operand: Some(Operand::Route(at(place))) }];
            tx.call(Call { procedure: state.find("M.Work")?.id, arguments, ..Call::default() }).map(drop)
        }
        Action::Pop(hold) => tx.pop_frame(state.current_frame()?, hold).map(drop),
        Action::Defaults(defaults) => {
            tx.configure(Settings { defaults, ..state.settings() });
            Ok(())
        }
        Action::Sweep => Ok(_ = tx.sweep()),
        Action::Reset => {
            tx.reset(false);
            Ok(())
        }
    }
}

pub fn run(session: &mut Session, actions: &[Action], dry_run: bool) -> Result<Receipt> {
    let mut transaction = session.begin(Terms { dry_run, ..Terms::default() })?;
    actions.iter().try_for_each(|action| act(&mut transaction, action).and_then(|()| transaction.end_step()))?;
    transaction.commit()
}

pub fn program(profile: Profile) -> Session {
    let mut session = session(profile);
    run(&mut session, &[Action::Replace(0)], false).unwrap();
    session
}

pub fn profile() -> impl Strategy<Value = Profile> {
    let counted = Profile { reference_counts: true, ..Profile::DYNAMIC };
    select(vec![Profile::VBA, Profile::VBA, Profile::DYNAMIC, counted])
}

pub fn batches() -> impl Strategy<Value = Vec<Vec<Action>>> {
    vec(vec(action(), 1..3), 1..70)
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_failed_batch_and_a_dry_run_leave_no_trace(profile in profile(), batches in batches()) {
        let mut session = program(profile);
        for actions in batches {
            let before = session.state().clone();
            let doomed = [&actions[..], &[Action::Undefine("NeverDefined")]].concat();
            prop_assert!(run(&mut session, &doomed, false).is_err());
            prop_assert!(*session.state() == before);

            let foreseen = run(&mut session, &actions, true).map(|receipt| (receipt.due, receipt.changes));
            prop_assert!(*session.state() == before);
            prop_assert_eq!(run(&mut session, &actions, false).map(|receipt| (receipt.due, receipt.changes)), foreseen);
        }
    }

    #[test]
    fn the_past_reads_as_it_did_then_and_replays_to_the_present(profile in profile(), batches in batches()) {
        let mut session = program(profile);
        let mut states = vec![session.state().clone()];
        for actions in batches {
            states.extend(run(&mut session, &actions, false).map(|_| session.state().clone()));
        }
        for then in states.iter().step_by(5) {
            let position = Position { revision: then.revision(), step: None };
            prop_assert!(session.past(&Default::default()).state_at(position).unwrap() == *then);
        }
        let mut replayed = crate::support::session(profile).state().clone();
        for commit in session.history.open_segment() {
            Commit::new(commit.revision, commit.effects.clone(), commit.steps.clone(), false).replayed(&mut replayed).unwrap();
        }
        prop_assert!(replayed == *session.state());
    }

    #[test]
    fn a_batch_changes_only_the_pages_that_it_names(profile in profile(), batches in batches()) {
        let mut session = program(profile);
        for actions in batches {
            let mut state = session.state().clone();
            session.history.end_segment();
            _ = run(&mut session, &actions, false);
            let changed = std::collections::BTreeSet::from_iter(session.history.changed_pages());
            changed.iter().for_each(|page| state.clear_page(*page));
            changed.iter().flat_map(|page| session.state().page(*page)).for_each(|it| state.put_back(it).unwrap());
            prop_assert!(state.turned_to(session.state().revision()) == *session.state());
        }
    }

    #[test]
    fn every_reference_has_a_named_holder_and_all_memory_comes_back(profile in profile(), batches in batches()) {
        let mut session = program(profile);
        batches.iter().for_each(|actions| _ = run(&mut session, actions, false));
        for (id, object) in session.state().objects(None, ObjectId::MIN) {
            prop_assert_eq!(session.state().explain(id).unwrap().holders.len() as u64, session.state().references(id, object));
        }
        run(&mut session, &[Action::Reset], false).unwrap();
        let globals: Vec<_> = session.state().members(SymbolId::GLOBAL).map(|symbol| symbol.id).collect();
        apply(&mut session, |tx| globals.iter().try_for_each(|symbol| tx.undefine(*symbol))).unwrap();
        prop_assert_eq!(session.state().bytes(), State::new(profile, Settings::default()).bytes());
    }
}

#[test]
fn an_old_version_is_freed_with_its_last_frame() {
    let mut session = Session::new(Profile::VBA, Settings::default(), Limits::DEFAULT);
    run(&mut session, &[Action::Replace(0), Action::Call("M.n")], false).unwrap();
    let old = std::sync::Arc::downgrade(session.state().find("M.Work").unwrap());
    run(&mut session, &[Action::Replace(1)], false).unwrap();
    session.history.end_segment();
    assert!(old.upgrade().is_some());
    run(&mut session, &[Action::Pop(false)], false).unwrap();
    session.history.end_segment();
    assert!(old.upgrade().is_none());
}
