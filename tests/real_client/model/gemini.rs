//! A reply as the Gemini API sends it.

use serde_json::{Value, json};

use super::http::Response;
use super::reply::{Call, Reply};

pub fn whole(reply: &Reply, serial: usize, _request: &Value) -> Response {
    Response::json(200, body(reply, serial))
}

pub fn streamed(reply: &Reply, serial: usize, _request: &Value) -> Response {
    Response::data([body(reply, serial).to_string()])
}

fn body(reply: &Reply, serial: usize) -> Value {
    let text = reply.text.iter().map(|text| json!({"text": text}));
    let call = reply.call.iter().map(|call| {
        let (name, args) = match call {
            Call::Shell(command) => ("run_shell_command", json!({"command": command})),
            Call::Tool(name, input) => (*name, input.clone()),
        };
        json!({"functionCall": {"name": name, "args": args}})
    });
    let parts: Vec<_> = text.chain(call).collect();
    let tokens = reply.usage;
    json!({
        "responseId": format!("resp_{serial}"),
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens.prompt(), "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output, "totalTokenCount": tokens.prompt() + tokens.output},
    })
}
