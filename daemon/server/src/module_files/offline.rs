//! Rescope with no daemon. The engine moves the symbols in tables that hold no bodies, and then checks each body as it
//! passes from an old file to a new one.

use std::{
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use stillframe_engine::*;
use stillframe_expr::Scalar;
use stillframe_proto as pb;
use tonic::Status;

use super::{
    Layout,
    tables::{Tables, fault},
};
use crate::{
    encode,
    failure::{Failure, Result},
    journal::module_file::{self, Head, ModuleFile, Part},
};

/// A mark to add to those that the files hold.
pub struct OfflineMark {
    /// The path of the symbol.
    pub symbol: String,
    /// The path of the module to filize it to. `None` globalizes it.
    pub module: Option<String>,
}

/// What a rescope of files did.
pub struct OfflineRescope {
    /// As a daemon would answer.
    pub response: pb::RescopeResponse,
    /// How many bodies were read, checked and written.
    pub bodies_read: u64,
    /// The most that were in memory at once.
    pub peak_resident_bodies: usize,
}

/// Moves the marked symbols of a whole set of module files.
///
/// `append` takes the next bytes of the file that replaces the input at a position. After a failure, what it has taken
/// is of no use.
pub fn rescope_files(
    inputs: &[PathBuf],
    marks: &[OfflineMark],
    mut append: impl FnMut(usize, &[u8]) -> io::Result<()>,
) -> Result<OfflineRescope, Status> {
    let (mut tables, mut heads) = (Tables::default(), Vec::new());
    for path in inputs {
        let mut file = open(path)?;
        tables.read(&path.to_string_lossy(), &mut file)?;
        heads.push(file.head);
    }
    let (origin, state) = tables.into_state(|symbol| symbol)?;
    let rescoped = move_symbols(state, marks).map_err(Failure::from)?;
    let layout = Layout::of(&rescoped.moves.after, &origin.name);
    if layout.names() != origin.files {
        return Err(Failure::new(pb::Reason::BadArchive, "the files do not hold the modules that they list").into());
    }

    let mut positions = Vec::from_iter(0..inputs.len());
    positions.sort_by_key(|position| heads[*position].index);
    let mut write = |index: usize, bytes: Vec<u8>| {
        append(positions[index], &bytes).map_err(|cause| Failure::new(pb::Reason::StorageFailed, cause.to_string()))
    };
    (0..inputs.len()).try_for_each(|index| layout.table(index).try_for_each(|bytes| write(index, bytes)))?;
    let mut bodies = Bodies::new(rescoped);
    for (path, head) in inputs.iter().zip(&heads) {
        for_each_part(path, head, |id, part| {
            let symbol = bodies.pass(id, &part).map_err(|_| fault(&path.to_string_lossy(), "it has a stray body"))?;
            write(layout.file_of(symbol), module_file::part(Some((id, part))))
        })?;
    }
    (0..inputs.len()).try_for_each(|index| write(index, module_file::part(None)))?;
    Ok(bodies.finish()?)
}

fn open(path: &Path) -> Result<ModuleFile<BufReader<File>>> {
    // A pipe could not be read a second time.
    let file = path.metadata().and_then(|metadata| match metadata.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("it is not an ordinary file")),
    });
    let file = file.map_err(Into::into).and_then(|file| ModuleFile::open(BufReader::new(file), u64::MAX));
    file.map_err(|cause| fault(&path.to_string_lossy(), cause))
}

/// Opens a file again, as a set can have more files than a process may keep open.
fn for_each_part(path: &Path, head: &Head, mut take: impl FnMut(SymbolId, Part) -> Result<()>) -> Result<()> {
    let (name, mut file) = (path.to_string_lossy(), open(path)?);
    if file.head != *head {
        return Err(fault(&name, "it was replaced while it was being read"));
    }
    while file.symbols().map_err(|cause| fault(&name, cause))?.is_some() {}
    while let Some((symbol, part)) = file.part().map_err(|cause| fault(&name, cause))? {
        take(symbol, part)?;
    }
    Ok(())
}

fn move_symbols(state: State, marks: &[OfflineMark]) -> Result<Rescoped, Error> {
    let mut session = Session::starting_from(state, Limits { session_bytes: u64::MAX, ..Limits::DEFAULT });
    let mut transaction = session.begin(Terms::default())?;
    for OfflineMark { symbol, module } in marks {
        let find = |path: &str| transaction.symbols().find(path).map(|found| found.id);
        let (symbol, module) =
            (transaction.symbols().find_strictly(symbol)?.id, module.as_deref().map(find).transpose()?);
        let kind = if module.is_some() { AnnotationKind::Filize } else { AnnotationKind::Globalize };
        let data = Vec::from_iter(module.map(|id| Value::Scalar(Scalar::LongLong(id.0.cast_signed()))));
        transaction.annotate(symbol, Annotation { kind, data })?;
    }
    transaction.rescope()
}

/// The moves, and what the bodies so far have to say about them.
struct Bodies {
    rescoped: Rescoped,
    objections: Vec<Error>,
    read: u64,
    resident: Vec<Weak<Content>>,
    peak_resident: usize,
}

impl Bodies {
    fn new(rescoped: Rescoped) -> Self {
        Self { rescoped, objections: Vec::new(), read: 0, resident: Vec::new(), peak_resident: 0 }
    }

    /// Checks a part if it is a body, and gives its symbol as it is after the moves.
    fn pass(&mut self, id: SymbolId, part: &Part) -> Result<&Symbol, Error> {
        let Rescoped { moves, bodies, unchecked } = &mut self.rescoped;
        if let Part::Body { declared, replacement } = part
            && let Some(present) = replacement.as_ref().or(declared.as_ref())
        {
            let uses: Vec<_> = declared.iter().chain(replacement).flat_map(|it| &it.uses).cloned().collect();
            match moves.check_body(moves.before.symbol(id)?, &uses) {
                Ok(is_affected) => *bodies += u64::from(is_affected),
                Err(objection) => self.objections.push(objection),
            }
            if present.kind == ContentKind::Stub && unchecked.len() < Rescoped::MOST_UNCHECKED {
                unchecked.push(id);
            }
            self.read += 1;
            self.resident.retain(|body| body.strong_count() > 0);
            self.resident.push(Arc::downgrade(present));
            self.peak_resident = self.peak_resident.max(self.resident.len());
        }
        Ok(moves.after.symbol(id)?)
    }

    fn finish(mut self) -> Result<OfflineRescope> {
        Moves::refuse_for(self.objections)?;
        self.rescoped.unchecked.sort();
        let response = encode::rescoped(&self.rescoped);
        Ok(OfflineRescope { response, bodies_read: self.read, peak_resident_bodies: self.peak_resident })
    }
}
