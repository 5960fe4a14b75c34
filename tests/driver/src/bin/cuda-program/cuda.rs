//! The driver, reached in the way that `CUDA_PROGRAM_LOOKUP` names: `symbols`, `proc-address` or `per-thread`.

use std::{
    env,
    ffi::{CString, c_void},
    sync::LazyLock,
};

/// The threads of a launch.
pub const THREADS: usize = 32;

/// Calls the driver with integers and pointers, and gives the status. Its line is that of its caller.
#[collapse_debuginfo(yes)]
macro_rules! try_cu {
    ($name:ident($($argument:expr),*)) => {{
        type Function = unsafe extern "C" fn($(try_cu!(@type $argument)),*) -> i32;
        let function = $crate::cuda::function(stringify!($name));
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        // SAFETY: the scenarios follow each call's documentation, and a 64-bit ABI passes all integers alike.
        unsafe { std::mem::transmute::<usize, Function>(function)($($argument as usize),*) }
    }};
    (@type $argument:expr) => { usize };
}

#[collapse_debuginfo(yes)]
macro_rules! cu {
    ($name:ident $arguments:tt) => {
        assert_eq!(try_cu!($name $arguments), 0, stringify!($name))
    };
}

/// The one output of a call, which is its first argument.
#[collapse_debuginfo(yes)]
macro_rules! cu_new {
    ($name:ident($($argument:expr),*)) => {{
        let mut output = 0usize;
        cu!($name(&raw mut output $(, $argument)*));
        output
    }};
}

pub fn function(name: &str) -> usize {
    static LIBRARY: LazyLock<usize> = LazyLock::new(|| {
        let path =
            CString::new(env::var("CUDA_PROGRAM_DRIVER").unwrap_or("libcuda.so.1".into())).unwrap();
        // SAFETY: it is a driver.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        assert!(!library.is_null(), "there is no driver");
        library.expose_provenance()
    });
    let symbol = |name| {
        let name = CString::new(name).unwrap();
        // SAFETY: the library is open.
        unsafe { libc::dlsym(*LIBRARY as *mut c_void, name.as_ptr()) }.expose_provenance()
    };
    let flags = match env::var("CUDA_PROGRAM_LOOKUP").as_deref() {
        Ok("proc-address") => 1,
        Ok("per-thread") => 2,
        _ => return symbol(name),
    };
    let (name, mut found) = (CString::new(name.trim_end_matches("_v2")).unwrap(), 0);
    // SAFETY: this is its signature.
    let look_up = unsafe {
        std::mem::transmute::<
            usize,
            extern "C" fn(*const libc::c_char, &mut usize, i32, u64, usize) -> i32,
        >(symbol("cuGetProcAddress_v2"))
    };
    assert_eq!(look_up(name.as_ptr(), &mut found, 12040, flags, 0), 0);
    found
}

/// The kernel of add.cu, in the primary context.
#[derive(Clone, Copy)]
pub struct Add {
    function: usize,
    pub context: usize,
}

impl Add {
    pub fn load() -> Self {
        cu!(cuInit(0));
        let context = cu_new!(cuDevicePrimaryCtxRetain(0));
        cu!(cuCtxSetCurrent(context));
        let module = cu_new!(cuModuleLoadData(
            concat!(include_str!("add.ptx"), "\0").as_ptr()
        ));
        Self {
            function: cu_new!(cuModuleGetFunction(module, c"add".as_ptr())),
            context,
        }
    }

    /// Each side is an address and a stride in words.
    pub fn launch(self, to: (usize, usize), from: (usize, usize), value: usize, stream: usize) {
        let arguments = [to.0, to.1, from.0, from.1, value];
        let size = size_of_val(&arguments);
        let extra = [
            1,
            arguments.as_ptr().expose_provenance(),
            2,
            (&raw const size).expose_provenance(),
            0,
        ];
        cu!(cuLaunchKernel(
            self.function,
            1,
            1,
            1,
            THREADS,
            1,
            1,
            0,
            stream,
            0,
            extra.as_ptr()
        ));
    }

    /// Changes words all over a buffer.
    pub fn in_place(self, buffer: usize, words: usize, value: usize, stream: usize) {
        self.launch(
            (buffer, words / THREADS),
            (buffer, words / THREADS),
            value,
            stream,
        );
    }
}

/// Zeroed pinned words that are never freed, and their device address.
pub fn pinned(words: usize) -> (&'static mut [u32], usize) {
    let host = cu_new!(cuMemHostAlloc(4 * words, 2));
    // SAFETY: the driver has just allocated them.
    let words = unsafe { std::slice::from_raw_parts_mut(host as *mut u32, words) };
    words.fill(0);
    (words, cu_new!(cuMemHostGetDevicePointer_v2(host, 0)))
}

pub fn pattern(words: usize, seed: u32) -> Vec<u32> {
    (0..words as u32)
        .map(|index| index.wrapping_mul(2_654_435_761) ^ seed)
        .collect()
}

/// Depends on every word and on their order.
pub fn checksum(words: &[u32]) -> u32 {
    words
        .iter()
        .fold(0, |sum: u32, &word| sum.wrapping_mul(31).wrapping_add(word))
}
