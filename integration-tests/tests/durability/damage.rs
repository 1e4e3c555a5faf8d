//! Whatever happens to a stored file is noticed, and costs only its own session.

use std::{
    fs,
    path::{Path, PathBuf},
};

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, Program, files_under, noise};

use crate::{Test, folder_of, last_block};

/// Small, so that a short history has several volumes.
const FLAGS: [&str; 2] = ["--max-history-bytes", "400000"];
const WRITES: u64 = 48;

/// `text` at each revision is the noise that has that revision for its seed. One is long enough to need an index.
fn text_at(revision: u64) -> String {
    noise(revision, if revision == 20 { 400_000 } else { 9_000 })
}

async fn written(daemon: &Daemon, name: &str, writes: u64) -> Test<Session> {
    let session = daemon.client().await.create_session(name, Preset::Dynamic).await?;
    session.call(KeepSessionRequest::default()).await?;
    for revision in 1..=writes {
        session.set("text", text_at(revision)).await?;
    }
    Ok(session)
}

/// Whether it could be read. If it could, it was right.
async fn is_read(session: &Session, at: Option<u64>, revision: u64) -> Test<bool> {
    let at = at.map(|revision| Position { revision, step: None });
    match session.call(GetValueRequest { place: Some("text".into()), at, ..Default::default() }).await {
        Ok(reply) => {
            assert!(reply.value == Some(text_at(revision).into()), "revision {revision} reads wrong, at {at:?}")
        }
        Err(error) if matches!(error.reason(), Some(Reason::Damaged | Reason::PositionNotKept)) => return Ok(false),
        Err(error) => return Err(error.into()),
    }
    Ok(true)
}

/// Says whether anything was lost, which `sessions` must then say too.
async fn check(daemon: &Daemon) -> Test<bool> {
    let client = daemon.client().await;
    assert!(is_read(&client.session("other"), None, 3).await? && is_read(&client.session("other"), Some(1), 1).await?);
    let listed = client.sessions().await?;
    assert_eq!(listed.len(), 2, "{listed:?}");
    let session = client.session(&listed[0].id);
    let mut is_whole = is_read(&session, None, WRITES).await?;
    for revision in (1..=WRITES).step_by(3) {
        is_whole &= is_read(&session, Some(revision), revision).await?;
    }
    let described = session.describe().await?;
    assert_eq!(described.name, "harmed");
    assert!(is_whole || !(described.lost + &described.damage).is_empty(), "a loss is not told");
    Ok(!is_whole)
}

fn restore(files: &[(PathBuf, Vec<u8>)], folder: &Path) -> Test {
    files_under(folder).into_iter().try_for_each(fs::remove_file)?;
    Ok(files.iter().try_for_each(|(path, bytes)| fs::write(path, bytes))?)
}

#[tokio::test]
async fn no_flipped_bit_truncation_or_lost_file_is_silent_or_reaches_another_session() -> Test {
    let mut daemon = Daemon::start_with(&FLAGS);
    written(&daemon, "other", 3).await?;
    let folder = folder_of(&daemon, &written(&daemon, "harmed", WRITES).await?).await?;
    daemon.kill();
    let paths = files_under(&folder).into_iter().chain([daemon.home().0.join("sessions.db")]);
    let files = paths.map(|path| Ok((path.clone(), fs::read(path)?))).collect::<Test<Vec<_>>>()?;
    let count = |ending: &str| files.iter().filter(|(path, _)| path.to_string_lossy().ends_with(ending)).count();
    assert!(count(".log") >= 2 && count(".index") >= 1 && count("head") == 1);

    let flips: usize = std::env::var("STILLFRAME_TEST_FLIPS").map_or(Ok(4), |flips| flips.parse())?;
    let (mut random, mut losses) = (fastrand::Rng::with_seed(7410), 0);
    for (path, bytes) in &files {
        let mut harms = vec![None];
        for length in [0, bytes.len() - 1, random.usize(..bytes.len())] {
            harms.push(Some(bytes[..length].to_vec()));
        }
        // Most of a volume is values, so half of the flips go to the ends, where its structure is.
        for round in 0..flips {
            let (mut flipped, edge) = (bytes.clone(), random.usize(..bytes.len().min(200)));
            let index =
                [random.usize(..bytes.len()), edge, random.usize(..bytes.len()), bytes.len() - 1 - edge][round % 4];
            flipped[index] ^= 1 << random.u8(..8);
            harms.push(Some(flipped));
        }
        for (number, harm) in harms.into_iter().enumerate() {
            println!("harm {number} to {}", path.display());
            restore(&files, &folder)?;
            harm.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes))?;
            daemon.restart(&FLAGS);
            losses += usize::from(check(&daemon).await?);
            assert!(!daemon.log().contains("panicked"));
            daemon.kill();
        }
    }
    assert!(losses > files.len(), "only {losses} harms lost anything");
    Ok(())
}

#[tokio::test]
async fn a_session_that_has_lost_its_end_says_so_and_goes_on_as_a_fork_or_once_its_file_is_back() -> Test {
    let mut daemon = Daemon::start();
    let session = written(&daemon, "cut", 2).await?;
    let volume = folder_of(&daemon, &session).await?.join("0-0.log");
    let shorter = fs::read(&volume)?;
    session.set("text", text_at(3)).await?;
    daemon.kill();
    let whole = fs::read(&volume)?;
    fs::write(&volume, &shorter)?;

    daemon.restart(&[]);
    for command in [&["get", "text"][..], &["set", "text", "1"], &["fork", "posing"], &["export", "posing.sf"]] {
        let said = daemon.run(command).exits(1).stderr;
        assert!(said.contains("had come to revision 3, but is damaged after 2") && said.contains("--at 2"), "{said}");
    }
    assert!(daemon.run(&["sessions"]).success().contains("Session cut is incomplete: it had come to revision 3"));
    daemon.run(&["fork", "mended", "--at", "2"]).success();
    let mended = daemon.client().await.session("mended");
    assert!(is_read(&mended, None, 2).await? && mended.set("text", 1).await?.revision == 3);
    assert!(fs::read(&volume)? == shorter, "reading has changed what is stored");

    fs::write(&volume, whole)?;
    daemon.restart(&[]);
    let session = daemon.client().await.session("cut");
    assert!(is_read(&session, None, 3).await? && session.describe().await?.lost.is_empty());
    Ok(())
}

/// Flips a bit in the last block of a kind, as `journal/block.rs` numbers them.
fn flip_last(kind: u8, volume: &Path) -> Test {
    let mut bytes = fs::read(volume)?;
    last_block(kind, &mut bytes)?[1] ^= 1;
    Ok(fs::write(volume, bytes)?)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_checkpoint_or_summary_does_not_cost_the_present() -> Test {
    const CALLS: usize = 40_000;
    let mut daemon = Daemon::start();
    let mut program = Program::start(&daemon, "run", true).await?;
    (1..=CALLS).try_for_each(|call| program.call(call, call < CALLS).map(drop))?;
    let volume = folder_of(&daemon, &program.end()?).await?.join("0-0.log");
    daemon.kill();
    let (summary, table) = (3, 4);
    [summary, table].into_iter().try_for_each(|kind| flip_last(kind, &volume))?;

    daemon.restart(&[]);
    let session = daemon.client().await.session("run");
    let frame = Place::frame(session.frames(0).await?[0].id);
    assert_eq!(session.get(frame.member("index")).await?.kind, Some(value::Kind::Int64(CALLS as i64 + 8)));
    assert!(session.describe().await?.lost.contains("fails its checksum"));
    Ok(())
}

#[tokio::test]
async fn a_short_or_missing_volume_is_told_before_it_is_read_and_after_later_writes() -> Test {
    for length in [None, Some(0), Some(20_000)] {
        let mut daemon = Daemon::start_with(&FLAGS);
        let volume = folder_of(&daemon, &written(&daemon, "harmed", WRITES).await?).await?.join("0-0.log");
        daemon.kill();
        let whole = fs::read(&volume)?;
        length.map_or_else(|| fs::remove_file(&volume), |length| fs::write(&volume, &whole[..length]))?;
        for _ in 0..2 {
            daemon.restart(&FLAGS);
            let session = daemon.client().await.session("harmed");
            assert!(session.describe().await?.lost.contains("is missing"), "{length:?}");
            session.set("more", 1).await?;
        }
        let said = daemon.run(&["export", "holed.sf"]).exits(1).stderr;
        assert!(said.contains("its history cannot be read"), "{said}");
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mirror_that_joins_after_its_head_was_damaged_gets_a_new_one() -> Test {
    let mut daemon = Daemon::start();
    let mut program = Program::start(&daemon, "run", true).await?;
    program.call(1, false)?;
    program.sync()?;
    let head = folder_of(&daemon, &program.session).await?.join("head");
    daemon.kill();
    fs::write(head, "not a head")?;
    daemon.restart(&[]);
    program.call(2, false)?;
    program.end()?;

    daemon.restart(&[]);
    let session = daemon.client().await.session("run");
    assert_eq!((session.frames(0).await?.len(), session.describe().await?.lost), (2, String::new()));
    Ok(())
}

#[tokio::test]
async fn a_session_whose_folder_was_deleted_can_be_closed() -> Test {
    let daemon = Daemon::start();
    fs::remove_dir_all(folder_of(&daemon, &written(&daemon, "gone", 1).await?).await?)?;
    daemon.run(&["close"]).success();
    assert!(daemon.client().await.sessions().await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_session_with_nothing_whole_is_set_aside_until_it_is_closed() -> Test {
    let mut daemon = Daemon::start();
    let folder = folder_of(&daemon, &written(&daemon, "ruined", 2).await?).await?;
    fs::write(folder.join("0-0.log"), "not a volume")?;
    daemon.restart(&[]);
    let refusal = daemon.client().await.session("ruined").get("text").await.err();
    assert_eq!(refusal.as_ref().and_then(Error::reason), Some(Reason::Damaged));
    assert!(daemon.run(&["sessions"]).success().contains("Session ruined is set aside, as it is damaged"));
    assert!(daemon.log().contains("set a session aside"));
    daemon.run(&["close"]).success();
    assert!(!folder.exists());
    Ok(())
}

#[tokio::test]
async fn a_recording_whose_program_was_lost_says_so() -> Test {
    let mut daemon = Daemon::start();
    for (name, ends) in [("ended", true), ("lost", false)] {
        let mut program = Program::start(&daemon, name, true).await?;
        program.call(1, false)?;
        program.sync()?;
        assert_eq!(program.session.describe().await?.lost, "");
        if ends { _ = program.end()? } else { daemon.kill() }
    }
    daemon.restart(&[]);
    let said = |name| daemon.run(&["stack", "--session", name]).exits(0).stderr;
    assert!(said("lost").contains("later values may be missing") && said("ended").is_empty());
    Ok(())
}
