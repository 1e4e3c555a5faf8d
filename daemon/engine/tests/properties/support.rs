use proptest::test_runner::{Config, RngSeed};
pub use proptest::{collection::vec, prelude::*, sample::select};
pub use stillframe_engine::*;
pub use stillframe_expr::Scalar;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7410), failure_persistence: None, ..Config::default() }
}

pub fn session(profile: Profile) -> Session {
    Session::new(profile, Settings { defaults: true, lifecycle: true }, Limits::DEFAULT)
}

/// Runs one operation as a batch.
pub fn apply<T>(session: &mut Session, work: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<(T, Receipt)> {
    let mut transaction = session.begin(Terms::default())?;
    let answer = work(&mut transaction)?;
    transaction.end_step()?;
    Ok((answer, transaction.commit()?))
}

pub fn symbol(kind: Kind, name: &str, members: impl IntoIterator<Item = Definition>) -> Definition {
    Definition { members: members.into_iter().collect(), ..Declaration::new(kind, name).into() }
}

/// `Public name(upper) As type_name`.
pub fn typed(kind: Kind, name: &str, type_name: &str, upper: Option<&str>) -> Definition {
    let dimensions = upper.map(|upper| [Dimension { lower: None, upper: Formula::parse(upper).unwrap() }].into());
    let declared_type = Some(DeclaredType { name: type_name.into(), dimensions, length: None });
    Declaration { declared_type, access: Some(Access::Public), ..Declaration::new(kind, name) }.into()
}

pub fn valued(kind: Kind, name: &str, expression: &str) -> Definition {
    let value = Some(Box::new(Formula::parse(expression).unwrap()));
    Declaration { value, access: Some(Access::Public), ..Declaration::new(kind, name) }.into()
}

pub fn marked(mut definition: Definition, modifiers: Modifiers) -> Definition {
    definition.declaration.modifiers |= modifiers;
    definition
}

pub fn route(origin: Origin, expression: &str) -> Route {
    Route {
        origin,
        expression: Some(Expression::Vba(stillframe_expr::parse(expression).unwrap())),
        steps: Default::default(),
    }
}
