//! Chooses which subtrees of a binary BVH become the slots of wide nodes, at the least cost by the
//! surface area heuristic (Ylitie, Karras and Laine, 2017, section 3.1).

use arrayvec::ArrayVec;
use tracer::geometry::Node;

use super::binary::{PARALLEL_ITEMS, Subtree, join_if};
use crate::error::Result;
use crate::memory;

/// The cost of testing a node, where an item's is its weight. A node takes four times the
/// instructions of a triangle, but more of a warp's lanes share them.
const NODE_COST: f32 = 1.5;

pub(super) type Slots<'a> = ArrayVec<Subtree<'a>, 8>;

/// The cheapest way to put a subtree into a given number of slots.
#[derive(Clone, Copy, Debug, Default)]
struct Choice {
    /// Given `i + 1` slots, how many the first child gets; or 0 to do as with one slot fewer.
    first_slots: [u8; 8],
    /// Given one slot, whether that holds its items, and not a node.
    is_leaf: bool,
}

/// A choice for every subtree, in preorder.
pub(super) struct Collapse(Vec<Choice>);

impl Collapse {
    pub(super) fn new(root: Subtree) -> Result<Self> {
        let mut choices = memory::filled(Choice::default(), 2 * root.items.len() - 1)?;
        choose(root, &mut choices);
        Ok(Self(choices))
    }

    /// Whether a subtree that has one slot puts its items there.
    pub(super) fn is_leaf(&self, subtree: Subtree) -> bool {
        self.0[subtree.index].is_leaf
    }

    /// The subtrees in the slots of the node that stands for `subtree`.
    pub(super) fn slots<'a>(&self, subtree: Subtree<'a>) -> Slots<'a> {
        let mut slots = ArrayVec::new();
        self.spread(subtree, 8, &mut slots);
        slots
    }

    fn spread<'a>(&self, subtree: Subtree<'a>, slot_count: usize, slots: &mut Slots<'a>) {
        let first_slots = self.0[subtree.index].first_slots;
        match (
            subtree.children(),
            (2..=slot_count).rfind(|&slot_count| first_slots[slot_count - 1] > 0),
        ) {
            (Some([first, second]), Some(slot_count)) => {
                let share = usize::from(first_slots[slot_count - 1]);
                self.spread(first, share, slots);
                self.spread(second, slot_count - share, slots);
            }
            _ => slots.push(subtree),
        }
    }
}

/// Fills in the choices of a subtree, and returns its cost in 1 to 7 slots.
fn choose(subtree: Subtree, choices: &mut [Choice]) -> [f32; 7] {
    let area = subtree.bounds().half_area();
    let leaf_cost = (subtree.items.len() <= Node::SLOT_LEAVES as usize)
        .then(|| area * subtree.items.iter().map(|item| item.weight).sum::<f32>());
    let (own, below) = choices.split_first_mut().expect("a subtree has a choice");
    let Some([first, second]) = subtree.children() else {
        own.is_leaf = true;
        return [area * subtree.items[0].weight; 7];
    };
    let (first_choices, second_choices) = below.split_at_mut(2 * first.items.len() - 1);
    let (first, second) = join_if(
        subtree.items.len() >= PARALLEL_ITEMS,
        || choose(first, first_choices),
        || choose(second, second_choices),
    );
    // Of equal shares it takes the most even, so coincident items still make a shallow BVH.
    let spread = |slot_count: usize| {
        let cost = |share: usize| (first[share - 1] + second[slot_count - share - 1], share as u8);
        (1..slot_count)
            .map(cost)
            .fold(cost(slot_count / 2), |best, next| if next.0 < best.0 { next } else { best })
    };

    let (spread_cost, share) = spread(8);
    let node_cost = spread_cost + area * NODE_COST;
    own.first_slots[7] = share;
    own.is_leaf = leaf_cost.is_some_and(|cost| cost <= node_cost);
    let mut costs = [leaf_cost.filter(|_| own.is_leaf).unwrap_or(node_cost); 7];
    for slot_count in 2..8 {
        let (cost, share) = spread(slot_count);
        let better = cost <= costs[slot_count - 2];
        costs[slot_count - 1] = if better { cost } else { costs[slot_count - 2] };
        own.first_slots[slot_count - 1] = if better { share } else { 0 };
    }
    costs
}
