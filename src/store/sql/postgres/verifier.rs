//! Checks a server's certificate as libpq does.
//!
//! rustls follows the rules of the public web. The certificates that PostgreSQL's manual tells people
//! to make break three of them: they may be their own root, be of X.509 version 1, or have their host
//! only as the common name. Those cases are handled here, and rustls checks all the rest.

use std::net::IpAddr;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, ServerName, SignatureVerificationAlgorithm,
    SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_CE_NAME_CONSTRAINTS};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::{Certificate, Version};

use super::errors::cannot_use;
use crate::error::Result;

type TlsResult<T> = Result<T, rustls::Error>;

/// What a server's certificate must prove.
#[derive(Debug)]
pub enum Check {
    /// The connection is encrypted, but anyone may be at its other end.
    Nothing,
    /// The certificate leads to one of the roots.
    Issuer(Roots),
    /// The certificate leads to one of the roots, and is for the host that was named.
    IssuerAndName(Roots),
}

/// The certificates that the user trusts.
#[derive(Debug)]
pub struct Roots {
    /// The roots, for the cases that `web_verifier` does not handle.
    certificates: Vec<Certificate>,
    web_verifier: Arc<WebPkiServerVerifier>,
    has_revocation_lists: bool,
}

impl Roots {
    /// Keeps the roots that are valid now. It is an error if there is none.
    pub fn new(
        encoded_roots: Vec<CertificateDer<'static>>,
        revocation_lists: Vec<CertificateRevocationListDer<'static>>,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Roots> {
        let mut certificates = Vec::new();
        let mut store = RootCertStore::empty();
        for encoded in encoded_roots {
            if let Ok(root) = parse(&encoded)
                && check_dates(&root, UnixTime::now()).is_ok()
                && store.add(encoded).is_ok()
            {
                certificates.push(root);
            }
        }
        if certificates.is_empty() {
            return Err(cannot_use("no root certificate is valid now")
                .hint("name a file that has one with sslrootcert or PGSSLROOTCERT"));
        }
        let has_revocation_lists = !revocation_lists.is_empty();
        let web_verifier =
            WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone())
                .with_crls(revocation_lists)
                .enforce_revocation_expiration()
                .build()
                .map_err(|error| cannot_use(format!("cannot read sslcrl: {error}")))?;
        Ok(Roots {
            certificates,
            web_verifier,
            has_revocation_lists,
        })
    }

    /// Whether a certificate is one of the roots, and was issued by no other.
    fn has_self_signed(&self, certificate: &Certificate) -> bool {
        let content = &certificate.tbs_certificate;
        content.subject == content.issuer && self.certificates.contains(certificate)
    }

    /// Checks that one of the roots signed a certificate of version 1 itself.
    fn check_direct_issuer(
        &self,
        certificate: &Certificate,
        algorithms: &WebPkiSupportedAlgorithms,
    ) -> TlsResult<()> {
        let content = certificate.tbs_certificate.to_der().map_err(bad_encoding)?;
        let signature = certificate.signature.raw_bytes();
        for root in &self.certificates {
            if root.tbs_certificate.subject == certificate.tbs_certificate.issuer
                && !has_name_constraints(root)
                && is_signed_by(root, &content, signature, algorithms.all)?
            {
                return Ok(());
            }
        }
        Err(rustls::Error::General(
            "the server's certificate is of X.509 version 1, and no trusted root signed it directly".into(),
        ))
    }
}

/// Applies a [`Check`] during the handshake.
#[derive(Debug)]
pub struct Verifier {
    check: Check,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(check: Check, provider: &CryptoProvider) -> Self {
        Self {
            check,
            algorithms: provider.signature_verification_algorithms,
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        encoded: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        let (Check::Issuer(roots) | Check::IssuerAndName(roots)) = &self.check else {
            return Ok(ServerCertVerified::assertion());
        };
        let certificate = parse(encoded)?;
        check_dates(&certificate, now)?;

        // Only rustls applies revocation lists, so with any it must accept the certificate itself.
        let may_skip_rustls = !roots.has_revocation_lists;
        if may_skip_rustls && roots.has_self_signed(&certificate) {
            // The user trusts this very certificate.
        } else if may_skip_rustls && certificate.tbs_certificate.version == Version::V1 {
            roots.check_direct_issuer(&certificate, &self.algorithms)?;
        } else {
            let verifier = &roots.web_verifier;
            match verifier.verify_server_cert(encoded, intermediates, host, ocsp_response, now) {
                Ok(verified) => return Ok(verified),
                // rustls looks at the name last, so the chain is good.
                Err(rustls::Error::InvalidCertificate(
                    CertificateError::NotValidForName
                    | CertificateError::NotValidForNameContext { .. },
                )) => {}
                Err(error) => return Err(error),
            }
        }

        if matches!(self.check, Check::IssuerAndName(_)) {
            // rustls holds only alternative names to an issuer's constraints, so where there are
            // constraints, libpq's looser match could get around them.
            let mut is_constrained = roots.certificates.iter().any(has_name_constraints)
                && !roots.has_self_signed(&certificate);
            for intermediate in intermediates {
                is_constrained |= has_name_constraints(&parse(intermediate)?);
            }
            if is_constrained || !is_for_host(&certificate, &host.to_str())? {
                let message = "the server's certificate is for another host";
                return Err(rustls::Error::General(message.into()));
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        encoded: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        let certificate = parse(encoded)?;
        for (scheme, algorithms) in self.algorithms.mapping {
            if *scheme == signed.scheme
                && is_signed_by(&certificate, message, signed.signature(), algorithms)?
            {
                return Ok(HandshakeSignatureValid::assertion());
            }
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        encoded: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        let key = public_key(&parse(encoded)?)?;
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(encoded: &CertificateDer) -> TlsResult<Certificate> {
    Certificate::from_der(encoded).map_err(bad_encoding)
}

fn bad_encoding(_: impl std::error::Error) -> rustls::Error {
    CertificateError::BadEncoding.into()
}

fn public_key(certificate: &Certificate) -> TlsResult<SubjectPublicKeyInfoDer<'static>> {
    let key = &certificate.tbs_certificate.subject_public_key_info;
    Ok(key.to_der().map_err(bad_encoding)?.into())
}

/// Whether the key of `signer` made this signature, by any of the algorithms.
fn is_signed_by(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> TlsResult<bool> {
    let encoded_key = public_key(signer)?;
    let key = webpki::RawPublicKeyEntity::try_from(&encoded_key)
        .map_err(|_| CertificateError::BadEncoding)?;
    let mut algorithms = algorithms.iter();
    Ok(algorithms.any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok()))
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> TlsResult<()> {
    let validity = &certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired.into());
    }
    Ok(())
}

/// Whether an issuer may vouch only for some names.
fn has_name_constraints(issuer: &Certificate) -> bool {
    let mut extensions = issuer.tbs_certificate.extensions.iter().flatten();
    extensions.any(|extension| extension.extn_id == ID_CE_NAME_CONSTRAINTS)
}

/// Whether a certificate names a host, by libpq's rule.
///
/// Any alternative name may match. The common name counts only if no alternative name is of the
/// host's kind, which is an address or a DNS name.
fn is_for_host(certificate: &Certificate, host: &str) -> TlsResult<bool> {
    let address = match host.parse() {
        Ok(IpAddr::V4(address)) => Some(address.octets().to_vec()),
        Ok(IpAddr::V6(address)) => Some(address.octets().to_vec()),
        Err(_) => None,
    };
    let content = &certificate.tbs_certificate;
    let alternative_names = match content.get::<SubjectAltName>().map_err(bad_encoding)? {
        Some((_is_critical, names)) => names.0,
        None => Vec::new(),
    };
    let mut has_name_of_same_kind = false;
    for name in alternative_names {
        let is_match = match name {
            GeneralName::DnsName(pattern) => {
                has_name_of_same_kind |= address.is_none();
                name_matches(pattern.as_str(), host)
            }
            GeneralName::IpAddress(octets) => {
                has_name_of_same_kind |= address.is_some();
                address.as_deref() == Some(octets.as_bytes())
            }
            _ => false,
        };
        if is_match {
            return Ok(true);
        }
    }
    if has_name_of_same_kind {
        return Ok(false);
    }
    let mut attributes = content.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(common_name) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else {
        return Ok(false);
    };
    Ok(name_matches(
        &String::from_utf8_lossy(common_name.value.value()),
        host,
    ))
}

/// Compares a host with a certificate's name, in which a leading `*` stands for one label.
fn name_matches(pattern: &str, host: &str) -> bool {
    if let Some(domain) = pattern.strip_prefix("*.")
        && let Some((_label, host_domain)) = host.split_once('.')
    {
        return domain.eq_ignore_ascii_case(host_domain);
    }
    pattern.eq_ignore_ascii_case(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_exactly_one_label() {
        assert!(name_matches("*.db.example", "A.DB.example"));
        assert!(!name_matches("*.db.example", "a.b.db.example"));
        assert!(!name_matches("*.db.example", "db.example"));
        assert!(!name_matches("*", "db"));
    }
}
