//! Processor time, as the operating system would report it for the process.

use crate::Time;

#[derive(Debug)]
pub struct CpuMeter {
    cores: u32,
    computing: u32,
    used: Time,
    since: Time,
}

impl CpuMeter {
    pub fn new(cores: u32) -> Self {
        Self { cores, computing: 0, used: Time::ZERO, since: Time::ZERO }
    }

    pub fn used(&self, now: Time) -> Time {
        self.used + (now - self.since).times(self.computing.min(self.cores).into())
    }

    pub fn start(&mut self, now: Time) {
        self.set_computing(now, self.computing + 1);
    }

    pub fn stop(&mut self, now: Time) {
        self.set_computing(now, self.computing - 1);
    }

    pub fn stop_all(&mut self, now: Time) {
        self.set_computing(now, 0);
    }

    fn set_computing(&mut self, now: Time, computing: u32) {
        (self.used, self.since, self.computing) = (self.used(now), now, computing);
    }
}
