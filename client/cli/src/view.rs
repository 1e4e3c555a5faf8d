//! What a reading command looks at.

use stillframe_client::{
    Error, Session,
    proto::{
        Context, GetScopeRequest, GetSymbolRequest, Place, Position, Resolution, ResolveRequest, Symbol, SymbolRef,
    },
    questions::Id,
};

use crate::arguments::{At, Origin};

/// A session as `--at` and `--from` see it.
pub struct View {
    pub session: Session,
    pub at: Option<Position>,
    scope: Option<SymbolRef>,
    frame: Option<Id>,
}

impl View {
    pub fn new(session: &Session, at: At) -> Self {
        Self { session: session.clone(), at: at.position, scope: None, frame: None }
    }

    /// `Resolve` would take an unknown scope for the global one, and so hide a typo.
    pub async fn seen_from(self, origin: Origin) -> Result<Self, Error> {
        let Some(path) = origin.from else { return Ok(self) };
        let scope = Some(SymbolRef::from(path.as_str()));
        let request = GetScopeRequest { symbol: scope.clone(), at: self.at, ..Default::default() };
        if !self.session.call(request).await?.found {
            self.symbol(&path).await?;
        }
        Ok(Self { scope, ..self })
    }

    /// A scope comes before it.
    pub fn in_frame(self, frame: Option<Id>) -> Self {
        Self { frame, ..self }
    }

    pub fn has_scope(&self) -> bool {
        self.scope.is_some()
    }

    /// With no scope, the place has no origin, and so reaches Private members as a debugger does.
    pub fn place(&self, expression: &str) -> Place {
        let frame = self.frame.map(|frame| Place::frame(frame.0));
        self.scope.clone().map(Place::scope).or(frame).unwrap_or_default().expression(expression)
    }

    pub async fn symbol(&self, path: &str) -> Result<Symbol, Error> {
        let request = GetSymbolRequest { symbol: Some(path.into()), at: self.at, ..Default::default() };
        Ok(self.session.call(request).await?.symbol.unwrap_or_default())
    }

    pub async fn resolve(&self, name: &str, context: Context) -> Result<Resolution, Error> {
        let (name, scope, context) = (name.into(), self.scope.clone(), context.into());
        let request = ResolveRequest { name, scope, context, at: self.at, ..Default::default() };
        Ok(self.session.call(request).await?.resolution.unwrap_or_default())
    }
}
