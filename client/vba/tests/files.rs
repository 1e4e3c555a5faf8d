//! Which files are read, in which encoding, and what is said when none can be.

mod support;

use std::path::Path;
use std::sync::Mutex;

use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use insta::assert_snapshot;
use stillframe_vba::{Error, Options};
use support::{dump, dump_files, folder};

fn failure(path: &Path, options: Options) -> Error {
    stillframe_vba::read(path, &options, &|_, _| {}).unwrap_err()
}

#[test]
fn encodings_are_detected() {
    let german = "Sub Größe(): End Sub";
    let japanese = "Attribute VB_Name = \"Report_Year End\"\r\nPublic Sub 集計(): End Sub";
    let files = [
        ("Bom.bas", format!("\u{feff}{german}").into_bytes()),
        ("Japanese.bas", SHIFT_JIS.encode(japanese).0.into()),
        ("Utf16.bas", format!("\u{feff}{german}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Utf8.bas", "Sub 合計(): End Sub".into()),
        ("Western.bas", WINDOWS_1252.encode(german).0.into()),
    ];
    assert_snapshot!(dump_files(&files), @"
    Module Bom
      Sub Größe
    Module Report_Year End
      Public Sub 集計
    Module Utf16
      Sub Größe
    Module Utf8
      Sub 合計
    Module Western
      Sub Größe
    ");
}

#[test]
fn an_encoding_can_be_named() {
    let files = folder(&[("M.bas", WINDOWS_1251.encode("\nDim я").0)]);
    let named = |label: &str| Options { encoding: Some(label.into()), ..Options::default() };
    assert_snapshot!(dump(&files, &named("cp1251")), @"
    Module M
      Variable я
    ");
    assert_snapshot!(dump(&files, &named("utf-8")), @"M.bas:2:5: this is not UTF-8 text; name the file's encoding with --encoding");
    assert!(matches!(failure(files.path(), named("klingon")), Error::UnknownEncoding(_)));
}

#[test]
fn only_visible_source_files_are_read() {
    let files = [("LOUD.BAS", ""), ("a/b/Deep.cls", ""), (".git/Old.bas", ""), ("._Fork.bas", "\0"), ("Dlg.frx", "\0")];
    assert_snapshot!(dump_files(&files), @"
    Module LOUD
    Class Deep
    ");
}

#[cfg(unix)]
#[test]
fn links_are_followed_once() {
    let (files, elsewhere) = (folder(&[("a/M.bas", "")]), folder(&[("Far.bas", "")]));
    let links =
        [(files.path(), "a/loop"), (Path::new("a"), "again"), (elsewhere.path(), "far"), (Path::new("no"), "Lost.bas")];
    for (target, link) in links {
        std::os::unix::fs::symlink(target, files.path().join(link)).unwrap();
    }
    assert_snapshot!(dump(&files, &Options::default()), @"
    Module M
    Module Far
    Lost.bas:1:1: cannot read it: No such file or directory (os error 2)
    ");
}

#[test]
fn a_reference_inside_the_project_is_not_part_of_it() {
    let files = folder(&[("Own.bas", ""), ("lib/Paint/Brush.cls", "oops")]);
    let options = Options { references: vec![files.path().join("lib/Paint")], ..Options::default() };
    assert_snapshot!(dump(&files, &options).replace('\\', "/"), @"
    Module Own
    lib/Paint/Brush.cls:1:1: expected a declaration (other statements belong in a procedure), found `oops`
    ");
}

#[test]
fn a_project_is_named_after_its_folder_or_file() {
    let files = folder(&[("shop.v2/Till.bas", ""), ("shop.v2/sub/Stock.bas", "")]);
    for (path, name, count) in [("shop.v2/sub/..", "shop.v2", 2), ("shop.v2/Till.bas", "Till", 1)] {
        let heard = Mutex::new(Vec::new());
        let progress = |done, total| heard.lock().unwrap().push((done, total));
        let project = stillframe_vba::read(&files.path().join(path), &Options::default(), &progress).unwrap();
        assert_eq!((project.name(), project.modules().count()), (name, count));
        assert_eq!(heard.lock().unwrap().iter().max(), Some(&(count, count)));
    }
}

#[test]
fn a_path_without_source_is_an_error() {
    let files = folder(&[("Book.xlsm", "PK")]);
    assert!(matches!(failure(files.path(), Options::default()), Error::NoSource(_)));
    assert!(matches!(failure(&files.path().join("Book.xlsm"), Options::default()), Error::NoSource(_)));
    assert!(matches!(failure(&files.path().join("absent"), Options::default()), Error::Unreadable { .. }));
}

#[test]
fn a_bad_define_is_an_error() {
    let files = folder(&[("M.bas", "")]);
    let refusal = |name: &str, value: &str| {
        failure(files.path(), Options { defines: vec![(name.into(), value.into())], ..Options::default() }).to_string()
    };
    assert_snapshot!(refusal("Host", "Word"), @r#"cannot define `Host`: `Word` is not defined. Give a number, True, False or a quoted string, as in 'Host="text"'."#);
    assert_snapshot!(refusal("two words", "1"), @"cannot define `two words`: that is not a name");
}
