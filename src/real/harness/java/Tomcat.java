// Tomcat with one servlet, which runs the attempt that the path names. ../relay.rs is its client.
// This file is appended only if Tomcat is wanted, so it spells out the packages.

class EmbeddedTomcat extends jakarta.servlet.http.HttpServlet implements Server {
    static final int HEALTH_CHECK = 0, HEALTH_CHECKS = 3;

    // An attempt is in the first until its handler starts, and in the second until its client is done.
    final Map<Integer, Attempt> unhandled = new ConcurrentHashMap<>(), unanswered = new ConcurrentHashMap<>();
    final Semaphore healthy = new Semaphore(0);
    int lastKey, port;

    /** Built as a connector builds its own. */
    public Pool createPool(Settings settings, ThreadFactory factory) {
        var queue = new org.apache.tomcat.util.threads.TaskQueue(settings.integer("queue_capacity"));
        var executor = new org.apache.tomcat.util.threads.ThreadPoolExecutor(settings.integer("min_threads"),
            settings.integer("max_threads"), settings.time("idle_timeout"), NANOSECONDS, queue, factory);
        queue.setParent(executor);
        return new Pool(executor, queue::size);
    }

    public void start() throws Exception {
        java.util.logging.Logger.getLogger("").setLevel(java.util.logging.Level.SEVERE);
        var tomcat = new org.apache.catalina.startup.Tomcat();
        tomcat.setBaseDir(System.getProperty("tomcat.folder"));
        tomcat.setPort(0);
        var connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setAsyncTimeout(0);
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("connector.")) connector.setProperty(name.split("\\.")[1], System.getProperty(name));
        }
        connector.getProtocolHandler().setExecutor(Harness.pools.get(0).executor());
        var context = tomcat.addContext("", null);
        org.apache.catalina.startup.Tomcat.addServlet(context, "harness", this).setAsyncSupported(true);
        context.addServletMappingDecoded("/*", "harness");
        tomcat.start();
        port = connector.getLocalPort();
        for (int check = 0; check < HEALTH_CHECKS; check++) {
            FeedRecord.request(port, HEALTH_CHECK, Plan.NEVER);
            healthy.acquire();
        }
    }

    public void send(Attempt attempt) {
        unhandled.put(++lastKey, attempt);
        unanswered.put(lastKey, attempt);
        FeedRecord.request(port, lastKey, attempt.workload.timeout);
    }

    public void onResponse(PlanRecord response) {
        int key = response.integer("key");
        if (key == HEALTH_CHECK) healthy.release();
        Attempt attempt = unanswered.remove(key);
        if (attempt == null) return;
        attempt.answer(response.choice("outcome", Outcome.values()));
        Harness.endJob();
    }

    protected void service(jakarta.servlet.http.HttpServletRequest request, jakarta.servlet.http.HttpServletResponse response) {
        response.setContentLength(0);
        Attempt attempt = unhandled.remove(Integer.valueOf(request.getPathInfo().substring(1)));
        if (attempt == null) return;
        var done = new CompletableFuture<Outcome>();
        attempt.response = done;
        attempt.count(Harness.live, 1);
        new Item(attempt, 0, attempt.newJob()).run();
        var later = done.isDone() ? null : request.startAsync();
        done.thenAccept(outcome -> {
            response.setStatus(outcome == Outcome.COMPLETED ? 200 : outcome == Outcome.REJECTED ? 503 : 500);
            if (later != null) later.complete();
        });
    }
}
