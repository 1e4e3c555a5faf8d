//! What each instruction does with terms.

use stillframe_client::proto::{Flow, FlowKind, TermKind};

use super::{
    Assigned, State,
    built_ins::Written,
    terms::{Index, Operand, Slot, Terms},
};
use crate::interpreter::{Instruction, Obj};

/// By the argument of `BINARY_OP`, whose forms in place follow these. 3.10 has an instruction for each.
const OPERATORS: [(&str, &str); 13] = [
    ("+", "ADD"),
    ("&", "AND"),
    ("//", "FLOOR_DIVIDE"),
    ("<<", "LSHIFT"),
    ("@", "MATRIX_MULTIPLY"),
    ("*", "MULTIPLY"),
    ("%", "MODULO"),
    ("|", "OR"),
    ("**", "POWER"),
    (">>", "RSHIFT"),
    ("-", "SUBTRACT"),
    ("/", "TRUE_DIVIDE"),
    ("^", "XOR"),
];
const SUBSCRIPT: usize = 2 * OPERATORS.len();
/// The arguments of `CALL_INTRINSIC_1` that only wrap a value.
const WRAPPING: [usize; 2] = [4, 6];
/// An instruction whose name begins so makes one value of all that it takes.
const MAKERS: [&str; 12] = [
    "UNARY_",
    "BUILD_",
    "FORMAT_",
    "COMPARE_OP",
    "IS_OP",
    "CONTAINS_OP",
    "CONVERT_VALUE",
    "TO_BOOL",
    "MAKE_FUNCTION",
    "SET_FUNCTION_",
    "CALL_INTRINSIC_",
    "LOAD_",
];
const MOST_PARTS: usize = 256;

pub(super) struct Machine<'a, 'py> {
    pub terms: Terms,
    pub flows: Vec<Flow>,
    pub names: &'a [Option<Obj<'py>>],
    pub constants: &'a [Option<Obj<'py>>],
    pub variables: &'a [String],
    /// Where among those an instruction's cells count from.
    pub first_cell: usize,
    /// The names of the next call's last arguments.
    pub keywords: Option<Slot<'py>>,
    /// The module that was imported last.
    pub imported: String,
}

impl<'py> Machine<'_, 'py> {
    pub fn execute(&mut self, instruction: Instruction, state: &mut State<'py>) {
        let (name, argument, effect) = (instruction.name(), instruction.argument, instruction.effect(false));
        let depth = state.stack.len().saturating_add_signed(effect);
        if !(self.access(name, argument, state)
            || self.build(name, argument, state)
            || self.call(name, argument, state)
            || self.compute(name, argument, state)
            || self.pass_on(name, argument, state))
        {
            if MAKERS.iter().any(|it| name.starts_with(it)) && name != "LOAD_SPECIAL" && effect <= 1 {
                let operands = self.take(state, (1 - effect) as usize);
                state.stack.push(Slot::Term(self.terms.add(TermKind::Made, "", operands)));
            } else {
                state.shift(effect, &mut self.terms);
            }
        }
        // Some push an empty slot too, for a call.
        if name.starts_with("LOAD_") && state.stack.len() < depth {
            state.stack.insert(state.stack.len().saturating_sub(1), Slot::Null);
        }
    }

    /// Loads and stores. Like the four after it, it says whether the instruction is one of its kind.
    fn access(&mut self, name: &str, argument: usize, state: &mut State<'py>) -> bool {
        let (high, low, cell) = (argument >> 4, argument & 15, self.first_cell + argument);
        match name {
            "LOAD_CONST" => state.stack.push(self.constant(argument)),
            "LOAD_SMALL_INT" => state.stack.push(Slot::Term(self.terms.add(TermKind::Made, &argument.to_string(), []))),
            "PUSH_NULL" | "LOAD_FAST_AND_CLEAR" => state.stack.push(Slot::Null),
            "LOAD_FAST" | "LOAD_FAST_CHECK" | "LOAD_FAST_BORROW" => self.load(self.variable(argument), state),
            "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW" => {
                [high, low].into_iter().for_each(|it| self.load(self.variable(it), state))
            }
            "LOAD_DEREF" | "LOAD_CLASSDEREF" => self.load(self.variable(cell), state),
            "LOAD_NAME" => self.load(self.name(argument), state),
            "LOAD_GLOBAL" => self.load(self.name(argument >> usize::from(cfg!(Py_3_11))), state),
            "LOAD_ATTR" | "LOAD_METHOD" => {
                let (owner, name) = (self.pop(state), self.name(argument >> usize::from(cfg!(Py_3_12))));
                state.stack.push(Slot::Term(self.terms.field(owner, &name)));
            }
            "LOAD_SUPER_ATTR" => {
                let (operands, name) = (self.take(state, 3), self.name(argument >> 2));
                let proxy = self.terms.add(TermKind::Made, "super()", operands.last().copied());
                state.stack.push(Slot::Term(self.terms.field(proxy, &name)));
            }
            "BINARY_SUBSCR" | "BINARY_OP" if name != "BINARY_OP" || argument == SUBSCRIPT => {
                let (key, owner) = (state.pop(), self.pop(state));
                let term = match self.key(key) {
                    Some(key) => self.terms.item(owner, key),
                    None => self.terms.copy_of(owner),
                };
                state.stack.push(Slot::Term(term));
            }
            "BINARY_SLICE" => {
                let owner = self.take(state, 3)[0];
                state.stack.push(Slot::Term(self.terms.copy_of(owner)));
            }
            "STORE_FAST" => self.store(self.variable(argument), true, state),
            "STORE_FAST_STORE_FAST" => {
                [high, low].into_iter().for_each(|it| self.store(self.variable(it), true, state))
            }
            "STORE_FAST_LOAD_FAST" => {
                self.store(self.variable(high), true, state);
                self.load(self.variable(low), state);
            }
            "STORE_DEREF" => self.store(self.variable(cell), true, state),
            "STORE_NAME" | "STORE_GLOBAL" => self.store(self.name(argument), false, state),
            "STORE_ATTR" => {
                let (owner, value, name) = (self.pop(state), self.pop(state), self.name(argument));
                let target = self.terms.field(owner, &name);
                self.flow(FlowKind::Store, value, target);
            }
            "STORE_SUBSCR" | "STORE_SLICE" => {
                let key = state.take(if name == "STORE_SLICE" { 2 } else { 1 }).pop().filter(|_| name != "STORE_SLICE");
                let (owner, value) = (self.pop(state), self.pop(state));
                match key.and_then(|key| self.key(key)).map(|key| self.terms.item(owner, key)) {
                    Some(target) => self.flow(FlowKind::Store, value, target),
                    None => self.add_all(TermKind::Each, value, owner),
                }
            }
            "IMPORT_NAME" => {
                state.take(2);
                state.stack.push(Slot::Term(self.terms.add(TermKind::Made, "", [])));
                self.imported = self.name(argument >> if cfg!(Py_3_15) { 2 } else { 0 });
            }
            "IMPORT_FROM" => {
                let text = format!("{}.{}", self.imported.rsplit('.').next().unwrap_or_default(), self.name(argument));
                state.stack.push(Slot::Term(self.terms.add(TermKind::Import, &text, [])));
            }
            _ => return false,
        }
        true
    }

    /// Displays, and taking them apart.
    fn build(&mut self, name: &str, argument: usize, state: &mut State<'py>) -> bool {
        let bare = |term| (String::new(), term);
        match name {
            "BUILD_LIST" | "BUILD_TUPLE" => {
                let items = self.take(state, argument);
                state.stack.push(Slot::Parts(items.into_iter().map(bare).collect()));
            }
            "BUILD_MAP" => {
                let terms = self.take(state, 2 * argument);
                state.stack.push(Slot::Parts(
                    terms.as_chunks().0.iter().map(|&[key, value]| self.entry(key, value)).collect(),
                ));
            }
            "BUILD_CONST_KEY_MAP" => {
                let (keys, values) = (items_of(Some(state.pop())), self.take(state, argument));
                let entry = |(key, value)| (self.terms.constant(key), value);
                let entries = Vec::from_iter(keys.into_iter().zip(values).map(entry));
                state.stack.push(Slot::Parts(entries.into_iter().map(|(key, value)| self.entry(key, value)).collect()));
            }
            "BUILD_SLICE" => {
                let bounds = self.take(state, argument);
                state.stack.push(Slot::Slice(self.terms.add(TermKind::Made, "", bounds)));
            }
            "LIST_APPEND" | "LIST_EXTEND" | "DICT_MERGE" | "DICT_UPDATE" | "MAP_ADD" => {
                let value = self.pop(state);
                let part = match name {
                    "LIST_APPEND" => bare(value),
                    "LIST_EXTEND" => ("*".into(), value),
                    "MAP_ADD" => {
                        let key = self.pop(state);
                        self.entry(key, value)
                    }
                    _ => ("**".into(), value),
                };
                match state.reach(argument).first_mut() {
                    Some(Slot::Parts(parts)) if parts.len() < MOST_PARTS => parts.push(part),
                    Some(large @ Slot::Parts(_)) => *large = Slot::Term(self.terms.unknown()),
                    _ => {}
                }
            }
            "UNPACK_SEQUENCE" | "UNPACK_EX" => {
                let (whole, has_rest) = (self.pop(state), name == "UNPACK_EX");
                let (before, after) = if has_rest { (argument & 255, argument >> 8) } else { (argument, 0) };
                let rest = has_rest.then(|| self.terms.copy_of(whole));
                let mut part = |at: i64| self.terms.labelled(TermKind::Part, "", [(at.to_string(), whole)]);
                let last = Vec::from_iter((1..=after as i64).map(|it| part(-it)));
                let first = (0..before as i64).rev().map(part);
                state.stack.extend(last.into_iter().chain(rest).chain(first).map(Slot::Term));
            }
            _ => return false,
        }
        true
    }

    fn call(&mut self, name: &str, argument: usize, state: &mut State<'py>) -> bool {
        // From 3.11 a callable always takes two slots.
        let callee_slots = if cfg!(Py_3_11) || name == "CALL_METHOD" { 2 } else { 1 };
        let mut arguments = match name {
            "PRECALL" => return true,
            "KW_NAMES" => {
                self.keywords = Some(self.constant(argument));
                return true;
            }
            "CALL" | "CALL_KW" | "CALL_FUNCTION" | "CALL_FUNCTION_KW" | "CALL_METHOD" => {
                let names = items_of(if name.ends_with("_KW") { Some(state.pop()) } else { self.keywords.take() });
                let unnamed = std::iter::repeat_n(String::new(), argument.saturating_sub(names.len()));
                let labels = unnamed.chain(names.into_iter().map(|it| it.string().unwrap_or_default()));
                labels.zip(self.take(state, argument)).collect()
            }
            "CALL_FUNCTION_EX" => {
                let named = if cfg!(Py_3_14) || argument & 1 == 1 { state.pop() } else { Slot::Null };
                let (listed, named) = (self.spread(state.pop(), "*"), self.spread(named, "**"));
                [listed, named].concat()
            }
            _ => return false,
        };
        let mut slots = state.take(callee_slots).into_iter().filter(|it| *it != Slot::Null);
        let callee = self.terms.of(slots.next().unwrap_or(Slot::Null));
        // A decorator has its function there.
        arguments.splice(..0, slots.map(|it| (String::new(), self.terms.of(it))));
        let written = Written::new(callee, &arguments, &self.terms);
        if let Some((owner, value)) = written.addition(&mut self.terms) {
            self.flow(FlowKind::Add, value, owner);
        }
        let otherwise = written.result(&mut self.terms);
        state.stack.push(Slot::Term(self.terms.call(callee, arguments, otherwise)));
        true
    }

    fn compute(&mut self, name: &str, argument: usize, state: &mut State<'py>) -> bool {
        let named = |own| OPERATORS.iter().position(|it| it.1 == own);
        let number = match name.split_once('_') {
            Some(("BINARY", "OP")) => Some(argument),
            Some(("BINARY", own)) => named(own),
            Some(("INPLACE", own)) => named(own).map(|it| it + OPERATORS.len()),
            _ => None,
        };
        let term = match (name, number) {
            (_, Some(number)) => {
                let (right, left, operator) = (self.pop(state), self.pop(state), OPERATORS[number % OPERATORS.len()].0);
                if number >= OPERATORS.len() && matches!(operator, "+" | "|") {
                    self.add_all(if operator == "+" { TermKind::Each } else { TermKind::AnyItem }, right, left);
                }
                self.terms.operation(Some(left), operator, right)
            }
            ("UNARY_NEGATIVE", _) => {
                let operand = self.pop(state);
                self.terms.operation(None, "-", operand)
            }
            ("BEFORE_WITH" | "BEFORE_ASYNC_WITH" | "SETUP_WITH", _) => {
                let manager = self.pop(state);
                state.stack.push(Slot::Null);
                self.terms.over(TermKind::Made, manager)
            }
            ("MATCH_CLASS", _) => {
                state.take(3);
                state.stack.extend(cfg!(not(Py_3_11)).then(|| Slot::Term(self.terms.unknown())));
                self.terms.unknown()
            }
            _ => return false,
        };
        state.stack.push(Slot::Term(term));
        true
    }

    /// Moves on the stack, loops, and leaving the frame.
    fn pass_on(&mut self, name: &str, argument: usize, state: &mut State<'py>) -> bool {
        let mut copy = |depth: usize, state: &mut State<'py>| {
            // Two copies of a display are one object.
            let Some(slot) = state.reach(depth).first_mut() else { return };
            if let Slot::Parts(_) = slot {
                *slot = Slot::Term(self.terms.of(slot.clone()));
            }
            let slot = slot.clone();
            state.stack.push(slot);
        };
        match name {
            "COPY" => copy(argument, state),
            "DUP_TOP" => copy(1, state),
            "DUP_TOP_TWO" => (0..2).for_each(|_| copy(2, state)),
            "SWAP" if argument > 0 => state.reach(argument).swap(0, argument - 1),
            "ROT_TWO" => state.reach(2).rotate_right(1),
            "ROT_THREE" => state.reach(3).rotate_right(1),
            "ROT_FOUR" => state.reach(4).rotate_right(1),
            "ROT_N" if argument > 0 => state.reach(argument).rotate_right(1),
            "CALL_INTRINSIC_1" if WRAPPING.contains(&argument) => {}
            "GET_ITER" | "GET_AITER" => {
                let items = self.pop(state);
                state.stack.push(Slot::Term(items));
                state.stack.extend((cfg!(Py_3_15) && name == "GET_ITER").then_some(Slot::Null));
            }
            "FOR_ITER" | "GET_ANEXT" => {
                let items = self.iterated(state, 0);
                state.stack.push(Slot::Term(self.terms.over(TermKind::Each, items)));
            }
            "SEND" | "YIELD_FROM" => {
                let inner = self.iterated(state, 1);
                let each = self.terms.over(TermKind::Each, inner);
                state.pop();
                if name == "SEND" { state.stack.push(Slot::Term(each)) } else { self.flow(FlowKind::Yield, each, each) }
            }
            "YIELD_VALUE" => {
                let value = self.pop(state);
                self.flow(FlowKind::Yield, value, value);
                state.stack.push(Slot::Term(self.terms.unknown()));
            }
            "RETURN_VALUE" | "RETURN_CONST" => {
                let value =
                    if name == "RETURN_CONST" { self.terms.of(self.constant(argument)) } else { self.pop(state) };
                self.flow(FlowKind::Return, value, value);
            }
            _ => return false,
        }
        true
    }

    /// A comprehension's result is under its iterator, and is made of what that gives.
    pub fn begin_loop(&mut self, state: &mut State<'py>) {
        let items = self.iterated(state, 0);
        let mut below = state.stack.iter_mut().rev().filter(|it| **it != Slot::Null).skip(1);
        if let Some(result) = below.next().filter(|it| **it == Slot::Parts(Vec::new())) {
            *result = Slot::Term(self.terms.over(TermKind::Made, items));
        }
    }

    /// The topmost value, but for so many slots.
    fn iterated(&mut self, state: &State<'py>, skipped: usize) -> Index {
        self.terms.of(state
            .stack
            .iter()
            .rev()
            .skip(skipped)
            .take(2)
            .find(|it| **it != Slot::Null)
            .cloned()
            .unwrap_or(Slot::Null))
    }

    fn load(&mut self, name: String, state: &mut State<'py>) {
        // The daemon reads a variable as it was before the line.
        let term = match state.assigned.iter().find(|it| it.name == name) {
            Some(Assigned { term, is_sure: true, .. }) => *term,
            assigned => {
                let place = self.terms.add(TermKind::Place, &name, []);
                assigned.map_or(place, |it| self.terms.add(TermKind::Choice, "", [it.term, place]))
            }
        };
        state.stack.push(Slot::Term(term));
    }

    fn store(&mut self, name: String, is_local: bool, state: &mut State<'py>) {
        state.assigned.retain(|it| it.name != name);
        // A comprehension puts back the variable that its own has hidden.
        let (is_restored, term) = (state.stack.last() == Some(&Slot::Null), self.pop(state));
        if !is_restored {
            let target = self.terms.add(TermKind::Place, &name, []);
            self.flow(FlowKind::Store, term, target);
            state.assigned.extend((state.assigned.len() < MOST_PARTS).then_some(Assigned {
                name,
                term,
                is_local,
                is_sure: true,
            }));
        }
    }

    fn flow(&mut self, kind: FlowKind, source: Index, target: Index) {
        self.flows.push(Flow { kind: kind.into(), line: self.terms.line, source, target });
    }

    fn add_all(&mut self, kind: TermKind, items: Index, owner: Index) {
        let each = self.terms.over(kind, items);
        self.flow(FlowKind::Add, each, owner);
    }

    /// `None` for a slice.
    fn key(&mut self, key: Slot<'py>) -> Option<Index> {
        let is_slice =
            matches!(key, Slot::Slice(_)) || matches!(key, Slot::Constant(it) if it.kind().name() == "slice");
        (!is_slice).then(|| self.terms.of(key))
    }

    /// A key with no text may be any.
    fn entry(&self, key: Index, value: Index) -> Operand {
        (Some(self.terms.text(key)).filter(|it| !it.is_empty()).unwrap_or("?").into(), value)
    }

    /// The arguments that a list or a dict of them stands for.
    fn spread(&mut self, slot: Slot<'py>, star: &str) -> Vec<Operand> {
        let unquoted = |(label, term): Operand| (label.trim_matches('\'').to_owned(), term);
        match slot {
            Slot::Null => Vec::new(),
            Slot::Parts(parts) => parts.into_iter().map(unquoted).collect(),
            Slot::Constant(items) => {
                items.array().iter().flatten().map(|&it| (String::new(), self.terms.constant(it))).collect()
            }
            other => vec![(star.into(), self.terms.of(other))],
        }
    }

    fn pop(&mut self, state: &mut State<'py>) -> Index {
        self.terms.of(state.pop())
    }

    fn take(&mut self, state: &mut State<'py>, count: usize) -> Vec<Index> {
        state.take(count).into_iter().map(|it| self.terms.of(it)).collect()
    }

    fn constant(&self, index: usize) -> Slot<'py> {
        self.constants.get(index).copied().flatten().map_or(Slot::Null, Slot::Constant)
    }

    fn name(&self, index: usize) -> String {
        self.names.get(index).and_then(|it| (*it)?.string()).unwrap_or_default()
    }

    fn variable(&self, index: usize) -> String {
        self.variables.get(index).cloned().unwrap_or_default()
    }
}

fn items_of(tuple: Option<Slot<'_>>) -> Vec<Obj<'_>> {
    if let Some(Slot::Constant(tuple)) = tuple { tuple.array().iter().flatten().copied().collect() } else { Vec::new() }
}
