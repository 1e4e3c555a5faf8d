//! No test can cut the power, so this leaves from inside what a power cut would.

use std::{fs, sync::Arc};

use stillframe_engine::{Limits, Profile, Session, Settings, Terms};
use uuid::Uuid;

use super::*;

/// Gives the loss that is found when a volume ends at revision 1 of 2.
fn loss_after(flushed: u64, has_rebooted: bool) -> Option<Loss> {
    let (home, memory) = (tempfile::tempdir().unwrap(), Quota::new(1_u64 << 30, "bytes"));
    let allowance = Allowance { limits: Limits::DEFAULT, history_bytes: u64::MAX, disk_bytes: u64::MAX, memory };
    let head = Head::new(String::new(), 0, false);
    let folder = Arc::new(Store::new(home.path(), Durability::Normal).draft(1, Uuid::nil(), head).unwrap());
    let mut session = Session::new(Profile::DYNAMIC, Settings::default(), Limits::DEFAULT);
    let mut journal = Journal::begin(folder.clone(), allowance.clone(), &mut session).unwrap();
    journal.publish().unwrap();
    let lengths = [(); 2].map(|()| {
        let mut transaction = session.begin(Terms::default()).unwrap();
        transaction.grant_writer(false).unwrap();
        transaction.commit_if(|commit, state| journal.append(commit, state)).unwrap();
        journal.stored_bytes()
    });
    fs::File::options().write(true).open(folder.volume_file(0, 0).unwrap()).unwrap().set_len(lengths[0]).unwrap();
    folder
        .update(|head| (head.flushed, head.ledger.boot) = (flushed, head.ledger.boot ^ u32::from(has_rebooted)))
        .unwrap();
    let (session, _) = Journal::open(folder.clone(), allowance).unwrap();
    assert_eq!(session.state().revision(), 1);
    folder.head().ledger.loss
}

#[test]
fn a_session_goes_on_by_itself_only_if_a_power_cut_can_explain_its_loss() {
    assert!(matches!(loss_after(1, true), Some(Loss::PowerCut { reached: 1, had: 2 })));
    assert!(matches!(loss_after(2, true), Some(Loss::Damage { reached: 1 })));
    assert!(matches!(loss_after(1, false), Some(Loss::Damage { reached: 1 })));
}
