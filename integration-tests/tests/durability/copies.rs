use stillframe_client::proto::*;
use stillframe_integration_tests::{Daemon, in_repository};

use crate::{Test, dump, export, specimen};

fn importing(data: Vec<u8>, name: &str) -> ImportSessionRequest {
    ImportSessionRequest { data, name: name.into(), ..Default::default() }
}

#[tokio::test]
async fn an_export_opens_on_another_daemon_with_its_sources_and_history() -> Test {
    let (here, mut there) = (Daemon::start(), Daemon::start());
    let client = here.client().await;
    specimen::build(&client).await?;
    for name in specimen::NAMES {
        let imported = there.client().await.import_session(importing(export(&client, name, None).await?, "")).await?;
        assert_eq!(imported.name, name);
        there.restart(&[]);
        assert_eq!(
            dump::with_history(&there.client().await.session(name)).await?,
            dump::with_history(&client.session(name)).await?
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_base_at_any_revision_holds_what_was_read_then() -> Test {
    // Once it is written to, a session that keeps no history can export only a base.
    let (here, forgetful) = (Daemon::start(), Daemon::start_with(&["--max-history-bytes", "0"]));
    let (client, other) = (here.client().await, forgetful.client().await);
    specimen::build(&client).await?;
    for name in specimen::NAMES {
        let session = client.session(name);
        for revision in 0..=session.describe().await?.revision {
            let file = export(&client, name, Some(revision)).await?;
            let copy = other.session(other.import_session(importing(file, &format!("{name}{revision}"))).await?.id);
            copy.call(KeepSessionRequest { undo: true, ..Default::default() }).await?;
            let has_moved = copy.call(GrantWriterRequest::default()).await.is_ok();
            let based = other
                .import_session(importing(export(&other, copy.key(), None).await?, &format!("{name}{revision}b")))
                .await?;
            // A mirror takes no such write.
            assert_eq!(based.oldest_revision, if has_moved { revision + 1 } else { 0 });
            assert_eq!(
                dump::at(&other.session(based.id), None).await?,
                dump::at(&session, Some(Position { revision, step: None })).await?
            );
        }
    }
    Ok(())
}

#[test]
fn the_commands_copy_a_session_now_or_as_it_was() {
    let daemon = Daemon::start();
    let get = |session| daemon.run(&["get", "entries", "--session", session]).success();
    daemon.run(&["load", &in_repository("examples/ledger").to_string_lossy()]).success();
    let revision = daemon.run(&["set", "entries", "1", "--json"]).json()["revision"].to_string();
    daemon.run(&["set", "entries", "2"]).success();

    daemon.run(&["export", "then.sf", "--at", &revision]).success();
    daemon.run(&["fork", "now"]).success();
    daemon.run(&["fork", "then", "--session", "ledger", "--at", &revision]).success();
    daemon.run(&["set", "entries", "3", "--session", "ledger"]).success();
    assert!(daemon.run(&["import", "then.sf"]).exits(1).stderr.contains("named `ledger` already"));
    assert_eq!(daemon.run(&["import", "then.sf", "--session", "back", "--json"]).json()["name"], "back");
    assert_eq!(["ledger", "now", "then", "back"].map(get), ["3\n", "2\n", "1\n", "1\n"]);

    let kept = daemon.write("kept.sf", "older file");
    assert!(daemon.run(&["export", "kept.sf", "--at", "99"]).exits(1).stderr.contains("not kept"));
    assert_eq!(std::fs::read_to_string(kept).ok().as_deref(), Some("older file"));
    assert!(daemon.run(&["import", "kept.sf"]).exits(1).stderr.contains("kept.sf cannot be imported"));
}

#[tokio::test]
async fn a_cut_damaged_or_newer_export_is_refused() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    specimen::build(&client).await?;
    let file = export(&client, "typed", None).await?;
    let changed = |index: usize| {
        let mut file = file.clone();
        file[index] += 1;
        file
    };
    let cases = [
        (Vec::new(), "does not start"),
        (file[..file.len() - 8].to_vec(), "cut short"),
        (file[..file.len() / 2].to_vec(), "cut short"),
        (changed(file.len() - 13), "checksum"),
        (changed(12), "format 3"),
    ];
    for (data, cause) in cases {
        let error = client.import_session(importing(data, "bad")).await.expect_err(cause);
        assert!(error.reason() == Some(Reason::BadArchive) && error.to_string().contains(cause), "{error}");
    }
    assert_eq!(client.sessions().await?.len(), specimen::NAMES.len());
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_small_export_that_would_fill_memory_once_decoded_is_refused() -> Test {
    let daemon = Daemon::start_with(&["--max-memory-bytes", "100000000"]);
    let client = daemon.client().await;
    client.create_session("empty", Preset::Dynamic).await?;
    let file = export(&client, "empty", None).await?;
    // A compressed commit at revision 1, with no gap and no steps, and ten million effects that set no lapse.
    let effects = [15, 0].repeat(10_000_000);
    let mut block = [vec![0x82], zstd::bulk::compress(&[&[1, 0, 0], &*effects].concat(), 1)?].concat();
    block.extend(crc32fast::hash(&block).to_le_bytes());
    let (start, end) = file.split_at(file.len() - 8);
    let data = [start, &(block.len() as u64).to_le_bytes(), &block, end].concat();
    let error = client.import_session(importing(data, "large")).await.expect_err("it cannot fit");
    assert!(error.to_string().contains("--max-memory-bytes") && daemon.memory("VmHWM") < 200_000_000, "{error}");
    Ok(())
}

/// Changes one byte of one block, and makes its checksum right again.
fn forge(file: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let (original, mut file, mut start, mut blocks) = (file, file[..16].to_vec(), 16, Vec::new());
    while let Some(length) = original[start..].first_chunk().map(|bytes| u64::from_le_bytes(*bytes) as usize) {
        let mut frame = original[start + 8..][..length].to_vec();
        // A change to a compressed block would seldom reach the decoder.
        if frame.first() >= Some(&0x80) {
            frame = [vec![frame[0] - 0x80], zstd::decode_all(&frame[1..length - 4]).expect("it is whole")].concat();
            frame.extend(crc32fast::hash(&frame).to_le_bytes());
        }
        file.extend((frame.len() as u64).to_le_bytes());
        blocks.extend((length > 0).then(|| file.len()..file.len() + frame.len() - 4));
        file.extend(frame);
        start += 8 + length;
    }
    let index = random.usize(blocks[1].start..blocks[blocks.len() - 1].end);
    if let Some(block) = blocks.into_iter().find(|block| block.contains(&index)) {
        file[index] = [random.u8(..), random.u8(..4), file[index].wrapping_sub(1)][random.usize(..3)];
        let checksum = crc32fast::hash(&file[block.clone()]).to_le_bytes();
        file[block.end..][..4].copy_from_slice(&checksum);
    }
    file
}

#[tokio::test]
async fn a_forged_export_is_refused_or_can_be_read_and_reset_without_a_panic() -> Test {
    let daemon = Daemon::start_with(&["--in-memory"]);
    let client = daemon.client().await;
    specimen::build(&client).await?;
    let files = [export(&client, "typed", None).await?, export(&client, "dynamic", None).await?];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(7410), 0);
    for round in 0..400 {
        match client.import_session(importing(forge(&files[round % 2], &mut random), &format!("forged{round}"))).await {
            Err(error) => assert_eq!(error.reason(), Some(Reason::BadArchive), "{error}"),
            Ok(session) => {
                accepted += 1;
                let session = client.session(session.id);
                // These may well be refused.
                _ = dump::at(&session, None).await;
                _ = session.call(SurveyHeapRequest::default()).await;
                _ = session.call(DestroyStackRequest::default()).await;
                _ = session.call(ResetSessionRequest::default()).await;
            }
        }
    }
    assert!((40..360).contains(&accepted) && !daemon.log().contains("panicked"), "{accepted} were accepted");
    Ok(())
}
