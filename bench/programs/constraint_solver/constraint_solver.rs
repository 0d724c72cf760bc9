use std::collections::VecDeque;

type Domains = Vec<Vec<usize>>;

struct Constraint {
    other: usize,
    allows: Box<dyn Fn(usize, usize) -> bool>,
}

struct Solver {
    domains: Domains,
    constraints: Vec<Vec<Constraint>>,
    guesses: usize,
    removals: usize,
}

impl Solver {
    fn new(variables: usize, values: usize) -> Solver {
        let constraints = (0..variables).map(|_| Vec::new()).collect();
        Solver { domains: vec![(1..=values).collect(); variables], constraints, guesses: 0, removals: 0 }
    }

    fn require(&mut self, a: usize, b: usize, holds: impl Fn(usize, usize) -> bool + Copy + 'static) {
        self.constraints[a].push(Constraint { other: b, allows: Box::new(holds) });
        self.constraints[b].push(Constraint { other: a, allows: Box::new(move |y, x| holds(x, y)) });
    }

    fn propagate(&mut self, domains: &mut Domains, changed: Vec<usize>) -> bool {
        let mut queued = vec![false; domains.len()];
        for &variable in &changed {
            queued[variable] = true;
        }
        let mut queue = VecDeque::from(changed);
        while let Some(variable) = queue.pop_front() {
            queued[variable] = false;
            for &Constraint { other, ref allows } in &self.constraints[variable] {
                let values = &domains[variable];
                let kept: Vec<usize> = domains[other]
                    .iter()
                    .copied()
                    .filter(|&y| values.iter().any(|&x| allows(x, y)))
                    .collect();
                if kept.len() == domains[other].len() {
                    continue;
                }
                if kept.is_empty() {
                    return false;
                }
                self.removals += domains[other].len() - kept.len();
                domains[other] = kept;
                if !queued[other] {
                    queued[other] = true;
                    queue.push_back(other);
                }
            }
        }
        true
    }

    fn search(&mut self, domains: &Domains) -> Option<Vec<usize>> {
        let open = (0..domains.len()).filter(|&variable| domains[variable].len() > 1);
        let Some(variable) = open.min_by_key(|&variable| domains[variable].len()) else {
            return Some(domains.iter().map(|values| values[0]).collect());
        };
        domains[variable].iter().find_map(|&value| {
            self.guesses += 1;
            let mut trial = domains.clone();
            trial[variable] = vec![value];
            if self.propagate(&mut trial, vec![variable]) { self.search(&trial) } else { None }
        })
    }

    fn solve(&mut self) -> Option<Vec<usize>> {
        let mut domains = self.domains.clone();
        let all = (0..domains.len()).collect();
        if self.propagate(&mut domains, all) { self.search(&domains) } else { None }
    }
}

struct Random(usize);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 16807 % 2147483647;
        self.0 % bound
    }
}

fn shuffled(random: &mut Random, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    for i in 1..count {
        order.swap(i, random.below(i + 1));
    }
    order
}

fn add_clue(random: &mut Random, solver: &mut Solver, answer: &[usize], a: usize, b: usize) {
    let (sum, gap) = (answer[a] + answer[b], answer[a].abs_diff(answer[b]));
    match random.below(10) {
        0 => solver.require(a, b, move |x, y| x + y == sum),
        1 => solver.require(a, b, move |x, y| x.abs_diff(y) == gap),
        2..=4 if answer[a] < answer[b] => solver.require(a, b, |x, y| x < y),
        2..=4 => solver.require(a, b, |x, y| x > y),
        _ => {}
    }
}

fn invent_puzzle(random: &mut Random, side: usize) -> Solver {
    let [rows, columns, symbols] = [(); 3].map(|()| shuffled(random, side));
    let answer: Vec<usize> =
        (0..side * side).map(|cell| 1 + symbols[(rows[cell / side] + columns[cell % side]) % side]).collect();
    let mut solver = Solver::new(side * side, side);
    for row in 0..side {
        for column in 0..side {
            let cell = row * side + column;
            for right in column + 1..side {
                solver.require(cell, row * side + right, |x, y| x != y);
            }
            for below in row + 1..side {
                solver.require(cell, below * side + column, |x, y| x != y);
            }
            if column + 1 < side {
                add_clue(random, &mut solver, &answer, cell, cell + 1);
            }
            if row + 1 < side {
                add_clue(random, &mut solver, &answer, cell, cell + side);
            }
            if random.below(12) == 0 {
                solver.domains[cell] = vec![answer[cell]];
            }
        }
    }
    solver
}

fn main() {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let mut random = Random(13);
    let (mut guesses, mut removals, mut checksum) = (0, 0, 0);
    for _ in 0..args[1] {
        let mut solver = invent_puzzle(&mut random, args[0]);
        for value in solver.solve().expect("a solution") {
            checksum = (checksum * 31 + value) % 1000000007;
        }
        guesses += solver.guesses;
        removals += solver.removals;
    }
    println!("{guesses} {removals} {checksum}");
}
