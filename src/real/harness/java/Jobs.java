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
        workload.producer.execute(() -> offer(new Job(this, null, 0, offset + 2)));
    }

    void offer(Runnable work) { Harness.pool.executor().execute(new Item(this, work)); }

    void reject() {
        rejected = true;
        answer(Outcome.REJECTED);
    }

    void answer(Outcome outcome) {
        if (answered.getAndSet(true)) return;
        cancelled = outcome == Outcome.TIMED_OUT && workload.cancels;
        if (outcome != Outcome.COMPLETED && number + 1 < workload.attempts) {
            new Attempt(workload, task, number + 1, id).submitAt(Clock.now() + workload.draws[offset + 1]);
            return;
        }
        new FeedRecord("answered", Clock.now()).with("task", id).with("outcome", outcome).print();
        if (workload.users > 0) workload.comeBack(task, rejected ? REJECTION_ROUND_TRIP : 0);
    }
}

/** `done` is null unless the parent keeps its thread. Nothing can be inlined through it. */
record Join(Job parent, AtomicInteger needed, CompletableFuture<Void> done) {}

/** One attempt, or one child of a fork. */
class Job implements Runnable {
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
        else return timedStep(op.kind, op.slowed(attempt.workload.draws[durations + op.slot]));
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
        attempt.count(Harness.live, op.children);
        for (int child = 0; child < op.children; child++) {
            attempt.offer(new Job(attempt, children, first, durations + op.slot + child * op.childDurations));
        }
        if (op.blocks) block(children.done());
        return op.blocks || op.needed == 0 ? this : null;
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
            attempt.answer(fails ? Outcome.FAILED : Outcome.COMPLETED);
        } else {
            if (failed && join.needed().get() > 0) join.parent().failed = true;
            if (join.needed().decrementAndGet() == 0) {
                if (join.done() == null) next = join.parent();
                else join.done().complete(null);
            }
        }
        if (!attempt.workload.background) Harness.endJob();
        return next;
    }

    void countWait(int change) { Harness.waits.addAndGet(attempt.workload.background ? 1 : 0, change); }
}
