//! A host that serves many requests at once. Each request's bytes arrive in small chunks that split
//! characters, and any thread may take its next turn: all that it carries is one handle.
//!
//! `cargo run --release -p loomvm-decode --example requests`

use loomvm::{Engine, Error, Function, Module, Process, Program, Ref};
use loomvm_decode::Decoder;
use std::collections::VecDeque;
use std::sync::Mutex;

const THREADS: usize = 4;
const CHUNK_BYTES: usize = 5;

struct Request {
    label: &'static str,
    unread: VecDeque<u8>,
    state: Option<Ref<Decoder>>,
    decoded: String,
    expected: String,
}

impl Request {
    fn new(number: usize) -> Self {
        let samples = [
            ("shift_jis", "こんにちは、世界"),
            ("utf-8", "Grüße, κόσμε"),
            ("gb18030", "你好，世界"),
            ("koi8-r", "Привет, мир"),
        ];
        let (label, greeting) = samples[number % samples.len()];
        let expected = format!("{number}: {}", greeting.repeat(1 + number % 7));
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).expect("the labels are known");
        Self {
            label,
            unread: encoding.encode(&expected).0.into_owned().into(),
            state: None,
            decoded: String::new(),
            expected,
        }
    }
}

struct Service<'a> {
    begin: Function<&'a str, Ref<Decoder>>,
    turn: Function<(&'a Ref<Decoder>, &'a [u8]), String>,
    end: Function<Ref<Decoder>, (String, bool)>,
}

impl Service<'_> {
    fn new(program: &Program) -> Result<Self, Error> {
        Ok(Self { begin: program.function("begin")?, turn: program.function("turn")?, end: program.function("end")? })
    }

    /// Takes one turn of a request. True if that was its last.
    fn advance(&self, process: &mut Process, request: &mut Request) -> Result<bool, Error> {
        let state = request.state.take().map_or_else(|| self.begin.call(process, request.label), Ok)?;
        if request.unread.is_empty() {
            request.decoded += &self.end.call(process, state)?.0;
            return Ok(true);
        }
        let chunk: Vec<u8> = request.unread.drain(..CHUNK_BYTES.min(request.unread.len())).collect();
        request.decoded += &self.turn.call(process, (&state, &chunk))?;
        request.state = Some(state);
        Ok(false)
    }
}

/// Gives how many of `count` requests were decoded to the text that they were made of.
fn serve(count: usize) -> Result<usize, Error> {
    let engine = Engine::new();
    engine.register(loomvm_decode::provider())?;
    let program = engine.link(&Module::from_source("requests.loom", include_str!("requests.loom"))?)?;
    let service = Service::new(&program)?;
    let waiting: Mutex<VecDeque<Request>> = Mutex::new((0..count).map(Request::new).collect());
    let queue = || waiting.lock().expect("no thread panics with the lock");
    let next = || queue().pop_front();
    let work = || {
        let (mut process, mut correct) = (program.process()?, 0);
        while let Some(mut request) = next() {
            if service.advance(&mut process, &mut request)? {
                correct += usize::from(request.decoded == request.expected);
            } else {
                queue().push_back(request);
            }
        }
        Ok(correct)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..THREADS).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).sum()
    })
}

fn main() -> Result<(), Error> {
    let count = 10_000;
    println!("{} of {count} interleaved requests were decoded correctly on {THREADS} threads", serve(count)?);
    Ok(())
}

#[test]
fn interleaved_requests_share_no_state() {
    assert_eq!(serve(500).unwrap(), 500);
}
