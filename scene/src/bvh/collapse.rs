//! Chooses which branches of a binary tree become the slots of wide nodes, at the least cost by the
//! surface area heuristic (Ylitie, Karras and Laine, 2017, section 3.1).

use kernels_ptx::geometry::Node;

use super::binary::{Branch, PARALLEL_ITEMS, join_if};

/// The cost of testing a node, where an item's is its weight. A node takes four times the
/// instructions of a triangle, but more of a warp's lanes share them.
const NODE_COST: f32 = 2.5;

/// What to do with a branch.
#[derive(Clone, Copy, Debug, Default)]
struct Plan {
    /// Given `i + 1` slots, how many the first child gets; or 0 to do as with one slot fewer.
    first_slots: [u8; 8],
    /// Given one slot, whether that holds its items, and not a node.
    is_leaf: bool,
}

/// A plan for every branch, in preorder.
pub(super) struct Collapse(Vec<Plan>);

impl Collapse {
    pub(super) fn new(root: Branch) -> Self {
        let mut plans = vec![Plan::default(); 2 * root.items.len() - 1];
        plan(root, &mut plans);
        Self(plans)
    }

    /// Whether a branch that has one slot puts its items there.
    pub(super) fn is_leaf(&self, branch: Branch) -> bool {
        self.0[branch.index].is_leaf
    }

    /// The branches in the slots of the node that stands for `branch`.
    pub(super) fn slots<'a>(&self, branch: Branch<'a>) -> Vec<Branch<'a>> {
        let mut slots = Vec::with_capacity(8);
        self.spread(branch, 8, &mut slots);
        slots
    }

    fn spread<'a>(&self, branch: Branch<'a>, room: usize, slots: &mut Vec<Branch<'a>>) {
        let first_slots = self.0[branch.index].first_slots;
        match (branch.children(), (2..=room).rfind(|&room| first_slots[room - 1] > 0)) {
            (Some([first, second]), Some(room)) => {
                let share = usize::from(first_slots[room - 1]);
                self.spread(first, share, slots);
                self.spread(second, room - share, slots);
            }
            _ => slots.push(branch),
        }
    }
}

/// Fills in the plans of a branch, and returns its cost in 1 to 7 slots.
fn plan(branch: Branch, plans: &mut [Plan]) -> [f32; 7] {
    let area = branch.bounds().measure();
    let leaf_cost = (branch.items.len() <= Node::SLOT_LEAVES as usize)
        .then(|| area * branch.items.iter().map(|item| item.weight).sum::<f32>());
    let (own, below) = plans.split_first_mut().expect("a branch has a plan");
    let Some([first, second]) = branch.children() else {
        own.is_leaf = true;
        return [area * branch.items[0].weight; 7];
    };
    let (first_plans, second_plans) = below.split_at_mut(2 * first.items.len() - 1);
    let (first, second) = join_if(
        branch.items.len() >= PARALLEL_ITEMS,
        || plan(first, first_plans),
        || plan(second, second_plans),
    );
    // Of equal shares it takes the most even, so coincident items still make a shallow tree.
    let spread = |room: usize| {
        let cost = |share: usize| (first[share - 1] + second[room - share - 1], share as u8);
        (1..room)
            .map(cost)
            .fold(cost(room / 2), |best, next| if next.0 < best.0 { next } else { best })
    };

    let (spread_cost, share) = spread(8);
    let node_cost = spread_cost + area * NODE_COST;
    own.first_slots[7] = share;
    own.is_leaf = leaf_cost.is_some_and(|cost| cost <= node_cost);
    let mut costs = [leaf_cost.filter(|_| own.is_leaf).unwrap_or(node_cost); 7];
    for room in 2..8 {
        let (cost, share) = spread(room);
        let better = cost <= costs[room - 2];
        costs[room - 1] = if better { cost } else { costs[room - 2] };
        own.first_slots[room - 1] = if better { share } else { 0 };
    }
    costs
}
