//! The runs of lines: those of one, those of one call, and how many each had.

use stillframe_engine::{
    Error, Expression, FrameId, Group, Origin, Route, State, Symbol,
    questions::{Assigned, Lack, Spot, Trace},
};
use stillframe_proto::{self as pb, Reason};

use super::{
    Question, Recording,
    files::module_named,
    page::Page,
    spots::{Spots, named},
};
use crate::{
    decode,
    failure::{Failure, Result},
};

const MOST_EXPRESSIONS: usize = 32;
const MOST_VARIABLES: usize = 20;

impl Question for pb::TraceLineRequest {
    type Answer = pb::TraceLineResponse;

    fn answer(self, recording @ Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let (module, file) = module_named(past.present, &self.file)?;
        if self.expressions.len() > MOST_EXPRESSIONS {
            return Err(Failure::new(
                Reason::LimitExceeded,
                format!("a trace takes at most {MOST_EXPRESSIONS} expressions"),
            ));
        }
        let parse = |text: &String| {
            let about = |error: Error| Failure { message: format!("`{text}`: {error}"), ..error.into() };
            past.present.parse(text, past.present.dialect()).map_err(about)
        };
        let expressions = self.expressions.iter().map(|text| Ok((text, parse(text)?))).collect::<Result<Vec<_>>>()?;
        let trace = Trace {
            module: module.id,
            line: self.line,
            condition: Some(&self.condition).filter(|it| !it.trim().is_empty()).map(parse).transpose()?,
            frame: decode::nonzero(self.frame).map(FrameId),
            backwards: self.backwards,
            beyond: self.at.map(decode::position),
        };
        let mut spots = Spots::default();
        let mut page = Page::new(self.page, |(spot, problem): (Spot, Option<Error>)| pb::LineRun {
            spot: spots.encode(&spot),
            values: spot.frame.map(|frame| values(&spot.state, frame, &expressions)).unwrap_or_default(),
            problem: problem.map(|it| it.to_string()).unwrap_or_default(),
        });
        let is_whole_list = page.start().or(trace.beyond).is_none() && trace.frame.is_none();
        let next = past.trace(&trace, page.start(), &mut page)?;
        let (runs, next) = page.end(next);
        let is_empty = is_whole_list && runs.is_empty() && next == 0;
        let notice = if is_empty { why_no_runs(recording, module, &self)? } else { recording.lost_start() };
        Ok(pb::TraceLineResponse { runs, file: file.into(), notice, next, ..Default::default() })
    }
}

fn values(state: &State, frame: FrameId, expressions: &[(&String, Expression)]) -> Vec<pb::NamedValue> {
    if expressions.is_empty() {
        let route = state.variables_origin(frame).map(|origin| Route { origin, ..Route::default() });
        let listing = route.and_then(|route| state.list(&route, Group::Named, 0));
        let variables = listing.into_iter().flat_map(|it| it.variables).filter(|it| it.value.is_data());
        return variables.take(MOST_VARIABLES).map(|it| named(state, it.name, &it.value)).collect();
    }
    let read = |(text, expression): &(&String, Expression)| match state.read(&Route {
        origin: Origin::Frame(frame),
        expression: Some(expression.clone()),
        ..Route::default()
    }) {
        Ok((value, _)) => named(state, text, &value),
        Err(error) => pb::NamedValue { name: text.to_string(), value: None, problem: error.to_string() },
    };
    expressions.iter().map(read).collect()
}

fn why_no_runs(recording: Recording, module: &Symbol, request: &pb::TraceLineRequest) -> Result<String> {
    let (counts, pb::TraceLineRequest { file, line, .. }) = (recording.past.count_lines(module)?, request);
    let ran = counts.runs.iter().filter(|(_, runs)| **runs > 0).map(|(line, _)| *line);
    let cure = match ran.min_by_key(|other| other.abs_diff(*line)) {
        Some(nearest) => {
            format!("The nearest line that ran is {nearest}, and `stillframe lines {file}` shows them all.")
        }
        None => "No line of that file was recorded. `stillframe calls` shows what was.".into(),
    };
    Ok(match (counts.runs.get(line), counts.lack) {
        (None, _) => format!("{file}:{line} has no statement. {cure}"),
        (Some(0), None) => format!("{file}:{line} never ran. {cure}"),
        (Some(0), Some(lack)) => format!("{file}:{line} never ran in what was recorded. {} {cure}", lacking(lack)),
        (Some(runs), _) => {
            format!(
                "The condition was never true at {file}:{line}. Leave it out to see every run, of which there were {runs}."
            )
        }
    })
}

fn lacking(lack: Lack) -> &'static str {
    match lack {
        Lack::History => "History does not hold the whole run, so some runs of a line may be missing.",
        Lack::Loading => "The file was loaded outside the recording, so some runs of a line may be missing.",
        Lack::Texts => "The file was edited, and the runs of its earlier texts cannot be counted.",
    }
}

impl Question for pb::CountLinesRequest {
    type Answer = pb::CountLinesResponse;

    fn answer(self, Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let (module, file) = module_named(past.present, &self.file)?;
        let counts = past.count_lines(module)?;
        Ok(pb::CountLinesResponse {
            file: file.into(),
            lines: counts.runs.into_iter().map(|(line, runs)| pb::LineCount { line, runs }).collect(),
            notice: counts.lack.map(lacking).unwrap_or_default().into(),
            ..Default::default()
        })
    }
}

impl Question for pb::ListStepsRequest {
    type Answer = pb::ListStepsResponse;

    fn answer(self, recording: Recording) -> Result<Self::Answer> {
        let mut spots = Spots::default();
        let mut page = Page::new(self.page, |Assigned { spot, after, values }| pb::LineRun {
            spot: spots.encode(&spot),
            values: values.iter().map(|(name, value)| named(&after, name, value)).collect(),
            ..Default::default()
        });
        let from = recording.cursor(page.start().and_then(crate::encode::position).or(self.at))?;
        let next = recording.past.steps(from, FrameId(self.frame), &mut page)?;
        let (runs, next) = page.end(next);
        Ok(pb::ListStepsResponse { runs, next, ..Default::default() })
    }
}
