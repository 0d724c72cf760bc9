//! Machine code in memory, from any of the three places where it can be: a buffer, a shared library, or
//! the running executable.

use std::any::Any;
use std::path::{self, Path};
use std::sync::Arc;
use std::{error, fmt, fs, io, slice};

use libloading::Library;
use memmap2::MmapMut;
use object::Endianness;
use object::read::elf::ElfFile64;
use zyn_bytecode::VerifiedModule;

use crate::abi::{Anchor, CODE_SYMBOL, DESCRIPTION_SYMBOL, SUPPORTED, VERSION};
use crate::{Description, processor};

/// A clone shares the code.
#[derive(Clone)]
pub struct Program {
    pub(crate) code: *const u8,
    pub(crate) description: Description,
    /// Supplies types, constants, stack maps and lines. None of its instructions is ever run.
    module: VerifiedModule,
    _memory: Arc<dyn Any + Send + Sync>,
}

// SAFETY: the code is never written, and lies in `_memory` or in the executable.
unsafe impl Send for Program {}
// SAFETY: as for `Send`.
unsafe impl Sync for Program {}

#[derive(Debug)]
#[non_exhaustive]
pub enum OpenError {
    System(Box<dyn error::Error + Send + Sync>),
    Platform,
    NoProgram,
    Damaged,
    OtherVersion(String),
    MissingExtension(String),
}

impl Program {
    /// # Safety
    /// `zyn-aot` made the linked code and the description together.
    pub unsafe fn map(code: &[u8], description: &[u8]) -> Result<Program, OpenError> {
        let mut memory = MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(code);
        let memory = memory.make_exec()?;
        Program::new(memory.as_ptr(), description, Arc::new(memory))
    }

    /// # Safety
    /// The file is trusted as an executable would be: nothing can verify machine code.
    pub unsafe fn open_library(path: &Path) -> Result<Program, OpenError> {
        // The loader would look for a name without a slash among the system's libraries.
        let path = path::absolute(path)?;
        if !is_whole(&fs::read(&path)?) {
            return Err(OpenError::Damaged);
        }
        // SAFETY: the caller trusts the library, and so its symbols are what their names say.
        unsafe {
            let library = Library::new(path.as_os_str()).map_err(|error| {
                OpenError::System(error::Error::source(&error).unwrap_or(&error).to_string().into())
            })?;
            let address = |name| library.get::<*const u8>(name).map(|symbol| *symbol).ok();
            let (code, description) =
                address(CODE_SYMBOL).zip(address(DESCRIPTION_SYMBOL)).ok_or(OpenError::NoProgram)?;
            Program::new(code, sized(description), Arc::new(library))
        }
    }

    /// The program that `zyn build` added to this executable.
    pub fn embedded() -> Result<Program, OpenError> {
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".zyn_anchor"))]
        static ANCHOR: Anchor = Anchor::EMPTY;

        // SAFETY: the read is volatile because the file has changed since it was compiled. If it has
        // distances, they lead to a segment that stays mapped.
        unsafe {
            let Anchor { to_code, to_description, .. } = (&raw const ANCHOR).read_volatile();
            if to_code == 0 {
                return Err(OpenError::NoProgram);
            }
            let at = |distance| {
                std::ptr::with_exposed_provenance((&raw const ANCHOR).addr().wrapping_add(distance as usize))
            };
            Program::new(at(to_code), sized(at(to_description)), Arc::new(()))
        }
    }

    fn new(
        code: *const u8,
        description: &[u8],
        memory: Arc<dyn Any + Send + Sync>,
    ) -> Result<Program, OpenError> {
        if !SUPPORTED {
            return Err(OpenError::Platform);
        }
        let (description, bundle) = Description::decode(description)?;
        let is_missing = |name: &&String| !processor::extensions().contains(&name.as_str());
        if let Some(missing) = description.extensions.iter().find(is_missing) {
            return Err(OpenError::MissingExtension(missing.clone()));
        }
        let module = zyn_bytecode::decode(bundle).ok().and_then(|module| zyn_bytecode::verify(module).ok());
        let module = module.filter(|module| module.functions.len() == description.functions.len());
        Ok(Program { code, description, module: module.ok_or(OpenError::Damaged)?, _memory: memory })
    }

    pub fn is_metered(&self) -> bool {
        self.description.is_metered
    }

    pub fn module(&self) -> &VerifiedModule {
        &self.module
    }

    /// Where the code starts.
    pub fn address(&self) -> usize {
        self.code.addr()
    }
}

/// The system's loader would crash on a library that has been cut short. Its section headers come last.
fn is_whole(library: &[u8]) -> bool {
    ElfFile64::<Endianness>::parse(library).is_ok()
}

/// # Safety
/// An encoded description starts there, and outlasts the slice.
unsafe fn sized<'d>(description: *const u8) -> &'d [u8] {
    // SAFETY: its first word is its size.
    unsafe { slice::from_raw_parts(description, u64::from_le_bytes(*description.cast()) as usize) }
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> OpenError {
        OpenError::System(error.into())
    }
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            OpenError::System(error) => error.fmt(f),
            OpenError::Platform => f.write_str("native code is supported only on x86-64 Linux"),
            OpenError::NoProgram => f.write_str("it holds no Zyn program"),
            OpenError::Damaged => f.write_str("it is damaged"),
            OpenError::OtherVersion(version) => {
                write!(f, "it was built by Zyn {version}, and this is Zyn {VERSION}; build it again")
            }
            OpenError::MissingExtension(name) => {
                write!(f, "it needs a processor with {name}; build it without `--cpu native`")
            }
        }
    }
}

impl error::Error for OpenError {}
