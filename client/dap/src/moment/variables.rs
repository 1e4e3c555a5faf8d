//! Listing and changing what a scope or a value contains.

use std::{collections::HashMap, ops::Range};

use serde::Serialize;
use stillframe_client::proto::{
    self, GetScopeRequest, ListMembersRequest, ListVariablesRequest, Page, PartGroup, Place, Step, Symbol, SymbolKind,
};

use super::{
    Moment,
    container::{Container, MOST_PARTS, Selection, Subject},
    shown::{Found, Shown},
};
use crate::{
    failure::{Result, failure},
    protocol::arguments,
};

/// The step behind each name that was shown, since `setVariable` goes by name.
pub type Steps = HashMap<String, Step>;

#[derive(Serialize)]
pub struct Variables {
    variables: Vec<Variable>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    evaluate_name: Option<String>,
    #[serde(flatten)]
    shown: Shown,
}

impl Moment {
    pub async fn variables(&self, asked: arguments::Variables) -> Result<Variables> {
        let container = self.container(asked.variables_reference)?;
        let Some(place) = self.locate(&container.subject).await? else {
            return Ok(Variables { variables: self.project(container.frame).await? });
        };
        let Selection { group, listed, folded } =
            container.select(&asked, self.debuggee.editor.supports_variable_paging);
        let (mut variables, steps) = self.list(&container, &place, group, listed).await?;
        self.remember_steps(asked.variables_reference, steps);
        variables.extend(container.ranges(folded).map(|(name, range)| self.folder(name, None, range)));
        Ok(Variables { variables })
    }

    pub async fn set_variable(&self, asked: arguments::SetVariable) -> Result<Shown> {
        let arguments::SetVariable { variables_reference, name, value } = asked;
        let container = self.container(variables_reference)?;
        if self.step(variables_reference, &name).is_none() {
            self.variables(arguments::Variables { variables_reference, ..Default::default() }).await?;
        }
        let found = self.locate(&container.subject).await?.zip(self.step(variables_reference, &name));
        let (place, step) = found.ok_or_else(|| failure!("`{name}` is not a variable here."))?;
        self.assign(container.frame, part_of(&place, step), container.expression_of(&name).as_deref(), value).await
    }

    /// None for the list of modules, which is no place.
    async fn locate(&self, subject: &Subject) -> Result<Option<Place>> {
        let procedure = match subject {
            Subject::Place(place) => return Ok(Some(place.clone())),
            Subject::Project => return Ok(None),
            Subject::ModuleOf(procedure) => *procedure,
        };
        let request = GetScopeRequest { symbol: Some(procedure.into()), ..Default::default() };
        let scopes = self.debuggee.session.call(request).await?.scopes;
        let module = scopes.iter().rfind(|scope| matches!(scope.kind(), SymbolKind::Module | SymbolKind::Class));
        Ok(Some(Place::scope(module.ok_or_else(|| failure!("the frame's procedure is in no module."))?.id)))
    }

    async fn list(
        &self,
        container: &Container,
        place: &Place,
        group: PartGroup,
        mut offsets: Range<u64>,
    ) -> Result<(Vec<Variable>, Steps)> {
        let (mut variables, mut steps) = (Vec::new(), Steps::new());
        let is_everything = group != PartGroup::Indexed && offsets == (0..MOST_PARTS);
        let mut prefetched = if is_everything { self.prefetch.parts(place).await } else { None };
        let request = ListVariablesRequest { place: Some(place.clone()), only: group.into(), ..Default::default() };
        while !offsets.is_empty() {
            let page = Some(Page { start: offsets.start, limit: (offsets.end - offsets.start) as u32 });
            let reply = match prefetched.take() {
                Some(reply) => reply,
                None => self.debuggee.session.call(ListVariablesRequest { page, ..request.clone() }).await?,
            };
            offsets.start = if reply.next == 0 { offsets.end } else { reply.next };
            steps.reserve(reply.variables.len());
            variables.extend(reply.variables.into_iter().map(|part| self.variable(container, place, part, &mut steps)));
        }
        Ok((variables, steps))
    }

    /// Gives it a name that `steps` lacks, and adds that.
    fn variable(&self, container: &Container, place: &Place, part: proto::Variable, steps: &mut Steps) -> Variable {
        let proto::Variable { mut name, step, r#type, value, alias_of } = part;
        if steps.contains_key(&name) {
            name = format!("{name} #{}", steps.len() + 1);
        }
        let (step, evaluate_name) = (step.unwrap_or_default(), container.expression_of(&name));
        let place = || part_of(place, step.clone());
        let found = Found { frame: container.frame, expression: evaluate_name.as_deref(), place };
        let mut shown = self.show(value.unwrap_or_default(), r#type, found);
        if !alias_of.is_empty() {
            shown.r#type = format!("{} (alias of {alias_of})", shown.r#type);
        }
        steps.insert(name.clone(), step);
        Variable { name, evaluate_name, shown }
    }

    async fn project(&self, frame: u64) -> Result<Vec<Variable>> {
        let request = ListMembersRequest { kinds: vec![SymbolKind::Module.into()], ..Default::default() };
        let module = |Symbol { id, name, path, .. }| {
            let container = Container::new(Place::scope(id).into(), frame, Some(&path), 0);
            self.folder(name, Some(path), container)
        };
        Ok(self.debuggee.session.all(request).await?.into_iter().map(module).collect())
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
