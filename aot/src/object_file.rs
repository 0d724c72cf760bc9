//! Compiles a module, and gathers its functions and their description in an ELF object.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::CallConv;
use cranelift_module::{FuncId, Linkage, Module, ModuleReloc, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule, ObjectProduct};
use hashbrown::HashMap;
use object::write::{StandardSection, Symbol, SymbolSection};
use object::{SymbolFlags, SymbolKind, SymbolScope};
use zyn_bytecode::{FunctionId, VerifiedModule};
use zyn_native::abi::{CODE_SYMBOL, DESCRIPTION_SYMBOL, Table};
use zyn_native::{Description, FunctionFrame, OpenError, Program, StopPoint};
use zyn_runtime::Roles;

use crate::callees::Callee;
use crate::function::{Compiled, Compiler};
use crate::image::{self, Image};
use crate::listing::listing;
use crate::lower::Unit;
use crate::plan::functions_that_run_once;
use crate::target::{Cpu, Target};
use crate::{Error, executable};

pub const FUNCTION_ALIGNMENT: u64 = 32;

/// A whole program as a relocatable object, which refers to nothing outside itself.
pub struct ObjectFile(Vec<u8>);

impl ObjectFile {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Maps the program in this process. Gives the functions too, for a profiler.
    #[expect(unsafe_code)]
    pub fn load(&self) -> Result<(Program, Vec<image::Symbol>), OpenError> {
        let image = Image::link(&self.0).map_err(|error| OpenError::System(error.into()))?;
        // SAFETY: only `compile` makes an `ObjectFile`.
        Ok((unsafe { Program::map(&image.code, image.description) }?, image.symbols))
    }

    /// Adds the program to a copy of the runner.
    pub fn executable(&self, runner: &[u8]) -> Result<Vec<u8>, Error> {
        executable::build(runner, &Image::link(&self.0)?)
    }
}

pub fn compile(module: &VerifiedModule, cpu: Cpu) -> Result<ObjectFile, Error> {
    compile_with(module, cpu, Instruments::default())
}

/// What code may do beside its work, at some cost.
#[derive(Clone, Copy, Default)]
pub struct Instruments {
    /// Only metered code can run under a limit on fuel.
    pub is_metered: bool,
    /// It lets the heap keep statistics.
    pub tallies: bool,
}

pub fn compile_with(
    module: &VerifiedModule,
    cpu: Cpu,
    instruments: Instruments,
) -> Result<ObjectFile, Error> {
    let target = Target::new(cpu)?;
    let functions = compile_functions(module, &target, instruments)?;
    if functions.values().map(|function| function.bytes.len() as u64 + FUNCTION_ALIGNMENT).sum::<u64>()
        > 1 << 30
    {
        return Err(Error::TooLarge("the program".into()));
    }
    let (mut product, ids) = gather(&target, module, &functions)?;

    let extensions = target.extensions.iter().map(|&name| name.to_owned()).collect();
    let mut description =
        Description { extensions, is_metered: instruments.is_metered, ..Description::default() };
    for (callee, Compiled { frame, points, .. }) in functions {
        let start = product.object.symbol(product.function_symbol(ids[&callee])).value as u32;
        let placed = |point: StopPoint| StopPoint { return_address: start + point.return_address, ..point };
        description.points.extend(points.into_iter().map(placed));
        if let Callee::Function(_) = callee {
            description.functions.push(FunctionFrame { start, ..frame });
        }
    }
    export(&mut product, &description.encode(&zyn_bytecode::encode(module)));
    product.emit().map(ObjectFile).map_err(Error::internal)
}

pub fn disassemble(module: &VerifiedModule, cpu: Cpu) -> Result<String, Error> {
    Ok(listing(module, &compile_functions(module, &Target::new(cpu)?, Instruments::default())?))
}

/// Those of the module in order, and then the stubs that they call.
fn compile_functions(
    module: &VerifiedModule,
    target: &Target,
    instruments: Instruments,
) -> Result<BTreeMap<Callee, Compiled>, Error> {
    let table = Table::new(module).ok_or_else(|| Error::TooLarge("the table of methods".into()))?;
    let rounds = target.extensions.contains(&"sse4.1");
    let unit = Unit {
        module,
        isa: &*target.isa,
        table,
        rounds,
        is_metered: instruments.is_metered,
        roles: Roles::of(module),
        tallies: instruments.tallies,
        runs_once: functions_that_run_once(module),
    };
    let (mut compiler, mut functions) = (Compiler::new(&unit), BTreeMap::new());
    for callee in (0..unit.module.functions.len() as u32).map(|id| Callee::Function(FunctionId(id))) {
        functions.insert(callee, compiler.compile(callee)?);
    }
    let called = functions.values().flat_map(|function| &function.calls).map(|call| call.1);
    for stub in called.filter(|callee| !matches!(callee, Callee::Function(_))).collect::<BTreeSet<_>>() {
        functions.insert(stub, compiler.compile(stub)?);
    }
    Ok(functions)
}

fn gather(
    target: &Target,
    module: &VerifiedModule,
    functions: &BTreeMap<Callee, Compiled>,
) -> Result<(ObjectProduct, BTreeMap<Callee, FuncId>), Error> {
    let builder = ObjectBuilder::new(target.isa.clone(), "zyn", default_libcall_names());
    let mut object = ObjectModule::new(builder.map_err(Error::internal)?);
    // The code is finished, so nothing reads the signature of a declaration.
    let signature = Signature::new(CallConv::Tail);
    let mut namesakes: HashMap<String, u32> =
        HashMap::from([(CODE_SYMBOL.to_owned(), 1), (DESCRIPTION_SYMBOL.to_owned(), 1)]);
    let mut ids = BTreeMap::new();
    for &callee in functions.keys() {
        // An `@` would begin a symbol's version, and `~` is kept for telling namesakes apart.
        let mut name = callee.title(module).replace(|c: char| c.is_control() || c == '@' || c == '~', "_");
        let count = namesakes.entry_ref(&name).or_insert(0);
        *count += 1;
        if *count > 1 || name.is_empty() {
            name = format!("{name}~{count}");
        }
        ids.insert(
            callee,
            object.declare_function(&name, Linkage::Local, &signature).map_err(Error::internal)?,
        );
    }
    for (callee, function) in functions {
        let calls = function.calls.iter().map(|(reloc, callee)| ModuleReloc {
            offset: reloc.offset,
            kind: reloc.kind,
            name: ids[callee].into(),
            addend: reloc.addend,
        });
        let calls: Vec<_> = calls.collect();
        object
            .define_function_bytes(ids[callee], FUNCTION_ALIGNMENT, &function.bytes, &calls)
            .map_err(Error::internal)?;
    }
    Ok((object.finish(), ids))
}

/// Adds the two symbols by which a host finds the program.
fn export(product: &mut ObjectProduct, description: &[u8]) {
    let object = &mut product.object;
    let [text, data] =
        [StandardSection::Text, StandardSection::ReadOnlyData].map(|kind| object.section_id(kind));
    let offset = object.append_section_data(data, description, 8);
    for (name, section, value, size) in
        [(CODE_SYMBOL, text, 0, 0), (DESCRIPTION_SYMBOL, data, offset, description.len())]
    {
        object.add_symbol(Symbol {
            name: name.into(),
            value,
            size: size as u64,
            // As a function, the start of the code would hide the first one from a profiler.
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
    }
}
