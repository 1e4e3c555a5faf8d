//! Reads a project without a daemon, and prints its problems, its size and how long that took.
//!
//! `cargo run --release -p stillframe-vba --example read -- PATH`

use std::{env, error::Error, path::Path, time::Instant};

use stillframe_proto::SymbolKind;

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("name a folder or a file")?;
    let start = Instant::now();
    let project = stillframe_vba::read(Path::new(&path), &Default::default(), &|_, _| {})?;
    let elapsed = start.elapsed();

    project.problems().for_each(|problem| println!("{problem}"));
    let members = project.modules().flat_map(|module| &module.members);
    let members = members.filter(|member| member.kind() != SymbolKind::ConditionalConstant).count();
    let sources = project.modules().filter_map(|module| module.module.as_ref()?.source.as_ref());
    let lines: usize = sources.map(|source| source.text.lines().count()).sum();
    println!("{} modules, {members} members, {lines} lines", project.modules().count());
    eprintln!("{elapsed:.1?}: {:.0} lines a second", lines as f64 / elapsed.as_secs_f64());
    Ok(())
}
