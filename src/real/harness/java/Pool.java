// The JDK's pools. The system properties `pool.*` are the scenario's [pool] table.

/** What a pool runs: a job, or the completion of a sync_wait. */
record Item(Attempt attempt, Runnable work, long order) implements Runnable, Comparable<Item> {
    Item(Attempt attempt, Runnable work) { this(attempt, work, Clock.order.getAndIncrement()); }

    public void run() {
        int counted = work instanceof Job ? 1 : 0;
        attempt.count(Harness.running, counted);
        work.run();
        attempt.count(Harness.running, -counted);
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

    static Pool create() { return setting("policy").equals("java") ? threadPool() : forkJoin(); }

    static Pool threadPool() {
        int capacity = Integer.getInteger("pool.queue_capacity", Integer.MAX_VALUE);
        BlockingQueue<Runnable> queue = setting("queue_order").equals("priority") ? new PriorityBlockingQueue<>()
            : capacity == 0 ? new SynchronousQueue<>(Boolean.getBoolean("pool.fair"))
            : new LinkedBlockingQueue<>(capacity);
        ThreadFactory factory = worker -> {
            countThreads(1);
            return new Thread(() -> {
                worker.run();
                countThreads(-1);
            });
        };
        var executor = new ThreadPoolExecutor(Integer.getInteger("pool.min_threads"),
            Integer.getInteger("pool.max_threads"), Long.getLong("pool.idle_timeout"), NANOSECONDS,
            queue, factory, (item, full) -> onFull((Item) item, full));
        executor.allowCoreThreadTimeOut(Boolean.getBoolean("pool.retire_min_threads"));
        return new Pool(executor, queue::size);
    }

    /** The JDK's four handlers, except that the caller learns of every task that is dropped. */
    static void onFull(Item item, ThreadPoolExecutor executor) {
        switch (setting("on_full")) {
            case "caller-runs" -> {
                if (Thread.currentThread() == Clock.thread) new Thread(item.work()).start();
                else item.work().run();
            }
            case "discard-oldest" -> {
                if (executor.getQueue().poll() instanceof Item oldest) oldest.refuse();
                executor.execute(item);
            }
            default -> item.refuse();
        }
    }

    /** Built as the common pool is. */
    static Pool forkJoin() {
        ForkJoinPool.ForkJoinWorkerThreadFactory factory = owner -> {
            countThreads(1);
            return new ForkJoinWorkerThread(owner) {
                protected void onTermination(Throwable error) { countThreads(-1); }
            };
        };
        int parallelism = Integer.getInteger("pool.parallelism");
        var executor = new ForkJoinPool(parallelism, factory, null, false, 0,
            parallelism + Integer.getInteger("pool.max_spares"), 1, null,
            Math.max(1, Long.getLong("pool.idle_timeout")), NANOSECONDS);
        return new Pool(executor, () -> executor.getQueuedTaskCount() + executor.getQueuedSubmissionCount());
    }

    static synchronized void countThreads(int change) {
        new FeedRecord("threads", Clock.now()).with("count", threads += change).print();
    }

    static String setting(String key) { return System.getProperty("pool.".concat(key)); }
}
