use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

struct Entry<'a> {
    minute: i64,
    level: String,
    user: &'a str,
    message: &'a str,
}

fn parse_entry(line: &str) -> Option<Entry<'_>> {
    let (head, message) = line.split_once(" | ")?;
    let [clock, level, user] = head.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let (hours, minutes) = clock.split_once(':')?;
    Some(Entry {
        minute: hours.parse::<i64>().ok()? * 60 + minutes.parse::<i64>().ok()?,
        level: level.strip_prefix('[')?.strip_suffix(']')?.to_uppercase(),
        user: user.strip_prefix("user=")?,
        message: message.trim(),
    })
}

fn words_of(text: &str) -> Vec<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn capitalise(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn edit_distance(a: &str, b: &str) -> usize {
    let others: Vec<char> = b.chars().collect();
    let mut above: Vec<usize> = (0..=others.len()).collect();
    for (i, c) in a.chars().enumerate() {
        let mut row = Vec::with_capacity(above.len());
        row.push(i + 1);
        for (j, &other) in others.iter().enumerate() {
            let replace = above[j] + usize::from(c != other);
            row.push(replace.min(above[j + 1] + 1).min(row[j] + 1));
        }
        above = row;
    }
    above[others.len()]
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in text.split_whitespace() {
        if !line.is_empty() && line.len() + 1 + word.len() > width {
            lines.push(std::mem::take(&mut line));
        }
        if !line.is_empty() {
            line += " ";
        }
        line += word;
    }
    lines.push(line);
    lines
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

struct Random(usize);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 16807 % 2147483647;
        self.0 % bound
    }
}

fn pick<'a>(random: &mut Random, choices: &'a [impl AsRef<str>]) -> &'a str {
    let bound = 1 + random.below(choices.len());
    choices[random.below(bound)].as_ref()
}

fn invent_log(count: usize) -> String {
    let random = &mut Random(19);
    let syllables =
        ["an", "bel", "cor", "di", "en", "fa", "gul", "hi", "is", "jo", "ket", "lum", "mo", "nar"];
    let vocabulary: Vec<String> =
        (0..3000).map(|_| (0..1 + random.below(4)).map(|_| pick(random, &syllables)).collect()).collect();
    let (levels, users) = (["info", "debug", "warn", "error"], &vocabulary[..40]);
    let gaps = [" ", " ", " ", ", ", ". ", " & ", " < "];
    let mut log = String::new();
    for _ in 0..count {
        let (hours, minutes) = (random.below(24), random.below(60));
        log += &format!("{hours:02}:{minutes:02} [{}] user={}", pick(random, &levels), pick(random, users));
        log += if random.below(50) == 0 { " " } else { " | " };
        log += &capitalise(pick(random, &vocabulary));
        for _ in 0..3 + random.below(14) {
            log += pick(random, &gaps);
            log += pick(random, &vocabulary);
        }
        log += ". \n";
    }
    log
}

fn main() {
    let log = invent_log(std::env::args().nth(1).unwrap().parse().unwrap());
    let entries: Vec<Entry> = log.lines().filter_map(parse_entry).collect();
    let messages: Vec<Vec<String>> = entries.iter().map(|entry| words_of(entry.message)).collect();
    let mut counts: HashMap<&str, i64> = HashMap::new();
    let mut pairs: HashMap<(&str, &str), i64> = HashMap::new();
    for words in &messages {
        for word in words {
            *counts.entry(word).or_default() += 1;
        }
        for pair in words.windows(2) {
            *pairs.entry((&pair[0], &pair[1])).or_default() += 1;
        }
    }
    let mut ranked: Vec<&str> = counts.keys().copied().collect();
    ranked.sort_by_cached_key(|&word| (Reverse(counts[word]), word));
    let mut report = Vec::new();
    for word in ranked.iter().rev().take(entries.len() / 100) {
        let nearest = ranked.iter().take(100).min_by_key(|known| edit_distance(word, known)).unwrap_or(word);
        report.push(format!("{word} -> {nearest}"));
    }
    let mut by_user: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    for entry in &entries {
        by_user.entry(entry.user).or_default().push(entry);
    }
    for (user, written) in by_user {
        report.push(format!("== {} ({}) ==", capitalise(user), written.len()));
        for entry in written {
            for line in wrap(&escape(entry.message), 40) {
                report.push(format!("{:>4} {:<5} {line}", entry.minute, entry.level));
            }
        }
    }
    let text = report.join("\n");
    let checksum = text.bytes().fold(0, |sum, byte| (sum * 31 + i64::from(byte)) % 1000000007);
    let (distinct, most) = (pairs.len(), pairs.values().max().unwrap_or(&0));
    println!("{} {} {distinct} {most} {} {} {checksum}", entries.len(), counts.len(), ranked[0], text.len());
}
