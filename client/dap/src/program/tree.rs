//! The processes that come from one command.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

/// A process belongs if its parent does, or the leader of its process group.
#[derive(Default)]
pub struct Tree {
    /// When each started, which tells it from a later process with its id.
    members: Mutex<HashMap<Pid, Option<u64>>>,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Asked,
    Forced,
}

impl Tree {
    pub fn adopt(&self, root: u32) {
        let root = Pid::from_u32(root);
        let started = look_at(ProcessesToUpdate::Some(&[root])).process(root).map(Process::start_time);
        self.members.lock().insert(root, started);
    }

    /// Finds the processes that have joined, and counts those that are alive.
    pub fn survey(&self) -> usize {
        self.visit(|_| {})
    }

    /// Counts the processes that it was meant for.
    pub fn signal(&self, ending: Ending) -> usize {
        let signal = match ending {
            Ending::Asked => Signal::Term,
            Ending::Forced => Signal::Kill,
        };
        self.visit(|process| _ = process.kill_with(signal))
    }

    fn visit(&self, visit: impl Fn(&Process)) -> usize {
        let system = look_at(ProcessesToUpdate::All);
        let groups: HashMap<_, _> = system.processes().keys().filter_map(|id| Some((*id, group_of(*id)?))).collect();
        let leaders: HashSet<_> = groups.values().collect();
        let mut members = self.members.lock();
        // No process is given the id of a dead one while that still names a group.
        members.retain(|id, started| {
            system.process(*id).map_or(leaders.contains(id), |process| Some(process.start_time()) == *started)
        });
        loop {
            let count = members.len();
            for (id, process) in system.processes() {
                if process.parent().iter().chain(groups.get(id)).any(|elder| members.contains_key(elder)) {
                    members.insert(*id, Some(process.start_time()));
                }
            }
            if members.len() == count {
                break;
            }
        }
        let present = members.keys().filter_map(|id| system.process(*id));
        present.filter(|process| !has_ended(process)).map(visit).count()
    }
}

fn look_at(processes: ProcessesToUpdate) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(processes, true, ProcessRefreshKind::nothing().without_tasks());
    system
}

/// Linux calls a process a zombie once its main thread has gone, though the others still hold its files and ports.
fn has_ended(process: &Process) -> bool {
    const THREADS: usize = 20;
    process.status() == ProcessStatus::Zombie && linux_status(process.pid(), THREADS).is_none_or(|count| count <= 1)
}

/// A field, by its number in proc_pid_stat(5).
fn linux_status(process: Pid, field: usize) -> Option<u32> {
    let status = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    // The second is the name, which may hold anything.
    String::from_utf8_lossy(&status).rsplit_once(')')?.1.split_whitespace().nth(field - 3)?.parse().ok()
}

/// rustix's `getpgid` cannot give the group 0, which the kernel's threads have.
#[cfg(target_os = "linux")]
fn group_of(process: Pid) -> Option<Pid> {
    const GROUP: usize = 5;
    linux_status(process, GROUP).map(Pid::from_u32)
}

#[cfg(target_os = "macos")]
fn group_of(process: Pid) -> Option<Pid> {
    let process = rustix::process::Pid::from_raw(process.as_u32().try_into().ok()?)?;
    Some(Pid::from_u32(rustix::process::getpgid(Some(process)).ok()?.as_raw_nonzero().get().unsigned_abs()))
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn group_of(_: Pid) -> Option<Pid> {
    None
}
