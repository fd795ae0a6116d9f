//! A server's address and key, and the HTTP around them.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::HeaderValue;
use reqwest::{Client, Method, RequestBuilder, Response, Url};

use crate::error::ModelError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A local model can read a long prompt for minutes before its first word.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_BODY_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Endpoint {
    base: Url,
    key: Option<String>,
}

/// An address without the password or query that may carry a key.
pub fn public_url(address: &str) -> String {
    let Ok(mut url) = parse(address) else { return String::new() };
    _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.as_str().trim_end_matches('/').into()
}

/// Takes an address as people paste it: with no scheme, a last slash, or the whole request path.
fn parse(address: &str) -> Result<Url, ModelError> {
    let address = address.trim();
    let schemeless = !address.contains("://");
    let url = Url::parse(&if schemeless { format!("http://{address}") } else { address.into() });
    let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    let mut url =
        url.ok_or_else(|| ModelError::Address(address.split(['@', '?']).next().unwrap_or_default().into()))?;
    if schemeless && url.port().is_none() && !is_loopback(&url) {
        _ = url.set_scheme("https");
    }
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&path);
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl Endpoint {
    pub fn new(address: &str, key: Option<String>) -> Result<Self, ModelError> {
        let key = key.filter(|key| !key.is_empty());
        if key.as_ref().is_some_and(|key| !key.is_ascii() || HeaderValue::from_str(key).is_err()) {
            return Err(ModelError::KeyText);
        }
        Ok(Self { base: parse(address)?, key })
    }

    /// As it is saved in the settings.
    pub fn address(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// A short name for the provider: `local`, or `example` for `api.example.com`.
    pub fn name(&self) -> &str {
        self.base.domain().and_then(|domain| domain.rsplit('.').nth(1)).unwrap_or("local")
    }

    /// The same server under `/v1`, if the address has no path: most servers want it there.
    pub fn with_version(&self) -> Option<Self> {
        let mut versioned = self.clone();
        versioned.base.set_path("/v1");
        (self.base.path() == "/").then_some(versioned)
    }

    /// A path that starts with a slash is from the server's root, any other from the base.
    pub(crate) fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, ModelError> {
        let mut url = self.base.clone();
        let base = self.base.path().trim_end_matches('/');
        url.set_path(&if path.starts_with('/') { path.into() } else { format!("{base}/{path}") });
        let request = self.client()?.request(method, url);
        Ok(match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }

    fn client(&self) -> Result<&'static Client, ModelError> {
        static CLIENTS: [OnceLock<reqwest::Result<Client>>; 3] = [const { OnceLock::new() }; 3];
        let local = is_loopback(&self.base);
        let plain = local && self.base.scheme() == "http";
        let client = CLIENTS[usize::from(local) + usize::from(plain)].get_or_init(|| {
            let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(SILENCE_TIMEOUT);
            let builder = builder.user_agent(concat!("creel/", env!("CARGO_PKG_VERSION")));
            // A chat with a model on this computer must not pass through a proxy.
            let builder = if local { builder.no_proxy() } else { builder };
            // Loading the system's certificates takes longer than a whole local turn.
            if plain { builder.tls_certs_only([]) } else { builder }.build()
        });
        client.as_ref().map_err(|error| self.unreachable(error))
    }

    /// Any status but success becomes its error class.
    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, ModelError> {
        let response = request.send().await.map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(self.refusal(Some(status.as_u16()), &self.text(response).await.unwrap_or_default()))
    }

    pub(crate) async fn text(&self, response: Response) -> Result<String, ModelError> {
        let (mut body, mut chunks) = (Vec::new(), response.bytes_stream());
        while let Some(chunk) = chunks.next().await {
            body.extend(chunk.map_err(|error| ModelError::BrokeOff(root_cause(&error)))?);
            if body.len() > MAX_BODY_BYTES {
                return Err(self.not_a_model());
            }
        }
        Ok(String::from_utf8_lossy(&body).into())
    }

    /// Some servers repeat a wrong key in their answer.
    pub(crate) fn refusal(&self, status: Option<u16>, body: &str) -> ModelError {
        const SHORTEST_SECRET: usize = 6;
        match self.key.as_ref().filter(|key| key.len() >= SHORTEST_SECRET) {
            Some(key) => ModelError::classify(status, &body.replace(key, "[key]")),
            None => ModelError::classify(status, body),
        }
    }

    pub(crate) fn not_a_model(&self) -> ModelError {
        ModelError::NotAModel(public_url(self.address()))
    }

    fn unreachable(&self, error: &reqwest::Error) -> ModelError {
        ModelError::Unreachable { url: public_url(self.address()), cause: root_cause(error) }
    }
}

/// The outer layers only say that a request failed, and may quote its address.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_taken_as_people_paste_them() {
        assert_eq!(public_url(" localhost:8080/v1/ "), "http://localhost:8080/v1");
        assert_eq!(public_url("api.example.com/v1/chat/completions"), "https://api.example.com/v1");
        assert_eq!(public_url("https://me:secret@example.com/v1?key=secret"), "https://example.com/v1");
        assert!(Endpoint::new("ftp://example.com", None).is_err());
        assert!(Endpoint::new("http://localhost", Some("sk-1\r\nX-Other: 1".into())).is_err());
    }
}
