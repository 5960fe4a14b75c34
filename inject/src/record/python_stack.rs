//! The calling thread's Python frames, for CPython 3.8 to 3.14.
//!
//! Frameworks release the GIL around CUDA calls, and taking it here could deadlock. But a thread's own frames stand
//! still while it is in a call, so they are read in place, as `faulthandler` reads them. That needs each version's
//! layout, and only functions that neither allocate nor count references.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    mem::transmute_copy,
    sync::OnceLock,
};

const MOST_FRAMES: usize = 32;

/// A line that is being run.
#[derive(Hash)]
pub struct Frame {
    /// The `str` of its file's name.
    file: usize,
    pub line: u32,
}

/// Offsets in the interpreter's structures, on 64-bit machines.
struct Layout {
    /// The pointers to follow from the thread's state to its innermost frame.
    to_frame: &'static [usize],
    previous: usize,
    code: usize,
    file: usize,
    line: Line,
}

enum Line {
    OfFrame(unsafe extern "C" fn(usize) -> c_int),
    /// 3.11 has no function for that.
    OfInstruction(unsafe extern "C" fn(usize, c_int) -> c_int),
}

pub struct Interpreter {
    layout: Layout,
    code_type: usize,
    is_initialized: unsafe extern "C" fn() -> c_int,
    thread_state: unsafe extern "C" fn() -> usize,
    length: unsafe extern "C" fn(usize) -> isize,
    character: unsafe extern "C" fn(usize, isize) -> u32,
}

/// # Safety
///
/// `T` must be the symbol's type: a function pointer, or an address.
unsafe fn symbol<T>(name: &CStr) -> Option<T> {
    // SAFETY: the caller's.
    unsafe {
        let address: *mut c_void = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        if address.is_null() {
            // The program must not find our failure there.
            libc::dlerror();
            return None;
        }
        Some(transmute_copy(&address))
    }
}

impl Interpreter {
    /// The process's interpreter, if it has one whose layout is known.
    pub fn get() -> Option<&'static Self> {
        static INTERPRETER: OnceLock<Option<Interpreter>> = OnceLock::new();
        // Found outside the cell's lock, since a thread that holds the loader's lock may be calling too.
        if INTERPRETER.get().is_none() {
            // SAFETY: the types are those of CPython's headers.
            _ = INTERPRETER.set(unsafe { Self::find() });
        }
        INTERPRETER.get()?.as_ref()
    }

    unsafe fn find() -> Option<Self> {
        // SAFETY: as in `get`.
        unsafe {
            let version = symbol::<unsafe extern "C" fn() -> *const c_char>(c"Py_GetVersion")?();
            let version = CStr::from_ptr(version).to_str().ok()?;
            // Objects have a longer header without the GIL.
            (!version.contains("free-threading")).then_some(())?;
            let of_frame = |name| symbol(name).map(Line::OfFrame);
            let unstable = || of_frame(c"PyUnstable_InterpreterFrame_GetLine");
            let (to_frame, previous, code, file, line): (&[usize], _, _, _, _) =
                match version.strip_prefix("3.")?.split('.').next()? {
                    "8" | "9" | "10" => (&[24], 24, 32, 104, of_frame(c"PyFrame_GetLineNumber")?),
                    "11" => (
                        &[56, 8],
                        48,
                        32,
                        112,
                        Line::OfInstruction(symbol(c"PyCode_Addr2Line")?),
                    ),
                    "12" => (&[56, 0], 8, 0, 112, unstable()?),
                    "13" | "14" => (&[72], 8, 0, 112, unstable()?),
                    _ => return None,
                };
            Some(Self {
                layout: Layout {
                    to_frame,
                    previous,
                    code,
                    file,
                    line,
                },
                code_type: symbol(c"PyCode_Type")?,
                is_initialized: symbol(c"Py_IsInitialized")?,
                thread_state: symbol(c"PyGILState_GetThisThreadState")?,
                length: symbol(c"PyUnicode_GetLength")?,
                character: symbol(c"PyUnicode_ReadChar")?,
            })
        }
    }

    /// Innermost first. They are valid until the present CUDA call returns.
    pub fn frames(&self) -> Vec<Frame> {
        const TYPE: usize = 8;
        const INSTRUCTION_3_11: usize = 56;
        const BYTECODE_3_11: usize = 184;
        let Layout {
            to_frame,
            previous,
            code,
            file,
            line,
        } = &self.layout;
        let mut frames = Vec::new();
        // SAFETY: the layout is this version's, and the thread's own frames keep their code objects alive.
        unsafe {
            let field = |object: usize, offset: usize| match object {
                0 => 0,
                _ => *((object + offset) as *const usize),
            };
            let state = if (self.is_initialized)() == 0 {
                0
            } else {
                (self.thread_state)()
            };
            let mut frame = to_frame
                .iter()
                .fold(state, |object, &offset| field(object, offset));
            while frame != 0 && frames.len() < MOST_FRAMES {
                // 3.14 tags the pointer. The interpreter's own entry frames hold `None` there.
                let code = field(frame, *code) & !3;
                if field(code, TYPE) == self.code_type {
                    let line = match line {
                        Line::OfFrame(line_of) => line_of(frame),
                        Line::OfInstruction(line_of) => line_of(
                            code,
                            field(frame, INSTRUCTION_3_11).wrapping_sub(code + BYTECODE_3_11)
                                as c_int,
                        ),
                    };
                    frames.push(Frame {
                        file: field(code, *file),
                        line: line.max(0) as u32,
                    });
                }
                frame = field(frame, *previous);
            }
        }
        frames
    }

    pub fn file(&self, frame: &Frame) -> String {
        // SAFETY: a code object's file name is a `str`, and the indices are within it.
        let letters = (0..unsafe { (self.length)(frame.file) })
            .map(|index| unsafe { (self.character)(frame.file, index) });
        letters
            .map(|letter| char::from_u32(letter).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()
    }
}
