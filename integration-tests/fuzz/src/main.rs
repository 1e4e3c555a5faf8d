//! Hands the target that `FUZZ_TARGET` names to libFuzzer. `run` starts it in a folder of that target's own.

#![no_main]

use std::{
    env,
    fs::{self, File},
    os::unix::fs::FileExt,
    sync::LazyLock,
};

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use stillframe_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

/// Without a sanitizer, libFuzzer cannot save an input that exhausts the stack.
static LATEST: LazyLock<File> = LazyLock::new(|| File::create("latest").unwrap());

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    LATEST.write_all_at(input, 0).and_then(|()| LATEST.set_len(input.len() as u64)).unwrap();
    (TARGET.check)(input);
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutated = (TARGET.mutate)(&buffer[..size], &mut Rng::with_seed(seed.into()), mutate_bytes);
    if mutated.len() > most {
        return fuzzer_mutate(buffer, size, most);
    }
    buffer[..mutated.len()].copy_from_slice(&mutated);
    mutated.len()
});

fn write_seeds() {
    for (index, seed) in (TARGET.seeds)().chain(TARGET.kept().map(|(_, input)| input)).enumerate() {
        fs::write(format!("corpus/seed-{index}"), seed).unwrap();
    }
}

fn mutate_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut buffer = [bytes, &[0; 64]].concat();
    let most = buffer.len();
    let size = fuzzer_mutate(&mut buffer, bytes.len(), most);
    buffer.truncate(size);
    buffer
}
