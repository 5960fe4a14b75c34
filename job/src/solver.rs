//! One run of a job: its launches in order, and then its outputs to the host.

use anyhow::Result;
use copycost_common::{ArgumentList, Array, Gpu, Memory, Scratch, Solver, ViewMut, WorkCounters};

use super::{Job, buffer::Buffer};

struct Placed<'a> {
    buffer: &'a Buffer,
    storage: Storage,
}

enum Storage {
    Array(Array<u8>),
    Scratch(Scratch<u8>),
}

impl<'a> Placed<'a> {
    fn new(buffer: &'a Buffer, memory: &Memory) -> Result<Self> {
        let (name, bytes) = (buffer.name, buffer.bytes);
        let storage = match buffer.place {
            _ if buffer.is_scratch() => {
                Storage::Scratch(memory.scratch(name, &memory.gpus()[0], bytes)?)
            }
            Some(backend) => Storage::Array(memory.array_under(backend, name, bytes)?),
            None => Storage::Array(memory.array(name, bytes)?),
        };
        let mut placed = Self { buffer, storage };
        placed.refill()?;
        Ok(placed)
    }

    /// Kernels may have changed it in place.
    fn refill(&mut self) -> Result<()> {
        if let (Storage::Array(array), Some(contents)) = (&mut self.storage, &self.buffer.contents)
        {
            array.host_overwrite(..)?.copy_from_slice(contents.items());
        }
        Ok(())
    }

    fn view(&mut self, gpu: &Gpu) -> Result<ViewMut<'_, u8>> {
        Ok(match (&mut self.storage, &self.buffer.contents) {
            (Storage::Array(array), Some(_)) => array.write(gpu, ..)?,
            (Storage::Array(array), None) => array.overwrite(gpu, ..)?,
            (Storage::Scratch(scratch), _) => scratch.write(),
        })
    }

    fn output(&mut self) -> Option<&mut Array<u8>> {
        match &mut self.storage {
            Storage::Array(array) if self.buffer.is_output => Some(array),
            _ => None,
        }
    }
}

pub fn solver<'a>(job: &'a Job, memory: &Memory) -> Result<Solver<'a, Vec<Vec<u8>>>> {
    job.launches
        .iter()
        .try_for_each(|launch| memory.load(&launch.kernel))?;
    let buffers = job.buffers.iter().map(|buffer| Placed::new(buffer, memory));
    let gpu = memory.gpus()[0].clone();

    let run = move |buffers: &mut Vec<Placed>| {
        for launch in (0..job.repeat).flat_map(|_| &job.launches) {
            let (mut addresses, mut views) = (vec![0; buffers.len()], Vec::new());
            let numbered = buffers.iter_mut().enumerate();
            for (index, buffer) in numbered.filter(|&(index, _)| launch.uses(index)) {
                let view = buffer.view(&gpu)?;
                addresses[index] = view.address();
                views.push(view);
            }
            let arguments = ArgumentList {
                views,
                values: launch.values(&addresses),
            };
            // SAFETY: the arguments have the sizes that the PTX declares. The caller of `Job::new` vouches for the rest.
            unsafe { gpu.launch(&launch.kernel, launch.grid, arguments) }?;
        }
        for array in buffers.iter_mut().filter_map(Placed::output) {
            array.host(..)?;
        }
        // Only a trace can tell how many bytes the kernels touch.
        Ok(WorkCounters::new(job.repeat.into(), 0))
    };
    let take = |buffers: &mut Vec<Placed>| {
        let outputs = buffers.iter_mut().filter_map(Placed::output);
        let answer = outputs
            .map(|array| Ok(array.take(<[u8]>::to_vec)?))
            .collect();
        buffers.iter_mut().try_for_each(Placed::refill).and(answer)
    };
    Ok(Solver::in_place(buffers.collect::<Result<_>>()?, run, take))
}
