//! Reference counts and Terminate agree with a model that counts by scanning every slot.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// Whole variables, an element, and a field of a record in an array.
const ROOTS: [&str; 4] = ["M.a", "M.b", "M.shelf(1)", "M.boxes(2).item"];
const FIELDS: [&str; 2] = ["left", "right"];

/// Numbers pick among whatever exists when the action runs.
#[derive(Clone, Debug)]
enum Action {
    New(usize),
    Copy(usize, usize),
    Clear(usize),
    Push(usize),
    Pop,
    /// Runs a Terminate that is due, which may first store `Me` somewhere.
    Terminate(usize, Option<usize>),
    Destroy(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Root(&'static str),
    Argument(FrameId),
    Field(ObjectId, &'static str),
}

#[derive(Default)]
struct Model {
    slots: BTreeMap<Slot, Option<ObjectId>>,
    frames: Vec<FrameId>,
    alive: BTreeSet<ObjectId>,
    due: BTreeSet<ObjectId>,
    terminated: BTreeSet<ObjectId>,
}

fn action() -> impl Strategy<Value = Action> {
    let pick = || 0..1000_usize;
    prop_oneof![
        5 => pick().prop_map(Action::New),
        5 => (pick(), pick()).prop_map(|(to, from)| Action::Copy(to, from)),
        3 => pick().prop_map(Action::Clear),
        1 => pick().prop_map(Action::Push),
        1 => Just(Action::Pop),
        4 => (pick(), proptest::option::weighted(0.3, pick())).prop_map(|(which, to)| Action::Terminate(which, to)),
        1 => pick().prop_map(Action::Destroy),
    ]
}

fn program() -> Session {
    let node = |kind, name| typed(kind, name, "Node", None);
    let fields = FIELDS.map(|name| node(Kind::Variable, name));
    let class = symbol(Kind::Class, "Node", fields.into_iter().chain([symbol(Kind::Sub, "Class_Terminate", [])]));
    let members = [
        node(Kind::Variable, "a"),
        typed(Kind::Variable, "b", "Variant", None),
        typed(Kind::Variable, "shelf", "Object", Some("3")),
        symbol(Kind::Type, "Box", [node(Kind::Field, "item")]),
        typed(Kind::Variable, "boxes", "Box", Some("3")),
        symbol(Kind::Sub, "Take", [marked(node(Kind::Parameter, "taken"), Modifiers::BY_VAL)]),
    ];
    let mut session = session(Profile::VBA);
    apply(&mut session, |tx| tx.define(None, symbol(Kind::Module, "M", members)).and(tx.define(None, class))).unwrap();
    apply(&mut session, |tx| tx.set_value(&route(Origin::Debugger, "M.b"), Operand::Value(Value::Nothing))).unwrap();
    session
}

fn pick<T>(mut among: impl ExactSizeIterator<Item = T>, number: usize) -> Option<T> {
    let index = number.checked_rem(among.len())?;
    among.nth(index)
}

impl Slot {
    fn route(self) -> Route {
        match self {
            Self::Root(expression) => route(Origin::Debugger, expression),
            Self::Argument(frame) => route(Origin::Frame(frame), "taken"),
            Self::Field(object, name) => {
                Route { origin: Origin::Object(object), expression: None, steps: [Step::Member(name.into())].into() }
            }
        }
    }
}

impl Model {
    fn slot(&self, number: usize) -> Slot {
        *pick(self.slots.keys(), number).unwrap()
    }

    fn count(&self, object: ObjectId) -> u64 {
        self.slots.values().filter(|held| **held == Some(object)).count() as u64
    }

    fn store(&mut self, tx: &mut Transaction, slot: Slot, object: Option<ObjectId>) -> Result<()> {
        self.slots.insert(slot, object);
        tx.set_value(&slot.route(), Operand::Value(object.map_or(Value::Nothing, Value::Object)))
    }

    fn act(&mut self, tx: &mut Transaction, action: Action) -> Result<()> {
        match action {
            Action::New(to) => {
                let (to, class) = (self.slot(to), tx.symbols().find("Node")?.id);
                let object = tx.create_object(NewObject { symbol: Some(class), ..NewObject::default() })?;
                self.alive.insert(object);
                self.slots.extend(FIELDS.map(|name| (Slot::Field(object, name), None)));
                self.store(tx, to, Some(object))?;
            }
            Action::Copy(to, from) => self.store(tx, self.slot(to), self.slots[&self.slot(from)])?,
            Action::Clear(slot) => self.store(tx, self.slot(slot), None)?,
            Action::Push(from) => {
                let from = self.slot(from);
                let arguments = vec![Argument { name: None, operand: Some(Operand::Route(from.route())) }];
                let frame =
                    tx.call(Call { procedure: tx.symbols().find("M.Take")?.id, arguments, ..Call::default() })?;
                self.slots.insert(Slot::Argument(frame), self.slots[&from]);
                self.frames.push(frame);
            }
            Action::Pop => {
                let Some(frame) = self.frames.pop() else { return Ok(()) };
                self.slots.remove(&Slot::Argument(frame));
                tx.pop_frame(frame, false)?;
            }
            Action::Terminate(which, to) => {
                let Some(&object) = pick(self.due.iter(), which) else { return Ok(()) };
                if let Some(to) = to {
                    self.store(tx, self.slot(to), Some(object))?;
                }
                self.due.remove(&object);
                self.terminated.insert(object);
                tx.confirm(object, false)?;
            }
            Action::Destroy(which) => {
                let Some(&object) = pick(self.alive.iter(), which) else { return Ok(()) };
                self.free(object);
                tx.destroy_object(object, true)?;
            }
        }
        Ok(())
    }

    fn free(&mut self, object: ObjectId) {
        self.alive.remove(&object);
        self.due.remove(&object);
        self.slots.retain(|slot, _| !matches!(slot, Slot::Field(owner, _) if *owner == object));
    }

    /// Ends whatever nothing holds, until nothing changes, and returns the objects that became due.
    fn collect(&mut self) -> BTreeSet<ObjectId> {
        let mut became_due = BTreeSet::new();
        while let Some(&object) = self.alive.iter().find(|it| !self.due.contains(it) && self.count(**it) == 0) {
            if self.terminated.contains(&object) {
                self.free(object);
            } else {
                self.due.insert(object);
                became_due.insert(object);
            }
        }
        became_due
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn counts_and_terminations_agree_with_a_scan_of_every_slot(actions in vec(action(), 1..80)) {
        let mut session = program();
        let mut model = Model { slots: ROOTS.map(|root| (Slot::Root(root), None)).into(), ..Model::default() };
        for action in actions {
            let ((), receipt) = apply(&mut session, |tx| model.act(tx, action)).unwrap();
            let mut due: Vec<_> = receipt.due.iter().map(|due| due.object).collect();
            due.sort();
            prop_assert_eq!(due, Vec::from_iter(model.collect()));

            let counts = session.state().objects(None, ObjectId::MIN).map(|(id, object)| (id, object.references));
            let expected = model.alive.iter().map(|object| (*object, model.count(*object)));
            prop_assert_eq!(counts.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        }
    }
}
