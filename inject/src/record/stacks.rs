//! Gives each call stack an id that is the same in every run, and records it when it is first seen.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    sync::{Arc, Mutex},
};

use copycost_recording::{NativeFrame, PythonFrame, Stack};
use rustc_hash::{FxBuildHasher, FxHashMap};
use twox_hash::XxHash3_64;

use super::{lock, native_stack, python_stack::Interpreter};

/// For each stack pointer.
const MOST_REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Stacks {
    by_stack_pointer: Mutex<FxHashMap<usize, Vec<Arc<Native>>>>,
    /// By the hashes of the native and the Python frames.
    ids: Mutex<FxHashMap<(u64, u64), u64>>,
}

struct Native {
    frames: Vec<native_stack::Frame>,
    located: Vec<NativeFrame>,
    hash: u64,
}

impl Stacks {
    /// The calling thread's stack's id, and the stack itself if it is new.
    pub fn current(&self) -> (u64, Option<Stack>) {
        let (native, interpreter) = (self.native(), Interpreter::get());
        let frames = interpreter.map(Interpreter::frames).unwrap_or_default();
        let key = (native.hash, FxBuildHasher.hash_one(&frames));
        if let Some(&id) = lock(&self.ids).get(&key) {
            return (id, None);
        }
        let python: Vec<_> = (frames.iter())
            .filter_map(|frame| {
                Some(PythonFrame {
                    file: interpreter?.file(frame),
                    line: frame.line,
                })
            })
            .collect();
        let mut hasher = XxHash3_64::with_seed(native.hash);
        python
            .iter()
            .for_each(|frame| (&frame.file, frame.line).hash(&mut hasher));
        // Short enough to survive a reader of JSON that has only doubles, and never 0.
        let id = hasher.finish() >> 12 | 1;
        lock(&self.ids).insert(key, id);
        (
            id,
            Some(Stack {
                id,
                native: native.located.clone(),
                python,
            }),
        )
    }

    #[inline(never)]
    fn native(&self) -> Arc<Native> {
        let marker = 0u8;
        let stack_pointer = std::hint::black_box(&raw const marker).addr();
        if let Some(known) = lock(&self.by_stack_pointer).get(&stack_pointer)
            // SAFETY: they were unwound at this stack pointer.
            && let Some(native) = known.iter().rfind(|native| unsafe { native_stack::is_current(&native.frames) })
        {
            return native.clone();
        }
        let frames = native_stack::unwind(stack_pointer);
        let located = native_stack::locate(&frames);
        let mut hasher = XxHash3_64::new();
        // Just-in-time compilers put their libraries in a new folder for each run.
        located
            .iter()
            .for_each(|frame| (frame.module.file_name(), frame.address).hash(&mut hasher));
        let native = Arc::new(Native {
            frames,
            located,
            hash: hasher.finish(),
        });
        let mut all = lock(&self.by_stack_pointer);
        let known = all.entry(stack_pointer).or_default();
        if known.len() == MOST_REMEMBERED {
            known.remove(0);
        }
        known.push(native.clone());
        native
    }
}
