//! One run of a job: its launches in order, and then its outputs to the host.

use anyhow::Result;
use copycost_common::{ArgumentList, Array, Gpu, Memory, Scratch, Solver, ViewMut, WorkCounters};

use super::{Job, buffer::Buffer};

struct Placed<'a> {
    buffer: &'a Buffer,
    /// One of the two.
    array: Option<Array<u8>>,
    scratch: Option<Scratch<u8>>,
}

impl<'a> Placed<'a> {
    fn new(buffer: &'a Buffer, memory: &Memory) -> Result<Self> {
        let Buffer {
            name, bytes, place, ..
        } = *buffer;
        let mut placed = Self {
            buffer,
            array: None,
            scratch: None,
        };
        match place {
            _ if buffer.is_scratch() => {
                placed.scratch = Some(memory.scratch(name, &memory.gpus()[0], bytes)?)
            }
            Some(backend) => placed.array = Some(memory.array_under(backend, name, bytes)?),
            None => placed.array = Some(memory.array(name, bytes)?),
        }
        placed.refill()?;
        Ok(placed)
    }

    /// Kernels may have changed it in place.
    fn refill(&mut self) -> Result<()> {
        if let (Some(array), Some(contents)) = (&mut self.array, &self.buffer.contents) {
            array.host_overwrite(..)?.copy_from_slice(contents);
        }
        Ok(())
    }

    fn view(&mut self, gpu: &Gpu) -> Result<ViewMut<'_, u8>> {
        Ok(match (&mut self.array, &mut self.scratch) {
            (Some(array), _) => match self.buffer.contents {
                Some(_) => array.write(gpu, ..)?,
                None => array.overwrite(gpu, ..)?,
            },
            (None, scratch) => scratch.as_mut().expect("it is one of the two").write(),
        })
    }

    fn output(&mut self) -> Option<&mut Array<u8>> {
        self.array.as_mut().filter(|_| self.buffer.is_output)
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
            for (index, buffer) in buffers
                .iter_mut()
                .enumerate()
                .filter(|&(index, _)| launch.uses(index))
            {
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
