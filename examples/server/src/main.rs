//! Turns text of another encoding into UTF-8, for any number of clients on loopback. Each request is a future that
//! runs `request.loom` in a process of its own.
//!
//! `cargo run -p loomvm-example-server -- shift_jis 7000`, then `nc -N 127.0.0.1 7000 < some.txt`.

use loomvm::{Engine, Module, Ref};
use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::Arc;
use tokio::net::TcpListener;

#[loomvm_sdk::provider(namespace = "net")]
mod net {
    use std::io::Result;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    #[object]
    pub struct Connection(pub tokio::net::TcpStream);

    #[export]
    async fn read(connection: &mut Connection, bytes: &mut [u8]) -> Result<usize> {
        connection.0.read(bytes).await
    }

    #[export]
    async fn write(connection: &mut Connection, bytes: &[u8]) -> Result<()> {
        connection.0.write_all(bytes).await
    }
}

async fn serve(listener: TcpListener, label: Arc<str>) -> Result<(), Box<dyn Error + Send + Sync>> {
    let engine = Engine::new();
    engine.register(net::provider())?;
    engine.register(loomvm_decode::provider())?;
    let program = engine.link(&Module::from_source("request.loom", include_str!("request.loom"))?)?;
    let answer = program.function::<(&Ref<net::Connection>, &[u8]), ()>("serve")?;
    loop {
        let connection = Ref::new(net::Connection(listener.accept().await?.0));
        let (mut process, answer, label) = (program.process()?, answer.clone(), Arc::clone(&label));
        tokio::spawn(async move {
            if let Err(error) = answer.call_async(&mut process, (&connection, label.as_bytes())).await {
                eprintln!("a request failed: {error}");
            }
        });
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut args = std::env::args().skip(1);
    let label = args.next().ok_or("usage: server ENCODING [PORT]")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.next().map_or(Ok(0), |port| port.parse())?)).await?;
    println!("listening on {}", listener.local_addr()?);
    serve(listener, label.into()).await
}

#[tokio::test]
async fn clients_that_split_their_characters_do_not_mix() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, "utf-16le".into()));
    let texts: Vec<String> = (0..100).map(|number| format!("{number}: 𝄞é")).collect();
    let encoded: Vec<Vec<u8>> =
        texts.iter().map(|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()).collect();
    let mut clients = Vec::new();
    for _ in &texts {
        clients.push(tokio::net::TcpStream::connect(address).await.unwrap());
    }
    for position in 0..encoded[99].len() {
        for (client, bytes) in clients.iter_mut().zip(&encoded) {
            client.write_all(bytes.get(position..=position).unwrap_or_default()).await.unwrap();
            tokio::task::yield_now().await;
        }
    }
    for (mut client, text) in clients.into_iter().zip(texts) {
        let mut answer = String::new();
        client.shutdown().await.unwrap();
        client.read_to_string(&mut answer).await.unwrap();
        assert_eq!(answer, text);
    }
}
