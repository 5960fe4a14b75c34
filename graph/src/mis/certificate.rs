//! Checks that a set is independent, and that every other vertex has a neighbour in it that comes
//! earlier. Only one set does both, so this also shows that it is the same on every split.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::order::{Order, first_status};
use crate::parts::undirected::Undirected;

pub fn check(input: &Undirected, order: Order, members: &[bool]) -> Result<()> {
    let (neighbours, id) = (&input.neighbours, |vertex| input.graph.label_of(vertex));
    ensure!(
        members.len() == neighbours.vertices() as usize,
        "the set is of another graph"
    );
    let is_member = |vertex: u32| members[vertex as usize];
    let priority = |vertex| order.priority(vertex, first_status(neighbours.of(vertex).len()));
    let check_vertex = |vertex| {
        let row = neighbours.of(vertex).iter().copied();
        let mut members = row.filter(|&to| is_member(to)).peekable();
        let own = id(vertex);
        match (is_member(vertex), members.peek()) {
            (true, Some(&to)) => bail!("the neighbours {own} and {} are both in the set", id(to)),
            (true, None) => {}
            (false, None) => bail!("vertex {own} could join the set"),
            (false, Some(_)) => ensure!(
                members.any(|to| priority(to) < priority(vertex)),
                "vertex {own} was passed over for a later one"
            ),
        }
        Ok(())
    };
    let faults = neighbours.par_vertices().map(check_vertex);
    faults.find_first(Result::is_err).unwrap_or(Ok(()))
}
