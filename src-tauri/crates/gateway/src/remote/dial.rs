//! One attempt to reach a remote gateway and sign in to it.

use std::time::Duration;

use super::address::Target;
use super::host::{Host, Product};
use super::identity::Identity;
use super::obstacle::Obstacle;
use super::openclaw::OpenClaw;
use super::{Remote, Speaker, transport};
use crate::error::ErrorCode;
use crate::socket::{Greeted, NotGreeted, introduction};

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Dial<'a> {
    pub target: &'a Target,
    pub identity: Identity,
    pub token: &'a str,
    /// The token is the one that the host gave this device.
    pub paired: bool,
}

impl Dial<'_> {
    /// Also gives the device's own token, if the host has issued one.
    pub async fn run(self) -> Result<(Remote, Option<String>), Obstacle> {
        let attempt = tokio::time::timeout(PATIENCE, self.sign_in()).await;
        attempt.map_err(|_| Obstacle::unreachable(self.target, "timed out"))?
    }

    async fn sign_in(&self) -> Result<(Remote, Option<String>), Obstacle> {
        let target = &self.target.checked()?;
        // OpenClaw lets in only the client ids on its list.
        let mut connect = introduction("gateway-client", "ui", self.token);
        connect.client.display_name = sysinfo::System::host_name().map(|name| format!("Creel on {name}"));
        let stream = transport::open(target).await?;
        let greeted = Greeted::over(stream, &target.url, |challenge| self.identity.sign(connect, challenge)).await;
        let greeted = greeted.map_err(|failure| match failure {
            NotGreeted::Silent(cause) => Obstacle::unreachable(target, cause),
            NotGreeted::Refused(error) => Obstacle::refusal(target, &error, self.paired),
        })?;

        let host = Host::of(target, &greeted.hello);
        let device_token = greeted.hello["auth"]["deviceToken"].as_str().map(str::to_owned);
        let speaker = match host.product {
            Product::Creel => greeted.subscribe().await.map(Speaker::Creel),
            Product::OpenClaw => OpenClaw::start(greeted, host.clone()).await.map(Speaker::OpenClaw),
        };
        let speaker = speaker.map_err(|error| match error.code {
            ErrorCode::Unavailable => Obstacle::unreachable(target, error.message.trim_end_matches('.')),
            _ => host.explain(error).into(),
        })?;
        Ok((Remote { host, speaker }, device_token))
    }
}
