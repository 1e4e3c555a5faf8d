//! The rows that have a target. `chart.py` finds them by this header.

use std::fmt::Display;

pub fn header() {
    println!("| Work | Stillframe | Beside | Ratio | Target |\n|---|--:|--:|--:|--:|");
}

/// Against a target that is no multiple, the ratio is the figure over the target.
pub fn row(work: &str, ours: impl Display, beside: impl Display, ratio: f64, target: &str) {
    println!("| {work} | {ours} | {beside} | {ratio:.2}x | {target} |");
}
