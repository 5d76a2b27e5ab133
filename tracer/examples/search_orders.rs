//! Searches for the matrices in `src/sampler/orders.rs`, and prints them.
//!
//! An Owen-scrambled net's variance is the mean over its points of a product, with a factor for each
//! coordinate that depends on its leading zeros alone (Owen, "Monte Carlo Variance of Scrambled Net
//! Quadrature", 1997). The search lowers that for a model of a path's light, one column at a time.
//!
//! Two coordinates whose leading digits depend on each other fill only a part of their square, however
//! little the model makes of them. So the rank of every pair comes first, and the variance second.

use tracer::sampler::{dimension, hash, pascal};

/// The vertices whose dimensions get an order.
const VERTICES: u32 = 6;
const ROWS: usize = dimension::direction(VERTICES) as usize;
const BITS: usize = 16;
/// By this bit of the sample's index, no two coordinates have the same first digit. 64 samples are the
/// fewest with room for that.
const LAST_SHARED_BIT: usize = 5;
/// For each bit after that one, the digits that any two coordinates should stratify together.
const STRENGTHS: [usize; 4] = [3, 3, 4, 5];
/// From the bit after those, any two dimensions stratify this many digits of all four coordinates.
const JOINT_DIGITS: usize = 2;
/// The candidates tried for one column.
const TRIES: u32 = 512;
/// The share of a coordinate's variance that is left after each further binary digit.
const DECAY: f64 = 0.55;

/// How much a path's light varies with each coordinate of a dimension. One that is not used has 0.
fn weights(row: usize) -> [f64; 2] {
    let Some(vertex) = row.checked_sub(1).map(|row| row as u32 / dimension::PER_VERTEX) else {
        return [0.3; 2];
    };
    let fading = |rate: f64| (0..vertex).map(|_| rate).product::<f64>();
    match row as u32 {
        row if row == dimension::direction(vertex) => [1.5 * fading(0.55); 2],
        row if row == dimension::layer(vertex) => [fading(0.8), 0.0],
        _ if vertex == 0 => [0.1, 0.0],
        _ => [0.75 * fading(0.55), 0.0],
    }
}

fn is_layer(row: usize) -> bool {
    (0..VERTICES).any(|vertex| dimension::layer(vertex) as usize == row)
}

/// A dimension's factor for each index of its two-dimensional Sobol sequence.
fn factors(row: usize) -> Vec<f64> {
    let power = |exponent: u32| (0..exponent).map(|_| DECAY).product::<f64>();
    let likeness = |digits: u32| 1.0 - (2.0 - DECAY) * power(digits.trailing_zeros());
    let [x, y] = weights(row);
    (0..1 << BITS).map(|i| (1.0 + x * likeness(i)) * (1.0 + y * likeness(pascal(i)))).collect()
}

struct Search {
    factors: Vec<Vec<f64>>,
    /// For each dimension, where the samples so far lie in its Sobol sequence.
    indices: Vec<Vec<u32>>,
}

impl Search {
    fn values(&self, row: usize, column: u32) -> impl Iterator<Item = f64> {
        let factors = &self.factors[row];
        self.indices[row].iter().map(move |&index| factors[(index ^ column) as usize])
    }

    /// For each coordinate of a row, the sums of its leading digits, as functions of the sample's index.
    /// Each comes with the number of digits that it reaches over.
    fn digit_sums(&self, row: usize, column: u32, digits: usize) -> Vec<(u32, usize)> {
        let known = self.indices[row].len().ilog2();
        let columns = (0..known).map(|bit| self.indices[row][1 << bit]).chain([column]);
        let used = weights(row).into_iter().zip([std::convert::identity, pascal]);
        let mut sums = Vec::new();
        for (_, coordinate) in used.filter(|&(weight, _)| weight > 0.0) {
            for mask in 1..1u32 << digits {
                let parities = columns.clone().map(|it| (coordinate(it) & mask).count_ones() & 1);
                sums.push((parities.fold(0, |sum, it| sum << 1 | it), mask.ilog2() as usize + 1));
            }
        }
        sums
    }

    /// The sums of the leading digits of both of a row's coordinates, as functions of the sample's index.
    fn joint_sums(&self, row: usize, column: u32) -> impl Iterator<Item = u32> {
        let known = self.indices[row].len().ilog2();
        (1..1u32 << (2 * JOINT_DIGITS)).map(move |mask| {
            let columns = (0..known).map(|bit| self.indices[row][1 << bit]).chain([column]);
            let digits = |it| it & ((1 << JOINT_DIGITS) - 1) | pascal(it) << JOINT_DIGITS;
            columns.fold(0, |sum, it| sum << 1 | (digits(it) & mask).count_ones() & 1)
        })
    }

    /// How badly a row's column fails the ranks that are wanted at a bit, as a function of that column.
    fn deficiency(&self, bit: usize, row: usize, others: &[(usize, u32)]) -> impl Fn(u32) -> usize {
        let wanted = bit.checked_sub(LAST_SHARED_BIT + 1).map(|step| STRENGTHS.get(step));
        let strength = wanted.map_or(2, |it| it.copied().unwrap_or(1));
        // Before the last shared bit, this many may still share a first digit, and part later.
        let room = 1usize << LAST_SHARED_BIT.saturating_sub(bit);
        let mut taken = vec![Vec::new(); 2 << bit];
        for &(other, column) in others {
            for (sum, reach) in self.digit_sums(other, column, strength - 1) {
                taken[sum as usize].push(reach);
            }
        }
        let is_late = bit > LAST_SHARED_BIT + STRENGTHS.len();
        for &(other, column) in others.iter().filter(|_| is_late) {
            self.joint_sums(other, column).for_each(|sum| taken[sum as usize].push(0));
        }
        move |column| {
            if is_late {
                return self.joint_sums(row, column).map(|sum| taken[sum as usize].len()).sum();
            }
            let clashes = |(sum, reach): (u32, usize)| {
                let spare =
                    taken[sum as usize].iter().filter_map(|it| strength.checked_sub(reach + it));
                spare.skip(room - 1).map(|spare| 1 << (4 * spare)).sum::<usize>()
            };
            self.digit_sums(row, column, strength - 1).into_iter().map(clashes).sum()
        }
    }

    /// Finds one bit's columns for the `free` rows, by their cost together with the `fixed` ones.
    fn find(&self, bit: usize, free: &[usize], fixed: &[usize], known: [u32; ROWS]) -> [u32; ROWS] {
        let column = |draw: u32| 1 << bit | draw & ((1 << bit) - 1);
        let rows = [free, fixed].concat();
        let lowest =
            |a: &((usize, f64), _), b: &((usize, f64), _)| a.0.partial_cmp(&b.0).expect("finite");
        let descend = |start: u32| {
            let mut columns = known;
            free.iter().for_each(|&row| columns[row] = column(hash(start << 8 | row as u32)));
            let beside = |row: usize, columns: &[u32; ROWS]| {
                Vec::from_iter(rows.iter().filter(|&&it| it != row).map(|&it| (it, columns[it])))
            };
            let mut variance = 0.0;
            for &row in free.iter().cycle().take(3 * free.len()) {
                let others = beside(row, &columns);
                let mut product = vec![1.0; 1 << bit];
                for &(other, column) in &others {
                    product.iter_mut().zip(self.values(other, column)).for_each(|(a, b)| *a *= b);
                }
                let deficiency = self.deficiency(bit, row, &others);
                let candidate = |i: u32| {
                    let mut tried = columns;
                    tried[row] = column(columns[row] ^ i.wrapping_mul(0x9e37));
                    let terms = self.values(row, tried[row]).zip(&product);
                    ((deficiency(tried[row]), terms.map(|(a, b)| a * b).sum()), tried)
                };
                let best =
                    (0..TRIES.min(1 << bit)).map(candidate).min_by(lowest).expect("there is one");
                variance = best.0.1;
                columns = best.1;
            }
            let of_row =
                |&row: &usize| self.deficiency(bit, row, &beside(row, &columns))(columns[row]);
            let cost = (free.iter().map(of_row).sum(), variance);
            (cost, columns)
        };
        let starts = 0..(1 << 14 >> bit).clamp(1, 64);
        starts.map(descend).min_by(lowest).expect("there is a start").1
    }
}

fn main() {
    let mut search =
        Search { factors: (0..ROWS).map(factors).collect(), indices: vec![vec![0]; ROWS] };
    // Most scenes have no layers, so those take what the other dimensions leave.
    let (layers, others): (Vec<_>, Vec<_>) = (0..ROWS).partition(|&row| is_layer(row));
    for bit in 0..BITS {
        let columns = search.find(bit, &others, &[], [0; ROWS]);
        let columns = search.find(bit, &layers, &others, columns);
        for (indices, column) in search.indices.iter_mut().zip(columns) {
            indices.extend(indices.clone().into_iter().map(|index| index ^ column));
        }
    }
    for indices in search.indices {
        println!("    {:?},", (0..BITS).map(|bit| indices[1 << bit]).collect::<Vec<_>>());
    }
}
