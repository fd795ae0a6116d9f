//! Starts what a gateway does by itself: listening, following and keeping time.

use std::sync::Arc;

use creel_config::Watch;
use creel_doctor::{Doctor, Scope};
use creel_session::new_id;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::error::{ApiError, Result};
use crate::gateway::Gateway;
use crate::ownership::{Address, Ownership};
use crate::socket::{self, Listener};

const DEFAULT_PORT: u16 = 18790;
const SHORTEST_OPEN_TOKEN: usize = 16;

/// Where a gateway listens. What is absent comes from the settings, or else is chosen.
#[derive(Default)]
pub struct Listen {
    pub port: Option<u16>,
    pub token: Option<String>,
    /// `lan` for every address.
    pub bind: Option<String>,
}

/// The socket stays open for as long as this is kept.
pub(crate) struct Serving {
    _server: DropGuard,
    _watch: Option<Watch>,
}

impl Serving {
    /// With `any_port`, as in the app, trouble with the port or with TLS is no reason not to start.
    pub async fn start(gateway: &Arc<Gateway>, ownership: &Ownership, listen: Listen, any_port: bool) -> Result<Self> {
        let settings = gateway.settings.current();
        let configured = || {
            settings
                .gateway
                .auth
                .token
                .as_ref()
                .map(|token| gateway.models.secrets.reveal(token).map(|(token, _)| token))
        };
        let token =
            listen.token.or_else(|| configured()?.ok()).filter(|token| !token.is_empty()).unwrap_or_else(new_id);
        let state_dir = gateway.stores.state_dir();
        crate::log::keep_in(state_dir);
        let mut is_open = listen.bind.or(settings.gateway.bind.clone()).is_some_and(|bind| bind == "lan");
        if is_open && token.len() < SHORTEST_OPEN_TOKEN {
            let refusal = format!(
                "To listen beyond this computer, the token must have at least {SHORTEST_OPEN_TOKEN} characters."
            );
            any_port.then(|| tracing::warn!("{refusal}")).ok_or_else(|| ApiError::invalid(&refusal))?;
            is_open = false;
        }
        let tls = match (is_open || settings.gateway.tls.enabled)
            .then(|| socket::tls::acceptor(&settings.gateway.tls, state_dir))
        {
            Some(Err(error)) if any_port => {
                tracing::warn!("{error}");
                None
            }
            made => made.transpose()?,
        };
        let (acceptor, fingerprint) = tls.unzip();
        let listener = match Listener::bind(
            listen.port.or(settings.gateway.port).unwrap_or(DEFAULT_PORT),
            is_open,
            acceptor.clone(),
        )
        .await
        {
            Err(taken) if any_port => {
                tracing::warn!("{taken}");
                Listener::bind(0, is_open, acceptor).await
            }
            bound => bound,
        }?;
        let port = listener.port()?;
        if let Some(fingerprint) = fingerprint {
            let reach = if is_open { "every address" } else { "loopback" };
            tracing::info!("TLS on {reach}, port {port}; the certificate's SHA-256 fingerprint is {fingerprint}");
            _ = gateway.tls_fingerprint.set(fingerprint);
        }
        import_legacy_files(gateway).await;

        let watched = Arc::downgrade(gateway);
        let watch =
            gateway.settings.watch(move || watched.upgrade().iter().for_each(|gateway| gateway.settings_changed()));
        let watch = watch.map_err(|error| tracing::warn!("edits to the settings will need a restart: {error}")).ok();
        let url = gateway.url.get_or_init(|| format!("ws://127.0.0.1:{port}"));
        tracing::info!("gateway listening on {url}, state in {}", gateway.stores.state_dir().display());
        ownership.publish(&Address { pid: std::process::id(), port, token: token.clone() })?;
        tokio::spawn(gateway.closing.clone().run_until_cancelled_owned(crate::follow::follow(gateway.clone())));
        tokio::spawn(gateway.closing.clone().run_until_cancelled_owned(crate::schedule::serve(gateway.clone())));
        gateway.plugins.serve();
        let stopped = CancellationToken::new();
        tokio::spawn(socket::serve(listener, gateway.clone(), token, stopped.clone()));
        Ok(Self { _server: stopped.drop_guard(), _watch: watch })
    }
}

/// Trouble here never stops the start.
async fn import_legacy_files(gateway: &Arc<Gateway>) {
    let agents = creel_doctor::awaiting_import(gateway.stores.state_dir());
    if agents.is_empty() {
        return;
    }
    match gateway.import(|doctor: &Doctor| doctor.in_place(&Scope::Agents(agents))).await {
        Ok(report) => {
            tracing::info!("imported {} chats from legacy files", report.totals.imported_entries);
            let issues = report.targets.iter().flat_map(|target| &target.issues);
            issues.for_each(|issue| tracing::warn!(file = ?issue.file, line = issue.line, "{}", issue.message));
        }
        Err(error) => tracing::warn!("legacy files were not imported: {error}"),
    }
}
