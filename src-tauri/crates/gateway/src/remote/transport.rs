//! Opens the stream to a remote gateway. Nothing is sent on it until the other end is trusted.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, CertificateError, ClientConfig, DigitallySignedStruct, SignatureScheme};

use super::address::{Target, is_tls};
use super::obstacle::Obstacle;
use crate::error::ApiError;
use crate::socket::Stream;
use crate::socket::device::fingerprint;

pub(super) async fn open(target: &Target) -> Result<Box<dyn Stream>, Obstacle> {
    let url = target.parsed()?;
    let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let unreachable = |error: std::io::Error| Obstacle::unreachable(target, error);
    let found = lookup_host((name, url.port_or_known_default().unwrap_or_default())).await.map_err(unreachable)?;
    let addresses: Vec<SocketAddr> = found.filter(|at| is_tls(&url) || target.allows_plain_to(at.ip())).collect();
    if addresses.is_empty() {
        return Err(ApiError::invalid(format!("{name} is not on a private network. Use wss:// or a tunnel.")).into());
    }
    let stream = TcpStream::connect(&addresses[..]).await.map_err(unreachable)?;
    _ = stream.set_nodelay(true);
    if !is_tls(&url) {
        return Ok(Box::new(stream));
    }

    let provider = Arc::new(aws_lc_rs::default_provider());
    let trust = Arc::new(Trust { pinned: target.fingerprint.clone(), provider, refused: OnceLock::new() });
    let config = ClientConfig::builder_with_provider(trust.provider.clone()).with_safe_default_protocol_versions();
    let config = config.map_err(ApiError::unavailable)?.dangerous().with_custom_certificate_verifier(trust.clone());
    let name = ServerName::try_from(name.to_owned()).map_err(ApiError::invalid)?;
    match TlsConnector::from(Arc::new(config.with_no_client_auth())).connect(name, stream).await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(match trust.refused.get() {
            Some(shown) => Obstacle::certificate(target, shown),
            None => Obstacle::unreachable(target, format!("it does not speak TLS ({error})")),
        }),
    }
}

/// A pinned certificate alone, or else whatever the system trusts.
#[derive(Debug)]
struct Trust {
    pinned: Option<String>,
    provider: Arc<CryptoProvider>,
    /// The fingerprint of the certificate that was not accepted.
    refused: OnceLock<String>,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let shown = fingerprint(certificate);
        let verdict = match &self.pinned {
            Some(pinned) if *pinned == shown => Ok(ServerCertVerified::assertion()),
            Some(_) => Err(CertificateError::ApplicationVerificationFailure.into()),
            None => rustls_platform_verifier::Verifier::new(self.provider.clone())
                .and_then(|system| system.verify_server_cert(certificate, intermediates, name, ocsp, now)),
        };
        verdict.inspect_err(|_| _ = self.refused.set(shown))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
