//! Times sparse searches that touch from 0.1% to all of the arcs, to find where copying overtakes
//! zero-copy. The graph is `rmat:24`, or the generator named as an argument.

use std::{env, process::ExitCode, time::Instant};

use anyhow::{Context, Result};
use copycost_common::{
    Backend, Bytes, DeviceList, Devices, Grid, Kernel, Memory, Runner, Seconds, Summary, Variant,
    exit_status,
};
use copycost_dijkstra::{Dijkstra, Layout};
use copycost_graph::GraphArgs;

static STREAM: Kernel = Kernel::new("stream", include_str!("kernels/stream.ptx"));

const PERCENTAGES: [f64; 8] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 60.0, 100.0];
const RUNS: usize = 3;

fn main() -> ExitCode {
    exit_status(measure())
}

fn measure() -> Result<()> {
    let spec = env::args().skip(1).find(|word| word.contains(':'));
    let input = GraphArgs::generated(spec.as_deref().unwrap_or("rmat:24"), 1)?;
    let devices = Devices::open(&DeviceList::default())?;
    let ceiling = streaming_rate(&devices)?;
    println!(
        "{devices}, {input}, medians of {RUNS}\nstreaming read: {:.1} GB/s",
        ceiling / 1e9
    );

    let whole = Dijkstra::load(&input, Some(Layout::Sparse), &[], None)?;
    let csr = whole.graph().csr()?;
    let arc_bytes = (csr.bytes() - size_of_val(&*csr.offsets) as u64) as f64;
    // Keeps the graph pinned from one search to the next.
    let mut first = Runner::set_up(&whole, Variant::Tuned, Backend::ZeroCopy, Some(&devices))?;
    first.run()?;
    let nearest_first = first.answer().context("no run")?[0].nearest_first();

    for percentage in PERCENTAGES {
        let wanted = percentage / 100.0 * csr.targets.len() as f64;
        let mut arcs = 0;
        let target = nearest_first.iter().find(|&&vertex| {
            arcs += csr.span(vertex).len();
            arcs as f64 >= wanted
        });
        let search = match target {
            Some(&target) if percentage < 100.0 => whole.towards(whole.graph().id_of(target))?,
            _ => whole.clone(),
        };
        let share = arcs as f64 / csr.targets.len() as f64;
        let (mapped, moved) = measured(&search, Backend::ZeroCopy, &devices)?;
        let (copied, _) = measured(&search, Backend::Copy, &devices)?;
        let of_ceiling = |bytes: f64| 100.0 * bytes / mapped / ceiling;
        println!(
            "{:5.1}% of the arcs: copy {}, zero-copy {} for {}; \
             of the streaming rate, those arcs {:.0}% and all bytes {:.0}%",
            100.0 * share,
            Seconds(copied),
            Seconds(mapped),
            Bytes::from(moved),
            of_ceiling(share * arc_bytes),
            of_ceiling(moved as f64),
        );
    }
    Ok(())
}

/// The median time, and the bytes that a run reads and writes.
fn measured(search: &Dijkstra, backend: Backend, devices: &Devices) -> Result<(f64, u64)> {
    let mut runner = Runner::set_up(search, Variant::Tuned, backend, Some(devices))?;
    runner.warm_up()?;
    for _ in 0..RUNS {
        runner.run()?;
    }
    let record = runner.record().context("no run")?;
    let seconds = record.seconds.context("no time")?.median;
    Ok((seconds, record.effort.bytes_touched))
}

/// In bytes a second, from mapped host memory.
fn streaming_rate(devices: &Devices) -> Result<f64> {
    const PACKS: u64 = 1 << 26;

    let (gpu, memory) = (&devices.gpus()[0], Memory::new(Backend::ZeroCopy, devices)?);
    let mut packs = memory.array::<[u32; 4]>("packs", PACKS as usize)?;
    packs.host_overwrite(..)?.fill([0; 4]);
    let mut sink = memory.scratch::<u32>("sink", gpu, 1)?;
    let grid = Grid::covering(gpu.card().multiprocessors * 2048, 256);
    let mut time = || {
        let start = Instant::now();
        // SAFETY: the arguments match stream.cu, which reads so many packs and writes one number.
        unsafe { gpu.launch(&STREAM, grid, (packs.read(gpu, ..)?, PACKS, sink.write())) }?;
        gpu.wait()?;
        Ok(start.elapsed().as_secs_f64())
    };
    time()?;
    let times: Vec<f64> = (0..RUNS).map(|_| time()).collect::<Result<_>>()?;
    Ok((16 * PACKS) as f64 / Summary::of(times).context("no run")?.median)
}
