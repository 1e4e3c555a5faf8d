//! Threads, their frames, and a frame's scopes.

use serde_json::{Value, json};
use stillframe_client::{
    proto::{Frame, GetObjectRequest, ListFramesRequest, ListStacksRequest, Page, Phase, Place, Range, value::Kind},
    questions::Id,
};

use super::{
    Moment,
    container::{Container, Subject},
};
use crate::{
    capabilities::{is_shown_by_runtime, latest_runtime},
    debuggee::Debuggee,
    failure::{Failure, Result, failure},
    obituary::without_past,
    protocol::{arguments, nonempty, object},
    spelling::last_name,
};

const MOST_CLOSURES: usize = 64;

impl Moment {
    pub async fn threads(&self) -> Result<Value> {
        let stacks = self.debuggee.session.all(ListStacksRequest { at: self.at, ..Default::default() }).await?;
        let threads = stacks.iter().map(|stack| {
            let name = nonempty(&stack.name).map_or_else(|| format!("stack {}", stack.id), Into::into);
            json!({ "id": self.debuggee.thread(stack.id), "name": name })
        });
        Ok(json!({ "threads": Value::from_iter(threads) }))
    }

    pub async fn stack_trace(&self, asked: arguments::StackTrace) -> Result<Value> {
        if self.is_running() {
            return Err(Failure::NotStopped);
        }
        let stack = self.debuggee.stack(asked.thread_id)?;
        let start = asked.start_frame.unwrap_or(0);
        let levels = asked.levels.filter(|levels| *levels > 0).unwrap_or(u32::MAX);
        let (frames, depth) = self.list_frames(stack, start, levels).await?;
        self.remember_frames(stack, depth, &frames);
        if depth == 0 && stack == Debuggee::MAIN_STACK && (self.status.runtime.is_none() || self.at.is_some()) {
            let outside = (start == 0).then(|| self.stand_in());
            return Ok(json!({ "stackFrames": Value::from_iter(outside), "totalFrames": 1 }));
        }
        let is_recalled = self.at.is_some() || self.status.phase() == Phase::Ended;
        let sources = self.debuggee.sources_of(&frames, self.at, is_recalled).await?;
        let mut described = Vec::new();
        for (frame, source) in frames.into_iter().zip(sources) {
            // An edit may have removed a stale frame's procedure.
            let is_dimmed = self.debuggee.options.just_my_code
                && self.debuggee.is_in_library(&frame, self.at).await.unwrap_or(false);
            described.push(self.stack_frame(frame, source, is_dimmed));
        }
        Ok(json!({ "stackFrames": described, "totalFrames": depth }))
    }

    /// An editor shows variables only under a frame. It also opens that frame's source, which can say why there is none.
    fn stand_in(&self) -> Value {
        let id = self.frame_handle(Frame::default());
        let Some(why) = without_past(&self.status) else {
            return json!({ "id": id, "name": "(no frame)", "line": 0, "column": 0 });
        };
        let source = self.debuggee.note("Not recorded", &why.replace(". ", ".\n"));
        let frame = json!({ "id": id, "name": "(the program has ended)", "source": source });
        self.debuggee.editor.place(frame, Range { line: 1, column: 1, ..Default::default() })
    }

    /// Whether a stack that the editor has listed would now look different. It is expected to list them again if so.
    pub async fn have_frames_changed(&self) -> bool {
        let listed = self.handles.lock().listed.clone();
        for (stack, (depth, before)) in listed {
            let looks = |frame: &Frame| (frame.id, frame.path.clone(), frame.file.clone(), frame.location, frame.stale);
            let is_same = self.list_frames(stack, 0, u32::MAX).await.is_ok_and(|(now, depth_now)| {
                let mut pairs = now.iter().filter_map(|frame| Some((frame, before.get(&frame.depth)?)));
                depth_now == depth && pairs.all(|(now, before)| looks(now) == looks(before))
            });
            if !is_same {
                self.handles.lock().listed.clear();
                return true;
            }
        }
        false
    }

    /// Also gives the depth of the stack.
    pub async fn list_frames(&self, stack: u64, start: u32, levels: u32) -> Result<(Vec<Frame>, u32)> {
        let (mut frames, mut depth) = (Vec::new(), None);
        if let Some(top) = self.glimpsed_frames(stack) {
            frames.extend(top.frames.into_iter().skip(start as usize).take(levels as usize));
            depth = Some(top.depth);
        }
        loop {
            let (next, limit) = (u64::from(start) + frames.len() as u64, levels.saturating_sub(frames.len() as u32));
            if let Some(depth) = depth.filter(|depth| limit == 0 || next >= u64::from(*depth)) {
                return Ok((frames, depth));
            }
            let page = Some(Page { start: next, limit });
            let reply = self
                .debuggee
                .session
                .call(ListFramesRequest { stack, page, at: self.at, ..Default::default() })
                .await?;
            frames.extend(reply.frames);
            if reply.next == 0 {
                return Ok((frames, reply.depth));
            }
            depth = Some(reply.depth);
        }
    }

    fn stack_frame(&self, frame: Frame, mut source: Option<Value>, is_dimmed: bool) -> Value {
        if let Some(source) = source.as_mut().filter(|_| is_dimmed) {
            source["presentationHint"] = "deemphasize".into();
        }
        let (editor, location) = (self.debuggee.editor, frame.location.unwrap_or_default());
        let name = [last_name(&frame.path), if frame.stale { " (stale)" } else { "" }].concat();
        let described = object! {
            "frame": Id::new(frame.id).filter(|_| editor.is_driver()),
            "id": self.frame_handle(frame),
            "name": name,
            "line": 0,
            "column": source.as_ref().and(editor.write_column(1)).unwrap_or(0),
            "source": source,
            "presentationHint": is_dimmed.then_some("subtle"),
            "canRestart": self.at.map(|_| false),
        };
        editor.place(described, location)
    }

    pub async fn scopes(&self, asked: arguments::Frame) -> Result<Value> {
        let frame = self.frame(asked.frame_id)?;
        let scope = |name: &str, subject: Subject, expression: &str| {
            object! {
                "name": name,
                "presentationHint": (name == "Locals").then_some("locals"),
                "expensive": name == "Globals",
                "variablesReference": self.container_handle(Container::new(subject, frame.id, Some(expression), 0)),
            }
        };
        let mut scopes = Vec::new();
        if frame.id != 0 {
            scopes.push(scope("Locals", Place::frame(frame.id).into(), ""));
            for (level, environment) in self.environments(&frame).await?.into_iter().enumerate() {
                let name = if level == 0 { "Closure".into() } else { format!("Closure {}", level + 1) };
                scopes.push(scope(&name, Place::object(environment).into(), ""));
            }
            if let Some(Kind::Object(receiver)) = frame.receiver.as_ref().and_then(|value| value.kind.as_ref()) {
                let name = latest_runtime(&self.status).and_then(|it| nonempty(&it.receiver_name)).unwrap_or("Me");
                scopes.push(scope(name, Place::object(receiver.id).into(), name));
            }
            scopes.push(scope("Module", Subject::ModuleOf(frame.procedure), ""));
        }
        if !is_shown_by_runtime(&self.status) {
            scopes.push(scope("Project", Subject::Project, ""));
        }
        scopes.push(scope("Globals", Place::scope(Debuggee::GLOBAL_SCOPE).into(), ""));
        Ok(json!({ "scopes": scopes }))
    }

    /// Innermost first.
    async fn environments(&self, frame: &Frame) -> Result<Vec<u64>> {
        let (mut environments, mut next) = (Vec::new(), frame.environment);
        while next != 0 && environments.len() < MOST_CLOSURES {
            environments.push(next);
            let request = GetObjectRequest { object: next, at: self.at, ..Default::default() };
            next = self.debuggee.session.call(request).await?.object.unwrap_or_default().parent;
        }
        Ok(environments)
    }

    pub async fn exception_info(&self, asked: arguments::Thread) -> Result<Value> {
        let stack = self.debuggee.stack(asked.thread_id)?;
        let thrown = self.status.stop.as_ref().filter(|stop| stop.stack == stack).and_then(|it| it.exception.as_ref());
        let thrown = thrown.ok_or_else(|| failure!("that thread has not stopped on an exception."))?;
        let trace = nonempty(&thrown.trace);
        Ok(json!({
            "exceptionId": thrown.type_name,
            "description": thrown.message,
            "breakMode": if thrown.uncaught { "unhandled" } else { "always" },
            "details": object! { "typeName": thrown.type_name, "message": thrown.message, "stackTrace": trace },
        }))
    }
}
