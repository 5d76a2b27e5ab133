//! Sets a scene up for its picture: a camera, a ground, and a model's own lights dimmed to suit a studio.

pub(crate) mod lighting;
mod meter;
pub(crate) mod motion;
mod outline;
pub(crate) mod sequence;
pub(crate) mod studio;
pub(crate) mod view;

use device_api::Device;
use scene::glam::{DAffine3, DVec3};
use scene::{Bounds, Camera, Environment, Instance, Material, Mesh, Primitive, Scene};

use self::meter::Meter;
use self::motion::Motion;
use self::outline::Outline;
use self::view::View;
use crate::{Background, Denoise, RenderSettings, Rendered, Result, Runner, Watch};

/// The name of the camera, the object and the material that staging adds.
const NAME: &str = "kiln stage";

/// What a catcher reflects onto a model, and shows in its mirrors.
const CATCHER_ALBEDO: [f32; 3] = [0.55; 3];

/// Half the side of the ground, and its gap to the model, as shares of the model's diagonal.
const GROUND_REACH: f64 = 16.0;
const GROUND_GAP: f64 = 1.0 / 2048.0;

/// The poses of an animation that the camera has room for, and those whose light is measured.
const FRAMED_POSES: u32 = 24;
const METERED_POSES: u32 = 6;

/// What to do to a scene before it is rendered. The default does nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Staging {
    /// Changes the camera of the settings.
    pub view: View,
    /// Whether a three-quarter view takes the place of the scene's first camera, unless the settings name one.
    pub frames_model: bool,
    /// Whether a ground under the scene catches its shadow.
    pub has_ground: bool,
    /// The objects that catch shadows, by name. They lose their own materials.
    pub catchers: Vec<String>,
    /// Whether the sky is one like the [studio's](crate::studio_sky), which turns with the camera and leaves room
    /// for the scene's lamps.
    pub has_studio: bool,
    /// Whether lamps and emitters are dimmed where they would blow the model out, and light is let through glass and into a closed model.
    pub meters_light: bool,
    /// How many of the scene's last lamps are the photographer's. They are not dimmed, and do not turn with a turntable.
    pub added_lamps: usize,
    /// Whether the background becomes white, or grey behind a model that is white itself.
    pub picks_background: bool,
    /// The most bytes that those two may allocate on the device.
    pub memory_limit: Option<u64>,
}

impl Staging {
    /// That of `kiln preview`, with the settings that it starts from.
    pub fn preview() -> (Self, RenderSettings) {
        let staging = Self {
            frames_model: true,
            has_ground: true,
            has_studio: true,
            meters_light: true,
            picks_background: true,
            ..Self::default()
        };
        let mut settings = RenderSettings {
            size: [800; 2],
            fades_shadows: true,
            denoise: Some(Denoise::Filter),
            ..RenderSettings::default()
        };
        settings.tracing.samples = 64;
        (staging, settings)
    }

    /// Changes a scene and the settings of its render. With a motion, the camera has room for all of that. The
    /// device only measures light, and the result is the same on any.
    ///
    /// # Errors
    ///
    /// If the view or the scene is bad, a name is not the scene's, or the device fails.
    pub fn apply(
        &self,
        device: &dyn Device,
        scene: &mut Scene,
        settings: &mut RenderSettings,
        mut motion: Option<&mut Motion>,
    ) -> Result<()> {
        self.view.check()?;
        settings.check()?;
        motion.as_deref().map_or(Ok(()), Motion::check)?;
        if *self
            == (Self {
                memory_limit: self.memory_limit,
                added_lamps: self.added_lamps,
                ..Self::default()
            })
            && motion.is_none()
        {
            return Ok(());
        }
        scene.validate()?;
        self.add_catchers(scene, settings)?;
        let mut outline = Outline::default();
        in_poses(scene, motion.as_deref(), FRAMED_POSES, |scene| {
            outline.add(scene, settings.shadow_catcher, self.frames_model);
            Ok(())
        })?;
        let bounds = outline.bounds();
        let centre = bounds.min.midpoint(bounds.max);
        let mut spins = false;
        match motion.as_deref_mut() {
            Some(Motion::Turntable { axis, still_lamps, .. }) => {
                (*axis, *still_lamps, spins) =
                    (self.view.target.unwrap_or(centre), self.added_lamps, true);
            }
            Some(_) => scene.dynamic = true,
            None => {}
        }
        let camera = self.aim(scene, settings, &outline, spins)?;

        if let (true, Environment::Map(sky)) = (self.has_studio, &mut scene.environment) {
            // Its X axis is level, and tells the azimuth even of a camera that looks straight down.
            let right = camera.transform.matrix3.x_axis;
            sky.rotation_radians += libm::atan2(-right.z, right.x);
        }
        if self.meters_light || self.picks_background {
            self.meter(device, scene, settings, outline.largest, motion.as_deref())?;
        }
        // From below, it would only keep the light off.
        if let Some(lowest) =
            outline.lowest.filter(|&it| self.has_ground && camera.transform.translation.y >= it)
        {
            let material = catcher(scene, settings);
            add_ground(scene, Bounds { min: bounds.min.with_y(lowest), ..bounds }, material);
        }
        Ok(())
    }

    fn add_catchers(&self, scene: &mut Scene, settings: &mut RenderSettings) -> Result<()> {
        for index in scene.find_instances_of_each(&self.catchers)?.concat() {
            let material = catcher(scene, settings);
            let mut mesh = scene.meshes[scene.instances[index].mesh].clone();
            mesh.primitives.iter_mut().for_each(|primitive| primitive.material = material);
            scene.materials[material].double_sided = true;
            scene.instances[index].mesh = scene.meshes.len();
            scene.meshes.push(mesh);
        }
        Ok(())
    }

    /// Has the settings name a camera of the scene that gives the view, and returns that.
    fn aim(
        &self,
        scene: &mut Scene,
        settings: &mut RenderSettings,
        outline: &Outline,
        spins: bool,
    ) -> Result<Camera> {
        let own = settings
            .camera_index(scene)?
            .filter(|_| settings.camera.is_some() || !self.frames_model);
        let aspect = f64::from(settings.size[0]) / f64::from(settings.size[1]);
        let index = match own {
            Some(index) if !self.view.moves() => index,
            _ => {
                let is_free =
                    self.frames_model || spins || self.view.moves() || self.view.fov.is_some();
                let camera = match is_free {
                    true => {
                        self.view.place(own.map(|it| &scene.cameras[it]), outline, aspect, spins)
                    }
                    false => Camera::framing(outline.bounds(), aspect),
                };
                scene.cameras.retain(|camera| camera.name != NAME);
                scene.cameras.push(camera);
                scene.cameras.last_mut().into_iter().for_each(|camera| camera.name = NAME.into());
                settings.camera = Some(NAME.into());
                scene.cameras.len() - 1
            }
        };
        let Bounds { min, max } = outline.bounds();
        self.view.adjust(&mut scene.cameras[index], min.midpoint(max))?;
        Ok(scene.cameras[index].clone())
    }

    fn meter(
        &self,
        device: &dyn Device,
        scene: &mut Scene,
        settings: &mut RenderSettings,
        largest: Option<usize>,
        motion: Option<&Motion>,
    ) -> Result<()> {
        scene.shadows_pass_glass |= self.meters_light;
        let mut meter = Meter::new(device, scene, settings, self.memory_limit)?;
        if self.meters_light {
            largest.map_or(Ok(()), |instance| meter.open(scene, instance))?;
            let added = scene.lights.split_off(scene.lights.len().saturating_sub(self.added_lamps));
            let mut share = 0f32;
            let dimmed = in_poses(scene, motion, METERED_POSES, |scene| {
                meter.dim(scene).map(|it| share = share.max(it))
            });
            scene.lights.extend(added);
            dimmed?;
            if let (true, Environment::Map(sky)) = (self.has_studio, &mut scene.environment) {
                sky.strength *= 1.0 - 0.4 * share;
            }
        }
        if self.picks_background {
            settings.background = meter.background(scene)?;
        }
        Ok(())
    }
}

/// Calls `visit` with the scene in about this many poses of an animation, or else as it is. The first comes last.
fn in_poses(
    scene: &mut Scene,
    motion: Option<&Motion>,
    count: u32,
    mut visit: impl FnMut(&mut Scene) -> Result<()>,
) -> Result<()> {
    let Some(motion @ Motion::Animation { poses, frames, .. }) = motion else {
        return visit(scene);
    };
    let step = (frames.end() - frames.start()) / count + 1;
    let mut chosen = Vec::from_iter(frames.clone().step_by(step as usize));
    chosen.push(*frames.end());
    chosen.into_iter().rev().try_for_each(|frame| {
        poses.at(motion.seconds(frame))?.apply(scene);
        scene.validate()?;
        visit(scene)
    })
}

/// The material that catches shadows, which is added if the settings have none.
fn catcher(scene: &mut Scene, settings: &mut RenderSettings) -> usize {
    *settings.shadow_catcher.get_or_insert_with(|| {
        let mut material = Material::diffuse(CATCHER_ALBEDO);
        material.name = NAME.into();
        scene.materials.push(material);
        scene.materials.len() - 1
    })
}

fn add_ground(scene: &mut Scene, Bounds { min, max }: Bounds, material: usize) {
    let diagonal = min.distance(max);
    let corners = [[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]];
    let place = DAffine3::from_translation(min.midpoint(max).with_y(min.y - GROUND_GAP * diagonal));
    let size = DAffine3::from_scale(DVec3::splat(
        (GROUND_REACH * diagonal).min(scene::limits::COORDINATE / 2.0),
    ));
    scene.instances.push(Instance::new(NAME, scene.meshes.len(), place * size));
    scene.meshes.push(Mesh::new(NAME, [Primitive::new(corners, [[0, 1, 2], [0, 2, 3]], material)]));
}

/// Gives a model the picture that `kiln preview` does with no flags, at a size. [`Staging`] has the choices.
///
/// ```
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let picture = &kiln::preview(&*device, kiln::example_scene(), [24, 24], &mut ())?.pictures[0];
/// assert_eq!(picture.pixels()[0], [1.0; 4]);
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn preview(
    device: &dyn Device,
    mut scene: Scene,
    size: [u32; 2],
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    let (staging, settings) = Staging::preview();
    let mut settings = RenderSettings { size, background: Background::None, ..settings };
    scene.environment = studio::studio_sky();
    staging.apply(device, &mut scene, &mut settings, None)?;
    Runner::new([device]).render(&scene, &settings, watch)
}
