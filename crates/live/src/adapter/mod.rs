//! Talking to a system under test: by the JSON protocol, or by the lines of a TorXakis connection.

mod message;
mod peer;

use std::fmt;
use std::net::{TcpStream, ToSocketAddrs};
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use kindred_formats::suite::Step;
use kindred_model::{ActionKind, Connection};
use kindred_source::{Budget, Diagnostic, Limit};

use crate::evaluate::Evaluator;
use crate::event::Event;
use crate::notation::from_values;
use crate::term::Term;
pub use message::{Message, Observed};
pub use peer::{Heard, Peer};

/// Where silence means quiescence, a program that has said nothing yet has this long to start.
const STARTUP: Duration = Duration::from_secs(1);
/// How long the system is still listened to after its last reply.
const AFTERWORD: Duration = Duration::from_millis(2);
/// As in TorXakis.
const LINE_QUIESCENCE: Duration = Duration::from_secs(2);

/// How to reach a system.
#[derive(Clone, Debug)]
pub struct Target {
    /// For the shell. With an address or a connection too, it starts the server that is then reached there.
    pub command: Option<String>,
    /// `host:port`. It replaces those of the connection.
    pub address: Option<String>,
    pub connection: Option<Connection>,
    /// Where the command runs.
    pub folder: Option<PathBuf>,
    /// All that the product has.
    pub features: Vec<String>,
    /// Silence for this long means that the system is idle.
    pub quiescence: Option<Duration>,
    /// Silence for this long is otherwise a hang.
    pub reply_timeout: Duration,
    /// The same, before the program's first line.
    pub start_timeout: Duration,
}

impl Target {
    pub fn command(command: impl Into<String>) -> Self {
        let (address, connection, folder, features, quiescence) = Default::default();
        let [reply_timeout, start_timeout] = [Duration::from_secs(10); 2];
        Self {
            command: Some(command.into()),
            address,
            connection,
            folder,
            features,
            quiescence,
            reply_timeout,
            start_timeout,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    Output(Step),
    Idle(Observed),
    /// It does not take the input.
    Refused,
    Broken(Breakage),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breakage {
    /// With how the program has ended, if it has.
    Closed(Option<ExitStatus>),
    Hung(Duration),
    Garbage(String),
    Flood,
    /// The adapter says that the system has failed.
    Error(String),
}

impl Breakage {
    /// A command that the shell cannot run is the user's slip, and no verdict on a system.
    pub fn as_usage_error(&self, remarks: &[String]) -> Option<Diagnostic> {
        let is_not_run = matches!(self, Breakage::Closed(Some(status)) if matches!(status.code(), Some(126 | 127)));
        let said = remarks.last().map_or("check the command", String::as_str);
        is_not_run.then(|| Diagnostic::error("the system's command cannot be run").help(said))
    }
}

/// Runs a shell command in a folder. If it fails or takes too long, gives the last lines that it printed.
pub fn run_to_end(command: &str, folder: &Path, patience: Duration, budget: &Budget) -> Result<(), Vec<String>> {
    let mut peer =
        Peer::start(command, |command| _ = command.current_dir(folder)).map_err(|error| vec![error.to_string()])?;
    peer.detach();
    if peer.wait(patience, budget).is_some_and(|status| status.success()) { Ok(()) } else { Err(peer.last_remarks()) }
}

impl fmt::Display for Breakage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Breakage::Closed(Some(status)) => write!(f, "the system ended ({status})"),
            Breakage::Closed(None) => write!(f, "the system closed its output"),
            Breakage::Hung(time) => write!(f, "no reply for {} s", time.as_secs_f64()),
            Breakage::Garbage(line) => write!(f, "a line that is no message: {line:.200}"),
            Breakage::Flood => write!(f, "more text than any reply needs"),
            Breakage::Error(text) => write!(f, "an error: {text:.200}"),
        }
    }
}

pub struct Adapter<'a> {
    target: &'a Target,
    /// For the codings of a connection.
    evaluator: &'a Evaluator<'a>,
    budget: &'a Budget,
    addresses: Vec<&'a str>,
    peer: Option<(Peer, Vec<OwnedFd>)>,
    /// Until its first line.
    started: Option<Instant>,
    /// `idle` came on the line of an output or a refusal.
    owed: Option<Observed>,
}

impl<'a> Adapter<'a> {
    pub fn new(target: &'a Target, evaluator: &'a Evaluator<'a>, budget: &'a Budget) -> Self {
        let named = target.connection.iter().flat_map(|it| &it.links).map(|link| link.address.as_str());
        let mut addresses: Vec<&str> = target.address.as_deref().map_or_else(|| named.collect(), |only| vec![only]);
        addresses.sort_unstable();
        addresses.dedup();
        Self { target, evaluator, budget, addresses, peer: None, started: None, owed: None }
    }

    fn connect(&self, peer: &mut Peer, address: &str) -> std::io::Result<()> {
        let start = Instant::now();
        loop {
            let attempts =
                address.to_socket_addrs()?.map(|it| TcpStream::connect_timeout(&it, self.target.reply_timeout));
            let (mut failure, patience) = (std::io::ErrorKind::NotFound.into(), self.target.start_timeout);
            for attempt in attempts {
                match attempt {
                    Ok(socket) => return peer.add_socket(socket),
                    Err(error) => failure = error,
                }
            }
            // A server that was just started may not listen yet.
            let has_ended = peer.wait(Duration::from_millis(20), self.budget).is_some_and(|status| !status.success());
            if self.target.command.is_none() || has_ended || start.elapsed() > patience || self.budget.check().is_err()
            {
                return Err(failure);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn open(&self) -> Result<(Peer, Vec<OwnedFd>), Diagnostic> {
        let configure = |command: &mut std::process::Command| {
            command.env("KINDRED_FEATURES", self.target.features.join(","));
            self.target.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        };
        let started =
            self.target.command.as_ref().map_or(Ok(Peer::default()), |command| Peer::start(command, configure));
        let mut peer = started.map_err(|error| {
            Diagnostic::error(format!("cannot start the system: {error}")).help("check the command")
        })?;
        let held = if self.addresses.is_empty() { Vec::new() } else { peer.detach() };
        for address in &self.addresses {
            self.connect(&mut peer, address).map_err(|error| {
                let said = peer.last_remarks().pop().map(|line| format!("the command said: {line}"));
                let help = said.unwrap_or("start the system first, or give its command with --sut too".into());
                Diagnostic::error(format!("cannot connect to {address}: {error}")).help(help)
            })?;
        }
        Ok((peer, held))
    }

    /// Brings the system to its start. One that has no message for that, or has broken down, is opened again.
    pub fn reset(&mut self) -> Result<(), Diagnostic> {
        self.owed = None;
        if self.peer.is_none() || self.target.connection.is_some() {
            self.peer = None;
            self.peer = Some(self.open()?);
            self.started = (self.target.command.is_some() && self.addresses.is_empty()).then(Instant::now);
        }
        if self.target.connection.is_none() {
            self.write(
                0,
                &Message { reset: true, features: Some(self.target.features.clone()), ..Message::default() }.line(),
            );
        }
        Ok(())
    }

    /// Its last lines of standard error.
    pub fn remarks(&mut self) -> Vec<String> {
        self.peer.as_mut().map_or_else(Vec::new, |(peer, _)| peer.last_remarks())
    }

    /// Ends the system, for one that may be in the middle of a reply. Gives its last lines of standard error.
    pub fn close(&mut self) -> Vec<String> {
        let remarks = self.remarks();
        self.peer = None;
        remarks
    }

    fn write(&mut self, stream: usize, line: &str) {
        self.peer.iter_mut().for_each(|(peer, _)| peer.send(stream, line));
    }

    fn stream_of(&self, address: &str) -> usize {
        self.addresses.iter().position(|it| *it == address).unwrap_or(0)
    }

    pub fn send(&mut self, input: &Step) -> Result<(), Diagnostic> {
        let Some(connection) = &self.target.connection else {
            let (input, args) = (Some(input.action.clone()), Some(input.args.clone()));
            self.write(0, &Message { input, args, ..Message::default() }.line());
            return Ok(());
        };
        let model = self.evaluator.model;
        for link in connection.links.iter().filter(|link| model[link.action].name == input.action) {
            let arguments = from_values(model, &input.args, &model[link.action].parameters);
            match arguments.map(|arguments| self.evaluator.value(&link.coding[0], &arguments, None)) {
                Some(Term::Text(line)) if !line.contains('\n') => self.write(self.stream_of(&link.address), &line),
                _ => {
                    let error = Diagnostic::error(format!("{input} cannot be sent as one line"))
                        .label(link.coding[0].span, "by this");
                    return Err(error.help("keep such values out with a guard"));
                }
            }
        }
        Ok(())
    }

    fn decoded(&self, connection: &Connection, stream: usize, line: &str) -> Option<Reply> {
        let model = self.evaluator.model;
        let mut links = connection
            .links
            .iter()
            .filter(|it| model[it.action].kind == ActionKind::Output && self.stream_of(&it.address) == stream);
        links.find_map(|link| {
            let arguments: Vec<Term> =
                link.coding.iter().map(|it| self.evaluator.value(it, &[line.into()], None)).collect();
            arguments
                .iter()
                .all(Term::is_value)
                .then(|| Reply::Output(Event { action: link.action, arguments }.to_step(model)))
        })
    }

    fn understood(&mut self, line: &str) -> Option<Reply> {
        let Message { output, args, refused, error, idle, observe, .. } = Message::parse(line)?;
        self.owed = (idle && error.is_none()).then(|| observe.unwrap_or_default());
        match (error, output) {
            (Some(error), _) => Some(Reply::Broken(Breakage::Error(error))),
            (_, Some(_)) if refused => None,
            (_, Some(action)) => {
                Some(Reply::Output(Step { action, args: args.unwrap_or_default(), ..Step::default() }))
            }
            _ if refused => Some(Reply::Refused),
            _ => self.owed.take().map(Reply::Idle),
        }
    }

    fn reply(&mut self, stream: usize, line: String) -> Reply {
        let reply = match &self.target.connection {
            Some(connection) => self.decoded(connection, stream, &line),
            None => self.understood(&line),
        };
        reply.unwrap_or(Reply::Broken(Breakage::Garbage(line)))
    }

    /// What a system that has been idle since then says unasked, or its crash. A blank line says nothing.
    pub fn afterword(&mut self, since: Instant) -> ControlFlow<(), Option<Reply>> {
        let Some((peer, _)) = &mut self.peer else { return ControlFlow::Break(()) };
        ControlFlow::Continue(match peer.listen(AFTERWORD.saturating_sub(since.elapsed()), self.budget) {
            Heard::Line(stream, line) => (!line.trim().is_empty()).then(|| self.reply(stream, line)),
            Heard::Closed if let Some(status) = peer.exit_status(self.budget).filter(|it| !it.success()) => {
                Some(Reply::Broken(Breakage::Closed(Some(status))))
            }
            _ => return ControlFlow::Break(()),
        })
    }

    pub fn receive(&mut self) -> Result<Reply, Limit> {
        if let Some(observed) = self.owed.take() {
            return Ok(Reply::Idle(observed));
        }
        let (target, start) = (self.target, Instant::now());
        let quiescence = target.quiescence.or(target.connection.as_ref().map(|_| LINE_QUIESCENCE));
        let startup = self.started.map_or(Duration::ZERO, |started| STARTUP.saturating_sub(started.elapsed()));
        let timeout = if self.started.is_some() { target.start_timeout } else { target.reply_timeout };
        let patience = quiescence.map_or(timeout, |quiescence| quiescence + startup);
        let Some((peer, _)) = &mut self.peer else { return Ok(Reply::Broken(Breakage::Closed(None))) };
        let breakage = loop {
            match peer.listen(patience.saturating_sub(start.elapsed()), self.budget) {
                Heard::Line(_, line) if target.connection.is_none() && line.trim().is_empty() => {
                    if start.elapsed() > patience {
                        break Breakage::Flood;
                    }
                }
                Heard::Line(stream, line) => {
                    self.started = None;
                    return Ok(self.reply(stream, line));
                }
                Heard::Silence if quiescence.is_some() => return Ok(Reply::Idle(Observed::new())),
                Heard::Silence => break Breakage::Hung(patience),
                Heard::Closed => break Breakage::Closed(peer.exit_status(self.budget)),
                Heard::TooLong => break Breakage::Flood,
                Heard::Stopped(limit) => return Err(limit),
            }
        };
        Ok(Reply::Broken(breakage))
    }
}
