//! A reply as the Chat Completions API sends it, to Copilot and OpenCode.

use serde_json::{Value, json};

use super::http::Response;
use super::reply::{Call, Reply, Usage};

pub fn response(reply: &Reply, serial: usize, request: &Value) -> Response {
    let mut message = json!({"role": "assistant", "content": reply.text});
    if let Some(call) = &reply.call {
        let (name, arguments) = match call {
            Call::Shell(command) => ("bash", json!({"command": command, "description": "scripted"})),
            Call::Tool(name, input) => (*name, input.clone()),
        };
        message["tool_calls"] = json!([{"index": 0, "id": format!("call_{serial}"), "type": "function",
            "function": {"name": name, "arguments": arguments.to_string()}}]);
    }
    let finish_reason = if reply.call.is_some() { "tool_calls" } else { "stop" };
    let body = |object: &str, choices: Value, usage: Value| {
        json!({"id": format!("chatcmpl_{serial}"), "object": object, "created": 1, "model": request["model"],
            "choices": choices, "usage": usage})
    };
    if request["stream"] != true {
        let choices = json!([{"index": 0, "message": message, "finish_reason": finish_reason}]);
        return Response::json(200, body("chat.completion", choices, usage(reply.usage)));
    }
    let chunk = |choices, usage| body("chat.completion.chunk", choices, usage).to_string();
    Response::data([
        chunk(json!([{"index": 0, "delta": message, "finish_reason": null}]), Value::Null),
        chunk(json!([{"index": 0, "delta": {}, "finish_reason": finish_reason}]), Value::Null),
        chunk(json!([]), usage(reply.usage)),
        "[DONE]".into(),
    ])
}

fn usage(tokens: Usage) -> Value {
    json!({"prompt_tokens": tokens.prompt(), "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        "completion_tokens": tokens.output, "total_tokens": tokens.prompt() + tokens.output})
}
