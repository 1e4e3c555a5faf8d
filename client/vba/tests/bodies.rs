//! What is read from a procedure's body: its statements, the names that it uses, and its digest.

#[allow(dead_code)]
mod support;

use insta::assert_snapshot;
use stillframe_proto::{Content, ContentKind, Definition, Range};
use stillframe_vba::Options;

fn module_with(source: &str, options: &Options) -> Definition {
    let project = support::read(&support::folder(&[("M.bas", source)]), options);
    assert_eq!(project.problems().next(), None);
    project.modules().next().unwrap().clone()
}

fn content_with(source: &str, options: &Options) -> Content {
    module_with(source, options).members.pop().unwrap().content.unwrap()
}

/// The values that a body uses, then `;` and the types if there are any.
fn uses(body: &str) -> String {
    let content = content_with(&format!("Function Own(given)\n{body}\nEnd Function"), &Options::default());
    let lists = [content.uses.join(" "), content.type_uses.join(" ")];
    lists.join("; ").trim_end_matches("; ").into()
}

/// Each statement's line, and the text of its range.
fn statements(source: &str) -> String {
    let lines: Vec<_> = source.lines().collect();
    let offset = |line: u32, column: u32| {
        lines[..line as usize - 1].iter().map(|line| line.len() + 1).sum::<usize>() + column as usize - 1
    };
    let show = |Range { line, column, end_line, end_column }| {
        format!("{line} {}\n", &source[offset(line, column)..offset(end_line, end_column)].replace('\n', "⏎"))
    };
    let header = module_with(source, &Options::default()).module.unwrap();
    header.source.unwrap().statements.into_iter().map(show).collect()
}

#[test]
fn statements_are_what_runs() {
    assert_snapshot!(statements("\
Dim outside
Sub A(x)
    Dim a: Const B = 1: Static c ' nothing runs here
    ReDim d(3)
Again:
10  x = 1 + _
        2: Tick
    If x Then Tick: Tock Else Dim e: x.Else = 2
    If x Then
    ElseIf a Then
    Else: Tick
    End If
    Select Case x
        Case 1: Exit Sub
        Case Else
    End Select
    Do: With x: End With
    Loop: Tick: Tock
#If Mac Then
    Dead
#End If
End Sub
Function F(): End Function"), @"
    4 ReDim d(3)
    6 x = 1 + _⏎        2
    7 Tick
    8 If x Then
    8 Tick
    8 Tock
    8 x.Else = 2
    9 If x Then
    10 ElseIf a Then
    11 Tick
    13 Select Case x
    14 Case 1
    14 Exit Sub
    17 Do
    17 With x
    17 End With
    18 Loop
    18 Tick
    18 Tock
    22 End Sub
    23 End Function
    ");
}

#[test]
fn uses_are_distinct_chains_as_written() {
    for (body, expected) in [
        ("total = TOTAL + Ledger.Post(n).x + ledger.post(1)", "total Ledger.Post n"),
        ("Lib.Module.record.field.deeper = rows(i).cell", "Lib.Module.record rows i"),
        ("Ledger _\n .Post a\nLedger. _\n Undo", "Ledger.Post a Ledger.Undo"),
        ("x = Left$(s$, n%) & big& + rate! * cost@ / y#", "x Left s n big rate cost y"),
        ("[My Module].[Next] = [If] + [given]", "[My Module].[Next] [If]"),
        ("Start AddressOf Timers.Tick", "Start Timers.Tick"),
        ("Größe = GRÖßE + 合計", "Größe 合計"),
        ("If a Then b Else If c Then d", "a b c d"),
        ("#If Mac Then\ndead\n#Else\nlive\n#End If", "live"),
    ] {
        assert_eq!(uses(body), expected, "{body}");
    }
}

#[test]
fn what_is_no_use() {
    for (body, expected) in [
        ("Dim k(SIZE) As T: Const C = D\nk(C) = given.x: K = GIVEN", ""),
        ("Own = 1: Own.x = 2", ""),
        ("With sheet\n.Cells(r).Value = !Field\nShow .Title, rs!Name, Me.Size\nEnd With", "sheet r Show rs"),
        ("Send Text:=body, Loud:=True", "Send body"),
        ("On Error GoTo Fail\nOn n GoSub One, Two\nFail:\nIf a Then Resume Fail Else b\nExit Function", "n a b"),
        ("x = &HFF& + &O17 + 1E5 + 1.5D-3 + #1/2/2020# & \"text\" ' comment", "x"),
        ("For i = 1 To n Step 2: Next i: Debug.Print Nothing Is Null", "i n"),
        ("Open path For Binary Access Read As #file Len = size\nLine Input #file, row", "path file size row"),
    ] {
        assert_eq!(uses(body), expected, "{body}");
    }
}

#[test]
fn a_word_that_may_be_a_name_is_a_use() {
    for (body, expected) in [
        ("Own = Own(1)", "Own"),
        ("early = 1\nDim early", "early"),
        ("ReDim Preserve table(size)", "table size"),
        ("a = 1: Tick: Tock", "a Tick Tock"),
        ("Name old As fresh: Line = Error", "Name old fresh Line Error"),
        ("For given = 1 To 2 * Step: Next", "Step"),
        ("For given = 1 To 2 Step Step: Next", "Step"),
        ("given = \"a\"&Hello &O & Face", "Hello O Face"),
    ] {
        assert_eq!(uses(body), expected, "{body}");
    }
}

#[test]
fn type_uses() {
    for (body, expected) in [
        ("Set a = New Lib.Feed: Set Feed = New Feed: Set a = New given", "a Feed; Lib.Feed Feed given"),
        ("If TypeOf Pick(a Is b).c Is Shape And d Is e Then f", "Pick a b d e f; Shape"),
        ("ReDim a(n) As Point, b(1) As String * SIZE, c(1) As New Account", "a n b SIZE c; Point Account"),
    ] {
        assert_eq!(uses(body), expected, "{body}");
    }
}

#[test]
fn the_digest_follows_the_procedure_and_nothing_around_it() {
    let content = |source| content_with(source, &Options::default());
    let first = content("Sub A()\n  x = 1\nEnd Sub");
    assert_eq!(first.kind(), ContentKind::Source);
    // A stored session holds digests, so another way to compute them would make every procedure look edited.
    assert_snapshot!(format!("{:02x?}", first.data), @"[92, ee, 85, 39, 06, d5, cf, 4f]");
    assert_eq!(content("Dim x ' above\n\nSub A()\n  x = 1\nEnd Sub ' below\n"), first);
    for edited in ["Sub A()\n  x = 2\nEnd Sub", "Sub A()\n  x = 1 ' why\nEnd Sub", "Private Sub A()\n  x = 1\nEnd Sub"]
    {
        assert_ne!(content(edited).data, first.data, "{edited}");
    }
}

#[test]
fn the_digest_follows_a_conditional_constant() {
    let source = "Sub A()\n#If Trace Then\nx = 1\n#Else\nx = 2\n#End If\nEnd Sub";
    let traced = Options { defines: vec![("Trace".into(), "1".into())], ..Options::default() };
    assert_ne!(content_with(source, &traced), content_with(source, &Options::default()));
}
