//! Processes as libproc shows them. It leaves out zombies and other users' processes.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use libc::{c_int, pid_t, proc_bsdinfo};

use super::Process;

/// Room for the processes that start between counting and listing.
const SPARE: usize = 256;

pub fn processes() -> Vec<Process> {
    pids().into_iter().filter_map(|pid| process(pid.try_into().ok()?)).collect()
}

fn pids() -> Vec<pid_t> {
    // SAFETY: given no buffer, the call only counts.
    let count = unsafe { libc::proc_listallpids(ptr::null_mut(), 0) };
    let mut pids: Vec<pid_t> = vec![0; usize::try_from(count).unwrap_or(0) + SPARE];
    let bytes = c_int::try_from(size_of_val(pids.as_slice())).unwrap_or(0);
    // SAFETY: the buffer has at least `bytes` bytes.
    let listed = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(usize::try_from(listed).unwrap_or(0));
    pids
}

pub fn process(pid: u32) -> Option<Process> {
    const BYTES: c_int = size_of::<proc_bsdinfo>() as c_int;
    // To getsid, 0 means the caller.
    let raw = pid_t::try_from(pid).ok().filter(|raw| *raw > 0)?;
    let mut info = MaybeUninit::<proc_bsdinfo>::uninit();
    // SAFETY: the buffer has `BYTES` bytes, and is read only if the call filled them all.
    let info = unsafe {
        let filled = libc::proc_pidinfo(raw, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), BYTES);
        if filled != BYTES {
            return None;
        }
        info.assume_init()
    };
    Some(Process {
        pid,
        parent: info.pbi_ppid,
        // SAFETY: the call takes no pointer. It gives -1 for a process that is gone.
        session: unsafe { libc::getsid(raw) }.try_into().ok()?,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        zombie: info.pbi_status == libc::SZOMB,
    })
}
