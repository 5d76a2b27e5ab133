//! The orders in which the first dimensions visit the Sobol points.

/// For each dimension, the columns of an upper triangular binary matrix, which takes an aligned power
/// of two of samples to another. `cargo run --release -p tracer --example search_orders` finds
/// them.
const MATRICES: [[u16; 16]; 19] = [
    [1, 2, 5, 12, 28, 34, 93, 164, 371, 608, 1717, 2959, 6039, 9426, 23636, 42754],
    [1, 2, 4, 14, 31, 51, 93, 200, 508, 820, 1938, 3713, 5154, 8941, 26832, 65473],
    [1, 2, 7, 12, 30, 51, 72, 172, 436, 838, 1834, 3925, 6852, 15187, 22470, 51144],
    [1, 2, 7, 14, 27, 39, 126, 237, 420, 1000, 1215, 3534, 6930, 15881, 29315, 46776],
    [1, 3, 4, 10, 28, 39, 74, 191, 410, 737, 1722, 2753, 5397, 14238, 21693, 44785],
    [1, 3, 6, 13, 27, 48, 121, 143, 470, 944, 1680, 3476, 4138, 11264, 17874, 39616],
    [1, 3, 6, 10, 28, 44, 118, 132, 288, 523, 1094, 2158, 4155, 13976, 24476, 65129],
    [1, 3, 7, 14, 23, 41, 70, 135, 316, 710, 1812, 3051, 5062, 13570, 30414, 61140],
    [1, 2, 7, 9, 21, 51, 124, 206, 384, 970, 1169, 3943, 7614, 8898, 23418, 36299],
    [1, 3, 7, 10, 22, 48, 124, 143, 383, 644, 1357, 3042, 5817, 13927, 31049, 41751],
    [1, 2, 6, 11, 23, 41, 101, 233, 455, 941, 1396, 3874, 6626, 11777, 32177, 56633],
    [1, 2, 7, 9, 27, 42, 93, 248, 490, 683, 1334, 3789, 4739, 14783, 23320, 63995],
    [1, 2, 4, 9, 16, 54, 70, 214, 281, 873, 1158, 3294, 7534, 10023, 16470, 53976],
    [1, 3, 6, 8, 19, 53, 117, 220, 310, 768, 1972, 3551, 7173, 9563, 28355, 43343],
    [1, 3, 6, 15, 26, 42, 110, 149, 283, 574, 1853, 3691, 7171, 8570, 28162, 52130],
    [1, 3, 7, 10, 25, 52, 68, 178, 286, 790, 1929, 2139, 5248, 8747, 23519, 38508],
    [1, 2, 6, 11, 26, 59, 122, 158, 351, 675, 1921, 3360, 6640, 15944, 16469, 50759],
    [1, 2, 7, 11, 22, 50, 116, 225, 351, 957, 1103, 2396, 8077, 8654, 22159, 33850],
    [1, 2, 4, 14, 22, 33, 83, 174, 301, 736, 1407, 3421, 6776, 16225, 23419, 49678],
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampler::{dimension, pascal};

    /// The columns of the matrix that takes a sample's index to a coordinate's digits.
    type Coordinate = [u32; 16];

    fn first(dimension: u32) -> Coordinate {
        MATRICES[dimension as usize].map(u32::from)
    }

    fn both(dimension: u32) -> [Coordinate; 2] {
        [first(dimension), first(dimension).map(pascal)]
    }

    /// Those of a path's first vertices.
    fn of_vertex(vertex: u32) -> Vec<Coordinate> {
        let others = [dimension::layer(vertex), dimension::roulette(vertex)].map(first);
        [both(dimension::direction(vertex)), others].concat()
    }

    /// The rank over 2^`bits` samples of the leading digits of some coordinates, so many of each. If it
    /// is their number, the samples fill every cell of that grid equally.
    fn rank(bits: usize, digits: &[(Coordinate, usize)]) -> usize {
        let mut basis = Vec::new();
        for &(columns, count) in digits {
            for digit in 0..count {
                let row =
                    columns[..bits].iter().fold(0, |row, column| row << 1 | column >> digit & 1);
                let rest = basis.iter().fold(row, |row: u32, &known| row.min(row ^ known));
                basis.extend((rest != 0).then_some(rest));
            }
        }
        basis.len()
    }

    /// The most digits that two coordinates stratify together, however they are shared out.
    fn strength(bits: usize, a: Coordinate, b: Coordinate) -> usize {
        let is_full =
            |all: usize| (0..=all).all(|own| rank(bits, &[(a, own), (b, all - own)]) == all);
        (0..=bits).take_while(|&all| is_full(all)).count() - 1
    }

    fn weakest(bits: usize, coordinates: &[Coordinate]) -> usize {
        let pairs = (0..coordinates.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.map(|(a, b)| strength(bits, coordinates[a], coordinates[b])).min().unwrap()
    }

    fn all() -> Vec<Coordinate> {
        both(dimension::PIXEL).into_iter().chain((0..6).flat_map(of_vertex)).collect()
    }

    #[test]
    fn from_64_samples_every_pair_of_coordinates_has_full_rank() {
        for (bits, digits) in [(6, 2), (7, 2), (8, 3), (9, 3), (10, 5)] {
            assert!(weakest(bits, &all()) >= digits, "{} samples", 1 << bits);
        }
    }

    /// 16 samples have only 8 different first digits, and 32 have 16, so some of the 26 must share.
    #[test]
    fn below_that_as_few_as_can_be_share_a_digit_and_none_of_the_first_four() {
        for bits in [4, 5] {
            let most = all().len().div_ceil(1 << (bits - 1));
            for a in all() {
                let sharing = all().into_iter().filter(|&b| strength(bits, a, b) < 2);
                assert!(sharing.count() <= most, "{} samples", 1 << bits);
            }
            assert!(weakest(bits, &all()[..4]) >= 2);
        }
    }

    #[test]
    fn the_layers_of_a_path_are_chosen_independently() {
        let layers = [0, 1, 2, 3, 4, 5].map(|vertex| (first(dimension::layer(vertex)), 1));
        for (bits, vertices) in [(4, 4), (5, 4), (6, 4), (7, 6), (8, 6), (9, 6), (10, 6)] {
            assert_eq!(rank(bits, &layers[..vertices]), vertices, "{} samples", 1 << bits);
        }
    }
}
