// Runs the plan on standard input on a real pool, and prints what happens. ../plan.rs writes the
// plan and ../feed.rs reads the lines. Times are in nanoseconds, and the system properties
// `pool.*` are the scenario's [pool] table. One file, so that `java` can launch its source.

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.*;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.*;
import java.util.stream.IntStream;

public class Harness {
    static final long NEVER = Long.MAX_VALUE, PULSE_PERIOD = 100_000_000;
    // A closed user who is rejected comes back no sooner than this.
    static final long REJECTION_ROUND_TRIP = 1_000_000;

    static final DataInputStream plan = new DataInputStream(new BufferedInputStream(System.in));
    static final PrintWriter output = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out), 1 << 16));
    // Of the foreground: jobs planned or under way, those only planned, threads in one, steps begun.
    static final AtomicLong live = new AtomicLong(1), planned = new AtomicLong();
    static final AtomicLong running = new AtomicLong(), steps = new AtomicLong();
    // Steps under way that end by themselves: in the foreground, and in the background.
    static final AtomicLongArray waits = new AtomicLongArray(2);
    static long sampleInterval, duration;
    static List<Semaphore> permits;
    static Pool pool;

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            exit(1);
        });
        sampleInterval = readLong();
        duration = readLong();
        permits = readList(index -> new Semaphore(readInt(), true));
        List<Workload> workloads = readList(Workload::new);
        new Thread(() -> {
            new Scanner(plan).hasNext();
            exit(1);
        }).start();
        pool = Pool.create();
        Clock.useCpu(1);
        Clock.cpuTime.set(0);
        // The compiler's garbage would otherwise be collected during the run.
        System.gc();

        Clock.start();
        sample(0);
        workloads.forEach(Workload::open);
        endJob();
        if (duration != NEVER) Clock.at(duration - 1, () -> end(duration));
        Clock.at(PULSE_PERIOD, Harness::pulse);
        Clock.run();
    }

    static void print(String word, long... numbers) {
        StringBuilder line = new StringBuilder(word);
        for (long number : numbers) line.append(' ').append(number);
        output.println(line);
    }

    static void endJob() {
        if (live.decrementAndGet() == 0 && duration == NEVER) end(Clock.now());
    }

    // A row shows the state just before the events of its instant, the end among them.
    static void sample(long time) {
        print("sample", time, Pool.threads, running.get(), pool.pending().getAsLong(), Clock.cpuTime.get());
        Clock.at(time + sampleInterval - 2, () -> sample(time + sampleInterval));
    }

    static void pulse() {
        long now = Clock.now(), jobs = live.get() - planned.get(), pending = pool.pending().getAsLong();
        print("pulse", now, Pool.threads, pending, jobs, steps.get(), waits.get(0), waits.get(1));
        Clock.printHost(now);
        output.flush();
        Clock.at(now + PULSE_PERIOD, Harness::pulse);
    }

    static void end(long time) {
        Clock.printHost(time);
        print("end", time);
        exit(0);
    }

    static void exit(int status) {
        output.flush();
        Runtime.getRuntime().halt(status);
    }

    static long readLong() {
        try {
            return Long.reverseBytes(plan.readLong());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static int readInt() { return (int) readLong(); }

    static <T> List<T> readList(IntFunction<T> read) { return IntStream.range(0, readInt()).mapToObj(read).toList(); }

    /** Has the main thread, outside the pool. */
    static class Clock {
        record Timer(long due, long order, Runnable fire) implements Delayed {
            public long getDelay(TimeUnit unit) { return unit.convert(due - now(), NANOSECONDS); }

            public int compareTo(Delayed delayed) {
                Timer other = (Timer) delayed;
                return due != other.due ? Long.compare(due, other.due) : Long.compare(order, other.order);
            }
        }

        static final Thread thread = Thread.currentThread();
        static final ThreadMXBean meter = ManagementFactory.getThreadMXBean();
        static final DelayQueue<Timer> timers = new DelayQueue<>();
        static final AtomicLong order = new AtomicLong(), cpuTime = new AtomicLong();
        static long started, lateCount, lateTotal, lateWorst;

        static void start() { started = System.nanoTime(); }

        static long now() { return System.nanoTime() - started; }

        static void at(long due, Runnable fire) { timers.add(new Timer(due, order.getAndIncrement(), fire)); }

        static void run() throws InterruptedException {
            while (true) {
                Timer timer = timers.take();
                noteLate(now() - timer.due);
                timer.fire.run();
            }
        }

        static void sleep(long length) {
            long due = now() + length;
            while (now() < due) LockSupport.parkNanos(due - now());
            noteLate(now() - due);
        }

        static void useCpu(long work) {
            for (long last = meter.getCurrentThreadCpuTime(), due = last + work; last < due; ) {
                long now = meter.getCurrentThreadCpuTime();
                cpuTime.addAndGet(now - last);
                last = now;
            }
        }

        static synchronized void noteLate(long late) {
            lateCount++;
            lateTotal += late;
            lateWorst = Math.max(lateWorst, late);
        }

        static synchronized void printHost(long now) {
            print("host", now, cpuTime.get(), lateCount, lateTotal, lateWorst);
        }
    }

    /** What a pool runs: a job, or the completion of a sync_wait. */
    record Item(Attempt attempt, Runnable work, long order) implements Runnable, Comparable<Item> {
        Item(Attempt attempt, Runnable work) { this(attempt, work, Clock.order.getAndIncrement()); }

        public void run() {
            int counted = work instanceof Job ? 1 : 0;
            attempt.count(running, counted);
            work.run();
            attempt.count(running, -counted);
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
                    if (Thread.currentThread() == Clock.thread) new Thread(item.work).start();
                    else item.work.run();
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

        static synchronized void countThreads(int change) { print("threads", Clock.now(), threads += change); }

        static String setting(String key) { return System.getProperty("pool.".concat(key)); }
    }

    enum Kind { CPU, BLOCK, AWAIT, SYNC_WAIT, FORK, ACQUIRE, RELEASE, END }

    enum Outcome { COMPLETED, REJECTED, FAILED, TIMED_OUT }

    record Slowdown(long start, long until, double factor) {}

    /** `operand` is a fork's children or a resource. `needed` is how many children complete the join. */
    static class Op {
        final Kind kind = Kind.values()[readInt()];
        final int after = readInt(), slot = readInt(), childWidth = readInt(), operand = readInt(), needed = readInt();
        final boolean blocks = readInt() != 0;
        final long timeout = readLong();
        final List<Slowdown> slowdowns =
            readList(index -> new Slowdown(readLong(), readLong(), Double.longBitsToDouble(readLong())));

        long slowed(long length) {
            for (Slowdown slow : slowdowns) {
                long now = Clock.now();
                if (slow.start <= now && now < slow.until) length = (long) Math.min(length * slow.factor, NEVER / 4);
            }
            return length;
        }
    }

    static class Workload {
        final int index;
        final boolean background = readInt() != 0;
        final long priority = readLong(), start = readLong(), until = readLong(), timeout = readLong();
        final boolean cancels = readInt() != 0;
        final int attempts = readInt(), attemptWidth = 2 + readInt();
        final List<Op> ops = readList(index -> new Op());
        final int users = readInt(), tasks = readInt();
        // For each task a time, then for each attempt whether it fails, its backoff and its durations.
        final long[] data = new long[offset(tasks)];
        // Submits the tasks, and so is held up by starting threads and by caller-runs.
        final ExecutorService producer = Executors.newSingleThreadExecutor();

        Workload(int index) {
            this.index = index;
            Arrays.setAll(data, place -> readLong());
            producer.execute(() -> {});
        }

        int offset(int task) { return task * (1 + attempts * attemptWidth); }

        void open() {
            if (users == 0) planArrival(0);
            for (int user = 0; user < users; user++) planTurn(user * (tasks / users), start);
        }

        void planArrival(int task) {
            if (task < tasks) new Attempt(this, task).submitAt(data[offset(task)]);
        }

        /** A user who has had all their turns starts over. */
        void comeBack(int task, long leastPause) {
            int turns = tasks / users;
            planTurn(task - task % turns + (task + 1) % turns, Clock.now() + Math.max(data[offset(task)], leastPause));
        }

        void planTurn(int task, long due) {
            if (due < until) new Attempt(this, task).submitAt(due);
        }
    }

    /** One attempt at a task, as its caller sees it. */
    static class Attempt {
        static final AtomicLong lastId = new AtomicLong();

        final Workload workload;
        final int task, number, offset;
        final long id;
        final AtomicBoolean answered = new AtomicBoolean();
        volatile boolean cancelled, rejected;

        Attempt(Workload workload, int task) { this(workload, task, 0, lastId.incrementAndGet()); }

        Attempt(Workload workload, int task, int number, long id) {
            this.workload = workload;
            this.task = task;
            this.number = number;
            this.id = id;
            offset = workload.offset(task) + 1 + number * workload.attemptWidth;
        }

        void count(AtomicLong counter, int change) {
            if (!workload.background) counter.addAndGet(change);
        }

        void submitAt(long due) {
            count(live, 1);
            count(planned, 1);
            Clock.at(due, () -> submit(due));
        }

        void submit(long due) {
            count(planned, -1);
            if (number > 0) print("retried", due, id);
            else print("submitted", due, id, workload.index);
            if (number == 0 && workload.users == 0) workload.planArrival(task + 1);
            if (workload.timeout != NEVER) Clock.at(due + workload.timeout, () -> answer(Outcome.TIMED_OUT));
            workload.producer.execute(() -> offer(new Job(this, null, 0, offset + 2)));
        }

        void offer(Runnable work) { pool.executor.execute(new Item(this, work)); }

        void reject() {
            rejected = true;
            answer(Outcome.REJECTED);
        }

        void answer(Outcome outcome) {
            if (answered.getAndSet(true)) return;
            cancelled = outcome == Outcome.TIMED_OUT && workload.cancels;
            if (outcome != Outcome.COMPLETED && number + 1 < workload.attempts) {
                new Attempt(workload, task, number + 1, id).submitAt(Clock.now() + workload.data[offset + 1]);
                return;
            }
            print("answered", Clock.now(), id, outcome.ordinal());
            if (workload.users > 0) workload.comeBack(task, rejected ? REJECTION_ROUND_TRIP : 0);
        }
    }

    /** `done` is null unless the parent keeps its thread. Nothing can be inlined through it. */
    record Join(Job parent, AtomicInteger needed, CompletableFuture<Void> done) {}

    /** One attempt, or one child of a fork. */
    static class Job implements Runnable {
        final Attempt attempt;
        final Join join;
        final int durations;
        int position;
        volatile boolean failed;

        Job(Attempt attempt, Join join, int position, int durations) {
            this.attempt = attempt;
            this.join = join;
            this.position = position;
            this.durations = durations;
        }

        public void run() {
            if (position == 0 && !attempt.rejected) print("started", Clock.now(), attempt.id);
            for (Job job = this; job != null; ) job = job.step();
        }

        /** Returns the job that this thread goes on with, if any. */
        Job step() {
            attempt.count(steps, 1);
            Op op = attempt.workload.ops.get(position++);
            if (op.kind == Kind.END) return end();
            if (op.kind == Kind.RELEASE) permits.get(op.operand).release();
            else if (failed || attempt.cancelled || attempt.rejected) position = op.after;
            else if (op.kind == Kind.ACQUIRE) acquire(op);
            else if (op.kind == Kind.FORK) return fork(op);
            else return timedStep(op.kind, op.slowed(attempt.workload.data[durations + op.slot]));
            return this;
        }

        Job timedStep(Kind kind, long length) {
            countWait(1);
            if (kind == Kind.AWAIT) {
                offerAfter(length, this);
                return null;
            } else if (kind == Kind.SYNC_WAIT) {
                var done = new CompletableFuture<Void>();
                offerAfter(length, () -> done.complete(null));
                block(done);
            } else {
                if (kind == Kind.CPU) Clock.useCpu(length);
                else Clock.sleep(length);
                countWait(-1);
            }
            return this;
        }

        void offerAfter(long length, Runnable work) {
            Clock.at(Clock.now() + length, () -> {
                attempt.offer(work);
                countWait(-1);
            });
        }

        /** Tells a ForkJoinPool, which refuses if it has no spare thread left. */
        void block(CompletableFuture<Void> done) {
            try {
                done.join();
            } catch (RejectedExecutionException refusal) {
                attempt.reject();
            }
        }

        Job fork(Op op) {
            var children = new Join(this, new AtomicInteger(op.needed), op.blocks ? new CompletableFuture<>() : null);
            int first = position;
            position = op.after;
            attempt.count(live, op.operand);
            for (int child = 0; child < op.operand; child++) {
                attempt.offer(new Job(attempt, children, first, durations + op.slot + child * op.childWidth));
            }
            if (op.blocks) block(children.done);
            return op.blocks || op.needed == 0 ? this : null;
        }

        void acquire(Op op) {
            int timed = op.timeout == NEVER ? 0 : 1;
            countWait(timed);
            try {
                if (!permits.get(op.operand).tryAcquire(op.timeout, NANOSECONDS)) {
                    failed = true;
                    position = op.after;
                }
            } catch (InterruptedException error) {
                throw new IllegalStateException("nothing interrupts a task", error);
            }
            countWait(-timed);
        }

        Job end() {
            Job next = null;
            if (join == null) {
                boolean fails = failed || attempt.workload.data[attempt.offset] != 0;
                attempt.answer(fails ? Outcome.FAILED : Outcome.COMPLETED);
            } else {
                if (failed && join.needed.get() > 0) join.parent.failed = true;
                if (join.needed.decrementAndGet() == 0) {
                    if (join.done == null) next = join.parent;
                    else join.done.complete(null);
                }
            }
            if (!attempt.workload.background) endJob();
            return next;
        }

        void countWait(int change) { waits.addAndGet(attempt.workload.background ? 1 : 0, change); }
    }
}
