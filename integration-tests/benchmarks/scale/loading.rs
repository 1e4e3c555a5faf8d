//! `stillframe load` on real code: one project made of renamed copies of the xlwings add-in.

use std::{collections::HashSet, fs, time::Instant};

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, in_repository};

use crate::{median, targets};

const ROUNDS: usize = 5;
const MODULES: usize = 13;
const MEMBERS: usize = 339;

pub async fn run(daemon: &Daemon, lines: usize) -> Result<(), Error> {
    let addin = in_repository(".tools/xlwings/xlwings/addin");
    let files =
        fs::read_dir(&addin).expect("`integration-tests/run` downloads the add-in").flatten().map(|it| it.path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "bas" || it == "cls")).collect();
    let texts: Vec<_> = files.iter().map(|path| fs::read(path).expect("read the add-in")).collect();
    let lines_of_one: usize = texts.iter().map(|text| text.split_inclusive(|byte| *byte == b'\n').count()).sum();

    daemon.run(&["load", &addin.to_string_lossy(), "--session", "one"]).success();
    let names = shared_names(&daemon.client().await.session("one")).await?;
    let copies = lines.div_ceil(lines_of_one);
    for copy in 0..copies {
        for (path, text) in files.iter().zip(&texts) {
            let name = path.file_name().expect("a file has a name").to_string_lossy();
            daemon.write(&format!("large/{copy}/{name}"), rename(text, &names, copy));
        }
    }

    let timed_load = || {
        let start = Instant::now();
        let report = daemon.run(&["load", "large", "--json"]).exits(0).json();
        assert_eq!([&report["modules"], &report["members"]], [copies * MODULES, copies * MEMBERS]);
        start.elapsed()
    };
    let (mut first, mut again) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        first.push(timed_load());
        again.push(timed_load());
        daemon.run(&["close", "--session", "large"]).success();
    }
    let lines = copies * lines_of_one;
    targets::header();
    let (rate, again) = (lines as f64 / median(first).as_secs_f64(), lines as f64 / median(again).as_secs_f64());
    let beside = format!("again, unchanged: {again:.0} lines/s");
    targets::row("Loading VBA", format!("{rate:.0} lines/s"), beside, rate / 1e6, "at least 1000000 lines/s");
    println!();
    Ok(())
}

/// The names that copies would clash on and that declarations use: modules, types, Enums and their members.
async fn shared_names(session: &Session) -> Result<HashSet<Vec<u8>>, Error> {
    let mut names = HashSet::new();
    let mut pending = session.members(SymbolRef::default()).await?;
    while let Some(symbol) = pending.pop() {
        use SymbolKind::*;
        if matches!(symbol.kind(), Module | Class | Enum) {
            pending.extend(session.members(symbol.id).await?);
        }
        if matches!(symbol.kind(), Module | Class | Enum | EnumMember | Type | Constant) {
            names.insert(symbol.name.to_ascii_lowercase().into_bytes());
        }
    }
    Ok(names)
}

/// Numbers each of those names, also where it starts an `Interface_Member`.
fn rename(text: &[u8], names: &HashSet<Vec<u8>>, copy: usize) -> Vec<u8> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut renamed = Vec::new();
    for word in text.chunk_by(|a, b| is_letter(a) == is_letter(b)) {
        let is_shared = |name: &&[u8]| names.contains(&name.to_ascii_lowercase());
        let shared = [word].into_iter().chain(word.split(|byte| *byte == b'_').next()).find(is_shared);
        match shared {
            Some(name) => renamed.extend([name, format!("X{copy}").as_bytes(), &word[name.len()..]].concat()),
            None => renamed.extend(word),
        }
    }
    renamed
}
