//! Which dialect a session speaks: parsing in it, testing conditions and spelling values.

use std::sync::Arc;

use stillframe_expr::{Budget, Common, Expr, JavaScript, Python, Scalar, ScalarType, Watch};

use super::{evaluate::Observer, watch::Watcher, *};
use crate::{Result, State, model::*};

#[derive(Clone, Debug)]
pub enum Expression {
    /// It may name a declaration, or a variable that a store would create.
    Vba(Expr),
    /// In any other dialect, it only reads.
    Watch(Arc<dyn Watch>),
}

impl State {
    /// That of its watches, its conditions and the spelling of its values.
    pub fn dialect(&self) -> Dialect {
        let Some(runtime) = self.runtime() else { return Dialect::Vba };
        // A hosted runtime that evaluates nothing has no expressions but the daemon's.
        let has_its_own = self.mirror.is_some() || self.language().is_some_and(|language| language.evaluates);
        let otherwise = if has_its_own { Dialect::Common } else { Dialect::Vba };
        self.declared_dialect().or_else(|| Dialect::of_language(&runtime.language)).unwrap_or(otherwise)
    }

    /// That of a place that is read. A hosted runtime reads its own state, so only its word can change this.
    pub fn dialect_of_places(&self) -> Dialect {
        if self.mirror.is_some() { self.dialect() } else { self.declared_dialect().unwrap_or(Dialect::Vba) }
    }

    pub fn language(&self) -> Option<&Language> {
        self.language.as_deref()
    }

    fn declared_dialect(&self) -> Option<Dialect> {
        self.language()?.dialect
    }

    pub fn parse(&self, text: &str, dialect: Dialect) -> Result<Expression> {
        let deepest = self.limits.expression_depth.into();
        Ok(match self.speak(dialect, |dialect| dialect.parse(text, deepest)) {
            Some(watch) => Expression::Watch(watch?.into()),
            None => Expression::Vba(stillframe_expr::parse_within(text, deepest)?),
        })
    }

    /// A value in its language's words, in about `room` bytes. `None` leaves it to be spelled as VBA does.
    pub fn spell(&self, value: &Value, room: usize) -> Option<Opaque> {
        let watcher = Watcher::new(self, Origin::Debugger);
        let shown = self.speak(self.dialect(), |dialect| dialect.show(&watcher.datum(value), &watcher, room));
        shown.map(|shown| Opaque { type_name: shown.type_name, text: shown.text })
    }

    /// The value of an expression in its own dialect.
    pub(crate) fn evaluate(&self, text: &str, origin: Origin) -> Result<Value> {
        self.value_of(&self.target_named(text, origin)?)
    }

    pub(crate) fn target_named(&self, text: &str, origin: Origin) -> Result<Target> {
        self.target_of(&self.parse(text, self.dialect())?, origin)
    }

    /// What an expression comes to. One that needs a value that is missing comes to the marker that says why.
    pub(super) fn target_of(&self, expression: &Expression, origin: Origin) -> Result<Target> {
        let budget = Budget::new(self.patience.clone());
        let observer = Observer::new(self, origin, &budget)?;
        let followed = match expression {
            Expression::Vba(expression) => observer.locate(expression),
            Expression::Watch(watch) => {
                let watcher = Watcher::new(self, origin);
                watch.evaluate(&watcher, &budget).map(|answer| watcher.target(answer)).map_err(Into::into)
            }
        };
        followed.or_else(|error| match error.reason {
            crate::Reason::NotCaptured => Ok(Target::Value(Value::NotCaptured)),
            crate::Reason::Withheld => Ok(Target::Value(Value::Withheld(Arc::default()))),
            _ => Err(error),
        })
    }

    /// Whether a breakpoint's condition is true.
    pub(crate) fn holds(&self, condition: &Expression, origin: Origin) -> Result<bool> {
        let budget = Budget::new(self.patience.clone());
        match condition {
            Expression::Watch(watch) => Ok(watch.holds(&Watcher::new(self, origin), &budget)?),
            Expression::Vba(expression) => {
                let value = self.value_of(&Observer::new(self, origin, &budget)?.locate(expression)?)?;
                let truth = self.conform(self.known(&value)?.clone(), &Shape::Scalar(ScalarType::Boolean))?;
                Ok(truth == Scalar::Boolean(true).into())
            }
        }
    }

    /// `None` for VBA, which has its own way to symbols and declared types.
    fn speak<T>(&self, dialect: Dialect, work: impl FnOnce(&dyn stillframe_expr::Dialect) -> T) -> Option<T> {
        match dialect {
            Dialect::Vba => None,
            Dialect::Python => Some(work(&Python)),
            Dialect::JavaScript => Some(work(&JavaScript)),
            Dialect::Common => Some(work(&Common { words: self.language().cloned().unwrap_or_default().words })),
        }
    }
}
