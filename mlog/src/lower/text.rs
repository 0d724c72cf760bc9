//! Texts that are put together at run time, which a processor cannot hold.
//!
//! Where it can, [`eager`](super::eager) prints each piece as it is appended. Any other such text is kept as a
//! row of variables, two for each piece: its value, and how to print that.

use std::collections::{BTreeMap, HashMap};

use crate::ir::{
    BlockId, Builder, Calc, Command, Cond, FunctionId, Graph, Guard, Inst, Op, Piece, Program, Site, Val,
    Var, Vars,
};
use crate::{Form, Problem};

/// A text of this many pieces is taken to grow without end.
const ENDLESS: usize = 100;

pub const PLAIN: Val = number_of(Form::Plain);
pub const FLOAT: Val = number_of(Form::Float);
const CHAR: Val = number_of(Form::Char);

const fn number_of(form: Form) -> Val {
    Val::Num((form as u8 as f64).to_bits())
}

/// The text of a constant, as Zyn prints it.
pub fn show(program: &Program, form: Piece, value: Val) -> Option<String> {
    let character = || char::from_u32(value.number()? as u32);
    Some(match form {
        Piece::Text => program.text_of(value)?.to_owned(),
        Piece::QuotedText => format!("{:?}", program.text_of(value)?),
        Piece::Int => {
            (value.number().filter(|number| number.fract() == 0.0 && number.abs() < 1e19)? as i64).to_string()
        }
        Piece::Float => format!("{:?}", value.number()?),
        Piece::Char => character()?.to_string(),
        Piece::QuotedChar => format!("{:?}", character()?),
    })
}

/// Whether every build of the game reads this character in a literal as itself.
pub fn is_literal(character: char) -> bool {
    !matches!(character, '"' | '\\') && (!character.is_control() || matches!(character, '\n' | '\t'))
}

pub fn lower(program: &mut Program) -> Result<(), Problem> {
    super::eager::print_early(program, &built(program));
    let mut texts = Texts { built: built(program), most: HashMap::new(), rows: HashMap::new() };
    let mut starts = HashMap::new();
    while program.function_ids().into_iter().filter(|&id| texts.measure(program, id, &mut starts)).count() > 0
    {
    }
    for function in program.function_ids() {
        for block in 0..program.functions[function].blocks.len() {
            let (mut widths, mut problem) = (starts.remove(&(function, block)).unwrap_or_default(), None);
            Builder { program, function, block, site: None }.rewrite_block(|out, inst| {
                problem = problem.take().or(texts.rewrite(out, &inst, &widths).err());
                texts.step(out.program, &inst, &mut widths);
            });
            problem.map_or(Ok(()), Err)?;
        }
        let mut blocks = std::mem::take(&mut program.functions[function].blocks);
        for block in &mut blocks {
            texts.use_plainly(program, block.exit.args_mut(), true, block.site)?;
        }
        program.functions[function].blocks = blocks;
    }
    Ok(())
}

/// The variables that may hold more than one literal.
fn built(program: &Program) -> Vars {
    let mut built = Vars::new(program);
    loop {
        let before = built.clone();
        for inst in program.insts() {
            let is_built = |val: Val| {
                val.var().is_some_and(|var| built.contains(var))
                    || program.text_of(val).is_some_and(|text| !text.chars().all(is_literal))
            };
            if matches!(inst.op, Op::Append(_)) || inst.op == Op::Set && is_built(inst.args[0]) {
                built.extend(inst.dst);
            }
        }
        if built == before {
            return built;
        }
    }
}

/// The pieces that each local may have at one point.
type Widths = BTreeMap<Var, usize>;

struct Texts {
    built: Vars,
    most: HashMap<Var, usize>,
    rows: HashMap<(Var, usize), [Var; 2]>,
}

impl Texts {
    /// Whether that found anything new.
    fn measure(
        &mut self,
        program: &Program,
        id: FunctionId,
        starts: &mut HashMap<(FunctionId, BlockId), Widths>,
    ) -> bool {
        let (function, most, mut has_grown) = (&program.functions[id], self.most.clone(), false);
        for block in Graph::of(function).order {
            let mut widths = starts.get(&(id, block)).cloned().unwrap_or_default();
            function.blocks[block].insts.iter().for_each(|inst| self.step(program, inst, &mut widths));
            for &target in function.blocks[block].exit.targets() {
                for (&var, &width) in &widths {
                    let known = starts.entry((id, target)).or_default().entry(var).or_default();
                    has_grown |= width > *known;
                    *known = width.max(*known);
                }
            }
        }
        has_grown || most != self.most
    }

    fn step(&mut self, program: &Program, inst: &Inst, widths: &mut Widths) {
        let Some(dst) = inst.dst.filter(|&dst| self.built.contains(dst)) else { return };
        let width = |at: usize| self.width(program, inst.args[at], widths);
        let width = match inst.op {
            Op::Set => width(0),
            Op::Append(Piece::Text) => width(0) + width(1),
            Op::Append(Piece::QuotedText | Piece::QuotedChar) => width(0) + width(1) + 2,
            Op::Append(_) => width(0) + 1,
            _ => 1,
        };
        widths.insert(dst, width.min(ENDLESS));
        let most = self.most.entry(dst).or_default();
        *most = width.min(ENDLESS).max(*most);
    }

    fn width(&self, program: &Program, val: Val, widths: &Widths) -> usize {
        match val.var().filter(|&var| self.built.contains(var)) {
            Some(var) if program[var].is_shared => self.most.get(&var).copied().unwrap_or(0),
            Some(var) => widths.get(&var).copied().unwrap_or(0),
            None => program.text_of(val).map_or(1, |text| fragments(text).len()),
        }
    }

    fn row(&mut self, program: &mut Program, var: Var, at: usize) -> [Var; 2] {
        let new =
            || [(); 2].map(|()| if program[var].is_shared { program.shared() } else { program.local() });
        *self.rows.entry((var, at)).or_insert_with(new)
    }

    /// `None` if it has no bound.
    fn pieces(&mut self, program: &mut Program, val: Val, widths: &Widths) -> Option<Vec<[Val; 2]>> {
        match val.var().filter(|&var| self.built.contains(var)) {
            Some(var) if self.most.get(&var) == Some(&ENDLESS) => None,
            Some(var) => {
                let width = self.width(program, val, widths);
                Some((0..width).map(|at| self.row(program, var, at).map(Val::Var)).collect())
            }
            None => Some(literal_pieces(program, val)),
        }
    }

    fn rewrite(&mut self, out: &mut Builder, inst: &Inst, widths: &Widths) -> Result<(), Problem> {
        let mut pieces = |out: &mut Builder, at: usize| self.pieces(out.program, inst.args[at], widths);
        let endless = || {
            Problem::new("a processor cannot keep a text that grows in a loop", inst.site)
                .hint("print it piece by piece: `io.write` ends no line")
        };
        match (inst.op, inst.dst) {
            (Op::Print, _) => {
                pieces(out, 0).ok_or_else(endless)?.into_iter().for_each(|piece| print(out, piece));
            }
            (Op::Panic, _) => {
                let message =
                    pieces(out, 0).unwrap_or_else(|| vec![[out.program.text("a check failed"), PLAIN]]);
                out.effect(Op::Check(Guard::Panic), message.as_flattened());
                let [opening, closing] = ["panic: ", "\n"].map(|text| [out.program.text(text), PLAIN]);
                [opening].into_iter().chain(message).chain([closing]).for_each(|piece| print(out, piece));
            }
            (Op::Command(Command::Line), _) => {
                let line = pieces(out, 0).ok_or_else(endless)?;
                out.effect(inst.op, line.as_flattened());
            }
            (Op::Append(form), Some(dst)) => {
                if let Some((text, piece)) = pieces(out, 0).zip(pieces(out, 1)) {
                    self.assign(out, dst, &[text, formed(form, piece)].concat());
                }
            }
            (Op::Set, Some(dst)) if let Some(text) = pieces(out, 0).filter(|_| self.built.contains(dst)) => {
                self.assign(out, dst, &text);
            }
            (Op::Set, Some(dst)) if self.built.contains(dst) => {}
            _ => {
                let mut inst = inst.clone();
                self.use_plainly(out.program, &mut inst.args, matches!(inst.op, Op::Test(_)), inst.site)?;
                match inst.dst.filter(|&dst| self.built.contains(dst)) {
                    Some(dst) => {
                        let value = out.value(inst.op, &inst.args);
                        self.assign(out, dst, &[[value, PLAIN]]);
                    }
                    None => out.push(inst),
                }
            }
        }
        Ok(())
    }

    /// All that can be asked of such a text is whether it is null.
    fn use_plainly(
        &mut self,
        program: &mut Program,
        args: &mut [Val],
        is_test: bool,
        site: Site,
    ) -> Result<(), Problem> {
        let is_null_test = is_test && args.contains(&Val::Null);
        for arg in args {
            let Some(var) = arg.var().filter(|&var| self.built.contains(var)) else { continue };
            if !is_null_test || self.most.get(&var) == Some(&ENDLESS) {
                return Err(Problem::new(
                    "on a processor, a text that is put together at run time can only be printed",
                    site,
                )
                .hint("only constant texts can be compared, kept in an array, or used as names"));
            }
            *arg = self.row(program, var, 0)[0].into();
        }
        Ok(())
    }

    fn assign(&mut self, out: &mut Builder, dst: Var, pieces: &[[Val; 2]]) {
        let most = self.most.get(&dst).copied().filter(|&most| most < ENDLESS).unwrap_or(0);
        let padding = [out.program.text(""), PLAIN];
        // The pieces may be its own, in other places.
        let pieces: Vec<_> = pieces
            .iter()
            .map(|piece| piece.map(|val| val.var().map_or(val, |_| out.variable(val).into())))
            .collect();
        for at in 0..most {
            let row = self.row(out.program, dst, at);
            row.into_iter()
                .zip(*pieces.get(at).unwrap_or(&padding))
                .for_each(|(var, value)| out.set(var, value));
        }
    }
}

/// Runs of what a literal can hold, and each other character alone.
fn fragments(text: &str) -> Vec<Result<&str, char>> {
    let mut fragments = Vec::new();
    for run in text.split_inclusive(|character| !is_literal(character)) {
        let last = run.chars().next_back().filter(|&last| !is_literal(last));
        let run = &run[..run.len() - last.map_or(0, char::len_utf8)];
        fragments.extend((!run.is_empty()).then_some(Ok(run)).into_iter().chain(last.map(Err)));
    }
    if fragments.is_empty() { vec![Ok("")] } else { fragments }
}

fn literal_pieces(program: &mut Program, val: Val) -> Vec<[Val; 2]> {
    let Some(text) = program.text_of(val).map(str::to_owned) else { return vec![[val, PLAIN]] };
    let piece = |fragment| match fragment {
        Ok(run) => [program.text(run), PLAIN],
        Err(character) => [Val::num(u32::from(character)), CHAR],
    };
    fragments(&text).into_iter().map(piece).collect()
}

fn formed(form: Piece, pieces: Vec<[Val; 2]>) -> Vec<[Val; 2]> {
    let quoted = |quote: u8, inner: &[[Val; 2]]| {
        [&[[Val::num(quote), CHAR]], inner, &[[Val::num(quote), CHAR]]].concat()
    };
    match form {
        Piece::Text | Piece::Int => pieces,
        Piece::Float => vec![[pieces[0][0], FLOAT]],
        Piece::Char => vec![[pieces[0][0], CHAR]],
        Piece::QuotedText => quoted(b'"', &pieces),
        Piece::QuotedChar => quoted(b'\'', &[[pieces[0][0], CHAR]]),
    }
}

fn print(out: &mut Builder, [value, form]: [Val; 2]) {
    if form == PLAIN {
        return out.effect(Op::Print, &[value]);
    }
    out.either(Cond::Eq, form, CHAR, |out, is_char| {
        out.effect(if is_char { Op::PrintChar } else { Op::Print }, &[value]);
        if !is_char {
            // The game leaves the point out of a whole number.
            out.when(Cond::Eq, form, FLOAT, |out| {
                let whole = out.float(Calc::Floor, value, Val::ZERO);
                let texts = [".0", ""].map(|text| out.program.text(text));
                let ending = out.value(Op::Select(Cond::Same), &[whole, value, texts[0], texts[1]]);
                out.effect(Op::Print, &[ending]);
            });
        }
    });
}
