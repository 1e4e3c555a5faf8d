//! A folder of VBA source, read and then loaded. A form feed starts the next file.

use std::fs;

use stillframe_engine::{Profile, Session, Settings, Terms};
use stillframe_proto::{self as pb, Reason};
use stillframe_vba::Options;

use crate::{
    Seeds, Target, in_repository, reads,
    sessions::{self, LIMITS},
    text,
};

pub const TARGET: Target = Target {
    name: "vba",
    check,
    seeds,
    mutate: |input, rng, mutate_bytes| text::mutate(input, WORDS, rng, mutate_bytes),
};

const FILES: [&str; 3] = ["M.bas", "C.cls", "F.frm"];

/// Where a declaration may stand, and with which modifiers. The reader itself finds bad syntax and repeats.
const LEFT_TO_THE_DAEMON: [Reason; 3] = [Reason::WrongKind, Reason::BadRequest, Reason::LimitExceeded];

const WORDS: &str = "Sub |Function |Property Get |Property Let |Property Set |End |\nEnd Sub\n|\nSub s()\n|\nDim |\
    \nConst c = |\nReDim |Preserve |Static |\nEnum |\nType |\nEvent |\nImplements |Public |Private |Friend |Global |\
    \x20As |New |WithEvents |String * |Long|Variant|Optional |ByVal |ByRef |ParamArray |Declare |PtrSafe |Lib |Alias |\
    \nDefInt |\nOption |\nAttribute |VB_Name|VB_UserMemId|VB_PredeclaredId|Version |Begin |\n#If | Then|\n#Else|\
    \n#ElseIf |\n#End If|\n#Const |If |Else |For |Next |With |Case |Call |Set |GoTo |AddressOf |TypeOf |Rem | To | _\n|\
    \n|\r|:|:=|'|\"|#|(|)|()|[|]|,|.|!|=|&|$|%|é|😀|İ|\u{a0}|\u{3000}|\u{feff}|\x0c";

const SAMPLES: [&str; 4] = [
    "Option Base 1\nDefInt A-C\n#Const X = 1\n#If X And Win64 Then\nConst N% = 2, S = \"é\" & N\n#ElseIf Mac Then\n\
     #Else\n#End If\nEnum E\nA = N\n[B c]\nEnd Enum\nType T\nf(N To 3) As String * N\ng As E\nEnd Type\nDim t(2) As T",
    "Private Declare PtrSafe Function D Lib \"k\" Alias \"e\" (ByVal a As LongPtr, b As Any) As Long\n\
     Static Function F$(Optional a = 1, _\n ParamArray r())\n10 ReDim Preserve q(1) As Long: Rem x\n\
     l: If a Then F = #1/2/2003# Else Call D(b:=.x!y)\nDim o As New C\nEnd Function",
    "Public v\x0cVERSION 1.0 CLASS\nBEGIN\n  MultiUse = -1\nEND\nAttribute VB_PredeclaredId = True\nImplements F\n\
     Event E(a)\nDim WithEvents w As C\nSub w_E(a)\nEnd Sub\nProperty Get P()\nAttribute P.VB_UserMemId = 0\n\
     End Property\nProperty Let P(v)\nReDim v(1)\nEnd Property",
    "\x0c\x0cVERSION 5.00\nBegin {C62A69F0} F\n  Caption = \"a\"\n  Begin VB.Label L\n  End\nEnd\n\
     Attribute VB_Name = \"F\"\nOption Compare Text\nPublic Sub Show()\nEnd Sub",
];

fn seeds() -> Seeds {
    let examples = fs::read_dir(in_repository("examples/ledger")).unwrap();
    Box::new(SAMPLES.into_iter().map(Vec::from).chain(examples.filter_map(|file| fs::read(file.unwrap().path()).ok())))
}

fn check(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = FILES.into_iter().zip(input.split(|byte| *byte == b'\x0c')).collect();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let project = stillframe_vba::read(folder.path(), &Options::default(), &|_, _| {}).unwrap();
    assert_eq!(project.modules().count() + project.problems().count(), files.len(), "a file is unaccounted for");
    assert!(project.problems().all(|problem| problem.line > 0 && problem.column > 0), "a problem has no position");

    let mut session = Session::new(Profile::VBA, Settings::default(), LIMITS);
    project.modules().for_each(|module| load(&mut session, module));
    reads::everything(session.state());
}

fn load(session: &mut Session, module: &pb::Definition) {
    let source = module.module.as_ref().and_then(|header| header.source.as_ref()).unwrap();
    let lines: Vec<_> =
        source.text.replace("\r\n", "\n").split(['\r', '\n']).map(|it| it.encode_utf16().count()).collect();
    for range in source.statements.iter().chain(module.members.iter().flat_map(|member| &member.range)) {
        let ends = [(range.line, range.column), (range.end_line, range.end_column)];
        let is_inside = |(line, column): (u32, u32)| (1..=lines[line as usize - 1] + 1).contains(&(column as usize));
        assert!(ends.is_sorted() && ends.into_iter().all(is_inside), "{range:?} is not in the text");
    }

    let replace = pb::ReplaceModuleRequest { definition: Some(module.clone()), ..Default::default() };
    match sessions::apply(session, Terms::default(), replace.clone().into()) {
        Err(failure) => assert!(LEFT_TO_THE_DAEMON.contains(&failure.reason), "the reader let through {failure:?}"),
        Ok(()) => {
            let revision = session.state().revision();
            sessions::apply(session, Terms::default(), replace.into()).unwrap();
            assert_eq!(session.state().revision(), revision, "loading the same text again changes the session");
        }
    }
}
