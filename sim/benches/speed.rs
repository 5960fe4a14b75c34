//! Measures how many thread-instructions the simulator runs in a second, on one core.

use std::time::Instant;

use bytemuck::bytes_of;
use copycost_sim::{Config, Error, Launch, Machine};

const PTX: &str = include_str!("kernels/mixes.ptx");
const MIXES: [&str; 5] = [
    "integers",
    "floats",
    "global_memory",
    "barriers_and_shuffles",
    "divergence",
];
const BLOCKS: u32 = 32;
const THREADS: u32 = 256;
const ROUNDS: u32 = 1024;
const RUNS: usize = 5;

fn main() -> Result<(), Error> {
    println!("Million thread-instructions a second, median of {RUNS} runs");
    for mix in MIXES {
        let mut rates = (0..RUNS)
            .map(|_| rate(mix))
            .collect::<Result<Vec<_>, _>>()?;
        rates.sort_by(f64::total_cmp);
        println!("{mix:<24}{:>6.0}", rates[RUNS / 2] / 1e6);
    }
    Ok(())
}

fn rate(mix: &str) -> Result<f64, Error> {
    let mut machine = Machine::new(Config::default());
    let kernel = machine.load(PTX, mix)?;
    let mut counts = vec![0u64; (BLOCKS * THREADS) as usize];
    let bytes = size_of_val(&counts[..]);
    let (data, instructions) = (machine.allocate(0, bytes)?, machine.allocate(0, bytes)?);
    // SAFETY: the vector has that many bytes.
    unsafe { machine.copy_to_device(0, data, counts.as_ptr().cast(), bytes) }?;

    let start = Instant::now();
    let arguments = [bytes_of(&data), bytes_of(&instructions), bytes_of(&ROUNDS)];
    machine.launch(0, &kernel, Launch::new(BLOCKS, THREADS), &arguments)?;
    machine.wait(0)?;
    let seconds = start.elapsed().as_secs_f64();

    // SAFETY: the vector has that many bytes, and any bytes make a count.
    unsafe { machine.copy_to_host(0, counts.as_mut_ptr().cast(), instructions, bytes) }?;
    Ok(counts.iter().sum::<u64>() as f64 / seconds)
}
