//! Expressions over live values: a name means the nearest variable that the frame or scope can see.

use arcstr::ArcStr;
use stillframe_expr::{Budget, Expr, Host, Operand, Scalar, ScalarType};

use super::{
    lookup::{Namespace, Viewer},
    meaning::{compares_text, dotted_names, is_intrinsic_function},
    *,
};
use crate::{Error, Result, State, model::*};

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Observer<'a> {
    state: &'a State,
    pub viewer: Viewer,
    owner: Owner,
    budget: &'a Budget,
}

impl<'a> Observer<'a> {
    pub fn new(state: &'a State, origin: Origin, budget: &'a Budget) -> Result<Self> {
        let (viewer, owner) = match origin {
            Origin::Debugger => {
                (Viewer { privileged: true, ..state.viewer(state.default_scope()) }, Owner::Scope(SymbolId::GLOBAL))
            }
            Origin::Scope(scope) => {
                let viewer = state.viewer(scope);
                (viewer, state.newest_frame(viewer.scope).map_or(Owner::Scope(viewer.scope), Owner::Frame))
            }
            Origin::Frame(id) => {
                let procedure = &state.begun_frame(id)?.procedure;
                let defined = [procedure.id, procedure.module].into_iter().find(|id| state.symbols.get(*id).is_some());
                (state.viewer(defined.unwrap_or(procedure.project)), Owner::Frame(id))
            }
            Origin::Object(_) | Origin::Temporary(_) => {
                return Err(error!(BadRequest, "an expression starts from a scope or a frame; use a path here"));
            }
        };
        Ok(Self { state, viewer, owner, budget })
    }

    pub fn locate(mut self, expression: &Expr) -> Result<Target> {
        let budget = self.budget;
        budget.operations(1)?;
        match expression {
            Expr::Name(name) => self.name(name),
            Expr::Member(base, name) => self.member(expression, base, name),
            Expr::Index(base, indices) if !self.is_intrinsic(expression) => self.element(self.locate(base)?, indices),
            Expr::Group(inner) => Ok(Target::Value(self.value(inner)?)),
            _ => stillframe_expr::evaluate_within(expression, &mut self, budget).map(computed),
        }
    }

    fn value(self, expression: &Expr) -> Result<Value> {
        self.state.known(&self.state.value_of(&self.locate(expression)?)?).cloned()
    }

    pub fn name(self, name: &ArcStr) -> Result<Target> {
        let state = self.state;
        let mut resolution = state.lookup(name, self.viewer, Namespace::Values);
        if let Owner::Frame(_) = self.owner {
            if let Some(found) = self.in_frame(name) {
                return found;
            }
            // The frame lacks this local, so it hides nothing.
            if resolution.symbol().is_some_and(|symbol| symbol.allocation == Allocation::Local) {
                resolution = state.lookup(name, Viewer { scope: self.viewer.module, ..self.viewer }, Namespace::Values);
            }
        }
        match resolution {
            Resolution::Unbound if self.is_dynamic() && name == "None" => Ok(Target::Value(Scalar::Null.into())),
            Resolution::Unbound if !state.profile.declared_variables => Ok(Target::Unborn(self.owner, name.clone())),
            Resolution::Unbound => stillframe_expr::evaluate(&Expr::Name(name.clone()), &mut NoNames).map(computed),
            resolution => state.symbol_target(state.required(resolution, name)?, self.owner),
        }
    }

    /// Tries the frame's own variables, `Me`, then each environment around it.
    pub fn in_frame(self, name: &str) -> Option<Result<Target>> {
        let (state, Owner::Frame(id)) = (self.state, self.owner) else { return None };
        let frame = state.frames.get(&id)?;
        let is_me = state.profile.tiered_lookup && state.profile.same_name(name, "Me");
        let me = || frame.receiver.clone().filter(|_| is_me).map(|receiver| Ok(Target::Value(receiver)));
        state.local_named(id, name).or_else(me).or_else(|| {
            let environments = std::iter::successors(frame.environment, |id| state.heap.get(*id)?.parent());
            environments.take(state.heap.count()).find_map(|id| {
                let environment = state.heap.get(id)?;
                let variable = state.named(environment.symbol, name).find(|it| environment.field(it.id).is_some())?;
                Some(state.slot(Cell::Field(id, variable.id).into()).map(Target::Slot))
            })
        })
    }

    fn member(self, whole: &Expr, base: &Expr, name: &ArcStr) -> Result<Target> {
        let (state, target, names) = (self.state, self.locate(base)?, dotted_names(whole));
        let qualified = match target {
            Target::Symbol(owner) => self.qualified(state.symbol(owner)?, name, names.as_deref()),
            _ => None,
        };
        match qualified {
            Some(resolution) => {
                let written = names.map_or_else(|| name.to_string(), |names| names.join("."));
                state.symbol_target(state.required(resolution, &written)?, self.owner)
            }
            None => self.guarded(state.step(target, &Step::Member(name.clone()))?, name),
        }
    }

    /// What the symbol table says of `owner.name`. `None` leaves it to the owner's variables.
    fn qualified(self, owner: &Symbol, name: &str, names: Option<&[&str]>) -> Option<Resolution<'a>> {
        if owner.kind.has_parameters() {
            // It may be an Enum's member, under a property of the Enum's name.
            let resolution = self.state.resolve_value(names?, self.viewer);
            return (resolution.symbol()?.kind == Kind::EnumMember).then_some(resolution);
        }
        if owner.kind == Kind::Class && !self.state.profile.declared_variables {
            return None;
        }
        let resolution = self.state.select(owner, name, self.viewer, Namespace::Values);
        (self.state.profile.declared_variables || resolution != Resolution::Unbound).then_some(resolution)
    }

    /// Only a debugger reaches the Private fields of another class's object.
    fn guarded(self, target: Target, name: &str) -> Result<Target> {
        if let Target::Slot(Slot { place: Place { cell: Cell::Field(_, field), .. }, .. }) = &target
            && !self.viewer.privileged
            && !self.state.can_access(self.state.symbol(*field)?, self.viewer)
        {
            return Err(Error::unbound(name));
        }
        Ok(target)
    }

    fn element(self, target: Target, arguments: &[Expr]) -> Result<Target> {
        let state = self.state;
        let values = arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        let object = state.value_of(&target)?.as_object().and_then(|object| state.heap.get(object));
        let step = match (object.map(|object| object.contents()), &values[..]) {
            (Some(Contents::Map(map)), [key]) => Step::Key(matching_key(map, key)),
            (Some(Contents::List(items)), [index]) => {
                let index = self.index(index.clone())?;
                Step::Index([if index < 0 { index + items.count() as i64 } else { index }].into())
            }
            (Some(Contents::Instance), _) => Step::Index([].into()),
            // `values()` is the whole array.
            (None, []) => return Ok(target),
            _ => Step::Index(values.into_iter().map(|value| self.index(value)).collect::<Result<_>>()?),
        };
        state.step(target, &step)
    }

    fn index(self, value: Value) -> Result<i64> {
        match self.state.conform(value, &Shape::Scalar(ScalarType::LongLong))? {
            Value::Scalar(Scalar::LongLong(index)) => Ok(index),
            other => Err(error!(TypeMismatch, "{} is not an index", self.state.brief(&other))),
        }
    }

    /// What `Len(x)` comes to, if that is the call and `x` names a collection.
    fn length(self, call: &Expr) -> Option<u64> {
        let Expr::Index(function, arguments) = call else { return None };
        let is_len = matches!(&**function, Expr::Name(name) if name.eq_ignore_ascii_case("Len"));
        // Nothing that nests a call is tried twice, which would double the work at each level.
        let is_path = |argument: &&Expr| dotted_names(argument).is_some();
        let argument = arguments.first().filter(is_path).filter(|_| is_len && arguments.len() == 1)?;
        self.state.heap.get(self.value(argument).ok()?.as_object()?)?.length()
    }

    /// A call of a function such as `Len`, unless a variable has taken its name.
    fn is_intrinsic(self, reference: &Expr) -> bool {
        matches!(reference, Expr::Index(callee, _)
            if is_intrinsic_function(callee) && !matches!(self.locate(callee), Ok(Target::Slot(_))))
    }
}

fn computed(result: Operand) -> Target {
    Target::Value(match result {
        Operand::Scalar(scalar) => scalar.into(),
        Operand::Object(object) => object.map_or(Value::Nothing, |id| Value::Object(ObjectId(id))),
    })
}

/// A written integer has no width of its own, so it finds a key of any width.
pub(super) fn matching_key(map: &Map, key: &Value) -> Value {
    let Value::Scalar(integer @ (Scalar::Integer(_) | Scalar::Long(_) | Scalar::LongLong(_))) = key else {
        return key.clone();
    };
    let widths = [ScalarType::LongLong, ScalarType::Long, ScalarType::Integer, ScalarType::Byte];
    let keys: Vec<_> = widths.into_iter().filter_map(|width| integer.coerce(width).ok()).map(Value::Scalar).collect();
    keys.iter().find(|key| map.get(key).is_some()).or(keys.first()).unwrap_or(key).clone()
}

impl Host for Observer<'_> {
    type Error = Error;

    fn ignores_case(&self) -> bool {
        compares_text(self.state, self.viewer)
    }

    /// Only where no runtime has said that the language is VBA, or another.
    fn is_dynamic(&self) -> bool {
        let is_unnamed = self.state.language().is_none_or(|language| language.dialect.is_none());
        !self.state.profile.declared_variables && is_unnamed && self.state.dialect_of_places() == Dialect::Vba
    }

    fn is_empty(&self, object: u64) -> bool {
        self.state.heap.get(ObjectId(object)).and_then(|object| object.length()) == Some(0)
    }

    fn reference(&mut self, reference: &Expr) -> Result<Option<Operand>> {
        if self.is_intrinsic(reference) {
            return Ok(self.length(reference).map(|length| Operand::Scalar(Scalar::LongLong(length as i64))));
        }
        Ok(Some(match self.value(reference)? {
            Value::Scalar(scalar) => Operand::Scalar(scalar),
            Value::Nothing => Operand::Object(None),
            Value::Object(object) => Operand::Object(Some(object.0)),
            other => return Err(error!(TypeMismatch, "cannot compute with {}", self.state.brief(&other))),
        }))
    }
}

/// Leaves every name to the evaluator, which knows `vbCrLf` and its like.
struct NoNames;

impl Host for NoNames {
    type Error = Error;

    fn reference(&mut self, _: &Expr) -> Result<Option<Operand>> {
        Ok(None)
    }
}
