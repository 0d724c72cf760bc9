use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

type Point = (i64, i64);

#[derive(Clone, Copy)]
enum Terrain {
    Road,
    Grass,
    Marsh,
    Wall,
}

impl Terrain {
    fn cost(self) -> Option<i64> {
        match self {
            Terrain::Road => Some(1),
            Terrain::Grass => Some(2),
            Terrain::Marsh => Some(5),
            Terrain::Wall => None,
        }
    }
}

struct Grid {
    side: i64,
    rows: Vec<Vec<Terrain>>,
}

const STEPS: [Point; 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

impl Grid {
    fn neighbours(&self, point: Point) -> Vec<(Point, i64)> {
        let mut found = Vec::new();
        for (dx, dy) in STEPS {
            let (x, y) = (point.0 + dx, point.1 + dy);
            if x < 0 || y < 0 || x >= self.side || y >= self.side {
                continue;
            }
            if let Some(cost) = self.rows[y as usize][x as usize].cost() {
                found.push(((x, y), cost));
            }
        }
        found
    }

    fn route(&self, start: Point, goal: Point) -> Option<(i64, i64)> {
        let estimate = |point: Point| (point.0 - goal.0).abs() + (point.1 - goal.1).abs();
        let mut best = HashMap::from([(start, 0)]);
        let mut came_from = HashMap::new();
        let mut open = BinaryHeap::from([Reverse((estimate(start), start))]);
        while let Some(Reverse((priority, point))) = open.pop() {
            let spent = best[&point];
            if priority > spent + estimate(point) {
                continue;
            }
            if point == goal {
                let (mut steps, mut at) = (0, goal);
                while let Some(&before) = came_from.get(&at) {
                    at = before;
                    steps += 1;
                }
                return Some((spent, steps));
            }
            for (next, cost) in self.neighbours(point) {
                if best.get(&next).is_none_or(|&known| spent + cost < known) {
                    best.insert(next, spent + cost);
                    came_from.insert(next, point);
                    open.push(Reverse((spent + cost + estimate(next), next)));
                }
            }
        }
        None
    }

    fn reach(&self, start: Point, limit: i64) -> usize {
        let mut seen = HashSet::from([start]);
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some((point, steps)) = queue.pop_front() {
            if steps == limit {
                continue;
            }
            for (next, _) in self.neighbours(point) {
                if seen.insert(next) {
                    queue.push_back((next, steps + 1));
                }
            }
        }
        seen.len()
    }
}

#[derive(Clone)]
struct Edge {
    to: usize,
    length: i64,
}

fn distances(roads: &[Vec<Edge>], start: usize) -> Vec<i64> {
    let mut best = vec![i64::MAX; roads.len()];
    best[start] = 0;
    let mut open = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((distance, town))) = open.pop() {
        if distance > best[town] {
            continue;
        }
        for edge in &roads[town] {
            let further = distance + edge.length;
            if further < best[edge.to] {
                best[edge.to] = further;
                open.push(Reverse((further, edge.to)));
            }
        }
    }
    best
}

fn terrain(draw: i64) -> Terrain {
    match draw {
        0..=2 => Terrain::Road,
        3..=5 => Terrain::Grass,
        6 | 7 => Terrain::Marsh,
        _ => Terrain::Wall,
    }
}

fn main() {
    let args: Vec<i64> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let mut seed = 3;
    let mut random = |below: i64| {
        seed = seed * 16807 % 2147483647;
        seed % below
    };
    let side = args[0];
    let grid =
        Grid { side, rows: (0..side).map(|_| (0..side).map(|_| terrain(random(10))).collect()).collect() };
    let towns = side * side / 4;
    let mut roads = vec![Vec::new(); towns as usize];
    for _ in 0..towns * 4 {
        let from = random(towns) as usize;
        roads[from].push(Edge { to: random(towns) as usize, length: 1 + random(100) });
    }
    let (mut costs, mut steps, mut failures, mut reached, mut farthest) = (0, 0, 0, 0, 0);
    for _ in 0..args[1] {
        let start = (random(side), random(side));
        match grid.route(start, (random(side), random(side))) {
            Some((cost, length)) => {
                costs += cost;
                steps += length;
            }
            None => failures += 1,
        }
        reached += grid.reach(start, side / 3);
        let found = distances(&roads, random(towns) as usize);
        farthest += found.into_iter().filter(|&distance| distance < i64::MAX).max().unwrap_or(0);
    }
    println!("{costs} {steps} {failures} {reached} {farthest}");
}
