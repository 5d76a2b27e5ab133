//! What a scene remembers of the files that it came from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Environment, Material, Scene};
use crate::digests::Digests;
use crate::texture::Mention;

#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    /// The glTF files that were read, with their buffers and images.
    pub files: Vec<PathBuf>,
    /// The hashes of what was read of the scene's own asset. Added objects are not covered.
    pub digests: Option<Arc<Digests>>,
    pub variants: Vec<String>,
    pub animations: Vec<String>,
    /// The image that each mention in the files led to. See [`Scene::image_mentions`].
    mentioned_images: Vec<usize>,
}

impl Scene {
    /// The canonical path of every file that was read to make this scene, each once: its glTF files
    /// with their buffers and images, its shader graphs with their pictures, and its sky.
    ///
    /// A file that the glTF names and Kiln has no use for, such as an occlusion map, is not read.
    pub fn files(&self) -> Vec<&Path> {
        let mut files = BTreeSet::from_iter(self.provenance.files.iter().map(PathBuf::as_path));
        let shaders = self.materials.iter().flat_map(|material| material.shaders.values());
        files.extend(shaders.flat_map(|shader| shader.files()));
        if let Environment::Map(map) = &self.environment {
            files.extend(map.file.as_deref());
            files.extend(map.shader.iter().flat_map(|shader| shader.files()));
        }
        files.into_iter().collect()
    }

    /// The material variants of the scene's file, for [`ImportOptions::variant`](crate::ImportOptions).
    pub fn variant_names(&self) -> &[String] {
        &self.provenance.variants
    }

    /// The animations of the scene's file, for [`ImportOptions::animation`](crate::ImportOptions).
    pub fn animation_names(&self) -> &[String] {
        &self.provenance.animations
    }

    /// Has the textures, whose `image` so far counts mentions, show the image of their mention.
    pub(crate) fn share_images(&mut self, mentioned_images: Vec<usize>) {
        let mut counts = vec![0; self.images.len()];
        let ordinal = |&image: &usize| {
            counts[image] += 1;
            Mention(counts[image] - 1)
        };
        let ordinals: Vec<_> = mentioned_images.iter().map(ordinal).collect();
        for texture in self.materials.iter_mut().flat_map(Material::textures_mut) {
            texture.mention = ordinals[texture.image];
            texture.image = mentioned_images[texture.image];
        }
        self.provenance.mentioned_images = mentioned_images;
    }

    /// The indices of the images as they would be listed if each mention had a copy of its own.
    /// Every image is in the list, whatever has been done to the scene since it was loaded.
    pub(super) fn image_mentions(&self) -> Vec<usize> {
        let mut mentions = self.provenance.mentioned_images.clone();
        mentions.retain(|&image| image < self.images.len());
        // The mentioned images are those from 0 up to the greatest.
        let mentioned = mentions.iter().max().map_or(0, |greatest| greatest + 1);
        mentions.extend(mentioned..self.images.len());
        mentions
    }

    /// To be called before the other scene's images are appended.
    pub(super) fn add_provenance(&mut self, other: &Self) {
        let mut mentions = self.image_mentions();
        mentions.extend(other.image_mentions().iter().map(|image| image + self.images.len()));
        self.provenance.mentioned_images = mentions;
        self.provenance.files.extend(other.provenance.files.iter().cloned());
    }
}
