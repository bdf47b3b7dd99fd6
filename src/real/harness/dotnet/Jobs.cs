// Tasks as their callers see them, and the work items that run their steps.

using System;
using System.Threading;
using System.Threading.Tasks;

enum Outcome { Completed, Rejected, Failed, TimedOut }

sealed class Attempt
{
    static long lastId;

    public readonly Workload Workload;
    public volatile bool Cancelled;
    // Set by a server, which then carries the outcome to the caller.
    public Action<Outcome> Respond;
    readonly int task, number;
    readonly long id;
    int answered;

    public Attempt(Workload workload, int task) : this(workload, task, 0, Interlocked.Increment(ref lastId)) { }

    Attempt(Workload workload, int task, int number, long id) =>
        (Workload, this.task, this.number, this.id) = (workload, task, number, id);

    public bool Fails => Workload.Draws[Offset] != 0;

    int Offset => Workload.Offset(task) + 1 + number * Workload.AttemptWidth;

    public void Count(ref long counter, int change)
    {
        if (!Workload.Background) Interlocked.Add(ref counter, change);
    }

    public void SubmitAt(long due)
    {
        Count(ref Harness.Live, 1);
        Count(ref Harness.Planned, 1);
        Clock.At(due, () => Submit(due));
    }

    public Job NewJob() => new(this, null, 0, Offset + 2);

    public void Start() => new FeedRecord("started", Clock.Now).With("task", id).Print();

    public void Answer(Outcome outcome)
    {
        if (Interlocked.Exchange(ref answered, 1) != 0) return;
        if (!Workload.Served) Cancelled = outcome == Outcome.TimedOut && Workload.Cancels;
        if (outcome != Outcome.Completed && number + 1 < Workload.Attempts)
        {
            new Attempt(Workload, task, number + 1, id).SubmitAt(Clock.Now + Workload.Draws[Offset + 1]);
            return;
        }
        new FeedRecord("answered", Clock.Now).With("task", id).With("outcome", Names<Outcome>.All[(int)outcome]).Print();
        if (Workload.Users > 0) Workload.ComeBack(task);
    }

    void Submit(long due)
    {
        Count(ref Harness.Planned, -1);
        if (number > 0) new FeedRecord("retried", due).With("task", id).Print();
        else new FeedRecord("submitted", due).With("task", id).With("workload", Workload.Index).Print();
        if (number == 0 && Workload.Users == 0) Workload.PlanArrival(task + 1);
        if (Workload.Timeout != Plan.Never) Clock.At(due + Workload.Timeout, () => Answer(Outcome.TimedOut));
#if KESTREL
        if (Workload.Served) Kestrel.Send(this);
#endif
        if (!Workload.Served) ThreadPool.UnsafeQueueUserWorkItem(NewJob(), preferLocal: false);
    }
}

sealed class Join
{
    public Job Parent;
    public int Needed;
    // Null unless the parent keeps its thread. Nothing can be inlined through it.
    public TaskCompletionSource Done;
}

// One attempt, or one child of a fork.
sealed class Job : IThreadPoolWorkItem
{
    // A thread counts as running once, however many jobs it has inlined.
    [ThreadStatic] static int depth;

    readonly Attempt attempt;
    readonly Join join;
    readonly int durations;
    int position;
    volatile bool failed;

    public Job(Attempt attempt, Join join, int position, int durations) =>
        (this.attempt, this.join, this.position, this.durations) = (attempt, join, position, durations);

    public void Execute()
    {
        if (depth++ == 0) attempt.Count(ref Harness.Running, 1);
        if (position == 0) attempt.Start();
        for (Job job = this; job != null;) job = job.Step();
        if (--depth == 0) attempt.Count(ref Harness.Running, -1);
    }

    // Returns the job that this thread goes on with, if any.
    Job Step()
    {
        attempt.Count(ref Harness.Steps, 1);
        Op op = attempt.Workload.Ops[position++];
        switch (op.Kind)
        {
            case Kind.End: return End();
            case Kind.Release: Harness.Permits[op.Resource].Release(); return this;
            case var _ when failed || attempt.Cancelled: position = op.After; return this;
            case Kind.Fork: return Fork(op);
            case Kind.Acquire: return Acquire(op);
            default: return TimedStep(op, op.Slowed(attempt.Workload.Draws[durations + op.Slot]));
        }
    }

    Job TimedStep(Op op, long duration)
    {
        CountWait(1);
        if (op.Kind is Kind.Await or Kind.SyncWait) return WaitForIo(op, duration);
        if (op.Kind == Kind.Cpu) Clock.UseCpu(duration);
        else Clock.Sleep(Math.Min(duration, op.Timeout));
        failed |= duration > op.Timeout;
        CountWait(-1);
        return this;
    }

    Job WaitForIo(Op op, long duration)
    {
        Task io = Io.Begin(op.Via, duration);
        // After that, the wait may need a thread to end.
        Clock.At(Clock.Now + (op.Timeout == Plan.Never ? duration : op.Timeout), () => CountWait(-1));
        if (op.Kind == Kind.SyncWait)
        {
            failed |= !io.Wait(Io.Millis(op.Timeout));
            return this;
        }
        Io.Await(io, op.Timeout, inTime =>
        {
            failed |= !inTime;
            Execute();
        });
        return null;
    }

    Job Fork(Op op)
    {
        bool blocks = op.Wait != Wait.AwaitChildren;
        var children = new Join { Parent = this, Needed = op.Needed, Done = blocks ? new() : null };
        int first = position;
        position = op.After;
        attempt.Count(ref Harness.Live, op.Children);
        Task[] tasks = op.Inlines ? new Task[op.Children] : new[] { children.Done?.Task };
        for (int child = 0; child < op.Children; child++)
        {
            var job = new Job(attempt, children, first, durations + op.Slot + child * op.ChildDurations);
            if (op.Inlines) tasks[child] = Task.Run(job.Execute);
            else ThreadPool.UnsafeQueueUserWorkItem(job, preferLocal: true);
        }
        // The pool is told of Wait, but not of WaitAll.
        if (op.Wait == Wait.Block) Task.WaitAll(tasks);
        else if (blocks) tasks[0].Wait();
        return blocks || op.Needed == 0 ? this : null;
    }

    Job Acquire(Op op)
    {
        int timed = op.Timeout == Plan.Never ? 0 : 1;
        int millis = Io.Millis(op.Timeout);
        Job GoOn(bool acquired)
        {
            CountWait(-timed);
            if (!acquired) (failed, position) = (true, op.After);
            return this;
        }

        CountWait(timed);
        if (op.Wait == Wait.Block) return GoOn(Harness.Permits[op.Resource].Wait(millis));
        var permit = Harness.Permits[op.Resource].WaitAsync(millis);
        if (permit.IsCompleted) return GoOn(permit.Result);
        permit.ContinueWith(_ => GoOn(permit.Result).Execute(), TaskScheduler.Default);
        return null;
    }

    Job End()
    {
        Job next = null;
        if (join == null)
        {
            (attempt.Respond ?? attempt.Answer)(failed || attempt.Fails ? Outcome.Failed : Outcome.Completed);
        }
        else
        {
            if (failed && join.Needed > 0) join.Parent.failed = true;
            if (Interlocked.Decrement(ref join.Needed) == 0)
            {
                if (join.Done == null) next = join.Parent;
                else join.Done.SetResult();
            }
        }
        if (!attempt.Workload.Background) Harness.EndJob();
        return next;
    }

    void CountWait(int change) => Interlocked.Add(ref Harness.Waits[attempt.Workload.Background ? 1 : 0], change);
}
