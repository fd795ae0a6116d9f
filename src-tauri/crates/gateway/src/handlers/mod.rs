pub mod chat;
pub mod cleanup;
pub mod history;
pub mod import;
pub mod search;
pub mod sessions;
pub mod settings;
pub mod status;
