use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ConfigError {
    #[error("{}, line {line}: {cause}. Correct that line and save the file.", path.display())]
    Syntax { path: PathBuf, line: usize, cause: String },
    #[error("{}: {cause}. Check that you may read and write this file.", path.display())]
    File { path: PathBuf, cause: String },
    #[error("That value was not saved: {cause}.")]
    Value { key: String, cause: String },
    #[error("No model is connected. Connect one in Settings, or with `creel models connect`.")]
    NoModel,
    #[error("The model {0} is not set up. Connect it in Settings, or with `creel models connect`.")]
    UnknownProvider(String),
    #[error(
        "The API key is to come from the environment variable {0}, which is not set. Set it and start Creel again."
    )]
    MissingVariable(String),
    #[error("The API key cannot be read: {0}. Enter it again in Settings.")]
    MissingKey(String),
    #[error("{0}")]
    Runner(String),
}
