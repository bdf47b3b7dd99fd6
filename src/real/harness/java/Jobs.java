// Tasks as their callers see them, and the work items that run their steps.

enum Outcome { COMPLETED, REJECTED, FAILED, TIMED_OUT }

/** One attempt at a task, as its caller sees it. */
class Attempt {
    // A closed user who is rejected comes back no sooner than this.
    static final long REJECTION_ROUND_TRIP = 1_000_000;
    static final AtomicLong lastId = new AtomicLong();

    final Workload workload;
    final int task, number, offset;
    final long id;
    final AtomicBoolean answered = new AtomicBoolean();
    volatile boolean cancelled, rejected;
    // Set by a server, which then carries the outcome to the caller.
    volatile CompletableFuture<Outcome> response;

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
        count(Harness.live, 1);
        count(Harness.planned, 1);
        Clock.at(due, () -> submit(due));
    }

    void submit(long due) {
        count(Harness.planned, -1);
        if (number > 0) new FeedRecord("retried", due).with("task", id).print();
        else new FeedRecord("submitted", due).with("task", id).with("workload", workload.index).print();
        if (number == 0 && workload.users == 0) workload.planArrival(task + 1);
        if (workload.timeout != Plan.NEVER) Clock.at(due + workload.timeout, () -> answer(Outcome.TIMED_OUT));
        if (workload.served) Harness.server.send(this);
        else workload.producer.execute(() -> offer(workload.pool, newJob()));
    }

    Job newJob() { return new Job(this, null, workload.pool, 0, offset + 2); }

    void offer(int pool, Runnable work) {
        var item = new Item(this, pool, work);
        try {
            Harness.pools.get(pool).executor().execute(item);
        } catch (RejectedExecutionException refusal) {
            item.refuse();
        }
    }

    void reject() {
        rejected = true;
        end(Outcome.REJECTED);
    }

    void end(Outcome outcome) {
        if (response != null) response.complete(outcome);
        else answer(outcome);
    }

    void answer(Outcome outcome) {
        if (answered.getAndSet(true)) return;
        cancelled = outcome == Outcome.TIMED_OUT && workload.cancels;
        if (outcome != Outcome.COMPLETED && number + 1 < workload.attempts) {
            new Attempt(workload, task, number + 1, id).submitAt(Clock.now() + workload.draws[offset + 1]);
            return;
        }
        new FeedRecord("answered", Clock.now()).with("task", id).with("outcome", outcome).print();
        if (workload.users > 0) workload.comeBack(task, outcome == Outcome.REJECTED ? REJECTION_ROUND_TRIP : 0);
    }
}

/** A wait, which either what it waits for or its timeout ends. Nothing can be inlined through `done`. */
record Join(Job parent, Wait how, AtomicInteger needed, CompletableFuture<Void> done) {
    Join(Job parent, Wait how, int needed) { this(parent, how, new AtomicInteger(needed), new CompletableFuture<>()); }
}

/** One attempt, or one child of a fork. */
class Job implements Runnable {
    final Attempt attempt;
    final Join join;
    final int pool, durations;
    int position;
    volatile boolean failed;

    Job(Attempt attempt, Join join, int pool, int position, int durations) {
        this.attempt = attempt;
        this.join = join;
        this.pool = pool;
        this.position = position;
        this.durations = durations;
    }

    public void run() {
        if (position == 0 && !attempt.rejected) {
            new FeedRecord("started", Clock.now()).with("task", attempt.id).print();
        }
        for (Job job = this; job != null; ) job = job.step();
    }

    /** Returns the job that this thread goes on with, if any. */
    Job step() {
        attempt.count(Harness.steps, 1);
        Op op = attempt.workload.ops.get(position++);
        if (op.kind == Kind.END) return end();
        if (op.kind == Kind.RELEASE) Harness.permits.get(op.resource).release();
        else if (failed || attempt.cancelled || attempt.rejected) position = op.after;
        else if (op.kind == Kind.ACQUIRE) acquire(op);
        else if (op.kind == Kind.FORK) return fork(op);
        else return timedStep(op, op.slowed(attempt.workload.draws[durations + op.slot]));
        return this;
    }

    Job timedStep(Op op, long length) {
        countWait(1);
        if (op.kind == Kind.AWAIT || op.kind == Kind.SYNC_WAIT) {
            var io = new Join(this, op.kind == Kind.AWAIT ? Wait.AWAIT : Wait.SYNC_WAIT, 1);
            Clock.at(Clock.now() + length, () -> {
                offerCompletion(io);
                countWait(-1);
            });
            return waitFor(io, op.timeout);
        }
        if (op.kind == Kind.CPU) Clock.useCpu(length);
        else Clock.sleep(Math.min(length, op.timeout));
        failed |= length > op.timeout;
        countWait(-1);
        return this;
    }

    /** The end of an `await` or a `sync_wait` needs a thread of this job's pool. */
    void offerCompletion(Join wait) {
        if (wait.how() == Wait.SYNC_WAIT) attempt.offer(pool, () -> wait.done().complete(null));
        else if (wait.done().complete(null)) attempt.offer(pool, this);
    }

    Job waitFor(Join wait, long timeout) {
        boolean awaits = wait.how() == Wait.AWAIT || wait.how() == Wait.AWAIT_CHILDREN;
        if (timeout != Plan.NEVER) {
            countWait(1);
            Clock.at(Clock.now() + timeout, () -> {
                countWait(-1);
                if (!wait.done().cancel(false) || !awaits) return;
                failed = true;
                attempt.offer(pool, this);
            });
        }
        if (awaits) return null;
        try {
            // A ForkJoinPool is told of `join`, and refuses if it has no spare thread left.
            if (wait.how() == Wait.BLOCK) blockUntold(wait.done());
            wait.done().join();
        } catch (RejectedExecutionException refusal) {
            attempt.reject();
        } catch (CancellationException timedOut) {
            failed = true;
        }
        return this;
    }

    static void blockUntold(CompletableFuture<Void> done) {
        var signal = new Semaphore(0);
        done.whenComplete((nothing, error) -> signal.release());
        signal.acquireUninterruptibly();
    }

    Job fork(Op op) {
        var children = new Join(this, op.wait, op.needed);
        int first = position, on = op.enters < 0 ? pool : op.enters;
        position = op.after;
        attempt.count(Harness.live, op.children);
        var inlined = new ArrayList<ForkJoinTask<?>>();
        for (int child = 0; child < op.children; child++) {
            var job = new Job(attempt, children, on, first, durations + op.slot + child * op.childDurations);
            if (op.inlines) inlined.add(ForkJoinTask.adapt(new Item(attempt, on, job)));
            else attempt.offer(on, job);
        }
        if (op.inlines) invokeAll(inlined.toArray(new ForkJoinTask<?>[0]));
        return op.inlines || op.needed == 0 ? this : waitFor(children, op.timeout);
    }

    void invokeAll(ForkJoinTask<?>[] children) {
        try {
            ForkJoinTask.invokeAll(children);
        } catch (RejectedExecutionException refusal) {
            attempt.reject();
        }
    }

    void acquire(Op op) {
        int timed = op.timeout == Plan.NEVER ? 0 : 1;
        countWait(timed);
        try {
            if (!Harness.permits.get(op.resource).tryAcquire(op.timeout, NANOSECONDS)) {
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
            boolean fails = failed || attempt.workload.draws[attempt.offset] != 0;
            attempt.end(fails ? Outcome.FAILED : Outcome.COMPLETED);
        } else {
            if (failed && join.needed().get() > 0 && !join.done().isDone()) join.parent().failed = true;
            if (join.needed().decrementAndGet() == 0) {
                switch (join.how()) {
                    case AWAIT_CHILDREN -> next = join.parent();
                    case AWAIT, SYNC_WAIT -> join.parent().offerCompletion(join);
                    case BLOCK, BLOCK_ON_CHILDREN -> join.done().complete(null);
                }
            }
        }
        if (!attempt.workload.background) Harness.endJob();
        return next;
    }

    void countWait(int change) { Harness.waits.addAndGet(attempt.workload.background ? 1 : 0, change); }
}
