//! How a program ended.

use stillframe_engine::{Exit, questions::Failure};
use stillframe_proto::{self as pb, ProgramEnd};

use super::{Question, Recording, spots::Spots};
use crate::{
    failure::Result,
    history::{headline, thrown},
};

impl Question for pb::GetFailureRequest {
    type Answer = pb::GetFailureResponse;

    fn answer(self, Recording { past, is_running, .. }: Recording) -> Result<Self::Answer> {
        let Failure { exception, spot } = past.failure()?;
        let exit = past.exit();
        let exception = exception.map(|it| thrown(it, &spot.state));
        let raised = exception.as_ref().map(headline);
        // The runtime's own words may have a message that a recording cannot read.
        let said = exit.map(|exit| exit.cause.clone()).filter(|cause| !cause.is_empty());
        let was_caught = said.is_none() && exception.as_ref().is_some_and(|it| !it.uncaught);
        let (end, cause) = match (said.or(raised), exit) {
            (Some(last), Some(Exit { code, .. })) if was_caught => {
                let status = format!("The program exited with status {code}.");
                (ProgramEnd::Failed, format!("{status} The last exception to leave its own code was {last}"))
            }
            (Some(cause), _) => (ProgramEnd::Failed, cause),
            (None, Some(Exit { code: 0, .. })) => (ProgramEnd::Succeeded, "The program exited with status 0.".into()),
            (None, Some(Exit { code, .. })) => (ProgramEnd::Failed, format!("The program exited with status {code}.")),
            (None, None) if is_running => (ProgramEnd::Running, "The program has not ended.".into()),
            (None, None) => (ProgramEnd::Lost, "The program went without a word, as when it is killed.".into()),
        };
        let (spot, exit_code) = (Spots::default().encode(&spot), exit.map(|exit| exit.code));
        Ok(pb::GetFailureResponse { end: end.into(), cause, exit_code, exception, spot, ..Default::default() })
    }
}
