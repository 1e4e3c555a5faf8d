//! Recording what a runtime shows of the state that it keeps itself.

use foldhash::HashSet;

use super::{Operand, Transaction};
use crate::{
    Result,
    model::*,
    state::Effect,
    view::{Origin, Owner, Route, Step},
};

/// The parts of a frame, module, environment or sketch. They replace all that was recorded of it.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    pub named: Vec<Glimpse>,
    pub start: u64,
    pub items: Vec<Glimpse>,
    /// `None` leaves a sketch's length as it was.
    pub length: Option<u64>,
}

impl Transaction<'_> {
    pub fn capture(&mut self, origin: Origin, capture: Capture) -> Result<()> {
        let route = Route { origin, ..Route::default() };
        let owner = self.view().owner_at(&route)?;
        let owner = owner.ok_or_else(|| error!(WrongKind, "only a frame, module or object can be captured"))?;
        if let Owner::Object(id) = owner
            && let object = self.state.object(id)?
            && let Some(old) = object.sketch()
        {
            let Capture { named: fields, start, items, length } = capture;
            let (shown, length) = (old.shown.clone(), length.or(old.length));
            let sketch = Sketch { shown, length, fields, start, items, is_fleeting: old.is_fleeting };
            self.record(Effect::Object(id, Some(object.holding(Contents::Sketch(sketch.into())).into())));
            return Ok(());
        }
        ensure!(capture.items.is_empty(), WrongKind, "only a sketch takes items");
        let to = |step| Route { steps: [step].into(), ..route.clone() };
        let listed: HashSet<_> = capture.named.iter().map(|glimpse| &glimpse.name).collect();
        let unlisted = self.state.variables_of(owner)?.into_iter().filter(|variable| !listed.contains(&variable.name));
        for variable in unlisted.map(|variable| variable.id).collect::<Vec<_>>() {
            self.delete_value(&to(Step::Symbol(variable)))?;
        }
        for Glimpse { name, value } in capture.named {
            self.set_value(&to(Step::Member(name)), Operand::Value(value))?;
        }
        Ok(())
    }
}
