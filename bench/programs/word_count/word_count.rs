use std::cmp::Reverse;
use std::collections::HashMap;

struct Random(usize);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 16807 % 2147483647;
        self.0 % bound
    }
}

fn invent_lines(count: usize) -> Vec<String> {
    let syllables = ["ka", "lo", "mi", "ren", "tu", "sha", "vor", "e", "din", "pa", "qui", "zo"];
    let mut random = Random(7);
    let vocabulary: Vec<String> = (0..20000)
        .map(|_| (0..2 + random.below(4)).map(|_| syllables[random.below(syllables.len())]).collect())
        .collect();
    let mut word = || {
        let bound = 1 + random.below(vocabulary.len());
        vocabulary[random.below(bound)].as_str()
    };
    (0..count).map(|_| [(); 12].map(|()| word()).join(" ")).collect()
}

fn main() {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let lines = invent_lines(args[0]);
    let mut counts: HashMap<&str, i64> = HashMap::new();
    for _ in 0..args[1] {
        for word in lines.iter().flat_map(|line| line.split(' ')) {
            *counts.entry(word).or_insert(0) += 1;
        }
    }
    let (commonest, most) = counts.iter().max_by_key(|&(word, count)| (count, Reverse(word))).unwrap();
    println!("{} {commonest} {most}", counts.len());
}
