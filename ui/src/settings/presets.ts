export const USUAL_API = "openai-completions";

export const APIS = [
  { value: USUAL_API, label: "OpenAI chat completions" },
  { value: "openai-responses", label: "OpenAI Responses" },
  { value: "anthropic-messages", label: "Anthropic messages" },
  { value: "google-generative-ai", label: "Google Gemini" },
];

/** Servers at their usual addresses. One that names no API speaks the usual one. */
export const PRESETS = [
  { name: "Ollama", baseUrl: "http://127.0.0.1:11434/v1" },
  { name: "LM Studio", baseUrl: "http://127.0.0.1:1234/v1" },
  { name: "llama.cpp", baseUrl: "http://127.0.0.1:8080/v1" },
  { name: "OpenAI", baseUrl: "https://api.openai.com/v1", api: "openai-responses" },
  { name: "Anthropic", baseUrl: "https://api.anthropic.com", api: "anthropic-messages" },
  {
    name: "Gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    api: "google-generative-ai",
  },
  { name: "OpenRouter", baseUrl: "https://openrouter.ai/api/v1" },
  { name: "Groq", baseUrl: "https://api.groq.com/openai/v1" },
  { name: "Mistral", baseUrl: "https://api.mistral.ai/v1" },
];
