//! The orders in which the first dimensions visit the Sobol points.

/// For each dimension, the columns of an upper triangular binary matrix, which takes an aligned power
/// of two of samples to another. `cargo run --release -p tracer --example search_orders` finds
/// them.
const MATRICES: [[u16; 16]; 12] = [
    [1, 2, 4, 11, 19, 57, 102, 146, 466, 593, 2011, 2435, 4745, 15904, 16555, 59504],
    [1, 2, 5, 14, 31, 49, 101, 226, 425, 838, 1174, 3148, 4721, 11068, 25072, 45237],
    [1, 3, 7, 13, 22, 34, 66, 150, 468, 766, 2040, 2190, 7704, 10834, 25925, 56876],
    [1, 3, 5, 10, 28, 60, 105, 155, 505, 832, 1428, 3911, 6268, 14516, 17989, 36042],
    [1, 2, 6, 12, 30, 38, 73, 225, 416, 748, 1139, 3307, 5945, 8738, 20331, 51275],
    [1, 2, 6, 9, 22, 33, 121, 244, 448, 689, 2016, 2593, 4536, 14345, 17025, 39708],
    [1, 3, 7, 13, 16, 40, 77, 149, 281, 575, 1202, 3973, 6830, 11813, 26751, 37267],
    [1, 2, 7, 15, 19, 33, 98, 139, 423, 894, 1376, 3083, 7968, 8436, 25062, 55580],
    [1, 3, 7, 10, 23, 63, 70, 227, 468, 657, 1091, 3008, 7193, 13727, 32146, 56490],
    [1, 3, 7, 13, 29, 41, 90, 253, 317, 747, 1853, 3797, 4235, 13486, 27185, 54699],
    [1, 3, 7, 9, 16, 35, 94, 198, 256, 730, 1168, 2668, 5123, 15362, 24105, 52625],
    [1, 3, 5, 13, 19, 33, 90, 134, 370, 901, 1401, 2315, 5906, 13663, 18257, 57935],
];

/// Each matrix times every lower byte, then times every upper byte.
static PRODUCTS: [[u16; 512]; MATRICES.len()] = {
    let mut products = [[0; 512]; MATRICES.len()];
    let mut i = 0;
    while i < 512 * MATRICES.len() {
        let row = i / 512;
        let half = i / 256 % 2;
        let byte = i % 256;
        if byte != 0 {
            let column = MATRICES[row][8 * half + byte.trailing_zeros() as usize];
            products[row][256 * half + byte] =
                products[row][256 * half + (byte & (byte - 1))] ^ column;
        }
        i += 1;
    }
    products
};

/// The place of a sample below 2¹⁶ in a dimension's order, if that is one of the first.
#[inline(always)]
pub(super) fn place(dimension: u32, sample: u32) -> Option<u32> {
    let products = PRODUCTS.get(dimension as usize)?;
    let [lower, upper, ..] = sample.to_le_bytes();
    Some(u32::from(products[usize::from(lower)] ^ products[256 + usize::from(upper)]))
}
