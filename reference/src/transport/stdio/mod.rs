//! Carries messages to a server that is a command. As with a host, each client has a process of its
//! own. The number of a process stands in for a session's id, so the floors above need not know.

mod lines;
mod process;
pub mod program;
mod switchboard;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderValue;
use tokio::time::timeout;

use self::process::Process;
use self::program::{Program, Starter};
use self::switchboard::Outcome;
use crate::model::http::failure::Failure;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::log::Log;
use crate::model::process::{Exit, ProcessEvent};

const SESSION: &str = "mcp-session-id";
/// The least wait for the first process, which may have to fetch or compile something.
const TO_START: Duration = Duration::from_secs(10);

pub struct Stdio {
    starter: Arc<dyn Starter>,
    processes: BTreeMap<usize, Process>,
    started: usize,
    /// Those that have been sent nothing yet, and how many more will be needed.
    spares: VecDeque<usize>,
    expected: usize,
    /// The one that was sent the latest handshake.
    greeted: usize,
    /// The one that gets the requests which name no session.
    stateless: Option<usize>,
    /// How long the first took to answer.
    start_up: Option<Duration>,
    /// Once one has outlived its input, the others are not waited for.
    has_lingered: bool,
}

impl Stdio {
    /// Starts the first process, so that a command that cannot run is an error of the set-up.
    pub async fn open(program: &Program) -> io::Result<Self> {
        let mut stdio = Self {
            starter: program.starter.clone(),
            processes: BTreeMap::new(),
            started: 0,
            spares: VecDeque::new(),
            expected: 0,
            greeted: 0,
            stateless: None,
            start_up: None,
            has_lingered: false,
        };
        let first = stdio.start().await?;
        stdio.spares.push_back(first);
        Ok(stdio)
    }

    async fn start(&mut self) -> io::Result<usize> {
        let process = Process::new(self.starter.start().await?);
        self.started += 1;
        self.processes.insert(self.started, process);
        Ok(self.started)
    }

    /// Starts the processes of so many clients ahead, one for each core, as a start is most of the wait.
    pub async fn expect(&mut self, clients: usize) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.expected = clients;
        while self.expected > 0
            && self.spares.len() < cores
            && let Ok(spare) = self.start().await
        {
            self.expected -= 1;
            self.spares.push_back(spare);
        }
    }

    fn number(&self, session: Option<&HeaderValue>) -> Option<usize> {
        session.map_or(self.stateless, |it| it.to_str().ok()?.parse().ok())
    }

    /// The process for a request, and whether it was started for it.
    async fn choose(&mut self, request: &Request) -> Result<(usize, bool), Failure> {
        let opens_a_session = request.rpc == Some("initialize");
        let known = self.number(request.headers.get(SESSION));
        if let Some(number) = known.filter(|_| !opens_a_session) {
            return Ok((number, false));
        }
        let number = match self.spares.pop_front() {
            Some(spare) => spare,
            None => (self.start().await).map_err(|it| Failure::Unstarted(it.to_string()))?,
        };
        match opens_a_session {
            true => self.greeted = number,
            false => self.stateless = Some(number),
        }
        self.expect(self.expected).await;
        Ok((number, true))
    }

    /// Writes the request, and gives what waits for its reply.
    pub(super) async fn send(
        &mut self,
        request: &Request,
        place: usize,
        mut wait: Duration,
    ) -> Result<impl Future<Output = Outcome> + use<>, Failure> {
        let (number, is_new) = self.choose(request).await?;
        let gone = || Failure::Unstarted("its process had been closed".into());
        let process = self.processes.get(&number).ok_or_else(gone)?;
        let (board, started) = (process.board.clone(), process.started);
        if let Some(exit) = &board.lock().exit {
            return Err(Failure::Exited(exit.clone()));
        }
        if is_new {
            wait = (self.start_up).map_or(wait.max(TO_START), |it| wait + 2 * it);
        }
        let reply = board.lock().send(request, place);
        let opens_a_session = request.rpc == Some("initialize");
        Ok(async move {
            let Some(reply) = reply else {
                let mut accepted = Reply::of_a_process(place, Vec::new());
                accepted.status = 202;
                return Ok(accepted);
            };
            let reply = timeout(wait, reply).await;
            let mut reply = (reply.map_err(|_| Failure::Timeout(wait))?).map_err(|_| gone())??;
            if is_new {
                reply.arrival.was_a_start = true;
                board.lock().note(ProcessEvent::Started(started.elapsed()));
            }
            if opens_a_session
                && reply
                    .json
                    .as_ref()
                    .is_some_and(|it| it["result"].is_object())
            {
                reply.headers.insert(SESSION, number.into());
            }
            Ok(reply)
        })
    }

    /// A process whose handshake has opened no session has nobody to close it.
    pub(super) fn after_a_handshake(&mut self, outcome: Result<&Reply, &Failure>) {
        if !outcome.is_ok_and(|it| it.headers.contains_key(SESSION)) {
            self.close_one(self.greeted);
        }
    }

    /// How the process of this session has ended, if it has.
    pub fn exit(&self, session: Option<&HeaderValue>) -> Option<Arc<Exit>> {
        let process = self.processes.get(&self.number(session)?)?;
        let board = process.board.lock();
        board.exit.clone().filter(|_| board.input.is_some())
    }

    pub fn close(&mut self, session: Option<&HeaderValue>) {
        if let Some(number) = self.number(session) {
            self.close_one(number);
            self.stateless.take_if(|it| *it == number);
        }
    }

    fn close_one(&self, number: usize) {
        if let Some(process) = self.processes.get(&number) {
            process.close(!self.has_lingered);
        }
    }

    /// Has the next handshake go to a process that starts only then.
    pub fn start_over(&mut self) {
        self.processes.values().for_each(|it| it.close(false));
        (self.spares, self.expected, self.stateless) = (VecDeque::new(), 0, None);
    }

    /// Ends each process. Without patience, none is judged by how it ends.
    pub async fn shut(&mut self, has_patience: bool, log: &mut Log) {
        let is_judged = has_patience && !self.has_lingered;
        for (number, process) in &self.processes {
            process.close(is_judged && !self.spares.contains(number));
        }
        for process in self.processes.values_mut() {
            process.gone().await;
        }
        self.tell(log);
    }

    /// Logs what the processes have done since the last time.
    pub fn tell(&mut self, log: &mut Log) {
        self.processes.retain(|_, process| {
            let (is_gone, mut board) = (process.is_gone(), process.board.lock());
            for (place, event) in board.events.drain(..) {
                match event {
                    ProcessEvent::Started(took) => _ = self.start_up.get_or_insert(took),
                    ProcessEvent::Lingered(_) => self.has_lingered = true,
                    _ => {}
                }
                log.see_at(place.unwrap_or_default(), event);
            }
            !is_gone || board.input.is_some()
        });
    }
}
