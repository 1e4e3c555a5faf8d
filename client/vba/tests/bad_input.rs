//! Broken source gives a position and a cause, and no input panics.

mod support;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stillframe_proto::Definition;
use stillframe_vba::Options;
use support::{dump_files, folder, read};

fn problems(sources: &[&str]) -> String {
    sources.iter().map(|source| format!("{source:?}\n  {}", dump_files(&[("M.bas", source)]))).collect()
}

#[test]
fn broken_declarations() {
    assert_snapshot!(problems(&[
        "x = 1",
        "End Sub",
        "Dim As Long",
        "Dim a As",
        "Dim a$ As String",
        "Dim a(1 To)",
        "Const A",
        "Const A = 1 + _\n  * 2",
        "Const A = (1",
        "Const A = 99999%",
        "Const A = \"open",
        "Static a",
        "Option Strict",
        "Option Base 2",
        "DefInt AB",
        "Implements I",
        "Declare Sub A ()",
        "Attribute VB_Name = \"\"",
        "VERSION 1.0 CLASS\nBEGIN\nDim a",
        "Sub A(x y)\nEnd Sub",
        "Sub A() As Long\nEnd Sub",
        "Sub A()\n  Dim b c\nEnd Sub",
        "Sub A()\n  x = \"open\nEnd Sub",
        "Sub A()\nEnd Function",
        "Sub A()\nPrivate Sub B()\nEnd Sub",
        "Enum E\n  A",
        "\0\u{1}\u{2}",
    ]), @r#"
    "x = 1"
      M.bas:1:1: expected a declaration (other statements belong in a procedure), found `x`
    "End Sub"
      M.bas:1:1: expected a declaration (other statements belong in a procedure), found `End`
    "Dim As Long"
      M.bas:1:5: expected a name, found `As`
    "Dim a As"
      M.bas:1:9: expected the name of a type, but the statement ends
    "Dim a$ As String"
      M.bas:1:8: `a` has a type suffix, so it cannot have `As` too
    "Dim a(1 To)"
      M.bas:1:11: expected a value, found `)`
    "Const A"
      M.bas:1:8: expected `=`, but the statement ends
    "Const A = 1 + _\n  * 2"
      M.bas:2:3: expected a value, found `*`
    "Const A = (1"
      M.bas:1:13: expected `)`, but the expression ends
    "Const A = 99999%"
      M.bas:1:11: overflow: 99999 is outside the range of Integer
    "Const A = \"open"
      M.bas:1:11: the string has no closing quote
    "Static a"
      M.bas:1:8: expected `Sub`, `Function` or `Property`, found `a`
    "Option Strict"
      M.bas:1:8: expected `Explicit`, `Base`, `Compare` or `Private Module`, found `Strict`
    "Option Base 2"
      M.bas:1:13: expected 0 or 1, found `2`
    "DefInt AB"
      M.bas:1:8: expected a letter from A to Z
    "Implements I"
      M.bas:1:1: only a class can have `Implements`
    "Declare Sub A ()"
      M.bas:1:15: expected `Lib`, found `(`
    "Attribute VB_Name = \"\""
      M.bas:1:21: expected the module's name, in quotes
    "VERSION 1.0 CLASS\nBEGIN\nDim a"
      M.bas:2:1: this `Begin` has no `End`
    "Sub A(x y)\nEnd Sub"
      M.bas:1:9: expected `,` or `)`, found `y`
    "Sub A() As Long\nEnd Sub"
      M.bas:1:9: expected the end of the statement, found `As`
    "Sub A()\n  Dim b c\nEnd Sub"
      M.bas:2:9: expected the end of the statement, found `c`
    "Sub A()\n  x = \"open\nEnd Sub"
      M.bas:2:7: the string has no closing quote
    "Sub A()\nEnd Function"
      M.bas:2:5: expected `Sub`, found `Function`
    "Sub A()\nPrivate Sub B()\nEnd Sub"
      M.bas:1:1: this `Sub` has no `End Sub`
    "Enum E\n  A"
      M.bas:1:1: this `Enum` has no `End Enum`
    "\0\u{1}\u{2}"
      M.bas:1:1: found the control character "\0"; if this file is VBA source, name its encoding with --encoding
    "#);
}

#[test]
fn broken_directives() {
    assert_snapshot!(problems(&[
        "#If A Then",
        "#If A\n#End If",
        "#Else",
        "#End If",
        "#If A Then\n#Else\n#ElseIf B Then\n#End If",
        "#If \"x\" Then\n#End If",
        "#Const A = 1 / 0",
        "#Region",
    ]), @r##"
    "#If A Then"
      M.bas:1:1: this `#If` has no `#End If`
    "#If A\n#End If"
      M.bas:1:6: expected `Then`, but the statement ends
    "#Else"
      M.bas:1:1: this `#Else` has no `#If`
    "#End If"
      M.bas:1:1: this `#End If` has no `#If`
    "#If A Then\n#Else\n#ElseIf B Then\n#End If"
      M.bas:3:1: `#ElseIf` cannot follow `#Else`
    "#If \"x\" Then\n#End If"
      M.bas:1:5: type mismatch: "x" cannot be converted to Boolean
    "#Const A = 1 / 0"
      M.bas:1:12: division by zero
    "#Region"
      M.bas:1:2: expected `If`, `ElseIf`, `Else`, `End If` or `Const` after `#`, found `Region`
    "##);
}

#[test]
fn repeated_declarations() {
    assert_snapshot!(problems(&[
        "Dim größe\nPublic GRÖßE",
        "Sub A(): End Sub\nSub a(): End Sub",
        "Sub A(x, x): End Sub",
        "Sub A()\nDim x\nStatic x\nEnd Sub",
        "Enum E\nA\nA\nEnd Enum",
        "#If Mac Then\n#Const Fast = 1\n#Else\n#Const Fast = 2\n#End If",
    ]), @r##"
    "Dim größe\nPublic GRÖßE"
      M.bas:2:1: `GRÖßE` is already declared on line 1
    "Sub A(): End Sub\nSub a(): End Sub"
      M.bas:2:1: `a` is already declared on line 1
    "Sub A(x, x): End Sub"
      M.bas:1:10: `x` is already declared on line 1
    "Sub A()\nDim x\nStatic x\nEnd Sub"
      M.bas:3:1: `x` is already declared on line 2
    "Enum E\nA\nA\nEnd Enum"
      M.bas:3:1: `A` is already declared on line 2
    "#If Mac Then\n#Const Fast = 1\n#Else\n#Const Fast = 2\n#End If"
      M.bas:4:1: `Fast` is already declared on line 2
    "##);
}

#[test]
fn of_two_files_with_one_module_name_the_one_named_after_it_wins() {
    let named = "\nAttribute VB_Name = \"Tax\"";
    assert_snapshot!(dump_files(&[("Tax - Copy.bas", named), ("Tax.bas", "Dim won"), ("tax.cls", "")]), @"
    Module Tax
      Variable won
    Tax - Copy.bas:2:21: the module `Tax` is already defined by Tax.bas
    tax.cls:1:1: the module `tax` is already defined by Tax.bas
    ");
}

#[test]
fn size_and_depth_are_no_trouble() {
    const MANY: usize = 50_000;
    let names: Vec<_> = (0..MANY).map(|index| format!("é{index}(1)")).collect();
    let files = folder(&[
        ("A.bas", format!("{}Dim a\n{}", "#If 1 Then\n".repeat(MANY), "#End If\n".repeat(MANY))),
        ("B.bas", format!("Dim {}", names.join(", "))),
        ("C.bas", format!("Sub A()\nReDim {}\nx = {}\nEnd Sub", names.join(", "), "([#".repeat(MANY))),
        ("D.bas", format!("Const A = {}1", "(".repeat(MANY))),
        ("E.bas", "'".repeat((16 << 20) + 1)),
    ]);
    let project = read(&files, &Options::default());
    assert_eq!(project.modules().map(count).collect::<Vec<_>>(), [2, MANY + 1, MANY + 2]);
    let messages: Vec<_> = project.problems().map(|problem| problem.message.as_str()).collect();
    assert_eq!(
        messages,
        ["too large: an expression may have at most 48 levels of nesting", "a module may have at most 16 MiB"]
    );
}

fn count(definition: &Definition) -> usize {
    1 + definition.members.iter().map(count).sum::<usize>()
}

const FRAGMENTS: &str = "Sub |Function |Property Get |End |End Sub\n|Sub s()\n|Dim |Const c = |ReDim |Static |Enum |Type |\
    As |New |String |Optional |Declare |Lib |DefInt |Attribute |VB_Name |Version |Begin |#If | Then|#Else|#End If|#Const |\
    Rem | To | _\n|\n|\n|\r|:|'|\"|#|(|)|[|]|,|.|=|*|-|&|$|a|é|😀|1|\u{a0}|\0| ";

fn sources() -> impl Strategy<Value = Vec<u8>> {
    let fragments = prop::sample::select(FRAGMENTS.split('|').collect::<Vec<_>>());
    let text = prop::collection::vec(fragments, 0..12).prop_map(|fragments| fragments.concat());
    prop_oneof![
        text.clone().prop_map(String::into_bytes),
        text.prop_map(|body| format!("Sub s()\nReDim {body}\nEnd Sub").into_bytes()),
        prop::collection::vec(any::<u8>(), 0..40),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_file_gives_a_module_or_a_problem(sources in prop::collection::vec(sources(), 30)) {
        let names: Vec<_> = (0..sources.len()).map(|index| format!("M{index}.cls")).collect();
        let files: Vec<_> = names.iter().map(String::as_str).zip(&sources).collect();
        let project = read(&folder(&files), &Options::default());
        prop_assert_eq!(project.modules().count() + project.problems().count(), sources.len());
        prop_assert!(project.problems().all(|problem| problem.line > 0 && problem.column > 0));
    }
}
