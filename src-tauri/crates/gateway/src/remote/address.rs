//! Where a remote gateway is, and what makes the way there safe.

use std::net::IpAddr;

use creel_models::is_loopback;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use crate::error::{ApiError, Result};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields, rename = "RemoteTarget")]
pub struct Target {
    pub url: String,
    /// The SHA-256 of the one certificate to accept. Without it, the system's roots decide.
    pub fingerprint: Option<String>,
    /// Allows `ws://` to a private network, where anyone on the path can read and write.
    pub allow_plain: bool,
}

impl Target {
    /// The same target, in the form that is saved and compared.
    pub fn checked(&self) -> Result<Self> {
        let url = self.parsed()?;
        let fingerprint = self.fingerprint.as_deref().filter(|text| !text.trim().is_empty());
        let fingerprint = fingerprint.map(read_fingerprint).transpose()?;
        if !is_tls(&url) && fingerprint.is_some() {
            return Err(ApiError::invalid("A ws:// address has no certificate. Use wss:// with a fingerprint."));
        }
        if !is_tls(&url) && !is_loopback(&url) && !self.allow_plain {
            return Err(ApiError::invalid(format!(
                "ws:// would carry the token and every chat to {} unencrypted. Use wss:// or a tunnel to this \
                 computer, or allow plain text (--allow-plain) on a private network that you trust.",
                url.authority()
            )));
        }
        Ok(Self { url: url.as_str().trim_end_matches('/').into(), fingerprint, allow_plain: self.allow_plain })
    }

    /// The address is left out of these errors, as a wrong one may hold a token.
    pub(super) fn parsed(&self) -> Result<Url> {
        let url = Url::parse(self.url.trim()).ok().filter(|url| matches!(url.scheme(), "ws" | "wss"));
        let url = url.ok_or_else(|| ApiError::invalid("A gateway's address looks like wss://example.org:18790."))?;
        if url.password().is_some() || !url.username().is_empty() || url.query().or(url.fragment()).is_some() {
            return Err(ApiError::invalid("Give the address without a user, `?` or `#`, and the token by itself."));
        }
        Ok(url)
    }

    /// Such as `example.org:18790`.
    pub fn host(&self) -> String {
        self.parsed().map(|url| url.authority().into()).unwrap_or_default()
    }

    /// Asked of each address that the name resolves to, since a name can point anywhere.
    pub(super) fn allows_plain_to(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_private = match address {
            // Tailscale and its like use the shared range, 100.64.0.0/10.
            IpAddr::V4(v4) => v4.is_private() || matches!(v4.octets(), [100, 64..128, ..]),
            IpAddr::V6(v6) => v6.is_unique_local(),
        };
        address.is_loopback() || (self.allow_plain && is_private)
    }
}

pub(super) fn is_tls(url: &Url) -> bool {
    url.scheme() == "wss"
}

/// Takes OpenSSL's `AB:CD:…` as well.
fn read_fingerprint(text: &str) -> Result<String> {
    let digits = text.trim().to_ascii_lowercase().trim_start_matches("sha256").replace([':', ' '], "");
    let is_whole = hex::decode(&digits).is_ok_and(|bytes| bytes.len() == 32);
    is_whole.then_some(digits).ok_or_else(|| {
        ApiError::invalid("A fingerprint is 64 hexadecimal digits. `creel status` on the host shows it.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(url: &str, allow_plain: bool) -> Target {
        Target { url: url.into(), fingerprint: None, allow_plain }
    }

    #[test]
    fn plain_text_goes_only_to_loopback_unless_it_is_allowed() {
        for url in ["ws://127.0.0.1:1", "ws://localhost:1", "ws://[::1]:1", "wss://example.org"] {
            assert_eq!(target(url, false).checked().unwrap().url, url);
        }
        for url in ["ws://192.168.1.2:1", "ws://localhost.example.org", "ws://127.0.0.1.example.org"] {
            assert!(target(url, false).checked().is_err(), "{url}");
            assert!(target(url, true).checked().is_ok(), "{url}");
        }
    }

    #[test]
    fn allowing_plain_text_never_reaches_a_public_address() {
        let allows = |allowed, address: &str| target("ws://nas", allowed).allows_plain_to(address.parse().unwrap());
        for address in ["10.0.0.2", "192.168.1.2", "100.100.1.2", "fd00::2", "::ffff:10.0.0.2"] {
            assert!(allows(true, address) && !allows(false, address), "{address}");
        }
        for address in ["203.0.113.9", "100.128.0.1", "2001:db8::1", "::ffff:203.0.113.9"] {
            assert!(!allows(true, address), "{address}");
        }
    }

    #[test]
    fn an_address_with_a_secret_is_refused_without_repeating_it() {
        for url in ["wss://me:secret@example.org", "wss://example.org/?token=secret", "https://example.org/#secret"] {
            assert!(!target(url, false).checked().unwrap_err().message.contains("secret"), "{url}");
        }
    }

    #[test]
    fn a_fingerprint_is_read_in_either_spelling_and_only_whole() {
        assert_eq!(read_fingerprint(&["AB"; 32].join(":")).unwrap(), "ab".repeat(32));
        assert_eq!(read_fingerprint(&format!("sha256:{}", "ab".repeat(32))).unwrap(), "ab".repeat(32));
        assert!(read_fingerprint("abcd").is_err());
    }
}
