//! Small maps mostly serve as records, and have the same few keys. So they share them, which changes no answer.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use arcstr::ArcStr;

use super::recent::Recent;

const LONGEST_SHARED: usize = 32;
/// A key with so many holders is kept for good, and its copies are no longer counted. Each count is an atomic write,
/// which must wait for the stores before it.
const COMMON: usize = 1_000;
/// They take about a megabyte.
const MOST_KEPT: usize = 16_384;

pub(super) fn shared(text: ArcStr) -> ArcStr {
    thread_local!(static RECENT: Recent<ArcStr> = Recent::new());
    if text.len() > LONGEST_SHARED {
        return text;
    }
    let key = RECENT.with(|recent| recent.share(text, |text| kept().get(&text).cloned().unwrap_or(text)));
    if ArcStr::strong_count(&key).is_some_and(|holders| holders >= COMMON) {
        let mut kept = kept();
        if kept.len() < MOST_KEPT && kept.insert(key.clone()) {
            key.leak();
        }
    }
    key
}

fn kept() -> MutexGuard<'static, BTreeSet<ArcStr>> {
    static KEPT: Mutex<BTreeSet<ArcStr>> = Mutex::new(BTreeSet::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_common_keys_are_kept_each_once_and_only_so_many() {
        let is_kept = |text: &str, holders| {
            let key = shared(text.into());
            let _holders = vec![key; holders];
            ArcStr::is_static(&shared(text.into()))
        };
        assert!(!is_kept("rare", COMMON / 2));
        assert!(!is_kept(&"long".repeat(9), COMMON));
        assert!(is_kept("common", COMMON));
        let elsewhere = std::thread::spawn(|| shared("common".into())).join().unwrap();
        assert!(ArcStr::ptr_eq(&elsewhere, &shared("common".into())));
        assert_eq!((0..MOST_KEPT + 10).filter(|number| is_kept(&number.to_string(), COMMON)).count(), MOST_KEPT - 1);
    }
}
