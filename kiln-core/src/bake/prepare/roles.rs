//! Which instances are baked, which they are baked from, and which rays see which.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use scene::{PackOptions, Place, Primitive, Scene, printable};

use crate::bake::options::BakeTarget;
use crate::bake::pass::Visibility;
use crate::bake::settings::{BakeSettings, HighToLow};
use crate::error::require;
use crate::{Error, Result};

/// A baked instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) instance: usize,
    /// The set of [`Roles::groups`] that it is projected onto.
    pub(crate) sources: Option<usize>,
    pub(crate) cage: Cage,
}

/// What aims the rays of a baked instance, in place of its normals.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cage {
    None,
    /// The instance of this index.
    Mesh(usize),
    AverageNormals,
    /// One that is fitted to the two meshes. With `averages`, only its distances are.
    Auto {
        averages: bool,
    },
}

/// The roles of a scene's instances.
#[derive(Debug)]
pub(crate) struct Roles {
    /// By rising instance.
    pub(crate) targets: Vec<Target>,
    /// The instances whose surfaces the pictures show, rising.
    pub(crate) shaded: Vec<usize>,
    /// For each instance whose rays see it alone, the set of `groups` that holds it.
    pub(crate) own_groups: BTreeMap<usize, usize>,
    /// The sets that rays see. The first is what the scene's rays see.
    groups: Vec<Vec<usize>>,
}

impl BakeSettings {
    /// Checks that a scene has the objects, UV sets and cages that are asked for. A bake does so too.
    pub fn check_scene(&self, scene: &Scene) -> Result<()> {
        scene.validate()?;
        self.check_loaded_scene(scene)
    }

    /// [`check_scene`](Self::check_scene) for a scene that has just been loaded, and so is valid.
    #[doc(hidden)]
    pub fn check_loaded_scene(&self, scene: &Scene) -> Result<()> {
        Roles::new(scene, self).map(drop)
    }
}

impl Roles {
    pub(crate) fn new(scene: &Scene, settings: &BakeSettings) -> Result<Self> {
        let plain = HighToLow::default();
        let high = settings.high_to_low.as_ref().unwrap_or(&plain);
        let all = || 0..scene.instances.len();
        let projects = settings.high_to_low.is_some();
        require!(
            high.added_objects <= scene.instances.len(),
            "{} objects are said to be added, and the scene has {}",
            high.added_objects,
            scene.instances.len()
        );
        let added = scene.instances.len() - high.added_objects..scene.instances.len();
        let mut named = find(scene, &high.sources)?;
        let cages = find(scene, &high.cages)?;
        if projects && named.is_empty() {
            // A name gives a role only where that is asked for, or nothing else gives one.
            named = match high.match_names || added.is_empty() {
                true => {
                    all().filter(|&instance| stem(scene, instance, "_high").is_some()).collect()
                }
                false => added.clone().collect(),
            };
        }
        if projects && named.is_empty() {
            return Err(refusal("the scene has no object with _high in its name to bake from"));
        }
        let others = named.iter().chain(&cages).copied().collect();
        let baked = baked(scene, settings, added.start, &others)?;
        require!(
            cages.is_empty() || cages.len() == baked.len(),
            "there are {} cages for {} baked objects; name one for each, in order",
            cages.len(),
            baked.len()
        );
        let by_stem = |instances: &mut dyn Iterator<Item = usize>, suffix| {
            let mut parts = BTreeMap::<String, Vec<usize>>::new();
            for (instance, stem) in instances.filter_map(|i| Some((i, stem(scene, i, suffix)?))) {
                parts.entry(stem).or_default().push(instance);
            }
            parts
        };
        let (highs, named_cages) = match high.match_names {
            true => (by_stem(&mut named.iter().copied(), "_high"), by_stem(&mut all(), "_cage")),
            false => Default::default(),
        };

        // For each baked instance, what it shows and its cage.
        let mut roles = BTreeMap::new();
        for (index, &instance) in baked.iter().enumerate() {
            let mut sources = &named[..];
            let mut cage = cages.get(index).copied();
            if high.match_names {
                let stem = stem(scene, instance, "_low").ok_or_else(|| {
                    invalid(scene, instance, "has no _low in its name, so it matches no part")
                })?;
                sources = highs.get(&stem).ok_or_else(|| {
                    invalid(scene, instance, format_args!("has no part {stem}_high to bake from"))
                })?;
                cage = cage.or(named_cages.get(&stem).map(|cages| cages[0]));
            }
            cage.map_or(Ok(()), |cage| check_cage(scene, instance, cage, settings.uv_set))?;
            roles.insert(instance, (sources, cage));
        }

        // Many instances can show one set. The sets are disjoint, so a first member names each.
        let source_sets: BTreeMap<usize, &[usize]> =
            roles.values().filter_map(|&(sources, _)| Some((*sources.first()?, sources))).collect();
        let shaded: BTreeSet<usize> = match projects {
            true => source_sets.values().copied().flatten().copied().collect(),
            false => roles.keys().copied().collect(),
        };
        let cages: BTreeSet<usize> = roles.values().filter_map(|&(_, cage)| cage).collect();
        let first_probe = settings.level.as_ref().map_or(usize::MAX, |level| level.objects);
        let is_stand_in = |&instance: &usize| {
            let is_named =
                || ["_low", "_cage"].iter().any(|end| stem(scene, instance, end).is_some());
            instance >= first_probe
                || !shaded.contains(&instance)
                    && (roles.contains_key(&instance)
                        || cages.contains(&instance)
                        || high.match_names && is_named())
        };

        // If no pass looks at the scene, another set takes its place, and it needs no BVH.
        let mut indices = BTreeMap::new();
        let mut group = |mut set: Vec<usize>| {
            set.sort_unstable();
            let next = indices.len();
            *indices.entry(set).or_insert(next)
        };
        if settings.passes.iter().any(|pass| pass.visibility() == Visibility::Scene) {
            group(all().filter(|instance| !is_stand_in(instance)).collect());
        }
        let without_mesh = match (high.auto_cage, high.average_normals) {
            (true, averages) => Cage::Auto { averages },
            (false, true) => Cage::AverageNormals,
            (false, false) => Cage::None,
        };
        let mut source_groups = BTreeMap::new();
        let target = |(&instance, &(sources, cage)): (&usize, &(&[usize], Option<usize>))| Target {
            instance,
            sources: projects
                .then(|| *source_groups.entry(sources[0]).or_insert_with(|| group(sources.into()))),
            cage: cage.map_or(without_mesh, Cage::Mesh),
        };
        let targets = roles.iter().map(target).collect();
        let mut own_groups = BTreeMap::new();
        if settings.passes.iter().any(|pass| pass.visibility() == Visibility::OwnInstance) {
            own_groups.extend(shaded.iter().map(|&instance| (instance, group(vec![instance]))));
        }
        let mut groups = vec![Vec::new(); indices.len().max(1)];
        indices.into_iter().for_each(|(set, index)| groups[index] = set);
        Ok(Self { targets, shaded: shaded.into_iter().collect(), own_groups, groups })
    }

    /// The baked instances, rising.
    pub(crate) fn objects(&self) -> Vec<usize> {
        self.targets.iter().map(|target| target.instance).collect()
    }

    /// The high meshes and the cages that are not baked themselves.
    pub(crate) fn sources_and_cages(&self) -> BTreeSet<usize> {
        let mut all = BTreeSet::from_iter(self.shaded.iter().copied());
        all.extend(self.targets.iter().filter_map(|target| match target.cage {
            Cage::Mesh(cage) => Some(cage),
            _ => None,
        }));
        &all - &BTreeSet::from_iter(self.objects())
    }

    /// The instances of one of the sets that rays see.
    pub(crate) fn group(&self, index: usize) -> &[usize] {
        &self.groups[index]
    }

    /// Makes the first group the scene, and gives each other a BVH of its own.
    pub(crate) fn pack_options(&self, scene: &Scene) -> PackOptions {
        let mut options = PackOptions::default();
        let is_hidden = |instance: &usize| self.groups[0].binary_search(instance).is_err();
        options.hidden = (0..scene.instances.len()).filter(is_hidden).collect();
        options.groups = self.groups[1..].into();
        options.focus = self.targets.iter().map(|target| target.instance).collect();
        options
    }
}

pub(crate) fn primitives(scene: &Scene, instance: usize) -> &[Primitive] {
    &scene.meshes[scene.instances[instance].mesh].primitives
}

/// The instances of some names, in that order and each once.
fn find(scene: &Scene, names: &[String]) -> Result<Vec<usize>> {
    Ok(each_once(scene.find_instances_of_each(names)?.concat()))
}

fn each_once(mut instances: Vec<usize>) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    instances.retain(|&index| seen.insert(index));
    instances
}

/// Whether the added objects, if there are any, are exactly those that have `_high` in their name.
pub(crate) fn added_are_named_high(scene: &Scene, added: usize) -> bool {
    let count = scene.instances.len();
    let is_high = |instance: usize| stem(scene, instance, "_high").is_some();
    added == 0 || (0..count).all(|instance| is_high(instance) == (count - instance <= added))
}

/// The instances to bake, which are among the first `own` and are found to have the UV set. Unless
/// named in full, none is of `others`.
fn baked(
    scene: &Scene,
    settings: &BakeSettings,
    own: usize,
    others: &BTreeSet<usize>,
) -> Result<Vec<usize>> {
    if let Some(level) = &settings.level {
        let lamps = scene::Packed::lamp_indices(scene);
        let has_lamps =
            level.lamps.iter().all(|lamp| lamps.get(lamp.light) == Some(&Some(lamp.packed)));
        require!(
            level.atlas.is_of(scene) && has_lamps,
            "the lightmaps were prepared with another scene"
        );
        return Ok((0..own).filter(|&instance| level.atlas.rect(instance).is_some()).collect());
    }
    let has_set = |instance: usize, set: usize| {
        let has = |primitive: &Primitive| primitive.uvs.get(set).is_some_and(|uvs| !uvs.is_empty());
        primitives(scene, instance).iter().all(has)
    };
    let needs_uvs = settings.target != BakeTarget::Vertices || settings.needs_tangents();
    let is_ready = |&instance: &usize| !needs_uvs || has_set(instance, settings.uv_set);
    let matches = settings.high_to_low.as_ref().is_some_and(|high| high.match_names);
    let is_low = |instance: &usize| {
        !others.contains(instance) && (!matches || stem(scene, *instance, "_low").is_some())
    };
    let mut baked = Vec::new();
    for (name, mut found) in
        settings.objects.iter().zip(scene.find_instances_of_each(&settings.objects)?)
    {
        let is_pattern = !scene.is_named(found[0], name);
        // The high file often repeats the low one's names, so an added namesake is passed over.
        found.retain(|instance| *instance < own && (!is_pattern || is_low(instance)));
        if found.is_empty() {
            return Err(refusal(format_args!(
                "\"{name}\" is among the high objects, so it is not baked"
            )));
        }
        baked.extend(found);
    }
    let mut baked = each_once(baked);
    if baked.is_empty() {
        baked.extend((0..own).filter(is_low));
        if baked.is_empty() {
            let lacking = if matches { "with _low in its name" } else { "to bake" };
            return Err(refusal(format_args!("the scene has no object {lacking}")));
        }
        if !matches && baked.iter().any(is_ready) {
            baked.retain(is_ready);
        }
    }
    let Some(&instance) = baked.iter().find(|instance| !is_ready(instance)) else {
        return Ok(baked);
    };
    let has = match [0, 1].map(|set| has_set(instance, set)) {
        [true, true] => "it has sets 0 and 1, and Kiln reads no more than two",
        [true, false] => "it has only set 0",
        [false, true] => "it has only set 1",
        [false, false] => "it has no set that covers all of it, so unwrap it first",
    };
    let mesh = &scene.meshes[scene.instances[instance].mesh].name;
    let set = settings.uv_set;
    Err(invalid(scene, instance, format_args!("(mesh \"{mesh}\") has no UV set {set}; {has}")))
}

/// The name of an instance's part in lower case, if it has the role that a suffix such as `_low`
/// stands for. A mesh's name counts only where the instance's gives no role, since a low mesh is often
/// a renamed copy of the high one.
fn stem(scene: &Scene, instance: usize, suffix: &str) -> Option<String> {
    let instance = &scene.instances[instance];
    let (stem, role) =
        split(&instance.name).or_else(|| split(&scene.meshes[instance.mesh].name))?;
    (role == suffix).then_some(stem)
}

/// What comes before the last suffix of a name, and that suffix. What follows it, as in
/// `lid_high_bolts` or `lid_high.001`, does not count, and `lid_low_cage` is the cage of `lid`.
fn split(name: &str) -> Option<(String, &'static str)> {
    let name = name.to_lowercase();
    let last = |suffix: &'static str| {
        let ends_word = |&(at, _): &(usize, _)| {
            !name[at + suffix.len()..].starts_with(|next: char| next.is_alphabetic())
        };
        name.rmatch_indices(suffix).find(ends_word).map(|(at, _)| (at, suffix))
    };
    let (at, suffix) = ["_low", "_high", "_cage"].into_iter().filter_map(last).max()?;
    let stem = name[..at].strip_suffix("_low").filter(|_| suffix == "_cage");
    Some((stem.unwrap_or(&name[..at]).into(), suffix))
}

/// A cage must have the object's triangles, in order. Where it has UVs, they show whether it does.
fn check_cage(scene: &Scene, object: usize, cage: usize, uv_set: usize) -> Result<()> {
    let corner_uvs = |instance| {
        primitives(scene, instance).iter().flat_map(move |primitive| {
            let uvs = primitive.uvs.get(uv_set).map_or(&[][..], Vec::as_slice);
            primitive.triangles.as_flattened().iter().map(|&vertex| uvs.get(vertex as usize))
        })
    };
    let [own, wanted] = [cage, object].map(|instance| corner_uvs(instance).count() / 3);
    let differ = |pair: (Option<_>, Option<_>)| matches!(pair, (Some(a), Some(b)) if a != b);
    let fault = if own != wanted {
        format!("it has {own} triangles, not {wanted}")
    } else if corner_uvs(cage).zip(corner_uvs(object)).any(differ) {
        "its triangles have other UVs".into()
    } else {
        return Ok(());
    };
    let object = &scene.instances[object].name;
    let remedy = "triangulate the object, copy it, and only move the copy's vertices";
    Err(invalid(scene, cage, format_args!("is no cage for \"{object}\": {fault}; {remedy}")))
}

fn invalid(scene: &Scene, instance: usize, cause: impl Display) -> Error {
    refusal(format_args!("object \"{}\" {cause}", scene.instances[instance].name))
}

/// The error for a scene that cannot be baked as asked.
pub(crate) fn refusal(cause: impl Display) -> Error {
    scene::Error::Invalid { place: Place::default(), cause: printable(&cause.to_string()) }.into()
}
