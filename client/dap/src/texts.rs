//! Which text the editor shows for a file: its own copy, or one that the session has.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};
use stillframe_client::proto::{self, Frame, GetSourceRequest, Position, get_source_request::Of};

use crate::{
    debuggee::Debuggee,
    failure::{Result, failure},
    numbering::Numbering,
    paths::{Remote, file_name},
    protocol::{arguments, nonempty, object},
};

#[derive(Default)]
pub struct Texts {
    references: Numbering<Text>,
    /// The reference of each frame's text, by the frame's id and version, so that a step fetches none.
    of_frames: Mutex<HashMap<(u64, u32), u32>>,
}

/// What a source reference stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Text {
    file: String,
    /// None for whatever the session has now.
    content: Option<Arc<str>>,
}

impl Debuggee {
    /// The file may have been edited since a frame ran, if that frame is stale or only recalled.
    pub async fn sources_of(
        &self,
        frames: &[Frame],
        at: Option<Position>,
        are_recalled: bool,
    ) -> Result<Vec<Option<Value>>> {
        let (mut sources, mut known) = (Vec::new(), HashMap::<_, Value>::new());
        for frame in frames {
            // Those that are not stale share their file's text.
            let key = (&frame.file, frame.stale.then_some(frame.id));
            let source = match known.get(&key) {
                Some(source) => source.clone(),
                None if frame.stale || are_recalled => self.own_source(frame, at).await?,
                None => self.source_of_file(&frame.file),
            };
            sources.push(nonempty(&frame.file).map(|_| source.clone()));
            known.insert(key, source);
        }
        Ok(sources)
    }

    pub fn source_of_file(&self, file: &str) -> Value {
        let local = self.paths.local(file);
        let reference =
            (!local.exists).then(|| self.texts.references.number(Text { file: file.into(), content: None }));
        object! { "name": file_name(file), "path": local.path, "sourceReference": reference }
    }

    /// A source that is only some words of the adapter's.
    pub fn note(&self, title: &str, words: &str) -> Value {
        let reference = self.texts.references.number(Text { file: title.into(), content: Some(words.into()) });
        json!({ "name": title, "sourceReference": reference })
    }

    async fn own_source(&self, frame: &Frame, at: Option<Position>) -> Result<Value> {
        let (file, key) = (&frame.file, (frame.id, frame.version));
        let known = self.texts.of_frames.lock().get(&key).copied();
        let reference = match known {
            Some(reference) => reference,
            None => {
                let content = nonempty(&self.fetch_source(frame, at).await?.text).map(Into::into);
                self.texts.references.number(Text { file: file.clone(), content })
            }
        };
        self.texts.of_frames.lock().insert(key, reference);
        let content = self.texts.references.get(reference).and_then(|text| text.content);
        if content.is_none_or(|content| self.is_on_disk(file, &content)) {
            return Ok(self.source_of_file(file));
        }
        let path = self.paths.local(file).path;
        Ok(json!({ "name": file_name(file), "path": path, "origin": "as it ran", "sourceReference": reference }))
    }

    pub async fn fetch_source(&self, frame: &Frame, at: Option<Position>) -> Result<proto::Source> {
        let request = GetSourceRequest { of: Some(Of::Frame(frame.id)), at, ..Default::default() };
        Ok(self.session.call(request).await?.source.unwrap_or_default())
    }

    /// Whether the editor shows this very text for one of its sources.
    pub async fn shows(&self, source: &arguments::Source, text: &proto::Source) -> Result<bool> {
        if !self.file(source)?.matches(&text.path) {
            return Ok(false);
        }
        Ok(match self.text(source) {
            Some(Text { content: Some(content), .. }) => *content == text.text,
            None if self.is_on_disk(&text.path, &text.text) => true,
            _ => self.present_source(source).await?.text == text.text,
        })
    }

    /// Whether it is a text that the session has since replaced.
    pub async fn is_outdated(&self, source: &arguments::Source) -> Result<bool> {
        let Some(content) = self.text(source).and_then(|text| text.content) else { return Ok(false) };
        Ok(*content != self.present_source(source).await?.text)
    }

    /// Leaves out of account what a file's encoding and line ends decide.
    fn is_on_disk(&self, file: &str, content: &str) -> bool {
        let counts = |byte: &u8| byte.is_ascii_graphic() || *byte == b'\n';
        let is_same = |disk: Vec<u8>| {
            disk == content.as_bytes() || disk.into_iter().filter(counts).eq(content.bytes().filter(counts))
        };
        self.paths.read(file).is_some_and(is_same)
    }

    /// The runtime's name for a file of the editor's.
    pub fn file(&self, source: &arguments::Source) -> Result<Remote> {
        match (self.text(source), source.path.as_deref().and_then(nonempty)) {
            (Some(text), _) => Ok(Remote::exact(text.file)),
            (None, Some(path)) => Ok(self.paths.remote(path)),
            (None, None) => Err(failure!("the source has no path, and no reference from this session.")),
        }
    }

    /// An editor may keep a reference from an earlier adapter, and only the path gives that away.
    fn text(&self, source: &arguments::Source) -> Option<Text> {
        let text = self.texts.references.get(source.source_reference?)?;
        let is_its_path = |path: &String| *path == text.file || self.paths.remote(path).matches(&text.file);
        source.path.as_ref().is_none_or(is_its_path).then_some(text)
    }

    pub async fn source(
        &self,
        arguments::GetSource { source, source_reference }: arguments::GetSource,
    ) -> Result<Value> {
        let path = source.as_ref().and_then(|source| source.path.clone());
        let source_reference = source.and_then(|source| source.source_reference).or(source_reference);
        let source = arguments::Source { path, source_reference };
        let content = match self.text(&source).and_then(|text| text.content) {
            Some(content) => content,
            None => self.present_source(&source).await?.text.into(),
        };
        let content = nonempty(&content).ok_or_else(|| failure!("the session has no text for this source."))?;
        Ok(json!({ "content": content }))
    }
}
