//! The built-in functions and methods that only move values. They go by name, so the daemon checks each value.

use stillframe_client::proto::TermKind::*;

use super::terms::{Index, Operand, Terms};

/// A call, as it is written.
pub struct Written {
    name: String,
    receiver: Option<Index>,
    /// Those that are given by position.
    arguments: Vec<Index>,
    keywords: Vec<Operand>,
    /// Those that are spread with `**`.
    maps: Vec<Index>,
    /// Some are spread with `*`, and are missing here with all that follow.
    has_more: bool,
    callee: Index,
}

impl Written {
    pub fn new(callee: Index, arguments: &[Operand], terms: &Terms) -> Self {
        let owner = terms.get(callee).operands.first();
        let method = owner.and_then(|it| Some((it.label.strip_prefix('.')?, it.term)));
        Self {
            name: method.map_or(terms.text(callee), |it| it.0).into(),
            receiver: method.map(|it| it.1),
            arguments: arguments.iter().take_while(|it| it.0.is_empty()).map(|it| it.1).collect(),
            keywords: arguments.iter().filter(|it| !it.0.is_empty() && !it.0.starts_with('*')).cloned().collect(),
            maps: arguments.iter().filter(|it| it.0 == "**").map(|it| it.1).collect(),
            has_more: arguments.iter().any(|it| it.0 == "*"),
            callee,
        }
    }

    pub fn result(&self, terms: &mut Terms) -> Option<Index> {
        let result = self.result_of_known(terms)?;
        let unknown = self.has_more.then(|| terms.unknown());
        Some(unknown.map_or(result, |unknown| terms.add(Choice, "", [result, unknown])))
    }

    fn result_of_known(&self, terms: &mut Terms) -> Option<Index> {
        let or = |terms: &mut Terms, first, others: &[Index]| terms.add(Choice, "", [&[first], others].concat());
        let at = |terms: &mut Terms, owner, index| {
            let key = terms.add(Made, index, []);
            terms.item(owner, key)
        };
        let rows = |terms: &mut Terms, items: Vec<Index>| {
            let row = terms.tuple(items);
            terms.over(Collection, row)
        };
        Some(match (self.receiver, self.name.as_str(), &*self.arguments) {
            (Some(map), "get", &[key]) => {
                let (entry, none) = (terms.item(map, key), terms.add(Made, "None", []));
                or(terms, entry, &[none])
            }
            (Some(owner), "get" | "pop" | "setdefault", &[key, ref default @ ..]) => {
                let part = terms.item(owner, key);
                or(terms, part, default)
            }
            // The list is read as the line begins, and an earlier call has shortened it since.
            (Some(list), "pop" | "popleft", []) | (_, "heappop", &[list]) if terms.has_called(self.callee) => {
                terms.over(AnyItem, list)
            }
            (Some(list), "pop", []) => at(terms, list, "-1"),
            (Some(list), "popleft", []) | (_, "heappop", &[list]) => at(terms, list, "0"),
            (Some(owner), "values" | "copy", []) => values_of(terms, owner),
            (Some(map), "items", []) => {
                let pair = vec![terms.over(Each, map), terms.over(AnyItem, map)];
                rows(terms, pair)
            }
            (None, "list" | "tuple" | "sorted" | "reversed" | "set" | "iter", &[items])
            | (None, "filter", &[_, items]) => terms.copy_of(items),
            (None, "enumerate", &[items, ..]) => {
                let pair = vec![terms.add(Made, "", []), terms.over(Each, items)];
                rows(terms, pair)
            }
            (None, "zip", all @ [_, ..]) => {
                let row = all.iter().map(|&it| terms.over(Each, it)).collect();
                rows(terms, row)
            }
            (None, "min" | "max" | "next", &[items]) => terms.over(Each, items),
            (None, "min" | "max", &[first, ref others @ ..]) => or(terms, first, others),
            (None, "getattr", &[owner, name, ref default @ ..]) => {
                let name = terms.text(name).strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).map(str::to_owned);
                let field = if let Some(name) = name { terms.field(owner, &name) } else { terms.over(AnyItem, owner) };
                or(terms, field, default)
            }
            (None, "dict", maps) => {
                let named =
                    terms.labelled(Display, "", self.keywords.iter().map(|(name, it)| (format!("'{name}'"), *it)));
                let copies = Vec::from_iter(maps.iter().chain(&self.maps).map(|&it| values_of(terms, it)));
                or(terms, named, &copies)
            }
            (_, name, _) if name == "cls" || name.trim_start_matches('_').starts_with(char::is_uppercase) => {
                self.record(terms)?
            }
            _ => return None,
        })
    }

    /// The constructor of a dataclass or a named tuple is generated, and so is not recorded.
    fn record(&self, terms: &mut Terms) -> Option<Index> {
        let class = terms.operand(self.callee).filter(|_| self.arguments.len() + self.keywords.len() > 0)?;
        let listed = self
            .arguments
            .iter()
            .enumerate()
            .flat_map(|(at, it)| [(format!(".({class}.__match_args__[{at}])"), *it), (at.to_string(), *it)]);
        Some(terms.labelled(
            Display,
            "",
            listed.chain(self.keywords.iter().map(|(name, it)| (format!(".{name}"), *it))),
        ))
    }

    /// The object that it adds to, and what it adds.
    pub fn addition(&self, terms: &mut Terms) -> Option<(Index, Index)> {
        Some(match (self.receiver, self.name.as_str(), &*self.arguments) {
            (Some(owner), "append" | "appendleft" | "add", &[value])
            | (Some(owner), "insert" | "setdefault" | "__setitem__" | "__setattr__", &[_, value])
            | (_, "setattr" | "__setattr__", &[owner, _, value]) => (owner, value),
            (Some(owner), "extend", &[other]) => (owner, terms.over(Each, other)),
            (Some(owner), "update", maps) => {
                let mut values = Vec::from_iter(maps.iter().chain(&self.maps).map(|&it| terms.over(AnyItem, it)));
                values.extend(self.keywords.iter().map(|it| it.1));
                (owner, (!values.is_empty()).then(|| terms.add(Choice, "", values))?)
            }
            (Some(list), "sort" | "reverse", []) | (_, "heappop" | "heapify" | "shuffle", &[list]) => {
                (list, terms.over(Each, list))
            }
            (_, "heappush" | "insort", &[list, value]) => {
                let moved = terms.over(Each, list);
                (list, terms.add(Choice, "", [value, moved]))
            }
            _ => return None,
        })
    }
}

fn values_of(terms: &mut Terms, map: Index) -> Index {
    let value = terms.over(AnyItem, map);
    terms.over(Collection, value)
}
