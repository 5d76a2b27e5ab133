//! Many ways down the light tree at once, in AVX2.

use core::arch::x86_64::__m128;
use core::hint::select_unpredictable as select;

use arrayvec::ArrayVec;
use bytemuck::{Zeroable, cast_ref};
use kernel_std::math::vec3;

use super::tree::{self, Descent};
use super::{Cluster, Receiver, Request};
use crate::lanes::transpose;

/// Each takes the way that [`tree::pick`] would.
#[derive(Default)]
pub(super) struct Descents {
    eights: ArrayVec<Eight, { Request::MOST / 8 }>,
    len: usize,
}

impl Descents {
    #[inline(always)]
    pub(super) fn push(&mut self, clusters: &[Cluster], receiver: &Receiver, u: f32) {
        if self.len.is_multiple_of(8) {
            self.eights.push(Eight::zeroed());
        }
        self.eights[self.len / 8].start(self.len % 8, clusters, receiver, u);
        self.len += 1;
    }

    /// Takes each to its light.
    pub(super) fn finish(&mut self, clusters: &[Cluster]) {
        assert!(kernel_std::internal::uses_avx2(), "a batch of lights needs AVX2");
        while self.eights.iter().any(Eight::go_on) {
            for eight in self.eights.iter_mut().filter(|eight| eight.go_on()) {
                // SAFETY: the processor has every feature that the function was compiled for.
                unsafe { eight.step(clusters) };
            }
        }
    }

    /// One of them, and the light that it has reached.
    #[inline(always)]
    pub(super) fn reached(&self, place: usize) -> (Descent, u32) {
        self.eights[place / 8].reached(place % 8)
    }
}

/// Eight of them.
#[derive(Clone, Copy, Zeroable)]
struct Eight {
    position: [[f32; 8]; 3],
    normal: [[f32; 8]; 3],
    width: [f32; 8],
    u: [f32; 8],
    /// Those of the cluster that each has reached.
    children: [u32; 8],
    light: [u32; 8],
}

impl Eight {
    #[inline(always)]
    fn start(&mut self, lane: usize, clusters: &[Cluster], receiver: &Receiver, u: f32) {
        for axis in 0..3 {
            self.position[axis][lane] = receiver.position.to_array()[axis];
            self.normal[axis][lane] = receiver.normal.to_array()[axis];
        }
        Descent { width: self.width[lane], u: self.u[lane] } = Descent::new(u);
        (self.children[lane], self.light[lane]) = (clusters[0].children, clusters[0].light);
    }

    #[inline(always)]
    fn reached(&self, lane: usize) -> (Descent, u32) {
        (Descent { width: self.width[lane], u: self.u[lane] }, self.light[lane])
    }

    #[inline(always)]
    fn go_on(&self) -> bool {
        self.children != [0; 8]
    }

    /// Goes down a level. A lane that has its light reads the root, and stays.
    #[target_feature(enable = "avx2,fma")]
    fn step(&mut self, clusters: &[Cluster]) {
        let pair = |first: u32| -> &[__m128; 6] {
            cast_ref(clusters[first as usize..].first_chunk::<2>().expect("children come in pairs"))
        };
        let mut pairs = [pair(0); 8];
        for (place, &children) in pairs.iter_mut().zip(&self.children) {
            *place = pair(children);
        }
        let first = [transpose(pairs, 0), transpose(pairs, 1), transpose(pairs, 2)];
        let second = [transpose(pairs, 3), transpose(pairs, 4), transpose(pairs, 5)];

        // The compiler runs this loop in vector lanes.
        for i in 0..8 {
            let of = |[x, y, z]: &[[f32; 8]; 3]| vec3(x[i], y[i], z[i]);
            let receiver = Receiver { position: of(&self.position), normal: of(&self.normal) };
            let cluster = |rows: &[[[f32; 8]; 4]; 3]| -> Cluster {
                let words = |[a, b, c, d]: &[[f32; 8]; 4]| [a[i], b[i], c[i], d[i]];
                bytemuck::cast([words(&rows[0]), words(&rows[1]), words(&rows[2])])
            };
            let (first, second) = (cluster(&first), cluster(&second));
            let before = self.reached(i).0;
            let mut descent = before;
            let shares = tree::shares(first.importance(&receiver), second.importance(&receiver));
            let is_second = descent.choose(shares);
            let goes_on = self.children[i] != 0;
            self.width[i] = select(goes_on, descent.width, before.width);
            self.u[i] = select(goes_on, descent.u, before.u);
            self.children[i] =
                select(goes_on, select(is_second, second.children, first.children), 0);
            self.light[i] =
                select(goes_on, select(is_second, second.light, first.light), self.light[i]);
        }
    }
}
