//! After any edits, a planned load gives what an unplanned one does, and no plan changes unannounced.

use std::sync::Arc;

use crate::support::*;

const CLASSES: [&str; 4] = ["A", "B", "C", "D"];
const NAMES: [&str; 3] = ["p", "q", "r"];
const SOURCES: [&str; 8] = ["1", "f", "f", "A.p", "B.q", "C.p", "it.p", "D"];

#[derive(Clone, Debug)]
enum Edit {
    Class(&'static str, Vec<&'static str>),
    Member(&'static str, &'static str, Kind),
    Undefine(String),
    Store(String, &'static str),
    Delete(String),
    Create(&'static str),
    Compose(&'static str),
    Reset,
}

fn edit() -> impl Strategy<Value = Edit> {
    let (class, name) = (|| select(&CLASSES[..]), || select(&NAMES[..]));
    let member = || (prop_oneof![3 => class(), 1 => Just("it")], name()).prop_map(|(of, name)| format!("{of}.{name}"));
    let kind = select(&[Kind::Function, Kind::Function, Kind::Attribute, Kind::Variable, Kind::Class][..]);
    prop_oneof![
        8 => (class(), vec(class(), 0..3)).prop_map(|(class, bases)| Edit::Class(class, bases)),
        8 => (class(), name(), kind).prop_map(|(class, name, kind)| Edit::Member(class, name, kind)),
        3 => prop_oneof![3 => member(), 1 => class().prop_map(String::from)].prop_map(Edit::Undefine),
        14 => (member(), select(&SOURCES[..])).prop_map(|(to, from)| Edit::Store(to, from)),
        3 => member().prop_map(Edit::Delete),
        8 => class().prop_map(Edit::Create),
        1 => class().prop_map(Edit::Compose),
        1 => Just(Edit::Reset),
    ]
}

fn make(tx: &mut Transaction, edit: &Edit) -> Result<()> {
    let state = tx.view().clone();
    let id = |path: &str| state.find(&format!("app.{path}")).map(|symbol| symbol.id);
    let app = state.find("app")?.id;
    let at = |expression: &str| route(Origin::Scope(app), expression);
    match edit {
        Edit::Class(name, bases) => {
            let header = Header { bases: bases.iter().filter_map(|base| id(base).ok()).collect(), ..Header::default() };
            let class = Declaration { header: Some(header.into()), ..Declaration::new(Kind::Class, *name) };
            if id(name).is_ok() { tx.redefine(Some(app), class.into()) } else { tx.define(Some(app), class.into()) }
                .map(drop)
        }
        Edit::Member(class, name, kind) => tx.define(Some(id(class)?), symbol(*kind, name, [])).map(drop),
        Edit::Undefine(path) => tx.undefine(id(path)?),
        Edit::Store(to, from) => tx.set_value(&at(to), Operand::Route(at(from))),
        Edit::Delete(place) => tx.delete_value(&at(place)),
        Edit::Create(class) => {
            let object = tx.create_object(NewObject { symbol: Some(id(class)?), ..NewObject::default() })?;
            tx.set_value(&at("it"), Operand::Value(Value::Object(object)))
        }
        Edit::Compose(class) => tx.compose_class(id(class)?, Vec::new()),
        Edit::Reset => {
            tx.reset(false);
            Ok(())
        }
    }
}

fn site(scope: Option<SymbolId>, name: &str) -> Site {
    Site { through: Through::Instance, scope, name: name.into(), is_store: false }
}

/// A machine for the instructions. It reads only fields as stored, and attributes through their classes.
fn execute(state: &State, plan: Plan, id: ObjectId, name: &str) -> Option<Value> {
    use Instruction::*;
    let object = state.object(id).unwrap();
    let field = |is_it: &dyn Fn(SymbolId) -> bool| object.fields().find(|it| is_it(it.0)).map(|it| it.1.clone());
    let attribute = |class, name: &str| {
        let route = route(Origin::Scope(state.find("app").unwrap().id), &state.symbol(class).unwrap().name);
        state.read(&Route { steps: [Step::Member(name.into())].into(), ..route }).ok().map(|(value, _)| value)
    };
    let bind = |value: Value, is_conditional: bool| {
        let Value::Callable(callable) = &value else {
            assert!(is_conditional, "only a callable can be bound");
            return value;
        };
        let is_compatible = |class: &&Arc<Symbol>| callable.context == Some(CallContext::Owner(class.id));
        if is_conditional && !state.ancestry(object.symbol).iter().any(is_compatible) {
            return value;
        }
        Value::Callable(Callable { context: Some(CallContext::Receiver(id)), ..Callable::clone(callable) }.into())
    };
    let addressed = || attribute(state.symbol(plan.symbol.unwrap()).unwrap().parent, name);
    let named_field = || field(&|field| state.symbol(field).unwrap().name == name);
    match plan.instruction {
        LoadAttr => field(&|field| Some(field) == plan.symbol),
        LoadAddress => addressed(),
        LoadAddressContext => addressed().map(|value| bind(value, false)),
        LoadAddressContextCond => addressed().map(|value| bind(value, true)),
        LoadAttrIndex => named_field().or_else(|| attribute(object.symbol, name)),
        LoadAttrIndexContext => named_field().or_else(|| attribute(object.symbol, name)).map(|it| bind(it, false)),
        LoadAttrIndexContextCond => named_field().or_else(|| attribute(object.symbol, name).map(|it| bind(it, true))),
        other => panic!("{other:?} is no load through an instance"),
    }
}

#[test]
fn a_planned_load_equals_an_unplanned_one() {
    let rows = std::cell::Cell::new(0_u32);
    proptest!(seeded(150), |(edits in vec(edit(), 10..60))| {
        let mut session = session(Profile::DYNAMIC);
        let members = CLASSES.map(|class| symbol(Kind::Class, class, [])).into_iter().chain([symbol(Kind::Function, "f", [])]);
        apply(&mut session, |tx| tx.define(None, symbol(Kind::Module, "app", members))).unwrap();
        for edit in edits {
            let before = session.state().clone();
            _ = apply(&mut session, |tx| make(tx, &edit));
            let state = session.state();
            for ((id, object), name) in state.objects(None, ObjectId::MIN).flat_map(|it| NAMES.map(|name| (it, name))) {
                let load = Route { origin: Origin::Object(id), expression: None, steps: [Step::Member(name.into())].into() };
                let unplanned = state.read(&load).ok().map(|(value, _)| value);
                for plan in [Some(object.symbol), None].map(|class| state.plan(&site(class, name)).unwrap()) {
                    prop_assert_eq!(execute(state, plan, id, name), unplanned.clone(), "{:?} of {}", plan, name);
                    rows.set(rows.get() | 1 << plan.row);
                }
            }

            let commit = session.history.open_segment().back().filter(|commit| commit.revision > before.revision());
            let announced = commit.map_or(Some([].into()), |commit| commit.replanned_names());
            let classes = CLASSES.map(|class| before.find(&format!("app.{class}")).ok().map(|class| class.id));
            for site in classes.into_iter().chain([None]).flat_map(|class| NAMES.map(|name| site(class, name))) {
                let is_announced = announced.as_ref().is_none_or(|names| names.contains(&site.name_hash()));
                prop_assert!(is_announced || before.plan(&site) == state.plan(&site), "{:?} after {:?}", site, edit);
            }
        }
    });
    assert_eq!(rows.get(), 0b1_1111_1111, "every row should have come up");
}
