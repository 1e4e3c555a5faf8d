//! The built-in `VBA` library, read from the source files in `library/`.

use std::path::Path;
use std::sync::LazyLock;

use stillframe_proto::{Definition, Modifier};

use crate::syntax::{self, Constants};

pub const NAME: &str = "VBA";
/// What Office calls a project that nobody has named.
pub const DEFAULT_PROJECT: &str = "VBAProject";

macro_rules! embed {
    ($($file:literal),*) => { [$(($file, include_str!(concat!("../library/", $file)))),*] };
}

const PLATFORM: [(&str, &str); 1] = embed!("Platform.bas");
const MODULES: [(&str, &str); 11] = embed!(
    "Collection.cls",
    "Constants.bas",
    "Conversion.bas",
    "DateTime.bas",
    "ErrObject.cls",
    "FileSystem.bas",
    "Information.bas",
    "Interaction.bas",
    "Math.bas",
    "Pointers.bas",
    "Strings.bas"
);

pub struct Library {
    pub project: Definition,
    /// The values of its conditional constants.
    pub constants: Constants,
}

pub fn built_in() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let parse = |(file, text): (&str, &str)| {
            syntax::parse(&Path::new(NAME).join(file), text.into(), &Constants::new()).expect("the library is valid")
        };
        let [platform] = PLATFORM.map(parse);
        let project = Definition::project(NAME)
            .marked(Modifier::Library)
            .with(platform.definition.members)
            .with(MODULES.map(|file| without_bodies(parse(file).definition)));
        Library { project, constants: platform.constants }
    });
    &LIBRARY
}

/// The library only declares its procedures, so no compiler should be asked for them.
fn without_bodies(mut module: Definition) -> Definition {
    module.members.iter_mut().for_each(|member| member.content = None);
    module.module.get_or_insert_default().source.get_or_insert_default().statements.clear();
    module
}
