//! `stillframe load` against a real daemon: reloads, references, defines and bad input.

use std::fs;

use serde_json::{Value, json};
use stillframe_client::proto::Definition;
use stillframe_integration_tests::Daemon;

/// A daemon, and a project in its folder `shop`.
struct Shop(Daemon);

impl Shop {
    fn with(files: &[(&str, &str)]) -> Self {
        let shop = Self(Daemon::start());
        files.iter().for_each(|(name, text)| shop.write(name, text));
        shop
    }

    /// The same, loaded once with no problem.
    fn loaded(files: &[(&str, &str)]) -> Self {
        let shop = Self::with(files);
        shop.load(&[]);
        shop
    }

    fn write(&self, name: &str, text: &str) {
        self.0.write(&format!("shop/{name}"), text);
    }

    fn delete(&self, name: &str) {
        fs::remove_file(self.0.path().join("shop").join(name)).unwrap();
    }

    #[track_caller]
    fn json(&self, code: i32, arguments: &[&str]) -> Value {
        self.0.run(&[arguments, &["--session", "shop", "--json"]].concat()).exits(code).json()
    }

    #[track_caller]
    fn load(&self, flags: &[&str]) -> Value {
        self.json(0, &[&["load", "shop"], flags].concat())
    }

    /// Loads, and gives each problem as `file:line:column: message`.
    #[track_caller]
    fn problems(&self) -> Vec<String> {
        let output = self.0.run(&["load", "shop"]).exits(1);
        let folder = format!("shop{}", std::path::MAIN_SEPARATOR);
        output.stderr.lines().filter_map(|line| Some(line.split_once(&folder)?.1.to_owned())).collect()
    }

    #[track_caller]
    fn names(&self, arguments: &[&str]) -> Vec<String> {
        let symbols = self.json(0, arguments);
        symbols.as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap().to_owned()).collect()
    }

    /// The path and kind of what a name means, or else the outcome.
    fn resolve(&self, name: &str, from: &str, context: &str) -> String {
        let answer = self.0.run(&["resolve", name, "--from", from, "--context", context, "--json"]).json();
        match (answer["symbol"]["kind"].as_str(), answer["symbol"]["path"].as_str()) {
            (Some(kind), Some(path)) => format!("{kind} {path}"),
            _ => answer["outcome"].as_str().unwrap().to_owned(),
        }
    }

    #[track_caller]
    fn get(&self, expression: &str) -> String {
        self.0.run(&["get", expression]).success().trim_end().to_owned()
    }

    #[track_caller]
    fn set(&self, place: &str, value: &str) {
        self.0.run(&["set", place, value]).success();
    }
}

#[track_caller]
fn assert_starts(problems: &[String], starts: &[&str]) {
    let all_match = problems.iter().zip(starts).all(|(problem, start)| problem.starts_with(start));
    assert!(all_match && problems.len() == starts.len(), "{problems:#?}");
}

mod cases {
    use super::*;

    #[test]
    fn one_public_name_in_two_modules() {
        let ping = "Public Sub Ping(): End Sub";
        let shop = Shop::loaded(&[("North.bas", ping), ("South.bas", ping), ("Caller.bas", "Sub Go(): Ping: End Sub")]);
        assert_eq!(shop.resolve("Ping", "Caller.Go", "value"), "ambiguous");
        assert_eq!(shop.resolve("North.Ping", "Caller.Go", "value"), "sub North.Ping");
        assert_eq!(shop.resolve("Ping", "North", "value"), "sub North.Ping");
    }

    #[test]
    fn a_procedure_named_like_its_module() {
        let tally = "Public Sub Tally(): End Sub\nSub Again(): Call Tally: End Sub";
        let shop = Shop::loaded(&[("Tally.bas", tally), ("Other.bas", "")]);
        assert_eq!(shop.resolve("Tally", "Tally.Again", "value"), "sub Tally.Tally");
        assert_eq!(shop.resolve("Tally", "Other", "value"), "module Tally");
        assert_eq!(shop.resolve("Tally.Tally", "Other", "value"), "sub Tally.Tally");
    }

    #[test]
    fn a_public_enum_in_a_class_is_visible_to_the_project() {
        let lamp = "Public Enum Glow\nFaint\nBright\nEnd Enum\nPublic Watts As Long";
        let shop = Shop::loaded(&[("Lamp.cls", lamp), ("Room.cls", "Public Level As Glow")]);
        assert_eq!(shop.resolve("Glow", "Room", "type"), "enum Lamp.Glow");
        assert_eq!(shop.json(0, &["resolve", "Bright", "--from", "Room"])["symbol"]["value"], "1");
        assert_eq!(shop.resolve("Watts", "Room", "value"), "unbound");
    }

    #[test]
    fn one_declaration_in_each_if_branch() {
        let source = "#If Mac Then\nPrivate h As Long\nFunction Peek(a)\n\
                      #Else\nPrivate h As String\nFunction Peek(a, b)\n#End If\nEnd Function";
        let shop = Shop::loaded(&[("M.bas", source)]);
        assert_eq!(shop.names(&["members", "M"]), ["h", "Peek"]);
        assert_eq!(shop.json(0, &["members", "M"])[0]["type"], "String");
        assert_eq!(shop.names(&["members", "M.Peek"]), ["a", "b"]);
    }

    #[test]
    fn predefined_constants_are_one_and_ordinary_constants_are_invisible_to_if() {
        let source = "Const Verbose = True\n#If Not Win64 Then\nPublic narrow\n#End If\n\
                      #If Verbose Then\nPublic chatty\n#End If";
        assert_eq!(Shop::loaded(&[("M.bas", source)]).names(&["members", "M"]), ["Verbose", "narrow"]);
    }

    #[test]
    fn a_public_field_of_an_interface_needs_accessors() {
        let crate_class = "\nImplements ISized\nPrivate Property Get ISized_Size() As Long: End Property";
        let problems = Shop::with(&[("ISized.cls", "Public Size As Long"), ("Crate.cls", crate_class)]).problems();
        assert_starts(&problems, &["Crate.cls:2:1: "]);
        assert!(problems[0].contains("Let") && problems[0].contains("ISized_Size"), "{problems:?}");
    }

    #[test]
    fn names_outside_ascii() {
        let shop = Shop::with(&[]);
        let shift_jis = b"Attribute VB_Name = \"Report_Year End\"\r\nPublic Sub \x8f\x57\x8c\x76(): End Sub\r\n";
        shop.0.write("shop/Report.bas", shift_jis);
        shop.load(&[]);
        assert_eq!(shop.names(&["modules"]), ["Report_Year End"]);
        assert_eq!(shop.names(&["members", "Report_Year End"]), ["集計"]);
    }
}

mod first_load {
    use super::*;

    #[test]
    fn reports_modules_and_outside_names_but_not_the_library() {
        let source = "Public sheet As Worksheet, other As WORKSHEET, items As New Collection\nConst Up = xlUp + 1\n\
                      Public Const Failure = vbObjectError + 1, Mode = VBA.vbTextCompare, Line = \"a\" & vbNewLine";
        let shop = Shop::with(&[("A.bas", source), ("B.cls", "#Const Trace = 1")]);
        let report = shop.load(&[]);
        assert_eq!(report["added"], json!(["A", "B"]));
        assert_eq!(report["outside_names"], json!(["Worksheet", "xlUp"]));
        assert_eq!([&report["modules"], &report["members"], &report["lines"]], [2, 7, 4]);
        assert_eq!([shop.get("Failure"), shop.get("Mode"), shop.get("Line")], ["-2147221503", "1", "\"a\" & vbCrLf"]);
    }

    #[tokio::test]
    async fn the_built_in_library_has_no_diagnostics() {
        let shop = Shop::loaded(&[("A.bas", "")]);
        let request =
            stillframe_client::proto::ListDiagnosticsRequest { scope: Some("VBA".into()), ..Default::default() };
        assert_eq!(shop.0.client().await.session("shop").all(request).await.unwrap(), []);
        assert_eq!(shop.resolve("MsgBox", "A", "value"), "function VBA.Interaction.MsgBox");
    }

    #[test]
    fn the_project_is_named_after_its_folder_unless_a_module_is() {
        assert_eq!(Shop::loaded(&[("A.bas", "")]).resolve("shop", "A", "value"), "project shop");
        let shop = Shop::loaded(&[("A.bas", ""), ("Shop.bas", "")]);
        assert_eq!(shop.resolve("shop", "A", "value"), "module Shop");
        assert_eq!(shop.resolve("VBAProject", "A", "value"), "project VBAProject");
    }

    #[test]
    fn a_folder_may_be_called_vba() {
        let shop = Shop::with(&[("vba/A.bas", "Public Const Tab = vbTab")]);
        shop.json(0, &["load", "shop/vba"]);
        assert_eq!(shop.get("VBAProject.A.Tab"), "vbTab");
    }

    #[test]
    fn bad_modules_are_reported_and_the_others_load() {
        let shop = Shop::with(&[
            ("Bounds.bas", "Dim a(9 To 2)"),
            ("Circle.bas", "\nConst A = A + 1"),
            ("Good.bas", "Public Const One = 1"),
            ("Refused.bas", "Event OnlyInAClass()"),
            ("Syntax.bas", "Sub A(x y)"),
            ("Vast.bas", "Dim a(2000000000)"),
        ]);
        assert_starts(&shop.problems(), &["Bounds.bas:1:1", "Circle.bas:2:1", "Refused.bas:1:1", "Syntax.bas:1:9"]);
        assert_eq!(shop.names(&["modules"]), ["Bounds", "Circle", "Good", "Vast"]);
        assert_eq!(shop.get("One"), "1");
    }

    #[test]
    fn a_project_too_large_for_one_batch_loads_whole() {
        let padding = format!("'{}\n", "x".repeat(9 << 20));
        let files = ["Public Const First = Last + 1", "Event Refused()", "Public Const Last = 1"]
            .map(|it| padding.clone() + it);
        let shop = Shop::with(&[("A.bas", &files[0]), ("B.bas", &files[1]), ("C.bas", &files[2])]);
        assert_starts(&shop.problems(), &["B.bas:1:1"]);
        assert_eq!(shop.get("First"), "2");
    }
}

mod reload {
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
}

mod options {
    use super::*;

    #[test]
    fn defines_choose_branches_and_last_for_one_load() {
        let shop = Shop::with(&[
            ("A.bas", "#If Level = 2 And Win64 = 0 Then\nPublic traced\n#End If"),
            ("B.bas", "#Const Level = 9"),
        ]);
        let conditional = |name, from| {
            shop.json(0, &["resolve", name, "--from", from, "--context", "conditional"])["symbol"]["value"].clone()
        };
        shop.load(&["--define", "Level=1"]);
        assert_eq!(shop.names(&["members", "A"]), [""; 0]);
        shop.load(&["--define", "Level=2", "--define", "Win64=0"]);
        assert_eq!(shop.names(&["members", "A"]), ["traced"]);
        let values = [("Level", "A"), ("Level", "B"), ("Win64", "A"), ("Win32", "A")]
            .map(|(name, from)| conditional(name, from));
        assert_eq!(values, ["2", "9", "0", "1"]);
        shop.load(&[]);
        assert_eq!(shop.resolve("Level", "A", "conditional"), "unbound");
        assert_eq!(conditional("Win64", "A"), "1");
    }

    #[test]
    fn references_count_in_order_and_last_for_one_load() {
        let canvas = "Attribute VB_Exposed = True";
        let files = [("A.bas", "Public c As Canvas"), ("../Paint/Canvas.cls", canvas), ("../Draw/Canvas.cls", canvas)];
        let shop = Shop::with(&files);
        assert_eq!(shop.load(&["--reference", "Paint", "--reference", "Draw"])["outside_names"], json!([]));
        assert_eq!(shop.resolve("Canvas", "A", "type"), "class Paint.Canvas");
        shop.load(&["--reference", "Draw", "--reference", "Paint"]);
        assert_eq!(shop.resolve("Canvas", "A", "type"), "class Draw.Canvas");
        let report = shop.load(&[]);
        assert_eq!([&report["removed"], &report["outside_names"]], [&json!(["Draw", "Paint"]), &json!(["Canvas"])]);
    }

    #[test]
    fn two_references_cannot_share_a_name() {
        let shop = Shop::with(&[("A.bas", ""), ("../one/src/B.bas", ""), ("../two/src/C.bas", "")]);
        let output = shop.0.run(&["load", "shop", "--reference", "one/src", "--reference", "two/src"]).exits(1);
        assert!(output.stderr.contains("the name `src` is taken"), "{output:?}");
    }
}
