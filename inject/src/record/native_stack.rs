//! The calling thread's return addresses.
//!
//! Unwinding takes longer than a small copy. So each stack is unwound once, and known again by its stack pointer and
//! by the return addresses still being where they were.

use std::{
    env,
    ffi::{CStr, OsStr, c_int, c_void},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use copycost_recording::NativeFrame;

const MOST_FRAMES: usize = 48;

#[expect(improper_ctypes, reason = "the unwinder only hands the reference back")]
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, &mut Vec<Frame>) -> c_int,
        frames: &mut Vec<Frame>,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

#[derive(Clone, Copy)]
pub struct Frame {
    return_address: usize,
    /// Where x86-64 keeps it. On other processors it is not found there, and every stack is unwound.
    slot: usize,
}

/// The frames whose callers lie above this stack address.
pub fn unwind(above: usize) -> Vec<Frame> {
    unsafe extern "C" fn visit(context: *mut c_void, frames: &mut Vec<Frame>) -> c_int {
        const END_OF_STACK: c_int = 5;
        // SAFETY: the unwinder gave us the context.
        let (return_address, top) = unsafe { (_Unwind_GetIP(context), _Unwind_GetCFA(context)) };
        if return_address == 0 || frames.len() == MOST_FRAMES {
            return END_OF_STACK;
        }
        frames.push(Frame {
            return_address,
            slot: top.wrapping_sub(size_of::<usize>()),
        });
        0
    }
    let mut frames = Vec::new();
    // SAFETY: the callback has the signature that the unwinder expects.
    unsafe { _Unwind_Backtrace(visit, &mut frames) };
    frames.retain(|frame| frame.slot > above);
    frames
}

/// # Safety
///
/// The frames must have been unwound at the present stack pointer.
pub unsafe fn is_current(frames: &[Frame]) -> bool {
    // SAFETY: a slot is read only if all inner frames are unchanged, so the frame that holds it is live.
    frames.iter().all(
        |frame| unsafe { (frame.slot as *const usize).read_volatile() } == frame.return_address,
    )
}

/// The frames outside this library, as files and addresses within them.
pub fn locate(frames: &[Frame]) -> Vec<NativeFrame> {
    let own = module_of(locate as *const () as usize).map(|frame| frame.module);
    let located = frames
        .iter()
        .filter_map(|frame| module_of(frame.return_address));
    located
        .filter(|frame| Some(&frame.module) != own.as_ref())
        .collect()
}

/// `dladdr` would also search the module's symbols, which takes milliseconds in a library as large as PyTorch.
fn module_of(address: usize) -> Option<NativeFrame> {
    type Search = (u64, Option<NativeFrame>);
    unsafe extern "C" fn visit(
        module: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded module, and `search` is the one below.
        let (base, name, segments, (wanted, found)) = unsafe {
            let module = &*module;
            let segments = std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into());
            (
                module.dlpi_addr,
                CStr::from_ptr(module.dlpi_name),
                segments,
                &mut *search.cast::<Search>(),
            )
        };
        let address = wanted.wrapping_sub(base);
        let holds = |segment: &libc::Elf64_Phdr| {
            segment.p_type == libc::PT_LOAD
                && address.wrapping_sub(segment.p_vaddr) < segment.p_memsz
        };
        if segments.iter().any(holds) {
            let module = match name.to_bytes() {
                [] => env::current_exe().unwrap_or_default(),
                name => PathBuf::from(OsStr::from_bytes(name)),
            };
            *found = Some(NativeFrame {
                module: std::path::absolute(&module).unwrap_or(module),
                address,
            });
        }
        found.is_some().into()
    }
    let mut search: Search = (address as u64, None);
    // SAFETY: `search` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}
