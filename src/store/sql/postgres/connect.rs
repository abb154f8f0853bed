//! Opens a connection as libpq would.
//!
//! The options may name several servers, which are tried in turn. Under `sslmode=allow` or `prefer`,
//! a server that rejects one kind of connection is tried again with the other.

use std::net::IpAddr;
use std::sync::mpsc;
use std::time::Duration;

use postgres::config::{
    self, ChannelBinding, LoadBalanceHosts, SslNegotiation, TargetSessionAttrs,
};
use postgres::error::SqlState;
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::{cannot_use, client_error, describe};
use super::options::Options;
use super::password_file::{Login, find_password};
use super::tls::{self, SslMode};
use crate::error::{Context, ErrorKind, Result};

const DEFAULT_PORT: u16 = 5432;
/// libpq has no limit by default, but `affected` must go on without a store that does not answer.
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// By default, a connection that has gone dead fails after about this long.
const MAX_SILENCE: Duration = Duration::from_secs(30);

/// One server to try.
struct Server {
    /// A host's name or address, or the directory of a Unix socket.
    host: String,
    /// Where to connect in place of looking `host` up.
    address: Option<IpAddr>,
    port: u16,
}

/// Connects to the first server that lets tapsel in. The error is that of the last one.
pub fn connect(options: &Options) -> Result<Client> {
    let config = shared_config(options)?;
    let mode = SslMode::read(options)?;
    let mut servers = servers(options)?;
    if config.get_load_balance_hosts() == LoadBalanceHosts::Random {
        fastrand::shuffle(&mut servers);
    }
    let mut last_error = cannot_use("its URL names no host")
        .hint("put the host in the URL or in PGHOST; for a Unix socket, add ?host=DIRECTORY");
    for server in &servers {
        match connect_to(server, config.clone(), mode, options) {
            Ok(client) => return Ok(client),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// Pairs up the lists of hosts, addresses and ports. One port may stand for all.
fn servers(options: &Options) -> Result<Vec<Server>> {
    let hosts = options.list("host");
    let addresses = options.list("hostaddr");
    let ports = options.list("port");
    let count = hosts.len().max(addresses.len());
    if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
        return Err(options.invalid("hostaddr", "one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(options.invalid("port", "one port, or one for each host"));
    }
    let mut servers = Vec::new();
    for index in 0..count {
        let address_text = addresses.get(index).copied().unwrap_or_default();
        let host = match hosts.get(index).copied() {
            None | Some("") => address_text,
            Some(host) => host,
        };
        if host.is_empty() {
            return Err(options.invalid("host", "a list with no empty item"));
        }
        let address = match address_text.parse() {
            Ok(address) => Some(address),
            Err(_) if address_text.is_empty() => None,
            Err(_) => return Err(options.invalid("hostaddr", "an IP address")),
        };
        let port = match ports.get(index).or(ports.first()).copied() {
            None | Some("") => Ok(DEFAULT_PORT),
            Some(port) => port.trim().parse(),
        };
        servers.push(Server {
            host: host.to_owned(),
            address,
            port: port.map_err(|_| options.invalid("port", "a number up to 65535"))?,
        });
    }
    Ok(servers)
}

/// The client library's settings that are the same for every server.
fn shared_config(options: &Options) -> Result<Config> {
    let mut config = Config::new();
    if let Some(user) = options.text("user") {
        config.user(user);
    }
    if let Some(password) = options.text("password") {
        config.password(password);
    }
    if let Some(database) = options.text("dbname") {
        config.dbname(database);
    }
    if let Some(server_options) = options.text("options") {
        config.options(server_options);
    }
    let fallback_name = options
        .text("fallback_application_name")
        .unwrap_or("tapsel");
    config.application_name(options.text("application_name").unwrap_or(fallback_name));

    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = options.choice("channel_binding", &bindings)? {
        config.channel_binding(binding);
    }
    let negotiations = [
        ("postgres", SslNegotiation::Postgres),
        ("direct", SslNegotiation::Direct),
    ];
    if let Some(negotiation) = options.choice("sslnegotiation", &negotiations)? {
        config.ssl_negotiation(negotiation);
    }
    let sessions = [
        ("any", TargetSessionAttrs::Any),
        ("read-write", TargetSessionAttrs::ReadWrite),
        ("read-only", TargetSessionAttrs::ReadOnly),
    ];
    if let Some(session) = options.choice("target_session_attrs", &sessions)? {
        config.target_session_attrs(session);
    }
    let orders = [
        ("disable", LoadBalanceHosts::Disable),
        ("random", LoadBalanceHosts::Random),
    ];
    if let Some(order) = options.choice("load_balance_hosts", &orders)? {
        config.load_balance_hosts(order);
    }
    set_timeouts(&mut config, options)?;
    Ok(config)
}

/// Sets how long connecting may take, and how a dead connection is noticed.
fn set_timeouts(config: &mut Config, options: &Options) -> Result<()> {
    // Zero or less asks for the default.
    let positive = |name: &str| -> Result<Option<u64>> {
        let number = options.number::<i32>(name)?.unwrap_or(0);
        Ok(if number > 0 {
            Some(number as u64)
        } else {
            None
        })
    };
    let connect_timeout = positive("connect_timeout")?.map(Duration::from_secs);
    config.connect_timeout(connect_timeout.unwrap_or(DEFAULT_CONNECT_TIMEOUT));
    let user_timeout = positive("tcp_user_timeout")?.map(Duration::from_millis);
    config.tcp_user_timeout(user_timeout.unwrap_or(MAX_SILENCE));
    config.keepalives(options.number::<i32>("keepalives")? != Some(0));
    let idle = positive("keepalives_idle")?.map(Duration::from_secs);
    config.keepalives_idle(idle.unwrap_or(MAX_SILENCE));
    if let Some(seconds) = positive("keepalives_interval")? {
        config.keepalives_interval(Duration::from_secs(seconds));
    }
    if let Some(count) = positive("keepalives_count")? {
        config.keepalives_retries(count as u32);
    }
    Ok(())
}

/// Connects to one server, within the time limit.
fn connect_to(
    server: &Server,
    mut config: Config,
    mode: SslMode,
    options: &Options,
) -> Result<Client> {
    config.host(&server.host).port(server.port);
    if let Some(address) = server.address {
        config.hostaddr(address);
    }
    // Like libpq, tapsel never uses TLS on a Unix socket, which does not leave the machine.
    let is_socket = cfg!(unix) && server.host.starts_with('/') && server.address.is_none();
    let mode = if is_socket { SslMode::Disable } else { mode };
    let connector = tls::connector(options, mode)?;

    let mut password_file_error = None;
    if config.get_password().is_none() {
        let user = options.text("user");
        let login = Login {
            host: &server.host,
            port: server.port,
            database: options.text("dbname").or(user).unwrap_or_default(),
            user,
        };
        match find_password(options, &login) {
            Ok(Some(password)) => {
                config.password(password);
            }
            Ok(None) => {}
            Err(error) => password_file_error = Some(error),
        }
    }

    // The client library's own limit does not cover a server that accepts and then says nothing.
    let limit = *config
        .get_connect_timeout()
        .unwrap_or(&DEFAULT_CONNECT_TIMEOUT);
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(negotiate(config, mode, connector)).ok())
        .context(ErrorKind::Io, "cannot start a thread")?;
    let Ok(result) = receiver.recv_timeout(limit) else {
        return Err(cannot_use(format!("no answer in {} s", limit.as_secs())));
    };
    result.map_err(|error| match password_file_error {
        Some(cause) => error.detail(cause.message).hint(cause.hint),
        None => error,
    })
}

/// Connects with or without TLS, and tries the other way if the mode allows that.
fn negotiate(mut config: Config, mode: SslMode, connector: MakeRustlsConnect) -> Result<Client> {
    config.ssl_mode(match mode {
        SslMode::Disable | SslMode::Allow => config::SslMode::Disable,
        SslMode::Prefer => config::SslMode::Prefer,
        SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => config::SslMode::Require,
    });
    let first_error = match config.connect(connector.clone()) {
        Ok(client) => return Ok(client),
        Err(error) => error,
    };
    // libpq also falls back to plain text after a wrong password or a failed handshake. tapsel does
    // so only when pg_hba.conf turns the connection down, so that a mistake exposes no password.
    let is_turned_down = first_error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION);
    config.ssl_mode(match mode {
        SslMode::Allow if first_error.as_db_error().is_some() => config::SslMode::Require,
        SslMode::Prefer if is_turned_down => config::SslMode::Disable,
        _ => return Err(client_error(first_error)),
    });
    config.connect(connector).map_err(|second_error| {
        let second = describe(&second_error);
        client_error(first_error).detail(format!("on a second try: {second}"))
    })
}
