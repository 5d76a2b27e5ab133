//! Searches for the matrices in `src/sampler/orders.rs`, and prints them.
//!
//! An Owen-scrambled net's variance is the mean over its points of a product, with a factor for each
//! coordinate that depends on its leading zeros alone (Owen, "Monte Carlo Variance of Scrambled Net
//! Quadrature", 1997). The search lowers that for a model of a path's light, one column at a time.
#![allow(clippy::disallowed_methods, reason = "its results are stored")]

use tracer::sampler::{hash, pascal};

const ROWS: usize = 12;
const BITS: usize = 16;
/// The candidates tried for one column.
const TRIES: u32 = 512;
/// The share of a coordinate's variance that is left after each further binary digit.
const DECAY: f64 = 0.55;

/// How much a path's light varies with each coordinate of a dimension: the place in the pixel, then
/// a direction and a roulette for each surface.
fn weights(dimension: usize) -> [f64; 2] {
    let weight = 1.5 * 0.55f64.powi((dimension.max(1) as i32 - 1) / 2);
    match dimension {
        0 => [0.3; 2],
        2 => [0.1; 2],
        _ if dimension % 2 == 1 => [weight; 2],
        _ => [0.5 * weight, 0.0],
    }
}

/// A dimension's factor for each index of its two-dimensional Sobol sequence.
fn factors(dimension: usize) -> Vec<f64> {
    let likeness = |digits: u32| 1.0 - (2.0 - DECAY) * DECAY.powi(digits.trailing_zeros() as i32);
    let [x, y] = weights(dimension);
    (0..1 << BITS).map(|i| (1.0 + x * likeness(i)) * (1.0 + y * likeness(pascal(i)))).collect()
}

/// The columns for one bit of the sample's index. `indices` are where the earlier bits lead.
fn search(bit: usize, indices: &[Vec<u32>], factors: &[Vec<f64>]) -> [u32; ROWS] {
    let column = |draw: u32| 1 << bit | draw & ((1 << bit) - 1);
    let values = |row: usize, column: u32| {
        indices[row].iter().map(move |&index| factors[row][(index ^ column) as usize])
    };
    let descend = |start: u32| {
        let mut columns: [u32; ROWS] =
            std::array::from_fn(|row| column(hash(start << 8 | row as u32)));
        let mut cost = 0.0;
        for row in (0..3 * ROWS).map(|step| step % ROWS) {
            let mut others = vec![1.0; 1 << bit];
            for other in (0..ROWS).filter(|&other| other != row) {
                others.iter_mut().zip(values(other, columns[other])).for_each(|(a, b)| *a *= b);
            }
            let draws =
                (0..TRIES.min(1 << bit)).map(|i| column(columns[row] ^ i.wrapping_mul(0x9e37)));
            (cost, columns[row]) = draws
                .map(|column| {
                    (values(row, column).zip(&others).map(|(a, b)| a * b).sum::<f64>(), column)
                })
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .expect("there is a candidate");
        }
        (cost, columns)
    };
    let starts = 0..(1 << 14 >> bit).clamp(1, 64);
    starts.map(descend).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start").1
}

fn main() {
    let factors: Vec<_> = (0..ROWS).map(factors).collect();
    let mut indices = vec![vec![0]; ROWS];
    for bit in 0..BITS {
        let columns = search(bit, &indices, &factors);
        for (indices, column) in indices.iter_mut().zip(columns) {
            indices.extend(indices.clone().into_iter().map(|index| index ^ column));
        }
    }
    for indices in indices {
        println!("    {:?},", (0..BITS).map(|bit| indices[1 << bit]).collect::<Vec<_>>());
    }
}
