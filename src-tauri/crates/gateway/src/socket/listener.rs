//! Accepts connections: plain from loopback, and from anywhere else only over TLS.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use crate::error::{ApiError, Result};

const TLS_HANDSHAKE: u8 = 0x16;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_GREETINGS: usize = 256;
const TLS_ONLY: &str =
    "HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\nFrom another host, use https:// or wss://.\n";

#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub ip: IpAddr,
    pub is_tls: bool,
    /// On this host, and not by way of a proxy.
    pub is_local: bool,
}

type Stream = Either<TcpStream, TlsStream<TcpStream>>;

pub(crate) struct Listener {
    tcp: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Apart from the loop that accepts, so that one silent caller holds up nobody.
    greetings: JoinSet<Option<(Stream, SocketAddr)>>,
}

impl Listener {
    /// Port 0 takes any that is free.
    pub async fn bind(port: u16, is_open: bool, tls: Option<TlsAcceptor>) -> Result<Self> {
        let address = if is_open && tls.is_some() { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let tcp = TcpListener::bind((address, port)).await.map_err(|error| {
            let cause = if error.kind() == ErrorKind::AddrInUse {
                "another program is using it".into()
            } else {
                error.to_string()
            };
            ApiError::unavailable(format!(
                "The gateway cannot listen on port {port}: {cause}. Choose another with --port."
            ))
        })?;
        Ok(Self { tcp, tls, greetings: JoinSet::new() })
    }

    pub fn port(&self) -> Result<u16> {
        Ok(self.tcp.local_addr().map_err(ApiError::unavailable)?.port())
    }
}

async fn greet(mut stream: TcpStream, from: SocketAddr, tls: TlsAcceptor) -> Option<(Stream, SocketAddr)> {
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    if first == [TLS_HANDSHAKE] {
        return Some((Either::Right(tls.accept(stream).await.ok()?), from));
    }
    if from.ip().is_loopback() {
        return Some((Either::Left(stream), from));
    }
    _ = stream.try_read(&mut [0; 4096]);
    _ = stream.write_all(TLS_ONLY.as_bytes()).await;
    None
}

impl axum::serve::Listener for Listener {
    type Io = Stream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Stream, SocketAddr) {
        loop {
            tokio::select! {
                Some(greeted) = self.greetings.join_next() => if let Ok(Some(greeted)) = greeted {
                    return greeted;
                },
                (stream, from) = axum::serve::Listener::accept(&mut self.tcp) => {
                    _ = stream.set_nodelay(true);
                    let Some(tls) = self.tls.clone() else { return (Either::Left(stream), from) };
                    if self.greetings.len() < MAX_GREETINGS || from.ip().is_loopback() {
                        self.greetings.spawn(async move { tokio::time::timeout(GREETING_TIMEOUT, greet(stream, from, tls)).await.ok()? });
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

impl Connected<IncomingStream<'_, Listener>> for Caller {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        let ip = stream.remote_addr().ip();
        Self { ip, is_tls: matches!(stream.io(), Either::Right(_)), is_local: ip.is_loopback() }
    }
}
