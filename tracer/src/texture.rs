//! Textures, filtered by hand: texture units round differently from card to card.

use bytemuck::{Pod, Zeroable};
use kernel_std::internal::At;
use kernel_std::math::{Vec2, Vec3, Vec4, floor, saturate, vec4};
use kernel_std::{Input, arguments};

/// An image, and the way it lies on a surface.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Texture {
    /// Takes `(u, v, 1)` to the image's horizontal coordinate, from 0 to 1.
    pub u_row: Vec3,
    /// Where the image starts in [`Textures::texels`].
    pub first_word: u32,
    /// Takes `(u, v, 1)` to the image's vertical coordinate.
    pub v_row: Vec3,
    /// The constants of this type, combined.
    pub flags: u32,
    /// Texels in a row, and rows.
    pub size: [u32; 2],
    /// A [`Wrap`] along each axis.
    pub wrap: [Wrap; 2],
}

impl Texture {
    /// A texel is two words of 16-bit channels, and not one word of bytes.
    pub const DEEP: u32 = 1;
    /// Red, green and blue are encoded: bytes as sRGB, and 16-bit channels as square roots.
    pub const COLOR: u32 = 2;
    /// The nearest texel is read, and not a blend of four.
    pub const NEAREST: u32 = 4;
    /// It lies on the second UV set.
    pub const SECOND_UV: u32 = 8;

    /// An image is stored in strips of this many rows, each column by column. So the four texels of a
    /// lookup mostly share a cache line, or one read across the bus if they lie in the host's memory.
    pub const STRIP: u32 = 4;

    /// Where a texel lies among those of an image of this width.
    #[inline(always)]
    pub fn place(width: u32, column: u32, row: u32) -> u32 {
        let within = row % Self::STRIP;
        (row - within) * width + column * Self::STRIP + within
    }
}

/// How a texture continues past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Wrap(u32);

impl Wrap {
    /// The image is tiled.
    pub const REPEAT: Self = Self(0);
    /// The texels at the edge are repeated.
    pub const CLAMP: Self = Self(1);
    /// The image is tiled, and every other tile is mirrored.
    pub const MIRROR: Self = Self(2);

    /// The two texels around a coordinate, and the weight of the second.
    #[inline(always)]
    pub fn taps(self, coordinate: f32, size: u32) -> (u32, u32, f32) {
        let folded = match self {
            Self::REPEAT => coordinate - floor(coordinate),
            Self::MIRROR => (coordinate - 2.0 * floor(0.5 * coordinate + 0.5)).abs(),
            _ => coordinate,
        };
        let position = saturate(folded) * size as f32 + 0.5;
        let second = position as u32;
        let last = size - 1;
        let (before_first, after_last) = if self == Self::REPEAT { (last, 0) } else { (0, last) };
        (
            if second == 0 { before_first } else { second - 1 },
            if second > last { after_last } else { second },
            position - second as f32,
        )
    }
}

arguments! {
    /// All the textures of a scene.
    pub struct TexturesArg => Textures {
        /// One for each use of an image.
        pub textures: Input<Texture>,
        /// The images, each in [strips](Texture::STRIP) from the top.
        pub texels: Input<u32>,
        /// The linear value of each of the 256 sRGB bytes.
        pub srgb_to_linear: Input<f32>,
    }
}

impl Textures<'_> {
    /// Linear RGBA at a point with these two UVs. Colour is decoded before it is filtered.
    #[inline(always)]
    pub fn sample(&self, index: u32, [first_uv, second_uv]: [Vec2; 2]) -> Vec4 {
        let texture = *self.textures.at(index);
        let uv = if texture.flags & Texture::SECOND_UV != 0 { second_uv } else { first_uv };
        let uv = Vec3 { x: uv.x, y: uv.y, z: 1.0 };
        let (left, right, across) = texture.wrap[0].taps(texture.u_row.dot(uv), texture.size[0]);
        let (top, bottom, down) = texture.wrap[1].taps(texture.v_row.dot(uv), texture.size[1]);
        let (across, down) = if texture.flags & Texture::NEAREST != 0 {
            (floor(across + 0.5), floor(down + 0.5))
        } else {
            (across, down)
        };
        let [top, bottom] = [top, bottom].map(
            #[inline(always)]
            |row| Texture::place(texture.size[0], 0, row),
        );
        let [left, right] = [left * Texture::STRIP, right * Texture::STRIP];
        let places = [top + left, top + right, bottom + left, bottom + right];
        let [a, b, c, d] = self.texels_at(&texture, places);
        a.lerp(b, across).lerp(c.lerp(d, across), down)
    }

    /// It branches on the format once, so that a GPU waits for all four at the same time.
    #[inline(always)]
    fn texels_at(&self, texture: &Texture, places: [u32; 4]) -> [Vec4; 4] {
        let color = texture.flags & Texture::COLOR != 0;
        let mut texels = [Vec4::ZERO; 4];
        if texture.flags & Texture::DEEP != 0 {
            for i in 0..4 {
                let first = texture.first_word + 2 * places[i];
                let [rg, ba] = [*self.texels.at(first), *self.texels.at(first + 1)];
                let [r, g, b, a] = [rg & 0xffff, rg >> 16, ba & 0xffff, ba >> 16];
                let stored = vec4(r as f32, g as f32, b as f32, a as f32) * (1.0 / 65535.0);
                texels[i] = if color { stored * stored.xyz().extend(1.0) } else { stored };
            }
            return texels;
        }
        let mut words = [0; 4];
        for i in 0..4 {
            words[i] = *self.texels.at(texture.first_word + places[i]);
        }
        if color {
            let linear = &self.srgb_to_linear[..256];
            for i in 0..4 {
                let [r, g, b, a] = words[i].to_le_bytes();
                let [r, g, b] = [usize::from(r), usize::from(g), usize::from(b)];
                texels[i] = vec4(linear[r], linear[g], linear[b], f32::from(a) * (1.0 / 255.0));
            }
        } else {
            for i in 0..4 {
                let [r, g, b, a] = words[i].to_le_bytes();
                texels[i] = vec4(r.into(), g.into(), b.into(), a.into()) * (1.0 / 255.0);
            }
        }
        texels
    }
}
