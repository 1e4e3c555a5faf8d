//! Listing and changing what a scope or a value contains.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, future::OptionFuture, stream};
use serde::Serialize;
use stillframe_client::proto::{
    self, GetScopeRequest, ListMembersRequest, ListVariablesRequest, Page, PartGroup, Place, Step, Symbol, SymbolKind,
};

use super::{
    Moment,
    ahead::Reading,
    container::{Container, Selection, Subject, Window},
    names::Names,
    shown::{Found, Shown},
};
use crate::{
    capabilities::is_shown_by_runtime,
    failure::{Result, failure},
    protocol::{Json, List, arguments},
};

/// While the runtime describes one window of a long list, the daemon and the adapter work on others.
const WINDOWS_AT_ONCE: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    evaluate_name: Option<String>,
    #[serde(flatten)]
    shown: Shown,
}

/// A response in the making, and the names that it shows.
pub struct Listing {
    variables: List,
    names: Names,
}

impl Moment {
    pub async fn variables(self: &Arc<Self>, asked: arguments::Variables) -> Result<Json> {
        let container = self.container(asked.variables_reference)?;
        let Some(place) = self.place_of(&container.subject).await? else { return self.project(container.frame).await };
        let Selection { windows, folded } = container.select(&asked, self.debuggee.editor.supports_variable_paging);

        let foreseen = self.read_ahead(asked.variables_reference, &container, &place, &windows);
        let Listing { mut variables, names } = match OptionFuture::from(foreseen).await {
            Some(Ok(listing)) => listing,
            _ => {
                let windows = stream::iter(windows).map(|window| self.read(&place, window)).buffered(WINDOWS_AT_ONCE);
                self.listing(&container, &place, windows.try_concat().await?)
            }
        };
        container.ranges(folded).for_each(|(name, range)| variables.push(&self.folder(name, None, range)));
        self.remember_names(asked.variables_reference, names);
        Ok(variables.finish())
    }

    fn read_ahead(
        self: &Arc<Self>,
        handle: u32,
        container: &Container,
        place: &Place,
        windows: &[Window],
    ) -> Option<Reading> {
        let [Window { group: PartGroup::Indexed, offsets }] = windows else { return None };
        // Where the daemon holds the only copy, any client may change it unannounced.
        is_shown_by_runtime(&self.status).then_some(())?;
        let read = |offsets| self.read(place, Window { group: PartGroup::Indexed, offsets });
        let (moment, end, container, place) =
            (Arc::downgrade(self), container.items.end, container.clone(), place.clone());
        let show = move |parts| Some(moment.upgrade()?.listing(&container, &place, parts));
        self.ahead.lock().turn(handle, offsets.clone(), end, read, show)
    }

    fn listing(&self, container: &Container, place: &Place, parts: Vec<proto::Variable>) -> Listing {
        let (mut variables, mut names) = (List::named("variables"), Names::default());
        parts.into_iter().for_each(|part| variables.push(&self.variable(container, place, part, &mut names)));
        Listing { variables, names }
    }

    pub async fn set_variable(self: &Arc<Self>, asked: arguments::SetVariable) -> Result<Shown> {
        let arguments::SetVariable { variables_reference, name, value } = asked;
        let (container, place) = self.part_named(variables_reference, &name).await?;
        self.assign(container.frame, place, container.expression_of(&name).as_deref(), value).await
    }

    pub(super) async fn part_named(
        self: &Arc<Self>,
        variables_reference: u32,
        name: &str,
    ) -> Result<(Container, Place)> {
        let container = self.container(variables_reference)?;
        if self.step(variables_reference, name).is_none() {
            self.variables(arguments::Variables { variables_reference, ..Default::default() }).await?;
        }
        let found = self.place_of(&container.subject).await?.zip(self.step(variables_reference, name));
        let (place, step) = found.ok_or_else(|| failure!("`{name}` is not a variable here."))?;
        Ok((container, part_of(&place, step)))
    }

    /// None for the list of modules, which is no place.
    async fn place_of(&self, subject: &Subject) -> Result<Option<Place>> {
        let procedure = match subject {
            Subject::Place(place) => return Ok(Some(place.clone())),
            Subject::Project => return Ok(None),
            Subject::ModuleOf(procedure) => *procedure,
        };
        let request = GetScopeRequest { symbol: Some(procedure.into()), at: self.at, ..Default::default() };
        let scopes = self.debuggee.session.call(request).await?.scopes;
        let module = scopes.iter().rfind(|scope| matches!(scope.kind(), SymbolKind::Module | SymbolKind::Class));
        Ok(Some(Place::scope(module.ok_or_else(|| failure!("the frame's procedure is in no module."))?.id)))
    }

    fn read(&self, place: &Place, window: Window) -> impl Future<Output = Result<Vec<proto::Variable>>> + use<> {
        let mut glimpsed = if window.has_all_fields() { self.glimpsed_parts(place) } else { None };
        let (Window { group, mut offsets }, debuggee) = (window, self.debuggee.clone());
        let request =
            ListVariablesRequest { place: Some(place.clone()), only: group.into(), at: self.at, ..Default::default() };
        async move {
            let mut parts = Vec::new();
            while !offsets.is_empty() {
                let page = Some(Page { start: offsets.start, limit: (offsets.end - offsets.start) as u32 });
                let reply = match glimpsed.take() {
                    Some(reply) => reply,
                    None => debuggee.session.call(ListVariablesRequest { page, ..request.clone() }).await?,
                };
                offsets.start = if reply.next == 0 { offsets.end } else { reply.next };
                if parts.is_empty() { parts = reply.variables } else { parts.extend(reply.variables) }
            }
            Ok(parts)
        }
    }

    fn variable(&self, container: &Container, place: &Place, part: proto::Variable, names: &mut Names) -> Variable {
        let proto::Variable { name, step, r#type, value, alias_of } = part;
        let step = step.unwrap_or_default();
        let name = names.add(name, &step);
        let evaluate_name = container.expression_of(&name);
        let found =
            Found { frame: container.frame, expression: evaluate_name.as_deref(), place: || part_of(place, step) };
        let mut shown = self.show(value.unwrap_or_default(), r#type, found);
        if !alias_of.is_empty() && self.debuggee.editor.supports_variable_type {
            shown.r#type = format!("{} (alias of {alias_of})", shown.r#type);
        }
        Variable { name, evaluate_name, shown }
    }

    async fn project(&self, frame: u64) -> Result<Json> {
        let request = ListMembersRequest { kinds: vec![SymbolKind::Module.into()], at: self.at, ..Default::default() };
        let mut modules = List::named("variables");
        for Symbol { id, name, path, .. } in self.debuggee.session.all(request).await? {
            let container = Container::new(Place::scope(id).into(), frame, Some(&path), 0);
            modules.push(&self.folder(name, Some(path), container));
        }
        Ok(modules.finish())
    }

    /// Something with parts and no value.
    fn folder(&self, name: String, evaluate_name: Option<String>, container: Container) -> Variable {
        let variables_reference = self.container_handle(container);
        Variable { name, evaluate_name, shown: Shown { variables_reference, ..Default::default() } }
    }
}

fn part_of(place: &Place, step: Step) -> Place {
    let mut place = place.clone();
    place.path.push(step);
    place
}
