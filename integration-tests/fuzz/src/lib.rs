//! The fuzz targets. `run` gives them to libFuzzer, and the test below replays the inputs that once found a fault.
//!
//! Each input is in a format of the product's own, so one that is kept means the same however the mutators change.

mod dap;
mod expressions;
mod folders;
mod frames;
mod generator;
mod imports;
mod questions;
mod reads;
mod requests;
mod scripts;
mod sessions;
mod text;
mod vba;

use std::{
    fs,
    path::{Path, PathBuf},
};

use fastrand::Rng;

pub const TARGETS: [Target; 8] = [
    vba::TARGET,
    expressions::TARGET,
    dap::TARGET,
    requests::TARGET,
    scripts::PACKED,
    scripts::OPERATIONS,
    imports::TARGET,
    folders::TARGET,
];

pub struct Target {
    pub name: &'static str,
    /// Panics at a fault.
    pub check: fn(&[u8]),
    /// Sound inputs to start from.
    pub seeds: fn() -> Seeds,
    /// Changes an input a little, and mostly keeps its structure.
    pub mutate: fn(&[u8], &mut Rng, MutateBytes) -> Vec<u8>,
}

type Seeds = Box<dyn Iterator<Item = Vec<u8>>>;

/// libFuzzer's own mutation, which knows no structure.
type MutateBytes = fn(&[u8]) -> Vec<u8>;

impl Target {
    /// The inputs that once found a fault. Each is named for it.
    pub fn kept(&self) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(in_repository("integration-tests/fuzz/faults")).unwrap().map(|it| it.unwrap().path());
        let own = paths.filter(|path| path.extension().is_some_and(|extension| extension == self.name));
        own.map(|path| (path.clone(), fs::read(path).unwrap()))
    }
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_that_once_found_a_fault_pass() {
        let mut replayed = 0;
        for target in &TARGETS {
            for (path, input) in target.kept() {
                println!("{}", path.display());
                (target.check)(&input);
                replayed += 1;
            }
        }
        assert_eq!(replayed, fs::read_dir(in_repository("integration-tests/fuzz/faults")).unwrap().count());
    }

    #[test]
    fn the_first_seeds_and_a_mutation_of_each_pass() {
        let mut rng = Rng::with_seed(1);
        for target in &TARGETS {
            for (index, seed) in (target.seeds)().take(4).enumerate() {
                println!("seed {index} of {}", target.name);
                (target.check)(&seed);
                (target.check)(&(target.mutate)(&seed, &mut rng, |bytes| bytes[..bytes.len() / 2].to_vec()));
            }
        }
    }
}
