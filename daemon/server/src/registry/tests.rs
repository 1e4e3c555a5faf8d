//! No request is known to make the daemon panic, so these do it from inside.

use std::time::Duration;

use clap::{Args, Command, FromArgMatches};
use stillframe_engine::Terms;
use stillframe_proto::{self as pb, Definition, Reason};

use super::*;
use crate::{batch, failure::isolated, journal::Durability, sessions};

fn define(name: &str) -> pb::DefineRequest {
    pb::DefineRequest { definition: Some(Definition::module(name)), ..Default::default() }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_costs_one_call_and_its_session_is_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path(), Durability::Normal);
    let limits = Limits::from_arg_matches(&Limits::augment_args(Command::new("")).get_matches_from([""])).unwrap();
    let patience = Patience { callback: Duration::ZERO, grace: Duration::ZERO, rejoin: Duration::ZERO };
    let retention = Retention { in_memory: Duration::MAX, ended: Duration::MAX, unused: Duration::MAX };
    let registry = Registry::new(Some(store), Node::default(), &limits, patience, retention);
    let write = async |session, name| {
        batch::apply_one(&registry, registry.find(session)?, crate::call::Call::UNBOUNDED, define(name), false).await
    };
    for (name, ephemeral) in [("stored", false), ("ephemeral", true), ("other", false)] {
        sessions::create(&registry, pb::CreateSessionRequest { name: name.into(), ephemeral, ..Default::default() })
            .unwrap();
        write(name, "before").await.unwrap();
    }
    let (other, memory) = (registry.find("other").unwrap(), registry.memory.used());

    for name in ["stored", "ephemeral"] {
        let half_done = async {
            registry.find(name)?.lock().transact::<()>(Terms::default(), |transaction| {
                batch::run(define("half").into(), "", transaction)?;
                panic!("a fault");
            })
        };
        assert_eq!(isolated(half_done).await.unwrap_err().reason, Reason::Internal);
    }

    let stored = registry.describe("stored").unwrap();
    assert_eq!((stored.revision, stored.symbols), (1, 1));
    assert_eq!(write("ephemeral", "after").await.unwrap_err().reason, Reason::Damaged);
    assert!(registry.memory.used() < memory);
    assert_eq!(write("stored", "half").await.unwrap().1.revision, 2);
    assert!(Arc::ptr_eq(&other, &registry.find("other").unwrap()));
    write("other", "after").await.unwrap();
}
