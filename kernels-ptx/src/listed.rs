//! Work on some of a tile's items, for adaptive sampling.

use kernel_std::{Input, arguments};

arguments! {
    /// The items that a task works on, in any order. A scheduler sees them as consecutive ones, so a
    /// launch has no gaps however few they are.
    pub struct ListedArg => Listed {
        /// Each counts from `first`. With none, the task works on the items that the scheduler names.
        pub items: Input<u32>,
        /// The scheduler's number for the tile's first item.
        pub first: u32,
        /// Fills the struct up to its alignment.
        pub padding: u32,
    }
}

impl Default for ListedArg {
    /// Every item stands for itself.
    fn default() -> Self {
        Self { items: Input::default(), first: 0, padding: 0 }
    }
}

impl Listed<'_> {
    /// The item that a scheduler's number stands for.
    #[inline(always)]
    pub fn item(&self, number: u32) -> u32 {
        if self.items.is_empty() {
            return number;
        }
        self.first + self.items[(number - self.first) as usize]
    }
}
