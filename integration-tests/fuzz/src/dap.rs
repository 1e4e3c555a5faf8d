//! What an editor writes to the adapter.

use std::io::{BufRead, BufReader, ErrorKind};

use stillframe_dap::fuzzing::{Editor, Message, arguments::*, read_message};

use crate::{Seeds, Target, text};

pub const TARGET: Target = Target {
    name: "dap",
    check,
    seeds,
    mutate: |input, rng, mutate_bytes| text::mutate(input, WORDS, rng, mutate_bytes),
};

const WORDS: &str = "Content-Length: |Content-Type: |\r\n|\r\n\r\n|16777216|18446744073709551616|-1|1e999|null|true|\
    [|]|{|}|{\"a\":|\\ud800|\\u0000|\"\"|,";

const ARGUMENTS: [&str; 6] = [
    r#"{"linesStartAt1":false,"columnsStartAt1":true,"pathFormat":"uri","supportsVariablePaging":true}"#,
    r#"{"command":["a"],"cwd":"/","env":{"A":null},"console":"integratedTerminal","noDebug":true,"session":"s"}"#,
    r#"{"pathMappings":[{"localRoot":"/a","remoteRoot":"/b"}],"justMyCode":true,"filters":["a"],"requestId":1}"#,
    r#"{"source":{"path":"a"},"line":1,"breakpoints":[{"line":1,"name":"f","dataId":"1","hitCondition":"2"}]}"#,
    r#"{"variablesReference":1,"filter":"named","start":0,"count":9,"name":"a","value":"1","expression":"a"}"#,
    r#"{"threadId":1,"frameId":2,"targetId":3,"levels":4,"text":"a.","column":3,"terminateDebuggee":false}"#,
];

fn seeds() -> Seeds {
    let requests = ARGUMENTS.map(|it| format!(r#"{{"seq":1,"type":"request","command":"c","arguments":{it}}}"#));
    let contents = requests.into_iter().chain([r#"{"type":"response","success":false,"message":"no"}"#.into()]);
    Box::new(contents.map(String::into_bytes).flat_map(|content| [framed(&content).repeat(2), content]))
}

/// The input is taken as a stream, and as one message's content.
fn check(input: &[u8]) {
    let byte_by_byte = read_all(BufReader::with_capacity(1, input));
    assert_eq!(read_all(input), byte_by_byte, "the messages depend on how their bytes arrive");

    let stream = [&framed(input), &b"next"[..]].concat();
    let mut rest = &stream[..];
    if let Ok(Some(message)) = read_message(&mut rest) {
        read_arguments(message);
    }
    assert_eq!(rest, b"next", "a message does not end where its header says");
}

fn framed(content: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", content.len()).as_bytes(), content].concat()
}

fn read_all(mut stream: impl BufRead) -> Vec<String> {
    let mut heard = Vec::new();
    loop {
        match read_message(&mut stream) {
            Ok(None) => return heard,
            Ok(Some(Message::Request(request))) => heard.push(format!("{} {}", request.ticket.seq, request.command())),
            Ok(Some(Message::Response(it))) => heard.push(format!("{} {:?}", it.success, it.message)),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
                heard.push(error.to_string());
                return heard;
            }
        }
    }
}

fn read_arguments(message: Message) {
    let Message::Request(request) = message else { return };
    macro_rules! read_as {
        ($($type:ty)*) => { $(_ = request.arguments::<$type>();)* };
    }
    read_as! {
        Editor Attach Launch Disconnect Cancel Thread Frame GotoTargets Goto SetBreakpoints SetFunctionBreakpoints
        DataBreakpointInfo SetDataBreakpoints SetExceptionBreakpoints BreakpointLocations GetSource Modules StackTrace
        Variables SetVariable Evaluate SetExpression Completions
    }
}
