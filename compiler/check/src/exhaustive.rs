//! Finds the values that patterns miss, and the arms that no value reaches.
//!
//! It walks the decision tree that a match would compile to. A row is the tests that an arm still makes
//! of parts of the value. Each test is an interval: of integers, variants, array lengths or numbered
//! strings. The first row's next test picks the part to split, so parts that nobody tests cost nothing.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::{Diagnostic, Span, deeper, limits};
use zyn_types::tree::{Body, Literal, PatternId, PatternKind, TypeRef};
use zyn_types::{AdtKind, Ty, TyKind, TypePool};

use crate::body::Origin;
use crate::checker::{Checker, listed};

const EXAMPLES: usize = 9;
/// Stands for every length, string or float that no pattern names.
const OTHER: i128 = i128::MAX - 1;

pub struct Coverage {
    pub ty: TypeRef,
    pub arms: Vec<CoveredArm>,
    pub span: Span,
    pub origin: Origin,
}

pub struct CoveredArm {
    pub pattern: PatternId,
    pub is_guarded: bool,
    pub span: Span,
}

/// A part of the matched value. The whole is 0.
type Part = u32;
type Interval = (i128, i128);

#[derive(Clone)]
struct Row {
    arm: usize,
    /// The next is the last.
    tests: Vec<(Part, PatternId)>,
    may_fail: bool,
}

enum Stop {
    TooComplex,
    HasError,
}

struct Search<'a> {
    body: &'a Body,
    pool: &'a mut TypePool,
    whole: Ty,
    steps_left: usize,
    /// By the parent, its variant or length, and the position in it.
    parts: HashMap<(Part, i128, u32), Part>,
    /// What the parts are on the way to the current branch.
    decided: HashMap<Part, Interval>,
    numbered: HashMap<Rc<str>, i128>,
    reached: Vec<bool>,
    missing: Vec<String>,
}

impl Search<'_> {
    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::TooComplex)?;
        Ok(())
    }

    fn part(&mut self, parent: Part, case: i128, position: usize) -> Part {
        let next = self.parts.len() as Part + 1;
        *self.parts.entry((parent, case, position as u32)).or_insert(next)
    }

    fn type_of(&self, pattern: PatternId) -> Ty {
        self.body.types[self.body.patterns[pattern.index()].ty.index()]
    }

    /// Adds what a pattern tests to a row, less all that cannot fail.
    fn push(&mut self, row: &mut Row, part: Part, pattern: PatternId) -> Result<(), Stop> {
        self.spend(1)?;
        let ty = self.type_of(pattern);
        match &self.body.patterns[pattern.index()].kind {
            _ if ty == Ty::UNKNOWN => return Err(Stop::HasError),
            PatternKind::Wildcard | PatternKind::Local(_) | PatternKind::Global(_) => {}
            PatternKind::All(all) => {
                all.iter().try_for_each(|&each| deeper(|| self.push(row, part, each)))?
            }
            PatternKind::Fields(fields) => {
                for &(position, field) in fields.iter().rev() {
                    let part = self.part(part, 0, position as usize);
                    deeper(|| self.push(row, part, field))?;
                }
            }
            PatternKind::Range { .. } if ty == Ty::FLOAT => row.may_fail = true,
            _ => row.tests.push((part, pattern)),
        }
        Ok(())
    }

    fn number(&mut self, literal: &Literal, ty: Ty) -> i128 {
        let key: Rc<str> = match *literal {
            Literal::Int(value) if ty != Ty::FLOAT => return value.into(),
            Literal::Bool(value) => return value.into(),
            Literal::Char(value) => return u32::from(value).into(),
            Literal::Int(value) => (value as f64).to_string().into(),
            Literal::Float(value) => value.to_string().into(),
            Literal::Str(ref text) => text.clone(),
        };
        let next = self.numbered.len() as i128;
        *self.numbered.entry(key).or_insert(next)
    }

    fn interval(&mut self, pattern: PatternId) -> Interval {
        let ty = self.type_of(pattern);
        match &self.body.patterns[pattern.index()].kind {
            PatternKind::Literal(literal) => [self.number(literal, ty); 2].into(),
            PatternKind::Range { low, high, inclusive } => (
                low.as_ref().map_or(-OTHER, |low| self.number(low, ty)),
                high.as_ref().map_or(OTHER, |high| self.number(high, ty) - i128::from(!inclusive)),
            ),
            &PatternKind::Variant(position, _) => (position.into(), position.into()),
            PatternKind::Array { before, rest, after } => {
                let length = (before.len() + after.len()) as i128;
                (length, if rest.is_some() { OTHER } else { length })
            }
            _ => (-OTHER, OTHER),
        }
    }

    fn domain(&self, ty: Ty) -> Vec<Interval> {
        match self.pool.kind(ty) {
            TyKind::Int => vec![(i64::MIN.into(), i64::MAX.into())],
            TyKind::Byte => vec![(0, 255)],
            TyKind::Bool => vec![(0, 1)],
            TyKind::Char => vec![(0, 0xd7ff), (0xe000, 0x10_ffff)],
            &TyKind::Adt(id, _) => vec![(0, self.pool.adt(id).variants.len() as i128 - 1)],
            _ => vec![(0, OTHER)],
        }
    }

    /// Replaces a row by one for each alternative of its test of `part`, with that test taken out.
    fn expand(
        &mut self,
        mut row: Row,
        part: Part,
        out: &mut Vec<(Row, Option<PatternId>)>,
    ) -> Result<(), Stop> {
        self.spend(1 + row.tests.len() / 16)?;
        let test = row.tests.iter().rposition(|test| test.0 == part).map(|at| row.tests.remove(at).1);
        let Some(PatternKind::Or(alternatives)) = test.map(|test| &self.body.patterns[test.index()].kind)
        else {
            out.push((row, test));
            return Ok(());
        };
        for &alternative in alternatives {
            let mut copy = row.clone();
            self.push(&mut copy, part, alternative)?;
            deeper(|| self.expand(copy, part, out))?;
        }
        Ok(())
    }

    fn explore(&mut self, mut rows: Vec<Row>) -> Result<(), Stop> {
        let passed = rows.iter().position(|row| !row.tests.is_empty() || !row.may_fail).unwrap_or(rows.len());
        rows.drain(..passed).for_each(|row| self.reached[row.arm] = true);
        let Some(first) = rows.first() else {
            self.note_missing();
            return Ok(());
        };
        let Some(&(part, pattern)) = first.tests.last() else {
            self.reached[first.arm] = true;
            return Ok(());
        };
        let mut expanded = Vec::with_capacity(rows.len());
        rows.into_iter().try_for_each(|row| self.expand(row, part, &mut expanded))?;
        if expanded.iter().all(|(_, test)| test.is_none()) {
            return deeper(|| self.explore(expanded.into_iter().map(|(row, _)| row).collect()));
        }
        let intervals: Vec<_> =
            expanded.iter().map(|&(_, test)| test.map(|test| self.interval(test))).collect();
        let cases = self.cases(self.type_of(pattern), &expanded, &intervals);
        let mut branches: Vec<Vec<Row>> = vec![Vec::new(); cases.len()];
        for ((row, test), interval) in expanded.into_iter().zip(intervals) {
            let (low, high) = interval.unwrap_or((-OTHER, OTHER));
            for at in cases.partition_point(|case| case.0 < low)..cases.partition_point(|case| case.0 <= high)
            {
                self.spend(1 + row.tests.len() / 16)?;
                if branches[at].last().is_none_or(|last| last.may_fail || !last.tests.is_empty()) {
                    let mut row = row.clone();
                    test.into_iter()
                        .try_for_each(|test| self.push_inner(&mut row, part, test, cases[at].0))?;
                    branches[at].push(row);
                }
            }
        }
        for (case, rows) in cases.into_iter().zip(branches) {
            self.decided.insert(part, case);
            deeper(|| self.explore(rows))?;
        }
        self.decided.remove(&part);
        Ok(())
    }

    /// Splits a type's values into intervals that no test tells apart.
    fn cases(
        &self,
        ty: Ty,
        rows: &[(Row, Option<PatternId>)],
        intervals: &[Option<Interval>],
    ) -> Vec<Interval> {
        let domain = self.domain(ty);
        let mut cuts: Vec<i128> =
            intervals.iter().flatten().chain(&domain).flat_map(|it| [it.0, it.1 + 1]).collect();
        // From this length on, the elements counted from the front and from the back do not meet.
        let (mut front, mut back) = (0, 0);
        for test in rows.iter().filter_map(|row| row.1) {
            if let PatternKind::Array { before, after, .. } = &self.body.patterns[test.index()].kind {
                (front, back) = (front.max(before.len()), back.max(after.len()));
            }
        }
        if back > 0 {
            cuts.extend(0..=(front + back) as i128);
        }
        cuts.sort_unstable();
        cuts.dedup();
        let cases = cuts.windows(2).map(|pair| (pair[0], pair[1] - 1));
        cases.filter(|case| domain.iter().any(|span| span.0 <= case.0 && case.1 <= span.1)).collect()
    }

    /// Adds the tests inside a variant or array pattern, once the variant or length is `case`.
    fn push_inner(&mut self, row: &mut Row, part: Part, pattern: PatternId, case: i128) -> Result<(), Stop> {
        let (before, after): (&[PatternId], &[PatternId]) = match &self.body.patterns[pattern.index()].kind {
            PatternKind::Variant(_, fields) => (fields, &[]),
            PatternKind::Array { before, after, .. } => (before, after),
            _ => return Ok(()),
        };
        let from_back = after.iter().enumerate().map(|(at, inner)| (case as usize - after.len() + at, inner));
        for (position, &inner) in before.iter().enumerate().chain(from_back).rev() {
            let part = self.part(part, case, position);
            self.push(row, part, inner)?;
        }
        Ok(())
    }

    fn note_missing(&mut self) {
        if self.missing.len() < EXAMPLES {
            for example in self.examples(Some(0), self.whole) {
                if !self.missing.contains(&example) {
                    self.missing.push(example);
                }
            }
        }
    }

    /// Patterns for the values that a part has in the current branch.
    fn examples(&mut self, part: Option<Part>, ty: Ty) -> Vec<String> {
        let Some(part) = part else { return vec!["_".to_owned()] };
        let (kind, decided) = (self.pool.kind(ty).clone(), self.decided.get(&part).copied());
        let example = match (kind, decided) {
            (TyKind::Tuple(fields), _) => format!("({})", self.inner_examples(part, 0, &fields).join(", ")),
            (TyKind::Adt(id, _), _) if self.pool.adt(id).kind != AdtKind::Enum => {
                let (fields, declared) = (self.pool.fields(ty, 0), self.pool.adt(id).variants[0].clone());
                let named = declared.fields.iter().zip(self.inner_examples(part, 0, &fields));
                let named: String = named
                    .filter(|it| it.1 != "_")
                    .map(|(field, it)| format!("{}: {it}, ", field.name))
                    .collect();
                if named.is_empty() { "_".to_owned() } else { format!("{} {{ {named}.. }}", declared.name) }
            }
            (TyKind::Adt(id, _), Some((low, high))) => {
                let variants = (low..=high).take(EXAMPLES).map(|case| {
                    let name = self.pool.adt(id).variants[case as usize].name.clone();
                    let fields = self.pool.fields(ty, case as usize);
                    let fields = self.inner_examples(part, case, &fields).join(", ");
                    if fields.is_empty() { name.to_string() } else { format!("{name}({fields})") }
                });
                return variants.collect();
            }
            (TyKind::Array(element), Some((low, high))) => {
                let mut elements = self.inner_examples(part, low, &vec![element; low as usize]);
                elements.extend((high == OTHER).then(|| "..".to_owned()));
                format!("[{}]", elements.join(", "))
            }
            (TyKind::Bool, Some((low, _))) => (low == 1).to_string(),
            (TyKind::Int | TyKind::Byte, Some((low, high))) => {
                match (low == i64::MIN.into(), high == i64::MAX.into()) {
                    _ if low == high => low.to_string(),
                    (true, true) => "_".to_owned(),
                    (true, false) => format!("..={high}"),
                    (false, true) => format!("{low}.."),
                    (false, false) => format!("{low}..={high}"),
                }
            }
            (TyKind::Char, Some((low, high))) if low == high => {
                format!("{:?}", char::from_u32(low as u32).unwrap_or(' '))
            }
            _ => "_".to_owned(),
        };
        vec![example]
    }

    fn inner_examples(&mut self, parent: Part, case: i128, types: &[Ty]) -> Vec<String> {
        let example = |(position, &ty)| {
            let part = self.parts.get(&(parent, case, position)).copied();
            deeper(|| self.examples(part, ty)).swap_remove(0)
        };
        (0..).zip(types).map(example).collect()
    }
}

impl Checker<'_> {
    pub fn check_coverage(&mut self, body: &Body, coverage: &Coverage, warnings: &mut Vec<Diagnostic>) {
        let whole = body.types[coverage.ty.index()];
        let pool = &mut self.terms.pool;
        if whole == Ty::UNKNOWN
            || matches!(pool.kind(whole), &TyKind::Adt(id, _) if pool.adt(id).variants.is_empty())
        {
            return;
        }
        let mut search = Search {
            body,
            pool,
            whole,
            steps_left: usize::MAX,
            parts: HashMap::new(),
            decided: HashMap::new(),
            numbered: HashMap::new(),
            reached: vec![false; coverage.arms.len()],
            missing: Vec::new(),
        };
        let rows = coverage.arms.iter().enumerate().map(|(position, arm)| {
            let mut row = Row { arm: position, tests: Vec::new(), may_fail: arm.is_guarded };
            search.push(&mut row, 0, arm.pattern).map(|()| row)
        });
        let Ok(rows) = rows.collect::<Result<Vec<Row>, Stop>>() else { return };
        // Reading the arms took as long as they are. It is the search that needs a bound.
        search.steps_left = limits::COVERAGE_STEPS + limits::COVERAGE_STEPS_PER_ARM * coverage.arms.len();
        let has_catch_all = rows.iter().any(|row| row.tests.is_empty() && !row.may_fail);
        match search.explore(rows) {
            Err(Stop::HasError) => {}
            _ if !search.missing.is_empty() => {
                let missing = search.missing;
                self.not_covered(coverage, &missing);
            }
            Err(Stop::TooComplex) if has_catch_all => {}
            Err(Stop::TooComplex) => {
                let hint = "End it with a `_` arm, or split it up.".to_owned();
                self.error_with_hint(
                    "this `match` is too complex to check",
                    coverage.span,
                    "it has too many cases",
                    hint,
                );
            }
            Ok(()) => {
                let unreached = coverage.arms.iter().zip(search.reached).filter(|&(_, reached)| !reached);
                let warning = |arm: &CoveredArm| {
                    Diagnostic::warning("unreachable arm", arm.span, "earlier arms match all of this")
                };
                warnings.extend(unreached.map(|(arm, _)| warning(arm)));
            }
        }
    }

    fn not_covered(&mut self, coverage: &Coverage, missing: &[String]) {
        let (missing, has_guards) = (listed(missing), coverage.arms.iter().any(|arm| arm.is_guarded));
        let hint = match coverage.origin {
            Origin::Arm if has_guards => {
                "Add the missing arms, or `_ => ...`. An arm with a guard does not count."
            }
            Origin::Arm => "Add the missing arms, or `_ => ...`.",
            Origin::Let => "Use `let ... else { ... }`, `if let` or `match`.",
            _ => "Bind a name here, and `match` on it.",
        };
        let (title, label) = match coverage.origin {
            Origin::Arm => (format!("this `match` is missing {missing}"), "not exhaustive"),
            _ => (format!("this pattern does not cover {missing}"), "it must match every value"),
        };
        self.error_with_hint(title, coverage.span, label, hint.to_owned());
    }
}
