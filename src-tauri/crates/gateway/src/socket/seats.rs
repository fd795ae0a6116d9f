//! Counts the connections from other hosts, so that they cannot use up the files that the store needs.

use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;

/// macOS lets an app open 256 files.
const MAX_SEATS: usize = 128;
const MAX_SEATS_OF_ONE: usize = 32;

/// Each address once for every seat that it has.
#[derive(Default)]
pub(super) struct Seats(Mutex<Vec<IpAddr>>);

/// Held until the connection ends, or becomes a WebSocket that has signed in.
pub(super) struct Seat {
    pub ip: IpAddr,
    seats: Arc<Seats>,
}

impl Seats {
    pub fn take(self: &Arc<Self>, ip: IpAddr) -> Option<Seat> {
        if !ip.is_loopback() {
            let mut taken = self.0.lock();
            if taken.len() >= MAX_SEATS || taken.iter().filter(|&&other| other == ip).count() >= MAX_SEATS_OF_ONE {
                return None;
            }
            taken.push(ip);
        }
        Some(Seat { ip, seats: self.clone() })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.seats.0.lock();
        if let Some(at) = taken.iter().position(|&ip| ip == self.ip) {
            taken.swap_remove(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_host_cannot_crowd_out_another_nor_all_of_them_this_one() {
        let seats = Arc::new(Seats::default());
        let all_of = |ip: [u8; 4]| (0..1000).map_while(|_| seats.take(ip.into())).collect::<Vec<_>>();
        let mut held: Vec<_> = (1..=5).map(|host| all_of([10, 0, 0, host])).collect();
        assert_eq!(held.iter().map(Vec::len).collect::<Vec<_>>(), [32, 32, 32, 32, 0]);
        assert_eq!(all_of([127, 0, 0, 1]).len(), 1000);
        held[0].truncate(30);
        assert_eq!(all_of([10, 0, 0, 5]).len(), 2);
    }
}
