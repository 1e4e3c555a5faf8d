use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;
use protox::prost_reflect::prost_types::field_descriptor_proto::{Label, Type};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=stillframe");
    let mut descriptors = protox::compile(["stillframe/v1/services.proto"], ["."])?;
    let (folder, mut bare) = (PathBuf::from(env::var("OUT_DIR")?), descriptors.clone());
    bare.file.iter_mut().for_each(|file| file.source_code_info = None);
    fs::write(folder.join("descriptors.bin"), descriptors.encode_to_vec())?;
    fs::write(folder.join("bare-descriptors.bin"), bare.encode_to_vec())?;
    // See `words.rs`.
    let messages = descriptors.file.iter_mut().flat_map(|file| &mut file.message_type);
    let mut fields = messages.filter(|message| message.name() == "StreamBatch").flat_map(|batch| &mut batch.field);
    let words = fields.find(|field| field.name() == "words").ok_or("a batch has no words")?;
    words.set_type(Type::Bytes);
    words.set_label(Label::Optional);
    // These are large and rare, or vary much in size, and would make every message that can hold one slow to move.
    let boxed = [
        "Definition.module",
        "Step.into.key",
        "Value.kind.object",
        "Value.kind.callable",
        "Value.shown",
        "Operation.kind",
        "OperationResult.kind",
    ];
    let configuration = tonic_prost_build::configure().build_server(false);
    let configuration = boxed.iter().fold(configuration, |it, field| it.boxed(format!(".stillframe.v1.{field}")));
    configuration.codec_path("crate::codec::Codec").compile_fds(descriptors)?;
    // Prost would put this attribute before the derive that takes it.
    let (file, batch) = (folder.join("stillframe.v1.rs"), "pub struct StreamBatch {");
    let attributed = format!(r#"#[prost(prost_path = "crate::words::prost")] {batch}"#);
    Ok(fs::write(&file, fs::read_to_string(&file)?.replace(batch, &attributed))?)
}
