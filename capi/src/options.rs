//! `xllc_options`.

use std::ffi::{CStr, c_char, c_int};

use compiler::{FileType, OptLevel, Options, RelocationModel};

/// The options, or why the first wrong one is wrong.
pub struct Handle(pub Result<Options, String>);

/// Applies a value to the options, or keeps the complaint about it.
fn set<T>(handle: Option<&mut Handle>, value: Result<T, String>, apply: fn(Options, T) -> Options) {
    if let Some(Handle(state)) = handle {
        let options = std::mem::replace(state, Err(String::new()));
        *state = options.and_then(|options| Ok(apply(options, value?)));
    }
}

/// # Safety
/// `text` is null, or ends with a zero.
unsafe fn string(text: *const c_char, what: &str) -> Result<String, String> {
    if text.is_null() {
        return Err(format!("the {what} is null"));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

fn choice<T: Copy>(number: c_int, choices: &[T], what: &str) -> Result<T, String> {
    let chosen = usize::try_from(number).ok().and_then(|index| choices.get(index));
    chosen.copied().ok_or_else(|| format!("there is no {what} {number}"))
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_new() -> Box<Handle> {
    Box::new(Handle(Ok(Options::new())))
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_free(_handle: Option<Box<Handle>>) {}

macro_rules! string_setters {
    ($($name:ident $what:literal $setter:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(handle: Option<&mut Handle>, text: *const c_char) {
            // SAFETY: the header asks for a string.
            set(handle, unsafe { string(text, $what) }, Options::$setter);
        }
    )*};
}

string_setters! {
    xllc_options_set_triple "triple" triple;
    xllc_options_set_cpu "processor" cpu;
    xllc_options_set_features "list of features" features;
    xllc_options_set_file_name "file name" file_name;
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_set_opt_level(handle: Option<&mut Handle>, level: c_int) {
    let levels = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];
    set(handle, choice(level, &levels, "optimisation level"), Options::opt_level);
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_set_file_type(handle: Option<&mut Handle>, file_type: c_int) {
    set(
        handle,
        choice(file_type, &[FileType::Assembly, FileType::Object, FileType::SharedObject], "file type"),
        Options::file_type,
    );
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_set_relocation_model(handle: Option<&mut Handle>, model: c_int) {
    let models = [RelocationModel::Static, RelocationModel::Pic];
    set(handle, choice(model, &models, "relocation model"), Options::relocation_model);
}

#[unsafe(no_mangle)]
extern "C" fn xllc_options_set_threads(handle: Option<&mut Handle>, threads: usize) {
    set(handle, Ok(threads), Options::threads);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xllc_options_add_flag(handle: Option<&mut Handle>, flag: *const c_char) {
    // SAFETY: the header asks for a string.
    let flag = unsafe { string(flag, "flag") };
    if let Some(Handle(state)) = handle {
        let options = std::mem::replace(state, Err(String::new()));
        *state =
            options.and_then(|options| options.flags([flag?]).map_err(|error| error.message().to_owned()));
    }
}
