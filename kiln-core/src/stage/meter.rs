//! Small renders that measure how bright a model is, and the dimming that follows from them.

use device_api::{Budget, Device};
use scene::{Environment, Scene, Visibility};

use crate::{Background, RenderPass, RenderSettings, Renderer, Result, Tracing};

/// The longer side of a measuring picture.
const SIDE: u32 = 48;

/// The most that a model's own lamps, and its emitters, may bring its highlights to.
const LIT: f32 = 0.6;
const GLOWING: f32 = 1.5;

/// From this up in every channel, a pixel is hard to tell from white.
const WHITE: f32 = 0.72;

/// Highlights under this mean that no light gets in.
const DARK: f32 = 0.02;

/// What stands behind a model that is mostly white itself.
const GREY: [f32; 3] = [0.3; 3];

pub(super) struct Meter<'d>(Renderer<'d>);

impl<'d> Meter<'d> {
    pub(super) fn new(
        device: &'d dyn Device,
        scene: &Scene,
        settings: &RenderSettings,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        // In the mode of the picture itself, a GPU compiles no further kernels.
        let budget = Budget::of(device, memory_limit);
        let mode = settings.choose(device.info(), budget, scene).mode;
        let longer = settings.size[0].max(settings.size[1]);
        let small = RenderSettings {
            size: settings.size.map(|side| (side * SIDE).div_ceil(longer)),
            camera: settings.camera.clone(),
            background: Background::None,
            tracing: Tracing { samples: 16, bounces: 4, mode: Some(mode), ..Tracing::default() },
            ..RenderSettings::default()
        };
        Ok(Self(Renderer::with_memory_limit(device, scene, &small, memory_limit)?))
    }

    /// The colours of the pixels that the model covers.
    fn colors(&mut self, scene: &Scene) -> Result<Vec<[f32; 3]>> {
        self.0.update(scene)?;
        let _ = self.0.run(&mut ())?;
        let picture = self.0.film().picture(RenderPass::Combined)?;
        let covered = picture.pixels().iter().filter(|pixel| pixel[3] > 0.25);
        Ok(covered.map(|&[r, g, b, a]| [r / a, g / a, b / a]).collect())
    }

    /// The level that the brightest twentieth of the model reaches.
    fn highlight(&mut self, scene: &Scene) -> Result<f32> {
        let mut levels =
            Vec::from_iter(self.colors(scene)?.iter().map(|&[r, g, b]| r.max(g).max(b)));
        levels.sort_unstable_by(f32::total_cmp);
        Ok(levels.get(levels.len() * 19 / 20).copied().unwrap_or(0.0))
    }

    /// Dims the emitters and the lamps where they would blow the model out. Returns how much of the light that the
    /// model can take comes from the lamps then, from 0 to 1.
    pub(super) fn dim(&mut self, scene: &mut Scene) -> Result<f32> {
        let sky = std::mem::replace(&mut scene.environment, Environment::Color([0.0; 3]));
        let lamps = std::mem::take(&mut scene.lights);
        let dim_emitters = self.dim_emitters(scene);
        scene.lights = lamps;
        let share = dim_emitters.and_then(|()| self.dim_lamps(scene));
        scene.environment = sky;
        share
    }

    fn dim_emitters(&mut self, scene: &mut Scene) -> Result<()> {
        if scene.materials.iter().flat_map(|it| it.emission).any(|value| value > GLOWING) {
            let gain = GLOWING / self.highlight(scene)?.max(GLOWING);
            for material in &mut scene.materials {
                // A weak emitter beside a strong one stays as it is.
                let least = GLOWING / material.emission.into_iter().fold(GLOWING, f32::max);
                material.emission = material.emission.map(|value| value * gain.max(least));
            }
        }
        Ok(())
    }

    fn dim_lamps(&mut self, scene: &mut Scene) -> Result<f32> {
        if scene.lights.is_empty() {
            return Ok(0.0);
        }
        let glow =
            Vec::from_iter(scene.materials.iter_mut().map(|it| std::mem::take(&mut it.emission)));
        let level = self.highlight(scene);
        scene
            .materials
            .iter_mut()
            .zip(glow)
            .for_each(|(material, emission)| material.emission = emission);
        let level = level?;
        let gain = LIT / level.max(LIT);
        scene.lights.iter_mut().flat_map(|it| &mut it.intensity).for_each(|value| *value *= gain);
        Ok(level * gain / LIT)
    }

    /// Lets light through an instance that shuts it all out: a dome or a room whose walls the camera sees through.
    pub(super) fn open(&mut self, scene: &mut Scene, instance: usize) -> Result<()> {
        let shut = self.highlight(scene)?;
        if shut < DARK {
            let own =
                std::mem::replace(&mut scene.instances[instance].visibility, Visibility::CAMERA);
            if self.highlight(scene)? <= 4.0 * shut {
                scene.instances[instance].visibility = own;
            }
        }
        Ok(())
    }

    /// White, or grey if the model would be lost on that.
    pub(super) fn background(&mut self, scene: &Scene) -> Result<Background> {
        let colors = self.colors(scene)?;
        let white = colors.iter().filter(|color| color.iter().all(|&value| value >= WHITE)).count();
        Ok(Background::Color(if 3 * white > 2 * colors.len() { GREY } else { [1.0; 3] }))
    }
}
