//! The flags of `copycost subsets`.

use anyhow::{Result, ensure};
use copycost_common::WorkloadArgs;

use crate::Subsets;

/// The most even split of some numbers, by trying every case
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost subsets 3 1 4 1 5 9 2 6")]
pub struct Args {
    /// Whole numbers to split, in place of the fifth powers
    #[arg(value_name = "NUMBER", allow_negative_numbers = true)]
    numbers: Vec<u64>,

    /// Split the fifth powers of 1 to N
    #[arg(
        long,
        value_name = "N",
        default_value_t = 30,
        conflicts_with = "numbers"
    )]
    powers: usize,
}

impl WorkloadArgs for Args {
    type Workload = Subsets;

    fn load(&self) -> Result<Subsets> {
        if self.numbers.is_empty() {
            Subsets::of_powers(self.powers)
        } else {
            Subsets::of(&self.numbers)
        }
    }

    fn resized(&self, cases: u64) -> Result<Self> {
        ensure!(
            self.numbers.is_empty(),
            "only the fifth powers can be swept over sizes"
        );
        Ok(Self {
            numbers: Vec::new(),
            powers: cases.max(2).ilog2() as usize,
        })
    }
}
