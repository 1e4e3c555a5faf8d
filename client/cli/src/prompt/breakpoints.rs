//! The commands that say where to stop.

use stillframe_dap::driver::{Breakpoint, Catch, Site};

use super::{Prompt, Result, refusal, words};
use crate::{answer::table, show::parts::nearby, terminal};

impl Prompt {
    pub(super) async fn set_breakpoint(&self, rest: &str, is_temporary: bool) -> Result {
        if rest.is_empty() {
            return self.list_breakpoints().await;
        }
        // pdb puts a comma before the condition.
        let (place, condition) = words::split_once(rest, &[" if ", ","]);
        let site = self.driver.site(place, self.frame().ok()).await?;
        self.add_breakpoint(site, condition.map(Into::into), is_temporary).await
    }

    pub(super) async fn watch(&self, rest: &str) -> Result {
        let (expression, condition) = words::split_once(rest, &[" if "]);
        if expression.is_empty() {
            return Err(refusal("say what to watch, as in `watch order.total`."));
        }
        let site = self.driver.watchable(expression, Some(self.frame()?)).await?;
        self.add_breakpoint(site, condition.map(Into::into), false).await
    }

    pub(super) async fn add_breakpoint(&self, site: Site, condition: Option<String>, is_temporary: bool) -> Result {
        let added = self.driver.add(site, condition, is_temporary).await?;
        let note = added.note().map(|note| format!(" ({})", note.trim_end_matches('.'))).unwrap_or_default();
        Ok(terminal::print([format!("Breakpoint {} at {}{note}.", added.number, describe(&added))])?)
    }

    pub(super) async fn delete(&self, rest: &str) -> Result {
        let numbers = rest.split_whitespace().map(str::parse).collect::<Result<Vec<u32>, _>>();
        let removed = match numbers {
            Ok(numbers) => self.driver.remove(|it| numbers.is_empty() || numbers.contains(&it.number)).await?,
            Err(_) => {
                let site = self.driver.site(rest, self.frame().ok()).await?;
                self.driver.remove(|it| it.site == site || it.place() == site).await?
            }
        };
        if removed.is_empty() {
            return Err(refusal("there is no such breakpoint. `break` lists them."));
        }
        Ok(terminal::print(removed.iter().map(|it| format!("Deleted breakpoint {} at {}.", it.number, describe(it))))?)
    }

    pub(super) async fn catch(&self, rest: &str) -> Result {
        let (which, meaning) = match rest {
            "none" => (Catch::None, "No exception stops the program."),
            "uncaught" => (Catch::Uncaught, "An exception stops the program if nothing catches it."),
            "escaping" => (Catch::Escaping, "An exception stops the program if it leaves your code."),
            "raised" | "throw" => (Catch::Raised, "Every exception stops the program."),
            _ => return Err(refusal("write `catch` and then `none`, `uncaught`, `escaping` or `raised`.")),
        };
        self.driver.catch(which).await?;
        Ok(terminal::print([meaning])?)
    }

    async fn list_breakpoints(&self) -> Result {
        let breakpoints = self.driver.breakpoints().await;
        if breakpoints.is_empty() {
            return Ok(terminal::print(["There are no breakpoints. `break FILE:LINE` sets one."])?);
        }
        let row = |it: &Breakpoint| [it.number.to_string(), describe(it), it.note().unwrap_or_default()];
        Ok(terminal::print(table(breakpoints.iter().map(row)))?)
    }
}

pub fn describe(breakpoint: &Breakpoint) -> String {
    let place = match breakpoint.place() {
        Site::Line { file, line } => Site::Line { file: nearby(&file), line },
        site => site,
    };
    let condition = breakpoint.condition.as_ref().map(|condition| format!(" if {condition}")).unwrap_or_default();
    format!("{place}{condition}{}", if breakpoint.is_temporary { ", once" } else { "" })
}
