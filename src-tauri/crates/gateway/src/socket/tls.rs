//! The gateway's certificate: the user's own, or one that it signs itself and keeps.

use std::path::Path;

use creel_config::{Tls, expand, private};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::device::fingerprint;
use crate::error::{ApiError, Result};

type Failure = Box<dyn std::error::Error>;

/// With the certificate's fingerprint.
pub(crate) fn acceptor(settings: &Tls, state_dir: &Path) -> Result<(TlsAcceptor, String)> {
    let own = state_dir.join("gateway-tls.pem");
    let certificate = settings.cert_path.as_deref().map_or(own.clone(), |path| state_dir.join(expand(path)));
    let key = settings.key_path.as_deref().map_or(certificate.clone(), |path| state_dir.join(expand(path)));
    let load = || -> Result<_, Failure> {
        if certificate == own && !own.exists() {
            let made = rcgen::generate_simple_self_signed(["localhost".into()])?;
            private::write(&own, (made.cert.pem() + &made.signing_key.serialize_pem()).as_bytes())?;
        }
        let chain = CertificateDer::pem_file_iter(&certificate)?.collect::<Result<Vec<_>, _>>()?;
        let print = fingerprint(chain.first().ok_or("it holds no certificate")?);
        let config =
            ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions()?;
        let config = config.with_no_client_auth().with_single_cert(chain, PrivateKeyDer::from_pem_file(&key)?)?;
        Ok((TlsAcceptor::from(std::sync::Arc::new(config)), print))
    };
    let remedy = "gateway.tls.certPath and keyPath must name a certificate and its key, in PEM.";
    load().map_err(|cause| {
        ApiError::unavailable(format!("{} cannot be used for TLS ({cause}). {remedy}", certificate.display()))
    })
}
