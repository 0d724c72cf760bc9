//! What the collectors need of each object type. It follows from the module alone, so machine code and
//! the heap that it runs on agree.

use hashbrown::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};
use zyn_bytecode::{
    Instr, Memory, Module, ObjectKind, ObjectType, Operand, Passing, Place, Reg, Slot, TypeId,
};

use crate::Header;
use crate::blocks::TRACKED_LISTS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// No collector looks at it.
    #[default]
    Plain,
    /// It is counted, and a collector follows its references.
    Scanned,
    /// A counted instance that can lie on a cycle. The search for cycles starts from these.
    Tracked,
    /// An instance without a count.
    Traced,
}

impl Role {
    /// Whether the heap can list all such objects.
    #[inline(always)]
    pub const fn is_listed(self) -> bool {
        matches!(self, Role::Tracked | Role::Traced)
    }

    /// That of a new object.
    #[inline(always)]
    pub const fn header(self, ty: TypeId) -> Header {
        let count = if matches!(self, Role::Traced) { Header::TRACED } else { 1 };
        Header { count, ty: ty.0 | if self.is_listed() { Header::LISTED } else { 0 } }
    }

    /// How many bytes into [`Heap::free_lists`](crate::Heap::free_lists) the list for this size lies.
    #[inline(always)]
    pub const fn free_list(self, bytes: usize) -> usize {
        bytes + if self.is_listed() { TRACKED_LISTS } else { 0 }
    }
}

/// A role for each type.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    by_type: Vec<Role>,
    has_traced: bool,
}

impl Roles {
    pub fn of(module: &Module) -> Roles {
        let by_type = match module.memory {
            Memory::Gc => under_tracing(&module.types),
            Memory::Drop | Memory::Owned => under_counting(module),
        };
        Roles { has_traced: by_type.contains(&Role::Traced), by_type }
    }

    /// Adds types for a module that goes on growing, whose later code may write any field.
    pub(crate) fn extend_open(&mut self, types: &[ObjectType]) {
        let may_lead_back = |slot: &Slot| match *slot {
            Slot::Ref(ty) => types[ty.index()].slots.iter().any(|slot| slot.is_ref() && *slot != Slot::STR),
            other => other == Slot::Any,
        };
        self.by_type.extend(types[self.by_type.len()..].iter().map(|ty| {
            match (ty.slots.iter().any(may_lead_back), ty.kind.has_identity()) {
                (false, _) => Role::Plain,
                (true, false) => Role::Scanned,
                (true, true) => Role::Tracked,
            }
        }));
    }

    pub fn get(&self, ty: TypeId) -> Role {
        self.by_type.get(ty.index()).copied().unwrap_or_default()
    }

    pub fn has_traced(&self) -> bool {
        self.has_traced
    }

    /// Whether nothing in such a slot has a count.
    pub fn is_uncounted(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Ref(ty) if self.get(ty) == Role::Traced)
    }

    /// Whether a collector follows what is in such a slot.
    pub fn is_followed(&self, slot: Slot) -> bool {
        match slot {
            Slot::Ref(ty) => self.get(ty) != Role::Plain,
            other => other == Slot::Any,
        }
    }

    /// The objects that an engine must pass to [`Heap::note_write`](crate::Heap::note_write) before it runs
    /// the instruction, because they may come to hold something younger than themselves.
    pub fn barriers(&self, module: &Module, instr: &Instr) -> Vec<Reg> {
        let mut holders = Vec::new();
        if self.has_traced {
            for_each_write(module, instr, |holder, slot, _| {
                if self.is_followed(slot) && !holders.contains(&holder) {
                    holders.push(holder);
                }
            });
        }
        holders
    }
}

/// Gives each holder that the instruction may put a reference into, with the slot, and the holder's type if
/// that is known.
fn for_each_write(module: &Module, instr: &Instr, mut visit: impl FnMut(Reg, Slot, Option<TypeId>)) {
    let slots = |ty: TypeId| module.types[ty.index()].slots.iter().copied();
    match *instr {
        Instr::Store { place, src: Operand::Reg(_) } | Instr::LoadUnique { place, .. } => {
            if let Place::Field { object: holder, ty, slot }
            | Place::Element { array: holder, ty, slot, .. } = place
            {
                visit(holder, module.types[ty.index()].slots[slot as usize], Some(ty));
            }
        }
        Instr::Push { array, ty, .. } => slots(ty).for_each(|slot| visit(array, slot, Some(ty))),
        Instr::CallImport { import, ref args, .. } => {
            for (param, arg) in module.imports[import.index()].signature.params.iter().zip(args) {
                match (param.passing, param.slot, *arg) {
                    (Passing::Mutated, Slot::Ref(ty), Operand::Reg(holder)) => {
                        slots(ty).for_each(|slot| visit(holder, slot, Some(ty)));
                    }
                    (Passing::Mutated, _, Operand::Reg(holder)) => visit(holder, Slot::Any, None),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// An edge from each type to what its slots can hold. The last node stands for a slot of any type.
struct TypeGraph(DiGraph<(), ()>);

impl TypeGraph {
    fn of(types: &[ObjectType]) -> TypeGraph {
        let mut graph = TypeGraph(DiGraph::new());
        (0..=types.len()).for_each(|_| _ = graph.0.add_node(()));
        for (node, ty) in (0..).map(NodeIndex::new).zip(types) {
            graph.0.add_edge(graph.any(), node, ());
            for &slot in &ty.slots {
                graph.node(slot).map(|target| graph.0.add_edge(node, target, ()));
            }
        }
        graph
    }

    fn any(&self) -> NodeIndex {
        NodeIndex::new(self.0.node_count() - 1)
    }

    fn node(&self, slot: Slot) -> Option<NodeIndex> {
        match slot {
            Slot::Ref(ty) => Some(NodeIndex::new(ty.index())),
            other => (other == Slot::Any).then(|| self.any()),
        }
    }
}

/// A new object can only hold older ones, and values cannot hold themselves. So a cycle needs a loop of
/// types that has an instance on it, and a reference on it that some code overwrites or adds.
fn under_counting(module: &Module) -> Vec<Role> {
    let types = &module.types;
    if !types.iter().any(|ty| ty.kind.has_identity() && ty.slots.iter().any(|slot| slot.is_ref())) {
        return Vec::new();
    }
    let graph = TypeGraph::of(types);
    let mut component = vec![0; types.len() + 1];
    for (number, nodes) in kosaraju_scc(&graph.0).into_iter().enumerate() {
        nodes.into_iter().for_each(|node| component[node.index()] = number);
    }
    let mut written = HashSet::new();
    for instr in module.functions.iter().flat_map(|function| &function.code) {
        for_each_write(module, instr, |_, slot, holder| {
            let home = component[holder.map_or(types.len(), TypeId::index)];
            if graph.node(slot).is_some_and(|target| component[target.index()] == home) {
                written.insert(home);
            }
        });
    }
    let homes = || types.iter().zip(&component);
    let cyclic: HashSet<usize> = homes()
        .filter(|(ty, home)| ty.kind.has_identity() && written.contains(*home))
        .map(|(_, &home)| home)
        .collect();
    let role = |(ty, home): (&ObjectType, &usize)| match (cyclic.contains(home), ty.kind.has_identity()) {
        (false, _) => Role::Plain,
        (true, false) => Role::Scanned,
        (true, true) => Role::Tracked,
    };
    homes().map(role).collect()
}

/// A `Finalized` type without fields stays counted: it may stand for a plugin's value, which is dropped on time.
fn under_tracing(types: &[ObjectType]) -> Vec<Role> {
    let is_traced =
        |ty: &ObjectType| ty.kind.has_identity() && (ty.kind == ObjectKind::Instance || !ty.slots.is_empty());
    let mut roles = vec![Role::Plain; types.len()];
    let mut graph = TypeGraph::of(types).0;
    let goal = graph.add_node(());
    for (node, _) in (0..).map(NodeIndex::new).zip(types).filter(|(_, ty)| is_traced(ty)) {
        graph.add_edge(node, goal, ());
    }
    for node in Dfs::new(&graph, goal).iter(Reversed(&graph)).filter(|node| node.index() < types.len()) {
        roles[node.index()] = if is_traced(&types[node.index()]) { Role::Traced } else { Role::Scanned };
    }
    roles
}
