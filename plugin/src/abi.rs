//! The tables of `include/zyn_plugin.h`, which documents them. They are all that a dynamic plugin and its
//! host know of each other, so a released field is never changed or moved.

use std::ffi::{c_char, c_void};

pub const VERSION: u32 = 1;
pub const ENTRY_SYMBOL: &str = "zyn_plugin";

pub type Status = u32;
pub const OK: Status = 0;
pub const STOPPED: Status = 1;

pub const PUBLIC: u64 = 1;
pub const PURE: u64 = 2;
pub const OF_TYPE: u64 = 4;

pub type Context = *const c_void;
pub type Import = *const c_void;
pub type Report = *mut c_void;

pub type Entry = unsafe extern "C" fn(&'static Host, Report) -> *const Plugin;
pub type Function = unsafe extern "C" fn(Context, *mut u64, Import) -> Status;
pub type Hook = unsafe extern "C" fn(Report) -> Status;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct View {
    pub data: *mut c_void,
    pub len: usize,
}

impl View {
    pub const EMPTY: View = View { data: std::ptr::null_mut(), len: 0 };

    #[inline]
    pub fn of<X>(items: &[X]) -> View {
        View { data: items.as_ptr().cast_mut().cast(), len: items.len() }
    }

    /// # Safety
    /// It shows that many `X`s, which last and do not change for `'v`.
    #[inline]
    pub unsafe fn items<'v, X>(self) -> &'v [X] {
        // SAFETY: the caller vouches for the items. An empty view may have any address.
        if self.len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) } }
    }
}

#[repr(C)]
pub struct Export {
    pub symbol: *const c_char,
    pub signature: *const c_char,
    pub doc: *const c_char,
    pub flags: u64,
    pub function: Option<Function>,
}

#[repr(C)]
pub struct Unit {
    pub module: *const c_char,
    pub text: *const c_char,
}

#[repr(C)]
pub struct Plugin {
    pub abi: u32,
    pub size: u32,
    pub name: *const c_char,
    pub version: *const c_char,
    pub required: *const *const c_char,
    pub required_count: usize,
    pub exports: *const Export,
    pub export_count: usize,
    pub export_size: usize,
    pub units: *const Unit,
    pub unit_count: usize,
    pub on_load: Option<Hook>,
    pub on_unload: Option<Hook>,
    pub drop_value: Option<unsafe extern "C" fn(u32, *mut c_void)>,
}

// SAFETY: neither the table nor what it points at ever changes.
unsafe impl Sync for Plugin {}

#[repr(C)]
pub struct Host {
    pub abi: u32,
    pub size: u32,
    pub report: unsafe extern "C" fn(Report, View),
    pub panic: unsafe extern "C" fn(Context, View) -> Status,
    pub exit: unsafe extern "C" fn(Context, i64) -> Status,
    pub require: unsafe extern "C" fn(Context, u32, View) -> Status,
    pub write: unsafe extern "C" fn(Context, u32, View) -> Status,
    pub text: unsafe extern "C" fn(Context, u64, *mut View) -> Status,
    pub elements: unsafe extern "C" fn(Context, u64, *mut View) -> Status,
    pub text_at: unsafe extern "C" fn(Context, u64, usize, *mut View) -> Status,
    pub value: unsafe extern "C" fn(Context, u64, &'static Plugin, u32, *mut *mut c_void) -> Status,
    pub new_text: unsafe extern "C" fn(Context, View, *mut u64) -> Status,
    pub new_array: unsafe extern "C" fn(Context, Import, usize, View, *mut u64) -> Status,
    pub new_value:
        unsafe extern "C" fn(Context, Import, usize, &'static Plugin, u32, *mut c_void, *mut u64) -> Status,
}
