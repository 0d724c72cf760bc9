//! Bundles on disk, and what makes a compiled program the same wherever it was compiled.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::{error, fmt, io, mem};

use zyn_bytecode::{DecodeError, Module, TextId, VerifiedModule, VerifyError};

#[derive(Debug)]
#[non_exhaustive]
pub enum BundleError {
    Io(io::Error),
    Format(DecodeError),
    Invalid(VerifyError),
}

impl fmt::Display for BundleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            BundleError::Io(error) => error.fmt(f),
            BundleError::Format(error) => error.fmt(f),
            BundleError::Invalid(refusal) => {
                write!(f, "the bundle is damaged: the verifier refused {refusal}")
            }
        }
    }
}

impl error::Error for BundleError {}

/// Reads a `.zbc` file and verifies it.
pub fn open_bundle(path: &Path) -> Result<VerifiedModule, BundleError> {
    // Opening a pipe could wait for ever, and only a file can be mapped.
    if !path.metadata().map_err(BundleError::Io)?.is_file() {
        return Err(BundleError::Io(io::Error::other("a bundle must be a regular file")));
    }
    let decoded = File::open(path).and_then(|file| zyn_bytecode::decode_file(&file));
    let module = decoded.map_err(BundleError::Io)?.map_err(BundleError::Format)?;
    zyn_bytecode::verify(module).map_err(BundleError::Invalid)
}

/// Names the files in a module's traces from the folder of `main`, the file that it was compiled from.
/// Nothing is then left of where that was, or of how its path was spelt.
pub fn relocate(module: VerifiedModule, main: &Path) -> Module {
    let mut module = module.into_module();
    let main = main.to_string_lossy();
    let folder = Path::new(&*main).parent().unwrap_or(Path::new(""));
    let relative = |file: &str| {
        let path = Path::new(file).strip_prefix(folder).unwrap_or(Path::new(file));
        path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    };
    // The table is made anew, because a file and a function may have shared a text, or come to.
    let old = mem::take(&mut module.texts);
    let mut numbers = HashMap::new();
    let mut number = |text: String| {
        *numbers.entry(text).or_insert_with_key(|text| {
            module.texts.push(text.clone());
            TextId(module.texts.len() as u32 - 1)
        })
    };
    for site in &mut module.sites {
        site.function = number(old[site.function.index()].clone());
        site.file = number(relative(&old[site.file.index()]));
    }
    module
}
