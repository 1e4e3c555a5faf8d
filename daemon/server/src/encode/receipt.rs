use stillframe_engine::{Change, Diagnostic, Due, Receipt};
use stillframe_proto as pb;

use crate::vocabulary;

pub fn receipt(receipt: Receipt) -> pb::Receipt {
    pb::Receipt {
        revision: receipt.revision,
        due: receipt.due.into_iter().map(due).collect(),
        changes: receipt.changes.into_iter().map(change).collect(),
        diagnostics: receipt.diagnostics.into_iter().map(diagnostic).collect(),
        changes_truncated: receipt.changes_truncated,
        diagnostics_truncated: receipt.diagnostics_truncated,
    }
}

pub fn due(Due { kind, object, procedure, path }: Due) -> pb::Due {
    pb::Due { kind: vocabulary::due_kind(kind).into(), object: object.0, procedure: procedure.0, path }
}

fn change(Change { fate, path, kind, count }: Change) -> pb::Change {
    pb::Change { fate: vocabulary::fate(fate).into(), path, kind: vocabulary::kind(kind).into(), count }
}

pub fn diagnostic(Diagnostic { error, symbol, module, file, range }: Diagnostic) -> pb::Diagnostic {
    pb::Diagnostic {
        reason: vocabulary::reason(error.reason).into(),
        message: error.message.to_string(),
        path: symbol,
        module_path: module,
        file,
        range: super::range(range),
        unbound_name: error.unbound.unwrap_or_default().to_string(),
    }
}
