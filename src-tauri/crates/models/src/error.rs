use std::time::Duration;

use crate::overflow::Counts;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("That is not a server address. Use one such as http://127.0.0.1:11434/v1.")]
    Address,
    #[error("The API key or a header holds a character that none has. Paste it again, with nothing around it.")]
    KeyText,
    #[error(
        "Creel does not speak the API {0}. Use openai-completions, openai-responses, anthropic-messages or google-generative-ai."
    )]
    Api(String),
    #[error(
        "The model server at {url} cannot be reached ({cause}). Check that it is running and that the address is right."
    )]
    Unreachable { url: String, cause: String },
    #[error("The model server refused the API key ({0}). Enter a valid key in Settings.")]
    Key(String),
    #[error(
        "The model server does not know this model or address ({0}). Check the model's name, and that the address ends as the provider says, often in /v1."
    )]
    NotFound(String),
    #[error("The provider's rate limit is reached ({detail}). Wait and retry, or check your plan.")]
    RateLimit { detail: String, retry_after: Option<Duration> },
    #[error("The account's credit or quota is used up ({0}). Check your plan, or choose another model.")]
    Credit(String),
    #[error(
        "This one request is larger than the provider allows in a minute, so waiting will not help ({0}). Compact the chat with /compact, or raise the limit."
    )]
    AboveRateLimit(String),
    #[error(
        "The request is larger than the model's context window ({detail}). The chat is unchanged: retry, /compact it, or start a new one. If this goes on, correct the context window in Settings."
    )]
    Overflow { detail: String, counts: Counts },
    #[error("The model server refused an image ({0}).")]
    Image(String),
    #[error("The model server refused the model's earlier reasoning ({0}).")]
    Reasoning(String),
    #[error("The model server failed ({detail}). Retry in a moment.")]
    Server { detail: String, retry_after: Option<Duration> },
    #[error("The model server rejected the request ({0}).")]
    Rejected(String),
    #[error("The reply broke off ({0}). Retry.")]
    BrokeOff(String),
    #[error("The model server sent nothing for {0} seconds. Retry, or check that it is not stuck.")]
    Silent(u64),
    #[error(
        "The server at {0} did not answer as a model server does. Check the address, which often ends in /v1, and the API."
    )]
    NotAModel(String),
    /// From a runner that is another program, with its remedy.
    #[error("{0}")]
    Runner(String),
}
