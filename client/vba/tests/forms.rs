//! Each form that VBA source takes, beside the definitions that it gives.

mod support;

use insta::assert_snapshot;
use stillframe_proto::{Definition, Range};
use stillframe_vba::Options;
use support::{dump, dump_files, folder, read};

fn module(source: &str) -> String {
    dump_files(&[("M.bas", source)])
}

fn class(source: &str) -> String {
    dump_files(&[("C.cls", source)])
}

#[test]
fn headers_and_names() {
    let files = [
        ("A.cls", "VERSION 1.0 CLASS\r\nBEGIN\r\n  MultiUse = -1  'True\r\nEND\r\nAttribute VB_Name = \"A\"\r\nDim a"),
        ("Blank.bas", ""),
        (
            "Dlg.frm",
            "VERSION 5.00\nObject = \"{1}#2.0#0\"; \"x.ocx\"\nBegin {C62A-11CE} Dlg\n  Caption = \"End\"\n  \
             Blob = \"Dlg.frx\":0000\n  Begin VB.Label L\n    BeginProperty Font\n    EndProperty\n  End\nEnd\nDim d",
        ),
        (
            "Form_A.frm",
            "Version =21\nBegin Form\n  Tip =\"a \\\"b\"\n  Id = Begin\n    0x1f\n  End\nEnd\nCodeBehindForm\nDim f",
        ),
        ("Form_B.bas", "Version =21\nBegin Form\nEnd\n"),
        ("Old.bas", "Attribute VB_Name = \"Fresh\"\n"),
        ("Sheet1.doccls", "Option Explicit"),
    ];
    assert_snapshot!(dump_files(&files), @"
    Class A
      Variable a
    Module Blank
    Class Dlg +Predeclared
      Variable d
    Class Form_A +Predeclared
      Variable f
    Class Form_B +Predeclared
    Module Fresh
    Class Sheet1 +Predeclared +Document Directives { explicit: true, compare: Unspecified, base: 0 }
    ");
}

#[test]
fn attributes() {
    assert_snapshot!(class(r#"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = True
Attribute VB_Exposed = True
Attribute VB_Ext_KEY = "a" ,"b"
Private WithEvents src As Lib.Feed
Attribute src.VB_VarHelpID = -1
Property Let Item(v)
Attribute Item.VB_Description = "x"
Attribute Item.VB_UserMemId = 0
End Property
Property Get Item(): End Property
Function NewEnum() As IUnknown
Attribute NewEnum.VB_UserMemId = -4
End Function
"#), @"
    Class C +Predeclared +Exposed
      Private Variable src As Lib.Feed +WithEvents
      PropertyLet Item
        Parameter v
      PropertyGet Item +DefaultMember
      Function NewEnum As IUnknown
    ");
    assert_snapshot!(class("Public Value\nAttribute Value.VB_VarUserMemId = 0"), @"
    Class C
      Public Variable Value +DefaultMember
    ");
}

#[test]
fn options_and_interfaces() {
    let files = [
        ("A.bas", "Option Explicit\nOption Private Module\nOption Compare Database\nOption Base 1"),
        ("B.bas", "option compare text: option base 0"),
        ("C.cls", "Option Compare Binary\nImplements IShape\nImplements Lib.IShape"),
    ];
    assert_snapshot!(dump_files(&files), @"
    Module A +PrivateModule Directives { explicit: true, compare: Database, base: 1 }
    Module B Directives { explicit: false, compare: Text, base: 0 }
    Class C Directives { explicit: false, compare: Binary, base: 0 } implements IShape implements Lib.IShape
    ");
}

#[test]
fn lines() {
    assert_snapshot!(module("
Sub A(x, _\n  y, _  \n  z)
End Sub
' note _
Dim notDeclared
Dim a ' trailing _
  Dim norThis
'______
Dim b: Rem it's a note: Dim neither
Const C = 1 + _
  2
Property Get N(): N = 1: End Property
Sub Go
10 Dim k
Done: Dim afterLabel
  x.Rem = \"it's: Dim quoted\": Call F(a:=#1:30:00 PM#, b:=[it's]): Dim last
  Print #1, a#: Close #1
  If k Then End
20 End Sub"), @"
    Module M
      Sub A
        Parameter x
        Parameter y
        Parameter z
      Variable a
      Variable b
      Constant C = 1 + 2
      PropertyGet N
      Sub Go
        Local k
        Local afterLabel
        Local last
    ");
}

#[test]
fn every_line_end_is_one_line() {
    for end in ["\r\n", "\n", "\r"] {
        let source = ["Dim a, _", "  b ' c _", "d", "oops"].join(end);
        assert!(module(&source).starts_with("M.bas:4:1: expected a declaration"), "{end:?}");
    }
}

#[test]
fn conditional_compilation() {
    assert_snapshot!(module(r#"
#Const Win = (Mac = 0)
#Const Host = "WORD"
#Const Either = Mac Or _
    VBA7
#If Mac Then
  anything "at all
  #If Win Then
    Dim nestedInDead
  #Else
    Dim alsoDead
  #End If
  #Const Fast = 1
#ElseIf Host = "Word" Then
  #If Unset > "1" Then
    Dim unset
  #ElseIf Fast And Len(Host) = 4 Then ' comment
    Dim live
  #EndIf
#ElseIf 1 / 0 Then
#Else
  Dim late
#End If
Type T
#If Win64 Then
  p As LongLong
#Else
  p As Long
#End If
End Type
Enum E
#If Win16 Then
  Narrow
#End If
  Wide
End Enum
"#), @r#"
    Module M
      ConditionalConstant Win = True
      ConditionalConstant Host = "WORD"
      ConditionalConstant Either = 1
      ConditionalConstant Fast = 1
      Variable live
      Type T
        Field p As LongLong
      Enum E
        EnumMember Wide
    "#);
}

#[test]
fn two_headers_share_one_body() {
    assert_snapshot!(module("
#If Mac Then
Private h As Long
Function Peek(a)
#Else
Private h As String
Function Peek(a, b)
#End If
End Function"), @"
    Module M
      Private Variable h As String
      Function Peek
        Parameter a
        Parameter b
    ");
}

#[test]
fn built_in_constants_are_one_and_ordinary_constants_are_unseen() {
    assert_snapshot!(module("
Const Verbose = True
#If Not Win64 Then
Public narrow
#End If
#If Verbose Then
Public chatty
#End If"), @"
    Module M
      Constant Verbose = True
      Public Variable narrow
    ");
}

#[test]
fn a_module_overrides_a_define_which_overrides_a_built_in() {
    let files = folder(&[("M.bas", "#Const Own = 2\n#Const Seen = Own & Win64 & Win32 & Host")]);
    let defines = [("own", "1"), ("WIN64", "7"), ("Win64", "0"), ("Host", "\"Word\"")];
    let defines = defines.map(|(name, value)| (name.into(), value.into())).into();
    assert_snapshot!(dump(&files, &Options { defines, ..Options::default() }), @r#"
    Module M
      ConditionalConstant Own = 2
      ConditionalConstant Seen = "201Word"
    "#);
}

#[test]
fn procedures() {
    assert_snapshot!(class(r#"
Public Event Done(ByVal n As Long)
Private Declare PtrSafe Sub Nap Lib "k" (ByVal n As Long)
Private Declare Sub Mv Lib "k" Alias "Move" (p As Any)
Private Declare Function Untyped Lib "k" ()
Private Declare Function Ticks& CDecl Lib "k"
Friend Sub Init(Optional s = "a,b", Optional ByRef o As Object = Nothing, Optional ByVal n% = -(1 + 2))
End Sub
Private Static Function Tally(values() As Long, ParamArray rest())
End Function
Function Raw() As Byte()
End Function
Function N&(s$)
End Function
Public Property Set Owner(ByVal value As Lib.Thing) Static
End Property
"#), @r#"
    Class C
      Public Event Done
        Parameter n As Long +ByVal
      Private Declare Nap
        Parameter n As Long +ByVal
      Private Declare Mv
        Parameter p As Any
      Private Declare Untyped As Variant
      Private Declare Ticks As Long
      Friend Sub Init
        Parameter s = "a,b" +Optional
        Parameter o As Object = Nothing +Optional +ByRef
        Parameter n As Integer = -(1 + 2) +Optional +ByVal
      Private Function Tally +Static
        Parameter values As Long()
        Parameter rest As ?() +ParamArray
      Function Raw As Byte()
      Function N As Long
        Parameter s As String
      Public PropertySet Owner +Static
        Parameter value As Lib.Thing +ByVal
    "#);
}

#[test]
fn locals() {
    assert_snapshot!(module("
Sub Go()
  Dim i&, s$, buf(0 To SIZE - 1) As Byte, µ As New Collection
  Const A = 1, B As String = \"b\"
  Static calls As Long
  If i Then Dim inThen Else Dim inElse
End Sub"), @r#"
    Module M
      Sub Go
        Local i As Long
        Local s As String
        Local buf As Byte(0..SIZE - 1)
        Local µ As Collection +AsNew
        Constant A = 1
        Constant B As String = "b"
        Local calls As Long +Static
        Local inThen
        Local inElse
    "#);
}

#[test]
fn redim_declares_only_a_name_that_means_nothing_else() {
    let source = "
Private own()
Function Go(given()) As Long()
  Dim declared()
  ReDim fresh(1 To F(2, 3), 4) As Long, suffixed$(1)
  ReDim Preserve fresh(9), given(1), declared(1), own(1), Go(1), everyones(1), hidden(1)
  ReDim a.b(1), c(1).d(2), .e(1)
  If x Then ReDim first(1) Else ReDim second(2)
  Dim last
End Function";
    assert_snapshot!(dump_files(&[("M.bas", source), ("N.bas", "Public everyones()\nDim hidden()")]), @"
    Module M
      Private Variable own As ?()
      Function Go As Long()
        Parameter given As ?()
        Local declared As ?()
        Local fresh As Long()
        Local suffixed As String()
        Local hidden As ?()
        Local first As ?()
        Local second As ?()
        Local last
    Module N
      Public Variable everyones As ?()
      Variable hidden As ?()
    ");
}

#[test]
fn variables_and_constants() {
    assert_snapshot!(module(r#"
Global hits As Long
Dim plain
Private a, b As Long
Private made As New Lib.[Odd Name], list() As String
Private grid(1 To 2, 3) As Long, tag As String * SIZE
Const S$ = "x", Twice = A * 2
Public Const E As Long = vbObjectError + 1, C = Hue.Red, F = &H8000, G = &HFF&
Const T = #1/2/2020 3:04:05 PM#
"#), @r#"
    Module M
      Public Variable hits As Long
      Variable plain
      Private Variable a
      Private Variable b As Long
      Private Variable made As Lib.[Odd Name] +AsNew
      Private Variable list As String()
      Private Variable grid As Long(1..2, ..3)
      Private Variable tag As String * SIZE
      Constant S As String = "x"
      Constant Twice = A * 2
      Public Constant E As Long = vbObjectError + 1
      Public Constant C = Hue.Red
      Public Constant F = &H8000
      Public Constant G = &HFF&
      Constant T = #1/2/2020 3:04:05 PM#
    "#);
}

#[test]
fn enums_and_types() {
    assert_snapshot!(module("
Public Enum Side
  A = 4
  B
  Both = A Or B: T = VBA.vbTextCompare
  [_Last] = 9
End Enum
Private Type Entry
  Name As String * 8
  Type As Long
  End As Long
  Public As Boolean
  Attribute As Long
  marks(1 To N) As Byte
End Type
Property Get Side() As Side: End Property
Sub M(): End Sub"), @"
    Module M
      Public Enum Side
        EnumMember A = 4
        EnumMember B
        EnumMember Both = A Or B
        EnumMember T = VBA.vbTextCompare
        EnumMember _Last = 9
      Private Type Entry
        Field Name As String * 8
        Field Type As Long
        Field End As Long
        Field Public As Boolean
        Field Attribute As Long
        Field marks As Byte(1..N)
      PropertyGet Side As Side
      Sub M
    ");
}

#[test]
fn default_types() {
    assert_snapshot!(module(r#"
DefInt I-N, x
DefStr S
Dim index, other, xs(3), kept As Date, long&
Const Limit = 1.5
Declare Function Id Lib "k" ()
Function Name(size, ParamArray items()): Dim j: End Function
"#), @"
    Module M
      Variable index As Integer
      Variable other
      Variable xs As Integer(..3)
      Variable kept As Date
      Variable long As Long
      Constant Limit = 1.5
      Declare Id As Integer
      Function Name As Integer
        Parameter size As String
        Parameter items As ?() +ParamArray
        Local j As Integer
    ");
    assert_snapshot!(module("DefLng A-Z\nDim ärger"), @"
    Module M
      Variable ärger As Long
    ");
}

#[test]
fn ranges_count_utf16_units() {
    fn ranges(definition: &Definition) -> String {
        let Range { line, column, end_line, end_column } = definition.range.unwrap();
        let inner: String = definition.members.iter().map(ranges).collect();
        format!("{} {line}:{column}-{end_line}:{end_column}\n{inner}", definition.name)
    }
    let source = "  Implements I\nConst S = \"😀\", 合計 = 1 ' c\nPublic Sub Go(ByVal a, _\n\tb)\n  Dim c\nEnd Sub\n";
    let project = read(&folder(&[("C.cls", source)]), &Options::default());
    let class = project.modules().next().unwrap();
    assert_snapshot!(ranges(class), @"
    C 1:1-7:1
    S 2:1-2:15
    合計 2:17-2:23
    Go 3:1-6:8
    a 3:15-3:22
    b 4:2-4:3
    c 5:3-5:8
    ");
    let header = class.module.as_ref().unwrap();
    assert_eq!(header.interfaces[0].range, Some(Range { line: 1, column: 3, end_line: 1, end_column: 15 }));
    assert_eq!(header.source.as_ref().unwrap().text, source);
}

#[test]
fn a_property_may_end_as_a_function_or_a_sub_does() {
    let ending = |get, set| class(&format!("Property Get P()\nEnd {get}\nProperty Let P(v)\nEnd {set}"));
    assert_eq!(ending("Function", "Sub"), ending("Property", "Property"));
}
