//! Throwaway databases in real engines. Each kind of server starts once for the whole test run,
//! listens only on a socket in a temporary folder, and is stopped and removed when the run ends.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use tempfile::TempDir;

use crate::harness::Ran;

pub const DIALECTS: [&str; 3] = ["postgres", "mysql", "sqlite"];

/// Runs the server until this shell's input closes, which it does however the tests end.
const KEEPER: &str = r#"
exec 3<&0
"$@" >server.log 2>&1 </dev/null 3<&- & server=$!
(read -r _ <&3; kill -s "$STOP" "$server") &
wait "$server" 2>/dev/null
cat server.log >&2
cd / && rm -rf "$FOLDER"
"#;

struct Server {
    folder: PathBuf,
    keeper: Mutex<Child>,
}

static POSTGRES: LazyLock<Server> = LazyLock::new(|| {
    let versions = fs::read_dir("/usr/lib/postgresql").expect("postgresql is installed");
    let bin = versions.map(|entry| entry.unwrap().path().join("bin")).max().unwrap();
    let program = |name: &str| bin.join(name).display().to_string();
    let server = Server::start(
        &format!("{} -D data -U postgres -A trust -E UTF8 --locale=C.UTF-8 -N", program("initdb")),
        &format!("{} -D data -h '' -k FOLDER -F", program("postgres")),
        "QUIT",
    );
    server.wait_for(&Database::named("postgres", "postgres", &server.folder));
    server
});

static MARIADB: LazyLock<Server> = LazyLock::new(|| {
    let options = "--no-defaults --datadir=FOLDER/data --tmpdir=FOLDER --innodb-log-file-size=8M \
                   --innodb-flush-log-at-trx-commit=0 --innodb-file-per-table=0 --debug-no-sync";
    let server = Server::start(
        &format!("mariadb-install-db {options} --auth-root-authentication-method=normal"),
        &format!(
            "/usr/sbin/mariadbd {options} --skip-networking --socket=FOLDER/socket \
             --character-set-server=utf8mb4"
        ),
        "KILL",
    );
    server.wait_for(&Database::named("mysql", "mysql", &server.folder));
    server
});

impl Server {
    fn start(initialise: &str, serve: &str, stop: &str) -> Self {
        // A socket's path must be short, so TMPDIR will not do.
        let folder = TempDir::with_prefix_in("casewright-db-", "/tmp").unwrap().keep();
        // Neither server runs as root.
        let as_root = fs::metadata(&folder).unwrap().uid() == 0;
        let mut user = Vec::new();
        if as_root {
            Ran::of(Command::new("chown").arg("nobody").arg(&folder)).exits(0);
            user = vec!["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"];
        }
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
        let words = |line: &str| {
            shell_words::split(&line.replace("FOLDER", folder.to_str().unwrap())).unwrap()
        };
        Ran::of(Command::new("env").args(&user).args(words(initialise)).current_dir(&folder))
            .exits(0);
        let keeper = Command::new("sh")
            .args(["-c", KEEPER, "keeper"])
            .args(&user)
            .args(words(serve))
            .envs([("STOP", Path::new(stop)), ("FOLDER", &folder)])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { folder, keeper: Mutex::new(keeper) }
    }

    fn wait_for(&self, database: &Database) {
        while database.run("SELECT 1;").code != Some(0) {
            let mut keeper = self.keeper.lock().unwrap();
            if keeper.try_wait().unwrap().is_some() {
                panic!(
                    "the server stopped: {:?}",
                    std::io::read_to_string(keeper.stderr.take().unwrap())
                );
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// An empty database of one test's own.
pub struct Database {
    dialect: &'static str,
    name: String,
    /// Of the server's socket.
    folder: PathBuf,
    scratch: TempDir,
}

impl Database {
    /// `dialect` is one of [`DIALECTS`].
    pub fn new(dialect: &'static str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = match dialect {
            "postgres" => &POSTGRES.folder,
            "mysql" => &MARIADB.folder,
            _ => return Self::named(dialect, &name, Path::new("")),
        };
        Self::named(dialect, dialect, folder).load(&format!("CREATE DATABASE {name};"));
        Self::named(dialect, &name, folder)
    }

    /// A new database into which `schema` is loaded.
    #[track_caller]
    pub fn holding(dialect: &'static str, schema: &str) -> Self {
        let database = Self::new(dialect);
        database.load(schema);
        database
    }

    fn named(dialect: &'static str, name: &str, folder: &Path) -> Self {
        Self { dialect, name: name.into(), folder: folder.into(), scratch: TempDir::new().unwrap() }
    }

    /// For `--database`.
    pub fn url(&self) -> String {
        let (name, folder) = (&self.name, self.folder.display());
        match self.dialect {
            "postgres" => format!("postgres://postgres@/{name}?host={folder}"),
            "mysql" => format!("mysql://root@localhost/{name}?socket={folder}/socket"),
            _ => format!("sqlite:{}", self.scratch.path().join(name).display()),
        }
    }

    /// The command line of the engine's own client, which stops at the first error.
    pub fn client(&self) -> Vec<String> {
        let (name, folder) = (&self.name, self.folder.display());
        let client = match self.dialect {
            "postgres" => format!("psql -XqAt -v ON_ERROR_STOP=1 -h {folder} -U postgres {name}"),
            "mysql" => format!(
                "mariadb --no-defaults -NBr --default-character-set=utf8mb4 -S {folder}/socket \
                 -u root {name}"
            ),
            _ => format!(
                "sqlite3 -bail -init /dev/null -cmd 'PRAGMA foreign_keys=ON' '{}'",
                self.scratch.path().join(name).display()
            ),
        };
        shell_words::split(&client).unwrap()
    }

    /// Gives `script` to that client.
    pub fn run(&self, script: &str) -> Ran {
        let input = self.scratch.path().join("input.sql");
        fs::write(&input, script).unwrap();
        let mut command = Command::new("env");
        command.args(self.client());
        Ran::of(command.stdin(File::open(input).unwrap()))
    }

    /// Runs a script that must succeed, and returns what it printed, less the last line break.
    #[track_caller]
    pub fn load(&self, script: &str) -> String {
        self.run(script).exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn count(&self, table: &str) -> usize {
        self.load(&format!("SELECT count(*) FROM {table};")).parse().unwrap()
    }
}
