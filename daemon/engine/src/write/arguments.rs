//! Giving a frame its parameters and locals.

use std::sync::Arc;

use arcstr::ArcStr;

use super::store::check_nesting;
use super::{Operand, Transaction};
use crate::view::Target;
use crate::{Error, Result, model::*, state::State};

/// Describes a new frame.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub id: Option<u64>,
    pub procedure: SymbolId,
    /// Takes the place of the procedure, the receiver and the environment.
    pub callee: Option<Operand>,
    pub arguments: Vec<Argument>,
    pub receiver: Option<Operand>,
    pub call_site: Range,
    pub directives: Option<Directives>,
    pub stack: StackId,
    pub environment: Option<ObjectId>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// `None` means the next parameter in order.
    pub name: Option<ArcStr>,
    /// `None` leaves it out.
    pub operand: Option<Operand>,
}

impl Transaction<'_> {
    pub(super) fn bind_arguments(&mut self, frame: &mut Frame, mut arguments: Vec<Argument>) -> Result<()> {
        let procedure = frame.procedure.clone();
        let mut parameters: Vec<_> = self.state.parameters(procedure.id).into_iter().cloned().collect();
        // The value of a Let or Set comes last, however many arguments stand before it.
        if let (Kind::PropertyLet | Kind::PropertySet, [.., index, value]) = (procedure.kind, &parameters[..])
            && index.is(Modifiers::OPTIONAL | Modifiers::PARAM_ARRAY)
            && !arguments.iter().flat_map(|it| &it.name).any(|name| self.state.profile.same_name(name, &value.name))
            && let Some(last) = arguments.iter_mut().rfind(|it| it.name.is_none())
        {
            last.name = Some(value.name.clone());
        }
        let gatherer = parameters.iter().rposition(|it| it.is(Modifiers::PARAM_ARRAY));
        let positional = gatherer.unwrap_or(parameters.len());
        let gatherer = gatherer.map(|index| parameters.remove(index));
        let (mut in_order, mut gathered, mut has_named) = (parameters.iter().take(positional), Vec::new(), false);
        let refuse = |state: &State, why: &str| error!(BadArguments, "{} {why}", state.title(&procedure));
        for Argument { name, operand } in arguments {
            let parameter = match name {
                Some(name) => {
                    has_named = true;
                    let named = parameters.iter().find(|it| self.state.profile.same_name(&it.name, &name));
                    Some(named.ok_or_else(|| refuse(self.state, &format!("has no parameter `{name}`")))?)
                }
                None if has_named => return Err(refuse(self.state, "takes positional arguments before named ones")),
                None => in_order.next(),
            };
            match (parameter, operand) {
                (Some(parameter), Some(_)) if frame.local(parameter.id).is_some() => {
                    return Err(refuse(self.state, &format!("is given `{}` twice", parameter.name)));
                }
                (Some(parameter), Some(operand)) => declare(frame, self.bind(parameter, Some(operand))?),
                (Some(_), None) => {}
                (None, _) if gatherer.is_none() => {
                    return Err(refuse(self.state, &format!("takes at most {} arguments", parameters.len())));
                }
                (None, operand) => gathered.push(operand.map_or(Ok(Value::Missing), |operand| self.fetch(operand))?),
            }
        }
        if let Some(gatherer) = gatherer.filter(|_| !gathered.is_empty()) {
            let array = Compound::array(Vec::new(), gathered)?.into();
            declare(frame, self.bind(&gatherer, Some(Operand::Value(array)))?);
        }
        Ok(())
    }

    /// Gives the parameters, locals and result that a frame still lacks their defaults.
    pub(super) fn bind_defaults(&mut self, frame: &mut Frame) -> Result<()> {
        if self.resolved.is_bare(self.state, frame.procedure.id) {
            return Ok(());
        }
        let procedure = frame.procedure.clone();
        let is_declared = self.state.profile.declared_variables;
        let members = procedure.kind.is_procedure().then(|| self.state.members(procedure.id)).into_iter().flatten();
        let variables = members.filter(|member| member.allocation == Allocation::Local);
        let result = (is_declared && procedure.kind.has_result()).then_some(&procedure);
        for variable in variables.chain(result) {
            let is_optional = variable.is(Modifiers::OPTIONAL | Modifiers::PARAM_ARRAY);
            if frame.local(variable.id).is_some() || !is_declared && !is_optional {
                continue;
            }
            let is_given = is_optional || variable.kind != Kind::Parameter;
            ensure!(
                is_given,
                BadArguments,
                "{} needs an argument for `{}`",
                self.state.title(&procedure),
                variable.name
            );
            declare(frame, Local { symbol: variable.clone(), binding: Binding::Own(default(variable)?) });
        }
        Ok(())
    }

    pub(super) fn bind(&mut self, variable: &Arc<Symbol>, operand: Option<Operand>) -> Result<Local> {
        let about = |error: Error| error.about(format_args!("`{}`", variable.name));
        let local = |binding| Local { symbol: variable.clone(), binding };
        let target = match operand {
            None => return Ok(local(Binding::Own(default(variable)?))),
            Some(Operand::Value(value)) => Target::Value(value),
            Some(Operand::Route(route)) => self.state.locate(&route).map_err(about)?,
        };
        let value = self.state.value_of(&target).map_err(about)?;
        let conform = |state: &State, value| state.conform(value, variable.shape()).map_err(about);
        if let Target::Slot(slot) = target
            && variable.kind == Kind::Parameter
            && self.state.is_by_ref(variable)
            && !(slot.through_object && self.state.profile.declared_variables)
        {
            // A temporary has no type of its own, so it takes the parameter's.
            let is_temporary = matches!(slot.place.cell, Cell::Temporary(_)) && slot.place.path.is_empty();
            if is_temporary {
                self.write(slot.place.clone(), conform(self.state, value.clone())?)?;
            }
            if is_temporary || can_alias(variable.shape(), &slot.shape) {
                return Ok(local(Binding::Alias(Box::new(slot.place))));
            }
        }
        check_nesting(self.state, 0, &value)?;
        Ok(local(Binding::Own(conform(self.state, value)?)))
    }
}

fn declare(frame: &mut Frame, local: Local) {
    frame.locals.swap(local.symbol.id, Some(local));
}

fn default(variable: &Symbol) -> Result<Value> {
    Ok(match &variable.meaning.value {
        Some(declared) => declared.clone(),
        None if variable.is(Modifiers::PARAM_ARRAY) => {
            Compound::array(vec![Bounds { lower: 0, upper: -1 }], Vec::new())?.into()
        }
        None if variable.is(Modifiers::OPTIONAL) && *variable.shape() == Shape::Variant => Value::Missing,
        None => variable.shape().initial(),
    })
}

fn can_alias(parameter: &Shape, argument: &Shape) -> bool {
    let plain = |shape: &Shape| match shape.element() {
        Shape::Enum(..) => Shape::LONG,
        element => element.clone(),
    };
    let is_array = |shape: &Shape| shape.as_array().is_some();
    *parameter == Shape::Variant
        || is_array(parameter) == is_array(argument) && plain(parameter).is_same_type(&plain(argument))
}
