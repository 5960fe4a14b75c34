//! Each way's time, the winners, the break-even point and the reason.

use std::fmt;

use anyhow::{Context, Result};
use copycost_common::{Bytes, Seconds, table};
use serde::Serialize;

use super::program::{Costs, Pattern, Program, Way};
use crate::compare::LEAST_LEAD;

const MOST_PASSES: f64 = 1e6;

#[derive(Serialize)]
pub struct Forecast {
    version: u32,
    /// Always true.
    predicted: bool,
    machine: String,
    program: Program,
    backends: Vec<Row>,
    left_out: Vec<LeftOut>,
    single_run_winner: Way,
    repeated_runs_winner: Way,
    reason: String,
    break_even: BreakEven,
    chunks: Option<u64>,
    exceeds_device_memory: bool,
    /// In bytes a second, if `peer` goes by a link that nobody measured.
    assumed_peer_link: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
struct Row {
    backend: Way,
    single_run: Time,
    repeated_runs: Time,
}

#[derive(Clone, Copy, Serialize)]
struct Time {
    seconds: f64,
    interval: [f64; 2],
}

#[derive(Serialize)]
struct LeftOut {
    backend: Way,
    reason: &'static str,
}

/// Each with all else as it is, the kernels' time included.
#[derive(Serialize)]
struct BreakEven {
    /// Below this share, zero-copy beats a plain copy.
    touched: Option<f64>,
    /// And below so many passes.
    passes: Option<f64>,
    /// From so many runs, the winner has repaid its set-up against `pageable`.
    runs: Option<f64>,
}

impl Forecast {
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
        for backend in Way::ALL {
            match costs.run(&program, backend) {
                Ok(run) => backends.push(Row {
                    backend,
                    single_run: time(run + costs.set_up(&program, backend)),
                    repeated_runs: time(run),
                }),
                Err(reason) => left_out.push(LeftOut { backend, reason }),
            }
        }
        let winner = |time: fn(&Row) -> f64| {
            quickest(&backends, time).context("the profile has no costs to predict from")
        };
        let (single, repeated) = (
            winner(|row| row.single_run.seconds)?,
            winner(|row| row.repeated_runs.seconds)?,
        );
        let find = |way| backends.iter().find(|row| row.backend == way);
        let runs = find(Way::Pageable).and_then(|pageable| {
            let saving = pageable.repeated_runs.seconds - repeated.repeated_runs.seconds;
            let runs = 1.0 + (repeated.single_run.seconds - pageable.single_run.seconds) / saving;
            (saving > 0.0 && runs > 1.0).then(|| runs.ceil())
        });
        Ok(Self {
            version: 1,
            predicted: true,
            machine: costs.profile.machine.to_string(),
            single_run_winner: single.backend,
            repeated_runs_winner: repeated.backend,
            reason: reason(&program, &repeated, costs),
            break_even: BreakEven {
                touched: crossing(costs, 1.0, |touched| Program { touched, ..program }),
                passes: crossing(costs, MOST_PASSES, |passes| Program { passes, ..program }),
                runs,
            },
            chunks: find(Way::Chunked)
                .and(costs.best_chunks(&program))
                .map(|(chunks, _)| chunks as u64),
            exceeds_device_memory: program.resident_bytes() > costs.device_bytes,
            assumed_peer_link: find(Way::Peer)
                .and(costs.peer_link())
                .filter(|link| !link.1)
                .map(|link| link.0),
            program,
            backends,
            left_out,
        })
    }
}

/// A chunked copy takes more programming, so it has to be clearly quicker. Otherwise a tie goes to the first.
fn quickest(rows: &[Row], time: fn(&Row) -> f64) -> Option<Row> {
    let handicapped = |row: &Row| {
        time(row)
            * if row.backend == Way::Chunked {
                LEAST_LEAD
            } else {
                1.0
            }
    };
    rows.iter()
        .copied()
        .min_by(|a, b| handicapped(a).total_cmp(&handicapped(b)))
}

/// The value up to `most` at which zero-copy stops beating a plain copy.
fn crossing(costs: &Costs, most: f64, with: impl Fn(f64) -> Program) -> Option<f64> {
    let is_won = |value| {
        Some(
            costs.run(&with(value), Way::ZeroCopy).ok()?
                < costs.run(&with(value), Way::Copy).ok()?,
        )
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
    let (data, read) = (size(program.data_bytes), size(program.read_bytes()));
    let is_scattered = program.pattern == Pattern::Random || program.request_bytes < 128.0;
    let manner = if is_scattered {
        format!(", {} at a time", size(program.request_bytes))
    } else {
        String::new()
    };
    let against_zero_copy =
        format!("it moves {data} once, where kernels would read {read} over the link{manner}");
    match winner.backend {
        _ if program.kernel_seconds / program.devices as f64
            > 0.95 * winner.repeated_runs.seconds
            && costs
                .run(program, Way::Copy)
                .is_ok_and(|copy| copy < 1.05 * winner.repeated_runs.seconds) =>
        {
            "the kernels take nearly all the time, so the choice hardly matters".into()
        }
        Way::ZeroCopy if program.read_bytes() < 0.95 * program.data_bytes => {
            format!("kernels read only {read} of the {data} that a copy moves")
        }
        Way::ZeroCopy if program.resident_bytes() > costs.device_bytes => {
            "the data does not fit on the device".into()
        }
        Way::ZeroCopy => "its traffic overlaps the kernels, and it makes no calls to copy".into(),
        Way::Chunked => "most of its copies hide behind the kernels, and behind each other".into(),
        Way::Peer => format!(
            "{against_zero_copy}, and the {} that devices exchange cross one link and not two",
            size(program.exchanged_bytes)
        ),
        Way::Copy | Way::Pageable
            if program.read_bytes() > 1.05 * program.data_bytes || is_scattered =>
        {
            against_zero_copy
        }
        Way::Copy | Way::Pageable => {
            "the copy engine is a little quicker than kernels' own accesses".into()
        }
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Program {
            data_bytes,
            touched,
            passes,
            pattern,
            request_bytes,
            launches,
            written_bytes,
            kernel_seconds,
            devices,
            exchanged_bytes,
            ..
        } = self.program;
        writeln!(f, "PREDICTED, not measured, for {}", self.machine)?;
        let order = if pattern == Pattern::Random {
            "at random"
        } else {
            "in order"
        };
        write!(
            f,
            "{}, of which {:.1}% is read {passes:.1} time(s), {order} and {} at a time; ",
            size(data_bytes),
            100.0 * touched,
            size(request_bytes)
        )?;
        write!(
            f,
            "{} written back; {launches} launch(es) taking {}",
            size(written_bytes),
            Seconds(kernel_seconds)
        )?;
        if devices > 1 {
            write!(
                f,
                "; {devices} devices, each on its own link, exchanging {}",
                size(exchanged_bytes)
            )?;
        }
        let cells = |time: Time| {
            [
                Seconds(time.seconds).to_string(),
                format!(
                    "{} to {}",
                    Seconds(time.interval[0]),
                    Seconds(time.interval[1])
                ),
            ]
        };
        let row = |row: &Row| {
            [row.backend.to_string()]
                .into_iter()
                .chain(cells(row.single_run))
                .chain(cells(row.repeated_runs))
        };
        let header = [
            "backend",
            "one run, with set-up",
            "90% interval",
            "each further run",
            "90% interval",
        ];
        writeln!(f, "\n\n{}\n", table(&header, self.backends.iter().map(row)))?;

        for LeftOut { backend, reason } in &self.left_out {
            writeln!(f, "Left out {backend}: {reason}.")?;
        }
        if let Some(chunks) = self.chunks {
            writeln!(
                f,
                "chunked is a copy in {chunks} pieces, for kernels that can work on one while the next travels."
            )?;
        }
        if let Some(rate) = self.assumed_peer_link {
            writeln!(
                f,
                "peer ASSUMES a link of {:.1} GB/s, which was not measured; --peer-link sets it.",
                rate / 1e9
            )?;
        }
        writeln!(
            f,
            "\nRepeated runs: {} wins, as {}.",
            self.repeated_runs_winner, self.reason
        )?;
        let why = if self.single_run_winner == Way::Pageable {
            ", as it pins nothing"
        } else {
            ""
        };
        writeln!(f, "A single run: {} wins{why}.", self.single_run_winner)?;

        let BreakEven {
            touched,
            passes,
            runs,
        } = self.break_even;
        let limits = [
            touched.map(|share| format!("{:.1}% touched", 100.0 * share)),
            passes.map(|passes| format!("{passes:.2} passes")),
        ];
        let limits: Vec<_> = limits.into_iter().flatten().collect();
        match limits.is_empty() {
            true => write!(
                f,
                "Break-even: no share touched or count of passes turns zero-copy against copy"
            )?,
            false => write!(
                f,
                "Break-even: zero-copy beats copy below {}",
                limits.join(", or below ")
            )?,
        }
        runs.iter()
            .try_for_each(|runs| write!(f, "; pinning pays from {runs} runs"))?;
        f.write_str(".")
    }
}
