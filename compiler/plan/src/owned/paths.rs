//! Places, and whether replacing one drops what lies at another.

use smallvec::SmallVec;
use zyn_types::tree::{ExprId, LocalId};
use zyn_types::{GlobalId, Variable};

/// A longer path is cut short, so that a loop which walks down a list comes to rest.
const MOST_STEPS: usize = 4;
/// A longer list of places grows only by blurred ones.
pub const MOST_PLACES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Local(LocalId),
    Global(GlobalId),
    /// The value of an expression, while it is in use.
    Temporary(ExprId),
    /// Whatever the caller lends for a parameter of the function, or of a closure.
    Param(usize),
    ClosureParam(ExprId, usize),
    /// The value that a closure is called with.
    Argument(ExprId, usize),
    /// An owner that the checker cannot name, and takes to last.
    Elsewhere,
}

impl Root {
    pub fn variable(self) -> Option<Variable> {
        match self {
            Root::Local(local) => Some(Variable::Local(local)),
            Root::Global(global) => Some(Variable::Global(global)),
            _ => None,
        }
    }
}

impl From<Variable> for Root {
    fn from(variable: Variable) -> Root {
        match variable {
            Variable::Local(local) => Root::Local(local),
            Variable::Global(global) => Root::Global(global),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Of a value. The only field of a variant takes no step.
    Field(u32),
    Element,
    /// A field of an instance.
    Through(u32),
    /// Any steps that go through no instance.
    Loose,
    /// Any steps at all.
    Deep,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(SmallVec<[Step; MOST_STEPS + 2]>);

fn may_enter_instance(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::Through(_) | Step::Deep))
}

fn enters_instance(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::Through(_)))
}

impl Path {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn enters_instance(&self) -> bool {
        may_enter_instance(&self.0)
    }

    /// Whether what lies there can be moved while the rest of its owner stays.
    pub fn is_separable(&self) -> bool {
        self.0.iter().all(|step| matches!(step, Step::Field(_) | Step::Loose))
    }

    /// Of what follows a `Deep`, only the last instance is kept.
    pub fn push(&mut self, step: Step) {
        let deep = self.0.iter().position(|&step| step == Step::Deep);
        match (step, deep) {
            (Step::Through(_), Some(deep)) => self.0.truncate(deep + 1),
            (_, Some(_)) => return,
            (Step::Field(_) | Step::Element | Step::Loose, _) if self.0.last() == Some(&Step::Loose) => {
                return;
            }
            (Step::Through(_), _) if self.0.len() >= MOST_STEPS => self.0.push(Step::Deep),
            (Step::Field(_) | Step::Element, _) if self.0.len() >= MOST_STEPS => {
                return self.0.push(Step::Loose);
            }
            _ => {}
        }
        self.0.push(step);
    }

    pub fn then(&self, more: &Path) -> Path {
        let mut path = self.clone();
        more.0.iter().for_each(|&step| path.push(step));
        path
    }

    /// One that stands for both.
    pub fn merged(&self, other: &Path) -> Path {
        if self == other {
            return self.clone();
        }
        let common = self.0.iter().zip(&other.0).take_while(|(a, b)| a == b).count();
        let mut path = Path(self.0[..common].into());
        let is_deep = may_enter_instance(&self.0[common..]) || may_enter_instance(&other.0[common..]);
        path.push(if is_deep { Step::Deep } else { Step::Loose });
        path
    }

    /// One of the few that stand for very many.
    pub fn blurred(&self) -> Path {
        Path(match (enters_instance(&self.0), self.enters_instance()) {
            (true, _) => [Step::Deep, Step::Through(0)][..].into(),
            (_, true) => [Step::Deep][..].into(),
            _ => [Step::Loose][..].into(),
        })
    }

    /// Whether replacing what lies here may drop an instance that is held directly by the value at `held`.
    pub fn may_drop(&self, held: &Path) -> bool {
        let (mut replaced, mut held) = (&self.0[..], &held.0[..]);
        let to_instance =
            |steps: &[Step]| steps.iter().take_while(|&&step| !may_enter_instance(&[step])).count();
        loop {
            (replaced, held) = match (replaced, held) {
                ([], _) | (_, [Step::Deep, ..]) => return true,
                (_, []) | ([Step::Deep, ..], _) => {
                    return may_enter_instance(held) || !enters_instance(replaced);
                }
                ([Step::Loose, ..], _) | (_, [Step::Loose, ..]) => {
                    (&replaced[to_instance(replaced)..], &held[to_instance(held)..])
                }
                ([a, replaced @ ..], [b, held @ ..]) if a == b => (replaced, held),
                _ => return false,
            }
        }
    }

    pub fn overlaps(&self, other: &Path) -> bool {
        self.may_drop(other) || other.may_drop(self)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub root: Root,
    pub path: Path,
}

impl Place {
    pub fn of(root: Root) -> Place {
        Place { root, path: Path::default() }
    }

    pub fn step(mut self, step: Step) -> Place {
        self.path.push(step);
        self
    }

    pub fn then(&self, more: &Path) -> Place {
        Place { root: self.root, path: self.path.then(more) }
    }
}
