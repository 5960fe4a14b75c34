//! Each strategy's time, the winners, the break-even point and the reason.

use anyhow::{Context, Result, ensure};
use copycost_common::{Bytes, joined};
use copycost_trace::traffic::Traffic;
use serde::Serialize;

use super::{
    costs::Costs,
    link::AssumedLink,
    program::{Pattern, Program, Strategy},
};
use crate::{
    LEAST_LEAD,
    placement::{AccessCosts, KernelTime, Placement, Room},
};

const MOST_PASSES: f64 = 1e6;

/// What `copycost predict` finds.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Forecast {
    pub version: u32,
    /// Always true.
    pub predicted: bool,
    pub machine: String,
    pub program: Program,
    pub backends: Vec<Row>,
    pub left_out: Vec<LeftOut>,
    pub single_run_winner: Strategy,
    /// Where each run has new data, so never [`Strategy::Resident`].
    pub repeated_runs_winner: Strategy,
    pub reason: String,
    pub break_even: BreakEven,
    pub chunks: Option<u64>,
    pub exceeds_device_memory: bool,
    /// In bytes a second, if `peer` goes by a link that nobody measured.
    pub assumed_peer_link: Option<f64>,
    pub unchanged_data: UnchangedData,
    pub exceeds_host_memory: bool,
    pub assumed_link: Option<AssumedLink>,
    /// If so, the kernels' own time is left out, or for a trace estimated.
    pub lacks_kernel_time: bool,
    /// The share of the data that `hybrid` keeps on the devices, from 0 to 1.
    pub resident_share: Option<f64>,
    /// What `staged` goes by, if the profile has not measured it.
    pub assumed_staging: Option<String>,
    /// Each buffer's place, if the forecast is [of a trace](Self::traced).
    #[doc(hidden)]
    #[serde(flatten)]
    pub placement: Option<Placement>,
}

/// The choice for repeated runs on data that does not change between them.
#[derive(Serialize)]
#[non_exhaustive]
pub struct UnchangedData {
    pub winner: Strategy,
    pub reason: String,
    /// If `resident` wins: from so many runs, it has taken the least time in all.
    pub break_even_runs: Option<f64>,
}

/// One strategy's times.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub backend: Strategy,
    pub single_run: Time,
    pub repeated_runs: Time,
}

/// A predicted time, with its 90% interval.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Time {
    pub seconds: f64,
    pub interval: [f64; 2],
}

/// A strategy that cannot run, and why.
#[derive(Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    pub backend: Strategy,
    pub reason: &'static str,
}

/// Where the winner changes if one quantity varies and all else stays, the kernels' time included.
#[derive(Serialize)]
#[non_exhaustive]
pub struct BreakEven {
    /// Below this share, zero-copy beats a plain copy, or a chunked one if the data does not fit.
    pub touched: Option<f64>,
    /// Below so many passes, it does the same.
    pub passes: Option<f64>,
    /// From so many runs, the winner has repaid its set-up against `pageable`.
    pub runs: Option<f64>,
    /// The same against `staged`.
    pub runs_against_staged: Option<f64>,
}

impl Forecast {
    /// Fails if no strategy can run, and says why.
    pub fn of(program: Program, costs: &Costs) -> Result<Self> {
        let time = |seconds: f64| Time {
            seconds,
            interval: costs
                .profile
                .model
                .foreign_spread
                .map(|factor| factor * seconds),
        };
        let (mut backends, mut left_out) = (Vec::new(), Vec::new());
        for backend in Strategy::ALL {
            match costs.run(&program, backend) {
                Ok(run) => backends.push(Row {
                    backend,
                    single_run: time(run + costs.set_up(&program, backend)),
                    repeated_runs: time(run),
                }),
                Err(reason) => left_out.push(LeftOut { backend, reason }),
            }
        }
        let mut for_new_data = backends.clone();
        for_new_data.retain(|row| row.backend != Strategy::Resident);
        let winner = |time: fn(&Row) -> f64| {
            quickest(&for_new_data, time).with_context(|| {
                let why = |out: &LeftOut| format!("{}: {}", out.backend, out.reason);
                format!(
                    "no backend can run ({})",
                    joined(left_out.iter().map(why), "; ")
                )
            })
        };
        let (single, repeated) = (
            winner(|row| row.single_run.seconds)?,
            winner(|row| row.repeated_runs.seconds)?,
        );
        let find = |strategy| backends.iter().find(|row| row.backend == strategy);
        let runs_against = |rival| runs_to_repay(&repeated, find(rival)?);
        let reason = reason(&program, &repeated, costs);
        let unchanged_data = match quickest(&backends, |row| row.repeated_runs.seconds) {
            Some(best) if best.backend == Strategy::Resident => UnchangedData {
                winner: best.backend,
                reason: format!(
                    "it uploads {} once, and further runs pay only for kernels, launches and results",
                    size(program.uploaded_bytes())
                ),
                break_even_runs: Some(
                    (for_new_data.iter())
                        .filter_map(|rival| runs_to_repay(&best, rival))
                        .fold(1.0, f64::max),
                ),
            },
            _ => UnchangedData {
                winner: repeated.backend,
                reason: reason.clone(),
                break_even_runs: None,
            },
        };
        Ok(Self {
            version: 1,
            predicted: true,
            machine: costs.profile.machine.to_string(),
            single_run_winner: single.backend,
            repeated_runs_winner: repeated.backend,
            reason,
            break_even: BreakEven {
                touched: crossing(costs, 1.0, |touched| Program { touched, ..program }),
                passes: crossing(costs, MOST_PASSES, |passes| Program { passes, ..program }),
                runs: runs_against(Strategy::Pageable),
                runs_against_staged: runs_against(Strategy::Staged),
            },
            chunks: find(Strategy::Chunked)
                .and(costs.best_chunks(&program))
                .map(|(chunks, _)| chunks as u64),
            exceeds_device_memory: program.resident_bytes() > costs.device_bytes,
            assumed_peer_link: find(Strategy::Peer)
                .and(costs.peer_link())
                .filter(|link| !link.1)
                .map(|link| link.0),
            unchanged_data,
            exceeds_host_memory: !costs.fits_host(&program),
            assumed_link: costs.link.and_then(|link| link.assumed(costs.profile)),
            lacks_kernel_time: program.kernel_seconds == 0.0,
            resident_share: find(Strategy::Hybrid).map(|_| costs.resident_share(&program)),
            assumed_staging: find(Strategy::Staged).and(costs.profile.staging_assumption()),
            placement: None,
            program,
            backends,
            left_out,
        })
    }

    /// For a program on one device, buffer by buffer. `program` has the same trace's totals.
    #[doc(hidden)]
    pub fn traced(
        mut program: Program,
        traffic: &Traffic,
        measured: &[KernelTime],
        costs: &Costs,
    ) -> Result<Self> {
        let access_costs = AccessCosts::of(costs.profile)?;
        let room = Room {
            host: costs.host_bytes,
            device: costs.device_bytes,
        };
        let placement = Placement::of(traffic, &access_costs, measured, room)
            .with_waits(program.waits, &access_costs);
        program.pattern = if placement.is_scattered() {
            Pattern::Random
        } else {
            Pattern::Streaming
        };
        // A buffer that is copied many times takes room, and is pinned, only once.
        let (mut data_bytes, mut written_bytes) = (0.0, 0.0);
        for buffer in traffic.buffers.iter().filter(|buffer| buffer.is_copied()) {
            *if buffer.uploads.is_empty() {
                &mut written_bytes
            } else {
                &mut data_bytes
            } += buffer.bytes as f64;
        }
        let held = Program {
            data_bytes,
            written_bytes,
            ..program
        };
        // Below zero where buffers take turns in the device's memory.
        let never_copied = traffic.peak_bytes as f64 - held.resident_bytes();
        ensure!(
            never_copied <= costs.device_bytes,
            "no backend can run, since {} that the host never copies exceed the device's memory",
            size(never_copied)
        );
        let mut forecast = Self::of(
            held,
            &Costs {
                device_bytes: costs.device_bytes - never_copied,
                traced: Some((&placement, traffic)),
                ..*costs
            },
        )?;
        if let Some(reason) =
            placement.reason_for(forecast.repeated_runs_winner == Strategy::ZeroCopy)
        {
            if forecast.unchanged_data.winner == forecast.repeated_runs_winner {
                forecast.unchanged_data.reason.clone_from(&reason);
            }
            forecast.reason = reason;
        }
        (forecast.break_even.touched, forecast.break_even.passes) = (None, None);
        Ok(Self {
            program,
            placement: Some(placement),
            ..forecast
        })
    }
}

/// From so many runs, `row` has taken less time in all than `rival`. `None` if it leads from the first, or never gains.
fn runs_to_repay(row: &Row, rival: &Row) -> Option<f64> {
    let saving = rival.repeated_runs.seconds - row.repeated_runs.seconds;
    let runs = 1.0 + (row.single_run.seconds - rival.single_run.seconds) / saving;
    // Rounding must not turn a tie in the first run into a second run.
    (saving > 0.0 && runs > 1.0 + 1e-9).then(|| runs.ceil())
}

/// Chunks, split data and resident data take more programming, so they have to be clearly quicker.
fn handicap(strategy: Strategy) -> f64 {
    if matches!(
        strategy,
        Strategy::Chunked | Strategy::Hybrid | Strategy::Resident
    ) {
        LEAST_LEAD
    } else {
        1.0
    }
}

/// A tie goes to the first.
fn quickest(rows: &[Row], time: fn(&Row) -> f64) -> Option<Row> {
    let handicapped = |row: &Row| time(row) * handicap(row.backend);
    rows.iter()
        .copied()
        .min_by(|a, b| handicapped(a).total_cmp(&handicapped(b)))
}

/// The value up to `most` at which zero-copy stops beating a copy.
fn crossing(costs: &Costs, most: f64, with: impl Fn(f64) -> Program) -> Option<f64> {
    let is_won = |value| {
        let time = |strategy| Some(costs.run(&with(value), strategy).ok()? * handicap(strategy));
        Some(time(Strategy::ZeroCopy)? < time(Strategy::Copy).or(time(Strategy::Chunked))?)
    };
    let (mut low, mut high) = (0.0, most);
    (is_won(low)? && !is_won(high)?).then_some(())?;
    for _ in 0..64 {
        let middle = f64::midpoint(low, high);
        *if is_won(middle)? { &mut low } else { &mut high } = middle;
    }
    Some(low)
}

fn size(bytes: f64) -> Bytes {
    Bytes::from(bytes as u64)
}

fn reason(program: &Program, winner: &Row, costs: &Costs) -> String {
    let (best, kernel) = (
        winner.repeated_runs.seconds,
        program.kernel_seconds / program.devices as f64,
    );
    let is_level = |strategy| {
        costs
            .run(program, strategy)
            .is_ok_and(|seconds| seconds < 1.05 * best)
    };
    if kernel > 0.9 * best && is_level(Strategy::ZeroCopy) && is_level(Strategy::Copy) {
        return "the kernels take nearly all the time, so the choice hardly matters".into();
    }
    let uploaded = program.uploaded_bytes() * costs.uploads_of_all(program);
    let (read, written) = (
        program.read_bytes(),
        program.written_bytes * program.rewrites,
    );
    let has_overlap = kernel > 0.05 * best
        || program.data_bytes.min(program.written_bytes) > 0.05 * uploaded.max(written);
    let is_scattered = program.pattern == Pattern::Random || program.request_bytes < 128.0;
    let mut in_bulk = "the copy engine is a little quicker than kernels' own accesses".to_owned();
    if is_scattered || read + written > 1.05 * (uploaded + program.written_bytes) {
        let (moved, in_place) = (size(uploaded + program.written_bytes), size(read + written));
        let manner = if is_scattered {
            format!(", {} at a time", size(program.request_bytes))
        } else {
            String::new()
        };
        in_bulk = format!(
            "it moves {moved} in bulk, where kernels would move {in_place} over the link{manner}"
        );
    }
    let can_copy = [Strategy::Copy, Strategy::Chunked]
        .into_iter()
        .any(|strategy| costs.run(program, strategy).is_ok());
    match winner.backend {
        _ if !costs.fits_host(program) => {
            "the host has too little memory to map or pin all the data".into()
        }
        Strategy::ZeroCopy if !can_copy && program.resident_bytes() > costs.device_bytes => {
            "no copy fits in the device's memory".into()
        }
        Strategy::Hybrid => format!(
            "{} of the data crosses the link only once, in bulk",
            size(costs.resident_share(program) * program.data_bytes)
        ),
        Strategy::ZeroCopy if read < 0.95 * uploaded => format!(
            "kernels read only {} of the {} that a copy moves",
            size(read),
            size(uploaded)
        ),
        Strategy::ZeroCopy if kernel > 0.05 * best => "its traffic overlaps the kernels".into(),
        Strategy::ZeroCopy if has_overlap => "it uses the link in both directions at once".into(),
        Strategy::ZeroCopy => "it makes no calls to copy".into(),
        Strategy::Chunked if has_overlap => "its copies overlap the kernels, or each other".into(),
        Strategy::Peer => format!(
            "the {} that devices exchange cross one link and not two",
            size(program.exchanged_bytes)
        ),
        _ => in_bulk,
    }
}
