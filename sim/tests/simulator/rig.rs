//! A machine with safe, typed shortcuts.

use bytemuck::{Pod, bytes_of};
use copycost_sim::{Config, Error, Launch, Machine};

pub const BLOCKS: &str = include_str!("../kernels/blocks.ptx");
pub const FAULTS: &str = include_str!("../kernels/faults.ptx");
pub const FLOATS: &str = include_str!("../kernels/floats.ptx");
pub const INTEGERS: &str = include_str!("../kernels/integers.ptx");
pub const MEMORY: &str = include_str!("../kernels/memory.ptx");
pub const WARPS: &str = include_str!("../kernels/warps.ptx");

pub struct Rig {
    pub machine: Machine,
    /// Kept until the machine is gone.
    host_arrays: Vec<Vec<u32>>,
}

/// An array in the host's memory, which a [`Rig`] owns.
#[derive(Clone, Copy)]
pub struct Pinned {
    index: usize,
    pub host: *mut u8,
    pub address: u64,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    /// Two cards, unless `configure` says otherwise.
    pub fn with(configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::default();
        config.cards = 2;
        configure(&mut config);
        Self {
            machine: Machine::new(config),
            host_arrays: Vec::new(),
        }
    }

    pub fn upload<T: Pod>(&mut self, card: usize, values: &[T]) -> u64 {
        let bytes = size_of_val(values);
        let address = self.machine.allocate(card, bytes).unwrap();
        // SAFETY: the slice has that many bytes.
        unsafe {
            self.machine
                .copy_to_device(card, address, values.as_ptr().cast(), bytes)
        }
        .unwrap();
        self.machine.wait(card).unwrap();
        address
    }

    pub fn download<T: Pod>(
        &mut self,
        card: usize,
        address: u64,
        count: usize,
    ) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); count];
        let (to, bytes) = (values.as_mut_ptr().cast(), count * size_of::<T>());
        // SAFETY: the vector has that many bytes, and any bytes make a `T`.
        unsafe { self.machine.copy_to_host(card, to, address, bytes) }?;
        Ok(values)
    }

    /// Pins a copy of the values, starting at a sector's boundary.
    pub fn pin(&mut self, values: &[u32]) -> Result<Pinned, Error> {
        let mut array: Vec<u32> = Vec::with_capacity(values.len() + 8);
        let padding = array.as_ptr().align_offset(32);
        array.resize(padding, 0);
        array.extend(values);
        let (index, host) = (
            self.host_arrays.len(),
            array.as_mut_ptr().wrapping_add(padding).cast(),
        );
        self.host_arrays.push(array);
        // SAFETY: the array outlives the machine, and is only read between the machine's calls.
        let address = unsafe { self.machine.pin(host, size_of_val(values)) }?;
        Ok(Pinned {
            index,
            host,
            address,
        })
    }

    pub fn host_values(&self, pinned: Pinned) -> &[u32] {
        let array = &self.host_arrays[pinned.index];
        &array[array.as_ptr().align_offset(32)..]
    }

    pub fn launch(
        &mut self,
        card: usize,
        (ptx, entry): (&str, &str),
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let kernel = self.machine.load(ptx, entry)?;
        self.machine.launch(card, &kernel, launch, arguments)
    }

    /// Queues `to[i] = from[i * stride]` for one warp.
    pub fn gather(&mut self, card: usize, from: u64, to: u64, stride: u32) {
        let arguments = [bytes_of(&from), bytes_of(&to), bytes_of(&stride)];
        self.launch(card, (MEMORY, "gather"), Launch::new(1, 32), &arguments)
            .unwrap();
    }

    /// Queues 32 atomic increments.
    pub fn count(&mut self, card: usize, counter: u64) {
        self.launch(
            card,
            (MEMORY, "count"),
            Launch::new(1, 32),
            &[bytes_of(&counter)],
        )
        .unwrap();
    }

    /// Runs a kernel whose one parameter is an array, and gives the array afterwards.
    pub fn apply(
        &mut self,
        kernel: (&str, &str),
        launch: Launch,
        values: &[u32],
    ) -> Result<Vec<u32>, Error> {
        let address = self.upload(0, values);
        self.launch(0, kernel, launch, &[bytes_of(&address)])?;
        self.download(0, address, values.len())
    }
}

/// Runs a thread for each input, and gives each thread's row of results.
pub fn rows<I: Pod, O: Pod, const WIDTH: usize>(
    kernel: (&str, &str),
    inputs: &[I],
) -> Vec<[O; WIDTH]> {
    let mut rig = Rig::new();
    let from = rig.upload(0, inputs);
    let to = rig
        .machine
        .allocate(0, inputs.len() * size_of::<[O; WIDTH]>())
        .unwrap();
    let launch = Launch::new(1, inputs.len() as u32);
    rig.launch(0, kernel, launch, &[bytes_of(&from), bytes_of(&to)])
        .unwrap();
    let results: Vec<O> = rig.download(0, to, inputs.len() * WIDTH).unwrap();
    results.as_chunks().0.to_vec()
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T, Error>, code: i32, words: &str) {
    let Err(error) = outcome else {
        panic!("expected a failure with `{words}`")
    };
    let message = error.to_string();
    assert!(
        message.contains(words) && !message.contains('\n'),
        "{message}"
    );
    assert_eq!(error.code(), code, "{message}");
}
