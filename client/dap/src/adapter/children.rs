//! Having the editor debug the program's children too.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use stillframe_client::proto::{Child, DetachRequest};

use super::Adapter;

#[derive(Default)]
pub struct Children {
    /// A daemon that has restarted may tell of one again.
    known: HashSet<String>,
    /// By the number of the request that the editor has yet to answer.
    offered: HashMap<u64, Child>,
}

impl Adapter {
    pub(super) fn offer_child(&mut self, child: Child) {
        let Ok(options) = self.debuggee().map(|it| it.options.clone()) else { return };
        if !self.children.known.insert(child.session.clone()) {
            return;
        }
        if self.editor.is_driver() {
            let name = &child.name;
            return self
                .outbox
                .say(&format!("A child process has started as session {name}. Breakpoints do not stop it."));
        }
        if !self.editor.supports_start_debugging_request {
            return self.tell_of_child(&child, "This editor cannot start debugging it by itself");
        }
        let mut configuration = json!(options);
        (configuration["name"], configuration["session"]) = (child.name.as_str().into(), child.session.as_str().into());
        let seq = self.outbox.request("startDebugging", json!({ "request": "attach", "configuration": configuration }));
        self.children.offered.insert(seq, child);
    }

    /// Says whether the response was about a child.
    pub(super) async fn settle_child(&mut self, seq: u64, is_followed: bool) -> bool {
        let Some(child) = self.children.offered.remove(&seq) else { return false };
        if let Some(debuggee) = self.debuggee().ok().filter(|_| !is_followed) {
            // A child stops waiting when a debugger has come and gone.
            if let Ok(attachment) = debuggee.session.client().attach(&child.session, false).await {
                let request = DetachRequest { debugger: attachment.attached().debugger, ..Default::default() };
                _ = attachment.session().call(request).await;
            }
            self.tell_of_child(&child, "The editor did not start debugging it");
        }
        true
    }

    fn tell_of_child(&self, child: &Child, why: &str) {
        let arguments = json!({ "request": "attach", "session": child.name });
        self.outbox.say(&format!(
            "A child process has started. {why}, so it runs on and breakpoints do not stop it. To debug it, start \
             another debugging session with {arguments}."
        ));
    }
}
