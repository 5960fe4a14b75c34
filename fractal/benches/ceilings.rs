//! Times the thesis's 39357² picture beside its two ceilings: fused multiply-adds, and its download.

use std::{process::ExitCode, time::Instant};

use anyhow::{Context, Result};
use copycost_common::{
    Backend, DeviceList, Devices, Grid, Kernel, Memory, Runner, Seconds, Summary, Variant,
    Workload, exit_status,
};
use copycost_fractal::{Fractal, Precision, Scene};

const SIDE: u32 = 39357;
const RUNS: usize = 5;
/// Centres and spans: the default, the whole set, and a view that is mostly filaments.
const REGIONS: [([f64; 2], f64); 3] = [
    (Scene::SEAHORSE_VALLEY.centre, Scene::SEAHORSE_VALLEY.span),
    ([-0.75, 0.0], 3.0),
    ([-0.747, 0.116], 0.006),
];
/// Three fused multiply-adds and a product. Tests, and steps past an escape, count for nothing.
const OPERATIONS_PER_STEP: f64 = 7.0;

static PTX: &str = include_str!("kernels/peak.ptx");
/// In one turn of a thread of peak.cu.
const OPERATIONS_PER_TURN: f64 = 2.0 * 8.0 * 64.0;

fn main() -> ExitCode {
    exit_status(measure())
}

fn measure() -> Result<()> {
    let devices = Devices::open(&DeviceList::default())?;
    let memory = Memory::new(Backend::Copy, &devices)?;
    let download = download_seconds(&memory)?;
    println!(
        "{devices}, medians of {RUNS}\ndownload: {}",
        Seconds(download)
    );
    for precision in [Precision::F32, Precision::F64] {
        let peak = peak_rate(&memory, precision)?;
        println!("{precision} peak: {:.1} TFLOP/s", peak / 1e12);
        for (centre, span) in REGIONS {
            let scene = Scene {
                width: SIDE,
                height: SIDE,
                depth: 256,
                centre,
                span,
                precision: Some(precision),
            };
            draw(&Fractal::new(scene)?, &devices, peak, download)?;
        }
    }
    Ok(())
}

fn draw(fractal: &Fractal, devices: &Devices, peak: f64, download: f64) -> Result<()> {
    let mut runner = Runner::set_up(fractal, Variant::Tuned, Backend::Copy, Some(devices))?;
    runner.warm_up()?;
    for _ in 0..RUNS {
        runner.run()?;
    }
    let record = runner.record().context("no run")?;
    let median = |summary: Option<Summary>| Some(summary?.median);
    let times = median(record.kernel_seconds).zip(median(record.seconds));
    let (kernels, whole) = times.context("no time")?;

    // At depth 256, a pixel is one shade below white for each step that it needs.
    let pixels = fractal.problem().bytes as f64;
    let steps = 255.0 * pixels - record.result["shade_sum"].as_f64().context("no sum")?;
    let rate = OPERATIONS_PER_STEP * steps / kernels;
    println!(
        "  {}: {:.1} steps a pixel; kernels {}, {:.1} TFLOP/s, {:.0}% of the peak; end to end {}, {:.2}× the floor",
        record.input,
        steps / pixels,
        Seconds(kernels),
        rate / 1e12,
        100.0 * rate / peak,
        Seconds(whole),
        whole / kernels.max(download),
    );
    Ok(())
}

fn peak_rate(memory: &Memory, precision: Precision) -> Result<f64> {
    let (gpu, turns) = (&memory.gpus()[0], 1024u32);
    let kernel = match precision {
        Precision::F32 => Kernel::new("peak_f32", PTX),
        Precision::F64 => Kernel::new("peak_f64", PTX),
    };
    let threads = gpu.card().multiprocessors * 8192;
    let mut sink = memory.scratch::<f64>("sink", gpu, 1)?;
    let seconds = median_seconds(|| {
        // SAFETY: the arguments match peak.cu, which writes at most one number.
        unsafe { gpu.launch(&kernel, Grid::covering(threads, 256), (sink.write(), turns)) }?;
        Ok(gpu.wait()?)
    })?;
    Ok(f64::from(threads) * f64::from(turns) * OPERATIONS_PER_TURN / seconds)
}

fn download_seconds(memory: &Memory) -> Result<f64> {
    let mut image = memory.array::<u8>("image", (SIDE * SIDE) as usize)?;
    median_seconds(|| {
        // Once the device has claimed the bytes, the host must fetch them all.
        image.overwrite(&memory.gpus()[0], ..)?;
        image.host(..)?;
        Ok(())
    })
}

/// After one run to warm up.
fn median_seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let times: Vec<f64> = (0..RUNS).map(time).collect::<Result<_>>()?;
    Ok(Summary::of(times).context("no run")?.median)
}
