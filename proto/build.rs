use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=stillframe");
    let descriptors = protox::compile(["stillframe/v1/services.proto"], ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    // These are large and rare, or vary much in size, and would make every message that can hold one slow to move.
    let boxed = ["Definition.module", "Step.into.key", "Operation.kind", "OperationResult.kind"];
    let configuration = tonic_prost_build::configure();
    let configuration = boxed.iter().fold(configuration, |it, field| it.boxed(format!(".stillframe.v1.{field}")));
    configuration.codec_path("crate::codec::Codec").compile_fds(descriptors)?;
    Ok(())
}
