//! Skips what an editor writes above the code: a class's flags, or a form's controls.

use super::lexer::Lexer;
use super::statement::Statement;
use super::{FileKind, Result};

/// Moves the lexer past the header, if there is one, and says what kind of file has such a header.
pub fn skip_header(lexer: &mut Lexer) -> Result<Option<FileKind>> {
    let mut statement = Statement::default();
    let mut ahead = lexer.clone();
    statement.read(&mut ahead);
    if !statement.eat("Version") {
        return Ok(None);
    }
    if statement.eat("=") {
        // Access marks where the code starts, in a form that has any.
        while statement.read(lexer) && !statement.eat("CodeBehindForm") {}
        return Ok(Some(FileKind::Form));
    }
    let kind = if statement.rest().iter().any(|token| token.is("Class")) { FileKind::Class } else { FileKind::Form };
    let mut open_blocks = Vec::new();
    loop {
        *lexer = ahead.clone();
        let has_more = statement.read(&mut ahead);
        match open_blocks.last() {
            _ if statement.starts_with(&["Begin"]) => open_blocks.push(statement.position()),
            // A form lists the libraries of its controls.
            None if statement.starts_with(&["Object", "="]) => {}
            None => return Ok(Some(kind)),
            Some(start) if !has_more => return Err(start.fault("this `Begin` has no `End`")),
            Some(_) if statement.eat("End") => _ = open_blocks.pop(),
            Some(_) => {}
        }
    }
}
