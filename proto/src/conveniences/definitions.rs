//! Builders for definitions and declared types.

use crate::{Access, DeclaredType, Definition, Dimension, Modifier, SymbolKind};

macro_rules! constructors {
    ($($name:ident => $kind:ident,)*) => {$(
        #[doc = concat!("A bare definition of the kind [`SymbolKind::", stringify!($kind), "`].")]
        pub fn $name(name: impl Into<String>) -> Self {
            Self { name: name.into(), kind: SymbolKind::$kind.into(), ..Default::default() }
        }
    )*};
}

impl Definition {
    constructors! {
        project => Project,
        module => Module,
        class => Class,
        variable => Variable,
        attribute => Attribute,
        constant => Constant,
        enumeration => Enum,
        enum_member => EnumMember,
        record => Type,
        field => Field,
        sub => Sub,
        function => Function,
        property_get => PropertyGet,
        property_let => PropertyLet,
        property_set => PropertySet,
        declare => Declare,
        event => Event,
        parameter => Parameter,
        local => Local,
        conditional_constant => ConditionalConstant,
    }

    /// Sets the type, as `As` does.
    pub fn of(self, declared: impl Into<DeclaredType>) -> Self {
        Self { r#type: Some(declared.into()), ..self }
    }

    /// Sets the expression of a constant, or the default of an Optional parameter.
    pub fn equal_to(self, expression: impl Into<String>) -> Self {
        Self { value: expression.into(), ..self }
    }

    /// Marks it Public.
    pub fn public(self) -> Self {
        Self { access: Access::Public.into(), ..self }
    }

    /// Marks it Friend.
    pub fn friend(self) -> Self {
        Self { access: Access::Friend.into(), ..self }
    }

    /// Marks it Private.
    pub fn private(self) -> Self {
        Self { access: Access::Private.into(), ..self }
    }

    /// Adds a keyword or attribute.
    pub fn marked(mut self, modifier: Modifier) -> Self {
        self.push_modifiers(modifier);
        self
    }

    /// Adds members, parameters, locals or fields.
    pub fn with(mut self, members: impl IntoIterator<Item = Definition>) -> Self {
        self.members.extend(members);
        self
    }
}

impl DeclaredType {
    /// `element()`.
    pub fn dynamic_array(element: &str) -> Self {
        Self { array: true, ..element.into() }
    }

    /// `element(lower To upper, …)`. An empty lower bound means the module's `Option Base`.
    pub fn fixed_array<'a>(element: &str, bounds: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let dimension = |(lower, upper): (&str, &str)| Dimension { lower: lower.into(), upper: upper.into() };
        Self { dimensions: bounds.into_iter().map(dimension).collect(), ..element.into() }
    }

    /// `String * length`.
    pub fn fixed_string(length: &str) -> Self {
        Self { length: length.into(), .."String".into() }
    }
}

impl From<&str> for DeclaredType {
    fn from(name: &str) -> Self {
        Self { name: name.into(), ..Default::default() }
    }
}
