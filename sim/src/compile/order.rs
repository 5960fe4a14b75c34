//! Orders basic blocks so that diverged lanes rejoin.
//!
//! A warp always runs its earliest waiting block. Lanes then meet wherever their paths do, provided
//! that every block follows its predecessors and every loop comes whole before its exits. nvcc's
//! own layout promises neither.

use std::mem;

use crate::program::{BasicBlock, End};

pub fn for_reconvergence(mut code: Vec<BasicBlock>) -> Vec<BasicBlock> {
    let order = reverse_postorder(&mut code);
    let mut code = rearranged(code, &order);
    let mut predecessors = vec![Vec::new(); code.len()];
    for (index, block) in code.iter_mut().enumerate() {
        for &mut successor in block.end.successors() {
            predecessors[successor].push(index);
        }
    }

    // A block sorts by the heads of the loops around it, outermost first, and then by itself.
    let mut keys = vec![Vec::new(); code.len()];
    for head in 0..predecessors.len() {
        let tails: Vec<_> = predecessors[head]
            .iter()
            .copied()
            .filter(|&tail| tail >= head)
            .collect();
        if !tails.is_empty() {
            for member in loop_members(head, &tails, &predecessors) {
                keys[member].push(head);
            }
            add_latch(&mut code, head, &tails);
            keys.push([&keys[head][..], &[usize::MAX]].concat());
        }
        keys[head].push(head);
    }
    let mut order: Vec<_> = (0..code.len()).collect();
    order.sort_by_key(|&index| &keys[index]);
    rearranged(code, &order)
}

/// The reachable blocks, each before its successors except along a loop's way back.
fn reverse_postorder(code: &mut [BasicBlock]) -> Vec<usize> {
    let (mut order, mut trail, mut seen) = (Vec::new(), vec![0], vec![false; code.len()]);
    while let Some(&index) = trail.last() {
        seen[index] = true;
        match code[index]
            .end
            .successors()
            .into_iter()
            .find(|next| !seen[**next])
        {
            Some(&mut next) => trail.push(next),
            None => order.extend(trail.pop()),
        }
    }
    order.reverse();
    order
}

/// The head, and the later blocks that lead to a tail without passing it.
fn loop_members(head: usize, tails: &[usize], predecessors: &[Vec<usize>]) -> Vec<usize> {
    let (mut members, mut pending) = (vec![head], tails.to_vec());
    let mut seen = vec![false; predecessors.len()];
    while let Some(index) = pending.pop() {
        if index > head && !mem::replace(&mut seen[index], true) {
            members.push(index);
            pending.extend(&predecessors[index]);
        }
    }
    members
}

/// Routes all ways back through one new block, where lanes rejoin before the next trip.
fn add_latch(code: &mut Vec<BasicBlock>, head: usize, tails: &[usize]) {
    let latch = code.len();
    for &tail in tails {
        let ways_back = code[tail]
            .end
            .successors()
            .into_iter()
            .filter(|next| **next == head);
        ways_back.for_each(|next| *next = latch);
    }
    let line = code[tails[0]].line;
    code.push(BasicBlock {
        end: End::Repeat(head),
        line,
        ..BasicBlock::default()
    });
}

/// The listed blocks in that order, with their jumps renumbered.
fn rearranged(mut code: Vec<BasicBlock>, order: &[usize]) -> Vec<BasicBlock> {
    let mut new_index = vec![0; code.len()];
    for (new, &old) in order.iter().enumerate() {
        new_index[old] = new;
    }
    let mut code: Vec<_> = order.iter().map(|&old| mem::take(&mut code[old])).collect();
    for next in code.iter_mut().flat_map(|block| block.end.successors()) {
        *next = new_index[*next];
    }
    code
}
