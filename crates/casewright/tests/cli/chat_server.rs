//! A stand-in for an OpenAI-compatible server, on a loopback port of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

pub struct ChatServer {
    pub url: String,
    received: Receiver<Request>,
}

impl ChatServer {
    /// Gives these HTTP responses in turn, and the last from then on.
    pub fn start(responses: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, received) = channel();
        std::thread::spawn(move || {
            for (turn, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                sender.send(read_request(&stream)).unwrap();
                stream.write_all(responses[turn.min(responses.len() - 1)].as_bytes()).unwrap();
            }
        });
        Self { url, received }
    }

    /// The requests since this was last called.
    pub fn requests(&self) -> Vec<Request> {
        self.received.try_iter().collect()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap_or_default() }
}

/// `status` may go on with header lines.
pub fn response(status: &str, body: Value) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub fn answer(category: &str, analysis: &str) -> String {
    let content = json!({ "analysis": analysis, "category": category }).to_string();
    response("200 OK", json!({ "choices": [{ "message": { "content": content } }] }))
}

pub fn refusal(status: &str, message: &str) -> String {
    response(status, json!({ "error": { "message": message } }))
}
