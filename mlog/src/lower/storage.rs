//! Decides which array variables are one array, and describes each array for the planner.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use zyn_bytecode::placement::{ArrayName, Storage};
use zyn_bytecode::{Module, SiteId};
use zyn_layout::weight;

use crate::Problem;
use crate::ir::{ArrayInfo, Calls, Graph, Inst, Op, Program, Site, Var};
use crate::opt::coalesce::{Classes, coalesce};
use crate::opt::{split, sweep};
use crate::translate::uneven_rows;

/// A copy of up to this many slots is written out, and so needs no index.
pub const SHORT_COPY: usize = 8;
/// Beyond this many local arrays, no more are tried in the same slots.
const MOST_SHARING: usize = 200;

pub struct Array {
    pub var: Var,
    pub info: Rc<ArrayInfo>,
    pub name: Option<String>,
    /// Of its variable, if it has one.
    pub site: Site,
    pub made_at: Site,
    pub declaration: Option<usize>,
    /// The room for each level.
    pub lens: Vec<usize>,
    /// The weight of the accesses whose index is known only at run time.
    pub indexed: u64,
    pub is_local: bool,
    /// Each call of its function needs one of its own.
    pub is_per_call: bool,
}

impl Array {
    pub fn column_size(&self, column: usize) -> usize {
        self.info.columns[column].levels.iter().fold(1, |size, &level| size.saturating_mul(self.lens[level]))
    }

    pub fn column_start(&self, column: usize) -> usize {
        (0..column).fold(0, |start, earlier| start.saturating_add(self.column_size(earlier)))
    }

    pub fn slots(&self) -> usize {
        self.column_start(self.info.columns.len())
    }

    pub fn storage(&self, module: &Module) -> Option<Storage> {
        self.declaration.map(|index| module.placement.declarations[index].storage)
    }

    pub fn title(&self, module: &Module) -> String {
        match (&self.name, self.site) {
            (Some(name), _) => name.clone(),
            (None, Some(site)) => format!("array at line {}", module.sites[site.index()].line),
            (None, None) => "constant array".to_owned(),
        }
    }
}

pub struct Arrays {
    /// The external ones first, in the order of their declarations.
    pub all: Vec<Array>,
    pub never_together: Vec<(usize, usize)>,
}

pub fn gather(module: &Module, program: &mut Program) -> Result<Arrays, Problem> {
    split::split(program, |info| !info.is_shared && info.array.is_some());
    sweep(program);
    let mut declarations: BTreeMap<_, _> = (0..program.vars.len())
        .map(Var)
        .filter_map(|var| Some((var, program[var].array.as_ref()?.external?)))
        .collect();
    let external_lens = external_lens(module, program, &declarations)?;
    for inst in program.insts() {
        if let (Op::Declare(index), Some(dst)) = (inst.op, inst.dst) {
            declarations.insert(dst, index);
        }
    }
    let has_one_declaration =
        |vars: &[Var]| vars.iter().filter_map(|var| declarations.get(var)).collect::<BTreeSet<_>>().len() < 2;
    let classes = coalesce(program, |info| info.array.is_some(), has_one_declaration);
    classes.apply(program);
    let vars = program.vars.clone();
    program.remove(|inst| {
        inst.op == Op::Keep || inst.op == Op::Fresh && inst.dst.is_some_and(|dst| vars[dst.0].array.is_some())
    });

    let mut arrays = BTreeMap::new();
    let mentioned = program.blocks().flat_map(|block| block.mentioned());
    for var in mentioned.chain(external_lens.keys().map(|var| classes.leader[var.0])) {
        let Some(info) = program[var].array.clone().filter(|_| !arrays.contains_key(&var)) else { continue };
        let members = &classes.members[var.0];
        let declaration = members.iter().find_map(|member| declarations.get(member).copied());
        let declared = declaration.map(|index| &module.placement.declarations[index]);
        let is_per_call =
            !program[var].is_shared && members.iter().any(|&member| classes.reentered.contains(member));
        let (name, site) =
            (declared.map(|declared| declared.name.clone()), declared.map(|declared| declared.site));
        let (lens, is_local) = (vec![0; info.levels], !info.is_global);
        arrays.insert(
            var,
            Array {
                var,
                info,
                name,
                site,
                made_at: None,
                declaration,
                lens,
                indexed: 0,
                is_local,
                is_per_call,
            },
        );
    }
    measure(program, &mut arrays)?;
    for (var, len) in external_lens {
        let array = &arrays[&classes.leader[var.0]];
        if array.lens[0] != len {
            return Err(resized(module, array.declaration.unwrap_or(0), array.site));
        }
    }
    name(module, program, &mut arrays);
    weigh(program, &mut arrays);
    let mut all: Vec<_> = arrays.into_values().collect();
    all.sort_by_key(|array| (array.info.external.is_none(), array.declaration.is_none(), array.declaration));
    Ok(Arrays { never_together: never_together(program, &classes, &all), all })
}

fn resized(module: &Module, declaration: usize, site: Site) -> Problem {
    let name = &module.placement.declarations[declaration].name;
    Problem::new(format!("`{name}` is external, so its length cannot change"), site)
}

fn shape(inst: &Inst) -> Option<(Var, usize, usize)> {
    let Op::Shape(level) = inst.op else { return None };
    Some((inst.array()?, level, inst.args[1].number()? as usize))
}

fn external_lens(
    module: &Module,
    program: &Program,
    externals: &BTreeMap<Var, usize>,
) -> Result<BTreeMap<Var, usize>, Problem> {
    let mut lens = BTreeMap::new();
    for inst in program.insts() {
        if let Some((var, 0, len)) = shape(inst)
            && let Some(&declaration) = externals.get(&var)
            && *lens.entry(var).or_insert(len) != len
        {
            return Err(resized(module, declaration, inst.site));
        }
    }
    Ok(lens)
}

fn measure(program: &Program, arrays: &mut BTreeMap<Var, Array>) -> Result<(), Problem> {
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for inst in program.insts() {
            let needs = match (inst.op, inst.dst, inst.array()) {
                (Op::Join, Some(to), Some(from)) => {
                    (0..).zip(&arrays[&from].lens).map(|(level, &len)| (to, level, len)).collect()
                }
                _ => Vec::from_iter(shape(inst)),
            };
            for (var, level, len) in needs {
                let Some(room) = arrays.get_mut(&var).map(|array| &mut array.lens[level]) else { continue };
                if level > 0 && *room != 0 && *room != len && (len != 0 || inst.op != Op::Join) {
                    return Err(Problem { site: inst.site, ..uneven_rows() });
                }
                has_grown |= len > *room;
                *room = len.max(*room);
            }
        }
    }
    Ok(())
}

/// An array is named after the variable whose initialiser starts last before the place where it is made.
fn name(module: &Module, program: &Program, arrays: &mut BTreeMap<Var, Array>) {
    let is_maker = |inst: &&Inst| matches!(inst.op, Op::New | Op::Declare(_) | Op::Table(_) | Op::Copy);
    let mut makers: Vec<_> = program.insts().filter(is_maker).collect();
    // What is made first on a line is a part of what is made last.
    makers.reverse();
    makers.sort_by_key(|inst| inst.op == Op::Copy);
    let mut levels_named = BTreeMap::new();
    for inst in makers {
        let Some(array) = inst.dst.and_then(|dst| arrays.get_mut(&dst)) else { continue };
        array.made_at = array.made_at.or(inst.site);
        array.site = array.site.or(inst.site);
        let is_its_name = |named: &&ArrayName| match (inst.op, inst.site) {
            (Op::Table(table), _) => named.constant == Some(program.tables[table].constant),
            (_, site) => site.is_some_and(|site| {
                let [made, start] = [site, named.site].map(|site| module.sites[site.index()]);
                (start.file, start.line) == (made.file, made.line) && start.column <= made.column
            }),
        };
        let names = module.placement.array_names.iter().filter(is_its_name);
        // A function that is inlined twice gives one name to two arrays of one shape.
        if let Some(named) = names.max_by_key(|named| module.sites[named.site.index()].column)
            && array.name.is_none()
            && *levels_named.entry(named.site).or_insert(array.info.levels) == array.info.levels
        {
            (array.name, array.site) = (Some(named.name.clone()), Some(named.site));
        }
    }
    let function = |site: SiteId| &module.texts[module.sites[site.index()].function.index()];
    for array in arrays.values_mut().filter(|array| array.name.is_some()) {
        array.is_local &=
            array.made_at.is_some_and(|site| *function(site) != module.functions[module.entry.index()].name);
    }
}

fn weigh(program: &Program, arrays: &mut BTreeMap<Var, Array>) {
    let (calls, mut depths) = (Calls::of(program), vec![0; program.functions.len()]);
    for id in calls.callers_first() {
        let (function, base) = (&program.functions[id], depths[id] + u32::from(calls.is_recursive(id)));
        let graph = Graph::of(function);
        for (block, code) in function.blocks.iter().enumerate() {
            let depth = base + graph.depth(block);
            for inst in &code.insts {
                let has_variable = |from: usize| inst.args[from..].iter().any(|arg| arg.var().is_some());
                let (vars, depth) = match inst.op {
                    Op::Call(callee) => {
                        depths[callee] = depth.max(depths[callee]);
                        continue;
                    }
                    Op::Get(_) if has_variable(1) => ([inst.array(), None], depth),
                    Op::Put(_) | Op::Fill(_) if has_variable(2) => ([inst.array(), None], depth),
                    Op::Copy | Op::Join if inst.dst.is_some_and(|dst| arrays[&dst].slots() > SHORT_COPY) => {
                        ([inst.array(), inst.dst], depth + 1)
                    }
                    _ => continue,
                };
                for var in vars.into_iter().flatten() {
                    arrays.entry(var).and_modify(|array| array.indexed += weight(depth));
                }
            }
        }
    }
}

fn never_together(program: &Program, classes: &Classes, arrays: &[Array]) -> Vec<(usize, usize)> {
    let copies: BTreeSet<_> = program
        .insts()
        .filter(|inst| matches!(inst.op, Op::Copy | Op::Join))
        .map(|inst| (inst.dst, inst.array()))
        .collect();
    let is_candidate = |&at: &usize| arrays[at].is_local && !arrays[at].is_per_call && arrays[at].indexed > 0;
    let locals: Vec<_> = (0..arrays.len()).filter(is_candidate).take(MOST_SHARING).collect();
    let are_apart = |&(a, b): &(usize, usize)| {
        let (a, b) = (arrays[a].var, arrays[b].var);
        let is_copied = copies.contains(&(Some(a), Some(b))) || copies.contains(&(Some(b), Some(a)));
        !is_copied && classes.can_share(&[&classes.members[a.0][..], &classes.members[b.0]].concat(), true)
    };
    let pairs = locals.iter().enumerate().flat_map(|(at, &a)| locals[at + 1..].iter().map(move |&b| (a, b)));
    pairs.filter(are_apart).collect()
}
