//! What changes from one frame of a sequence to the next.

use std::ops::RangeInclusive;

use scene::glam::{DAffine3, DVec3};
use scene::{Camera, Environment, Light, LightKind, Poses};

use super::view::turn;
use crate::error::require;
use crate::{Renderer, Result, limits};

/// The frames of a sequence.
#[derive(Debug)]
#[non_exhaustive]
pub enum Motion {
    /// The scene turns once, anticlockwise from above, while the camera and the sky stand still.
    Turntable {
        /// The number of frames, which count from 0.
        frames: u32,
        /// A point of the upright axis. [`Staging`](crate::Staging) sets it.
        axis: DVec3,
        /// How many of the scene's last lamps stand still with the sky. `Staging` sets it too.
        still_lamps: usize,
    },
    /// The scene's animation plays.
    Animation {
        /// Those of the scene.
        poses: Box<Poses>,
        /// Frame 0 is at the time that the scene was loaded at.
        frames: RangeInclusive<u32>,
        /// The frames in a second.
        fps: f64,
    },
}

impl Motion {
    /// One turn in this many frames, about the origin until it is staged.
    pub fn turntable(frames: u32) -> Self {
        Self::Turntable { frames, axis: DVec3::ZERO, still_lamps: 0 }
    }

    /// All of an animation: the frames up to its last keyframe.
    pub fn whole(poses: Poses, fps: f64) -> Self {
        // A keyframe's time is an `f32`, and may lie just before its frame.
        let last = ((poses.end() - poses.start()) * fps + 1e-3) as u32;
        Self::Animation { poses: Box::new(poses), frames: 0..=last, fps }
    }

    /// The numbers of its frames.
    pub fn frames(&self) -> RangeInclusive<u32> {
        match self {
            Self::Turntable { frames, .. } => 0..=frames.saturating_sub(1),
            Self::Animation { frames, .. } => frames.clone(),
        }
    }

    /// Refuses a number of frames or a rate that is out of range.
    pub fn check(&self) -> Result<()> {
        let (frames, most) = (self.frames(), limits::FRAMES);
        let is_empty = frames.is_empty() || matches!(self, Self::Turntable { frames: 0, .. });
        require!(
            !is_empty && frames.end() - frames.start() < most,
            "a sequence has from 1 to {most} frames"
        );
        match self {
            Self::Turntable { axis, .. } => require!(axis.is_finite(), "the axis must be finite"),
            Self::Animation { fps, .. } => {
                require!(
                    fps.is_normal() && *fps > 0.0,
                    "the frames in a second must be a positive number, not {fps}"
                );
            }
        }
        Ok(())
    }

    /// The time of an animation's frame.
    pub(super) fn seconds(&self, frame: u32) -> f64 {
        match self {
            Self::Animation { poses, fps, .. } => poses.start() + f64::from(frame) / fps,
            Self::Turntable { .. } => 0.0,
        }
    }

    /// What tells it from another, in a checkpoint.
    pub(super) fn identity(&self) -> String {
        match self {
            Self::Turntable { frames, axis, still_lamps } => {
                format!("a turn of {frames} about {axis} under {still_lamps}")
            }
            Self::Animation { poses, fps, .. } => {
                format!("{:032x} from {} at {fps}", poses.fingerprint(), poses.start())
            }
        }
    }

    /// Brings a renderer to a frame.
    pub(super) fn seek(&self, renderer: &mut Renderer, start: &Start, frame: u32) -> Result<()> {
        let mut camera = start.camera.clone();
        match self {
            Self::Turntable { frames, axis, still_lamps } => {
                // The camera and the sky go round the other way, which moves no triangle.
                let radians = -std::f64::consts::TAU * f64::from(frame) / f64::from(*frames);
                let about = DAffine3::from_mat3_translation(turn(radians), *axis)
                    * DAffine3::from_translation(-*axis);
                let around = if frame == 0 { DAffine3::IDENTITY } else { about };
                camera.transform = around * camera.transform;
                renderer.edit(|edit| {
                    for (index, &kind) in start.lamps.iter().enumerate().rev().take(*still_lamps) {
                        edit.change(edit.handle::<Light>(index)?, |lamp| {
                            lamp.kind = moved(kind, &around)
                        })?;
                    }
                    start
                        .sky_rotation
                        .map_or(Ok(()), |rotation| edit.set_sky_rotation(rotation + radians))
                })?;
            }
            Self::Animation { poses, .. } => {
                let pose = poses.at(self.seconds(frame))?;
                camera.transform =
                    start.camera_index.and_then(|it| pose.camera(it)).unwrap_or(camera.transform);
                renderer.edit(|edit| pose.edit(edit))?;
            }
        }
        renderer.set_camera(&camera)
    }
}

fn moved(mut kind: LightKind, by: &DAffine3) -> LightKind {
    if let LightKind::Point { position } | LightKind::Spot { position, .. } = &mut kind {
        *position = by.transform_point3(*position);
    }
    if let LightKind::Directional { direction } | LightKind::Spot { direction, .. } = &mut kind {
        *direction = by.transform_vector3(*direction);
    }
    kind
}

/// What a motion changes, as it was before the first frame.
pub(super) struct Start {
    camera: Camera,
    camera_index: Option<usize>,
    sky_rotation: Option<f64>,
    lamps: Vec<LightKind>,
}

impl Start {
    pub(super) fn of(renderer: &Renderer) -> Result<Self> {
        let scene = renderer.scene().scene();
        let sky_rotation = match &scene.environment {
            Environment::Map(map) => Some(map.rotation_radians),
            _ => None,
        };
        let camera_index = renderer.settings().camera_index(scene)?;
        Ok(Self {
            camera: renderer.camera().clone(),
            camera_index,
            sky_rotation,
            lamps: scene.lights.iter().map(|it| it.kind).collect(),
        })
    }
}
