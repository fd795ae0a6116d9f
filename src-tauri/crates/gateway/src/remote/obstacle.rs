//! What stands between us and a remote gateway, in words that name the remedy.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::address::Target;
use crate::error::{ApiError, Cause, ErrorCode};
use crate::socket::read_error;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ObstacleKind {
    /// It may pass by itself, so it is tried again.
    Unreachable,
    /// It is asked again until the host's owner has decided.
    Unapproved,
    UnknownCertificate,
    ChangedCertificate,
    /// The token is missing or refused.
    Token,
    Refused,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub message: String,
    /// Of the certificate that the host showed.
    pub fingerprint: Option<String>,
    /// What the host's owner approves.
    pub request_id: Option<String>,
}

impl Obstacle {
    pub(super) fn new(kind: ObstacleKind, message: String) -> Self {
        Self { kind, message, fingerprint: None, request_id: None }
    }

    pub(super) fn unreachable(target: &Target, cause: impl Display) -> Self {
        let message = format!("{} does not answer: {cause}. Check the address, and that its gateway runs.", target.url);
        Self::new(ObstacleKind::Unreachable, message)
    }

    pub(super) fn certificate(target: &Target, shown: &str) -> Self {
        let (kind, news) = match target.fingerprint {
            Some(_) => {
                (ObstacleKind::ChangedCertificate, "is not the one that you trusted. Someone may be posing as it")
            }
            None => (ObstacleKind::UnknownCertificate, "is not one that this system trusts"),
        };
        let message = format!("The certificate of {} {news}. The token was not sent.", target.host());
        Self { fingerprint: Some(shown.into()), ..Self::new(kind, message) }
    }

    /// The answer to `connect`. `paired`: it was asked with the token that the host gave this device.
    pub(super) fn refusal(target: &Target, error: &Value, paired: bool) -> Self {
        let (host, details) = (target.host(), &error["details"]);
        let is_about_token =
            details["code"].as_str().is_some_and(|code| code.starts_with("AUTH_") && code.contains("TOKEN"));
        // The id ends up in a command that the user copies into a shell.
        let is_plain = |id: &&str| id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if let Some(id) = details["requestId"].as_str().filter(is_plain) {
            let message = format!(
                "{host} has not approved this device. On that host, run `creel devices approve {id}`, or \
                 `openclaw devices approve {id}` if it is OpenClaw."
            );
            Self { request_id: Some(id.into()), ..Self::new(ObstacleKind::Unapproved, message) }
        } else if is_about_token && paired {
            let message = format!(
                "{host} no longer accepts this device: it was revoked, or another gateway has the port. Give the \
                 gateway's token to ask again."
            );
            Self::new(ObstacleKind::Token, message)
        } else if is_about_token {
            let message = format!(
                "{host} refused the token. It may have a new one, or an older gateway may still hold the port. Give \
                 its token (Creel's is in gateway.json, in the host's state folder), or stop that gateway."
            );
            Self::new(ObstacleKind::Token, message)
        } else {
            let error = read_error(error);
            match error.code {
                ErrorCode::Unavailable => Self::unreachable(target, error.message.trim_end_matches('.')),
                _ => Self::new(ObstacleKind::Refused, format!("{host} refused the connection: {error}")),
            }
        }
    }
}

impl From<ApiError> for Obstacle {
    fn from(error: ApiError) -> Self {
        Self::new(ObstacleKind::Refused, error.message)
    }
}

impl From<Obstacle> for ApiError {
    fn from(Obstacle { kind, message, .. }: Obstacle) -> Self {
        match kind {
            ObstacleKind::Unapproved => Self { code: ErrorCode::NotPaired, ..Self::invalid(message) },
            ObstacleKind::Token => Self::invalid(message).because(Cause::AuthTokenMismatch),
            _ => Self::unavailable(message),
        }
    }
}
