//! Finding libclang, and calling into it.
//!
//! `clang-sys` supplies the signatures but not the loading: its search scans folders and runs
//! `llvm-config`, which takes longer than parsing a small file.

use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

use clang_sys::{CXString, Functions};
use libloading::Library;

use crate::Error;

/// Debian's name, then upstream's.
const NAMES: [&str; 4] = ["libclang-19.so.19", "libclang.so.19.1", "libclang.so.13", "libclang.so"];

/// Older versions lack this function, and give wrong spelling locations in macros.
const SINCE_19: &[u8] = b"clang_Cursor_getBinaryOpcode";

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    let chosen = std::env::var_os("LIBCLANG_PATH").map(PathBuf::from);
    let in_chosen = chosen.iter().flat_map(|path| NAMES.map(|name| path.join(name)));
    let mut candidates = chosen.iter().cloned().chain(in_chosen).chain(NAMES.map(PathBuf::from));
    // SAFETY: loading libclang runs only its own initialisers, and the symbol is not called.
    candidates.find_map(|path| unsafe {
        Library::new(path).ok().filter(|library| library.get::<*const c_void>(SINCE_19).is_ok())
    })
});

pub(crate) fn load() -> Result<&'static Library, Error> {
    LIBRARY.as_ref().ok_or(Error::Missing("libclang 19"))
}

/// The clang program that matches the library.
pub fn compiler() -> Result<PathBuf, Error> {
    which::which("clang-19").or_else(|_| which::which("clang")).or(Err(Error::Missing("clang 19")))
}

/// The folder of the compiler's own headers.
pub fn own_headers() -> Option<PathBuf> {
    let program = compiler().ok()?.canonicalize().ok()?;
    Some(program.ancestors().nth(2)?.join("lib/clang/19/include")).filter(|folder| folder.exists())
}

pub(crate) fn address(name: &str) -> usize {
    let library = load().expect("every handle comes from a loaded library");
    // SAFETY: the symbol is read as an address only.
    let symbol = unsafe { library.get::<*const c_void>(name.as_bytes()) };
    *symbol.unwrap_or_else(|_| panic!("libclang 19 has {name}")) as usize
}

/// Gives `address` the type of a field of [`Functions`].
///
/// # Safety
/// It must be the address of the function that the field is named for.
#[inline(always)]
pub(crate) unsafe fn typed<F: Copy>(address: usize, _field: fn(&Functions) -> Option<F>) -> F {
    // SAFETY: `F` is a function pointer.
    unsafe { std::mem::transmute_copy(&address) }
}

/// Calls a libclang function. That is sound within this crate because each handle borrows its
/// translation unit, and every pointer passed is to a live local.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| $crate::library::address(stringify!($name)));
        #[allow(unused_unsafe)]
        unsafe { $crate::library::typed(*ADDRESS, |all| all.$name)($($argument),*) }
    }};
}
pub(crate) use call;

/// Takes over a string that libclang returned.
pub(crate) fn bytes(string: CXString) -> Vec<u8> {
    let start = call!(clang_getCString(string));
    // SAFETY: a non-null result is terminated, and lives until it is disposed of.
    let copy = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes().to_vec());
    call!(clang_disposeString(string));
    copy.unwrap_or_default()
}

pub(crate) fn text(string: CXString) -> String {
    String::from_utf8_lossy(&bytes(string)).into_owned()
}
