use stillframe_engine::Kind;
use stillframe_proto::{self as pb, Modifier as M, SymbolKind as K};

use super::{Generator, NAMES};
use crate::expressions::SAMPLES;

impl Generator<'_> {
    /// A parent, and something that it can hold.
    pub(super) fn placed_definition(&mut self) -> (Option<pb::SymbolRef>, Option<pb::Definition>) {
        let parent = self.symbol(|kind| !kind.is_variable()).filter(|_| !self.one_in(3));
        let kind = self.pick(member_kinds(parent.map_or(K::Unspecified, |parent| wire_kind(parent.kind))));
        (parent.map(|parent| parent.id.0.into()), Some(self.definition(kind, 3)))
    }

    /// Another definition of a symbol, with its parent.
    pub(super) fn redefinition(
        &mut self,
        is_wanted: fn(Kind) -> bool,
    ) -> (Option<pb::SymbolRef>, Option<pb::Definition>) {
        let Some(old) = self.symbol(is_wanted) else { return self.placed_definition() };
        let new = pb::Definition { name: old.name.to_string(), ..self.definition(wire_kind(old.kind), 3) };
        (Some(old.parent.0.into()), Some(new))
    }

    fn definition(&mut self, kind: K, depth: u8) -> pb::Definition {
        let modifiers: Vec<_> = modifiers(kind).iter().copied().filter(|_| self.one_in(4)).collect();
        let has_value = matches!(kind, K::Constant | K::ConditionalConstant)
            || (kind == K::EnumMember || modifiers.contains(&M::Optional)) && self.rng.bool();
        let is_module = matches!(kind, K::Module | K::Class);
        let is_typed =
            !is_module && !matches!(kind, K::Project | K::Type | K::Enum | K::EnumMember | K::Sub | K::Event);
        let has_body = matches!(kind, K::Sub | K::Function | K::PropertyGet | K::Module);
        let mut definition = pb::Definition {
            id: self.new_id(),
            name: self.pick(&NAMES).into(),
            kind: kind.into(),
            access: self.pick(&[0, 0, 1, 2, 3, 3]),
            r#type: self.sometimes(2, Self::declared_type).filter(|_| is_typed),
            value: if has_value { self.expression() } else { String::new() },
            modifiers: modifiers.into_iter().map(Into::into).collect(),
            range: self.sometimes(4, Self::range),
            module: self.sometimes(2, |it| it.header(kind).into()).filter(|_| is_module),
            references: self.up_to(2 * u8::from(kind == K::Project), |it| it.name(|kind| kind == Kind::Project)),
            content: self.sometimes(3, Self::content).filter(|_| has_body),
            members: Vec::new(),
        };
        let may_have_members = depth > 0 && member_kinds(kind) != member_kinds(K::Unspecified);
        for _ in 0..self.rng.u8(..=2 * depth * u8::from(may_have_members)) {
            let kind = self.pick(member_kinds(kind));
            let member = self.definition(kind, depth - 1);
            if !definition.members.iter().any(|other| other.name.eq_ignore_ascii_case(&member.name)) {
                definition.members.push(member);
            }
        }
        definition
    }

    fn declared_type(&mut self) -> pb::DeclaredType {
        let dimension = |it: &mut Self| pb::Dimension {
            lower: it.sometimes(3, Self::expression).unwrap_or_default(),
            upper: it.expression(),
        };
        let name = self.type_name();
        pb::DeclaredType {
            length: self.sometimes(2, Self::expression).filter(|_| name == "String").unwrap_or_default(),
            array: self.one_in(6),
            dimensions: self.sometimes(4, |it| it.up_to(3, dimension)).unwrap_or_default(),
            name,
        }
    }

    pub(super) fn type_name(&mut self) -> String {
        match self.rng.bool() {
            true => self.pick(&["Long", "String", "Variant", "Object", "Byte", "Currency", "Date", "Double"]).into(),
            false => self.name(|kind| matches!(kind, Kind::Class | Kind::Type | Kind::Enum)),
        }
    }

    fn expression(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => self.pick(&SAMPLES).into(),
            1 => format!("{} {} {}", self.expression(), self.pick(&["+", "*", "&"]), self.expression()),
            2..5 => self.name(Kind::is_constant),
            _ => self.number().to_string(),
        }
    }

    fn header(&mut self, kind: K) -> pb::ModuleHeader {
        let source =
            |it: &mut Self| pb::Source { path: "M".into(), text: "é".into(), statements: it.up_to(3, Self::range) };
        let bases = self.up_to(2 * u8::from(kind == K::Class), |it| it.reference(|kind| kind == Kind::Class));
        pb::ModuleHeader {
            directives: Some(pb::Directives {
                explicit: self.rng.bool(),
                compare: self.rng.i32(0..4),
                base: self.rng.u32(..2),
            }),
            source: self.sometimes(2, source),
            interfaces: self.interfaces(),
            bases: bases.into_iter().flatten().collect(),
        }
    }

    pub(super) fn interfaces(&mut self) -> Vec<pb::Implements> {
        self.up_to(2, |it| pb::Implements { name: it.name(|kind| kind == Kind::Class), range: None })
    }

    pub(super) fn content(&mut self) -> pb::Content {
        let (uses, type_uses) = (self.up_to(3, |it| it.name(|_| true)), self.up_to(1, Self::type_name));
        pb::Content { kind: self.rng.i32(0..4), data: Vec::new(), uses, type_uses }
    }

    pub(super) fn range(&mut self) -> pb::Range {
        let [line, column, end_line, end_column] = [(); 4].map(|()| self.number() as u32);
        pb::Range { line, column, end_line, end_column }
    }
}

/// The two enums have their kinds in one order.
fn wire_kind(kind: Kind) -> K {
    K::try_from(kind as i32 + 1).unwrap()
}

fn member_kinds(parent: K) -> &'static [K] {
    use K::*;
    #[rustfmt::skip]
    const IN_A_CLASS: &[K] = &[
        Event, Attribute, Variable, Variable, Variable, Variable, Constant, Enum, Type, Type, Sub, Sub, Function,
        Function, PropertyGet, PropertyLet, PropertySet, Declare, ConditionalConstant,
    ];
    match parent {
        Project => &[Module, Class],
        Class => IN_A_CLASS,
        Module => &IN_A_CLASS[2..],
        Enum => &[EnumMember],
        Type => &[Field],
        Sub | Function => &[Parameter, Parameter, Local, Local, Constant, Function],
        PropertyGet | PropertyLet | PropertySet | Declare | Event => &[Parameter],
        _ => &[Module, Module, Class, Class, Project, Variable, Function, Type],
    }
}

fn modifiers(kind: K) -> &'static [M] {
    match kind {
        K::Project => &[M::Library],
        K::Module => &[M::PrivateModule],
        K::Class => &[M::Predeclared, M::Exposed, M::GlobalNamespace],
        K::Variable => &[M::AsNew, M::WithEvents],
        K::Field => &[M::AsNew],
        K::Local => &[M::AsNew, M::Static],
        K::Parameter => &[M::ByVal, M::Optional, M::ParamArray],
        K::Function | K::PropertyGet => &[M::Static, M::DefaultMember],
        _ => &[],
    }
}
