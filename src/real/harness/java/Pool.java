// The JDK's pools.

/** The system properties `poolN.*`, which are the scenario's table for that pool. */
record Settings(int pool) {
    String name(String key) { return "pool" + pool + "." + key; }

    String text(String key) { return System.getProperty(name(key)); }

    Integer integer(String key) { return Integer.getInteger(name(key)); }

    long time(String key) { return Long.getLong(name(key)); }

    boolean flag(String key) { return Boolean.getBoolean(name(key)); }
}

/** What a pool runs: a job, or the completion of a sync_wait. */
record Item(Attempt attempt, int pool, Runnable work, long order) implements Runnable, Comparable<Item> {
    // A thread counts as running once, however many jobs it has inlined.
    static final ThreadLocal<Boolean> isCounted = ThreadLocal.withInitial(() -> false);

    Item(Attempt attempt, int pool, Runnable work) { this(attempt, pool, work, Clock.order.getAndIncrement()); }

    public void run() {
        boolean counts = work instanceof Job && pool == 0 && !isCounted.get();
        if (counts) count(true);
        work.run();
        if (counts) count(false);
    }

    void count(boolean runs) {
        isCounted.set(runs);
        attempt.count(Harness.running, runs ? 1 : -1);
    }

    /** Rejects the whole task. Its job then only gives back what it holds. */
    void refuse() {
        attempt.reject();
        work.run();
    }

    public int compareTo(Item other) {
        int byPriority = Long.compare(other.attempt.workload.priority, attempt.workload.priority);
        return byPriority != 0 ? byPriority : Long.compare(order, other.order);
    }
}

record Pool(Executor executor, LongSupplier pending) {
    static volatile int threads;

    static Pool create(Settings settings) {
        ThreadFactory factory = worker -> {
            countThreads(settings, 1);
            return new Thread(() -> {
                worker.run();
                countThreads(settings, -1);
            });
        };
        return switch (settings.text("policy")) {
            case "java" -> threadPool(settings, factory);
            case "tomcat" -> Harness.server.createPool(settings, factory);
            default -> forkJoin(settings);
        };
    }

    static Pool threadPool(Settings settings, ThreadFactory factory) {
        int capacity = Objects.requireNonNullElse(settings.integer("queue_capacity"), Integer.MAX_VALUE);
        BlockingQueue<Runnable> queue = settings.text("queue_order").equals("priority") ? new PriorityBlockingQueue<>()
            : capacity == 0 ? new SynchronousQueue<>(settings.flag("fair"))
            : new LinkedBlockingQueue<>(capacity);
        String handler = settings.text("on_full");
        var executor = new ThreadPoolExecutor(settings.integer("min_threads"), settings.integer("max_threads"),
            settings.time("idle_timeout"), NANOSECONDS, queue, factory, (item, full) -> onFull(handler, item, full));
        executor.allowCoreThreadTimeOut(settings.flag("retire_min_threads"));
        return new Pool(executor, queue::size);
    }

    /** The JDK's four handlers, except that the caller learns of every task that is dropped. */
    static void onFull(String handler, Runnable offered, ThreadPoolExecutor executor) {
        if (handler.equals("caller-runs") && offered instanceof Item item) {
            if (Thread.currentThread() == Clock.thread) new Thread(item.work()).start();
            else item.work().run();
        } else if (handler.equals("discard-oldest")) {
            if (executor.getQueue().poll() instanceof Item oldest) oldest.refuse();
            executor.execute(offered);
        } else {
            throw new RejectedExecutionException();
        }
    }

    /** Built as the common pool is. */
    static Pool forkJoin(Settings settings) {
        ForkJoinPool.ForkJoinWorkerThreadFactory factory = owner -> {
            countThreads(settings, 1);
            return new ForkJoinWorkerThread(owner) {
                protected void onTermination(Throwable error) { countThreads(settings, -1); }
            };
        };
        int parallelism = settings.integer("parallelism");
        var executor = new ForkJoinPool(parallelism, factory, null, false, 0, parallelism + settings.integer("max_spares"),
            1, null, Math.max(1, settings.time("idle_timeout")), NANOSECONDS);
        return new Pool(executor, () -> executor.getQueuedTaskCount() + executor.getQueuedSubmissionCount());
    }

    static synchronized void countThreads(Settings settings, int change) {
        if (settings.pool() == 0) new FeedRecord("threads", Clock.now()).with("count", threads += change).print();
    }
}
