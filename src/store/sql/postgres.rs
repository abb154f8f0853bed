//! A store on a PostgreSQL server.

use std::cell::RefCell;
use std::sync::mpsc;
use std::time::Duration;

use foldhash::HashMap;
use itertools::Itertools;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::private::BytesMut;
use postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use postgres::{Client, Config, Statement};

use super::{Connection, EachRow, Row, Value, damaged, tls};
use crate::error::{Error, Result};
use crate::store::Location;

/// Unless the URL has a `connect_timeout`.
const CONNECTING_TIME: Duration = Duration::from_secs(5);
/// A connection that has gone dead fails after about this long.
const SILENCE: Duration = Duration::from_secs(30);

pub struct Postgres {
    client: RefCell<Client>,
    statements: RefCell<HashMap<String, Statement>>,
}

impl Postgres {
    pub fn open(url: &str, patience: Duration) -> Result<Postgres> {
        let (url, connector) = tls::connector(url)?;
        let mut config: Config = url.parse().map_err(|_| Location::malformed())?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        config
            .application_name("tapsel")
            .tcp_user_timeout(SILENCE)
            .keepalives_idle(SILENCE);
        // The library's own limit does not cover a server that accepts and then says nothing.
        let limit = config
            .get_connect_timeout()
            .copied()
            .unwrap_or(CONNECTING_TIME);
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(config.connect(connector)).ok());
        let silent = |_| failure(&format!("no answer in {} s", limit.as_secs()));
        let client = receiver
            .recv_timeout(limit)
            .map_err(silent)?
            .map_err(problem)?;
        let postgres = Postgres {
            client: client.into(),
            statements: RefCell::default(),
        };
        postgres
            .run_script(&format!(
                "SET lock_timeout = {}",
                patience.as_millis().max(1)
            ))
            .map(|()| postgres)
    }

    fn prepare(&self, sql: &str) -> Result<Statement> {
        let mut statements = self.statements.borrow_mut();
        if !statements.contains_key(sql) {
            statements.insert(
                sql.into(),
                self.client.borrow_mut().prepare(sql).map_err(problem)?,
            );
        }
        Ok(statements[sql].clone())
    }
}

fn failure(why: &str) -> Error {
    Error::store(format!("cannot use the PostgreSQL store: {why}"))
        .hint("check the server, and TAPSEL_STORE or --store")
}

fn problem(error: postgres::Error) -> Error {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        (*error).source()
    });
    failure(
        &error
            .as_db_error()
            .map_or_else(|| causes.join(": "), |error| error.message().into()),
    )
}

impl Connection for Postgres {
    fn begin(&self) -> &'static str {
        // The lock's number is "tapsel" in ASCII. Each later statement must see what the last holder wrote.
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(127961847260524)"
    }

    fn count_tables(&self) -> &'static str {
        "SELECT count(*) FROM pg_tables WHERE tablename = $1::text AND schemaname = current_schema()"
    }

    fn run_script(&self, sql: &str) -> Result<()> {
        self.client
            .borrow_mut()
            .batch_execute(&sql.replace(" WITHOUT ROWID", ""))
            .map_err(problem)
    }

    fn execute(&self, sql: &str, values: &[Value]) -> Result<u64> {
        let (statement, values) = (
            self.prepare(sql)?,
            values.iter().map(|value| value as _).collect_vec(),
        );
        self.client
            .borrow_mut()
            .execute(&statement, &values)
            .map_err(problem)
    }

    fn query(&self, sql: &str, values: &[Value], each: &mut EachRow) -> Result<()> {
        let statement = self.prepare(sql)?;
        let mut client = self.client.borrow_mut();
        let mut rows = client.query_raw(&statement, values).map_err(problem)?;
        while let Some(row) = rows.next().map_err(problem)? {
            each(&row)?;
        }
        Ok(())
    }
}

impl Row for postgres::Row {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        let value = match *self.columns().get(column).ok_or_else(damaged)?.type_() {
            Type::INT8 => self.try_get::<_, Option<i64>>(column).map(Value::from),
            Type::FLOAT8 => self.try_get::<_, Option<f64>>(column).map(Value::from),
            Type::BYTEA => self.try_get(column).map(Value::Bytes),
            _ => self.try_get::<_, Option<&str>>(column).map(Value::from),
        };
        value.map_err(|_| damaged())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        wanted: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Value::Null => Ok(IsNull::Yes),
            Value::Integer(number) => number.to_sql_checked(wanted, out),
            Value::Real(number) => number.to_sql_checked(wanted, out),
            Value::Text(text) => text.to_sql_checked(wanted, out),
            Value::Bytes(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
