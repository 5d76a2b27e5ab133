//! What to bake.

use device_api::Mode;
use scene::Scene;

use super::BakePass;
use super::prepare::roles::Parts;
use crate::error::require;
use crate::limits::check_size;
use crate::{Result, Tracing};

/// What to bake. Distances are in the scene's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakeSettings {
    /// The pictures to give. They share one rasterisation and one set of trees.
    pub passes: Vec<BakePass>,
    /// The names of the objects, which share the pictures. With none, all that have the UV set.
    pub objects: Vec<String>,
    /// What holds the values.
    pub target: BakeTarget,
    /// The width and height of a picture.
    pub size: [u32; 2],
    /// The UV set that lays the objects out.
    pub uv_set: usize,
    /// The texels by which islands grow.
    pub margin: u32,
    /// Which texels a triangle covers.
    pub texels: Texels,
    /// Shades other objects in place of the baked ones.
    pub high_to_low: Option<HighToLow>,
    /// The space of [`BakePass::Normal`] and [`BakePass::BentNormal`].
    pub normal_space: NormalSpace,
    /// The sign of their Y in tangent space.
    pub green: Green,
    /// The light that [`BakePass::Diffuse`] holds.
    pub light: LightPaths,
    /// What [`BakePass::Id`] tells apart.
    pub id: IdSource,
    /// How far ambient occlusion and the bent normal look. Without it, there is no limit.
    pub ao_distance: Option<f32>,
    /// The thickness that is white. Without it, a quarter of the largest object's diagonal.
    pub thickness_distance: Option<f32>,
    /// How far around a point its curvature is measured. Without it, a hundredth of that diagonal.
    pub curvature_radius: Option<f32>,
    /// Whether to draw [`Baked::masks`](crate::Baked::masks).
    pub mask: bool,
    /// For each texel. Without it, each pass takes its [default](BakePass::default_samples).
    pub samples: Option<u32>,
    /// See [`Tracing::bounces`].
    pub bounces: u32,
    /// See [`Tracing::seed`].
    pub seed: u32,
    /// See [`Tracing::mode`].
    pub mode: Option<Mode>,
}

impl Default for BakeSettings {
    fn default() -> Self {
        let Tracing { bounces, seed, mode, .. } = Tracing::default();
        Self {
            passes: vec![BakePass::AmbientOcclusion],
            objects: Vec::new(),
            target: BakeTarget::default(),
            size: [512; 2],
            uv_set: 0,
            margin: 16,
            texels: Texels::default(),
            high_to_low: None,
            normal_space: NormalSpace::default(),
            green: Green::default(),
            light: LightPaths::default(),
            id: IdSource::default(),
            ao_distance: None,
            thickness_distance: None,
            curvature_radius: None,
            mask: false,
            samples: None,
            bounces,
            seed,
            mode,
        }
    }
}

impl BakeSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        require!(!self.passes.is_empty(), "a bake needs a pass");
        for (index, pass) in self.passes.iter().enumerate() {
            require!(
                !self.passes[..index].contains(pass),
                "the pass {} is named twice",
                pass.name()
            );
        }
        let high = self.high_to_low.as_ref();
        for (what, distance) in [
            ("ambient occlusion distance", self.ao_distance),
            ("thickness distance", self.thickness_distance),
            ("curvature radius", self.curvature_radius),
            ("longest ray distance", high.and_then(|high| high.max_ray_distance)),
        ] {
            let distance = distance.unwrap_or(1.0);
            require!(
                distance.is_normal() && distance > 0.0,
                "the {what} must be a positive number, not {distance}"
            );
        }
        if let Some(HighToLow { extrusion, .. }) = high {
            require!(
                (0.0..=f32::MAX).contains(extrusion),
                "the cage extrusion must be 0 or more, not {extrusion}"
            );
        }
        require!(
            !(self.mask && self.target == BakeTarget::Vertices),
            "a mask shows texels, and a bake to vertices has none"
        );
        let samples = self.samples.unwrap_or(1);
        Tracing { samples, bounces: self.bounces, ..Tracing::default() }.check()
    }

    /// Checks that a scene has the objects, UV sets and cages that are asked for. A bake does so too.
    pub fn check_scene(&self, scene: &Scene) -> Result<()> {
        scene.validate()?;
        Parts::new(scene, self).map(drop)
    }

    /// Whether some pass is in tangent space.
    pub(super) fn needs_tangents(&self) -> bool {
        self.normal_space == NormalSpace::Tangent && self.passes.iter().any(|pass| pass.is_normal())
    }
}

/// What holds a bake's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BakeTarget {
    /// One picture of the unit square of UVs.
    #[default]
    Texture,
    /// A picture for each UDIM tile that is used. Tile 1002 has u from 1 to 2. Tile 1011 has v from
    /// −1 to 0, since glTF's v points down.
    Udim,
    /// A picture of one row, with a pixel for each vertex of each primitive of each baked object.
    Vertices,
}

/// Which texels a triangle covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Texels {
    /// All that it touches. A texel weighs its triangles by their area in it.
    #[default]
    Area,
    /// Those whose centre it holds.
    Centre,
}

/// A bake of detailed objects onto simple ones, which then cast no shadow.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HighToLow {
    /// The names of the objects to shade. With none, all that have `_high` in their name.
    pub sources: Vec<String>,
    /// Whether `NAME_low` sees only `NAME_high`, and has `NAME_cage` for its cage if that exists.
    pub match_names: bool,
    /// The names of cages, one for each baked object, in order. A cage is a copy of the object with
    /// its vertices moved, and rays go from it towards the object.
    pub cages: Vec<String>,
    /// Whether an object without a cage sends its rays along the mean of the normals that meet at each
    /// vertex. That closes the gap at a hard edge, and skews the detail beside it.
    pub average_normals: bool,
    /// How far out rays start, from the surface or from its cage.
    pub extrusion: f32,
    /// How far they go from there. Without it, there is no limit.
    pub max_ray_distance: Option<f32>,
}

/// The space of a baked normal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NormalSpace {
    /// That of a glTF normal map: the mesh's own tangents, or else MikkTSpace's.
    #[default]
    Tangent,
    /// The baked object's own.
    Object,
}

/// Where the green of a tangent-space normal points in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Green {
    /// As in glTF, OpenGL, Blender and Unity.
    #[default]
    Up,
    /// As in DirectX and Unreal.
    Down,
}

/// A part of the light that reaches a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LightPaths {
    /// Straight from lamps, emitters and the sky.
    Direct,
    /// After one bounce or more.
    Indirect,
    /// Their sum.
    #[default]
    Both,
}

/// What has a colour of its own in an ID map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdSource {
    /// Each material.
    #[default]
    Material,
    /// Each object.
    Object,
}
