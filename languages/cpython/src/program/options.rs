//! The command line.

use std::{path::PathBuf, str::FromStr};

const USAGE: &str = "usage: python -m stillframe [OPTION ...] ((SCRIPT | -m MODULE | -c CODE) [ARG ...] | --pid PID)";
const HELP: &str = "Runs a Python program in a session that an IDE can attach to.

options:
  -h, --help                show this help
  --session NAME            the session's name (default: the program's)
  --wait                    run nothing until an IDE has set its breakpoints
  --ephemeral               never write the session to disk
  --record                  keep every line and change, to step back through
  --record-limit N          record, and follow at most N objects, items, entries and fields (default: all)
  --record-libraries NAMES  record only these libraries, with their imports, such as `json,email.utils`, or `none`
  --record-secrets          record, and withhold nothing that looks secret
  --out FILE                record, and write the recording to a file at the end; no daemon need be running
  --no-children             do not debug the Python processes that it starts
  --no-edit                 do not apply the files that are saved while it runs
  --pid PID                 debug a process that is running already, on Python 3.14 or later
  -m                        run a module, as `python -m` does
  -c                        run some code, as `python -c` does";

#[derive(Clone, Default)]
pub struct Options {
    pub session: Option<String>,
    pub waits: bool,
    pub is_ephemeral: bool,
    pub records: bool,
    pub records_secrets: bool,
    pub limit: Option<usize>,
    pub libraries: Option<Vec<String>>,
    pub out: Option<PathBuf>,
    pub ignores_children: bool,
    pub ignores_edits: bool,
    pub pid: Option<u32>,
    /// The session serves only for the tests that are kept of it, or is the child of such a one.
    pub is_scratch: bool,
    /// These two are for a child: the id of its parent's session, and the home of its daemon.
    pub parent: Option<String>,
    pub home: Option<PathBuf>,
    pub form: Form,
    /// The index of the program, which its own arguments follow.
    pub program: Option<usize>,
}

/// What names the program.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Script,
    Module,
    Code,
}

/// What to print instead of running anything, and the exit status.
pub struct Refusal(pub String, pub i32);

impl Refusal {
    pub fn of_usage(problem: &str) -> Self {
        Self(format!("{USAGE}\npython -m stillframe: error: {problem}"), 2)
    }

    pub fn problem(&self) -> &str {
        self.0.split_once("error: ").map_or(&self.0, |(_, problem)| problem)
    }
}

impl Options {
    /// The first argument is the name of this program.
    pub fn parse(arguments: &[String]) -> Result<Self, Refusal> {
        let (mut options, mut rest) = (Self::default(), arguments.iter().enumerate().skip(1).peekable());
        while let Some((_, argument)) = rest.next_if(|(_, it)| it.starts_with('-')) {
            let (name, attached) =
                argument.split_once('=').map_or((argument.as_str(), None), |(name, value)| (name, Some(value)));
            let mut value = || {
                let next = || rest.next_if(|(_, it)| !it.starts_with("--")).map(|(_, it)| it.as_str());
                attached.or_else(next).ok_or_else(|| Refusal::of_usage(&format!("{name} needs a value")))
            };
            match (name, attached) {
                ("--", None) => break,
                ("-h" | "--help", None) => return Err(Refusal(format!("{USAGE}\n\n{HELP}"), 0)),
                ("-m", None) => options.form = Form::Module,
                ("-c", None) => {
                    options.form = Form::Code;
                    break;
                }
                ("--no-children", None) => options.ignores_children = true,
                ("--scratch", None) => options.is_scratch = true,
                ("--no-edit", None) => options.ignores_edits = true,
                ("--out", _) => options.out = Some(value()?.into()),
                ("--pid", _) => options.pid = Some(number(value()?)?),
                ("--parent", _) => options.parent = Some(value()?.into()),
                ("--home", _) => options.home = Some(value()?.into()),
                ("--wait", None) => options.waits = true,
                ("--ephemeral", None) => options.is_ephemeral = true,
                ("--record", None) => options.records = true,
                ("--record-secrets", None) => options.records_secrets = true,
                ("--session", _) => options.session = Some(value()?.into()),
                ("--record-libraries", _) => {
                    options.libraries = Some(value()?.split(',').map(|it| it.trim().into()).collect())
                }
                ("--record-limit", _) => options.limit = Some(number(value()?)?),
                _ => return Err(Refusal::of_usage(&format!("unrecognized argument: {argument}"))),
            }
        }
        options.records |= options.records_secrets || options.limit.is_some() || options.libraries.is_some();
        options.records |= options.out.is_some();
        options.program = rest.next().map(|(index, _)| index);
        Ok(options)
    }

    /// What [`parse`](Self::parse) reads as these, for another process.
    pub fn arguments(&self) -> Vec<String> {
        let switches = [
            ("--wait", self.waits),
            ("--ephemeral", self.is_ephemeral),
            ("--record", self.records),
            ("--record-secrets", self.records && self.records_secrets),
            ("--no-children", self.ignores_children),
            ("--scratch", self.is_scratch),
            ("--no-edit", self.ignores_edits),
        ];
        let of_path = |path: &Option<PathBuf>| path.as_ref().map(|it| it.to_string_lossy().into_owned());
        let values = [
            ("--session", self.session.clone()),
            ("--record-limit", self.limit.filter(|_| self.records).map(|it| it.to_string())),
            ("--record-libraries", self.libraries.as_ref().filter(|_| self.records).map(|it| it.join(","))),
            ("--out", of_path(&self.out)),
            ("--parent", self.parent.clone()),
            ("--home", of_path(&self.home)),
        ];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.into());
        switches.chain(values.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)))).collect()
    }
}

fn number<T: FromStr>(text: &str) -> Result<T, Refusal> {
    text.parse().map_err(|_| Refusal::of_usage(&format!("'{text}' is not a whole number")))
}
