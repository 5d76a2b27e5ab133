//! The opaque base: a specular lobe over diffuse reflection, or diffuse transmission.

use kernel_std::math::{Vec2, Vec3, clamp, lerp, max, saturate};

use super::specular::{Specular, compensated_albedo};
use super::{Arrival, Bsdf, Event, LEAST_LOBE_PROBABILITY, Layer, Listed, Lobes};
use crate::Variant;
use crate::material::Shading;
use crate::sampling::{brightness, choose};

#[inline(always)]
pub(super) fn layer<F: Variant>(
    albedos: &[Vec2],
    shading: &Shading,
    arrival: &Arrival,
    mut u: f32,
) -> Layer<F> {
    let values = &shading.values;
    let normal = arrival.turned(values.normal);
    let base = values.base_color.map(saturate);
    let strength = saturate(values.specular);
    let mut metallic = saturate(values.metallic);
    let has_film = F::LOBES && values.iridescence > 0.0;
    if has_film {
        // A film's colour is not linear in what lies under it, so the two cannot be blended first.
        metallic = if choose(&mut u, metallic).0 { 1.0 } else { 0.0 };
    }
    let passed = if F::LOBES { values.diffuse_transmission } else { 0.0 };

    let mut bsdf = Bsdf::lambert(normal, base * (1.0 - passed));
    let mut below_lobe = 1.0;
    if (metallic != 0.0) | (strength != 0.0) | has_film {
        let dielectric_f0 = shading.f0().map(saturate) * strength;
        let f0 = dielectric_f0.lerp(base, metallic);
        let f90 = lerp(strength, 1.0, metallic);
        let reflector = Specular::reflector::<F>(albedos, shading, arrival, f0, f90);
        let reflected = if has_film {
            reflector.albedo.max_component()
        } else {
            compensated_albedo(dielectric_f0.max_component(), strength, reflector.table_entry)
        };
        below_lobe = (1.0 - metallic) * max(1.0 - reflected, 0.0);
        let diffuse = base * (below_lobe * (1.0 - passed));
        let glossy = max(brightness(reflector.albedo), 1e-6);
        let probability = max(glossy / (glossy + brightness(diffuse)), LEAST_LOBE_PROBABILITY);
        let specular = Listed { lobe: reflector.lobe, probability };
        let normal = if diffuse == Vec3::ZERO { reflector.view.normal } else { normal };
        bsdf = Bsdf::new(normal, diffuse, reflector.view, Lobes { specular, ..Lobes::default() });
    }

    let through = below_lobe * passed;
    if F::LOBES && through > 0.0 {
        let most = if bsdf.is_black() { 1.0 } else { 1.0 - LEAST_LOBE_PROBABILITY };
        let (crosses, probability) = choose(&mut u, clamp(through, 1.0 / 16.0, most));
        if crosses {
            let albedo = values.diffuse_transmission_color * through;
            let weight = Vec3::splat(1.0 / probability);
            return Layer { bsdf: Bsdf::lambert(-normal, albedo), weight, event: Event::Crosses };
        }
        return Layer::reflecting(bsdf).times(1.0 / probability);
    }
    Layer::reflecting(bsdf)
}
