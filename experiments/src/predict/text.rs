//! A forecast as people read it.

use std::fmt;

use copycost_common::{Bytes, Seconds, table};

use super::{
    forecast::{BreakEven, Forecast, LeftOut, Row, Time},
    program::{Pattern, Program, Way},
};

pub fn size(bytes: f64) -> Bytes {
    Bytes::from(bytes as u64)
}

/// To three significant figures, since a share that matters can be tiny.
fn figures(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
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
            "{}, of which {}% is read {} time(s), {order} and {} at a time; ",
            size(data_bytes),
            figures(100.0 * touched),
            figures(passes),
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
                "chunked is a copy in {chunks} pieces, for kernels that can work on one while the next travels. It wins only with a lead of 2%."
            )?;
        }
        if let Some(rate) = self.assumed_peer_link {
            writeln!(
                f,
                "peer ASSUMES a link of {} GB/s, which was not measured (--peer-link).",
                figures(rate / 1e9)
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
            touched.map(|share| format!("{}% touched", figures(100.0 * share))),
            passes.map(|passes| format!("{} passes", figures(passes))),
        ];
        let limits: Vec<_> = limits.into_iter().flatten().collect();
        let rival = [(Way::Copy, "a copy"), (Way::Chunked, "a chunked copy")]
            .into_iter()
            .find(|(way, _)| self.backends.iter().any(|row| row.backend == *way));
        match (rival, limits.is_empty()) {
            (None, _) => write!(f, "Break-even: there is none, as no copy can run")?,
            (Some((_, rival)), true) => write!(
                f,
                "Break-even: there is none between zero-copy and {rival}, at any share touched or count of passes"
            )?,
            (Some((_, rival)), false) => write!(
                f,
                "Break-even: zero-copy beats {rival} below {}",
                limits.join(", or below ")
            )?,
        }
        runs.iter()
            .try_for_each(|runs| write!(f, "; pinning pays from {runs} runs"))?;
        f.write_str(".")
    }
}
