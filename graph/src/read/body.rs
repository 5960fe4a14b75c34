//! The lines after a header, parsed on every core while the next ones are read.
//!
//! A block is parsed before anyone knows how much lies ahead of it. If that turns out to matter,
//! because the header's counts are passed, it is parsed again to find the line at fault.

use rayon::prelude::*;

use super::fields::{BLANKS, Fields, Problem};
use super::header::Header;
use super::text::{Text, too_long};
use crate::Error;
use crate::arc_list::ArcList;

const BLOCKS_PER_THREAD: usize = 4;

/// What one block holds. `Remark` is whatever its format records besides arcs.
#[derive(Default)]
pub(super) struct Batch<End, Remark = ()> {
    pub list: ArcList<End>,
    /// Each with the number of its line.
    pub remarks: Vec<(u64, Remark)>,
    /// The text of the vertices' names, in a file that has them.
    pub names: String,
    /// Lines that stand for a vertex, in a format that has such lines.
    pub rows: u64,
    /// Those of earlier blocks, or zero while that is unknown.
    pub rows_before: u64,
    lines: u64,
}

impl<End, Remark> Batch<End, Remark> {
    pub fn remark(&mut self, remark: Remark) {
        self.remarks.push((self.lines, remark));
    }
}

/// How a format reads one line.
pub(super) trait Grammar: Sync {
    type End: Copy + Default + Send;
    type Remark: Default + Send;

    fn separator(&self) -> u8 {
        BLANKS
    }

    /// The counts that the lines must not pass.
    fn header(&self) -> Option<&Header>;

    /// Adds what the line holds. The fields that it leaves are skipped.
    fn line(&self, fields: &mut Fields, batch: &mut BatchOf<Self>) -> Result<(), Problem>;
}

pub(super) type BatchOf<G> = Batch<<G as Grammar>::End, <G as Grammar>::Remark>;

#[derive(Default)]
struct Block<End, Remark> {
    bytes: Vec<u8>,
    cut_off: bool,
    batch: Batch<End, Remark>,
}

/// Reads to the end of the file, and gives `keep` each batch in order.
pub(super) fn read<G: Grammar>(
    text: &mut Text,
    grammar: &G,
    mut keep: impl FnMut(&mut BatchOf<G>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut blocks, mut next_blocks) = (Vec::new(), Vec::new());
    let (mut entries, mut rows) = (0, 0);
    read_blocks(text, &mut blocks).map_err(|error| error.after_line(text.lines))?;
    while !blocks.is_empty() {
        let parse_all = |blocks: &mut [Block<_, _>]| -> Vec<_> {
            let parse_alone = |block| parse(grammar, block, 0, 0);
            blocks.par_iter_mut().map(parse_alone).collect()
        };
        let (reading, outcomes) = rayon::join(
            || read_blocks(text, &mut next_blocks),
            || parse_all(&mut blocks),
        );
        for (block, mut outcome) in blocks.iter_mut().zip(outcomes) {
            let passes = |header: &Header| {
                entries + block.batch.list.len() as u64 > header.entries
                    || rows + block.batch.rows > header.vertices.into()
            };
            if grammar.header().is_some_and(passes) {
                outcome = parse(grammar, block, entries, rows);
            }
            let batch = &mut block.batch;
            (batch.remarks.iter_mut()).for_each(|(line, _)| *line += text.lines);
            text.lines += batch.lines;
            outcome.map_err(|problem| text.error(problem))?;
            if block.cut_off {
                return Err(text.error(too_long(text.longest_line)));
            }
            batch.rows_before = rows;
            entries += batch.list.len() as u64;
            rows += batch.rows;
            keep(batch)?;
        }
        reading.map_err(|error| error.after_line(text.lines))?;
        std::mem::swap(&mut blocks, &mut next_blocks);
    }
    Ok(())
}

/// Refills `blocks`, and leaves none at the end of the file.
fn read_blocks<End: Default, Remark: Default>(
    text: &mut Text,
    blocks: &mut Vec<Block<End, Remark>>,
) -> Result<(), Error> {
    let most = BLOCKS_PER_THREAD * rayon::current_num_threads();
    blocks.resize_with(most, Block::default);
    let mut filled = 0;
    for block in blocks.iter_mut() {
        block.cut_off = !text.read_block(&mut block.bytes)?;
        filled += usize::from(!block.bytes.is_empty());
        if block.cut_off || block.bytes.is_empty() {
            break;
        }
    }
    blocks.truncate(filled);
    Ok(())
}

/// On failure, the batch's last line is the one at fault.
fn parse<G: Grammar>(
    grammar: &G,
    block: &mut Block<G::End, G::Remark>,
    entries_before: u64,
    rows_before: u64,
) -> Result<(), Problem> {
    let batch = &mut block.batch;
    batch.list.clear();
    batch.remarks.clear();
    batch.names.clear();
    (batch.lines, batch.rows, batch.rows_before) = (0, 0, rows_before);

    let header = grammar.header();
    let room = header.map_or(u64::MAX, |header| header.entries - entries_before);
    let mut fields = Fields::new(&block.bytes, grammar.separator());
    while fields.has_lines() {
        batch.lines += 1;
        grammar.line(&mut fields, batch)?;
        if batch.list.len() as u64 > room
            && let Some(header) = header
        {
            return Err(header.too_many());
        }
        fields.next_line()?;
    }
    Ok(())
}
