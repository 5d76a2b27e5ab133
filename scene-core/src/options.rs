//! What a caller chooses about a load.

/// Choices for [`Scene::load_with`](crate::Scene::load_with).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Lets the scene refer to files outside its own folder. Addresses are refused even so.
    pub allow_outside_files: bool,
    /// The index of the glTF scene to read, in place of the file's default or first one.
    pub scene: Option<usize>,
    /// The variant of `KHR_materials_variants` whose materials are used, by name or else by index.
    /// Without one, each primitive has its default material.
    pub variant: Option<String>,
    /// The time in seconds at which animations pose the nodes, skins and morph targets. Before its
    /// first keyframe and after its last, an animation stands still. With neither this nor
    /// `animation`, the scene has the pose that its nodes store.
    pub time: Option<f64>,
    /// The one animation to play, by name or else by index. The time then defaults to 0.
    ///
    /// Without one, all animations play together, except any that moves what an earlier one moves.
    pub animation: Option<String>,
}
