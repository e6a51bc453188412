// SPDX-License-Identifier: GPL-2.0-only
// Formatting, maps and sorting: most of its time is in Rust's standard library.
use std::collections::BTreeMap;

#[inline(never)]
#[no_mangle]
pub fn make_words() -> Vec<String> {
    (0..100_000u32)
        .map(|i| format!("word-{}", i.wrapping_mul(2654435761) % 9973))
        .collect()
}

#[inline(never)]
#[no_mangle]
pub fn count_words(words: &[String]) -> usize {
    let mut counts = BTreeMap::new();

    for word in words {
        *counts.entry(word.clone()).or_insert(0) += 1;
    }
    counts.len()
}

#[inline(never)]
#[no_mangle]
pub fn sort_words(words: &mut [String]) {
    words.sort();
}

fn main() {
    let mut words = make_words();

    assert!(count_words(&words) > 0);
    sort_words(&mut words);
}
