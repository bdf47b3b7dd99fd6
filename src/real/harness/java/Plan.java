// The plan: programs, and every task's arrival and durations. ../plan.rs lists the records.

class Plan {
    static final int VERSION = 2;
    static final long NEVER = Long.MAX_VALUE;

    long sampleInterval, duration;
    final List<Semaphore> permits = new ArrayList<>();
    final List<Workload> workloads = new ArrayList<>();

    static Plan readOrExit(BufferedReader input) throws IOException {
        var plan = new Plan();
        for (int line = 1; ; line++) {
            try {
                String text = input.readLine();
                if (text == null) throw new BadPlan("the record `end` is missing");
                var record = new PlanRecord(text);
                if (line == 1) checkVersion(record);
                else plan.add(record);
                record.finish();
                if (record.name.equals("end")) return plan;
            } catch (BadPlan error) {
                System.err.println("line " + line + " of the plan: " + error.getMessage());
                Harness.exit(2);
            }
        }
    }

    static void checkVersion(PlanRecord record) {
        if (!record.name.equals("plan")) throw new BadPlan("the first record must be `plan version=%s`", VERSION);
        int version = record.integer("version");
        if (version != VERSION) throw new BadPlan("unknown version %s: this harness reads version %s", version, VERSION);
    }

    void add(PlanRecord record) {
        switch (record.name) {
            case "run" -> {
                sampleInterval = record.time("sample_interval");
                duration = record.time("duration");
            }
            case "resource" -> permits.add(new Semaphore(record.integer("capacity"), true));
            case "workload" -> workloads.add(new Workload(workloads.size(), record));
            case "op" -> current(record).ops.add(new Op(current(record).ops.size(), record));
            case "slowdown" -> last(current(record).ops, "op", record).addSlowdown(record);
            case "tasks" -> current(record).setTasks(record);
            case "draws" -> current(record).addDraws(record);
            case "end" -> {
                if (sampleInterval == 0) throw new BadPlan("the record `run` is missing");
                if (workloads.stream().anyMatch(Workload::lacksDraws)) throw new BadPlan("too few draws for the tasks");
            }
            default -> throw new BadPlan("unknown record `%s`", record.name);
        }
    }

    Workload current(PlanRecord record) { return last(workloads, "workload", record); }

    static <T> T last(List<T> items, String name, PlanRecord record) {
        if (items.isEmpty()) throw new BadPlan("`%s` comes before any `%s`", record.name, name);
        return items.get(items.size() - 1);
    }
}

enum Kind { CPU, BLOCK, AWAIT, SYNC_WAIT, FORK, ACQUIRE, RELEASE, END }

enum Wait { AWAIT, BLOCK, SYNC_WAIT, AWAIT_CHILDREN, BLOCK_ON_CHILDREN }

enum Via { QUEUE }

class Op {
    record Slowdown(long start, long until, double factor) {}

    final Kind kind;
    final List<Slowdown> slowdowns = new ArrayList<>();
    // `needed` is how many children complete the join.
    int after, slot, children, childDurations, needed, resource, enters;
    Wait wait;
    boolean inlines;
    long timeout;

    Op(int position, PlanRecord record) {
        kind = record.choice("kind", Kind.values());
        after = position + 1;
        switch (kind) {
            case CPU, BLOCK, AWAIT, SYNC_WAIT -> {
                slot = record.integer("slot");
                record.choice("via", Via.values());
                timeout = record.time("timeout");
            }
            case FORK -> {
                children = record.integer("children");
                needed = record.integer("needed");
                wait = record.choice("wait", Wait.values());
                slot = record.integer("slot");
                childDurations = record.integer("child_durations");
                inlines = record.flag("inlines");
                timeout = record.time("timeout");
                enters = record.integer("enters");
                after = record.integer("after");
            }
            case ACQUIRE -> {
                resource = record.integer("resource");
                wait = record.choice("wait", Wait.values());
                timeout = record.time("timeout");
                after = record.integer("after");
            }
            case RELEASE -> resource = record.integer("resource");
            case END -> {}
        }
    }

    void addSlowdown(PlanRecord record) {
        slowdowns.add(new Slowdown(record.time("start"), record.time("until"), record.decimal("factor")));
    }

    long slowed(long length) {
        for (Slowdown slow : slowdowns) {
            long now = Clock.now();
            if (slow.start <= now && now < slow.until) length = (long) Math.min(length * slow.factor, Plan.NEVER / 4);
        }
        return length;
    }
}

class Workload {
    final int index, pool, priority, attempts, attemptWidth;
    final boolean background, served, cancels;
    final long start, ramp, until, timeout;
    final List<Op> ops = new ArrayList<>();
    // Submits the tasks, and so is held up by starting threads and by caller-runs.
    final ExecutorService producer = Executors.newSingleThreadExecutor();
    int users, tasks, drawsRead;
    // For each task a time, then for each attempt whether it fails, its backoff and its durations.
    long[] draws = {};

    Workload(int index, PlanRecord record) {
        this.index = index;
        background = record.flag("background");
        served = record.flag("served");
        pool = record.integer("pool");
        priority = record.integer("priority");
        start = record.time("start");
        ramp = record.time("ramp");
        until = record.time("until");
        timeout = record.time("timeout");
        cancels = record.flag("cancels");
        attempts = record.integer("attempts");
        attemptWidth = 2 + record.integer("durations");
        producer.execute(() -> {});
    }

    void setTasks(PlanRecord record) {
        tasks = record.integer("count");
        users = record.integer("users");
        draws = new long[offset(tasks)];
    }

    void addDraws(PlanRecord record) {
        long[] values = record.longs("values");
        if (values.length > draws.length - drawsRead) throw new BadPlan("too many draws for the tasks");
        System.arraycopy(values, 0, draws, drawsRead, values.length);
        drawsRead += values.length;
    }

    boolean lacksDraws() { return drawsRead < draws.length; }

    int offset(int task) { return task * (1 + attempts * attemptWidth); }

    void open() {
        if (users == 0) planArrival(0);
        for (int user = 0; user < users; user++) planTurn(user * (tasks / users), start + ramp / users * user);
    }

    void planArrival(int task) {
        if (task < tasks) new Attempt(this, task).submitAt(draws[offset(task)]);
    }

    /** A user who has had all their turns starts over. */
    void comeBack(int task, long leastPause) {
        int turns = tasks / users;
        planTurn(task - task % turns + (task + 1) % turns, Clock.now() + Math.max(draws[offset(task)], leastPause));
    }

    void planTurn(int task, long due) {
        if (due < until) new Attempt(this, task).submitAt(due);
    }
}
