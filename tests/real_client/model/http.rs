//! As much HTTP as the clients need: one request a connection, with a JSON body of a stated length.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub struct Request {
    /// Without the query.
    pub path: String,
    /// Null unless it is JSON.
    pub body: Value,
}

pub struct Response {
    status: u16,
    content_type: &'static str,
    body: String,
}

impl Response {
    pub fn json(status: u16, body: Value) -> Response {
        Response { status, content_type: "application/json", body: body.to_string() }
    }

    /// Server-sent events, each named after its `type`.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Response {
        let frame = |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
        Response {
            status: 200,
            content_type: "text/event-stream",
            body: events.into_iter().map(frame).collect(),
        }
    }

    /// Server-sent events with no names.
    pub fn data(events: impl IntoIterator<Item = String>) -> Response {
        let body = events.into_iter().map(|event| format!("data: {event}\n\n")).collect();
        Response { status: 200, content_type: "text/event-stream", body }
    }
}

pub fn serve(mut stream: TcpStream, answer: impl FnOnce(Request) -> Response) -> io::Result<()> {
    let Response { status, content_type, body } = answer(read(&mut BufReader::new(&stream))?);
    let head = format!("content-type: {content_type}\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{head}\r\n\r\n{body}").as_bytes())
}

fn read(reader: &mut BufReader<&TcpStream>) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let length = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let mut body = vec![0; length.map_or(0, |header| str::from_utf8(header.value).unwrap().parse().unwrap())];
    reader.read_exact(&mut body)?;
    let path = parsed.path.and_then(|target| target.split('?').next()).unwrap_or_default().to_owned();
    Ok(Request { path, body: serde_json::from_slice(&body).unwrap_or_default() })
}
