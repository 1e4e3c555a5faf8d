//! One session on a daemon of its own.

use std::ops::Deref;

use super::*;

/// Derefs to its [`Session`].
pub struct Program {
    pub session: Session,
    pub daemon: Daemon,
}

impl Deref for Program {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Program {
    pub async fn empty(preset: Preset) -> Test<Self> {
        Self::on(Daemon::start(), preset).await
    }

    /// An empty session, named `test`, on this daemon.
    pub async fn on(daemon: Daemon, preset: Preset) -> Test<Self> {
        Ok(Self { session: daemon.client().await.create_session("test", preset).await?, daemon })
    }

    pub async fn with_profile(profile: Profile) -> Test<Self> {
        let daemon = Daemon::start();
        let client = daemon.client().await;
        let request = CreateSessionRequest { name: "test".into(), profile: Some(profile), ..Default::default() };
        client.call(request).await?;
        Ok(Self { session: client.session("test"), daemon })
    }

    /// A VBA session whose main project, `Depot`, has these modules.
    pub async fn vba(modules: impl IntoIterator<Item = Def>) -> Test<Self> {
        Self::with_projects([Def::project("Depot").with(modules)]).await
    }

    pub async fn with_projects(projects: impl IntoIterator<Item = Def>) -> Test<Self> {
        let program = Self::empty(Preset::Vba).await?;
        for project in projects {
            program.define(project).await?;
        }
        Ok(program)
    }

    /// A dynamic session with one module, `app`.
    pub async fn dynamic(members: impl IntoIterator<Item = Def>) -> Test<Self> {
        let program = Self::empty(Preset::Dynamic).await?;
        program.define(Def::module("app").with(members)).await?;
        Ok(program)
    }

    /// What a name means in an expression: `North.Ship (Module)`, `Ambiguous: North.Ship, South.Ship`, `Unbound`.
    pub async fn value(&self, name: &str, from: &str) -> Test<String> {
        Ok(describe(self.resolve(name, from, Context::Value).await?))
    }

    /// The same, after `As`.
    pub async fn type_named(&self, name: &str, from: &str) -> Test<String> {
        Ok(describe(self.resolve(name, from, Context::Type).await?))
    }

    /// The symbol that a name must resolve to.
    pub async fn bind(&self, name: &str, from: &str, context: Context) -> Test<Symbol> {
        let resolution = self.resolve(name, from, context).await?;
        assert_eq!(resolution.outcome(), Outcome::Resolved, "{name} from {from}: {resolution:?}");
        Ok(resolution.symbol.ok_or("no symbol")?)
    }

    /// What a place holds, as a literal.
    pub async fn show(&self, place: impl Into<Place>) -> Test<String> {
        Ok(Literal(&self.get(place).await?).to_string())
    }

    /// The parts of a place, each as `name = literal`.
    pub async fn parts(&self, place: impl Into<Place>) -> Test<Vec<String>> {
        let show = |part: Variable| format!("{} = {}", part.name, Literal(&part.value.unwrap_or_default()));
        Ok(self.variables(place).await?.into_iter().map(show).collect())
    }

    /// The id of the object that a place must hold.
    pub async fn held_by(&self, place: impl Into<Place>) -> Test<u64> {
        Ok(self.get(place).await?.as_object().ok_or("it holds no object")?.id)
    }

    /// `Set place = New class`, with no Initialize.
    pub async fn create_in(&self, place: impl Into<Place>, class: &str) -> Test<u64> {
        let object = self.create(class).await?.object;
        self.set(place, Value::object(object)).await?;
        Ok(object)
    }

    /// `expression = expression + amount`, as a frame's code would run it.
    pub async fn add(&self, frame: u64, expression: &str, amount: i32) -> Test {
        self.set(within(frame, expression), within(frame, &format!("{expression} + {amount}"))).await?;
        Ok(())
    }

    /// Runs a batch, and gives its receipt.
    pub async fn run(&self, operations: impl IntoIterator<Item = Operation>) -> Result<Receipt, Error> {
        Ok(self.apply(operations).await?.receipt.unwrap_or_default())
    }

    pub async fn redefine(&self, parent: &str, definition: Def) -> Result<Receipt, Error> {
        let (parent, definition) = (Some(parent.into()), Some(definition));
        let reply = self.call(RedefineRequest { parent, definition, ..Default::default() }).await?;
        Ok(reply.receipt.unwrap_or_default())
    }

    pub async fn undefine(&self, symbol: &str) -> Result<Receipt, Error> {
        let reply = self.call(UndefineRequest { symbol: Some(symbol.into()), ..Default::default() }).await?;
        Ok(reply.receipt.unwrap_or_default())
    }

    pub async fn configure(&self, settings: Settings) -> Test {
        self.call(ConfigureSessionRequest { settings: Some(settings), ..Default::default() }).await?;
        Ok(())
    }

    pub async fn destroy(&self, object: u64) -> Result<DestroyObjectResponse, Error> {
        self.call(DestroyObjectRequest { object, ..Default::default() }).await
    }

    pub async fn diagnostics(&self) -> Test<Vec<Diagnostic>> {
        Ok(self.all(ListDiagnosticsRequest::default()).await?)
    }

    pub async fn revision(&self) -> Test<u64> {
        Ok(self.describe().await?.revision)
    }

    pub async fn object_count(&self) -> Test<u64> {
        Ok(self.describe().await?.objects)
    }
}

fn describe(resolution: Resolution) -> String {
    let mut candidates: Vec<_> = resolution.candidates.iter().map(|symbol| symbol.path.as_str()).collect();
    candidates.sort();
    match (resolution.outcome(), &resolution.symbol) {
        (Outcome::Resolved, Some(symbol)) => format!("{} ({:?})", symbol.path, resolution.tier()),
        (Outcome::Resolved, None) => format!("{:?}", resolution.tier()),
        (Outcome::BadProperty, _) => format!("BadProperty: {:?}", resolution.problem()),
        (outcome, _) if candidates.is_empty() => format!("{outcome:?}"),
        (outcome, _) => format!("{outcome:?}: {}", candidates.join(", ")),
    }
}
