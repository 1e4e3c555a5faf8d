//! The armed breakpoints, laid out for a check at every statement.

use std::{collections::BTreeMap, rc::Rc};

use super::{Site, modules::Modules, trigger::Trigger};
use crate::proto::{ArmedBreakpoint, StopReason, Watched};

pub(super) struct Breakpoint {
    pub id: u64,
    pub reason: StopReason,
    pub trigger: Trigger,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    by_id: BTreeMap<u64, Rc<Breakpoint>>,
    by_site: BTreeMap<Site, Vec<Rc<Breakpoint>>>,
    by_function: Vec<(String, Rc<Breakpoint>)>,
    watched: Vec<Watched>,
}

impl Breakpoints {
    /// Replaces them all. One that stays keeps its hit count, and one that was refused is left out.
    pub fn arm<S>(&mut self, armed: &[ArmedBreakpoint], modules: &Modules<S>, evaluates: bool) {
        let mut before = std::mem::take(self).by_id;
        for wanted @ &ArmedBreakpoint { id, module, statement, .. } in armed {
            let reason = match wanted.watched {
                Some(_) => StopReason::DataBreakpoint,
                None if wanted.function.is_empty() => StopReason::Breakpoint,
                None => StopReason::FunctionBreakpoint,
            };
            let new = || Some(Rc::new(Breakpoint { id, reason, trigger: Trigger::parse(wanted, evaluates).ok()? }));
            let Some(breakpoint) = before.remove(&id).or_else(new) else { continue };
            self.by_id.insert(id, breakpoint.clone());
            self.watched.extend(wanted.watched.clone());
            if reason == StopReason::FunctionBreakpoint {
                self.by_function.push((wanted.function.clone(), breakpoint));
            } else if let (Some(module), Some(statement)) = (modules.index_of(module), statement) {
                self.by_site.entry(Site::new(module, &statement)).or_default().push(breakpoint);
            }
        }
    }

    #[inline]
    pub fn at(&self, site: Site) -> Vec<Rc<Breakpoint>> {
        self.by_site.get(&site).cloned().unwrap_or_default()
    }

    pub fn with_id(&self, id: u64) -> Option<Rc<Breakpoint>> {
        self.by_id.get(&id).cloned()
    }

    /// Whether a data breakpoint may watch this. Only the daemon knows for sure.
    pub fn may_watch(&self, owner: u64, name: &str) -> bool {
        self.watched.iter().any(|watched| watched.owner == owner && watched.name == name)
    }

    /// Those that name this procedure by the last names of its path.
    pub fn on_entry(&self, module: &str, procedure: &str) -> impl Iterator<Item = Rc<Breakpoint>> {
        self.by_function.iter().filter_map(move |(function, breakpoint)| {
            let path = format!(".{module}.{procedure}");
            path.strip_suffix(function)?.ends_with('.').then(|| breakpoint.clone())
        })
    }
}
