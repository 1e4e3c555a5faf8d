//! A session's past.

use crate::{Error, Paged, Session, SessionRpc, proto::*};

/// A request that can read the past.
pub trait Read: SessionRpc {
    #[doc(hidden)]
    fn at(&mut self) -> &mut Option<Position>;
}

macro_rules! reads {
    ($($request:ident)*) => {$(
        impl Read for $request {
            fn at(&mut self) -> &mut Option<Position> {
                &mut self.at
            }
        }
    )*};
}

reads! {
    PlanAccessRequest GetClassRequest DispatchRequest GetContentRequest EvaluateRequest CompleteRequest
    GetFrameRequest ListFramesRequest ListWritesRequest SeekRequest GetObjectRequest ListObjectsRequest ListDueRequest
    ListUsersRequest SuggestMovesRequest ResolveRequest ExplainObjectRequest SurveyHeapRequest ListStacksRequest
    GetSymbolRequest ListMembersRequest GetScopeRequest GetSourceRequest ListDiagnosticsRequest GetValueRequest
    ListVariablesRequest TraceLineRequest ListStepsRequest ListCallsRequest FindOriginRequest ListOutputRequest
    LocateRequest
}

/// A session as it was at one position. It takes only reads.
#[derive(Clone, Debug)]
pub struct Past {
    session: Session,
    position: Position,
}

impl Session {
    /// The session at a position, or just after a revision. Nothing is sent until it is used.
    pub fn at(&self, position: impl Into<Position>) -> Past {
        Past { session: self.clone(), position: position.into() }
    }

    /// The kept writes to a variable, field or element, newest first.
    pub async fn writes(&self, place: impl Into<Place>) -> Result<Vec<Write>, Error> {
        self.all(ListWritesRequest { place: Some(place.into()), ..Default::default() }).await
    }

    /// Where a step back from the present would stop. `None` if history has no earlier statement.
    pub async fn seek_back(&self, motion: Motion, stack: u64) -> Result<Option<Past>, Error> {
        self.seek_from(None, true, motion, stack).await
    }

    async fn seek_from(
        &self,
        at: Option<Position>,
        backwards: bool,
        motion: Motion,
        stack: u64,
    ) -> Result<Option<Past>, Error> {
        let found =
            self.call(SeekRequest { at, backwards, motion: motion.into(), stack, ..Default::default() }).await?;
        let has_moved = found.stop.is_some_and(|stop| stop.reason() != StopReason::HistoryBegins);
        Ok(found.position.filter(|_| has_moved).map(|position| self.at(position)))
    }
}

impl Past {
    /// When it is.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Sends a read about this moment.
    pub async fn call<R: Read>(&self, request: R) -> Result<R::Response, Error> {
        self.session.call(self.bind(request)).await
    }

    /// Every item of a list, as it was.
    pub async fn all<R: Read + Paged>(&self, request: R) -> Result<Vec<R::Item>, Error> {
        self.session.all(self.bind(request)).await
    }

    fn bind<R: Read>(&self, mut request: R) -> R {
        *request.at() = Some(self.position);
        request
    }

    /// Reads a place, or evaluates an expression.
    pub async fn get(&self, place: impl Into<Place>) -> Result<Value, Error> {
        let request = GetValueRequest { place: Some(place.into()), ..Default::default() };
        Ok(self.call(request).await?.value.unwrap_or_default())
    }

    /// All the parts of a frame, module, object or value.
    pub async fn variables(&self, place: impl Into<Place>) -> Result<Vec<Variable>, Error> {
        self.all(ListVariablesRequest { place: Some(place.into()), ..Default::default() }).await
    }

    /// A stack's frames, top first.
    pub async fn frames(&self, stack: u64) -> Result<Vec<Frame>, Error> {
        self.all(ListFramesRequest { stack, ..Default::default() }).await
    }

    /// Where a step back from here would stop. `None` if history has no earlier statement.
    pub async fn seek_back(&self, motion: Motion, stack: u64) -> Result<Option<Self>, Error> {
        self.session.seek_from(Some(self.position), true, motion, stack).await
    }

    /// Where a step forward from here would stop. `None` is the present.
    pub async fn seek(&self, motion: Motion, stack: u64) -> Result<Option<Self>, Error> {
        self.session.seek_from(Some(self.position), false, motion, stack).await
    }
}
