//! Each operation, from its request to the engine and back. One implementation serves a unary call and a batch.

use stillframe_engine::*;
use stillframe_proto::{self as pb, push_frame_request};

use crate::{
    decode::{self, nonzero},
    encode,
    failure::{Failure, Result},
    queries::Query,
    vocabulary::known,
};

pub trait Operation {
    /// Its receipt is left for the caller to fill in.
    type Response;

    fn run(self, transaction: &mut Transaction) -> Result<Self::Response>;
}

/// Each entry reads `Request(request, transaction) -> Response { body }`, where the body's value is the response, or
/// `Request(request, transaction) => Response { body }` for a response that holds only a receipt.
macro_rules! operations {
    ($($request:ident($this:pat, $transaction:ident) $arrow:tt $response:ident $body:block)*) => {$(
        impl Operation for pb::$request {
            type Response = pb::$response;

            fn run(self, $transaction: &mut Transaction) -> Result<pb::$response> {
                let $this = self;
                operations!(@answer $arrow $body)
            }
        }
    )*};
    (@answer -> $body:block) => { Ok($body) };
    (@answer => $body:block) => {{
        $body;
        Ok(Default::default())
    }};
}

operations! {
    ConfigureSessionRequest(request, tx) => ConfigureSessionResponse {
        tx.configure(decode::settings(request.settings, tx.symbols().settings()))
    }
    ResetSessionRequest(request, tx) => ResetSessionResponse { tx.reset(request.keep_stacks) }

    DefineRequest(request, tx) -> DefineResponse {
        let parent = decode::optional_symbol(tx.symbols(), request.parent)?;
        let definition = decode::definition(tx.symbols(), request.definition)?;
        pb::DefineResponse { receipt: None, symbol: tx.define(parent, definition)?.0 }
    }
    RedefineRequest(request, tx) -> RedefineResponse {
        let parent = decode::optional_symbol(tx.symbols(), request.parent)?;
        let definition = decode::definition(tx.symbols(), request.definition)?;
        pb::RedefineResponse { receipt: None, symbol: tx.redefine(parent, definition)?.0 }
    }
    ReplaceModuleRequest(request, tx) -> ReplaceModuleResponse {
        let parent = decode::optional_symbol(tx.symbols(), request.parent)?;
        let module = tx.replace_module(parent, decode::definition(tx.symbols(), request.definition)?)?;
        pb::ReplaceModuleResponse { symbol: module.0, ..Default::default() }
    }
    UndefineRequest(request, tx) => UndefineResponse { tx.undefine(decode::any_symbol(tx.symbols(), request.symbol)?)? }
    UnloadModuleRequest(request, tx) => UnloadModuleResponse {
        tx.unload_module(decode::symbol(tx.symbols(), request.module)?)?
    }
    ComposeClassRequest(request, tx) => ComposeClassResponse {
        tx.compose_class(decode::symbol(tx.symbols(), request.symbol)?, decode::interfaces(request.interfaces))?
    }
    ResolveRequest(request, tx) -> ResolveResponse { read(request.at, request, tx)? }

    GetValueRequest(request, tx) -> GetValueResponse { read(request.at, request, tx)? }
    SetValueRequest(request, tx) => SetValueResponse {
        let (route, operand) = (decode::target(tx.view(), request.place)?, decode::operand(tx.view(), request.to)?);
        tx.set_value(&route, operand.ok_or_else(|| Failure::bad_request("set `to` to a value or a place"))?)?
    }
    DeleteValueRequest(request, tx) => DeleteValueResponse {
        let route = decode::target(tx.view(), request.place)?;
        tx.delete_value(&route)?
    }
    ResizeArrayRequest(request, tx) => ResizeArrayResponse {
        let route = decode::target(tx.view(), request.place)?;
        tx.resize_array(&route, decode::bounds(&request.bounds), request.preserve)?
    }
    HoldRequest(request, tx) -> HoldResponse {
        let operand = decode::operand(tx.view(), request.operand)?;
        let operand = operand.ok_or_else(|| Failure::bad_request("set `operand` to a value or a place"))?;
        pb::HoldResponse { receipt: None, temporary: tx.hold(nonzero(request.id), operand)?.0 }
    }
    ReleaseRequest(request, tx) => ReleaseResponse { tx.release(TemporaryId(request.temporary))? }

    CreateFrameRequest(request, tx) -> CreateFrameResponse {
        let call = decode::call(tx.view(), request.call.unwrap_or_default())?;
        pb::CreateFrameResponse { receipt: None, frame: tx.create_frame(call)?.0 }
    }
    DeclareLocalRequest(request, tx) => DeclareLocalResponse {
        let variable = decode::argument(tx.view(), request.variable.unwrap_or_default())?;
        tx.declare_local(FrameId(request.frame), variable.name.unwrap_or_default(), variable.operand)?
    }
    PushFrameRequest(request, tx) -> PushFrameResponse {
        let frame = match request.frame.ok_or_else(|| Failure::bad_request("set `call` or `created`"))? {
            push_frame_request::Frame::Created(frame) => tx.push_frame(FrameId(frame)).map(|()| frame)?,
            push_frame_request::Frame::Call(call) => {
                let call = decode::call(tx.view(), call)?;
                tx.call(call)?.0
            }
        };
        pb::PushFrameResponse { receipt: None, frame, version: tx.symbols().frame(FrameId(frame))?.procedure.version }
    }
    DiscardFrameRequest(request, tx) => DiscardFrameResponse { tx.discard_frame(FrameId(request.frame))? }
    PopFrameRequest(request, tx) -> PopFrameResponse {
        let frame = decode::frame_or_current(tx.symbols(), request.frame)?;
        let result = tx.pop_frame(frame, request.hold_result)?.map(|result| encode::value(tx.symbols(), &result));
        pb::PopFrameResponse { receipt: None, result, temporary: if request.hold_result { frame.0 } else { 0 } }
    }
    AdvanceFrameRequest(request, tx) => AdvanceFrameResponse {
        tx.advance_frame(decode::frame_or_current(tx.symbols(), request.frame)?, decode::range(request.location))?
    }
    CreateStackRequest(request, tx) -> CreateStackResponse {
        pb::CreateStackResponse { receipt: None, stack: tx.create_stack(nonzero(request.id), request.name.into())?.0 }
    }
    DestroyStackRequest(request, tx) => DestroyStackResponse { tx.destroy_stack(StackId(request.stack))? }

    CreateObjectRequest(request, tx) -> CreateObjectResponse {
        let kind = match known(request.kind)? {
            pb::ObjectKind::Environment => ObjectKind::Environment { parent: nonzero(request.parent).map(ObjectId) },
            _ if request.parent != 0 => return Err(Failure::bad_request("only an environment has a parent")),
            pb::ObjectKind::Unspecified | pb::ObjectKind::Instance => ObjectKind::Instance,
            pb::ObjectKind::List => ObjectKind::List,
            pb::ObjectKind::Map => ObjectKind::Map,
            pb::ObjectKind::Sketch => {
                let pb::Opaque { type_name, text } = request.shown.unwrap_or_default();
                ObjectKind::Sketch(Box::new(Sketch::new(Opaque { type_name, text }, request.length)))
            }
        };
        let symbol = decode::optional_symbol(tx.symbols(), request.symbol)?;
        let object = tx.create_object(NewObject { id: nonzero(request.id), kind, symbol, hold: request.hold })?;
        pb::CreateObjectResponse { receipt: None, object: object.0 }
    }
    InstantiateRequest(request, tx) -> InstantiateResponse {
        let route = decode::target(tx.view(), request.place)?;
        pb::InstantiateResponse { receipt: None, object: tx.instantiate(&route)?.unwrap_or_default().0 }
    }
    DestroyObjectRequest(request, tx) => DestroyObjectResponse {
        tx.destroy_object(ObjectId(request.object), request.force)?
    }
    ConfirmRequest(request, tx) => ConfirmResponse { tx.confirm(ObjectId(request.object), request.failed)? }
    SpliceListRequest(request, tx) => SpliceListResponse {
        let items = decode::values(tx.view(), request.items)?;
        tx.splice_list(ObjectId(request.object), request.start, request.remove, items)?
    }
    RaiseEventRequest(request, tx) => RaiseEventResponse { tx.raise_event(ObjectId(request.object), &request.event)? }
    SweepHeapRequest(_, tx) -> SweepHeapResponse { pb::SweepHeapResponse { receipt: None, freed: tx.sweep() } }
    CaptureRequest(request, tx) => CaptureResponse {
        let origin = match decode::target(tx.view(), request.place)? {
            Route { origin, expression: None, steps } if steps.is_empty() => origin,
            _ => return Err(Failure::bad_request("the place to capture has only an origin")),
        };
        let (named, items) = (glimpses(request.named, tx)?, glimpses(request.items, tx)?);
        tx.capture(origin, Capture { named, start: request.start, items, length: request.length })?
    }

    SetContentRequest(request, tx) => SetContentResponse {
        let content = request.content.ok_or_else(|| Failure::bad_request("set `content`"))?;
        tx.set_content(decode::referent(tx.symbols(), request.symbol)?.id, decode::content(content)?)?
    }
    RestartFrameRequest(request, tx) => RestartFrameResponse {
        tx.restart_frame(decode::frame_or_current(tx.symbols(), request.frame)?)?
    }
    AnnotateRequest(request, tx) => AnnotateResponse {
        let annotation = decode::annotation(tx.view(), request.annotation)?;
        tx.annotate(decode::any_symbol(tx.symbols(), request.symbol)?, annotation)?
    }
    ClearAnnotationRequest(request, tx) => ClearAnnotationResponse {
        tx.clear_annotations(decode::any_symbol(tx.symbols(), request.symbol)?)?
    }
    RescopeRequest(_, tx) -> RescopeResponse { encode::rescoped(&tx.rescope()?) }
}

/// Turns columns into values, and creates a sketch for each handle.
fn glimpses(columns: Option<pb::Glimpses>, transaction: &mut Transaction) -> Result<Vec<Glimpse>> {
    let pb::Glimpses { names, texts, type_names, handles, mut values } = columns.unwrap_or_default();
    let count = texts.len();
    if ![0, count].contains(&names.len()) || ![0, 1, count].contains(&type_names.len()) {
        return Err(Failure::bad_request(format!("with {count} texts, give as many names and type names, or none")));
    }
    let (mut names, mut type_names) = (names.into_iter(), type_names.iter().cycle());
    let mut handles = handles.into_iter().peekable();
    let mut glimpses = Vec::with_capacity(count);
    for (index, text) in texts.into_iter().enumerate() {
        let shown = Opaque { type_name: type_names.next().cloned().unwrap_or_default(), text };
        let value = match handles.next_if(|handle| handle.index as usize == index) {
            None => match values.remove(&(index as u32)) {
                Some(value) => decode::value(transaction.view(), value)?,
                None => Value::Opaque(shown.into()),
            },
            Some(pb::Handle { id, length, .. }) => {
                let kind = ObjectKind::Sketch(Box::new(Sketch::new(shown, length)));
                Value::Object(transaction.create_object(NewObject { id: nonzero(id), kind, ..NewObject::default() })?)
            }
        };
        glimpses.push(Glimpse { name: names.next().map(Into::into).unwrap_or_default(), value });
    }
    match handles.next() {
        Some(handle) => Err(Failure::bad_request(format!("the handle of index {} is out of order", handle.index))),
        None => Ok(glimpses),
    }
}

/// A read in a batch sees the operations before it.
fn read<Q: Query>(at: Option<pb::Position>, query: Q, transaction: &mut Transaction) -> Result<Q::Response> {
    match at {
        Some(_) => Err(Failure::bad_request("a read in a batch cannot look at the past")),
        None => query.answer(transaction.view()),
    }
}
