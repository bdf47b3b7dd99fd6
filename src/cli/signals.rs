//! Ctrl-C, SIGTERM and SIGHUP. They end the process at once, except where this file puts them off.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::signal;
use signal_hook::{flag, low_level};

const ENDINGS: &[c_int] = &[
    signal::SIGINT,
    signal::SIGTERM,
    #[cfg(unix)]
    signal::SIGHUP,
];

struct Handlers {
    are_fatal: Arc<AtomicBool>,
    /// The latest signal, or 0.
    received: Arc<AtomicUsize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let (are_fatal, received) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for &signal in ENDINGS.iter().filter(|signal| !is_ignored_hangup(**signal)) {
        flag::register_usize(signal, Arc::clone(&received), signal as usize)
            .and_then(|_| flag::register_conditional_default(signal, Arc::clone(&are_fatal)))
            .expect("these signals can be caught");
    }
    Handlers { are_fatal, received }
});

/// Does `work` to its end. A signal that comes meanwhile takes effect afterwards.
pub fn postpone(work: &mut dyn FnMut()) {
    let were_fatal = HANDLERS.are_fatal.swap(false, SeqCst);
    work();
    HANDLERS.are_fatal.store(were_fatal, SeqCst);
    let received = HANDLERS.received.load(SeqCst);
    if were_fatal && received != 0 {
        low_level::emulate_default_handler(received as c_int).expect("the signal is a known one");
    }
}

/// Leaves it to the caller to end the process. The result tells whether a signal has come.
pub fn catch() -> impl Fn() -> bool {
    HANDLERS.are_fatal.store(false, SeqCst);
    || HANDLERS.received.load(SeqCst) != 0
}

/// A handler would undo `nohup`. Without unsafe code, only Linux tells what is ignored.
fn is_ignored_hangup(signal: c_int) -> bool {
    const HANGUP: c_int = 1;
    let ignored = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u128::from_str_radix(mask.trim(), 16).ok()
    };
    signal == HANGUP && ignored().is_some_and(|mask| mask & 1 == 1)
}
