//! One process of a server, from its start until nothing of it is left.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::lines::Lines;
use super::program::{Running, Started};
use super::switchboard::Switchboard;
use crate::model::process::ProcessEvent;
use crate::transport::body::WAIT_FOR_THE_END;

/// The official SDKs wait 2 seconds. A busy machine must not get a server accused.
pub const TO_EXIT: Duration = Duration::from_secs(5);
/// For each step of an ending that is not judged.
pub const MOMENT: Duration = Duration::from_secs(1);
const LAST_BYTES: usize = 4 << 10;
const CHUNK: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<Switchboard>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Switchboard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Process {
    pub board: Shared,
    pub started: Instant,
    /// When it will be ended by force, and whether that is then held against it.
    deadline: watch::Sender<Option<(Instant, bool)>>,
    keeper: JoinHandle<()>,
}

impl Process {
    pub fn new(started: Started) -> Self {
        let (board, (input, lines)) = (Shared::default(), mpsc::unbounded_channel());
        board.lock().input = Some(input);
        let deadline = watch::Sender::new(None);
        Self {
            keeper: tokio::spawn(keep(started, lines, board.clone(), deadline.clone())),
            board,
            started: Instant::now(),
            deadline,
        }
    }

    /// Closes its input, as a host does first. It ends in the background.
    pub fn close(&self, is_judged: bool) {
        let board = &mut *self.board.lock();
        if board.input.take().is_some() || !is_judged {
            let is_judged = is_judged && !board.is_busy();
            let at = Instant::now() + if is_judged { TO_EXIT } else { MOMENT };
            self.deadline.send_replace(Some((at, is_judged)));
        }
    }

    pub fn is_gone(&self) -> bool {
        self.keeper.is_finished()
    }

    pub async fn gone(&mut self) {
        if !self.is_gone() {
            _ = (&mut self.keeper).await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.keeper.abort();
    }
}

async fn keep(
    started: Started,
    lines: mpsc::UnboundedReceiver<String>,
    board: Shared,
    deadline: watch::Sender<Option<(Instant, bool)>>,
) {
    let (mut process, mut last_bytes) = (started.process, VecDeque::new());
    let how = {
        let output = async {
            read_output(started.output, &board).await;
            // A server may end the talk by closing its output, and then exits.
            if deadline.borrow().is_none() {
                deadline.send_replace(Some((Instant::now() + MOMENT, false)));
            }
        };
        let reading =
            async { _ = tokio::join!(output, keep_the_end(started.errors, &mut last_bytes)) };
        let writing = write(started.input, lines);
        let ending = end(&mut *process, deadline.subscribe(), &board);
        tokio::pin!(reading, writing, ending);
        let (mut is_read, mut is_written) = (false, false);
        let how = loop {
            tokio::select! {
                // In this order, so that a flood of output cannot hide the exit.
                biased;
                how = &mut ending => break how,
                () = &mut writing, if !is_written => is_written = true,
                () = &mut reading, if !is_read => is_read = true,
            }
        };
        if !is_read {
            _ = timeout(MOMENT, reading).await;
        }
        how
    };
    let last_words = String::from_utf8_lossy(last_bytes.make_contiguous()).into_owned();
    // Its first line was cut, and so may hold the rest of a secret.
    let cut = last_words
        .split_once('\n')
        .filter(|_| last_bytes.len() == LAST_BYTES);
    let last_words = cut.map_or(&*last_words, |(_, rest)| rest).trim();
    board.lock().end(how, last_words.to_owned());

    let is_judged = deadline.borrow().is_some_and(|(_, is_judged)| is_judged);
    let until = Instant::now() + MOMENT;
    while is_judged && process.has_strays() {
        if Instant::now() > until {
            return board.lock().note(ProcessEvent::LeftStrays);
        }
        sleep(MOMENT / 50).await;
    }
}

/// Waits for the exit, and past the deadline brings it about.
async fn end(
    process: &mut dyn Running,
    mut deadline: watch::Receiver<Option<(Instant, bool)>>,
    board: &Shared,
) -> String {
    let is_judged = loop {
        let due = *deadline.borrow_and_update();
        let (at, is_judged) = due.unwrap_or((Instant::now(), false));
        tokio::select! {
            biased;
            how = process.wait() => return how,
            _ = deadline.changed() => {}
            () = sleep_until(at), if due.is_some() => break is_judged,
        }
    };
    if is_judged {
        board.lock().note(ProcessEvent::Lingered(TO_EXIT));
    }
    process.ask_to_end();
    _ = timeout(MOMENT, process.wait()).await;
    "closed its standard output".into()
}

async fn write(mut input: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await
        && input.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn read_output(mut output: ChildStdout, board: &Shared) {
    let (mut lines, mut chunk) = (Lines::default(), vec![0; CHUNK]);
    let mut is_quiet = true;
    loop {
        let wait = if is_quiet {
            Duration::MAX
        } else {
            WAIT_FOR_THE_END
        };
        let read = timeout(wait, output.read(&mut chunk)).await;
        let is_over = matches!(read, Ok(Ok(0) | Err(_)));
        is_quiet = is_over || read.is_err();
        let pieces = match read {
            Ok(Ok(length)) if !is_over => lines.feed(&chunk[..length]),
            _ => lines.flush(is_over),
        };
        let board = &mut *board.lock();
        pieces.into_iter().for_each(|it| board.take(it));
        if is_quiet {
            board.give_up_on_the_glued();
        }
        if is_over {
            return;
        }
    }
}

async fn keep_the_end(mut errors: ChildStderr, last: &mut VecDeque<u8>) {
    let mut chunk = vec![0; CHUNK];
    while let Ok(length @ 1..) = errors.read(&mut chunk).await {
        last.extend(&chunk[length.saturating_sub(LAST_BYTES)..length]);
        last.drain(..last.len().saturating_sub(LAST_BYTES));
    }
}
