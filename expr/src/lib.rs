//! Scalars, and the one evaluator behind constants, array bounds, `#If` and watches.
//!
//! [`parse`] turns text in VBA's syntax into an [`Expr`], and [`evaluate`] reduces it. The evaluator knows no
//! names of its own beyond a few intrinsics: a [`Host`] says what each reference stands for.
//!
//! Parsing bounds the depth of an expression, so everything else here may recurse over one.

mod arithmetic;
mod budget;
mod coerce;
mod common;
mod compare;
mod date;
mod dialect;
pub mod edits;
mod error;
mod evaluate;
mod expr;
mod intrinsics;
mod javascript;
mod lexer;
pub mod lexical;
mod like;
mod literal;
mod logic;
mod number;
mod page;
mod parser;
mod program;
mod python;
mod scalar;
pub mod trigger;

pub use budget::{Budget, Patience};
pub use common::{Common, Words};
pub use dialect::{Answer, Dialect, Watch};
pub use error::Error;
pub use evaluate::{Host, Operand, evaluate, evaluate_within};
pub use expr::{Arithmetic, Comparison, Expr, Logic, Operator};
pub use intrinsics::is_intrinsic_function;
pub use javascript::JavaScript;
pub use parser::{MAX_NESTING, parse, parse_within};
pub use program::{Datum, Meaning, Object, ObjectKind, Place, Program, Shown};
pub use python::Python;
pub use scalar::{Scalar, ScalarType};
