//! The message of an exception, found without running the program's code.

use stillframe_client::proto::Opaque;

use crate::{
    interpreter::{Member, Obj},
    showing::message_of,
};

const DEEPEST: u8 = 4;
const MOST_PARTS: usize = 100;
/// What the built-in exceptions make their messages of, beside their arguments.
const SOURCES: [&str; 8] = ["errno", "strerror", "filename", "filename2", "msg", "lineno", "reason", "encoding"];

/// Its type and its message.
pub fn plain_exception(error: Obj) -> Opaque {
    let text =
        if has_plain_message(error, DEEPEST) { message_of(&error.own()) } else { "<message not captured>".into() };
    Opaque { type_name: stillframe_core::text::name_for(error.kind().name()), text }
}

fn has_plain_message(error: Obj, depth: u8) -> bool {
    let name = intern!(error.py(), "__str__");
    let Some(shower) = error.kind().lineage().find(|it| it.stored_as(name).is_some()).filter(|it| !it.is_mutable())
    else {
        return false;
    };
    let sources = shower.stored().filter(|(name, _)| name.string().is_some_and(|it| SOURCES.contains(&it.as_str())));
    let mut members = sources.filter_map(|(_, it)| shower.member_for(it)).chain([Member::arguments()]);
    shower.name() == "BaseExceptionGroup" || members.all(|it| error.member(it).is_none_or(|part| is_plain(part, depth)))
}

fn is_plain(value: Obj, depth: u8) -> bool {
    let has_plain_repr = || value.kind().inherited(intern!(value.py(), "__repr__")).is_some_and(Obj::is_slot_wrapper);
    match value.array() {
        _ if value.is_scalar() => true,
        _ if depth == 0 => false,
        parts if value.is_tuple() || value.is_list() => {
            parts.len() <= MOST_PARTS && parts.iter().flatten().all(|&it| is_plain(it, depth - 1))
        }
        _ => value.member(Member::arguments()).is_some() && has_plain_repr() && has_plain_message(value, depth - 1),
    }
}
