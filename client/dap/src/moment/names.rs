//! The names that one listing showed, and the step behind each, since `setVariable` goes by name.

use std::{collections::HashMap, ops::Range};

use stillframe_client::proto::{Indices, Step, step};

#[derive(Default)]
pub struct Names {
    steps: HashMap<String, Step>,
    /// Items that are named after their index, as `[7]` is. A long list then takes no room.
    run: Range<i64>,
}

impl Names {
    /// Returns the name to show, which is this one unless it is taken.
    pub fn add(&mut self, mut name: String, step: &Step) -> String {
        if let Some(index) = index_in(&name).filter(|index| is_item(step, *index) && !self.steps.contains_key(&name))
            && (self.run.is_empty() || index == self.run.end)
        {
            self.run = if self.run.is_empty() { index } else { self.run.start }..index + 1;
            return name;
        }
        if self.step(&name).is_some() {
            name = format!("{name} #{}", self.steps.len() + 1);
        }
        self.steps.insert(name.clone(), step.clone());
        name
    }

    pub fn step(&self, name: &str) -> Option<Step> {
        let item = |index| Step { into: Some(step::Into::Index(Indices { indices: vec![index] })) };
        self.steps.get(name).cloned().or_else(|| index_in(name).filter(|index| self.run.contains(index)).map(item))
    }
}

fn index_in(name: &str) -> Option<i64> {
    name.strip_prefix('[')?.strip_suffix(']')?.parse::<u32>().ok().map(Into::into)
}

fn is_item(step: &Step, index: i64) -> bool {
    matches!(&step.into, Some(step::Into::Index(at)) if at.indices == [index])
}
