struct Board {
    side: usize,
    files: Vec<bool>,
    rising: Vec<bool>,
    falling: Vec<bool>,
}

impl Board {
    fn solutions(&mut self, rank: usize) -> i64 {
        let side = self.side;
        if rank == side {
            return 1;
        }
        let mut found = 0;
        for file in 0..side {
            let (up, down) = (rank + file, rank + side - file);
            if self.files[file] && self.rising[up] && self.falling[down] {
                (self.files[file], self.rising[up], self.falling[down]) = (false, false, false);
                found += self.solutions(rank + 1);
                (self.files[file], self.rising[up], self.falling[down]) = (true, true, true);
            }
        }
        found
    }
}

fn main() {
    let side: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut board =
        Board { side, files: vec![true; side], rising: vec![true; 2 * side], falling: vec![true; 2 * side] };
    println!("{}", board.solutions(0));
}
