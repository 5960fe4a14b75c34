//! The GPU's optimisation levels. Each device computes a range of the result's rows, and needs the whole matrix for it.

use std::ops::Range;

use copycost_common::{Array, Gpu, Input, Memory, Result, Scratch, WorkCounters};

use super::{
    Level,
    cell::Cell,
    kernels::{
        arrange, direct,
        tiled::{self, Factor, Product, SLAB},
    },
    square::{Shape, Square, TILE},
};

pub struct OnDevices<C> {
    shape: Shape,
    matrix: Input<C>,
    shards: Vec<Shard<C>>,
    pub result: Array<C>,
}

struct Shard<C> {
    gpu: Gpu,
    rows: Range<usize>,
    method: Method<C>,
}

enum Method<C> {
    /// Reads the matrix where the backend has it.
    Direct(direct::Order),
    /// Reads it once, into a copy and a transpose of the shard's rows that stay on the device.
    Tiled {
        product: Product,
        copy: Scratch<C>,
        transpose: Scratch<C>,
    },
}

impl<C: Cell> OnDevices<C> {
    pub fn new(square: &Square<C>, level: Level, memory: &Memory) -> Result<Self> {
        let (shape, shares) = (square.shape, memory.shares(square.shape.vertices));
        let needed = |rows: &Range<usize>| match rows.is_empty() {
            true => 0..0,
            false => shape.cells_of(&(0..vias(shape))),
        };
        let needed: Vec<_> = shares.iter().map(needed).collect();
        Ok(Self {
            shape,
            matrix: memory.input(&square.cells, &needed)?,
            shards: memory
                .busy_shares(shape.vertices)
                .map(|(gpu, rows)| Shard::new(memory, gpu, shape, rows, level))
                .collect::<Result<_>>()?,
            result: memory.array("result", shape.vertices * shape.side)?,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        let (shape, mut touched) = (self.shape, 0);
        for Shard { gpu, rows, method } in &mut self.shards {
            let matrix = self.matrix.read(gpu, shape.cells_of(&(0..vias(shape))))?;
            touched += shape.cells_of(rows).len();
            match method {
                Method::Direct(order) => {
                    let result = self.result.overwrite(gpu, shape.cells_of(rows))?;
                    touched += result.len() * 2 * shape.vertices;
                    direct::square(gpu, *order, matrix, result, shape, rows.start)?;
                }
                Method::Tiled {
                    product,
                    copy,
                    transpose,
                } => {
                    touched += matrix.len();
                    arrange::copy(gpu, matrix, copy.write())?;
                    let own_rows = Factor::new(copy.read(), rows.start * shape.side, shape.side);
                    arrange::transpose(gpu, own_rows, rows.len(), shape.side, transpose.write())?;
                    for band in bands(rows, shape, gpu.card().multiprocessors as usize) {
                        let to_via =
                            Factor::new(transpose.read(), band.start - rows.start, padded(rows));
                        let from_via = Factor::new(copy.read(), 0, shape.side);
                        let result = self.result.overwrite(gpu, shape.cells_of(&band))?;
                        tiled::multiply(gpu, *product, to_via, from_via, vias(shape), result)?;
                        self.result.send_to_host(shape.cells_of(&band))?;
                    }
                }
            }
        }
        self.result.send_to_host(..)?;
        self.result.host(..)?;
        Ok(WorkCounters::new(1, (touched * size_of::<C>()) as u64))
    }
}

impl<C: Cell> Shard<C> {
    fn new(
        memory: &Memory,
        gpu: &Gpu,
        shape: Shape,
        rows: Range<usize>,
        level: Level,
    ) -> Result<Self> {
        let direct = |order| direct::load::<C>(memory, order).map(|()| Method::Direct(order));
        let tiled = |product| {
            arrange::load::<C>(memory)?;
            tiled::load::<C>(memory, product)?;
            Ok(Method::Tiled {
                product,
                copy: memory.scratch("matrix's copy", gpu, vias(shape) * shape.side)?,
                transpose: memory.scratch("transposed rows", gpu, shape.side * padded(&rows))?,
            })
        };
        let method = match level {
            Level::Naive => direct(direct::Order::DownColumns),
            Level::Coalesced => direct(direct::Order::AlongRows),
            Level::Registers => tiled(Product::InRegisters),
            Level::SharedMemory => tiled(Product::InSharedMemory),
            _ => unreachable!("only the CPU has {level}"),
        }?;
        Ok(Self {
            gpu: gpu.clone(),
            rows,
            method,
        })
    }
}

/// Cuts rows in two, to overlap the first part's download with the second's kernel, if that adds no wave of blocks.
pub fn bands(rows: &Range<usize>, shape: Shape, multiprocessors: usize) -> Vec<Range<usize>> {
    let waves = |tiles_down: usize| (tiles_down * shape.side / TILE).div_ceil(multiprocessors);
    let all = rows.len().div_ceil(TILE);
    let is_free = |&first: &usize| waves(first) + waves(all - first) == waves(all);
    // The rest must last long enough to hide the copy.
    match (1..=all * 4 / 5).rev().find(is_free) {
        Some(first) => {
            let cut = rows.start + first * TILE;
            vec![rows.start..cut, cut..rows.end]
        }
        None => vec![rows.clone()],
    }
}

/// The vertices that a path may pass through, in whole slabs.
fn vias(shape: Shape) -> usize {
    shape.vertices.next_multiple_of(SLAB)
}

fn padded(rows: &Range<usize>) -> usize {
    rows.len().next_multiple_of(TILE)
}
