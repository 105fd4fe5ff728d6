// SPDX-License-Identifier: MIT
mod shop {
    pub struct Basket(pub Vec<u8>);

    impl Basket {
        #[inline(never)]
        pub fn fill(&mut self, size: usize) {
            self.0.reserve_exact(size); // @fill
            self.0.push(1);
        }
    }
}

fn main() {
    let mut basket = shop::Basket(Vec::new());
    basket.fill(123_456 + std::env::args().count());
    std::process::exit(i32::from(basket.0[0]) - 1);
}
