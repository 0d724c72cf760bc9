const WORKER: usize = 0;
const ROUTER: usize = 1;
const HANDLER_A: usize = 2;
const HANDLER_B: usize = 3;
const DEVICE_A: usize = 4;
const DEVICE_B: usize = 5;

#[derive(Default)]
struct Packet {
    next: Option<Box<Packet>>,
    data: [i64; 4],
    sent: usize,
    datum: i64,
}

trait Behaviour {
    fn handle(&mut self, packet: &mut Packet) -> usize;
    fn state(&self) -> i64;
}

struct Worker {
    letter: i64,
}

impl Behaviour for Worker {
    fn handle(&mut self, packet: &mut Packet) -> usize {
        for datum in &mut packet.data {
            self.letter = if self.letter == 26 { 1 } else { self.letter + 1 };
            *datum = self.letter;
        }
        packet.sent = 0;
        ROUTER
    }

    fn state(&self) -> i64 {
        self.letter
    }
}

struct Router {
    seed: i64,
}

impl Behaviour for Router {
    fn handle(&mut self, _: &mut Packet) -> usize {
        self.seed = self.seed * 75 % 65537;
        if self.seed < 32768 { HANDLER_A } else { HANDLER_B }
    }

    fn state(&self) -> i64 {
        self.seed
    }
}

struct Handler {
    device: usize,
    finished: i64,
}

impl Behaviour for Handler {
    fn handle(&mut self, packet: &mut Packet) -> usize {
        if packet.sent == 4 {
            self.finished += 1;
            return WORKER;
        }
        packet.datum = packet.data[packet.sent];
        packet.sent += 1;
        self.device
    }

    fn state(&self) -> i64 {
        self.finished
    }
}

struct Device {
    handler: usize,
    total: i64,
}

impl Behaviour for Device {
    fn handle(&mut self, packet: &mut Packet) -> usize {
        self.total += packet.datum;
        self.handler
    }

    fn state(&self) -> i64 {
        self.total
    }
}

struct Process {
    behaviour: Box<dyn Behaviour>,
    queue: Option<Box<Packet>>,
}

impl Process {
    fn enqueue(&mut self, packet: Box<Packet>) {
        let mut end = &mut self.queue;
        while let Some(queued) = end {
            end = &mut queued.next;
        }
        *end = Some(packet);
    }
}

fn main() {
    let rounds: i64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let behaviours: Vec<Box<dyn Behaviour>> = vec![
        Box::new(Worker { letter: 0 }),
        Box::new(Router { seed: 1 }),
        Box::new(Handler { device: DEVICE_A, finished: 0 }),
        Box::new(Handler { device: DEVICE_B, finished: 0 }),
        Box::new(Device { handler: HANDLER_A, total: 0 }),
        Box::new(Device { handler: HANDLER_B, total: 0 }),
    ];
    let mut processes: Vec<Process> =
        behaviours.into_iter().map(|behaviour| Process { behaviour, queue: None }).collect();
    for _ in 0..8 {
        processes[WORKER].enqueue(Box::default());
    }
    let mut idle = 0i64;
    for _ in 0..rounds {
        for turn in 0..processes.len() {
            let process = &mut processes[turn];
            if let Some(mut packet) = process.queue.take() {
                process.queue = packet.next.take();
                let target = process.behaviour.handle(&mut packet);
                processes[target].enqueue(packet);
            } else {
                idle += 1;
            }
        }
    }
    println!("{idle}");
    for process in &processes {
        println!("{}", process.behaviour.state());
    }
}
