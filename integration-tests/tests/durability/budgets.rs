//! The bytes that an operation takes on disk, and a full daemon in memory. The engine's own tests weigh each object.

use stillframe_integration_tests::{Daemon, OPERATIONS_IN_A_CALL, Program, bytes_under, fill_an_array, noise};

use crate::Test;

#[tokio::test(flavor = "multi_thread")]
async fn an_operation_of_the_mix_takes_at_most_five_bytes_on_disk() -> Test {
    const CALLS: usize = 10_000;
    let daemon = Daemon::start();
    let mut program = Program::start(&daemon, "mix", true).await?;
    (0..CALLS).try_for_each(|call| program.call(call, true).map(drop))?;
    program.end()?;
    let bytes = bytes_under(&daemon.home().0.join("sessions")) as f64 / (CALLS * OPERATIONS_IN_A_CALL) as f64;
    assert!(bytes > 0.1 && bytes <= 5.0, "{bytes}");
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_daemon_that_is_filled_with_strings_stays_near_its_limit() -> Test {
    const LIMIT: u64 = 256 << 20;
    let daemon = Daemon::start_with(&["--max-memory-bytes", &LIMIT.to_string()]);
    Program::start(&daemon, "strings", false).await?.fill_a_list(&noise(1, 1_000).repeat(300))?;
    assert!((LIMIT / 4 * 3..LIMIT / 5 * 6).contains(&peak(&daemon)), "{}", peak(&daemon));
    Ok(())
}

/// Without its code, which in a debug build is several times as large as in a release.
#[cfg(target_os = "linux")]
fn peak(daemon: &Daemon) -> u64 {
    daemon.memory("VmHWM") - daemon.memory("RssFile")
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn so_does_one_that_is_filled_with_a_single_array() -> Test {
    const LIMIT: u64 = 256 << 20;
    let flags = ["--max-memory-bytes", &LIMIT.to_string()];
    let (mut daemon, text) = (Daemon::start_with(&flags), noise(1, 400_000));
    let (_, count) = fill_an_array(&daemon, &text).await?;
    assert!((LIMIT / 4 * 3..LIMIT / 4 * 5).contains(&peak(&daemon)), "{}", peak(&daemon));

    daemon.kill();
    daemon.restart(&flags);
    let last = daemon.client().await.session("array").get(&*format!("shelf({})", count - 1)).await?;
    assert!(last == text.as_str().into());
    assert!(peak(&daemon) < LIMIT / 4 * 5, "{}", peak(&daemon));
    Ok(())
}
