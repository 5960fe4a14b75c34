//! The even split as a workload: its numbers, the ways to search them, and its reports.

use std::io;

use anyhow::{Context, Result, ensure};
use copycost_common::{
    Estimate, HostBuffer, Memory, Problem, Solver, Variant, WorkCounters, Workload,
};
use serde_json::json;

use crate::{cpu, gpu, kernels::MOST_NUMBERS, verify::best_lighter_sum};

/// Numbers to be split into two parts whose sums are as near as can be.
pub struct Subsets {
    numbers: HostBuffer<u64>,
    problem: Problem,
}

impl Subsets {
    /// 1^5 to `count`^5.
    pub fn of_powers(count: usize) -> Result<Self> {
        let powers = (0..count).map(|index| (index as u64 + 1).pow(5));
        Self::new(powers, format!("1^5..{count}^5"), "powers")
    }

    /// The user's own numbers.
    pub fn of(numbers: &[u64]) -> Result<Self> {
        let name = format!("{} numbers", numbers.len());
        Self::new(numbers.iter().copied(), name, "numbers")
    }

    fn new(
        numbers: impl ExactSizeIterator<Item = u64>,
        name: String,
        family: &str,
    ) -> Result<Self> {
        let count = numbers.len();
        ensure!(
            (1..=MOST_NUMBERS).contains(&count),
            "every case is tried, so there can be 1 to {MOST_NUMBERS} numbers, not {count}"
        );
        let numbers: Vec<u64> = numbers.collect();
        let total = numbers.iter().copied().try_fold(0, u64::checked_add);
        total.context("the numbers must sum to less than 2^64")?;
        let bytes = size_of_val(&numbers[..]) as u64;
        Ok(Self {
            numbers: HostBuffer::new("numbers", count, |items| items.copy_from_slice(&numbers))?,
            problem: Problem::new(name, family.into(), 1 << count, bytes),
        })
    }

    /// The lighter part, then the heavier.
    fn parts(&self, case: u64) -> [Vec<u64>; 2] {
        [1, 0].map(|side| {
            let bits = (0..self.numbers.len()).filter(|bit| case >> bit & 1 == side);
            bits.map(|bit| self.numbers[bit]).collect()
        })
    }

    fn sums(&self, case: u64) -> [u64; 2] {
        self.parts(case).map(|part| part.iter().sum())
    }
}

impl Workload for Subsets {
    const NAME: &'static str = "subsets";

    /// The best case: bit `i` is set if number `i` is in the lighter part.
    type Answer = u64;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, u64>> {
        let search = match variant {
            Variant::Textbook => cpu::textbook,
            _ => cpu::tuned,
        };
        let counters = WorkCounters::new(self.problem.size, self.problem.bytes);
        Ok(Solver::new(move || Ok((search(&self.numbers), counters))))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, u64>> {
        Ok(gpu::solver(&self.numbers, variant, memory)?)
    }

    fn estimate_on_cpu(&self, variant: Variant, estimate: &mut Estimate) {
        crate::estimate::on_cpu(&self.numbers, variant, estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        crate::estimate::on_device(&self.numbers, variant, estimate);
    }

    fn verify(&self, &case: &u64) -> Result<()> {
        let (found, best) = (self.sums(case)[0], best_lighter_sum(&self.numbers));
        ensure!(
            found == best,
            "the lighter part sums to {found}, not {best}"
        );
        Ok(())
    }

    fn result(&self, &case: &u64) -> serde_json::Value {
        let [lighter, heavier] = self.sums(case);
        json!({
            "cases": self.problem.size,
            "sums": [lighter, heavier],
            "difference": heavier - lighter,
            "parts": self.parts(case),
        })
    }

    fn describe(&self, &case: &u64) -> String {
        let [lighter, heavier] = self.sums(case);
        let [first, second] = self.parts(case);
        let Problem { input, size, .. } = &self.problem;
        format!("{input}, {size} cases: {lighter} against {heavier}\n{first:?}\n{second:?}")
    }

    fn write(&self, &case: &u64, file: &mut dyn io::Write) -> Result<()> {
        writeln!(file, "number,part")?;
        for (bit, number) in self.numbers.iter().enumerate() {
            writeln!(file, "{number},{}", 2 - (case >> bit & 1))?;
        }
        Ok(())
    }
}
