//! `sim new --from` on files without requests: configuration, thread dumps and errors.

use serde_json::{Value, json};

use crate::compare::words;
use crate::drafts::draft_of;
use crate::support::{Sandbox, repo};

const WORK: &str = "--rate 5 --block 100ms --duration 10s";
const DEPLOYMENT: &str = "apiVersion: v1
kind: Secret
stringData: { password: secret }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: shop }
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: proxy
          resources: { limits: { cpu: 100m } }
        - name: shop
          image: registry.example.com/shop
          resources: { limits: { cpu: 1500m } }
          readinessProbe: { tcpSocket: { port: 80 } }
          livenessProbe: { httpGet: { path: /secret }, periodSeconds: 5 }
          env:
            - { name: PASSWORD, value: secret }
            - { name: DOTNET_ThreadPool_ForceMinWorkerThreads, value: '40' }
";

fn scenario(name: &str, text: &str) -> Value {
    draft_of(&[(name, text.as_bytes())], WORK).1
}

fn diagnosis(text: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("file", text);
    let told = sandbox.ok(&words("new --from file"));
    assert!(told.contains("--rate") && !sandbox.path("scenario.toml").exists(), "{told}");
    told
}

#[test]
fn springs_settings_are_read_in_any_spelling_and_nothing_else_is() {
    let properties = "# server.tomcat.threads.max=1\r\nserver.tomcat.threads.max = 50\r\nspring.datasource.password=secret\r\n\
        spring.datasource.hikari.maximumPoolSize:${POOL:7}\r\nspring.datasource.hikari.connection-timeout=2500\r\n";
    let yaml = "server.tomcat:\n  threads: { max: 50 }\nspring:\n  datasource:\n    password: secret\n    hikari:\n      \
        maximum-pool-size: 7\n      connection-timeout: 2500\n---\nspring.config.activate.on-profile: test\nserver.tomcat.threads.max: 2\n";
    for (name, text) in
        [("application.properties", properties), ("application.yml", yaml), ("pasted", yaml)]
    {
        let found = scenario(name, text);
        assert_eq!(
            [
                &found["server"]["kind"],
                &found["pool"]["max_threads"],
                &found["resources"]["db"]["capacity"],
                &found["workload"][0]["steps"][0]["timeout"]
            ],
            [&json!("tomcat"), &json!(50), &json!(7), &json!("2500ms")]
        );
    }
    let on_virtual_threads = scenario(
        "a.properties",
        "spring.threads.virtual.enabled=true\nserver.tomcat.threads.max=50",
    );
    assert_eq!(on_virtual_threads["pool"]["policy"], "virtual");
}

#[test]
fn a_runtimeconfig_gives_the_version_and_the_minimum() {
    let text = r#"{ "runtimeOptions": { "tfm": "net8.0", "configProperties": { "System.Threading.ThreadPool.MinThreads": 64, "Key": "secret" } } }"#;
    let found = scenario("shop.runtimeconfig.json", text);
    assert_eq!([&found["pool"]["version"], &found["pool"]["min_threads"]], [8, 64]);
}

#[test]
fn a_deployment_gives_the_fleet_the_limit_and_the_probes_that_need_a_thread() {
    let found = scenario("shop.yaml", DEPLOYMENT);
    assert_eq!(
        (&found["fleet"]["replicas"], &found["machine"]["cpu_limit"]),
        (&json!(3), &json!(1.5))
    );
    assert_eq!(
        found["fleet"]["liveness"],
        json!({ "every": "5s", "timeout": "1s", "failures": 3 })
    );
    assert!(found["fleet"]["readiness"].is_null());
    assert_eq!(found["pool"]["min_threads"], 0x40);
}

#[test]
fn bad_configuration_is_refused_without_quoting_it() {
    let sandbox = Sandbox::new();
    let bomb = (1..12).fold("a0: &a0 [secret]\n".to_owned(), |text, n| {
        text + &format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))
    });
    for text in ["spring:\n  password: secret\n   x: [\n", &bomb, &"[".repeat(5000)] {
        sandbox.write("a.yml", text);
        let refused = sandbox.sim(&words("new --from a.yml"));
        assert!(
            refused.code == Some(2)
                && refused.stderr.contains("a.yml")
                && !refused.stderr.contains("secret"),
            "{refused:?}"
        );
    }
    sandbox.write("a.yml", "# padding\n".repeat(200_000));
    sandbox.refused(&words("new --from a.yml"), &["limit of 1 MiB"]);
}

#[test]
fn each_error_gives_its_pool() {
    for (text, kind, capacity) in [
        (
            "HikariPool-1 - Connection is not available, request timed out after 3001ms (total=8, active=8, idle=0, waiting=36)",
            "hikari",
            8,
        ),
        (
            "HikariPool-1 - Connection is not available, request timed out after 30000ms.",
            "hikari",
            10,
        ),
        (
            "The connection pool has been exhausted, either raise\n'Max Pool Size' (currently 20) or 'Timeout' (currently 15 seconds)",
            "npgsql",
            20,
        ),
        (
            "Timeout expired.  The timeout period elapsed prior to obtaining a connection from the pool.",
            "sqlclient",
            100,
        ),
        (
            "QueuePool limit of size 5 overflow 2 reached, connection timed out, timeout 30.00",
            "sqlalchemy",
            7,
        ),
    ] {
        assert!(diagnosis(text).contains("no free connection"));
        let pool = &scenario("error.txt", text)["resources"]["db"];
        assert_eq!((&pool["kind"], &pool["capacity"]), (&json!(kind), &json!(capacity)));
    }
    let unreachable = diagnosis(
        "Connection is not available, request timed out after 30000ms (total=0, active=0, idle=0, waiting=1)",
    );
    assert!(unreachable.contains("could not open one"), "{unreachable}");
}

#[test]
fn a_timeout_of_redis_shows_whether_the_pool_starved() {
    let text = std::fs::read_to_string(repo("tests/data/faults/drafts/redis-timeout.txt")).unwrap();
    let told = diagnosis(&text);
    assert!(
        ["147 busy", "minimum of 2", "1,630", "is starved"].iter().all(|part| told.contains(part)),
        "{told}"
    );
    assert!(diagnosis(text.replace("Min=2,", "Min=200,")).contains("not starved"));
}

#[test]
fn a_thread_dump_counts_what_the_workers_do() {
    let told = diagnosis(
        std::fs::read(repo("tests/data/trials/tomcat-connections/threads.txt.gz")).unwrap(),
    );
    assert!(told.contains("Of 50 workers, 45 waited for a connection, 5 ran a query"), "{told}");
    let thread = |frame: &str| {
        format!(
            "Thread (0x1F):\n  [Native Frames]\n  System.Private.CoreLib!System.Threading.{frame}()\n"
        )
    };
    let worker = thread("Tasks.Task.InternalWaitCore")
        + "  System.Private.CoreLib!System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart()\n";
    let told = diagnosis(thread("Tasks.Task.InternalWaitCore") + &worker.repeat(12));
    assert!(
        told.contains("Of 12 workers, 12 blocked on a task") && told.contains("starves"),
        "{told}"
    );
}

#[test]
fn a_sidecar_is_not_taken_for_the_service() {
    let unnamed = DEPLOYMENT.replace("- name: shop", "- name: app");
    let plain = unnamed.replace("DOTNET_", "OTHER_");
    for text in [unnamed, plain] {
        assert_eq!(scenario("shop.yaml", &text)["machine"]["cpu_limit"], 1.5);
    }
}

#[test]
fn a_variable_overrides_a_file_in_either_order() {
    let file = r#"{ "runtimeOptions": { "configProperties": { "System.Threading.ThreadPool.MinThreads": 8 } } }"#;
    let files = [("shop.yaml", DEPLOYMENT.as_bytes()), ("runtimeconfig.json", file.as_bytes())];
    for files in [files, [files[1], files[0]]] {
        assert_eq!(draft_of(&files, WORK).1["pool"]["min_threads"], 0x40);
    }
}

#[test]
fn a_connection_string_gives_its_pools_size() {
    let text = r#"// .NET allows comments, and a comma at the end.
        { "Url": "http://shop", /* "ConnectionStrings": { "Old": "Max Pool Size=9" }, */
          "ConnectionStrings": { "Db": "Host=db;Password=secret;Minimum Pool Size=5;Maximum Pool Size=15", } }"#;
    let found = &scenario("appsettings.json", text)["resources"]["db"];
    assert_eq!(
        [&found["kind"], &found["min"], &found["capacity"]],
        [&json!("npgsql"), &json!(5), &json!(15)]
    );
}

#[test]
fn a_database_that_refuses_connections_is_not_called_a_small_pool() {
    let error = "Caused by: java.sql.SQLTransientConnectionException: HikariPool-1 - Connection is not available, request timed out after 30000ms (total=3, active=3, idle=0, waiting=30)\n";
    let frames = "\tat com.example.Orders.place(Orders.java:12)\n".repeat(30);
    let cause =
        "Caused by: org.postgresql.util.PSQLException: FATAL: sorry, too many clients already";
    assert!(diagnosis(format!("{error}{frames}{cause}")).contains("failed to open"));
    assert!(diagnosis(format!("{error}{frames}{error}")).contains("no free connection"));
    // Five connections are needed. The pool may have ten, and the database gives three.
    let (draft, _) = draft_of(
        &[("error", format!("{error}{cause}").as_bytes())],
        "--cores 2 --rate 50 --block 100ms --duration 10s",
    );
    let (said, _) = crate::explanations::run(&draft, "--no-charts");
    assert!(
        said.contains("--set resources.database.capacity=")
            && !said.contains("resources.db.capacity ="),
        "{said}"
    );
}
