//! A scene that changes while it is on a device.

mod differences;
mod editor;
mod handles;
mod mirror;

use device_api::Device;
use tracer::SceneArg;

pub use self::editor::Editor;
use self::handles::Ids;
pub use self::handles::{Element, Handle};
use self::mirror::Mirror;
use crate::error::Result;
use crate::model::Changes;
use crate::{PackOptions, Packed, Scene, ValidScene};

/// A scene, its packed form, and a copy of that on one device.
#[derive(Debug)]
pub struct LiveScene {
    scene: Scene,
    ids: Ids,
    packed: Packed,
    /// It is false only if the host had no room to pack the scene again, after an edit that it had none for.
    is_packed: bool,
    mirror: Mirror,
    /// `None` until the device has the latest version.
    arg: Option<SceneArg>,
}

impl LiveScene {
    /// Packs a copy of a scene.
    pub fn new(scene: &Scene) -> Result<Self> {
        let valid = ValidScene::new(scene)?;
        let (packed, scene) =
            rayon::join(|| Packed::from_valid(valid, &PackOptions::default()), || scene.clone());
        let mut packed = packed?;
        packed.fit_room(scene.dynamic);
        Ok(Self {
            ids: Ids::new(&scene),
            scene,
            packed,
            is_packed: true,
            mirror: Mirror::default(),
            arg: None,
        })
    }

    /// The latest version.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// That version as the kernels read it, on the host.
    pub fn packed(&self) -> &Packed {
        &self.packed
    }

    /// Makes the edits of a closure, checks them and packs them. Says too whether they changed anything.
    /// After an error, be it the closure's own, the scene is as it was.
    pub fn edit<T>(&mut self, edits: impl FnOnce(&mut Editor) -> Result<T>) -> Result<(T, bool)> {
        let mut editor = Editor::new(&mut self.scene, &mut self.ids);
        let value = edits(&mut editor)?;
        let changes = editor.changes();
        if changes == Changes::default() && self.is_packed {
            editor.keep();
            return Ok((value, false));
        }
        editor.scene().validate_changes(&changes)?;
        self.packed.validate_instances(editor.scene(), &changes)?;

        self.arg = None;
        let starts_over = changes.flags || !self.is_packed;
        let packed = pack(&mut self.packed, editor.scene(), (!starts_over).then_some(&changes));
        match packed {
            Ok(()) => editor.keep(),
            Err(_) => drop(editor),
        }
        self.is_packed = packed.is_ok() || pack(&mut self.packed, &self.scene, None).is_ok();
        packed.map(|()| (value, true))
    }

    /// Edits the scene until it equals another. Says whether that changed anything.
    pub fn update(&mut self, scene: &Scene) -> Result<bool> {
        let set = |editor: &mut Editor| {
            editor.set_scene(scene);
            Ok(())
        };
        Ok(self.edit(set)?.1)
    }

    /// Sends the device what it lacks, and returns those bytes. The first `spilled` buffers lie in the
    /// host's memory. A failure frees the whole copy.
    pub fn sync(&mut self, device: &dyn Device, spilled: usize) -> device_api::Result<u64> {
        if self.arg.is_some() {
            return Ok(0);
        }
        if !self.is_packed {
            return Err(device_api::Error::Invalid(
                "the host had no room to pack the scene".into(),
            ));
        }
        let (arg, bytes) = self.mirror.sync(device, &mut self.packed, spilled)?;
        self.arg = Some(arg);
        Ok(bytes)
    }

    /// Frees the copy on the device.
    pub fn evict(&mut self) {
        self.mirror = Mirror::default();
        self.arg = None;
    }

    /// The scene as a kernel's argument, if the device has the latest version.
    pub fn arg(&self) -> Option<SceneArg> {
        self.arg
    }
}

/// Packs some changes, or else all of a scene. A failure leaves `packed` empty.
fn pack(packed: &mut Packed, scene: &Scene, changes: Option<&Changes>) -> Result<()> {
    let options = PackOptions::default();
    let mut new = std::mem::take(packed);
    match changes {
        Some(changes) => new.refresh(scene, changes, &options)?,
        None => {
            new = Packed::default();
            new.refresh(scene, &Changes::all(scene)?, &options)?;
        }
    }
    new.fit_room(scene.dynamic);
    *packed = new;
    Ok(())
}
