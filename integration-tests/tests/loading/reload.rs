//! Loading again.

use super::*;

#[test]
fn keeps_untouched_values_and_reports_the_rest() {
    let shop = Shop::loaded(&[("A.bas", "Public kept As Long, retyped As Long, dropped"), ("Gone.bas", "")]);
    shop.set("kept", "7");
    shop.set("retyped", "8");
    shop.write("A.bas", "' moved down\nPublic kept As Long, retyped As String, fresh");
    shop.delete("Gone.bas");
    let report = shop.load(&[]);
    assert_eq!(
        [&report["kept"], &report["reset"], &report["added"], &report["removed"]],
        [&json!(["A.kept"]), &json!(["A.retyped"]), &json!(["A.fresh"]), &json!(["A.dropped", "Gone"])]
    );
    assert_eq!([shop.get("kept"), shop.get("retyped")], ["7", "\"\""]);
}

#[test]
fn of_the_same_text_changes_nothing() {
    let shop = Shop::with(&[("A.bas", "Public a As Brush"), ("../Paint/Brush.cls", "")]);
    let flags = ["--define", "Trace=1", "--reference", "Paint"];
    assert_eq!(shop.load(&flags)["revision"], shop.load(&flags)["revision"]);
}

#[test]
fn a_type_can_move_to_another_module_while_its_own_is_removed() {
    let point = "Public Type Point\nx As Long\nEnd Type";
    let shop = Shop::loaded(&[("Old.bas", point), ("User.bas", "Public origin As Point")]);
    shop.set("origin.x", "3");
    shop.delete("Old.bas");
    shop.write("New.bas", point);
    shop.load(&[]);
    assert_eq!(shop.get("origin.x"), "3");
}

#[test]
fn a_module_can_be_renamed_or_become_a_class() {
    let shop = Shop::loaded(&[("A.bas", ""), ("B.bas", "")]);
    shop.write("A.bas", "Attribute VB_Name = \"Renamed\"");
    shop.delete("B.bas");
    shop.write("B.cls", "");
    shop.load(&[]);
    assert_eq!(shop.names(&["modules"]), ["Renamed", "B"]);
    assert_eq!(shop.resolve("B", "Renamed", "type"), "class B");
}

#[test]
fn a_broken_or_refused_file_keeps_its_last_good_definition() {
    let header = "Attribute VB_Name = \"Till\"\n";
    let shop = Shop::loaded(&[("File.bas", &format!("{header}Public total As Long")), ("Other.bas", "")]);
    shop.set("total", "5");
    shop.write("Other.bas", "Public added");
    for (broken, problem) in [("Sub", "File.bas:2:4"), ("Event Refused()", "File.bas:1:21")] {
        shop.write("File.bas", &format!("{header}{broken}"));
        assert_starts(&shop.problems(), &[problem]);
        assert_eq!([shop.get("Till.total"), shop.get("added")], ["5", "Empty"]);
    }
}

#[test]
fn an_edit_that_brings_a_problem_is_held_back() {
    let shop = Shop::loaded(&[("A.bas", "Public grid(1 To 2) As Long"), ("B.bas", "")]);
    shop.set("grid(2)", "9");
    shop.write("A.bas", "\nPublic grid(3 To 2) As Long");
    shop.write("B.bas", "Public added");
    let problems = shop.problems();
    assert_starts(&problems, &["A.bas:2:1"]);
    assert!(problems[0].ends_with("keeps its last good definition)"), "{problems:?}");
    assert_eq!([shop.get("grid(2)"), shop.get("added")], ["9", "Empty"]);
}

#[test]
fn an_edit_that_drops_an_interface_member_is_held_back() {
    let horn = "Implements IAlarm\nPrivate Sub IAlarm_Ring(): End Sub";
    let shop = Shop::loaded(&[("IAlarm.cls", "Sub Ring(): End Sub"), ("Horn.cls", horn)]);
    shop.write("Horn.cls", "Implements IAlarm");
    assert_starts(&shop.problems(), &["Horn.cls:1:1"]);
    assert_eq!(shop.names(&["members", "Horn"]), ["IAlarm_Ring"]);
}

#[test]
fn many_outside_names_do_not_hide_a_new_problem() {
    let outside = |lead: &str| (0..1500).map(|index| format!("{lead}Dim v{index} As Range\n")).collect::<String>();
    let shop = Shop::loaded(&[("A.bas", &outside("")), ("Z.bas", "Public Const Last = 1")]);
    shop.write("A.bas", &outside(" "));
    shop.write("Z.bas", "Public Const Last = 1 / 0");
    assert_starts(&shop.problems(), &["Z.bas:1:1"]);
    assert_eq!(shop.get("Last"), "1");
}

#[test]
fn an_edit_that_needs_a_held_back_one_is_held_back_too() {
    let shop = Shop::loaded(&[("A.bas", "Public Const Size = 1"), ("B.bas", "Public row(1 To Size)")]);
    shop.write("A.bas", "Public Const Size = 5\nConst Bad = 1 / 0");
    shop.write("B.bas", "Public row(5 To Size)");
    assert_starts(&shop.problems(), &["A.bas:2:1", "B.bas:1:1"]);
    assert_eq!([shop.get("Size"), shop.get("row(1)")], ["1", "Empty"]);
}

#[test]
fn a_module_that_had_a_problem_takes_any_edit() {
    let shop = Shop::with(&[("A.bas", "Const Bad = 1 / 0")]);
    assert_starts(&shop.problems(), &["A.bas:1:1"]);
    shop.write("A.bas", "Public added\nConst Bad = 1 / 0");
    assert_starts(&shop.problems(), &["A.bas:2:1"]);
    assert_eq!(shop.get("added"), "Empty");
}

#[test]
fn an_edit_that_breaks_an_unedited_module_goes_through() {
    let shop = Shop::loaded(&[("A.bas", "Public Const Size = 1"), ("B.bas", "Public row(1 To Size)")]);
    shop.write("A.bas", "Public Const Size = 0");
    let problems = shop.problems();
    assert_starts(&problems, &["B.bas:1:1"]);
    assert!(!problems[0].contains("last good"), "{problems:?}");
    assert_eq!(shop.get("Size"), "0");
}

#[test]
fn of_one_file_leaves_the_other_modules() {
    let shop = Shop::loaded(&[("A.bas", ""), ("B.bas", "")]);
    shop.write("A.bas", "Attribute VB_Name = \"Renamed\"");
    let report = shop.json(0, &["load", "shop/A.bas"]);
    assert_eq!([&report["added"], &report["removed"]], [&json!(["Renamed"]), &json!(["A"])]);
    assert_eq!(shop.names(&["modules"]), ["B", "Renamed"]);
}

#[test]
fn from_another_folder_reuses_the_project() {
    let shop = Shop::loaded(&[("A.bas", "Public a"), ("B.bas", "Public b")]);
    shop.set("A.a", "1");
    shop.write("B.bas", "broken");
    fs::rename(shop.0.path().join("shop"), shop.0.path().join("moved")).unwrap();
    shop.json(1, &["load", "moved"]);
    assert_eq!([shop.get("shop.A.a"), shop.get("shop.B.b")], ["1", "Empty"]);
}

#[tokio::test]
async fn leaves_a_module_that_came_from_no_file() {
    let shop = Shop::loaded(&[("A.bas", "")]);
    shop.0.client().await.session("shop").define(Definition::module("Immediate")).await.unwrap();
    shop.load(&[]);
    assert_eq!(shop.names(&["modules"]), ["A", "Immediate"]);
}

#[test]
fn another_folder_of_the_same_name_replaces_a_project_only_when_told_to() {
    let shop = Shop::loaded(&[("A.bas", "Public kept As Long")]);
    shop.0.write("other/shop/B.bas", "");
    for flags in [&[][..], &["--watch"]] {
        let refusal = shop.0.run(&[&["load", "other/shop"], flags].concat()).exits(1).stderr;
        assert!(refusal.contains("session shop holds another project"), "{refusal}");
    }
    assert_eq!(shop.names(&["modules"]), ["A"]);

    shop.0.write("moved/shop/A.bas", "Public kept As Long");
    shop.0.run(&["load", "moved/shop"]).success();
    assert_eq!(shop.json(0, &["load", "other/shop"])["removed"], json!(["A"]));
}
