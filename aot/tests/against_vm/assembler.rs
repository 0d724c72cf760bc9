//! Writes functions with forward jumps, and gives each instruction a line of its own.

use zyn_bytecode::{
    Condition, Function, FunctionId, Instr, Label, Module, ObjectKind, ObjectType, Operand, Reg, Signature,
    Site, SiteId, Slot, TextId, Writes,
};

pub fn r(index: u32) -> Operand {
    Operand::Reg(Reg(index))
}

pub fn object_type(kind: ObjectKind, slots: &[Slot]) -> ObjectType {
    ObjectType { name: format!("{kind:?}"), kind, slots: slots.to_vec(), methods: Vec::new() }
}

/// Its entry is the function that is added first.
pub fn module(globals: &[Slot]) -> Module {
    Module {
        types: vec![object_type(ObjectKind::Str, &[Slot::Int])],
        functions: Vec::new(),
        imports: Vec::new(),
        selectors: Vec::new(),
        globals: globals.to_vec(),
        constants: Vec::new(),
        sites: Vec::new(),
        texts: vec!["test".into()],
        entry: FunctionId(0),
        cleanup: None,
        placement: Default::default(),
        exports: Vec::new(),
        memory: Default::default(),
    }
}

#[derive(Default)]
pub struct Assembler {
    pub code: Vec<Instr>,
}

impl Assembler {
    pub fn add(&mut self, instr: Instr) {
        self.code.push(instr);
    }

    pub fn here(&self) -> Label {
        Label(self.code.len() as u32)
    }

    /// Gives what `land` takes.
    pub fn skip_if(&mut self, condition: Condition, a: Operand, b: Operand) -> usize {
        self.add(Instr::Branch { condition, a, b, target: Label(0) });
        self.code.len() - 1
    }

    pub fn land(&mut self, branch: usize) {
        let here = self.here();
        if let Instr::Branch { target, .. } = &mut self.code[branch] {
            *target = here;
        }
    }

    pub fn finish(self, module: &mut Module, signature: Signature) {
        let first = module.sites.len() as u32;
        let lines = first..first + self.code.len() as u32;
        let site = |line| Site {
            function: TextId(0),
            file: TextId(0),
            line,
            column: 1,
            hidden: false,
            caller: None,
        };
        module.sites.extend(lines.clone().map(site));
        module.functions.push(Function {
            name: "namesake".into(),
            signature,
            writes: Writes(u64::MAX),
            registers: 40,
            code: self.code,
            sites: (0..).zip(lines.map(SiteId)).collect(),
        });
    }

    pub fn finish_entry(self, module: &mut Module) {
        self.finish(module, Signature { params: Vec::new(), results: vec![Slot::Int] });
    }
}
