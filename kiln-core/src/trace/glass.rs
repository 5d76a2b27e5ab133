//! The warning that glass hides a lamp.

use scene::{Packed, Scene};
use tracer::geometry::Hit;

/// The points of a job that its lamps are tried on.
pub(crate) const POINTS: u32 = 1024;

/// `points` gives about [`POINTS`] of those that the job shows, and is called only if there may be cause.
pub(crate) fn warn_of_hidden_lamps(
    scene: &Scene,
    packed: &Packed,
    points: impl FnOnce() -> Vec<Hit>,
) {
    if Packed::may_hide_lamps(scene) && packed.count_hidden_lamps(scene, &points()) > 0 {
        tracing::warn!(
            "solid or rough glass hides a lamp, whose light cannot be refracted; \
             --shadows-through-glass lets it pass straight"
        );
    }
}
