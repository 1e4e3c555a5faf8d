//! `load --watch`.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use super::*;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);
const TOTAL: &str = "Public total As Long\n";

/// A running `load --watch --json`, which ends on drop.
struct Watch {
    child: Child,
    reports: Receiver<String>,
    notes: Receiver<String>,
}

impl Watch {
    /// Returns once the first load is done.
    fn start(shop: &Shop, arguments: &[&str]) -> Self {
        let mut command = shop.0.command(&[&["load", "--watch", "--json", "--session", "shop"], arguments].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let watch = Self { reports: lines(child.stdout.take()), notes: lines(child.stderr.take()), child };
        watch.report();
        watch
    }

    #[track_caller]
    fn report(&self) -> Value {
        serde_json::from_str(&self.reports.recv_timeout(PATIENCE).expect("a report")).unwrap()
    }

    /// Waits for the report that adds a symbol, and checks that nothing was lost up to then.
    #[track_caller]
    fn adds(&self, path: &str) {
        loop {
            let report = self.report();
            assert_eq!([&report["removed"], &report["reset"]], [&json!([]); 2]);
            if report["added"].as_array().unwrap().contains(&path.into()) {
                return;
            }
        }
    }

    #[track_caller]
    fn notes(&self, part: &str) {
        while !self.notes.recv_timeout(PATIENCE).expect(part).contains(part) {}
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(pipe.unwrap()).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    lines
}

/// A watched project whose `A.total` is 7.
fn watched() -> (Shop, Watch) {
    let shop = Shop::with(&[("A.bas", TOTAL), ("B.bas", "")]);
    let watch = Watch::start(&shop, &["shop"]);
    shop.set("total", "7");
    (shop, watch)
}

fn file(shop: &Shop, name: &str) -> PathBuf {
    shop.0.path().join("shop").join(name)
}

#[test]
fn applies_saves_in_place_and_by_rename_and_files_that_come_and_go() {
    let (shop, watch) = watched();
    shop.write("A.bas", &format!("{TOTAL}Public first"));
    watch.adds("A.first");

    shop.write(".A.bas.swp", &format!("{TOTAL}Public first, second"));
    fs::rename(file(&shop, ".A.bas.swp"), file(&shop, "A.bas")).unwrap();
    watch.adds("A.second");

    shop.write("new/deep/C.bas", "");
    watch.adds("C");
    shop.write("new/deep/C.bas", "Public third");
    watch.adds("C.third");

    fs::rename(file(&shop, "new"), shop.0.path().join("elsewhere")).unwrap();
    assert_eq!(watch.report()["removed"], json!(["C"]));
    shop.delete("B.bas");
    let report = watch.report();
    assert_eq!([&report["removed"], &report["kept"][0]], [&json!(["B"]), &json!("A.total")]);
    assert_eq!(shop.get("total"), "7");
}

#[tokio::test]
async fn a_save_migrates_live_objects_and_leaves_live_frames_stale() {
    let shop = Shop::with(&live::FILES);
    let watch = Watch::start(&shop, &["shop"]);
    live::start_selling(&shop).await.unwrap();
    for ((name, text), (fate, path)) in live::EDITS.into_iter().zip([("migrated", "Cart"), ("stale", "Till.Sell")]) {
        shop.write(name, text);
        assert_eq!(watch.report()[fate], json!([path]));
    }
    assert_eq!(shop.get("held.items & held.coupon & total"), "\"37\"");
}

#[test]
fn a_save_that_does_not_parse_is_reported_and_changes_nothing() {
    let (shop, watch) = watched();
    let before = shop.json(0, &["sessions"]);
    shop.write("A.bas", "\nSub");
    assert_eq!(watch.report()["problems"][0]["line"], 2);
    watch.notes("A.bas:2:4: ");
    assert_eq!(shop.json(0, &["sessions"]), before);
    shop.write("A.bas", &format!("{TOTAL}Public mended"));
    watch.adds("A.mended");
    assert_eq!(shop.get("total"), "7");
}

/// The sleeps here are the editor's slowness, which is what is tested.
#[test]
fn a_file_that_is_missing_or_empty_for_a_moment_loses_nothing() {
    let (shop, watch) = watched();
    fs::rename(file(&shop, "A.bas"), file(&shop, "A.bas~")).unwrap();
    thread::sleep(Duration::from_millis(200));
    shop.write("A.bas", "");
    thread::sleep(Duration::from_millis(200));
    shop.write("A.bas", &format!("{TOTAL}Public added"));
    watch.adds("A.added");
    assert_eq!(shop.get("total"), "7");
}

#[cfg(target_os = "linux")]
#[test]
fn a_writer_that_stalls_with_the_file_open_loses_nothing() {
    let (shop, watch) = watched();
    let mut writer = File::create(file(&shop, "A.bas")).unwrap();
    writer.write_all(b"Public added\nPublic total").unwrap();
    thread::sleep(Duration::from_secs(2));
    writer.write_all(b" As Long").unwrap();
    drop(writer);
    watch.adds("A.added");
    assert_eq!(shop.get("total"), "7");
}

#[test]
fn follows_a_folder_that_goes_and_comes_back() {
    let (shop, watch) = watched();
    fs::rename(shop.0.path().join("shop"), shop.0.path().join("old")).unwrap();
    watch.notes("Still watching, but cannot read shop");
    shop.0.write("next/A.bas", format!("{TOTAL}Public first"));
    shop.0.write("next/B.bas", "");
    fs::rename(shop.0.path().join("next"), shop.0.path().join("shop")).unwrap();
    watch.adds("A.first");
    shop.write("B.bas", "Public second");
    watch.adds("B.second");
    assert_eq!(shop.get("total"), "7");
}

#[cfg(unix)]
#[test]
fn follows_one_file_a_reference_and_a_link() {
    let shop = Shop::with(&[("A.bas", ""), ("../Paint/Brush.bas", ""), ("../far/Linked.bas", "")]);
    std::os::unix::fs::symlink(file(&shop, "../far/Linked.bas"), file(&shop, "../Paint/Linked.bas")).unwrap();
    let watch = Watch::start(&shop, &["shop/A.bas", "--reference", "Paint"]);
    for (name, added) in
        [("A.bas", "A.x"), ("../Paint/Brush.bas", "Paint.Brush.x"), ("../far/Linked.bas", "Paint.Linked.x")]
    {
        shop.0.write("draft", "Public x");
        fs::rename(shop.0.path().join("draft"), file(&shop, name)).unwrap();
        watch.adds(added);
    }
}

#[test]
fn outlives_its_daemon() {
    let (mut shop, watch) = watched();
    shop.0.kill();
    shop.write("B.bas", "Public meanwhile");
    watch.notes("Still watching, but no daemon answers");
    shop.0.restart(&[]);
    watch.adds("B.meanwhile");
    assert_eq!(shop.get("total"), "7");

    shop.0.restart(&["--in-memory"]);
    watch.adds("A");
    assert_eq!(shop.get("total"), "0");
}

#[cfg(unix)]
#[test]
fn fails_if_it_cannot_start_and_stops_cleanly_on_a_signal() {
    use rustix::process::{Pid, Signal, kill_process};

    let (shop, mut watch) = watched();
    assert!(shop.0.run(&["load", "nowhere", "--watch"]).exits(1).stderr.contains("nowhere"));
    shop.0.run(&["load", "shop", "--watch", "--dry-run"]).exits(2);
    kill_process(Pid::from_child(&watch.child), Signal::INT).unwrap();
    assert_eq!(watch.child.wait().unwrap().code(), Some(0));
}
