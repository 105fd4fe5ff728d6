// SPDX-License-Identifier: MIT
// Calls that pass through Rust's library, and two implementations of one trait.
use std::collections::HashMap;

struct Apples;
struct Pears;

trait Stock {
    fn stock(&self, count: usize) -> usize;
}

impl Stock for Apples {
    #[inline(never)]
    fn stock(&self, count: usize) -> usize {
        let mut shelf = vec![0u64; 9000];
        for _ in 0..count {
            shelf.insert(0, 1);
        }
        shelf.iter().sum::<u64>() as usize
    }
}

impl Stock for Pears {
    #[inline(never)]
    fn stock(&self, count: usize) -> usize {
        let labels: HashMap<_, _> = (0..count).map(|i| (i, i.to_string())).collect();
        labels.clone().len()
    }
}

fn main() {
    let count = 99 * std::env::args().count();
    println!("{}", Apples.stock(count) + Pears.stock(count));
}
