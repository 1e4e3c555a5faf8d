//! Declarations, as a client writes them.

use std::sync::Arc;

use arcstr::ArcStr;
use stillframe_expr::Expr;

use super::{Content, SymbolId};

/// A declaration with everything that it contains.
#[derive(Clone, Debug)]
pub struct Definition {
    /// An id that the writer chose.
    pub id: Option<u64>,
    pub declaration: Declaration,
    pub range: Range,
    pub members: Vec<Definition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub name: ArcStr,
    pub kind: Kind,
    pub access: Option<Access>,
    pub modifiers: Modifiers,
    pub declared_type: Option<DeclaredType>,
    /// A constant's expression, or an Optional parameter's default.
    pub value: Option<Box<Formula>>,
    pub header: Option<Box<Header>>,
    pub content: Option<Arc<Content>>,
}

impl Declaration {
    pub fn new(kind: Kind, name: impl Into<ArcStr>) -> Self {
        let modifiers = Modifiers::empty();
        Self {
            name: name.into(),
            kind,
            access: None,
            modifiers,
            declared_type: None,
            value: None,
            header: None,
            content: None,
        }
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.declared_type
            .iter()
            .flat_map(DeclaredType::formulas)
            .chain(self.value.as_deref())
            .map(|formula| &formula.expression)
    }
}

impl From<Declaration> for Definition {
    fn from(declaration: Declaration) -> Self {
        Self { id: None, declaration, range: Range::default(), members: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Project,
    Module,
    Class,
    Variable,
    Constant,
    Enum,
    EnumMember,
    Type,
    Field,
    Sub,
    Function,
    PropertyGet,
    PropertyLet,
    PropertySet,
    Declare,
    Event,
    Parameter,
    Local,
    PredeclaredInstance,
    ConditionalConstant,
    Attribute,
}

impl Kind {
    pub fn is_module(self) -> bool {
        matches!(self, Self::Module | Self::Class)
    }

    pub fn is_accessor(self) -> bool {
        matches!(self, Self::PropertyGet | Self::PropertyLet | Self::PropertySet)
    }

    /// It has a body, so it can have frames.
    pub fn is_procedure(self) -> bool {
        matches!(self, Self::Sub | Self::Function) || self.is_accessor()
    }

    pub fn has_parameters(self) -> bool {
        matches!(self, Self::Declare | Self::Event) || self.is_procedure()
    }

    pub fn has_result(self) -> bool {
        matches!(self, Self::Function | Self::PropertyGet)
    }

    pub fn is_variable(self) -> bool {
        matches!(self, Self::Variable | Self::Parameter | Self::Local | Self::PredeclaredInstance | Self::Attribute)
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Constant | Self::EnumMember | Self::ConditionalConstant)
    }

    pub fn is_scope(self) -> bool {
        self == Self::Project || self.is_module() || self.has_parameters()
    }

    /// What tells its address from that of a variable or procedure with the same name.
    pub(crate) fn suffix(self) -> Option<&'static str> {
        match self {
            Self::PropertyLet => Some("Let"),
            Self::PropertySet => Some("Set"),
            Self::Enum => Some("Enum"),
            Self::Type => Some("Type"),
            Self::Event => Some("Event"),
            Self::PredeclaredInstance => Some("Instance"),
            Self::ConditionalConstant => Some("Const"),
            Self::Attribute => Some("Attribute"),
            _ => None,
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Project => "project",
            Self::Module => "module",
            Self::Class => "class",
            Self::Variable => "variable",
            Self::Constant => "constant",
            Self::Enum => "Enum",
            Self::EnumMember => "Enum member",
            Self::Type => "Type",
            Self::Field => "field",
            Self::Sub => "Sub",
            Self::Function => "Function",
            Self::PropertyGet => "Property Get",
            Self::PropertyLet => "Property Let",
            Self::PropertySet => "Property Set",
            Self::Declare => "Declare",
            Self::Event => "Event",
            Self::Parameter => "parameter",
            Self::Local => "local",
            Self::PredeclaredInstance => "predeclared instance",
            Self::ConditionalConstant => "conditional constant",
            Self::Attribute => "attribute",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Private,
    Friend,
    Public,
}

bitflags::bitflags! {
    /// The contract's `definition.proto` says what each one means.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Modifiers: u16 {
        const STATIC = 1;
        const AS_NEW = 1 << 1;
        const WITH_EVENTS = 1 << 2;
        const BY_VAL = 1 << 3;
        const BY_REF = 1 << 4;
        const OPTIONAL = 1 << 5;
        const PARAM_ARRAY = 1 << 6;
        const DEFAULT_MEMBER = 1 << 7;
        const PREDECLARED = 1 << 8;
        const EXPOSED = 1 << 9;
        const GLOBAL_NAMESPACE = 1 << 10;
        const DOCUMENT = 1 << 11;
        const PRIVATE_MODULE = 1 << 12;
        const LIBRARY = 1 << 13;
        /// The contract lacks this one. Only a stop has shown the field, so its name is not stored.
        const FLEETING = 1 << 14;
        const SUPERSEDED = 1 << 15;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeclaredType {
    /// Empty means Variant.
    pub name: ArcStr,
    /// Some for an array, with none inside for a dynamic one.
    pub dimensions: Option<Box<[Dimension]>>,
    /// The `n` of `String * n`.
    pub length: Option<Box<Formula>>,
}

impl DeclaredType {
    pub(crate) fn is_fixed_array(&self) -> bool {
        self.dimensions.as_ref().is_some_and(|dimensions| !dimensions.is_empty())
    }

    fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let bounds = self.dimensions.iter().flatten().flat_map(|bounds| bounds.lower.iter().chain([&bounds.upper]));
        bounds.chain(self.length.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub lower: Option<Formula>,
    pub upper: Formula,
}

/// An expression in a declaration, with the text that it is stored as. It dereferences to the expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    pub text: ArcStr,
    pub expression: Expr,
}

impl Formula {
    pub fn parse(text: &str) -> crate::Result<Self> {
        Self::parse_within(text, &super::Limits::DEFAULT)
    }

    pub fn parse_within(text: &str, limits: &super::Limits) -> crate::Result<Self> {
        Ok(Self { expression: stillframe_expr::parse_within(text, limits.expression_depth.into())?, text: text.into() })
    }
}

impl std::ops::Deref for Formula {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.expression
    }
}

/// What only a module, class or project declares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub directives: Directives,
    pub source: Option<Arc<Source>>,
    pub interfaces: Vec<Implements>,
    pub bases: Vec<SymbolId>,
    pub references: Vec<ArcStr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    pub explicit: bool,
    pub compare: Compare,
    pub base: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compare {
    #[default]
    Binary,
    Text,
    Database,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// Where a runtime can stop, in order.
    pub statements: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Implements {
    pub name: ArcStr,
    pub range: Range,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// A turn is an advance within a statement, as of a comprehension. Its end, which no text could have, marks it.
impl Range {
    const TURN: u32 = u32::MAX - 1;
    const TURN_WITHOUT_BREAKPOINTS: u32 = u32::MAX;

    pub fn of_turn(line: u32, has_breakpoints: bool) -> Self {
        let end_column = if has_breakpoints { Self::TURN } else { Self::TURN_WITHOUT_BREAKPOINTS };
        Self { line, end_column, ..Self::default() }
    }

    pub fn is_turn(self) -> bool {
        self.end_column >= Self::TURN
    }

    pub(crate) fn has_breakpoints(self) -> bool {
        self.end_column != Self::TURN_WITHOUT_BREAKPOINTS
    }
}

impl Source {
    /// The whole lines of a range.
    pub fn lines(&self, Range { line, end_line, .. }: Range) -> String {
        let through_last = self.text.split_inclusive('\n').take(line.max(end_line) as usize);
        through_last.skip(line.saturating_sub(1) as usize).collect()
    }
}
