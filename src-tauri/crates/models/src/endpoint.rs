//! A server's address and key, and the HTTP around them.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder, Response, Url};

use crate::error::ModelError;
use crate::wire::Api;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Endpoint {
    base: Url,
    pub(crate) api: Api,
    /// The key among them.
    headers: HeaderMap,
    /// What must never be repeated in an error.
    secrets: Vec<String>,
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
    let mut url = url.ok_or(ModelError::Address)?;
    if schemeless && url.port().is_none() && !is_loopback(&url) {
        _ = url.set_scheme("https");
    }
    let path = ["/", "/chat/completions", "/responses", "/messages"]
        .into_iter()
        .fold(url.path(), str::trim_end_matches)
        .to_owned();
    url.set_path(&path);
    Ok(url)
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl Endpoint {
    pub fn new(
        address: &str,
        api: Option<&str>,
        key: Option<String>,
        extra: &[(String, String)],
    ) -> Result<Self, ModelError> {
        let (mut base, is_ollama, api) = (parse(address)?, api == Some("ollama"), Api::parse(api)?);
        let path = base.path().trim_end_matches('/').to_owned();
        match api {
            Api::Anthropic if !path.ends_with("/v1") => base.set_path(&format!("{path}/v1")),
            Api::Gemini if path.is_empty() => base.set_path("/v1beta"),
            Api::Chat if is_ollama && path.is_empty() => base.set_path("/v1"),
            _ => {}
        }
        let key = key.filter(|key| !key.is_empty());
        let signed = key.as_ref().map(|key| match api {
            Api::Chat | Api::Responses => ("authorization".into(), format!("Bearer {key}")),
            Api::Anthropic => ("x-api-key".into(), key.clone()),
            Api::Gemini => ("x-goog-api-key".into(), key.clone()),
        });
        let version = (api == Api::Anthropic).then(|| ("anthropic-version".into(), "2023-06-01".into()));
        let mut headers = HeaderMap::new();
        for (name, value) in signed.iter().chain(&version).chain(extra) {
            let header = HeaderName::from_bytes(name.as_bytes()).ok().zip(HeaderValue::from_str(value).ok());
            let (name, value) = header.filter(|_| value.is_ascii()).ok_or(ModelError::KeyText)?;
            headers.insert(name, value);
        }
        let in_address =
            base.query_pairs().map(|(_, value)| value.into_owned()).chain(base.password().map(str::to_owned));
        let secrets = key.into_iter().chain(extra.iter().map(|(_, value)| value.clone())).chain(in_address).collect();
        Ok(Self { base, api, headers, secrets })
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
        let (mut url, (path, query)) = (self.base.clone(), path.split_once('?').unwrap_or((path, "")));
        let base = self.base.path().trim_end_matches('/');
        url.set_path(&if path.starts_with('/') { path.into() } else { format!("{base}/{path}") });
        if let Some((name, value)) = query.split_once('=') {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(self.client()?.request(method, url).headers(self.headers.clone()))
    }

    fn client(&self) -> Result<&'static Client, ModelError> {
        http_client(&self.base).map_err(|error| self.unreachable(error))
    }

    /// Any status but success becomes its error class.
    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, ModelError> {
        let response = request.send().await.map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            return Err(self.not_a_model());
        }
        let retry_after = retry_after(response.headers());
        Err(self.refusal(Some(status.as_u16()), &self.text(response).await.unwrap_or_default(), retry_after))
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

    pub(crate) fn refusal(&self, status: Option<u16>, body: &str, retry_after: Option<Duration>) -> ModelError {
        ModelError::classify(status, &self.hide_secrets(body), retry_after)
    }

    /// Some servers repeat a wrong key in their answer.
    pub(crate) fn hide_secrets(&self, said: &str) -> String {
        const SHORTEST_SECRET: usize = 6;
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.fold(said.to_owned(), |said, secret| said.replace(secret, "[hidden]"))
    }

    pub(crate) fn not_a_model(&self) -> ModelError {
        ModelError::NotAModel(public_url(self.address()))
    }

    fn unreachable(&self, error: &reqwest::Error) -> ModelError {
        ModelError::Unreachable { url: public_url(self.address()), cause: root_cause(error) }
    }
}

/// In milliseconds, in seconds, or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let until = |date| {
        Some(
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?.as_second()
                - jiff::Timestamp::now().as_second(),
        )
    };
    let from_millis =
        text("retry-after-ms").and_then(|millis| millis.parse::<f64>().ok()).map(|millis| millis / 1000.0);
    let asked = text(RETRY_AFTER.as_str());
    let seconds = from_millis.or_else(|| asked?.parse().ok()).or_else(|| Some(until(asked?)? as f64))?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

/// The outer layers only say that a request failed, and may quote its address.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost = || error.to_string().split(" (os error").next().unwrap_or_default().to_owned();
    error.source().map_or_else(innermost, root_cause)
}

/// One of a few clients that are shared, to suit the address.
pub fn http_client(url: &Url) -> Result<&'static Client, &'static reqwest::Error> {
    static CLIENTS: [OnceLock<reqwest::Result<Client>>; 3] = [const { OnceLock::new() }; 3];
    let local = is_loopback(url);
    let plain = local && url.scheme() == "http";
    let client = CLIENTS[usize::from(local) + usize::from(plain)].get_or_init(|| {
        let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT);
        let builder = builder.user_agent(concat!("creel/", env!("CARGO_PKG_VERSION")));
        // A redirect to another server would carry the key there.
        let builder = builder.redirect(reqwest::redirect::Policy::custom(|attempt| {
            let is_same_server = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
            if is_same_server && attempt.previous().len() < 5 { attempt.follow() } else { attempt.stop() }
        }));
        // A chat with a model on this computer must not pass through a proxy.
        let builder = if local { builder.no_proxy() } else { builder };
        // Loading the system's certificates takes longer than a whole local turn.
        if plain { builder.tls_certs_only([]) } else { builder }.build()
    });
    client.as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_taken_as_people_paste_them() {
        assert_eq!(public_url(" localhost:8080/v1/ "), "http://localhost:8080/v1");
        assert_eq!(public_url("api.example.com/v1/chat/completions"), "https://api.example.com/v1");
        assert_eq!(public_url("https://me:secret@example.com/v1?key=secret"), "https://example.com/v1");
        assert!(Endpoint::new("ftp://example.com", None, None, &[]).is_err());
        assert!(Endpoint::new("http://localhost", None, Some("sk-1\r\nX-Other: 1".into()), &[]).is_err());
    }
}
