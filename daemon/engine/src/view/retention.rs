//! Why objects are alive, and which ones leak. These are the only reads that walk the whole heap.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use petgraph::{Graph, algo::kosaraju_scc};

use super::describe::part_label;
use crate::{Result, State, model::*};

/// The most links of a path, and the most holders, that are named.
const NAMED: usize = 100;

#[derive(Debug, PartialEq, Eq)]
pub struct Explanation {
    /// A shortest path from a root, if one reaches the object.
    pub path: Option<String>,
    pub links: u64,
    pub holders: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Survey {
    /// Most numerous first.
    pub types: Vec<(String, u64)>,
    /// Each is a group of objects that hold each other.
    pub leaks: Vec<Vec<ObjectId>>,
    pub unreachable: u64,
}

#[derive(Clone, Copy, Debug)]
enum Holder {
    Static(SymbolId),
    Frame(FrameId),
    Temporary(TemporaryId),
    /// The runtime, until it confirms this object's Initialize or Terminate.
    Runtime(ObjectId),
    Object(ObjectId),
}

impl State {
    pub fn explain(&self, object: ObjectId) -> Result<Explanation> {
        self.object(object)?;
        let reached = self.reach(Some(object));
        let mut links = Vec::new();
        let mut held = Some(object);
        while let Some((object, holder)) = held.and_then(|object| Some((object, *reached.get(&object)?))) {
            links.push((holder, object));
            held = if let Holder::Object(holder) = holder { Some(holder) } else { None };
        }
        let left_out = NAMED / 2..links.len().saturating_sub(NAMED / 2);
        let labels = links.iter().rev().enumerate().map(|(index, (holder, held))| match index {
            _ if !left_out.contains(&index) => self.labels(*holder, *held).into_iter().next().unwrap_or_default(),
            _ if index == left_out.start => " … ".into(),
            _ => String::new(),
        });
        let path = (!links.is_empty()).then(|| labels.collect());
        Ok(Explanation { path, links: links.len() as u64, holders: self.holders(object, NAMED) })
    }

    /// Names what holds an object directly. The search ends once they are all found.
    pub(crate) fn holders(&self, object: ObjectId, most: usize) -> Vec<String> {
        let count = self.heap.get(object).map_or(0, |held| self.references(object, held));
        let holders = self.roots().chain(self.heap.ids().map(Holder::Object));
        let names = holders.filter(|holder| !matches!(holder, Holder::Runtime(_))).flat_map(|holder| {
            let labels = self.labels(holder, object).into_iter();
            labels.map(move |label| if let Holder::Object(id) = holder { self.object_name(id) + &label } else { label })
        });
        names.take(most.min(count as usize)).collect()
    }

    pub fn survey(&self) -> Survey {
        let mut counts = BTreeMap::<_, u64>::new();
        for (_, object) in self.heap.objects(ObjectId::MIN) {
            let class = (!matches!(*object.contents(), Contents::Environment { .. })).then_some(object.symbol);
            *counts.entry((class, self.type_name(object))).or_default() += 1;
        }
        let path = |class: Option<SymbolId>, name: &str| self.path_of(class.unwrap_or_default()).unwrap_or(name.into());
        let mut types: Vec<_> = counts.into_iter().map(|((class, name), count)| (path(class, name), count)).collect();
        types.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let unreachable = self.unreachable();
        Survey { types, leaks: self.cycles(&unreachable), unreachable: unreachable.len() as u64 }
    }

    /// In the order of their ids.
    pub(crate) fn unreachable(&self) -> Vec<ObjectId> {
        let reached = self.reach(None);
        self.heap.ids().filter(|id| !reached.contains_key(id)).collect()
    }

    fn cycles(&self, sorted: &[ObjectId]) -> Vec<Vec<ObjectId>> {
        let mut graph = Graph::<ObjectId, ()>::new();
        let nodes: Vec<_> = sorted.iter().map(|id| graph.add_node(*id)).collect();
        for (holder, node) in sorted.iter().zip(&nodes) {
            self.held_by(Holder::Object(*holder), &mut |held| {
                if let Ok(index) = sorted.binary_search(&held) {
                    graph.add_edge(*node, nodes[index], ());
                }
            });
        }
        let groups = kosaraju_scc(&graph).into_iter();
        let cycles = groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
        let mut cycles: Vec<Vec<_>> = cycles.map(|group| group.iter().map(|node| graph[*node]).collect()).collect();
        cycles.iter_mut().for_each(|cycle| cycle.sort());
        cycles.sort();
        cycles
    }

    /// Searches breadth first, until it finds the goal, and maps each object reached to what first held it.
    fn reach(&self, goal: Option<ObjectId>) -> HashMap<ObjectId, Holder> {
        let mut reached = HashMap::default();
        let mut pending: VecDeque<_> = self.roots().collect();
        while let Some(holder) = pending.pop_front().filter(|_| goal.is_none_or(|goal| !reached.contains_key(&goal))) {
            self.held_by(holder, &mut |held| {
                reached.entry(held).or_insert_with(|| {
                    pending.push_back(Holder::Object(held));
                    holder
                });
            });
        }
        reached
    }

    fn roots(&self) -> impl Iterator<Item = Holder> {
        let statics = self.statics.keys().copied().map(Holder::Static);
        statics
            .chain(self.frames.keys().copied().map(Holder::Frame))
            .chain(self.temporaries.keys().copied().map(Holder::Temporary))
            .chain(self.heap.waiting.iter().copied().map(Holder::Runtime))
    }

    fn held_by(&self, holder: Holder, visit: &mut impl FnMut(ObjectId)) {
        let visit = &mut |value: &Value| value.held(&mut |object, _| visit(object));
        match holder {
            Holder::Static(symbol) => self.statics.get(&symbol).into_iter().for_each(visit),
            Holder::Temporary(temporary) => self.temporaries.get(&temporary).into_iter().for_each(visit),
            Holder::Frame(frame) => self.frames.get(&frame).into_iter().for_each(|frame| frame.values(visit)),
            Holder::Object(object) => self.heap.get(object).into_iter().for_each(|object| object.values(visit)),
            Holder::Runtime(object) => visit(&Value::Object(object)),
        }
    }

    /// Names each place in which a holder has an object: in full for a root, as a suffix for an object.
    fn labels(&self, holder: Holder, held: ObjectId) -> Vec<String> {
        let mut labels = Vec::new();
        let mut search = |value: &Value, label: &dyn Fn() -> String| find(value, held, label, &mut labels);
        let mut cells = Vec::new();
        match holder {
            Holder::Static(symbol) => cells.push(Cell::Static(symbol)),
            Holder::Temporary(temporary) => cells.push(Cell::Temporary(temporary)),
            Holder::Runtime(_) => return vec!["the runtime, until it confirms Initialize or Terminate".into()],
            Holder::Frame(id) => {
                let Some(frame) = self.frames.get(&id) else { return labels };
                let label = |what| format!("{}.{what}", self.path(&frame.procedure));
                frame.receiver.iter().for_each(|receiver| search(receiver, &|| label(self.receiver_name())));
                frame.environment.iter().for_each(|it| search(&Value::Object(*it), &|| label("<environment>")));
                cells.extend(frame.locals.iter().map(|local| Cell::Local(id, local.symbol.id)));
            }
            Holder::Object(id) => {
                let Some(object) = self.heap.get(id) else { return labels };
                object.parent().iter().for_each(|parent| search(&Value::Object(*parent), &|| ".<parent>".into()));
                cells.extend(object.fields().map(|(field, _)| Cell::Field(id, field)));
                match object.contents() {
                    Contents::List(items) => cells.extend((0..items.count()).map(|index| Cell::Item(id, index))),
                    Contents::Map(map) => {
                        map.entries().for_each(|entry| search(&entry.key, &|| ".<key>".into()));
                        cells.extend(map.entries().map(|entry| Cell::Entry(id, entry.key.clone())));
                    }
                    Contents::Sketch(sketch) => {
                        let label = |name: String| if self.hides(sketch) { "[…]".into() } else { name };
                        for field in &sketch.fields {
                            search(&field.value, &|| label(format!(".{}", field.name)));
                        }
                        for (index, item) in (sketch.start..=u64::MAX).zip(&sketch.items) {
                            search(&item.value, &|| label(sketch.item(index).0.into()));
                        }
                    }
                    Contents::Instance | Contents::Environment { .. } => {}
                }
            }
        }
        for cell in &cells {
            self.cell(cell).into_iter().for_each(|value| search(value, &|| self.cell_label(cell)));
        }
        labels
    }
}

/// Adds the label of each reference to an object within a value. Labels are only built for those.
fn find(value: &Value, held: ObjectId, label: &dyn Fn() -> String, labels: &mut Vec<String>) {
    match value {
        _ if labels.len() >= NAMED => {}
        Value::Object(object) | Value::Kept(object) if *object == held => labels.push(label()),
        Value::Callable(callable) => {
            labels.extend((callable.environment == Some(held)).then(|| label() + ".<environment>"));
            labels.extend((callable.context == Some(CallContext::Receiver(held))).then(|| label() + ".<receiver>"));
        }
        Value::Compound(compound) => {
            for (offset, part) in compound.stored() {
                find(part, held, &|| label() + &part_label(compound, offset), labels);
            }
        }
        _ => {}
    }
}
