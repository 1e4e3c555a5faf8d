//! What the gate knows of each RPC and message. It is read from the descriptors, so nothing is listed twice.

use std::sync::LazyLock;

use foldhash::HashMap;
use prost::Message;
use prost_types::{
    DescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
    method_options::IdempotencyLevel,
};

pub static CONTRACT: LazyLock<Contract> = LazyLock::new(Contract::read);

pub struct Contract {
    /// The full names of Stillframe's own.
    pub services: Vec<String>,
    /// By path.
    pub methods: HashMap<String, Method>,
    /// The fields of each message that hold lists or messages, by number.
    pub messages: Vec<Vec<Field>>,
}

pub struct Method {
    pub name: String,
    /// An index of `messages`.
    pub request: usize,
    /// It is Stillframe's own, and not health or reflection.
    pub is_guarded: bool,
    pub is_read: bool,
    pub is_stream: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Field {
    /// It is one of a list of messages or texts.
    pub is_item: bool,
    /// An index of `messages`.
    pub message: Option<usize>,
}

impl Contract {
    fn read() -> Self {
        let sets = [
            stillframe_proto::BARE_DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
        ];
        let decoded = |set| FileDescriptorSet::decode(set).expect("the build encoded it").file;
        let files: Vec<_> = sets.into_iter().flat_map(decoded).collect();
        let mut messages = Vec::new();
        files.iter().for_each(|file| gather(&format!(".{}", file.package()), &file.message_type, &mut messages));
        let indexes: HashMap<_, _> = messages.iter().enumerate().map(|(at, (name, _))| (name.as_str(), at)).collect();

        let (mut services, mut methods) = (Vec::new(), HashMap::default());
        for (package, service) in files.iter().flat_map(|file| file.service.iter().map(|it| (file.package(), it))) {
            let (name, is_guarded) = (format!("{package}.{}", service.name()), !package.starts_with("grpc."));
            for rpc in &service.method {
                let level = rpc.options.as_ref().map(|options| options.idempotency_level());
                let method = Method {
                    name: rpc.name().into(),
                    request: indexes[rpc.input_type()],
                    is_guarded,
                    is_read: level == Some(IdempotencyLevel::NoSideEffects),
                    is_stream: rpc.client_streaming() || rpc.server_streaming(),
                };
                methods.insert(format!("/{name}/{}", rpc.name()), method);
            }
            services.extend(is_guarded.then_some(name));
        }
        let mut messages: Vec<_> = messages.iter().map(|(_, message)| fields(message, &indexes)).collect();
        // A message with nothing to count, such as a range, is passed over whole.
        let is_plain: Vec<_> =
            messages.iter().map(|it| it.iter().all(|it| !it.is_item && it.message.is_none())).collect();
        messages.iter_mut().flatten().for_each(|field| _ = field.message.take_if(|message| is_plain[*message]));
        Self { services, methods, messages }
    }
}

fn gather<'a>(scope: &str, messages: &'a [DescriptorProto], all: &mut Vec<(String, &'a DescriptorProto)>) {
    for message in messages {
        let name = format!("{scope}.{}", message.name());
        gather(&name, &message.nested_type, all);
        all.push((name, message));
    }
}

fn fields(message: &DescriptorProto, indexes: &HashMap<&str, usize>) -> Vec<Field> {
    let mut fields = Vec::new();
    for field in message.field.iter().filter(|it| matches!(it.r#type(), Type::Message | Type::String | Type::Bytes)) {
        let number = field.number() as usize;
        fields.resize(fields.len().max(number + 1), Field::default());
        fields[number] =
            Field { is_item: field.label() == Label::Repeated, message: indexes.get(field.type_name()).copied() };
    }
    fields
}
