//! Sets up TLS from libpq's `ssl*` options and its default files in `~/.postgresql`.
//!
//! This file decides which roots to trust and which client certificate to offer. `verifier` then
//! checks the server's certificate against those roots.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::cannot_use;
use super::options::{Options, default_file};
use super::password_file::check_private;
use super::verifier::{Check, Roots, Verifier};
use crate::error::{Error, Result};

/// The values of `sslmode`, from the least safe to the safest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SslMode {
    /// No TLS.
    Disable,
    /// TLS only if the server insists.
    Allow,
    /// TLS if the server offers it.
    Prefer,
    /// TLS, with whoever answers unless there is a file of roots.
    Require,
    /// TLS, with a server whose certificate leads to a trusted root.
    VerifyCa,
    /// As `VerifyCa`, and the certificate must be for the host's name.
    VerifyFull,
}

impl SslMode {
    /// Reads `sslmode`, and refuses a mode that is too weak for the other options.
    pub fn read(options: &Options) -> Result<SslMode> {
        let modes = [
            ("disable", Self::Disable),
            ("allow", Self::Allow),
            ("prefer", Self::Prefer),
            ("require", Self::Require),
            ("verify-ca", Self::VerifyCa),
            ("verify-full", Self::VerifyFull),
        ];
        let named = options.choice("sslmode", &modes)?;
        // Anyone can get a certificate from a public authority, so only its name proves anything.
        if options.text("sslrootcert") == Some("system") {
            if named.is_some_and(|mode| mode != Self::VerifyFull) {
                return Err(options.invalid("sslmode", "verify-full with sslrootcert=system"));
            }
            return Ok(Self::VerifyFull);
        }
        let mode = named.unwrap_or(Self::Prefer);
        if options.text("sslnegotiation") == Some("direct") && mode < Self::Require {
            return Err(
                options.invalid("sslmode", "require or stricter with sslnegotiation=direct")
            );
        }
        Ok(mode)
    }
}

/// Makes what the client library needs to start TLS. Under `Disable`, no file is read.
pub fn connector(options: &Options, mode: SslMode) -> Result<MakeRustlsConnect> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds in seconds with a plain C compiler"
    )]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier::new(server_check(options, mode, &provider)?, &provider);
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&protocol_versions(options)?)
        .map_err(cannot_use)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match client_certificate(options, mode, &provider)? {
        Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
        None => builder.with_no_client_auth(),
    };
    config.enable_sni = options.number::<u8>("sslsni")? != Some(0);
    // A server insists on this when TLS is negotiated directly.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// Those of TLS 1.2 and 1.3 that the options allow. rustls has no older version.
fn protocol_versions(options: &Options) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let minor_version = |name: &str| {
        let Some(text) = options.text(name) else {
            return Ok(None);
        };
        let known = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
        match known
            .iter()
            .position(|version| version.eq_ignore_ascii_case(text))
        {
            Some(minor) => Ok(Some(minor)),
            None => Err(options.invalid(name, "TLSv1.2 or TLSv1.3")),
        }
    };
    let min = minor_version("ssl_min_protocol_version")?.unwrap_or(2);
    let max = minor_version("ssl_max_protocol_version")?.unwrap_or(3);
    let mut versions = Vec::new();
    for (minor, version) in [(3, &TLS13), (2, &TLS12)] {
        if (min..=max).contains(&minor) {
            versions.push(version);
        }
    }
    if versions.is_empty() {
        let expected = "TLSv1.2 or later, and no less than the minimum";
        return Err(options.invalid("ssl_max_protocol_version", expected));
    }
    Ok(versions)
}

/// Decides what the server's certificate must prove.
fn server_check(options: &Options, mode: SslMode, provider: &Arc<CryptoProvider>) -> Result<Check> {
    if mode == SslMode::Disable {
        return Ok(Check::Nothing);
    }
    let certificates = match options.text("sslrootcert") {
        Some("system") => rustls_native_certs::load_native_certs().certs,
        // libpq passes over a named file that is missing, and so trusts anyone under `require`.
        Some(path) => read_pem(Path::new(path), options.source("sslrootcert"))?,
        // In these modes libpq answers a failed check by going on in plain text, which is worse than
        // no check. So the default file, which may well be for another server, is left out.
        None if mode < SslMode::Require => return Ok(Check::Nothing),
        None => match (existing_default_file("root.crt"), mode) {
            (Some(path), _) => read_pem(&path, "sslrootcert")?,
            (None, SslMode::VerifyFull) => rustls_native_certs::load_native_certs().certs,
            (None, SslMode::VerifyCa) => {
                return Err(cannot_use("sslmode=verify-ca needs a root certificate")
                    .hint("name its file with sslrootcert or PGSSLROOTCERT"));
            }
            (None, _) => return Ok(Check::Nothing),
        },
    };
    let revocation_file = options
        .path("sslcrl")
        .or_else(|| existing_default_file("root.crl"));
    let revocation_lists = match revocation_file {
        Some(path) => read_pem(&path, options.source("sslcrl"))?,
        None => Vec::new(),
    };
    let roots = Roots::new(certificates, revocation_lists, provider)?;
    if mode == SslMode::VerifyFull {
        Ok(Check::IssuerAndName(roots))
    } else {
        Ok(Check::Issuer(roots))
    }
}

/// Loads the certificate and key that tapsel shows to a server which asks for one.
fn client_certificate(
    options: &Options,
    mode: SslMode,
    provider: &CryptoProvider,
) -> Result<Option<CertifiedKey>> {
    let may_send = options.choice("sslcertmode", &[("disable", false), ("allow", true)])?;
    if mode == SslMode::Disable || may_send == Some(false) {
        return Ok(None);
    }
    let named = options.path("sslcert");
    let Some(path) = named.or_else(|| existing_default_file("postgresql.crt")) else {
        return Ok(None);
    };
    // As in libpq, naming a file that does not exist is a way to send no certificate.
    if is_missing(&path) {
        return Ok(None);
    }
    let chain: Vec<CertificateDer> = read_pem(&path, options.source("sslcert"))?;

    let named = options.path("sslkey");
    let Some(key_path) = named.or_else(|| existing_default_file("postgresql.key")) else {
        return Err(
            cannot_use(format!("the certificate {} has no key", path.display()))
                .hint("name its file with sslkey or PGSSLKEY"),
        );
    };
    let key_option = options.source("sslkey");
    let key = provider
        .key_provider
        .load_private_key(read_key(&key_path, key_option)?)
        .map_err(|error| unreadable(&key_path, key_option, error))?;
    // `CertifiedKey::from_der` would refuse a certificate of X.509 version 1, which servers accept.
    Ok(Some(CertifiedKey::new(chain, key)))
}

/// Reads a private key in PEM or DER form, from a file that other users cannot read.
fn read_key(path: &Path, option: &str) -> Result<PrivateKeyDer<'static>> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, option, error))?;
    // libpq lets root's key be read by its group, which is how a system shares one.
    check_private(path, if is_owned_by_root(path) { 0o037 } else { 0o077 })?;
    if let Ok(key) = PrivateKeyDer::from_pem_slice(&bytes) {
        return Ok(key);
    }
    PrivateKeyDer::try_from(bytes).map_err(|_| {
        unreadable(path, option, "it holds no key, or an encrypted one")
            .hint("sslpassword is not supported, so decrypt the key with `openssl pkey`")
    })
}

#[cfg(unix)]
fn is_owned_by_root(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    path.metadata().is_ok_and(|file| file.uid() == 0)
}

#[cfg(not(unix))]
fn is_owned_by_root(_: &Path) -> bool {
    false
}

/// Reads all items of one kind from a PEM file, which must have at least one.
fn read_pem<T: PemObject>(path: &Path, option: &str) -> Result<Vec<T>> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, option, error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let items: Result<Vec<T>, _> = T::pem_slice_iter(text.as_bytes()).collect();
    match items {
        Ok(items) if !items.is_empty() => Ok(items),
        _ => Err(unreadable(
            path,
            option,
            "it is not a PEM file of that kind",
        )),
    }
}

fn unreadable(path: &Path, option: &str, why: impl std::fmt::Display) -> Error {
    // A variable is sometimes given a key's text in place of its path.
    let name = path.to_string_lossy();
    if name.contains("-----BEGIN") || name.len() > 200 {
        return cannot_use(format!("cannot read {option}: {why}"))
            .hint("it must be the path of a file, and not its content");
    }
    cannot_use(format!("cannot read {option}, {name}: {why}")).hint("check the file and its path")
}

/// The path of a file in `~/.postgresql`, if it is there.
fn existing_default_file(name: &str) -> Option<PathBuf> {
    let path = default_file(&format!(".postgresql/{name}"), name)?;
    if path.exists() { Some(path) } else { None }
}

fn is_missing(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}
