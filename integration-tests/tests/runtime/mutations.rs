//! Recording what the toy lacks: maps, splices, removals, long chains, and objects that the runtime numbers.

use std::{ops::Range, thread};

use stillframe_client::{
    Target,
    proto::{self, Motion, Place, Purpose},
    runtime::{Debugger, Description, Identity, Inspector, Mutation, Options, Recorded, Slot},
};
use stillframe_integration_tests::Daemon;

use crate::ide::{Ide, listing};

const LINKS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Value {
    Number(i64),
    List,
    Map,
    Link(usize),
}

use Value::*;

struct Heap {
    debugger: Debugger<()>,
    list: Vec<Value>,
    map: Vec<(Value, Value)>,
}

impl Inspector for Heap {
    type Scope = ();
    type Value = Value;

    fn variables(&mut self, _: &()) -> Vec<(String, Value)> {
        vec![("list".into(), List), ("map".into(), Map), ("chain".into(), Link(0))]
    }

    fn describe(&mut self, value: &Value) -> Description {
        let length = [(List, self.list.len()), (Map, self.map.len())].into_iter().find(|(it, _)| it == value);
        Description { length: length.map(|(_, length)| length), ..Description::new("thing", "") }
    }

    fn fields(&mut self, owner: &Value) -> Vec<(String, Value)> {
        if let Link(index @ ..LINKS) = *owner { vec![("next".into(), Link(index + 1))] } else { Vec::new() }
    }

    fn items(&mut self, owner: &Value, range: Range<usize>) -> Vec<(String, Value)> {
        range.map(|at| (String::new(), if *owner == List { self.list[at] } else { self.map[at].1 })).collect()
    }

    fn entries(&mut self, _: &Value) -> Vec<(Value, Value)> {
        self.map.clone()
    }

    fn evaluate(&mut self, _: Option<&()>, text: &str, _: Purpose) -> Result<Option<Value>, String> {
        Ok(text.parse().ok().map(Number))
    }

    fn assign(&mut self, slot: Slot<(), Value>, value: Value) -> Result<Value, String> {
        let Slot::Item(Map, index) = slot else { return Err("only an entry".into()) };
        self.map[index].1 = value;
        self.debugger.clone().changed(Mutation::Entry(&Map, &self.map[index].0.clone(), Some(&value)), self);
        Ok(value)
    }

    fn record(&mut self, value: &Value) -> Recorded {
        match *value {
            Number(number) => Recorded::Value(number.into()),
            List => Recorded::List(Identity::numbered(0)),
            Map => Recorded::Map(Identity::numbered(1)),
            Link(index) => Recorded::Instance(Identity::numbered(2 + index as u64)),
        }
    }

    fn is_same_scope(&self, _: &(), _: &()) -> bool {
        true
    }
}

fn program(options: Options) {
    let debugger = Debugger::connect("heap", options);
    let source = debugger.source("/heap.x", "", &[1, 2].map(|line| proto::Range { line, ..Default::default() }), []);
    let map = vec![(Number(1), List), (Number(2), Map)];
    let heap = &mut Heap { debugger: debugger.clone(), list: [1, 2, 3].map(Number).into(), map };
    let _frame = debugger.frame(&source, Some("main"), ());
    debugger.at(source.sites[0], heap).unwrap();

    heap.list.splice(0..2, [Number(7)]);
    debugger.changed(Mutation::Splice { list: &List, start: 0, remove: 2, insert: &[Number(7)] }, heap);
    heap.map.remove(0);
    debugger.changed(Mutation::Entry(&Map, &Number(1), None), heap);
    heap.map.push((Number(3), Number(4)));
    debugger.changed(Mutation::Entry(&Map, &Number(3), Some(&Number(4))), heap);
    debugger.changed(Mutation::Variable(&(), "chain", None), heap);
    debugger.freed(2);
    debugger.at(source.sites[1], heap).unwrap();
    debugger.close(0);
}

#[tokio::test]
async fn every_kind_of_change_is_recorded() {
    let daemon = Daemon::start();
    let target = Target::from_home(&daemon.home()).ok();
    let [wait, evaluates, assigns, reports_changes, record] = [true; 5];
    let options = Options { wait, evaluates, assigns, reports_changes, record, target, ..Default::default() };
    let thread = thread::spawn(|| program(options));
    let mut ide = Ide::attach(&daemon, "heap", "/heap.x").await;
    ide.break_at(&[2]).await;
    ide.start().await;
    ide.stop().await;

    let frame = Place::frame(ide.frame(0).await);
    let map = Place::object(ide.session.get(frame.clone().member("map")).await.unwrap().as_object().unwrap().id);
    assert_eq!(ide.recorded(frame.clone()).await, "list = thing, map = thing");
    assert_eq!(ide.recorded(frame.clone().member("list")).await, "[0] = 7, [1] = 3");
    assert_eq!(ide.session.describe().await.unwrap().objects, 2 + LINKS as u64);
    ide.assign(map.clone().key(3_i64), "5").await.unwrap();
    assert_eq!(ide.recorded(map.clone()).await, "[2] = thing, [3] = 5");
    let steps = ide.session.variables(map.clone()).await.unwrap().into_iter().map(|entry| entry.step.unwrap());
    assert_eq!(Vec::from_iter(steps), Place::default().key(2_i64).key(3_i64).path);

    let past = ide.session.seek_back(Motion::Next, 0).await.unwrap().unwrap();
    assert_eq!(listing(&past.variables(map).await.unwrap()), "[1] = thing, [2] = thing");
    assert_eq!(past.get(frame.expression("list[1]")).await.unwrap().kind, Some(proto::value::Kind::Int64(2)));
    ide.resume(Motion::Continue).await;
    thread.join().unwrap();
}
