//! The geometry at a hit, and where rays may leave it.

use kernel_std::internal::At;
use kernel_std::math::{Vec2, Vec3, Vec4, max, min, vec3};

use crate::geometry::{Geometry, Hit, Instance, Leaf, Triangle, exact_cross};
use crate::material::Material;
use crate::{NONE, Scene};

/// Bounds the error of a hit point and of the triangle test's plane distance together, as a part of
/// the coordinates that went into them: eight roundings of 2⁻²⁴.
pub const ROUNDING: f32 = 1.0 / (1 << 21) as f32;

/// A triangle's attributes at a point.
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    /// The triangle's record.
    pub triangle: Triangle,
    /// The weights of its corners.
    pub weights: Vec3,
    /// The object-space normal, not normalised. It is zero on a flat triangle.
    pub normal: Vec3,
    /// The two UV sets.
    pub uvs: [Vec2; 2],
}

impl Attributes {
    /// Interpolates the attributes that every vertex has.
    #[inline(always)]
    pub fn new(geometry: &Geometry, triangle: u32, Vec2 { x, y }: Vec2) -> Self {
        let triangle = *geometry.triangles.at(triangle);
        let [a, b, c] = triangle.vertices;
        let a = *geometry.vertices.at(a);
        let b = *geometry.vertices.at(b);
        let c = *geometry.vertices.at(c);
        let weights = vec3(1.0 - x - y, x, y);
        let uvs = [
            c.uvs[0].mul_add(y, b.uvs[0].mul_add(x, a.uvs[0] * weights.x)),
            c.uvs[1].mul_add(y, b.uvs[1].mul_add(x, a.uvs[1] * weights.x)),
        ];
        Self {
            triangle,
            weights,
            normal: blend([a.normal, b.normal, c.normal], weights).xyz(),
            uvs,
        }
    }

    /// Interpolates [`Geometry::tangents`] or [`Geometry::colors`], unless the scene has none.
    #[inline(always)]
    pub fn interpolate(&self, values: &[Vec4], absent: Vec4) -> Vec4 {
        if values.is_empty() {
            return absent;
        }
        let [a, b, c] = self.triangle.vertices;
        blend([*values.at(a), *values.at(b), *values.at(c)], self.weights)
    }
}

#[inline(always)]
fn blend([a, b, c]: [Vec4; 3], weights: Vec3) -> Vec4 {
    c.mul_add(weights.z, b.mul_add(weights.y, a * weights.x))
}

/// The basis of a normal map at a point, in world space.
///
/// Tangent and normal are mapped each by itself, so a node's scale does not change a map's tilt. As
/// MikkTSpace asks, they keep the lengths that interpolation gave them.
#[derive(Clone, Copy, Debug)]
pub struct TangentSpace {
    /// Towards greater u. It is zero if the mesh has no tangents.
    pub tangent: Vec3,
    /// Out of the surface.
    pub normal: Vec3,
    /// ±1, so that `normal × tangent` times this points up the image.
    pub sign: f32,
}

impl TangentSpace {
    /// A vector of this basis, in world space.
    #[inline(always)]
    pub fn to_world(&self, v: Vec3) -> Vec3 {
        let bitangent = self.normal.cross(self.tangent);
        self.tangent.mul_add(v.x, bitangent.mul_add(v.y * self.sign, self.normal * v.z))
    }
}

/// A point of the scene's surface, in world space.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    /// The point, kept clear of its face's edges by more than its rounding error.
    pub position: Vec3,
    /// The unit normal of the triangle's front.
    pub geometric_normal: Vec3,
    /// How far along that normal the point is sure to be off the triangle.
    pub clearance: f32,
    /// The triangle's corners.
    pub corners: [Vec3; 3],
    /// What its vertices carry.
    pub attributes: Attributes,
    smooth_normal: Vec3,
    /// Its leaf's [`flags`](Leaf::flags).
    pub flags: u32,
    /// The instance that the triangle belongs to.
    pub instance: &'a Instance,
    /// That instance's index.
    pub instance_index: u32,
}

impl<'a> Surface<'a> {
    /// The surface at a hit, which must not be a miss.
    #[inline(always)]
    pub fn new(geometry: &Geometry<'a>, hit: Hit) -> Self {
        let leaf = *geometry.leaves.at(hit.leaf);
        let instance = geometry.instances.at(hit.instance);
        let mut a = leaf.a;
        let mut ab = leaf.b - leaf.a;
        let mut ac = leaf.c - leaf.a;
        let mut mapping_length = 0.0;
        if leaf.instance == NONE {
            let to_world = instance.to_world;
            a = to_world.point(a);
            ab = to_world.vector(ab);
            ac = to_world.vector(ac);
            mapping_length = instance.rounding_length;
        }

        // Scaled first, since the squared area of a very small or large triangle is not a float.
        let extent = ab.abs() + ac.abs();
        let scale = power_of_two_below_inverse(extent.max_component());
        let cross = exact_cross(ab * scale, ac * scale);
        let inverse_length = 1.0 / max(cross.length(), 1e-18);
        let geometric_normal = cross * (inverse_length * instance.handedness);

        // A point on an edge could round to the far side of a wall that meets the triangle there.
        let magnitudes = a.abs() + extent + Vec3::splat(mapping_length);
        let margin = 4.0 * ROUNDING * magnitudes.max_component() * scale;
        let attributes = Attributes::new(geometry, leaf.triangle, hit.barycentric);
        let outer = |corner: u32, edge: Vec3| {
            let is_inner = attributes.triangle.flags & Triangle::INNER_EDGE << corner != 0;
            if is_inner { 0.0 } else { taxicab(edge) }
        };
        let edges = vec3(outer(0, ac - ab), outer(1, ac), outer(2, ab)) * scale;
        let Vec2 { x, y } = hit.barycentric;
        let weights = keep_inside(vec3(1.0 - x - y, x, y), edges * (margin * inverse_length));

        // The second term keeps a plane through the origin from having no clearance at all.
        let clearance =
            ROUNDING * (geometric_normal.abs().dot(magnitudes) + extent.max_component() / 1024.0);
        let mut smooth_normal = geometric_normal;
        if attributes.normal != Vec3::ZERO {
            smooth_normal =
                instance.to_object.normal_back(attributes.normal).normalize_or(geometric_normal);
        }
        Self {
            smooth_normal,
            position: a + ac.mul_add(weights.z, ab * weights.y),
            geometric_normal,
            clearance,
            corners: [a, a + ab, a + ac],
            attributes,
            flags: leaf.flags,
            instance,
            instance_index: hit.instance,
        }
    }

    /// Index into [`Scene::materials`](crate::Scene::materials).
    #[inline(always)]
    pub fn material(&self) -> u32 {
        self.flags >> Leaf::MATERIAL_SHIFT
    }

    /// The material itself.
    #[inline(always)]
    pub fn material_in<'s>(&self, scene: &Scene<'s>) -> &'s Material {
        scene.materials.at(self.material())
    }

    /// Where rays start that leave on the side of `side_normal`, which is ± the geometric normal.
    #[inline(always)]
    pub fn ray_origin(&self, side_normal: Vec3) -> Vec3 {
        side_normal.mul_add(self.clearance, self.position)
    }

    /// The geometric normal of the side that a direction points to.
    #[inline(always)]
    pub fn side_normal(&self, direction: Vec3) -> Vec3 {
        if self.geometric_normal.dot(direction) < 0.0 {
            -self.geometric_normal
        } else {
            self.geometric_normal
        }
    }

    /// The unit normal that the vertices give, before any normal map.
    #[inline(always)]
    pub fn smooth_normal(&self) -> Vec3 {
        self.smooth_normal
    }

    /// The world-space unit normal that a texel of a normal map stands for.
    #[inline(always)]
    pub fn mapped_normal(&self, geometry: &Geometry, texel: Vec3, scale: f32) -> Vec3 {
        let space = self.tangent_space(self.attributes.interpolate(geometry.tangents, Vec4::ZERO));
        let tilted = texel.mul_add(2.0, -Vec3::ONE) * vec3(scale, scale, 1.0);
        space.to_world(tilted).normalize_or(self.geometric_normal)
    }

    /// The basis of a normal map, given the object-space tangent at the point and its sign.
    #[inline(always)]
    pub fn tangent_space(&self, tangent: Vec4) -> TangentSpace {
        let length = self.attributes.normal.length();
        let mapped = self.instance.to_world.vector(tangent.xyz());
        let scaled = mapped * power_of_two_below_inverse(mapped.abs().max_component());
        TangentSpace {
            tangent: scaled.normalize_or(Vec3::ZERO) * tangent.xyz().length(),
            normal: self.smooth_normal() * if length > 0.0 { length } else { 1.0 },
            sign: if tangent.w < 0.0 { -1.0 } else { 1.0 } * self.instance.handedness,
        }
    }

    /// The same basis from the mesh's own tangents or, if it has none, from the first UV set across
    /// this triangle.
    #[inline(always)]
    pub fn some_tangent_space(&self, geometry: &Geometry) -> TangentSpace {
        let space = self.tangent_space(self.attributes.interpolate(geometry.tangents, Vec4::ZERO));
        if space.tangent != Vec3::ZERO {
            return space;
        }
        let [a, b, c] = self.corners;
        let [first, second, third] = self.attributes.triangle.vertices;
        let uv = |vertex: u32| geometry.vertices.at(vertex).uvs[0];
        let to_b = uv(second) - uv(first);
        let to_c = uv(third) - uv(first);
        let turn = if to_b.x * to_c.y < to_b.y * to_c.x { -1.0 } else { 1.0 };
        let tangent = ((b - a) * to_c.y - (c - a) * to_b.y).normalize_or(Vec3::ZERO) * turn;
        // An image's v points down, so a face that is not mirrored has its UVs clockwise.
        TangentSpace { tangent, sign: -turn * self.instance.handedness, ..space }
    }

    /// The normal of the smooth surface that the triangle stands for, on the side of `side_normal`, if
    /// that is gently convex there. Otherwise it is zero. Light that it faces and the triangle does not
    /// is only hidden by the facets.
    #[inline(always)]
    pub fn convex_normal(&self, side_normal: Vec3) -> Vec3 {
        let is_front = side_normal == self.geometric_normal;
        let convex = if is_front { Triangle::CONVEX_FRONT } else { Triangle::CONVEX_BACK };
        let normal = self.smooth_normal();
        let turned = if normal.dot(side_normal) < 0.0 { -normal } else { normal };
        if self.attributes.triangle.flags & convex != 0 { turned } else { Vec3::ZERO }
    }

    /// The way along the triangle, towards such light, to where the surface has curved away.
    ///
    /// A shadow ray goes there first. Unlike a ray that starts above the surface, it then crosses no
    /// space untested, so it misses no contact shadow and gets through nothing.
    #[inline(always)]
    pub fn detour(&self, side_normal: Vec3, direction: Vec3) -> Vec3 {
        /// The next facet may rise by this slope, as one half of a quad does from the other.
        const RISE: f32 = 1.0 / 64.0;
        let flat = side_normal.mul_add(-side_normal.dot(direction), direction);
        let along = flat.normalize_or(Vec3::ZERO);
        let across = side_normal.cross(along);
        let [a, b, c] = self.corners;
        let to_b = across.dot(b - a);
        let to_c = across.dot(c - a);
        let width = max(max(to_b, to_c), 0.0) - min(min(to_b, to_c), 0.0);
        let longest_chord = (to_b * along.dot(c - a) - to_c * along.dot(b - a)).abs()
            / max(width, f32::MIN_POSITIVE);
        // Two chords cross a quad from anywhere.
        side_normal.mul_add(RISE, along) * (2.0 * longest_chord)
    }
}

/// A direction that a shading normal sends into its triangle, mirrored back to the side of
/// `side_normal`. Any other stays as it is.
#[inline(always)]
pub fn fold(direction: Vec3, side_normal: Vec3) -> Vec3 {
    side_normal.mul_add(2.0 * max(-side_normal.dot(direction), 0.0), direction)
}

#[inline(always)]
fn taxicab(v: Vec3) -> f32 {
    v.x.abs() + v.y.abs() + v.z.abs()
}

/// A power of two that takes `x` to between 1 and 2, without a division.
#[inline(always)]
fn power_of_two_below_inverse(x: f32) -> f32 {
    f32::from_bits(0x7f00_0000u32.wrapping_sub(x.to_bits() & 0x7f80_0000))
}

/// Raises each weight to its least, and makes their sum 1 again.
#[inline(always)]
fn keep_inside(weights: Vec3, least: Vec3) -> Vec3 {
    if (weights.x >= least.x) & (weights.y >= least.y) & (weights.z >= least.z) {
        return weights;
    }
    let raised = weights.zip(least.zip(Vec3::splat(1.0 / 3.0), min), max);
    raised * (1.0 / (raised.x + raised.y + raised.z))
}
