//! The process's environment, from which the daemon learns what to withhold.

use std::{collections::HashMap, env};

use crate::proto::StreamBatch;

type Variables = HashMap<String, String>;

#[derive(Debug)]
pub(super) struct Environment {
    /// What the daemon is told on joining.
    pub at_first: Variables,
    set_since: Variables,
}

impl Environment {
    pub fn new() -> Self {
        Self { at_first: variables().collect(), set_since: Variables::new() }
    }

    /// Gives a batch that may hold a text all that have been set since the start, as a new daemon knows of none.
    pub fn annotate(&mut self, batch: &mut StreamBatch) {
        if batch.texts.is_empty() && batch.values.is_empty() && batch.operations.is_empty() {
            return;
        }
        self.set_since.extend(variables().filter(|(name, value)| self.at_first.get(name) != Some(value)));
        batch.environment.extend(self.set_since.clone());
    }
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_batch_with_a_text_brings_the_variables_that_were_set_since_the_start() {
        const NAME: &str = "CARGO_PKG_NAME";
        let mut environment = Environment::new();
        let value = environment.at_first.insert(NAME.into(), "older".into()).unwrap();
        let mut brought = |texts: &[&str]| {
            let mut batch = StreamBatch { texts: texts.iter().map(|&it| it.into()).collect(), ..Default::default() };
            environment.annotate(&mut batch);
            batch.environment
        };
        for _ in 0..2 {
            assert!(brought(&[]).is_empty());
            assert_eq!(brought(&["text"]), [(NAME.into(), value.clone())].into());
        }
    }
}
