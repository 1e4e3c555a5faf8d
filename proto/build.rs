use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=stillframe");
    let descriptors = protox::compile(["stillframe/v1/services.proto"], ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    // These are large and rare, and would make every message that can hold one slow to move.
    let configuration =
        tonic_prost_build::configure().boxed(".stillframe.v1.Definition.module").boxed(".stillframe.v1.Step.into.key");
    configuration.codec_path("crate::codec::Codec").compile_fds(descriptors)?;
    Ok(())
}
