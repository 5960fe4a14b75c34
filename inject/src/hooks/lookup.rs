//! The ways in which a program, or the driver, comes to this library other than by name.

use std::{ffi::c_int, sync::OnceLock};

use copycost_libcuda::Status;
use copycost_recording::Event;
use rustc_hash::FxHashMap;

use super::{copies, memory, real_symbol, setup, work};
use crate::{calls::Hook, process::Process};

hooks! { hook;
    cuGetProcAddress: (name: usize, function: *mut usize, version: i32, flags: u64) => look_up(hook, function);
    cuGetProcAddress_v2: (name: usize, function: *mut usize, version: i32, flags: u64, outcome: usize)
        => look_up(hook, function);
}

/// The version and the flags choose among a name's several signatures. So the real driver answers, and its answer is
/// replaced only if it is an exported symbol whose signature we know.
fn look_up(hook: &Hook, function: *mut usize) -> Status {
    static OURS: OnceLock<FxHashMap<usize, usize>> = OnceLock::new();
    let status = hook.real();
    if OURS.get().is_none() {
        let all = [
            TABLE,
            copies::TABLE,
            memory::TABLE,
            setup::TABLE,
            work::TABLE,
        ]
        .concat();
        let pairs = all
            .iter()
            .map(|&(name, ours)| (real_symbol(name), ours.addr()));
        _ = OURS.set(pairs.filter(|&(real, _)| real != 0).collect());
    }
    // SAFETY: the driver has just written there.
    if let (Status::SUCCESS, Some(function)) = (status, unsafe { function.as_mut() })
        && let Some(&ours) = OURS.get().and_then(|ours| ours.get(function))
    {
        *function = ours;
    }
    status
}

/// The driver calls this as it initialises, if `CUDA_INJECTION64_PATH` names this library.
/// A process that has not been here before has found the real driver by another way.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    if !Process::has_started()
        && let Some(recorder) = Process::get().and_then(|process| process.recorder.as_ref())
    {
        recorder.write(&Event::Escaped);
    }
    1
}
