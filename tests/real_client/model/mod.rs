//! A model that answers from a script and remembers what it was asked.

mod anthropic;
mod chat;
mod gemini;
mod http;
mod openai;
mod reply;

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use self::http::{Request, Response};
pub use self::reply::{Reply, SUBAGENT_PROMPT, Usage, bad_key, delegate, overloaded, say, shell, tool};

/// Claude Code asks for a summary with its tools still on offer.
const COMPACTION_CUE: &str = "summary of the conversation so far";

/// Who asks. A subagent may run beside its parent, so each has a script of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asker {
    Agent,
    Subagent,
    /// The client itself, for a title or a summary.
    Client,
}

pub struct Model {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    play: Mutex<Play>,
    closed: AtomicBool,
}

#[derive(Default)]
struct Play {
    agent: VecDeque<Reply>,
    subagent: VecDeque<Reply>,
    heard: Vec<(Asker, String)>,
    /// Counts on from script to script: a transcript's message ids must stay unique.
    serial: usize,
}

impl Model {
    pub fn start() -> Model {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let model = Model { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let shared = Arc::clone(&model.shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.closed.load(Ordering::SeqCst))
            {
                let shared = Arc::clone(&shared);
                // A client may hang up at any moment, which is no fault of the model's.
                thread::spawn(move || http::serve(stream, |request| shared.answer(request)).ok());
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Replaces the agent's script, and forgets the requests so far.
    pub fn play(&self, script: Vec<Reply>) {
        let mut play = self.shared.play.lock().unwrap();
        play.agent = script.into();
        play.heard.clear();
    }

    pub fn play_subagent(&self, script: Vec<Reply>) {
        self.shared.play.lock().unwrap().subagent = script.into();
    }

    /// All the text of each request, its whole conversation included.
    pub fn heard(&self, from: Asker) -> Vec<String> {
        let play = self.shared.play.lock().unwrap();
        play.heard.iter().filter(|(asker, _)| *asker == from).map(|(_, text)| text.clone()).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn answer(&self, Request { path, body }: Request) -> Response {
        let encode = match path.as_str() {
            "/v1/messages" => anthropic::response,
            "/v1/responses" => openai::response,
            "/v1/chat/completions" => chat::response,
            path if path.ends_with(":streamGenerateContent") => gemini::streamed,
            path if path.ends_with(":generateContent") => gemini::whole,
            path if path.ends_with(":countTokens") => return Response::json(200, json!({"totalTokens": 1})),
            "/v1/messages/count_tokens" => return Response::json(200, json!({"input_tokens": 1})),
            _ => return Response::json(404, json!({})),
        };
        let (reply, serial) = self.play.lock().unwrap().next(&body);
        match &reply.failure {
            Some(failure) => Response::json(failure.status, failure.body()),
            None => encode(&reply, serial, &body),
        }
    }
}

impl Play {
    fn next(&mut self, request: &Value) -> (Reply, usize) {
        let asker = asker_of(request);
        self.heard.push((asker, text_in(conversation(request))));
        self.serial += 1;
        let reply = match asker {
            Asker::Agent => self.agent.pop_front(),
            Asker::Subagent => self.subagent.pop_front(),
            Asker::Client => Some(say("<summary>Some work was done.</summary>")),
        };
        (reply.unwrap_or_else(reply::script_is_over), self.serial)
    }
}

/// Each API has its own key for it.
fn conversation(request: &Value) -> &Value {
    request.get("messages").or(request.get("contents")).unwrap_or(&request["input"])
}

fn asker_of(request: &Value) -> Asker {
    let has_tools = |value: &Value| value["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    // Codex may list its tools in an item of the input.
    let offers_tools = has_tools(request) || request["input"].as_array().into_iter().flatten().any(has_tools);
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let says =
        |message: Option<&Value>, words| message.is_some_and(|message| text_in(message).contains(words));
    let latest_prompt = messages.iter().rfind(|message| message["role"] == "user");
    // A subagent's prompt comes before its first reply.
    let items = conversation(request).as_array().into_iter().flatten();
    let mut opening = items.take_while(|item| item["role"] != "assistant" && item["role"] != "model");
    // Codex may hand a subagent its parent's conversation first.
    let mut codex_items = request["input"].as_array().into_iter().flatten();
    let is_subagent_prompt = |item: &Value| item["role"] == "user" && says(Some(item), SUBAGENT_PROMPT);
    if !offers_tools || says(latest_prompt, COMPACTION_CUE) {
        Asker::Client
    } else if opening.any(is_subagent_prompt) || codex_items.any(is_subagent_prompt) {
        Asker::Subagent
    } else {
        Asker::Agent
    }
}

/// Every string in `value`, free of JSON's escapes.
fn text_in(value: &Value) -> String {
    let join = |values: Vec<&Value>| values.into_iter().map(text_in).collect::<Vec<_>>().join("\n");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => join(items.iter().collect()),
        Value::Object(fields) => join(fields.values().collect()),
        _ => String::new(),
    }
}
