//! The poses of a scene that has been loaded, at other times.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use glam::DAffine3;

use super::{cameras_and_lights, instances, read_mesh};
use crate::digests::Location;
use crate::error::{Result, Within, ensure, label};
use crate::files::Resource;
use crate::gltf::container::Container;
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::json;
use crate::gltf::objects::{Object, Objects};
use crate::gltf::schema::Document;
use crate::gltf::source::Source;
use crate::gltf::used_materials::UsedMaterials;
use crate::memory::try_map;
use crate::{Editor, ImportOptions, Instance, Light, LightKind, Material, Mesh, Scene};

/// The animation of a scene's file. A pose reads only keyframes and the meshes that they deform.
pub struct Poses {
    path: PathBuf,
    options: ImportOptions,
    document: Document,
    binary_chunk: Option<Resource>,
    materials: Vec<Material>,
    /// The scene's mesh for each of the file's instances.
    meshes: Vec<usize>,
    /// The file's lights and cameras that the scene has.
    counts: [usize; 2],
    end: f64,
    fingerprint: u128,
}

/// All that an animation changes, at one time. It serves the scene that its [`Poses`] were opened with, whatever
/// has been appended to that since.
#[derive(Clone, Debug)]
pub struct Pose {
    transforms: Vec<DAffine3>,
    /// With their indices in the scene.
    meshes: Vec<(usize, Mesh)>,
    lights: Vec<LightKind>,
    cameras: Vec<DAffine3>,
}

impl Poses {
    /// Opens the file that a scene was loaded from with these options. Objects that morph get meshes of their own.
    ///
    /// # Errors
    ///
    /// If the file has no animation, or is not the scene's.
    pub fn open(
        scene: &mut Scene,
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<Self> {
        let path = path.as_ref();
        Self::read(scene, path, options).within(|| path.display())
    }

    fn read(scene: &mut Scene, path: &Path, options: &ImportOptions) -> Result<Self> {
        let digests =
            scene.provenance.digests.clone().filter(|_| !scene.animation_names().is_empty());
        let Some(digests) = digests else {
            return Err(crate::Error::invalid("it has no animation that Kiln reads"));
        };
        let Container { text, binary_chunk, warnings } = Container::read(path)?;
        digests.verify(&Location::Json, text.as_bytes())?;
        let document = json::parse(&text, &warnings)?;
        let mut poses = Self {
            path: path.into(),
            options: options.clone(),
            document,
            binary_chunk,
            materials: scene.materials.clone(),
            meshes: Vec::new(),
            counts: [0; 2],
            end: 0.0,
            fingerprint: digests.whole(),
        };
        let (meshes, counts, end) =
            poses.with_objects(poses.start(), |source, hierarchy, objects, fixtures| {
                let instances = objects.by_instance();
                ensure!(
                    instances.len() <= scene.instances.len(),
                    "the scene has lost some of its objects"
                );
                let mut taken = HashSet::new();
                let mut meshes = Vec::new();
                for (object, instance) in instances.into_iter().zip(&mut scene.instances) {
                    let Some(mesh) = scene.meshes.get(instance.mesh) else {
                        return Err(crate::Error::invalid("the scene has lost some of its meshes"));
                    };
                    if !taken.insert(instance.mesh) && morphs(source, hierarchy, object) {
                        scene.meshes.push(mesh.clone());
                        instance.mesh = scene.meshes.len() - 1;
                    }
                    meshes.push(instance.mesh);
                }
                Ok((meshes, [fixtures.lights.len(), fixtures.cameras.len()], hierarchy.end))
            })?;
        (poses.meshes, poses.counts, poses.end) = (meshes, counts, end.unwrap_or(0.0).into());
        Ok(poses)
    }

    /// The time in seconds that the scene was loaded at.
    pub fn start(&self) -> f64 {
        self.options.time.unwrap_or(0.0)
    }

    /// The time of the last keyframe.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// A hash that tells this animation from another.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    /// The pose at a time in seconds.
    ///
    /// # Errors
    ///
    /// If the file can no longer be read, or the pose is bad.
    pub fn at(&self, seconds: f64) -> Result<Pose> {
        let pose = self.with_objects(seconds, |source, hierarchy, objects, fixtures| {
            ensure!(
                [fixtures.lights.len(), fixtures.cameras.len()] == self.counts,
                "a light or a camera has a scale of zero at {seconds} s or at {} s, but not at both",
                self.start()
            );
            let used = UsedMaterials::new(source, objects)?;
            let mut seen = HashSet::new();
            let deformed = objects.by_instance().into_iter().zip(&self.meshes).filter(|&(object, mesh)| {
                (objects.meshes[object.mesh].skin.is_some() || morphs(source, hierarchy, object)) && seen.insert(mesh)
            });
            let meshes = try_map(Vec::from_iter(deformed), |(object, &index)| {
                let posed = &objects.meshes[object.mesh];
                let mesh = read_mesh(source, hierarchy, &used, &self.materials, posed);
                Ok((index, mesh.within(|| label("mesh", posed.mesh, &self.document.meshes[posed.mesh].name))?))
            })?;
            Ok(Pose {
                transforms: instances::read(source, hierarchy, objects)?.iter().map(|it| it.transform).collect(),
                meshes,
                lights: fixtures.lights.iter().map(|light| light.kind).collect(),
                cameras: fixtures.cameras.iter().map(|camera| camera.transform).collect(),
            })
        });
        pose.within(|| self.path.display())
    }

    /// Calls `read` with the file's objects at a time, and with a scene of its lights and cameras.
    fn with_objects<T>(
        &self,
        seconds: f64,
        read: impl FnOnce(&Source, &Hierarchy, &Objects, Scene) -> Result<T>,
    ) -> Result<T> {
        let options = ImportOptions { time: Some(seconds), ..self.options.clone() };
        let chunk = self.binary_chunk.clone();
        let source = Source::new(&self.document, Default::default(), chunk, &self.path, &options)?;
        let hierarchy = Hierarchy::new(&source, &options)?;
        let nodes = hierarchy.scene_nodes(&source, options.scene)?;
        let mut fixtures = Scene::default();
        for &node in &nodes {
            cameras_and_lights::read(&source, &hierarchy, node, &mut fixtures)
                .within(|| label("node", node, &self.document.nodes[node].name))?;
        }
        read(&source, &hierarchy, &Objects::new(&source, &hierarchy, &nodes)?, fixtures)
    }
}

/// Whether an object has morph weights of its own.
fn morphs(source: &Source, hierarchy: &Hierarchy, object: &Object) -> bool {
    hierarchy.weights(source.document, object.node).is_some()
}

impl std::fmt::Debug for Poses {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Poses")
            .field("path", &self.path)
            .field("end", &self.end)
            .finish_non_exhaustive()
    }
}

impl Pose {
    /// Poses the scene.
    pub fn apply(self, scene: &mut Scene) {
        scene
            .instances
            .iter_mut()
            .zip(self.transforms)
            .for_each(|(it, transform)| it.transform = transform);
        scene.lights.iter_mut().zip(self.lights).for_each(|(light, kind)| light.kind = kind);
        scene
            .cameras
            .iter_mut()
            .zip(self.cameras)
            .for_each(|(it, transform)| it.transform = transform);
        for (index, mesh) in self.meshes {
            if let Some(old) = scene.meshes.get_mut(index) {
                *old = dressed_as(mesh, old);
            }
        }
    }

    /// The same for a live scene, but for its [cameras](Pose::camera).
    ///
    /// # Errors
    ///
    /// If the scene has lost what the pose moves.
    pub fn edit(self, editor: &mut Editor) -> Result<()> {
        for (index, transform) in self.transforms.into_iter().enumerate() {
            editor.set_transform(editor.handle::<Instance>(index)?, transform)?;
        }
        for (index, kind) in self.lights.into_iter().enumerate() {
            editor.change(editor.handle::<Light>(index)?, |light| light.kind = kind)?;
        }
        for (index, mesh) in self.meshes {
            let handle = editor.handle::<Mesh>(index)?;
            editor.set(handle, dressed_as(mesh, editor.get(handle)?))?;
        }
        Ok(())
    }

    /// The transform of the scene's camera of this index, if that is one of the file's.
    pub fn camera(&self, index: usize) -> Option<DAffine3> {
        self.cameras.get(index).copied()
    }
}

/// A mesh in a new pose, with the materials that it has been given since the load.
fn dressed_as(mut mesh: Mesh, old: &Mesh) -> Mesh {
    if mesh.primitives.len() == old.primitives.len() {
        mesh.primitives
            .iter_mut()
            .zip(&old.primitives)
            .for_each(|(new, old)| new.material = old.material);
    }
    mesh
}
