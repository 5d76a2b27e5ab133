//! What a caller chooses about a load.

/// Choices for [`Scene::load_with`](crate::Scene::load_with).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Lets the scene refer to files outside its own folder. Addresses are refused even so.
    pub allow_outside_files: bool,
    /// The index of the glTF scene to read, in place of the file's default or first one.
    pub scene: Option<usize>,
}
