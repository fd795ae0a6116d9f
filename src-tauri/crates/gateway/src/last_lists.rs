//! Answers to `sessions.list`, kept until anything changes. Each client asks again after every event,
//! and most ask for the same page.

use std::sync::Arc;

use creel_session::SessionKey;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::gateway::Gateway;
use crate::handlers::list::read_list;
use crate::protocol::ListParams;
use crate::table::{Method, methods, parse};

const KEPT_LISTS: usize = 4;
const LARGEST_KEPT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct LastLists(Mutex<State>);

#[derive(Default)]
struct State {
    /// How often all were forgotten.
    age: u64,
    lists: Vec<(Basis, Arc<Answer>)>,
}

/// All that an answer depends on.
#[derive(PartialEq)]
struct Basis {
    params: Value,
    age: u64,
    commits: u64,
    busy: Vec<SessionKey>,
}

#[derive(Serialize)]
struct Answer {
    sessions: Box<RawValue>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize)]
struct Dated<'a> {
    ts: i64,
    #[serde(flatten)]
    answer: &'a Answer,
}

impl LastLists {
    /// For a change that is not a commit, such as one to the settings.
    pub fn forget(&self) {
        let mut state = self.0.lock();
        state.age += 1;
        state.lists.clear();
    }

    fn keep(&self, basis: Basis, answer: Arc<Answer>) {
        let lists = &mut self.0.lock().lists;
        lists.retain(|(old, _)| (old.age, old.commits) == (basis.age, basis.commits));
        lists.truncate(KEPT_LISTS - 1);
        lists.insert(0, (basis, answer));
    }
}

impl Gateway {
    pub(crate) async fn list_as_json(self: Arc<Self>, params: Value) -> Result<Box<RawValue>> {
        let asked: ListParams = parse(methods::SessionsList::NAME, params.clone())?;
        // Only the owner knows of every commit. Sizes change with files, and activity with the clock.
        let lasts = self.url.get().is_some() && asked.active_minutes.is_none() && !asked.wants_sizes();
        let age = self.last_lists.0.lock().age;
        let basis = Basis { params, age, commits: creel_store::commits(), busy: self.lanes.busy_keys() };
        let known =
            self.last_lists.0.lock().lists.iter().find(|(old, _)| *old == basis).map(|(_, answer)| answer.clone());
        let answer = match known {
            Some(answer) => answer,
            None => {
                let answer = Arc::new(self.blocking(move |gateway| read(gateway, &asked)).await?);
                if lasts && answer.sessions.get().len() <= LARGEST_KEPT_BYTES {
                    self.last_lists.keep(basis, answer.clone());
                }
                answer
            }
        };
        Ok(to_raw_value(&Dated { ts: self.clock.now(), answer: &answer })?)
    }
}

fn read(gateway: &Gateway, params: &ListParams) -> Result<Answer> {
    let mut list = read_list(gateway, params)?;
    let sessions = to_raw_value(&std::mem::take(&mut list.sessions))?;
    let mut rest: Map<_, _> = serde_json::from_value(serde_json::to_value(list)?)?;
    rest.retain(|name, _| name != "ts" && name != "sessions");
    Ok(Answer { sessions, rest })
}
