//! A command that stays up while a trial talks to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Only a trial that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Background {
    pub child: Child,
    lines: Receiver<String>,
}

impl Background {
    /// Standard output and standard error are read as one.
    pub fn start(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self {
            child: command.spawn().unwrap(),
            lines,
        }
    }

    /// The new output, up to the line that holds `mark`. The error is all of it, if it ended first.
    pub fn try_until(&self, mark: &str) -> Result<String, String> {
        let mut text = String::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(mark) => return Ok(text + &line + "\n"),
                Ok(line) => text += &(line + "\n"),
                Err(RecvTimeoutError::Disconnected) => return Err(text),
                Err(RecvTimeoutError::Timeout) => panic!("no {mark:?} after:\n{text}"),
            }
        }
    }

    #[track_caller]
    pub fn until(&self, mark: &str) -> String {
        match self.try_until(mark) {
            Ok(text) => text,
            Err(text) => panic!("it ended without {mark:?}:\n{text}"),
        }
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // It removes its files on this signal.
            self.signal("TERM");
            let _ = self.child.wait();
        }
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}
