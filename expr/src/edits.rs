//! How a line is followed through an edit, which is the same in a live program and in its past.

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// For each line of the old text, counted from 1, the same line in the new or the one that has taken its place. It is
/// zero for a line that is gone.
pub fn successors(old: &str, new: &str) -> Vec<u32> {
    let mut input = InternedInput::default();
    // A line that is only indented anew is the same statement.
    input.update_before(old.lines().map(str::trim));
    input.update_after(new.lines().map(str::trim));
    // The other algorithms take quadratic time on some texts.
    let diff = Diff::compute(Algorithm::Myers, &input);
    let (mut lines, mut next) = (vec![0], 1);
    for hunk in diff.hunks().filter(|hunk| hunk.before.len() != hunk.after.len()) {
        lines.extend(next..=hunk.after.start);
        lines.extend(hunk.before.map(|_| 0));
        next = hunk.after.end + 1;
    }
    lines.extend(next..=input.after.len() as u32);
    lines
}
