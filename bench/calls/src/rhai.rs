use anyhow::{Result, anyhow};
use rhai::{CallFnOptions, Engine, ImmutableString, Scope};

use crate::{Case, Run, WORD};

const SCRIPT: &str = "
fn add(a, b) { a + b }
fn echo(text) { text }
fn closure_add(n, word) { let s = 0; for i in 0..n { s = host_add(s, i) } s }
fn closure_echo(n, word) { let s = 0; for i in 0..n { s += host_echo(word).bytes } s }
";

pub fn prepare(case: Case) -> Result<Option<Run>> {
    if matches!(case, Case::Export | Case::Function) {
        return Ok(None);
    }
    let (mut engine, mut scope) = (Engine::new(), Scope::new());
    engine
        .register_fn("host_add", |a: i64, b: i64| a.wrapping_add(b))
        .register_fn("host_echo", |text: String| text);
    let tree = engine.compile(SCRIPT)?;
    Ok(Some(Box::new(move |n| {
        let options = || CallFnOptions::new().eval_ast(false);
        let sum = match case {
            Case::ScriptAdd => (0..n).try_fold(0i64, |s, i| {
                engine.call_fn_with_options(options(), &mut scope, &tree, "add", (s, i))
            }),
            Case::ScriptEcho => (0..n).try_fold(0, |s, _| {
                let text = engine.call_fn_with_options::<ImmutableString>(
                    options(),
                    &mut scope,
                    &tree,
                    "echo",
                    (WORD,),
                );
                text.map(|text| s + text.len() as i64)
            }),
            Case::ClosureAdd => {
                engine.call_fn_with_options(options(), &mut scope, &tree, "closure_add", (n, WORD))
            }
            _ => engine.call_fn_with_options(options(), &mut scope, &tree, "closure_echo", (n, WORD)),
        };
        sum.map_err(|error| anyhow!("{error}"))
    })))
}
