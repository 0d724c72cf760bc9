use anyhow::Result;
use mlua::{Function, Lua};

use crate::{Case, Run, WORD};

const SCRIPT: &str = "
function add(a, b) return a + b end
function echo(text) return text end
function closure_add(n) local f, s = host_add, 0; for i = 0, n - 1 do s = f(s, i) end; return s end
function closure_echo(n, word) local f, s = host_echo, 0; for _ = 1, n do s = s + #f(word) end; return s end
";

pub fn prepare(case: Case) -> Result<Option<Run>> {
    let name = match case {
        Case::ClosureAdd => "closure_add",
        Case::ClosureEcho => "closure_echo",
        Case::ScriptAdd => "add",
        Case::ScriptEcho => "echo",
        Case::Export | Case::Function => return Ok(None),
    };
    let lua = Lua::new();
    lua.globals().set("host_add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a.wrapping_add(b)))?)?;
    lua.globals().set("host_echo", lua.create_function(|_, text: String| Ok(text))?)?;
    lua.load(SCRIPT).exec()?;
    let function: Function = lua.globals().get(name)?;
    Ok(Some(Box::new(move |n| {
        let _alive = &lua;
        match case {
            Case::ScriptAdd => Ok((0..n).try_fold(0, |s, i| function.call::<i64>((s, i)))?),
            Case::ScriptEcho => (0..n).map(|_| Ok(function.call::<String>(WORD)?.len() as i64)).sum(),
            _ => Ok(function.call((n, WORD))?),
        }
    })))
}
