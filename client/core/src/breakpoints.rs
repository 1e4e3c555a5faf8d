//! The armed breakpoints, laid out for a check at every statement.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicU64},
};

use foldhash::HashMap;
use stillframe_expr::trigger::{HitTest, Piece, pieces};
use stillframe_proto::{ArmedBreakpoint, StopReason, Watched};

use crate::{Site, Sources};

#[derive(Debug)]
pub(crate) struct Breakpoint {
    pub id: u64,
    pub reason: StopReason,
    pub condition: Option<String>,
    pub hit_test: Option<HitTest>,
    pub log_message: Vec<Piece>,
    /// How often its condition has held.
    pub hits: AtomicU64,
}

/// All that are in force at one time.
#[derive(Debug, Default)]
pub struct Breakpoints {
    pub(crate) by_id: BTreeMap<u64, Arc<Breakpoint>>,
    pub(crate) by_site: HashMap<Site, Vec<Arc<Breakpoint>>>,
    /// With the last names of a procedure's path, each after a dot.
    pub(crate) by_function: Vec<(String, Arc<Breakpoint>)>,
    watched: Vec<Watched>,
}

/// What a binding knows that it cannot honour, with why, for people.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Refusals {
    pub sites: BTreeMap<Site, String>,
    /// By the path of a wanted file.
    pub files: BTreeMap<String, String>,
}

impl Breakpoints {
    /// Those that follow these, and why any was refused. One that stays keeps its hit count.
    pub(crate) fn succeed(
        &self,
        armed: &[ArmedBreakpoint],
        sources: &Sources,
        refusals: &Refusals,
        evaluates: bool,
    ) -> (Self, Vec<(u64, String)>) {
        let (mut next, mut refused) = (Self::default(), Vec::new());
        for wanted in armed {
            let refusal = site_of(wanted, sources).and_then(|site| refusals.sites.get(&site)).cloned().map(Err);
            let known = refusal.or_else(|| self.by_id.get(&wanted.id).cloned().map(Ok));
            match known.unwrap_or_else(|| Breakpoint::parse(wanted, evaluates).map(Arc::new)) {
                Ok(breakpoint) => next.add(wanted, breakpoint, sources),
                Err(why) => refused.push((wanted.id, why)),
            }
        }
        (next, refused)
    }

    fn add(&mut self, wanted: &ArmedBreakpoint, breakpoint: Arc<Breakpoint>, sources: &Sources) {
        self.by_id.insert(wanted.id, breakpoint.clone());
        self.watched.extend(wanted.watched.clone());
        if breakpoint.reason == StopReason::FunctionBreakpoint {
            self.by_function.push((format!(".{}", wanted.function), breakpoint));
        } else if let Some(site) = site_of(wanted, sources) {
            for site in sources.forerunners(site).chain([site]) {
                self.by_site.entry(site).or_default().push(breakpoint.clone());
            }
        }
    }

    /// Another daemon may have given its id to another.
    pub(crate) fn contains(&self, breakpoint: &Arc<Breakpoint>) -> bool {
        self.by_id.get(&breakpoint.id).is_some_and(|own| Arc::ptr_eq(own, breakpoint))
    }

    #[inline]
    pub fn is_armed(&self, site: Site) -> bool {
        !self.by_site.is_empty() && self.by_site.contains_key(&site)
    }

    #[inline]
    pub fn has_functions(&self) -> bool {
        !self.by_function.is_empty()
    }

    /// Whether a function breakpoint may be for a procedure of this name.
    pub fn may_name(&self, procedure: &str) -> bool {
        self.by_function.iter().any(|(path, _)| path.strip_suffix(procedure).is_some_and(|it| it.ends_with('.')))
    }

    /// Roughly what data breakpoints watch. Only the daemon knows exactly.
    #[inline]
    pub fn watched(&self) -> &[Watched] {
        &self.watched
    }
}

pub(crate) fn site_of(wanted: &ArmedBreakpoint, sources: &Sources) -> Option<Site> {
    let (source, statement) = sources.with_symbol(wanted.module).zip(wanted.statement)?;
    Some(Site { source, line: statement.line, column: statement.column })
}

impl Breakpoint {
    fn parse(wanted: &ArmedBreakpoint, evaluates: bool) -> Result<Self, String> {
        let reason = match wanted.watched {
            Some(_) => StopReason::DataBreakpoint,
            None if wanted.function.is_empty() => StopReason::Breakpoint,
            None => StopReason::FunctionBreakpoint,
        };
        let trigger = wanted.trigger.clone().unwrap_or_default();
        let condition = Some(trigger.condition.trim().to_owned()).filter(|text| !text.is_empty());
        let log_message = pieces(&trigger.log_message);
        if !evaluates && (condition.is_some() || log_message.iter().any(|it| matches!(it, Piece::Expression(_)))) {
            return Err("this runtime evaluates no expressions, so it takes no conditions and logs only text.".into());
        }
        let hit_test = HitTest::parse(&trigger.hit_condition)?;
        Ok(Self { id: wanted.id, reason, condition, hit_test, log_message, hits: AtomicU64::new(0) })
    }
}
