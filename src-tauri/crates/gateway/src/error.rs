use creel_agent::AgentError;
use creel_config::ConfigError;
use creel_doctor::DoctorError;
use creel_models::ModelError;
use creel_session::KeyError;
use creel_store::StoreError;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    InvalidRequest,
    Unavailable,
    NotPaired,
    Forbidden,
}

/// Only what a caller branches on has a name here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Cause {
    NoModel,
    AuthTokenMismatch,
    ProtocolMismatch,
    PairingRequired,
    PairingRejected,
    DeviceAuthInvalid,
    DeviceAuthSignatureExpired,
    DeviceIdentityRequired,
    MissingScope,
    Cancelled,
    InvalidOption,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ErrorDetails {
    pub code: Cause,
    pub expected_protocol: Option<u32>,
    /// What `device.pair.approve` takes.
    pub request_id: Option<String>,
    pub missing_scope: Option<String>,
    /// What `plugins.configure` refused.
    pub option: Option<Box<creel_plugins::OptionFault>>,
}

/// `message` names the cause and the remedy, and is fit to show as it is.
#[skip_serializing_none]
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize, TS)]
#[error("{message}")]
#[ts(optional_fields)]
pub struct ApiError {
    pub code: ErrorCode,
    pub message: String,
    pub details: Option<ErrorDetails>,
}

impl ApiError {
    pub fn invalid(message: impl ToString) -> Self {
        Self { code: ErrorCode::InvalidRequest, message: message.to_string(), details: None }
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self { code: ErrorCode::Unavailable, ..Self::invalid(message) }
    }

    pub(crate) fn because(self, code: Cause) -> Self {
        let expected_protocol = (code == Cause::ProtocolMismatch).then_some(crate::socket::PROTOCOL);
        Self {
            details: Some(ErrorDetails {
                code,
                expected_protocol,
                request_id: None,
                missing_scope: None,
                option: None,
            }),
            ..self
        }
    }
}

impl From<KeyError> for ApiError {
    fn from(error: KeyError) -> Self {
        Self::invalid(error)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Self::unavailable(error)
    }
}

impl From<ConfigError> for ApiError {
    fn from(error: ConfigError) -> Self {
        match error {
            ConfigError::Value { .. } => Self::invalid(error),
            ConfigError::NoModel | ConfigError::UnknownProvider(_) => Self::unavailable(error).because(Cause::NoModel),
            _ => Self::unavailable(error),
        }
    }
}

impl From<ModelError> for ApiError {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Address | ModelError::Api(_) | ModelError::KeyText => Self::invalid(error),
            _ => Self::unavailable(error),
        }
    }
}

impl From<AgentError> for ApiError {
    fn from(error: AgentError) -> Self {
        match error {
            AgentError::NoSession(_)
            | AgentError::OverBudget(_)
            | AgentError::StaleDraft
            | AgentError::NotInForce
            | AgentError::SummarySize { .. } => Self::invalid(error),
            AgentError::Cancelled => Self::unavailable(error).because(Cause::Cancelled),
            _ => Self::unavailable(error),
        }
    }
}

impl From<DoctorError> for ApiError {
    fn from(error: DoctorError) -> Self {
        match error {
            DoctorError::Missing(_)
            | DoctorError::NoHistory(_)
            | DoctorError::Unreadable(_)
            | DoctorError::NoRun(_)
            | DoctorError::NoSession(_)
            | DoctorError::Exists(_)
            | DoctorError::NoBackup(_) => Self::invalid(error),
            DoctorError::Cancelled => Self::unavailable(error).because(Cause::Cancelled),
            _ => Self::unavailable(error),
        }
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::unavailable(format!(
            "The answer is not in the expected form ({error}). Use the same version of Creel on both ends."
        ))
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::unavailable(format!("Creel failed inside ({error}). What was stored is safe; please report this."))
    }
}
