use anyhow::{Context, Result};
use zyn::bytecode::{Instr, decode, verify};
use zyn::{Output, Script, Zyn};

use crate::{Case, Run, WORD};

zyn_plugin::plugin! {
    static SUMS = { name: "sums", version: "1.0.0" }
}

#[zyn_plugin::export]
pub fn exported_add(a: i64, b: i64) -> i64 {
    a.wrapping_add(b)
}

const SCRIPT: &str = "
pub def add(a: i64, b: i64) -> i64 { a.wrapping_add(b) }
pub def echo(text: str) -> str { text }
pub def closure_add(n: i64, word: str) -> i64 { let mut s = 0; for i in 0..n { s = host_add(s, i) }; s }
pub def closure_echo(n: i64, word: str) -> i64 { let mut s = 0; for _ in 0..n { s += host_echo(word).len() }; s }
pub def export_add(n: i64, word: str) -> i64 { let mut s = 0; for i in 0..n { s = exported_add(s, i) }; s }
";

/// The optimiser would inline `add`, so its call is put in the place of the export's afterwards.
fn calling_a_function(script: &Script) -> Result<Script> {
    let mut module = decode(&script.to_bundle())?;
    let function = module.exports.iter().find(|export| export.name == "add").context("no `add`")?.function;
    for instr in module.functions.iter_mut().flat_map(|function| &mut function.code) {
        if let Instr::CallImport { import, args, results } = instr.clone()
            && module.imports[import.index()].symbol == "$$exported_add"
        {
            *instr = Instr::Call { function, args, results };
        }
    }
    Ok(verify(module)?.into())
}

pub fn prepare(case: Case) -> Result<Option<Run>> {
    let mut zyn = Zyn::with_plugins(&[&SUMS])?;
    zyn.register("host_add", |a: i64, b: i64| a.wrapping_add(b))?
        .register("host_echo", |text: String| text)?;
    let script = zyn.compile_script("calls.zyn", SCRIPT)?;
    let script = if case == Case::Function { calling_a_function(&script)? } else { script };
    let mut instance = zyn.instantiate(&script, Output::standard())?;
    let name = match case {
        Case::ScriptAdd => {
            let add = instance.function::<(i64, i64), i64>("add")?;
            return Ok(Some(Box::new(move |n| {
                Ok((0..n).try_fold(0, |s, i| add.call(&mut instance, (s, i)))?)
            })));
        }
        Case::ScriptEcho => {
            let echo = instance.function::<(String,), String>("echo")?;
            return Ok(Some(Box::new(move |n| {
                (0..n).map(|_| Ok(echo.call(&mut instance, (WORD,))?.len() as i64)).sum()
            })));
        }
        Case::ClosureAdd => "closure_add",
        Case::ClosureEcho => "closure_echo",
        Case::Export | Case::Function => "export_add",
    };
    let repeat = instance.function::<(i64, String), i64>(name)?;
    Ok(Some(Box::new(move |n| Ok(repeat.call(&mut instance, (n, WORD))?))))
}
