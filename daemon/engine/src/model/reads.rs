//! What a procedure's statements read, as its runtime tells. The contract's `reads.proto` explains each part.

use arcstr::ArcStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    pub parameters: Vec<ArcStr>,
    pub takes_receiver: bool,
    pub terms: Vec<Term>,
    pub flows: Vec<Flow>,
    pub assignments: Vec<Assignment>,
    pub gatherers: Vec<ArcStr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub kind: TermKind,
    pub text: ArcStr,
    pub line: u32,
    /// Each is a label and the index of a term.
    pub operands: Box<[(ArcStr, u32)]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    Unknown,
    Made,
    Place,
    Call,
    Display,
    Part,
    Each,
    AnyItem,
    Collection,
    Choice,
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    pub kind: FlowKind,
    pub line: u32,
    pub source: u32,
    pub target: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    Store,
    Add,
    Return,
    Yield,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: ArcStr,
    pub line: u32,
    pub next_line: u32,
    pub is_conditional: bool,
}

impl Reads {
    /// A file may bring any index.
    pub(crate) fn term(&self, index: u32) -> &Term {
        static UNKNOWN: std::sync::LazyLock<Term> = std::sync::LazyLock::new(|| Term {
            kind: TermKind::Unknown,
            text: ArcStr::new(),
            line: 0,
            operands: Box::default(),
        });
        self.terms.get(index as usize).unwrap_or(&UNKNOWN)
    }

    pub(crate) fn operands<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = (&'a str, &'a Term)> + Clone {
        term.operands.iter().map(|(label, index)| (label.as_str(), self.term(*index)))
    }

    pub(crate) fn first_operand(&self, term: &Term) -> &Term {
        self.term(term.operands.first().map_or(u32::MAX, |(_, index)| *index))
    }

    pub(crate) fn flows_at(&self, line: u32) -> impl Iterator<Item = &Flow> {
        self.flows.iter().filter(move |flow| flow.line == line)
    }

    pub(crate) fn weight(&self) -> usize {
        const TEXT: usize = 16;
        let text = |text: &ArcStr| if text.is_empty() { 0 } else { TEXT + text.len() };
        let operands = |term: &Term| term.operands.iter().map(|it| size_of_val(it) + text(&it.0)).sum::<usize>();
        let terms = self.terms.iter().map(|it| size_of_val(it) + text(&it.text) + operands(it));
        let assignments = self.assignments.iter().map(|it| size_of_val(it) + text(&it.name));
        let parameters = self.parameters.iter().chain(&self.gatherers).map(|it| size_of_val(it) + text(it));
        size_of::<Self>() + size_of_val(&*self.flows) + terms.chain(assignments).chain(parameters).sum::<usize>()
    }
}
