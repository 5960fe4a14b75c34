//! Times one upload of 16 GiB from pinned memory: the floor for a search of `complete:65536`.

use std::time::Instant;

use copycost_common::{
    Backend, Bytes, DeviceList, Devices, HostBuffer, Memory, Seconds, Summary, exit_status,
};

const BYTES: usize = 16 << 30;
const UPLOADS: usize = 5;

fn main() -> std::process::ExitCode {
    exit_status(measure())
}

fn measure() -> anyhow::Result<()> {
    let devices = Devices::open(&DeviceList::default())?;
    let (gpu, whole) = (&devices.gpus()[0], [0..BYTES; 1]);
    let buffer = HostBuffer::<u8>::new("buffer", BYTES, |bytes| bytes.fill(1))?;
    let memory = Memory::new(Backend::Copy, &devices)?;
    let upload = |_| {
        let mut input = memory.input(&buffer, &whole)?;
        let start = Instant::now();
        input.read(gpu, ..)?;
        gpu.wait()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let times: Vec<f64> = (0..UPLOADS).map(upload).collect::<anyhow::Result<_>>()?;
    let median = Summary::of(times).expect("there were uploads").median;
    let rate = BYTES as f64 / median / 1e9;
    println!(
        "{} to {devices}: {}, {rate:.1} GB/s (median of {UPLOADS})",
        Bytes::from(BYTES),
        Seconds(median)
    );
    Ok(())
}
