//! How tapsel connects to PostgreSQL. The ignored tests need `tools/test-postgres`, and compare with `psql`.
//!
//! Every URL here names a port that the test or that script opened.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use crate::repo::{Outcome, Repo};
use crate::store::Database;

const ROWS: &[u8] = b"commit,time,target,status,duration\nabc,2024-01-31T14:05:00Z,//a:t,PASSED,\n";
/// The message with which a client asks for TLS.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

fn variable(name: &str) -> String {
    std::env::var(name).expect("see tools/test-postgres")
}

/// Splits `A=1 B=2`.
fn pairs(variables: &str) -> impl Iterator<Item = (&str, &str)> {
    variables
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap())
}

fn export(repo: &Repo, url: &str, variables: &str) -> Outcome {
    let mut command = repo.tapsel("results export");
    repo.finish(command.env("TAPSEL_STORE", url).envs(pairs(variables)))
}

fn psql(repo: &Repo, url: &str, variables: &str, sql: &str) -> Outcome {
    let mut command = Command::new("psql");
    command
        .current_dir(&repo.folder)
        .env_clear()
        .env("PATH", variable("PATH"))
        .env("HOME", repo.folder.parent().unwrap())
        .envs(pairs(variables))
        .args(["-XwAt", "-c", sql, url]);
    repo.finish(&mut command)
}

/// Starts a server on loopback that gives each connection to `serve`, and returns its port.
fn start_server(serve: impl Fn(TcpStream) -> std::io::Result<()> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            serve(stream.unwrap()).ok();
        }
    });
    port
}

/// Reads a message that starts with its length.
fn read_message(stream: &mut impl Read) -> std::io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut rest = vec![0; u32::from_be_bytes(length) as usize - 4];
    stream.read_exact(&mut rest)?;
    Ok([&length[..], &rest].concat())
}

#[test]
fn a_password_goes_in_plain_text_only_if_nothing_asks_for_more() {
    // This server has no TLS, and asks for the password.
    let (sender, passwords) = mpsc::channel();
    let port = start_server(move |mut stream| {
        if read_message(&mut stream)? == SSL_REQUEST {
            stream.write_all(b"N")?;
            read_message(&mut stream)?;
        }
        stream.write_all(b"R\0\0\0\x08\0\0\0\x03")?;
        stream.read_exact(&mut [0])?;
        sender.send(read_message(&mut stream)?).unwrap();
        Ok(())
    });
    let repo = Repo::from("");
    let run = |query: &str, variables: &str| {
        let url = format!("postgres://u@127.0.0.1:{port}/d?{query}");
        export(&repo, &url, &format!("PGPASSWORD=marker {variables}"))
    };
    for (query, variables) in [
        ("", ""),
        ("sslmode=allow", ""),
        ("sslmode=disable", "PGSSLMODE=require"),
    ] {
        run(query, variables);
        assert!(passwords.try_recv().unwrap().ends_with(b"marker\0"));
    }
    for (query, variables, named) in [
        ("", "PGSSLMODE=require", "TLS"),
        ("", "PGSSLMODE=verify-full", ""),
        ("", "PGSSLMODE=verify-ca", "root certificate"),
        ("", "PGSSLMODE=", "PGSSLMODE"),
        ("", "PGSSLMODE=Require", "PGSSLMODE"),
        ("", "PGREQUIRESSL=1", "TLS"),
        ("", "PGSSLROOTCERT=system", ""),
        ("", "PGCHANNELBINDING=require", "channel binding"),
        ("", "PGGSSENCMODE=require", "PGGSSENCMODE"),
        ("", "PGREQUIREAUTH=scram-sha-256", "PGREQUIREAUTH"),
        ("", "PGSERVICE=ci", "PGSERVICE"),
        ("sslrootcert=system", "", ""),
        ("sslrootcert=system&sslmode=prefer", "", "sslmode"),
        ("sslmode=disable&sslmode=require", "", "TLS"),
        ("ssl%6Dode=%72equire", "", "TLS"),
        ("ssl=true", "", "TLS"),
        ("sslMode=require", "", "sslMode"),
        ("application_name=a?sslmode=require", "", "`?`"),
        ("sslcertmode=require", "", "sslcertmode"),
        ("sslnegotiation=direct", "", "sslmode"),
        ("sslpassword=marker", "", "sslpassword"),
    ] {
        let outcome = run(query, variables);
        assert!(passwords.try_recv().is_err(), "{query} {variables}");
        assert_eq!(outcome.status, Some(1));
        assert!(
            outcome.stderr.contains(named) && !outcome.stderr.contains("marker"),
            "{outcome}"
        );
    }
}

#[test]
fn a_connection_string_leaves_no_file() {
    let repo = Repo::from("");
    for store in [
        "host=nowhere dbname=results",
        "jdbc:postgresql:results",
        "'results'",
    ] {
        let import = format!("results import - --store \"{store}\"");
        assert_eq!(repo.run_with_input(&import, ROWS).status, Some(1));
    }
    assert_eq!(repo.sh("ls"), "");
}

/// The server of `tools/test-postgres`, and a repository that has copies of its certificates.
struct Setup {
    repo: Repo,
    password: String,
    port: String,
    socket_dir: String,
}

impl Setup {
    fn new() -> Setup {
        let url = variable("TAPSEL_TEST_POSTGRES");
        let parts: Vec<&str> = url.split([':', '@']).collect();
        let directory = variable("TAPSEL_TEST_CERTIFICATES");
        let repo = Repo::from(&format!(
            "cp {directory}/{{root.crt,client.crt,client.key}} .; cp root.crt 'the root.crt'
            cp client.key open.key; chmod 600 client.key; chmod 644 open.key; mkdir ../.postgresql
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other -keyout other.key -out other.crt"
        ));
        Setup {
            repo,
            password: parts[2].into(),
            port: parts[4].into(),
            socket_dir: directory,
        }
    }

    /// Whether tapsel and psql get in. `target` is like `USER@HOST?QUERY`.
    fn connect(&self, target: &str, variables: &str) -> [Outcome; 2] {
        let (server, query) = target.split_once('?').unwrap_or((target, ""));
        let url = format!("postgres://{server}:{}/postgres?{query}", self.port);
        [
            export(&self.repo, &url, variables),
            psql(&self.repo, &url, variables, "SELECT 1"),
        ]
    }

    /// Checks that tapsel and psql both get in, or are both refused, with the password in a variable.
    #[track_caller]
    fn check(&self, gets_in: bool, target: &str, variables: &str) {
        let with_password = format!("PGPASSWORD={} {variables}", self.password);
        for outcome in self.connect(target, &with_password) {
            assert_eq!(
                outcome.status == Some(0),
                gets_in,
                "{target} {variables}: {outcome}"
            );
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_mode_agrees_with_psql() {
    let setup = Setup::new();
    for mode in ["disable", "allow", "prefer", "require"] {
        setup.check(
            mode != "disable",
            &format!("encrypted@127.0.0.1?sslmode={mode}"),
            "",
        );
        setup.check(
            mode != "require",
            "plain@127.0.0.1",
            &format!("PGSSLMODE={mode}"),
        );
    }
    // The certificate is for 127.0.0.1. With `hostaddr`, the other name is never looked up.
    let misnamed = "tapsel@other.invalid?hostaddr=127.0.0.1";
    for mode in ["require", "verify-ca", "verify-full"] {
        let query = format!("sslmode={mode}");
        setup.check(mode == "require", &format!("tapsel@127.0.0.1?{query}"), "");
        setup.check(
            true,
            &format!("tapsel@127.0.0.1?{query}&sslrootcert=the%20root.crt"),
            "",
        );
        setup.check(
            false,
            &format!("tapsel@127.0.0.1?{query}"),
            "PGSSLROOTCERT=other.crt",
        );
        setup.check(
            mode != "verify-full",
            &format!("{misnamed}&{query}"),
            "PGSSLROOTCERT=root.crt",
        );
    }
    setup.check(true, "tapsel@127.0.0.1?channel_binding=require", "");
    setup.check(
        true,
        "tapsel@127.0.0.1?sslmode=require&ssl_max_protocol_version=TLSv1.2",
        "",
    );
    setup.check(
        true,
        &format!("tapsel@?host={}&sslmode=verify-full", setup.socket_dir),
        "",
    );
    setup.check(true, "", "PGHOST=127.0.0.1 PGUSER=tapsel");

    setup.repo.sh("cp other.crt ../.postgresql/root.crt");
    setup.check(false, "tapsel@127.0.0.1?sslmode=require", "");
    setup.check(true, "tapsel@127.0.0.1", "");
    setup.repo.sh("cp root.crt ../.postgresql/root.crt");
    setup.check(true, "tapsel@127.0.0.1?sslmode=verify-full", "");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn system_roots_are_checked_with_the_name() {
    let setup = Setup::new();
    for (target, roots, gets_in) in [
        ("tapsel@127.0.0.1?", "root.crt", true),
        ("tapsel@127.0.0.1?", "other.crt", false),
        (
            "tapsel@other.invalid?hostaddr=127.0.0.1&",
            "root.crt",
            false,
        ),
    ] {
        let variables = format!("PGPASSWORD={} SSL_CERT_FILE={roots}", setup.password);
        // psql has this value only from version 16.
        let [outcome, _] = setup.connect(&format!("{target}sslrootcert=system"), &variables);
        assert_eq!(
            outcome.status == Some(0),
            gets_in,
            "{target} {roots}: {outcome}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn credentials_agree_with_psql() {
    let setup = Setup::new();
    setup.check(false, "certified@127.0.0.1", "");
    setup.check(
        true,
        "certified@127.0.0.1?sslcert=client.crt&sslkey=client.key",
        "",
    );
    setup.check(
        true,
        "certified@127.0.0.1",
        "PGSSLCERT=client.crt PGSSLKEY=client.key",
    );
    setup.check(
        false,
        "certified@127.0.0.1?sslcert=client.crt&sslkey=open.key",
        "",
    );
    setup.check(
        false,
        "certified@127.0.0.1?sslcert=client.crt&sslkey=other.key",
        "",
    );
    setup
        .repo
        .sh("for end in crt key; do cp -p client.$end ../.postgresql/postgresql.$end; done");
    setup.check(true, "certified@127.0.0.1", "");

    let encoded: String = setup
        .password
        .bytes()
        .map(|byte| format!("%{byte:02x}"))
        .collect();
    setup.check(
        true,
        &format!("t%61psel:{encoded}@127.0.0.1"),
        "PGPASSWORD=wrong",
    );
    let [wrong, _] = setup.connect("tapsel:hunter2@127.0.0.1", "");
    assert!(
        wrong.stderr.contains("authentication failed") && !wrong.stderr.contains("hunter2"),
        "{wrong}"
    );

    setup.repo.write(
        "../.pgpass",
        format!(
            "*:*:*:plain:wrong\n127.0.0.1:*:*:tapsel:{}\n",
            setup.password
        ),
    );
    for (mode, gets_in) in [(644, false), (600, true)] {
        setup.repo.sh(&format!("chmod {mode} ../.pgpass"));
        setup.check(gets_in, "tapsel@127.0.0.1", "PGPASSWORD=");
    }
}

/// Starts a server that shows `NAME.crt`, and answers whoever accepts it with the error "welcome".
fn start_tls_server(directory: &Path, name: &str) -> u16 {
    #[expect(deprecated, reason = "tapsel is built with no other provider")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let file = |extension: &str| directory.join(name).with_extension(extension);
    let certificate = CertificateDer::from_pem_file(file("crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(file("key")).unwrap();
    let key = CertifiedKey::new(
        vec![certificate],
        provider.key_provider.load_private_key(key).unwrap(),
    );
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
    let config = Arc::new(config);
    start_server(move |mut stream| {
        read_message(&mut stream)?;
        stream.write_all(b"S")?;
        let connection = rustls::ServerConnection::new(config.clone()).unwrap();
        let mut stream = rustls::StreamOwned::new(connection, stream);
        read_message(&mut stream)?;
        stream.write_all(b"E\0\0\0\x1cSFATAL\0C08000\0Mwelcome\0\0")?;
        stream.flush()
    })
}

#[test]
#[ignore = "needs psql and openssl"]
fn certificates_as_people_make_them_agree_with_psql() {
    let repo = Repo::from(
        r#"request() { openssl req -newkey rsa:2048 -nodes -keyout $1.key -subj /CN=$2 "${@:3}"; }
        self_signed() { request $1 $2 -x509 -out $1.crt "${@:3}"; }
        issued() { request $1 $2 | openssl x509 -req -CA root.crt -CAkey root.key -out $1.crt "${@:3}"; }
        self_signed root root; self_signed forged root; self_signed own db.invalid; self_signed twin db.invalid
        self_signed renamed db.invalid -addext subjectAltName=DNS:other.invalid
        issued bare db.invalid; issued expired db.invalid -days -1
        issued common db.invalid -extfile <(echo basicConstraints=CA:FALSE)
        issued wild x -extfile <(echo 'subjectAltName=DNS:*.invalid,DNS:db.invalid')
        touch index; echo 01 >number
        printf '[ca]\ndefault_ca=c\n[c]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\n' >ca.conf
        ca() { openssl ca -config ca.conf -cert root.crt -keyfile root.key "$@"; }
        ca -revoke common.crt; ca -gencrl -crldays 1 -out root.crl"#,
    );
    for (server, query, is_accepted) in [
        ("own", "sslrootcert=own.crt", true),
        ("own", "sslrootcert=twin.crt", false),
        ("own", "sslrootcert=own.crt&host=other.invalid", false),
        ("renamed", "sslrootcert=renamed.crt", false),
        ("renamed", "sslrootcert=renamed.crt&sslmode=verify-ca", true),
        ("bare", "sslmode=require", true),
        ("bare", "sslrootcert=root.crt", true),
        (
            "bare",
            "sslrootcert=root.crt&ssl_max_protocol_version=TLSv1.2",
            true,
        ),
        ("bare", "sslrootcert=root.crt&host=other.invalid", false),
        ("bare", "sslrootcert=forged.crt", false),
        ("expired", "sslrootcert=root.crt", false),
        ("common", "sslrootcert=root.crt", true),
        ("common", "sslrootcert=forged.crt", false),
        ("common", "sslrootcert=root.crt&sslcrl=root.crl", false),
        ("wild", "sslrootcert=root.crt&sslcrl=root.crl", true),
        ("wild", "sslrootcert=root.crt&host=any.invalid", true),
        ("wild", "sslrootcert=root.crt&host=a.b.invalid", false),
    ] {
        let port = start_tls_server(&repo.folder, server);
        let url = format!(
            "postgres://u@db.invalid:{port}/d?hostaddr=127.0.0.1&sslmode=verify-full&{query}"
        );
        for outcome in [export(&repo, &url, ""), psql(&repo, &url, "", "SELECT 1")] {
            assert_eq!(
                outcome.stderr.contains("welcome"),
                is_accepted,
                "{server} {query}: {outcome}"
            );
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pooled_session_is_left_as_it_was_found() {
    let mut repo = Repo::from("");
    let direct = Database::Postgres.fresh(&repo);
    let pooled = direct.replace(
        &variable("TAPSEL_TEST_POSTGRES"),
        &variable("TAPSEL_TEST_PGBOUNCER"),
    );
    repo.variables.push(("TAPSEL_STORE", pooled.clone()));
    let state = || {
        let sql = "SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
            (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
            (SELECT string_agg(name || setting, ' ') FROM pg_settings)";
        psql(&repo, &pooled, "", sql).success().to_owned()
    };
    let before = state();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let repo = &repo;
            scope.spawn(move || {
                repo.record(
                    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
                    &[format!("//a:t{number} PASSED")],
                )
            });
        }
    });
    let bad_rows = [ROWS, b"abc,never"].concat();
    assert_eq!(
        repo.run_with_input("results import -", &bad_rows).status,
        Some(1)
    );
    assert_eq!(repo.stored(&["target"]).len(), 6);
    assert_eq!(state(), before);
}
