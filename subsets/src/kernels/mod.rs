//! The launcher for search.cu.

use std::ops::Range;

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Variant, View, ViewMut};

use crate::case::{Candidate, GROUP, half_of};

static PTX: &str = include_str!("search.ptx");
static TEXTBOOK: Kernel = Kernel::new("textbook", PTX);
static TUNED: Kernel = Kernel::new("tuned", PTX);

/// The kernels' room for numbers in shared memory.
pub const MOST_NUMBERS: usize = 40;

/// A kernel, and how its threads divide the cases.
pub struct Search {
    kernel: &'static Kernel,
    pub blocks: usize,
    threads: u32,
    cases_per_thread: u64,
    reports_per_block: usize,
    half: u64,
}

impl Search {
    pub fn load(variant: Variant, numbers: &[u64], memory: &Memory) -> Result<Self> {
        let search = Self::new(variant, numbers);
        memory.load(search.kernel).map(|()| search)
    }

    pub fn new(variant: Variant, numbers: &[u64]) -> Self {
        let (kernel, most_blocks, threads, reports_per_block) = match variant {
            Variant::Textbook => (&TEXTBOOK, 1024, 64, 64),
            _ => (&TUNED, 2048, GROUP, 1),
        };
        // A small search is filled out to one block. Bits with no number choose nothing, so lose ties.
        let cases = (1 << numbers.len()).max(threads * GROUP);
        let blocks = (cases / (threads * GROUP)).min(most_blocks);
        Self {
            kernel,
            blocks: blocks as usize,
            threads: threads as u32,
            cases_per_thread: cases / (blocks * threads),
            reports_per_block,
            half: half_of(numbers),
        }
    }

    /// Where some blocks' candidates lie among those of all.
    pub fn reports_of(&self, blocks: &Range<usize>) -> Range<usize> {
        blocks.start * self.reports_per_block..blocks.end * self.reports_per_block
    }

    /// Tries the cases of some blocks. A candidate's case may stand for any in its group.
    pub fn launch(
        &self,
        gpu: &Gpu,
        blocks: &Range<usize>,
        numbers: View<u64>,
        found: ViewMut<Candidate>,
    ) -> Result<()> {
        assert!(numbers.len() <= MOST_NUMBERS);
        assert_eq!(found.len(), self.reports_of(blocks).len());
        let grid = Grid::of_blocks(blocks.len() as u32, self.threads);
        let (count, first_block) = (numbers.len() as u32, blocks.start as u32);
        let arguments = (
            numbers,
            count,
            self.half,
            first_block,
            self.cases_per_thread,
            found,
        );
        // SAFETY: the arguments match search.cu, the numbers fit its shared memory, and each report has its place.
        unsafe { gpu.launch(self.kernel, grid, arguments) }
    }
}
