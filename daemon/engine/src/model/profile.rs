use super::name;

/// The rules of a session: independent switches, fixed when it is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub ignore_case: bool,
    /// Variables are declared, typed and have defaults, rather than appearing on first store.
    pub declared_variables: bool,
    /// Objects die when nothing holds them, rather than when the runtime says so.
    pub reference_counts: bool,
    /// Lookup follows VBA's tiers, rather than only the scopes around a name.
    pub tiered_lookup: bool,
    /// Stores to a class and loads through an instance set a callable's context.
    pub binds_methods: bool,
    /// A store cannot give a composed class a new attribute.
    pub seals_classes: bool,
}

impl Profile {
    pub const VBA: Self = Self {
        ignore_case: true,
        declared_variables: true,
        reference_counts: true,
        tiered_lookup: true,
        binds_methods: false,
        seals_classes: false,
    };
    pub const DYNAMIC: Self = Self {
        ignore_case: false,
        declared_variables: false,
        reference_counts: false,
        tiered_lookup: false,
        binds_methods: true,
        seals_classes: true,
    };

    #[inline]
    pub(crate) fn same_name(self, a: &str, b: &str) -> bool {
        let is_ascii = || a.is_ascii() && b.is_ascii();
        // Most that differ do so at once, and most that do not are one allocation.
        (a.as_bytes().first() == b.as_bytes().first() && (std::ptr::eq(a, b) || a == b))
            || self.ignore_case
                && if is_ascii() { a.eq_ignore_ascii_case(b) } else { name::folded(a).eq(name::folded(b)) }
    }
}

/// The switches that can change while a session lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Fixed arrays get their bounds.
    pub defaults: bool,
    /// A runtime runs Initialize and Terminate.
    pub lifecycle: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { defaults: true, lifecycle: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub stack_depth: u32,
    pub session_bytes: u64,
    /// Neither depth can be raised above its default.
    pub value_depth: u8,
    pub expression_depth: u8,
    pub batch_operations: u32,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        stack_depth: 5000,
        session_bytes: 2 << 30,
        value_depth: Self::NESTING as u8,
        expression_depth: stillframe_expr::MAX_NESTING as u8,
        batch_operations: 2_000_000,
    };

    /// How deep arrays and records may nest in a value, and symbols in one another. It bounds all recursion over
    /// users' data, and keeps any value within the 100 levels that protobuf decoders allow.
    pub const NESTING: usize = 24;

    /// The most that an array or record may take once converted to its type, which can make it far larger.
    pub const CONVERTED_BYTES: u64 = 256 << 20;
}
