//! What the library's sequence operations do with the arrays and streams that they are given.

use std::rc::Rc;

use zyn_types::Function;
use zyn_types::tree::{Callee, ExprKind};

use crate::analysis::Analysis;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Gives a sequence, an element at a time.
    Stage,
    /// Gives something else, after one pass.
    Reduction,
    /// Holds all elements at once.
    Gathering,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub name: &'static str,
    pub role: Role,
    pub keeps_length: bool,
    /// It may stop before the end of its input.
    pub stops_early: bool,
}

#[rustfmt::skip]
const OPERATIONS: &[(Role, bool, bool, &[&str])] = &[
    (Role::Stage, true, false, &["map", "par_map", "enumerate", "scan", "stream"]),
    (Role::Stage, false, false, &[
        "filter", "filter_map", "flat_map", "flatten", "skip", "skip_while", "step_by", "chain", "windows", "chunks", "unique",
    ]),
    (Role::Stage, false, true, &["take", "take_while", "zip"]),
    (Role::Reduction, true, false, &[
        "sum", "product", "count", "len", "fold", "reduce", "for_each", "join", "min", "max", "min_by", "max_by", "mean", "last",
        "fold_by", "count_by", "to_set", "to_map", "cursor",
    ]),
    (Role::Reduction, true, true, &["any", "all", "find", "position", "first", "contains", "is_empty"]),
    (Role::Gathering, true, false, &[
        "collect", "sorted", "sorted_by", "sorted_with", "reversed", "group_by", "partition", "transform_by",
    ]),
];

/// The methods that change how many elements an array has, or give only some of them.
const RESIZING: &[&str] = &[
    "push",
    "pop",
    "insert",
    "remove",
    "swap_remove",
    "clear",
    "extend",
    "truncate",
    "resize",
    "retain",
    "dedup",
    "split_off",
    "slice",
    "slice_from",
    "slice_through",
];

/// The methods that make an array of a map, each with the one that gives the same as a stream.
const MAP_VIEWS: &[(&str, &str)] = &[("keys", "key_stream"), ("values", "value_stream"), ("items", "stream")];

pub fn resizes(method: &str) -> bool {
    RESIZING.contains(&method)
}

impl Operation {
    pub fn named(method: &str) -> Option<Operation> {
        OPERATIONS.iter().find_map(|&(role, keeps_length, stops_early, names)| {
            Some(Operation {
                name: names.iter().find(|&&name| name == method)?,
                role,
                keeps_length,
                stops_early,
            })
        })
    }

    /// The method of `Stream` that does what this one of `Array` does.
    pub fn on_streams(self) -> &'static str {
        match self.name {
            "len" => "count",
            "is_empty" => "gives_nothing",
            "flat_map" => "flat_map_arrays",
            name => name,
        }
    }
}

/// The method in a name such as `Array.map`.
pub fn sequence_method(function: &str) -> Option<&str> {
    function.strip_prefix("Array.").or_else(|| function.strip_prefix("Stream."))
}

impl Analysis<'_> {
    fn library_callee(&mut self, kind: &ExprKind) -> Option<Rc<Function>> {
        let &ExprKind::Call(Callee::Function(id, _), _) = kind else { return None };
        self.program.is_library_function(id).then(|| self.program.function(id))
    }

    pub fn operation(&mut self, kind: &ExprKind) -> Option<Operation> {
        Operation::named(sequence_method(&self.library_callee(kind)?.name)?)
    }

    pub fn map_view(&mut self, kind: &ExprKind) -> Option<(&'static str, &'static str)> {
        let callee = self.library_callee(kind)?;
        let method = callee.name.strip_prefix("Map.")?;
        MAP_VIEWS.iter().copied().find(|&(name, _)| name == method)
    }
}
