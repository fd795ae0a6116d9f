//! Codex's own threads, whichever of its clients made them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::server::Server;
use super::{Codex, Result, failure};

const USUAL_PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 100;
const PREVIEW_CHARS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ThreadQuery {
    /// The archived threads, instead of the others.
    pub archived: Option<bool>,
    /// Part of a title.
    pub search: Option<String>,
    pub cursor: Option<String>,
    pub limit: Option<u32>,
}

/// Times are in milliseconds.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CodexThread {
    pub thread_id: String,
    pub title: String,
    pub cwd: String,
    /// `notLoaded`, `idle`, `active` or `systemError`. What another process runs is `notLoaded` here.
    pub status: String,
    pub created_at: i64,
    pub updated_at: i64,
    pub archived: bool,
    pub pinned: bool,
    pub pinned_at: Option<i64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CodexThreads {
    pub threads: Vec<CodexThread>,
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CodexAccount {
    pub version: String,
    pub home: String,
    /// Present while Codex is not signed in.
    pub how_to_sign_in: Option<String>,
    /// Codex's own choice is first.
    pub models: Vec<String>,
}

enum Pins {
    /// The id of Codex's section for them.
    Section(Value),
    /// When each thread was pinned, for a Codex that has no such section.
    Own(BTreeMap<String, i64>),
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn listed(page: &Value) -> impl Iterator<Item = &Value> {
    page["data"].as_array().into_iter().flatten()
}

fn view(thread: &Value, archived: bool, pins: &Pins) -> CodexThread {
    let millis = |field| thread[field].as_i64().map(|seconds| seconds.saturating_mul(1000));
    let (thread_id, updated_at) = (text(&thread["id"]), millis("recencyAt").or(millis("updatedAt")).unwrap_or(0));
    let pinned_at = match pins {
        Pins::Section(id) => (thread["section"]["id"] == *id).then(|| millis("sectionEnteredAt").unwrap_or(updated_at)),
        Pins::Own(times) => times.get(&thread_id).copied(),
    };
    let title = [&thread["name"], &thread["preview"]].map(text).into_iter().find(|title| !title.trim().is_empty());
    CodexThread {
        thread_id,
        title: creel_session::text::headline(title.as_deref().unwrap_or("Untitled"), PREVIEW_CHARS),
        cwd: text(&thread["cwd"]),
        status: text(&thread["status"]["type"]),
        created_at: millis("createdAt").unwrap_or(0),
        updated_at,
        archived,
        pinned: pinned_at.is_some(),
        pinned_at,
    }
}

impl Server {
    pub(super) async fn is_signed_in(&self) -> Result<bool> {
        let read = self.call("account/read", json!({})).await?;
        Ok(read["requiresOpenaiAuth"] != true || !read["account"].is_null())
    }

    async fn thread(&self, id: &str) -> Result<Value> {
        let unknown = |why| failure(format!("Codex has no such thread ({why}). `creel codex threads` lists them."));
        Ok(self.ask("thread/read", json!({"threadId": id})).await?.map_err(unknown)?["thread"].take())
    }

    async fn has_busy_descendant(&self, id: &str) -> Result<bool> {
        let mut query = json!({"ancestorThreadId": id, "modelProviders": [], "sourceKinds": ["subAgent"]});
        while let Ok(page) = self.ask("thread/list", query.clone()).await? {
            if listed(&page).any(|thread| thread["status"]["type"] == "active") {
                return Ok(true);
            }
            query["cursor"] = page["nextCursor"].clone();
            if query["cursor"].is_null() {
                break;
            }
        }
        Ok(false)
    }
}

impl Codex {
    pub(super) fn how_to_sign_in(&self) -> String {
        match self.launch.program.env.get("CODEX_HOME") {
            Some(home) => format!("Run `codex login` with CODEX_HOME set to {}.", home.display()),
            None => "Run `codex login` in a terminal.".into(),
        }
    }

    pub async fn account(&self) -> Result<CodexAccount> {
        let server = self.server().await?;
        let (config, offered) =
            (server.call("config/read", json!({})).await?, server.call("model/list", json!({})).await?);
        let usual = listed(&offered).filter(|model| model["isDefault"] == true);
        let mut models = Vec::new();
        for model in [&config["config"]].into_iter().chain(usual).chain(listed(&offered)).map(|it| text(&it["model"])) {
            if !model.is_empty() && !models.contains(&model) {
                models.push(model);
            }
        }
        Ok(CodexAccount {
            version: server.greeted_with("userAgent").split(['/', ' ']).nth(1).unwrap_or_default().into(),
            home: server.greeted_with("codexHome").into(),
            how_to_sign_in: (!server.is_signed_in().await?).then(|| self.how_to_sign_in()),
            models,
        })
    }

    fn own_pins(&self) -> PathBuf {
        self.launch.folder.join("pins.json")
    }

    async fn pins(&self, server: &Server) -> Result<Pins> {
        let sections = server.ask("threadSection/list", json!({})).await?.unwrap_or_default();
        let own = || serde_json::from_slice(&std::fs::read(self.own_pins()).ok()?).ok();
        Ok(match listed(&sections).find(|section| section["name"] == "Pinned") {
            Some(section) => Pins::Section(section["id"].clone()),
            None => Pins::Own(own().unwrap_or_default()),
        })
    }

    /// The latest first.
    pub async fn threads(&self, query: ThreadQuery) -> Result<CodexThreads> {
        let (server, archived) = (self.server().await?, query.archived == Some(true));
        let params = json!({
            "archived": archived,
            // Otherwise only those of Codex's present provider are listed.
            "modelProviders": [],
            "sortKey": "recency_at",
            "searchTerm": query.search.filter(|words| !words.trim().is_empty()),
            "cursor": query.cursor,
            "limit": query.limit.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE),
        });
        let (page, pins) = (server.call("thread/list", params).await?, self.pins(&server).await?);
        let threads = listed(&page).map(|thread| view(thread, archived, &pins)).collect();
        Ok(CodexThreads { threads, next_cursor: page["nextCursor"].as_str().map(str::to_owned) })
    }

    /// Codex itself would interrupt a running turn, so the state is read again first.
    pub async fn archive(&self, id: &str) -> Result<()> {
        let server = self.server().await?;
        let refuse = |why: &str| failure(format!("The thread was not archived: {why}"));
        let running = || refuse("a turn is running in it. Wait for it, or stop it.");
        let _claim = server.try_claim(id).ok_or_else(running)?;
        match server.thread(id).await?["status"]["type"].as_str() {
            Some("idle" | "notLoaded") if !server.has_busy_descendant(id).await? => {}
            Some("systemError") => return Err(refuse("its last turn failed. Look at it in Codex first.")),
            _ => return Err(running()),
        }
        let archived = server.ask("thread/archive", json!({"threadId": id})).await?;
        archived
            .map(drop)
            .map_err(|why| refuse(&format!("it may be open in another Codex, or archived already ({why}).")))
    }

    pub async fn unarchive(&self, id: &str) -> Result<()> {
        let restored = self.server().await?.ask("thread/unarchive", json!({"threadId": id})).await?;
        restored.map(drop).map_err(|why| failure(format!("Codex has no such thread in its archive ({why}).")))
    }

    /// `at` is now, or `None` to unpin.
    pub async fn pin(&self, id: &str, at: Option<i64>) -> Result<()> {
        let server = self.server().await?;
        match self.pins(&server).await? {
            // Unpinning must not take a thread out of some other section.
            Pins::Section(section) if (server.thread(id).await?["section"]["id"] == section) == at.is_some() => Ok(()),
            Pins::Section(section) => {
                let params = json!({"threadId": id, "sectionId": at.map(|_| section)});
                server.call("thread/section/move", params).await.map(drop)
            }
            Pins::Own(mut times) => {
                server.thread(id).await?;
                times.remove(id);
                times.extend(at.map(|at| (id.to_owned(), at)));
                let saved = creel_config::private::write(&self.own_pins(), json!(times).to_string().as_bytes());
                saved.map_err(|error| failure(format!("The pin could not be saved ({error}).")))
            }
        }
    }
}
