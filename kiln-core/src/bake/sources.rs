//! What a bake's scene may need before it is baked: the high meshes of another file, and new UVs.

use std::collections::BTreeSet;

use scene::Scene;

use crate::{Atlas, BakeSettings, Result, UnwrapSettings, unwrap};

impl BakeSettings {
    /// Adds the objects of another scene as high meshes, and counts them in [`high_to_low`](Self::high_to_low).
    ///
    /// # Errors
    ///
    /// If that scene has no object.
    pub fn add_high(&mut self, scene: &mut Scene, mut high: Scene) -> Result<(), scene::Error> {
        if high.instances.is_empty() {
            let cause = "it has no object to bake from".into();
            return Err(scene::Error::Invalid { place: Default::default(), cause });
        }
        let to_low = self.high_to_low.get_or_insert_default();
        to_low.added_objects += high.instances.len();
        if !to_low.match_names {
            // The suffix gives no role. It is part of the hash by which stored files know the scene.
            high.instances.iter_mut().for_each(|instance| instance.name.push_str("_high"));
        }
        scene.add_objects(high);
        Ok(())
    }

    /// The instances that it will bake, once they have UVs.
    pub fn objects_to_unwrap(&self, scene: &Scene) -> Result<BTreeSet<usize>> {
        scene.validate()?;
        let high = self.high_to_low.clone().unwrap_or_default();
        let others = scene.find_instances_of_each(&[high.sources, high.cages].concat())?.concat();
        let is_low = |&index: &usize| {
            let instance = &scene.instances[index];
            let names =
                [&instance.name, &scene.meshes[instance.mesh].name].map(|it| it.to_lowercase());
            let is_named_low = names.iter().any(|name| name.contains("_low"))
                && !["_high", "_cage"].iter().any(|role| names[0].contains(role));
            if high.match_names { is_named_low } else { !others.contains(&index) }
        };
        if self.objects.is_empty() {
            return Ok((0..scene.instances.len()).filter(is_low).collect());
        }
        let found = self.objects.iter().zip(scene.find_instances_of_each(&self.objects)?);
        let found = found.flat_map(|(name, all)| all.into_iter().map(move |index| (name, index)));
        Ok(found
            .filter(|(name, it)| scene.is_named(*it, name) || is_low(it))
            .map(|it| it.1)
            .collect())
    }
}

impl Atlas {
    /// New UVs for some instances, which together fill one texture of this size. It marks them as the scene's
    /// only [receivers](scene::LightmapHints::receives).
    pub fn filling(scene: &mut Scene, objects: &BTreeSet<usize>, size: [u32; 2]) -> Result<Self> {
        let usual = UnwrapSettings::default();
        // A texture of a prop has mipmaps.
        let padding = usual.padding.max(size[0].min(size[1]) / 512);
        let settings = UnwrapSettings {
            size: Some(size),
            fills_page: true,
            keeps_uvs: false,
            padding,
            ..usual
        };
        for (index, instance) in scene.instances.iter_mut().enumerate() {
            instance.lightmap.receives = Some(objects.contains(&index));
        }
        unwrap(scene, &settings)?.pack()
    }
}
