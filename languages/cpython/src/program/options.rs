//! The command line.

const USAGE: &str = "usage: python -m stillframe [OPTION ...] (SCRIPT | -m MODULE) [ARG ...]";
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
  -m                        run a module, as `python -m` does";

#[derive(Default)]
pub struct Options {
    pub session: Option<String>,
    pub waits: bool,
    pub is_ephemeral: bool,
    pub records: bool,
    pub records_secrets: bool,
    pub limit: Option<usize>,
    pub libraries: Option<Vec<String>>,
    pub is_module: bool,
    /// The index of the script or module, which its own arguments follow.
    pub program: usize,
}

/// What to print instead of running anything, and the exit status.
pub struct Refusal(pub String, pub i32);

impl Refusal {
    pub fn of_usage(problem: &str) -> Self {
        Self(format!("{USAGE}\npython -m stillframe: error: {problem}"), 2)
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
                ("-m", None) => options.is_module = true,
                ("--wait", None) => options.waits = true,
                ("--ephemeral", None) => options.is_ephemeral = true,
                ("--record", None) => options.records = true,
                ("--record-secrets", None) => options.records_secrets = true,
                ("--session", _) => options.session = Some(value()?.into()),
                ("--record-libraries", _) => {
                    options.libraries = Some(value()?.split(',').map(|it| it.trim().into()).collect())
                }
                ("--record-limit", _) => {
                    let count = value()?;
                    options.limit = Some(
                        count.parse().map_err(|_| Refusal::of_usage(&format!("'{count}' is not a whole number")))?,
                    );
                }
                _ => return Err(Refusal::of_usage(&format!("unrecognized argument: {argument}"))),
            }
        }
        options.records |= options.records_secrets || options.limit.is_some() || options.libraries.is_some();
        options.program = rest.next().ok_or_else(|| Refusal::of_usage("name a script, or a module after -m"))?.0;
        Ok(options)
    }
}
