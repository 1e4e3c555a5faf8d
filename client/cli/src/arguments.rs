//! The command line. The comments here are its help text.

mod questions;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, builder::NonEmptyStringValueParser};
use stillframe_client::{proto::Position, questions::Misspelt};

pub use self::questions::*;

const GLOBAL: &str = "Global options";

#[derive(Parser)]
#[command(version, about, after_help = "Exit status: 0 success, 1 a failure or a negative answer, 2 a usage error.")]
pub struct Arguments {
    /// The session's name or UUID [default: the newest session that is no child]
    #[arg(long, global = true, help_heading = GLOBAL, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub session: Option<String>,
    /// Print JSON, for scripts
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon
    Serve(Box<Serve>),
    /// Exit with 0 only if the daemon is serving
    Health,
    /// Print the bearer token
    Token {
        /// The one that can inspect, but not change or evaluate
        #[arg(long)]
        read_only: bool,
    },
    /// List the sessions, newest first
    Sessions,
    /// Create or update a session from VBA source
    Load(Load),
    /// Make a session of an export. It keeps its name unless --session gives another
    Import {
        /// An exported session, or a whole set of module files, or their folder
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Never write the session to disk
        #[arg(long)]
        ephemeral: bool,
    },
    #[command(flatten)]
    InSession(SessionCommand),
    /// Make private symbols shared, or shared ones private, in a session or in module files
    Rescope(Rescope),
    /// Debug at a prompt, forwards and backwards: a command, a recording, or else a session
    Debug(Debug),
    /// Serve a coding agent over the Model Context Protocol, on standard input and output
    Mcp,
    /// Run the debug adapter for an editor, on standard input and output
    Dap,
    /// Write a program's recordings to files once it has ended, for `python -m stillframe --out`
    #[command(hide = true)]
    Courier(Box<Courier>),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Debug {
    /// Run the command at full speed, with no past
    #[arg(long, requires = "command")]
    pub no_record: bool,
    /// Have steps pass over libraries
    #[arg(long)]
    pub just_my_code: bool,
    /// A command to launch, such as `python3 app.py`, or a .stillframe file to open
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Courier {
    /// It is no longer the program's child
    #[arg(long)]
    pub detached: bool,
    #[command(flatten)]
    pub options: stillframe_server::Options,
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Drop a session's frames, objects and values
    Reset,
    /// Mark a session so that it never expires, and loses none of its history
    Keep {
        /// Take the mark away
        #[arg(long)]
        undo: bool,
    },
    /// Delete a session
    Close,
    /// Write a session, with its sources and history, to one file
    Export {
        file: PathBuf,
        /// Write its symbols as module files, for `rescope`, to the folder FILE
        #[arg(long)]
        modules: bool,
        #[command(flatten)]
        at: AtRevision,
    },
    /// Copy a session
    Fork {
        /// The copy's name
        name: String,
        #[command(flatten)]
        at: AtRevision,
    },
    /// Store a value in a variable, field or element
    Set {
        /// Such as 'Ledger.totals(3).count'
        #[arg(value_name = "EXPR")]
        expression: String,
        /// An expression, such as 42, '"text"' or Nothing
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        origin: Origin,
    },
    /// List the main project's modules and classes
    Modules(At),
    /// List a module's declarations
    Members {
        module: String,
        #[command(flatten)]
        at: At,
    },
    /// Say what a name means
    Resolve {
        /// A name, possibly qualified: Post, Ledger.Post
        name: String,
        /// What kind of thing is wanted
        #[arg(long, value_enum, default_value_t)]
        context: Context,
        #[command(flatten)]
        standpoint: Standpoint,
    },
    /// Print the value of a variable or an expression
    Get {
        /// Such as 'Ledger.totals(3).count'
        #[arg(value_name = "EXPR", allow_negative_numbers = true)]
        expression: String,
        #[command(flatten)]
        standpoint: Standpoint,
    },
    /// List the writes to a variable, field or element, newest first
    History {
        /// Such as 'Ledger.totals(3).count'
        #[arg(value_name = "EXPR")]
        expression: String,
        #[command(flatten)]
        part: Part,
        #[command(flatten)]
        standpoint: Standpoint,
    },
    #[command(flatten)]
    Ask(Question),
    /// Show every stack's frames and their variables
    Stack(At),
    /// Count objects by class, and list leaked cycles
    Heap(At),
    /// Show the path that keeps an object alive
    Why {
        /// An id such as 12 or Account#12, or an expression that holds the object
        object: String,
        #[command(flatten)]
        standpoint: Standpoint,
    },
    /// List the procedures and declarations that name a symbol
    Uses {
        /// A path such as Ledger.Post, or a name as code would write it
        name: String,
        #[command(flatten)]
        standpoint: Standpoint,
    },
}

#[derive(Args)]
pub struct Rescope {
    /// Share a module's private variable, procedure or type (repeatable)
    #[arg(long, value_name = "PATH")]
    pub globalize: Vec<String>,
    /// Make a shared one private to a module (repeatable)
    #[arg(long, value_name = "PATH=MODULE", value_parser = pair)]
    pub filize: Vec<(String, String)>,
    /// Say what would move, and move nothing
    #[arg(long)]
    pub dry_run: bool,
    /// List the shared symbols that only one module uses
    #[arg(long, conflicts_with_all = ["globalize", "filize", "dry_run", "files"])]
    pub suggest: bool,
    /// Needs no daemon: each file of `export --modules` and a new one to write, or their folder and another
    #[arg(value_name = "IN OUT")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Serve {
    /// Load this VBA project before serving
    #[arg(long, value_name = "DIR", env = "STILLFRAME_LOAD")]
    pub load: Option<PathBuf>,
    /// How the log on standard error is written
    #[arg(long, env = "STILLFRAME_LOG_FORMAT", value_enum, value_name = "FORMAT", default_value_t = LogFormat::Text)]
    pub log_format: LogFormat,
    #[command(flatten)]
    pub options: stillframe_server::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object on each line
    Json,
}

#[derive(Args, Clone, Default)]
pub struct Load {
    /// A folder of VBA source, or one file. It names the session unless --session does
    pub path: PathBuf,
    /// Set a conditional constant (repeatable)
    #[arg(long = "define", value_name = "NAME=VALUE", value_parser = pair)]
    pub defines: Vec<(String, String)>,
    /// Load a folder as a library that the project references (repeatable, highest priority first)
    #[arg(long = "reference", value_name = "DIR")]
    pub references: Vec<PathBuf>,
    /// The files' encoding, such as shift_jis [default: detected]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
    /// Drop a constant, a library or the encoding that the session has from an earlier load (repeatable)
    #[arg(long, value_name = "NAME")]
    pub forget: Vec<String>,
    /// Stay, and load again after each save
    #[arg(long)]
    pub watch: bool,
    /// Say what would change, and change nothing
    #[arg(long, conflicts_with = "watch")]
    pub dry_run: bool,
    /// If the session is new, never write it to disk
    #[arg(long)]
    pub ephemeral: bool,
}

#[derive(Args)]
pub struct AtRevision {
    /// Take the session as it stood at this revision
    #[arg(long = "at", value_name = "REVISION")]
    pub revision: Option<u64>,
}

#[derive(Args, Default)]
pub struct At {
    /// Read the past: a revision, or a step within its batch as `history` prints it
    #[arg(long = "at", value_name = "REVISION[.STEP]", value_parser = position)]
    pub position: Option<Position>,
}

#[derive(Args)]
pub struct Standpoint {
    #[command(flatten)]
    pub origin: Origin,
    #[command(flatten)]
    pub at: At,
}

#[derive(Args, Default)]
pub struct Origin {
    /// Look names up as code in this module or procedure would
    #[arg(long, value_name = "MODULE[.PROC]")]
    pub from: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Context {
    /// In an expression
    #[default]
    Value,
    /// After As or New
    Type,
    /// In an #If
    Conditional,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err("write a name, then `=`, then the rest"),
    }
}

fn position(text: &str) -> Result<Position, Misspelt> {
    text.parse::<stillframe_client::questions::At>().map(Into::into)
}
