//! Patterns on the integer lattice. Stored graphs rely on their look, so the hash is fixed for good.

use kernel_std::math::{Vec3, floor, lerp, min, mul_add, saturate, sqrt, vec3};

use super::Op;

/// Takes one more coordinate into a hash, with the finaliser of MurmurHash3.
#[inline(always)]
fn hash(state: u32, coordinate: u32) -> u32 {
    let h = state.wrapping_add(coordinate).wrapping_add(0x9e37_79b9);
    let h = (h ^ (h >> 16)).wrapping_mul(0x85eb_ca6b);
    let h = (h ^ (h >> 13)).wrapping_mul(0xc2b2_ae35);
    h ^ (h >> 16)
}

/// The cell around a coordinate, and the place in it: from 0 to 1 even for a NaN.
#[inline(always)]
fn split(x: f32) -> (u32, f32) {
    let cell = floor(x);
    (cell as i32 as u32, saturate(x - cell))
}

#[inline(always)]
pub(super) fn checker(point: Vec3) -> f32 {
    // Faces often lie on whole coordinates, where rounding would pick either cell at random.
    let point = point + Vec3::splat(1.0 / 8192.0);
    ((split(point.x).0 ^ split(point.y).0 ^ split(point.z).0) & 1) as f32
}

/// Octaves of gradient noise, from 0 to 1. The low byte of the seed is left for the octave.
#[inline(always)]
pub(super) fn fractal_noise(
    mut point: Vec3,
    gain: f32,
    lacunarity: f32,
    octaves: u32,
    seed: u32,
) -> f32 {
    let mut sum = 0.0;
    let mut total = 0.0;
    let mut weight = 1.0;
    for octave in 0..octaves {
        sum = mul_add(weight, gradient_noise(point, hash(0, seed | octave)), sum);
        total += weight;
        weight *= saturate(gain);
        // Without an offset every octave would vanish on the lattice of the first.
        point = point.mul_add(lacunarity, vec3(0.37, 0.61, 0.83));
    }
    saturate(mul_add(0.5, sum / total, 0.5))
}

/// Perlin 2002, "Improving Noise", with a hash in place of the table.
#[inline(always)]
fn gradient_noise(point: Vec3, seed: u32) -> f32 {
    let (i, x) = split(point.x);
    let (j, y) = split(point.y);
    let (k, z) = split(point.z);
    let near = face(hash(seed, k), i, j, vec3(x, y, z));
    let far = face(hash(seed, k.wrapping_add(1)), i, j, vec3(x, y, z - 1.0));
    lerp(near, far, fade(z))
}

#[inline(always)]
fn face(state: u32, i: u32, j: u32, offset: Vec3) -> f32 {
    let near = edge(hash(state, j), i, offset);
    let far = edge(hash(state, j.wrapping_add(1)), i, Vec3 { y: offset.y - 1.0, ..offset });
    lerp(near, far, fade(offset.y))
}

#[inline(always)]
fn edge(state: u32, i: u32, offset: Vec3) -> f32 {
    let near = corner(hash(state, i), offset);
    let far = corner(hash(state, i.wrapping_add(1)), Vec3 { x: offset.x - 1.0, ..offset });
    lerp(near, far, fade(offset.x))
}

/// The offset's product with one of the twelve vectors from a cube's centre to its edges.
#[inline(always)]
fn corner(bits: u32, offset: Vec3) -> f32 {
    let left_out = ((bits >> 2) * 3) >> 30;
    let first = if left_out == 0 { offset.y } else { offset.x };
    let second = if left_out == 2 { offset.y } else { offset.z };
    (if bits & 1 == 0 { first } else { -first }) + (if bits & 2 == 0 { second } else { -second })
}

#[inline(always)]
fn fade(t: f32) -> f32 {
    t * t * t * mul_add(t, mul_add(t, 6.0, -15.0), 10.0)
}

#[inline(always)]
fn three_fractions(bits: u32) -> Vec3 {
    let whole = vec3((bits & 1023) as f32, ((bits >> 10) & 1023) as f32, (bits >> 22) as f32);
    whole.mul_add(1.0 / 1024.0, Vec3::splat(0.5 / 1024.0))
}

/// The slab of cells along one axis that is the `rank`th nearest to a place in cell 0, and the
/// square of the distance to it.
#[inline(always)]
fn slab(rank: i32, place: f32) -> (i32, f32) {
    let reach = (rank + 1) >> 1;
    let margin = min(place, 1.0 - place);
    let gap = if rank & 1 == 1 { (reach - 1) as f32 + margin } else { reach as f32 - margin };
    let offset = if (rank & 1 == 1) == (place < 0.5) { -reach } else { reach };
    (offset, if rank == 0 { 0.0 } else { gap * gap })
}

/// Worley 1996, "A Cellular Texture Basis Function", with one point in each cell.
///
/// Cells are visited outwards until none can hold one of the two nearest points. That is exact,
/// which a search of the 27 neighbours is not.
#[inline(always)]
pub(super) fn voronoi(point: Vec3, randomness: f32, parameter: u32) -> Vec3 {
    let flat = parameter & Op::VORONOI_FLAT != 0;
    let point = if flat { Vec3 { z: 0.0, ..point } } else { point };
    let (i, x) = split(point.x);
    let (j, y) = split(point.y);
    let (k, z) = split(point.z);
    let seed = hash(0, parameter & 0xffff);
    let randomness = saturate(randomness);
    // Squared distances. Two points always lie within √3.
    let mut nearest = 4.0;
    let mut second = 4.0;
    let mut nearest_bits = 0;
    let mut to_nearest = Vec3::ZERO;
    for layer in 0.. {
        let (dk, layer_gap) = slab(layer, z);
        if layer_gap >= second || (flat && layer > 0) {
            break;
        }
        let layer_state = hash(seed, k.wrapping_add_signed(dk));
        for row in 0.. {
            let (dj, row_gap) = slab(row, y);
            if layer_gap + row_gap >= second {
                break;
            }
            let row_state = hash(layer_state, j.wrapping_add_signed(dj));
            for column in 0.. {
                let (di, column_gap) = slab(column, x);
                if layer_gap + row_gap + column_gap >= second {
                    break;
                }
                let bits = hash(row_state, i.wrapping_add_signed(di));
                let to_centre =
                    vec3(di as f32, dj as f32, dk as f32) + vec3(0.5 - x, 0.5 - y, 0.5 - z);
                let to = (three_fractions(bits) - Vec3::splat(0.5)).mul_add(randomness, to_centre);
                let to = if flat { Vec3 { z: 0.0, ..to } } else { to };
                let square = to.dot(to);
                if square < nearest {
                    second = nearest;
                    nearest = square;
                    nearest_bits = bits;
                    to_nearest = to;
                } else {
                    second = min(square, second);
                }
            }
        }
    }
    if parameter & Op::VORONOI_COLOR != 0 {
        three_fractions(hash(nearest_bits, 0))
    } else if parameter & Op::VORONOI_POINT != 0 {
        point + to_nearest
    } else {
        let nearest = sqrt(nearest);
        let second = sqrt(second);
        vec3(nearest, second, second - nearest)
    }
}
