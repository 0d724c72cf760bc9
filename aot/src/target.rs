//! Cranelift's settings.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use zyn_native::abi::SUPPORTED;

use crate::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpu {
    /// Any x86-64 processor.
    #[default]
    Portable,
    /// One with the extensions that this machine's has.
    Native,
}

pub struct Target {
    pub isa: OwnedTargetIsa,
    pub extensions: Vec<&'static str>,
}

impl Target {
    pub fn new(cpu: Cpu) -> Result<Target, Error> {
        if !SUPPORTED {
            return Err(Error::Platform);
        }
        let mut shared = settings::builder();
        let choices = [
            ("opt_level", "speed"),
            // The bytecode has shared its loads already, and `plan` does the rest.
            ("enable_alias_analysis", "false"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("is_pic", "true"),
            ("unwind_info", "false"),
            ("machine_code_cfg_info", "true"),
        ];
        choices.into_iter().try_for_each(|(name, value)| shared.set(name, value)).map_err(Error::internal)?;

        let mut isa = isa::lookup_by_name("x86_64-unknown-linux-gnu").map_err(Error::internal)?;
        let extensions = if cpu == Cpu::Native { zyn_native::extensions() } else { Vec::new() };
        for name in &extensions {
            isa.enable(&format!("has_{}", name.replace('.', ""))).map_err(Error::internal)?;
        }
        Ok(Target { isa: isa.finish(settings::Flags::new(shared)).map_err(Error::internal)?, extensions })
    }
}
