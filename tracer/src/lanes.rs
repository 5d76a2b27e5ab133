//! Code for one item, run for eight at once in a CPU's vector lanes.

use core::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

/// For each item, `start` gives the input of `work`, and `end` takes its output.
///
/// `work` must have no loop, call or index that
/// varies, or else it runs for one item at a time. It gives the same bits either way, and may also get stale or
/// zero values, for which it must not panic.
#[inline(always)]
pub fn in_lanes<T, I: Pod, O: Pod>(
    items: &mut [T],
    mut start: impl FnMut(&T) -> I,
    work: impl Fn(I) -> O,
    mut end: impl FnMut(&mut T, O),
) {
    let (mut inputs, mut outputs) = ([I::zeroed(); 8], [O::zeroed(); 8]);
    for eight in items.chunks_mut(8) {
        for (lane, item) in eight.iter().enumerate() {
            set(&mut inputs, lane, start(item));
        }
        for lane in 0..8 {
            set(&mut outputs, lane, work(get(&inputs, lane)));
        }
        for (lane, item) in eight.iter_mut().enumerate() {
            end(item, get(&outputs, lane));
        }
    }
}

/// The memory of eight values holds their first words, then their second ones, and so on.
#[inline(always)]
fn set<V: Pod>(rows: &mut [V; 8], lane: usize, value: V) {
    let (rows, value): (&mut [[f32; 8]], _) = (cast_slice_mut(rows), [value]);
    let words: &[f32] = cast_slice(&value);
    for word in 0..size_of::<V>() / 4 {
        rows[word][lane % 8] = words[word];
    }
}

#[inline(always)]
fn get<V: Pod>(rows: &[V; 8], lane: usize) -> V {
    let (rows, mut value): (&[[f32; 8]], _) = (cast_slice(rows), [V::zeroed()]);
    let words: &mut [f32] = cast_slice_mut(&mut value);
    for word in 0..size_of::<V>() / 4 {
        words[word] = rows[word][lane % 8];
    }
    value[0]
}

/// The four floats of one vector of eight records, each float in a row of its own.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn transpose<const N: usize>(
    records: [&[__m128; N]; 8],
    vector: usize,
) -> [[f32; 8]; 4] {
    let two = |i: usize| _mm256_set_m128(records[i + 4][vector], records[i][vector]);
    let (a, b, c, d) = (two(0), two(1), two(2), two(3));
    let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    cast([
        _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
        _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
        _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
        _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
    ])
}
