//! A handle on one session.

use crate::{
    Client, Error, Items, Paged, SessionRpc,
    proto::{self, *},
};

/// A client bound to one session. [`call`](Self::call) reaches every RPC; the rest shorten the common ones.
#[derive(Clone, Debug)]
pub struct Session {
    client: Client,
    key: String,
}

impl Client {
    /// A handle on the session with this name or id. Nothing is sent until it is used.
    pub fn session(&self, key: impl Into<String>) -> Session {
        Session { client: self.clone(), key: key.into() }
    }

    /// Creates a session, and returns a handle on it by id. The name may be empty.
    pub async fn create_session(&self, name: &str, preset: Preset) -> Result<Session, Error> {
        let profile = Some(Profile { preset: preset.into(), ..Default::default() });
        let reply = self.call(CreateSessionRequest { name: name.into(), profile, ..Default::default() });
        Ok(self.session(reply.await?.session.unwrap_or_default().id))
    }

    /// Describes every session, newest first.
    pub async fn sessions(&self) -> Result<Vec<proto::Session>, Error> {
        self.all(ListSessionsRequest::default()).await
    }

    /// Ends the session with this name or id, and deletes all that is stored of it.
    pub async fn close_session(&self, key: &str) -> Result<(), Error> {
        self.call(CloseSessionRequest { session: key.into() }).await.map(drop)
    }
}

impl Session {
    /// The name or id that its requests carry.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The connection that it uses.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Sends a request about this session.
    pub async fn call<R: SessionRpc>(&self, request: R) -> Result<R::Response, Error> {
        self.client.call(self.bind(request)).await
    }

    /// Every item of one of this session's lists.
    pub async fn all<R: SessionRpc + Paged>(&self, request: R) -> Result<Vec<R::Item>, Error> {
        self.client.all(self.bind(request)).await
    }

    /// One of this session's lists, a page at a time.
    pub fn items<R: SessionRpc + Paged>(&self, request: R) -> Items<R> {
        self.client.items(self.bind(request))
    }

    fn bind<R: SessionRpc>(&self, mut request: R) -> R {
        request.session().clone_from(&self.key);
        request
    }

    /// Its name, rules, revision and size.
    pub async fn describe(&self) -> Result<proto::Session, Error> {
        Ok(self.call(GetSessionRequest::default()).await?.session.unwrap_or_default())
    }

    /// Runs operations in order, all or none.
    pub async fn apply(&self, operations: impl IntoIterator<Item = Operation>) -> Result<ApplyResponse, Error> {
        self.call(ApplyRequest { operations: operations.into_iter().collect(), ..Default::default() }).await
    }

    /// Defines a module or class in the main project, or anything else in the global scope.
    pub async fn define(&self, definition: Definition) -> Result<DefineResponse, Error> {
        self.call(DefineRequest { definition: Some(definition), ..Default::default() }).await
    }

    /// Defines a symbol inside another.
    pub async fn define_in(
        &self,
        parent: impl Into<SymbolRef>,
        definition: Definition,
    ) -> Result<DefineResponse, Error> {
        let (parent, definition) = (Some(parent.into()), Some(definition));
        self.call(DefineRequest { parent, definition, ..Default::default() }).await
    }

    /// Makes a module or class of the main project match a definition, keeping what values it can.
    pub async fn replace_module(&self, definition: Definition) -> Result<ReplaceModuleResponse, Error> {
        self.call(ReplaceModuleRequest { definition: Some(definition), ..Default::default() }).await
    }

    /// Describes a symbol.
    pub async fn symbol(&self, symbol: impl Into<SymbolRef>) -> Result<Symbol, Error> {
        let request = GetSymbolRequest { symbol: Some(symbol.into()), ..Default::default() };
        Ok(self.call(request).await?.symbol.unwrap_or_default())
    }

    /// What a symbol directly contains, in the order of declaration.
    pub async fn members(&self, parent: impl Into<SymbolRef>) -> Result<Vec<Symbol>, Error> {
        self.all(ListMembersRequest { parent: Some(parent.into()), ..Default::default() }).await
    }

    /// The modules and classes of the global scope, and of each project in it.
    pub async fn modules(&self) -> Result<Vec<Symbol>, Error> {
        const GLOBAL_SCOPE: u64 = 0;

        let kinds = [SymbolKind::Project, SymbolKind::Module, SymbolKind::Class].map(i32::from).to_vec();
        let members = |parent: u64| {
            self.all(ListMembersRequest { parent: Some(parent.into()), kinds: kinds.clone(), ..Default::default() })
        };
        let mut modules = Vec::new();
        for member in members(GLOBAL_SCOPE).await? {
            match member.kind() {
                SymbolKind::Project => modules.extend(members(member.id).await?),
                _ => modules.push(member),
            }
        }
        Ok(modules)
    }

    /// The present source of the module whose file is the one that is wanted, if there is one.
    pub async fn source(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Source>, Error> {
        let modules = self.modules().await?;
        let Some(module) = modules.iter().find(|module| module.file().is_some_and(&is_wanted)) else { return Ok(None) };
        let of = Some(get_source_request::Of::Symbol(module.id.into()));
        Ok(self.call(GetSourceRequest { of, ..Default::default() }).await?.source)
    }

    /// What a name means where it is written.
    pub async fn resolve(
        &self,
        name: &str,
        scope: impl Into<SymbolRef>,
        context: Context,
    ) -> Result<Resolution, Error> {
        let (name, scope, context) = (name.into(), Some(scope.into()), context.into());
        let reply = self.call(ResolveRequest { name, scope, context, ..Default::default() }).await?;
        Ok(reply.resolution.unwrap_or_default())
    }

    /// Reads a place, or evaluates an expression.
    pub async fn get(&self, place: impl Into<Place>) -> Result<Value, Error> {
        let request = GetValueRequest { place: Some(place.into()), ..Default::default() };
        Ok(self.call(request).await?.value.unwrap_or_default())
    }

    /// Stores a value, or what another place holds.
    pub async fn set(&self, place: impl Into<Place>, to: impl Into<Operand>) -> Result<Receipt, Error> {
        let request = SetValueRequest { place: Some(place.into()), to: Some(to.into()), ..Default::default() };
        Ok(self.call(request).await?.receipt.unwrap_or_default())
    }

    /// All the parts of a frame, module, object or value.
    pub async fn variables(&self, place: impl Into<Place>) -> Result<Vec<Variable>, Error> {
        self.all(ListVariablesRequest { place: Some(place.into()), ..Default::default() }).await
    }

    /// Pushes a new frame, and returns its id.
    pub async fn push(&self, call: Call) -> Result<u64, Error> {
        let frame = Some(push_frame_request::Frame::Call(call));
        Ok(self.call(PushFrameRequest { frame, ..Default::default() }).await?.frame)
    }

    /// Moves a frame to the statement on a line.
    pub async fn advance(&self, frame: u64, line: u32) -> Result<Receipt, Error> {
        let location = Some(Range { line, ..Default::default() });
        Ok(self.call(AdvanceFrameRequest { frame, location, ..Default::default() }).await?.receipt.unwrap_or_default())
    }

    /// A stack's frames, top first. The main stack is 0.
    pub async fn frames(&self, stack: u64) -> Result<Vec<Frame>, Error> {
        self.all(ListFramesRequest { stack, ..Default::default() }).await
    }

    /// Pops a frame from the top of its stack.
    pub async fn pop(&self, frame: u64) -> Result<PopFrameResponse, Error> {
        self.call(PopFrameRequest { frame, ..Default::default() }).await
    }

    /// Starts a frame again, with the newest version of its procedure.
    pub async fn restart_frame(&self, frame: u64) -> Result<Receipt, Error> {
        Ok(self.call(RestartFrameRequest { frame, ..Default::default() }).await?.receipt.unwrap_or_default())
    }

    /// Creates an instance of a class. Nothing holds it yet.
    pub async fn create(&self, class: impl Into<SymbolRef>) -> Result<CreateObjectResponse, Error> {
        self.call(CreateObjectRequest { symbol: Some(class.into()), ..Default::default() }).await
    }

    /// Describes an object.
    pub async fn object(&self, object: u64) -> Result<Object, Error> {
        Ok(self.call(GetObjectRequest { object, ..Default::default() }).await?.object.unwrap_or_default())
    }
}
