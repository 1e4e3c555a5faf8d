//! From the engine's types to the contract's messages.

mod link;
mod program;
mod receipt;
mod session;
mod symbol;
mod value;

pub use link::{content, plan, reference, relinks, rescoped, ticket, user};
pub use program::{frame, object, variable};
pub use receipt::{diagnostic, due, receipt};
pub use session::{DROPPED_WHOLE, TAINTED, lost, session, unknown_session};
use stillframe_engine::{Directives, Position, Range, Shape};
use stillframe_proto as pb;
pub use symbol::{resolution, symbol};
pub use value::{Extent, preview, value};

pub fn type_text(shape: &Option<Shape>) -> String {
    shape.as_ref().map(Shape::to_string).unwrap_or_default()
}

pub fn range(range: Range) -> Option<pb::Range> {
    let Range { line, column, end_line, end_column } = range;
    let end_column = if range.is_turn() { 0 } else { end_column };
    (range != Range::default()).then_some(pb::Range { line, column, end_line, end_column })
}

pub fn position(Position { revision, step }: Position) -> Option<pb::Position> {
    Some(pb::Position { revision, step })
}

fn directives(Directives { explicit, compare, base }: Directives) -> Option<pb::Directives> {
    Some(pb::Directives { explicit, compare: crate::vocabulary::compare(compare).into(), base: base.into() })
}
