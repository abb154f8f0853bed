//! Encryption for PostgreSQL, with the meanings that libpq gives to `sslmode` and `sslrootcert`.

use std::sync::Arc;

use itertools::Itertools;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Context, ErrorKind, Result};

/// Also returns the URL without the settings that the client library does not know.
pub fn connector(url: &str) -> Result<(String, MakeRustlsConnect)> {
    let (address, query) = url
        .rsplit_once('?')
        .filter(|(_, query)| !query.contains('@'))
        .unwrap_or((url, ""));
    let setting = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name));
    let authority = setting("sslrootcert=");
    let must_verify = authority.is_some() || setting("sslmode=verify-").is_some();
    let rest = query
        .split('&')
        .filter(|pair| !pair.is_empty() && !pair.starts_with("sslrootcert="));
    let rest = rest
        .map(|pair| {
            if pair.starts_with("sslmode=verify-") {
                "sslmode=require"
            } else {
                pair
            }
        })
        .join("&");

    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds in seconds with a plain C compiler"
    )]
    let provider = Arc::new(ring::default_provider());
    let anyone = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.context(ErrorKind::Store, "cannot set up TLS")?;
    let config = match must_verify {
        true => config.with_root_certificates(roots(authority.filter(|file| *file != "system"))?),
        false => config.dangerous().with_custom_certificate_verifier(anyone),
    };
    Ok((
        format!("{address}?{rest}"),
        MakeRustlsConnect::new(config.with_no_client_auth()),
    ))
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file {
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .context(ErrorKind::Store, "cannot read sslrootcert")?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

/// `prefer` and `require` encrypt, and do not ask who the server is.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
