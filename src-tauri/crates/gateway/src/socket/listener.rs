//! Accepts connections: plain from loopback, and from anywhere else only over TLS.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use super::seats::{Seat, Seats};
use crate::error::{ApiError, Result};

const TLS_HANDSHAKE: u8 = 0x16;
/// For the TLS handshake, and for the head of each request. It also ends a connection that lies idle.
const PATIENCE: Duration = Duration::from_secs(10);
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
        Ok(Self { tcp, tls })
    }

    pub fn port(&self) -> Result<u16> {
        Ok(self.tcp.local_addr().map_err(ApiError::unavailable)?.port())
    }

    /// Never returns. Each connection is a task of its own, so that one silent caller holds up nobody.
    pub(super) async fn serve(mut self, routes: Router) {
        let seats = Arc::new(Seats::default());
        loop {
            let (stream, from) = axum::serve::Listener::accept(&mut self.tcp).await;
            if let Some(seat) = seats.take(from.ip()) {
                tokio::spawn(converse(stream, seat, self.tls.clone(), routes.clone()));
            }
        }
    }
}

async fn converse(stream: TcpStream, seat: Seat, tls: Option<TlsAcceptor>, routes: Router) -> Option<()> {
    _ = stream.set_nodelay(true);
    let ip = seat.ip;
    let stream = match tls {
        Some(tls) => tokio::time::timeout(PATIENCE, greet(stream, ip, tls)).await.ok()??,
        None => Either::Left(stream),
    };
    let caller = Caller { ip, is_tls: matches!(stream, Either::Right(_)), is_local: ip.is_loopback() };
    let (seat, routes) = (Arc::new(seat), TowerToHyperService::new(routes));
    let service = service_fn(move |mut request| {
        request.extensions_mut().insert(caller);
        request.extensions_mut().insert(seat.clone());
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    http.serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok()
}

async fn greet(mut stream: TcpStream, from: IpAddr, tls: TlsAcceptor) -> Option<Stream> {
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    if first == [TLS_HANDSHAKE] {
        return Some(Either::Right(tls.accept(stream).await.ok()?));
    }
    if from.is_loopback() {
        return Some(Either::Left(stream));
    }
    _ = stream.try_read(&mut [0; 4096]);
    _ = stream.write_all(TLS_ONLY.as_bytes()).await;
    None
}
