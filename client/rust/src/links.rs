//! Contents, planned accesses, and moves between scopes.

use crate::{Error, Session, proto::*};

/// A store or a load, for a compiler that wants its instruction.
#[derive(Clone, Debug)]
pub struct Access(pub(crate) PlanAccessRequest);

impl Access {
    /// Reads a name.
    pub fn load(through: Through, name: &str) -> Self {
        Self(PlanAccessRequest { through: through.into(), name: name.into(), ..Default::default() })
    }

    /// Writes to a name.
    pub fn store(through: Through, name: &str) -> Self {
        Self(PlanAccessRequest { store: true, ..Self::load(through, name).0 })
    }

    /// Gives the procedure, module or exact class, where the compiler knows it.
    pub fn within(self, scope: impl Into<SymbolRef>) -> Self {
        Self(PlanAccessRequest { scope: Some(scope.into()), ..self.0 })
    }
}

/// Where a symbol is to move.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Destination {
    /// The global table.
    Global,
    /// This module's table.
    File(SymbolRef),
}

impl Session {
    /// A symbol's content, which may be a stub.
    pub async fn content(&self, symbol: impl Into<SymbolRef>) -> Result<GetContentResponse, Error> {
        let of = Some(get_content_request::Of::Symbol(symbol.into()));
        self.call(GetContentRequest { of, ..Default::default() }).await
    }

    /// Replaces a symbol's content.
    pub async fn set_content(&self, symbol: impl Into<SymbolRef>, content: Content) -> Result<Receipt, Error> {
        let request = SetContentRequest { symbol: Some(symbol.into()), content: Some(content), ..Default::default() };
        Ok(self.call(request).await?.receipt.unwrap_or_default())
    }

    /// A symbol's content, which is first compiled if it is a stub.
    pub async fn force(&self, symbol: impl Into<SymbolRef>) -> Result<ForceResponse, Error> {
        self.call(ForceRequest { symbol: Some(symbol.into()), ..Default::default() }).await
    }

    /// The instruction for an access. A [`Watcher`](crate::Watcher) can also say when it becomes wrong.
    pub async fn plan_access(&self, access: Access) -> Result<Plan, Error> {
        Ok(self.call(access.0).await?.plan.unwrap_or_default())
    }

    /// The bodies and declarations that name a symbol.
    pub async fn users(&self, symbol: impl Into<SymbolRef>) -> Result<Vec<User>, Error> {
        self.all(ListUsersRequest { symbol: Some(symbol.into()), ..Default::default() }).await
    }

    /// The shared symbols that only one module uses.
    pub async fn suggest_moves(&self) -> Result<Vec<Suggestion>, Error> {
        self.all(SuggestMovesRequest::default()).await
    }

    /// Moves these symbols and any that were marked before, all or none. A refusal leaves no mark behind.
    pub async fn rescope<S: Into<SymbolRef>>(
        &self,
        moves: impl IntoIterator<Item = (S, Destination)>,
        dry_run: bool,
    ) -> Result<RescopeResponse, Error> {
        let mut operations = Vec::new();
        for (symbol, destination) in moves {
            let (symbol, annotation) = (Some(symbol.into()), Some(self.annotation(destination).await?));
            operations.push(AnnotateRequest { symbol, annotation, ..Default::default() }.into());
        }
        operations.push(RescopeRequest::default().into());
        let mut reply = self.call(ApplyRequest { operations, dry_run, ..Default::default() }).await?;
        match reply.results.pop().and_then(|result| result.kind) {
            Some(operation_result::Kind::Rescope(moved)) => Ok(RescopeResponse { receipt: reply.receipt, ..*moved }),
            _ => Err(tonic::Status::internal("the batch did not end in a rescope").into()),
        }
    }

    async fn annotation(&self, destination: Destination) -> Result<Annotation, Error> {
        let (kind, data) = match destination {
            Destination::Global => (AnnotationKind::Globalize, Vec::new()),
            Destination::File(module) => {
                (AnnotationKind::Filize, vec![self.symbol(module).await?.id.cast_signed().into()])
            }
        };
        Ok(Annotation { kind: kind.into(), data })
    }
}
