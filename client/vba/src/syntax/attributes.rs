//! The `Attribute` lines that VBA's editor hides. Those that a session has no use for are skipped.

use std::collections::HashSet;

use stillframe_expr::lexical;
use stillframe_proto::{Definition, Modifier, SymbolKind};

use super::lexer::Kind;
use super::statement::Statement;
use super::{FileKind, Position, Result};
use crate::fold;

const CLASS_FLAGS: [(&str, Modifier); 3] = [
    ("VB_PredeclaredId", Modifier::Predeclared),
    ("VB_Exposed", Modifier::Exposed),
    ("VB_GlobalNameSpace", Modifier::GlobalNamespace),
];

pub struct Attributes {
    /// The module's name, and where it is given.
    pub name: Option<(String, Position)>,
    class_modifiers: Vec<Modifier>,
    default_members: HashSet<String>,
}

impl Attributes {
    /// What holds for a file that has no attributes.
    pub fn of(kind: FileKind) -> Self {
        let class_modifiers = match kind {
            FileKind::Standard | FileKind::Class => vec![],
            FileKind::Form => vec![Modifier::Predeclared],
            FileKind::Document => vec![Modifier::Predeclared, Modifier::Document],
        };
        Self { name: None, class_modifiers, default_members: HashSet::new() }
    }

    /// Tells an attribute from a field or variable that is called `Attribute`.
    pub fn is_attribute(statement: &Statement) -> bool {
        matches!(statement.rest(), [first, name, ..]
            if first.is("Attribute") && name.is_name() && !name.is("As"))
    }

    pub fn read(&mut self, statement: &mut Statement) -> Result<()> {
        statement.expect("Attribute")?;
        if statement.eat("VB_Name") {
            statement.expect("=")?;
            let start = statement.position();
            let name = statement.eat_kind(Kind::String).map(lexical::unquote).filter(|name| !name.is_empty());
            self.name = Some((name.ok_or_else(|| start.fault("expected the module's name, in quotes"))?, start));
        } else if let Some(modifier) = statement.eat_one_of(&CLASS_FLAGS) {
            statement.expect("=")?;
            let is_set = statement.eat_one_of(&[("True", true), ("False", false)]);
            self.class_modifiers.retain(|&other| other != modifier);
            self.class_modifiers
                .extend(is_set.ok_or_else(|| statement.expected("`True` or `False`"))?.then_some(modifier));
        } else {
            let member = statement.name()?.text;
            if ["VB_UserMemId", "VB_VarUserMemId"].iter().any(|id| statement.starts_with(&[".", id, "=", "0"])) {
                self.default_members.insert(fold(member));
            }
        }
        Ok(())
    }

    /// Marks a class and its default member.
    pub fn mark(&self, class: &mut Definition) {
        self.class_modifiers.iter().for_each(|&modifier| class.push_modifiers(modifier));
        if self.default_members.is_empty() {
            return;
        }
        for member in &mut class.members {
            // The attribute may stand in any accessor of a property, and means the one that gives a value.
            let has_value =
                matches!(member.kind(), SymbolKind::Function | SymbolKind::PropertyGet | SymbolKind::Variable);
            if has_value && self.default_members.contains(&fold(&member.name)) {
                member.push_modifiers(Modifier::DefaultMember);
            }
        }
    }
}
