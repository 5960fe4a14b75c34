//! The search on devices, written once for every backend. Each device takes a run of the blocks.

use copycost_common::{Array, HostBuffer, Memory, Result, Solver, Variant, WorkCounters};

use crate::{
    case::{Candidate, best_near},
    kernels::Search,
};

pub fn solver<'a>(
    numbers: &'a HostBuffer<u64>,
    variant: Variant,
    memory: &Memory,
) -> Result<Solver<'a, u64>> {
    // Set-up, which is timed apart.
    let search = Search::load(variant, numbers, memory)?;
    let shares = memory.busy_shares(search.blocks);
    let shares: Vec<_> = shares.map(|(gpu, blocks)| (gpu.clone(), blocks)).collect();
    let mut input = memory.input(numbers, &vec![0..numbers.len(); memory.gpus().len()])?;
    let reports = search.reports_of(&(0..search.blocks)).len();
    let candidates = memory.array::<Candidate>("candidates", reports)?;

    let bytes = search.blocks * size_of_val(&numbers[..]) + reports * size_of::<Candidate>();
    let counters = WorkCounters::new(1 << numbers.len(), bytes as u64);

    // One run. Nothing waits until the host asks for the candidates, so the devices work together.
    let run = move |(candidates, best_case): &mut (Array<Candidate>, u64)| {
        for (gpu, blocks) in &shares {
            let found = candidates.overwrite(gpu, search.reports_of(blocks))?;
            search.launch(gpu, blocks, input.read(gpu, ..)?, found)?;
        }
        let best = candidates.host(..)?.iter().min().expect("there is a block");
        *best_case = best_near(numbers, best.case);
        Ok(counters)
    };
    // Off the clock. `take` poisons the candidates, so that the next run cannot pass on them.
    Ok(Solver::in_place(
        (candidates, 0),
        run,
        |(candidates, best_case)| Ok(candidates.take(|_| *best_case)?),
    ))
}
