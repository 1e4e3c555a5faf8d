//! Following lines through an edit.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use stillframe_expr::edits::successors;

#[test]
fn a_line_is_kept_replaced_or_gone() {
    for (old, new, expected) in [
        ("a\nb", "x\na\n  b\ny", &[2, 3][..]),
        ("a\nb\nc", "x\na\nB\nc", &[2, 3, 4]),
        ("a\nb\nc\nd", "a\nx\nd", &[1, 0, 0, 3]),
        ("a\r\nb\r\n", "b", &[0, 1]),
        ("a", "", &[0]),
        ("", "a", &[]),
    ] {
        assert_eq!(successors(old, new)[1..], *expected, "{old:?} to {new:?}");
    }
}

#[test]
fn every_line_has_an_answer_and_they_keep_their_order() {
    let config =
        ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() };
    proptest!(config, |(old in vec("[a-d]\n", 0..30), new in vec("[b-e]\n", 0..30))| {
        let lines = successors(&old.concat(), &new.concat());
        prop_assert_eq!(lines.len(), old.len() + 1);
        let kept = lines.into_iter().filter(|it| *it > 0).chain([new.len() as u32 + 1]);
        prop_assert!(kept.is_sorted_by(|one, next| one < next));
    });
}
