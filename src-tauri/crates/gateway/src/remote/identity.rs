//! The key by which other hosts know this device. The app and the CLI share it.

use std::io::{self, Read, Write};
use std::path::Path;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use creel_config::private;

use crate::error::{ApiError, Result};
use crate::socket::Challenge;
use crate::socket::device::{Connect, DeviceProof, fingerprint};

const FILE_NAME: &str = "device.key";

pub(super) struct Identity(Ed25519KeyPair);

impl Identity {
    /// Made on first use.
    pub fn of(state_dir: &Path) -> Result<Self> {
        let path = state_dir.join(FILE_NAME);
        let read = || -> io::Result<Ed25519KeyPair> {
            private::create_dir(state_dir)?;
            let (mut file, mut key) = (private::open_file(&path)?, Vec::new());
            // Two first uses at once must end up with one key.
            file.lock()?;
            if file.read_to_end(&mut key)? == 0 {
                let made = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8v1()).map_err(io::Error::other)?;
                key.extend(made.as_ref());
                file.write_all(&key)?;
                file.sync_all()?;
            }
            Ed25519KeyPair::from_pkcs8(&key).map_err(io::Error::other)
        };
        read().map(Self).map_err(|error| {
            let remedy = "Remove it to make a new one, which each host must approve again.";
            ApiError::unavailable(format!("The device key {} cannot be used ({error}). {remedy}", path.display()))
        })
    }

    pub fn id(&self) -> String {
        fingerprint(self.0.public_key().as_ref())
    }

    /// The challenge's own time is signed, so the two clocks need not agree.
    pub fn sign(&self, connect: Connect, Challenge { nonce, ts }: Challenge) -> Connect {
        let public_key = URL_SAFE_NO_PAD.encode(self.0.public_key());
        let mut device = DeviceProof { id: self.id(), public_key, signature: String::new(), signed_at: ts, nonce };
        device.signature = URL_SAFE_NO_PAD.encode(self.0.sign(connect.signed_text(3, &device).as_bytes()));
        Connect { device: Some(device), ..connect }
    }
}
