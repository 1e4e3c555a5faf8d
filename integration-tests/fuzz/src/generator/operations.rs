use stillframe_engine::{Kind, ObjectId};
use stillframe_proto::{self as pb, push_frame_request::Frame};

use super::Generator;
use crate::reads::request;

macro_rules! operation {
    ($($request:tt)*) => { pb::Operation::from(request!($($request)*)) };
}

impl Generator<'_> {
    pub(super) fn operations(&mut self) -> Vec<pb::Operation> {
        let mut operations = vec![self.operation()];
        if matches!(operations[0].kind, Some(pb::operation::Kind::Annotate(_))) && !self.one_in(4) {
            operations.push(pb::RescopeRequest::default().into());
        }
        while self.one_in(4) {
            operations.push(self.operation());
        }
        operations
    }

    pub(super) fn operation(&mut self) -> pb::Operation {
        match self.rng.u8(..4) {
            _ if self.state.symbol_count() < 4 => self.on_symbols(),
            0 => self.on_symbols(),
            1 => self.on_values(),
            2 => self.on_frames(),
            _ => self.on_objects(),
        }
    }

    fn on_symbols(&mut self) -> pb::Operation {
        let (symbol, class) = (self.reference(|_| true), self.reference(|kind| kind == Kind::Class));
        match self.rng.u8(..24) {
            0..6 => {
                let (parent, definition) = self.placed_definition();
                operation!(DefineRequest { parent, definition })
            }
            6..11 => {
                let (parent, definition) = self.redefinition(|_| true);
                operation!(RedefineRequest { parent, definition })
            }
            11 | 12 => {
                let (parent, definition) = self.redefinition(Kind::is_module);
                operation!(ReplaceModuleRequest { parent, definition })
            }
            13 | 14 => operation!(UndefineRequest { symbol }),
            15 => operation!(UnloadModuleRequest { module: self.reference(Kind::is_module) }),
            16 => operation!(ComposeClassRequest { symbol: class, interfaces: self.interfaces() }),
            17 => operation!(SetContentRequest { symbol, content: Some(self.content()) }),
            18 => operation!(ClearAnnotationRequest { symbol }),
            19 => operation!(ResolveRequest { scope: symbol, name: self.name(|_| true), context: self.rng.i32(0..4) }),
            _ => {
                let data = Vec::from_iter(self.sometimes(2, |it| it.name(|kind| kind == Kind::Module).into()));
                let kind = if data.is_empty() { pb::AnnotationKind::Globalize } else { pb::AnnotationKind::Filize };
                operation!(AnnotateRequest { symbol, annotation: Some(pb::Annotation { kind: kind.into(), data }) })
            }
        }
    }

    fn on_values(&mut self) -> pb::Operation {
        let (place, temporary) = (Some(self.place()), self.temporary());
        match self.rng.u8(..16) {
            0 => operation!(GetValueRequest { place }),
            1 | 2 => operation!(DeleteValueRequest { place }),
            3 | 4 => operation!(ResizeArrayRequest { place, bounds: self.bounds(), preserve: self.rng.bool() }),
            5 => operation!(HoldRequest { operand: Some(self.operand()), id: self.new_id() }),
            6 if temporary != 0 => operation!(ReleaseRequest { temporary }),
            _ => operation!(SetValueRequest { place, to: Some(self.operand()) }),
        }
    }

    fn on_frames(&mut self) -> pb::Operation {
        let (frame, created, top) = (self.frame(true), self.frame(false), self.top());
        match self.rng.u8(..20) {
            0 => operation!(CreateFrameRequest { call: Some(self.call()) }),
            1 if created != 0 => operation!(PushFrameRequest { frame: Some(Frame::Created(created)) }),
            2 if created != 0 => operation!(DiscardFrameRequest { frame: created }),
            3 | 4 if frame != 0 => {
                let variable = Some(pb::Argument::named(self.name(Kind::is_variable), self.operand()));
                operation!(DeclareLocalRequest { frame, variable })
            }
            5 | 6 if top != 0 => operation!(PopFrameRequest { frame: top, hold_result: self.rng.bool() }),
            7..10 if frame != 0 => operation!(AdvanceFrameRequest { frame, location: Some(self.range()) }),
            10 if frame != 0 => operation!(RestartFrameRequest { frame }),
            11 => operation!(CreateStackRequest { id: self.new_id() }),
            12 => operation!(DestroyStackRequest { stack: self.stack() }),
            _ => operation!(PushFrameRequest { frame: Some(Frame::Call(self.call())) }),
        }
    }

    fn call(&mut self) -> pb::Call {
        let procedure = self.symbol(|kind| kind.is_procedure() || kind == Kind::Module);
        let members = procedure.into_iter().flat_map(|procedure| self.state.members(procedure.id));
        let parameters: Vec<_> = members.filter(|member| member.kind == Kind::Parameter).collect();
        let mut call = pb::Call { id: self.new_id(), stack: self.stack(), ..Default::default() };
        for parameter in parameters {
            let name = if self.one_in(8) { parameter.name.as_str() } else { "" };
            call = call.pass_named(name, if self.rng.bool() { self.place().into() } else { self.operand() });
        }
        if self.one_in(6) {
            return pb::Call { callee: Some(self.callable().into()), ..call };
        }
        let receivers = self.state.objects(procedure.map(|procedure| procedure.module), ObjectId::MIN);
        pb::Call {
            procedure: procedure.map(|procedure| procedure.id.0.into()),
            receiver: self.rng.choice(Vec::from_iter(receivers)).map(|(id, _)| pb::Value::object(id.0).into()),
            environment: self.sometimes(6, Self::environment).unwrap_or_default(),
            ..call
        }
    }

    fn on_objects(&mut self) -> pb::Operation {
        let (object, waiting) = (self.object(|_| true), self.object(|it| it.life.is_waiting()));
        let ((list, index), is_so) = (self.list(), self.rng.bool());
        match self.rng.u8(..24) {
            0 | 1 => operation!(InstantiateRequest { place: Some(self.place()) }),
            2 | 3 if object != 0 => operation!(DestroyObjectRequest { object, force: is_so }),
            4 | 5 if waiting != 0 => operation!(ConfirmRequest { object: waiting, failed: is_so }),
            6 if object != 0 => operation!(RaiseEventRequest { object, event: self.name(|kind| kind == Kind::Event) }),
            7 if self.one_in(4) => operation!(ResetSessionRequest { keep_stacks: is_so }),
            7 => pb::SweepHeapRequest::default().into(),
            8 => {
                let settings = pb::Settings { defaults: Some(is_so), lifecycle: Some(!self.one_in(4)) };
                operation!(ConfigureSessionRequest { settings: Some(settings) })
            }
            9..12 if list != 0 => {
                let (start, items) = (is_so.then_some(index as u64), self.up_to(3, |it| it.value(1)));
                operation!(SpliceListRequest {
                    object: list,
                    start,
                    remove: self.sometimes(3, Self::number).unwrap_or(0) as u64,
                    items
                })
            }
            12..15 => operation!(CaptureRequest {
                place: Some(self.root()),
                named: Some(self.glimpses()),
                items: self.sometimes(4, Self::glimpses),
                start: self.number() as u64,
                length: is_so.then(|| self.number() as u64)
            }),
            15 | 16 => operation!(CreateObjectRequest {
                id: self.new_id(),
                kind: pb::ObjectKind::Environment.into(),
                symbol: self.reference(Kind::is_procedure),
                parent: if is_so { self.environment() } else { 0 }
            }),
            _ => operation!(CreateObjectRequest {
                id: self.new_id(),
                kind: self.pick(&[1, 1, 1, 2, 3, 5]),
                symbol: self.reference(|kind| kind == Kind::Class),
                hold: is_so,
                length: Some(self.number() as u64)
            }),
        }
    }

    fn glimpses(&mut self) -> pb::Glimpses {
        let names = self.up_to(3, |it| it.name(Kind::is_variable));
        let handle = |it: &mut Self| pb::Handle { index: 1, id: it.new_id(), length: Some(it.number() as u64) };
        pb::Glimpses {
            texts: names.clone(),
            handles: self.up_to(u8::from(names.len() > 1), handle),
            values: [(0, self.value(1))].into(),
            type_names: Vec::new(),
            names,
        }
    }
}
