//! Takes one function from bytecode to machine code, and reads back what the unwinder needs.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::{CodegenError, CompiledCode, Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use zyn_bytecode::FunctionId;
use zyn_native::{FunctionFrame, StopPoint};

use crate::callees::{Callee, build_stub, function_signature};
use crate::lower::{Lowered, Unit, lower};
use crate::{Error, ranges};

/// The return address and the saved frame pointer.
const LINK_BYTES: u32 = 16;

/// Addresses are counted from its own start.
#[derive(Default)]
pub struct Compiled {
    pub bytes: Vec<u8>,
    pub block_starts: Vec<u32>,
    pub calls: Vec<(FinalizedMachReloc, Callee)>,
    pub frame: FunctionFrame,
    pub points: Vec<StopPoint>,
}

/// Keeps its allocations from one function to the next.
pub struct Compiler<'u> {
    unit: &'u Unit<'u>,
    context: Context,
    scratch: FunctionBuilderContext,
}

impl<'u> Compiler<'u> {
    pub fn new(unit: &'u Unit) -> Compiler<'u> {
        Compiler { unit, context: Context::new(), scratch: FunctionBuilderContext::new() }
    }

    pub fn compile(&mut self, callee: Callee) -> Result<Compiled, Error> {
        self.context.clear();
        let lowered = match callee {
            Callee::Function(id) => Some((id, self.build_function(id)?)),
            stub => {
                let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.scratch);
                build_stub(&mut builder, stub);
                builder.finalize(self.unit.isa.frontend_config());
                None
            }
        };
        if let Err(error) = self.context.compile(self.unit.isa, &mut ControlPlane::default()) {
            return Err(match error.inner {
                CodegenError::CodeTooLarge | CodegenError::ImplLimitExceeded => {
                    Error::TooLarge(format!("`{}`", callee.title(self.unit.module)))
                }
                other => Error::internal(other),
            });
        }
        let code = self.context.compiled_code().expect("it has just been compiled");
        let calls = code.buffer.relocs().iter().map(|reloc| match reloc.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                Ok((reloc.clone(), Callee::named(&self.context.func.params.user_named_funcs()[name])))
            }
            ref outside => Err(Error::internal(outside)),
        });
        let (frame, points) = lowered.map(|(id, lowered)| describe(code, id, &lowered)).unwrap_or_default();
        Ok(Compiled {
            bytes: code.code_buffer().to_vec(),
            block_starts: code.bb_starts.clone(),
            calls: calls.collect::<Result<_, _>>()?,
            frame,
            points,
        })
    }

    fn build_function(&mut self, id: FunctionId) -> Result<Lowered, Error> {
        let context = &mut self.context;
        context.func.signature = function_signature(&self.unit.module.functions[id.index()].signature);
        let mut lowered = lower(self.unit, id, &mut context.func, &mut self.scratch);
        context.flowgraph();
        ranges::simplify(context, &lowered.lengths);
        lowered.checks.expand(&mut context.func);
        context.cfg.clear();
        context.domtree.clear();
        Ok(lowered)
    }
}

fn describe(code: &CompiledCode, function: FunctionId, lowered: &Lowered) -> (FunctionFrame, Vec<StopPoint>) {
    let layout = code.buffer.frame_layout().expect("every function has a frame");
    let depth = layout.frame_to_fp_offset - layout.stackslots[lowered.roots.slot].offset;
    let mut roots: Vec<_> =
        lowered.roots.offsets.iter().map(|(&reg, &offset)| (reg, depth - offset)).collect();
    roots.sort_unstable();

    let locations = code.buffer.get_srclocs_sorted();
    let points = code.buffer.call_sites().filter_map(|call| {
        let found = locations.get(locations.partition_point(|location| location.end < call.ret_addr))?;
        let mark = lowered.checks.mark_at(found.loc).filter(|_| found.start < call.ret_addr)?;
        Some(StopPoint {
            return_address: call.ret_addr,
            function,
            instruction: mark.instruction,
            failure: mark.failure,
        })
    });
    (FunctionFrame { start: 0, frame_bytes: layout.frame_to_fp_offset + LINK_BYTES, roots }, points.collect())
}
