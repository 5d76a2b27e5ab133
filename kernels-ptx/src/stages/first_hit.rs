//! What a sample records of the surfaces that the camera sees: the passes, and a denoiser's guides.

use kernel_std::Slots;
use kernel_std::math::{Vec3, Vec4};
use tracer::Variant;
use tracer::material::Shading;

use super::{Job, Path, plane};

/// A metal or a glass that is smoother than this shows a picture of what lies beyond it.
const MIRROR_ROUGHNESS: f32 = 0.1;

/// The fourth value of a guide's albedo, by the kind of the last surface that it has.
const ROUGH: f32 = 1.0;
const MIRROR: f32 = 2.0;

/// Empties the planes of a sample that is about to start.
#[inline(always)]
pub(super) fn clear(slots: Slots, slot: u32) {
    for plane in plane::COMBINED + 1..slots.planes {
        slots.set(plane, slot, Vec4::ZERO);
    }
}

/// Records a surface that a path has met. The passes take the first. The guides go on through mirrors and
/// glass to the first rough surface, and multiply the colours on their way.
#[inline(always)]
pub(super) fn record<F: Variant>(
    job: &Job,
    slots: Slots,
    path: &Path,
    shading: &Shading,
    position: Vec3,
    normal: Vec3,
) {
    let slot = path.segment.slot;
    let is_first = path.segment.vertex() == 0;
    let has_guides = job.flags & Job::GUIDES != 0;
    if !(is_first | has_guides) {
        return;
    }
    let guides = slots.planes.wrapping_sub(plane::GUIDES);
    let values = &shading.values;
    let mut albedo = values.base_color;
    let mut depth = (position - path.segment.origin).length();
    if is_first {
        depth += job.camera.near_distance(path.segment.direction);
        if job.flags & Job::PASSES != 0 {
            slots.set(plane::ALBEDO, slot, albedo.extend(1.0));
            slots.set(plane::NORMAL_AND_DEPTH, slot, normal.extend(depth));
        }
    } else {
        let so_far = slots.get(guides, slot);
        if so_far.w != MIRROR {
            return;
        }
        albedo *= so_far.xyz();
        depth += slots.get(guides + 1, slot).w;
    }
    if has_guides {
        let is_clear = F::GLASS && values.transmission > 0.5;
        let is_mirror =
            (values.roughness < MIRROR_ROUGHNESS) & (is_clear | (values.metallic > 0.5));
        slots.set(guides, slot, albedo.extend(if is_mirror { MIRROR } else { ROUGH }));
        slots.set(guides + 1, slot, normal.extend(depth));
    }
}
