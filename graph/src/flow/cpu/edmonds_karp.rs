//! Edmonds-Karp, on one thread.

use std::iter::successors;

use super::{Found, residual::Residual};
use crate::flow::capacity::CEILING;

pub fn solve(residual: &Residual, source: u32, sink: u32) -> Found {
    let vertices = residual.vertices();
    let mut found = Found {
        value: 0,
        on_sink_side: vec![false; vertices],
        iterations: 0,
    };
    let (mut next_slots, mut queue) = (vec![0; vertices], Vec::new());
    while found.value < CEILING {
        found.iterations += 1;
        let reached = &mut found.on_sink_side;
        reached.fill(false);
        reached[sink as usize] = true;
        queue.clear();
        queue.push(sink);
        let mut visited = 0;
        while !reached[source as usize] {
            let Some(&vertex) = queue.get(visited) else {
                return found;
            };
            visited += 1;
            for slot in residual.slots(vertex) {
                let (tail, mate) = (residual.head(slot), residual.mate(slot));
                if !reached[tail as usize] && residual.room(mate) > 0 {
                    (reached[tail as usize], next_slots[tail as usize]) = (true, mate);
                    queue.push(tail);
                }
            }
        }

        let leaving = |vertex: u32| (vertex != sink).then(|| next_slots[vertex as usize]);
        let path = successors(leaving(source), |&slot| leaving(residual.head(slot)));
        let rooms = path.clone().map(|slot| residual.room(slot));
        let amount = rooms.fold(CEILING, u64::min);
        path.for_each(|slot| residual.send(amount, slot));
        found.value += amount;
    }
    found
}
