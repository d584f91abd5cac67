//! Stands in where there are no namespaces, so that callers need no `cfg`.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use coldconnect_probe::check::throwaway::{ChangeKind, Target};

use super::Sockets;
use crate::lab::process::{Launch, Process, StartError};

pub(crate) enum Sandbox {}

impl Sandbox {
    pub(crate) fn prepare(_dir: &Path, _ca_bundle: &Path) -> Result<Self> {
        bail!("the sandbox needs Linux namespaces")
    }

    pub(crate) async fn check(&self) -> Result<()> {
        match *self {}
    }

    pub(crate) async fn enter(
        &self,
        _tcp_ports: &[u16],
        _launch: &Launch,
    ) -> Result<(Sockets, Process), StartError> {
        match *self {}
    }
}

pub(crate) enum Throwaway {}

impl Throwaway {
    pub(crate) async fn build(_copies: &[PathBuf], _needed: &[PathBuf]) -> Result<Self> {
        bail!("the sandbox needs Linux namespaces")
    }

    pub(crate) async fn start(&self, _launch: &Launch) -> Result<Process, StartError> {
        match *self {}
    }

    pub(crate) fn changes(&self) -> Option<Vec<(PathBuf, ChangeKind)>> {
        match *self {}
    }

    pub(crate) fn attempts(&self) -> Vec<Target> {
        match *self {}
    }

    pub(crate) fn plant(&self, _path: &Path, _text: &str) -> io::Result<()> {
        match *self {}
    }
}

pub(crate) struct Refusals(std::convert::Infallible);

impl Refusals {
    pub(crate) async fn next(&self) -> io::Result<SocketAddr> {
        match self.0 {}
    }

    pub(crate) fn try_next(&self) -> Option<SocketAddr> {
        match self.0 {}
    }
}
