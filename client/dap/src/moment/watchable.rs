//! What a data breakpoint could watch.

use std::sync::Arc;

use serde_json::{Value, json};
use stillframe_client::proto::{GetValueRequest, Place, Position};

use super::{Moment, container::Container, evaluation::within};
use crate::{
    capabilities::is_recorded,
    failure::{Failure, Result, failure},
    protocol::arguments,
};

impl Moment {
    pub async fn data_breakpoint_info(self: &Arc<Self>, asked: arguments::DataBreakpointInfo) -> Result<Value> {
        Ok(match self.pin(asked).await {
            Ok((id, name)) => json!({ "dataId": id, "description": name, "accessTypes": ["write"] }),
            Err(why) => json!({ "dataId": null, "description": why.to_string() }),
        })
    }

    /// Editors send a breakpoint again with each later one, when its name may mean something else.
    async fn pin(self: &Arc<Self>, asked: arguments::DataBreakpointInfo) -> Result<(String, String)> {
        let arguments::DataBreakpointInfo { variables_reference, name, frame_id } = asked;
        if !is_recorded(&self.status) {
            return Err(Failure::NotRecorded);
        }
        let (place, name) = match variables_reference.filter(|reference| *reference != 0) {
            Some(reference) => {
                let (container, place) = self.recorded_part(reference, &name).await?;
                (place, container.expression_of(&name).unwrap_or(name))
            }
            None => (within(self.frame_id(frame_id)?, &name), name),
        };
        let request =
            GetValueRequest { place: Some(place.clone()), watchable: true, at: self.at, ..Default::default() };
        let revision = self.debuggee.session.call(request).await?.revision;
        Ok((self.debuggee.data_id(place, self.at.unwrap_or(Position { revision, step: None })), name))
    }

    pub(super) async fn recorded_part(self: &Arc<Self>, reference: u32, name: &str) -> Result<(Container, Place)> {
        let (container, place) = self.part_named(reference, name).await?;
        if place.path.last().is_some_and(|step| step.into.is_none()) {
            return Err(failure!("`{name}` is only shown, and the recording does not follow it."));
        }
        Ok((container, place))
    }
}
