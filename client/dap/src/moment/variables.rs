//! Listing and changing what a scope or a value contains.

use std::{collections::HashMap, iter, ops::Range};

use serde::Serialize;
use stillframe_client::proto::{
    self, GetScopeRequest, ListMembersRequest, ListVariablesRequest, Page, PartGroup, Place, Step, Symbol, SymbolKind,
    value::Kind,
};

use super::{
    Moment,
    shown::{Found, Shown},
};
use crate::{
    failure::{Result, failure},
    protocol::arguments::{self, Filter},
};

/// More items than this come as ranges, unless the editor pages for itself.
const MOST_UNPAGED: u64 = 1_000;
const MOST_PAGED: u64 = 1_000_000;

/// What a variables reference stands for.
#[derive(Clone)]
pub struct Container {
    subject: Subject,
    /// The frame in which a new value for one of its parts is evaluated.
    frame: u64,
    /// What its parts' expressions extend. Empty for a scope.
    expression: String,
    /// The offsets of its items.
    items: Range<u64>,
    /// It is a range of another container's items.
    is_range: bool,
}

#[derive(Clone)]
pub enum Subject {
    Place(Place),
    /// The module of this procedure, which is looked up only if it is opened.
    ModuleOf(u64),
    /// The main project's modules.
    Modules,
}

#[derive(Serialize)]
pub struct Variables {
    variables: Vec<Variable>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    evaluate_name: String,
    #[serde(flatten)]
    shown: Shown,
}

impl From<Place> for Subject {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl Container {
    pub fn new(subject: Subject, frame: u64, expression: String) -> Self {
        Self { subject, frame, expression, items: 0..0, is_range: false }
    }

    pub fn with_length(self, length: u64) -> Self {
        Self { items: 0..length, ..self }
    }

    fn expression_of(&self, part: &str) -> String {
        let dot = if self.expression.is_empty() || part.starts_with(['[', '(']) { "" } else { "." };
        [&self.expression, dot, part].concat()
    }
}

impl Moment {
    pub async fn variables(&self, asked: arguments::Variables) -> Result<Variables> {
        let (handle, container) = (asked.variables_reference, self.container(asked.variables_reference)?);
        let Some(place) = self.locate(&container.subject).await? else {
            return Ok(Variables { variables: self.project(&container).await? });
        };
        let group = match (asked.filter, container.is_range) {
            (Some(Filter::Named), true) => return Ok(Variables { variables: Vec::new() }),
            (Some(Filter::Named), false) => PartGroup::Named,
            (Some(Filter::Indexed), _) | (None, true) => PartGroup::Indexed,
            (None, false) => PartGroup::Unspecified,
        };
        let count = asked.count.filter(|count| *count > 0).map(u64::from);
        let start = container.items.start + u64::from(asked.start.unwrap_or(0));
        let end = count.map_or(u64::MAX, |count| start.saturating_add(count));
        let items = start..end.min(container.items.end);

        let most =
            if count.is_some() || self.debuggee.editor.supports_variable_paging { MOST_PAGED } else { MOST_UNPAGED };
        let list = |group, offsets| self.list(handle, &container, &place, group, offsets);
        let variables = match group {
            PartGroup::Named => list(group, start..end).await?,
            _ if items.end.saturating_sub(items.start) > most => {
                let has_fields = group == PartGroup::Unspecified && start == 0;
                let fields = if has_fields { list(PartGroup::Named, 0..u64::MAX).await? } else { Vec::new() };
                fields.into_iter().chain(self.ranges(&container, items)).collect()
            }
            _ if container.is_range => list(group, items).await?,
            // It may have grown since its length was read.
            _ => list(group, start..end.min(start.saturating_add(2 * MOST_PAGED))).await?,
        };
        Ok(Variables { variables })
    }

    pub async fn set_variable(&self, asked: arguments::SetVariable) -> Result<Shown> {
        let arguments::SetVariable { variables_reference, name, value } = asked;
        let container = self.container(variables_reference)?;
        let step = || self.handles.lock().steps.get(&variables_reference)?.get(&name).cloned();
        if step().is_none() {
            self.variables(arguments::Variables { variables_reference, filter: None, start: None, count: None })
                .await?;
        }
        let found = self.locate(&container.subject).await?.zip(step());
        let (place, step) = found.ok_or_else(|| failure!("`{name}` is not a variable here."))?;
        self.assign(container.frame, into(&place, step), &container.expression_of(&name), value).await
    }

    /// None for the list of modules, which is no place.
    async fn locate(&self, subject: &Subject) -> Result<Option<Place>> {
        match subject {
            Subject::Place(place) => Ok(Some(place.clone())),
            Subject::Modules => Ok(None),
            Subject::ModuleOf(procedure) => {
                let request = GetScopeRequest { symbol: Some((*procedure).into()), ..Default::default() };
                let scopes = self.debuggee.session.call(request).await?.scopes;
                let module =
                    scopes.iter().rfind(|scope| matches!(scope.kind(), SymbolKind::Module | SymbolKind::Class));
                let module = module.ok_or_else(|| failure!("the frame's procedure is in no module."))?;
                Ok(Some(Place::scope(module.id)))
            }
        }
    }

    async fn list(
        &self,
        handle: u32,
        container: &Container,
        place: &Place,
        group: PartGroup,
        mut offsets: Range<u64>,
    ) -> Result<Vec<Variable>> {
        let (mut variables, mut steps) = (Vec::new(), HashMap::new());
        let is_everything = group != PartGroup::Indexed && offsets.start == 0 && offsets.end >= MOST_PAGED;
        let mut ready = if is_everything { self.prefetch.parts(place).await } else { None };
        while !offsets.is_empty() {
            let limit = (offsets.end - offsets.start).try_into().unwrap_or(u32::MAX);
            let (place_asked, page) = (Some(place.clone()), Some(Page { start: offsets.start, limit }));
            let request = ListVariablesRequest { place: place_asked, only: group.into(), page, ..Default::default() };
            let reply = match ready.take() {
                Some(reply) => reply,
                None => self.debuggee.session.call(request).await?,
            };
            offsets.start = if reply.next == 0 { offsets.end } else { reply.next };
            steps.reserve(reply.variables.len());
            variables.extend(reply.variables.into_iter().map(|part| self.variable(container, place, part, &mut steps)));
        }
        let mut handles = self.handles.lock();
        let known = handles.steps.entry(handle).or_default();
        if known.is_empty() {
            *known = steps
        } else {
            known.extend(steps)
        }
        Ok(variables)
    }

    /// Gives it a name that `steps` lacks, and adds that.
    fn variable(
        &self,
        container: &Container,
        place: &Place,
        part: proto::Variable,
        steps: &mut HashMap<String, Step>,
    ) -> Variable {
        let (step, evaluate_name) = (part.step.unwrap_or_default(), container.expression_of(&part.name));
        let found = Found { frame: container.frame, expression: &evaluate_name, place: || into(place, step.clone()) };
        let mut shown = self.show(part.value.unwrap_or_default(), part.r#type, found);
        if !part.alias_of.is_empty() {
            shown.r#type = format!("{} (alias of {})", shown.r#type, part.alias_of);
        }
        let mut name = part.name;
        if steps.contains_key(&name) {
            name = format!("{name} #{}", steps.len() + 1);
        }
        steps.insert(name.clone(), step);
        Variable { name, evaluate_name, shown }
    }

    fn ranges(&self, container: &Container, items: Range<u64>) -> impl Iterator<Item = Variable> {
        let mut size = MOST_UNPAGED;
        while (items.end - items.start).div_ceil(size) > MOST_UNPAGED {
            size *= MOST_UNPAGED;
        }
        let starts = iter::successors(Some(items.start), move |start| start.checked_add(size));
        starts.take_while(move |start| *start < items.end).map(move |start| {
            let items = start..start.saturating_add(size).min(items.end);
            let name = format!("[{start}..{}]", items.end - 1);
            let variables_reference = self.container_handle(Container { items, is_range: true, ..container.clone() });
            Variable { name, evaluate_name: String::new(), shown: Shown { variables_reference, ..Default::default() } }
        })
    }

    async fn project(&self, container: &Container) -> Result<Vec<Variable>> {
        let request = ListMembersRequest { kinds: vec![SymbolKind::Module.into()], ..Default::default() };
        let module = |Symbol { id, name, path, .. }| {
            let found = Found { frame: container.frame, expression: &path, place: Place::default };
            let shown = self.show(Kind::Symbol(id.into()).into(), "module".into(), found);
            Variable { name, evaluate_name: path, shown: Shown { value: String::new(), ..shown } }
        };
        Ok(self.debuggee.session.all(request).await?.into_iter().map(module).collect())
    }
}

fn into(place: &Place, step: Step) -> Place {
    let mut place = place.clone();
    place.path.push(step);
    place
}
