//! Values into instructions: scheduling, register allocation, and the textures that they read.

use std::cmp::Reverse;
use std::sync::Arc;

use tracer::graph::{Instruction, Op, REGISTERS, Reads};

use super::definition::{Graph, NamedImage};
use super::limits;
use super::lower::Lowered;
use super::node::{Extension, ImageTexture, Sampling, Space};
use super::program::{Program, ProgramTexture, index_in};
use super::values::{Id, Value, Values, reads};
use crate::error::{Error, Result, Within, quoted};
use crate::{Filter, Texture, Wrap};

// An operand has 16 bits, for the registers and then the whole program.
const _: () = assert!(limits::REGISTERS + limits::OPERATIONS <= 1 << 16);

pub(super) fn program(graph: &Graph, lowered: &Lowered) -> Result<Program> {
    let values = &lowered.values;
    let order = schedule(values, lowered.root);
    let mut uses_left = vec![0_u32; values.len()];
    order.iter().flat_map(|&id| values.operands(id)).for_each(|&operand| uses_left[operand] += 1);

    let mut program = Program {
        instructions: Vec::new(),
        textures: Vec::new(),
        images: Vec::new(),
        mentions: Vec::new(),
        output: lowered.output,
        reads: Reads::default(),
    };
    let mut constants = Vec::new();
    let mut locations: Vec<Option<u16>> = vec![None; values.len()];
    let mut free: Vec<u16> = (0..REGISTERS as u16).rev().collect();
    for &id in &order {
        let &Value::Computed { op, mut parameter, .. } = values.get(id) else { continue };
        let place = || graph.place(values.origin_of(id));
        let mut operands = [0; 4];
        for (slot, &operand) in operands.iter_mut().zip(values.operands(id)) {
            // Every computed operand has its register by now.
            *slot = *locations[operand].get_or_insert_with(|| {
                constants.extend(values.as_constant(operand).map(Instruction::constant));
                (REGISTERS + order.len() + constants.len() - 1) as u16
            });
            uses_left[operand] -= 1;
            if uses_left[operand] == 0 && usize::from(*slot) < REGISTERS {
                free.push(*slot);
            }
        }
        let target = free.pop().ok_or_else(out_of_registers).within(place)?;
        locations[id] = Some(target);
        if op == Op::IMAGE {
            parameter = program.texture(graph, lowered.images[parameter as usize]).within(place)?;
        }
        program.reads = program.reads | reads(op, parameter);
        program.instructions.push(Instruction::new(op, target, operands, parameter));
    }
    program.instructions.append(&mut constants);
    Ok(program)
}

fn out_of_registers() -> Error {
    Error::invalid(format_args!(
        "more values are held here for later use than the limit of {REGISTERS} registers; \
         use fewer results in several places"
    ))
}

/// The computed values that `root` depends on, each after its operands.
///
/// The operand that needs the most registers comes first (Sethi and Ullman 1970, "The Generation
/// of Optimal Code for Arithmetic Expressions").
fn schedule(values: &Values, root: Id) -> Vec<Id> {
    let by_need = |id: Id, needs: &[usize]| {
        let mut operands = values.operands(id).to_vec();
        operands.retain(|&operand| values.as_constant(operand).is_none());
        operands.sort_by_key(|&operand| Reverse(needs[operand]));
        operands
    };
    let mut needs = Vec::new();
    for id in 0..=root {
        let operands = by_need(id, &needs).into_iter().enumerate();
        needs.push(operands.map(|(held, operand)| held + needs[operand]).max().unwrap_or(1));
    }

    let mut order = Vec::new();
    let mut seen = vec![false; root + 1];
    let mut path = vec![(root, by_need(root, &needs).into_iter())];
    while let Some((id, operands)) = path.last_mut() {
        if let Some(next) = operands.find(|&operand| !seen[operand]) {
            seen[next] = true;
            path.push((next, by_need(next, &needs).into_iter()));
        } else {
            order.push(*id);
            path.pop();
        }
    }
    order
}

impl Program {
    /// The number of the texture that an image node reads.
    fn texture(&mut self, graph: &Graph, node: &ImageTexture) -> Result<u32> {
        let NamedImage { image, spelling } = graph.images.get(&node.file).ok_or_else(|| {
            Error::invalid(format_args!(
                "the image {} is not loaded; load the graph from its file, or set the image",
                quoted(&node.file)
            ))
        })?;
        image.validate().within(|| quoted(&node.file))?;
        let mut texture = Texture::new(index_in(&mut self.images, image.clone(), Arc::ptr_eq));
        index_in(&mut self.mentions, (texture.image, *spelling), PartialEq::eq);
        texture.wrap = [match node.wrap.unwrap_or_default() {
            Extension::Repeat => Wrap::Repeat,
            Extension::Clamp => Wrap::Clamp,
            Extension::Mirror => Wrap::Mirror,
        }; 2];
        texture.filter = match node.filter.unwrap_or_default() {
            Sampling::Linear => Filter::Linear,
            Sampling::Nearest => Filter::Nearest,
        };
        let color = node.space.unwrap_or_default() == Space::Srgb;
        Ok(index_in(&mut self.textures, ProgramTexture { texture, color }, PartialEq::eq) as u32)
    }
}
