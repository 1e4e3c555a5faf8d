//! Writes files to a scratch folder, reads them, and shows what came of it.

use std::fmt::Write;
use std::fs;

use stillframe_proto::{Access, DeclaredType, Definition, Directives};
use stillframe_vba::{Options, Project};
use tempfile::TempDir;

pub fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn read(folder: &TempDir, options: &Options) -> Project {
    stillframe_vba::read(folder.path(), options, &|_, _| {}).unwrap()
}

pub fn dump_files(files: &[(&str, impl AsRef<[u8]>)]) -> String {
    dump(&folder(files), &Options::default())
}

/// One line for each definition, indented under what contains it, then one for each problem.
pub fn dump(folder: &TempDir, options: &Options) -> String {
    let project = read(folder, options);
    let mut text = String::new();
    project.modules().for_each(|module| write_definition(&mut text, module, 0));
    project.problems().for_each(|problem| writeln!(text, "{problem}").unwrap());
    let root = dunce::canonicalize(folder.path()).unwrap();
    text.replace(&format!("{}{}", root.display(), std::path::MAIN_SEPARATOR), "")
}

fn write_definition(text: &mut String, definition: &Definition, depth: usize) {
    let mut words = Vec::new();
    words.extend((definition.access() != Access::Unspecified).then(|| format!("{:?}", definition.access())));
    words.push(format!("{:?} {}", definition.kind(), definition.name));
    words.extend(definition.r#type.as_ref().map(declared_type));
    words.extend((!definition.value.is_empty()).then(|| format!("= {}", definition.value)));
    words.extend(definition.modifiers().map(|modifier| format!("+{modifier:?}")));
    if let Some(header) = &definition.module {
        let directives = header.directives.filter(|directives| *directives != Directives::default());
        words.extend(directives.map(|directives| format!("{directives:?}")));
        words.extend(header.interfaces.iter().map(|interface| format!("implements {}", interface.name)));
    }
    writeln!(text, "{}{}", "  ".repeat(depth), words.join(" ")).unwrap();
    definition.members.iter().for_each(|member| write_definition(text, member, depth + 1));
}

fn declared_type(declared: &DeclaredType) -> String {
    let mut text = format!("As {}", if declared.name.is_empty() { "?" } else { &declared.name });
    if !declared.length.is_empty() {
        write!(text, " * {}", declared.length).unwrap();
    }
    if declared.array || !declared.dimensions.is_empty() {
        let bounds: Vec<_> =
            declared.dimensions.iter().map(|bound| format!("{}..{}", bound.lower, bound.upper)).collect();
        write!(text, "({})", bounds.join(", ")).unwrap();
    }
    text
}
