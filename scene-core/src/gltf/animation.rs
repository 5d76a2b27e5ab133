//! What the animations do to the nodes at the chosen time.

use std::collections::{HashMap, HashSet};

use glam::DVec4;

use super::accessor::Accessor;
use super::keyframes::{Position, values_per_key};
use super::schema::{Animation, Channel, Document, Int, Property};
use super::source::Source;
use crate::ImportOptions;
use crate::error::{Result, Within, element, ensure, find_named, label};

/// The animated properties of one node. The others keep their stored values.
#[derive(Default)]
pub(crate) struct NodePose {
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub weights: Option<Vec<f32>>,
}

/// By the index of the node.
pub(crate) type Pose = HashMap<usize, NodePose>;

/// An animation with no name goes by its index.
pub(crate) fn names(document: &Document) -> Vec<String> {
    let name = |(index, animation): (usize, &Animation)| match animation.name.is_empty() {
        true => index.to_string(),
        false => animation.name.clone(),
    };
    document.animations.iter().enumerate().map(name).collect()
}

/// The pose, and the time of the last keyframe that plays, if any does.
pub(super) fn pose(source: &Source, options: &ImportOptions) -> Result<(Pose, Option<f32>)> {
    let animations = &source.document.animations;
    let name = |index: usize| label("animation", index, &animations[index].name);
    let played = match (&options.animation, options.time) {
        (Some(wanted), _) => {
            let index = find_named("animation", wanted, names(source.document))?;
            index..index + 1
        }
        (None, Some(_)) => 0..animations.len(),
        (None, None) => {
            let what = "animations are ignored unless a time is given";
            (0..animations.len()).for_each(|index| source.warnings.add(what, name(index)));
            return Ok((Pose::new(), None));
        }
    };
    let time = options.time.unwrap_or(0.0);
    ensure!(time.is_finite(), "the time is {time}, which is not finite");

    let mut player = Player {
        source,
        time: time as f32,
        pose: Pose::new(),
        driven: HashSet::new(),
        positions: HashMap::new(),
    };
    for index in played {
        player.play(&animations[index], &name(index)).within(|| name(index))?;
    }
    let end = player.positions.values().map(|position| position.end).reduce(f32::max);
    match end {
        None => source
            .warnings
            .add("nothing is animated, so the time has no effect", format!("{time} s")),
        Some(end) if end < player.time => {
            source
                .warnings
                .add("the time is past the last keyframe, whose pose is held", format!("{end} s"));
        }
        Some(_) => {}
    }
    Ok((player.pose, end))
}

struct Player<'a> {
    source: &'a Source<'a>,
    time: f32,
    pose: Pose,
    /// The nodes and properties that the animations so far have set.
    driven: HashSet<(usize, Property)>,
    /// By the accessor of the keyframes' times, which many samplers share.
    positions: HashMap<usize, Position>,
}

impl Player<'_> {
    fn play(&mut self, animation: &Animation, name: &str) -> Result<()> {
        let warn = |what| self.source.warnings.add(what, name.into());
        let channels = animation.channels.get().within(|| "channels")?;
        let target = |Channel { target, .. }: &Channel| {
            Some((target.node?.0, target.path)).filter(|_| target.path != Property::Other)
        };
        // Clips such as a walk and a run are alternatives. A mixture of them would be neither.
        if channels.iter().filter_map(target).any(|target| self.driven.contains(&target)) {
            warn("animations that move what an earlier one moves play only if they are chosen");
            return Ok(());
        }
        for (index, channel) in channels.iter().enumerate() {
            let Some((node, property)) = target(channel) else {
                warn("channels that animate no transform or morph weight of a node are ignored");
                continue;
            };
            self.driven.insert((node, property));
            self.set(animation, channel.sampler, node, property)
                .within(|| label("channel", index, ""))?;
        }
        Ok(())
    }

    fn set(
        &mut self,
        animation: &Animation,
        Int(sampler): Int,
        node: usize,
        property: Property,
    ) -> Result<()> {
        let document = self.source.document;
        let mesh = element(&document.nodes, node, "node")?.mesh;
        // Each value of the output is `count` elements of `width` numbers.
        let (count, width) = match (property, mesh) {
            (Property::Weights, None) => (0, 1),
            (Property::Weights, Some(Int(mesh))) => {
                let primitives = element(&document.meshes, mesh, "mesh")?.primitives.iter();
                (primitives.map(|primitive| primitive.targets.len()).max().unwrap_or(0), 1)
            }
            (Property::Rotation, _) => (1, 4),
            _ => (1, 3),
        };
        if count == 0 {
            return Ok(());
        }
        self.source.budget.charge(count, size_of::<DVec4>())?;

        let sampler = element(animation.samplers.get().within(|| "samplers")?, sampler, "sampler")?;
        let position = self.position(sampler.input).within(|| "input")?;
        let interpolation = sampler.interpolation.unwrap_or_default();
        let elements = position.count * values_per_key(interpolation) * count;
        let output = Accessor::open(self.source, sampler.output)
            .and_then(|output| output.shaped(elements, width..=width))
            .within(|| "output")?;
        let sample = |element: usize| {
            let stored = |value: usize| {
                output.floats::<4>(value * count + element, 0.0).map(f64::from).into()
            };
            position.interpolate(interpolation, property == Property::Rotation, stored)
        };
        let values: Vec<DVec4> = (0..count).map(sample).collect();
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "its value at that time is not finite"
        );

        let pose = self.pose.entry(node).or_default();
        match property {
            Property::Translation => pose.translation = Some(values[0].truncate().to_array()),
            Property::Rotation => pose.rotation = Some(values[0].to_array()),
            Property::Scale => pose.scale = Some(values[0].truncate().to_array()),
            Property::Weights => pose.weights = Some(values.iter().map(|it| it.x as f32).collect()),
            Property::Other => {}
        }
        Ok(())
    }

    fn position(&mut self, times: Int) -> Result<Position> {
        if let Some(&known) = self.positions.get(&times.0) {
            return Ok(known);
        }
        let position = Position::find(Accessor::open(self.source, times)?, self.time)?;
        self.source.budget.charge(position.count, size_of::<f32>())?;
        self.positions.insert(times.0, position);
        Ok(position)
    }
}
