//! The exported functions. Pointers that only pass through are declared as integers.

/// Exports functions that give their arguments and a `Hook` to an expression, and lists them in `TABLE`.
/// The names on one line share a signature.
macro_rules! hooks {
    ($hook:ident; $($($name:ident)|+ : $arguments:tt => $body:expr;)*) => {
        $($(hooks!(@export $hook $name $arguments $body);)+)*

        pub const TABLE: &[(&str, *const ())] = &[$($((concat!(stringify!($name), "\0"), $name as *const ()),)+)*];
    };
    (@export $hook:ident $name:ident ($($argument:ident: $type:ty),*) $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> Status {
            type Function = unsafe extern "C" fn($($type),*) -> Status;
            static REAL: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
            let address = match REAL.get() {
                Some(&address) => address,
                // Looked up outside the cell's lock, since a thread that holds the loader's lock may be calling too.
                None => {
                    let address = $crate::hooks::real_symbol(concat!(stringify!($name), "\0"));
                    *REAL.get_or_init(|| address)
                }
            };
            // SAFETY: the real function of this name has this signature.
            let Some(real) = (unsafe { std::mem::transmute::<usize, Option<Function>>(address) }) else {
                return Status::NOT_FOUND;
            };
            // SAFETY: these are the program's own arguments.
            let real = || unsafe { real($($argument),*) };
            $crate::calls::Hook::enter(stringify!($name), &real, |$hook| $body)
        }
    };
}

mod copies;
mod lookup;
mod memory;
mod setup;
mod work;

/// The real driver's function of this name, which ends in a NUL, or 0.
fn real_symbol(name: &str) -> usize {
    let name = std::ffi::CStr::from_bytes_with_nul(name.as_bytes()).ok();
    let found = crate::process::driver().zip(name);
    found.map_or(0, |(driver, name)| driver.symbol(name))
}
