//! Sorting as a workload: its ranks, their engines, and its output.

use std::{io, ops::Range, sync::Arc};

use anyhow::Result;
use copycost_common::{Estimate, Memory, Problem, Solver, Timers, Variant, Workload};

use crate::{
    Class,
    answer::Answer,
    collectives::job::Job,
    file::{self, Format},
    keys::{Keys, Part, even_shares},
    rank::{self, Engine},
    report, textbook, tuned,
    verify::verify,
};

/// In one process.
pub const MOST_RANKS: usize = 1024;

/// Keys to be ranked or sorted.
pub struct Sort {
    keys: Keys,
    output_format: Format,
    cpu_ranks: Option<usize>,
    job: Option<&'static dyn Job>,
}

impl Sort {
    /// The benchmark.
    pub fn of_class(class: Class) -> Result<Self> {
        let keys = Keys::of_class(class, None)?;
        Ok(Self::new(keys, Format::Text, None, None))
    }

    /// The user's own keys.
    pub fn of_keys(keys: &[u32]) -> Result<Self> {
        let keys = Keys::of_user(format!("{} keys", keys.len()), keys)?;
        Ok(Self::new(keys, Format::Text, None, None))
    }

    /// With so many ranks on `cpu`, in place of one for each core. Every device is always one rank.
    ///
    /// # Panics
    /// Unless there are 1 to 1,024.
    pub fn with_ranks(self, ranks: usize) -> Self {
        assert!((1..=MOST_RANKS).contains(&ranks));
        Self {
            cpu_ranks: Some(ranks),
            ..self
        }
    }

    pub(crate) fn new(
        keys: Keys,
        output_format: Format,
        cpu_ranks: Option<usize>,
        job: Option<&'static dyn Job>,
    ) -> Self {
        Self {
            keys,
            output_format,
            cpu_ranks,
            job,
        }
    }

    /// The ranks in this process: a job's one, or else one for each of `shares`.
    fn parts(&self, shares: Vec<Range<usize>>) -> Vec<Part<'_>> {
        let (ranks, shares) = match self.job {
            Some(job) => (
                job.index()..job.index() + 1,
                even_shares(self.keys.total, job.ranks()),
            ),
            None => (0..shares.len(), shares),
        };
        let shares: Arc<[_]> = shares.into();
        let part = |rank| Part {
            keys: &self.keys,
            rank,
            shares: shares.clone(),
        };
        ranks.map(part).collect()
    }

    fn solver<'a>(&self, engines: Vec<impl Engine + 'a>) -> Solver<'a, Answer> {
        rank::solver(engines, self.keys.passes(), self.job)
    }
}

impl Workload for Sort {
    const NAME: &'static str = "sort";

    type Answer = Answer;

    fn problem(&self) -> Problem {
        let Keys {
            name, class, total, ..
        } = &self.keys;
        let family = class.map_or(name.as_str(), |_| "npb");
        // The CPU's time depends on its ranks, and a trial has no other place for them.
        let family = match self.cpu_ranks {
            Some(ranks) => format!("{family} on {ranks} ranks"),
            None => family.into(),
        };
        Problem::new(name.clone(), family, *total as u64, 4 * *total as u64)
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Answer>> {
        let cores = rayon::current_num_threads().min(MOST_RANKS);
        let ranks = self.cpu_ranks.unwrap_or(cores);
        let parts = self.parts(even_shares(self.keys.total, ranks));
        Ok(match (variant, self.keys.class) {
            (Variant::Textbook, _) | (_, None) => self.solver(textbook::on_cpu(parts)?),
            (_, Some(class)) => self.solver(tuned::on_cpu(class, parts)?),
        })
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Answer>> {
        let parts = self.parts(memory.shares(self.keys.total));
        Ok(match (variant, self.keys.class) {
            (Variant::Textbook, _) => self.solver(textbook::on_devices(parts, memory)?),
            (_, Some(class)) => self.solver(tuned::rankers(class, parts, memory, self.job)?),
            (_, None) => self.solver(tuned::sorters(parts, memory, self.job)?),
        })
    }

    fn estimate_on_cpu(&self, _: Variant, estimate: &mut Estimate) {
        let ranks = self
            .cpu_ranks
            .map_or(estimate.threads, |ranks| ranks as f64);
        crate::estimate::on_cpu(&self.keys, ranks, estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        crate::estimate::on_device(&self.keys, variant, estimate);
    }

    fn verify(&self, answer: &Answer) -> Result<()> {
        verify(&self.keys, answer, self.job.map(|job| job.index()))
    }

    fn result(&self, answer: &Answer) -> serde_json::Value {
        self.timed_result(answer, None)
    }

    fn describe(&self, answer: &Answer) -> String {
        self.timed_description(answer, None)
    }

    fn timed_result(&self, answer: &Answer, timers: Option<&Timers>) -> serde_json::Value {
        report::result(&self.keys, answer, timers)
    }

    fn timed_description(&self, answer: &Answer, timers: Option<&Timers>) -> String {
        report::describe(&self.keys, answer, timers)
    }

    fn write(&self, answer: &Answer, file: &mut dyn io::Write) -> Result<()> {
        file.write_all(&file::header(self.output_format, self.keys.total))?;
        let mut write = |keys: &[u32]| Ok(file::write(keys, self.output_format, file)?);
        let total = self.keys.total as u32;
        let Some(job) = self.job else {
            return write(&answer.sorted(&self.keys, 0, total));
        };
        let firsts = job.all_gather(&[*answer.words.first().unwrap_or(&total)])?;
        let end = firsts[job.index() + 1..]
            .iter()
            .fold(total, |end, &first| end.min(first));
        let first_value = answer.values(Some(job.index())).start;
        job.gather_to_root(&answer.sorted(&self.keys, first_value, end), write)
    }
}
