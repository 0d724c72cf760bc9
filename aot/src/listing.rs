//! Prints machine code as it will run, with the name of each callee and the place of each stop point.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, Instruction, IntelFormatter, MemorySizeOptions,
};
use zyn_bytecode::Module;
use zyn_native::StopPoint;
use zyn_runtime::Failure;

use crate::callees::Callee;
use crate::function::Compiled;

pub fn listing(module: &Module, functions: &BTreeMap<Callee, Compiled>) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);

    let mut out = String::new();
    for (callee, function) in functions {
        let gap = if out.is_empty() { "" } else { "\n" };
        _ = writeln!(out, "{gap}def {}  ; {} bytes", callee.title(module), function.bytes.len());
        let (mut calls, mut points) = (function.calls.iter().peekable(), function.points.iter().peekable());
        for instruction in instructions(function) {
            let (mut text, end) = (String::new(), instruction.next_ip() as u32);
            match calls.next_if(|call| call.0.offset < end) {
                Some((_, callee)) => text = format!("call {}", callee.title(module)),
                None => formatter.format(&instruction, &mut text),
            }
            if let Some(note) =
                points.next_if(|point| point.return_address <= end).map(|point| note(module, point))
            {
                text = format!("{text:40} ; {note}");
            }
            _ = writeln!(out, "{:#8x}  {}", instruction.ip(), text.trim_end_matches([' ', ';']));
        }
    }
    out
}

/// Leaves out jump tables and constants, which lie where nothing falls or jumps to.
fn instructions(function: &Compiled) -> Vec<Instruction> {
    let mut starts: BTreeSet<u64> = function.block_starts.iter().map(|&start| start.into()).collect();
    let (mut instructions, mut next) = (Vec::new(), Some(0));
    while let Some(start) = next.filter(|&start| start < function.bytes.len() as u64) {
        let instruction =
            Decoder::with_ip(64, &function.bytes[start as usize..], start, DecoderOptions::NONE).decode();
        let flow = instruction.flow_control();
        if matches!(flow, FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch) {
            starts.insert(instruction.near_branch_target());
        }
        next = match flow {
            FlowControl::UnconditionalBranch
            | FlowControl::IndirectBranch
            | FlowControl::Return
            | FlowControl::Exception => starts.range(instruction.next_ip()..).next().copied(),
            _ => Some(instruction.next_ip()),
        };
        instructions.push(instruction);
    }
    instructions
}

fn note(module: &Module, point: &StopPoint) -> String {
    let site = module.functions[point.function.index()].site_at(point.instruction);
    let place = site.filter(|_| point.failure != Failure::StackOverflow).map(|site| {
        let site = module.sites[site.index()];
        format!("{}:{}", module.texts[site.file.index()], site.line)
    });
    let failure = (point.failure != Failure::Native).then(|| format!("{:?}", point.failure));
    failure.into_iter().chain(place).collect::<Vec<_>>().join(" at ")
}
