//! `stillframe rescope IN OUT`: its time and its peak memory, with ten times the bodies.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use stillframe_client::{Error, proto::*};
use stillframe_integration_tests::{Daemon, memory_of};

use crate::median;

const ROUNDS: usize = 5;
const MODULES: usize = 10;
const BODY_BYTES: usize = 1024;
const SOURCE_OF_A_BODY: usize = 512;

pub async fn run(daemon: &Daemon, most_bodies: usize) -> Result<(), Error> {
    println!("| Offline rescope of bodies | Files | Time | Peak memory | With the tables alone | Beyond the tables |");
    println!("|--:|--:|--:|--:|--:|--:|");
    let mut times = Vec::new();
    for bodies in [most_bodies / 10, most_bodies] {
        let (full, bare) = (export(daemon, bodies, true).await?, export(daemon, bodies, false).await?);
        let seconds = median((0..ROUNDS).map(|_| time(daemon, &full, bodies)).collect()).as_secs_f64();
        let files = fs::read_dir(daemon.path().join(&full)).expect("list the files").flatten();
        let size = files.flat_map(|file| file.metadata()).map(|file| file.len()).sum::<u64>() as f64 / 1e6;
        let (peak, tables) = (peak_megabytes(daemon, &full), peak_megabytes(daemon, &bare));
        println!(
            "| {bodies} | {size:.0} MB | {seconds:.2} s | {peak:.1} MB | {tables:.1} MB | {:.1} MB |",
            peak - tables
        );
        times.push(seconds);
    }
    println!("\nTen times the bodies take {:.1} times as long.\n", times[1] / times[0]);
    Ok(())
}

/// Exports modules whose every procedure uses a private variable, and gives their folder.
async fn export(daemon: &Daemon, bodies: usize, with_bodies: bool) -> Result<String, Error> {
    let folder = format!("{bodies}-{with_bodies}");
    let session = daemon.client().await.create_session(&folder, Preset::Vba).await?;
    session.define(Definition::project("Large")).await?;
    for module in 0..MODULES {
        let procedure = |index: usize| {
            let uses = vec![format!("count{module}"), "Helper".into(), format!("M0.P0x{}", index / 2), "Len".into()];
            let content = with_bodies.then(|| Content { data: vec![7; BODY_BYTES], uses, ..Default::default() });
            Definition { content, ..Definition::sub(format!("P{module}x{index}")) }
        };
        let text = "'".repeat(if with_bodies { SOURCE_OF_A_BODY * bodies / MODULES } else { 0 });
        let header = ModuleHeader { source: Some(Source { text, ..Default::default() }), ..Default::default() };
        let members = [Definition::variable(format!("count{module}")), Definition::sub("Helper").private()];
        let definition =
            Definition::module(format!("M{module}")).with(members).with((0..bodies / MODULES).map(procedure));
        session.define(Definition { module: Some(header.into()), ..definition }).await?;
    }
    daemon.run(&["export", "--modules", &folder, "--session", &folder]).success();
    session.call(CloseSessionRequest::default()).await?;
    Ok(folder)
}

fn command(daemon: &Daemon, folder: &str) -> std::process::Command {
    _ = fs::remove_dir_all(daemon.path().join("moved"));
    let mut command = daemon.command(&["rescope", "--json", folder, "moved"]);
    command.args((0..MODULES).map(|module| format!("--globalize=M{module}.count{module}")));
    command
}

fn time(daemon: &Daemon, folder: &str, bodies: usize) -> Duration {
    let (mut command, start) = (command(daemon, folder), Instant::now());
    let report = stillframe_integration_tests::Output::of(&mut command).exits(0).json();
    assert_eq!([&report["bodies"], &report["peak_resident_bodies"]], [bodies, 1]);
    start.elapsed()
}

/// The last high-water mark that Linux shows before the command ends, or NaN on another system.
fn peak_megabytes(daemon: &Daemon, folder: &str) -> f64 {
    let mut child = command(daemon, folder).stdout(Stdio::null()).spawn().expect("start the command");
    let mut peak = f64::NAN;
    loop {
        peak = memory_of(child.id(), "VmHWM").map_or(peak, |bytes| bytes as f64 / 1e6);
        if let Some(status) = child.try_wait().expect("wait for the command") {
            assert!(status.success());
            return peak;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
}
