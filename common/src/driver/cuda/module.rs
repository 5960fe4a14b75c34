//! Loading PTX into the current context, and the shared memory that its kernels must ask for.

use std::{ffi::CStr, ptr};

use cust::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};

use super::{api::*, context::Handle};
use crate::driver::{DriverError, DriverResult};

/// A kernel must opt in to more than this, static and dynamic together.
const USUAL_SHARED_BYTES: u32 = 48 << 10;
const JIT_LOG_BYTES: usize = 1024;

/// A failure carries the JIT compiler's log, if there is one.
pub(super) fn load(ptx: &CStr) -> DriverResult<CUmodule> {
    let image = ptx.as_ptr().cast();
    // SAFETY: the text ends in NUL and outlives the call.
    let loaded = fetch(ptr::null_mut(), |module| unsafe {
        cuModuleLoadData(module, image)
    });
    loaded.or_else(|fault| {
        let mut log = [0u8; JIT_LOG_BYTES];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(log.len() - 1),
        ];
        // SAFETY: as above. There are two options and two values, and the log has the room that they state.
        let load_with_log = |module| unsafe {
            cuModuleLoadDataEx(module, image, 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        fetch(ptr::null_mut(), load_with_log).map_err(|_| with_log(fault, &log))
    })
}

fn with_log(mut fault: DriverError, log: &[u8]) -> DriverError {
    let log = CStr::from_bytes_until_nul(log)
        .unwrap_or_default()
        .to_string_lossy();
    let words: Vec<_> = log.split_whitespace().collect();
    if !words.is_empty() {
        fault.detail += &format!(", with the log \"{}\"", words.join(" "));
    }
    fault
}

/// A kernel of a loaded module.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub function: Handle<CUfunction>,
    static_shared_bytes: u32,
}

impl Entry {
    /// # Safety
    /// The module stays loaded for as long as the entry is used.
    pub unsafe fn find(module: CUmodule, name: &CStr) -> DriverResult<Self> {
        // SAFETY: the module is loaded, and the name ends in NUL.
        let find = |function| unsafe { cuModuleGetFunction(function, module, name.as_ptr()) };
        let function = fetch(ptr::null_mut(), find)?;
        let size = CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        // SAFETY: the driver only writes the answer.
        let bytes = fetch(0, |bytes| unsafe {
            cuFuncGetAttribute(bytes, size, function)
        });
        Ok(Self {
            function: Handle(function),
            static_shared_bytes: bytes.unwrap_or(0).unsigned_abs(),
        })
    }

    /// Lets its launches have so much dynamic shared memory.
    pub fn allow_shared_memory(self, dynamic_bytes: u32) -> DriverResult {
        if !needs_opt_in(self.static_shared_bytes, dynamic_bytes) {
            return Ok(());
        }
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: by the contract of `find`, the function is still loaded.
        let allowed = call(unsafe {
            cuFuncSetAttribute(self.function.0, limit, dynamic_bytes.cast_signed())
        });
        allowed.map_err(|mut fault| {
            fault.detail = format!(
                "a block cannot have {} bytes of static and {dynamic_bytes} of dynamic shared memory: {}",
                self.static_shared_bytes, fault.detail
            );
            fault
        })
    }
}

fn needs_opt_in(static_bytes: u32, dynamic_bytes: u32) -> bool {
    dynamic_bytes > USUAL_SHARED_BYTES.saturating_sub(static_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_and_dynamic_shared_memory_count_together() {
        let kib = [(16, 40), (16, 32), (0, 48), (0, 49), (49, 0)];
        let needs = kib.map(|(fixed, dynamic)| needs_opt_in(fixed << 10, dynamic << 10));
        assert_eq!(needs, [true, false, false, true, false]);
    }

    #[test]
    fn the_jit_log_joins_the_failure_on_one_line() {
        let detail = |log| with_log(DriverError::ours("failed"), log).detail;
        assert_eq!(
            detail(b"line 9; error   : x\nfatal\0old"),
            "failed, with the log \"line 9; error : x fatal\""
        );
        assert_eq!(detail(b"\0\0"), "failed");
    }
}
