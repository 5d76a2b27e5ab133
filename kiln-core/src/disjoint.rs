//! Disjoint sets, as a list of parents. Each set is named by its least member.

pub(crate) fn root(parents: &mut [u32], mut member: u32) -> u32 {
    while parents[member as usize] != member {
        let skip = parents[parents[member as usize] as usize];
        parents[member as usize] = skip;
        member = skip;
    }
    member
}

pub(crate) fn join(parents: &mut [u32], a: u32, b: u32) {
    let [a, b] = [a, b].map(|member| root(parents, member));
    parents[a.max(b) as usize] = a.min(b);
}
