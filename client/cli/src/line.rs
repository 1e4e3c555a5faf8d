//! A line of an answer, in parts that may have a colour.

use clap::builder::styling::{AnsiColor, Style};

/// What a part is. Each has a colour of the terminal's own palette, and so suits its theme.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Heading,
    Faint,
    Position,
    Value,
    Fault,
    Notice,
}

#[derive(Clone, Default)]
pub struct Line(pub Vec<(Tone, String)>);

impl Tone {
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Position => AnsiColor::Cyan.on_default(),
            Self::Value => AnsiColor::Green.on_default(),
            Self::Fault => AnsiColor::Red.on_default(),
            Self::Notice => AnsiColor::Yellow.on_default(),
        }
    }
}

impl Line {
    pub fn of(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.0.push((tone, text.into()));
        self
    }

    pub fn then(mut self, rest: impl Into<Self>) -> Self {
        self.0.extend(rest.into().0);
        self
    }
}

impl<T: Into<String>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::of(Tone::Plain, text)
    }
}
